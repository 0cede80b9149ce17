//! Jobs, messages and signals.

use std::time::{Duration, Instant};

use schemars::JsonSchema;
use serde::Deserialize;
use tokenway::{Engine, Job, Period, Result, TakeJobs, Timestamp};

use super::input::{Bounded, invalid};
use super::paging::{Count, Page};
use super::route::{Caller, Route};

const LONGEST_WAIT: Duration = Duration::from_secs(60);
/// A job may be made by another server, so a waiting worker has to look again and again.
const POLL: Duration = Duration::from_millis(200);

pub(super) fn routes() -> Vec<Route> {
    vec![
        Route::new("POST /messages", "send_message", Engine::message, "Send a message to one receiver (worker)"),
        Route::new("POST /signals", "send_signal", Engine::signal, "Send a signal to all that wait for it (worker)"),
        Route::waiting("POST /jobs/take", "take_jobs", take_jobs, "Lease jobs, waiting for one if asked (worker)"),
        Route::new(
            "POST /jobs/{lease}/finish",
            "finish_job",
            Engine::finish_job,
            "Finish a job with its results (worker)",
        ),
        Route::new(
            "POST /jobs/{lease}/fail",
            "fail_job",
            Engine::fail_job,
            "Give a job up, or throw an error (worker)",
        ),
    ]
}

#[derive(Deserialize, JsonSchema)]
struct JobBounds {
    /// The most to take. One by default.
    #[expect(dead_code, reason = "reading it checks its range")]
    max: Option<Count>,
    /// If none is due, how long to wait for one. At most 60 seconds.
    wait: Option<Period>,
}

async fn take_jobs(caller: Caller, Bounded(request, bounds): Bounded<TakeJobs, JobBounds>) -> Result<Page<Job>> {
    let wait = bounds.wait.map_or(Duration::ZERO, |wait| wait.length_from(Timestamp::now()));
    if wait > LONGEST_WAIT {
        return Err(invalid(format!("`wait` may be at most {} seconds", LONGEST_WAIT.as_secs())));
    }
    let deadline = Instant::now() + wait;
    let mut jobs = take_due(&caller, &request).await?;
    if !jobs.is_empty() || wait.is_zero() {
        return Ok(Page::whole(jobs));
    }
    let _permit = caller.app.hold_open()?;
    while jobs.is_empty() {
        let Some(left) = deadline.checked_duration_since(Instant::now()) else { break };
        let is_running = caller.app.pause(POLL.min(left)).await;
        if !is_running {
            break;
        }
        jobs = take_due(&caller, &request).await?;
    }
    Ok(Page::whole(jobs))
}

/// Does not wait, which would hold one of the engine's threads.
async fn take_due(caller: &Caller, request: &TakeJobs) -> Result<Vec<Job>> {
    let (operator, key) = (caller.app.engine.clone(), caller.key.clone());
    let (engine, request) = (caller.engine.clone(), request.clone().wait(Duration::ZERO));
    let take = move || {
        // A key that is revoked during the wait must get no job.
        operator.authenticate(&key)?;
        engine.take_jobs(request)
    };
    caller.app.run(take).await
}

//! Jobs, messages and signals.

use std::time::{Duration, Instant};

use schemars::JsonSchema;
use serde::Deserialize;
use tokenway::{Engine, Job, Period, Result, TakeJobs, Timestamp};

use super::input::{Bounded, invalid};
use super::paging::{Count, Page};
use super::route::{Caller, Route};
use crate::watcher;

const LONGEST_WAIT: Duration = Duration::from_secs(60);

pub(super) fn routes() -> Vec<Route> {
    vec![
        Route::new("POST /messages", "send_message", Engine::message, "Send a message to one receiver (worker)"),
        Route::new("POST /signals", "send_signal", Engine::signal, "Send a signal to all that wait for it (worker)"),
        Route::waiting("POST /jobs/take", "take_jobs", take_jobs, "Lease jobs, waiting for one if asked (worker)"),
        Route::new("POST /jobs/{lease:id}/extend", "extend_job", Engine::extend_job, "Renew a lease (worker)"),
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

/// How long a long poll may last.
pub(super) fn bounded_wait(wait: Option<Period>) -> Result<Duration> {
    let wait = wait.map_or(Duration::ZERO, |wait| wait.length_from(Timestamp::now()));
    if wait > LONGEST_WAIT {
        return Err(invalid(format!("`wait` may be at most {} seconds", LONGEST_WAIT.as_secs())));
    }
    Ok(wait)
}

async fn take_jobs(caller: Caller, Bounded(request, bounds): Bounded<TakeJobs, JobBounds>) -> Result<Page<Job>> {
    let wait = bounded_wait(bounds.wait)?;
    let deadline = Instant::now() + wait;
    let (app, request) = (&caller.app, request.wait(Duration::ZERO));
    let mut changes = app.shared.watcher.changes();
    let (engine, first) = (caller.engine.clone(), request.clone());
    let jobs = app.run(move || engine.take_jobs(first)).await?;
    if !jobs.is_empty() || wait.is_zero() {
        return Ok(Page::whole(jobs));
    }
    let _share = app.hold_open()?;
    let mut pause = watcher::INTERVAL;
    while let Some(left) = deadline.checked_duration_since(Instant::now()) {
        let is_running = tokio::select! {
            is_running = app.pause(pause.min(left)) => is_running,
            _ = changes.changed() => true,
        };
        if !is_running {
            break;
        }
        match look_again(&caller, &request).await? {
            Found::Jobs(jobs) => return Ok(Page::whole(jobs)),
            Found::NothingFor(time) => pause = time.max(watcher::INTERVAL),
        }
    }
    Ok(Page::whole(Vec::new()))
}

enum Found {
    Jobs(Vec<Job>),
    /// The time until a backoff or a lease ends, which changes nothing in the database.
    NothingFor(Duration),
}

/// Does not wait, which would hold one of the engine's threads.
async fn look_again(caller: &Caller, request: &TakeJobs) -> Result<Found> {
    let (operator, key) = (caller.app.engine.clone(), caller.key.clone());
    let (engine, request) = (caller.engine.clone(), request.clone());
    let look = move || {
        // A key that is revoked during the wait must get no job.
        operator.authenticate(&key)?;
        let time = engine.time_until_job(&request)?.unwrap_or(LONGEST_WAIT);
        if !time.is_zero() {
            return Ok(Found::NothingFor(time));
        }
        let jobs = engine.take_jobs(request)?;
        Ok(if jobs.is_empty() { Found::NothingFor(Duration::ZERO) } else { Found::Jobs(jobs) })
    };
    caller.app.run_uncounted(look).await
}

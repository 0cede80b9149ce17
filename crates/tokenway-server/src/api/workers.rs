//! Jobs, messages and signals.

use std::time::{Duration, Instant};

use tokenway::{Delivery, Engine, FailJob, FinishJob, Instance, InstanceId, Job, LeaseId, Message, Result};
use tokenway::{Signal, TakeJobs};

use super::input::{Count, Given, Nothing, Span, WithValues, given, input, invalid, with};
use super::reply::Page;
use super::route::Caller;

const LONGEST_WAIT: Duration = Duration::from_secs(60);
/// A job may be made by another server, so a waiting worker has to look again and again.
const POLL: Duration = Duration::from_millis(200);

input! {
    pub(super) struct At {
        lease: LeaseId,
    }

    pub(super) struct Wanted {
        /// The `job` of a service task. It may also be sent as `type`.
        job or "type": String,
        /// How long no other worker gets them. Five minutes by default.
        lease: Option<Span>,
        /// One by default.
        max: Option<Count>,
        /// Only those of this instance and its children.
        instance: Option<InstanceId>,
        /// If none is due, how long to wait for one. At most 60 seconds.
        wait: Option<Span>,
    }

    pub(super) struct Failure {
        /// An error code for the process to catch. Without one, the job is tried again.
        error: Option<String>,
        message: Option<String>,
    }

    pub(super) struct Letter {
        name: String,
        /// The receiver's key.
        key: Option<String>,
        values: Option<Given>,
        /// How long it waits for a receiver. One hour by default.
        ttl: Option<Span>,
    }

    pub(super) struct Broadcast {
        name: String,
        values: Option<Given>,
    }
}

pub(super) async fn take_jobs(caller: Caller, _: Nothing, _: Nothing, wanted: Wanted) -> Result<Page<Job>> {
    let wait = wanted.wait.map_or(Duration::ZERO, |Span(wait)| wait);
    if wait > LONGEST_WAIT {
        return Err(invalid(format!("`wait` may be at most {} seconds", LONGEST_WAIT.as_secs())));
    }
    let request = with!(
        TakeJobs::new(wanted.job),
        lease: wanted.lease.map(|Span(lease)| lease),
        max: wanted.max.map(|Count(max)| max),
        instance: wanted.instance,
    );
    let take = || {
        let (operator, key) = (caller.app.engine.clone(), caller.key.clone());
        let (engine, request) = (caller.engine.clone(), request.clone());
        // A key that is revoked during the wait must get no job.
        caller.app.run(move || operator.authenticate(&key).and_then(|_| engine.take_jobs(request)))
    };
    let deadline = Instant::now() + wait;
    let mut jobs = take().await?;
    if jobs.is_empty() && !wait.is_zero() {
        let _permit = caller.app.hold_open()?;
        while jobs.is_empty()
            && let Some(left) = deadline.checked_duration_since(Instant::now())
            && caller.app.pause(POLL.min(left)).await
        {
            jobs = take().await?;
        }
    }
    Ok(Page::whole(jobs))
}

pub(super) fn finish_job(engine: &Engine, at: At, _: Nothing, body: WithValues) -> Result<Instance> {
    engine.finish_job(FinishJob::new(at.lease).values(given(body.values)))
}

pub(super) fn fail_job(engine: &Engine, at: At, _: Nothing, body: Failure) -> Result<Instance> {
    engine.fail_job(with!(FailJob::new(at.lease), error: body.error, message: body.message))
}

pub(super) fn send_message(engine: &Engine, _: Nothing, _: Nothing, body: Letter) -> Result<Delivery> {
    let message = Message::new(body.name).values(given(body.values));
    engine.message(with!(message, key: body.key, ttl: body.ttl.map(|Span(ttl)| ttl)))
}

pub(super) fn send_signal(engine: &Engine, _: Nothing, _: Nothing, body: Broadcast) -> Result<Delivery> {
    engine.signal(Signal::new(body.name).values(given(body.values)))
}

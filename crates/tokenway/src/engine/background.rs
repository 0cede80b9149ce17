//! Threads that fire timers and do jobs for an application.

use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::thread::JoinHandle;
use std::time::Duration;

use parking_lot::{Condvar, Mutex};

use super::Engine;
use super::jobs::POLL;
use crate::callbacks::or_nothing;
use crate::{FailJob, FinishJob, Job, Result, TakeJobs, Values};

/// The longest that the timer thread sleeps, and so how late it may see another engine's timer.
const TIMER_POLL: Duration = Duration::from_secs(1);

/// Wakes sleeping threads when this engine has made a timer or a job.
#[derive(Default)]
pub(super) struct Wake {
    count: Mutex<u64>,
    changed: Condvar,
}

impl Wake {
    pub fn all(&self) {
        *self.count.lock() += 1;
        self.changed.notify_all();
    }

    pub fn count(&self) -> u64 {
        *self.count.lock()
    }

    /// Sleeps, unless there has been a wake-up since `seen`.
    pub fn wait(&self, seen: u64, longest: Duration) {
        self.changed.wait_while_for(&mut self.count.lock(), |count| *count == seen, longest);
    }
}

/// A thread that works for an engine. Dropping it lets the thread finish what it is doing, and waits for that.
#[derive(Debug)]
#[must_use = "the thread stops when this is dropped"]
pub struct Background {
    engine: Engine,
    stop: Arc<AtomicBool>,
    thread: Option<JoinHandle<()>>,
}

impl Drop for Background {
    fn drop(&mut self) {
        self.stop.store(true, Ordering::Relaxed);
        self.engine.shared.wake.all();
        if self.thread.take().is_some_and(|thread| thread.join().is_err()) {
            tracing::error!("a background thread had panicked");
        }
    }
}

/// Why a worker's closure did not finish its job. Any error converts into one that retries, so `?` works.
#[derive(Debug, Clone)]
pub struct JobFailure {
    error: Option<String>,
    message: Option<String>,
}

impl JobFailure {
    /// The job is tried again after its backoff, and is an incident once it has no retries left.
    pub fn retry(message: impl Into<String>) -> Self {
        Self { error: None, message: Some(message.into()) }
    }

    /// Throws an error with this code, for the process to catch.
    pub fn error(code: impl Into<String>) -> Self {
        Self { error: Some(code.into()), message: None }
    }

    /// Says what happened, for the history.
    #[must_use]
    pub fn message(self, message: impl Into<String>) -> Self {
        Self { message: Some(message.into()), ..self }
    }
}

impl<E: Into<Box<dyn std::error::Error + Send + Sync>>> From<E> for JobFailure {
    fn from(error: E) -> Self {
        Self::retry(error.into().to_string())
    }
}

impl Engine {
    /// Starts a thread that calls [`tick`](Self::tick) whenever a timer is due. Failures go to `tracing`.
    pub fn timer_thread(&self) -> Background {
        self.in_background(TIMER_POLL, |engine| {
            let next_due = engine.tick()?.next_due;
            Ok(next_due.map_or(TIMER_POLL, |due| due.duration_since(engine.now()).min(TIMER_POLL)))
        })
    }

    /// Starts a thread that does jobs of one type, taking each only when it is free. Call it again for more threads.
    ///
    /// A closure that panics fails its job, and the thread goes on.
    ///
    /// ```
    /// use tokenway::{Engine, JobFailure, TakeJobs, Values};
    ///
    /// let engine = Engine::in_memory();
    /// let worker = engine.worker(TakeJobs::new("charge"), |job| match job.values["amount"].as_i64() {
    ///     Some(..=1000) => Ok(Values::from([("receipt".into(), "R-17".into())])),
    ///     _ => Err(JobFailure::error("DECLINED")),
    /// });
    /// ```
    pub fn worker(
        &self,
        jobs: TakeJobs,
        mut work: impl FnMut(&Job) -> Result<Values, JobFailure> + Send + 'static,
    ) -> Background {
        // The thread does its own waiting, so that it can be stopped meanwhile. A second job's lease would run out unused.
        let jobs = jobs.wait(Duration::ZERO).max(1);
        self.in_background(POLL, move |engine| {
            let taken = engine.take_jobs(jobs.clone())?;
            for job in &taken {
                let outcome = catch_unwind(AssertUnwindSafe(|| work(job)));
                if let Err(error) =
                    engine.report(job, outcome.unwrap_or_else(|_| Err(JobFailure::retry("the worker panicked"))))
                {
                    tracing::warn!(%error, job = %job.id, "a job's outcome was not taken");
                }
            }
            Ok(if taken.is_empty() { POLL } else { Duration::ZERO })
        })
    }

    fn report(&self, job: &Job, outcome: Result<Values, JobFailure>) -> Result<()> {
        let JobFailure { error, message } =
            match outcome.map(|values| self.finish_job(FinishJob::new(job.lease).values(values))) {
                // Results that are too large would be so at every attempt, and someone has to hear of it.
                Ok(Err(refusal)) if refusal.code() == crate::ErrorCode::Limit => refusal.into(),
                Ok(finished) => return finished.map(drop),
                Err(failure) => failure,
            };
        self.fail_job(FailJob { lease: job.lease, error, message }).map(drop)
    }

    /// `round` says how long to sleep before the next.
    fn in_background(
        &self,
        after_failure: Duration,
        mut round: impl FnMut(&Self) -> Result<Duration> + Send + 'static,
    ) -> Background {
        let (engine, stop) = (Self { request_id: None, ..self.clone() }, Arc::new(AtomicBool::new(false)));
        let stopped = Arc::clone(&stop);
        let thread = std::thread::spawn(move || {
            let wake = &engine.shared.wake;
            while let Some(seen) = Some(wake.count()).filter(|_| !stopped.load(Ordering::Relaxed)) {
                let pause = or_nothing("background work", || {
                    round(&engine)
                        .inspect_err(|error| tracing::warn!(%error, "background work failed, and will be tried again"))
                        .ok()
                });
                wake.wait(seen, pause.unwrap_or(after_failure));
            }
        });
        Background { engine: self.clone(), stop, thread: Some(thread) }
    }
}

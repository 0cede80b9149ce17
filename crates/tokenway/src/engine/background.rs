//! Threads that fire timers and do jobs for an application.

use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::thread::JoinHandle;
use std::time::Duration;

use tokenway_core::ErrorCode;
use tokenway_script::Values;

use super::Engine;
use super::jobs::POLL;
use crate::callbacks::or_nothing;
use crate::errors::Result;
use crate::request::{FailJob, FinishJob, TakeJobs};
use crate::view::Job;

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
        self.engine.runtime.notifier.notify_all();
        let Some(thread) = self.thread.take() else { return };
        thread.thread().unpark();
        if thread.join().is_err() {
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

    pub(super) fn panicked() -> Self {
        Self::retry("the worker panicked")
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
    /// Starts a thread that does what [`tick`](Self::tick) does, whenever something is due. It fires the timers of
    /// different instances side by side, so a slow one delays no other. Failures go to `tracing`. For the operator.
    pub fn timer_thread(&self) -> Background {
        self.in_background(|engine, stop| match engine.require_operator("fire timers") {
            Ok(()) => engine.runtime.run_scheduler(stop),
            Err(error) => tracing::error!(%error, "the timer thread cannot start"),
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
        let mut round = move |engine: &Self| {
            let Some(job) = engine.take_jobs(jobs.clone())?.pop() else { return Ok(POLL) };
            let outcome = match catch_unwind(AssertUnwindSafe(|| work(&job))) {
                Ok(outcome) => outcome,
                Err(_) => Err(JobFailure::panicked()),
            };
            if let Err(error) = engine.report(&job, outcome) {
                tracing::warn!(%error, job = %job.id, "a job's outcome was not taken");
            }
            Ok(Duration::ZERO)
        };
        self.in_background(move |engine, stop| engine.repeat(stop, &mut round))
    }

    pub(super) fn report(&self, job: &Job, outcome: Result<Values, JobFailure>) -> Result<()> {
        let failure = match outcome {
            Err(failure) => failure,
            Ok(values) => match self.finish_job(FinishJob::new(job.lease).values(values)) {
                Ok(_) => return Ok(()),
                // Results that are too large would be so at every attempt, and someone has to hear of it.
                Err(refusal) if refusal.code() == ErrorCode::Limit => refusal.into(),
                Err(refusal) => return Err(refusal),
            },
        };
        self.fail_job(FailJob { lease: job.lease, error: failure.error, message: failure.message })?;
        Ok(())
    }

    /// Does rounds until it is told to stop. Each says how long to sleep before the next.
    fn repeat(&self, stop: &AtomicBool, mut round: impl FnMut(&Self) -> Result<Duration>) {
        let notifier = &self.runtime.notifier;
        loop {
            let seen = notifier.count();
            if stop.load(Ordering::Relaxed) {
                break;
            }
            let pause = match or_nothing("a worker", || Some(round(self))) {
                Some(Ok(pause)) => pause,
                Some(Err(error)) => {
                    tracing::warn!(%error, "taking jobs failed, and will be tried again");
                    POLL
                }
                None => POLL,
            };
            notifier.wait(seen, pause);
        }
    }

    pub(super) fn in_background(&self, work: impl FnOnce(&Self, &AtomicBool) + Send + 'static) -> Background {
        let engine = Self { request_id: None, ..self.clone() };
        let stop = Arc::new(AtomicBool::new(false));
        let stopped = Arc::clone(&stop);
        let thread = std::thread::spawn(move || work(&engine, &stopped));
        Background { engine: self.clone(), stop, thread: Some(thread) }
    }
}

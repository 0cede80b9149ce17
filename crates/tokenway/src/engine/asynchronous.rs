//! Using an engine from async code on Tokio.

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};

use serde::Serialize;
use tokenway_core::{Error, ErrorCode};
use tokio::runtime::Handle;
use tokio::task::{JoinHandle, JoinSet};

use super::jobs::POLL;
use super::{Engine, JobFailure};
use crate::errors::{Result, caused};
use crate::request::TakeJobs;
use crate::view::Job;

/// A Tokio task that does jobs. Once this is dropped it takes no more, and those that it has begun go on.
#[derive(Debug)]
#[must_use = "the worker stops when this is dropped"]
pub struct AsyncWorker {
    stop: Arc<AtomicBool>,
    task: JoinHandle<()>,
}

impl AsyncWorker {
    /// Takes no more jobs, and waits until those that it has begun are done and reported.
    pub async fn stop(mut self) {
        self.stop.store(true, Ordering::Relaxed);
        if let Err(error) = (&mut self.task).await {
            tracing::error!(%error, "a worker had ended early");
        }
    }
}

impl Drop for AsyncWorker {
    fn drop(&mut self) {
        self.stop.store(true, Ordering::Relaxed);
    }
}

impl Engine {
    /// Runs calls of this handle on Tokio's threads for blocking work, so that they hold up no other task.
    ///
    /// Once it has begun, the work runs to its end even if the future is dropped. A panic in it is passed on.
    /// Awaited outside a Tokio runtime, it does nothing and gives an `internal` error.
    ///
    /// ```
    /// use tokenway::{Engine, Task, TaskQuery};
    ///
    /// async fn inbox(engine: &Engine, user: &str) -> tokenway::Result<Vec<Task>> {
    ///     engine.as_user(user).call(|engine| engine.tasks(TaskQuery::new())).await
    /// }
    /// ```
    pub fn call<T, F>(&self, work: F) -> impl Future<Output = Result<T>> + Send + use<T, F>
    where
        T: Send + 'static,
        F: FnOnce(&Engine) -> Result<T> + Send + 'static,
    {
        let engine = self.clone();
        async move {
            let runtime = Handle::try_current().map_err(|error| caused(ErrorCode::Internal, error))?;
            match runtime.spawn_blocking(move || work(&engine)).await {
                Ok(result) => result,
                Err(error) if error.is_panic() => std::panic::resume_unwind(error.into_panic()),
                Err(_) => Err(Error::new(ErrorCode::Internal, "the runtime is shutting down, and nothing was done")),
            }
        }
    }

    /// Like [`worker`](Self::worker), for an async function. It gives a struct or a map of the job's results, or `()`.
    ///
    /// It works on as many jobs at once as [`TakeJobs::max`] says, and takes each only when it can begin it.
    ///
    /// ```
    /// use tokenway::{AsyncWorker, Engine, Job, JobFailure, TakeJobs};
    ///
    /// #[derive(serde::Serialize)]
    /// struct Paid {
    ///     receipt: String,
    /// }
    ///
    /// async fn pay(job: Job) -> Result<Paid, JobFailure> {
    ///     Ok(Paid { receipt: format!("R-{}", job.id) })
    /// }
    ///
    /// async fn start_paying(engine: &Engine) -> AsyncWorker {
    ///     engine.async_worker(TakeJobs::new("pay").max(8), pay)
    /// }
    /// ```
    ///
    /// # Panics
    ///
    /// Outside a Tokio runtime, as `tokio::spawn` does.
    pub fn async_worker<W, F, R>(&self, jobs: TakeJobs, work: W) -> AsyncWorker
    where
        W: Fn(Job) -> F + Send + Sync + 'static,
        F: Future<Output = Result<R, JobFailure>> + Send + 'static,
        R: Serialize + Send + 'static,
    {
        let engine = Self { request_id: None, ..self.clone() };
        let stop = Arc::new(AtomicBool::new(false));
        let stopped = Arc::clone(&stop);
        let work = Arc::new(work);
        let task = tokio::spawn(async move {
            let most = jobs.max.max(1);
            let mut running = JoinSet::new();
            while !stopped.load(Ordering::Relaxed) {
                while running.try_join_next().is_some() {}
                if running.len() == most {
                    running.join_next().await;
                    continue;
                }
                for job in engine.next_jobs(jobs.clone().max(most - running.len())).await {
                    running.spawn(engine.clone().do_job(job, Arc::clone(&work)));
                }
            }
            while running.join_next().await.is_some() {}
        });
        AsyncWorker { stop, task }
    }

    /// Waits only briefly, so that the worker can be stopped.
    async fn next_jobs(&self, jobs: TakeJobs) -> Vec<Job> {
        let take = |engine: &Self| {
            // Sleeping here needs no timer in the application's runtime.
            engine.take_jobs(jobs.wait(POLL)).inspect_err(|_| std::thread::sleep(POLL))
        };
        match self.call(take).await {
            Ok(jobs) => jobs,
            Err(error) => {
                tracing::warn!(%error, "taking jobs failed, and will be tried again");
                Vec::new()
            }
        }
    }

    async fn do_job<W, F, R>(self, job: Job, work: Arc<W>)
    where
        W: Fn(Job) -> F + Send + Sync + 'static,
        F: Future<Output = Result<R, JobFailure>> + Send + 'static,
        R: Serialize + Send + 'static,
    {
        // A task of its own, so that a panic ends only that.
        let given = job.clone();
        let outcome = match tokio::spawn(async move { work(given).await }).await {
            Ok(outcome) => outcome.and_then(|results| Ok(crate::values(&results)?)),
            Err(error) if error.is_panic() => Err(JobFailure::panicked()),
            // The runtime is shutting down. The job is offered again when its lease ends, and uses up no retry.
            Err(_) => return,
        };
        let id = job.id;
        if let Err(error) = self.call(move |engine| engine.report(&job, outcome)).await {
            tracing::warn!(%error, job = %id, "a job's outcome was not taken");
        }
    }
}

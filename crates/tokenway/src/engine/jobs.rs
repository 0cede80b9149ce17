//! Workers' commands.

use std::time::{Duration, Instant};

use tokenway_core::{self as core, Command, Topic, WaitKind};

use super::instances::running;
use super::requests::Request;
use super::transaction::Terms;
use super::{Engine, unless_late};
use crate::store::{Found, WaitQuery};
use crate::{Error, ErrorCode, FailJob, FinishJob, Instance, Job, Result, TakeJobs, view};

/// How often a waiting worker looks for what other engines have done, and for backoffs and leases that have ended.
pub(super) const POLL: Duration = Duration::from_millis(250);

/// Enough for a stack trace, and little enough to keep in every event.
const MESSAGE_BYTES: usize = 10_000;

impl Engine {
    /// Leases jobs of one type, those due longest first. For the operator and workers.
    ///
    /// A job that is neither finished nor failed before its lease ends is given out again, so a job is delivered at
    /// least once: use [`Job::id`] to make its work safe to repeat.
    #[tracing::instrument(level = "debug", skip_all, fields(job = ?request.job))]
    pub fn take_jobs(&self, request: TakeJobs) -> Result<Vec<Job>> {
        self.require_worker("take jobs")?;
        if request.lease.is_zero() {
            return Err(Error::new(ErrorCode::InvalidInput, "a lease must be longer than no time"));
        }
        self.once(&("take", &request.job, request.lease, request.max, request.instance), |once| {
            let jobs = self.take_several(&request)?;
            // Says where the answer ended. If it is lost, a repeat still gets these jobs, by their own receipts.
            self.remember(once.filter(|_| !jobs.is_empty()), jobs)
        })
    }

    fn take_several(&self, request: &TakeJobs) -> Result<Vec<Job>> {
        let (began, mut jobs, mut candidates) = (Instant::now(), Vec::new(), Vec::new());
        while jobs.len() < request.max {
            let seen = self.shared.wake.count();
            // Each job is a command of its own, with a request id of its own.
            let part = self
                .request_id
                .as_ref()
                .map_or_else(|| self.clone(), |id| self.with_request_id(format!("{id}\0{}", jobs.len())));
            match part
                .once(&("take", &request.job, request.lease), |once| self.take_one(request, &mut candidates, once))
            {
                Ok(Some(job)) => jobs.push(job),
                Ok(None) if jobs.is_empty() && began.elapsed() < request.wait => {
                    self.shared.wake.wait(seen, POLL.min(request.wait.saturating_sub(began.elapsed())));
                }
                Err(error) if jobs.is_empty() => return Err(error),
                // What has been leased must reach the worker.
                Ok(None) | Err(_) => break,
            }
        }
        Ok(jobs)
    }

    fn take_one(&self, request: &TakeJobs, candidates: &mut Vec<Found>, once: Option<&Request>) -> Result<Option<Job>> {
        let mut tried = Vec::new();
        loop {
            if candidates.is_empty() {
                *candidates = self.due_jobs(request)?;
                candidates.retain(|found| !tried.contains(found));
                candidates.reverse();
            }
            let Some(found) = candidates.pop() else { return Ok(None) };
            let command = Command::TakeJob { listed_as: found.id.into(), lease: request.lease };
            let taken = self.step(found.root, command, &Terms::of(once), |context, root, effects| {
                let lease = effects.waits.last().map(|wait| wait.id).unwrap_or_default();
                let (key, job) = core::find_job(root, lease.into())?;
                Ok(view::job(context, root, key, job))
            });
            match unless_late(taken)? {
                Some((job, _)) => return Ok(Some(job)),
                None => tried.push(found),
            }
        }
    }

    fn due_jobs(&self, request: &TakeJobs) -> Result<Vec<Found>> {
        let (now, limit) = (self.now(), request.max.clamp(16, 256));
        let Some(instance) = request.instance else {
            let topic = Topic::Job(request.job.as_str().into());
            return self.shared.store.waits(&WaitQuery { due_by: now.unix_micros(), ..WaitQuery::on(&topic, limit) });
        };
        self.read(self.root_of_instance(instance)?, |_, root| {
            let Some((root, top)) = running(root, instance) else { return Ok(Vec::new()) };
            let jobs = root
                .waits(WaitKind::Job, None)
                .filter(|&key| root.is_within(key, top))
                .filter_map(|key| root[key].job());
            let due = jobs.filter(|job| *job.kind == *request.job && job.due <= now);
            Ok(due
                .take(limit)
                .map(|job| Found { due: job.due.unix_micros(), id: job.lease.into(), root: root.id })
                .collect())
        })
    }

    /// Finishes a job with its results, and returns the root instance. If the lease has passed to another worker,
    /// that is a `conflict`.
    #[tracing::instrument(level = "debug", skip_all, fields(lease = %request.lease))]
    pub fn finish_job(&self, request: FinishJob) -> Result<Instance> {
        self.require_worker("finish a job")?;
        let FinishJob { lease, values } = &request;
        self.steer(self.root_of_wait("lease", *lease)?, Command::FinishJob { lease: *lease, values }, None)
    }

    /// Gives a job up, to be tried again after its backoff; or answers it with an error for the process to catch.
    #[tracing::instrument(level = "debug", skip_all, fields(lease = %request.lease))]
    pub fn fail_job(&self, request: FailJob) -> Result<Instance> {
        self.require_worker("fail a job")?;
        fn shortened(text: &str) -> &str {
            &text[..(0..=MESSAGE_BYTES.min(text.len())).rfind(|&end| text.is_char_boundary(end)).unwrap_or(0)]
        }
        let (error, message) = (request.error.as_deref().map(shortened), request.message.as_deref().map(shortened));
        self.steer(
            self.root_of_wait("lease", request.lease)?,
            Command::FailJob { lease: request.lease, error, message },
            None,
        )
    }
}

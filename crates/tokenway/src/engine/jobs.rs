//! Workers' commands.

use std::collections::VecDeque;
use std::time::Duration;

use tokenway_core::{self as core, Command, Context, Effects, Error, ErrorCode, Root, Topic, WaitKind};
use uuid::Uuid;

use super::Engine;
use super::instances::running;
use crate::errors::Result;
use crate::receipts::{Request, remember};
use crate::request::{ExtendJob, FailJob, FinishJob, TakeJobs};
use crate::runtime::{Preconditions, is_unreadable};
use crate::store::{OpenWait, WaitQuery};
use crate::view::{self, Instance, Job};

/// How often a waiting worker looks for what other engines have done, and for backoffs and leases that have ended.
pub(super) const POLL: Duration = Duration::from_millis(250);

/// Enough for a stack trace, and little enough to keep in every event.
const MESSAGE_BYTES: usize = 10_000;

/// Jobs that were due at the last look, and where the next look goes on.
#[derive(Default)]
struct Candidates {
    due: VecDeque<OpenWait>,
    after: Option<(i64, Uuid)>,
}

impl Engine {
    /// Leases jobs of one type, those due longest first. For the operator and workers. Very large jobs come fewer at a time.
    ///
    /// A job that is neither finished nor failed before its lease ends is given out again, so a job is delivered at
    /// least once: use [`Job::id`] to make its work safe to repeat.
    #[tracing::instrument(level = "debug", skip_all, fields(job = ?request.job))]
    pub fn take_jobs(&self, request: TakeJobs) -> Result<Vec<Job>> {
        self.require_worker("take jobs")?;
        check_lease(request.lease)?;
        self.idempotent(&("take", &request.job, request.lease, request.max, request.instance), |id| {
            let jobs = self.take_several(&request)?;
            if jobs.is_empty() {
                return Ok(jobs);
            }
            // Says where the answer ended. If it is lost, a repeat still gets these jobs, by their own receipts.
            remember(&*self.runtime.store, id, jobs)
        })
    }

    fn take_several(&self, request: &TakeJobs) -> Result<Vec<Job>> {
        let runtime = &self.runtime;
        let began = runtime.environment.uptime();
        let mut jobs = Vec::new();
        let mut candidates = Candidates::default();
        let mut budget = self.list_budget("jobs");
        while jobs.len() < request.max && !budget.is_spent() {
            let seen = runtime.notifier.count();
            // Each job is a command of its own, with a request id of its own.
            let handle = match &self.request_id {
                Some(id) => self.with_request_id(format!("{id}\0{}", jobs.len())),
                None => self.clone(),
            };
            let command = ("take", &request.job, request.lease);
            match handle.idempotent(&command, |id| self.take_one(request, &mut candidates, id)) {
                Ok(Some(job)) => {
                    budget.count(&job);
                    jobs.push(job);
                }
                // What has been leased must reach the worker.
                Ok(None) | Err(_) if !jobs.is_empty() => break,
                Err(error) => return Err(error),
                Ok(None) => {
                    let time_left = request.wait.saturating_sub(runtime.elapsed(began));
                    if time_left.is_zero() {
                        break;
                    }
                    runtime.notifier.wait(seen, POLL.min(time_left));
                    candidates = Candidates::default();
                }
            }
        }
        Ok(jobs)
    }

    fn take_one(&self, request: &TakeJobs, candidates: &mut Candidates, id: Option<&Request>) -> Result<Option<Job>> {
        let claims = &self.runtime.job_claims;
        while let Some(candidate) = self.next_candidate(request, candidates)? {
            if !claims.claim(candidate.id) {
                continue;
            }
            let command = Command::TakeJob { listed_as: candidate.id.into(), lease: request.lease };
            let error =
                match self.runtime.step(candidate.root, &self.caller, command, &Preconditions::of(id), leased_job) {
                    Ok(committed) => return Ok(Some(committed.answer)),
                    Err(error) => error,
                };
            claims.release(candidate.id);
            if error.code() == ErrorCode::Conflict {
                claims.note_lost_race(self.runtime.environment.uptime());
            } else if !is_unreadable(&error) && !error.is_temporary_limit() {
                return Err(error);
            }
        }
        Ok(None)
    }

    fn next_candidate(&self, request: &TakeJobs, candidates: &mut Candidates) -> Result<Option<OpenWait>> {
        if candidates.due.is_empty() {
            candidates.due = self.due_jobs(request, candidates.after)?.into();
            candidates.after = candidates.due.back().map(|last| (last.due, last.id)).or(candidates.after);
        }
        let environment = &self.runtime.environment;
        let mut place = 0;
        // The workers of several engines would all reach for the oldest job, and only one can have it.
        if !candidates.due.is_empty() && self.runtime.job_claims.has_rivals(environment.uptime()) {
            place = usize::from(environment.random_bytes()[0]) % candidates.due.len();
        }
        Ok(candidates.due.remove(place))
    }

    fn due_jobs(&self, request: &TakeJobs, after: Option<(i64, Uuid)>) -> Result<Vec<OpenWait>> {
        let now = self.runtime.now();
        let limit = request.max.clamp(32, 256);
        let Some(instance) = request.instance else {
            let topic = Topic::Job(request.job.as_str().into());
            return self.runtime.store.waits(&WaitQuery { topic: &topic, after, due_by: now.unix_micros(), limit });
        };
        self.runtime.read(self.root_of_instance(instance)?, |_, root| {
            let mut due = Vec::new();
            let Some((root, top)) = running(root, instance) else { return Ok(due) };
            for token in root.waits(WaitKind::Job, after.map(|(_, id)| id)) {
                if due.len() == limit {
                    break;
                }
                if let Some(job) = root[token].job()
                    && *job.kind == *request.job
                    && job.due <= now
                    && root.is_within(token, top)
                {
                    due.push(OpenWait { due: job.due.unix_micros(), id: job.lease.into(), root: root.id });
                }
            }
            Ok(due)
        })
    }

    /// Renews a lease, which keeps its id. If it has passed to another worker, that is a `conflict`.
    #[tracing::instrument(level = "debug", skip_all, fields(lease = %request.id))]
    pub fn extend_job(&self, request: ExtendJob) -> Result<Job> {
        self.require_worker("extend a lease")?;
        check_lease(request.lease)?;
        let root = self.root_of_wait("lease", request.id)?;
        let command = Command::ExtendJob { lease: request.id, by: request.lease };
        let answer = |context: &Context, root: &Root, _: &Effects| {
            let (token, job) = core::find_job(root, request.id)?;
            Ok(view::job(context, root, token, job))
        };
        self.idempotent(&command, |id| {
            Ok(self.runtime.step(root, &self.caller, command, &Preconditions::of(id), answer)?.answer)
        })
    }

    /// Finishes a job with its results, and returns the root instance. If the lease has passed to another worker,
    /// that is a `conflict`.
    #[tracing::instrument(level = "debug", skip_all, fields(lease = %request.lease))]
    pub fn finish_job(&self, request: FinishJob) -> Result<Instance> {
        self.require_worker("finish a job")?;
        let lease = request.lease;
        self.run_command(
            self.root_of_wait("lease", lease)?,
            Command::FinishJob { lease, values: request.values.checked()? },
        )
    }

    /// Gives a job up, to be tried again after its backoff; or answers it with an error for the process to catch.
    #[tracing::instrument(level = "debug", skip_all, fields(lease = %request.lease))]
    pub fn fail_job(&self, request: FailJob) -> Result<Instance> {
        self.require_worker("fail a job")?;
        let lease = request.lease;
        let error = request.error.as_deref().map(shortened);
        let message = request.message.as_deref().map(shortened);
        self.run_command(self.root_of_wait("lease", lease)?, Command::FailJob { lease, error, message })
    }
}

fn check_lease(lease: Duration) -> Result<()> {
    if lease.is_zero() {
        return Err(Error::new(ErrorCode::InvalidInput, "a lease must be longer than no time"));
    }
    Ok(())
}

/// The job that a command has just leased: its new lease is the last wait that was opened.
fn leased_job(context: &Context, root: &Root, effects: &Effects) -> Result<Job> {
    let lease = effects.waits.last().map(|wait| wait.id).unwrap_or_default();
    let (token, job) = core::find_job(root, lease.into())?;
    Ok(view::job(context, root, token, job))
}

fn shortened(text: &str) -> &str {
    let mut end = MESSAGE_BYTES.min(text.len());
    while !text.is_char_boundary(end) {
        end -= 1;
    }
    &text[..end]
}

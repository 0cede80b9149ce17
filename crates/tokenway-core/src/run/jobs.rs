//! Service tasks: a job is leased to one worker at a time, until it is finished or out of retries.

use tokenway_model::{Node, NodeKind, Template};
use tokenway_script::{Name, Timestamp, Value};

use super::{Failure, Outcome, Run};
use crate::timer::period;
use crate::token::Step;
use crate::{Detail, EventKind, IncidentKind, Job, State, Token, TokenIx, Variables, find};

impl Run<'_> {
    pub(super) fn open_job(&mut self, key: TokenIx, kind: &Template, backoff: &Template) -> Outcome {
        let kind = self.fill_in(key, kind)?.to_string();
        if kind.is_empty() {
            return Err(Failure::new(IncidentKind::Script, "the `job` type is empty"));
        }
        period("backoff", &self.fill_in(key, backoff)?)?;
        let (id, now) = ((self.context.new_id)(), self.context.now);
        self.record(key, EventKind::JobCreated, None);
        self.root.edit(key).since = now;
        let job = Job { id: id.into(), kind: kind.into(), lease: id.into(), is_leased: false, due: now, failures: 0 };
        self.set_state(key, State::Job(Box::new(job)));
        Ok(None)
    }

    /// Under a new lease id, so that whoever holds the old one is refused.
    fn reschedule(&mut self, key: TokenIx, is_leased: bool, due: Timestamp) {
        let lease = (self.context.new_id)().into();
        self.root.update(key, |token| {
            if let State::Job(job) = &mut token.state {
                (job.lease, job.is_leased, job.due) = (lease, is_leased, due);
                job.failures += u32::from(!is_leased);
            }
        });
    }

    pub fn lease_job(&mut self, key: TokenIx, until: Timestamp, worker: Option<Name>) {
        self.reschedule(key, true, until);
        self.record_with(key, EventKind::JobTaken, Detail { user: worker, ..Detail::default() });
    }

    pub fn finish_job(&mut self, key: TokenIx, values: Variables, worker: Option<Name>) {
        self.set_state(key, State::Received(values.into()));
        self.submitted = Some(Box::new(Detail { user: worker, ..Detail::default() }));
        self.drive(key, Step::Receive);
    }

    pub fn fail_job(&mut self, key: TokenIx, error: Option<&str>, message: Option<&str>, worker: Option<Name>) {
        let why = [error, message].into_iter().flatten().collect::<Vec<_>>().join(": ");
        let detail =
            Detail { user: worker, message: (!why.is_empty()).then(|| why.as_str().into()), ..Detail::default() };
        self.record_with(key, EventKind::JobFailed, detail);
        let outcome = match error {
            Some(code) => self.throw_error(key, code, false),
            None => self.back_off(key, &why),
        };
        if let Err(failure) = outcome {
            self.set_state(key, State::Moving);
            self.stop(key, Step::Work, failure);
        }
    }

    fn back_off(&mut self, key: TokenIx, why: &str) -> Outcome {
        let (NodeKind::ServiceTask { retries, backoff, .. }, Some(job)) = (&self.node(key).kind, self.root[key].job())
        else {
            return Ok(None);
        };
        if job.failures >= *retries {
            let cause = if why.is_empty() { String::new() } else { format!(": {why}") };
            return Err(Failure::new(
                IncidentKind::Job,
                format!("the job {} failed, and has no retries left{cause}", job.kind),
            ));
        }
        let due = period("backoff", &self.fill_in(key, backoff)?)?.after(self.context.now);
        self.reschedule(key, false, due);
        Ok(None)
    }
}

/// All that the worker gets: the task's `input`.
pub fn job_values<'a>(node: &'a Node, token: &'a Token) -> impl Iterator<Item = (&'a Name, &'a Value)> {
    node.activity.input.iter().filter_map(|(name, _)| Some((name, find(&token.variables, name)?)))
}

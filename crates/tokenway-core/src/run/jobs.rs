//! Service tasks: a job is leased to one worker at a time, until it is finished or out of retries.

use tokenway_model::{NodeKind, Template};
use tokenway_script::{Name, Timestamp, Values};

use super::dialect::PASSED;
use super::{Failure, Outcome, Run};
use crate::timer::period;
use crate::token::Step;
use crate::{Catalog, Detail, EventKind, IncidentKind, Job, Root, State, TokenIx, Variables, find, size};

impl Run<'_> {
    pub(super) fn open_job(&mut self, ix: TokenIx, kind: &Template, backoff: &Template) -> Outcome {
        let kind = self.evaluate_template(ix, kind)?.to_string();
        if kind.is_empty() {
            return Err(Failure::new(IncidentKind::Script, "the `job` type is empty"));
        }
        period("backoff", &self.evaluate_template(ix, backoff)?)?;
        let passed = self.passed_values(ix)?;
        self.check_room(size::of_name(&kind) + size::of_variables(&passed), 0)?;
        for (name, value) in passed {
            self.root.declare(ix, &format!("{PASSED}{name}").into(), value);
        }
        self.effect_bytes += size::of_name(&kind);
        let id = (self.context.new_id)();
        let now = self.context.now;
        self.record(ix, EventKind::JobCreated, None);
        self.root.edit(ix).since = now;
        let job = Job {
            id: id.into(),
            kind: kind.into(),
            lease: id.into(),
            is_leased: false,
            due: now,
            failures: 0,
            input_times: None,
        };
        self.set_state(ix, State::Job(Box::new(job)));
        Ok(None)
    }

    /// Under a new lease id, so that whoever holds the old one is refused.
    fn reschedule(&mut self, ix: TokenIx, is_leased: bool, due: Timestamp) {
        let lease = (self.context.new_id)().into();
        self.root.update(ix, |token| {
            if let State::Job(job) = &mut token.state {
                job.lease = lease;
                job.is_leased = is_leased;
                job.due = due;
                if !is_leased {
                    job.failures += 1;
                }
            }
        });
    }

    pub fn lease_job(&mut self, ix: TokenIx, until: Timestamp, worker: Option<Name>) {
        self.reschedule(ix, true, until);
        self.record_with(ix, EventKind::JobTaken, Detail { user: worker, ..Detail::default() });
    }

    /// The lease keeps its id, so that a worker can renew it beside its work.
    pub fn extend_lease(&mut self, ix: TokenIx, until: Timestamp, worker: Option<Name>) {
        self.root.update(ix, |token| {
            if let State::Job(job) = &mut token.state {
                job.due = until;
            }
        });
        self.record_with(ix, EventKind::JobExtended, Detail { user: worker, ..Detail::default() });
    }

    pub fn finish_job(&mut self, ix: TokenIx, values: Variables, worker: Option<Name>) {
        self.set_state(ix, State::Received(values.into()));
        self.submitted = Some(Box::new(Detail { user: worker, ..Detail::default() }));
        self.advance(ix, Step::Receive);
    }

    pub fn fail_job(&mut self, ix: TokenIx, error: Option<&str>, message: Option<&str>, worker: Option<Name>) {
        let why = [error, message].into_iter().flatten().collect::<Vec<_>>().join(": ");
        let recorded = if why.is_empty() { None } else { Some(why.as_str().into()) };
        self.record_with(ix, EventKind::JobFailed, Detail { user: worker, message: recorded, ..Detail::default() });
        let outcome = match error {
            Some(code) => self.throw_error(ix, code, message),
            None => self.back_off(ix, message),
        };
        if let Err(failure) = outcome {
            let input_times = self.input_times(ix);
            self.set_state(ix, State::Moving);
            self.raise_incident(ix, Step::Work, failure);
            self.keep_input_times(ix, input_times);
        }
    }

    fn back_off(&mut self, ix: TokenIx, message: Option<&str>) -> Outcome {
        let (NodeKind::ServiceTask { retries, backoff, on_failure, .. }, Some(job)) =
            (&self.node(ix).kind, self.root[ix].job())
        else {
            return Ok(None);
        };
        if job.failures >= *retries {
            let cause = message.filter(|why| !why.is_empty()).map(|why| format!(": {why}")).unwrap_or_default();
            let spent = format!("the job {} failed, and has no retries left{cause}", job.kind);
            return match on_failure {
                Some(code) => self.throw_error(ix, code, message).map_err(|uncaught| uncaught.at(&spent)),
                None => Err(Failure::new(IncidentKind::Job, spent)),
            };
        }
        let due = period("backoff", &self.evaluate_template(ix, backoff)?)?.after(self.context.now);
        self.reschedule(ix, false, due);
        Ok(None)
    }
}

/// All that the worker gets: the task's `input`, or with a dialect, every variable in sight and the task's `pass`.
pub fn job_values(catalog: &Catalog, root: &Root, ix: TokenIx) -> Values {
    let token = &root[ix];
    let definition = &catalog[token.definition];
    if definition.dialect.is_none() {
        let names = definition[token.node].activity.input.iter().map(|(name, _)| name);
        return names.filter_map(|name| Some((name.to_string(), find(&token.variables, name)?.clone()))).collect();
    }
    let mut values = root.variables_to_hand_over(definition, ix);
    for (stored, value) in &token.variables {
        if let Some(name) = stored.strip_prefix(PASSED) {
            values.remove(&**stored);
            values.insert(name.to_owned(), value.clone());
        }
    }
    values
}

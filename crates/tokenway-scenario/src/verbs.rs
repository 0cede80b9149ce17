//! The commands that a step can give. Each is a row in `VERBS` and a function that builds the library's request.
//!
//! A step names a node or a job's type where a request has an id, so the request is finished when the step runs.

use tokenway::{Act, ExtendJob, FailJob, FinishJob, LeaseId, Message, SetVariables, Signal, TakeJobs};
use tokenway::{Cancel, NewAbsence, RetryAll};
use tokenway::{Complete, Engine, Error, ErrorCode, IncidentId, InstanceId, Retry, Start, TaskId, TaskQuery, Values};
use tokenway_model::yaml::Node;

use crate::decisions::decide;
use crate::expect::other_value;
use crate::file::roster;
use crate::reader::Reader;
use crate::repairs::{deploy, migrate, move_tokens};
use crate::report::Mismatch;
use crate::session::{Session, Stop};

/// The word that begins a step, the keys that only it has, and how to read it from its value and the whole step.
pub(crate) struct Verb {
    pub word: &'static str,
    pub keys: &'static [&'static str],
    pub read: fn(&mut Reader, &Node, &Node) -> Option<Command>,
}

pub(crate) const VERBS: &[Verb] = &[
    Verb { word: "start", keys: &["with", "key", "name"], read: start },
    Verb { word: "complete", keys: &["with", "of", "instance"], read: complete },
    Verb { word: "claim", keys: &["instance"], read: claim },
    Verb { word: "release", keys: &["instance"], read: release },
    Verb { word: "assign", keys: &["to", "of", "instance"], read: assign },
    Verb { word: "delegate", keys: &["to", "of", "instance"], read: delegate },
    Verb { word: "reassign", keys: &["to"], read: reassign },
    Verb { word: "away", keys: &["from", "to", "deputy"], read: away },
    Verb { word: "away_remove", keys: &[], read: away_remove },
    Verb { word: "directory_add", keys: &["user"], read: directory_add },
    Verb { word: "directory_remove", keys: &["user"], read: directory_remove },
    Verb { word: "act", keys: &["with", "instance"], read: act },
    Verb { word: "retry", keys: &["with", "reason", "instance"], read: retry },
    Verb { word: "retry_all", keys: &["process", "node", "reason"], read: retry_all },
    Verb { word: "cancel", keys: &["reason", "instance"], read: cancel },
    Verb { word: "set", keys: &["refresh", "reason", "instance"], read: set },
    Verb { word: "directory", keys: &[], read: directory },
    Verb { word: "advance", keys: &["name"], read: advance },
    Verb { word: "deploy", keys: &[], read: deploy },
    Verb { word: "decide", keys: &["with", "result", "rules"], read: decide },
    Verb { word: "migrate", keys: &["from", "to", "map", "dry_run", "force", "reason", "instance"], read: migrate },
    Verb { word: "move", keys: &["from", "dry_run", "force", "reason", "instance"], read: move_tokens },
    // Before `message`, which is also one of its keys.
    Verb { word: "fail_job", keys: &["error", "message", "input", "with", "instance"], read: fail_job },
    Verb { word: "extend_job", keys: &["lease", "input", "instance"], read: extend_job },
    Verb { word: "finish_job", keys: &["input", "with", "instance"], read: finish_job },
    Verb { word: "message", keys: &["key", "with", "ttl", "name"], read: message },
    Verb { word: "signal", keys: &["with", "name"], read: signal },
];

const NODE: &str = "a node's id";
const JOB: &str = "a job's type";

pub(crate) type Command = Box<dyn Fn(&mut Call) -> Result<(), Stop>>;

/// Only a refusal is judged, so the answer is dropped.
pub(crate) fn command<Answer>(send: impl Fn(&mut Call) -> Result<Answer, Stop> + 'static) -> Option<Command> {
    Some(Box::new(move |call| send(call).map(drop)))
}

fn start(reader: &mut Reader, process: &Node, step: &Node) -> Option<Command> {
    let key = reader.optional_text(step, "key");
    let mut request = Start::new(reader.text(process, "a process's key")?);
    if let Some(key) = key {
        request = request.key(key);
    }
    command(move |call| {
        let instance = call.caller.start(request.clone().values(call.values()))?;
        call.session.started(instance.id, call.name.take().map(str::to_owned));
        Ok(())
    })
}

fn complete(reader: &mut Reader, node: &Node, _: &Node) -> Option<Command> {
    let node = reader.text(node, NODE)?;
    command(move |call| Ok(call.caller.complete(Complete::new(call.task_at(&node)?).values(call.values()))?))
}

fn claim(reader: &mut Reader, node: &Node, _: &Node) -> Option<Command> {
    let node = reader.text(node, NODE)?;
    command(move |call| Ok(call.caller.claim(call.task_at(&node)?)?))
}

fn release(reader: &mut Reader, node: &Node, _: &Node) -> Option<Command> {
    let node = reader.text(node, NODE)?;
    command(move |call| Ok(call.caller.release(call.task_at(&node)?)?))
}

fn assign(reader: &mut Reader, node: &Node, step: &Node) -> Option<Command> {
    let to = reader.required(step, "an `assign` step", "to")?;
    let (node, user) = (reader.text(node, NODE)?, reader.text(to, "a user")?);
    command(move |call| Ok(call.caller.assign(call.task_at(&node)?, &user)?))
}

fn delegate(reader: &mut Reader, node: &Node, step: &Node) -> Option<Command> {
    let to = reader.required(step, "a `delegate` step", "to")?;
    let (node, user) = (reader.text(node, NODE)?, reader.text(to, "a user")?);
    command(move |call| Ok(call.caller.delegate(call.task_at(&node)?, &user)?))
}

fn reassign(reader: &mut Reader, from: &Node, step: &Node) -> Option<Command> {
    let to = reader.required(step, "a `reassign` step", "to")?;
    let (from, to) = (reader.text(from, "a user")?, reader.text(to, "a user")?);
    command(move |call| Ok(call.caller.reassign(&from, &to)?))
}

fn away(reader: &mut Reader, user: &Node, step: &Node) -> Option<Command> {
    let [from, to, deputy] = [("from", "a date"), ("to", "a date"), ("deputy", "a user")]
        .map(|(key, what)| reader.required(step, "an `away` step", key).and_then(|node| reader.text(node, what)));
    let request = NewAbsence::new(reader.text(user, "a user")?, from?, to?, deputy?);
    command(move |call| Ok(call.caller.add_absence(request.clone())?))
}

fn away_remove(reader: &mut Reader, user: &Node, _: &Node) -> Option<Command> {
    let user = reader.text(user, "a user")?;
    command(move |call| match call.session.engine.absences()?.iter().find(|absence| absence.user == user) {
        Some(absence) => Ok(call.caller.remove_absence(absence.id)?),
        None => Err(not_found(format!("{user} has no absence"))),
    })
}

fn directory_add(reader: &mut Reader, group: &Node, step: &Node) -> Option<Command> {
    let user = reader.required(step, "a `directory_add` step", "user")?;
    let (group, user) = (reader.text(group, "a group")?, reader.text(user, "a user")?);
    command(move |call| Ok(call.caller.add_member(&group, &user)?))
}

fn directory_remove(reader: &mut Reader, group: &Node, step: &Node) -> Option<Command> {
    let user = reader.required(step, "a `directory_remove` step", "user")?;
    let (group, user) = (reader.text(group, "a group")?, reader.text(user, "a user")?);
    command(move |call| Ok(call.caller.remove_member(&group, &user)?))
}

fn act(reader: &mut Reader, node: &Node, _: &Node) -> Option<Command> {
    let node = reader.text(node, NODE)?;
    command(move |call| Ok(call.caller.act(Act::new(call.instance()?, &node).values(call.values()))?))
}

fn retry(reader: &mut Reader, node: &Node, step: &Node) -> Option<Command> {
    let reason = reader.optional_text(step, "reason").unwrap_or_default();
    let node = reader.text(node, NODE)?;
    command(move |call| {
        Ok(call.caller.retry(Retry::new(call.incident_at(&node)?).values(call.values()).reason(&reason))?)
    })
}

fn retry_all(reader: &mut Reader, flag: &Node, step: &Node) -> Option<Command> {
    let mut request = RetryAll::new().reason(reader.optional_text(step, "reason").unwrap_or_default());
    if let Some(process) = reader.optional_text(step, "process") {
        request = request.process(process);
    }
    if let Some(node) = reader.optional_text(step, "node") {
        request = request.node(node);
    }
    reader.one_of(flag, "value", &["true"])?;
    command(move |call| Ok(call.caller.retry_all(request.clone())?))
}

fn cancel(reader: &mut Reader, flag: &Node, step: &Node) -> Option<Command> {
    let reason = reader.optional_text(step, "reason").unwrap_or_default();
    reader.one_of(flag, "value", &["true"])?;
    command(move |call| Ok(call.caller.cancel_with(Cancel::new(call.instance()?).reason(&reason))?))
}

fn set(reader: &mut Reader, values: &Node, step: &Node) -> Option<Command> {
    let values = reader.values(values);
    let reason = reader.optional_text(step, "reason").unwrap_or_default();
    let refresh = step.get("refresh").and_then(|flag| reader.one_of(flag, "value", &["true", "false"]));
    let refresh = refresh.as_deref() == Some("true");
    command(move |call| {
        let request = SetVariables::new(call.instance()?).values(values.clone());
        Ok(call.caller.set(request.refresh(refresh).reason(&reason))?)
    })
}

fn directory(reader: &mut Reader, directory: &Node, _: &Node) -> Option<Command> {
    let roster = roster(reader, directory);
    command(move |call| Ok(call.caller.set_directory(&roster)?))
}

fn advance(reader: &mut Reader, period: &Node, _: &Node) -> Option<Command> {
    let period = reader.period(period)?;
    command(move |call| {
        let now = call.session.clock.now();
        call.session.clock.advance(&call.caller, now.saturating_add(period.length_from(now)))
    })
}

fn fail_job(reader: &mut Reader, job: &Node, step: &Node) -> Option<Command> {
    let (error, message) = (reader.optional_text(step, "error"), reader.optional_text(step, "message"));
    let input = expected_input(reader, step);
    let job = reader.text(job, JOB)?;
    command(move |call| {
        let mut request = FailJob::new(call.lease_of(&job, &input)?);
        if let Some(code) = &error {
            request = request.error(code);
        }
        if let Some(message) = &message {
            request = request.message(message);
        }
        Ok(call.caller.fail_job(request)?)
    })
}

fn extend_job(reader: &mut Reader, job: &Node, step: &Node) -> Option<Command> {
    let period = step.get("lease").and_then(|period| reader.period(period));
    let input = expected_input(reader, step);
    let job = reader.text(job, JOB)?;
    command(move |call| {
        let mut request = ExtendJob::new(call.lease_of(&job, &input)?);
        if let Some(period) = &period {
            request = request.lease(period.length_from(call.session.clock.now()));
        }
        let held = (call.instance()?, call.caller.extend_job(request)?);
        call.session.held_jobs.push(held);
        Ok(())
    })
}

fn finish_job(reader: &mut Reader, job: &Node, step: &Node) -> Option<Command> {
    let input = expected_input(reader, step);
    let job = reader.text(job, JOB)?;
    command(move |call| {
        let request = FinishJob::new(call.lease_of(&job, &input)?).values(call.values());
        Ok(call.caller.finish_job(request)?)
    })
}

/// The values that the step's job must have been given.
fn expected_input(reader: &mut Reader, step: &Node) -> Values {
    let Some(input) = step.get("input") else { return Values::new() };
    if input.as_map().is_some_and(<[_]>::is_empty) {
        reader.error("tests_nothing", input.span, "this `input` is empty, so it tests nothing".to_owned());
    }
    reader.values(input)
}

fn message(reader: &mut Reader, name: &Node, step: &Node) -> Option<Command> {
    let key = reader.optional_text(step, "key").unwrap_or_default();
    let ttl = step.get("ttl").and_then(|ttl| reader.period(ttl));
    let name = reader.text(name, "a message's name")?;
    command(move |call| {
        let mut request = Message::new(&name).key(&key).values(call.values());
        if let Some(ttl) = &ttl {
            request = request.ttl(ttl.length_from(call.session.clock.now()));
        }
        Ok(call.caller.message(request)?)
    })
}

fn signal(reader: &mut Reader, name: &Node, _: &Node) -> Option<Command> {
    let name = reader.text(name, "a signal's name")?;
    command(move |call| Ok(call.caller.signal(Signal::new(&name).values(call.values()))?))
}

/// One step as it runs.
pub(crate) struct Call<'a> {
    pub session: &'a mut Session,
    pub caller: Engine,
    /// The name of the instance that the step is about.
    pub instance: Option<&'a str>,
    /// For the instance that the step starts, until one has got it.
    pub name: Option<&'a str>,
    /// Picks one among several tasks at a node.
    pub holder: Option<&'a str>,
    pub values: Values,
}

impl Call<'_> {
    fn values(&self) -> Values {
        self.values.clone()
    }

    pub fn instance(&self) -> Result<InstanceId, Stop> {
        self.session.instance(self.instance)
    }

    /// The oldest open task at a node that the caller may do, else the oldest, so that the engine gets to refuse it.
    fn task_at(&self, node: &str) -> Result<TaskId, Stop> {
        for engine in [&self.caller, &self.session.engine] {
            let mut tasks = engine.tasks(TaskQuery::new().instance(self.instance()?))?;
            tasks.retain(|task| self.holder.is_none() || task.assignee.as_deref() == self.holder);
            if let Some(task) = tasks.iter().find(|task| task.node == node) {
                return Ok(task.id);
            }
        }
        Err(not_found(format!("there is no open task at `{node}`")))
    }

    fn incident_at(&self, node: &str) -> Result<IncidentId, Stop> {
        let incidents = self.session.engine.instance(self.instance()?)?.incidents;
        match incidents.iter().find(|incident| incident.node == node) {
            Some(incident) => Ok(incident.id),
            None => Err(not_found(format!("there is no incident at `{node}`"))),
        }
    }

    /// Takes a job, as its worker would, unless `extend_job` has kept one, and checks its input.
    fn lease_of(&mut self, job: &str, input: &Values) -> Result<LeaseId, Stop> {
        let instance = self.instance()?;
        let held = &mut self.session.held_jobs;
        let found = match held.iter().position(|(id, held)| *id == instance && held.job == job) {
            Some(place) => Some(held.remove(place).1),
            None => self.caller.take_jobs(TakeJobs::new(job).instance(instance))?.pop(),
        };
        let Some(taken) = found else {
            return Err(not_found(format!("no job of type `{job}` is due")));
        };
        for (name, expected) in input {
            if let Some(found) = other_value(&taken.values, "input", name, expected) {
                return Err(Stop::Scenario(Mismatch::new(format!("input {name} of {job}"), expected.to_json(), found)));
            }
        }
        Ok(taken.lease)
    }
}

fn not_found(message: String) -> Stop {
    Stop::Engine(Error::new(ErrorCode::NotFound, message))
}

//! The steps that give the engine a command, and how their answers are judged.
//!
//! A new kind of step is a row in `VERBS`, a variant of `Command` and an arm in `Action::send`.

use std::collections::BTreeSet;

use tokenway::{Complete, Engine, Error, ErrorCode, InstanceId, Retry, Start, Task, TaskId, TaskQuery, Values};
use tokenway::{FailJob, FinishJob, LeaseId, Message, Signal, TakeJobs};
use tokenway_model::yaml::Node;
use tokenway_script::Period;

use crate::reader::Reader;
use crate::report::{Mismatch, listed};
use crate::session::{Session, Stop};

/// The word that begins a step, the keys that only it has, and how to read it from its value and the whole step.
pub(crate) struct Verb {
    pub word: &'static str,
    keys: &'static [&'static str],
    read: fn(&mut Reader, &Node, &Node) -> Option<Command>,
}

const NODE: &str = "a node's id";
const JOB: &str = "a job's type";

pub(crate) const VERBS: &[Verb] = &[
    Verb {
        word: "start",
        keys: &["with", "key", "name"],
        read: |reader, process, step| {
            let key = reader.optional_text(step, "key");
            Some(Command::Start { process: reader.text(process, "a process's key")?, key })
        },
    },
    Verb {
        word: "complete",
        keys: &["with", "instance"],
        read: |reader, node, _| reader.text(node, NODE).map(Command::Complete),
    },
    Verb { word: "claim", keys: &["instance"], read: |reader, node, _| reader.text(node, NODE).map(Command::Claim) },
    Verb {
        word: "release",
        keys: &["instance"],
        read: |reader, node, _| reader.text(node, NODE).map(Command::Release),
    },
    Verb {
        word: "assign",
        keys: &["to", "instance"],
        read: |reader, node, step| {
            let to = reader.required(step, "an `assign` step", "to")?;
            Some(Command::Assign { node: reader.text(node, NODE)?, to: reader.text(to, "a user")? })
        },
    },
    Verb {
        word: "retry",
        keys: &["with", "instance"],
        read: |reader, node, _| reader.text(node, NODE).map(Command::Retry),
    },
    Verb {
        word: "cancel",
        keys: &["instance"],
        read: |reader, flag, _| reader.one_of(flag, "value", &["true"]).map(|_| Command::Cancel),
    },
    Verb { word: "advance", keys: &["name"], read: |reader, period, _| reader.period(period).map(Command::Advance) },
    // Before `message`, which is also one of its keys.
    Verb {
        word: "fail_job",
        keys: &["error", "message", "with", "instance"],
        read: |reader, job, step| {
            let (error, message) = (reader.optional_text(step, "error"), reader.optional_text(step, "message"));
            Some(Command::FailJob { job: reader.text(job, JOB)?, error, message })
        },
    },
    Verb {
        word: "finish_job",
        keys: &["with", "instance"],
        read: |reader, job, _| reader.text(job, JOB).map(Command::FinishJob),
    },
    Verb {
        word: "message",
        keys: &["key", "with", "ttl", "name"],
        read: |reader, name, step| {
            let (key, ttl) = (reader.optional_text(step, "key"), step.get("ttl").and_then(|ttl| reader.period(ttl)));
            Some(Command::Message { name: reader.text(name, "a message's name")?, key, ttl })
        },
    },
    Verb {
        word: "signal",
        keys: &["with", "name"],
        read: |reader, name, _| reader.text(name, "a signal's name").map(Command::Signal),
    },
];

enum Command {
    Start { process: String, key: Option<String> },
    Complete(String),
    Claim(String),
    Release(String),
    Assign { node: String, to: String },
    Retry(String),
    Cancel,
    Advance(Period),
    Message { name: String, key: Option<String>, ttl: Option<Period> },
    Signal(String),
    FinishJob(String),
    FailJob { job: String, error: Option<String>, message: Option<String> },
}

pub(crate) struct Action {
    command: Command,
    user: Option<String>,
    /// For the instance that the step starts.
    name: Option<String>,
    values: Values,
    refused: Option<String>,
    fields: Option<BTreeSet<String>>,
}

impl Action {
    pub fn read(reader: &mut Reader, step: &Node, verb: &Verb) -> Option<Self> {
        let known = [&[verb.word, "as", "refused", "fields"], verb.keys].concat();
        reader.keys(step, &format!("the step `{}`", verb.word), &known);
        let user = step.get("as").and_then(|user| reader.text(user, "a user"));
        let values = step.get("with").map(|values| reader.values(values)).unwrap_or_default();
        let refused = step.get("refused").and_then(|code| reader.one_of(code, "error code", ErrorCode::WORDS));
        let fields = step.get("fields").map(|fields| reader.texts(fields, "fields").into_iter().collect());
        if fields.is_some() {
            reader.required(step, "a step with `fields`", "refused");
        }
        let name = reader.optional_text(step, "name");
        Some(Self { command: (verb.read)(reader, step.get(verb.word)?, step)?, user, name, values, refused, fields })
    }

    /// Gives the command, and says how the answer differs from the expected one.
    pub fn run(&self, session: &mut Session, instance: Option<&str>) -> Result<Option<Mismatch>, Stop> {
        let refusal = match self.send(session, instance) {
            Ok(()) => None,
            Err(Stop::Engine(error)) => Some(error),
            Err(stop) => return Err(stop),
        };
        if refusal.as_ref().map(|error| error.code().as_str()) != self.refused.as_deref() {
            let expected = self.refused.as_ref().map_or("accepted".to_owned(), |code| format!("refused as {code}"));
            return Ok(Some(Mismatch::new(
                "answer",
                expected,
                refusal.as_ref().map_or("accepted".to_owned(), describe),
            )));
        }
        let (Some(expected), Some(error)) = (&self.fields, refusal) else { return Ok(None) };
        // A rule that names no field has none to compare.
        let found: BTreeSet<String> =
            error.fields().iter().map(|problem| problem.field.clone()).filter(|field| !field.is_empty()).collect();
        let explained = format!("{}, {}", listed(&found), describe(&error));
        Ok((found != *expected).then(|| Mismatch::new("refused fields", listed(expected), explained)))
    }

    fn send(&self, session: &mut Session, instance: Option<&str>) -> Result<(), Stop> {
        let operator = session.engine.clone();
        let caller = self.user.as_ref().map_or_else(|| operator.clone(), |user| operator.as_user(user));
        let values = self.values.clone();
        let task = |node| Ok::<_, Stop>(task_at(&operator, &caller, session.instance(instance)?, node)?);
        let lease = |job| Ok::<_, Stop>(lease_of(&caller, session.instance(instance)?, job)?);
        let mut name = self.name.as_deref();
        match &self.command {
            Command::Start { process, key } => {
                let start = key.iter().fold(Start::new(process).values(values), |start, key| start.key(key));
                session.started(caller.start(start)?.id, name.take().map(str::to_owned));
            }
            Command::Complete(node) => drop(caller.complete(Complete::new(task(node)?).values(values))?),
            Command::Claim(node) => drop(caller.claim(task(node)?)?),
            Command::Release(node) => drop(caller.release(task(node)?)?),
            Command::Assign { node, to } => drop(caller.assign(task(node)?, to)?),
            Command::Retry(node) => {
                let incidents = operator.instance(session.instance(instance)?)?.incidents;
                let incident = incidents.iter().find(|incident| incident.node == *node);
                let incident = incident.ok_or_else(|| not_found(format!("there is no incident at `{node}`")))?;
                caller.retry(Retry::new(incident.id).values(values))?;
            }
            Command::Cancel => drop(caller.cancel(session.instance(instance)?)?),
            Command::Advance(period) => session.clock.advance(&caller, period.after(session.clock.now()))?,
            Command::Message { name, key, ttl } => {
                let now = session.clock.now();
                let message = key.iter().fold(Message::new(name).values(values), |message, key| message.key(key));
                caller.message(
                    ttl.iter().fold(message, |message, ttl| message.ttl(ttl.after(now).duration_since(now))),
                )?;
            }
            Command::Signal(name) => drop(caller.signal(Signal::new(name).values(values))?),
            Command::FinishJob(job) => drop(caller.finish_job(FinishJob::new(lease(job)?).values(values))?),
            Command::FailJob { job, error, message } => {
                let failure = error.iter().fold(FailJob::new(lease(job)?), FailJob::error);
                caller.fail_job(message.iter().fold(failure, FailJob::message))?;
            }
        }
        session.notice_starts(name)
    }
}

/// Takes a job, as its worker would.
fn lease_of(caller: &Engine, instance: InstanceId, job: &str) -> Result<LeaseId, Error> {
    let taken = caller.take_jobs(TakeJobs::new(job).instance(instance))?.pop();
    taken.map(|job| job.lease).ok_or_else(|| not_found(format!("no job of type `{job}` is due")))
}

/// The oldest open task at a node that the caller may do, else the oldest, so that the engine gets to refuse it.
fn task_at(operator: &Engine, caller: &Engine, instance: InstanceId, node: &str) -> Result<TaskId, Error> {
    for engine in [caller, operator] {
        let tasks: Vec<Task> = engine.tasks(TaskQuery::new().instance(instance))?;
        if let Some(task) = tasks.iter().find(|task| task.node == node) {
            return Ok(task.id);
        }
    }
    Err(not_found(format!("there is no open task at `{node}`")))
}

fn not_found(message: String) -> Error {
    Error::new(ErrorCode::NotFound, message)
}

fn describe(error: &Error) -> String {
    format!("refused as {}: {}", error.code(), error.message())
}

//! Tokens. They form a tree: an instance holds tokens, and a token at a subprocess, call or loop holds more.

use serde::{Deserialize, Serialize};
use std::sync::Arc;

use tokenway_model::{FlowIx, NodeIx};
use tokenway_script::{Name, Timestamp, Value};

use uuid::Uuid;

use crate::{DefIx, Form, IncidentId, InstanceId, JobId, LeaseId, TaskId, Timer, Topic, Variables, Wait, words};

/// A token's number within its root. Numbers rise, and are never used twice.
pub type TokenIx = u64;

/// The parent of the root instance.
pub(crate) const NOBODY: TokenIx = 0;
/// The root instance.
pub(crate) const TOP: TokenIx = 1;

#[derive(Debug)]
pub struct Token {
    pub parent: TokenIx,
    /// The nearest instance around it; an instance's own key.
    pub instance: TokenIx,
    pub definition: DefIx,
    /// Means nothing for an instance.
    pub node: NodeIx,
    /// The flow that it came by, until it has entered the node.
    pub via: Option<FlowIx>,
    /// Which item or pass of a loop this is.
    pub index: Option<u32>,
    pub since: Timestamp,
    pub state: State,
    pub incident: Option<Box<Incident>>,
    pub variables: Variables,
    /// How many tokens it holds directly.
    pub(crate) held: u32,
    /// How many triggers are armed on it.
    pub(crate) armed: u32,
}

#[derive(Debug)]
pub enum State {
    /// The top level of a process.
    Instance(Box<Instance>),
    /// In the work queue, or stopped by an incident.
    Moving,
    /// Runs the inside of a subprocess.
    Scope,
    /// Runs a child instance.
    Calling,
    /// Holds the items of an `each` or the passes of a `repeat`.
    Loop(Box<Loop>),
    /// Waits for tokens on a gateway's other flows.
    Join,
    Task(Box<Task>),
    Job(Box<Job>),
    /// Waits for the first of its triggers.
    Awaiting,
    /// Moves, with the values of a message, signal or job that it has yet to take in.
    Received(Box<[(Name, Value)]>),
    /// Not a token but a trigger of its parent, at the node whose event it is.
    Armed(Box<Armed>),
}

#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct Armed {
    pub id: Uuid,
    pub awaits: Awaits,
}

#[derive(Debug, Clone, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Awaits {
    Timer(Timer),
    /// Its name, and its key or nothing.
    Message(Name, Name),
    Signal(Name),
}

#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct Job {
    pub id: JobId,
    pub kind: Name,
    /// The id of its wait. It changes whenever the job is taken or fails.
    pub lease: LeaseId,
    pub is_leased: bool,
    /// When a worker may take it: now, after a backoff, or when its lease ends.
    pub due: Timestamp,
    pub failures: u32,
}

#[derive(Debug)]
pub struct Instance {
    pub id: InstanceId,
    pub parent: Option<InstanceId>,
    pub key: Option<Name>,
    pub started_by: Option<Name>,
    pub depth: u32,
    /// How many of its tokens could still move without help from another. At zero it is stuck.
    pub(crate) hopeful: u32,
}

#[derive(Debug, Default)]
pub struct Loop {
    pub items: Arc<[Value]>,
    /// As long as `items` if results are collected.
    pub results: Vec<Value>,
    /// The size of the results so far, as JSON.
    pub result_bytes: usize,
}

#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct Task {
    pub id: TaskId,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub assignee: Option<Name>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub group: Option<Name>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub due: Option<Timestamp>,
    /// Kept only if they depend on variables.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub texts: Option<Box<Texts>>,
}

/// What a task shows, worked out when it was created.
#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct Texts {
    pub name: String,
    pub description: Option<String>,
    pub form: Form,
}

words! {
    /// What stopped a token.
    #[cfg_attr(feature = "schemars", derive(schemars::JsonSchema))]
    pub enum IncidentKind {
        /// A script or expression failed.
        Script = "script",
        /// No flow could be taken.
        NoFlow = "no_flow",
        /// An error was thrown that nothing catches.
        Error = "error",
        /// A task has nobody to go to.
        Role = "role",
        /// A called process is missing, or refuses its input.
        Call = "call",
        /// A job is out of retries.
        Job = "job",
        /// A message, signal or job brought a value for a role, or for a name that is not declared.
        Values = "values",
        /// A token waits for what can never come.
        Deadlock = "deadlock",
        /// A stated limit was passed.
        Limit = "limit",
    }
}

#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct Incident {
    pub id: IncidentId,
    pub kind: IncidentKind,
    pub message: String,
    pub(crate) resume: Step,
}

/// The steps of a token's life at a node. Each either succeeds or changes nothing, so a retry resumes there.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub(crate) enum Step {
    /// Arrives: waits if the node is a join, and arms its boundary events.
    Enter,
    /// Starts the items or passes of a loop.
    Open,
    /// Makes the local variables of one run.
    Begin,
    /// Does what the node is for.
    Work,
    /// Takes in the values of a message, signal or job.
    Receive,
    /// Writes `output` and the collected result.
    Finish,
    /// Decides whether its loop goes on.
    Decide,
    /// Writes what a loop collected.
    Close,
    /// At a start node, arms the scope's event subprocesses.
    Arm,
    /// Takes the outgoing flows.
    Leave,
}

impl Token {
    pub(crate) fn new(parent: TokenIx, instance: TokenIx, definition: DefIx, node: NodeIx, since: Timestamp) -> Self {
        let (state, variables) = (State::Moving, Vec::new());
        Self {
            parent,
            instance,
            definition,
            node,
            via: None,
            index: None,
            since,
            state,
            incident: None,
            variables,
            held: 0,
            armed: 0,
        }
    }

    pub fn as_instance(&self) -> Option<&Instance> {
        match &self.state {
            State::Instance(instance) => Some(instance),
            _ => None,
        }
    }

    pub fn task(&self) -> Option<&Task> {
        match &self.state {
            State::Task(task) => Some(task),
            _ => None,
        }
    }

    pub fn job(&self) -> Option<&Job> {
        match &self.state {
            State::Job(job) => Some(job),
            _ => None,
        }
    }

    pub fn armed(&self) -> Option<&Armed> {
        match &self.state {
            State::Armed(armed) => Some(armed),
            _ => None,
        }
    }

    /// Whether users see it as a token, and not as the place where other tokens are.
    pub fn is_innermost(&self) -> bool {
        self.incident.is_some()
            || !matches!(
                self.state,
                State::Instance(_) | State::Scope | State::Calling | State::Loop(_) | State::Armed(_)
            )
    }

    pub(crate) fn is_hopeful(&self) -> bool {
        match self.state {
            State::Join => false,
            State::Calling | State::Armed(_) => true,
            _ => self.is_innermost(),
        }
    }

    /// How the outside world finds it, if it waits for the outside world.
    pub(crate) fn wait(&self) -> Option<Wait> {
        let (id, topic, due) = match (&self.incident, &self.state) {
            (Some(incident), _) => (incident.id.into(), Topic::Incident, None),
            (None, State::Task(task)) => (task.id.into(), task.audience(), None),
            (None, State::Job(job)) => (job.lease.into(), Topic::Job(job.kind.clone()), Some(job.due)),
            (None, State::Armed(armed)) => match &armed.awaits {
                Awaits::Timer(timer) => (armed.id, Topic::Timer, Some(timer.due.max(self.since))),
                Awaits::Message(name, key) => (armed.id, Topic::Message(name.clone(), key.clone()), Some(self.since)),
                Awaits::Signal(name) => (armed.id, Topic::Signal(name.clone()), None),
            },
            _ => return None,
        };
        Some(Wait { id, topic, due: due.map_or(0, |due| due.unix_micros()), open: true })
    }
}

impl Instance {
    pub(crate) fn new(id: InstanceId, caller: Option<&Self>, key: Option<Name>, started_by: Option<Name>) -> Self {
        let (parent, depth) = (caller.map(|caller| caller.id), caller.map_or(0, |caller| caller.depth + 1));
        Self { id, parent, key, started_by, depth, hopeful: 0 }
    }
}

impl Loop {
    /// What a result adds to `result_bytes`.
    pub(crate) fn weight(result: &Value) -> usize {
        if result.is_null() { 0 } else { result.to_json().len() + 1 }
    }
}

impl Task {
    fn audience(&self) -> Topic {
        match (&self.assignee, &self.group) {
            (Some(user), _) => Topic::User(user.clone()),
            (None, Some(group)) => Topic::Group(group.clone()),
            (None, None) => Topic::Anyone,
        }
    }
}

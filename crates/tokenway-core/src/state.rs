//! What a token is doing, and what each state means to the rest of the engine.

use std::sync::Arc;

use serde::{Deserialize, Serialize};
use tokenway_script::{Name, Tally, Timestamp, Value};
use uuid::Uuid;

use crate::token::InputTimes;
use crate::{Directory, Form, InstanceId, JobId, LeaseId, TaskId, Timer, TokenIx, Topic, Wait};

#[derive(Debug, Clone)]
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
    /// Not a token but the record of an activity that has completed in its parent, and can be undone.
    Completed(Box<Record>),
    /// Such a record, while it holds its compensation handler or undoes the records inside it.
    Undoing(Box<Record>),
    /// Undoes the records whose numbers are below this one, from the highest down.
    Compensating {
        before: TokenIx,
    },
}

/// A token's part in the tree. The indexes, the token list and the search for deadlocks all go by it.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum Standing {
    /// Holds the tokens of a process or subprocess.
    Scope,
    /// Holds items or passes.
    Loop,
    /// Holds a child instance.
    Caller,
    /// Is a trigger of its parent.
    Trigger,
    /// Is the record of a completed activity.
    Record,
    /// Is a record that holds its handler.
    Undoing,
    /// Waits for a record to be undone.
    Compensating,
    /// Waits for other tokens.
    Joining,
    /// Moves, or waits for something from outside.
    Working,
}

impl State {
    #[inline]
    pub(crate) fn standing(&self) -> Standing {
        match self {
            Self::Instance(_) | Self::Scope => Standing::Scope,
            Self::Loop(_) => Standing::Loop,
            Self::Calling => Standing::Caller,
            Self::Armed(_) => Standing::Trigger,
            Self::Completed(_) => Standing::Record,
            Self::Undoing(_) => Standing::Undoing,
            Self::Compensating { .. } => Standing::Compensating,
            Self::Join => Standing::Joining,
            Self::Moving | Self::Received(_) | Self::Task(_) | Self::Job(_) | Self::Awaiting => Standing::Working,
        }
    }

    /// What a token that has been in this state `since` then needs from outside.
    #[inline]
    pub(crate) fn wait(&self, since: Timestamp) -> Option<Wait> {
        let (id, topic, due) = match self {
            Self::Task(task) => (task.id.into(), task.topic(), 0),
            Self::Job(job) => (job.lease.into(), Topic::Job(job.kind.clone()), job.due.unix_micros()),
            Self::Armed(armed) => match &armed.awaits {
                Awaits::Timer(timer) => (armed.id, Topic::Timer, timer.due.max(since).unix_micros()),
                Awaits::Message(name, key) => {
                    (armed.id, Topic::Message(name.clone(), key.clone()), since.unix_micros())
                }
                Awaits::Signal(name) => (armed.id, Topic::Signal(name.clone()), 0),
                // It is in no inbox, and is found through its instance.
                Awaits::Action => return None,
                Awaits::Condition { .. } => return None,
            },
            // Its triggers have the waits.
            Self::Awaiting => return None,
            Self::Instance(_) | Self::Scope | Self::Calling | Self::Loop(_) => return None,
            Self::Moving | Self::Received(_) | Self::Join => return None,
            Self::Completed(_) | Self::Undoing(_) | Self::Compensating { .. } => return None,
        };
        Some(Wait { id, topic, due, open: true })
    }
}

#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct Armed {
    pub id: Uuid,
    pub awaits: Awaits,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Awaits {
    Timer(Timer),
    /// Its name, and its key or nothing.
    Message(Name, Name),
    Signal(Name),
    Action,
    /// What its last test gave.
    Condition {
        is_true: bool,
    },
}

/// Stored as JSON. Its token has the variables that the handler sees.
#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct Record {
    /// Whether it is a subprocess that is undone from the inside.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub(crate) is_inside: bool,
    /// How many of the variables, from the first, are that subprocess's. A write to another also goes to the outer one.
    pub(crate) own: u32,
    /// Its place in the order of completion: its token's first number, which a copy keeps.
    #[serde(default)]
    pub(crate) order: TokenIx,
    /// The throwers that go on once it is undone.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub(crate) waiting: Vec<TokenIx>,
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
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub(crate) input_times: Option<InputTimes>,
}

#[derive(Debug, Clone)]
pub struct Instance {
    pub id: InstanceId,
    pub parent: Option<InstanceId>,
    pub key: Option<Name>,
    pub started_by: Option<Name>,
    pub depth: u32,
    /// Each user who has done a task on another's behalf, and that other. Kept only if the process has an `except`.
    pub(crate) stand_ins: Vec<(Name, Name)>,
    /// How many of its tokens can advance. At zero, only a trigger could still free it.
    pub(crate) advancing: u32,
    /// Whether its joins may have become deadlocked since they were last examined. Not stored.
    pub(crate) joins_changed: bool,
}

#[derive(Debug, Default)]
pub struct Loop {
    pub items: Arc<[Value]>,
    /// As long as `items` if results are collected.
    pub results: Vec<Value>,
    /// The size of the results so far, as JSON.
    pub result_bytes: usize,
    /// Each user who has answered for an item that is another user, and its index.
    pub(crate) stand_ins: Vec<(Name, u32)>,
    /// What `until` has worked out about the results so far. Not stored.
    pub(crate) tally: Option<Tally>,
}

#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct Task {
    pub id: TaskId,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub assignee: Option<Name>,
    /// Whether it was claimed, released or assigned, so that its role no longer says whose it is.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub handed_over: bool,
    /// Whom the assignee has asked to do it.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub delegate: Option<Name>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub group: Option<Name>,
    /// Who may do it while it has no assignee, if it has `assign`.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub offer: Option<Box<Offer>>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub due: Option<Timestamp>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub priority: Option<u8>,
    /// Kept only if they depend on variables.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub texts: Option<Box<Texts>>,
}

/// A task's candidates. Unlike a role's group, they do not limit who can be its assignee. Stored.
#[derive(Debug, Clone, Default, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub struct Offer {
    pub users: Vec<Name>,
    pub groups: Vec<Name>,
}

impl Offer {
    pub fn includes(&self, directory: &dyn Directory, user: &str) -> bool {
        self.users.iter().any(|listed| **listed == *user)
            || self.groups.iter().any(|group| directory.is_member(user, group))
    }

    /// Everyone whom it includes, perhaps more than once.
    pub fn people(&self, directory: &dyn Directory) -> Vec<String> {
        let members = self.groups.iter().flat_map(|group| directory.members(group));
        self.users.iter().map(ToString::to_string).chain(members).collect()
    }

    /// In words: "anna or the group sales".
    pub fn describe(&self) -> String {
        let groups = self.groups.iter().map(|group| format!("the group {group}"));
        self.users.iter().map(ToString::to_string).chain(groups).collect::<Vec<_>>().join(" or ")
    }
}

/// What a task shows, worked out when it was created or last refreshed.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Texts {
    pub name: String,
    pub description: Option<String>,
    pub form: Form,
}

impl Instance {
    pub(crate) fn new(id: InstanceId, caller: Option<&Self>, key: Option<Name>, started_by: Option<Name>) -> Self {
        Self {
            id,
            parent: caller.map(|caller| caller.id),
            key,
            started_by,
            depth: caller.map_or(0, |caller| caller.depth + 1),
            stand_ins: Vec::new(),
            advancing: 0,
            joins_changed: false,
        }
    }
}

/// A copy gets no tally: clones of a tally share their state.
impl Clone for Loop {
    fn clone(&self) -> Self {
        Self {
            items: self.items.clone(),
            results: self.results.clone(),
            result_bytes: self.result_bytes,
            stand_ins: self.stand_ins.clone(),
            tally: None,
        }
    }
}

impl Loop {
    /// What a result adds to `result_bytes`.
    pub(crate) fn json_size(result: &Value) -> usize {
        if result.is_null() { 0 } else { result.to_json().len() + 1 }
    }
}

impl Task {
    fn topic(&self) -> Topic {
        match (&self.assignee, &self.group) {
            (Some(user), _) => Topic::User(user.clone()),
            (None, Some(group)) => Topic::Group(group.clone()),
            (None, None) => Topic::Anyone,
        }
    }
}

//! What a command did, besides changing its root: all of it is stored in the same transaction.

use serde::{Deserialize, Serialize};
use tokenway_script::{Name, Timestamp, Values};
use uuid::Uuid;

use crate::root::token_id;
use crate::{InstanceId, TaskId, TokenId, Variables, words};

#[derive(Debug, Default)]
pub struct Effects {
    pub history: Vec<Entry>,
    /// Instances that started or ended. A later record replaces an earlier one with the same id.
    pub instances: Vec<InstanceRecord>,
    /// Waits that opened, changed or closed. A later one replaces an earlier one with the same id.
    pub waits: Vec<Wait>,
    /// Who may see an instance from now on.
    pub participants: Vec<(Participant, InstanceId)>,
    /// Messages, and signals for other roots.
    pub sent: Vec<Sent>,
    /// The files that the root holds from now on.
    pub files: Vec<crate::FileUse>,
}

#[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord)]
pub enum Participant {
    User(Name),
    /// Whoever is in the group when they ask.
    Group(Name),
}

#[derive(Debug)]
pub struct Sent {
    pub topic: Topic,
    pub values: Variables,
    pub expires: Timestamp,
}

words! {
    /// Whether an instance still has tokens.
    #[cfg_attr(feature = "schemars", derive(schemars::JsonSchema))]
    pub enum Status {
        /// It has tokens, perhaps with incidents.
        Running = "running",
        /// Its last token is gone.
        Completed = "completed",
        /// It was stopped from outside.
        Cancelled = "cancelled",
    }
}

/// Stored as JSON, so its fields are a released format. So are those of [`Detail`].
#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct InstanceRecord {
    pub id: InstanceId,
    pub root: InstanceId,
    pub parent: Option<InstanceId>,
    pub process: Name,
    pub version: u32,
    pub status: Status,
    pub key: Option<Name>,
    pub started_by: Option<Name>,
    pub started_at: Timestamp,
    pub ended_at: Option<Timestamp>,
    /// The top-level end that completed it.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub outcome: Option<Name>,
    /// Empty while it runs: then they are in the root.
    pub variables: Variables,
}

words! {
    /// What an event in the history records.
    #[cfg_attr(feature = "schemars", derive(schemars::JsonSchema))]
    pub enum EventKind {
        /// An instance began.
        InstanceStarted = "instance_started",
        /// An instance's last token is gone.
        InstanceCompleted = "instance_completed",
        /// An instance was stopped from outside.
        InstanceCancelled = "instance_cancelled",
        /// One run of a node ended: with `each` and `repeat`, one item or pass.
        NodeCompleted = "node_completed",
        /// A token was removed before its node had completed.
        NodeCancelled = "node_cancelled",
        /// A token took a flow that does not follow from `node_completed` alone.
        FlowTaken = "flow_taken",
        /// A user task was opened.
        TaskCreated = "task_created",
        /// A user took a task.
        TaskClaimed = "task_claimed",
        /// A task went back to its group.
        TaskReleased = "task_released",
        /// The operator gave a task to a user.
        TaskAssigned = "task_assigned",
        /// A task's holder asked someone to do it on their behalf, or took it back.
        TaskDelegated = "task_delegated",
        /// A service task made a job.
        JobCreated = "job_created",
        /// A worker took a lease on a job.
        JobTaken = "job_taken",
        /// A worker renewed its lease.
        JobExtended = "job_extended",
        /// A worker gave a job up, or answered it with an error.
        JobFailed = "job_failed",
        /// A token was stopped.
        IncidentRaised = "incident_raised",
        /// The operator let a stopped token try again.
        IncidentRetried = "incident_retried",
        /// The operator set variables.
        VariablesSet = "variables_set",
        /// The operator moved an instance to another version of its process.
        InstanceMigrated = "instance_migrated",
        /// The operator put a token before a node.
        TokenMoved = "token_moved",
        /// One completed run of an activity has been undone.
        NodeCompensated = "node_compensated",
        /// Nothing caught an escalation, and its thrower went on. The `message` is its code.
        EscalationUncaught = "escalation_uncaught",
    }
}

/// One event of the history, kept small because there are many.
#[derive(Debug, Clone)]
pub struct Entry {
    pub at: Timestamp,
    pub instance: InstanceId,
    /// The version of the instance's process. 0 in an event that schema 1 stored.
    pub version: u32,
    /// The low bits of its token's number, which are all that the token's id is made from. 0 if the event is about
    /// the whole instance, or schema 1 stored it.
    pub token: u32,
    pub event: EventKind,
    pub node: Option<Name>,
    pub detail: Option<Box<Detail>>,
}

impl Entry {
    pub fn token_id(&self, root: InstanceId) -> Option<TokenId> {
        if self.token == 0 {
            return None;
        }
        Some(token_id(root, self.token))
    }
}

#[derive(Debug, Clone, Default, Serialize, Deserialize)]
#[serde(default)]
pub struct Detail {
    #[serde(skip_serializing_if = "Option::is_none")]
    pub user: Option<Name>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub task: Option<TaskId>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub assignee: Option<Name>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub delegate: Option<Name>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub on_behalf_of: Option<Name>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub flow: Option<Name>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub message: Option<Box<str>>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub note: Option<Box<str>>,
    /// Why the operator stepped in.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub reason: Option<Box<str>>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub decision: Option<crate::Matched>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub values: Variables,
}

impl Detail {
    pub fn values(&self) -> Values {
        self.values.iter().map(|(name, value)| (name.to_string(), value.clone())).collect()
    }
}

/// Something that a token waits for from outside. Stores index these, to find its root by id or by topic.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Wait {
    pub id: Uuid,
    pub topic: Topic,
    /// Orders the waits of a topic before their ids do: a time in microseconds, or 0.
    pub due: i64,
    pub open: bool,
}

#[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Topic {
    /// A task assigned to this user.
    User(Name),
    /// A task offered to this group.
    Group(Name),
    /// A task without a role.
    Anyone,
    Incident,
    Timer,
    Job(Name),
    /// Its name, and its key or nothing.
    Message(Name, Name),
    Signal(Name),
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum WaitKind {
    Task,
    Incident,
    Timer,
    Job,
    Message,
    Signal,
}

impl WaitKind {
    pub fn as_str(self) -> &'static str {
        match self {
            Self::Task => "task",
            Self::Incident => "incident",
            Self::Timer => "timer",
            Self::Job => "job",
            Self::Message => "message",
            Self::Signal => "signal",
        }
    }
}

impl Topic {
    pub fn kind(&self) -> WaitKind {
        match self {
            Self::User(_) | Self::Group(_) | Self::Anyone => WaitKind::Task,
            Self::Incident => WaitKind::Incident,
            Self::Timer => WaitKind::Timer,
            Self::Job(_) => WaitKind::Job,
            Self::Message(..) => WaitKind::Message,
            Self::Signal(_) => WaitKind::Signal,
        }
    }
}

//! What a command did, besides changing its root: all of it is stored in the same transaction.

use serde::{Deserialize, Serialize};
use tokenway_script::{Name, Timestamp, Values};
use uuid::Uuid;

use crate::{InstanceId, TaskId, Variables, words};

#[derive(Debug, Default)]
pub struct Effects {
    pub history: Vec<Entry>,
    /// Instances that started or ended. A later record replaces an earlier one with the same id.
    pub instances: Vec<InstanceRecord>,
    /// Waits that opened, changed or closed. A later one replaces an earlier one with the same id.
    pub waits: Vec<Wait>,
    /// Users who have acted in an instance, and so may see it from now on.
    pub participants: Vec<(Name, InstanceId)>,
}

words! {
    /// Whether an instance still has tokens.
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
    /// Empty while it runs: then they are in the root.
    pub variables: Variables,
}

words! {
    /// What an event in the history records.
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
        /// A token was stopped.
        IncidentRaised = "incident_raised",
        /// The operator let a stopped token try again.
        IncidentRetried = "incident_retried",
        /// The operator set variables.
        VariablesSet = "variables_set",
    }
}

/// One event of the history, kept small because there are many.
#[derive(Debug, Clone)]
pub struct Entry {
    pub at: Timestamp,
    pub instance: InstanceId,
    pub event: EventKind,
    pub node: Option<Name>,
    pub detail: Option<Box<Detail>>,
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
    pub flow: Option<Name>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub message: Option<Box<str>>,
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

#[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Topic {
    /// A task assigned to this user.
    User(Name),
    /// A task offered to this group.
    Group(Name),
    /// A task without a role.
    Anyone,
    Incident,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum WaitKind {
    Task,
    Incident,
}

impl WaitKind {
    pub fn as_str(self) -> &'static str {
        match self {
            Self::Task => "task",
            Self::Incident => "incident",
        }
    }
}

impl Topic {
    pub fn kind(&self) -> WaitKind {
        match self {
            Self::User(_) | Self::Group(_) | Self::Anyone => WaitKind::Task,
            Self::Incident => WaitKind::Incident,
        }
    }
}

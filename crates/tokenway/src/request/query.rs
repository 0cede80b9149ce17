//! Which items of a list are wanted.

use serde::Deserialize;

use crate::{IncidentId, InstanceId, Status, TaskId, Timestamp};

macro_rules! pages {
    ($query:ident, $cursor:ty) => {
        impl $query {
            /// Gives at most this many. Without it, all are given.
            pub fn limit(self, limit: usize) -> Self {
                Self { limit: Some(limit), ..self }
            }

            /// Continues after the last one of the page before.
            pub fn after(self, last: $cursor) -> Self {
                Self { after: Some(last), ..self }
            }
        }
    };
}

pages!(TaskQuery, TaskId);
pages!(InstanceQuery, InstanceId);
pages!(HistoryQuery, u64);
pages!(IncidentQuery, IncidentId);

/// Which open incidents to list.
#[derive(Debug, Clone, Default, Deserialize)]
#[cfg_attr(feature = "schemars", derive(schemars::JsonSchema))]
#[serde(deny_unknown_fields)]
#[must_use]
pub struct IncidentQuery {
    /// Only those of this process.
    pub(crate) process: Option<String>,
    /// Only those at the node with this id.
    pub(crate) node: Option<String>,
    /// The most to give.
    pub(crate) limit: Option<usize>,
    /// Continues after this incident: the last one of the page before.
    pub(crate) after: Option<IncidentId>,
}

impl IncidentQuery {
    /// Those of all instances.
    pub fn new() -> Self {
        Self::default()
    }

    /// Only those of this process. An incident in a called process belongs to that one.
    pub fn process(self, process: impl Into<String>) -> Self {
        Self { process: Some(process.into()), ..self }
    }

    /// Only those at the node with this id.
    pub fn node(self, node: impl Into<String>) -> Self {
        Self { node: Some(node.into()), ..self }
    }
}

/// Which instances to count and measure.
#[derive(Debug, Clone, Deserialize)]
#[cfg_attr(feature = "schemars", derive(schemars::JsonSchema))]
#[serde(deny_unknown_fields)]
#[must_use]
pub struct StatsQuery {
    /// The process's key.
    pub(crate) process: String,
    /// Only the instances that started at this time or later.
    pub(crate) since: Option<Timestamp>,
}

impl StatsQuery {
    /// The instances of all versions of this process, called ones included.
    pub fn new(process: impl Into<String>) -> Self {
        Self { process: process.into(), since: None }
    }

    /// Only those that started at this time or later.
    pub fn since(self, time: Timestamp) -> Self {
        Self { since: Some(time), ..self }
    }
}

tokenway_core::words! {
    /// The order of a list of tasks. Among equals, the oldest comes first.
    #[derive(Default)]
    #[cfg_attr(feature = "schemars", derive(schemars::JsonSchema))]
    pub enum TaskOrder {
        /// The oldest first.
        #[default]
        Created = "created",
        /// The earliest due time first, and those without one last.
        Due = "due",
        /// The highest priority first.
        Priority = "priority",
    }
}

/// Which open tasks to list.
#[derive(Debug, Clone, Default, Deserialize)]
#[cfg_attr(feature = "schemars", derive(schemars::JsonSchema))]
#[serde(deny_unknown_fields)]
#[must_use]
pub struct TaskQuery {
    /// Only those of this instance and its children.
    pub(crate) instance: Option<InstanceId>,
    /// Only those of this process.
    pub(crate) process: Option<String>,
    /// Only those that this user holds, or that were delegated to them.
    pub(crate) assignee: Option<String>,
    /// Only those that nobody holds.
    #[serde(default)]
    pub(crate) unassigned: bool,
    /// Only those that the caller would do for someone else, as a deputy or delegate.
    #[serde(default)]
    pub(crate) on_behalf: bool,
    /// Only those whose due time has come.
    #[serde(default)]
    pub(crate) overdue: bool,
    /// Only those that nobody can do. For an admin.
    #[serde(default)]
    pub(crate) stranded: bool,
    /// Only those with each of these words in their name or description, or their instance's title or key.
    pub(crate) search: Option<String>,
    /// The order.
    #[serde(default)]
    pub(crate) sort: TaskOrder,
    /// The most to give.
    pub(crate) limit: Option<usize>,
    /// Continues after this task: the last one of the page before. It may have closed since.
    pub(crate) after: Option<TaskId>,
}

impl TaskQuery {
    /// All that the caller may do; for the operator, all.
    pub fn new() -> Self {
        Self::default()
    }

    /// Only those of this instance and its children.
    pub fn instance(self, instance: InstanceId) -> Self {
        Self { instance: Some(instance), ..self }
    }

    /// Only those of this process. A task in a called process belongs to that one.
    pub fn process(self, process: impl Into<String>) -> Self {
        Self { process: Some(process.into()), ..self }
    }

    /// Only those that this user holds, or that were delegated to them.
    pub fn assignee(self, user: impl Into<String>) -> Self {
        Self { assignee: Some(user.into()), ..self }
    }

    /// Only those that nobody holds, and so are offered to a group or to anyone.
    pub fn unassigned(self) -> Self {
        Self { unassigned: true, ..self }
    }

    /// Only those that the caller would do for someone else, as a deputy or delegate.
    pub fn on_behalf(self) -> Self {
        Self { on_behalf: true, ..self }
    }

    /// Only those whose due time has come.
    pub fn overdue(self) -> Self {
        Self { overdue: true, ..self }
    }

    /// Only those that nobody can do: their holder has left the directory or is excepted, or so are all of their
    /// group, and no delegate or deputy can step in. For the operator.
    pub fn stranded(self) -> Self {
        Self { stranded: true, ..self }
    }

    /// Only those with each word of this text in their name or description, or in their instance's title or business
    /// key. Part of a word will do, in any letter case. The text may have up to 200 characters.
    pub fn search(self, text: impl Into<String>) -> Self {
        Self { search: Some(text.into()), ..self }
    }

    /// Lists them in this order.
    pub fn sort(self, order: TaskOrder) -> Self {
        Self { sort: order, ..self }
    }
}

/// Which instances to list.
#[derive(Debug, Clone, Default, Deserialize)]
#[cfg_attr(feature = "schemars", derive(schemars::JsonSchema))]
#[serde(deny_unknown_fields)]
#[must_use]
pub struct InstanceQuery {
    /// Only those of this process.
    pub(crate) process: Option<String>,
    /// Only those with this status.
    pub(crate) status: Option<Status>,
    /// Only those with this business key.
    pub(crate) key: Option<String>,
    /// Only those on this version of their process.
    pub(crate) version: Option<u32>,
    /// Only those that this user started.
    pub(crate) started_by: Option<String>,
    /// Only those that started at this time or later.
    pub(crate) since: Option<Timestamp>,
    /// Only those with each of these words in their title or business key.
    pub(crate) search: Option<String>,
    /// Only those whose top-level variables meet this condition, such as `amount > 500`. For an admin.
    #[serde(rename = "where")]
    pub(crate) condition: Option<String>,
    /// The most to give.
    pub(crate) limit: Option<usize>,
    /// Continues after this instance: the last one of the page before.
    pub(crate) after: Option<InstanceId>,
    #[serde(skip)]
    pub(crate) newest_first: bool,
}

impl InstanceQuery {
    /// For the operator all, children of calls included; for a user, those that they started or did a task in.
    pub fn new() -> Self {
        Self::default()
    }

    /// Only those of this process.
    pub fn process(self, process: impl Into<String>) -> Self {
        Self { process: Some(process.into()), ..self }
    }

    /// Only those with this status.
    pub fn status(self, status: Status) -> Self {
        Self { status: Some(status), ..self }
    }

    /// Only those with this business key.
    pub fn key(self, key: impl Into<String>) -> Self {
        Self { key: Some(key.into()), ..self }
    }

    /// Only those on this version of their process.
    pub fn version(self, version: u32) -> Self {
        Self { version: Some(version), ..self }
    }

    /// Only those that this user started.
    pub fn started_by(self, user: impl Into<String>) -> Self {
        Self { started_by: Some(user.into()), ..self }
    }

    /// Only those that started at this time or later.
    pub fn since(self, time: Timestamp) -> Self {
        Self { since: Some(time), ..self }
    }

    /// Only those with each word of this text in their title or business key, as in [`TaskQuery::search`].
    pub fn search(self, text: impl Into<String>) -> Self {
        Self { search: Some(text.into()), ..self }
    }

    /// Only those whose top-level variables meet this condition, such as `amount > 500`. For the operator.
    ///
    /// An instance does not match if the condition cannot be worked out because a variable is still null. Any other
    /// failure refuses the list, and so does a name that is no variable.
    #[doc(alias = "where")]
    pub fn condition(self, expression: impl Into<String>) -> Self {
        Self { condition: Some(expression.into()), ..self }
    }

    /// Lists the newest first, and not the oldest.
    pub fn newest_first(self) -> Self {
        Self { newest_first: true, ..self }
    }
}

/// Which part of an instance's history to list. An [`InstanceId`] converts to a query for all of it.
#[derive(Debug, Clone, Deserialize)]
#[cfg_attr(feature = "schemars", derive(schemars::JsonSchema))]
#[serde(deny_unknown_fields)]
#[must_use]
pub struct HistoryQuery {
    /// The instance's id.
    pub(crate) instance: InstanceId,
    /// The most to give.
    pub(crate) limit: Option<usize>,
    /// Continues after this `sequence`: the last one of the page before.
    pub(crate) after: Option<u64>,
    #[serde(skip)]
    pub(crate) before: Option<u64>,
    #[serde(skip)]
    pub(crate) newest_first: bool,
}

impl HistoryQuery {
    /// The history of this instance and its children. Pages follow [`Event::sequence`](crate::Event::sequence).
    pub fn new(instance: InstanceId) -> Self {
        Self { instance, limit: None, after: None, before: None, newest_first: false }
    }

    /// For Tokenway's own pages: only events with a lower `sequence`.
    #[doc(hidden)]
    pub fn before(self, sequence: u64) -> Self {
        Self { before: Some(sequence), ..self }
    }

    /// For Tokenway's own pages: the latest events, without reading the others.
    #[doc(hidden)]
    pub fn newest_first(self) -> Self {
        Self { newest_first: true, ..self }
    }
}

impl From<InstanceId> for HistoryQuery {
    fn from(instance: InstanceId) -> Self {
        Self::new(instance)
    }
}

//! The index of open tasks, from which lists are made.

use serde::{Deserialize, Serialize};
use tokenway_core::{InstanceId, TaskId, Topic};
use tokenway_script::{Name, Timestamp};

use super::Written;
use crate::errors::Result;

#[derive(Debug, Clone, PartialEq, Eq)]
pub(crate) struct IndexedTask {
    pub id: TaskId,
    pub root: InstanceId,
    pub audience: Audience,
}

/// All that the index is told of a task.
pub(crate) struct TaskRow {
    pub task: IndexedTask,
    pub process: Name,
    pub due: Option<Timestamp>,
    pub priority: u8,
}

/// Who a task is for. Stored as JSON, so its fields are a released format.
#[derive(Debug, Clone, Default, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(default)]
pub(crate) struct Audience {
    #[serde(skip_serializing_if = "Option::is_none")]
    pub assignee: Option<Name>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub delegate: Option<Name>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub group: Option<Name>,
    /// Whom `except` rules out, in order. Empty too if they are so many that only the root knows them.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub excepted: Vec<Name>,
}

impl Audience {
    /// The one list that the task is in as long as the directory stays as it is.
    pub fn topic(&self) -> Topic {
        match (&self.assignee, &self.group) {
            (Some(user), _) => Topic::User(user.clone()),
            (None, Some(group)) => Topic::Group(group.clone()),
            (None, None) => Topic::Anyone,
        }
    }
}

/// Open tasks that the index can give in order of creation.
#[derive(Debug, Clone)]
pub(crate) enum TaskList {
    All,
    /// Those of a user, those offered to a group, or those for anyone.
    Topic(Topic),
    /// Those with exactly this audience, which has a group.
    Audience(Audience),
    /// Those delegated to this user.
    Delegated(Name),
}

pub(crate) trait TaskStore {
    fn tasks(&self, list: &TaskList, after: Option<TaskId>, limit: usize) -> Result<Vec<IndexedTask>>;

    /// The different audiences of a group's tasks: of those that have an assignee, or of those that have none. It costs
    /// a look-up for each audience, however many tasks that has.
    fn audiences(&self, group: &str, is_assigned: bool, limit: usize) -> Result<Vec<Audience>>;

    /// Roots whose tasks an older schema stored, with less than the index now holds.
    fn roots_to_reindex(&self, limit: usize) -> Result<Vec<InstanceId>>;

    /// Gives `Stale` if another engine has already done one of these roots.
    fn reindex(&self, roots: &[InstanceId], tasks: Vec<TaskRow>) -> Result<Written>;
}

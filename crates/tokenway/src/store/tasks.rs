//! The index of open tasks, from which lists are made.

use serde::{Deserialize, Serialize};
use tokenway_core::{InstanceId, TaskId, Topic};
use tokenway_script::Name;

use super::Written;
use crate::errors::Result;

#[derive(Debug, Clone, PartialEq, Eq)]
pub(crate) struct IndexedTask {
    pub id: TaskId,
    pub root: InstanceId,
    pub audience: Audience,
}

/// Who a task is for. Stored as JSON, so its fields are a released format.
#[derive(Debug, Clone, Default, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(default)]
pub(crate) struct Audience {
    #[serde(skip_serializing_if = "Option::is_none")]
    pub assignee: Option<Name>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub group: Option<Name>,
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
}

pub(crate) trait TaskStore {
    fn tasks(&self, list: &TaskList, after: Option<TaskId>, limit: usize) -> Result<Vec<IndexedTask>>;

    /// The different audiences of a group's tasks that have an assignee. It costs a look-up for each audience, however
    /// many tasks that has.
    fn assigned_audiences(&self, group: &str) -> Result<Vec<Audience>>;

    /// Roots whose tasks an older schema stored, with less than the index now holds.
    fn roots_to_reindex(&self, limit: usize) -> Result<Vec<InstanceId>>;

    /// Gives `Stale` if another engine has already done one of these roots.
    fn reindex(&self, roots: &[InstanceId], tasks: Vec<IndexedTask>) -> Result<Written>;
}

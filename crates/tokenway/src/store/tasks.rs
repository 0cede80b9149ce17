//! The index of open tasks, from which lists are made.

use serde::{Deserialize, Serialize};
use tokenway_core::{InstanceId, TaskId, Topic};
use tokenway_model::DEFAULT_PRIORITY;
use tokenway_script::{Name, Timestamp};

use super::Written;
use crate::errors::Result;
use crate::request::TaskOrder;
use crate::search::Search;

#[derive(Debug, Clone, PartialEq, Eq)]
pub(crate) struct IndexedTask {
    pub id: TaskId,
    pub root: InstanceId,
    pub audience: Audience,
    pub rank: TaskRank,
    /// Only its root can say whether it matches the search.
    pub is_unsure: bool,
}

impl IndexedTask {
    pub fn position(&self, order: TaskOrder) -> TaskPosition {
        TaskPosition { key: self.rank.key(order), id: self.id }
    }
}

/// What orders tasks, besides their age. The lower comes first.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) struct TaskRank {
    /// In microseconds.
    pub due: i64,
    pub priority_rank: i64,
}

impl TaskRank {
    /// No due time, and the usual priority.
    pub const PLAIN: Self = Self { due: i64::MAX, priority_rank: 100 - DEFAULT_PRIORITY as i64 };

    pub fn new(due: Option<Timestamp>, priority: Option<u8>) -> Self {
        Self {
            due: due.map_or(Self::PLAIN.due, Timestamp::unix_micros),
            priority_rank: 100 - i64::from(priority.unwrap_or(DEFAULT_PRIORITY)),
        }
    }

    pub fn key(self, order: TaskOrder) -> i64 {
        match order {
            TaskOrder::Created => 0,
            TaskOrder::Due => self.due,
            TaskOrder::Priority => self.priority_rank,
        }
    }
}

/// A task's place in one order.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) struct TaskPosition {
    pub key: i64,
    pub id: TaskId,
}

/// Which tasks of a list are wanted, and in which order.
#[derive(Debug, Clone, Default)]
pub(crate) struct TaskSelection {
    pub process: Option<String>,
    /// In microseconds.
    pub due_by: Option<i64>,
    pub search: Search,
    pub order: TaskOrder,
}

impl TaskSelection {
    /// All but the search.
    pub fn admits(&self, process: &str, rank: TaskRank) -> bool {
        self.process.as_deref().is_none_or(|wanted| wanted == process) && self.due_by.is_none_or(|now| rank.due <= now)
    }
}

/// All that the index is told of a task.
pub(crate) struct TaskRow {
    pub task: IndexedTask,
    pub process: Name,
    /// The nearest instance above it whose process has a `title`.
    pub titled: Option<InstanceId>,
    /// Its name, description and business key, folded. `None` leaves a search to the root.
    pub words: Option<String>,
}

/// An instance's title, which all its tasks share.
pub(crate) struct TitleRow {
    pub instance: InstanceId,
    /// Folded. `None` leaves a search to the root.
    pub words: Option<String>,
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
    #[serde(skip_serializing_if = "Option::is_none")]
    pub offer: Option<Box<tokenway_core::Offer>>,
    /// Whom `except` rules out, in order. Empty too if they are so many that only the root knows them.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub excepted: Vec<Name>,
    /// They are that many.
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub excepts_many: bool,
}

impl Audience {
    pub fn excepts(&self, user: &str) -> bool {
        self.excepted.iter().any(|excepted| **excepted == *user)
    }

    /// The audience that says no more than this topic does.
    pub fn of_topic(topic: &Topic) -> Self {
        match topic {
            Topic::User(user) => Self { assignee: Some(user.clone()), ..Self::default() },
            Topic::Group(group) => Self { group: Some(group.clone()), ..Self::default() },
            _ => Self::default(),
        }
    }

    /// The group that it has a list of its own under, which is the empty name if it has none. Most tasks without a group
    /// need no such list, because their topic says it all.
    pub fn filed_under(&self) -> Option<Name> {
        if self.group.is_none() && *self == Self::of_topic(&self.topic()) {
            return None;
        }
        Some(self.group.clone().unwrap_or_else(|| "".into()))
    }

    /// The shortest list that has all of its tasks.
    pub fn list(self) -> TaskList {
        if self.filed_under().is_some() { TaskList::Audience(self) } else { TaskList::Topic(self.topic()) }
    }

    /// The one list that the task is in as long as the directory stays as it is.
    pub fn topic(&self) -> Topic {
        match (&self.assignee, &self.group) {
            (Some(user), _) => Topic::User(user.clone()),
            (None, Some(group)) => Topic::Group(group.clone()),
            (None, None) => Topic::Anyone,
        }
    }
}

/// Open tasks that the index can give in any order.
#[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum TaskList {
    All,
    /// Those of a user, those offered to a group, or those for anyone.
    Topic(Topic),
    /// Those with exactly this audience, which is filed under a group.
    Audience(Audience),
    /// Those delegated to this user.
    Delegated(Name),
}

pub(crate) trait TaskStore {
    fn tasks(
        &self,
        list: &TaskList,
        selection: &TaskSelection,
        after: Option<TaskPosition>,
        limit: usize,
    ) -> Result<Vec<IndexedTask>>;

    /// If not, it needs no texts, and leaves every search to the roots.
    fn searches(&self) -> bool;

    /// Of a task that is open or closed, until it is purged.
    fn task_rank(&self, task: TaskId) -> Result<Option<TaskRank>>;

    /// The keys of the processes that have tasks in a list.
    fn task_processes(&self, list: &TaskList) -> Result<Vec<String>>;

    /// The audience of every open task, and perhaps some more, if they are at most `most`.
    fn all_audiences(&self, most: usize) -> Result<Option<Vec<Audience>>>;

    /// The different audiences of a group's tasks: of those that have an assignee, or of those that have none. It costs
    /// a look-up for each audience, however many tasks that has.
    fn audiences(&self, group: &str, is_assigned: bool, limit: usize) -> Result<Vec<Audience>>;

    /// Roots whose tasks an older schema stored, with less than the index now holds.
    fn roots_to_reindex(&self, limit: usize) -> Result<Vec<InstanceId>>;

    /// Gives `Stale` if another engine has already done one of these roots.
    fn reindex(&self, roots: &[InstanceId], tasks: Vec<TaskRow>, titles: Vec<TitleRow>) -> Result<Written>;
}

//! In memory: the index of open tasks. It is kept in order of age only, and sorted when another order is asked for.

use std::collections::{BTreeMap, BTreeSet};
use std::ops::Bound;
use std::sync::Arc;

use tokenway_core::{InstanceId, TaskId, Topic};
use tokenway_script::Name;

use super::Memory;
use crate::errors::Result;
use crate::request::TaskOrder;
use crate::store::{Audience, IndexedTask, TaskList, TaskPosition, TaskRank, TaskRow, TaskSelection, TaskStore};
use crate::store::{TitleRow, WaitStore, Written};

#[derive(Clone)]
struct Entry {
    root: InstanceId,
    process: Name,
    /// Left out where it follows from the topic alone, to save room.
    audience: Option<Arc<Audience>>,
}

type List = BTreeMap<TaskId, Entry>;

#[derive(Default)]
pub(super) struct Tasks {
    by_topic: BTreeMap<Topic, List>,
    /// The tasks that are filed under a group once more.
    by_group: BTreeMap<Name, BTreeMap<Arc<Audience>, List>>,
    /// And those that have a delegate.
    by_delegate: BTreeMap<Name, List>,
    /// Of closed tasks too, with their roots. Plain ones are left out.
    ranks: BTreeMap<TaskId, (InstanceId, TaskRank)>,
}

impl Tasks {
    pub fn put(&mut self, task: IndexedTask, process: Name) {
        let topic = task.audience.topic();
        // Whom it excepts may have changed.
        self.remove(&topic, task.id);
        if task.rank == TaskRank::PLAIN {
            self.ranks.remove(&task.id);
        } else {
            self.ranks.insert(task.id, (task.root, task.rank));
        }
        let mut entry = Entry { root: task.root, process, audience: None };
        if let Some(group) = task.audience.filed_under() {
            let lists = self.by_group.entry(group).or_default();
            let audience = match lists.get_key_value(&task.audience) {
                Some((shared, _)) => Arc::clone(shared),
                None => Arc::new(task.audience),
            };
            entry.audience = Some(Arc::clone(&audience));
            if let Some(delegate) = &audience.delegate {
                self.by_delegate.entry(delegate.clone()).or_default().insert(task.id, entry.clone());
            }
            lists.entry(audience).or_default().insert(task.id, entry.clone());
        }
        self.by_topic.entry(topic).or_default().insert(task.id, entry);
    }

    pub fn remove(&mut self, topic: &Topic, id: TaskId) {
        let Some(list) = self.by_topic.get_mut(topic) else { return };
        let removed = list.remove(&id);
        // Topics with names come and go without end.
        if list.is_empty() && *topic != Topic::Anyone {
            self.by_topic.remove(topic);
        }
        let Some(Entry { audience: Some(audience), .. }) = removed else { return };
        if let Some(delegate) = &audience.delegate
            && let Some(list) = self.by_delegate.get_mut(delegate)
        {
            list.remove(&id);
            if list.is_empty() {
                self.by_delegate.remove(delegate);
            }
        }
        if let Some(lists) = audience.filed_under().and_then(|group| self.by_group.get_mut(&group))
            && let Some(list) = lists.get_mut(&audience)
        {
            list.remove(&id);
            if list.is_empty() {
                lists.remove(&audience);
            }
        }
    }

    pub fn remove_all_of(&mut self, root: InstanceId) {
        let mut found = Vec::new();
        for (topic, list) in &self.by_topic {
            found.extend(list.iter().filter(|(_, entry)| entry.root == root).map(|(&id, _)| (topic.clone(), id)));
        }
        for (topic, id) in found {
            self.remove(&topic, id);
        }
    }

    pub fn purge(&mut self, roots: &BTreeSet<InstanceId>) {
        self.ranks.retain(|_, (root, _)| !roots.contains(root));
    }

    fn rank(&self, id: TaskId) -> TaskRank {
        self.ranks.get(&id).map_or(TaskRank::PLAIN, |(_, rank)| *rank)
    }

    fn of_audience(&self, audience: &Audience) -> Option<&List> {
        self.by_group.get(&audience.filed_under()?)?.get(audience)
    }

    /// Where a list's tasks are, each with their topic.
    fn parts(&self, list: &TaskList) -> Vec<(Topic, &List)> {
        match list {
            TaskList::All => self.by_topic.iter().map(|(topic, list)| (topic.clone(), list)).collect(),
            TaskList::Topic(topic) => Vec::from_iter(self.by_topic.get(topic).map(|list| (topic.clone(), list))),
            // Each of these has its own audience, so the topic does not matter.
            TaskList::Delegated(user) => Vec::from_iter(self.by_delegate.get(user).map(|list| (Topic::Anyone, list))),
            TaskList::Audience(audience) => {
                Vec::from_iter(self.of_audience(audience).map(|list| (audience.topic(), list)))
            }
        }
    }

    fn page(
        &self,
        list: &TaskList,
        selection: &TaskSelection,
        after: Option<TaskPosition>,
        limit: usize,
    ) -> Vec<IndexedTask> {
        let (start, most) = match (selection.order, after) {
            (TaskOrder::Created, Some(after)) => (Bound::Excluded(after.id), limit),
            (TaskOrder::Created, None) => (Bound::Unbounded, limit),
            _ => (Bound::Unbounded, usize::MAX),
        };
        let parts = self.parts(list);
        let mut found = Vec::new();
        for (topic, list) in &parts {
            let wanted = list.range((start, Bound::Unbounded)).filter_map(|(&id, entry)| {
                let rank = self.rank(id);
                let position = TaskPosition { key: rank.key(selection.order), id };
                (Some(position) > after && selection.admits(&entry.process, rank)).then_some((position, topic, entry))
            });
            found.extend(wanted.take(most));
        }
        if found.len() > limit {
            found.select_nth_unstable_by_key(limit, |(position, ..)| *position);
            found.truncate(limit);
        }
        found.sort_unstable_by_key(|(position, ..)| *position);
        let is_unsure = !selection.search.words.is_empty();
        let mut tasks = Vec::new();
        for (TaskPosition { id, .. }, topic, entry) in found {
            let audience = entry.audience.as_deref().map_or_else(|| Audience::of_topic(topic), Audience::clone);
            tasks.push(IndexedTask { id, root: entry.root, audience, rank: self.rank(id), is_unsure });
        }
        tasks
    }
}

impl TaskStore for Memory {
    fn tasks(
        &self,
        list: &TaskList,
        selection: &TaskSelection,
        after: Option<TaskPosition>,
        limit: usize,
    ) -> Result<Vec<IndexedTask>> {
        self.read(|data| data.tasks.page(list, selection, after, limit))
    }

    /// Its roots are at hand.
    fn searches(&self) -> bool {
        false
    }

    fn task_rank(&self, task: TaskId) -> Result<Option<TaskRank>> {
        if self.root_of(task.into())?.is_none() {
            return Ok(None);
        }
        self.read(|data| Some(data.tasks.rank(task)))
    }

    fn task_processes(&self, list: &TaskList) -> Result<Vec<String>> {
        self.read(|data| {
            let entries = data.tasks.parts(list).into_iter().flat_map(|(_, list)| list.values());
            let keys: BTreeSet<&str> = entries.map(|entry| &*entry.process).collect();
            keys.into_iter().map(str::to_owned).collect()
        })
    }

    fn all_audiences(&self, most: usize) -> Result<Option<Vec<Audience>>> {
        self.read(|data| {
            let filed = data.tasks.by_group.values().flat_map(BTreeMap::keys).map(|audience| Audience::clone(audience));
            let all = data.tasks.by_topic.keys().map(Audience::of_topic).chain(filed);
            let audiences: Vec<Audience> = all.take(most + 1).collect();
            if audiences.len() <= most { Some(audiences) } else { None }
        })
    }

    fn audiences(&self, group: &str, is_assigned: bool, limit: usize) -> Result<Vec<Audience>> {
        // Those with no assignee come first in order.
        let first_assigned = Audience { assignee: Some("".into()), ..Audience::default() };
        self.read(|data| {
            let Some(lists) = data.tasks.by_group.get(group) else { return Vec::new() };
            let wanted = if is_assigned {
                lists.range::<Audience, _>(&first_assigned..)
            } else {
                lists.range::<Audience, _>(..&first_assigned)
            };
            wanted.take(limit).map(|(audience, _)| Audience::clone(audience)).collect()
        })
    }

    /// Memory has no older schema.
    fn roots_to_reindex(&self, _: usize) -> Result<Vec<InstanceId>> {
        Ok(Vec::new())
    }

    fn reindex(&self, _: &[InstanceId], _: Vec<TaskRow>, _: Vec<TitleRow>) -> Result<Written> {
        Ok(Written::Stale)
    }
}

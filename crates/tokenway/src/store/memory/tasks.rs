//! In memory: the index of open tasks.

use std::collections::BTreeMap;
use std::ops::Bound;
use std::sync::Arc;

use tokenway_core::{InstanceId, TaskId, Topic};
use tokenway_script::Name;

use super::Memory;
use crate::errors::Result;
use crate::store::{Audience, IndexedTask, TaskList, TaskRow, TaskStore, Written};

/// Tasks with their roots and audiences. An audience that follows from the topic alone is left out, to save room.
type List = BTreeMap<TaskId, (InstanceId, Option<Arc<Audience>>)>;

#[derive(Default)]
pub(super) struct Tasks {
    by_topic: BTreeMap<Topic, List>,
    /// The tasks that have a group once more.
    by_group: BTreeMap<Name, BTreeMap<Arc<Audience>, List>>,
    /// And those that have a delegate.
    by_delegate: BTreeMap<Name, List>,
}

impl Tasks {
    pub fn put(&mut self, task: IndexedTask) {
        let topic = task.audience.topic();
        // Whom it excepts may have changed.
        self.remove(&topic, task.id);
        let delegate = task.audience.delegate.clone();
        let mut entry = (task.root, None);
        if let Some(group) = task.audience.group.clone() {
            let lists = self.by_group.entry(group).or_default();
            let audience = match lists.get_key_value(&task.audience) {
                Some((shared, _)) => Arc::clone(shared),
                None => Arc::new(task.audience),
            };
            entry.1 = Some(Arc::clone(&audience));
            lists.entry(audience).or_default().insert(task.id, entry.clone());
        } else if delegate.is_some() || !task.audience.excepted.is_empty() {
            entry.1 = Some(Arc::new(task.audience));
        }
        if let Some(delegate) = delegate {
            self.by_delegate.entry(delegate).or_default().insert(task.id, entry.clone());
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
        if let Some((_, Some(audience))) = &removed
            && let Some(delegate) = &audience.delegate
            && let Some(list) = self.by_delegate.get_mut(delegate)
        {
            list.remove(&id);
            if list.is_empty() {
                self.by_delegate.remove(delegate);
            }
        }
        if let Some((_, Some(audience))) = removed
            && let Some(lists) = audience.group.as_ref().and_then(|group| self.by_group.get_mut(group))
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
            found.extend(list.iter().filter(|(_, entry)| entry.0 == root).map(|(&id, _)| (topic.clone(), id)));
        }
        for (topic, id) in found {
            self.remove(&topic, id);
        }
    }

    fn of_audience(&self, audience: &Audience) -> Option<&List> {
        self.by_group.get(audience.group.as_ref()?)?.get(audience)
    }
}

fn page(topic: &Topic, list: &List, after: Option<TaskId>, limit: usize) -> Vec<IndexedTask> {
    let plain = match topic {
        Topic::User(user) => Audience { assignee: Some(user.clone()), ..Audience::default() },
        _ => Audience::default(),
    };
    let mut tasks = Vec::new();
    for (&id, (root, audience)) in
        list.range((after.map_or(Bound::Unbounded, Bound::Excluded), Bound::Unbounded)).take(limit)
    {
        tasks.push(IndexedTask { id, root: *root, audience: audience.as_deref().unwrap_or(&plain).clone() });
    }
    tasks
}

impl TaskStore for Memory {
    fn tasks(&self, list: &TaskList, after: Option<TaskId>, limit: usize) -> Result<Vec<IndexedTask>> {
        self.read(|data| match list {
            TaskList::All => {
                let lists = data.tasks.by_topic.iter();
                let mut tasks: Vec<IndexedTask> =
                    lists.flat_map(|(topic, list)| page(topic, list, after, limit)).collect();
                tasks.sort_unstable_by_key(|task| task.id);
                tasks.truncate(limit);
                tasks
            }
            TaskList::Topic(topic) => {
                data.tasks.by_topic.get(topic).map(|list| page(topic, list, after, limit)).unwrap_or_default()
            }
            TaskList::Delegated(user) => {
                // Each of these has its own audience, so no topic is needed.
                data.tasks
                    .by_delegate
                    .get(user)
                    .map(|list| page(&Topic::Anyone, list, after, limit))
                    .unwrap_or_default()
            }
            TaskList::Audience(audience) => {
                let list = data.tasks.of_audience(audience);
                list.map(|list| page(&audience.topic(), list, after, limit)).unwrap_or_default()
            }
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

    fn reindex(&self, _: &[InstanceId], _: Vec<TaskRow>) -> Result<Written> {
        Ok(Written::Stale)
    }
}

//! In memory: waits and schedules.

use std::cmp::Reverse;
use std::collections::{BTreeMap, BTreeSet, HashMap};
use std::ops::Bound;

use tokenway_core::{InstanceId, Topic, Wait, WaitKind};
use uuid::Uuid;

use super::Memory;
use crate::errors::Result;
use crate::store::{OpenWait, Schedule, WaitQuery, WaitStore};

#[derive(Default)]
pub(super) struct Waits {
    /// Closed waits stay, so that a late command is told that it is late. Newest first, as instances are.
    roots: BTreeMap<Reverse<u128>, (InstanceId, WaitKind)>,
    open: BTreeMap<Topic, BTreeMap<(i64, Uuid), InstanceId>>,
    pub schedules: HashMap<String, Schedule>,
}

impl Waits {
    pub fn update(&mut self, root: InstanceId, wait: Wait) {
        let kind = wait.topic.kind();
        if wait.open {
            self.roots.insert(Reverse(wait.id.as_u128()), (root, kind));
        }
        if kind == WaitKind::Task {
            return;
        }
        if wait.open {
            self.open.entry(wait.topic).or_default().insert((wait.due, wait.id), root);
        } else if let Some(open) = self.open.get_mut(&wait.topic) {
            open.remove(&(wait.due, wait.id));
            if open.is_empty() {
                self.open.remove(&wait.topic);
            }
        }
    }

    pub fn close_all_of(&mut self, root: InstanceId) {
        for open in self.open.values_mut() {
            open.retain(|_, found| *found != root);
        }
        self.open.retain(|_, open| !open.is_empty());
    }

    /// This topic if it has an open wait, or else the next that has.
    pub fn first_topic_from(&self, topic: &Topic) -> Option<&Topic> {
        self.open.range(topic..).next().map(|(topic, _)| topic)
    }

    pub fn ids<'a>(&'a self, kind: &'a str) -> impl Iterator<Item = Uuid> + 'a {
        let of_kind = self.roots.iter().rev().filter(move |(_, (_, found))| found.as_str() == kind);
        of_kind.map(|(&Reverse(id), _)| Uuid::from_u128(id))
    }

    pub fn purge(&mut self, roots: &BTreeSet<InstanceId>) {
        self.roots.retain(|_, (root, _)| !roots.contains(root));
    }
}

impl WaitStore for Memory {
    fn root_of(&self, wait: Uuid) -> Result<Option<InstanceId>> {
        self.read(|data| data.waits.roots.get(&Reverse(wait.as_u128())).map(|(root, _)| *root))
    }

    fn waits(&self, query: &WaitQuery) -> Result<Vec<OpenWait>> {
        let after = query.after.map_or(Bound::Unbounded, Bound::Excluded);
        self.read(|data| {
            let Some(open) = data.waits.open.get(query.topic) else { return Vec::new() };
            let later = open.range((after, Bound::Unbounded)).map(|(&(due, id), &root)| OpenWait { due, id, root });
            later.take_while(|wait| wait.due <= query.due_by).take(query.limit).collect()
        })
    }

    fn schedule(&self, id: &str) -> Result<Option<Schedule>> {
        self.read(|data| data.waits.schedules.get(id).cloned())
    }
}

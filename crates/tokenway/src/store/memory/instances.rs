//! In memory: instances and their history.

use std::cmp::Reverse;
use std::collections::{BTreeMap, BTreeSet, HashMap, btree_map};
use std::ops::{Bound, Range};

use tokenway_core::{Entry, InstanceId, InstanceRecord, Participant, Status};
use tokenway_script::{Name, Timestamp};
use uuid::Uuid;

use super::Memory;
use super::history::History;
use crate::errors::Result;
use crate::request::InstanceQuery;
use crate::store::{HistoryPart, InstanceStore, VisitEntry, VisitRecord};

#[derive(Default)]
pub(super) struct Instances {
    /// Newest first: those are wanted most, and a B-tree searches each of its nodes from the front.
    rows: BTreeMap<Reverse<InstanceId>, Box<InstanceRow>>,
    /// Root and child.
    children: BTreeSet<(InstanceId, InstanceId)>,
    /// By process and business key.
    running_keys: HashMap<(Name, Name), InstanceId>,
    pub participants: BTreeSet<(Participant, InstanceId)>,
}

struct InstanceRow {
    record: InstanceRecord,
    /// Empty for a child: its events are with its root's.
    history: History,
}

fn business_key(record: &InstanceRecord) -> Option<(Name, Name)> {
    let key = record.key.clone()?;
    Some((record.process.clone(), key))
}

impl Instances {
    /// Whether another running instance holds this one's business key.
    pub fn has_rival_for_key(&self, record: &InstanceRecord) -> bool {
        let holder = business_key(record).and_then(|key| self.running_keys.get(&key));
        holder.is_some_and(|&holder| holder != record.id)
    }

    pub fn put(&mut self, record: InstanceRecord) {
        if let Some(key) = business_key(&record) {
            if record.status == Status::Running {
                self.running_keys.insert(key, record.id);
            } else {
                self.running_keys.remove(&key);
            }
        }
        if record.parent.is_some() {
            self.children.insert((record.root, record.id));
        }
        match self.rows.entry(Reverse(record.id)) {
            btree_map::Entry::Occupied(mut row) => row.get_mut().record = record,
            btree_map::Entry::Vacant(place) => {
                place.insert(Box::new(InstanceRow { record, history: History::default() }));
            }
        }
    }

    /// Gives the history's length before and after.
    pub fn append_history(&mut self, root: InstanceId, entries: Vec<Entry>) -> Range<usize> {
        let Some(row) = self.rows.get_mut(&Reverse(root)) else { return 0..0 };
        let before = row.history.len();
        row.history.append(entries);
        before..row.history.len()
    }

    fn matches(&self, record: &InstanceRecord, query: &InstanceQuery, seen_by: Option<&[Participant]>) -> bool {
        let takes_part = |who: &Participant| self.participants.contains(&(who.clone(), record.id));
        query.process.as_deref().is_none_or(|process| *process == *record.process)
            && query.status.is_none_or(|status| status == record.status)
            && query.key.as_deref().is_none_or(|key| record.key.as_deref() == Some(key))
            && seen_by.is_none_or(|seen_by| seen_by.iter().any(takes_part))
    }

    /// Gives the roots that it has deleted.
    fn purge(&mut self, before: Timestamp) -> BTreeSet<InstanceId> {
        let mut roots = BTreeSet::new();
        for row in self.rows.values() {
            if row.record.parent.is_none() && row.record.ended_at.is_some_and(|at| at < before) {
                roots.insert(row.record.id);
            }
        }
        self.rows.retain(|_, row| !roots.contains(&row.record.root));
        self.children.retain(|(root, _)| !roots.contains(root));
        self.participants.retain(|(_, instance)| self.rows.contains_key(&Reverse(*instance)));
        roots
    }
}

impl InstanceStore for Memory {
    fn instance(&self, id: InstanceId) -> Result<Option<InstanceRecord>> {
        self.read(|data| data.instances.rows.get(&Reverse(id)).map(|row| row.record.clone()))
    }

    fn visit_instances(
        &self,
        query: &InstanceQuery,
        seen_by: Option<&[Participant]>,
        visit: VisitRecord,
    ) -> Result<()> {
        let after = query.after.map(Reverse).map_or(Bound::Unbounded, Bound::Excluded);
        let records: Vec<InstanceRecord> = self.read(|data| {
            let rows = &data.instances.rows;
            let ordered: Box<dyn Iterator<Item = _>> = if query.newest_first {
                Box::new(rows.range((after, Bound::Unbounded)))
            } else {
                Box::new(rows.range((Bound::Unbounded, after)).rev())
            };
            let records = ordered.map(|(_, row)| &row.record);
            let wanted = records.filter(|record| data.instances.matches(record, query, seen_by));
            wanted.take(query.limit.unwrap_or(usize::MAX)).cloned().collect()
        })?;
        records.into_iter().try_for_each(visit)
    }

    fn children(&self, root: InstanceId) -> Result<Vec<(InstanceId, InstanceId)>> {
        self.read(|data| {
            let links = data.instances.children.range((root, Uuid::nil().into())..=(root, Uuid::max().into()));
            let with_parent =
                |child: InstanceId| Some((child, data.instances.rows.get(&Reverse(child))?.record.parent?));
            links.filter_map(|&(_, child)| with_parent(child)).collect()
        })
    }

    fn is_participant(&self, participant: &Participant, instance: InstanceId) -> Result<bool> {
        self.read(|data| data.instances.participants.contains(&(participant.clone(), instance)))
    }

    fn visit_history(&self, part: HistoryPart, visit: VisitEntry) -> Result<bool> {
        let entries: Vec<Entry> = self.read(|data| {
            let row = data.instances.rows.get(&Reverse(part.root));
            row.map(|row| row.history.entries(part.skip as usize, part.limit)).unwrap_or_default()
        })?;
        part.visit(part.skip, &entries, visit)
    }

    fn history_length(&self, root: InstanceId) -> Result<u64> {
        self.read(|data| data.instances.rows.get(&Reverse(root)).map_or(0, |row| row.history.len() as u64))
    }

    fn purge(&self, before: Timestamp) -> Result<u64> {
        self.write(|data| {
            let roots = data.instances.purge(before);
            data.receipts.purge(&roots, before);
            data.feed.purge(&roots);
            data.waits.purge(&roots);
            data.tasks.purge(&roots);
            data.files.purge(&roots);
            roots.len() as u64
        })
    }

    fn ids_containing(&self, kind: &str, digits: &str, limit: usize) -> Result<Vec<Uuid>> {
        self.read(|data| {
            let ids: Box<dyn Iterator<Item = Uuid>> = if kind == "instance" {
                Box::new(data.instances.rows.keys().rev().map(|&Reverse(id)| id.into()))
            } else {
                Box::new(data.waits.ids(kind))
            };
            ids.filter(|id| id.simple().to_string().contains(digits)).take(limit).collect()
        })
    }
}

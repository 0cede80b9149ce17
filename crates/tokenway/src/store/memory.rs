//! The store that keeps everything in memory. Running roots are not copied here: the engine never lets go of them.

use std::collections::{BTreeMap, BTreeSet, HashMap};
use std::ops::Bound;
use std::sync::Mutex;

use tokenway_core::{Deployed, Effects, Entry, InstanceRecord, Topic, Wait, WaitKind};
use tokenway_script::Name;
use uuid::Uuid;

use super::{Found, News, Stamp, Store, WaitQuery, Written};
use crate::{InstanceId, InstanceQuery, Result, Roster, Status, lock};

#[derive(Default)]
pub(crate) struct Memory(Mutex<Data>);

#[derive(Default)]
struct Data {
    definitions: Vec<Deployed>,
    directory: (u64, Roster),
    instances: BTreeMap<InstanceId, Box<Kept>>,
    /// Root and child.
    children: BTreeSet<(InstanceId, InstanceId)>,
    running_keys: HashMap<(Name, Name), InstanceId>,
    participants: BTreeSet<(Name, InstanceId)>,
    wait_roots: BTreeMap<Uuid, InstanceId>,
    open_waits: BTreeMap<Topic, BTreeMap<(i64, Uuid), InstanceId>>,
}

struct Kept {
    record: InstanceRecord,
    /// Empty for a child: its events are with its root's.
    history: Vec<Entry>,
}

fn business_key(record: &InstanceRecord) -> Option<(Name, Name)> {
    Some((record.process.clone(), record.key.clone()?))
}

fn copy(deployed: &Deployed) -> Deployed {
    Deployed::new(deployed.key.clone(), deployed.version, deployed.source.clone())
}

impl Data {
    fn keep(&mut self, record: InstanceRecord) {
        match business_key(&record) {
            Some(key) if record.status == Status::Running => drop(self.running_keys.insert(key, record.id)),
            Some(key) => drop(self.running_keys.remove(&key)),
            None => {}
        }
        if record.parent.is_some() {
            self.children.insert((record.root, record.id));
        }
        match self.instances.get_mut(&record.id) {
            Some(kept) => kept.record = record,
            None => drop(self.instances.insert(record.id, Box::new(Kept { record, history: Vec::new() }))),
        }
    }

    fn index(&mut self, root: InstanceId, wait: Wait) {
        if wait.open {
            self.wait_roots.insert(wait.id, root);
            self.open_waits.entry(wait.topic).or_default().insert((wait.due, wait.id), root);
        } else if let Some(open) = self.open_waits.get_mut(&wait.topic) {
            open.remove(&(wait.due, wait.id));
            if open.is_empty() {
                self.open_waits.remove(&wait.topic);
            }
        }
    }

    fn children(&self, root: InstanceId) -> impl Iterator<Item = InstanceId> + '_ {
        self.children.range((root, Uuid::nil().into())..=(root, Uuid::max().into())).map(|link| link.1)
    }
}

impl Store for Memory {
    fn news(&self, known: Stamp) -> Result<News> {
        let data = lock(&self.0);
        let definitions = data.definitions.iter().skip(known.definitions as usize).map(copy).collect();
        Ok(News { definitions, directory: (data.directory.0 != known.directory).then(|| data.directory.clone()) })
    }

    fn deploy(&self, known: u32, definitions: Vec<Deployed>) -> Result<Written> {
        let mut data = lock(&self.0);
        if data.definitions.len() != known as usize {
            return Ok(Written::Stale);
        }
        data.definitions.extend(definitions);
        Ok(Written::Done)
    }

    fn set_directory(&self, roster: &Roster) -> Result<()> {
        let mut data = lock(&self.0);
        data.directory = (data.directory.0 + 1, roster.clone());
        Ok(())
    }

    fn commit(&self, root: InstanceId, effects: Effects) -> Result<Written> {
        let mut data = lock(&self.0);
        let mut holders = effects.instances.iter().filter_map(|record| data.running_keys.get(&business_key(record)?));
        if let Some(&holder) = holders.find(|&&holder| holder != root) {
            return Ok(Written::KeyInUse(holder));
        }
        effects.instances.into_iter().for_each(|record| data.keep(record));
        effects.waits.into_iter().for_each(|wait| data.index(root, wait));
        data.participants.extend(effects.participants);
        if let Some(kept) = data.instances.get_mut(&root) {
            match kept.history.is_empty() {
                true => kept.history = effects.history,
                false => kept.history.extend(effects.history),
            }
        }
        Ok(Written::Done)
    }

    fn instance(&self, id: InstanceId) -> Result<Option<InstanceRecord>> {
        Ok(lock(&self.0).instances.get(&id).map(|kept| kept.record.clone()))
    }

    fn instances(&self, query: &InstanceQuery, user: Option<&str>) -> Result<Vec<InstanceRecord>> {
        let data = lock(&self.0);
        let user = user.map(Name::from);
        let wanted = |record: &&InstanceRecord| {
            query.process.as_deref().is_none_or(|process| *process == *record.process)
                && query.status.is_none_or(|status| status == record.status)
                && query.key.as_deref().is_none_or(|key| record.key.as_deref() == Some(key))
                && user.clone().is_none_or(|user| data.participants.contains(&(user, record.id)))
        };
        let after = query.after.map_or(Bound::Unbounded, Bound::Excluded);
        let ordered: Box<dyn Iterator<Item = _>> = match query.newest_first {
            true => Box::new(data.instances.range((Bound::Unbounded, after)).rev()),
            false => Box::new(data.instances.range((after, Bound::Unbounded))),
        };
        Ok(ordered
            .map(|(_, kept)| &kept.record)
            .filter(wanted)
            .take(query.limit.unwrap_or(usize::MAX))
            .cloned()
            .collect())
    }

    fn family(&self, root: InstanceId) -> Result<Vec<(InstanceId, InstanceId)>> {
        let data = lock(&self.0);
        Ok(data.children(root).filter_map(|child| Some((child, data.instances.get(&child)?.record.parent?))).collect())
    }

    fn has_acted(&self, user: &str, instance: InstanceId) -> Result<bool> {
        Ok(lock(&self.0).participants.contains(&(user.into(), instance)))
    }

    fn root_of(&self, wait: Uuid) -> Result<Option<InstanceId>> {
        Ok(lock(&self.0).wait_roots.get(&wait).copied())
    }

    fn waits(&self, query: &WaitQuery) -> Result<Vec<Found>> {
        let data = lock(&self.0);
        let lists: Vec<_> = match query.topics {
            Some(topics) => topics.iter().filter_map(|topic| data.open_waits.get(topic)).collect(),
            None => data
                .open_waits
                .iter()
                .filter(|(topic, _)| topic.kind() == WaitKind::Task)
                .map(|(_, open)| open)
                .collect(),
        };
        let after = query.after.map_or(Bound::Unbounded, |id| Bound::Excluded((0, id)));
        let firsts = lists.into_iter().flat_map(|open| open.range((after, Bound::Unbounded)).take(query.limit));
        let mut found: Vec<Found> = firsts.map(|(&(_, id), &root)| Found { id, root }).collect();
        found.sort_unstable();
        found.truncate(query.limit);
        Ok(found)
    }

    fn history(&self, root: InstanceId, skip: u64, limit: usize) -> Result<Vec<Entry>> {
        let data = lock(&self.0);
        let history = data.instances.get(&root).and_then(|kept| kept.history.get(skip as usize..));
        Ok(history.unwrap_or_default().iter().take(limit).cloned().collect())
    }
}

//! The store that keeps everything in memory. Running roots are not copied here: the engine never lets go of them.

use std::collections::{BTreeMap, BTreeSet, HashMap};
use std::ops::Bound;

use parking_lot::Mutex;
use tokenway_core::{Deployed, Entry, InstanceRecord, Topic, Wait, WaitKind};
use tokenway_script::Name;
use uuid::Uuid;

use super::{Claim, Commit, Found, Letter, News, Receipt, Record, Schedule, Stamp, Store, Stored, WaitQuery, Written};
use crate::{InstanceId, InstanceQuery, Result, Roster, Status, Timestamp};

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
    /// Each with its root, if it has one.
    receipts: HashMap<String, (Option<InstanceId>, Receipt)>,
    letters: BTreeMap<Uuid, Letter>,
    letters_by_topic: BTreeSet<(Topic, Uuid)>,
    schedules: HashMap<String, Schedule>,
    /// Kind and id to owner and value.
    records: HashMap<(String, String), (String, String)>,
    wait_roots: BTreeMap<u128, (InstanceId, WaitKind)>,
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
    Deployed::new(deployed.key.clone(), deployed.version, deployed.source.clone(), deployed.at)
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
            self.wait_roots.insert(wait.id.as_u128(), (root, wait.topic.kind()));
            self.open_waits.entry(wait.topic).or_default().insert((wait.due, wait.id), root);
        } else if let Some(open) = self.open_waits.get_mut(&wait.topic) {
            open.remove(&(wait.due, wait.id));
            // Topics with names come and go without end.
            if open.is_empty() && !matches!(wait.topic, Topic::Anyone | Topic::Timer | Topic::Incident) {
                self.open_waits.remove(&wait.topic);
            }
        }
    }

    fn post(&mut self, letters: Vec<Letter>) {
        for letter in letters {
            self.letters_by_topic.insert((letter.topic.clone(), letter.id));
            self.letters.insert(letter.id, letter);
        }
    }

    fn file(&mut self, receipt: Option<Receipt>, root: Option<InstanceId>) {
        if let Some(receipt) = receipt {
            self.receipts.insert(receipt.request.clone(), (root, receipt));
        }
    }

    fn use_up(&mut self, claim: Claim) -> bool {
        match claim {
            Claim::Letter(id) => {
                self.letters.remove(&id).is_some_and(|letter| self.letters_by_topic.remove(&(letter.topic, id)))
            }
            Claim::Schedule(id, next) if self.schedules.get(&id).map_or(0, |last| last.fired) + 1 == next.fired => {
                self.schedules.insert(id, next);
                true
            }
            Claim::Schedule(..) => false,
        }
    }

    fn children(&self, root: InstanceId) -> impl Iterator<Item = InstanceId> + '_ {
        self.children.range((root, Uuid::nil().into())..=(root, Uuid::max().into())).map(|link| link.1)
    }
}

impl Store for Memory {
    fn is_durable(&self) -> bool {
        false
    }

    fn news(&self, known: Stamp) -> Result<News> {
        let data = self.0.lock();
        let definitions = data.definitions.iter().skip(known.definitions as usize).map(copy).collect();
        Ok(News { definitions, directory: (data.directory.0 != known.directory).then(|| data.directory.clone()) })
    }

    fn deploy(&self, known: u32, definitions: Vec<Deployed>, receipt: Option<Receipt>) -> Result<Written> {
        let mut data = self.0.lock();
        if data.definitions.len() != known as usize {
            return Ok(Written::Stale);
        }
        data.definitions.extend(definitions);
        data.file(receipt, None);
        Ok(Written::Done)
    }

    fn set_directory(&self, roster: &Roster) -> Result<()> {
        let mut data = self.0.lock();
        data.directory = (data.directory.0 + 1, roster.clone());
        Ok(())
    }

    fn load(&self, _: InstanceId, _: u64) -> Result<(Stamp, Stored)> {
        let data = self.0.lock();
        Ok((Stamp { definitions: data.definitions.len() as u32, directory: data.directory.0 }, Stored::Same))
    }

    fn hold(&self, _: InstanceId, work: &mut dyn FnMut(&dyn Store)) -> Result<()> {
        work(self);
        Ok(())
    }

    fn receipt(&self, request: &str) -> Result<Option<Receipt>> {
        Ok(self.0.lock().receipts.get(request).map(|(_, receipt)| receipt.clone()))
    }

    fn amend_receipt(&self, request: &str, answer: String) -> Result<()> {
        if let Some((_, receipt)) = self.0.lock().receipts.get_mut(request) {
            receipt.answer = answer;
        }
        Ok(())
    }

    fn commit(&self, Commit { root, effects, letters, claim, receipt, .. }: Commit) -> Result<Written> {
        let mut data = self.0.lock();
        let mut holders = effects.instances.iter().filter_map(|record| data.running_keys.get(&business_key(record)?));
        if holders.any(|&holder| holder != root) {
            return Ok(Written::KeyInUse);
        }
        if claim.is_some_and(|claim| !data.use_up(claim)) {
            return Ok(Written::Taken);
        }
        data.post(letters);
        data.file(receipt, Some(root));
        effects.instances.into_iter().for_each(|record| data.keep(record));
        effects.waits.into_iter().for_each(|wait| data.index(root, wait));
        data.participants.extend(effects.participants);
        if let Some(kept) = data.instances.get_mut(&root) {
            // No spare room until the second command: most instances that wait are at their first.
            match kept.history.is_empty() {
                true => kept.history.reserve_exact(effects.history.len()),
                false => kept.history.reserve(effects.history.len().max(16usize.saturating_sub(kept.history.len()))),
            }
            kept.history.extend(effects.history);
        }
        Ok(Written::Done)
    }

    fn post(&self, letters: Vec<Letter>, receipt: Option<Receipt>) -> Result<Written> {
        let mut data = self.0.lock();
        data.post(letters);
        data.file(receipt, None);
        Ok(Written::Done)
    }

    fn letters(&self, topic: &Topic, after: Option<Uuid>, limit: usize) -> Result<Vec<Letter>> {
        let data = self.0.lock();
        let later = data
            .letters_by_topic
            .range((Bound::Excluded((topic.clone(), after.unwrap_or_default())), Bound::Unbounded));
        Ok(later.take_while(|(found, _)| found == topic).take(limit).map(|(_, id)| data.letters[id].clone()).collect())
    }

    fn discard(&self, letter: Uuid) -> Result<()> {
        self.0.lock().use_up(Claim::Letter(letter));
        Ok(())
    }

    fn stranded(&self, now: Timestamp) -> Result<Vec<Topic>> {
        let data = self.0.lock();
        let letters =
            data.letters.values().filter(|letter| letter.expires <= now || data.open_waits.contains_key(&letter.topic));
        Ok(letters.map(|letter| &letter.topic).collect::<BTreeSet<_>>().into_iter().cloned().collect())
    }

    fn schedule(&self, id: &str) -> Result<Option<Schedule>> {
        Ok(self.0.lock().schedules.get(id).cloned())
    }

    fn instance(&self, id: InstanceId) -> Result<Option<InstanceRecord>> {
        Ok(self.0.lock().instances.get(&id).map(|kept| kept.record.clone()))
    }

    fn instances(&self, query: &InstanceQuery, user: Option<&str>) -> Result<Vec<InstanceRecord>> {
        let data = self.0.lock();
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
        let data = self.0.lock();
        Ok(data.children(root).filter_map(|child| Some((child, data.instances.get(&child)?.record.parent?))).collect())
    }

    fn has_acted(&self, user: &str, instance: InstanceId) -> Result<bool> {
        Ok(self.0.lock().participants.contains(&(user.into(), instance)))
    }

    fn root_of(&self, wait: Uuid) -> Result<Option<InstanceId>> {
        Ok(self.0.lock().wait_roots.get(&wait.as_u128()).map(|(root, _)| *root))
    }

    fn waits(&self, query: &WaitQuery) -> Result<Vec<Found>> {
        let data = self.0.lock();
        let lists: Vec<_> = match query.topics {
            Some(topics) => topics.iter().filter_map(|topic| data.open_waits.get(topic)).collect(),
            None => data
                .open_waits
                .iter()
                .filter(|(topic, _)| topic.kind() == WaitKind::Task)
                .map(|(_, open)| open)
                .collect(),
        };
        let after = query.after.map_or(Bound::Unbounded, Bound::Excluded);
        let firsts = lists.into_iter().flat_map(|open| open.range((after, Bound::Unbounded)).take(query.limit));
        let found = firsts.map(|(&(due, id), &root)| Found { due, id, root });
        Ok(query.first_of(found.filter(|found| found.due <= query.due_by).collect()))
    }

    fn history(&self, root: InstanceId, skip: u64, limit: usize) -> Result<Vec<Entry>> {
        let data = self.0.lock();
        let history = data.instances.get(&root).and_then(|kept| kept.history.get(skip as usize..));
        Ok(history.unwrap_or_default().iter().take(limit).cloned().collect())
    }

    fn record(&self, kind: &str, id: &str) -> Result<Option<String>> {
        Ok(self.0.lock().records.get(&(kind.to_owned(), id.to_owned())).map(|(_, value)| value.clone()))
    }

    fn records(&self, kind: &str, owner: &str) -> Result<Vec<(String, String)>> {
        let data = self.0.lock();
        let owned = data.records.iter().filter(|(key, record)| key.0 == kind && record.0 == owner);
        Ok(owned.map(|((_, id), (_, value))| (id.clone(), value.clone())).collect())
    }

    fn put_record(
        &self,
        Record { kind, id, owner, value }: Record,
        replace: bool,
        receipt: Option<Receipt>,
    ) -> Result<Written> {
        let (mut data, key) = (self.0.lock(), (kind.to_owned(), id.to_owned()));
        if !replace && data.records.contains_key(&key) {
            return Ok(Written::Taken);
        }
        data.records.insert(key, (owner.to_owned(), value));
        data.file(receipt, None);
        Ok(Written::Done)
    }

    fn delete_record(&self, kind: &str, id: &str) -> Result<()> {
        self.0.lock().records.remove(&(kind.to_owned(), id.to_owned()));
        Ok(())
    }

    fn purge(&self, before: Timestamp) -> Result<u64> {
        let Data { instances, children, participants, receipts, wait_roots, .. } = &mut *self.0.lock();
        let is_due =
            |record: &&InstanceRecord| record.parent.is_none() && record.ended_at.is_some_and(|at| at < before);
        let due: BTreeSet<InstanceId> =
            instances.values().map(|kept| &kept.record).filter(is_due).map(|record| record.id).collect();
        instances.retain(|_, kept| !due.contains(&kept.record.root));
        children.retain(|(root, _)| !due.contains(root));
        participants.retain(|(_, instance)| instances.contains_key(instance));
        receipts.retain(|_, (root, receipt)| root.map_or(receipt.at >= before, |root| !due.contains(&root)));
        wait_roots.retain(|_, (root, _)| !due.contains(root));
        Ok(due.len() as u64)
    }

    fn ids_containing(&self, kind: &str, digits: &str, limit: usize) -> Result<Vec<Uuid>> {
        let data = self.0.lock();
        let instances = data.instances.keys().filter(|_| kind == "instance").map(|&id| id.into());
        let waits =
            data.wait_roots.iter().filter(|(_, (_, found))| found.as_str() == kind).map(|(&id, _)| Uuid::from_u128(id));
        Ok(instances.chain(waits).filter(|id: &Uuid| id.simple().to_string().contains(digits)).take(limit).collect())
    }
}

//! Looks at the store after every write, to see that no message passes a receiver that was waiting for it.
//!
//! It knows who waits from the stored tokens, and since when from its own count of writes and the true time. So it
//! relies neither on the store's index of waits, nor on the times that engines have written down.

use std::collections::BTreeMap;
use std::sync::Arc;

use tokenway_core::{Catalog, InstanceId, Root, TokenIx, Topic, WaitKind, find};
use tokenway_model::NodeIx;
use uuid::Uuid;

use super::world::World;
use crate::store::memory::{Link, Memory};
use crate::store::{
    DeploymentStore, InstanceStore, OutboxMessage, OutboxStore, Recipient, RootStore, Stamp, StoredRoot,
};
use crate::{InstanceQuery, Result, Status, Timestamp};

/// A link that never fails, and that the monitor does not watch.
pub struct Direct;

impl Link for Direct {
    fn before_access(&self) -> Result<()> {
        Ok(())
    }

    fn after_write(&self) -> Result<()> {
        Ok(())
    }
}

/// One unbroken wait: the token that waits, since when it is at its node, and the node of the event.
type Receiver = (TokenIx, Timestamp, NodeIx);

#[derive(Clone)]
struct Subscription {
    topic: Topic,
    first_write: u64,
    true_time: i64,
}

pub struct WatchedRoot {
    pub root: Root,
    pub history_length: u64,
    revision: u64,
    subscriptions: BTreeMap<Receiver, Subscription>,
}

struct WatchedMessage {
    message: OutboxMessage,
    /// The last write before its sender's command began.
    sent_after_write: u64,
}

#[derive(Default)]
pub struct Monitor {
    catalog: Catalog,
    writes: u64,
    /// For each engine, the last write before its current command began.
    command_began: BTreeMap<usize, u64>,
    pub running: BTreeMap<InstanceId, WatchedRoot>,
    outbox: BTreeMap<Uuid, WatchedMessage>,
    /// How often a message with each serial has been stored.
    pub posted: BTreeMap<i64, usize>,
    /// The serials of the messages that were dropped.
    pub dropped: Vec<i64>,
    instances: usize,
}

pub fn whole_outbox(store: &Memory) -> Vec<OutboxMessage> {
    let all = store.expired(Timestamp::from_unix_micros(i64::MAX), None, usize::MAX).unwrap();
    all.iter().map(|found| store.message(found.id).unwrap().unwrap()).collect()
}

fn serial(message: &OutboxMessage) -> Option<i64> {
    find(&message.values, "number")?.as_i64()
}

impl Monitor {
    pub fn command_begins(&mut self, engine: usize) {
        self.command_began.insert(engine, self.writes);
    }

    pub fn after_write(&mut self, world: &World, engine: Option<usize>) {
        self.writes += 1;
        let store = world.store.shared(Arc::new(Direct));
        let stamp = Stamp { definitions: self.catalog.size(), directory: 0 };
        for deployed in store.updates_since(stamp).unwrap().definitions {
            self.catalog.push(deployed);
        }
        let messages = whole_outbox(&store);
        let is_gone = |id: &Uuid| messages.iter().all(|message| message.id != *id);
        let gone: Vec<Uuid> = self.outbox.keys().copied().filter(is_gone).collect();
        let gone: Vec<WatchedMessage> = gone.iter().filter_map(|id| self.outbox.remove(id)).collect();
        let passed_over: Vec<Option<Subscription>> =
            gone.iter().map(|gone| self.entitled_receiver(world, gone)).collect();

        let instances_before = self.instances;
        let has_moved_a_root = self.reload_roots(world, &store);
        for (WatchedMessage { message, .. }, receiver) in gone.iter().zip(passed_over) {
            if has_moved_a_root || !matches!(message.to, Recipient::Anyone) {
                continue;
            }
            let fate = if self.instances > instances_before { "started an instance" } else { "was dropped" };
            if let Some(Subscription { topic, first_write, .. }) = receiver {
                panic!(
                    "a message {fate} at write {}, but {topic:?} was awaited since write {first_write}",
                    self.writes
                );
            }
            if self.instances == instances_before {
                self.dropped.extend(serial(message));
            }
        }

        let sent_after_write = engine.and_then(|engine| self.command_began.get(&engine).copied()).unwrap_or(0);
        for message in messages {
            if !self.outbox.contains_key(&message.id) {
                if let (Recipient::Anyone, Some(serial)) = (&message.to, serial(&message)) {
                    *self.posted.entry(serial).or_default() += 1;
                }
                self.outbox.insert(message.id, WatchedMessage { message, sent_after_write });
            }
        }
    }

    /// One that was waiting before the message was sent, or began while it was alive by every engine's clock.
    fn entitled_receiver(&self, world: &World, watched: &WatchedMessage) -> Option<Subscription> {
        let OutboxMessage { topic, sent, expires, .. } = &watched.message;
        let is_entitled = |subscription: &&Subscription| {
            let came_in_time = expires > sent && subscription.true_time + world.skew < expires.unix_micros();
            subscription.topic == *topic && (subscription.first_write <= watched.sent_after_write || came_in_time)
        };
        self.running.values().flat_map(|watched| watched.subscriptions.values()).find(is_entitled).cloned()
    }

    /// Whether a root that was already running has changed or ended.
    fn reload_roots(&mut self, world: &World, store: &Memory) -> bool {
        let records = store.instances(&InstanceQuery::new(), None).unwrap();
        self.instances = records.len();
        let mut has_moved = false;
        for record in records.iter().filter(|record| record.parent.is_none()) {
            let revision = self.running.get(&record.id).map_or(0, |watched| watched.revision);
            let (_, stored) = store.load(record.id, revision, usize::MAX).unwrap();
            assert_eq!(record.status == Status::Running, !matches!(stored, StoredRoot::Ended));
            match stored {
                StoredRoot::Same | StoredRoot::TooLarge { .. } => {}
                StoredRoot::Incomplete { .. } => panic!("{} has lost state", record.id),
                StoredRoot::Ended => has_moved |= self.running.remove(&record.id).is_some(),
                StoredRoot::Changed { revision, history_length, patches } => {
                    let before = self.running.remove(&record.id);
                    has_moved |= before.is_some();
                    let root = Root::restore(record.id, &patches, &self.catalog).unwrap();
                    let subscriptions = self.subscriptions(world, &root, before);
                    self.running.insert(record.id, WatchedRoot { root, history_length, revision, subscriptions });
                }
            }
        }
        has_moved
    }

    fn subscriptions(
        &self,
        world: &World,
        root: &Root,
        before: Option<WatchedRoot>,
    ) -> BTreeMap<Receiver, Subscription> {
        let mut earlier = before.map(|watched| watched.subscriptions).unwrap_or_default();
        let mut subscriptions = BTreeMap::new();
        for wait in root.recount_waits() {
            let Some(trigger) = root.find_wait(WaitKind::Message, wait.id) else { continue };
            let owner = root[trigger].parent;
            let receiver = (owner, root[owner].since, root[trigger].node);
            let new = Subscription { topic: wait.topic, first_write: self.writes, true_time: world.true_time() };
            subscriptions.insert(receiver, earlier.remove(&receiver).unwrap_or(new));
        }
        subscriptions
    }
}

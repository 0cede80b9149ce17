//! In memory: the outbox.

use std::collections::{BTreeMap, BTreeSet};
use std::ops::Bound;

use tokenway_core::Topic;
use tokenway_script::Timestamp;
use uuid::Uuid;

use super::Memory;
use crate::errors::Result;
use crate::store::{OutboxMessage, OutboxStore, Receipt, Written};

#[derive(Default)]
pub(super) struct Outbox {
    messages: BTreeMap<Uuid, OutboxMessage>,
    by_topic: BTreeSet<(Topic, Uuid)>,
    by_expiry: BTreeSet<(Timestamp, Uuid)>,
}

impl Outbox {
    pub fn add(&mut self, messages: Vec<OutboxMessage>) {
        for message in messages {
            self.by_topic.insert((message.topic.clone(), message.id));
            self.by_expiry.insert((message.expires, message.id));
            self.messages.insert(message.id, message);
        }
    }

    pub fn contains(&self, id: Uuid) -> bool {
        self.messages.contains_key(&id)
    }

    pub fn remove(&mut self, id: Uuid) -> bool {
        let Some(message) = self.messages.remove(&id) else { return false };
        self.by_expiry.remove(&(message.expires, id));
        self.by_topic.remove(&(message.topic, id));
        true
    }
}

impl OutboxStore for Memory {
    fn post(&self, messages: Vec<OutboxMessage>, receipt: Option<Receipt>) -> Result<Written> {
        self.write(|data| {
            if data.receipts.is_repeat(&receipt) {
                return Written::Repeated;
            }
            data.outbox.add(messages);
            data.receipts.add(receipt, None);
            Written::Done
        })
    }

    fn messages(&self, topic: &Topic, after: Option<Uuid>, limit: usize) -> Result<Vec<OutboxMessage>> {
        let range = (
            Bound::Excluded((topic.clone(), after.unwrap_or_default())),
            Bound::Included((topic.clone(), Uuid::max())),
        );
        self.read(|data| {
            let later = data.outbox.by_topic.range(range);
            later.take(limit).map(|(_, id)| data.outbox.messages[id].clone()).collect()
        })
    }

    fn expired_messages(&self, now: Timestamp, limit: usize) -> Result<Vec<OutboxMessage>> {
        self.read(|data| {
            let expired = data.outbox.by_expiry.range(..=(now, Uuid::max()));
            expired.take(limit).map(|(_, id)| data.outbox.messages[id].clone()).collect()
        })
    }

    fn deliverable_topics(&self) -> Result<Vec<Topic>> {
        self.read(|data| {
            let topics = data.outbox.by_topic.iter().map(|(topic, _)| topic);
            let mut awaited: Vec<Topic> = topics.filter(|topic| data.waits.is_awaited(topic)).cloned().collect();
            awaited.dedup();
            awaited
        })
    }

    fn is_in_outbox(&self, message: Uuid) -> Result<bool> {
        self.read(|data| data.outbox.contains(message))
    }

    fn discard(&self, message: Uuid) -> Result<bool> {
        self.write(|data| data.outbox.remove(message))
    }
}

//! In memory: the outbox.

use std::collections::{BTreeMap, BTreeSet};
use std::ops::Bound;

use tokenway_core::Topic;
use tokenway_script::Timestamp;
use uuid::Uuid;

use super::Memory;
use crate::errors::Result;
use crate::store::{Expired, OutboxMessage, OutboxStore, Receipt, Written};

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

    fn expired(&self, now: Timestamp, after: Option<&Expired>, limit: usize) -> Result<Vec<Expired>> {
        let after = after.map_or(Bound::Unbounded, |last| Bound::Excluded((last.expires, last.id)));
        self.read(|data| {
            let expired = data.outbox.by_expiry.range((after, Bound::Unbounded)).take_while(|(at, _)| *at <= now);
            let with_topic = |&(expires, id)| Expired { id, topic: data.outbox.messages[&id].topic.clone(), expires };
            expired.take(limit).map(with_topic).collect()
        })
    }

    /// Leaps through both indexes in turn.
    fn deliverable_topics(&self) -> Result<Vec<Topic>> {
        self.read(|data| {
            let mut topics = Vec::new();
            let mut sent = data.outbox.by_topic.first();
            while let Some((topic, _)) = sent {
                let Some(awaited) = data.waits.first_topic_from(topic) else { break };
                let next = if awaited == topic {
                    topics.push(topic.clone());
                    (topic.clone(), Uuid::max())
                } else {
                    (awaited.clone(), Uuid::nil())
                };
                sent = data.outbox.by_topic.range(next..).next();
            }
            topics
        })
    }

    fn message(&self, id: Uuid) -> Result<Option<OutboxMessage>> {
        self.read(|data| data.outbox.messages.get(&id).cloned())
    }

    /// Here they go with the last copy.
    fn drop_unused_values(&self) -> Result<()> {
        Ok(())
    }

    fn is_in_outbox(&self, message: Uuid) -> Result<bool> {
        self.read(|data| data.outbox.contains(message))
    }

    fn discard(&self, message: Uuid) -> Result<bool> {
        self.write(|data| data.outbox.remove(message))
    }
}

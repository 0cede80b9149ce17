//! Sending: putting messages and signals into the outbox.
//!
//! What crosses from one root to another is stored in its sender's transaction, and deleted in its receiver's.

use std::collections::BTreeMap;
use std::sync::Arc;
use std::time::Duration;

use tokenway_core::{Catalog, Context, Effects, InstanceId, Sent, Topic, Variables, Wait, WaitKind};
use tokenway_script::Timestamp;
use uuid::Uuid;

use super::Runtime;
use super::starts::starts_for;
use crate::errors::Result;
use crate::store::{OutboxMessage, Recipient, Store, WaitQuery};

/// What may be ready for delivery after a commit.
#[derive(Default)]
pub(crate) struct FollowUp {
    /// The topics that it sent on or subscribed to.
    pub topics: Vec<Topic>,
    /// What it put into the outbox.
    pub sent: Vec<Uuid>,
}

impl FollowUp {
    pub fn new(outbox: &[OutboxMessage], waits: &[Wait]) -> Self {
        let mut topics: Vec<Topic> = outbox.iter().map(|message| message.topic.clone()).collect();
        for wait in waits {
            if wait.open && wait.topic.kind() == WaitKind::Message {
                topics.push(wait.topic.clone());
            }
        }
        topics.dedup();
        Self { topics, sent: outbox.iter().map(|message| message.id).collect() }
    }
}

/// Who sends, and when.
struct Sender<'a> {
    /// `None` for what comes from outside.
    root: Option<InstanceId>,
    /// The waits that the sender is about to commit.
    waits: &'a [Wait],
    now: Timestamp,
}

impl Runtime {
    /// Takes what a command has thrown out of its effects, and addresses it.
    pub(super) fn address_thrown(
        &self,
        store: &dyn Store,
        context: &Context,
        root: InstanceId,
        effects: &mut Effects,
    ) -> Result<Vec<OutboxMessage>> {
        let sender = Sender { root: Some(root), waits: &effects.waits, now: context.now };
        let mut outbox = Vec::new();
        let mut awaited = BTreeMap::new();
        for sent in effects.sent.drain(..) {
            outbox.extend(self.address(store, context.catalog, &sender, sent, &mut awaited)?);
        }
        Ok(outbox)
    }

    /// Addresses what is sent from outside.
    pub fn address_sent(&self, topic: Topic, values: Variables, ttl: Duration) -> Result<Vec<OutboxMessage>> {
        let deployments = self.deployments()?;
        let sender = Sender { root: None, waits: &[], now: self.now() };
        let sent = Sent { topic, values, expires: sender.now.saturating_add(ttl) };
        self.address(&*self.store, &deployments.catalog, &sender, sent, &mut BTreeMap::new())
    }

    /// A message is stored once. A signal has a copy for each root that waits for it now, and for each start.
    /// `awaited` remembers which topics have a subscription, for a command that throws many messages.
    fn address(
        &self,
        store: &dyn Store,
        catalog: &Catalog,
        sender: &Sender,
        sent: Sent,
        awaited: &mut BTreeMap<Topic, bool>,
    ) -> Result<Vec<OutboxMessage>> {
        let Sent { topic, values, expires } = sent;
        let values = Arc::new(values);
        let message = |to: Recipient, expires: Timestamp, was_awaited: bool| OutboxMessage {
            id: self.environment.new_id(),
            topic: topic.clone(),
            to,
            sent: sender.now,
            expires,
            was_awaited,
            values: Arc::clone(&values),
        };
        // What has a sure recipient expires at once, since `tick` delivers what has expired.
        if topic.kind() == WaitKind::Signal {
            let recipients = signal_recipients(store, catalog, sender, &topic)?;
            return Ok(recipients.into_iter().map(|to| message(to, sender.now, true)).collect());
        }
        if !starts_for(catalog, &topic).is_empty() {
            return Ok(vec![message(Recipient::Anyone, sender.now, true)]);
        }
        if !awaited.contains_key(&topic) {
            let subscribes = sender.waits.iter().any(|wait| wait.open && wait.topic == topic);
            awaited.insert(topic.clone(), subscribes || store.first_wait(&topic)?.is_some());
        }
        Ok(vec![message(Recipient::Anyone, expires, awaited[&topic])])
    }
}

/// The sender's own root has had the signal already.
fn signal_recipients(store: &dyn Store, catalog: &Catalog, sender: &Sender, topic: &Topic) -> Result<Vec<Recipient>> {
    let mut subscriptions: BTreeMap<InstanceId, Vec<Uuid>> = BTreeMap::new();
    for wait in store.waits(&WaitQuery::on(topic, usize::MAX))? {
        if Some(wait.root) != sender.root {
            subscriptions.entry(wait.root).or_default().push(wait.id);
        }
    }
    let mut recipients: Vec<Recipient> =
        subscriptions.into_iter().map(|(root, triggers)| Recipient::Root { root, triggers }).collect();
    for start in starts_for(catalog, topic) {
        let deployed = catalog.deployed(start.definition);
        let node = catalog[start.definition][start.node].id.clone();
        recipients.push(Recipient::Start { process: deployed.key.clone(), version: deployed.version, node });
    }
    Ok(recipients)
}

//! Delivering: taking messages and signals out of the outbox, to those who wait for them.
//!
//! A sender looks for a subscription after storing its message, and a receiver for a message after storing its
//! subscription, so at least one of two that race sees the other. `tick` delivers what a crash in between has left.

use std::borrow::Cow;
use std::collections::{BTreeSet, HashMap, HashSet};
use std::sync::Arc;
use std::time::Duration;

use tokenway_core::{self as core, Actor, Command, InstanceId, Topic, Variables, WaitKind};
use tokenway_model::{BUSINESS_KEY, Definition, Dialect};
use uuid::Uuid;

use super::outbox::FollowUp;
use super::side_by_side::group_by;
use super::starts::{StartNode, starts_for};
use super::{Preconditions, Runtime, is_unreadable};
use crate::errors::{Result, unless_late};
use crate::receipts::{self, Request, id_in_use};
use crate::store::{Claim, OpenWait, OutboxMessage, Recipient, WaitQuery, Written};
use crate::view::Delivery;

/// Instances can answer each other for ever. A chain this long, with no waiting in between, ends in incidents.
pub(super) const LONGEST_CHAIN: usize = 1000;
/// So does a chain that multiplies, once it is this long and this many deliveries have led to more.
const MULTIPLYING_CHAIN: usize = 10;
const MULTIPLYING_DELIVERIES: usize = 10_000;

/// How many messages are read at a time.
const BATCH: usize = 16;
/// How many copies of a signal are, unless it is part of a chain. They share their values, and so are small.
const SIGNAL_BATCH: usize = 50_000;

/// What became of one message when it was looked at.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
enum Outcome {
    Delivered,
    /// It had no receiver, and its time was over.
    Dropped,
    /// Another engine has delivered or dropped it.
    Gone,
    /// It waits for a receiver, and so do all later messages of its topic.
    Buffered,
}

/// One round of deliveries: those that a command has made possible, and those that follow from them.
pub(super) struct Dispatcher<'a> {
    runtime: &'a Runtime,
    /// Topics to look at once those in hand are done.
    queue: Vec<Topic>,
    /// Those, and the ones in hand that are yet to be looked at.
    queued: BTreeSet<Topic>,
    /// The length of the chain of deliveries that led to the topics in hand.
    chain_length: usize,
    /// How many deliveries have led to more.
    chained_deliveries: usize,
    /// What was sent in this round. However long the round takes, these have not expired before it gets to them.
    fresh: HashSet<Uuid>,
    /// For a helper, the same of the dispatcher that it helps.
    fresh_before: Arc<HashSet<Uuid>>,
    outcomes: HashMap<Uuid, Outcome>,
    /// The roots that got something.
    reached: HashSet<InstanceId>,
}

impl Runtime {
    /// Delivers what a commit has made deliverable, and gives the roots that got something. The commit stands, so a
    /// failure here is only logged.
    pub fn deliver(&self, follow_up: FollowUp) -> HashSet<InstanceId> {
        if follow_up.topics.is_empty() {
            return HashSet::new();
        }
        let mut dispatcher = Dispatcher::new(self);
        dispatcher.follow(follow_up);
        dispatcher.run();
        dispatcher.reached
    }

    /// Stores and delivers what is sent from outside.
    pub fn post(&self, outbox: Vec<OutboxMessage>, request: Option<&Request>) -> Result<Delivery> {
        let awaited = outbox.iter().filter(|message| message.was_awaited).count() as u64;
        let buffered = outbox.iter().any(|message| !message.was_awaited && message.expires > message.sent);
        // This is what a repeat is told if the engine dies before it knows better.
        let expected = Delivery { delivered: awaited, buffered };
        if self.store.post(outbox.clone(), receipts::receipt(request, &expected)?)? != Written::Done {
            return Err(id_in_use());
        }

        let mut dispatcher = Dispatcher::new(self);
        dispatcher.follow(FollowUp::new(&outbox, &[]));
        dispatcher.run();
        if outbox.len() > 1
            && let Err(error) = self.store.drop_unused_values()
        {
            tracing::warn!(%error, "a signal's values are left to the next tick");
        }
        // It is stored, so a failure from here on is no refusal.
        let found = dispatcher.count_deliveries(&outbox).unwrap_or(expected);
        if found != expected {
            receipts::amend(&*self.store, request, &found);
        }
        Ok(found)
    }
}

/// Whoever holds this lock is the only one in the engine to take the topic's messages.
pub(super) fn lock_name(topic: &Topic) -> String {
    format!("{topic:?}")
}

impl<'a> Dispatcher<'a> {
    pub fn new(runtime: &'a Runtime) -> Self {
        Self {
            runtime,
            queue: Vec::new(),
            queued: BTreeSet::new(),
            chain_length: 0,
            chained_deliveries: 0,
            fresh: HashSet::new(),
            fresh_before: Arc::default(),
            outcomes: HashMap::new(),
            reached: HashSet::new(),
        }
    }

    pub fn follow(&mut self, follow_up: FollowUp) {
        self.chained_deliveries += usize::from(!follow_up.topics.is_empty());
        self.fresh.extend(follow_up.sent);
        for topic in follow_up.topics {
            if self.queued.insert(topic.clone()) {
                self.queue.push(topic);
            }
        }
    }

    /// Works the queue off. What is left after the time for one command goes to the next tick.
    pub fn run(&mut self) {
        let runtime = self.runtime;
        let deadline = runtime.environment.uptime().saturating_add(runtime.settings.limits.run_time);
        while !self.queue.is_empty() && runtime.environment.uptime() <= deadline {
            self.chain_length += 1;
            let topics = std::mem::take(&mut self.queue);
            if !runtime.would_share(topics.len()) {
                self.deliver_topics(topics, deadline);
                continue;
            }
            self.queued.clear();
            // Messages with one key are likely to be for one instance, which must get them in the order of sending.
            let by_key = group_by(topics, |topic| match topic {
                Topic::Message(_, key) => key.clone(),
                _ => "".into(),
            });
            self.share(by_key, |helper, topics| helper.deliver_topics(topics, deadline));
        }
        self.chain_length = 0;
    }

    /// Has helpers do `work` side by side, and takes over what follows from it.
    pub fn share<T: Send>(&mut self, items: Vec<T>, work: impl Fn(&mut Dispatcher, T) + Sync) {
        let fresh_before = Arc::new(self.fresh.union(&self.fresh_before).copied().collect::<HashSet<Uuid>>());
        let chained_before = self.chained_deliveries;
        let new_helper = || Dispatcher {
            chain_length: self.chain_length,
            chained_deliveries: chained_before,
            fresh_before: Arc::clone(&fresh_before),
            ..Dispatcher::new(self.runtime)
        };
        for helper in self.runtime.side_by_side(items, new_helper, work) {
            self.chained_deliveries += helper.chained_deliveries - chained_before;
            self.fresh.extend(helper.fresh);
            self.outcomes.extend(helper.outcomes);
            self.reached.extend(helper.reached);
            for topic in helper.queue {
                if self.queued.insert(topic.clone()) {
                    self.queue.push(topic);
                }
            }
        }
    }

    fn deliver_topics(&mut self, topics: Vec<Topic>, deadline: Duration) {
        for topic in topics {
            self.queued.remove(&topic);
            if self.runtime.environment.uptime() <= deadline
                && let Err(error) = self.deliver_topic(&topic)
            {
                tracing::warn!(%error, "a delivery failed, and is left to the next tick");
            }
        }
    }

    fn deliver_topic(&mut self, topic: &Topic) -> Result<()> {
        let runtime = self.runtime;
        let _lock = runtime.locks.lock(lock_name(topic));
        let is_signal = topic.kind() == WaitKind::Signal;
        let mut after = None;
        let mut limit = BATCH;
        loop {
            let messages = runtime.store.messages(topic, after, limit)?;
            let is_last_batch = messages.len() < limit;
            // Many copies of one signal: read them all, so that none waits for a slow one in the batch before.
            if is_signal && !is_last_batch && limit == BATCH && self.chain_length <= 1 && is_one_signal(&messages) {
                limit = SIGNAL_BATCH;
                continue;
            }
            after = messages.last().map(|message| message.id);
            if is_signal && runtime.would_share(messages.len()) {
                self.share(group_by(messages, root_of), |helper, copies| {
                    for copy in &copies {
                        helper.try_to_deliver(copy);
                    }
                });
            } else if messages.iter().any(|message| self.try_to_deliver(message) == Some(Outcome::Buffered)) {
                return Ok(());
            }
            // If the topic is to come round again, the rest waits for that, and counts as further down the chain.
            if is_last_batch || self.queued.contains(topic) {
                return Ok(());
            }
        }
    }

    /// Delivers or drops one message, wherever it lies in its topic.
    pub fn deliver_by_id(&mut self, topic: &Topic, id: Uuid) {
        let _lock = self.runtime.locks.lock(lock_name(topic));
        match self.runtime.store.message(id) {
            Ok(Some(message)) => drop(self.try_to_deliver(&message)),
            Ok(None) => {}
            Err(error) => tracing::warn!(%error, "a delivery failed, and is left to the next tick"),
        }
    }

    /// One recipient's failure must not keep the others from their messages.
    fn try_to_deliver(&mut self, message: &OutboxMessage) -> Option<Outcome> {
        match self.deliver_one(message) {
            Ok(outcome) => {
                self.outcomes.insert(message.id, outcome);
                Some(outcome)
            }
            // That has been logged. The copy waits until its root is restored or ended.
            Err(error) if is_unreadable(&error) => None,
            Err(error) => {
                tracing::warn!(%error, "a delivery failed, and is left to the next tick");
                None
            }
        }
    }

    fn deliver_one(&mut self, message: &OutboxMessage) -> Result<Outcome> {
        let is_delivered = match &message.to {
            Recipient::Anyone => return self.deliver_to_anyone(message),
            Recipient::Root { root, triggers } => self.fire(*root, triggers, message)?,
            Recipient::Start { process, version, node } => {
                let deployments = self.runtime.deployments()?;
                let definition = deployments.catalog.version(process, *version)?;
                match deployments.catalog[definition].find(node) {
                    Some(node) => {
                        self.start(StartNode { definition, node }, &message.values, Claim::Message(message.id))?
                    }
                    None => false,
                }
            }
        };
        if is_delivered { Ok(Outcome::Delivered) } else { self.discard(message) }
    }

    fn deliver_to_anyone(&mut self, message: &OutboxMessage) -> Result<Outcome> {
        let store = &self.runtime.store;
        // Read before the look for a receiver, so that none can have come in time after that look.
        let has_expired = message.expires <= self.runtime.now();
        let mut query = WaitQuery::on(&message.topic, 1);
        let mut has_unreadable_receiver = false;
        while let Some(receiver) = store.waits(&query)?.pop() {
            if has_expired && !self.was_in_time(&receiver, message) {
                break;
            }
            match self.fire(receiver.root, &[receiver.id], message) {
                Ok(true) => return Ok(Outcome::Delivered),
                // Another engine was quicker, with this message or with this receiver.
                Ok(false) if !store.is_in_outbox(message.id)? => return Ok(Outcome::Gone),
                // A receiver that is listed and does not take it would be tried for ever.
                Ok(false) if store.waits(&query)?.pop() == Some(receiver) => {
                    query.after = Some((receiver.due, receiver.id))
                }
                Ok(false) => {}
                Err(error) if is_unreadable(&error) => {
                    has_unreadable_receiver = true;
                    query.after = Some((receiver.due, receiver.id));
                }
                Err(error) => return Err(error),
            }
        }
        let catalog = &self.runtime.deployments()?.catalog;
        if let Some(&start) = starts_for(catalog, &message.topic).first() {
            let values = start_values(&catalog[start.definition], message);
            let has_started = self.start(start, &values, Claim::Message(message.id))?;
            return Ok(if has_started { Outcome::Delivered } else { Outcome::Gone });
        }
        // It is kept for a receiver that cannot be read, until that is restored or ended.
        if has_expired && !has_unreadable_receiver { self.discard(message) } else { Ok(Outcome::Buffered) }
    }

    /// Whether a receiver gets a message whose time to live is over by now.
    fn was_in_time(&self, receiver: &OpenWait, message: &OutboxMessage) -> bool {
        let waiting_since = receiver.due;
        message.was_awaited
            || self.fresh.contains(&message.id)
            || self.fresh_before.contains(&message.id)
            || waiting_since <= message.sent.unix_micros()
            || waiting_since < message.expires.unix_micros()
    }

    fn discard(&self, message: &OutboxMessage) -> Result<Outcome> {
        Ok(if self.runtime.store.discard(message.id)? { Outcome::Dropped } else { Outcome::Gone })
    }

    /// Whether it fired: not if the triggers are no longer armed, or another engine has taken the message.
    fn fire(&mut self, root: InstanceId, triggers: &[Uuid], message: &OutboxMessage) -> Result<bool> {
        let command = Command::Fire { triggers, values: &message.values };
        let preconditions = self.preconditions(Claim::Message(message.id));
        let fired = self.runtime.step(root, &Actor::default(), command, &preconditions, |_, _, _| Ok(()));
        let Some(committed) = unless_late(fired)? else { return Ok(false) };
        self.reached.insert(root);
        self.follow(committed.follow_up);
        Ok(true)
    }

    /// Whether it started an instance: not if another engine has taken the claim.
    pub fn start(&mut self, start: StartNode, values: &Variables, claim: Claim) -> Result<bool> {
        let runtime = self.runtime;
        let started = runtime.create(&self.preconditions(claim), |context| {
            let (root, effects) = core::start_at(context, start.definition, start.node, values, runtime.dice(None));
            Ok(((), root, effects))
        });
        let Some(committed) = unless_late(started)? else { return Ok(false) };
        self.follow(committed.follow_up);
        Ok(true)
    }

    fn preconditions(&self, claim: Claim) -> Preconditions<'static> {
        let multiplies = self.chain_length >= MULTIPLYING_CHAIN && self.chained_deliveries >= MULTIPLYING_DELIVERIES;
        Preconditions {
            files: Vec::new(),
            request: None,
            claim: Some(claim),
            ends_chain: self.chain_length >= LONGEST_CHAIN || multiplies,
        }
    }

    /// What has become of what this round was begun for.
    fn count_deliveries(&self, sent: &[OutboxMessage]) -> Result<Delivery> {
        let mut delivery = Delivery { delivered: 0, buffered: false };
        for message in sent {
            let can_wait = message.expires > message.sent;
            match self.outcomes.get(&message.id) {
                Some(Outcome::Delivered) => delivery.delivered += 1,
                Some(Outcome::Dropped) => {}
                Some(Outcome::Buffered) => delivery.buffered = true,
                None if self.runtime.store.is_in_outbox(message.id)? => {
                    // It lies behind a buffered one, or its delivery failed and a tick will try again.
                    delivery.buffered |= matches!(message.to, Recipient::Anyone) && (can_wait || message.was_awaited);
                }
                // Another engine or thread had it, and drops only what has neither a receiver nor time to wait.
                Some(Outcome::Gone) | None => delivery.delivered += u64::from(message.was_awaited || can_wait),
            }
        }
        Ok(delivery)
    }
}

/// Where messages go by business key, the one that starts an instance gives it that key.
fn start_values<'m>(definition: &Definition, message: &'m OutboxMessage) -> Cow<'m, Variables> {
    let mut values = Cow::Borrowed(&*message.values);
    if let Topic::Message(_, key) = &message.topic
        && !key.is_empty()
        && definition.dialect.is_some_and(Dialect::correlates_by_business_key)
    {
        values.to_mut().push((BUSINESS_KEY.into(), (&**key).into()));
    }
    values
}

fn is_one_signal(copies: &[OutboxMessage]) -> bool {
    copies.iter().all(|copy| copy.sent == copies[0].sent)
}

/// Copies for one root stay in order, and so do those for starts.
fn root_of(copy: &OutboxMessage) -> Option<InstanceId> {
    match copy.to {
        Recipient::Root { root, .. } => Some(root),
        Recipient::Anyone | Recipient::Start { .. } => None,
    }
}

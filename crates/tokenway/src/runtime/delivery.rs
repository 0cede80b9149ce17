//! Delivering: taking messages and signals out of the outbox, to those who wait for them.
//!
//! A sender looks for a subscription after storing its message, and a receiver for a message after storing its
//! subscription, so at least one of two that race sees the other. `tick` delivers what a crash in between has left.

use std::collections::{BTreeSet, HashMap, HashSet, VecDeque};

use tokenway_core::{self as core, Actor, Command, InstanceId, Topic, Variables};
use uuid::Uuid;

use super::outbox::FollowUp;
use super::starts::{StartNode, starts_for};
use super::{Preconditions, Runtime};
use crate::errors::{Result, unless_late};
use crate::receipts::{self, Request, id_in_use};
use crate::store::{Claim, OpenWait, OutboxMessage, Recipient, Written};
use crate::view::Delivery;

/// Instances can answer each other for ever. A chain this long, with no waiting in between, ends in incidents.
pub(super) const LONGEST_CHAIN: usize = 1000;
/// So does a chain that multiplies, once it is this long and this many deliveries have led to more.
const MULTIPLYING_CHAIN: usize = 10;
const MULTIPLYING_DELIVERIES: usize = 10_000;

/// How many messages are read at a time.
const BATCH: usize = 16;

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
    /// Topics to look at, each with the length of the chain of deliveries that led to it.
    queue: VecDeque<(Topic, usize)>,
    queued: BTreeSet<Topic>,
    /// That length for the topic in hand.
    chain_length: usize,
    /// How many deliveries have led to more.
    chained_deliveries: usize,
    /// What was sent in this round. However long the round takes, these have not expired before it gets to them.
    fresh: HashSet<Uuid>,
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
        // It is stored, so a failure from here on is no refusal.
        let found = dispatcher.count_deliveries(&outbox).unwrap_or(expected);
        if found != expected {
            receipts::amend(&*self.store, request, &found);
        }
        Ok(found)
    }

    /// Delivers what a crash has left in the outbox, and drops what has expired.
    pub(super) fn sweep_outbox(&self) -> Result<()> {
        let mut dispatcher = Dispatcher::new(self);
        dispatcher.follow(FollowUp { topics: self.store.deliverable_topics()?, sent: Vec::new() });
        dispatcher.run();

        let now = self.now();
        let mut seen = HashSet::new();
        loop {
            let mut expired = self.store.expired_messages(now, 16 * BATCH)?;
            // What could not be delivered comes again, and is left to the next tick.
            expired.retain(|message| seen.insert(message.id));
            if expired.is_empty() {
                return Ok(());
            }
            for message in &expired {
                let lock = self.lock_topic(&message.topic);
                // It was read without the lock, and a root that is the only copy cannot take a delivery back.
                if self.store.is_in_outbox(message.id)? {
                    dispatcher.try_to_deliver(message);
                }
                drop(lock);
            }
            dispatcher.run();
        }
    }

    /// Within one engine nobody else can then take the topic's messages.
    fn lock_topic(&self, topic: &Topic) -> crate::locks::NamedLock<'_> {
        self.locks.lock(format!("{topic:?}"))
    }
}

impl<'a> Dispatcher<'a> {
    pub fn new(runtime: &'a Runtime) -> Self {
        Self {
            runtime,
            queue: VecDeque::new(),
            queued: BTreeSet::new(),
            chain_length: 0,
            chained_deliveries: 0,
            fresh: HashSet::new(),
            outcomes: HashMap::new(),
            reached: HashSet::new(),
        }
    }

    pub fn follow(&mut self, follow_up: FollowUp) {
        self.chained_deliveries += usize::from(!follow_up.topics.is_empty());
        self.fresh.extend(follow_up.sent);
        for topic in follow_up.topics {
            if self.queued.insert(topic.clone()) {
                self.queue.push_back((topic, self.chain_length + 1));
            }
        }
    }

    /// Works the queue off. What is left after the time for one command goes to the next tick.
    pub fn run(&mut self) {
        let runtime = self.runtime;
        let began = runtime.environment.uptime();
        while let Some((topic, chain_length)) = self.queue.pop_front() {
            self.chain_length = chain_length;
            self.queued.remove(&topic);
            if runtime.elapsed(began) > runtime.settings.limits.run_time {
                runtime.notifier.notify_all();
                return;
            }
            if let Err(error) = self.deliver_topic(&topic) {
                tracing::warn!(%error, "a delivery failed, and is left to the next tick");
            }
        }
        self.chain_length = 0;
    }

    fn deliver_topic(&mut self, topic: &Topic) -> Result<()> {
        let _lock = self.runtime.lock_topic(topic);
        let mut after = None;
        loop {
            let messages = self.runtime.store.messages(topic, after, BATCH)?;
            for message in &messages {
                after = Some(message.id);
                if self.try_to_deliver(message) == Some(Outcome::Buffered) {
                    return Ok(());
                }
            }
            // If the topic is to come round again, the rest waits for that, and counts as further down the chain.
            if messages.len() < BATCH || self.queued.contains(topic) {
                return Ok(());
            }
        }
    }

    /// One recipient's failure must not keep the others from their messages.
    fn try_to_deliver(&mut self, message: &OutboxMessage) -> Option<Outcome> {
        match self.deliver_one(message) {
            Ok(outcome) => {
                self.outcomes.insert(message.id, outcome);
                Some(outcome)
            }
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
        while let Some(receiver) = store.first_wait(&message.topic)? {
            if has_expired && !self.was_in_time(&receiver, message) {
                break;
            }
            if self.fire(receiver.root, &[receiver.id], message)? {
                return Ok(Outcome::Delivered);
            }
            // Another engine was quicker, with this message or with this receiver.
            if !store.is_in_outbox(message.id)? {
                return Ok(Outcome::Gone);
            }
            if store.first_wait(&message.topic)? == Some(receiver) {
                return Ok(Outcome::Buffered);
            }
        }
        if let Some(&start) = starts_for(&self.runtime.deployments()?.catalog, &message.topic).first() {
            let has_started = self.start(start, &message.values, Claim::Message(message.id))?;
            return Ok(if has_started { Outcome::Delivered } else { Outcome::Gone });
        }
        if has_expired { self.discard(message) } else { Ok(Outcome::Buffered) }
    }

    /// Whether a receiver gets a message whose time to live is over by now.
    fn was_in_time(&self, receiver: &OpenWait, message: &OutboxMessage) -> bool {
        let waiting_since = receiver.due;
        message.was_awaited
            || self.fresh.contains(&message.id)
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

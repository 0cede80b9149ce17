//! Messages and signals: everything that crosses from one root to another.
//!
//! A letter is stored in its sender's transaction, and deleted in its receiver's. A sender looks for a receiver
//! after storing its letter, and a receiver for a letter after storing its subscription, so at least one of two
//! that race sees the other. `tick` delivers what a crash in between has left.

use std::collections::{BTreeMap, BTreeSet, VecDeque};
use std::time::Instant;

use tokenway_core::{self as core, Catalog, Command, DefIx, Sent, TIME_TO_LIVE, Topic, Variables};
use tokenway_model::{NodeIx, Trigger};
use uuid::Uuid;

use super::requests::{receipt, repeated};
use super::transaction::Terms;
use super::{Engine, unless_late};
use crate::store::{Address, Claim, Letter, Store, WaitQuery, Written};
use crate::{Delivery, InstanceId, Message, Result, Signal, Timestamp, Values};

/// Instances can answer each other for ever. A chain this long, with no waiting in between, ends in incidents.
pub(super) const LONGEST_CHAIN: usize = 1000;
/// So does a chain that multiplies, once it has this many links and this many letters.
const MULTIPLYING_CHAIN: (usize, usize) = (10, 10_000);

#[derive(Default)]
pub(super) struct Routed {
    /// Roots that got a letter.
    pub reached: Vec<InstanceId>,
    dropped: Vec<Uuid>,
    /// Each with the number of deliveries that led to it.
    pending: VecDeque<(Topic, usize)>,
    is_pending: BTreeSet<Topic>,
    /// That number for the topic in hand.
    links: usize,
    /// How many deliveries have led to more mail.
    answers: usize,
}

/// The top-level starts with triggers, of the latest versions.
pub(super) fn triggered_starts(catalog: &Catalog) -> impl Iterator<Item = (DefIx, NodeIx, &Trigger)> {
    let latest = catalog.keys().filter_map(|key| catalog.latest(key).ok()).filter(|&ix| catalog[ix].startable);
    latest.flat_map(move |ix| {
        catalog[ix]
            .top
            .triggered_starts
            .iter()
            .filter_map(move |&node| Some((ix, node, &catalog[ix][node].event()?.trigger)))
    })
}

fn starts_for<'a>(catalog: &'a Catalog, topic: &'a Topic) -> impl Iterator<Item = (DefIx, NodeIx)> + 'a {
    let takes = move |trigger: &Trigger| match (trigger, topic) {
        (Trigger::Signal(taken), Topic::Signal(name)) => taken == name,
        (Trigger::Message { name: taken, key: wanted }, Topic::Message(name, key)) => {
            // Before an instance exists, only a literal key can mean anything.
            taken == name
                && wanted.as_ref().and_then(|wanted| wanted.literal()).is_none_or(|wanted| wanted.to_string() == **key)
        }
        _ => false,
    };
    triggered_starts(catalog).filter(move |(_, _, trigger)| takes(trigger)).map(|(ix, node, _)| (ix, node))
}

/// A message is one letter. A signal is one for each root that waits for it now, and for each start.
pub(super) fn address(
    store: &dyn Store,
    catalog: &Catalog,
    now: Timestamp,
    sender: Option<InstanceId>,
    sent: Sent,
) -> Result<Vec<Letter>> {
    let Sent { topic, values, expires } = sent;
    let letter = |to: Address, expires: Timestamp| Letter {
        id: Uuid::now_v7(),
        topic: topic.clone(),
        to,
        sent: now,
        expires,
        values: values.clone(),
    };
    if matches!(topic, Topic::Message(..)) {
        // With a start to take it, it has nothing to wait for; and `tick` looks at what has expired.
        return Ok(vec![letter(
            Address::Anyone,
            if starts_for(catalog, &topic).next().is_some() { now } else { expires },
        )]);
    }
    let mut listeners: BTreeMap<InstanceId, Vec<Uuid>> = BTreeMap::new();
    for found in store.waits(&WaitQuery::on(&topic, usize::MAX))?.into_iter().filter(|found| Some(found.root) != sender)
    {
        listeners.entry(found.root).or_default().push(found.id);
    }
    let roots = listeners.into_iter().map(|(root, triggers)| Address::Root { root, triggers });
    let starts = starts_for(catalog, &topic).map(|(ix, node)| Address::Start {
        process: catalog[ix].key.clone(),
        version: catalog.deployed(ix).version,
        node: catalog[ix][node].id.clone(),
    });
    Ok(roots.chain(starts).map(|to| letter(to, now)).collect())
}

impl Engine {
    /// Sends a message to the receiver with its name and key that has waited longest, or else to a message start.
    /// With neither, it waits for a receiver until its time to live is over. For the operator and workers.
    #[tracing::instrument(level = "debug", skip_all, fields(name = ?request.name))]
    pub fn message(&self, request: Message) -> Result<Delivery> {
        let topic = Topic::Message(request.name.into(), request.key.into());
        self.send(topic, &request.values, request.ttl.unwrap_or(TIME_TO_LIVE))
    }

    /// Sends a signal to all that wait for it now, and to every signal start. For the operator and workers.
    #[tracing::instrument(level = "debug", skip_all, fields(name = ?request.name))]
    pub fn signal(&self, request: Signal) -> Result<Delivery> {
        self.send(Topic::Signal(request.name.into()), &request.values, TIME_TO_LIVE)
    }

    fn send(&self, topic: Topic, values: &Values, ttl: std::time::Duration) -> Result<Delivery> {
        self.require_worker("send messages and signals")?;
        core::check_submission(values, &self.shared.settings.limits)?;
        self.once(&(&topic, values, ttl), |request| {
            let (store, known, now) = (&*self.shared.store, self.known()?, self.now());
            let sent = Sent { topic: topic.clone(), values: core::variables(values), expires: now.saturating_add(ttl) };
            let letters = address(store, &known.catalog, now, None, sent)?;
            let message = letters.first().filter(|letter| matches!(letter.to, Address::Anyone)).map(|letter| letter.id);
            let has_taker = || {
                Ok::<_, crate::Error>(
                    !store.waits(&WaitQuery::on(&topic, 1))?.is_empty()
                        || starts_for(&known.catalog, &topic).next().is_some(),
                )
            };
            let expected = match message {
                Some(_) if !has_taker()? => Delivery { delivered: 0, buffered: !ttl.is_zero() },
                _ => Delivery { delivered: letters.len() as u64, buffered: false },
            };
            if store.post(letters, receipt(request, &expected)?)? != Written::Done {
                return Err(repeated());
            }
            let routed = self.route(vec![topic.clone()]);
            let Some(id) = message else { return Ok(expected) };
            // It is stored, so a failure from here on is no refusal.
            let just_before = Uuid::from_u128(id.as_u128() - 1);
            let Ok(rest) = store.letters(&topic, Some(just_before), 1) else { return Ok(expected) };
            let buffered = rest.first().is_some_and(|letter| letter.id == id);
            let found = Delivery { delivered: u64::from(!buffered && !routed.dropped.contains(&id)), buffered };
            Ok(if found == expected { found } else { self.amend(request, found) })
        })
    }

    /// Delivers what can be delivered on these topics, and on those that the deliveries touch in turn.
    pub(super) fn route(&self, topics: Vec<Topic>) -> Routed {
        let mut routed = Routed::default();
        routed.follow(topics);
        let mut began = None;
        while let Some((topic, links)) = routed.pending.pop_front() {
            routed.links = links;
            routed.is_pending.remove(&topic);
            let began = *began.get_or_insert_with(Instant::now);
            if began.elapsed() > self.shared.settings.limits.run_time {
                self.shared.wake.all();
                break;
            }
            if let Err(error) = self.route_topic(&topic, &mut routed) {
                tracing::warn!(%error, "a delivery failed, and is left to the next tick");
            }
        }
        routed
    }

    fn route_topic(&self, topic: &Topic, routed: &mut Routed) -> Result<()> {
        // Within one engine nobody else can then take a letter, which the memory store relies on.
        let _turn = self.shared.turns.take(format!("{topic:?}"));
        let (mut after, mut failure) = (None, Ok(()));
        loop {
            let letters = self.shared.store.letters(topic, after, 16)?;
            for letter in &letters {
                after = Some(letter.id);
                match self.deliver(letter, routed) {
                    Ok(true) => {}
                    Ok(false) => return failure,
                    Err(error) => failure = Err(error),
                }
            }
            // If the topic is to come round again, the rest waits for that, and counts as a link further on.
            if letters.len() < 16 || routed.is_pending.contains(topic) {
                return failure;
            }
        }
    }

    /// Whether the letter is gone. If not, no later one of its topic has a receiver either.
    fn deliver(&self, letter: &Letter, routed: &mut Routed) -> Result<bool> {
        let Letter { id, topic, values, .. } = letter;
        let delivered = match &letter.to {
            Address::Root { root, triggers } => self.hand_to(*root, triggers, letter, routed)?,
            Address::Start { process, version, node } => {
                let known = self.known()?;
                let ix = known.catalog.version(process, *version)?;
                let start = known.catalog[ix]
                    .find(node)
                    .map(|node| self.start_at(ix, node, values, Claim::Letter(*id), routed));
                start.transpose()?.unwrap_or(false)
            }
            Address::Anyone => loop {
                let in_time = |since: i64| since <= letter.sent.unix_micros() || since < letter.expires.unix_micros();
                let receiver =
                    self.shared.store.waits(&WaitQuery::on(topic, 1))?.pop().filter(|found| in_time(found.due));
                let Some(receiver) = receiver else {
                    match starts_for(&self.known()?.catalog, topic).next() {
                        Some((ix, node)) => break self.start_at(ix, node, values, Claim::Letter(*id), routed)?,
                        None if letter.expires > self.now() => return Ok(false),
                        None => {
                            routed.dropped.push(*id);
                            break false;
                        }
                    }
                };
                if self.hand_to(receiver.root, &[receiver.id], letter, routed)? {
                    break true;
                }
                // Another engine was quicker, with this receiver or with this letter.
                if self.shared.store.waits(&WaitQuery::on(topic, 1))?.pop() == Some(receiver) {
                    return Ok(true);
                }
            },
        };
        if !delivered {
            self.shared.store.discard(*id)?;
        }
        Ok(true)
    }

    fn hand_to(&self, root: InstanceId, triggers: &[Uuid], letter: &Letter, routed: &mut Routed) -> Result<bool> {
        let command = Command::Fire { triggers, values: &letter.values };
        let terms = routed.terms(Claim::Letter(letter.id));
        let Some(((), topics)) = unless_late(self.step(root, command, &terms, |_, _, _| Ok(())))? else {
            return Ok(false);
        };
        routed.reached.push(root);
        routed.follow(topics);
        Ok(true)
    }

    /// Whether it started: not if another engine has taken the claim.
    pub(super) fn start_at(
        &self,
        definition: DefIx,
        node: NodeIx,
        values: &Variables,
        claim: Claim,
        routed: &mut Routed,
    ) -> Result<bool> {
        let created = self.create(&routed.terms(claim), |context| {
            let (root, effects) = core::start_at(context, definition, node, values, self.dice(None));
            Ok(((), root, effects))
        });
        Ok(unless_late(created)?.map(|((), topics)| routed.follow(topics)).is_some())
    }
}

impl Routed {
    fn terms(&self, claim: Claim) -> Terms<'static> {
        let multiplies = self.links >= MULTIPLYING_CHAIN.0 && self.answers >= MULTIPLYING_CHAIN.1;
        Terms { request: None, claim: Some(claim), halts: self.links >= LONGEST_CHAIN || multiplies }
    }

    fn follow(&mut self, topics: Vec<Topic>) {
        self.answers += usize::from(!topics.is_empty());
        let new = topics.into_iter().filter(|topic| self.is_pending.insert(topic.clone()));
        self.pending.extend(new.map(|topic| (topic, self.links + 1)));
    }

    pub(super) fn into_pending(self) -> Vec<Topic> {
        self.pending.into_iter().map(|(topic, _)| topic).collect()
    }
}

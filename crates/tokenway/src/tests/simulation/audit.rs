//! What must hold once the faults are over.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

use tokenway_core::Topic;
use tokenway_generator::{JOBS, MESSAGES, SIGNALS};

use super::client::send;
use super::ledger::{Answer, Entry, Order};
use super::monitor::{Direct, whole_outbox};
use super::world::World;
use crate::store::memory::Memory;
use crate::store::{InstanceStore, OutboxStore, TaskList, TaskStore, WaitQuery, WaitStore};
use crate::{Engine, Event, EventKind, Instance, InstanceQuery};

/// The period of `heartbeat.yaml`, in microseconds.
const HEARTBEAT: i64 = 300_000_000;

pub fn audit(world: &World, observer: &Engine, engines: &[Engine]) {
    let store = world.store.shared(Arc::new(Direct));
    if world.fault_rate == 0.0 {
        assert_eq!(store.deliverable_topics().unwrap(), [], "a sender and a receiver have missed each other");
    }
    let unanswered = world.ledger.lock().unanswered();
    for place in unanswered {
        send(world, observer, place).unwrap();
    }
    let before_tick = world.true_time();
    let tick = observer.tick().unwrap();
    assert_eq!(store.deliverable_topics().unwrap(), [], "a tick has left a message and its receiver waiting");
    if tick.fired == 0 {
        assert!(tick.next_due.is_none_or(|due| due.unix_micros() > before_tick), "a tick has left a timer that is due");
    }

    let instances = observer.instances(InstanceQuery::new()).unwrap();
    let roots: Vec<&Instance> = instances.iter().filter(|instance| instance.parent.is_none()).collect();
    let events: Vec<Event> = roots.iter().flat_map(|root| observer.history(root.id).unwrap()).collect();
    check_orders(world, &store, &events);
    check_timers(observer, &roots, &events);
    check_indexes(world, &store);
    for root in roots {
        let stored = observer.tokens(root.id).unwrap();
        for engine in engines {
            let places = |tokens: &[crate::Token]| {
                tokens.iter().map(|token| (token.id, token.since, token.task)).collect::<Vec<_>>()
            };
            assert_eq!(places(&engine.tokens(root.id).unwrap()), places(&stored), "a cache differs from the store");
        }
    }
}

/// Each order has had its effect once if it was acknowledged, and never if it was refused.
fn check_orders(world: &World, store: &Memory, events: &[Event]) {
    let monitor = world.monitor.lock();
    let outbox = whole_outbox(store);
    let mut completed_tasks = BTreeSet::new();
    let mut finished_jobs = BTreeSet::new();
    for entry in &world.ledger.lock().entries {
        let Entry { serial, order, answers, .. } = entry;
        let expected = usize::from(!answers.is_empty());
        // Only the count of a message's deliveries may have risen between two answers.
        let is_same = |pair: &[Answer]| pair[0] == pair[1] || matches!(pair[0], Answer::Sent { .. });
        assert!(answers.windows(2).all(is_same), "a repeat got another answer: {entry:?}");
        let has_serial =
            |event: &&Event| event.values.get("number").and_then(|number| number.as_i64()) == Some(*serial);
        let traces = events.iter().filter(has_serial).count();
        let repairs = events.iter().filter(|event| event.reason == Some(serial.to_string())).count();
        match order {
            Order::Move(_) => assert_eq!(repairs, expected, "{entry:?}"),
            // A batch that was cut short has migrated some that its repeat does not list.
            Order::Migrate(_) => {
                assert!(matches!(answers[..], [Answer::Migrated { count }, ..] if count <= repairs), "{entry:?}");
            }
            Order::RetryAll => {
                assert!(matches!(answers[..], [Answer::Retried { count }, ..] if count <= repairs), "{entry:?}");
            }
            Order::Start(_) | Order::Retry(_) | Order::Refresh(_) => assert_eq!(traces, expected, "{entry:?}"),
            Order::FinishJob { job, .. } => {
                assert_eq!(traces, expected, "{entry:?}");
                assert!(expected == 0 || finished_jobs.insert(*job), "a job was finished twice: {entry:?}");
            }
            Order::Complete { task, user } if expected == 1 => {
                assert!(completed_tasks.insert(*task), "two were told that they completed a task: {entry:?}");
                let doers: Vec<_> =
                    completions(events).filter(|it| it.task == Some(*task)).map(|it| &it.user).collect();
                assert_eq!(doers, [&Some(user.clone())], "{entry:?}");
            }
            Order::Message(_) => {
                assert_eq!(monitor.posted.get(serial).copied().unwrap_or(0), expected, "{entry:?}");
                let is_this =
                    |values| tokenway_core::find(values, "number").and_then(|it| it.as_i64()) == Some(*serial);
                let buffered = outbox.iter().filter(|message| is_this(&message.values)).count();
                let dropped = monitor.dropped.iter().filter(|&dropped| dropped == serial).count();
                assert_eq!(traces + buffered + dropped, expected, "{entry:?}");
            }
            Order::Signal(_) => {
                let takers: Vec<_> = events.iter().filter(has_serial).map(|event| event.token).collect();
                assert_eq!(takers.len(), takers.iter().collect::<BTreeSet<_>>().len(), "{entry:?}");
            }
            Order::Complete { .. } | Order::Claim { .. } | Order::FailJob(_) | Order::Cancel(_) => {}
        }
    }
    assert_eq!(completions(events).count(), completed_tasks.len(), "a task was completed, and nobody was told so");
}

fn completions(events: &[Event]) -> impl Iterator<Item = &Event> {
    events.iter().filter(|event| event.event == EventKind::NodeCompleted && event.task.is_some())
}

/// A timer that repeats fires at most once in a period, and no more often than it should.
fn check_timers(observer: &Engine, roots: &[&Instance], events: &[Event]) {
    let catalog = &observer.runtime.cached_deployments().catalog;
    let deployed_at = catalog.newest("heartbeat").unwrap().at.unix_micros();
    let beats = roots.iter().filter(|root| root.process == "heartbeat").count();
    let schedule = observer.runtime.store.schedule("heartbeat beat 1").unwrap();
    assert_eq!(beats as i64, schedule.as_ref().map_or(0, |schedule| schedule.fired));
    if let Some(next) = schedule.and_then(|schedule| schedule.timer) {
        let elapsed = next.due.unix_micros() - deployed_at;
        assert!(
            elapsed % HEARTBEAT == 0 && (beats as i64) < elapsed / HEARTBEAT,
            "the timer start has fired too often"
        );
    }

    let mut nags = BTreeMap::new();
    for event in events.iter().filter(|event| event.node.as_deref() == Some("nag")) {
        *nags.entry(event.instance).or_insert(0) += 1;
    }
    assert!(nags.values().all(|&count| count <= 3), "a boundary timer has fired too often");
}

/// The store's indexes hold just what the stored tokens wait for.
fn check_indexes(world: &World, store: &Memory) {
    let mut recounted = BTreeSet::new();
    for (&id, watched) in &world.monitor.lock().running {
        assert_eq!(store.history(id, 0, usize::MAX).unwrap().len() as u64, watched.history_length);
        recounted.extend(watched.root.recount_waits().into_iter().map(|wait| (wait.topic, wait.due, wait.id, id)));
    }
    let mut topics = BTreeSet::from([Topic::Timer, Topic::Incident]);
    topics.extend(JOBS.map(|job| Topic::Job(job.into())));
    topics.extend(SIGNALS.map(|name| Topic::Signal(name.into())));
    for (name, key) in MESSAGES.into_iter().chain([("item", Some("a")), ("item", Some("b"))]) {
        topics.insert(Topic::Message(name.into(), key.unwrap_or_default().into()));
    }
    let mut indexed = BTreeSet::new();
    for topic in topics {
        let waits = store.waits(&WaitQuery::on(&topic, usize::MAX)).unwrap();
        indexed.extend(waits.into_iter().map(|wait| (topic.clone(), wait.due, wait.id, wait.root)));
    }
    for task in store.tasks(&TaskList::All, &Default::default(), None, usize::MAX).unwrap() {
        indexed.insert((task.audience.topic(), 0, task.id.into(), task.root));
    }
    assert_eq!(indexed, recounted);
}

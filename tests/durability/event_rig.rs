//! What the tests of events and jobs share: small processes, and two engines on one store with one movable clock.

use std::sync::Arc;
use std::sync::atomic::{AtomicI64, Ordering};

use tokenway::*;
use tokenway_tests::stores::Store;

use crate::on_each_store;

const PROCESSES: [&str; 5] = [
    "
process: nap
nodes:
  start: { type: start, next: sleep }
  sleep: { type: catch, after: 1h, next: done }
  done: { type: end }
",
    "
process: nag
nodes:
  start: { type: start, next: wait }
  wait: { type: user_task, boundary: { hourly: { every: 1h, interrupt: false, next: remind } }, next: done }
  remind: { type: task, next: done }
  done: { type: end }
",
    "
process: charge
variables: { amount: 0, receipt: 0 }
nodes:
  start: { type: start, next: pay }
  pay:
    type: service_task
    job: pay
    input: { amount: amount }
    retries: 1
    backoff: 0s
    boundary: { declined: { error: DECLINED, next: unpaid } }
    next: done
  unpaid: { type: end }
  done: { type: end }
",
    // It goes on listening, so that a second delivery would show.
    "
process: inbox
variables: { order: 0, number: 0, got: [] }
nodes:
  start: { type: start, next: prepare }
  prepare: { type: user_task, next: receive }
  receive: { type: catch, message: letter, key: '${order}', next: note }
  note: { type: script_task, script: got.push(number);, next: receive }
",
    "
process: listener
variables: { number: 0, got: [] }
nodes:
  start: { type: start, next: hear }
  hear: { type: catch, signal: bell, next: note }
  note: { type: script_task, script: got.push(number);, next: hear }
",
];

/// Starts itself, so it is loaded only where it is wanted.
pub const HOURLY: &str = "
process: hourly
nodes:
  start: { type: start, every: 1h, next: done }
  done: { type: end }
";

pub fn minute(minutes: i64) -> Timestamp {
    Timestamp::from_unix_micros(minutes * 60_000_000)
}

#[derive(Clone, Default)]
pub struct Clock(Arc<AtomicI64>);

impl Clock {
    pub fn set_minute(&self, minutes: i64) {
        self.0.store(minutes, Ordering::SeqCst);
    }

    pub fn builder(&self) -> Builder {
        let minutes = self.0.clone();
        Engine::builder().clock(move || minute(minutes.load(Ordering::SeqCst)))
    }
}

pub struct Rig {
    /// In memory they are the same engine.
    pub engines: [Engine; 2],
    pub clock: Clock,
}

impl Rig {
    pub fn new(store: &Store) -> Self {
        let clock = Clock::default();
        let engines = [(); 2].map(|()| store.open(clock.builder()).unwrap());
        engines[0].deploy(PROCESSES.iter().fold(Deploy::new(), |deploy, text| deploy.text("events", *text))).unwrap();
        Self { engines, clock }
    }

    pub fn start(&self, start: Start) -> InstanceId {
        self.engines[0].start(start).unwrap().id
    }

    /// The numbers that an `inbox` or a `listener` has received, in order.
    pub fn got(&self, id: InstanceId) -> Vec<i64> {
        let instance = self.engines[0].instance(id).unwrap();
        instance.variables["got"].as_list().unwrap().iter().map(|number| number.as_i64().unwrap()).collect()
    }
}

pub fn on_each_rig(check: impl Fn(&Rig, &Engine)) {
    on_each_store(|store| {
        let rig = Rig::new(store);
        check(&rig, &rig.engines[0]);
    });
}

pub fn letter(order: i64, number: i64) -> Message {
    Message::new("letter").key(order.to_string()).set("number", number)
}

pub fn bell(number: i64) -> Signal {
    Signal::new("bell").set("number", number)
}

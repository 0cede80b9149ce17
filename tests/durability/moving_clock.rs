//! Messages and timer starts on clocks that move, and that differ between engines.

use std::sync::Arc;
use std::sync::atomic::{AtomicI64, Ordering};
use std::time::Duration;

use tokenway::*;
use tokenway_tests::stores::{Kind, Store};

use crate::background::wait_until_settled;
use crate::times_run;

const COLLECT: &str = include_str!("processes/collect.yaml");
const SEND: &str = include_str!("processes/send.yaml");
const HOUR: i64 = 3_600_000_000;

/// Advances by a microsecond at every reading.
#[derive(Clone, Default)]
struct Clock(Arc<AtomicI64>);

impl Clock {
    fn builder(&self, ahead: i64) -> Builder {
        let time = self.0.clone();
        Engine::builder().clock(move || Timestamp::from_unix_micros(time.fetch_add(1, Ordering::SeqCst) + ahead))
    }

    fn pass(&self, hours: i64) {
        self.0.fetch_add(hours * HOUR, Ordering::SeqCst);
    }
}

fn seen(engine: &Engine) -> Vec<i64> {
    let collectors = engine.instances(InstanceQuery::new().process("collect")).unwrap();
    collectors.iter().map(|instance| instance.variables["seen"].as_i64().unwrap()).collect()
}

#[test]
fn a_burst_of_messages_reaches_the_instance_that_waits_or_that_the_first_has_started() {
    for kind in Kind::all() {
        for (is_started, expected) in [(true, 3), (false, 2)] {
            let store = Store::new(kind);
            let engine = store.engine();
            engine.deploy(Deploy::new().text("collect", COLLECT).text("send", SEND)).unwrap();
            if is_started {
                engine.message(Message::new("item")).unwrap();
            }
            engine.start(Start::new("send")).unwrap();
            assert_eq!(seen(&engine), [expected], "{kind:?}");
        }
    }
}

#[test]
fn a_waiting_receiver_gets_messages_with_no_time_to_live_from_a_clock_that_is_behind() {
    for kind in Kind::all() {
        let (store, clock) = (Store::new(kind), Clock::default());
        let receiver = store.open(clock.builder(HOUR)).unwrap();
        let sender = store.open(clock.builder(0)).unwrap();
        let collect = COLLECT.replace("type: start, message: item", "type: start");
        let send = SEND.replace("message: item", "message: item, ttl: 0s");
        receiver.deploy(Deploy::new().text("collect", collect).text("send", send)).unwrap();

        let unheard = sender.message(Message::new("item").ttl(Duration::ZERO)).unwrap();
        assert_eq!((unheard.delivered, unheard.buffered), (0, false));
        receiver.start(Start::new("collect")).unwrap();
        sender.start(Start::new("send")).unwrap();
        assert_eq!(sender.message(Message::new("item").ttl(Duration::ZERO)).unwrap().delivered, 1);
        assert_eq!(seen(&sender), [4], "{kind:?}");
    }
}

#[test]
fn an_expired_message_behind_a_buffered_one_is_not_delivered() {
    for kind in Kind::all() {
        let (store, clock) = (Store::new(kind), Clock::default());
        let engine = store.open(clock.builder(0)).unwrap();
        engine.load_str(&COLLECT.replace("type: start, message: item", "type: start")).unwrap();
        for (hours, is_buffered) in [(5, true), (0, false), (1, true), (5, true)] {
            let delivery = engine.message(Message::new("item").ttl(Duration::from_secs(hours * 3600))).unwrap();
            assert_eq!((delivery.delivered, delivery.buffered), (0, is_buffered), "{kind:?}");
        }
        clock.pass(2);
        engine.start(Start::new("collect")).unwrap();
        assert_eq!(seen(&engine), [2], "{kind:?}");
    }
}

#[test]
fn a_signal_counts_the_instances_that_got_it() {
    let nodes = "{ a: { type: start, next: b }, b: { type: catch, signal: go, next: c }, c: { type: end } }";
    for kind in Kind::durable() {
        let store = Store::new(kind);
        let other = store.engine();
        other.load_str(&format!("{{ process: listen, nodes: {nodes} }}")).unwrap();
        let ids = [(); 2].map(|()| other.start(Start::new("listen")).unwrap().id);
        // The first reading is for addressing the copies, and the second for delivering the first of them.
        let (readings, rival) = (AtomicI64::new(0), other.clone());
        let clock = move || {
            if readings.fetch_add(1, Ordering::SeqCst) == 1 {
                rival.cancel(ids[1]).unwrap();
            }
            Timestamp::now()
        };
        let engine = store.open(Engine::builder().clock(clock)).unwrap();
        assert_eq!(engine.signal(Signal::new("go")).unwrap().delivered, 1, "{kind:?}");
        assert_eq!(ids.map(|id| other.instance(id).unwrap().status), [Status::Completed, Status::Cancelled]);
    }
}

fn endless_naps(timer: &str) -> String {
    format!(
        "{{ process: naps, nodes: {{ go: {{ type: start, next: nap }}, nap: {{ type: catch, {timer}, next: nap }} }} }}"
    )
}

#[test]
fn an_endless_chain_of_due_timers_is_an_incident_whoever_fires_them() {
    for timer in ["after: 0s", "at: 1970-01-01"] {
        let (store, clock) = (Store::new(Kind::Sqlite), Clock::default());
        let engines = [(); 2].map(|()| store.open(clock.builder(0)).unwrap());
        engines[0].load_str(&endless_naps(timer)).unwrap();
        let id = engines[0].start(Start::new("naps")).unwrap().id;
        for engine in engines.iter().cycle().take(990) {
            assert_eq!(engine.tick().unwrap().fired, 1);
        }
        let _timers = engines[0].timer_thread();
        let stopped = wait_until_settled(&engines[0], id);
        assert_eq!(stopped.incidents[0].kind, IncidentKind::Limit, "{timer}");
        assert_eq!(times_run(&engines[0], id, "nap"), 1000, "{timer}");
    }
}

#[test]
fn timers_that_were_waited_for_are_no_chain_however_late_they_fire() {
    let clock = Clock::default();
    let engine = Store::new(Kind::Memory).open(clock.builder(0)).unwrap();
    engine.load_str(&endless_naps("after: 1ms")).unwrap();
    let id = engine.start(Start::new("naps")).unwrap().id;
    for _ in 0..1100 {
        clock.pass(1);
        engine.tick().unwrap();
    }
    assert_eq!(times_run(&engine, id, "nap"), 1100);
}

/// Deploys a changed file each day for a week, with that day's timer, and gives the days on which it started.
fn days_started(kind: Kind, timer_of_day: impl Fn(i64) -> &'static str) -> Vec<i64> {
    let (store, clock) = (Store::new(kind), Clock::default());
    for day in 0..7 {
        let engine = store.open(clock.builder(0)).unwrap();
        let nodes = format!("{{ go: {{ type: start, {}, next: done }}, done: {{ type: end }} }}", timer_of_day(day));
        engine.load_str(&format!("{{ process: report, name: Day {day}, nodes: {nodes} }}")).unwrap();
        // No tick comes just before the next deployment.
        for _ in 0..4 {
            engine.tick().unwrap();
            clock.pass(6);
        }
    }
    let instances = store.engine().instances(InstanceQuery::new()).unwrap();
    instances.iter().map(|instance| instance.started_at.unix_micros() / (24 * HOUR)).collect()
}

#[test]
fn a_timer_start_keeps_counting_while_deployments_leave_it_as_it_is() {
    for kind in Kind::all() {
        assert_eq!(days_started(kind, |_| "every: 2d"), [2, 4, 6], "{kind:?}");
        // One that changes counts from that deployment, and so does one that was over by then.
        assert_eq!(days_started(kind, |day| if day < 3 { "every: 2d" } else { "every: 3d" }), [2, 6], "{kind:?}");
        assert_eq!(days_started(kind, |_| "after: 24h"), [1, 2, 3, 4, 5, 6], "{kind:?}");
        assert_eq!(days_started(kind, |_| "after: 60h"), [2, 5], "{kind:?}");
        assert_eq!(days_started(kind, |_| "every: 42h, times: 2"), [1, 3, 5], "{kind:?}");
    }
}

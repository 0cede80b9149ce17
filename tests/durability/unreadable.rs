//! One instance that cannot be read stops no other, is reported, and can be ended.

use serde_json::json;
use tokenway::*;
use tokenway_tests::Sandbox;
use tokenway_tests::stores::{Kind, Store};

use crate::background::wait_until_settled;
use crate::{ERRAND, code, complete_first, instance_ids, open_tasks, times_run};

/// Waits for everything at once, with more jobs than a worker looks at in one go.
const BUSY: &str = "
process: busy
variables: { note: '' }
nodes:
  start: { type: start, next: fork }
  fork: { type: parallel_gateway, next: [ask, work, nap, mail, bell, child] }
  ask: { type: user_task, next: done }
  work: { type: service_task, job: work, each: { in: 0..40 }, next: done }
  nap: { type: catch, after: 1ms, next: done }
  mail: { type: catch, message: mail, next: done }
  bell: { type: catch, signal: bell, next: done }
  child: { type: call, process: inner, next: done }
  done: { type: end }
";
const INNER: &str =
    "{ process: inner, nodes: { a: { type: start, next: b }, b: { type: user_task, next: c }, c: { type: end } } }";

/// Each damages the instance whose note is `victim`, which alone runs on version 1 of `busy`.
const DAMAGES: &[&str] = &[
    "UPDATE tokenway_patches SET state = 'not JSON' WHERE state LIKE '%victim%'",
    "UPDATE tokenway_patches SET state = replace(state, '\"ask\"', '\"gone\"') WHERE state LIKE '%victim%'",
    "DELETE FROM tokenway_patches WHERE state LIKE '%victim%'",
    "DELETE FROM tokenway_roots WHERE id IN (SELECT id FROM tokenway_instances WHERE business_key = 'victim')",
    "UPDATE tokenway_definitions SET source = '{' WHERE process = 'busy' AND version = 1",
    "UPDATE tokenway_patches SET state = '' WHERE state LIKE '%victim%';
    UPDATE tokenway_instances SET record = '' WHERE business_key = 'victim'",
];

/// The victim, and a healthy instance that started after it.
fn two_instances(store: &Store) -> (InstanceId, InstanceId) {
    let engine = store.engine();
    engine.deploy(Deploy::new().text("busy", BUSY).text("inner", INNER)).unwrap();
    let victim = engine.start(Start::new("busy").key("victim").set("note", "victim")).unwrap().id;
    engine.load_str(&format!("{BUSY}# changed")).unwrap();
    let healthy = engine.start(Start::new("busy")).unwrap().id;
    std::thread::sleep(std::time::Duration::from_millis(2));
    (victim, healthy)
}

#[test]
fn the_others_go_on_and_it_is_listed_until_it_is_cancelled_by_force() {
    for (kind, damage) in Kind::durable().into_iter().flat_map(|kind| DAMAGES.iter().map(move |damage| (kind, damage)))
    {
        println!("on {kind:?}: {damage}");
        let store = Store::new(kind);
        let (victim, healthy) = two_instances(&store);
        store.execute(damage);
        let engine = store.engine();

        assert_eq!(engine.take_jobs(TakeJobs::new("work")).unwrap()[0].instance, healthy);
        assert_eq!(engine.as_user("anna").tasks(TaskQuery::new()).unwrap().len(), 2);
        assert_eq!(engine.tick().map(|tick| (tick.fired, tick.next_due)).unwrap(), (1, None));
        assert_eq!(engine.message(Message::new("mail")).unwrap().delivered, 1);
        assert_eq!(engine.signal(Signal::new("bell")).unwrap().delivered, 1);
        assert_eq!(["nap", "mail", "bell"].map(|node| times_run(&engine, healthy, node)), [1; 3]);
        assert_eq!(engine.unreadable_instances().unwrap(), [victim]);
        let listed = engine.instances(InstanceQuery::new().process("busy")).unwrap();
        assert_eq!(listed.iter().map(|it| it.incidents.len()).collect::<Vec<_>>(), [1, 0]);

        let other = store.engine();
        let [incident] = &other.incidents(IncidentQuery::new()).unwrap()[..] else { panic!("not one incident") };
        assert_eq!((incident.instance, incident.kind), (victim, IncidentKind::Unreadable));
        assert!(other.cancel(victim).unwrap_err().message().contains("cancel --force"));
        let force = Cancel::new(victim).force(true);
        assert_eq!(code(other.as_user("anna").cancel_with(force.clone())), ErrorCode::Forbidden);
        for _ in 0..2 {
            assert_eq!(other.with_request_id("end").cancel_with(force.clone()).unwrap().status, Status::Cancelled);
        }

        assert_eq!(other.incidents(IncidentQuery::new()).unwrap(), []);
        assert_eq!(other.history(victim).unwrap().last().unwrap().event, EventKind::InstanceCancelled);
        assert_eq!(instance_ids(&other, InstanceQuery::new().status(Status::Cancelled)).len(), 2, "with its child");
        assert_eq!(other.tick().unwrap().next_due, None);
        assert!(other.message(Message::new("mail")).unwrap().buffered);
        other.start(Start::new("busy").key("victim")).unwrap();
        assert_eq!(other.purge(Timestamp::now()).unwrap(), 1);
    }
}

#[test]
fn a_restored_instance_goes_on_with_what_it_has_missed() {
    for kind in Kind::durable() {
        let store = Store::new(kind);
        let (victim, _) = two_instances(&store);
        store.execute("UPDATE tokenway_patches SET state = '!' || state WHERE state LIKE '%victim%'");
        let engine = store.engine();
        engine.signal(Signal::new("bell").set("note", "rung")).unwrap();
        assert_eq!(engine.incidents(IncidentQuery::new()).unwrap().len(), 1);

        store.execute("UPDATE tokenway_patches SET state = substr(state, 2) WHERE state LIKE '!%'");
        assert_eq!(store.engine().incidents(IncidentQuery::new()).unwrap(), []);
        engine.tick().unwrap();
        assert_eq!(["nap", "bell"].map(|node| times_run(&engine, victim, node)), [1; 2]);
        assert_eq!(engine.instance(victim).unwrap().variables["note"], "rung".into());
        assert_eq!(engine.unreadable_instances().unwrap(), []);
    }
}

#[test]
fn a_lost_or_garbled_patch_does_not_roll_an_instance_back() {
    let lose = |revision: u32| format!("DELETE FROM tokenway_patches WHERE revision = {revision}");
    let mut cases: Vec<_> = Kind::durable().into_iter().flat_map(|kind| [1, 2, 3].map(|it| (kind, lose(it)))).collect();
    // Only SQLite holds text that is not UTF-8.
    let garble = "UPDATE tokenway_patches SET state = CAST(x'ff' AS TEXT) || substr(state, 2) WHERE revision = 3";
    cases.push((Kind::Sqlite, garble.to_owned()));
    for (kind, damage) in cases {
        println!("on {kind:?}: {damage}");
        let store = Store::new(kind);
        let engine = store.engine();
        engine.load_str(&ERRAND.replace("user_task, next: done", "user_task, each: { in: 0..3 }, next: done")).unwrap();
        let id = engine.start(Start::new("errand").set("note", "a".repeat(5000))).unwrap().id;
        complete_first(&engine, id);
        complete_first(&engine, id);
        assert_eq!(open_tasks(&store.engine(), id).len(), 1);
        store.execute(&damage);

        let engine = store.engine();
        assert!(engine.instance(id).unwrap_err().message().contains("cancel --force"));
        assert_eq!(engine.unreadable_instances().unwrap(), [id]);
        assert_eq!(engine.cancel_with(Cancel::new(id).force(true)).unwrap().status, Status::Cancelled);
    }
}

#[test]
fn a_damaged_schedule_stops_only_its_own_start() {
    for kind in Kind::durable() {
        let store = Store::new(kind);
        let at = |second: i64| {
            store.open(Engine::builder().clock(move || Timestamp::from_unix_micros(second * 1_000_000))).unwrap()
        };
        let every = |period: &str| INNER.replace("type: start", &format!("type: start, every: {period}"));
        at(0).load_str(&every("1s").replace("inner", "often")).unwrap();
        at(0).load_str(&every("5s").replace("inner", "seldom")).unwrap();
        at(0).load_str(&INNER.replace("type: user_task", "type: catch, after: 2s")).unwrap();
        let naps = [0, 10].map(|second| at(second).start(Start::new("inner")).unwrap().id);
        assert_eq!(at(1).tick().unwrap().fired, 1);
        store.execute("UPDATE tokenway_schedules SET timer = '{oops'");

        assert_eq!(at(5).tick().unwrap().fired, 2, "the other start, and the first nap");
        let engine = at(12);
        let _timers = engine.timer_thread();
        assert_eq!(naps.map(|nap| wait_until_settled(&engine, nap).status), [Status::Completed; 2]);
        assert_eq!(instance_ids(&engine, InstanceQuery::new().process("often")).len(), 1);
    }
}

#[test]
fn damaged_messages_stop_only_themselves() {
    for kind in Kind::durable() {
        let store = Store::new(kind);
        let engine = store.engine();
        engine.load_str(&INNER.replace("type: user_task", "type: catch, message: mail")).unwrap();
        let send = || engine.message(Message::new("mail").ttl(std::time::Duration::from_secs(3600))).unwrap();
        // More than are read at a time.
        for _ in 0..20 {
            send();
        }
        store.execute("UPDATE tokenway_letters SET address = '{oops', letter = '{oops', expires = 0");
        send();

        let ids = [(); 2].map(|()| engine.start(Start::new("inner")).unwrap().id);
        assert_eq!(engine.tick().unwrap().fired, 0);
        assert_eq!(ids.map(|id| engine.instance(id).unwrap().status), [Status::Completed, Status::Running]);
    }
}

#[test]
fn the_timer_thread_passes_it_over_and_the_command_line_ends_it() {
    let store = Store::new(Kind::Sqlite);
    let (victim, _) = two_instances(&store);
    store.execute(DAMAGES[0]);
    let engine = store.engine();
    let _timers = engine.timer_thread();
    engine.load_str(&INNER.replace("type: user_task", "type: catch, after: 1ms")).unwrap();
    assert_eq!(wait_until_settled(&engine, engine.start(Start::new("inner")).unwrap().id).status, Status::Completed);

    let sandbox = Sandbox::new(env!("CARGO_BIN_EXE_tokenway-under-test"));
    let (database, id) = (store.address(), victim.to_string());
    sandbox.run(&["--db", &database, "instances"]).exits(0).shows(&["1 incident"]);
    sandbox.run(&["--db", &database, "incidents"]).exits(0).shows(&["unreadable", "cancel", "--force"]);
    sandbox.run(&["--db", &database, "cancel", &id]).exits(1).shows(&["cancel --force"]);
    assert_eq!(
        sandbox.run(&["--db", &database, "--json", "cancel", &id, "--force"]).json()["status"],
        json!("cancelled")
    );
}

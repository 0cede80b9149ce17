//! Request ids and business keys, on each store.

use std::fmt::Debug;

use tokenway::*;
use tokenway_tests::stores::Store;

use crate::{ERRAND, code, complete_first, instance_ids, on_each_store, open_tasks};

const DIVIDE: &str = "
process: divide
variables: { divisor: 0, share: 0 }
roles: { clerk: { group: clerks } }
nodes:
  start: { type: start, next: check }
  check: { type: user_task, role: clerk, next: divide }
  divide: { type: script_task, script: share = 10 / divisor, next: file }
  file: { type: user_task, next: done }
  done: { type: end }
";

/// Every event in the store.
fn everything(engine: &Engine) -> Vec<Event> {
    instance_ids(engine, InstanceQuery::new()).into_iter().flat_map(|id| engine.history(id).unwrap()).collect()
}

/// Runs a command, and repeats it on the same engine and on a new one.
#[track_caller]
fn repeated<T: PartialEq + Debug>(store: &Store, id: &str, command: impl Fn(Engine) -> Result<T>) -> T {
    let engine = store.engine();
    let first = command(engine.with_request_id(id)).unwrap();
    let before = everything(&engine);
    for engine in [&engine, &store.engine()] {
        assert_eq!(command(engine.with_request_id(id)).unwrap(), first);
    }
    assert_eq!(everything(&engine), before);
    first
}

#[test]
fn every_command_can_be_repeated() {
    on_each_store(|store| {
        let engine = store.engine();
        engine.load_str(DIVIDE).unwrap();
        engine.set_directory(&Roster::new().group("clerks", ["anna", "boris"])).unwrap();
        let started = repeated(store, "start", |engine| engine.start(Start::new("divide").key("k")));
        let (id, task) = (started.id, open_tasks(&engine, started.id)[0]);
        repeated(store, "claim", |engine| engine.as_user("anna").claim(task));
        repeated(store, "release", |engine| engine.as_user("anna").release(task));
        repeated(store, "assign", |engine| engine.assign(task, "boris"));
        let stopped = repeated(store, "complete", |engine| engine.as_user("boris").complete(Complete::new(task)));
        repeated(store, "set", |engine| engine.set(SetVariables::new(id).set("share", 1)));
        repeated(store, "retry", |engine| engine.retry(Retry::new(stopped.incidents[0].id).set("divisor", 4)));
        assert_eq!(repeated(store, "cancel", |engine| engine.cancel(id)).status, Status::Cancelled);
        // The answer is the first one, whatever has happened since.
        assert_eq!(engine.with_request_id("start").start(Start::new("divide").key("k")).unwrap(), started);
    });
}

#[test]
fn a_repeated_deploy_does_not_bring_an_old_version_back() {
    on_each_store(|store| {
        let (engine, newer) = (store.engine(), DIVIDE.replace("10 /", "20 /"));
        for (id, text, version) in [("new", DIVIDE, 1), ("unchanged", DIVIDE, 1), ("changed", &newer, 2)] {
            assert_eq!(repeated(store, id, |engine| engine.load_str(text)).processes[0].version, version);
        }
        for id in ["new", "unchanged"] {
            assert_eq!(engine.with_request_id(id).load_str(DIVIDE).unwrap().processes[0].version, 1);
            assert_eq!(code(engine.with_request_id(id).load_str(ERRAND)), ErrorCode::Conflict);
        }
        assert_eq!(engine.processes().unwrap().iter().map(|it| it.version).collect::<Vec<_>>(), [2]);
    });
}

#[test]
fn upkeep_and_accounts_can_be_repeated() {
    on_each_store(|store| {
        let engine = store.engine();
        let nodes = "{ a: { type: start, next: b }, b: { type: catch, after: 1ms, next: c }, c: { type: end } }";
        engine.load_str(&format!("{{ process: pause, nodes: {nodes} }}")).unwrap();
        engine.start(Start::new("pause")).unwrap();
        std::thread::sleep(std::time::Duration::from_millis(2));
        assert_eq!(repeated(store, "tick", |engine| engine.tick()).fired, 1);
        assert_eq!(repeated(store, "purge", |engine| engine.purge("2999-01-01T00:00:00Z".parse().unwrap())), 1);

        repeated(store, "add", |engine| engine.add_account(NewAccount::new("anna").password("a phrase")));
        assert_eq!(code(engine.with_request_id("add").add_account(NewAccount::new("vera"))), ErrorCode::Conflict);
        let [first, again] = [(); 2].map(|()| store.engine().with_request_id("key").issue_key("anna").unwrap());
        assert_eq!(engine.authenticate(&first.key.unwrap()).unwrap().0.name, "anna");
        assert_eq!((&again.id, &again.key), (&first.id, &None));
        assert_eq!(engine.keys("anna").unwrap(), [again]);
    });
}

#[test]
fn a_request_id_is_for_one_command_of_one_caller() {
    on_each_store(|store| {
        let engine = store.engine();
        engine.load_str(ERRAND).unwrap();
        for id in ["plain", "it's\0odd", &"long".repeat(5000)] {
            let once = engine.with_request_id(id);
            assert_eq!(code(once.start(Start::new("errand").set("unknown", 1))), ErrorCode::InvalidInput);
            let first = once.start(Start::new("errand")).unwrap().id;
            assert_eq!(code(once.start(Start::new("errand").set("number", 1))), ErrorCode::Conflict);
            assert_eq!(code(once.cancel(first)), ErrorCode::Conflict);
            assert_eq!(complete_first(&once.as_user("anna"), first).status, Status::Completed);
        }
        assert_eq!(instance_ids(&engine, InstanceQuery::new()).len(), 3);
    });
}

#[test]
fn one_running_instance_of_a_process_holds_a_key() {
    on_each_store(|store| {
        let engine = store.engine();
        engine.deploy(Deploy::new().text("errand", ERRAND).text("divide", DIVIDE)).unwrap();
        for key in ["order", "Order", "order ", "it's 100%", "a\0b", "a\0c", "#1", &"é".repeat(250)] {
            let start = |process: &str| engine.start(Start::new(process).key(key));
            let first = start("errand").unwrap().id;
            let refusal = start("errand").unwrap_err();
            assert_eq!((refusal.code(), refusal.instance()), (ErrorCode::Conflict, Some(first)), "{key:?}");
            let other = start("divide").unwrap().id;
            complete_first(&engine, first);
            let second = start("errand").unwrap().id;
            engine.cancel(second).unwrap();
            let third = start("errand").unwrap().id;
            assert_eq!(instance_ids(&engine, InstanceQuery::new().key(key)), [first, other, second, third]);
            assert_eq!(engine.instance(first).unwrap().key.as_deref(), Some(key));
        }
        // The key is the process's, whatever its version, and even for an instance that would end at once.
        engine.load_str("{ process: errand, nodes: { a: { type: start, next: b }, b: { type: end } } }").unwrap();
        assert_eq!(code(engine.start(Start::new("errand").key("order"))), ErrorCode::Conflict);
    });
}

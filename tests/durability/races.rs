//! The same races between threads on one engine, between engines on one database, and between processes.

use std::sync::Barrier;
use std::thread;

use serde::{Deserialize, Serialize};
use tokenway::*;
use tokenway_tests::stores::{Kind, Store, open_address};

use crate::child::{Child, from_parent, given, tell_parent};
use crate::{ERRAND, complete_first, instance_ids, on_each_store, open_tasks, times_run};

const RACERS: usize = 6;
const ROUNDS: usize = 6;

const FORK: &str = "
process: fork
variables: { count: 0, padding: '' }
nodes:
  start: { type: start, next: split }
  split: { type: parallel_gateway, next: [a, b, c, d, e, f] }
  a: &task { type: user_task, output: { count: count + 1 }, next: join }
  b: *task
  c: *task
  d: *task
  e: *task
  f: *task
  join: { type: parallel_gateway, next: done }
  done: { type: end }
";

#[derive(Clone, Serialize, Deserialize)]
enum Move {
    Complete(TaskId),
    StartWithKey(String),
    StartWithRequestId(String),
    Deploy(String),
}

#[derive(Debug, PartialEq, Serialize, Deserialize)]
enum Outcome {
    Instance(InstanceId),
    Version(u32),
    Conflict(Option<InstanceId>),
}

fn make(engine: &Engine, chosen: Move) -> Outcome {
    let shown = |instance: Instance| Outcome::Instance(instance.id);
    let outcome = match chosen {
        Move::Complete(task) => engine.complete(Complete::new(task)).map(shown),
        Move::StartWithKey(key) => engine.start(Start::new("errand").key(key)).map(shown),
        Move::StartWithRequestId(id) => engine.with_request_id(id).start(Start::new("errand")).map(shown),
        Move::Deploy(text) => engine.load_str(&text).map(|loaded| Outcome::Version(loaded.processes[0].version)),
    };
    outcome.unwrap_or_else(|error| {
        assert_eq!(error.code(), ErrorCode::Conflict, "{error}");
        Outcome::Conflict(error.instance())
    })
}

/// Makes one move for each racer, all at once.
type Race<'a> = &'a mut dyn FnMut(Vec<Move>) -> Vec<Outcome>;

fn together<I: Send, T: Send>(inputs: Vec<I>, work: impl Fn(usize, I) -> T + Sync) -> Vec<T> {
    let (barrier, work) = (&Barrier::new(inputs.len()), &work);
    thread::scope(|scope| {
        let spawn = |(place, input)| {
            scope.spawn(move || {
                barrier.wait();
                work(place, input)
            })
        };
        let threads: Vec<_> = inputs.into_iter().enumerate().map(spawn).collect();
        threads.into_iter().map(|thread| thread.join().unwrap()).collect()
    })
}

fn run_all_races(engine: &Engine, race: Race) {
    engine.deploy(Deploy::new().text("errand", ERRAND).text("fork", FORK)).unwrap();
    for round in 0..ROUNDS {
        one_task_has_one_winner(engine, race, round);
        parallel_tasks_all_succeed(engine, race, round);
        one_key_gives_one_instance(engine, race, round);
        one_request_id_gives_one_instance(engine, race, round);
        deploys_get_consistent_versions(engine, race, round);
    }
}

/// Every other one is large, and so stored as patches.
fn start_fork(engine: &Engine, round: usize) -> InstanceId {
    engine.start(Start::new("fork").set("padding", "x".repeat(round % 2 * 5000))).unwrap().id
}

fn one_task_has_one_winner(engine: &Engine, race: Race, round: usize) {
    // The one goes on running after its task, and the other ends.
    for (id, node) in [(start_fork(engine, round), "a"), (engine.start(Start::new("errand")).unwrap().id, "run")] {
        let outcomes = race(vec![Move::Complete(open_tasks(engine, id)[0]); RACERS]);
        assert_eq!(outcomes.iter().filter(|outcome| **outcome == Outcome::Instance(id)).count(), 1, "{outcomes:?}");
        assert_eq!(times_run(engine, id, node), 1);
    }
}

fn parallel_tasks_all_succeed(engine: &Engine, race: Race, round: usize) {
    let id = start_fork(engine, round);
    let outcomes = race(open_tasks(engine, id).into_iter().map(Move::Complete).collect());
    assert!(outcomes.iter().all(|outcome| *outcome == Outcome::Instance(id)), "{outcomes:?}");
    let ended = engine.instance(id).unwrap();
    assert_eq!((ended.status, &ended.variables["count"]), (Status::Completed, &Value::from(RACERS as i64)));
    assert_eq!((times_run(engine, id, "join"), times_run(engine, id, "done")), (1, 1));
}

fn one_key_gives_one_instance(engine: &Engine, race: Race, round: usize) {
    let outcomes = race(vec![Move::StartWithKey("order".into()); RACERS]);
    let holders = instance_ids(engine, InstanceQuery::new().key("order"));
    assert_eq!(holders.len(), round + 1);
    let count = |wanted: Outcome| outcomes.iter().filter(|outcome| **outcome == wanted).count();
    let holder = holders[round];
    assert_eq!((count(Outcome::Instance(holder)), count(Outcome::Conflict(Some(holder)))), (1, RACERS - 1));
    complete_first(engine, holder);
}

fn one_request_id_gives_one_instance(engine: &Engine, race: Race, round: usize) {
    let before = instance_ids(engine, InstanceQuery::new());
    let outcomes = race(vec![Move::StartWithRequestId(round.to_string()); RACERS]);
    let mut new = instance_ids(engine, InstanceQuery::new());
    new.retain(|id| !before.contains(id));
    assert_eq!(new.len(), 1);
    assert!(outcomes.iter().all(|outcome| *outcome == Outcome::Instance(new[0])), "{outcomes:?}");
}

fn deploys_get_consistent_versions(engine: &Engine, race: Race, round: usize) {
    let key = format!("changing_{round}");
    let deploy = |name: &str| Move::Deploy(ERRAND.replace("errand", &format!("{key}\nname: {name}")));
    let same = race(vec![deploy("Same"); RACERS]);
    assert!(same.iter().all(|outcome| *outcome == Outcome::Version(1)), "{same:?}");

    let different = race((0..RACERS).map(|racer| deploy(&format!("By {racer}"))).collect());
    let author = |version| different.iter().position(|outcome| *outcome == Outcome::Version(version));
    let last = RACERS as u32 + 1;
    assert!((2..=last).all(|version| author(version).is_some()), "{different:?}");
    let latest = engine.process(&key).unwrap();
    assert_eq!((latest.version, latest.name), (last, format!("By {}", author(last).unwrap())));
}

#[test]
fn between_threads() {
    on_each_store(|store| {
        let engine = store.engine();
        run_all_races(&engine, &mut |moves| together(moves, |_, chosen| make(&engine, chosen)));
    });
}

#[test]
fn between_two_engines() {
    for kind in Kind::durable() {
        println!("on {kind:?}");
        let store = Store::new(kind);
        // They race to make the tables too.
        let engines = together(vec![(); 2], |_, ()| store.engine());
        run_all_races(&engines[0], &mut |moves| together(moves, |racer, chosen| make(&engines[racer % 2], chosen)));
    }
}

/// A child is told an address to open, and then moves to make there.
#[derive(Serialize, Deserialize)]
enum Order {
    Open(String),
    Make(Move),
}

fn obey_parent() {
    let mut engine = None;
    for order in from_parent() {
        tell_parent(&match order {
            Order::Open(address) => {
                let opened = engine.insert(open_address(&address, Engine::builder()).unwrap());
                make(opened, Move::Deploy(ERRAND.into()))
            }
            Order::Make(chosen) => make(engine.as_ref().unwrap(), chosen),
        });
    }
}

#[test]
fn between_processes_on_one_sqlite_file() {
    if given::<()>().is_some() {
        return obey_parent();
    }
    let stores: Vec<Store> = (0..ROUNDS).map(|_| Store::new(Kind::Sqlite)).collect();
    let spawn = |_| Child::spawn("races::between_processes_on_one_sqlite_file", &());
    let mut children: Vec<Child> = (0..RACERS).map(spawn).collect();
    let mut give = |orders: Vec<Order>| -> Vec<Outcome> {
        children.iter_mut().zip(orders).for_each(|(child, order)| child.send(&order));
        children.iter_mut().map(|child| child.receive().expect("the child failed")).collect()
    };
    // They race to make each file, and stay on the last.
    for store in &stores {
        let outcomes = give((0..RACERS).map(|_| Order::Open(store.address())).collect());
        assert!(outcomes.iter().all(|outcome| *outcome == Outcome::Version(1)), "{outcomes:?}");
    }
    run_all_races(&stores[ROUNDS - 1].engine(), &mut |moves| give(moves.into_iter().map(Order::Make).collect()));
}

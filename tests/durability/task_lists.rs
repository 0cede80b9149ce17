//! Filtering, ordering and searching tasks, on each store.

use std::cmp::Reverse;
use std::sync::Arc;
use std::sync::atomic::{AtomicI64, Ordering};

use rand::seq::IndexedRandom;
use rand::{Rng, SeedableRng};
use rand_chacha::ChaCha8Rng;
use tokenway::*;
use tokenway_tests::stores::Store;

use crate::{code, on_each_store, open_tasks};

const ORDERS: [TaskOrder; 3] = [TaskOrder::Created, TaskOrder::Due, TaskOrder::Priority];
const HOUR: i64 = 3_600_000_000;

/// A task for each item, which is due after so many hours or, for 0, never.
const DESK: &str = "
title: Case of ${customer}
roles: { clerk: { group: staff, except: [author] } }
variables: { customer: '', author: null, note: '', items: [{ hours: 0, priority: 50 }] }
nodes:
  start: { type: start, next: fork }
  fork: { type: parallel_gateway, next: [dated, undated] }
  dated:
    type: user_task
    name: Check
    role: clerk
    each: { in: 'items.filter(|item| item.hours > 0)', as: item }
    due: ${item.hours}h
    priority: ${item.priority}
    next: done
  undated:
    type: user_task
    name: File
    description: ${note}
    role: clerk
    each: { in: 'items.filter(|item| item.hours == 0)', as: item }
    priority: ${item.priority}
    next: done
  done: { type: end }
";

fn desks(store: &Store) -> (Engine, Arc<AtomicI64>) {
    let now = Arc::new(AtomicI64::new(0));
    let clock = Arc::clone(&now);
    let builder = Engine::builder().clock(move || Timestamp::from_unix_micros(clock.load(Ordering::Relaxed)));
    let engine = store.open(builder).unwrap();
    for process in ["orders", "claims", "visits"] {
        engine.load_str(&format!("process: {process}{DESK}")).unwrap();
    }
    engine.set_directory(&Roster::new().group("staff", ["anna", "boris", "vera"])).unwrap();
    (engine, now)
}

fn items(items: impl Iterator<Item = (i64, i64)>) -> serde_json::Value {
    items.map(|(hours, priority)| serde_json::json!({ "hours": hours, "priority": priority })).collect()
}

fn ids(tasks: &[Task]) -> Vec<TaskId> {
    tasks.iter().map(|task| task.id).collect()
}

fn sorted(mut tasks: Vec<Task>, order: TaskOrder) -> Vec<TaskId> {
    match order {
        TaskOrder::Due => tasks.sort_by_key(|task| (task.due.is_none(), task.due, task.id)),
        TaskOrder::Priority => tasks.sort_by_key(|task| (Reverse(task.priority), task.id)),
        _ => tasks.sort_by_key(|task| task.id),
    }
    ids(&tasks)
}

fn paged(engine: &Engine, query: &TaskQuery, size: usize) -> Vec<TaskId> {
    let mut found = ids(&engine.tasks(query.clone().limit(size)).unwrap());
    let mut last_page = found.len();
    while last_page == size {
        let page = engine.tasks(query.clone().limit(size).after(found[found.len() - 1])).unwrap();
        last_page = page.len();
        found.extend(ids(&page));
    }
    found
}

#[test]
fn every_filter_and_order_agrees_with_a_plain_filter_over_all_tasks() {
    on_each_store(|store| {
        let (engine, now) = desks(store);
        let random = &mut ChaCha8Rng::seed_from_u64(15);
        let mut instances = Vec::new();
        // So many of `visits` fall due that a list marks them in the index.
        for (process, count) in [("orders", 4), ("claims", 3)].repeat(8).into_iter().chain([("visits", 110)]) {
            let item = |_| (random.random_range(0..6), *[50, 50, 50, 0, 20, 80, 100].choose(random).unwrap());
            let start = Start::new(process).set("items", items((0..count).map(item)));
            let start = start.set("author", *["anna", "zoe"].choose(random).unwrap());
            instances
                .push(engine.start(start.set("customer", *["Smith", "Jones"].choose(random).unwrap())).unwrap().id);
        }
        for (place, task) in engine.tasks(TaskQuery::new()).unwrap().iter().enumerate() {
            // Anna is refused what she wrote.
            match place % 7 {
                0 => drop(engine.as_user("anna").claim(task.id)),
                1 => drop(engine.as_user("vera").claim(task.id).unwrap()),
                2 => drop(engine.assign(task.id, "boris").and_then(|_| engine.delegate(task.id, "anna"))),
                _ => {}
            }
        }
        engine.set_directory(&Roster::new().group("staff", ["anna", "boris"])).unwrap();
        now.store(4 * HOUR, Ordering::Relaxed);

        let all = TaskQuery::new;
        let is_overdue = |task: &Task| task.due.is_some_and(|due| due.unix_micros() <= 4 * HOUR);
        let is_of = |task: &Task, user: &str| [&task.assignee, &task.delegate].contains(&&Some(user.to_owned()));
        let is_smiths = |task: &Task| task.instance_title.as_deref() == Some("Case of Smith");
        type Keeps<'a> = &'a dyn Fn(&Task) -> bool;
        let filters: [(TaskQuery, Keeps); 11] = [
            (all(), &|_| true),
            (all().process("claims"), &|task| task.process == "claims"),
            (all().overdue(), &is_overdue),
            (all().overdue().process("orders"), &|task| is_overdue(task) && task.process == "orders"),
            (all().assignee("anna"), &|task| is_of(task, "anna")),
            (all().assignee("boris").overdue(), &|task| is_of(task, "boris") && is_overdue(task)),
            (all().assignee("vera"), &|_| false),
            (all().unassigned(), &|task| task.assignee.is_none()),
            (all().on_behalf(), &|task| task.on_behalf_of.is_some()),
            (all().search("check SMITH"), &|task| task.name == "Check" && is_smiths(task)),
            (all().instance(instances[16]).overdue(), &|task| task.process == "visits" && is_overdue(task)),
        ];
        for caller in [engine.as_user("anna"), engine.as_user("boris"), engine.clone()] {
            // An instance's own list does not come from the index.
            let tasks: Vec<Task> = instances.iter().flat_map(|&id| caller.tasks(all().instance(id)).unwrap()).collect();
            for (query, is_wanted) in &filters {
                let wanted: Vec<Task> = tasks.iter().filter(|task| is_wanted(task)).cloned().collect();
                assert_eq!(caller.count_tasks(query.clone()).unwrap(), wanted.len(), "{caller:?} {query:?}");
                assert_eq!(caller.count_tasks(query.clone().limit(5)).unwrap(), wanted.len().min(5));
                for order in ORDERS {
                    let query = query.clone().sort(order);
                    assert_eq!(paged(&caller, &query, 23), sorted(wanted.clone(), order), "{caller:?} {query:?}");
                }
            }
        }
        // What was marked as overdue no longer is, by a clock that has been set back.
        now.store(0, Ordering::Relaxed);
        assert_eq!(engine.tasks(all().overdue()).unwrap(), []);
    });
}

#[test]
fn a_list_goes_on_after_a_task_that_has_closed() {
    on_each_store(|store| {
        let (engine, _) = desks(store);
        for order in ORDERS {
            for item in [(0, 50), (3, 20), (0, 90), (1, 50), (0, 50), (2, 90)] {
                engine.start(Start::new("orders").set("items", items([item].into_iter()))).unwrap();
            }
            let (anna, query) = (engine.as_user("anna"), TaskQuery::new().sort(order));
            let whole = sorted(anna.tasks(TaskQuery::new()).unwrap(), order);
            // Out of order, so that there are open tasks on both sides of the closed one.
            for place in [4, 1, 2, 5, 3, 0] {
                anna.complete(Complete::new(whole[place])).unwrap();
                let later: Vec<TaskId> = whole[place..].iter().copied().filter(|&id| anna.task(id).is_ok()).collect();
                assert_eq!(ids(&anna.tasks(query.clone().after(whole[place])).unwrap()), later, "{order} {place}");
            }
        }
        let unknown = TaskQuery::new().sort(TaskOrder::Due).after(uuid::Uuid::nil().into());
        assert_eq!(code(engine.tasks(unknown)), ErrorCode::NotFound);
    });
}

#[test]
fn a_search_ignores_letter_case_in_any_alphabet_and_follows_the_title() {
    on_each_store(|store| {
        let (engine, _) = desks(store);
        let long = format!("{} needle", "hay ".repeat(10_000));
        let cases = [
            ("Пётр Иванов", "100% sure", "K-1"),
            ("Große Straße", "a_b\0c!", "Ä-2"),
            ("Οδυσσέας", "1000 axb", "k-3"),
            ("İpek Mu\u{308}ller", &long, "K-4"),
        ];
        let instances = cases.map(|(customer, note, key)| {
            let start = Start::new("orders").set("customer", customer).set("note", note).key(key);
            engine.start(start.set("author", "boris")).unwrap().id
        });
        let found = |user: &str, text: &str| -> Vec<usize> {
            let (user, query) = (engine.as_user(user), TaskQuery::new().search(text));
            let tasks = user.tasks(query.clone()).unwrap();
            assert_eq!(user.count_tasks(query).unwrap(), tasks.len(), "{text}");
            tasks.iter().map(|task| instances.iter().position(|id| *id == task.instance).unwrap()).collect()
        };
        let searches: [(&str, &[usize]); 16] = [
            (" ", &[0, 1, 2, 3]),
            ("FILE", &[0, 1, 2, 3]),
            ("иванов ПЁТР", &[0]),
            ("GROSSE STRAẞE", &[1]),
            ("ΟΔΥΣΣΕΑΣ", &[2]),
            ("ΟΔΥΣ", &[2]),
            ("ipek MÜLLER", &[3]),
            ("0%", &[0]),
            ("a_b", &[1]),
            ("b\0c!", &[1]),
            ("ä-2", &[1]),
            ("k-", &[0, 2, 3]),
            ("needle", &[3]),
            ("f i l e c a s o sure", &[0]),
            ("sure straße", &[]),
            ("'\\", &[]),
        ];
        for (text, expected) in searches {
            assert_eq!(found("anna", text), expected, "{text}");
            assert!(found("boris", text).is_empty() && found("zoe", text).is_empty(), "{text}");
        }
        store.engine().set(SetVariables::new(instances[0]).set("customer", "Сидоров")).unwrap();
        assert_eq!((found("anna", "иванов"), found("anna", "сидоров")), (vec![], vec![0]));
        assert_eq!(code(engine.tasks(TaskQuery::new().search("x".repeat(201)))), ErrorCode::InvalidInput);
    });
}

#[test]
fn a_called_process_is_found_by_its_callers_title_until_it_has_its_own() {
    let child = "{ process: child, title: '${own}', variables: { own: '' },
        nodes: { a: { type: start, next: b }, b: { type: user_task, next: c }, c: { type: end } } }";
    let parent = "{ process: parent, title: Outer,
        nodes: { a: { type: start, next: b }, b: { type: call, process: child, next: c }, c: { type: end } } }";
    on_each_store(|store| {
        let engine = store.engine();
        engine.deploy(Deploy::new().text("child", child).text("parent", parent)).unwrap();
        engine.start(Start::new("parent")).unwrap();
        let found = |text: &str| engine.tasks(TaskQuery::new().search(text)).unwrap();
        assert_eq!(found("inner"), []);
        engine.set(SetVariables::new(found("outer")[0].instance).set("own", "Inner")).unwrap();
        assert_eq!((found("outer").len(), found("inner").len()), (0, 1));
    });
}

#[test]
fn stranded_tasks_are_those_that_nobody_can_do() {
    let letter = "{ process: letter, roles: { reader: { except: [author] } }, variables: { author: null },
        nodes: { a: { type: start, next: b }, b: { type: user_task, role: reader, next: c }, c: { type: end } } }";
    on_each_store(|store| {
        let (engine, _) = desks(store);
        engine.load_str(letter).unwrap();
        let open = |start: Start| open_tasks(&engine, engine.start(start).unwrap().id)[0];
        // Enough that the list looks for a way round them.
        engine.start(Start::new("visits").set("items", items([(0, 50); 300].into_iter()))).unwrap();
        let by_anna = open(Start::new("orders").set("author", "anna"));
        let [veras, delegated, annas] =
            ["vera", "vera", "anna"].map(|user| open(Start::new("letter").set("reader", user)));
        engine.delegate(delegated, "anna").unwrap();
        let stranded = || ids(&engine.tasks(TaskQuery::new().stranded()).unwrap());
        assert_eq!(stranded(), []);

        engine.set_directory(&Roster::new().group("staff", ["anna"])).unwrap();
        assert_eq!(stranded(), [by_anna, veras]);
        engine.set(SetVariables::new(engine.task(annas).unwrap().instance).set("author", "anna")).unwrap();
        assert_eq!(stranded(), [by_anna, veras, annas]);
        // A directory that lists nobody says nothing of who has left.
        engine.set_directory(&Roster::new()).unwrap();
        assert_eq!(engine.count_tasks(TaskQuery::new().stranded()).unwrap(), 302);
        assert_eq!(code(engine.as_user("anna").tasks(TaskQuery::new().stranded())), ErrorCode::Forbidden);
    });
}

//! Filters, paging and purging, on each store.

use std::fmt::Debug;
use std::sync::Arc;
use std::sync::atomic::{AtomicI64, Ordering};

use tokenway::*;
use tokenway_tests::stores::{Kind, Store};

use crate::{ERRAND, code, complete_first, instance_ids, on_each_store, open_tasks};

const OFFICE: &str = "
process: office
roles: { author: {}, clerk: { group: clerks, except: [author] } }
nodes:
  start: { type: start, role: author, next: split }
  split: { type: parallel_gateway, next: [check, sign, send] }
  check: { type: user_task, role: clerk, next: done }
  sign: { type: user_task, role: author, next: done }
  send: { type: call, process: errand, next: done }
  done: { type: end }
";

/// More events in one command than a row of history holds.
const BUSY: &str = "
process: busy
nodes:
  start: { type: start, next: spin }
  spin: { type: task, each: { in: 0..600 }, next: send }
  send: { type: call, process: errand, next: done }
  done: { type: end }
";

fn office(store: &Store, builder: Builder) -> Engine {
    let engine = store.open(builder).unwrap();
    engine.deploy(Deploy::new().text("errand", ERRAND).text("office", OFFICE).text("busy", BUSY)).unwrap();
    engine.set_directory(&Roster::new().group("clerks", ["anna", "boris"])).unwrap();
    engine
}

fn start_office(engine: &Engine, author: &str) -> InstanceId {
    engine.as_user(author).start(Start::new("office")).unwrap().id
}

/// Pages of each size are full but for the last, and together are the whole list.
#[track_caller]
fn assert_pages<T: PartialEq + Debug>(whole: &[T], sizes: &[usize], page: impl Fn(usize, Option<&T>) -> Vec<T>) {
    assert_eq!(page(0, None), []);
    assert_eq!(page(usize::MAX, None), whole);
    for &size in sizes {
        let mut last = None;
        for expected in whole.chunks(size) {
            assert_eq!(page(size, last), expected, "pages of {size}");
            last = expected.last();
        }
        assert_eq!(page(size, last), []);
    }
}

#[test]
fn tasks_are_filtered_and_paged() {
    on_each_store(|store| {
        let engine = office(store, Engine::builder());
        let offices = ["anna", "boris", "anna", "zoe"].map(|author| start_office(&engine, author));
        let all = engine.tasks(TaskQuery::new()).unwrap();
        assert_eq!(all.iter().map(|task| &*task.node).collect::<Vec<_>>(), ["check", "sign", "run"].repeat(4));
        engine.as_user("boris").claim(all[9].id).unwrap();
        engine.complete(Complete::new(all[2].id)).unwrap();

        let (anna, boris, zoe) = (engine.as_user("anna"), engine.as_user("boris"), engine.as_user("zoe"));
        let of = |instance| TaskQuery::new().instance(instance);
        let cases: [(&Engine, TaskQuery, &[usize]); 7] = [
            (&engine, TaskQuery::new(), &[0, 1, 3, 4, 5, 6, 7, 8, 9, 10, 11]),
            (&anna, TaskQuery::new(), &[1, 3, 5, 7, 8, 11]),
            (&boris, TaskQuery::new(), &[0, 4, 5, 6, 8, 9, 11]),
            (&zoe, TaskQuery::new(), &[5, 8, 10, 11]),
            (&engine, of(offices[1]), &[3, 4, 5]),
            (&anna, of(offices[1]), &[3, 5]),
            (&engine, of(all[5].instance), &[5]),
        ];
        for (caller, query, places) in cases {
            let whole: Vec<TaskId> = places.iter().map(|&place| all[place].id).collect();
            assert_pages(&whole, &[1, 3], |size, last| {
                let query = last.into_iter().fold(query.clone().limit(size), |query, last| query.after(*last));
                caller.tasks(query).unwrap().iter().map(|task| task.id).collect()
            });
        }
    });
}

#[test]
fn instances_are_filtered_and_paged() {
    on_each_store(|store| {
        let engine = office(store, Engine::builder());
        let offices = ["anna", "boris", "anna"].map(|author| start_office(&engine, author));
        let keyed = engine.start(Start::new("errand").key("k")).unwrap().id;
        complete_first(&engine.as_user("boris"), keyed);
        engine.cancel(offices[2]).unwrap();
        // Each office is followed by its child.
        let all = instance_ids(&engine, InstanceQuery::new());
        assert_eq!([all[0], all[2], all[4], all[6]], [offices[0], offices[1], offices[2], keyed]);

        let (anna, boris, any) = (engine.as_user("anna"), engine.as_user("boris"), InstanceQuery::new);
        let cases: [(&Engine, InstanceQuery, &[usize]); 11] = [
            (&engine, any(), &[0, 1, 2, 3, 4, 5, 6]),
            (&engine, any().newest_first(), &[6, 5, 4, 3, 2, 1, 0]),
            (&engine, any().process("errand"), &[1, 3, 5, 6]),
            (&engine, any().process("no\0such"), &[]),
            (&engine, any().status(Status::Cancelled), &[4, 5]),
            (&engine, any().process("errand").status(Status::Running).newest_first(), &[3, 1]),
            (&engine, any().key("k"), &[6]),
            (&engine, any().key("k").status(Status::Running), &[]),
            (&anna, any().process("office"), &[0, 4]),
            (&boris, any().status(Status::Completed), &[6]),
            (&engine.as_user("zoe"), any(), &[]),
        ];
        for (caller, query, places) in cases {
            let whole: Vec<InstanceId> = places.iter().map(|&place| all[place]).collect();
            assert_pages(&whole, &[1, 3], |size, last| {
                instance_ids(caller, last.into_iter().fold(query.clone().limit(size), |query, last| query.after(*last)))
            });
        }
    });
}

#[test]
fn history_is_paged() {
    on_each_store(|store| {
        let engine = office(store, Engine::builder());
        let root = engine.start(Start::new("busy")).unwrap().id;
        let child = instance_ids(&engine, InstanceQuery::new().process("errand"))[0];
        complete_first(&engine, root);
        let whole = engine.history(root).unwrap();
        assert!(whole.len() > 600 && whole.iter().zip(1..).all(|(event, sequence)| event.sequence == sequence));
        let childs: Vec<Event> = whole.iter().filter(|event| event.instance == child).cloned().collect();
        for (id, events, sizes) in [(root, &whole, &[51, 255, 256, 257][..]), (child, &childs, &[1, 2])] {
            assert_pages(events, sizes, |size, last| {
                engine.history(HistoryQuery::new(id).limit(size).after(last.map_or(0, |last| last.sequence))).unwrap()
            });
        }
        assert_eq!(engine.history(HistoryQuery::new(root).after(u64::MAX)).unwrap(), []);
    });
}

#[test]
fn purging_deletes_only_roots_that_ended_before() {
    on_each_store(|store| {
        let (now, at) = (Arc::new(AtomicI64::new(10)), Timestamp::from_unix_micros);
        let clock = Arc::clone(&now);
        let engine = office(store, Engine::builder().clock(move || at(clock.load(Ordering::Relaxed))));
        let [cancelled, late, running] = ["anna"; 3].map(|author| start_office(&engine, author));
        let start_once = || engine.with_request_id("once").start(Start::new("errand")).unwrap().id;
        let (completed, old_task) = (start_once(), open_tasks(&engine, cancelled)[0]);
        complete_first(&engine, completed);
        engine.cancel(cancelled).unwrap();
        // An ended child stays as long as its root runs.
        engine.complete(Complete::new(open_tasks(&engine, running)[2])).unwrap();
        now.store(20, Ordering::Relaxed);
        engine.cancel(late).unwrap();
        let all = instance_ids(&engine, InstanceQuery::new());
        let kept = [engine.history(late).unwrap(), engine.history(running).unwrap()];

        assert_eq!(code(engine.as_user("anna").purge(at(20))), ErrorCode::Forbidden);
        assert_eq!([10, 20, 20].map(|before| engine.purge(at(before)).unwrap()), [0, 2, 0]);
        assert_eq!(instance_ids(&engine, InstanceQuery::new()), all[2..6]);
        assert_eq!(instance_ids(&engine.as_user("anna"), InstanceQuery::new().process("office")), [late, running]);
        assert_eq!([engine.history(late).unwrap(), engine.history(running).unwrap()], kept);
        for gone in [cancelled, all[1], completed] {
            let codes = [code(engine.instance(gone)), code(engine.history(gone)), code(engine.cancel(gone))];
            assert_eq!(codes, [ErrorCode::NotFound; 3]);
        }
        assert_eq!(code(engine.complete(Complete::new(old_task))), ErrorCode::NotFound);
        assert_ne!(start_once(), completed, "a request id goes with its instance");
        assert_eq!(engine.purge(at(1000)).unwrap(), 1);
        assert_eq!(open_tasks(&engine, running).len(), 2);
    });
}

#[test]
fn the_task_of_someone_who_has_left_its_group_is_in_the_groups_inboxes_again() {
    let nodes = "{ a: { type: start, next: b }, b: { type: user_task, role: clerk, next: c }, c: { type: end } }";
    for kind in Kind::all() {
        let store = Store::new(kind);
        let engine = store.engine();
        engine
            .load_str(&format!("{{ process: desk, roles: {{ clerk: {{ group: staff }} }}, nodes: {nodes} }}"))
            .unwrap();
        let staff = |members: &[&str]| engine.set_directory(&Roster::new().group("staff", members.to_vec())).unwrap();
        let inbox = |user: &str| -> Vec<TaskId> {
            engine.as_user(user).tasks(TaskQuery::new()).unwrap().iter().map(|task| task.id).collect()
        };
        staff(&["anna", "boris", "vera"]);
        (0..3).for_each(|_| drop(engine.start(Start::new("desk")).unwrap()));
        let tasks = inbox("vera");
        engine.as_user("anna").claim(tasks[0]).unwrap();
        engine.as_user("boris").claim(tasks[1]).unwrap();
        assert_eq!(inbox("vera"), [tasks[2]], "{kind:?}");

        staff(&["boris", "vera"]);
        assert_eq!((inbox("anna"), inbox("vera"), inbox("boris")), (vec![], vec![tasks[0], tasks[2]], tasks.clone()));
        engine.as_user("vera").claim(tasks[0]).unwrap();
        assert_eq!(inbox("boris"), tasks[1..], "{kind:?}");
    }
}

#[test]
fn events_name_their_token_and_the_version_of_their_instance() {
    let child =
        "{ process: child, nodes: { a: { type: start, next: b }, b: { type: user_task, next: c }, c: { type: end } } }";
    let nodes = "{ a: { type: start, next: b }, b: { type: call, process: child, each: { in: 0..2 }, next: c }, c: { type: end } }";
    for kind in Kind::all() {
        let store = Store::new(kind);
        let engine = store.engine();
        engine.load_str(child).unwrap();
        engine.load_str(&format!("{child} # changed")).unwrap();
        engine.load_str(&format!("{{ process: parent, nodes: {nodes} }}")).unwrap();
        let parent = engine.start(Start::new("parent")).unwrap().id;

        let history = store.engine().history(parent).unwrap();
        for event in &history {
            assert_eq!(event.version, if event.instance == parent { 1 } else { 2 }, "{event:?}");
            assert_eq!(event.token.is_some(), event.node.is_some(), "{event:?}");
        }
        let created = history.iter().filter(|event| event.event == EventKind::TaskCreated);
        let waiting: Vec<_> = engine.tokens(parent).unwrap().iter().map(|token| (Some(token.id), token.task)).collect();
        assert_eq!(created.map(|event| (event.token, event.task)).collect::<Vec<_>>(), waiting, "{kind:?}");
        assert_eq!(waiting.len(), 2);
    }
}

#[test]
fn an_inbox_follows_except_through_pages_and_changes_without_loading_what_it_hides() {
    let process = "
process: vet
roles: { judge: { group: staff, except: [authors] } }
variables: { authors: [] }
nodes: { a: { type: start, next: b }, b: { type: user_task, role: judge, next: c }, c: { type: end } }";
    for kind in Kind::all() {
        let store = Store::new(kind);
        let engine = store.engine();
        engine.set_directory(&Roster::new().group("staff", ["anna", "boris", "vera"])).unwrap();
        engine.load_str(process).unwrap();
        let crowd: Vec<String> = (0..150).map(|number| format!("user{number}")).chain(["vera".to_owned()]).collect();
        let authors = |number: usize| match number {
            40 | 77 => vec!["boris".to_owned()],
            60 => crowd.clone(),
            _ if number.is_multiple_of(2) => vec!["anna".to_owned()],
            _ => vec!["anna".to_owned(), "boris".to_owned()],
        };
        let start = |number| engine.start(Start::new("vet").set("authors", authors(number))).unwrap().id;
        let ids: Vec<InstanceId> = (0..80).map(start).collect();
        let inbox = |engine: &Engine, user: &str| {
            let (mut found, mut query) = (Vec::new(), TaskQuery::new().limit(2));
            loop {
                let page = engine.as_user(user).tasks(query.clone()).unwrap();
                found.extend(page.iter().map(|task| ids.iter().position(|id| *id == task.instance).unwrap()));
                let Some(last) = page.last() else { return found };
                query = query.after(last.id);
            }
        };
        assert_eq!(inbox(&engine, "anna"), [40, 60, 77], "{kind:?}");
        assert_eq!(inbox(&engine, "vera"), (0..80).filter(|&number| number != 60).collect::<Vec<_>>(), "{kind:?}");

        store.engine().set(SetVariables::new(ids[5]).set("authors", ["vera"])).unwrap();
        engine.set(SetVariables::new(ids[40]).set("authors", ["anna"])).unwrap();
        assert_eq!(inbox(&engine, "anna"), [5, 60, 77], "{kind:?}");
        if kind != Kind::Memory {
            // Were one of these loaded, it would be found unreadable.
            store.execute(r#"UPDATE tokenway_roots SET state = '' WHERE state LIKE '%"anna"%'"#);
            let fresh = store.engine();
            assert_eq!((inbox(&fresh, "anna"), fresh.unreadable_instances().unwrap()), (vec![5, 60, 77], vec![]));
        }
    }
}

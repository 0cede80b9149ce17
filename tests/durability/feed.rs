//! The feed of events: a reader misses none and sees none twice, or is told.

use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::mpsc::channel;
use std::sync::{Arc, Mutex};
use std::thread;
use std::time::Duration;

use tokenway::*;
use tokenway_tests::code;
use tokenway_tests::feed::assert_is_all_history;
use tokenway_tests::relay::{relay, says};
use tokenway_tests::stores::{Kind, Store, postgres_url};

use crate::{ERRAND, complete_first, on_each_store};

/// Its one command has more events than a row of history holds.
const CHORES: &str = "
process: chores
nodes:
  start: { type: start, next: all }
  all: { type: call, process: errand, each: { in: 0..100 }, next: done }
  done: { type: end }
";

pub fn errands(store: &Store) -> Engine {
    let engine = store.engine();
    engine.load_str(ERRAND).unwrap();
    engine
}

pub fn start(engine: &Engine) -> InstanceId {
    engine.start(Start::new("errand")).unwrap().id
}

pub fn purge_all(engine: &Engine) -> u64 {
    engine.purge("9000-01-01".parse().unwrap()).unwrap()
}

pub fn after(engine: &Engine, cursor: impl Into<Option<Cursor>>) -> Vec<FeedEvent> {
    engine.events(EventQuery::new().after(cursor)).unwrap()
}

/// Reads on to the end, with each cursor kept as text.
fn read_on(engine: &Engine, read: &mut Vec<FeedEvent>, limit: usize) {
    loop {
        let cursor = read.last().map(|event| event.cursor.to_string().parse::<Cursor>().unwrap());
        let page = engine.events(EventQuery::new().after(cursor).limit(limit)).unwrap();
        assert!(page.len() <= limit);
        if page.is_empty() {
            return;
        }
        read.extend(page);
    }
}

/// The cursor that a refusal offers.
fn onward(error: &Error) -> Cursor {
    error.message().rsplit(' ').next().unwrap().parse().unwrap()
}

#[test]
fn pages_of_any_size_give_all_history_in_the_order_of_the_commands() {
    on_each_store(|store| {
        let engine = errands(store);
        engine.load_str(CHORES).unwrap();
        assert_eq!(engine.events(EventQuery::new().wait(Duration::from_millis(5))).unwrap(), []);
        let first = engine.start(Start::new("errand").set("note", "é".repeat(50_000))).unwrap().id;
        let chores = engine.start(Start::new("chores")).unwrap().id;
        complete_first(&engine, first);

        let feed = after(&engine, None);
        assert_is_all_history(&engine, &feed);
        let mut roots: Vec<_> = feed.iter().map(|event| event.root).collect();
        roots.dedup();
        assert_eq!(roots, [first, chores, first]);
        for limit in [13, 256] {
            let mut read = Vec::new();
            read_on(&store.engine(), &mut read, limit);
            assert!(read == feed);
        }
        assert_eq!(code(engine.as_user("anna").events(EventQuery::new())), ErrorCode::Forbidden);
    });
}

#[test]
fn readers_miss_nothing_while_several_engines_write() {
    on_each_store(|store| {
        let (engine, is_writing) = (errands(store), AtomicBool::new(true));
        let read = || {
            let (engine, mut read) = (store.engine(), Vec::new());
            while is_writing.load(Ordering::SeqCst) {
                read_on(&engine, &mut read, 7);
                thread::yield_now();
            }
            read_on(&engine, &mut read, 7);
            read
        };
        let write = || {
            let engine = store.engine();
            for _ in 0..15 {
                complete_first(&engine, start(&engine));
            }
        };
        thread::scope(|scope| {
            let readers = [scope.spawn(read), scope.spawn(read)];
            let writers = [(); 3].map(|()| scope.spawn(write));
            let outcomes = writers.map(|writer| writer.join());
            is_writing.store(false, Ordering::SeqCst);
            assert!(outcomes.iter().all(Result::is_ok));
            let [first, second] = readers.map(|reader| reader.join().unwrap());
            assert!(first == second);
            assert_is_all_history(&engine, &first);
        });
    });
}

#[test]
fn a_transaction_that_began_earlier_and_commits_later_holds_up_nobody_and_is_not_missed() {
    let Some(_) = postgres_url() else { return };
    let store = Store::new(Kind::Postgres);
    let engine = errands(&store);
    let ((arrived, has_arrived), (resume, may_resume)) = (channel(), channel::<()>());
    let gate = Arc::new(Mutex::new(None));
    let armed = Arc::clone(&gate);
    let slow = Engine::postgres(relay(&store.address(), move |message| {
        let gate: Option<std::sync::mpsc::Receiver<()>> = armed.lock().unwrap().take_if(|_| says(message, "COMMIT"));
        if let Some(may_resume) = gate {
            arrived.send(()).unwrap();
            may_resume.recv().ok();
        }
        true
    }))
    .unwrap();
    *gate.lock().unwrap() = Some(may_resume);

    let early = thread::spawn(move || start(&slow));
    has_arrived.recv().unwrap();
    // Its row has its number by then.
    store.execute(
        "SET statement_timeout = '30s'; DO 'BEGIN
            WHILE NOT (SELECT is_called FROM tokenway_arrivals_arrival_seq) LOOP PERFORM pg_sleep(0.01); END LOOP;
        END'",
    );
    let late = start(&engine);
    let mut read = after(&engine, None);
    assert!(!read.is_empty() && read.iter().all(|event| event.instance == late));

    drop(resume);
    let early = early.join().unwrap();
    read_on(&engine, &mut read, 100);
    assert_eq!(read.last().unwrap().instance, early);
    assert_is_all_history(&engine, &read);
}

#[test]
fn a_reader_is_told_of_a_purge_only_if_it_has_missed_something() {
    on_each_store(|store| {
        let engine = errands(store);
        let [old, ended] = [(); 2].map(|()| start(&engine));
        let behind = after(&engine, None).last().unwrap().cursor;
        complete_first(&engine, ended);
        let abreast = after(&engine, None).last().unwrap().cursor;
        let new = start(&engine);
        assert_eq!(purge_all(&engine), 1);

        let rest = after(&engine, abreast);
        assert_eq!(rest.len(), engine.history(new).unwrap().len());
        let refusal = engine.events(EventQuery::new().after(behind)).unwrap_err();
        assert_eq!(refusal.code(), ErrorCode::Conflict);
        assert_eq!(after(&engine, onward(&refusal)), rest);

        // A new reader passes the holes, until another purge takes what it has yet to read.
        let mut read = Vec::new();
        read_on(&engine, &mut read, 1);
        assert_is_all_history(&engine, &read);
        complete_first(&engine, old);
        assert_eq!(purge_all(&engine), 1);
        for event in [&read[0], read.last().unwrap()] {
            assert_eq!(code(engine.events(EventQuery::new().after(event.cursor))), ErrorCode::Conflict);
        }
        assert_eq!(after(&engine, None).len(), rest.len());
    });
}

#[test]
fn a_purge_that_was_cut_short_is_no_silent_gap() {
    for kind in Kind::durable() {
        let store = Store::new(kind);
        let engine = errands(&store);
        let id = start(&engine);
        let cursor = after(&engine, None).last().unwrap().cursor;
        complete_first(&engine, id);
        store.execute("DELETE FROM tokenway_history; DELETE FROM tokenway_instances");
        start(&engine);
        assert_eq!(code(engine.events(EventQuery::new().after(cursor))), ErrorCode::Conflict);
        assert_is_all_history(&engine, &after(&engine, None));
    }
}

#[test]
fn damaged_history_stops_a_reader_and_says_how_to_pass_it() {
    for kind in Kind::durable() {
        for damage in ["UPDATE tokenway_history SET entries = '{'", "DELETE FROM tokenway_history"] {
            let store = Store::new(kind);
            let engine = errands(&store);
            start(&engine);
            store.execute(damage);
            let sound = start(&engine);
            let refusal = engine.events(EventQuery::new().limit(100)).unwrap_err();
            assert_eq!(refusal.code(), ErrorCode::Storage);
            assert_eq!(after(&engine, onward(&refusal)).len(), engine.history(sound).unwrap().len());
        }
    }
}

#[test]
fn a_malformed_or_foreign_cursor_is_refused() {
    let other = errands(&Store::new(Kind::Memory));
    start(&other);
    let foreign = after(&other, None)[0].cursor;
    let text = foreign.to_string();
    for malformed in ["", "7", "é", "-", &text[..text.len() - 1], &format!("{text}-0"), &format!("{text}-1-1")] {
        assert_eq!(code(malformed.parse::<Cursor>()), ErrorCode::InvalidInput, "{malformed}");
    }
    on_each_store(|store| {
        let engine = errands(store);
        start(&engine);
        let own = after(&engine, None)[0].cursor.to_string();
        let beyond = format!("{}{}", "f".repeat(16), &own[12..]).parse::<Cursor>().unwrap();
        for cursor in [foreign, beyond] {
            assert_eq!(code(engine.events(EventQuery::new().after(cursor))), ErrorCode::InvalidInput);
        }
    });
}

#[test]
fn a_backup_takes_the_cursors_from_before_it_and_refuses_later_ones() {
    for kind in Kind::durable() {
        let (store, copy) = (Store::new(kind), Store::new(Kind::Sqlite));
        let engine = errands(&store);
        start(&engine);
        let mut read = after(&engine, None);
        let unread = start(&engine);
        engine.backup(copy.address()).unwrap();
        start(&engine);
        let lost = after(&engine, None).last().unwrap().cursor;

        let restored = copy.engine();
        complete_first(&restored, unread);
        for _ in 0..3 {
            start(&restored);
        }
        read_on(&restored, &mut read, 100);
        assert_is_all_history(&restored, &read);
        assert_eq!(code(restored.events(EventQuery::new().after(lost))), ErrorCode::InvalidInput);
    }
}

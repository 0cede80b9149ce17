//! Closures that are run for each event of the feed.

use std::sync::mpsc::{Receiver, channel};
use std::sync::{Arc, Mutex};
use std::time::Duration;

use tokenway::*;
use tokenway_tests::code;
use tokenway_tests::stores::{Kind, Store};

use crate::feed::{after, errands, purge_all, start};
use crate::{complete_first, on_each_store};

fn listen(engine: &Engine, name: &str) -> (Background, Receiver<FeedEvent>) {
    let (sender, receiver) = channel();
    (engine.subscribe(name, move |event| Ok(sender.send(event.clone())?)).unwrap(), receiver)
}

#[track_caller]
fn take<T>(receiver: &Receiver<T>, count: usize) -> Vec<T> {
    (0..count).map(|_| receiver.recv_timeout(Duration::from_secs(60)).unwrap()).collect()
}

#[test]
fn a_name_keeps_its_place_and_a_new_one_begins_at_either_end() {
    on_each_store(|store| {
        let engine = errands(store);
        start(&engine);
        let before = after(&engine, None);
        let (subscriber, events) = listen(&store.engine(), "audit");
        assert_eq!(take(&events, before.len()), before);
        drop(subscriber);
        drop(engine.subscribe_from_now("mail", |_| Ok(())).unwrap());

        start(&engine);
        assert!(events.recv().is_err(), "it has stopped");
        let since = after(&engine, before.last().unwrap().cursor);
        for (name, expected) in [("audit", since.clone()), ("mail", since), ("new", after(&engine, None))] {
            let (_subscriber, events) = listen(&store.engine(), name);
            assert_eq!(take(&events, expected.len()), expected, "{name}");
        }
        assert_eq!(code(engine.subscribe(" ", |_| Ok(()))), ErrorCode::InvalidInput);
        assert_eq!(code(engine.as_user("anna").subscribe("spy", |_| Ok(()))), ErrorCode::Forbidden);
    });
}

#[test]
fn an_event_comes_again_after_a_failure_or_a_panic() {
    on_each_store(|store| {
        let engine = errands(store);
        start(&engine);
        let ((sender, sequences), mut calls) = (channel(), 0);
        let _subscriber = engine.subscribe("flaky", move |event| {
            sender.send(event.sequence)?;
            calls += 1;
            match calls {
                2 => Err("the other system is down".into()),
                3 => panic!("a bug"),
                _ => Ok(()),
            }
        });
        assert_eq!(take(&sequences, 5), [1, 2, 2, 2, 3]);
    });
}

#[test]
fn those_with_one_name_take_turns_and_hold_up_no_command() {
    on_each_store(|store| {
        let engine = errands(store);
        let (turn, (sender, events)) = (Arc::new(Mutex::new(())), channel());
        let (resume, may_resume) = channel::<()>();
        let may_resume = Arc::new(Mutex::new(may_resume));
        start(&engine);
        let _subscribers = [(); 3].map(|()| {
            let (turn, sender, may_resume) = (Arc::clone(&turn), sender.clone(), Arc::clone(&may_resume));
            store.engine().subscribe("shared", move |event| {
                let turn = turn.try_lock();
                sender.send((turn.is_ok(), event.clone()))?;
                may_resume.lock().unwrap().recv().ok();
                Ok(())
            })
        });
        // Dropped before the subscribers, also by a failure, so that they can stop.
        let gate = resume;
        let mut handled = take(&events, 1);
        for _ in 0..10 {
            complete_first(&engine, start(&engine));
        }
        drop(gate);
        let expected: Vec<_> = after(&engine, None).into_iter().map(|event| (true, event)).collect();
        handled.extend(take(&events, expected.len() - 1));
        assert!(handled == expected);
    });
}

#[test]
fn another_takes_over_from_one_that_has_died_but_not_from_one_that_is_slow() {
    let store = Store::new(Kind::Sqlite);
    let engine = errands(&store);
    start(&engine);
    let ((began, has_begun), (resume, may_resume)) = (channel(), channel::<()>());
    let _slow = engine.subscribe("slow", move |_| {
        began.send(())?;
        may_resume.recv().ok();
        Ok(())
    });
    let _resume = resume;
    take(&has_begun, 1);
    let (_rival, stolen) = listen(&store.engine(), "slow");

    // What a kill leaves behind.
    store.execute(
        r#"INSERT INTO tokenway_records (kind, id, owner, value) VALUES ('subscriber', 'dead', '',
            '{"cursor": null, "holder": "01890a5d-ac96-774b-bcce-b302099a8057", "writes": 1}')"#,
    );
    let (_heir, events) = listen(&store.engine(), "dead");
    let feed = after(&engine, None);
    assert_eq!(take(&events, feed.len()), feed);
    assert!(stolen.recv_timeout(Duration::from_millis(300)).is_err());
}

#[test]
fn one_that_a_purge_has_overtaken_is_told_and_goes_on() {
    on_each_store(|store| {
        let engine = errands(store);
        drop(listen(&engine, "late"));
        complete_first(&engine, start(&engine));
        purge_all(&engine);
        start(&engine);
        let (_subscriber, events) = listen(&engine, "late");
        let got: Vec<_> = take(&events, 2).iter().map(|event| (event.sequence, event.follows_gap)).collect();
        assert_eq!(got, [(1, true), (2, false)]);
    });
}

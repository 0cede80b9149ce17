//! A database of each store, as `fixtures/record.py` had a release write it.

use std::fs;

use serde_json::Value as Json;
use tokenway::{AccountKind, Engine, IncidentQuery, Retry, SetVariables, TakeJobs, TaskOrder, TaskQuery, Timestamp};
use tokenway_tests::repository;
use tokenway_tests::stores::{Kind, Store};

use crate::{assert_holds, read, read_json, sandbox};

const FIXTURES: &[&str] = &["schema-1-commands", "schema-2-commands"];

/// A copy of a database, and what the release answered on it.
fn restore(name: &str, kind: Kind) -> (Store, Json) {
    let store = Store::new(kind);
    if kind == Kind::Sqlite {
        fs::copy(repository(&format!("tests/fixtures/{name}.sqlite")), store.address()).unwrap();
        return (store, read_json(&format!("fixtures/{name}.sqlite.json")));
    }
    store.execute(&read(&format!("fixtures/{name}.postgres.sql")));
    (store, read_json(&format!("fixtures/{name}.postgres.json")))
}

#[test]
fn repeated_requests_get_their_first_answers_and_the_work_goes_on() {
    for name in FIXTURES {
        for kind in Kind::durable() {
            let (store, fixture) = restore(name, kind);
            let mut sandbox = sandbox();
            for (file, text) in fixture["files"].as_object().unwrap() {
                sandbox = sandbox.with(file, text.as_str().unwrap());
            }
            let address = store.address();
            // Had a repeat changed anything, the steps after them would show it.
            for step in fixture["repeated"].as_array().unwrap().iter().chain(fixture["then"].as_array().unwrap()) {
                let line = step["run"].as_str().unwrap();
                let mut arguments = vec!["--db", &address];
                arguments.extend(line.split(' '));
                assert_holds(&sandbox.run(&arguments).json(), &step["gives"], &format!("{kind:?}, `{line}`: "));
            }
        }
    }
}

#[test]
fn sessions_keys_and_passwords_still_let_their_owners_in() {
    for name in FIXTURES {
        for kind in Kind::durable() {
            let (store, fixture) = restore(name, kind);
            let text = |key: &str| fixture[key].as_str().unwrap();
            let now: Timestamp = text("now").parse().unwrap();
            let engine = store.open(Engine::builder().clock(move || now)).unwrap();

            let (root, _) = engine.resume_session(text("session")).unwrap();
            assert_eq!((root.name.as_str(), root.kind), ("root", AccountKind::Admin));
            let (robot, _) = engine.authenticate(text("api_key")).unwrap();
            assert_eq!((robot.name.as_str(), robot.kind), ("robot", AccountKind::Worker));
            engine.sign_in("root", "fixture").unwrap();
        }
    }
}

#[test]
fn the_upgrade_indexes_tasks_for_filters_and_searches() {
    for kind in Kind::durable() {
        let (store, _) = restore(FIXTURES[0], kind);
        let engine = store.engine();
        let tasks = engine.tasks(TaskQuery::new()).unwrap();
        assert!(!tasks.is_empty());
        for task in tasks {
            let query = TaskQuery::new().process(&task.process).search(task.name.to_uppercase()).sort(TaskOrder::Due);
            assert!(engine.tasks(query).unwrap().contains(&task), "{kind:?} {task:?}");
        }
    }
}

#[test]
fn the_upgrade_puts_earlier_history_into_the_feed() {
    for kind in Kind::durable() {
        let (store, _) = restore(FIXTURES[0], kind);
        let engine = store.engine();
        let mut feed = engine.events(tokenway::EventQuery::new()).unwrap();
        engine.cancel(engine.tasks(TaskQuery::new()).unwrap()[0].instance).unwrap();
        feed.extend(engine.events(tokenway::EventQuery::new().after(feed.last().unwrap().cursor)).unwrap());
        tokenway_tests::feed::assert_is_all_history(&engine, &feed);
    }
}

/// In this database a job of `pay` failed, was retried with `to` given by name, and failed again.
#[test]
fn a_retry_keeps_an_input_that_was_corrected_before_the_upgrade() {
    let store = Store::new(Kind::Sqlite);
    fs::copy(repository("tests/fixtures/schema-1-corrected.sqlite"), store.address()).unwrap();
    let engine = store.engine();
    let incident = engine.incidents(IncidentQuery::new()).unwrap().remove(0);
    engine.set(SetVariables::new(incident.instance).set("amount", 5)).unwrap();
    engine.retry(Retry::new(incident.id)).unwrap();
    let job = engine.take_jobs(TakeJobs::new("transfer")).unwrap().remove(0);
    assert_eq!((&job.values["to"], &job.values["total"]), (&"CORRECTED".into(), &5.into()));
}

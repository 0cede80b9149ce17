//! Health checks and backups.

use std::fs;
use std::sync::atomic::{AtomicBool, Ordering};
use std::thread;

use rusqlite::Connection;
use tokenway::*;
use tokenway_tests::stores::{Kind, Store};
use tokenway_tests::{Sandbox, code};

use crate::{ERRAND, complete_first, instance_ids, on_each_store};

fn sandbox() -> Sandbox {
    Sandbox::new(env!("CARGO_BIN_EXE_tokenway-under-test"))
}

#[test]
fn they_are_for_the_operator() {
    on_each_store(|store| {
        let engine = store.engine();
        engine.health().unwrap();
        assert_eq!(code(engine.as_user("anna").health()), ErrorCode::Forbidden);
        assert_eq!(code(engine.as_user("anna").backup(sandbox().path("copy.db"))), ErrorCode::Forbidden);
    });
    assert_eq!(code(Engine::in_memory().backup(sandbox().path("copy.db"))), ErrorCode::InvalidInput);
}

#[test]
fn a_locked_or_deleted_file_is_not_healthy() {
    let store = Store::new(Kind::Sqlite);
    let engine = store.engine();
    let other = Connection::open(store.address()).unwrap();
    other.execute_batch("BEGIN IMMEDIATE").unwrap();
    assert!(engine.health().unwrap_err().message().contains("nothing can be written"));
    drop(other);
    engine.health().unwrap();
    fs::remove_file(store.address()).unwrap();
    assert_eq!(code(engine.health()), ErrorCode::Storage);
}

#[test]
fn a_backup_under_writes_holds_whole_commands() {
    for kind in Kind::durable() {
        let (store, folder, is_done) = (Store::new(kind), sandbox(), AtomicBool::new(false));
        let engine = store.engine();
        engine.load_str(ERRAND).unwrap();
        let start = || engine.start(Start::new("errand").set("note", "é".repeat(2000))).unwrap().id;
        let before: Vec<_> = (0..110).map(|_| start()).collect();
        thread::scope(|scope| {
            scope.spawn(|| {
                while !is_done.load(Ordering::Relaxed) {
                    start();
                }
            });
            let outcome = engine.backup(folder.path("copy.db")).and_then(|()| engine.health());
            is_done.store(true, Ordering::Relaxed);
            outcome.unwrap();
        });
        assert_eq!(fs::read_dir(folder.path("")).unwrap().count(), 1);

        let copy = Engine::sqlite(folder.path("copy.db")).unwrap();
        let ids = instance_ids(&copy, InstanceQuery::new().limit(10_000));
        assert!(ids.starts_with(&before), "on {kind:?}");
        assert_eq!(copy.tasks(TaskQuery::new().limit(10_000)).unwrap().len(), ids.len());
        for id in [ids[0], ids[ids.len() - 1]] {
            assert_eq!(copy.history(id).unwrap(), engine.history(id).unwrap());
            assert_eq!(complete_first(&copy, id).status, Status::Completed);
        }
    }
}

#[test]
fn a_backup_holds_large_rows_among_small_ones() {
    for kind in Kind::durable() {
        let (store, folder) = (Store::new(kind), sandbox());
        let engine = store.engine();
        engine.load_str(ERRAND).unwrap();
        let start = |length| engine.start(Start::new("errand").set("note", "é".repeat(length))).unwrap();
        let mut instances = [1, 200_000, 200_001, 2].map(start);
        instances[1] = complete_first(&engine, instances[1].id);
        engine.backup(folder.path("copy.db")).unwrap();

        let copy = Engine::sqlite(folder.path("copy.db")).unwrap();
        for reader in [&engine, &copy] {
            assert!(reader.instances(InstanceQuery::new()).unwrap() == instances, "on {kind:?}");
        }
        for Instance { id, .. } in instances {
            assert!(copy.history(id).unwrap() == engine.history(id).unwrap(), "on {kind:?}");
        }
    }
}

#[test]
fn the_command_overwrites_nothing_and_makes_no_database() {
    let folder =
        sandbox().with("errand.yaml", ERRAND).with("notes", "mine").with("old.db-wal", "").with("empty.db", "");
    folder.run(&["backup", "copy.db"]).exits(1).shows(&["there is no database"]);
    assert!(!folder.path("tokenway.db").exists());
    folder.run(&["--db", "empty.db", "backup", "copy.db"]).exits(1).shows(&["no Tokenway tables"]);

    folder.run(&["deploy", "errand.yaml"]).exits(0);
    for (name, cause) in [
        ("notes", "already exists"),
        ("tokenway.db", "already exists"),
        ("old.db", "old.db-wal already exists"),
        ("tokenway.db-journal", "for itself"),
        ("missing/copy.db", "folder does not exist"),
    ] {
        folder.run(&["backup", name]).exits(1).shows(&[cause]);
    }
    assert_eq!(fs::read_to_string(folder.path("notes")).unwrap(), "mine");
    assert_eq!(folder.run(&["--json", "backup", "it's a copy.db"]).json()["file"], "it's a copy.db");
    folder.run(&["--db", "it's a copy.db", "start", "errand"]).exits(0);
}

#[test]
fn the_command_leaves_an_older_schema_as_it_is() {
    let schema = include_str!("../../crates/tokenway/src/store/sql/migrations/1.sql").replace("{small_rows}", "");
    let schema = schema + "UPDATE tokenway_meta SET schema_version = 1";
    for kind in Kind::durable() {
        let (store, folder) = (Store::new(kind), sandbox());
        match kind {
            Kind::Postgres => store.execute(&schema.replace("{id}", "UUID")),
            _ => Connection::open(store.address()).unwrap().execute_batch(&schema.replace("{id}", "BLOB")).unwrap(),
        }
        // The second shows that the first has not migrated the original.
        for name in ["first.db", "second.db"] {
            folder.run(&["--db", &store.address(), "backup", name]).exits(0);
            let copy = Connection::open(folder.path(name)).unwrap();
            assert_eq!(copy.query_row("SELECT schema_version FROM tokenway_meta", [], |row| row.get(0)), Ok(1));
            Engine::sqlite(folder.path(name)).unwrap().load_str(ERRAND).unwrap();
        }
    }
}

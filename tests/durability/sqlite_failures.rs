//! What can be wrong with an SQLite file gives a clear error and damages nothing.

use std::fmt::Debug;
use std::fs::{self, Permissions};
use std::os::unix::fs::{PermissionsExt, chown};
use std::path::Path;
use std::process::Command;
use std::{env, thread};

use rusqlite::Connection;
use rustix::process::{Resource, Rlimit, Uid, geteuid, getrlimit, setrlimit};
use tokenway::*;
use tokenway_tests::stores::{Kind, Store};

use crate::child::{Child, given, tell_parent};
use crate::{ERRAND, complete_first, instance_ids};

const NOBODY: u32 = 65534;

#[track_caller]
fn assert_refused<T: Debug>(result: Result<T>, path: &str, cause: &str) {
    let error = result.unwrap_err();
    assert_eq!(error.code(), ErrorCode::Storage, "{error}");
    assert!(error.message().contains(path) && error.message().contains(cause), "{error}");
}

fn start_errand(path: &str) -> Result<InstanceId> {
    let engine = Engine::sqlite(path)?;
    engine.load_str(ERRAND)?;
    Ok(engine.start(Start::new("errand"))?.id)
}

#[track_caller]
fn assert_is_sound(path: &str, running: InstanceId) {
    let verdict: String =
        Connection::open(path).unwrap().query_row("PRAGMA integrity_check", [], |row| row.get(0)).unwrap();
    assert_eq!(verdict, "ok");
    assert_eq!(complete_first(&Engine::sqlite(path).unwrap(), running).status, Status::Completed);
}

/// The limit is the whole process's, so this runs in a child.
fn fill_the_disk(path: &str) -> InstanceId {
    let (id, engine) = (start_errand(path).unwrap(), Engine::sqlite(path).unwrap());
    let set = |number: i64| {
        let values = SetVariables::new(id).set("number", number).set("note", "x".repeat(20_000));
        engine.with_request_id(number.to_string()).set(values)
    };
    let unlimited = getrlimit(Resource::Fsize);
    setrlimit(Resource::Fsize, Rlimit { current: Some(500_000), ..unlimited }).unwrap();
    let (failed, error) = (1..100).find_map(|number| Some((number, set(number).err()?))).expect("it never filled");
    assert!(failed > 1);
    assert_refused::<()>(Err(error), path, "full");
    assert_refused(engine.start(Start::new("errand").set("note", "x".repeat(600_000))), path, "full");
    assert_refused(engine.health(), path, "nothing can be written");
    assert_eq!(engine.instance(id).unwrap().variables["number"], Value::from(failed - 1));
    assert_eq!(instance_ids(&engine, InstanceQuery::new()), [id]);

    setrlimit(Resource::Fsize, unlimited).unwrap();
    engine.health().unwrap();
    assert_eq!(set(failed).unwrap().variables["number"], Value::from(failed));
    let numbers: Vec<Value> =
        engine.history(id).unwrap().iter().filter_map(|event| event.values.get("number").cloned()).collect();
    assert_eq!(numbers, (1..=failed).map(Value::from).collect::<Vec<_>>());
    id
}

#[test]
fn a_full_disk() {
    if let Some(path) = given::<String>() {
        return tell_parent(&fill_the_disk(&path));
    }
    let store = Store::new(Kind::Sqlite);
    // With the signal ignored, a write past the limit fails as on a full disk.
    let mut shell = Command::new("sh");
    shell.args(["-c", r#"trap '' XFSZ; exec "$0" "$@""#]).arg(env::current_exe().unwrap());
    let id = Child::spawn_with(shell, "sqlite_failures::a_full_disk", &store.address()).receive();
    assert_is_sound(&store.address(), id.expect("the child failed"));
}

#[test]
fn a_read_only_folder_or_file() {
    let store = Store::new(Kind::Sqlite);
    let path = &store.address();
    let (file, folder) = (Path::new(path), Path::new(path).parent().unwrap());
    let set_mode = |path: &Path, mode| fs::set_permissions(path, Permissions::from_mode(mode)).unwrap();
    let check = || {
        // Permissions do not bind root. On Linux each thread has a user of its own.
        if geteuid().is_root() {
            chown(folder, Some(NOBODY), None).unwrap();
            rustix::thread::set_thread_uid(Uid::from_raw(NOBODY)).unwrap();
        }
        set_mode(folder, 0o500);
        assert_refused(start_errand(path), path, "read-only");
        set_mode(folder, 0o700);
        let id = start_errand(path).unwrap();
        let before = fs::read(path).unwrap();
        for (locked, read_only, writable) in [(folder, 0o500, 0o700), (file, 0o400, 0o600)] {
            set_mode(locked, read_only);
            assert_refused(start_errand(path), path, "read-only");
            set_mode(locked, writable);
            assert!(fs::read(path).unwrap() == before);
        }
        let engine = Engine::sqlite(path).unwrap();
        set_mode(file, 0o400);
        assert_refused(engine.health(), "nothing can be written", "read-only");
        set_mode(file, 0o600);
        engine.health().unwrap();
        assert_is_sound(path, id);
    };
    thread::scope(|scope| scope.spawn(check).join().unwrap());
}

#[test]
fn a_file_that_is_not_ours() {
    let check = |make: &dyn Fn(&str)| {
        let store = Store::new(Kind::Sqlite);
        let path = &store.address();
        make(path);
        let before = fs::read(path).unwrap();
        assert_refused(Engine::sqlite(path), path, "not a Tokenway database");
        assert!(fs::read(path).unwrap() == before, "the file was changed");
        assert_eq!(fs::read_dir(Path::new(path).parent().unwrap()).unwrap().count(), 1, "files were left beside it");
        fs::remove_file(path).unwrap();
        assert_is_sound(path, start_errand(path).unwrap());
    };
    for junk in ["x".to_owned(), "a letter\n".to_owned(), "a long letter\n".repeat(1000)] {
        check(&|path| fs::write(path, &junk).unwrap());
    }
    for sql in [
        "CREATE TABLE recipes (name); INSERT INTO recipes VALUES ('soup')",
        "PRAGMA journal_mode = WAL; CREATE TABLE recipes (name); PRAGMA user_version = 1",
        "PRAGMA application_id = 7",
    ] {
        check(&|path| Connection::open(path).unwrap().execute_batch(sql).unwrap());
    }
}

#[test]
fn a_newer_schema() {
    let store = Store::new(Kind::Sqlite);
    let path = &store.address();
    let (id, running) = (start_errand(path).unwrap(), store.engine());
    let shift_version = |by: i64| {
        let connection = Connection::open(path).unwrap();
        let sql = "UPDATE tokenway_meta SET schema_version = schema_version + ?1 RETURNING schema_version";
        let version: i64 = connection.query_row(sql, [by], |row| row.get(0)).unwrap();
        connection.pragma_update(None, "user_version", version).unwrap();
    };
    shift_version(1);
    assert_refused(running.start(Start::new("errand")), "", "newer Tokenway");
    assert_refused(running.cancel(id), "", "newer Tokenway");
    assert_refused(running.purge(Timestamp::now()), "", "newer Tokenway");
    assert_refused(running.set_directory(&Roster::new().group("staff", ["anna"])), "", "newer Tokenway");
    drop(running);

    let before = fs::read(path).unwrap();
    assert_refused(Engine::sqlite(path), path, "newer Tokenway");
    assert!(fs::read(path).unwrap() == before);
    shift_version(-1);
    let sql = "SELECT directory_version FROM tokenway_meta";
    assert_eq!(
        Connection::open(path).unwrap().query_row(sql, [], |row| row.get(0)),
        Ok(0),
        "the directory was written"
    );
    assert_is_sound(path, id);
}

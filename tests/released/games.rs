//! Games that a release left half played go on to the same end.
//!
//! Each schema version has a database in `fixtures/`, with what it showed and how its games went on. Those files never
//! change. For a new version, `cargo test --test released -- --ignored` writes the next pair.
//!
//! Both databases get their rows from the same code, so for PostgreSQL only the tables are kept, as
//! `pg_dump --schema-only --no-owner` gives them without its comments, settings and `public.`.

use std::fs;
use std::path::Path;

use rusqlite::types::ValueRef;
use serde_json::{Value as Json, json};
use tokenway::*;
use tokenway_tests::repository;
use tokenway_tests::stores::{Kind, Store};

use crate::assert_holds;

const NEWEST: u32 = 1;

/// Large enough to be stored as patches, with a join, a child instance, an incident, a job, triggers and every kind of value.
const MIXED: &str = r#"
process: mixed
variables: { results: [], price: 12345678901234567.80, kinds: [null, true, 2.0, "т", { a: 1 }], depth: 0, zero: 0 }
nodes:
  start: { type: start, next: is_child }
  is_child: { type: exclusive_gateway, next: [{ to: inner, when: depth > 0 }, split] }
  inner: { type: user_task, next: done }
  split: { type: parallel_gateway, next: [many, child, fail, charge, paid, join] }
  many: { type: user_task, each: { in: 0..20, as: item, collect: { into: results, value: item * price } }, next: join }
  child: { type: call, process: mixed, input: { depth: depth + 1 }, next: join }
  fail: { type: script_task, script: price /= zero, next: join }
  charge:
    type: service_task
    job: charge
    input: { amount: price }
    boundary: { nudge: { every: 1d, times: 2, interrupt: false, next: nudged }, stop: { signal: stop, next: nudged } }
    next: join
  nudged: { type: end }
  paid: { type: catch, message: paid, key: "${depth}", next: early }
  early: { type: catch, message: early, next: join }
  join: { type: parallel_gateway, next: done }
  done: { type: end }
"#;

fn builder() -> Builder {
    Engine::builder().clock(|| "2026-01-05T09:00:00Z".parse().unwrap())
}

/// A copy of a fixture, in either database.
fn restore(fixture: &Path, kind: Kind) -> Store {
    let store = Store::new(kind);
    if kind == Kind::Sqlite {
        fs::copy(fixture, store.address()).unwrap();
    } else {
        store.execute(&fs::read_to_string(fixture.with_extension("postgres.sql")).unwrap());
        store.execute(&inserts(&restore(fixture, Kind::Sqlite)));
    }
    store
}

/// Every row of an SQLite store, as SQL for PostgreSQL.
fn inserts(store: &Store) -> String {
    let database = rusqlite::Connection::open(store.address()).unwrap();
    let literal = |cell: ValueRef| match cell {
        ValueRef::Null => "NULL".to_owned(),
        ValueRef::Integer(number) => number.to_string(),
        ValueRef::Blob(id) => format!("'{:032x}'", u128::from_be_bytes(id.try_into().unwrap())),
        text => format!("'{}'", text.as_str().unwrap().replace('\'', "''")),
    };
    let mut tables = database.prepare("SELECT name FROM sqlite_schema WHERE type = 'table'").unwrap();
    let mut sql = String::new();
    for table in tables.query_map([], |row| row.get::<_, String>(0)).unwrap().map(Result::unwrap) {
        let mut select = database.prepare(&format!("SELECT * FROM {table}")).unwrap();
        let (width, mut rows) = (select.column_count(), select.raw_query());
        while let Some(row) = rows.next().unwrap() {
            let cells: Vec<String> = (0..width).map(|column| literal(row.get_ref_unwrap(column))).collect();
            sql += &format!("INSERT INTO {table} VALUES ({});\n", cells.join(", "));
        }
    }
    sql
}

fn start_greed(engine: &Engine) -> Instance {
    let start = Start::new("greed").key("table 1").seed(7).set("players", ["anna", "boris"]);
    engine.with_request_id("first game").start(start).unwrap()
}

/// Completes the oldest task, up to this many times.
fn play(engine: &Engine, instance: InstanceId, tasks: usize) {
    for _ in 0..tasks {
        let Some(task) = engine.tasks(TaskQuery::new().instance(instance).limit(1)).unwrap().pop() else { return };
        let answer = |field: &Field| match (field.name.as_str(), task.assignee.as_deref()) {
            ("again", _) => Value::from(false),
            ("soldiers", _) => 6.into(),
            ("field3", Some("vera")) => 4.into(),
            (_, user) => if user == Some("vera") { 1 } else { 2 }.into(),
        };
        let values = task.form.fields.iter().map(|field| (field.name.clone(), answer(field)));
        engine
            .as_user(task.assignee.as_deref().unwrap_or("anna"))
            .complete(Complete::new(task.id).values(values))
            .unwrap();
    }
}

/// All that the database shows, and how its instances end.
fn observe(fixture: &Path, kind: Kind) -> Json {
    let store = restore(fixture, kind);
    let engine = store.open(builder()).unwrap();
    let instances = engine.instances(InstanceQuery::new()).unwrap();
    let show = |it: &Instance| json!({ "instance": it, "tokens": engine.tokens(it.id).unwrap(), "history": engine.history(it.id).unwrap() });
    let shown: Vec<Json> = instances.iter().map(show).collect();
    let (tasks, repeated) = (engine.tasks(TaskQuery::new()).unwrap(), start_greed(&engine).id);
    let seen_by_vera = engine.as_user("vera").instances(InstanceQuery::new()).unwrap().len();

    let (root, _) = engine.resume_session(&engine.sign_in("root", "only a fixture").unwrap()).unwrap();
    let account = json!([root, engine.keys("root").unwrap()]);

    let finish = |instance: &Instance| {
        for incident in &instance.incidents {
            engine.retry(Retry::new(incident.id).set("zero", 1)).unwrap();
        }
        if instance.process == "mixed" {
            let job = engine.take_jobs(TakeJobs::new("charge")).unwrap().remove(0);
            engine.finish_job(FinishJob::new(job.lease)).unwrap();
            engine.message(Message::new("paid").key("0")).unwrap();
        }
        play(&engine, instance.id, 10_000);
        let ended = engine.instance(instance.id).unwrap();
        // As text, so that every digit counts.
        json!({ "status": ended.status, "variables": Value::from(ended.variables).to_json() })
    };
    let endings: Vec<Json> = instances.iter().filter(|instance| instance.parent.is_none()).map(finish).collect();
    json!({ "instances": shown, "tasks": tasks, "repeated": repeated, "seen_by_vera": seen_by_vera, "account": account, "endings": endings })
}

#[test]
fn every_released_schema_opens_and_its_games_go_on_with_the_same_dice() {
    for version in 1..=NEWEST {
        let path = repository(&format!("tests/fixtures/schema-{version}.sqlite"));
        let expected: Json = serde_json::from_slice(&fs::read(path.with_extension("json")).unwrap()).unwrap();
        assert!(expected["endings"].as_array().unwrap().iter().all(|ending| ending["status"] == "completed"));
        for kind in Kind::durable() {
            assert_holds(&observe(&path, kind), &expected, &format!("{kind:?}"));
        }
    }
}

#[test]
#[ignore = "writes the fixture of a new schema version"]
fn write_the_newest_fixture() {
    let path = repository(&format!("tests/fixtures/schema-{NEWEST}.sqlite"));
    assert!(!path.exists(), "a released fixture is never written again");
    let engine = builder().sqlite(&path).unwrap();
    engine
        .set_directory(
            &Roster::load(repository("seeds/directory.yaml")).unwrap().group("Группа МП-15-1", ["boris", "vera"]),
        )
        .unwrap();
    let games = ["greed", "blotto"].iter().fold(Deploy::new(), |deploy, game| {
        deploy.text(format!("{game}.yaml"), fs::read(repository(&format!("processes/{game}.yaml"))).unwrap())
    });
    engine.deploy(games.text("mixed.yaml", MIXED)).unwrap();

    play(&engine, start_greed(&engine).id, 9);
    let blotto = Start::new("blotto").set("rounds", 2).set("player1", "boris").set("player2", "vera");
    play(&engine, engine.as_user("anna").start(blotto.clone()).unwrap().id, 8);
    play(&engine, engine.as_user("anna").start(blotto).unwrap().id, 100);
    play(&engine, engine.start(Start::new("mixed")).unwrap().id, 3);
    engine.message(Message::new("early").set("depth", -1)).unwrap();
    engine.add_account(NewAccount::new("root").kind(AccountKind::Admin).password("only a fixture")).unwrap();
    engine.issue_key("root").unwrap();
    drop(engine);
    fs::write(path.with_extension("json"), observe(&path, Kind::Sqlite).to_string()).unwrap();
}

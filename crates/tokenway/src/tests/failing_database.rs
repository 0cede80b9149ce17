//! A database that fails at every possible point must leave each command whole or absent.

use std::sync::Arc;
use std::sync::atomic::{AtomicI64, Ordering};

use crate::store::sql::{Cell, Database, Dialect, Row, Statement, storage_error};
use crate::store::sqlite::Sqlite;
use crate::store::{Store, Written};
use crate::*;

/// Fails once, at the point when the countdown reaches zero.
struct Faulty {
    inner: Sqlite,
    countdown: Arc<AtomicI64>,
}

impl Faulty {
    fn is_due(&self) -> bool {
        self.countdown.fetch_sub(1, Ordering::Relaxed) == 0
    }
}

impl Database for Faulty {
    fn dialect(&self) -> &'static Dialect {
        self.inner.dialect()
    }

    fn query(&self, sql: &str, parameters: &[Cell]) -> Result<Vec<Row>> {
        if self.is_due() { Err(storage_error("a read fails")) } else { self.inner.query(sql, parameters) }
    }

    fn transact(&self, mut statements: Vec<Statement>) -> Result<Written> {
        if let Some(place) = (0..=statements.len()).find(|_| self.is_due()) {
            statements.insert(place, Statement { sql: "DELETE FROM nowhere".into(), parameters: vec![], guard: None });
        }
        let written = self.inner.transact(statements)?;
        if self.is_due() { Err(storage_error("the answer is lost after the commit")) } else { Ok(written) }
    }

    fn hold(&self, _: InstanceId, work: &mut dyn FnMut(&dyn Store)) -> Result<()> {
        work(self);
        Ok(())
    }

    fn probe(&self) -> Result<()> {
        self.inner.probe()
    }

    fn copy_to(&self, path: &std::path::Path) -> Result<()> {
        self.inner.copy_to(path)
    }
}

/// The padding makes the root large enough to be stored as patches.
const PROCESS: &str = "
process: count
variables: { total: 0, padding: '' }
nodes:
  start: { type: start, next: ask }
  ask: { type: user_task, each: { in: 0..2 }, next: add }
  add: { type: script_task, script: 'total += random(1, 1000)', next: last }
  last: { type: user_task, next: done }
  done: { type: end }";

fn retried<T>(command: impl Fn() -> Result<T>) -> T {
    command().or_else(|error| if error.code() == ErrorCode::Storage { command() } else { Err(error) }).unwrap()
}

/// Whether the run reached that point, and its history and total.
fn run(fail_at: i64, padding: usize) -> (bool, Vec<String>) {
    let folder = tempfile::tempdir().unwrap();
    let (path, countdown) = (folder.path().join("t.db"), Arc::new(AtomicI64::new(fail_at)));
    let engine =
        Engine::builder().on(Box::new(Faulty { inner: Sqlite::open(&path).unwrap(), countdown: countdown.clone() }));

    retried(|| engine.load_str(PROCESS));
    let start = Start::new("count").key("k").seed(1).set("padding", "x".repeat(padding));
    let id = retried(|| engine.with_request_id("start").start(start.clone())).id;
    while let Some(task) = retried(|| engine.tasks(TaskQuery::new())).first() {
        retried(|| engine.as_user("anna").with_request_id(task.id.to_string()).complete(Complete::new(task.id)));
        let stored = Engine::sqlite(&path).unwrap().tokens(id).unwrap();
        assert_eq!(retried(|| engine.tokens(id)), stored, "the cache differs from the store at point {fail_at}");
    }

    let fresh = Engine::sqlite(&path).unwrap();
    let mut outcome: Vec<String> =
        fresh.history(id).unwrap().iter().map(|it| format!("{} {:?}", it.event, it.node)).collect();
    outcome.extend(
        fresh
            .instances(InstanceQuery::new())
            .unwrap()
            .iter()
            .map(|it| format!("v{} {}", it.version, it.variables["total"])),
    );
    (countdown.load(Ordering::Relaxed) < 0, outcome)
}

#[test]
fn each_command_is_whole_or_absent_wherever_the_store_fails() {
    for padding in [0, 5000] {
        let (_, expected) = run(i64::MAX, padding);
        let outcomes: Vec<_> = (0..).map(|point| run(point, padding)).take_while(|(failed, _)| *failed).collect();
        assert!(outcomes.len() > 40, "only {} points", outcomes.len());
        for (point, (_, outcome)) in outcomes.iter().enumerate() {
            assert_eq!(*outcome, expected, "at point {point}");
        }
    }
}

//! PostgreSQL as a [`Database`]: any number of engines may share it.

mod connection;
mod pool;
mod settings;
mod tls;

use parking_lot::Mutex;

use super::sql::{Cell, DataError, Database, Dialect, PROBE_TIMEOUT, Row, Statement, migrations, probe_statements};
use super::{Store, Written};
use crate::{InstanceId, Result};
use connection::Connection;
use pool::{Lease, Pool};
use settings::Settings;

static DIALECT: Dialect = Dialect { id_type: "UUID", small_rows: "", id_digits: "replace(id::text, '-', '')" };

/// The key of the advisory lock under which the schema changes.
const MIGRATION_LOCK: i64 = i64::from_be_bytes(*b"tokenway");

pub(crate) struct Postgres {
    pool: Pool,
}

impl Postgres {
    /// Connects, and makes or updates the tables if need be.
    pub(crate) fn open(url: &str) -> Result<Self> {
        let pool = Pool::new(Settings::parse(url)?);
        migrate(&mut *pool.lease()?)?;
        Ok(Self { pool })
    }
}

fn migrate(connection: &mut Connection) -> Result<()> {
    if migrations(&DIALECT, schema_version(connection)?)?.is_empty() {
        return Ok(());
    }
    connection.begin(&[])?;
    connection.batch(&format!("SELECT pg_advisory_xact_lock({MIGRATION_LOCK})"))?;
    // Another engine may have done the work while this one waited.
    for batch in migrations(&DIALECT, schema_version(connection)?)? {
        connection.batch(&batch)?;
    }
    connection.commit(&[])
}

fn schema_version(connection: &mut Connection) -> Result<i64> {
    // Not `to_regclass`: within a transaction it may still remember that the table was missing.
    let exists = "SELECT 1::bigint FROM pg_catalog.pg_class c JOIN pg_catalog.pg_namespace n ON n.oid = c.relnamespace
        WHERE c.relname = 'tokenway_meta' AND n.nspname = ANY (current_schemas(false))";
    if connection.query(exists, &[])?.is_empty() {
        return Ok(0);
    }
    match connection.query("SELECT schema_version FROM tokenway_meta", &[])?.concat()[..] {
        [Cell::Integer(version)] => Ok(version),
        _ => Err(DataError::Missing("the schema version in tokenway_meta").into()),
    }
}

/// Splits after the last guard. What follows is sent only once the guards have passed, so that a loser takes no
/// locks that the winner needs.
fn split_guards(statements: &[Statement]) -> (&[Statement], &[Statement]) {
    statements.split_at(statements.iter().rposition(|statement| statement.guard.is_some()).map_or(0, |last| last + 1))
}

fn finish(connection: &mut Connection, outcome: Written, rest: &[Statement]) -> Result<Written> {
    match outcome {
        Written::Done => connection.commit(rest)?,
        _ => connection.roll_back(),
    }
    Ok(outcome)
}

impl Database for Postgres {
    fn dialect(&self) -> &'static Dialect {
        &DIALECT
    }

    fn query(&self, sql: &str, parameters: &[Cell]) -> Result<Vec<Row>> {
        self.pool.lease_with(|connection| connection.query(sql, parameters)).map(|(_, rows)| rows)
    }

    /// Which transactions have ended. That covers the cluster's other databases too.
    fn write_mark(&self) -> Result<Option<String>> {
        match self.query("SELECT txid_current_snapshot()::text", &[])?.concat().pop() {
            Some(Cell::Text(snapshot)) => Ok(Some(snapshot)),
            _ => Ok(None),
        }
    }

    fn transact(&self, statements: Vec<Statement>) -> Result<Written> {
        let (guards, rest) = split_guards(&statements);
        let (mut lease, outcome) = self.pool.lease_with(|connection| connection.begin(guards))?;
        finish(&mut lease, outcome, rest)
    }

    fn hold(&self, root: InstanceId, work: &mut dyn FnMut(&dyn Store)) -> Result<()> {
        let sql = "SELECT 1 FROM tokenway_roots WHERE id = $1 FOR UPDATE".into();
        let lock = [Statement { sql, parameters: vec![root.into()], guard: None }];
        let (lease, _) = self.pool.lease_with(|connection| connection.begin(&lock))?;
        work(&Held(Mutex::new(lease)));
        Ok(())
    }

    fn probe(&self) -> Result<()> {
        let timeout = format!("SET LOCAL statement_timeout = {}", PROBE_TIMEOUT.as_millis());
        self.pool.lease()?.batch(&format!("{timeout}; {}", probe_statements("''")))
    }
}

/// One connection, whose open transaction has locked a root. Dropping it rolls back what was not committed.
struct Held<'a>(Mutex<Lease<'a>>);

impl Database for Held<'_> {
    fn dialect(&self) -> &'static Dialect {
        &DIALECT
    }

    fn query(&self, sql: &str, parameters: &[Cell]) -> Result<Vec<Row>> {
        self.0.lock().query(sql, parameters)
    }

    fn transact(&self, statements: Vec<Statement>) -> Result<Written> {
        let (guards, rest) = split_guards(&statements);
        let mut lease = self.0.lock();
        let written = lease.begin(guards).and_then(|outcome| finish(&mut lease, outcome, rest));
        written.inspect_err(|_| lease.roll_back())
    }

    fn hold(&self, _: InstanceId, work: &mut dyn FnMut(&dyn Store)) -> Result<()> {
        work(self);
        Ok(())
    }

    fn probe(&self) -> Result<()> {
        self.0.lock().batch(&probe_statements("''"))
    }
}

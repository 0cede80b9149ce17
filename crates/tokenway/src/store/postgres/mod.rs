//! PostgreSQL as a [`Database`]: any number of engines may share it.

#[cfg(feature = "sqlite")]
mod backup;
mod connection;
mod deadlines;
mod driver;
mod error;
mod held;
mod hosts;
mod pool;
mod semaphore;
mod session;
mod settings;
mod tls;
mod url;

use std::path::Path;
use std::sync::atomic::{AtomicBool, Ordering};

use tokio_postgres::error::SqlState;

use super::sql::{Cell, DataError, Database, Dialect, PROBE_TIMEOUT, Row, Statement, migrations, probe_statements};
use super::{Store, Written};
use crate::{Error, InstanceId, Result};
use connection::Connection;
use error::Failure;
use hosts::Hosts;
use pool::Pool;
use settings::Settings;

static DIALECT: Dialect = Dialect {
    id_type: "UUID",
    small_rows: "",
    id_digits: "replace(id::text, '-', '')",
    skip_locked: "FOR UPDATE SKIP LOCKED",
};

/// The key of the advisory lock under which the schema changes.
const MIGRATION_LOCK: i64 = i64::from_be_bytes(*b"tokenway");

/// 256 KB that cannot be compressed.
const LARGE_VALUE: &str = "(SELECT string_agg(gen_random_uuid()::text, '') FROM generate_series(1, 7000))";

pub(crate) struct Postgres {
    pool: Pool,
    /// Whether the latest write found the disk full.
    is_disk_full: AtomicBool,
}

impl Postgres {
    /// Connects, and makes or updates the tables if need be.
    pub(crate) fn open(url: &str) -> Result<Self> {
        let database = Self::as_it_is(url)?;
        if !migrations(&DIALECT, schema_version(|sql| database.query(sql, &[]))?)?.is_empty() {
            database.migrate()?;
        }
        Ok(database)
    }

    /// Leaves the tables as they are, whatever their version.
    pub(crate) fn as_it_is(url: &str) -> Result<Self> {
        Ok(Self { pool: Pool::new(Hosts::new(Settings::parse(url)?)), is_disk_full: AtomicBool::new(false) })
    }

    fn migrate(&self) -> Result<()> {
        let explain = |failure| self.explain(failure);
        let mut connection = self.begin_long_transaction()?;
        // Another engine's migration may take as long as this one's, but a table must come free in the usual time.
        let lock = format!(
            "SET LOCAL lock_timeout = 0; SELECT pg_advisory_xact_lock({MIGRATION_LOCK}); SET LOCAL lock_timeout = {}",
            deadlines::LOCK.as_millis()
        );
        connection.batch(&lock).map_err(explain)?;
        // Another engine may have done the work while this one waited.
        let version = schema_version(|sql| connection.query(sql, &[]).map_err(explain))?;
        for batch in migrations(&DIALECT, version)? {
            connection.batch(&batch).map_err(explain)?;
        }
        connection.commit(&[]).map_err(explain)
    }

    /// On a connection of its own, whose statements may take hours.
    fn begin_long_transaction(&self) -> Result<Connection> {
        let mut connection = self.pool.hosts.connect(None).map_err(|failure| self.explain(failure))?;
        connection.set_limit(deadlines::MIGRATION);
        connection.begin(&[]).map_err(|failure| self.explain(failure))?;
        Ok(connection)
    }

    fn note_write(&self, outcome: Result<Written, Failure>) -> Result<Written> {
        match &outcome {
            Ok(Written::Done) => self.is_disk_full.store(false, Ordering::Relaxed),
            Err(failure) if failure.code() == Some(&SqlState::DISK_FULL) => {
                self.is_disk_full.store(true, Ordering::Relaxed);
            }
            _ => {}
        }
        outcome.map_err(|failure| self.explain(failure))
    }

    fn explain(&self, failure: Failure) -> Error {
        failure.at(self.pool.hosts.place())
    }
}

/// It is 0 if there are no tables yet.
fn schema_version(mut query: impl FnMut(&str) -> Result<Vec<Row>>) -> Result<i64> {
    // Not `to_regclass`: within a transaction it may still remember that the table was missing.
    let exists = "SELECT 1::bigint FROM pg_catalog.pg_class c JOIN pg_catalog.pg_namespace n ON n.oid = c.relnamespace
        WHERE c.relname = 'tokenway_meta' AND n.nspname = ANY (current_schemas(false))";
    if query(exists)?.is_empty() {
        return Ok(0);
    }
    match query("SELECT schema_version FROM tokenway_meta")?.concat()[..] {
        [Cell::Integer(version)] => Ok(version),
        _ => Err(DataError::Missing("the schema version in tokenway_meta").into()),
    }
}

impl Database for Postgres {
    fn dialect(&self) -> &'static Dialect {
        &DIALECT
    }

    fn query(&self, sql: &str, parameters: &[Cell]) -> Result<Vec<Row>> {
        let outcome = self.pool.run(|connection| connection.query(sql, parameters));
        outcome.map(|(_, rows)| rows).map_err(|failure| self.explain(failure))
    }

    /// Which transactions have ended. That covers the cluster's other databases too.
    fn write_mark(&self) -> Result<Option<String>> {
        match self.query("SELECT txid_current_snapshot()::text", &[])?.concat().pop() {
            Some(Cell::Text(snapshot)) => Ok(Some(snapshot)),
            _ => Ok(None),
        }
    }

    fn transact(&self, statements: Vec<Statement>) -> Result<Written> {
        self.note_write(self.pool.run(|connection| connection.transact(&statements)).map(|(_, written)| written))
    }

    fn hold(&self, root: InstanceId, work: &mut dyn FnMut(&dyn Store)) -> Result<()> {
        held::hold(self, root, work)
    }

    fn probe(&self) -> Result<()> {
        // On a full disk, a small row still fits into a page that the table already has.
        let value = if self.is_disk_full.load(Ordering::Relaxed) { LARGE_VALUE } else { "''" };
        // One message, so that it is one transaction and cannot be left half sent.
        let sql = || format!("SET LOCAL lock_timeout = {}; {}", PROBE_TIMEOUT.as_millis(), probe_statements(value));
        self.pool.run_apart(PROBE_TIMEOUT, |connection| connection.batch(&sql())).map_err(|it| self.explain(it))?;
        self.is_disk_full.store(false, Ordering::Relaxed);
        Ok(())
    }

    #[cfg(feature = "sqlite")]
    fn copy_to(&self, path: &Path) -> Result<()> {
        backup::copy(self, path)
    }

    #[cfg(not(feature = "sqlite"))]
    fn copy_to(&self, _: &Path) -> Result<()> {
        Err(super::sql::storage_error("a backup is an SQLite file, which needs the feature `sqlite`; or use pg_dump"))
    }
}

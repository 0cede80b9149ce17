//! SQLite: a write-ahead log, full syncs, a pool of readers, and one writer that commits whatever is queued together.

pub(crate) mod backup;
mod open;
mod probe;
mod writer;

use std::path::{Path, PathBuf};

use parking_lot::Mutex;
use rusqlite::types::{ToSqlOutput, ValueRef};
use rusqlite::{CachedStatement, Connection, ErrorCode as SqliteCode, ToSql};
use uuid::Uuid;

use super::sql::{Cell, Database, Dialect, Row, Statement, storage_error};
use super::{Store, Written};
use crate::{Error, InstanceId, Result};
use writer::Writer;

const DIALECT: Dialect = Dialect {
    id_type: "BLOB",
    serial_key: "INTEGER PRIMARY KEY",
    small_rows: "WITHOUT ROWID",
    id_digits: "lower(hex(id))",
    skip_locked: "",
};

/// Each idle reader costs a file handle and a page cache.
const IDLE_READERS: usize = 64;

pub(crate) struct Sqlite {
    path: PathBuf,
    readers: Mutex<Vec<Connection>>,
    writer: Writer,
    /// Data versions can only be compared on one connection.
    watcher: Mutex<Option<Connection>>,
}

impl Sqlite {
    pub fn open(path: &Path) -> Result<Self> {
        let path = open::absolute(path)?;
        let reader = open::prepare(&path)?;
        Ok(Self {
            writer: Writer::new(path.clone()),
            readers: Mutex::new(vec![reader]),
            watcher: Mutex::default(),
            path,
        })
    }
}

impl Database for Sqlite {
    fn dialect(&self) -> &'static Dialect {
        &DIALECT
    }

    fn query(&self, sql: &str, parameters: &[Cell]) -> Result<Vec<Row>> {
        let idle = self.readers.lock().pop();
        let connection =
            idle.map_or_else(|| open::connect(&self.path, false), Ok).map_err(|error| explain(&self.path, error))?;
        let rows = read_rows(&connection, sql, parameters).map_err(|error| explain(&self.path, error))?;
        let mut readers = self.readers.lock();
        if readers.len() < IDLE_READERS {
            readers.push(connection);
        }
        Ok(rows)
    }

    fn write_mark(&self) -> Result<Option<String>> {
        let failed = |error| explain(&self.path, error);
        let mut watcher = self.watcher.lock();
        let connection = match &mut *watcher {
            Some(connection) => connection,
            none => none.insert(open::connect(&self.path, false).map_err(failed)?),
        };
        let version: i64 = connection.query_row("PRAGMA data_version", [], |row| row.get(0)).map_err(failed)?;
        Ok(Some(version.to_string()))
    }

    fn transact(&self, statements: Vec<Statement>) -> Result<Written> {
        self.writer.commit(statements)
    }

    /// SQLite's only lock is on the whole file, and a script must not run under that. A short random pause
    /// keeps two processes from losing to each other in step.
    fn hold(&self, _: InstanceId, work: &mut dyn FnMut(&dyn Store)) -> Result<()> {
        std::thread::sleep(std::time::Duration::from_micros(rand::random_range(0..2000)));
        work(self);
        Ok(())
    }

    fn probe(&self) -> Result<()> {
        probe::probe(&self.path, self.writer.has_failed()).map_err(|error| explain(&self.path, error))?;
        self.writer.forget_failure();
        Ok(())
    }

    fn copy_to(&self, path: &Path) -> Result<()> {
        backup::copy(&self.path, path)
    }
}

impl ToSql for Cell {
    fn to_sql(&self) -> rusqlite::Result<ToSqlOutput<'_>> {
        Ok(ToSqlOutput::Borrowed(match self {
            Self::Null => ValueRef::Null,
            Self::Integer(number) => ValueRef::Integer(*number),
            Self::Text(text) => ValueRef::Text(text.as_bytes()),
            Self::Id(id) => ValueRef::Blob(id.as_bytes()),
            Self::Bytes(bytes) => ValueRef::Blob(bytes),
        }))
    }
}

/// To SQLite `$1` is a name, and `?1` a position.
fn prepare<'c>(connection: &'c Connection, sql: &str) -> rusqlite::Result<CachedStatement<'c>> {
    connection.prepare_cached(&sql.replace('$', "?"))
}

fn read_rows(connection: &Connection, sql: &str, parameters: &[Cell]) -> rusqlite::Result<Vec<Row>> {
    let cell = |value: ValueRef| match value {
        ValueRef::Integer(number) => Cell::Integer(number),
        ValueRef::Text(bytes) => std::str::from_utf8(bytes).map_or(Cell::Null, Cell::from),
        ValueRef::Blob(bytes) => Uuid::from_slice(bytes).map_or_else(|_| Cell::Bytes(bytes.to_vec()), Cell::Id),
        ValueRef::Null | ValueRef::Real(_) => Cell::Null,
    };
    let mut statement = prepare(connection, sql)?;
    let columns = statement.column_count();
    let read = |row: &rusqlite::Row| (0..columns).map(|column| row.get_ref(column).map(cell)).collect();
    statement.query_map(rusqlite::params_from_iter(parameters), read)?.collect()
}

fn explain(path: &Path, error: rusqlite::Error) -> Error {
    let cause = match error.sqlite_error_code() {
        Some(SqliteCode::NotADatabase) => "it is not a Tokenway database",
        Some(SqliteCode::DiskFull) => "the disk is full",
        Some(SqliteCode::ReadOnly) => "the file or its folder is read-only",
        Some(SqliteCode::CannotOpen) if path.is_dir() => "it is a folder",
        Some(SqliteCode::CannotOpen) if path.parent().is_some_and(|folder| !folder.is_dir()) => {
            "its folder does not exist"
        }
        Some(SqliteCode::CannotOpen) => "it cannot be opened; the file or its folder may be read-only",
        Some(SqliteCode::DatabaseBusy) => "another program keeps it locked",
        Some(SqliteCode::DatabaseCorrupt) => "the file is damaged; restore a backup",
        Some(SqliteCode::SystemIoFailure) => "reading or writing failed; the disk may be full",
        _ => "SQLite failed",
    };
    storage_error(format!("cannot use the database {}: {cause} ({error})", path.display())).caused_by(error)
}

/// Before 3.51.3, connections that wrote and checkpointed at the same moment could lose commits.
#[test]
fn the_bundled_sqlite_resets_its_log_safely() {
    assert!(rusqlite::version_number() >= 3_051_003, "{}", rusqlite::version());
}

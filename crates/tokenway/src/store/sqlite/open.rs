//! Opening an SQLite file: making it, or making sure that it is ours before anything is written.

use std::path::{Path, PathBuf};
use std::time::{Duration, Instant};

use rusqlite::{Connection, ErrorCode, OpenFlags, TransactionBehavior};

use super::{DIALECT, explain};
use crate::store::sql::{DataError, PROBE_TIMEOUT, migrations, storage_error};
use crate::{Error, Result};

/// "TkWy", in the file's header.
const APPLICATION_ID: i64 = 0x546B_5779;

/// How long to wait for another process's write.
const PATIENCE: Duration = Duration::from_secs(30);

const SETTINGS: &str = "PRAGMA synchronous = FULL; PRAGMA fullfsync = ON; PRAGMA temp_store = MEMORY;
    PRAGMA journal_size_limit = 67108864";

pub(super) fn connect(path: &Path, may_create: bool) -> rusqlite::Result<Connection> {
    let connection = open_for_writing(path, may_create)?;
    // SQLite's own handler backs off to 100 ms, which lets a busy process starve the others.
    connection.busy_handler(Some(|tries| {
        std::thread::sleep(Duration::from_micros(rand::random_range(500..1500)));
        u128::from(tries.unsigned_abs()) < PATIENCE.as_millis()
    }))?;
    connection.set_prepared_statement_cache_capacity(128);
    connection.execute_batch(SETTINGS)?;
    Ok(connection)
}

/// A connection that waits only this long for a lock.
pub(super) fn connect_within(path: &Path, busy_timeout: Duration) -> rusqlite::Result<Connection> {
    let connection = open_for_writing(path, false)?;
    connection.busy_timeout(PROBE_TIMEOUT)?;
    connection.execute_batch(SETTINGS)?;
    connection.busy_timeout(busy_timeout)?;
    Ok(connection)
}

fn open_for_writing(path: &Path, may_create: bool) -> rusqlite::Result<Connection> {
    let mut flags = OpenFlags::SQLITE_OPEN_READ_WRITE | OpenFlags::SQLITE_OPEN_NO_MUTEX;
    flags.set(OpenFlags::SQLITE_OPEN_CREATE, may_create);
    let connection = Connection::open_with_flags(path, flags)?;
    // Even reading would leave a read-only log beside the file, and that would outlast the cause.
    if connection.is_readonly(rusqlite::MAIN_DB)? {
        return Err(rusqlite::Error::SqliteFailure(rusqlite::ffi::Error::new(rusqlite::ffi::SQLITE_READONLY), None));
    }
    Ok(connection)
}

#[derive(Debug, thiserror::Error)]
enum Failure {
    #[error(transparent)]
    Sqlite(#[from] rusqlite::Error),
    #[error("it is not a Tokenway database")]
    NotADatabase,
    #[error("it is not a Tokenway database, but another program's")]
    AnotherPrograms,
    #[error(transparent)]
    Schema(Error),
}

impl Failure {
    fn at(self, path: &Path) -> Error {
        if let Self::Sqlite(error) = self {
            return explain(path, error);
        }
        storage_error(format!("cannot use the database {}: {self}", path.display())).caused_by(self)
    }
}

/// So that a later change of the working folder does not matter, and no name is special to SQLite.
pub(super) fn absolute(path: &Path) -> Result<PathBuf> {
    std::path::absolute(path)
        .map_err(|error| storage_error(format!("cannot use {path:?} as a database: {error}")).caused_by(error))
}

/// A connection to a database of ours, which is neither made nor migrated.
pub(super) fn existing(path: &Path) -> Result<Connection> {
    let path = &absolute(path)?;
    let connection = connect(path, false).map_err(|error| explain(path, error))?;
    match pending(&connection) {
        Ok((0, _)) => Err(Failure::Schema(DataError::NothingToCopy.into()).at(path)),
        Ok(_) => Ok(connection),
        Err(failure) => Err(failure.at(path)),
    }
}

/// A connection to a file that has the current schema.
pub(super) fn prepare(path: &Path) -> Result<Connection> {
    let began = Instant::now();
    loop {
        match try_to_prepare(path) {
            // Processes that switch a new file to its write-ahead log together are refused without waiting.
            Err(Failure::Sqlite(error))
                if error.sqlite_error_code() == Some(ErrorCode::DatabaseBusy) && began.elapsed() < PATIENCE =>
            {
                std::thread::sleep(Duration::from_millis(rand::random_range(1..10)));
            }
            outcome => return outcome.map_err(|failure| failure.at(path)),
        }
    }
}

fn try_to_prepare(path: &Path) -> Result<Connection, Failure> {
    // SQLite takes a file of one byte for an empty one, and would overwrite it.
    if path.metadata().is_ok_and(|found| found.is_file() && found.len() == 1) {
        return Err(Failure::NotADatabase);
    }
    let mut connection = connect(path, true)?;
    let is_current = pending(&connection)?.1.is_empty();
    connection.pragma_update(None, "journal_mode", "WAL")?;
    if !is_current {
        let transaction = connection.transaction_with_behavior(TransactionBehavior::Immediate)?;
        let (version, batches) = pending(&transaction)?;
        batches.iter().try_for_each(|batch| transaction.execute_batch(batch))?;
        write_header(&transaction, version + batches.len() as i64)?;
        transaction.commit()?;
    }
    Ok(connection)
}

pub(super) fn write_header(connection: &Connection, version: i64) -> rusqlite::Result<()> {
    connection.pragma_update(None, "application_id", APPLICATION_ID)?;
    connection.pragma_update(None, "user_version", version)
}

/// The file's schema version, and the migrations that it lacks.
fn pending(connection: &Connection) -> Result<(i64, Vec<String>), Failure> {
    let sql = "SELECT application_id, user_version, (SELECT count(*) FROM sqlite_schema),
            (SELECT count(*) FROM sqlite_schema WHERE name = 'tokenway_meta')
        FROM pragma_application_id, pragma_user_version";
    let header: (i64, i64, i64, i64) = connection.query_row(sql, [], |row| row.try_into())?;
    let version = match header {
        (0, 0, 0, _) => 0,
        // A copy made with `.dump` has our tables but not our header.
        (0 | APPLICATION_ID, in_header, _, 1) => connection
            .query_row("SELECT schema_version FROM tokenway_meta", [], |row| row.get::<_, i64>(0))?
            .max(in_header),
        _ => return Err(Failure::AnotherPrograms),
    };
    Ok((version, migrations(&DIALECT, version).map_err(Failure::Schema)?))
}

//! Opening an SQLite file: making it, or making sure that it is ours before anything is written.

use std::path::Path;
use std::time::{Duration, Instant};

use rusqlite::{Connection, ErrorCode, OpenFlags, TransactionBehavior};

use super::{DIALECT, explain};
use crate::store::sql::{PROBE_TIMEOUT, migrations, storage_error};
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
            Err(Failure::Sqlite(error)) => return Err(explain(path, error)),
            Err(failure) => {
                let message = format!("cannot use the database {}: {failure}", path.display());
                return Err(storage_error(message).caused_by(failure));
            }
            Ok(connection) => return Ok(connection),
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
        transaction.pragma_update(None, "application_id", APPLICATION_ID)?;
        transaction.pragma_update(None, "user_version", version + batches.len() as i64)?;
        transaction.commit()?;
    }
    Ok(connection)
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

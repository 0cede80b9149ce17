//! Finds out whether a write can be committed, without queueing behind the engine's own.

use std::path::Path;
use std::time::{Duration, Instant};

use rusqlite::{Connection, ErrorCode};

use super::open;
use crate::store::sql::{PROBE_TIMEOUT, probe_statements};

/// On a connection of its own, which also notices a file that has been removed or made read-only.
///
/// A write that fails on a full disk leaves room in the log for a small one, so after a failure the probe is large.
pub(super) fn probe(path: &Path, after_failure: bool) -> rusqlite::Result<()> {
    let deadline = Instant::now() + PROBE_TIMEOUT;
    let connection = open::connect_within(path, Duration::from_millis(20))?;
    let value = if after_failure { "hex(zeroblob(131072))" } else { "''" };
    let mut first_version = None;
    loop {
        match write_unless_others_have(&connection, value, &mut first_version) {
            Err(error) if error.sqlite_error_code() == Some(ErrorCode::DatabaseBusy) && Instant::now() < deadline => {}
            outcome => return outcome,
        }
    }
}

/// Busy writers may never let the probe in, but their commits prove as much as its own would.
fn write_unless_others_have(
    connection: &Connection,
    value: &str,
    first_version: &mut Option<i64>,
) -> rusqlite::Result<()> {
    let version = connection.pragma_query_value(None, "data_version", |row| row.get(0))?;
    if version != *first_version.get_or_insert(version) {
        return Ok(());
    }
    connection.execute_batch(&format!("BEGIN IMMEDIATE; {}; COMMIT", probe_statements(value)))
}

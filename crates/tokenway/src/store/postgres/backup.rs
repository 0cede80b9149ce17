//! Copies one snapshot of the tables into an SQLite file, which has the same ones.

use std::path::Path;

use super::{Postgres, deadlines, schema_version};
use crate::Result;
use crate::store::sql::DataError;
use crate::store::sqlite::backup::Import;

/// Few, because a row may be large.
const ROWS_AT_ONCE: usize = 100;

pub(super) fn copy(database: &Postgres, path: &Path) -> Result<()> {
    let explain = |failure| database.explain(failure);
    let mut connection = database.begin_long_transaction()?;
    // It locks no row, so it may be silent while a slow disk takes the copy.
    let snapshot = format!(
        "SET TRANSACTION ISOLATION LEVEL REPEATABLE READ, READ ONLY; SET LOCAL lock_timeout = {};
        SET LOCAL idle_in_transaction_session_timeout = {}",
        deadlines::LOCK.as_millis(),
        deadlines::STATEMENT.as_millis()
    );
    connection.batch(&snapshot).map_err(explain)?;
    let version = schema_version(|sql| connection.query(sql, &[]).map_err(explain))?;
    if version == 0 {
        return Err(DataError::NothingToCopy.into());
    }

    let import = Import::begin(path, version)?;
    for (table, columns) in import.tables()? {
        connection
            .batch(&format!("DECLARE {table} NO SCROLL CURSOR FOR SELECT {columns} FROM {table}"))
            .map_err(explain)?;
        loop {
            let rows = connection.query(&format!("FETCH {ROWS_AT_ONCE} FROM {table}"), &[]).map_err(explain)?;
            if rows.is_empty() {
                break;
            }
            import.insert(&table, &columns, &rows)?;
        }
    }
    connection.roll_back();
    import.finish()
}

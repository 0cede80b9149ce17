//! Copies one snapshot of the tables into an SQLite file, which has the same ones.

use std::path::Path;

use super::{Postgres, deadlines, schema_version};
use crate::Result;
use crate::store::sql::{Cell, DataError};
use crate::store::sqlite::backup::Import;

const ROWS_AT_ONCE: usize = 100;
/// A larger row is fetched by itself.
const ROW_BYTES: usize = 256 << 10;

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
        connection.batch(&declare_cursor(&table, &columns)).map_err(explain)?;
        loop {
            let rows = connection.query(&format!("FETCH {ROWS_AT_ONCE} FROM {table}"), &[]).map_err(explain)?;
            if rows.is_empty() {
                break;
            }
            let mut small = Vec::new();
            for mut row in rows {
                if let Some(place @ Cell::Text(_)) = row.pop() {
                    let sql = format!("SELECT {columns} FROM {table} WHERE ctid = $1::text::tid");
                    import.insert(&table, &columns, &connection.query(&sql, &[place]).map_err(explain)?)?;
                } else {
                    small.push(row);
                }
            }
            import.insert(&table, &columns, &small)?;
        }
    }
    connection.roll_back();
    import.finish()
}

/// The cursor gives a small row's cells and then NULL. For a large row it gives NULLs and then the row's place.
fn declare_cursor(table: &str, columns: &str) -> String {
    let (mut sizes, mut cells) = (Vec::new(), Vec::new());
    for column in columns.split(',') {
        sizes.push(format!("coalesce(octet_length({column}::text), 0)"));
        cells.push(format!("CASE WHEN NOT is_large THEN {column} END"));
    }
    // `OFFSET 0` has the size worked out once for a row, and not for each cell.
    format!(
        "DECLARE {table} NO SCROLL CURSOR FOR SELECT {}, CASE WHEN is_large THEN row_place::text END
        FROM (SELECT {columns}, ctid AS row_place, {} > {ROW_BYTES} AS is_large FROM {table} OFFSET 0) sized",
        cells.join(", "),
        sizes.join(" + ")
    )
}

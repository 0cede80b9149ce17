//! The tables, as a list of migrations. A released migration is never changed: add another.

use super::{DataError, Dialect};
use crate::errors::Result;

/// The first takes an empty database to version 1, and so on.
const MIGRATIONS: &[&str] = &[include_str!("migrations/1.sql"), include_str!("migrations/2.sql")];

const CURRENT: i64 = MIGRATIONS.len() as i64;

/// The batches of SQL that take a schema of version `found` to the current one. Run them in one transaction.
pub(crate) fn migrations(dialect: &Dialect, found: i64) -> Result<Vec<String>> {
    pending(MIGRATIONS, dialect, found)
}

fn pending(all: &[&str], dialect: &Dialect, found: i64) -> Result<Vec<String>> {
    let Some(missing) = usize::try_from(found).ok().and_then(|found| all.get(found..)) else {
        return Err(DataError::UnknownSchema { found, known: CURRENT }.into());
    };
    let mut batches = Vec::new();
    for (version, sql) in (found + 1..).zip(missing) {
        let sql = sql.replace("{id}", dialect.id_type).replace("{small_rows}", dialect.small_rows);
        let sql = sql.replace("{serial_key}", dialect.serial_key);
        batches.push(format!("{sql}\nUPDATE tokenway_meta SET schema_version = {version};"));
    }
    Ok(batches)
}

/// Another engine may migrate the database while this one runs.
pub(super) fn require_current(found: i64) -> Result<()> {
    if found != CURRENT {
        return Err(DataError::UnknownSchema { found, known: CURRENT }.into());
    }
    Ok(())
}

#[test]
fn only_the_missing_migrations_run() {
    let dialect = Dialect { id_type: "BLOB", serial_key: "", small_rows: "", id_digits: "", skip_locked: "" };
    let from = |found: i64| pending(&["one;", "two {id};"], &dialect, found);
    assert_eq!(from(0).unwrap().len(), 2);
    assert_eq!(from(1).unwrap(), ["two BLOB;\nUPDATE tokenway_meta SET schema_version = 2;"]);
    assert!(from(2).unwrap().is_empty() && from(3).is_err() && from(-1).is_err());
}

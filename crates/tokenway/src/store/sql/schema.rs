//! The tables, as a list of migrations. A released migration is never changed: add another.

use super::{Dialect, storage_error};
use crate::Result;

/// The first takes an empty database to version 1, and so on.
const MIGRATIONS: &[&str] = &[include_str!("migrations/1.sql")];

const CURRENT: i64 = MIGRATIONS.len() as i64;

/// The batches of SQL that take a schema of version `found` to the current one. Run them in one transaction.
pub(crate) fn migrations(dialect: &Dialect, found: i64) -> Result<Vec<String>> {
    pending(MIGRATIONS, dialect, found)
}

fn pending(all: &[&str], dialect: &Dialect, found: i64) -> Result<Vec<String>> {
    let rest = usize::try_from(found).ok().and_then(|found| all.get(found..)).ok_or_else(|| unknown(found))?;
    let spell = |(version, sql): (i64, &&str)| {
        let sql = sql.replace("{id}", dialect.id_type).replace("{small_rows}", dialect.small_rows);
        format!("{sql}\nUPDATE tokenway_meta SET schema_version = {version};")
    };
    Ok((found + 1..).zip(rest).map(spell).collect())
}

/// Another engine may migrate the database while this one runs.
pub(super) fn require_current(found: i64) -> Result<()> {
    if found == CURRENT { Ok(()) } else { Err(unknown(found)) }
}

fn unknown(found: i64) -> crate::Error {
    storage_error(format!(
        "the database has schema version {found}, and this Tokenway knows only up to {CURRENT}; use a newer Tokenway"
    ))
}

#[test]
fn only_the_missing_migrations_run() {
    let dialect = Dialect { id_type: "BLOB", small_rows: "", id_digits: "" };
    let from = |found: i64| pending(&["one;", "two {id};"], &dialect, found);
    assert_eq!(from(0).unwrap().len(), 2);
    assert_eq!(from(1).unwrap(), ["two BLOB;\nUPDATE tokenway_meta SET schema_version = 2;"]);
    assert!(from(2).unwrap().is_empty() && from(3).is_err() && from(-1).is_err());
}

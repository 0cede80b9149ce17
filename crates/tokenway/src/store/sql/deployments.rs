//! In SQL: the deployed processes and the directory.

use std::sync::Arc;

use tokenway_core::Deployed;
use tokenway_model::Source;
use tokenway_script::Timestamp;

use super::encoding::{Columns, json_cell};
use super::{Cell, DataError, Database, Row, Statement, receipts, schema};
use crate::errors::Result;
use crate::roster::Roster;
use crate::store::{DeploymentStore, DirectoryChange, Receipt, Stamp, Updates, Written};

pub(super) fn meta_row(rows: &[Row]) -> Result<&Row> {
    Ok(rows.first().ok_or(DataError::Missing("the row of tokenway_meta"))?)
}

/// From a row that begins with `schema_version, definitions, directory_version`.
pub(super) fn stamp(row: &Row) -> Result<Stamp> {
    schema::require_current(row.integer(0)?)?;
    Ok(Stamp { definitions: row.integer(1)? as u32, directory: row.integer(2)? as u64 })
}

fn read_definition(row: &Row) -> Result<Deployed> {
    // A damaged text does not compile, which stops the instances of that version and no others.
    let source = Source::new(row.text(2)?, row.json::<String>(3).unwrap_or_default());
    let deployed_at = Timestamp::from_unix_micros(row.integer(4)?);
    Ok(Deployed::new(row.text(0)?.into(), row.integer(1)? as u32, source, deployed_at))
}

fn insert_definition(place: i64, deployed: &Deployed) -> Result<Statement> {
    let sql = "INSERT INTO tokenway_definitions (place, process, version, file, source, deployed_at)
        VALUES ($1, $2, $3, $4, $5, $6)";
    let process = Cell::from(&*deployed.key);
    let file = Cell::Text(deployed.source.name().replace('\0', ""));
    let source = json_cell(deployed.source.text())?;
    Ok(Statement::new(sql, [place.into(), process, Cell::count(deployed.version), file, source, deployed.at.into()]))
}

impl<D: Database> DeploymentStore for D {
    fn updates_since(&self, since: Stamp) -> Result<Updates> {
        let rows = self.query("SELECT schema_version, definitions, directory_version FROM tokenway_meta", &[])?;
        let stored = stamp(meta_row(&rows)?)?;
        if stored.definitions < since.definitions {
            return Err(DataError::LostDefinitions.into());
        }
        let mut updates = Updates::default();
        if stored.definitions > since.definitions {
            let sql = "SELECT process, version, file, source, deployed_at FROM tokenway_definitions
                WHERE place >= $1 ORDER BY place";
            for row in self.query(sql, &[Cell::count(since.definitions)])? {
                updates.definitions.push(Arc::new(read_definition(&row)?));
            }
        }
        if stored.directory != since.directory {
            let rows = self.query("SELECT directory_version, directory, absences FROM tokenway_meta", &[])?;
            let row = meta_row(&rows)?;
            updates.directory = Some((row.integer(0)? as u64, row.json(1)?, row.json(2)?));
        }
        Ok(updates)
    }

    fn deploy(&self, count: u32, definitions: Vec<Deployed>, receipt: Option<Receipt>) -> Result<Written> {
        let before = i64::from(count);
        let after = before + definitions.len() as i64;
        let mut statements = receipts::begin(receipt, None);
        // The count is the lock: places are given in commit order, which a sequence would not promise.
        let sql = "UPDATE tokenway_meta SET definitions = $1 WHERE definitions = $2";
        statements.push(Statement::new(sql, [after.into(), before.into()]).or(Written::Stale));
        for (place, deployed) in (before..).zip(&definitions) {
            statements.push(insert_definition(place, deployed)?);
        }
        self.transact(statements)
    }

    fn change_directory(&self, version: u64, change: DirectoryChange, receipt: Option<Receipt>) -> Result<Written> {
        let (column, value) = match &change {
            DirectoryChange::Roster(roster) => ("directory", json_cell(roster)?),
            DirectoryChange::Absences(absences) => ("absences", json_cell(absences)?),
        };
        let sql = format!(
            "UPDATE tokenway_meta SET {column} = $1, directory_version = directory_version + 1 WHERE directory_version = $2"
        );
        let mut statements = receipts::begin(receipt, None);
        statements.push(Statement::new(sql, [value, Cell::count(version)]).or(Written::Stale));
        self.transact(statements)
    }

    fn set_directory(&self, roster: &Roster) -> Result<()> {
        let sql = "UPDATE tokenway_meta SET directory = $1, directory_version = directory_version + 1";
        self.transact(vec![Statement::new(sql, [json_cell(roster)?])])?;
        Ok(())
    }
}

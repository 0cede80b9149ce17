//! In SQL: records.

use super::encoding::{Columns, indexable};
use super::{Cell, Database, Statement, receipts};
use crate::errors::Result;
use crate::store::{Expected, Receipt, RecordChange, RecordStore, Written};

const INSERT: &str =
    "INSERT INTO tokenway_records (kind, id, owner, value) VALUES ($1, $2, $3, $4) ON CONFLICT (kind, id)";
const DELETE: &str = "DELETE FROM tokenway_records WHERE kind = $1 AND id = $2";

pub(super) fn statement(change: RecordChange) -> Statement {
    let kind = Cell::from(change.kind);
    let id = indexable(change.id);
    let owner = indexable(change.owner);
    match (change.value.map(Cell::Text), change.expected) {
        (Some(value), Expected::Anything) => {
            Statement::new(format!("{INSERT} DO UPDATE SET value = excluded.value"), [kind, id, owner, value])
        }
        (Some(value), Expected::Nothing) => {
            Statement::new(format!("{INSERT} DO NOTHING"), [kind, id, owner, value]).or(Written::Stale)
        }
        (Some(value), Expected::Value(expected)) => {
            let sql = "UPDATE tokenway_records SET value = $3 WHERE kind = $1 AND id = $2 AND value = $4";
            Statement::new(sql, [kind, id, value, expected.into()]).or(Written::Stale)
        }
        (None, Expected::Value(expected)) => {
            Statement::new(format!("{DELETE} AND value = $3"), [kind, id, expected.into()]).or(Written::Stale)
        }
        (None, Expected::Anything | Expected::Nothing) => Statement::new(DELETE, [kind, id]),
    }
}

impl<D: Database> RecordStore for D {
    fn record(&self, kind: &str, id: &str) -> Result<Option<String>> {
        let sql = "SELECT value FROM tokenway_records WHERE kind = $1 AND id = $2";
        let rows = self.query(sql, &[kind.into(), indexable(id)])?;
        rows.first().map(|row| row.text(0).map(str::to_owned)).transpose()
    }

    fn records(&self, kind: &str, owner: &str) -> Result<Vec<(String, String)>> {
        let sql = "SELECT id, value FROM tokenway_records WHERE kind = $1 AND owner = $2";
        let rows = self.query(sql, &[kind.into(), indexable(owner)])?;
        rows.iter().map(|row| Ok((row.text(0)?.to_owned(), row.text(1)?.to_owned()))).collect()
    }

    fn change_mark(&self) -> Result<Option<String>> {
        self.write_mark()
    }

    fn change_records(&self, mut changes: Vec<RecordChange>, receipt: Option<Receipt>) -> Result<Written> {
        // Every transaction then takes its locks in the same order.
        changes.sort_by_key(|change| (change.kind, change.id));
        let mut statements = receipts::begin(receipt, None);
        statements.extend(changes.into_iter().map(statement));
        self.transact(statements)
    }
}

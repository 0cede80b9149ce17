//! In SQL: deleting ended instances.
//!
//! Rows are found by plain reads, which hold up nobody, and deleted by their keys in short transactions. Each table is
//! read once. The instances go first; the rest is known by having no instance, so a purge that was cut short is
//! finished by the next.

use tokenway_script::Timestamp;
use uuid::Uuid;

use super::{Cell, Database, Row, Statement};
use crate::errors::Result;
use crate::store::FeedStore;

/// Rows that are read, and then deleted in one transaction.
const BATCH: i64 = 2000;

pub(super) const HAS_NO_INSTANCE: &str = "(SELECT i.id FROM tokenway_instances i WHERE i.id = t.root) IS NULL";

pub(super) fn purge(database: &impl Database, before: Timestamp) -> Result<u64> {
    let first_id = || vec![Cell::Id(Uuid::nil())];
    let mut purged = 0;
    for status in ["completed", "cancelled"] {
        let table = Table { name: "instances", key: "id", rows: &format!("status = '{status}'") };
        purged +=
            table.delete(database, first_id(), ("parent IS NULL AND ended_at < $2", Some(before)), delete_roots)?;
    }

    database.trim_feed()?;

    let waits = Table { name: "waits", key: "id", rows: "true" };
    waits.delete(database, first_id(), (HAS_NO_INSTANCE, None), |ids| {
        Statement::for_rows("DELETE FROM tokenway_waits WHERE id IN ({rows})", ids)
    })?;

    let participants = Table { name: "participants", key: "participant, instance", rows: "true" };
    participants.delete(database, vec!["".into(), Cell::Id(Uuid::nil())], (HAS_NO_INSTANCE, None), |keys| {
        let sql = "DELETE FROM tokenway_participants WHERE participant = $1 AND instance = $2";
        keys.into_iter().map(|key| Statement::new(sql, key)).collect()
    })?;

    let requests = Table { name: "requests", key: "id", rows: "true" };
    let is_over = format!("CASE WHEN root IS NULL THEN at < $2 ELSE {HAS_NO_INSTANCE} END");
    requests.delete(database, vec!["".into()], (&is_over, Some(before)), |ids| {
        Statement::for_rows("DELETE FROM tokenway_requests WHERE id IN ({rows})", ids)
    })?;

    let uses = Table { name: "file_uses", key: "file, root", rows: "reader = ''" };
    uses.delete(database, vec![Cell::Id(Uuid::nil()); 2], (HAS_NO_INSTANCE, None), |keys| {
        let sql = "DELETE FROM tokenway_file_uses WHERE file = $1 AND root = $2";
        keys.into_iter().map(|key| Statement::new(sql, key)).collect()
    })?;
    super::files::drop_unused(database)?;
    Ok(purged)
}

fn delete_roots(ids: Vec<Row>) -> Vec<Statement> {
    let mut statements = Statement::for_rows("DELETE FROM tokenway_history WHERE root IN ({rows})", ids.clone());
    let children = "DELETE FROM tokenway_instances WHERE parent IS NOT NULL AND root IN ({rows})";
    statements.extend(Statement::for_rows(children, ids.clone()));
    statements.extend(Statement::for_rows("DELETE FROM tokenway_instances WHERE id IN ({rows})", ids));
    statements
}

/// The `rows` of a table that an index gives in order of `key`.
struct Table<'a> {
    name: &'a str,
    key: &'a str,
    rows: &'a str,
}

impl Table<'_> {
    /// Walks the rows after the key `after`, and gives `delete` the keys of those for which the condition holds. Its `$2`
    /// is the time, if it comes with one. Gives their number.
    fn delete(
        &self,
        database: &impl Database,
        mut after: Row,
        (condition, time): (&str, Option<Timestamp>),
        delete: impl Fn(Vec<Row>) -> Vec<Statement>,
    ) -> Result<u64> {
        let Self { name, key, rows } = self;
        let placeholders = if after.len() == 1 { "$1" } else { "$1, $2" };
        let sql = format!(
            "SELECT {key}, CASE WHEN {condition} THEN 1 ELSE 0 END FROM tokenway_{name} t
            WHERE {rows} AND ({key}) > ({placeholders}) ORDER BY {key} LIMIT {BATCH}"
        );
        let mut deleted = 0;
        loop {
            let parameters: Row = after.iter().cloned().chain(time.map(Cell::from)).collect();
            let batch = database.query(&sql, &parameters)?;
            if batch.is_empty() {
                return Ok(deleted);
            }
            let mut keys = Vec::new();
            for mut row in batch {
                if row.pop() == Some(Cell::Integer(1)) {
                    keys.push(row.clone());
                }
                after = row;
            }
            if !keys.is_empty() {
                deleted += keys.len() as u64;
                database.transact(delete(keys))?;
            }
        }
    }
}

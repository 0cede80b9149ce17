//! In SQL: instances and their participants.

use std::collections::{BTreeMap, BTreeSet};

use tokenway_core::{Entry, InstanceId, InstanceRecord, Status};
use tokenway_script::{Name, Timestamp};
use uuid::Uuid;

use super::encoding::{Columns, indexable, json_cell};
use super::{Cell, Database, Row, Statement, history};
use crate::errors::Result;
use crate::request::InstanceQuery;
use crate::store::{InstanceStore, Written};

const INSERT: &str =
    "INSERT INTO tokenway_instances (id, root, parent, process, status, business_key, ended_at, record)";

/// Roots deleted in one transaction, so that a purge never holds up other commands for long.
const PURGE_BATCH: i64 = 5000;

fn row(record: &InstanceRecord) -> Result<Row> {
    Ok(vec![
        record.id.into(),
        record.root.into(),
        record.parent.into(),
        indexable(&record.process),
        record.status.as_str().into(),
        record.key.as_deref().map(indexable).into(),
        record.ended_at.into(),
        json_cell(record)?,
    ])
}

/// A guard that inserts a new root as running even if it has already ended, because it still needs its key to be free.
pub(super) fn take_business_key(record: &InstanceRecord) -> Result<Statement> {
    let running = InstanceRecord { status: Status::Running, ..record.clone() };
    let sql = format!("{INSERT} VALUES ($1, $2, $3, $4, $5, $6, $7, $8) ON CONFLICT DO NOTHING");
    Ok(Statement::new(sql, row(&running)?).or(Written::KeyInUse))
}

pub(super) fn upsert(records: &[InstanceRecord]) -> Result<Vec<Statement>> {
    if records.is_empty() {
        return Ok(Vec::new());
    }
    let latest: BTreeMap<InstanceId, &InstanceRecord> = records.iter().map(|record| (record.id, record)).collect();
    let sql = format!(
        "{INSERT} VALUES {{rows}} ON CONFLICT (id)
        DO UPDATE SET status = excluded.status, ended_at = excluded.ended_at, record = excluded.record"
    );
    Ok(Statement::for_rows(&sql, latest.into_values().map(row).collect::<Result<_>>()?))
}

pub(super) fn admit(root: InstanceId, participants: Vec<(Name, InstanceId)>) -> Vec<Statement> {
    let distinct: BTreeSet<(Name, InstanceId)> = participants.into_iter().collect();
    let rows = distinct.into_iter().map(|(user, instance)| vec![indexable(&user), instance.into(), root.into()]);
    let sql = "INSERT INTO tokenway_participants (participant, instance, root) VALUES {rows} ON CONFLICT DO NOTHING";
    Statement::for_rows(sql, rows.collect())
}

fn purge_statements(roots: Vec<Row>) -> Vec<Statement> {
    const MARKED: &str = "(SELECT id FROM tokenway_instances WHERE status = 'purged')";
    // Marked first, so that every statement means the same roots.
    let mut statements =
        Statement::for_rows("UPDATE tokenway_instances SET status = 'purged' WHERE id IN ({rows})", roots);
    for table in ["history", "waits", "participants", "requests"] {
        statements.push(Statement::new(format!("DELETE FROM tokenway_{table} WHERE root IN {MARKED}"), []));
    }
    let children = format!("DELETE FROM tokenway_instances WHERE parent IS NOT NULL AND root IN {MARKED}");
    statements.push(Statement::new(children, []));
    statements.push(Statement::new("DELETE FROM tokenway_instances WHERE status = 'purged'", []));
    statements
}

impl<D: Database> InstanceStore for D {
    fn instance(&self, id: InstanceId) -> Result<Option<InstanceRecord>> {
        let rows = self.query("SELECT record FROM tokenway_instances WHERE id = $1", &[id.into()])?;
        rows.first().map(|row| row.json(0)).transpose()
    }

    fn instances(&self, query: &InstanceQuery, user: Option<&str>) -> Result<Vec<InstanceRecord>> {
        let (from, id) = match user {
            Some(_) => ("tokenway_participants p JOIN tokenway_instances i ON i.id = p.instance", "p.instance"),
            None => ("tokenway_instances i", "i.id"),
        };
        let (beyond, order) = if query.newest_first { ("<", "DESC") } else { (">", "ASC") };
        let filters = [
            ("p.participant", "=", user.map(indexable)),
            ("i.process", "=", query.process.as_deref().map(indexable)),
            ("i.status", "=", query.status.map(|status| status.as_str().into())),
            ("i.business_key", "=", query.key.as_deref().map(indexable)),
            (id, beyond, query.after.map(Cell::from)),
        ];
        let mut conditions = String::new();
        let mut parameters = vec![Cell::count(query.limit.unwrap_or(usize::MAX))];
        for (column, operator, value) in filters {
            if let Some(value) = value {
                parameters.push(value);
                conditions.push_str(&format!(" AND {column} {operator} ${}", parameters.len()));
            }
        }
        let sql = format!("SELECT i.record FROM {from} WHERE true{conditions} ORDER BY {id} {order} LIMIT $1");
        self.query(&sql, &parameters)?.iter().map(|row| row.json(0)).collect()
    }

    fn children(&self, root: InstanceId) -> Result<Vec<(InstanceId, InstanceId)>> {
        let sql = "SELECT id, parent FROM tokenway_instances WHERE root = $1 AND parent IS NOT NULL";
        self.query(sql, &[root.into()])?.iter().map(|row| Ok((row.id(0)?.into(), row.id(1)?.into()))).collect()
    }

    fn has_acted(&self, user: &str, instance: InstanceId) -> Result<bool> {
        let sql = "SELECT instance FROM tokenway_participants WHERE participant = $1 AND instance = $2";
        Ok(!self.query(sql, &[indexable(user), instance.into()])?.is_empty())
    }

    fn history(&self, root: InstanceId, skip: u64, limit: usize) -> Result<Vec<Entry>> {
        history::read(self, root, skip, limit)
    }

    fn purge(&self, before: Timestamp) -> Result<u64> {
        let sql = "SELECT id FROM tokenway_instances
            WHERE status IN ('completed', 'cancelled') AND parent IS NULL AND ended_at < $1 LIMIT $2";
        let mut purged = 0;
        loop {
            let roots = self.query(sql, &[before.into(), PURGE_BATCH.into()])?;
            if roots.is_empty() {
                break;
            }
            purged += roots.len() as u64;
            self.transact(purge_statements(roots))?;
        }
        let sql = "DELETE FROM tokenway_requests WHERE root IS NULL AND at < $1";
        self.transact(vec![Statement::new(sql, [before.into()])])?;
        Ok(purged)
    }

    fn ids_containing(&self, kind: &str, digits: &str, limit: usize) -> Result<Vec<Uuid>> {
        let from = if kind == "instance" {
            "tokenway_instances WHERE $1 = 'instance'"
        } else {
            "tokenway_waits WHERE kind = $1"
        };
        let sql = format!("SELECT id FROM {from} AND {} LIKE $2 LIMIT $3", self.dialect().id_digits);
        let rows = self.query(&sql, &[kind.into(), Cell::Text(format!("%{digits}%")), Cell::count(limit)])?;
        rows.iter().map(|row| row.id(0)).collect()
    }
}

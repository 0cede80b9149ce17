//! In SQL: instances and their participants.

use std::collections::{BTreeMap, BTreeSet};
use std::time::Duration;

use tokenway_core::{InstanceId, InstanceRecord, Participant, Status};
use tokenway_script::Timestamp;
use uuid::Uuid;

use super::encoding::{Columns, indexable, json_cell, participant_cell, unless_large};
use super::{Cell, Database, Row, Statement, history, purge};
use crate::errors::Result;
use crate::request::InstanceQuery;
use crate::store::{HistoryPart, InstanceStore, VisitEntry, VisitRecord, Written};

const INSERT: &str =
    "INSERT INTO tokenway_instances (id, root, parent, process, status, business_key, ended_at, record)";

/// What [`read_record`] reads after `i.record`.
const COLUMNS: &str = "i.id, i.root, i.parent, i.process, i.status, i.ended_at";

/// How many rows of a list are read at a time.
const BATCH: usize = 1024;

/// A damaged record is made up from the other columns, with the version 0, so that it can be listed and ended.
fn read_record(row: &Row) -> Result<InstanceRecord> {
    if let Ok(record) = row.json(0) {
        return Ok(record);
    }
    let id = row.id(1)?;
    let (seconds, nanos) = id.get_timestamp().map_or((0, 0), |made| made.to_unix());
    Ok(InstanceRecord {
        id: id.into(),
        root: row.id(2)?.into(),
        parent: row.id(3).ok().map(Into::into),
        process: row.text(4)?.into(),
        version: 0,
        status: row.text(5)?.parse()?,
        key: None,
        started_by: None,
        started_at: Timestamp::from_unix_micros(0).saturating_add(Duration::new(seconds, nanos)),
        ended_at: row.integer(6).ok().map(Timestamp::from_unix_micros),
        outcome: None,
        variables: Vec::new(),
    })
}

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

pub(super) fn admit(root: InstanceId, participants: Vec<(Participant, InstanceId)>) -> Vec<Statement> {
    let distinct: BTreeSet<(Participant, InstanceId)> = participants.into_iter().collect();
    let rows = distinct.into_iter().map(|(who, instance)| vec![participant_cell(&who), instance.into(), root.into()]);
    let sql = "INSERT INTO tokenway_participants (participant, instance, root) VALUES {rows} ON CONFLICT DO NOTHING";
    Statement::for_rows(sql, rows.collect())
}

/// One batch of a list, without the records that are large.
fn select(
    database: &impl Database,
    query: &InstanceQuery,
    participant: Option<&Participant>,
    after: Option<InstanceId>,
    limit: usize,
) -> Result<Vec<Row>> {
    let (from, id) = match participant {
        Some(_) => ("tokenway_participants p JOIN tokenway_instances i ON i.id = p.instance", "p.instance"),
        None => ("tokenway_instances i", "i.id"),
    };
    let (beyond, order) = if query.newest_first { ("<", "DESC") } else { (">", "ASC") };
    let filters = [
        ("p.participant", "=", participant.map(participant_cell)),
        ("i.process", "=", query.process.as_deref().map(indexable)),
        ("i.status", "=", query.status.map(|status| status.as_str().into())),
        ("i.business_key", "=", query.key.as_deref().map(indexable)),
        (id, beyond, after.map(Cell::from)),
    ];
    let mut conditions = String::new();
    let mut parameters = vec![Cell::count(limit)];
    for (column, operator, value) in filters {
        if let Some(value) = value {
            parameters.push(value);
            conditions.push_str(&format!(" AND {column} {operator} ${}", parameters.len()));
        }
    }
    let record = unless_large("i.record");
    let sql = format!("SELECT {record}, {COLUMNS} FROM {from} WHERE true{conditions} ORDER BY {id} {order} LIMIT $1");
    database.query(&sql, &parameters)
}

/// A query for each participant, since only then can the index give the rows in order.
fn select_for_any(
    database: &impl Database,
    query: &InstanceQuery,
    participants: &[Participant],
    after: Option<InstanceId>,
    limit: usize,
) -> Result<Vec<Row>> {
    let mut rows = BTreeMap::new();
    for participant in participants {
        for row in select(database, query, Some(participant), after, limit)? {
            rows.insert(row.id(1)?, row);
        }
    }
    let rows = rows.into_values();
    Ok(if query.newest_first { rows.rev().take(limit).collect() } else { rows.take(limit).collect() })
}

impl<D: Database> InstanceStore for D {
    fn instance(&self, id: InstanceId) -> Result<Option<InstanceRecord>> {
        let sql = format!("SELECT i.record, {COLUMNS} FROM tokenway_instances i WHERE id = $1");
        let rows = self.query(&sql, &[id.into()])?;
        rows.first().map(read_record).transpose()
    }

    fn visit_instances(
        &self,
        query: &InstanceQuery,
        seen_by: Option<&[Participant]>,
        visit: VisitRecord,
    ) -> Result<()> {
        let (mut after, mut left) = (query.after, query.limit.unwrap_or(usize::MAX));
        while left > 0 {
            let asked = left.min(BATCH);
            let rows = match seen_by {
                Some(seen_by) => select_for_any(self, query, seen_by, after, asked)?,
                None => select(self, query, None, after, asked)?,
            };
            for row in &rows {
                let id = row.id(1)?.into();
                after = Some(id);
                if row[0] != Cell::Null {
                    visit(read_record(row)?)?;
                } else if let Some(large) = self.instance(id)? {
                    visit(large)?;
                } else {
                    // It was purged meanwhile. It does not count, or a short page would pass for the last.
                    continue;
                }
                left -= 1;
            }
            if rows.len() < asked {
                break;
            }
        }
        Ok(())
    }

    fn children(&self, root: InstanceId) -> Result<Vec<(InstanceId, InstanceId)>> {
        let sql = "SELECT id, parent FROM tokenway_instances WHERE root = $1 AND parent IS NOT NULL";
        self.query(sql, &[root.into()])?.iter().map(|row| Ok((row.id(0)?.into(), row.id(1)?.into()))).collect()
    }

    fn is_participant(&self, participant: &Participant, instance: InstanceId) -> Result<bool> {
        let sql = "SELECT instance FROM tokenway_participants WHERE participant = $1 AND instance = $2";
        Ok(!self.query(sql, &[participant_cell(participant), instance.into()])?.is_empty())
    }

    fn visit_history(&self, part: HistoryPart, visit: VisitEntry) -> Result<bool> {
        history::read(self, part, visit)
    }

    fn history_length(&self, root: InstanceId) -> Result<u64> {
        history::length(self, root)
    }

    fn purge(&self, before: Timestamp) -> Result<u64> {
        purge::purge(self, before)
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

//! In SQL: waits, and the schedules of timer starts.

use std::collections::BTreeMap;

use tokenway_core::{InstanceId, Wait, WaitKind};
use uuid::Uuid;

use super::encoding::{Columns, indexable, json_cell, topic_cell};
use super::tasks::rank_columns;
use super::{Cell, Database, Row, Statement};
use crate::errors::Result;
use crate::store::{OpenWait, Schedule, TaskRank, TaskRow, WaitQuery, WaitStore, Written};

pub(super) fn upsert(root: InstanceId, waits: &[Wait], tasks: &[TaskRow]) -> Vec<Statement> {
    let ranks: BTreeMap<Uuid, TaskRank> = tasks.iter().map(|row| (row.task.id.into(), row.task.rank)).collect();
    // A task's row leads from its id to its root and its rank, so closing the task leaves it as it is.
    let changes = waits.iter().filter(|wait| wait.open || wait.topic.kind() != WaitKind::Task);
    let latest: BTreeMap<Uuid, &Wait> = changes.map(|wait| (wait.id, wait)).collect();
    let mut rows = Vec::new();
    for wait in latest.into_values() {
        let kind = wait.topic.kind();
        let topic = if wait.open && kind != WaitKind::Task { topic_cell(&wait.topic) } else { Cell::Null };
        let mut row = vec![Cell::Id(wait.id), root.into(), kind.as_str().into(), topic, wait.due.into()];
        let rank = ranks.get(&wait.id).filter(|rank| **rank != TaskRank::PLAIN);
        row.extend(rank.map_or([Cell::Null, Cell::Null], |rank| rank_columns(*rank)));
        rows.push(row);
    }
    let sql = "INSERT INTO tokenway_waits (id, root, kind, topic, due, task_due, priority_rank) VALUES {rows}
        ON CONFLICT (id) DO UPDATE SET topic = excluded.topic, due = excluded.due,
            task_due = excluded.task_due, priority_rank = excluded.priority_rank";
    Statement::for_rows(sql, rows)
}

pub(super) fn claim_schedule(id: &str, next: &Schedule) -> Result<Statement> {
    let sql = "INSERT INTO tokenway_schedules (id, fired, timer) VALUES ($1, $2, $3) ON CONFLICT (id)
        DO UPDATE SET fired = excluded.fired, timer = excluded.timer WHERE tokenway_schedules.fired = excluded.fired - 1";
    Ok(Statement::new(sql, [indexable(id), next.fired.into(), json_cell(&next.timer)?]).or(Written::Taken))
}

impl<D: Database> WaitStore for D {
    fn root_of(&self, wait: Uuid) -> Result<Option<InstanceId>> {
        let rows = self.query("SELECT root FROM tokenway_waits WHERE id = $1", &[Cell::Id(wait)])?;
        rows.first().map(|row| Ok(row.id(0)?.into())).transpose()
    }

    fn waits(&self, query: &WaitQuery) -> Result<Vec<OpenWait>> {
        let sql = "SELECT due, id, root FROM tokenway_waits
            WHERE topic = $1 AND (due, id) > ($2, $3) AND due <= $4 ORDER BY due, id LIMIT $5";
        let (after_due, after_id) = query.after.unwrap_or((i64::MIN, Uuid::nil()));
        let parameters = [
            topic_cell(query.topic),
            after_due.into(),
            Cell::Id(after_id),
            query.due_by.into(),
            Cell::count(query.limit),
        ];
        let rows = self.query(sql, &parameters)?;
        rows.iter().map(|row| Ok(OpenWait { due: row.integer(0)?, id: row.id(1)?, root: row.id(2)?.into() })).collect()
    }

    fn schedule(&self, id: &str) -> Result<Option<Schedule>> {
        let rows = self.query("SELECT fired, timer FROM tokenway_schedules WHERE id = $1", &[indexable(id)])?;
        let Some(row) = rows.first() else { return Ok(None) };
        Ok(Some(read_schedule(row).unwrap_or_else(|error| {
            tracing::error!(%error, schedule = ?id, "a timer start cannot be read, and is skipped");
            Schedule { fired: 0, timer: None }
        })))
    }
}

fn read_schedule(row: &Row) -> Result<Schedule> {
    Ok(Schedule { fired: row.integer(0)?, timer: row.json(1)? })
}

//! In SQL: the index of open tasks.

use std::collections::BTreeSet;

use tokenway_core::{InstanceId, TaskId, Wait, WaitKind};
use uuid::Uuid;

use super::encoding::{Columns, indexable, json_cell, topic_cell};
use super::{Cell, Database, Row, Statement};
use crate::errors::Result;
use crate::store::{Audience, IndexedTask, TaskList, TaskRow, TaskStore, Written, to_json};

/// Steps from one `audience_key` to the next through the index, without reading the tasks in between.
const DISTINCT_AUDIENCES: &str = "WITH RECURSIVE keys (found) AS (
        SELECT min(audience_key) FROM tokenway_tasks WHERE task_group = $1 AND is_assigned = $2
        UNION ALL
        SELECT (SELECT min(audience_key) FROM tokenway_tasks
            WHERE task_group = $1 AND is_assigned = $2 AND audience_key > found)
        FROM keys WHERE found IS NOT NULL
    )
    SELECT (SELECT audience FROM tokenway_tasks
        WHERE task_group = $1 AND is_assigned = $2 AND audience_key >= found ORDER BY audience_key, id LIMIT 1)
    FROM keys WHERE found IS NOT NULL LIMIT $3";

/// The columns `task_group`, `is_assigned` and `audience_key`.
fn group_columns(audience: &Audience) -> Result<[Cell; 3]> {
    let is_assigned = i64::from(audience.assignee.is_some()).into();
    Ok(match &audience.group {
        Some(group) => [indexable(group), is_assigned, indexable(&to_json(audience)?)],
        None => [Cell::Null, is_assigned, Cell::Null],
    })
}

pub(super) fn upsert(tasks: &[TaskRow]) -> Result<Vec<Statement>> {
    let mut rows = Vec::new();
    for TaskRow { task, process, due, priority } in tasks {
        let mut row = vec![Cell::Id(task.id.into()), task.root.into(), indexable(process), (*due).into()];
        row.extend([i64::from(*priority).into(), json_cell(&task.audience)?, topic_cell(&task.audience.topic())]);
        row.extend(group_columns(&task.audience)?);
        row.push(task.audience.delegate.as_deref().map_or(Cell::Null, indexable));
        rows.push(row);
    }
    let sql =
        "INSERT INTO tokenway_tasks (id, root, process, due, priority, audience, topic, task_group, is_assigned, audience_key, delegate)
        VALUES {rows} ON CONFLICT (id) DO UPDATE SET process = excluded.process, due = excluded.due,
            priority = excluded.priority, audience = excluded.audience, topic = excluded.topic, task_group = excluded.task_group,
            is_assigned = excluded.is_assigned, audience_key = excluded.audience_key, delegate = excluded.delegate";
    Ok(Statement::for_rows(sql, rows))
}

pub(super) fn delete_closed(waits: &[Wait], still_open: &[TaskRow]) -> Vec<Statement> {
    let closed = waits.iter().filter(|wait| !wait.open && wait.topic.kind() == WaitKind::Task);
    let mut ids: BTreeSet<Uuid> = closed.map(|wait| wait.id).collect();
    for row in still_open {
        ids.remove(&row.task.id.into());
    }
    let rows = ids.into_iter().map(|id| vec![Cell::Id(id)]);
    Statement::for_rows("DELETE FROM tokenway_tasks WHERE id IN ({rows})", rows.collect())
}

fn read_task(row: &Row) -> Result<IndexedTask> {
    // With an audience that rules nobody out, the root decides. So one damaged row does not fail a whole list.
    let audience = row.json(2).unwrap_or_default();
    Ok(IndexedTask { id: row.id(0)?.into(), root: row.id(1)?.into(), audience })
}

impl<D: Database> TaskStore for D {
    fn tasks(&self, list: &TaskList, after: Option<TaskId>, limit: usize) -> Result<Vec<IndexedTask>> {
        let mut parameters = vec![Cell::Id(after.map(Uuid::from).unwrap_or_default()), Cell::count(limit)];
        // Ranges of one value, not equalities. For `topic = $3 ORDER BY id`, PostgreSQL may walk all tasks by id.
        let selection = match list {
            TaskList::All => "id > $1 ORDER BY id",
            TaskList::Topic(topic) => {
                parameters.push(topic_cell(topic));
                "(topic, id) > ($3, $1) AND topic <= $3 ORDER BY topic, id"
            }
            TaskList::Delegated(user) => {
                parameters.push(indexable(user));
                "(delegate, id) > ($3, $1) AND delegate <= $3 ORDER BY delegate, id"
            }
            TaskList::Audience(audience) => {
                parameters.extend(group_columns(audience)?);
                "task_group = $3 AND is_assigned = $4 AND (audience_key, id) > ($5, $1) AND audience_key <= $5
                    ORDER BY audience_key, id"
            }
        };
        let sql = format!("SELECT id, root, audience FROM tokenway_tasks WHERE {selection} LIMIT $2");
        self.query(&sql, &parameters)?.iter().map(read_task).collect()
    }

    fn audiences(&self, group: &str, is_assigned: bool, limit: usize) -> Result<Vec<Audience>> {
        let parameters = [indexable(group), i64::from(is_assigned).into(), Cell::count(limit)];
        self.query(DISTINCT_AUDIENCES, &parameters)?.iter().map(|row| row.json(0)).collect()
    }

    fn roots_to_reindex(&self, limit: usize) -> Result<Vec<InstanceId>> {
        let rows = self.query("SELECT root FROM tokenway_reindex ORDER BY root LIMIT $1", &[Cell::count(limit)])?;
        rows.iter().map(|row| Ok(row.id(0)?.into())).collect()
    }

    fn reindex(&self, roots: &[InstanceId], tasks: Vec<TaskRow>) -> Result<Written> {
        let mut statements = Vec::new();
        for &root in roots {
            let sql = "DELETE FROM tokenway_reindex WHERE root = $1";
            statements.push(Statement::new(sql, [root.into()]).or(Written::Stale));
        }
        statements.extend(upsert(&tasks)?);
        self.transact(statements)
    }
}

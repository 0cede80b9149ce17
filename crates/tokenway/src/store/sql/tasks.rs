//! In SQL: the index of open tasks. `task_lists` reads its lists.

use std::collections::BTreeSet;

use tokenway_core::{InstanceId, TaskId, Wait, WaitKind};
use uuid::Uuid;

use super::encoding::{Columns, indexable, json_cell, topic_cell};
use super::task_lists::{self, PLAIN, RANKED, distinct};
use super::{Cell, Database, Row, Statement};
use crate::errors::Result;
use crate::store::{Audience, IndexedTask, TaskList, TaskPosition, TaskRank, TaskRow, TaskSelection, TaskStore};
use crate::store::{TitleRow, Written, to_json};

/// Steps from one `audience_key` to the next through the index, without reading the tasks in between.
const DISTINCT_AUDIENCES: &str = "WITH RECURSIVE keys (found) AS (
        SELECT min(audience_key) FROM tokenway_tasks WHERE task_group = $1 AND is_assigned = $2
        UNION ALL
        SELECT (SELECT min(audience_key) FROM tokenway_tasks
            WHERE task_group = $1 AND is_assigned = $2 AND audience_key > found)
        FROM keys WHERE found IS NOT NULL
    )
    SELECT (SELECT audience FROM tokenway_tasks
        WHERE task_group = $1 AND is_assigned = $2 AND audience_key >= found ORDER BY audience_key LIMIT 1)
    FROM keys WHERE found IS NOT NULL LIMIT $3";

/// The columns `task_group`, `is_assigned` and `audience_key`.
pub(super) fn group_columns(audience: &Audience) -> Result<[Cell; 3]> {
    let is_assigned = i64::from(audience.assignee.is_some()).into();
    Ok(match &audience.filed_under() {
        Some(group) => [indexable(group), is_assigned, indexable(&to_json(audience)?)],
        None => [Cell::Null, is_assigned, Cell::Null],
    })
}

pub(super) fn rank_columns(rank: TaskRank) -> [Cell; 2] {
    [rank.due.into(), rank.priority_rank.into()]
}

/// From two columns, which are NULL for a plain task in `tokenway_waits`.
pub(super) fn read_rank(row: &Row, first: usize) -> TaskRank {
    match (row.integer(first), row.integer(first + 1)) {
        (Ok(due), Ok(priority_rank)) => TaskRank { due, priority_rank },
        _ => TaskRank::PLAIN,
    }
}

pub(super) fn upsert(tasks: &[TaskRow]) -> Result<Vec<Statement>> {
    let mut rows = Vec::new();
    for TaskRow { task, process, titled, words } in tasks {
        let shelf = if task.rank == TaskRank::PLAIN { PLAIN } else { RANKED };
        let mut row = vec![Cell::Id(task.id.into()), task.root.into(), indexable(process), shelf.into()];
        row.extend(rank_columns(task.rank));
        row.extend([json_cell(&task.audience)?, topic_cell(&task.audience.topic())]);
        row.extend(group_columns(&task.audience)?);
        row.extend([
            task.audience.delegate.as_deref().map(indexable).into(),
            (*titled).into(),
            words.as_deref().into(),
        ]);
        rows.push(row);
    }
    let sql = "INSERT INTO tokenway_tasks
            (id, root, process, shelf, due, priority_rank, audience, topic, task_group, is_assigned, audience_key,
            delegate, titled, words)
        VALUES {rows} ON CONFLICT (id) DO UPDATE SET process = excluded.process, shelf = excluded.shelf, due = excluded.due,
            priority_rank = excluded.priority_rank, audience = excluded.audience, topic = excluded.topic,
            task_group = excluded.task_group, is_assigned = excluded.is_assigned, audience_key = excluded.audience_key,
            delegate = excluded.delegate, titled = excluded.titled, words = excluded.words";
    Ok(Statement::for_rows(sql, rows))
}

pub(super) fn write_titles(titles: Vec<TitleRow>) -> impl Iterator<Item = Statement> {
    let sql = "UPDATE tokenway_instances SET title_words = $2 WHERE id = $1";
    titles
        .into_iter()
        .map(move |title| Statement::new(sql, [title.instance.into(), title.words.map(Cell::Text).into()]))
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

impl<D: Database> TaskStore for D {
    fn tasks(
        &self,
        list: &TaskList,
        selection: &TaskSelection,
        after: Option<TaskPosition>,
        limit: usize,
    ) -> Result<Vec<IndexedTask>> {
        task_lists::read(self, list, selection, after, limit)
    }

    fn searches(&self) -> bool {
        true
    }

    fn task_rank(&self, task: TaskId) -> Result<Option<TaskRank>> {
        let sql = "SELECT task_due, priority_rank FROM tokenway_waits WHERE id = $1";
        Ok(self.query(sql, &[Cell::Id(task.into())])?.first().map(|row| read_rank(row, 0)))
    }

    fn task_processes(&self, list: &TaskList) -> Result<Vec<String>> {
        task_lists::processes(self, list)
    }

    fn all_audiences(&self, most: usize) -> Result<Option<Vec<Audience>>> {
        let limit = Cell::count(most + 1);
        let one_of_each_topic = format!(
            "{} SELECT (SELECT audience FROM tokenway_tasks WHERE topic >= found ORDER BY topic LIMIT 1)
            FROM distinct_values WHERE found IS NOT NULL LIMIT $1",
            distinct("topic", "true")
        );
        let mut audiences = Vec::new();
        for row in self.query(&one_of_each_topic, std::slice::from_ref(&limit))? {
            audiences.push(Audience::of_topic(&row.json::<Audience>(0).unwrap_or_default().topic()));
        }
        let groups = distinct("task_group", "task_group IS NOT NULL");
        let groups = format!("{groups} SELECT found FROM distinct_values WHERE found IS NOT NULL LIMIT $1");
        for group in self.query(&groups, std::slice::from_ref(&limit))? {
            for is_assigned in [0, 1] {
                if audiences.len() > most {
                    return Ok(None);
                }
                let rows =
                    self.query(DISTINCT_AUDIENCES, &[group[0].clone(), Cell::Integer(is_assigned), limit.clone()])?;
                audiences.extend(rows.iter().filter_map(|row| row.json(0).ok()));
            }
        }
        Ok(if audiences.len() <= most { Some(audiences) } else { None })
    }

    fn audiences(&self, group: &str, is_assigned: bool, limit: usize) -> Result<Vec<Audience>> {
        let parameters = [indexable(group), i64::from(is_assigned).into(), Cell::count(limit)];
        self.query(DISTINCT_AUDIENCES, &parameters)?.iter().map(|row| row.json(0)).collect()
    }

    fn roots_to_reindex(&self, limit: usize) -> Result<Vec<InstanceId>> {
        let rows = self.query("SELECT root FROM tokenway_reindex ORDER BY root LIMIT $1", &[Cell::count(limit)])?;
        rows.iter().map(|row| Ok(row.id(0)?.into())).collect()
    }

    fn reindex(&self, roots: &[InstanceId], tasks: Vec<TaskRow>, titles: Vec<TitleRow>) -> Result<Written> {
        let mut statements = Vec::new();
        for &root in roots {
            let sql = "DELETE FROM tokenway_reindex WHERE root = $1";
            statements.push(Statement::new(sql, [root.into()]).or(Written::Stale));
        }
        statements.extend(upsert(&tasks)?);
        statements.extend(write_titles(titles));
        for TaskRow { task, .. } in tasks.iter().filter(|row| row.task.rank != TaskRank::PLAIN) {
            let [due, priority_rank] = rank_columns(task.rank);
            let sql = "UPDATE tokenway_waits SET task_due = $2, priority_rank = $3 WHERE id = $1";
            statements.push(Statement::new(sql, [Cell::Id(task.id.into()), due, priority_rank]));
        }
        self.transact(statements)
    }
}

//! In SQL: reading lists of tasks, at a cost that does not grow with their length.
//!
//! Every index of tasks begins with a list, a process and a shelf, and then gives one order. A page is merged from the
//! first few tasks of each process and shelf, so no filter has to pass over tasks that it does not want, except a search.

use tokenway_core::TaskId;
use uuid::Uuid;

use super::encoding::{Columns, indexable, topic_cell};
use super::tasks::{group_columns, read_rank};
use super::{Cell, Database, Row, Statement};
use crate::errors::Result;
use crate::request::TaskOrder;
use crate::store::{IndexedTask, TaskList, TaskPosition, TaskRank, TaskSelection};

/// Tasks with no due time and the usual priority. They are in order of age in every order, so one index serves them.
pub(super) const PLAIN: i64 = 0;
/// The others.
pub(super) const RANKED: i64 = 1;
/// Ranked tasks that a list has found overdue. No index could otherwise give those by age or priority.
const OVERDUE: i64 = 2;

/// Up to this many overdue tasks are sorted at each look, which is cheaper than moving them to their shelf.
const MOST_UNMOVED: usize = 64;
/// One look moves at most so many batches of so many tasks, for each process.
const MOVES: (usize, usize) = (10, 1000);
/// The root is asked about any further words of a search.
const MOST_WORDS: usize = 8;
const SMALLEST_BATCH: usize = 4;

/// All that a search looks at, or NULL if only the root knows.
const TEXT: &str = "(words || CASE WHEN titled IS NULL THEN ''
    ELSE (SELECT i.title_words FROM tokenway_instances i WHERE i.id = titled) END)";

#[derive(Default)]
struct Parameters(Vec<Cell>);

impl Parameters {
    /// Gives its placeholder.
    fn add(&mut self, cell: impl Into<Cell>) -> String {
        self.0.push(cell.into());
        format!("${}", self.0.len())
    }

    /// The condition for being in a list.
    fn list(&mut self, list: &TaskList) -> Result<String> {
        Ok(match list {
            TaskList::All => "everyone = 1".to_owned(),
            TaskList::Topic(topic) => format!("topic = {}", self.add(topic_cell(topic))),
            TaskList::Delegated(user) => format!("delegate = {}", self.add(indexable(user))),
            TaskList::Audience(audience) => {
                let [group, is_assigned, key] = group_columns(audience)?.map(|cell| self.add(cell));
                format!("task_group = {group} AND is_assigned = {is_assigned} AND audience_key = {key}")
            }
        })
    }

    fn list_and_process(&mut self, list: &TaskList, process: &Cell) -> Result<String> {
        Ok(format!("{} AND process = {}", self.list(list)?, self.add(process.clone())))
    }
}

/// The table `distinct_values (found)`, which ends with a NULL. It steps from one value of a column to the next through
/// an index, without reading the tasks in between.
pub(super) fn distinct(column: &str, condition: &str) -> String {
    format!(
        "WITH RECURSIVE distinct_values (found) AS (
            SELECT min({column}) FROM tokenway_tasks WHERE {condition}
            UNION ALL
            SELECT (SELECT min({column}) FROM tokenway_tasks WHERE {condition} AND {column} > found)
            FROM distinct_values WHERE found IS NOT NULL
        )"
    )
}

pub(super) fn processes(database: &impl Database, list: &TaskList) -> Result<Vec<String>> {
    let mut parameters = Parameters::default();
    let values = distinct("process", &parameters.list(list)?);
    let rows = database
        .query(&format!("{values} SELECT found FROM distinct_values WHERE found IS NOT NULL"), &parameters.0)?;
    rows.iter().map(|row| Ok(row.text(0)?.to_owned())).collect()
}

/// How far the tasks of one process have been read.
struct Part {
    process: Cell,
    after: Option<TaskPosition>,
    is_finished: bool,
}

pub(super) fn read(
    database: &impl Database,
    list: &TaskList,
    selection: &TaskSelection,
    after: Option<TaskPosition>,
    limit: usize,
) -> Result<Vec<IndexedTask>> {
    let processes = match &selection.process {
        Some(process) => vec![indexable(process)],
        None => processes(database, list)?.into_iter().map(Cell::Text).collect(),
    };
    let mut parts: Vec<Part> =
        processes.into_iter().map(|process| Part { process, after, is_finished: false }).collect();
    if let Some(now) = selection.due_by
        && selection.order != TaskOrder::Due
    {
        for part in &parts {
            // The list is right without that, only slower.
            if let Err(error) = shelve_overdue(database, list, &part.process, now) {
                tracing::warn!(%error, "overdue tasks cannot be marked in the index");
            }
        }
    }

    let position = |task: &IndexedTask| task.position(selection.order);
    let mut tasks = Vec::new();
    let mut size = (limit.saturating_mul(2) / parts.len().max(1)).max(SMALLEST_BATCH).min(limit);
    while !parts.is_empty() && size > 0 {
        for part in &mut parts {
            let (sql, parameters) = select(list, selection, part, size)?;
            let rows = database.query(&sql, &parameters)?;
            part.is_finished = rows.len() < size;
            for row in &rows {
                let task = read_task(row)?;
                part.after = Some(position(&task));
                tasks.push(task);
            }
        }
        tasks.sort_unstable_by_key(position);
        tasks.truncate(limit);
        // Once the page is full, only a process whose last task is inside it can have more for it.
        let end = tasks.get(limit - 1).map(position);
        parts.retain(|part| !part.is_finished && (end.is_none() || part.after < end));
        size = size.saturating_mul(4).min(limit);
    }
    Ok(tasks)
}

fn read_task(row: &Row) -> Result<IndexedTask> {
    // With an audience that rules nobody out, the root decides. So one damaged row does not fail a whole list.
    let audience = row.json(2).unwrap_or_default();
    let is_unsure = row.integer(5)? != 0;
    Ok(IndexedTask { id: row.id(0)?.into(), root: row.id(1)?.into(), audience, rank: read_rank(row, 3), is_unsure })
}

/// One statement for all shelves, so that a task is seen once even while it is moved between them.
fn select(list: &TaskList, selection: &TaskSelection, part: &Part, limit: usize) -> Result<(String, Vec<Cell>)> {
    let mut parameters = Parameters::default();
    let place = parameters.list_and_process(list, &part.process)?;
    let limit = parameters.add(Cell::count(limit));
    let (mut filter, is_unsure) = search_terms(&selection.search.words, &mut parameters);
    let columns = format!("id, root, audience, due, priority_rank, {is_unsure} AS is_unsure");
    let start = part.after.unwrap_or(TaskPosition { key: i64::MIN, id: Uuid::nil().into() });
    let id = parameters.add(Cell::Id(start.id.into()));
    let (order, beyond) = match selection.order {
        TaskOrder::Created => ("id", format!("id > {id}")),
        TaskOrder::Due => ("due, id", format!("(due, id) > ({}, {id})", parameters.add(start.key))),
        TaskOrder::Priority => {
            ("priority_rank, id", format!("(priority_rank, id) > ({}, {id})", parameters.add(start.key)))
        }
    };
    if let Some(now) = selection.due_by {
        filter += &format!(" AND due <= {}", parameters.add(now));
    }

    let from = format!("SELECT {columns} FROM tokenway_tasks WHERE {place}{filter}");
    // A range of one value, not an equality. For `shelf = 0 ORDER BY id`, PostgreSQL may walk all tasks by id.
    let by_age = |shelf: i64, id: &str| {
        format!("{from} AND (shelf, id) > ({shelf}, {id}) AND shelf <= {shelf} ORDER BY shelf, id LIMIT {limit}")
    };
    // SQLite only uses a partial index if its condition is spelled out.
    let ranked = |shelf: i64| format!("{from} AND shelf = {shelf} AND shelf <> {PLAIN}");
    let in_order = |shelf: i64| match selection.order {
        TaskOrder::Created => by_age(shelf, &id),
        _ => format!("{} AND {beyond} ORDER BY {order} LIMIT {limit}", ranked(shelf)),
    };
    let mut shelves = vec![in_order(OVERDUE)];
    if selection.due_by.is_none() {
        let plain_start = parameters.add(Cell::Id(plain_start(start, selection.order).into()));
        shelves.extend([in_order(RANKED), by_age(PLAIN, &plain_start)]);
    } else if selection.order == TaskOrder::Due {
        shelves.push(in_order(RANKED));
    } else {
        // The limit keeps the outer order from choosing the index.
        let unmoved = format!("{} ORDER BY due, id LIMIT {}", ranked(RANKED), i64::MAX);
        shelves.push(format!("SELECT * FROM ({unmoved}) unmoved WHERE {beyond} ORDER BY {order} LIMIT {limit}"));
    }
    let shelves: Vec<String> = shelves.iter().map(|shelf| format!("SELECT * FROM ({shelf}) one_shelf")).collect();
    let sql = format!("SELECT * FROM ({}) shelves ORDER BY {order} LIMIT {limit}", shelves.join(" UNION ALL "));
    Ok((sql, parameters.0))
}

/// The id after which plain tasks lie beyond this position.
fn plain_start(position: TaskPosition, order: TaskOrder) -> TaskId {
    match position.key.cmp(&TaskRank::PLAIN.key(order)) {
        std::cmp::Ordering::Less => Uuid::nil().into(),
        std::cmp::Ordering::Equal => position.id,
        std::cmp::Ordering::Greater => Uuid::max().into(),
    }
}

/// The conditions of a search, and a column that is 1 where they do not settle it.
fn search_terms(words: &[String], parameters: &mut Parameters) -> (String, String) {
    let mut conditions = String::new();
    for word in words.iter().take(MOST_WORDS) {
        let escaped = word.replace('!', "!!").replace('%', "!%").replace('_', "!_");
        let pattern = parameters.add(Cell::Text(format!("%{escaped}%")));
        conditions += &format!(" AND coalesce({TEXT} LIKE {pattern} ESCAPE '!', true)");
    }
    let is_unsure = match words.len() {
        0 => "0".to_owned(),
        1..=MOST_WORDS => format!("CASE WHEN {TEXT} IS NULL THEN 1 ELSE 0 END"),
        _ => "1".to_owned(),
    };
    (conditions, is_unsure)
}

/// Moves tasks that have fallen due to their shelf. Each is moved once, by the first list that finds many of them.
fn shelve_overdue(database: &impl Database, list: &TaskList, process: &Cell, now: i64) -> Result<()> {
    let mut parameters = Parameters::default();
    let unmoved = format!(
        "SELECT id FROM tokenway_tasks WHERE {} AND shelf = {RANKED} AND shelf <> {PLAIN} AND due <= {} ORDER BY due, id",
        parameters.list_and_process(list, process)?,
        parameters.add(now)
    );
    let (batches, size) = MOVES;
    for _ in 0..batches {
        if database.query(&format!("{unmoved} LIMIT 1 OFFSET {MOST_UNMOVED}"), &parameters.0)?.is_empty() {
            break;
        }
        // It waits for no command, so it cannot deadlock with one.
        let skip_locked = database.dialect().skip_locked;
        let sql =
            format!("UPDATE tokenway_tasks SET shelf = {OVERDUE} WHERE id IN ({unmoved} LIMIT {size} {skip_locked})");
        database.transact(vec![Statement::new(sql, parameters.0.clone())])?;
    }
    Ok(())
}

//! Expectations about what people read: the texts of tasks, and an instance's summary.

use tokenway::{Shown, Summary, Task, Value, Values};
use tokenway_model::yaml::Node;

use crate::expect::other_value;
use crate::reader::Reader;
use crate::report::{Mismatch, listed};

/// The texts of the open tasks at one node, oldest first.
pub(crate) struct ExpectedTasks {
    node: String,
    tasks: Vec<TaskTexts>,
    /// A list stands for every task there, and a single map for the oldest.
    is_every_task: bool,
}

struct TaskTexts {
    name: Option<String>,
    description: Option<String>,
    submit: Option<String>,
    priority: Option<u8>,
    show: Values,
}

impl ExpectedTasks {
    pub fn read(reader: &mut Reader, node: String, texts: &Node) -> Self {
        let list = texts.as_list();
        if list.is_some_and(<[Node]>::is_empty) {
            reader.error("tests_nothing", texts.span, "this list is empty, so it tests no text".to_owned());
        }
        let mut tasks = Vec::new();
        for task in list.unwrap_or(std::slice::from_ref(texts)) {
            reader.some_keys(task, "a task's texts", &["name", "description", "submit", "priority", "show"]);
            tasks.push(TaskTexts {
                name: reader.optional_text(task, "name"),
                description: reader.optional_text(task, "description"),
                submit: reader.optional_text(task, "submit"),
                priority: task
                    .get("priority")
                    .and_then(|priority| reader.number(priority, "a priority, from 0 to 100")),
                show: read_shown(reader, task),
            });
        }
        Self { node, tasks, is_every_task: list.is_some() }
    }

    pub fn check(&self, open: &[Task]) -> Vec<Mismatch> {
        let node = &self.node;
        let here: Vec<&Task> = open.iter().filter(|task| task.node == *node).collect();
        if here.is_empty() {
            let found = format!("open tasks at {}", listed(open.iter().map(|task| &task.node)));
            return vec![Mismatch::new(format!("texts of {node}"), format!("an open task at {node}"), found)];
        }
        if self.is_every_task && here.len() != self.tasks.len() {
            let subject = format!("open tasks at {node}");
            return vec![Mismatch::new(subject, self.tasks.len().to_string(), here.len().to_string())];
        }
        let mut mismatches = Vec::new();
        for (number, (expected, task)) in (1..).zip(self.tasks.iter().zip(here)) {
            let label = if self.is_every_task { format!("{node} #{number}") } else { node.clone() };
            if let Some(name) = &expected.name {
                mismatches.extend(same_text(format!("name of {label}"), name, &task.name));
            }
            if let Some(description) = &expected.description {
                let found = task.description.as_deref().unwrap_or_default();
                mismatches.extend(same_text(format!("description of {label}"), description, found));
            }
            if let Some(submit) = &expected.submit {
                let found = task.form.submit.as_deref().unwrap_or_default();
                mismatches.extend(same_text(format!("submit label of {label}"), submit, found));
            }
            if let Some(priority) = expected.priority
                && priority != task.priority
            {
                mismatches.push(Mismatch::new(
                    format!("priority of {label}"),
                    priority.to_string(),
                    task.priority.to_string(),
                ));
            }
            mismatches.extend(same_shown(&label, &expected.show, &task.form.show));
        }
        mismatches
    }
}

pub(crate) struct ExpectedSummary {
    text: Option<String>,
    show: Values,
    highlighted: Option<Vec<usize>>,
    columns: Option<Vec<String>>,
    rows: Option<Vec<Vec<String>>>,
}

impl ExpectedSummary {
    pub fn read(reader: &mut Reader, summary: &Node) -> Self {
        reader.some_keys(summary, "`summary`", &["text", "show", "columns", "rows", "highlighted"]);
        Self {
            text: reader.optional_text(summary, "text"),
            show: read_shown(reader, summary),
            highlighted: summary.get("highlighted").map(|rows| places(reader, rows)),
            columns: summary.get("columns").map(|columns| cells(reader, columns)),
            rows: summary
                .get("rows")
                .map(|rows| reader.list(rows, "rows").iter().map(|row| cells(reader, row)).collect()),
        }
    }

    pub fn check(&self, summary: &Summary) -> Vec<Mismatch> {
        let mut mismatches = Vec::new();
        if let Some(text) = &self.text {
            mismatches.extend(same_text("summary text".to_owned(), text, &summary.text));
        }
        mismatches.extend(same_shown("the summary", &self.show, &summary.show));
        if let Some(rows) = &self.highlighted
            && *rows != summary.highlighted
        {
            mismatches.push(Mismatch::new(
                "highlighted rows",
                format!("{rows:?}"),
                format!("{:?}", summary.highlighted),
            ));
        }
        if let Some(columns) = &self.columns {
            mismatches.extend(same_cells("summary columns".to_owned(), columns, &summary.columns));
        }
        let Some(rows) = &self.rows else { return mismatches };
        if rows.len() != summary.rows.len() {
            mismatches.push(Mismatch::new("summary rows", table(rows), table(&summary.rows)));
            return mismatches;
        }
        for (number, (expected, found)) in (1..).zip(rows.iter().zip(&summary.rows)) {
            mismatches.extend(same_cells(format!("summary row {number}"), expected, found));
        }
        mismatches
    }
}

fn read_shown(reader: &mut Reader, holder: &Node) -> Values {
    let Some(show) = holder.get("show") else { return Values::new() };
    if show.as_map().is_some_and(<[_]>::is_empty) {
        reader.error("tests_nothing", show.span, "this tests nothing; give a label and its value".to_owned());
    }
    reader.values(show)
}

/// Checks only the labels that are expected.
fn same_shown(holder: &str, expected: &Values, shown: &[Shown]) -> Vec<Mismatch> {
    let shown: Values = shown.iter().map(|it| (it.label.clone(), it.value.clone())).collect();
    let mut mismatches = Vec::new();
    for (label, value) in expected {
        if let Some(found) = other_value(&shown, "label", label, value) {
            mismatches.push(Mismatch::new(format!("{} shown in {holder}", quoted(label)), value.to_json(), found));
        }
    }
    mismatches
}

fn places(reader: &mut Reader, rows: &Node) -> Vec<usize> {
    let rows = reader.list(rows, "row numbers").iter();
    let mut places: Vec<usize> = rows.filter_map(|row| reader.number(row, "a row's number, from 0")).collect();
    places.sort_unstable();
    places
}

pub(crate) fn cells(reader: &mut Reader, row: &Node) -> Vec<String> {
    reader.list(row, "texts").iter().filter_map(|cell| reader.text(cell, "text; an empty cell is \"\"")).collect()
}

pub(crate) fn same_text(subject: String, expected: &str, found: &str) -> Option<Mismatch> {
    (expected != found).then(|| Mismatch::new(subject, quoted(expected), quoted(found)))
}

pub(crate) fn same_cells(subject: String, expected: &[String], found: &[String]) -> Option<Mismatch> {
    (expected != found).then(|| Mismatch::new(subject, row(expected), row(found)))
}

/// So that a difference in spaces or line ends can be seen.
fn quoted(text: &str) -> String {
    Value::from(text).to_json()
}

fn row(cells: &[String]) -> String {
    listed(&cells.iter().map(|cell| quoted(cell)).collect::<Vec<_>>())
}

fn table(rows: &[Vec<String>]) -> String {
    listed(&rows.iter().map(|cells| row(cells)).collect::<Vec<_>>())
}

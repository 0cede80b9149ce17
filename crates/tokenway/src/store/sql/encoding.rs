//! Between the engine's types and cells. What is written here is a released format.

use std::borrow::Cow;

use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};
use tokenway_core::{Detail, Entry, Topic};
use tokenway_script::Name;
use uuid::Uuid;

use super::{Cell, Row, Statement, storage_error};
use crate::store::{Written, digest};
use crate::{Error, EventKind, InstanceId, Result, Timestamp};

/// The most events in one row of history.
pub(super) const HISTORY_CHUNK: usize = 256;

pub(super) fn damaged(what: impl std::fmt::Display) -> Error {
    storage_error(format!("the database is damaged: {what}"))
}

impl From<i64> for Cell {
    fn from(number: i64) -> Self {
        Self::Integer(number)
    }
}

impl From<&str> for Cell {
    fn from(text: &str) -> Self {
        Self::Text(text.to_owned())
    }
}

impl From<InstanceId> for Cell {
    fn from(id: InstanceId) -> Self {
        Self::Id(id.into())
    }
}

impl<T: Into<Cell>> From<Option<T>> for Cell {
    fn from(value: Option<T>) -> Self {
        value.map_or(Self::Null, Into::into)
    }
}

impl Cell {
    pub(super) fn count(count: usize) -> Self {
        Self::Integer(i64::try_from(count).unwrap_or(i64::MAX))
    }
}

pub(super) trait Columns {
    fn integer(&self, column: usize) -> Result<i64>;
    fn text(&self, column: usize) -> Result<&str>;
    fn id(&self, column: usize) -> Result<Uuid>;
}

impl Columns for Row {
    fn integer(&self, column: usize) -> Result<i64> {
        if let Some(Cell::Integer(number)) = self.get(column) {
            Ok(*number)
        } else {
            Err(damaged("a number is missing"))
        }
    }

    fn text(&self, column: usize) -> Result<&str> {
        if let Some(Cell::Text(text)) = self.get(column) { Ok(text) } else { Err(damaged("a text is missing")) }
    }

    fn id(&self, column: usize) -> Result<Uuid> {
        if let Some(Cell::Id(id)) = self.get(column) { Ok(*id) } else { Err(damaged("an id is missing")) }
    }
}

impl Statement {
    pub(super) fn new(sql: impl Into<Cow<'static, str>>, parameters: impl Into<Vec<Cell>>) -> Self {
        Self { sql: sql.into(), parameters: parameters.into(), guard: None }
    }

    /// Makes it a guard.
    pub(super) fn or(self, outcome: Written) -> Self {
        Self { guard: Some(outcome), ..self }
    }

    /// Fills `{rows}` with these rows. Each statement takes a power of two, which keeps the different texts few.
    pub(super) fn for_rows(sql: &str, rows: Vec<Row>) -> Vec<Self> {
        let (mut statements, mut rows) = (Vec::new(), rows.into_iter());
        while let Some(power) = rows.len().min(256).checked_ilog2() {
            let (mut list, mut parameters) = (String::new(), Vec::new());
            for row in rows.by_ref().take(1 << power) {
                for (column, cell) in row.into_iter().enumerate() {
                    let opening = if column > 0 {
                        ", $"
                    } else if parameters.is_empty() {
                        "($"
                    } else {
                        "), ($"
                    };
                    parameters.push(cell);
                    list.extend([opening, &parameters.len().to_string()]);
                }
            }
            list.push(')');
            statements.push(Self::new(sql.replace("{rows}", &list), parameters));
        }
        statements
    }
}

pub(super) fn encode<T: Serialize + ?Sized>(value: &T) -> Result<Cell> {
    crate::store::to_json(value).map(Cell::Text)
}

pub(super) fn decode<T: DeserializeOwned>(json: &str) -> Result<T> {
    serde_json::from_str(json).map_err(damaged)
}

/// Users' text as an index can hold it: PostgreSQL refuses NUL, and long entries.
pub(super) fn indexable(text: &str) -> Cell {
    let is_plain = text.len() <= 600 && !text.contains('\0') && !text.starts_with('#');
    Cell::Text(if is_plain { text.to_owned() } else { format!("#{}", digest(text)) })
}

pub(super) fn topic_text(topic: &Topic) -> Cell {
    indexable(&match topic {
        Topic::User(user) => format!("user:{user}"),
        Topic::Group(group) => format!("group:{group}"),
        Topic::Anyone => "anyone".to_owned(),
        Topic::Incident => "incident".to_owned(),
        Topic::Timer => "timer".to_owned(),
        Topic::Job(kind) => format!("job:{kind}"),
        // The length tells where the name ends.
        Topic::Message(name, key) => format!("message:{}:{name}:{key}", name.len()),
        Topic::Signal(name) => format!("signal:{name}"),
    })
}

/// Events of one command, which all have the same time.
#[derive(Serialize, Deserialize)]
struct Chunk {
    at: Timestamp,
    events: Vec<StoredEntry>,
}

#[derive(Serialize, Deserialize)]
struct StoredEntry {
    event: EventKind,
    /// Left out for the root.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    instance: Option<InstanceId>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    node: Option<Name>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    detail: Option<Box<Detail>>,
}

pub(super) fn encode_history(root: InstanceId, at: Timestamp, entries: impl Iterator<Item = Entry>) -> Result<Cell> {
    let store = |Entry { instance, event, node, detail, .. }| StoredEntry {
        event,
        instance: (instance != root).then_some(instance),
        node,
        detail,
    };
    encode(&Chunk { at, events: entries.map(store).collect() })
}

pub(super) fn decode_history(root: InstanceId, json: &str) -> Result<Vec<Entry>> {
    let Chunk { at, events } = decode(json)?;
    let restore = |StoredEntry { event, instance, node, detail }| Entry {
        at,
        instance: instance.unwrap_or(root),
        version: 0,
        token: 0,
        event,
        node,
        detail,
    };
    Ok(events.into_iter().map(restore).collect())
}

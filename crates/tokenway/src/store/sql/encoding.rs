//! Between the engine's types and cells. What is written here is a released format.

use std::borrow::Cow;
use std::fmt::Write;

use serde::Serialize;
use serde::de::DeserializeOwned;
use tokenway_core::{InstanceId, Participant, Topic};
use tokenway_script::Timestamp;
use uuid::Uuid;

use super::{Cell, DataError, Row, Statement};
use crate::errors::Result;
use crate::store::{Written, digest, to_json};

/// The most rows that one statement lists.
const ROWS_AT_ONCE: usize = 256;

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

impl From<Timestamp> for Cell {
    fn from(time: Timestamp) -> Self {
        Self::Integer(time.unix_micros())
    }
}

impl<T: Into<Cell>> From<Option<T>> for Cell {
    fn from(value: Option<T>) -> Self {
        value.map_or(Self::Null, Into::into)
    }
}

impl Cell {
    pub(super) fn count(count: impl TryInto<i64>) -> Self {
        Self::Integer(count.try_into().unwrap_or(i64::MAX))
    }
}

pub(super) trait Columns {
    fn integer(&self, column: usize) -> Result<i64>;
    fn text(&self, column: usize) -> Result<&str>;
    fn id(&self, column: usize) -> Result<Uuid>;

    fn json<T: DeserializeOwned>(&self, column: usize) -> Result<T> {
        Ok(serde_json::from_str(self.text(column)?).map_err(DataError::Json)?)
    }
}

impl Columns for Row {
    fn integer(&self, column: usize) -> Result<i64> {
        match self.get(column) {
            Some(Cell::Integer(number)) => Ok(*number),
            _ => Err(DataError::Missing("a number").into()),
        }
    }

    fn text(&self, column: usize) -> Result<&str> {
        match self.get(column) {
            Some(Cell::Text(text)) => Ok(text),
            _ => Err(DataError::Missing("a text").into()),
        }
    }

    fn id(&self, column: usize) -> Result<Uuid> {
        match self.get(column) {
            Some(Cell::Id(id)) => Ok(*id),
            _ => Err(DataError::Missing("an id").into()),
        }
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
        let mut statements = Vec::new();
        let mut rows = rows.into_iter();
        while let Some(power) = rows.len().min(ROWS_AT_ONCE).checked_ilog2() {
            let count = 1 << power;
            let parameters: Vec<Cell> = rows.by_ref().take(count).flatten().collect();
            let list = placeholders(count, parameters.len() / count);
            statements.push(Self::new(sql.replace("{rows}", &list), parameters));
        }
        statements
    }
}

/// For two rows of two columns: `($1, $2), ($3, $4)`.
fn placeholders(rows: usize, columns: usize) -> String {
    let mut list = String::new();
    for place in 0..rows * columns {
        let opening = match place {
            0 => "(",
            _ if place % columns == 0 => "), (",
            _ => ", ",
        };
        // Writing to a string cannot fail.
        let _ = write!(list, "{opening}${}", place + 1);
    }
    list.push(')');
    list
}

pub(super) fn json_cell<T: Serialize + ?Sized>(value: &T) -> Result<Cell> {
    to_json(value).map(Cell::Text)
}

/// Users' text as an index can hold it: PostgreSQL refuses NUL, and long entries.
pub(super) fn indexable(text: &str) -> Cell {
    let is_plain = text.len() <= 600 && !text.contains('\0') && !text.starts_with('#');
    Cell::Text(if is_plain { text.to_owned() } else { format!("#{}", digest(text)) })
}

/// No user's cell begins with `#group:`, so no user id can pass for a group.
pub(super) fn participant_cell(participant: &Participant) -> Cell {
    match participant {
        Participant::User(user) => indexable(user),
        Participant::Group(group) => Cell::Text(format!("#group:{}", digest(group))),
    }
}

pub(super) fn topic_cell(topic: &Topic) -> Cell {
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

/// Selects a text column, or NULL where it is large. Those are then read one by one, so a batch of rows stays small.
pub(super) fn unless_large(column: &str) -> String {
    format!("CASE WHEN octet_length({column}) <= 65536 THEN {column} END")
}

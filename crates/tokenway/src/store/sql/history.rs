//! In SQL: history, in chunks of the events of one command. What is written here is a released format.

use serde::{Deserialize, Serialize};
use tokenway_core::{Detail, Entry, EventKind, InstanceId};
use tokenway_script::{Name, Timestamp};

use super::encoding::{Columns, json_cell, unless_large};
use super::{Cell, Database, Row, Statement, feed};
use crate::errors::{Result, not_found};
use crate::store::{HistoryPart, VisitEntry};

/// The most events in one row.
const CHUNK_LENGTH: usize = 256;

#[derive(Serialize, Deserialize)]
struct Chunk {
    at: Timestamp,
    /// The version of the events that name none. Schema 1 stored no versions, and no tokens.
    #[serde(default)]
    version: u32,
    events: Vec<StoredEntry>,
}

#[derive(Serialize, Deserialize)]
struct StoredEntry {
    event: EventKind,
    /// Left out for the root.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    instance: Option<InstanceId>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    version: Option<u32>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    token: Option<u32>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    node: Option<Name>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    detail: Option<Box<Detail>>,
}

impl Chunk {
    fn push(&mut self, root: InstanceId, entry: Entry) {
        if self.events.is_empty() {
            self.version = entry.version;
        }
        self.events.push(StoredEntry {
            event: entry.event,
            instance: (entry.instance != root).then_some(entry.instance),
            version: (entry.version != self.version).then_some(entry.version),
            token: (entry.token != 0).then_some(entry.token),
            node: entry.node,
            detail: entry.detail,
        });
    }

    fn into_entries(self, root: InstanceId) -> impl Iterator<Item = Entry> {
        let Self { at, version, events } = self;
        events.into_iter().map(move |stored| Entry {
            at,
            instance: stored.instance.unwrap_or(root),
            version: stored.version.unwrap_or(version),
            token: stored.token.unwrap_or(0),
            event: stored.event,
            node: stored.node,
            detail: stored.detail,
        })
    }
}

/// Adds the events of one command to a history that has `length` events, and to the feed.
pub(super) fn append(root: InstanceId, at: Timestamp, mut length: u64, entries: Vec<Entry>) -> Result<Vec<Statement>> {
    let (mut rows, mut chunks) = (Vec::new(), Vec::new());
    let mut entries = entries.into_iter();
    while entries.len() > 0 {
        let mut chunk = Chunk { at, version: 0, events: Vec::with_capacity(entries.len().min(CHUNK_LENGTH)) };
        for entry in entries.by_ref().take(CHUNK_LENGTH) {
            chunk.push(root, entry);
        }
        length += chunk.events.len() as u64;
        rows.push(vec![root.into(), Cell::count(length), json_cell(&chunk)?]);
        chunks.push((length, chunk.events.len()));
    }
    let mut statements = Statement::for_rows("INSERT INTO tokenway_history (root, last, entries) VALUES {rows}", rows);
    statements.extend(feed::announce(root, chunks));
    Ok(statements)
}

/// The row whose only cell is the chunk that ends with this sequence number.
pub(super) fn chunk(database: &impl Database, root: InstanceId, last: u64) -> Result<Option<Row>> {
    let sql = "SELECT entries FROM tokenway_history WHERE root = $1 AND last = $2";
    Ok(database.query(sql, &[root.into(), Cell::count(last)])?.pop())
}

/// The events of the chunk in a column.
pub(super) fn entries(root: InstanceId, row: &Row, column: usize) -> Result<Vec<Entry>> {
    Ok(row.json::<Chunk>(column)?.into_entries(root).collect())
}

pub(super) fn length(database: &impl Database, root: InstanceId) -> Result<u64> {
    let sql = "SELECT last FROM tokenway_history WHERE root = $1 ORDER BY last DESC LIMIT 1";
    match database.query(sql, &[root.into()])?.first() {
        Some(row) => Ok(row.integer(0)? as u64),
        None => Ok(0),
    }
}

pub(super) fn read(database: &impl Database, part: HistoryPart, visit: VisitEntry) -> Result<bool> {
    let root = part.root;
    let skip = usize::try_from(part.skip).unwrap_or(usize::MAX);
    let end = skip.saturating_add(part.limit);
    let sql = format!(
        "SELECT {}, last FROM tokenway_history WHERE root = $1 AND last > $2 AND last < $3 ORDER BY last",
        unless_large("entries")
    );
    let mut rows =
        database.query(&sql, &[root.into(), Cell::count(skip), Cell::count(end.saturating_add(CHUNK_LENGTH))])?;
    // Rows after the one that holds the part's last entry are not needed.
    rows.truncate(rows.partition_point(|row| row.integer(1).is_ok_and(|last| (last as usize) < end)) + 1);
    if part.newest_first {
        rows.reverse();
    }
    for mut row in rows {
        let last = row.integer(1)? as u64;
        if row[0] == Cell::Null {
            // It may have been purged meanwhile.
            row = chunk(database, root, last)?.ok_or_else(|| not_found("instance", root))?;
        }
        let entries = entries(root, &row, 0)?;
        if !part.visit(last.saturating_sub(entries.len() as u64), &entries, visit)? {
            return Ok(false);
        }
    }
    Ok(true)
}

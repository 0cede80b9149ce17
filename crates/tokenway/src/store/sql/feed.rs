//! In SQL: the feed.
//!
//! A command only adds a row to `tokenway_arrivals`, and waits for no other command. Those rows' numbers are not in order
//! of commit, so no reader could go on from one. Instead readers move the rows that have been committed to
//! `tokenway_feed`, and give them their places. One reader does that at a time, guarded by the record of the feed's end.
//! A transaction that is still open holds up nobody: its rows get later places.
//!
//! A root's events stay in order, because its next command adds its row only after the one before has committed.

use tokenway_core::{Entry, InstanceId};

use super::encoding::{Columns, unless_large};
use super::purge::HAS_NO_INSTANCE;
use super::{Cell, DataError, Database, Row, Statement, history, records};
use crate::errors::{Result, not_found};
use crate::store::{
    Expected, FeedState, FeedStore, Purges, RecordChange, RecordStore, Span, VisitSpan, Written, to_json,
};

/// The kind and the ids of the records that hold a [`FeedState`].
const KIND: &str = "feed";
const END: &str = "end";
const PURGES: &str = "purges";

/// Rows that are moved or deleted in one transaction.
const BATCH: usize = 2048;
/// The most rows that are read with their events at a time.
const READ_BATCH: usize = 256;

/// Announces chunks of a root's history, each by its last sequence number and its length.
pub(super) fn announce(root: InstanceId, chunks: Vec<(u64, usize)>) -> Vec<Statement> {
    let rows = chunks.into_iter().map(|(last, length)| vec![root.into(), Cell::count(last), Cell::count(length)]);
    Statement::for_rows("INSERT INTO tokenway_arrivals (root, last, events) VALUES {rows}", rows.collect())
}

/// A guard that changes one of the feed's records, unless someone else has since it was read.
fn replace(id: &str, read: Option<&str>, value: String) -> Statement {
    let expected = read.map_or(Expected::Nothing, Expected::Value);
    records::statement(RecordChange { kind: KIND, id, owner: "", expected, value: Some(value) })
}

fn parse<T: Default + serde::de::DeserializeOwned>(record: Option<&str>) -> Result<T> {
    let Some(record) = record else { return Ok(T::default()) };
    Ok(serde_json::from_str(record).map_err(DataError::Json)?)
}

/// Gives places until the feed reaches `wanted`, or all that was committed before the call has one. Gives the feed's end.
fn give_places(database: &impl Database, wanted: u64) -> Result<u64> {
    let sql = format!("SELECT arrival, root, last, events FROM tokenway_arrivals ORDER BY arrival LIMIT {BATCH}");
    loop {
        // Read before the rows, so that the guard also shows that nobody has moved them.
        let record = database.record(KIND, END)?;
        let mut end: u64 = parse(record.as_deref())?;
        if end >= wanted {
            return Ok(end);
        }
        let arrivals = database.query(&sql, &[])?;
        if arrivals.is_empty() {
            // Another reader may have just moved them.
            return parse(database.record(KIND, END)?.as_deref());
        }
        let is_all = arrivals.len() < BATCH;
        let (mut placed, mut moved) = (Vec::new(), Vec::new());
        for mut row in arrivals {
            end = end.saturating_add(row.integer(3)? as u64);
            moved.push(vec![std::mem::replace(&mut row[0], Cell::count(end))]);
            placed.push(row);
        }
        let mut statements = vec![replace(END, record.as_deref(), end.to_string())];
        statements
            .extend(Statement::for_rows("INSERT INTO tokenway_feed (place, root, last, events) VALUES {rows}", placed));
        statements.extend(Statement::for_rows("DELETE FROM tokenway_arrivals WHERE arrival IN ({rows})", moved));
        if database.transact(statements)? == Written::Done && is_all {
            return Ok(end);
        }
    }
}

/// The events in a row's last cell, which is NULL if they are gone.
fn entries(span: Span, row: &Row) -> Result<Vec<Entry>> {
    if row.last().is_none_or(|cell| *cell == Cell::Null) {
        return Err(not_found("history of the instance", span.root));
    }
    let entries = history::entries(span.root, row, row.len() - 1)?;
    if entries.len() as u64 != span.length {
        return Err(DataError::Missing("an event").into());
    }
    Ok(entries)
}

impl<D: Database> FeedStore for D {
    fn feed_state(&self, wanted: u64) -> Result<FeedState> {
        let end = give_places(self, wanted)?;
        Ok(FeedState { end, purges: parse(self.record(KIND, PURGES)?.as_deref())? })
    }

    fn visit_feed(&self, mut after: u64, expected: usize, visit: VisitSpan) -> Result<()> {
        let sql = format!(
            "SELECT place, root, last, events, (SELECT {} FROM tokenway_history h WHERE h.root = f.root AND h.last = f.last)
            FROM (SELECT * FROM tokenway_feed WHERE place > $1 ORDER BY place LIMIT $2) f ORDER BY place",
            unless_large("entries")
        );
        let batch = expected.clamp(1, READ_BATCH);
        loop {
            let rows = self.query(&sql, &[Cell::count(after), Cell::count(batch)])?;
            let is_all = rows.len() < batch;
            for mut row in rows {
                let span = Span {
                    last_place: row.integer(0)? as u64,
                    root: row.id(1)?.into(),
                    last_sequence: row.integer(2)? as u64,
                    length: row.integer(3)? as u64,
                };
                if row[4] == Cell::Null {
                    row = history::chunk(self, span.root, span.last_sequence)?.unwrap_or_default();
                }
                if !visit(span, entries(span, &row))? {
                    return Ok(());
                }
                after = span.last_place;
            }
            if is_all {
                return Ok(());
            }
        }
    }

    fn trim_feed(&self) -> Result<()> {
        // Readers are told what they have missed by its place, so it must have one.
        let end = give_places(self, u64::MAX)?;
        let sql = format!(
            "SELECT place, CASE WHEN {HAS_NO_INSTANCE} THEN 1 ELSE 0 END FROM tokenway_feed t
            WHERE place > $1 ORDER BY place LIMIT {BATCH}"
        );
        let mut after = 0;
        while after < end {
            // Read before the rows, so that two who trim at once do not both note the same purge.
            let record = self.record(KIND, PURGES)?;
            let rows = self.query(&sql, &[Cell::count(after)])?;
            let Some(last) = rows.last() else { break };
            let gone: Vec<Row> =
                rows.iter().filter(|row| row[1] == Cell::Integer(1)).map(|row| row[..1].to_vec()).collect();
            if let Some(last_gone) = gone.last() {
                let mut purges: Purges = parse(record.as_deref())?;
                purges.add(last_gone.integer(0)? as u64);
                let mut statements = vec![replace(PURGES, record.as_deref(), to_json(&purges)?)];
                statements.extend(Statement::for_rows("DELETE FROM tokenway_feed WHERE place IN ({rows})", gone));
                if self.transact(statements)? != Written::Done {
                    continue;
                }
            }
            after = last.integer(0)? as u64;
        }
        Ok(())
    }
}

//! In SQL: the outbox, whose table is `tokenway_letters`.

use std::collections::HashMap;
use std::collections::hash_map::Entry;
use std::sync::Arc;

use serde::{Deserialize, Serialize};
use tokenway_core::{Topic, Variables};
use tokenway_script::Timestamp;
use uuid::Uuid;

use super::encoding::{Columns, json_cell, topic_cell};
use super::{Cell, Database, Row, Statement, receipts};
use crate::errors::Result;
use crate::store::{Expired, OutboxMessage, OutboxStore, Receipt, Recipient, Written};

/// Leaps through the indexes of messages and of waits in turn, so that a run of topics in one alone costs one look-up.
const DELIVERABLE_TOPICS: &str = "WITH RECURSIVE steps (found) AS (
        SELECT min(topic) FROM tokenway_letters
        UNION ALL
        SELECT (SELECT min(l.topic) FROM tokenway_letters l
            WHERE l.topic >= (SELECT min(w.topic) FROM tokenway_waits w WHERE w.topic > found))
        FROM steps WHERE found IS NOT NULL
    )
    SELECT (SELECT address FROM tokenway_letters WHERE topic = found ORDER BY id LIMIT 1) FROM steps
    WHERE (SELECT min(due) FROM tokenway_waits WHERE topic = found) IS NOT NULL";

/// A released format.
#[derive(Serialize, Deserialize)]
struct StoredMessage {
    id: Uuid,
    topic: Topic,
    to: Recipient,
    sent: Timestamp,
    expires: Timestamp,
    #[serde(default)]
    was_awaited: bool,
    values: Arc<Variables>,
    /// The row of `tokenway_signal_values` that has the values instead.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    shared_values: Option<Uuid>,
}

pub(super) fn insert(messages: &[OutboxMessage]) -> Result<Vec<Statement>> {
    let mut statements = Vec::new();
    let mut rows = Vec::new();
    for copies in messages.chunk_by(|a, b| Arc::ptr_eq(&a.values, &b.values)) {
        let mut shared_values = None;
        if let [first, .., last] = copies
            && !first.values.is_empty()
        {
            let sql = "INSERT INTO tokenway_signal_values (first_letter, last_letter, topic, signal_values)
                VALUES ($1, $2, $3, $4)";
            let row = [Cell::Id(first.id), Cell::Id(last.id), topic_cell(&first.topic), json_cell(&first.values)?];
            statements.push(Statement::new(sql, row));
            shared_values = Some(first.id);
        }
        for message in copies {
            rows.push(row(message.clone(), shared_values)?);
        }
    }
    let sql = "INSERT INTO tokenway_letters (id, topic, address, expires, letter) VALUES {rows}";
    statements.extend(Statement::for_rows(sql, rows));
    Ok(statements)
}

fn row(message: OutboxMessage, shared_values: Option<Uuid>) -> Result<Row> {
    let OutboxMessage { id, topic, to, sent, expires, was_awaited, values } = message;
    let values = if shared_values.is_some() { Arc::default() } else { values };
    let stored = StoredMessage { id, topic, to, sent, expires, was_awaited, values, shared_values };
    Ok(vec![Cell::Id(id), topic_cell(&stored.topic), json_cell(&stored.topic)?, expires.into(), json_cell(&stored)?])
}

pub(super) fn claim(message: Uuid) -> Statement {
    Statement::new("DELETE FROM tokenway_letters WHERE id = $1", [Cell::Id(message)]).or(Written::Taken)
}

/// A damaged message is left out, so that it holds up no other.
fn unless_damaged<T>(id: Uuid, read: Result<T>) -> Option<T> {
    read.inspect_err(|error| tracing::error!(%error, %id, "a stored message cannot be read, and is skipped")).ok()
}

/// From rows of `id, letter`.
fn read(database: &impl Database, rows: Vec<Row>) -> Result<Vec<OutboxMessage>> {
    let mut shared: HashMap<Uuid, Arc<Variables>> = HashMap::new();
    let mut messages = Vec::new();
    for row in rows {
        let Some(stored) = unless_damaged(row.id(0)?, row.json(1)) else { continue };
        let StoredMessage { id, topic, to, sent, expires, was_awaited, mut values, shared_values } = stored;
        if let Some(first) = shared_values {
            if let Entry::Vacant(place) = shared.entry(first) {
                let sql = "SELECT signal_values FROM tokenway_signal_values WHERE first_letter = $1";
                // They are gone if another engine has delivered all copies meanwhile.
                let Some(row) = database.query(sql, &[Cell::Id(first)])?.pop() else { continue };
                let Some(values) = unless_damaged(id, row.json(0)) else { continue };
                place.insert(values);
            }
            values = Arc::clone(&shared[&first]);
        }
        messages.push(OutboxMessage { id, topic, to, sent, expires, was_awaited, values });
    }
    Ok(messages)
}

impl<D: Database> OutboxStore for D {
    fn post(&self, messages: Vec<OutboxMessage>, receipt: Option<Receipt>) -> Result<Written> {
        let mut statements = receipts::begin(receipt, None);
        statements.extend(insert(&messages)?);
        self.transact(statements)
    }

    fn messages(&self, topic: &Topic, after: Option<Uuid>, limit: usize) -> Result<Vec<OutboxMessage>> {
        let sql = "SELECT id, letter FROM tokenway_letters WHERE topic = $1 AND id > $2 ORDER BY id LIMIT $3";
        let mut after = after.unwrap_or_default();
        let mut messages = Vec::new();
        // A short page is taken for the last, so those that are left out are made up for.
        while messages.len() < limit {
            let wanted = limit - messages.len();
            let rows = self.query(sql, &[topic_cell(topic), Cell::Id(after), Cell::count(wanted)])?;
            let Some(last) = rows.last() else { break };
            after = last.id(0)?;
            let is_all = rows.len() < wanted;
            messages.extend(read(self, rows)?);
            if is_all {
                break;
            }
        }
        Ok(messages)
    }

    fn message(&self, id: Uuid) -> Result<Option<OutboxMessage>> {
        Ok(read(self, self.query("SELECT id, letter FROM tokenway_letters WHERE id = $1", &[Cell::Id(id)])?)?.pop())
    }

    fn expired(&self, now: Timestamp, after: Option<&Expired>, limit: usize) -> Result<Vec<Expired>> {
        let sql = "SELECT id, address, expires FROM tokenway_letters
            WHERE (expires, id) > ($1, $2) AND expires <= $3 ORDER BY expires, id LIMIT $4";
        let (mut expires, mut id) = after.map_or((i64::MIN, Uuid::nil()), |last| (last.expires.unix_micros(), last.id));
        let mut expired = Vec::new();
        loop {
            let rows = self.query(sql, &[expires.into(), Cell::Id(id), now.into(), Cell::count(limit)])?;
            for row in &rows {
                (expires, id) = (row.integer(2)?, row.id(0)?);
                if let Some(topic) = unless_damaged(id, row.json(1)) {
                    expired.push(Expired { id, topic, expires: Timestamp::from_unix_micros(expires) });
                }
            }
            // An empty page is taken for the end, so one that is all damaged is passed over.
            if rows.is_empty() || !expired.is_empty() {
                return Ok(expired);
            }
        }
    }

    fn deliverable_topics(&self) -> Result<Vec<Topic>> {
        // Where the address is damaged, the topic's other messages are found once they expire.
        Ok(self.query(DELIVERABLE_TOPICS, &[])?.iter().filter_map(|row| row.json(0).ok()).collect())
    }

    fn drop_unused_values(&self) -> Result<()> {
        let sql = "SELECT first_letter FROM tokenway_signal_values v WHERE NOT EXISTS
            (SELECT 1 FROM tokenway_letters l WHERE l.topic = v.topic AND l.id BETWEEN first_letter AND last_letter)";
        let unused = self.query(sql, &[])?;
        if !unused.is_empty() {
            self.transact(Statement::for_rows(
                "DELETE FROM tokenway_signal_values WHERE first_letter IN ({rows})",
                unused,
            ))?;
        }
        Ok(())
    }

    fn is_in_outbox(&self, message: Uuid) -> Result<bool> {
        Ok(!self.query("SELECT id FROM tokenway_letters WHERE id = $1", &[Cell::Id(message)])?.is_empty())
    }

    fn discard(&self, message: Uuid) -> Result<bool> {
        Ok(self.transact(vec![claim(message)])? == Written::Done)
    }
}

//! In SQL: the outbox, whose table is `tokenway_letters`.

use tokenway_core::Topic;
use tokenway_script::Timestamp;
use uuid::Uuid;

use super::encoding::{Columns, json_cell, topic_cell};
use super::{Cell, Database, Statement, receipts};
use crate::errors::Result;
use crate::store::{OutboxMessage, OutboxStore, Receipt, Written};

pub(super) fn insert(messages: &[OutboxMessage]) -> Result<Vec<Statement>> {
    let mut rows = Vec::new();
    for message in messages {
        let topic = &message.topic;
        rows.push(vec![
            Cell::Id(message.id),
            topic_cell(topic),
            json_cell(topic)?,
            message.expires.into(),
            json_cell(message)?,
        ]);
    }
    Ok(Statement::for_rows("INSERT INTO tokenway_letters (id, topic, address, expires, letter) VALUES {rows}", rows))
}

pub(super) fn claim(message: Uuid) -> Statement {
    Statement::new("DELETE FROM tokenway_letters WHERE id = $1", [Cell::Id(message)]).or(Written::Taken)
}

impl<D: Database> OutboxStore for D {
    fn post(&self, messages: Vec<OutboxMessage>, receipt: Option<Receipt>) -> Result<Written> {
        let mut statements = receipts::begin(receipt, None);
        statements.extend(insert(&messages)?);
        self.transact(statements)
    }

    fn messages(&self, topic: &Topic, after: Option<Uuid>, limit: usize) -> Result<Vec<OutboxMessage>> {
        let sql = "SELECT letter FROM tokenway_letters WHERE topic = $1 AND id > $2 ORDER BY id LIMIT $3";
        let rows = self.query(sql, &[topic_cell(topic), Cell::Id(after.unwrap_or_default()), Cell::count(limit)])?;
        rows.iter().map(|row| row.json(0)).collect()
    }

    fn expired_messages(&self, now: Timestamp, limit: usize) -> Result<Vec<OutboxMessage>> {
        let sql = "SELECT letter FROM tokenway_letters WHERE expires <= $1 ORDER BY expires, id LIMIT $2";
        self.query(sql, &[now.into(), Cell::count(limit)])?.iter().map(|row| row.json(0)).collect()
    }

    fn deliverable_topics(&self) -> Result<Vec<Topic>> {
        let sql = "SELECT DISTINCT address FROM tokenway_letters l
            WHERE EXISTS (SELECT 1 FROM tokenway_waits w WHERE w.topic = l.topic)";
        self.query(sql, &[])?.iter().map(|row| row.json(0)).collect()
    }

    fn is_in_outbox(&self, message: Uuid) -> Result<bool> {
        Ok(!self.query("SELECT id FROM tokenway_letters WHERE id = $1", &[Cell::Id(message)])?.is_empty())
    }

    fn discard(&self, message: Uuid) -> Result<bool> {
        Ok(self.transact(vec![claim(message)])? == Written::Done)
    }
}

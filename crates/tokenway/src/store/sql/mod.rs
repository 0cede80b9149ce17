//! The store for SQL databases, written once for all of them.

mod commit;
mod database;
mod encoding;
mod schema;

use tokenway_core::{Deployed, Entry, InstanceRecord, Topic};
use tokenway_model::Source;
use uuid::Uuid;

pub(crate) use database::{Cell, Database, Dialect, Row, Statement, storage_error};
use encoding::{Columns, HISTORY_CHUNK, decode, decode_history, encode, indexable, topic_text};
pub(crate) use schema::migrations;

use super::{Claim, Commit, Found, Letter, News, Receipt, Record, Schedule, Stamp, Store, Stored, WaitQuery, Written};
use crate::{InstanceId, InstanceQuery, Result, Roster, Timestamp};

/// Roots deleted in one transaction, so that a purge never holds up other commands for long.
const PURGE_BATCH: i64 = 5000;

fn stamp(row: &Row) -> Result<Stamp> {
    schema::require_current(row.integer(0)?)?;
    Ok(Stamp { definitions: row.integer(1)? as u32, directory: row.integer(2)? as u64 })
}

fn first(rows: &[Row]) -> Result<&Row> {
    rows.first().ok_or_else(|| storage_error("the database is damaged: the table tokenway_meta is empty"))
}

impl<D: Database> Store for D {
    fn is_durable(&self) -> bool {
        true
    }

    fn news(&self, known: Stamp) -> Result<News> {
        let now = stamp(first(
            &self.query("SELECT schema_version, definitions, directory_version FROM tokenway_meta", &[])?,
        )?)?;
        let mut news = News::default();
        if now.definitions < known.definitions {
            return Err(storage_error(
                "the database has lost definitions; after restoring a backup, restart the engine",
            ));
        }
        if now.definitions > known.definitions {
            let sql = "SELECT process, version, file, source, deployed_at FROM tokenway_definitions WHERE place >= $1 ORDER BY place";
            for row in self.query(sql, &[i64::from(known.definitions).into()])? {
                let source = Source::new(row.text(2)?, decode::<String>(row.text(3)?)?);
                news.definitions.push(Deployed::new(
                    row.text(0)?.into(),
                    row.integer(1)? as u32,
                    source,
                    Timestamp::from_unix_micros(row.integer(4)?),
                ));
            }
        }
        if now.directory != known.directory {
            let rows = self.query("SELECT directory_version, directory FROM tokenway_meta", &[])?;
            news.directory = Some((first(&rows)?.integer(0)? as u64, decode(first(&rows)?.text(1)?)?));
        }
        Ok(news)
    }

    fn deploy(&self, known: u32, definitions: Vec<Deployed>, receipt: Option<Receipt>) -> Result<Written> {
        // The count is the lock: places are given in commit order, which a sequence would not promise.
        let known = i64::from(known);
        let count = "UPDATE tokenway_meta SET definitions = $1 WHERE definitions = $2";
        let mut statements = commit::begin(receipt, None);
        statements
            .push(Statement::new(count, [(known + definitions.len() as i64).into(), known.into()]).or(Written::Stale));
        for (place, Deployed { key, version, source, at, .. }) in (known..).zip(&definitions) {
            let sql = "INSERT INTO tokenway_definitions (place, process, version, file, source, deployed_at)
                VALUES ($1, $2, $3, $4, $5, $6)";
            let file = Cell::Text(source.name().replace('\0', ""));
            statements.push(Statement::new(
                sql,
                [
                    place.into(),
                    (&**key).into(),
                    i64::from(*version).into(),
                    file,
                    encode(source.text())?,
                    at.unix_micros().into(),
                ],
            ));
        }
        self.transact(statements)
    }

    fn set_directory(&self, roster: &Roster) -> Result<()> {
        let sql = "UPDATE tokenway_meta SET directory = $1, directory_version = directory_version + 1";
        self.transact(vec![Statement::new(sql, [encode(roster)?])]).map(drop)
    }

    fn load(&self, root: InstanceId, revision: u64) -> Result<(Stamp, Stored)> {
        // One statement, so that it sees one moment. No state is sent if the caller's is current.
        let sql = "SELECT schema_version, definitions, directory_version, r.revision, p.revision,
                COALESCE(p.state, CASE WHEN r.revision <> $2 THEN r.state END)
            FROM tokenway_meta LEFT JOIN tokenway_roots r ON r.id = $1
            LEFT JOIN tokenway_patches p ON p.root = CASE WHEN r.revision <> $2 AND r.state IS NULL THEN r.id END";
        let mut rows = self.query(sql, &[root.into(), (revision as i64).into()])?;
        let stamp = stamp(first(&rows)?)?;
        let stored = match first(&rows)?.integer(3).ok().map(|found| found as u64) {
            None => Stored::Ended,
            Some(found) if found == revision => Stored::Same,
            Some(revision) => {
                rows.sort_by_key(|row| row.integer(4).unwrap_or_default());
                let patches = rows.iter().map(|row| row.text(5).map(str::to_owned)).collect::<Result<_>>()?;
                Stored::Changed { revision, patches }
            }
        };
        Ok((stamp, stored))
    }

    fn commit(&self, commit: Commit) -> Result<Written> {
        self.transact(commit::statements(commit)?)
    }

    fn hold(&self, root: InstanceId, work: &mut dyn FnMut(&dyn Store)) -> Result<()> {
        Database::hold(self, root, work)
    }

    fn receipt(&self, request: &str) -> Result<Option<Receipt>> {
        let rows =
            self.query("SELECT fingerprint, answer, at FROM tokenway_requests WHERE id = $1", &[request.into()])?;
        let read = |row: &Row| {
            Ok(Receipt {
                request: request.to_owned(),
                at: Timestamp::from_unix_micros(row.integer(2)?),
                fingerprint: row.text(0)?.to_owned(),
                answer: row.text(1)?.to_owned(),
            })
        };
        rows.first().map(read).transpose()
    }

    fn amend_receipt(&self, request: &str, answer: String) -> Result<()> {
        let sql = "UPDATE tokenway_requests SET answer = $2 WHERE id = $1";
        self.transact(vec![Statement::new(sql, [request.into(), Cell::Text(answer)])]).map(drop)
    }

    fn post(&self, letters: Vec<Letter>, receipt: Option<Receipt>) -> Result<Written> {
        self.transact(commit::begin(receipt, None).into_iter().chain(commit::post(&letters)?).collect())
    }

    fn letters(&self, topic: &Topic, after: Option<Uuid>, limit: usize) -> Result<Vec<Letter>> {
        let sql = "SELECT letter FROM tokenway_letters WHERE topic = $1 AND id > $2 ORDER BY id LIMIT $3";
        let rows = self.query(sql, &[topic_text(topic), Cell::Id(after.unwrap_or_default()), Cell::count(limit)])?;
        rows.iter().map(|row| decode(row.text(0)?)).collect()
    }

    fn discard(&self, letter: Uuid) -> Result<()> {
        self.transact(vec![commit::use_up(Claim::Letter(letter))?]).map(drop)
    }

    fn stranded(&self, now: Timestamp) -> Result<Vec<Topic>> {
        let sql = "SELECT DISTINCT address FROM tokenway_letters l
            WHERE expires <= $1 OR EXISTS (SELECT 1 FROM tokenway_waits w WHERE w.topic = l.topic)";
        self.query(sql, &[now.unix_micros().into()])?.iter().map(|row| decode(row.text(0)?)).collect()
    }

    fn schedule(&self, id: &str) -> Result<Option<Schedule>> {
        let rows = self.query("SELECT fired, timer FROM tokenway_schedules WHERE id = $1", &[indexable(id)])?;
        rows.first().map(|row| Ok(Schedule { fired: row.integer(0)?, timer: decode(row.text(1)?)? })).transpose()
    }

    fn instance(&self, id: InstanceId) -> Result<Option<InstanceRecord>> {
        let rows = self.query("SELECT record FROM tokenway_instances WHERE id = $1", &[id.into()])?;
        rows.first().map(|row| decode(row.text(0)?)).transpose()
    }

    fn instances(&self, query: &InstanceQuery, user: Option<&str>) -> Result<Vec<InstanceRecord>> {
        let (from, id) = match user {
            Some(_) => ("tokenway_participants p JOIN tokenway_instances i ON i.id = p.instance", "p.instance"),
            None => ("tokenway_instances i", "i.id"),
        };
        let (beyond, order) = if query.newest_first { ("<", "DESC") } else { (">", "ASC") };
        let filters = [
            ("p.participant =".to_owned(), user.map(indexable)),
            ("i.process =".to_owned(), query.process.as_deref().map(indexable)),
            ("i.status =".to_owned(), query.status.map(|status| status.as_str().into())),
            ("i.business_key =".to_owned(), query.key.as_deref().map(indexable)),
            (format!("{id} {beyond}"), query.after.map(Cell::from)),
        ];
        let (mut conditions, mut parameters) = (String::new(), vec![Cell::count(query.limit.unwrap_or(usize::MAX))]);
        for (test, value) in filters.into_iter().filter_map(|(test, value)| Some((test, value?))) {
            parameters.push(value);
            conditions.push_str(&format!(" AND {test} ${}", parameters.len()));
        }
        let sql = format!("SELECT i.record FROM {from} WHERE true{conditions} ORDER BY {id} {order} LIMIT $1");
        self.query(&sql, &parameters)?.iter().map(|row| decode(row.text(0)?)).collect()
    }

    fn family(&self, root: InstanceId) -> Result<Vec<(InstanceId, InstanceId)>> {
        let sql = "SELECT id, parent FROM tokenway_instances WHERE root = $1 AND parent IS NOT NULL";
        self.query(sql, &[root.into()])?.iter().map(|row| Ok((row.id(0)?.into(), row.id(1)?.into()))).collect()
    }

    fn has_acted(&self, user: &str, instance: InstanceId) -> Result<bool> {
        let sql = "SELECT instance FROM tokenway_participants WHERE participant = $1 AND instance = $2";
        Ok(!self.query(sql, &[indexable(user), instance.into()])?.is_empty())
    }

    fn root_of(&self, wait: Uuid) -> Result<Option<InstanceId>> {
        let rows = self.query("SELECT root FROM tokenway_waits WHERE id = $1", &[Cell::Id(wait)])?;
        rows.first().map(|row| Ok(row.id(0)?.into())).transpose()
    }

    fn waits(&self, query: &WaitQuery) -> Result<Vec<Found>> {
        let (after_due, after_id) = query.after.unwrap_or((i64::MIN, Uuid::nil()));
        let (after, limit) = (Cell::Id(after_id), Cell::count(query.limit));
        let mut rows = Vec::new();
        if query.topics.is_none() {
            let sql = "SELECT due, id, root FROM tokenway_waits
                WHERE kind = 'task' AND topic IS NOT NULL AND id > $1 ORDER BY id LIMIT $2";
            rows = self.query(sql, &[after.clone(), limit.clone()])?;
        }
        for topic in query.topics.unwrap_or_default() {
            let sql = "SELECT due, id, root FROM tokenway_waits
                WHERE topic = $1 AND (due, id) > ($2, $3) AND due <= $4 ORDER BY due, id LIMIT $5";
            rows.extend(self.query(
                sql,
                &[topic_text(topic), after_due.into(), after.clone(), query.due_by.into(), limit.clone()],
            )?);
        }
        let found = rows.iter().map(|row| Ok(Found { due: row.integer(0)?, id: row.id(1)?, root: row.id(2)?.into() }));
        Ok(query.first_of(found.collect::<Result<_>>()?))
    }

    fn history(&self, root: InstanceId, skip: u64, limit: usize) -> Result<Vec<Entry>> {
        let skip = usize::try_from(skip).unwrap_or(usize::MAX);
        let sql =
            "SELECT last, entries FROM tokenway_history WHERE root = $1 AND last > $2 AND last < $3 ORDER BY last";
        let end = skip.saturating_add(limit).saturating_add(HISTORY_CHUNK);
        let mut entries = Vec::new();
        for row in self.query(sql, &[root.into(), Cell::count(skip), Cell::count(end)])? {
            let chunk = decode_history(root, row.text(1)?)?;
            let skipped = (skip + chunk.len()).saturating_sub(row.integer(0)? as usize);
            entries.extend(chunk.into_iter().skip(skipped));
        }
        entries.truncate(limit);
        Ok(entries)
    }

    fn record(&self, kind: &str, id: &str) -> Result<Option<String>> {
        let rows = self
            .query("SELECT value FROM tokenway_records WHERE kind = $1 AND id = $2", &[kind.into(), indexable(id)])?;
        rows.first().map(|row| row.text(0).map(str::to_owned)).transpose()
    }

    fn records(&self, kind: &str, owner: &str) -> Result<Vec<(String, String)>> {
        let rows = self.query(
            "SELECT id, value FROM tokenway_records WHERE kind = $1 AND owner = $2",
            &[kind.into(), indexable(owner)],
        )?;
        rows.iter().map(|row| Ok((row.text(0)?.to_owned(), row.text(1)?.to_owned()))).collect()
    }

    fn put_record(
        &self,
        Record { kind, id, owner, value }: Record,
        replace: bool,
        receipt: Option<Receipt>,
    ) -> Result<Written> {
        let otherwise = if replace { "UPDATE SET value = excluded.value" } else { "NOTHING" };
        let sql = format!(
            "INSERT INTO tokenway_records (kind, id, owner, value) VALUES ($1, $2, $3, $4) ON CONFLICT (kind, id) DO {otherwise}"
        );
        let insert = Statement::new(sql, [kind.into(), indexable(id), indexable(owner), Cell::Text(value)]);
        self.transact(commit::begin(receipt, None).into_iter().chain([insert.or(Written::Taken)]).collect())
    }

    fn delete_record(&self, kind: &str, id: &str) -> Result<()> {
        let sql = "DELETE FROM tokenway_records WHERE kind = $1 AND id = $2";
        self.transact(vec![Statement::new(sql, [kind.into(), indexable(id)])]).map(drop)
    }

    fn purge(&self, before: Timestamp) -> Result<u64> {
        const DUE: &str = "SELECT id FROM tokenway_instances
            WHERE status IN ('completed', 'cancelled') AND parent IS NULL AND ended_at < $1 LIMIT $2";
        const MARKED: &str = "(SELECT id FROM tokenway_instances WHERE status = 'purged')";
        let (mut purged, parameters) = (0, [before.unix_micros().into(), PURGE_BATCH.into()]);
        loop {
            let due = self.query(DUE, &parameters)?;
            if due.is_empty() {
                let sql = "DELETE FROM tokenway_requests WHERE root IS NULL AND at < $1";
                return self.transact(vec![Statement::new(sql, [before.unix_micros().into()])]).map(|_| purged);
            }
            purged += due.len() as u64;
            // Marked first, so that every statement means the same roots.
            let mark = "UPDATE tokenway_instances SET status = 'purged' WHERE id IN ({rows})";
            let mut statements = Statement::for_rows(mark, due);
            for table in ["history", "waits", "participants", "requests"] {
                statements.push(Statement::new(format!("DELETE FROM tokenway_{table} WHERE root IN {MARKED}"), []));
            }
            statements.push(Statement::new(
                format!("DELETE FROM tokenway_instances WHERE parent IS NOT NULL AND root IN {MARKED}"),
                [],
            ));
            statements.push(Statement::new("DELETE FROM tokenway_instances WHERE status = 'purged'", []));
            self.transact(statements)?;
        }
    }

    fn ids_containing(&self, kind: &str, digits: &str, limit: usize) -> Result<Vec<Uuid>> {
        let from = if kind == "instance" {
            "tokenway_instances WHERE $1 = 'instance'"
        } else {
            "tokenway_waits WHERE kind = $1"
        };
        let sql = format!("SELECT id FROM {from} AND {} LIKE $2 LIMIT $3", self.dialect().id_digits);
        let rows = self.query(&sql, &[kind.into(), Cell::Text(format!("%{digits}%")), Cell::count(limit)])?;
        rows.iter().map(|row| row.id(0)).collect()
    }
}

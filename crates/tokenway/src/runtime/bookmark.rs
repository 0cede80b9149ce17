//! A subscriber's place in the feed, and the lease by which one engine at a time moves it on.
//!
//! The lease is held only while there are events to handle, so an idle subscriber writes nothing. No two clocks are
//! compared: its holder keeps changing the record, and another takes over once it has seen no change for [`LEASE`].

use std::time::Duration;

use parking_lot::Mutex;
use serde::{Deserialize, Serialize};
use uuid::Uuid;

use super::Runtime;
use crate::errors::{Result, bad_json};
use crate::request::Cursor;
use crate::store::{Expected, RecordChange, Written, to_json};

const KIND: &str = "subscriber";

const LEASE: Duration = Duration::from_secs(10);
/// How often the holder should renew the lease.
pub(crate) const RENEWAL: Duration = Duration::from_secs(1);

/// Stored as JSON, so it is a released format.
#[derive(Default, Serialize, Deserialize)]
struct Record {
    /// That of the last event that is known to have been handled.
    cursor: Option<Cursor>,
    holder: Option<Uuid>,
    /// Makes each write differ from all before.
    writes: u64,
}

/// The record as it was read.
pub(crate) struct Reading {
    text: Option<String>,
    record: Record,
}

impl Reading {
    pub fn cursor(&self) -> Option<Cursor> {
        self.record.cursor
    }
}

/// One subscriber's handle to the record of its name.
pub(crate) struct Bookmark {
    pub name: String,
    holder: Uuid,
    /// The count of writes at which another's lease was last seen, and since when.
    watched: Option<(u64, Duration)>,
}

impl Bookmark {
    pub fn new(runtime: &Runtime, name: String) -> Self {
        Self { name, holder: runtime.environment.new_id(), watched: None }
    }

    /// Puts a new name at this cursor. A name that is known keeps its place.
    pub fn begin_at(&self, runtime: &Runtime, cursor: Cursor) -> Result<()> {
        self.write(runtime, &Reading { text: None, record: Record::default() }, Some(cursor), None)?;
        Ok(())
    }

    /// The record, unless another subscriber is at work.
    pub fn read_if_free(&mut self, runtime: &Runtime) -> Result<Option<Reading>> {
        let reading = self.read(runtime)?;
        if reading.record.holder.is_none_or(|holder| holder == self.holder) {
            return Ok(Some(reading));
        }
        match self.watched {
            Some((writes, since)) if writes == reading.record.writes => {
                Ok((runtime.elapsed(since) >= LEASE).then_some(reading))
            }
            _ => {
                self.watched = Some((reading.record.writes, runtime.environment.uptime()));
                Ok(None)
            }
        }
    }

    /// Gives `None` if the record has changed since it was read.
    pub fn take<'a>(&'a self, runtime: &'a Runtime, reading: &Reading) -> Result<Option<Lease<'a>>> {
        let (cursor, now) = (reading.cursor(), runtime.environment.uptime());
        if !self.write(runtime, reading, cursor, Some(self.holder))? {
            return Ok(None);
        }
        Ok(Some(Lease { runtime, bookmark: self, cursor: Mutex::new(cursor), renewed: Mutex::new(Some(now)) }))
    }

    fn read(&self, runtime: &Runtime) -> Result<Reading> {
        let text = runtime.store.record(KIND, &self.name)?;
        let record = text.as_deref().map(serde_json::from_str::<Record>).transpose().map_err(bad_json)?;
        Ok(Reading { text, record: record.unwrap_or_default() })
    }

    /// Says whether the record was still as it had been read.
    fn write(&self, runtime: &Runtime, read: &Reading, cursor: Option<Cursor>, holder: Option<Uuid>) -> Result<bool> {
        let value = Some(to_json(&Record { cursor, holder, writes: read.record.writes + 1 })?);
        let expected = read.text.as_deref().map_or(Expected::Nothing, Expected::Value);
        let change = RecordChange { kind: KIND, id: &self.name, owner: "", expected, value };
        Ok(runtime.store.change_records(vec![change], None)? == Written::Done)
    }
}

pub(crate) struct Lease<'a> {
    runtime: &'a Runtime,
    bookmark: &'a Bookmark,
    cursor: Mutex<Option<Cursor>>,
    /// When the last renewal began. `None` once another has taken over.
    renewed: Mutex<Option<Duration>>,
}

impl Lease<'_> {
    /// Whether there is time to begin on another event before anyone could take over.
    pub fn is_safe(&self) -> bool {
        self.renewed.lock().is_some_and(|renewed| self.runtime.elapsed(renewed) < LEASE / 2)
    }

    /// Notes that an event has been handled. That is stored with the next renewal.
    pub fn advance(&self, cursor: Cursor) {
        *self.cursor.lock() = Some(cursor);
    }

    pub fn renew(&self) -> Result<()> {
        let now = self.runtime.environment.uptime();
        let is_held = self.store(Some(self.bookmark.holder))?;
        *self.renewed.lock() = is_held.then_some(now);
        Ok(())
    }

    pub fn release(self) -> Result<()> {
        self.store(None)?;
        Ok(())
    }

    /// Says whether the lease was still held. It reads first, because a write whose answer was lost may have been made.
    fn store(&self, holder: Option<Uuid>) -> Result<bool> {
        let reading = self.bookmark.read(self.runtime)?;
        if reading.record.holder != Some(self.bookmark.holder) {
            return Ok(false);
        }
        let cursor = *self.cursor.lock();
        self.bookmark.write(self.runtime, &reading, cursor, holder)
    }
}

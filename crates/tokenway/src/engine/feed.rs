//! Reading the feed: all instances' history in one order.

use std::collections::HashMap;

use tokenway_core::{Entry, Error, ErrorCode, InstanceId};
use tokenway_script::Name;
use uuid::Uuid;

use super::Engine;
use super::history::node_name;
use super::jobs::POLL;
use crate::errors::Result;
use crate::request::{Cursor, EventQuery};
use crate::store::{Expected, FeedState, Purges, RecordChange, Span};
use crate::view::{self, FeedEvent};

/// What to do for a reader that has missed events, because they were purged before it came to them.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum OnGap {
    Refuse,
    Mark,
}

/// The feed as it was when a reading began.
struct Feed {
    id: u32,
    state: FeedState,
}

/// The events that were read, and the span that ended the reading because it cannot be read.
#[derive(Default)]
struct Reading {
    events: Vec<FeedEvent>,
    obstacle: Option<(Span, Error)>,
}

impl Engine {
    /// The history of all instances as one feed. For the operator.
    ///
    /// A reader that goes on from its last cursor misses no event and sees none twice, however many engines write.
    /// Each instance's events come in order. The reader has all that was committed once it is given no more.
    ///
    /// ```
    /// # use tokenway::{Engine, EventKind, EventQuery, Start};
    /// # let engine = Engine::in_memory();
    /// # engine.load_str("{process: claim, nodes: {a: {type: start, next: b}, b: {type: end}}}")?;
    /// engine.start(Start::new("claim"))?;
    /// let first = engine.events(EventQuery::new().limit(1))?.remove(0);
    /// assert_eq!((first.process.as_str(), first.event), ("claim", EventKind::InstanceStarted));
    ///
    /// let rest = engine.events(EventQuery::new().after(first.cursor))?;
    /// assert_eq!(rest.last().unwrap().event, EventKind::InstanceCompleted);
    /// # Ok::<(), tokenway::Error>(())
    /// ```
    ///
    /// # Errors
    ///
    /// `invalid_input` for a cursor of another database. `conflict` if events after the cursor have been purged; the
    /// message ends with the cursor from which to read those that are left.
    pub fn events(&self, query: EventQuery) -> Result<Vec<FeedEvent>> {
        self.require_operator("read the feed of events")?;
        let began = self.runtime.environment.uptime();
        loop {
            let events = self.read_feed(query.after, query.limit, OnGap::Refuse)?;
            let time_left = query.wait.unwrap_or_default().saturating_sub(self.runtime.elapsed(began));
            if !events.is_empty() || time_left.is_zero() {
                return Ok(events);
            }
            // Commands wake no reader, so that readers cost them nothing.
            std::thread::sleep(POLL.min(time_left));
        }
    }

    /// The cursor before the first event that is left.
    pub(super) fn beginning_of_feed(&self) -> Result<Cursor> {
        Ok(self.feed(0)?.cursor(0, 0))
    }

    /// The cursor after all that has been committed.
    pub(super) fn end_of_feed(&self) -> Result<Cursor> {
        let feed = self.feed(u64::MAX)?;
        Ok(feed.cursor(feed.state.end, 0))
    }

    pub(super) fn read_feed(
        &self,
        after: Option<Cursor>,
        limit: Option<usize>,
        on_gap: OnGap,
    ) -> Result<Vec<FeedEvent>> {
        let store = &self.runtime.store;
        let place = after.map_or(0, |cursor| cursor.place);
        let mut trimmed: Option<Purges> = None;
        loop {
            let feed = self.feed(place.saturating_add(limit.map_or(u64::MAX, |limit| limit as u64)))?;
            let has_gap = match after {
                Some(cursor) => feed.check(cursor, on_gap)?,
                None => false,
            };
            if place == feed.state.end || limit == Some(0) {
                return Ok(Vec::new());
            }
            let Reading { mut events, obstacle } = self.read_spans(&feed, after, limit)?;
            // A purge may have taken spans before the reading came to them.
            if store.feed_state(0)?.purges != feed.state.purges {
                continue;
            }
            if let Some((span, cause)) = obstacle {
                // A purge deletes instances before it trims the feed, and may have been cut short in between.
                if cause.code() == ErrorCode::NotFound && trimmed.as_ref() != Some(&feed.state.purges) {
                    store.trim_feed()?;
                    trimmed = Some(feed.state.purges);
                    continue;
                }
                if events.is_empty() || limit.is_none() {
                    return Err(damaged(span, feed.cursor(span.last_place, 0), cause));
                }
            }
            if let Some(first) = events.first_mut() {
                first.follows_gap = has_gap;
            }
            return Ok(events);
        }
    }

    fn read_spans(&self, feed: &Feed, after: Option<Cursor>, limit: Option<usize>) -> Result<Reading> {
        let (last_read, last_fingerprint) = after.map_or((0, 0), |cursor| (cursor.place, cursor.fingerprint));
        let most = limit.unwrap_or(usize::MAX);
        // Read after the feed's end, so it has the process of every event up to there.
        let deployments = self.runtime.deployments()?;
        let mut processes: HashMap<InstanceId, (Name, u32)> = HashMap::new();
        let mut budget = self.list_budget("events");
        let mut reading = Reading::default();

        let mut collect = |span: Span, entries: Result<Vec<Entry>>| -> Result<bool> {
            let entries = match entries {
                Ok(entries) => entries,
                // The reader is past it.
                Err(_) if span.last_place <= last_read => return Ok(true),
                Err(cause) => {
                    reading.obstacle = Some((span, cause));
                    return Ok(false);
                }
            };
            for (sequence, entry) in (span.last_sequence.saturating_sub(span.length) + 1..).zip(&entries) {
                let place = span.place_of(sequence);
                let fingerprint = fingerprint(sequence, entry);
                if place == last_read && last_fingerprint != 0 && fingerprint != last_fingerprint {
                    return Err(unknown_cursor());
                }
                if place <= last_read {
                    continue;
                }
                if place > feed.state.end || (limit.is_some() && budget.is_spent()) {
                    return Ok(false);
                }
                let (process, version) = match self.process_of(entry, &mut processes) {
                    Ok(found) => found,
                    Err(cause) if cause.code() == ErrorCode::NotFound => {
                        reading.obstacle = Some((span, cause));
                        return Ok(false);
                    }
                    Err(error) => return Err(error),
                };
                let name = node_name(&deployments.catalog, &process, version, entry);
                reading.events.push(FeedEvent {
                    cursor: feed.cursor(place, fingerprint),
                    process: process.to_string(),
                    root: span.root,
                    follows_gap: false,
                    inner: budget.admit(view::event(span.root, sequence, version, name, entry, true))?,
                });
                if reading.events.len() == most {
                    return Ok(false);
                }
            }
            Ok(span.last_place < feed.state.end)
        };
        // It begins with the cursor's own event, to see that this is still the same.
        self.runtime.store.visit_feed(last_read.saturating_sub(1), most.saturating_add(1), &mut collect)?;
        Ok(reading)
    }

    /// `wanted` is the last place that the caller will read.
    fn feed(&self, wanted: u64) -> Result<Feed> {
        Ok(Feed { id: self.feed_id()?, state: self.runtime.store.feed_state(wanted)? })
    }

    /// The first reader draws it.
    fn feed_id(&self) -> Result<u32> {
        let (store, kind, id) = (&self.runtime.store, "feed", "id");
        loop {
            if let Some(stored) = store.record(kind, id)? {
                return stored.parse().map_err(|_| Error::new(ErrorCode::Storage, "the id of the feed is damaged"));
            }
            let [a, b, c, d, ..] = self.runtime.environment.random_bytes();
            let value = Some(u32::from_be_bytes([a, b, c, d]).to_string());
            store
                .change_records(vec![RecordChange { kind, id, owner: "", expected: Expected::Nothing, value }], None)?;
        }
    }
}

impl Feed {
    fn cursor(&self, place: u64, fingerprint: u32) -> Cursor {
        let purges = &self.state.purges;
        let purges = if purges.took_after(place, 0) { purges.count() } else { 0 };
        Cursor { place, feed: self.id, fingerprint, purges }
    }

    /// Refuses a cursor that this feed has not given. Says whether its reader has missed events.
    fn check(&self, cursor: Cursor, on_gap: OnGap) -> Result<bool> {
        if cursor.feed != self.id {
            return Err(Error::new(ErrorCode::InvalidInput, "the cursor is of another database's feed"));
        }
        if cursor.place > self.state.end || cursor.purges > self.state.purges.count() {
            return Err(unknown_cursor());
        }
        let has_gap = self.state.purges.took_after(cursor.place, cursor.purges);
        if has_gap && on_gap == OnGap::Refuse {
            let onward = self.cursor(cursor.place, cursor.fingerprint);
            let message = format!("events after this cursor have been purged; to read the rest, go on after {onward}");
            return Err(Error::new(ErrorCode::Conflict, message));
        }
        Ok(has_gap)
    }
}

/// Never 0. Cursors hold it, so it must not change. The low bits of an id are random.
fn fingerprint(sequence: u64, entry: &Entry) -> u32 {
    let instance = Uuid::from(entry.instance).as_u128() as u32;
    (instance ^ entry.at.unix_micros() as u32).wrapping_add(sequence as u32).max(1)
}

fn unknown_cursor() -> Error {
    let message = "the feed has no event with this cursor; if a backup was restored, go on from an earlier one";
    Error::new(ErrorCode::InvalidInput, message)
}

fn damaged(span: Span, onward: Cursor, cause: Error) -> Error {
    let message =
        format!("events of the instance {} cannot be read ({cause}); to skip them, go on after {onward}", span.root);
    Error::new(ErrorCode::Storage, message).caused_by(cause)
}

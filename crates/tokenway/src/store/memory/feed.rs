//! In memory: the feed. Commits take turns, so each gives its events their places at once.

use std::collections::BTreeSet;

use tokenway_core::InstanceId;

use super::Memory;
use crate::errors::{Result, not_found};
use crate::store::{FeedState, FeedStore, InstanceStore, Span, VisitSpan};

/// The most events in one span, since a reader copies a span whole.
const LONGEST_SPAN: u32 = 256;

#[derive(Default)]
pub(super) struct Feed {
    rows: Vec<FeedRow>,
    state: FeedState,
}

/// A [`Span`] in 32 bytes. No history in memory outgrows 32 bits.
#[derive(Clone, Copy)]
struct FeedRow {
    root: InstanceId,
    last_place: u64,
    last_sequence: u32,
    length: u32,
}

impl Feed {
    /// Adds the events that have taken a root's history from one length to another.
    pub fn append(&mut self, root: InstanceId, lengths: std::ops::Range<usize>) {
        let (mut last_sequence, end) = (lengths.start as u32, lengths.end as u32);
        while last_sequence < end {
            let length = LONGEST_SPAN.min(end - last_sequence);
            last_sequence += length;
            self.state.end += u64::from(length);
            let mut row = FeedRow { root, last_place: self.state.end, last_sequence, length };
            // Commands that follow each other on one root share a row.
            if let Some(previous) = self.rows.last()
                && previous.root == root
                && previous.last_place + u64::from(length) == row.last_place
                && previous.length + length <= LONGEST_SPAN
            {
                row.length += previous.length;
                self.rows.pop();
            }
            self.rows.push(row);
        }
    }

    pub fn purge(&mut self, roots: &BTreeSet<InstanceId>) {
        let Some(last) = self.rows.iter().rfind(|row| roots.contains(&row.root)) else { return };
        self.state.purges.add(last.last_place);
        self.rows.retain(|row| !roots.contains(&row.root));
    }

    fn span_after(&self, place: u64) -> Option<Span> {
        let FeedRow { root, last_place, last_sequence, length } =
            *self.rows.get(self.rows.partition_point(|row| row.last_place <= place))?;
        Some(Span { root, last_place, last_sequence: last_sequence.into(), length: length.into() })
    }
}

impl FeedStore for Memory {
    fn feed_state(&self, _: u64) -> Result<FeedState> {
        self.read(|data| data.feed.state.clone())
    }

    fn visit_feed(&self, mut after: u64, _: usize, visit: VisitSpan) -> Result<()> {
        while let Some(span) = self.read(|data| data.feed.span_after(after))? {
            let entries = self.history(span.root, span.last_sequence - span.length, span.length as usize)?;
            let entries = if entries.is_empty() { Err(not_found("instance", span.root)) } else { Ok(entries) };
            if !visit(span, entries)? {
                break;
            }
            after = span.last_place;
        }
        Ok(())
    }

    /// A purge has done so already.
    fn trim_feed(&self) -> Result<()> {
        Ok(())
    }
}

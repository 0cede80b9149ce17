//! The feed: all roots' history in one order. It holds no events, only where in a history each is.
//!
//! An event's place in the feed is counted from 1, and never changes. A purge leaves holes.

use serde::{Deserialize, Serialize};
use tokenway_core::{Entry, InstanceId};

use crate::errors::Result;

/// Events that follow each other both in the feed and in one root's history.
#[derive(Clone, Copy)]
pub(crate) struct Span {
    pub root: InstanceId,
    /// The place of the last of them.
    pub last_place: u64,
    /// The sequence number of the last of them.
    pub last_sequence: u64,
    pub length: u64,
}

impl Span {
    /// The place of its event with this sequence number.
    pub fn place_of(self, sequence: u64) -> u64 {
        self.last_place.saturating_sub(self.last_sequence.saturating_sub(sequence))
    }
}

/// Gets a span with its events, or with why they cannot be read, and says whether it wants more.
pub(crate) type VisitSpan<'a> = &'a mut dyn FnMut(Span, Result<Vec<Entry>>) -> Result<bool>;

#[derive(Clone, Default)]
pub(crate) struct FeedState {
    /// The last place that has been given to an event.
    pub end: u64,
    pub purges: Purges,
}

/// Each purge's number, from 1, and the last place that it emptied. One is forgotten once a later one has reached as
/// far. Stored as JSON, so it is a released format.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
pub(crate) struct Purges(Vec<(u64, u64)>);

impl Purges {
    pub fn count(&self) -> u64 {
        self.0.last().map_or(0, |&(number, _)| number)
    }

    pub fn add(&mut self, last_place: u64) {
        let number = self.count() + 1;
        self.0.retain(|&(_, earlier)| earlier > last_place);
        self.0.push((number, last_place));
    }

    /// Whether any but the first `known` purges has taken an event after this place.
    pub fn took_after(&self, place: u64, known: u64) -> bool {
        self.0.iter().any(|&(number, last_place)| number > known && last_place > place)
    }
}

pub(crate) trait FeedStore {
    /// First gives places to the events that were committed before the call, at least until the feed reaches `wanted`.
    fn feed_state(&self, wanted: u64) -> Result<FeedState>;

    /// Shows the spans after a place to `visit`, in order, for as long as it wants more. The first may begin earlier.
    /// `expected` is about how many events it will want. Events that are no longer in the history are `not_found`.
    fn visit_feed(&self, after: u64, expected: usize, visit: VisitSpan) -> Result<()>;

    /// Takes the events of purged roots out of the feed, and notes that in its [`Purges`] in the same transaction.
    fn trim_feed(&self) -> Result<()>;
}

//! The view of one event in the feed.

use std::ops::Deref;

use serde::Serialize;

use super::Event;
use crate::{Cursor, InstanceId};

/// An event of any instance, with its place in the feed. It has all that an event of the history has.
#[derive(Debug, Clone, PartialEq, Serialize)]
#[cfg_attr(feature = "schemars", derive(schemars::JsonSchema))]
#[non_exhaustive]
pub struct FeedEvent {
    /// What to give as `after`, to go on from here.
    pub cursor: Cursor,
    /// The key of the instance's process.
    pub process: String,
    /// The instance whose history `sequence` counts: the outermost caller, or else the instance itself.
    pub root: InstanceId,
    /// Only for a subscriber: events that it had not handled have been purged, and this is the first that it gets since.
    #[serde(skip)]
    pub follows_gap: bool,
    #[serde(flatten)]
    pub(crate) inner: Event,
}

impl Deref for FeedEvent {
    type Target = Event;

    fn deref(&self) -> &Event {
        &self.inner
    }
}

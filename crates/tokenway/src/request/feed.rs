//! Which part of the feed is wanted.

use std::fmt;
use std::str::FromStr;
use std::time::Duration;

use serde::{Deserialize, Deserializer, Serialize, Serializer, de};

use super::fields;
use crate::{Error, ErrorCode, Result};

/// Which events of the feed to give.
#[derive(Debug, Clone, Default, Deserialize)]
#[cfg_attr(feature = "schemars", derive(schemars::JsonSchema))]
#[serde(deny_unknown_fields)]
#[must_use]
pub struct EventQuery {
    /// Continues after the event with this `cursor`. Without it, the feed is read from its beginning.
    pub(crate) after: Option<Cursor>,
    /// The most to give.
    pub(crate) limit: Option<usize>,
    /// If there is none, how long to wait for one.
    #[serde(default, deserialize_with = "fields::optional_period")]
    #[cfg_attr(
        feature = "schemars",
        schemars(with = "Option<crate::Period>", skip_serializing_if = "Option::is_none")
    )]
    pub(crate) wait: Option<Duration>,
}

impl EventQuery {
    /// The whole feed.
    pub fn new() -> Self {
        Self::default()
    }

    /// Continues after the event with this cursor. `None` is the feed's beginning.
    pub fn after(self, cursor: impl Into<Option<Cursor>>) -> Self {
        Self { after: cursor.into(), ..self }
    }

    /// Gives at most this many, and fewer if they are very large. Without it, all are given.
    pub fn limit(self, limit: usize) -> Self {
        Self { limit: Some(limit), ..self }
    }

    /// If there is none, waits up to this long for one.
    pub fn wait(self, wait: Duration) -> Self {
        Self { wait: Some(wait), ..self }
    }
}

/// Where a reader is in the feed. Keep it as text, and `parse` it to go on.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
#[cfg_attr(feature = "schemars", derive(schemars::JsonSchema), schemars(inline, with = "String"))]
pub struct Cursor {
    /// That of the last event that was read.
    pub(crate) place: u64,
    /// Tells one database's feed from another's.
    pub(crate) feed: u32,
    /// Tells that event from one that got its place after a backup was restored. 0 if it is not to be checked.
    pub(crate) fingerprint: u32,
    /// How many purges the reader need not be told of. 0 unless one of them had already taken a later event.
    pub(crate) purges: u64,
}

/// Readers and subscribers store this, so it is a released format.
impl fmt::Display for Cursor {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(formatter, "{:012x}-{:08x}{:08x}", self.place, self.feed, self.fingerprint)?;
        if self.purges > 0 {
            write!(formatter, "-{:x}", self.purges)?;
        }
        Ok(())
    }
}

fn read_cursor(text: &str) -> Option<Cursor> {
    let mut numbers = text.split('-').map(|digits| u64::from_str_radix(digits, 16).ok());
    let (place, origin) = (numbers.next()??, numbers.next()??);
    let purges = numbers.next().unwrap_or(Some(0))?;
    let cursor = Cursor { place, feed: (origin >> 32) as u32, fingerprint: origin as u32, purges };
    (cursor.to_string() == text).then_some(cursor)
}

impl FromStr for Cursor {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self> {
        read_cursor(text).ok_or_else(|| {
            let shown: String = text.chars().take(60).collect();
            Error::new(ErrorCode::InvalidInput, format!("expected the `cursor` of an event, found {shown:?}"))
        })
    }
}

impl Serialize for Cursor {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.collect_str(self)
    }
}

impl<'de> Deserialize<'de> for Cursor {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        String::deserialize(deserializer)?.parse().map_err(de::Error::custom)
    }
}

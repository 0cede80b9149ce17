//! The answer to `stats`.

use std::collections::BTreeMap;
use std::time::Duration;

use serde::{Serialize, Serializer};

/// How the instances of a process have fared.
#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize)]
#[cfg_attr(feature = "schemars", derive(schemars::JsonSchema))]
#[non_exhaustive]
pub struct Stats {
    /// How many are running.
    pub running: u64,
    /// How many have completed.
    pub completed: u64,
    /// How many were cancelled.
    pub cancelled: u64,
    /// How many completed at each top-level end, by its id.
    pub outcomes: BTreeMap<String, u64>,
    /// How long the completed ones took.
    pub duration: Durations,
    /// The nodes of the latest version as they are written, then those that only earlier versions have.
    pub nodes: Vec<NodeStats>,
    #[serde(skip)]
    pub(crate) process: String,
}

/// How long something took. Exact for up to 5,000 different durations, and within 0.5% for more.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize)]
#[cfg_attr(feature = "schemars", derive(schemars::JsonSchema))]
#[non_exhaustive]
pub struct Durations {
    /// The middle one, or the mean of the middle two. In JSON it is seconds, or null if there are none.
    #[serde(serialize_with = "seconds")]
    #[cfg_attr(feature = "schemars", schemars(with = "Option<f64>"))]
    pub median: Option<Duration>,
    /// Nine in ten took no longer than this.
    #[serde(serialize_with = "seconds")]
    #[cfg_attr(feature = "schemars", schemars(with = "Option<f64>"))]
    pub p90: Option<Duration>,
}

/// How tokens have fared at one node.
#[derive(Debug, Clone, PartialEq, Eq, Serialize)]
#[cfg_attr(feature = "schemars", derive(schemars::JsonSchema))]
#[non_exhaustive]
pub struct NodeStats {
    /// Its id.
    pub node: String,
    /// How often it has completed. Each item or pass of a loop counts.
    pub completed: u64,
    /// How many tokens are there now.
    pub waiting: u64,
    /// The median time from a token's arrival until it completed. In JSON it is seconds, or null if none has.
    #[serde(serialize_with = "seconds")]
    #[cfg_attr(feature = "schemars", schemars(with = "Option<f64>"))]
    pub median: Option<Duration>,
    /// Nine in ten took no longer than this.
    #[serde(serialize_with = "seconds")]
    #[cfg_attr(feature = "schemars", schemars(with = "Option<f64>"))]
    pub p90: Option<Duration>,
    /// All the time that tokens have spent there, including those that still wait.
    #[serde(skip)]
    pub(crate) total: Duration,
}

fn seconds<S: Serializer>(duration: &Option<Duration>, serializer: S) -> Result<S::Ok, S::Error> {
    match duration {
        None => serializer.serialize_none(),
        Some(whole) if whole.subsec_nanos() == 0 => serializer.serialize_u64(whole.as_secs()),
        Some(duration) => serializer.serialize_f64(duration.as_micros() as f64 / 1e6),
    }
}

impl Durations {
    /// For Tokenway's own pages: a duration in its two largest units, such as "2h 5m".
    #[doc(hidden)]
    pub fn in_words(duration: Duration) -> String {
        let (large, small) = match duration.as_secs() {
            seconds @ 0..60 => return format!("{seconds}s"),
            seconds @ 60..3600 => (format!("{}m", seconds / 60), (seconds % 60, 's')),
            seconds @ 3600..86400 => (format!("{}h", seconds / 3600), (seconds % 3600 / 60, 'm')),
            seconds => (format!("{}d", seconds / 86400), (seconds % 86400 / 3600, 'h')),
        };
        match small {
            (0, _) => large,
            (count, unit) => format!("{large} {count}{unit}"),
        }
    }
}

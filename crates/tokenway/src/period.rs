//! A length of time as people write it.

use std::str::FromStr;
use std::time::Duration;

use serde::{Deserialize, Deserializer, de};

use crate::{TimeError, Timestamp};

/// A length of time as people write it: `90s`, `1h 30m`, `1w`, or ISO 8601 such as `P1M`. It is never negative.
///
/// ```
/// use tokenway::Period;
///
/// let month: Period = "P1M".parse()?;
/// assert_eq!(month.length_from("2026-02-01".parse()?).as_secs(), 28 * 24 * 3600);
/// # Ok::<(), tokenway::TimeError>(())
/// ```
#[derive(Debug, Clone)]
#[cfg_attr(feature = "schemars", derive(schemars::JsonSchema), schemars(inline, example = &"30s"))]
#[cfg_attr(feature = "schemars", schemars(description = "A length of time, such as `90s`, `1h 30m` or `PT2H`."))]
pub struct Period(#[cfg_attr(feature = "schemars", schemars(with = "String"))] tokenway_script::Period);

impl Period {
    /// How long it lasts if it begins at `start`. It ends with the year 9999 at the latest.
    pub fn length_from(&self, start: Timestamp) -> Duration {
        self.0.after(start).duration_since(start)
    }
}

impl FromStr for Period {
    type Err = TimeError;

    fn from_str(text: &str) -> Result<Self, TimeError> {
        text.parse().map(Self)
    }
}

impl<'de> Deserialize<'de> for Period {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        String::deserialize(deserializer)?.parse().map_err(de::Error::custom)
    }
}

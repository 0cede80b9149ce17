//! How the fields of requests are read and written, where serde's own way is not enough.
//!
//! A field that may be left out may also be null.

use std::time::Duration;

use serde::{Deserialize, Deserializer, Serializer, de};

use crate::{Period, Timestamp, Value, Values};

/// Ten thousand years: more than any clock can count, and less than a period can hold.
const LONGEST: Duration = Duration::from_secs(10_000 * 366 * 24 * 3600);

pub(crate) fn or_default<'de, T, D>(deserializer: D) -> Result<T, D::Error>
where
    T: Default + Deserialize<'de>,
    D: Deserializer<'de>,
{
    Ok(Option::deserialize(deserializer)?.unwrap_or_default())
}

/// Read as one value, which refuses a name that is given twice. A map would keep the last.
pub(crate) fn values<'de, T: From<Values>, D: Deserializer<'de>>(deserializer: D) -> Result<T, D::Error> {
    match Value::deserialize(deserializer)? {
        Value::Null => Ok(Values::new().into()),
        Value::Map(values) => Ok(std::sync::Arc::unwrap_or_clone(values).into()),
        other => Err(de::Error::custom(format!("expected an object, found {}", other.kind()))),
    }
}

/// No engine is at hand, so a month is measured from the system's time. Other units do not depend on it.
pub(crate) fn optional_period<'de, D: Deserializer<'de>>(deserializer: D) -> Result<Option<Duration>, D::Error> {
    let period = Option::<Period>::deserialize(deserializer)?;
    Ok(period.map(|period| period.length_from(Timestamp::now())))
}

pub(crate) fn write_period<S: Serializer>(duration: &Duration, serializer: S) -> Result<S::Ok, S::Error> {
    let duration = LONGEST.min(*duration);
    match (duration.as_secs(), duration.subsec_micros()) {
        (seconds, 0) => serializer.collect_str(&format_args!("{seconds}s")),
        (seconds, micros) => serializer.collect_str(&format_args!("{seconds}.{micros:06}s")),
    }
}

pub(crate) fn write_optional_period<S: Serializer>(
    duration: &Option<Duration>,
    serializer: S,
) -> Result<S::Ok, S::Error> {
    match duration {
        Some(duration) => write_period(duration, serializer),
        None => serializer.serialize_none(),
    }
}

//! Moments and periods of time. They are kept in UTC, whatever zone they were written in.

use std::fmt;
use std::str::FromStr;
use std::time::{Duration, SystemTime, UNIX_EPOCH};

use jiff::civil::DateTime;
use jiff::fmt::temporal::TimeZoneAnnotationKind;
use jiff::tz::{TimeZone, TimeZoneDatabase};
use jiff::{SignedDuration, Span};
use serde::{Deserialize, Deserializer, Serialize, Serializer, de};

use crate::text::excerpt;

const EPOCH: DateTime = DateTime::constant(1970, 1, 1, 0, 0, 0, 0);

/// Why text could not be read as a time or a period.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("{0}")]
pub struct TimeError(pub(crate) String);

/// A moment in UTC, to the microsecond, in the years 1 to 9999.
///
/// It is written and serialized as RFC 3339, such as `2026-01-05T09:00:00Z`. When it is parsed, any offset is
/// accepted; a time without an offset, or a date alone, is taken as UTC, unless a zone follows it, as in
/// `2026-03-30T09:00[Europe/Berlin]`.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Timestamp(i64);

impl Timestamp {
    const EARLIEST: i64 = -62_135_596_800_000_000;
    const LATEST: i64 = 253_402_300_799_999_999;

    /// The present moment, by the system's clock.
    pub fn now() -> Timestamp {
        SystemTime::now().into()
    }

    /// The moment that many microseconds after 1970 began, kept within the years 1 to 9999.
    pub fn from_unix_micros(micros: i64) -> Timestamp {
        Timestamp(micros.clamp(Self::EARLIEST, Self::LATEST))
    }

    /// The microseconds since 1970 began.
    pub fn unix_micros(self) -> i64 {
        self.0
    }

    /// The moment `duration` later, or the end of the year 9999 if that comes first.
    #[must_use]
    pub fn saturating_add(self, duration: Duration) -> Timestamp {
        Timestamp::from_unix_micros(self.0.saturating_add(micros(duration)))
    }

    /// The time that has passed since `earlier`: zero if that is in fact later.
    pub fn duration_since(self, earlier: Timestamp) -> Duration {
        Duration::from_micros(u64::try_from(self.0 - earlier.0).unwrap_or(0))
    }

    pub(crate) fn civil(self) -> DateTime {
        EPOCH.saturating_add(SignedDuration::from_micros(self.0))
    }

    /// Jiff's moments end a day before ours.
    pub(crate) fn to_jiff(self) -> jiff::Timestamp {
        jiff::Timestamp::from_microsecond(self.0).unwrap_or(jiff::Timestamp::MAX)
    }

    /// When a zone's clocks show this time. A skipped time is moved on by the gap, and a doubled one is its first.
    pub(crate) fn from_local(time: DateTime, zone: &TimeZone) -> Option<Timestamp> {
        let moment = zone.to_timestamp(time).ok()?.as_microsecond();
        if moment < Self::EARLIEST { None } else { Some(Timestamp(moment)) }
    }

    pub(crate) fn from_civil(time: DateTime) -> Timestamp {
        Timestamp::from_unix_micros(time.duration_since(EPOCH).as_micros() as i64)
    }
}

/// From the database that is built in, so that every machine agrees and no file is read.
pub(crate) fn zone_named(name: &str) -> Result<TimeZone, TimeError> {
    match TimeZoneDatabase::bundled().get(name) {
        Ok(zone) if !zone.is_unknown() => Ok(zone),
        _ => Err(TimeError(format!("`{}` is not a time zone such as Europe/Berlin or UTC", excerpt(name)))),
    }
}

fn micros(duration: Duration) -> i64 {
    i64::try_from(duration.as_micros()).unwrap_or(i64::MAX)
}

impl From<SystemTime> for Timestamp {
    fn from(time: SystemTime) -> Timestamp {
        Timestamp::from_unix_micros(time.duration_since(UNIX_EPOCH).map_or_else(|e| -micros(e.duration()), micros))
    }
}

impl From<Timestamp> for SystemTime {
    fn from(time: Timestamp) -> SystemTime {
        let distance = Duration::from_micros(time.0.unsigned_abs());
        // Not every system's clock reaches back to the year 1.
        if time.0 < 0 { UNIX_EPOCH.checked_sub(distance).unwrap_or(UNIX_EPOCH) } else { UNIX_EPOCH + distance }
    }
}

impl fmt::Display for Timestamp {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(&format!("{}Z", self.civil()))
    }
}

impl fmt::Debug for Timestamp {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Display::fmt(self, f)
    }
}

impl FromStr for Timestamp {
    type Err = TimeError;

    fn from_str(text: &str) -> Result<Timestamp, TimeError> {
        let refuse = || TimeError(format!("`{}` is not a time such as 2026-01-05T09:00:00Z", excerpt(text)));
        // FEEL writes a zone as `@Europe/Berlin`.
        let standard = text.trim().split_once('@').map(|(local, zone)| format!("{local}[{zone}]"));
        let standard = standard.as_deref().unwrap_or(text.trim());
        let pieces = jiff::fmt::temporal::Pieces::parse(standard).map_err(|_| refuse())?;
        let offset = pieces.to_numeric_offset();
        if pieces.date().year() < 1 {
            return Err(refuse());
        }
        let local = pieces.date().to_datetime(pieces.time().unwrap_or_default());
        if offset.is_none()
            && let Some(annotation) = pieces.time_zone_annotation()
        {
            let TimeZoneAnnotationKind::Named(name) = annotation.kind() else { return Err(refuse()) };
            return Timestamp::from_local(local, &zone_named(name.as_str())?).ok_or_else(refuse);
        }
        let local = Timestamp::from_civil(local);
        Ok(Timestamp::from_unix_micros(local.0 - offset.map_or(0, |offset| i64::from(offset.seconds()) * 1_000_000)))
    }
}

/// How long after 1970 began a date or time in ISO 8601 is, with every digit of its fraction. `None` for any other
/// text, even one that a [`Timestamp`] could be read from: `20260105` may well be a code.
pub(crate) fn instant(text: &str) -> Option<SignedDuration> {
    if !matches!(text.as_bytes(), [_, _, _, _, b'-', _, _, b'-', _, _, ..]) {
        return None;
    }
    let pieces = jiff::fmt::temporal::Pieces::parse(text).ok()?;
    let offset = match pieces.to_numeric_offset() {
        Some(offset) => offset.seconds(),
        // A zone's name alone does not tell the offset.
        None if pieces.time_zone_annotation().is_some() => return None,
        None => 0,
    };
    let local = pieces.date().to_datetime(pieces.time().unwrap_or_default());
    Some(local.duration_since(EPOCH) - SignedDuration::from_secs(offset.into()))
}

/// Whether all of `text` is a date or time in ISO 8601.
pub(crate) fn is_date_or_time(text: &str) -> bool {
    let without_zone = text.strip_suffix(']').and_then(|text| text.split('[').next());
    instant(without_zone.unwrap_or(text)).is_some()
}

impl Serialize for Timestamp {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.collect_str(self)
    }
}

impl<'de> Deserialize<'de> for Timestamp {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Timestamp, D::Error> {
        String::deserialize(deserializer)?.parse().map_err(de::Error::custom)
    }
}

/// A length of time that may count in calendar units: `90s`, `1h 30m`, `1w`, or ISO 8601 such as `P1M`.
#[derive(Clone, Copy, Debug)]
pub struct Period(Span);

impl Period {
    /// Whether it is too short to move a [`Timestamp`].
    pub fn is_zero(&self) -> bool {
        self.after(Timestamp(0)) == Timestamp(0)
    }

    /// The moment this long after `start`, or the end of the year 9999 if that comes first.
    pub fn after(&self, start: Timestamp) -> Timestamp {
        Timestamp::from_civil(start.civil().saturating_add(self.0))
    }

    /// Whether its length depends on when it begins.
    pub fn has_months(&self) -> bool {
        self.0.get_years() != 0 || self.0.get_months() != 0
    }

    /// The first moment after `moment` that is a whole number of periods from `start`, or the end of the year 9999.
    pub fn first_after(&self, start: Timestamp, moment: Timestamp) -> Timestamp {
        if self.has_months() {
            let mut moments = (1..).map_while(|count| start.civil().checked_add(self.0.checked_mul(count).ok()?).ok());
            let found = moments.find(|found| *found > moment.civil());
            return found.map_or(Timestamp::from_unix_micros(i64::MAX), Timestamp::from_civil);
        }
        let length = (self.after(start).0 - start.0).max(1);
        Timestamp::from_unix_micros(moment.0 + length - (moment.0 - start.0).rem_euclid(length))
    }
}

impl FromStr for Period {
    type Err = TimeError;

    fn from_str(text: &str) -> Result<Period, TimeError> {
        match text.trim().parse::<Span>() {
            Ok(span) if span.is_negative() => Err(TimeError(format!("the period `{}` is negative", excerpt(text)))),
            Ok(span) => Ok(Period(span)),
            Err(_) => Err(TimeError(format!("`{}` is not a period such as 90s, 1h 30m, 2d or PT2H", excerpt(text)))),
        }
    }
}

//! Dates, times and durations: their text, their properties and moving them.

use std::fmt;
use std::sync::{Arc, LazyLock};

use jiff::civil::{Date, DateTime, Time};
use jiff::tz::{Offset, TimeZone};
use jiff::{SignedDuration, Span};
use regex::Regex;

use crate::Datum;

const DAY: i64 = 86_400;
const WIDEST_OFFSET: i32 = 18 * 3600;

#[derive(Debug, Clone, PartialEq, Eq)]
pub enum Zone {
    Local,
    /// In seconds east of UTC.
    Offset(i32),
    Named(Arc<str>),
}

impl Zone {
    pub(crate) fn named(name: &str) -> Option<Zone> {
        TimeZone::get(name).ok().map(|_| Zone::Named(name.into()))
    }

    pub(crate) fn of_offset(seconds: i64) -> Option<Zone> {
        i32::try_from(seconds).ok().filter(|seconds| seconds.abs() <= WIDEST_OFFSET).map(Zone::Offset)
    }

    pub(crate) fn rules(&self) -> Option<TimeZone> {
        match self {
            Zone::Local => None,
            Zone::Offset(seconds) => Some(TimeZone::fixed(Offset::from_seconds(*seconds).ok()?)),
            Zone::Named(name) => TimeZone::get(name).ok(),
        }
    }

    fn offset_at(&self, moment: DateTime) -> Option<SignedDuration> {
        Some(SignedDuration::from_secs(moment.to_zoned(self.rules()?).ok()?.offset().seconds().into()))
    }
}

impl fmt::Display for Zone {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        match self {
            Zone::Local => Ok(()),
            Zone::Named(name) => write!(f, "@{name}"),
            Zone::Offset(0) => write!(f, "Z"),
            Zone::Offset(offset) => {
                let (sign, seconds) = (if *offset < 0 { '-' } else { '+' }, offset.abs());
                write!(f, "{sign}{:02}:{:02}", seconds / 3600, seconds / 60 % 60)?;
                if seconds % 60 == 0 { Ok(()) } else { write!(f, ":{:02}", seconds % 60) }
            }
        }
    }
}

/// The groups of a pattern, with nothing for those that are absent.
macro_rules! groups {
    ($text:expr, $pattern:literal) => {{
        static PATTERN: LazyLock<Regex> = LazyLock::new(|| Regex::new($pattern).expect("it is a valid pattern"));
        let found = PATTERN.captures($text)?;
        std::array::from_fn(|place| found.get(place + 1).map_or("", |group| group.as_str()))
    }};
}

pub(crate) fn read_date(text: &str) -> Option<Date> {
    let [year, month, day] = groups!(text, r"^(-?[0-9]{4})-([0-9]{2})-([0-9]{2})$");
    Date::new(year.parse().ok()?, month.parse().ok()?, day.parse().ok()?).ok()
}

fn nanoseconds(fraction: &str) -> Option<i32> {
    format!("{fraction:0<9}").get(..9)?.parse().ok()
}

fn read_zone(text: &str) -> Option<Zone> {
    if let Some(name) = text.strip_prefix('@') {
        return Zone::named(name);
    }
    // Java and Tokenway itself write a zone's name in brackets, perhaps after its offset.
    if let Some((offset, name)) = text.strip_suffix(']').and_then(|text| text.split_once('[')) {
        return if offset.is_empty() { Zone::named(name) } else { read_offset(offset) };
    }
    if text.is_empty() { Some(Zone::Local) } else { read_offset(text) }
}

fn read_offset(text: &str) -> Option<Zone> {
    if text.eq_ignore_ascii_case("z") {
        return Some(Zone::Offset(0));
    }
    let [sign, hours, minutes, seconds] = groups!(text, r"^([+-])([0-9]{2}):([0-5][0-9])(?::([0-5][0-9]))?$");
    let seconds = hours.parse::<i64>().ok()? * 3600 + minutes.parse::<i64>().ok()? * 60 + seconds.parse().unwrap_or(0);
    Zone::of_offset(if sign == "-" { -seconds } else { seconds })
}

/// Also says whether it was written as 24:00:00, which is the next day's midnight.
fn read_clock(text: &str) -> Option<(Time, Zone, bool)> {
    let [hour, minute, second, fraction, zone] =
        groups!(text, r"^([0-9]{2}):([0-9]{2})(?::([0-9]{2})(?:\.([0-9]+))?)?(.*)$");
    let is_next_day = hour == "24";
    let hour = if is_next_day { 0 } else { hour.parse().ok()? };
    let time = Time::new(hour, minute.parse().ok()?, second.parse().unwrap_or(0), nanoseconds(fraction)?).ok()?;
    if is_next_day && time != Time::midnight() {
        return None;
    }
    Some((time, read_zone(zone)?, is_next_day))
}

pub(crate) fn read_time(text: &str) -> Option<Datum> {
    read_clock(text.strip_prefix('T').unwrap_or(text)).map(|(time, zone, _)| Datum::Time(time, zone))
}

pub(crate) fn read_date_time(text: &str) -> Option<Datum> {
    let (date, clock) = text.split_once('T').unwrap_or((text, "00:00:00"));
    let (date, (time, zone, is_next_day)) = (read_date(date)?, read_clock(clock)?);
    let date = if is_next_day { date.tomorrow().ok()? } else { date };
    Some(Datum::DateTime(date.to_datetime(time), zone))
}

pub(crate) fn read_duration(text: &str) -> Option<Datum> {
    let [sign, years, months, days, hours, minutes, seconds, fraction] = groups!(
        text,
        r"^(-?)P(?:([0-9]+)Y)?(?:([0-9]+)M)?(?:([0-9]+)D)?(?:T(?:([0-9]+)H)?(?:([0-9]+)M)?(?:([0-9]+)(?:\.([0-9]*))?S)?)?$"
    );
    let total = |parts: &[(&str, i64)]| {
        let mut parts = parts.iter().filter(|(digits, _)| !digits.is_empty());
        parts.try_fold(0_i64, |sum, (digits, unit)| sum.checked_add(digits.parse::<i64>().ok()?.checked_mul(*unit)?))
    };
    let sign = if sign.is_empty() { 1 } else { -1 };
    let has_months = !years.is_empty() || !months.is_empty();
    let has_time = [days, hours, minutes, seconds].iter().any(|part| !part.is_empty());
    if has_months == has_time || text.ends_with('T') {
        return None;
    }
    if has_months {
        return Some(Datum::Months(total(&[(years, 12), (months, 1)])? * i64::from(sign)));
    }
    let seconds = total(&[(days, DAY), (hours, 3600), (minutes, 60), (seconds, 1)])?;
    SignedDuration::new(seconds, nanoseconds(fraction)?).checked_mul(sign).map(Datum::Duration)
}

/// What `@"..."` means.
pub(crate) fn read_any(text: &str) -> Option<Datum> {
    let date = read_date(text).map(Datum::Date);
    date.or_else(|| read_date_time(text)).or_else(|| read_time(text)).or_else(|| read_duration(text))
}

pub(crate) fn date_text(date: Date) -> String {
    let sign = if date.year() < 0 { "-" } else { "" };
    format!("{sign}{:04}-{:02}-{:02}", date.year().abs(), date.month(), date.day())
}

fn counted(count: u64, unit: char) -> String {
    if count == 0 { String::new() } else { format!("{count}{unit}") }
}

pub(crate) fn months_text(months: i64) -> String {
    let (sign, count) = (if months < 0 { "-" } else { "" }, months.unsigned_abs());
    if count == 0 {
        "P0M".to_owned()
    } else {
        format!("{sign}P{}{}", counted(count / 12, 'Y'), counted(count % 12, 'M'))
    }
}

pub(crate) fn duration_text(duration: SignedDuration) -> String {
    if duration.is_zero() {
        return "PT0S".to_owned();
    }
    let (sign, length) = (if duration.is_negative() { "-" } else { "" }, duration.unsigned_abs());
    let seconds = length.as_secs();
    let last = match length.subsec_nanos() {
        0 => counted(seconds % 60, 'S'),
        nanos => format!("{}.{}S", seconds % 60, format!("{nanos:09}").trim_end_matches('0')),
    };
    let time = [counted(seconds / 3600 % 24, 'H'), counted(seconds / 60 % 60, 'M'), last].concat();
    format!("{sign}P{}{}{time}", counted(seconds / DAY as u64, 'D'), if time.is_empty() { "" } else { "T" })
}

/// `later` minus `earlier`. A local time has no distance from one with a zone.
pub(crate) fn distance(later: &Datum, earlier: &Datum) -> Option<SignedDuration> {
    let utc = Zone::Offset(0);
    let midnight = |date: &Date| date.to_datetime(Time::midnight());
    let some_day = |time: &Time| Date::constant(1970, 1, 1).to_datetime(*time);
    let ((a, zone_a), (b, zone_b)) = match (later, earlier) {
        (Datum::Date(a), Datum::Date(b)) => ((midnight(a), &utc), (midnight(b), &utc)),
        (Datum::Time(a, zone_a), Datum::Time(b, zone_b)) => ((some_day(a), zone_a), (some_day(b), zone_b)),
        (Datum::DateTime(a, zone_a), Datum::DateTime(b, zone_b)) => ((*a, zone_a), (*b, zone_b)),
        (Datum::DateTime(a, zone), Datum::Date(b)) => ((*a, zone), (midnight(b), &utc)),
        (Datum::Date(a), Datum::DateTime(b, zone)) => ((midnight(a), &utc), (*b, zone)),
        _ => return None,
    };
    if (zone_a, zone_b) == (&Zone::Local, &Zone::Local) {
        return Some(a.duration_since(b));
    }
    Some(a.duration_since(b) - zone_a.offset_at(a)? + zone_b.offset_at(b)?)
}

/// A date or time plus a duration.
pub(crate) fn moved(start: &Datum, by: &Datum) -> Option<Datum> {
    let months = |count: &i64| Span::new().try_months(*count).ok();
    Some(match (start, by) {
        (Datum::Date(date), Datum::Months(count)) => Datum::Date(date.checked_add(months(count)?).ok()?),
        (Datum::Date(date), Datum::Duration(by)) => {
            Datum::Date(date.to_datetime(Time::midnight()).checked_add(*by).ok()?.date())
        }
        (Datum::Time(time, zone), Datum::Duration(by)) => Datum::Time(time.wrapping_add(*by), zone.clone()),
        (Datum::DateTime(moment, zone), Datum::Months(count)) => {
            Datum::DateTime(moment.checked_add(months(count)?).ok()?, zone.clone())
        }
        (Datum::DateTime(moment, zone), Datum::Duration(by)) => {
            let later = match zone.rules() {
                Some(rules) => moment.to_zoned(rules).ok()?.checked_add(*by).ok()?.datetime(),
                None => moment.checked_add(*by).ok()?,
            };
            Datum::DateTime(later, zone.clone())
        }
        _ => return None,
    })
}

pub(crate) fn date_of(value: &Datum) -> Option<Date> {
    match value {
        Datum::Date(date) => Some(*date),
        Datum::DateTime(moment, _) => Some(moment.date()),
        _ => None,
    }
}

pub(crate) fn clock_of(value: &Datum) -> Option<(Time, &Zone)> {
    match value {
        Datum::Time(time, zone) => Some((*time, zone)),
        Datum::DateTime(moment, zone) => Some((moment.time(), zone)),
        _ => None,
    }
}

pub(crate) fn property(value: &Datum, name: &str) -> Option<Datum> {
    let number: i64 = match (value, name) {
        (Datum::Months(months), "years") => months / 12,
        (Datum::Months(months), "months") => months % 12,
        (Datum::Duration(duration), "days") => duration.as_secs() / DAY,
        (Datum::Duration(duration), "hours") => duration.as_hours() % 24,
        (Datum::Duration(duration), "minutes") => duration.as_mins() % 60,
        (Datum::Duration(duration), "seconds") => duration.as_secs() % 60,
        (_, "year") => date_of(value)?.year().into(),
        (_, "month") => date_of(value)?.month().into(),
        (_, "day") => date_of(value)?.day().into(),
        (_, "weekday") => date_of(value)?.weekday().to_monday_one_offset().into(),
        (Datum::Date(_), "hour" | "minute" | "second") => 0,
        (_, "hour") => clock_of(value)?.0.hour().into(),
        (_, "minute") => clock_of(value)?.0.minute().into(),
        (_, "second") => clock_of(value)?.0.second().into(),
        (Datum::DateTime(moment, zone), "time offset") => return zone.offset_at(*moment).map(Datum::Duration),
        (Datum::Time(_, Zone::Offset(seconds)), "time offset") => {
            return Some(Datum::Duration(SignedDuration::from_secs((*seconds).into())));
        }
        (Datum::Time(_, Zone::Named(name)) | Datum::DateTime(_, Zone::Named(name)), "timezone") => {
            return Some(Datum::Text(name.clone()));
        }
        _ => return None,
    };
    Some(number.into())
}

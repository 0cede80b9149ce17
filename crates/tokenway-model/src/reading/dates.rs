//! Dates and times, in the orders and with the marks that are in common use.

use std::sync::LazyLock;

use jiff::civil::{Date, Time};
use regex::Regex;
use tokenway_script::Timestamp;

use super::{Unreadable, pattern};
use crate::FieldType;

const MONTHS: [&str; 12] = [
    "January",
    "February",
    "March",
    "April",
    "May",
    "June",
    "July",
    "August",
    "September",
    "October",
    "November",
    "December",
];

pub(super) fn read_date(text: &str) -> Result<Date, Unreadable> {
    date(text).unwrap_or_else(|| Err(Unreadable::expected(FieldType::Date)))
}

/// Without an offset the time is UTC; without a time it is midnight.
pub(super) fn read_datetime(text: &str) -> Result<Timestamp, Unreadable> {
    static WITH_TIME: LazyLock<Regex> = LazyLock::new(|| {
        pattern(concat!(
            r"(?i)(?<date>.+?)(?:T|,? +)",
            r"(?<hour>[0-9]{1,2}):(?<minute>[0-9]{2})(?::(?<second>[0-9]{2})(?:[.,](?<fraction>[0-9]{1,9}))?)?",
            r" *(?<half>am|pm)? *(?:Z|UTC|GMT)?(?:(?<zone_hours>[+-][0-9]{2})(?::?(?<zone_minutes>[0-5][0-9]))?)?",
        ))
    });
    let expected = || Unreadable::expected(FieldType::Datetime);
    let parts = WITH_TIME.captures(text);
    let part = |name: &str| parts.as_ref().and_then(|parts| parts.name(name)).map(|found| found.as_str());
    let digits = |name: &str| part(name).unwrap_or("00");
    let number = |name: &str| digits(name).parse::<i8>().map_err(|_| expected());

    let day = date(part("date").unwrap_or(text)).ok_or_else(expected)??;
    let hour = match (number("hour")?, part("half")) {
        (hour, None) => hour,
        (hour @ 1..=12, Some(half)) => hour % 12 + if half.eq_ignore_ascii_case("pm") { 12 } else { 0 },
        _ => return Err(expected()),
    };
    let time = Time::new(hour, number("minute")?, number("second")?, 0)
        .map_err(|_| Unreadable::wrong("must have a time of day from 00:00 to 23:59"))?;
    let zone_hours = part("zone_hours").unwrap_or("+00");
    format!("{day}T{time}.{}{zone_hours}:{}", digits("fraction"), digits("zone_minutes"))
        .parse()
        .map_err(|_| expected())
}

/// `None` if the text does not have the shape of a date.
fn date(text: &str) -> Option<Result<Date, Unreadable>> {
    const MARKS: [char; 11] = ['-', '.', '/', ' ', ',', '年', '月', '日', '년', '월', '일'];
    let parts: Vec<&str> = text.split(MARKS).filter(|part| !part.is_empty()).take(4).collect();
    let &[first, second, third] = parts.as_slice() else { return None };
    if text.starts_with(MARKS) {
        return None;
    }
    if let Some(year) = year(first) {
        return Some(on_calendar(year, small(second).or_else(|| month_named(second))?, small(third)?));
    }
    let (month, day) = match (small(first), small(second)) {
        (Some(day), None) => (month_named(second)?, day),
        (None, Some(day)) => (month_named(first)?, day),
        // Wherever dates are written with points, the day comes first.
        (Some(day), Some(month)) if text.contains('.') || day > 12 || day == month => (month, day),
        (Some(month), Some(day)) if day > 12 || day == 0 || month == 0 => (month, day),
        (Some(_), Some(_)) => return year(third).or(small(third).map(i16::from)).map(|_| Err(unclear_order())),
        (None, None) => return None,
    };
    match year(third) {
        Some(year) => Some(on_calendar(year, month, day)),
        None => small(third).map(|_| Err(Unreadable::ambiguous("write the year with four digits, as in 2026-12-25"))),
    }
}

fn unclear_order() -> Unreadable {
    Unreadable::ambiguous("the day or the month may come first; write year-month-day, as in 2026-12-25")
}

fn on_calendar(year: i16, month: i8, day: i8) -> Result<Date, Unreadable> {
    Date::new(year, month, day).map_err(|_| Unreadable::wrong("must be a day that is in the calendar"))
}

fn year(text: &str) -> Option<i16> {
    let four_digits = text.len() == 4 && text.bytes().all(|byte| byte.is_ascii_digit());
    text.parse().ok().filter(|year| four_digits && *year > 0)
}

/// A day or a month: one or two digits.
fn small(text: &str) -> Option<i8> {
    text.parse().ok().filter(|_| text.len() <= 2 && text.bytes().all(|byte| byte.is_ascii_digit()))
}

fn month_named(text: &str) -> Option<i8> {
    let begins = |name: &str| text.len() >= 3 && name.get(..text.len()).is_some_and(|it| it.eq_ignore_ascii_case(text));
    (1..).zip(MONTHS).find(|(_, name)| begins(name)).map(|(month, _)| month)
}

//! The functions on dates and times, which are text to scripts.

use jiff::Span;
use jiff::civil::Date;
use rhai::{Dynamic, Engine};
use rust_decimal::prelude::ToPrimitive;

use super::added::value_of;
use super::guards::LATER_PREFIX;
use super::{Outcome, failure, watch};
use crate::calendar::{days_between, plain_date};
use crate::text::excerpt;
use crate::time::is_date_or_time;
use crate::{Calendar, Delay, Timestamp, Value};

const OUT_OF_RANGE: &str = "would give a date outside the years 1 to 9999";

/// The error reads well after the function's name.
type Answer<T> = Result<T, String>;
type Binary = fn(&Value, &Value, &Calendar) -> Answer<Dynamic>;

pub(super) fn register(engine: &mut Engine) {
    engine.register_fn("today", || watch::calendar().date_at(watch::now()));
    engine.register_fn(format!("{LATER_PREFIX}weekday"), |day: Dynamic| -> Outcome<i64> {
        let date = named("weekday", date(&value_of(&day)?, &watch::calendar()))?;
        Ok(date.weekday().to_monday_one_offset().into())
    });
    let functions: [(&'static str, Binary); 6] = [
        ("add_days", |start, days, calendar| shift(start, Span::new().try_days(count(days)?), calendar)),
        ("add_months", |start, months, calendar| shift(start, Span::new().try_months(count(months)?), calendar)),
        ("add_time", add_time),
        ("add_working_days", add_working_days),
        ("days_between", |a, b, calendar| Ok(days_between(date(a, calendar)?, date(b, calendar)?).into())),
        ("working_days", |a, b, calendar| Ok(calendar.working_days(date(a, calendar)?, date(b, calendar)?).into())),
    ];
    for (name, function) in functions {
        engine.register_fn(
            format!("{LATER_PREFIX}{name}"),
            move |first: Dynamic, second: Dynamic| -> Outcome<Dynamic> {
                named(name, function(&value_of(&first)?, &value_of(&second)?, &watch::calendar()))
            },
        );
    }
}

fn named<T>(function: &str, answer: Answer<T>) -> Outcome<T> {
    answer.or_else(|why| failure(format!("`{function}` {why}")))
}

fn found(value: &Value) -> String {
    if value.as_str().is_some() || value.as_decimal().is_some() {
        return format!("`{}`", excerpt(&value.to_string()));
    }
    value.kind().to_owned()
}

fn time(value: &Value) -> Answer<Timestamp> {
    match value.as_str() {
        Some(text) if is_date_or_time(text) => text.parse().map_err(|why| format!("takes a date or time: {why}")),
        _ => Err(format!("takes a date or time that exists, such as 2026-01-05, found {}", found(value))),
    }
}

/// A time stands for its date in the calendar's zone.
fn date(value: &Value, calendar: &Calendar) -> Answer<Date> {
    match value.as_str().and_then(plain_date) {
        Some(date) => Ok(date),
        None => Ok(calendar.local(time(value)?).date()),
    }
}

fn count(value: &Value) -> Answer<i64> {
    match value.as_decimal() {
        Some(number) if number.is_integer() => number.to_i64().ok_or_else(|| OUT_OF_RANGE.to_owned()),
        _ => Err(format!("counts in whole numbers, found {}", found(value))),
    }
}

fn written(date: Option<Date>) -> Answer<Dynamic> {
    match date {
        Some(date) if date.year() >= 1 => Ok(date.to_string().into()),
        _ => Err(OUT_OF_RANGE.to_owned()),
    }
}

/// A date stays a date. A time keeps its time of day in the calendar's zone.
fn shift(start: &Value, span: Result<Span, jiff::Error>, calendar: &Calendar) -> Answer<Dynamic> {
    let span = span.map_err(|_| OUT_OF_RANGE)?;
    if let Some(date) = start.as_str().and_then(plain_date) {
        return written(date.checked_add(span).ok());
    }
    let local = calendar.local(time(start)?).checked_add(span).map_err(|_| OUT_OF_RANGE)?;
    Ok(Timestamp::from_local(local, &calendar.0.zone).ok_or(OUT_OF_RANGE)?.to_string().into())
}

fn add_time(start: &Value, period: &Value, calendar: &Calendar) -> Answer<Dynamic> {
    let start = time(start)?;
    let Some(text) = period.as_str() else {
        return Err(format!("takes a period such as \"2h\", found {}", found(period)));
    };
    // Unlike a timer's, this period may be negative.
    if let Ok(span) = text.trim().parse::<Span>() {
        let end = start.civil().checked_add(span).ok().filter(|end| end.year() >= 1).ok_or(OUT_OF_RANGE)?;
        return Ok(Timestamp::from_civil(end).to_string().into());
    }
    let end = text.parse::<Delay>().and_then(|delay| delay.after(start, calendar));
    Ok(end.map_err(|why| format!("cannot add that: {why}"))?.to_string().into())
}

fn add_working_days(start: &Value, days: &Value, calendar: &Calendar) -> Answer<Dynamic> {
    let end = calendar.add_working_days(date(start, calendar)?, count(days)?);
    written(Some(end.ok_or("counts no further than 100 years, within the years 1 to 9999")?))
}

//! Functions that make dates, times and durations, and that read the calendar.

use jiff::civil::{self, DateTime as Civil};
use tokenway_script::{Decimal, Fault};

use super::Outcome;
use crate::Datum::{self, Date, DateTime, Duration, Months, Null, Number, Text, Time};
use crate::Evaluator;
use crate::temporal::{self, Zone, clock_of, date_of};

pub(super) const SIGNATURES: &str =
    "date(from); date(year, month, day); time(from); time(hour, minute, second, offset?);
    date and time(from); date and time(date, time); date and time(date, timezone); duration(from); now(); today();
    years and months duration(from, to); day of year(date); day of week(date); month of year(date); week of year(date);
    last day of month(date)";

pub(super) fn run(evaluator: &mut Evaluator, name: &str, arguments: &[Datum]) -> Outcome {
    if name.starts_with("date") && arguments.first().is_some_and(has_far_year) {
        return Err(Fault::Failed("a year is beyond 9999".to_owned()));
    }
    let setting = evaluator.setting;
    Ok(match (name, arguments.first().and_then(date_of)) {
        ("now", _) => temporal::read_date_time(&setting.now.to_string()).into(),
        ("today", _) => temporal::read_date(&setting.calendar().date_at(setting.now)).map(Date).into(),
        ("day of year", Some(date)) => i64::from(date.day_of_year()).into(),
        ("week of year", Some(date)) => i64::from(date.iso_week_date().week()).into(),
        ("day of week", Some(date)) => date.strftime("%A").to_string().into(),
        ("month of year", Some(date)) => date.strftime("%B").to_string().into(),
        ("last day of month", Some(date)) => Date(date.last_of_month()),
        ("years and months duration", Some(from)) => date_of(&arguments[1]).map(|to| months_between(from, to)).into(),
        _ => construct(name, arguments).unwrap_or(Null),
    })
}

/// FEEL's years have up to nine digits, so null would be a wrong answer for one that we cannot hold.
fn has_far_year(argument: &Datum) -> bool {
    let year = match argument {
        Text(text) => {
            let (digits, _) = text.trim_start_matches('-').split_once('-').unwrap_or_default();
            if digits.starts_with(['0', '+']) { None } else { digits.parse().ok() }
        }
        other => other.whole(),
    };
    year.is_some_and(|year: i64| (10_000..1_000_000_000).contains(&year.unsigned_abs()))
}

fn months_between(from: civil::Date, to: civil::Date) -> Datum {
    let count = |date: civil::Date| i64::from(date.year()) * 12 + i64::from(date.month());
    let (months, days) = (count(to) - count(from), i64::from(to.day() - from.day()));
    // A month that is not yet full does not count.
    Months(if months.signum() * days.signum() < 0 { months - months.signum() } else { months })
}

fn part<T: TryFrom<i64>>(value: &Datum) -> Option<T> {
    value.whole()?.try_into().ok()
}

pub(crate) fn construct(name: &str, arguments: &[Datum]) -> Option<Datum> {
    match (name, arguments) {
        ("date", [Text(text)]) => temporal::read_date(text).map(Date),
        ("date", [from]) => date_of(from).map(Date),
        ("date", [year, month, day]) => civil::Date::new(part(year)?, part(month)?, part(day)?).ok().map(Date),
        ("time", [Text(text)]) => temporal::read_time(text),
        ("time", [Date(_)]) => Some(Time(civil::Time::midnight(), Zone::Offset(0))),
        ("time", [from]) => clock_of(from).map(|(time, zone)| Time(time, zone.clone())),
        ("time", [hour, minute, Number(second), offset @ ..]) => {
            let zone = match offset {
                [] | [Null] => Zone::Local,
                [Duration(offset)] => Zone::of_offset(offset.as_secs())?,
                _ => return None,
            };
            let nanos = part(&(second.fract() * Decimal::from(1_000_000_000)).trunc().into())?;
            let time = civil::Time::new(part(hour)?, part(minute)?, part(&second.trunc().into())?, nanos);
            Some(Time(time.ok()?, zone))
        }
        ("date and time", [Text(text)]) => temporal::read_date_time(text),
        ("date and time", [moment @ DateTime(..)]) => Some(moment.clone()),
        ("date and time", [date, Time(time, zone)]) => {
            Some(DateTime(Civil::from_parts(date_of(date)?, *time), zone.clone()))
        }
        ("date and time", [DateTime(moment, from), Text(name)]) => {
            let to = if &**name == "Z" { Zone::Offset(0) } else { Zone::named(name)? };
            let Some(from) = from.rules() else { return Some(DateTime(*moment, to)) };
            Some(DateTime(moment.to_zoned(from).ok()?.with_time_zone(to.rules()?).datetime(), to))
        }
        ("duration", [Text(text)]) => temporal::read_duration(text),
        _ => None,
    }
}

//! Waits that may count in working time.

use std::str::FromStr;

use jiff::civil::Time;
use rust_decimal::Decimal;
use rust_decimal::prelude::ToPrimitive;

use crate::calendar::{LONGEST_SEARCH_DAYS, MINUTES_IN_DAY};
use crate::text::excerpt;
use crate::{Calendar, Period, TimeError, Timestamp};

/// In microseconds.
const MINUTE: i64 = 60_000_000;

/// How long a timer or a task's `due` waits: `2h`, `2 working days` or `4 working hours`.
#[derive(Clone, Copy, Debug)]
pub enum Delay {
    Plain(Period),
    WorkingDays(i64),
    WorkingMicros(i64),
}

impl Delay {
    pub fn is_zero(&self) -> bool {
        match self {
            Self::Plain(period) => period.is_zero(),
            Self::WorkingDays(count) | Self::WorkingMicros(count) => *count == 0,
        }
    }

    pub fn after(&self, start: Timestamp, calendar: &Calendar) -> Result<Timestamp, TimeError> {
        let end = match *self {
            Self::Plain(period) => Some(period.after(start)),
            Self::WorkingDays(days) => after_working_days(calendar, start, days),
            Self::WorkingMicros(micros) => after_working_time(calendar, start, micros),
        };
        end.ok_or_else(|| TimeError("that much working time does not pass within 100 years".to_owned()))
    }
}

fn after_working_days(calendar: &Calendar, start: Timestamp, days: i64) -> Option<Timestamp> {
    let opening = after_working_time(calendar, start, 0)?;
    if days == 0 {
        return Some(opening);
    }
    let local = calendar.local(opening);
    let date = calendar.add_working_days(local.date(), days)?;
    Timestamp::from_local(date.to_datetime(local.time()), &calendar.0.zone)
}

/// With nothing `left`, this is the first working moment from `start` on.
fn after_working_time(calendar: &Calendar, start: Timestamp, mut left: i64) -> Option<Timestamp> {
    let horizon = start.unix_micros() + LONGEST_SEARCH_DAYS * MINUTES_IN_DAY * MINUTE;
    let horizon = Timestamp::from_unix_micros(horizon);
    let mut moment = start;
    while moment < horizon {
        let (is_working, length) = stretch_from(calendar, moment);
        if is_working {
            if left <= length {
                return Some(Timestamp::from_unix_micros(moment.unix_micros() + left));
            }
            left -= length;
        }
        moment = Timestamp::from_unix_micros(moment.unix_micros() + length);
    }
    None
}

/// Whether a moment is working time, and how long that surely stays so: until the office opens or closes, the day
/// ends, or the clocks are changed.
fn stretch_from(calendar: &Calendar, moment: Timestamp) -> (bool, i64) {
    let local = calendar.local(moment);
    let time = local.time().duration_since(Time::midnight()).as_micros() as i64;
    let (opens, closes) = (calendar.0.opens * MINUTE, calendar.0.closes * MINUTE);
    let (is_working, ends) = if time >= closes || !calendar.is_working_day(local.date()) {
        (false, MINUTES_IN_DAY * MINUTE)
    } else if time < opens {
        (false, opens)
    } else {
        (true, closes)
    };
    let mut length = ends - time;
    if let Some(change) = calendar.0.zone.following(moment.to_jiff()).next() {
        length = length.min(change.timestamp().as_microsecond() - moment.unix_micros());
    }
    (is_working, length.max(1))
}

impl FromStr for Delay {
    type Err = TimeError;

    fn from_str(text: &str) -> Result<Self, TimeError> {
        let lower = text.to_lowercase();
        let Some((count, unit)) = lower.split_once("working") else { return text.parse().map(Self::Plain) };
        let refuse = |why: &str| TimeError(format!("`{}` {why}", excerpt(text)));
        let unreadable = || refuse("is not working time such as `2 working days` or `4 working hours`");
        let count = Decimal::from_str_exact(count.trim()).map_err(|_| unreadable())?;
        if count < Decimal::ZERO {
            return Err(refuse("is negative"));
        }
        let times = |unit: i64| {
            let total = count.checked_mul(unit.into()).and_then(|total| total.to_i64());
            total.ok_or_else(|| refuse("is too long"))
        };
        match unit.trim() {
            "day" | "days" if !count.is_integer() => Err(refuse("needs a whole number; or count in working hours")),
            "day" | "days" => times(1).map(Self::WorkingDays),
            "hour" | "hours" => times(60 * MINUTE).map(Self::WorkingMicros),
            "minute" | "minutes" => times(MINUTE).map(Self::WorkingMicros),
            _ => Err(unreadable()),
        }
    }
}

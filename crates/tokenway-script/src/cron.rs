//! Classic cron's five fields, read and searched by croner.

use std::cmp::Ordering;
use std::str::FromStr;

use croner::parser::{CronParser, FixedTimeRule, Seconds, Year};
use croner::{CivilDate, CivilDateTime, CivilTime, CronDateTime, CronError, Resolution, Weekday};
use jiff::civil::DateTime;
use jiff::tz::AmbiguousOffset;
use jiff::{SignedDuration, Zoned};

use crate::text::excerpt;
use crate::{Calendar, TimeError, Timestamp};

#[derive(Debug)]
pub struct Cron(croner::Cron);

impl Cron {
    /// The first time after `moment` that it names, in the calendar's zone.
    pub fn first_after(&self, moment: Timestamp, calendar: &Calendar) -> Option<Timestamp> {
        let second = jiff::Timestamp::from_second(moment.unix_micros().div_euclid(1_000_000)).ok()?;
        let next = self.0.find_next_occurrence(&Local(second.to_zoned(calendar.0.zone.clone())), false).ok()?;
        Some(Timestamp::from_unix_micros(next.0.timestamp().as_microsecond()))
    }
}

impl FromStr for Cron {
    type Err = TimeError;

    fn from_str(text: &str) -> Result<Self, TimeError> {
        let refuse =
            |why: &str| TimeError(format!("`{}` is not a schedule such as `0 9 * * mon`: {why}", excerpt(text)));
        let fields: Vec<&str> = text.split_whitespace().take(6).collect();
        // In classic cron either day field may match, unless one of them begins with a star, as `*/2` does.
        let needs_both_days = match fields[..] {
            [_, _, day, _, weekday] => day.starts_with('*') || weekday.starts_with('*'),
            [nickname] if nickname.starts_with('@') => false,
            _ => return Err(refuse("it needs five fields: minute, hour, day, month and weekday")),
        };
        let parser = CronParser::builder()
            .seconds(Seconds::Disallowed)
            .year(Year::Disallowed)
            .dom_and_dow(needs_both_days)
            .fixed_time_rule(FixedTimeRule::NoWildcard);
        let cron = Self(parser.build().parse(text).map_err(|error| refuse(&excerpt(&error.to_string())))?);
        if cron.first_after(Timestamp::from_unix_micros(0), &Calendar::new()).is_none() {
            return Err(refuse("no such day ever comes"));
        }
        Ok(cron)
    }
}

/// Lets croner search over our version of jiff.
#[derive(Clone)]
struct Local(Zoned);

impl CronDateTime for Local {
    fn to_civil(&self) -> CivilDateTime {
        let time = &self.0;
        let date = CivilDate::from_ymd_opt(time.year().into(), time.month() as u32, time.day() as u32);
        let time = CivilTime::from_hms_opt(time.hour() as u32, time.minute() as u32, time.second() as u32);
        CivilDateTime::new(date.expect("jiff's dates exist"), time.expect("jiff's times exist"))
    }

    fn civil_weekday(&self) -> Weekday {
        Weekday::from_days_from_sunday(self.0.weekday().to_sunday_zero_offset() as u32)
    }

    fn resolve_civil(&self, civil: CivilDateTime) -> Result<Resolution<Self>, CronError> {
        let year = i16::try_from(civil.year()).map_err(|_| CronError::InvalidDate)?;
        let [month, day, hour, minute, second] =
            [civil.month(), civil.day(), civil.hour(), civil.minute(), civil.second()].map(|part| part as i8);
        let time = DateTime::new(year, month, day, hour, minute, second, 0).map_err(|_| CronError::InvalidDate)?;
        let found = self.0.time_zone().to_ambiguous_zoned(time);
        let local = |time: Result<Zoned, jiff::Error>| time.map(Self).map_err(|_| CronError::InvalidTime);
        Ok(match found.offset() {
            AmbiguousOffset::Unambiguous { .. } => Resolution::Single(local(found.earlier())?),
            AmbiguousOffset::Fold { .. } => {
                Resolution::Ambiguous(local(found.clone().earlier())?, local(found.later())?)
            }
            AmbiguousOffset::Gap { .. } => Resolution::Gap,
        })
    }

    fn checked_add_seconds(&self, seconds: i64) -> Option<Self> {
        self.0.checked_add(SignedDuration::from_secs(seconds)).ok().map(Self)
    }

    fn cmp_instant(&self, other: &Self) -> Ordering {
        self.0.timestamp().cmp(&other.0.timestamp())
    }
}

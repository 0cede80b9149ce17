//! An office's calendar: its zone, and when it works.

use std::collections::BTreeSet;
use std::sync::{Arc, LazyLock};

use jiff::civil::{Date, DateTime, Time};
use jiff::tz::TimeZone;
use serde::{Deserialize, Serialize};

use crate::text::excerpt;
use crate::time::zone_named;
use crate::{TimeError, Timestamp};

const DAY_NAMES: [&str; 7] = ["monday", "tuesday", "wednesday", "thursday", "friday", "saturday", "sunday"];
pub(crate) const MINUTES_IN_DAY: i64 = 24 * 60;

/// An office's time zone and working time, which `today()`, working days and `cron` go by. Cheap to clone.
///
/// It begins as Monday to Friday, 09:00 to 18:00, in UTC.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
#[serde(try_from = "Written", into = "Written")]
#[cfg_attr(feature = "schemars", derive(schemars::JsonSchema), schemars(with = "Written"))]
#[must_use]
pub struct Calendar(pub(crate) Arc<Rules>);

/// Every week has some working time, so a search for it always ends.
#[derive(Debug, Clone, PartialEq, Eq)]
pub(crate) struct Rules {
    pub zone: TimeZone,
    /// From Monday.
    days: [bool; 7],
    /// In minutes after midnight.
    pub opens: i64,
    pub closes: i64,
    holidays: BTreeSet<Date>,
    workdays: BTreeSet<Date>,
}

impl Default for Calendar {
    fn default() -> Self {
        static STANDARD: LazyLock<Calendar> = LazyLock::new(|| {
            Calendar(Arc::new(Rules {
                zone: TimeZone::UTC,
                days: [true, true, true, true, true, false, false],
                opens: 9 * 60,
                closes: 18 * 60,
                holidays: BTreeSet::new(),
                workdays: BTreeSet::new(),
            }))
        });
        STANDARD.clone()
    }
}

impl Calendar {
    /// Monday to Friday, 09:00 to 18:00, in UTC.
    pub fn new() -> Self {
        Self::default()
    }

    /// Sets the zone by its IANA name, such as `Europe/Berlin`.
    pub fn zone(mut self, name: &str) -> Result<Self, TimeError> {
        Arc::make_mut(&mut self.0).zone = zone_named(name.trim())?;
        Ok(self)
    }

    /// Sets the days of the week that are worked, such as `["mon", "tue"]`. There must be at least one.
    pub fn days(mut self, names: impl IntoIterator<Item = impl AsRef<str>>) -> Result<Self, TimeError> {
        let mut days = [false; 7];
        for name in names {
            let name = name.as_ref().trim().to_lowercase();
            let Some(place) = DAY_NAMES.iter().position(|day| *day == name || day[..3] == name) else {
                let name = excerpt(&name);
                return Err(TimeError(format!("`{name}` is not one of mon, tue, wed, thu, fri, sat and sun")));
            };
            days[place] = true;
        }
        if !days.contains(&true) {
            return Err(TimeError("a week needs at least one working day".to_owned()));
        }
        Arc::make_mut(&mut self.0).days = days;
        Ok(self)
    }

    /// Sets the working hours, such as `09:00-18:00`. A whole day is `00:00-24:00`.
    pub fn hours(mut self, hours: &str) -> Result<Self, TimeError> {
        let ends = hours.split_once(['-', '–']).and_then(|(opens, closes)| minute_of(opens).zip(minute_of(closes)));
        let Some((opens, closes)) = ends else {
            return Err(TimeError(format!("`{}` is not a span of hours such as 09:00-18:00", excerpt(hours))));
        };
        if opens >= closes {
            return Err(TimeError(format!("the hours `{}` must end after they begin, on one day", excerpt(hours))));
        }
        let rules = Arc::make_mut(&mut self.0);
        (rules.opens, rules.closes) = (opens, closes);
        Ok(self)
    }

    /// Adds a date that is not worked, such as `2026-01-06`.
    pub fn holiday(mut self, date: &str) -> Result<Self, TimeError> {
        let date = date_outside(date, &self.0.workdays)?;
        Arc::make_mut(&mut self.0).holidays.insert(date);
        Ok(self)
    }

    /// Adds a date that is worked, whatever its day of the week.
    pub fn workday(mut self, date: &str) -> Result<Self, TimeError> {
        let date = date_outside(date, &self.0.holidays)?;
        Arc::make_mut(&mut self.0).workdays.insert(date);
        Ok(self)
    }

    /// The IANA name of its zone.
    #[doc(hidden)]
    pub fn zone_name(&self) -> &str {
        self.0.zone.iana_name().unwrap_or("UTC")
    }

    /// The date in its zone at that moment, such as `2026-01-05`.
    #[doc(hidden)]
    pub fn date_at(&self, moment: Timestamp) -> String {
        self.local(moment).date().to_string()
    }

    pub(crate) fn local(&self, moment: Timestamp) -> DateTime {
        moment.civil().saturating_add(self.0.zone.to_offset(moment.to_jiff()).duration_since(jiff::tz::Offset::UTC))
    }

    fn is_usual_day(&self, date: Date) -> bool {
        self.0.days[date.weekday().to_monday_zero_offset() as usize]
    }

    pub(crate) fn is_working_day(&self, date: Date) -> bool {
        self.0.workdays.contains(&date) || (self.is_usual_day(date) && !self.0.holidays.contains(&date))
    }

    /// With both ends. None if `last` is before `first`.
    pub(crate) fn working_days(&self, first: Date, last: Date) -> i64 {
        if last < first {
            return 0;
        }
        let length = days_between(first, last) + 1;
        let mut count = 0;
        for place in 0..7 {
            if self.0.days[first.weekday().wrapping_add(place).to_monday_zero_offset() as usize] {
                count += (length - place + 6) / 7;
            }
        }
        let lost = self.0.holidays.range(first..=last).filter(|&&date| self.is_usual_day(date)).count();
        let gained = self.0.workdays.range(first..=last).filter(|&&date| !self.is_usual_day(date)).count();
        count - lost as i64 + gained as i64
    }

    /// The working day that many after a date, or before it. `None` if that is over a hundred years away.
    pub(crate) fn add_working_days(&self, mut date: Date, count: i64) -> Option<Date> {
        let mut left = count.unsigned_abs();
        for _ in 0..LONGEST_SEARCH_DAYS {
            if left == 0 {
                return Some(date);
            }
            date = if count < 0 { date.yesterday().ok()? } else { date.tomorrow().ok()? };
            if self.is_working_day(date) {
                left -= 1;
            }
        }
        None
    }
}

/// A hundred years. Working time is counted day by day, and a slip must not keep an engine busy.
pub(crate) const LONGEST_SEARCH_DAYS: i64 = 36_525;

pub(crate) fn days_between(first: Date, last: Date) -> i64 {
    last.duration_since(first).as_hours() / 24
}

/// Only the form `2026-01-05`.
pub(crate) fn plain_date(text: &str) -> Option<Date> {
    if !matches!(text.as_bytes(), [_, _, _, _, b'-', _, _, b'-', _, _]) {
        return None;
    }
    text.parse().ok().filter(|date: &Date| date.year() >= 1)
}

fn date_outside(text: &str, others: &BTreeSet<Date>) -> Result<Date, TimeError> {
    match plain_date(text.trim()) {
        Some(date) if others.contains(&date) => Err(TimeError(format!("{date} is both a holiday and a workday"))),
        Some(date) => Ok(date),
        None => Err(TimeError(format!("`{}` is not a date such as 2026-01-06", excerpt(text)))),
    }
}

fn minute_of(text: &str) -> Option<i64> {
    if text.trim() == "24:00" {
        return Some(MINUTES_IN_DAY);
    }
    let time = Time::strptime("%H:%M", text.trim()).ok()?;
    Some(i64::from(time.hour()) * 60 + i64::from(time.minute()))
}

/// An office's time zone and working time.
// Stored as JSON, so its fields are a released format.
#[derive(Serialize, Deserialize)]
#[cfg_attr(feature = "schemars", derive(schemars::JsonSchema), schemars(rename = "Calendar"))]
#[serde(deny_unknown_fields)]
struct Written {
    /// An IANA zone, such as `Europe/Berlin`. UTC by default.
    zone: Option<String>,
    /// The days of the week that are worked. `mon` to `fri` by default.
    days: Option<Vec<String>>,
    /// The working hours. `09:00-18:00` by default.
    hours: Option<String>,
    /// Dates that are not worked.
    holidays: Option<Vec<String>>,
    /// Dates that are worked, whatever their day of the week.
    workdays: Option<Vec<String>>,
}

impl TryFrom<Written> for Calendar {
    type Error = TimeError;

    fn try_from(written: Written) -> Result<Self, TimeError> {
        let mut calendar = Self::new();
        if let Some(zone) = written.zone {
            calendar = calendar.zone(&zone)?;
        }
        if let Some(days) = written.days {
            calendar = calendar.days(days)?;
        }
        if let Some(hours) = written.hours {
            calendar = calendar.hours(&hours)?;
        }
        for date in written.holidays.unwrap_or_default() {
            calendar = calendar.holiday(&date)?;
        }
        for date in written.workdays.unwrap_or_default() {
            calendar = calendar.workday(&date)?;
        }
        Ok(calendar)
    }
}

impl From<Calendar> for Written {
    fn from(calendar: Calendar) -> Self {
        let Rules { days, opens, closes, holidays, workdays, .. } = &*calendar.0;
        let worked = DAY_NAMES.iter().zip(days).filter(|(_, is_worked)| **is_worked);
        Self {
            zone: Some(calendar.zone_name().to_owned()),
            days: Some(worked.map(|(name, _)| name[..3].to_owned()).collect()),
            hours: Some(format!("{:02}:{:02}-{:02}:{:02}", opens / 60, opens % 60, closes / 60, closes % 60)),
            holidays: Some(holidays.iter().map(Date::to_string).collect()),
            workdays: Some(workdays.iter().map(Date::to_string).collect()),
        }
    }
}

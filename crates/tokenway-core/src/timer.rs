//! When timers fall due.

use serde::{Deserialize, Serialize};
use tokenway_model::{Schedule, Template, Trigger};
use tokenway_script::{Calendar, Cron, Delay, Fault, Period, Timestamp, Value};

/// How many firings are worked out one by one, where there is no formula for them.
const MOST_STEPS: u32 = 1000;

type Evaluate<'a> = &'a dyn Fn(&Template) -> Result<Value, Fault>;

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Timer {
    pub due: Timestamp,
    /// The period of `every`, as it was written.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    every: Option<String>,
    /// The fields of `cron`, as they were written.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    cron: Option<Box<str>>,
    /// The zone in which `cron` gave `due`.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    zone: Option<Box<str>>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    until: Option<Timestamp>,
    /// How often it has yet to fire, if not for ever.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    times: Option<u64>,
    /// Where its periods are counted from, if not from `due`. Months are, or the 31st would stay the 28th after February.
    /// For `cron`, the moment after which `due` was looked for.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    since: Option<Timestamp>,
    /// If it was already due when it was set: how many timers in a row led to that. It is stored so that the count
    /// holds across ticks and engines.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub(crate) chain: Option<u32>,
}

pub(crate) fn period(key: &str, value: &Value) -> Result<Period, Fault> {
    value.to_string().parse().map_err(|why| Fault::Failed(format!("`{key}` must be a duration such as 2h: {why}")))
}

fn count(times: &Value) -> Result<u64, Fault> {
    let count = times.as_i64().and_then(|count| u64::try_from(count).ok());
    count.ok_or_else(|| Fault::Failed("`times` must be a whole number, 0 or more".to_owned()))
}

/// When a wait that may count in working time ends.
pub(crate) fn end_of_delay(key: &str, value: &Value, now: Timestamp, calendar: &Calendar) -> Result<Timestamp, Fault> {
    delay(key, value)?.after(now, calendar).map_err(|why| Fault::Failed(format!("`{key}`: {why}")))
}

fn delay(key: &str, value: &Value) -> Result<Delay, Fault> {
    value.to_string().parse().map_err(|why| Fault::Failed(format!("`{key}` must be a duration such as 2h: {why}")))
}

fn time(key: &str, value: &Value) -> Result<Timestamp, Fault> {
    let time = value.to_string().parse();
    time.map_err(|why| Fault::Failed(format!("`{key}` must be a time such as 2026-01-05T09:00:00Z: {why}")))
}

/// Null is no bound. A date alone means that day in the calendar's zone, at `time_of_day`.
fn bound(
    key: &str,
    template: Option<&Template>,
    time_of_day: &str,
    calendar: &Calendar,
    evaluate: Evaluate,
) -> Result<Option<Timestamp>, Fault> {
    let Some(template) = template else { return Ok(None) };
    let value = evaluate(template)?;
    if value.is_null() {
        return Ok(None);
    }
    let moment = time(key, &value)?;
    let text = value.to_string();
    if text.trim().len() > "2026-01-05".len() {
        return Ok(Some(moment));
    }
    time(key, &format!("{}T{time_of_day}[{}]", text.trim(), calendar.zone_name()).into()).map(Some)
}

impl Timer {
    fn once(due: Timestamp) -> Self {
        Self { due, every: None, cron: None, zone: None, until: None, times: None, since: None, chain: None }
    }

    /// `None` if the trigger is no timer, or is to fire no times.
    pub fn set(
        trigger: &Trigger,
        now: Timestamp,
        calendar: &Calendar,
        evaluate: Evaluate,
    ) -> Result<Option<Self>, Fault> {
        match trigger {
            Trigger::After(delay) => Ok(Some(Self::once(end_of_delay("after", &evaluate(delay)?, now, calendar)?))),
            Trigger::At(at) => Ok(Some(Self::once(time("at", &evaluate(at)?)?))),
            Trigger::Every(schedule) => Self::repeating(schedule, now, calendar, evaluate),
            Trigger::Message { .. } | Trigger::Signal(_) | Trigger::Action { .. } => Ok(None),
            Trigger::Error(_) | Trigger::Escalation(_) | Trigger::Condition(_) => Ok(None),
            Trigger::Cancel | Trigger::Compensation | Trigger::Placeholder => Ok(None),
        }
    }

    fn repeating(
        schedule: &Schedule,
        now: Timestamp,
        calendar: &Calendar,
        evaluate: Evaluate,
    ) -> Result<Option<Self>, Fault> {
        let rhythm = evaluate(&schedule.rhythm)?;
        let from = bound("from", schedule.from.as_ref(), "00:00:00", calendar, evaluate)?;
        let until = bound("until", schedule.until.as_ref(), "23:59:59", calendar, evaluate)?;
        let first = if schedule.is_cron {
            Self::first_by_cron(&rhythm, from, now, calendar)?
        } else {
            Self::first_by_period(&rhythm, from, now, calendar)?
        };
        let times = match &schedule.times {
            Some(times) => Some(count(&evaluate(times)?)?),
            None => None,
        };
        match first {
            Some(first) if times != Some(0) => Ok(Self { times, until, ..first }.unless_over()),
            _ => Ok(None),
        }
    }

    fn first_by_cron(
        fields: &Value,
        from: Option<Timestamp>,
        now: Timestamp,
        calendar: &Calendar,
    ) -> Result<Option<Self>, Fault> {
        let fields = fields.to_string();
        fields.parse::<Cron>().map_err(|why| Fault::Failed(format!("`cron`: {why}")))?;
        // It may fire at `from` itself.
        let after = from.map_or(now, |from| Timestamp::from_unix_micros(from.unix_micros() - 1).max(now));
        Ok(Self { cron: Some(fields.into()), ..Self::once(now) }.by_cron_after(after, calendar))
    }

    fn first_by_period(
        every: &Value,
        from: Option<Timestamp>,
        now: Timestamp,
        calendar: &Calendar,
    ) -> Result<Option<Self>, Fault> {
        let delay = delay("every", every)?;
        let one_period_on = end_of_delay("every", every, now, calendar)?;
        if delay.is_zero() || one_period_on <= now {
            return Err(Fault::Failed("`every` must be longer than no time".to_owned()));
        }
        let has_months = matches!(delay, Delay::Plain(period) if period.has_months());
        let since = if has_months { Some(from.unwrap_or(now)) } else { None };
        let timer = Self { every: Some(every.to_string()), since, ..Self::once(from.unwrap_or(one_period_on)) };
        // A `from` that has passed still sets the phase.
        Ok(if timer.due < now { timer.next(now, calendar) } else { Some(timer) })
    }

    fn unless_over(self) -> Option<Self> {
        if self.until.is_some_and(|until| self.due > until) { None } else { Some(self) }
    }

    fn by_cron_after(&self, moment: Timestamp, calendar: &Calendar) -> Option<Self> {
        let due = self.cron.as_ref()?.parse::<Cron>().ok()?.first_after(moment, calendar)?;
        Self { due, since: Some(moment), zone: Some(calendar.zone_name().into()), ..self.clone() }.unless_over()
    }

    /// Works a `cron` out again if the calendar has moved to another zone since it was set.
    pub fn following_zone(self, calendar: &Calendar) -> Option<Self> {
        match (&self.zone, self.since) {
            (Some(zone), Some(since)) if **zone != *calendar.zone_name() => self.by_cron_after(since, calendar),
            _ => Some(self),
        }
    }

    /// Whether it will fire for a last time.
    pub(crate) fn runs_out(&self) -> bool {
        (self.every.is_none() && self.cron.is_none()) || self.times.is_some() || self.until.is_some()
    }

    /// About when it fires for the last time, if it misses no period. `None` is never.
    pub fn last_due(&self, calendar: &Calendar) -> Option<Timestamp> {
        if self.times.is_none() && (self.every.is_some() || self.cron.is_some()) {
            return self.until;
        }
        let mut last = self.clone();
        for _ in 0..MOST_STEPS {
            match last.next(last.due, calendar) {
                Some(next) => last = next,
                None => return Some(last.due),
            }
        }
        let usual_gap = last.due.duration_since(self.due) / MOST_STEPS;
        Some(last.due.saturating_add(usual_gap.saturating_mul(u32::try_from(last.times? - 1).ok()?)))
    }

    /// What is left of it once it has fired. It keeps its phase, and skips the periods that it has missed.
    pub fn next(&self, now: Timestamp, calendar: &Calendar) -> Option<Self> {
        if self.times == Some(1) {
            return None;
        }
        let now = now.max(self.due);
        let next = match &self.every {
            Some(every) => Self { due: self.period_after(every.parse().ok()?, now, calendar)?, ..self.clone() },
            None => self.by_cron_after(now, calendar)?,
        };
        // Time has an end.
        if next.due <= now {
            return None;
        }
        Self { times: self.times.map(|times| times - 1), ..next }.unless_over()
    }

    fn period_after(&self, every: Delay, now: Timestamp, calendar: &Calendar) -> Option<Timestamp> {
        if let Delay::Plain(period) = every {
            return Some(period.first_after(self.since.unwrap_or(self.due), now));
        }
        let mut due = self.due;
        for _ in 0..MOST_STEPS {
            due = every.after(due, calendar).ok()?;
            if due > now {
                return Some(due);
            }
        }
        every.after(now, calendar).ok()
    }
}

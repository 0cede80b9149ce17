//! When timers fall due.

use serde::{Deserialize, Serialize};
use tokenway_model::{Template, Trigger};
use tokenway_script::{Fault, Period, Timestamp, Value};

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Timer {
    pub due: Timestamp,
    /// The period of `every`, as it was written.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    every: Option<String>,
    /// How often it has yet to fire, if not for ever.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    times: Option<u64>,
    /// Where its periods are counted from, if not from `due`. Months are, or the 31st would stay the 28th after February.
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

impl Timer {
    /// `None` if the trigger is no timer, or is to fire no times.
    pub fn set(
        trigger: &Trigger,
        now: Timestamp,
        evaluate_template: &dyn Fn(&Template) -> Result<Value, Fault>,
    ) -> Result<Option<Self>, Fault> {
        let once = |due: Timestamp| Ok(Some(Self { due, every: None, times: None, since: None, chain: None }));
        match trigger {
            Trigger::After(delay) => once(period("after", &evaluate_template(delay)?)?.after(now)),
            Trigger::At(time) => match evaluate_template(time)?.to_string().parse() {
                Ok(time) => once(time),
                Err(why) => Err(Fault::Failed(format!("`at` must be a time such as 2026-01-05T09:00:00Z: {why}"))),
            },
            Trigger::Every { period, times } => Self::repeating(period, times.as_ref(), now, evaluate_template),
            Trigger::Message { .. } | Trigger::Signal(_) | Trigger::Error(_) | Trigger::Placeholder => Ok(None),
        }
    }

    /// About when it fires for the last time, if it was set at `set_at` and misses no period. `None` is never.
    pub fn last_due(&self, set_at: Timestamp) -> Option<Timestamp> {
        if self.every.is_none() {
            return Some(self.due);
        }
        let times = u32::try_from(self.times?).ok()?;
        Some(set_at.saturating_add(self.due.duration_since(set_at).saturating_mul(times)))
    }

    fn repeating(
        every: &Template,
        times: Option<&Template>,
        now: Timestamp,
        evaluate_template: &dyn Fn(&Template) -> Result<Value, Fault>,
    ) -> Result<Option<Self>, Fault> {
        let every = evaluate_template(every)?;
        let period = period("every", &every)?;
        let due = period.after(now);
        if due <= now {
            return Err(Fault::Failed("`every` must be longer than no time".to_owned()));
        }
        let times = match times {
            Some(times) => Some(count(&evaluate_template(times)?)?),
            None => None,
        };
        if times == Some(0) {
            return Ok(None);
        }
        let since = if period.has_months() { Some(now) } else { None };
        Ok(Some(Self { due, every: Some(every.to_string()), times, since, chain: None }))
    }

    /// What is left of it once it has fired. It keeps its phase, and skips the periods that it has missed.
    pub fn next(&self, now: Timestamp) -> Option<Self> {
        if self.times == Some(1) {
            return None;
        }
        let period: Period = self.every.as_ref()?.parse().ok()?;
        let due = period.first_after(self.since.unwrap_or(self.due), now.max(self.due));
        // Time has an end.
        if due <= now {
            return None;
        }
        Some(Self { due, times: self.times.map(|times| times - 1), ..self.clone() })
    }
}

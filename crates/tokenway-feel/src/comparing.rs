//! Comparing values that came as JSON, in which a date is text.

use tokenway_script::{Fault, shorten};

use crate::temporal::{self, Zone};
use crate::{Comparison, Datum, Evaluator, Type};

/// What a comparison makes of values of two types.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub enum Comparing {
    /// Null, as DMN says.
    #[default]
    Standard,
    /// ISO 8601 text beside a date, time or duration is one too, and a moment without a zone is in the calendar's.
    Aligned,
    /// The same, and it is a fault to ask for the order of two values that still have none.
    Checked,
}

fn is_temporal(value: &Datum) -> bool {
    Type::Kind(value.kind()).is_temporal()
}

impl Evaluator<'_> {
    pub(crate) fn holds(&self, a: &Datum, comparison: Comparison, b: &Datum) -> Result<Option<bool>, Fault> {
        let answer = comparison.holds(a, b);
        if answer.is_some() || self.comparing == Comparing::Standard || a.is_null() || b.is_null() {
            return Ok(answer);
        }
        let (left, right) = (read_beside(a, b), read_beside(b, a));
        let answer = comparison.holds(&self.as_moment(&left), &self.as_moment(&right));
        let asks_order = !matches!(comparison, Comparison::Equal | Comparison::NotEqual);
        if answer.is_none() && asks_order && self.comparing == Comparing::Checked {
            let [a, b] = [a, b].map(|value| format!("the {} {}", value.kind(), shorten(&value.quoted(), 60)));
            return Err(Fault::Failed(format!("{a} cannot be compared with {b}")));
        }
        Ok(answer)
    }

    pub(crate) fn within(&self, value: &Datum, bounds: &[(Comparison, Datum)]) -> Result<Option<bool>, Fault> {
        let mut all_hold = true;
        for (comparison, end) in bounds {
            let Some(holds) = self.holds(value, *comparison, end)? else { return Ok(None) };
            all_hold &= holds;
        }
        Ok(Some(all_hold))
    }

    /// A date is its midnight. Other values stay as they are.
    fn as_moment(&self, value: &Datum) -> Datum {
        let zone = || Zone::named(self.setting.calendar().zone_name()).unwrap_or(Zone::Offset(0));
        match value {
            Datum::Date(date) => Datum::DateTime((*date).into(), zone()),
            Datum::DateTime(moment, Zone::Local) => Datum::DateTime(*moment, zone()),
            other => other.clone(),
        }
    }
}

fn read_beside(value: &Datum, other: &Datum) -> Datum {
    match value {
        Datum::Text(text) if is_temporal(other) => temporal::read_any(text).unwrap_or(value.clone()),
        _ => value.clone(),
    }
}

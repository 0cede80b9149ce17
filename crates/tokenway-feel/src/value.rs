//! FEEL's values, and how they become a process's and back.

use std::sync::Arc;

use jiff::SignedDuration;
use jiff::civil::{Date, DateTime, Time};
use rust_decimal::prelude::ToPrimitive;
use tokenway_script::{Decimal, Fault, Name, Value, Values};

use crate::temporal::{self, Zone};
use crate::{Comparison, Lambda, Scope};

#[derive(Debug, Clone, Default)]
pub enum Datum {
    #[default]
    Null,
    Bool(bool),
    Number(Decimal),
    Text(Arc<str>),
    List(Arc<[Datum]>),
    /// In the order written.
    Context(Arc<[(Name, Datum)]>),
    Date(Date),
    Time(Time, Zone),
    DateTime(DateTime, Zone),
    /// A days and time duration.
    Duration(SignedDuration),
    /// A years and months duration.
    Months(i64),
    /// The values for which all these comparisons hold. A lower end comes before an upper one.
    Range(Arc<[(Comparison, Datum)]>),
    Function(Arc<Lambda>, Scope),
    BuiltIn(Name),
}

impl Datum {
    /// FEEL's name for its type.
    pub fn kind(&self) -> &'static str {
        match self {
            Datum::Null => "null",
            Datum::Bool(_) => "boolean",
            Datum::Number(_) => "number",
            Datum::Text(_) => "string",
            Datum::List(_) => "list",
            Datum::Context(_) => "context",
            Datum::Date(_) => "date",
            Datum::Time(..) => "time",
            Datum::DateTime(..) => "date and time",
            Datum::Duration(_) => "days and time duration",
            Datum::Months(_) => "years and months duration",
            Datum::Range(_) => "range",
            Datum::Function(..) | Datum::BuiltIn(_) => "function",
        }
    }

    pub fn is_null(&self) -> bool {
        matches!(self, Datum::Null)
    }

    pub fn truth(&self) -> Option<bool> {
        if let Datum::Bool(truth) = self { Some(*truth) } else { None }
    }

    pub(crate) fn whole(&self) -> Option<i64> {
        match self {
            Datum::Number(number) if number.fract().is_zero() => number.to_i64(),
            _ => None,
        }
    }

    pub fn entry(&self, key: &str) -> Option<&Datum> {
        let Datum::Context(entries) = self else { return None };
        entries.iter().find(|(name, _)| **name == *key).map(|(_, value)| value)
    }

    /// A value that is no list stands for a list of itself.
    pub(crate) fn items(&self) -> &[Datum] {
        if let Datum::List(items) = self { items } else { std::slice::from_ref(self) }
    }

    /// And a list of one stands for its item.
    pub(crate) fn single(&self) -> &Datum {
        if let [only] = self.items() { only } else { self }
    }

    /// Dates, times and durations become ISO 8601 text.
    pub fn to_value(&self) -> Result<Value, Fault> {
        Ok(match self {
            Datum::Null => Value::Null,
            Datum::Bool(truth) => Value::Bool(*truth),
            Datum::Number(number) => self.whole().map_or_else(|| number.normalize().into(), Value::Integer),
            Datum::Text(text) => Value::Text(text.clone()),
            Datum::List(items) => items.iter().map(Datum::to_value).collect::<Result<Value, Fault>>()?,
            Datum::Context(entries) => {
                let entries = entries.iter().map(|(name, value)| Ok((name.to_string(), value.to_value()?)));
                entries.collect::<Result<Values, Fault>>()?.into()
            }
            Datum::Function(..) | Datum::BuiltIn(_) => return Err(Fault::Failed("the result is a function".into())),
            _ => self.text().into(),
        })
    }

    /// What FEEL's `string` gives.
    pub fn text(&self) -> String {
        match self {
            Datum::Null => "null".to_owned(),
            Datum::Bool(truth) => truth.to_string(),
            Datum::Number(number) => number.normalize().to_string(),
            Datum::Text(text) => text.to_string(),
            Datum::List(items) => format!("[{}]", items.iter().map(Datum::quoted).collect::<Vec<_>>().join(", ")),
            Datum::Context(entries) => {
                let entries: Vec<_> = entries.iter().map(|(key, value)| format!("{key}: {}", value.quoted())).collect();
                format!("{{{}}}", entries.join(", "))
            }
            Datum::Date(date) => temporal::date_text(*date),
            Datum::Time(time, zone) => format!("{time}{zone}"),
            Datum::DateTime(moment, zone) => format!("{}T{}{zone}", temporal::date_text(moment.date()), moment.time()),
            Datum::Duration(duration) => temporal::duration_text(*duration),
            Datum::Months(months) => temporal::months_text(*months),
            Datum::Range(bounds) => range_text(bounds),
            Datum::Function(..) | Datum::BuiltIn(_) => "function".to_owned(),
        }
    }

    /// As [`Datum::text`], with a string in quotes.
    pub fn quoted(&self) -> String {
        if let Datum::Text(text) = self { Value::Text(text.clone()).to_json() } else { self.text() }
    }
}

fn range_text(bounds: &[(Comparison, Datum)]) -> String {
    let [(from, low), (to, high)] = bounds else {
        return bounds.iter().map(|(comparison, end)| format!("{} {}", comparison.symbol(), end.quoted())).collect();
    };
    let opening = if *from == Comparison::AtLeast { '[' } else { '(' };
    let closing = if *to == Comparison::AtMost { ']' } else { ')' };
    format!("{opening}{}..{}{closing}", low.quoted(), high.quoted())
}

impl From<&Value> for Datum {
    fn from(value: &Value) -> Datum {
        match value {
            Value::Bool(truth) => Datum::Bool(*truth),
            Value::Text(text) => Datum::Text(text.clone()),
            Value::List(items) => items.iter().map(Datum::from).collect(),
            Value::Map(entries) => {
                Datum::Context(entries.iter().map(|(key, value)| (key.as_str().into(), value.into())).collect())
            }
            other => other.as_decimal().map_or(Datum::Null, Datum::Number),
        }
    }
}

impl From<bool> for Datum {
    fn from(truth: bool) -> Datum {
        Datum::Bool(truth)
    }
}

impl From<i64> for Datum {
    fn from(number: i64) -> Datum {
        Datum::Number(number.into())
    }
}

impl From<usize> for Datum {
    fn from(number: usize) -> Datum {
        Datum::Number(number.into())
    }
}

impl From<Decimal> for Datum {
    fn from(number: Decimal) -> Datum {
        Datum::Number(number)
    }
}

impl From<&str> for Datum {
    fn from(text: &str) -> Datum {
        Datum::Text(text.into())
    }
}

impl From<String> for Datum {
    fn from(text: String) -> Datum {
        Datum::Text(text.into())
    }
}

impl<T: Into<Datum>> From<Option<T>> for Datum {
    fn from(option: Option<T>) -> Datum {
        option.map_or(Datum::Null, Into::into)
    }
}

impl<T: Into<Datum>> FromIterator<T> for Datum {
    fn from_iter<I: IntoIterator<Item = T>>(items: I) -> Datum {
        Datum::List(items.into_iter().map(Into::into).collect())
    }
}

//! Types, for `instance of`, for parameters, and for what a decision takes and gives.

use std::sync::Arc;

use tokenway_script::Name;

use crate::{Datum, Tests, temporal};

#[derive(Debug, Clone, Default)]
pub enum Type {
    #[default]
    Any,
    /// As [`Datum::kind`] names it.
    Kind(&'static str),
    List(Arc<Type>),
    /// Has at least these entries.
    Context(Arc<[(Name, Type)]>),
    /// With the values that are allowed.
    Restricted(Arc<Type>, Arc<Tests>),
}

impl Type {
    /// A built-in type, by FEEL's name or by one that engines and XML Schema use.
    pub fn named(name: &str) -> Option<Type> {
        Some(Type::Kind(match name {
            "Any" | "any" => return Some(Type::Any),
            "boolean" => "boolean",
            "number" | "integer" | "long" | "double" | "decimal" => "number",
            "string" | "text" => "string",
            "list" | "collection" => "list",
            "context" => "context",
            "date" => "date",
            "time" => "time",
            "date and time" | "dateTime" => "date and time",
            "days and time duration" | "dayTimeDuration" => "days and time duration",
            "years and months duration" | "yearMonthDuration" => "years and months duration",
            "range" => "range",
            "function" => "function",
            _ => return None,
        }))
    }

    /// Whether its values are text outside FEEL.
    pub fn is_temporal(&self) -> bool {
        matches!(self, Type::Kind(kind) if ["date", "time", "duration"].iter().any(|word| kind.contains(word)))
    }

    /// Null fits every type.
    pub fn fits(&self, value: &Datum) -> bool {
        match (self, value) {
            (Type::Any, _) | (_, Datum::Null) => true,
            (Type::Kind(kind), _) => *kind == value.kind(),
            (Type::List(of), Datum::List(items)) => items.iter().all(|item| of.fits(item)),
            (Type::Context(fields), Datum::Context(_)) => {
                fields.iter().all(|(name, of)| value.entry(name).is_some_and(|entry| of.fits(entry)))
            }
            (Type::Restricted(base, allowed), _) => base.fits(value) && allowed.may_allow(value),
            _ => false,
        }
    }

    /// FEEL's implicit conversions: to and from a list of one, and from a date to its midnight.
    pub fn convert(&self, value: Datum) -> Option<Datum> {
        if self.fits(&value) {
            return Some(value);
        }
        let midnight = temporal::date_of(&value).map(|date| Datum::DateTime(date.into(), temporal::Zone::Offset(0)));
        [value.single().clone(), Datum::from_iter([value])].into_iter().chain(midnight).find(|it| self.fits(it))
    }

    /// Reads what came as JSON: text where the type has a date, time or duration, and null for an absent entry.
    pub fn read(&self, value: &Datum) -> Datum {
        match (self, value) {
            (Type::Kind("string"), _) => value.clone(),
            (Type::Kind("date and time"), Datum::Text(text)) => temporal::read_date_time(text).unwrap_or(value.clone()),
            (Type::Kind(_), Datum::Text(text)) => temporal::read_any(text).unwrap_or(value.clone()),
            (Type::List(of), Datum::List(items)) => items.iter().map(|item| of.read(item)).collect(),
            (Type::Context(fields), Datum::Context(entries)) => {
                let mut read = Vec::new();
                for (name, of) in fields.iter() {
                    read.push((name.clone(), value.entry(name).map(|entry| of.read(entry)).unwrap_or_default()));
                }
                let others = entries.iter().filter(|(key, _)| fields.iter().all(|(name, _)| name != key));
                // An absent entry beside an unknown one is likely a slip, and then the value does not fit.
                if others.clone().count() + fields.len() > entries.len() && others.clone().next().is_some() {
                    return value.clone();
                }
                read.extend(others.cloned());
                Datum::Context(read.into())
            }
            (Type::Restricted(base, _), _) => base.read(value),
            _ => value.clone(),
        }
    }

    /// For a message: "a number".
    pub fn describe(&self) -> String {
        match self {
            Type::Any => "anything".to_owned(),
            Type::Kind(kind) => format!("a {kind}"),
            Type::List(of) => format!("a list, each item {}", of.describe()),
            Type::Context(fields) => {
                let names: Vec<&str> = fields.iter().map(|(name, _)| &**name).collect();
                format!("a map with {}, each of its type", names.join(", "))
            }
            Type::Restricted(base, _) => format!("{} among the allowed values", base.describe()),
        }
    }
}

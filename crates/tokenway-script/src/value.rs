//! The values that variables, forms and messages hold.

use std::collections::BTreeMap;
use std::fmt;
use std::sync::Arc;

use rust_decimal::Decimal;

use crate::Timestamp;
use crate::number::plain;
use crate::text::byte_size;

/// Values by name.
pub type Values = BTreeMap<String, Value>;

/// The value of a variable or of a form field.
///
/// There are no binary floats: a number is an integer or an exact decimal, and the two compare as numbers, so `2`
/// equals `2.0`. Dates are ISO 8601 text. Cloning takes constant time, whatever the size.
///
/// `Display` gives the text that `${...}` would: null is nothing, and a list is joined with commas. The serde
/// implementations are made for `serde_json`, in whose text a decimal is a number that keeps every digit. Where a
/// number passes through a binary float, as in `serde_json::Value` or under `#[serde(flatten)]`, 15 digits are safe.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub enum Value {
    /// No value: `()` in a script.
    #[default]
    Null,
    /// True or false.
    Bool(bool),
    /// A whole number.
    Integer(i64),
    /// An exact decimal number of up to 28 digits.
    Decimal(Decimal),
    /// Text.
    Text(Arc<str>),
    /// Values in order.
    List(Arc<[Value]>),
    /// Values by name.
    Map(Arc<Values>),
}

impl Value {
    /// Whether this is null.
    pub fn is_null(&self) -> bool {
        matches!(self, Value::Null)
    }

    /// The boolean, if this is one.
    pub fn as_bool(&self) -> Option<bool> {
        if let Value::Bool(boolean) = self { Some(*boolean) } else { None }
    }

    /// The integer, if this is one. A decimal gives `None`, even a whole one.
    pub fn as_i64(&self) -> Option<i64> {
        if let Value::Integer(integer) = self { Some(*integer) } else { None }
    }

    /// The number, if this is a decimal or an integer.
    pub fn as_decimal(&self) -> Option<Decimal> {
        match self {
            Value::Integer(integer) => Some(Decimal::from(*integer)),
            Value::Decimal(decimal) => Some(*decimal),
            _ => None,
        }
    }

    /// The text, if this is text.
    pub fn as_str(&self) -> Option<&str> {
        if let Value::Text(text) = self { Some(text) } else { None }
    }

    /// The items, if this is a list.
    pub fn as_list(&self) -> Option<&[Value]> {
        if let Value::List(items) = self { Some(items) } else { None }
    }

    /// The entries, if this is a map.
    pub fn as_map(&self) -> Option<&Values> {
        if let Value::Map(entries) = self { Some(entries) } else { None }
    }

    /// The value under `key`, if this is a map that has one.
    pub fn get(&self, key: &str) -> Option<&Value> {
        self.as_map()?.get(key)
    }

    /// What kind of value this is, worded for a message: "text", "a list".
    #[doc(hidden)]
    pub fn kind(&self) -> &'static str {
        match self {
            Value::Null => "null",
            Value::Bool(_) => "a boolean",
            Value::Integer(_) => "an integer",
            Value::Decimal(_) => "a decimal",
            Value::Text(_) => "text",
            Value::List(_) => "a list",
            Value::Map(_) => "a map",
        }
    }
}

/// A whole decimal is held as `2.0`, which is how it comes back from JSON.
impl From<Decimal> for Value {
    fn from(mut decimal: Decimal) -> Self {
        decimal.rescale(decimal.scale().max(1));
        Value::Decimal(decimal)
    }
}

impl PartialEq for Value {
    fn eq(&self, other: &Value) -> bool {
        match (self, other) {
            (Value::Null, Value::Null) => true,
            (Value::Bool(a), Value::Bool(b)) => a == b,
            (Value::Integer(a), Value::Integer(b)) => a == b,
            (Value::Decimal(a), b) | (b, Value::Decimal(a)) => b.as_decimal() == Some(*a),
            (Value::Text(a), Value::Text(b)) => a == b,
            (Value::List(a), Value::List(b)) => Arc::ptr_eq(a, b) || a == b,
            (Value::Map(a), Value::Map(b)) => a == b,
            _ => false,
        }
    }
}

impl Eq for Value {}

impl fmt::Display for Value {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let separator = |index| if index == 0 { "" } else { ", " };
        match self {
            Value::Null => f.pad(""),
            Value::Bool(boolean) => boolean.fmt(f),
            Value::Integer(integer) => integer.fmt(f),
            Value::Decimal(decimal) => plain(*decimal).fmt(f),
            Value::Text(text) => f.pad(text),
            Value::List(items) => {
                items.iter().enumerate().try_for_each(|(i, item)| write!(f, "{}{item}", separator(i)))
            }
            Value::Map(entries) => {
                entries.iter().enumerate().try_for_each(|(i, (key, item))| write!(f, "{}{key}: {item}", separator(i)))
            }
        }
    }
}

macro_rules! value_from {
    ($($source:ty => $variant:ident),* $(,)?) => {$(
        impl From<$source> for Value {
            fn from(source: $source) -> Value {
                Value::$variant(source.into())
            }
        }
    )*};
}

value_from! {
    bool => Bool, i32 => Integer, i64 => Integer, u32 => Integer,
    &str => Text, String => Text, Arc<str> => Text, Values => Map,
}

/// Past the largest integer it is a decimal.
impl From<u64> for Value {
    fn from(number: u64) -> Value {
        i64::try_from(number).map_or_else(|_| Decimal::from(number).into(), Value::Integer)
    }
}

impl From<usize> for Value {
    fn from(number: usize) -> Value {
        (number as u64).into()
    }
}

impl From<Timestamp> for Value {
    fn from(time: Timestamp) -> Value {
        time.to_string().into()
    }
}

impl From<&String> for Value {
    fn from(text: &String) -> Value {
        text.as_str().into()
    }
}

impl<T: Into<Value>> From<Vec<T>> for Value {
    fn from(items: Vec<T>) -> Value {
        items.into_iter().collect()
    }
}

impl<T: Into<Value>, const N: usize> From<[T; N]> for Value {
    fn from(items: [T; N]) -> Value {
        items.into_iter().collect()
    }
}

impl<T: Into<Value>> From<Option<T>> for Value {
    fn from(option: Option<T>) -> Value {
        option.map_or(Value::Null, Into::into)
    }
}

impl<T: Into<Value>> FromIterator<T> for Value {
    fn from_iter<I: IntoIterator<Item = T>>(items: I) -> Value {
        Value::List(items.into_iter().map(Into::into).collect())
    }
}

/// The limit that a value passes. The message reads well after the value's name.
#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
pub enum SizeError {
    #[error("is larger than the limit of {}", byte_size(*.0))]
    TooLarge(usize),
    #[error("is nested deeper than the limit of {0} levels")]
    TooDeep(usize),
}

/// Checks that `value` takes roughly `max_bytes` at most as JSON, and nests lists and maps `max_depth` deep at most.
pub fn check_size(value: &Value, max_bytes: usize, max_depth: usize) -> Result<(), SizeError> {
    Allowance::new(max_bytes, max_depth).spend_on(value, 0)
}

/// What is left of the size that one value may have.
pub(crate) struct Allowance {
    left: usize,
    max_bytes: usize,
    max_depth: usize,
}

impl Allowance {
    pub(crate) fn new(max_bytes: usize, max_depth: usize) -> Allowance {
        Allowance { left: max_bytes, max_bytes, max_depth }
    }

    pub(crate) fn spent(&self) -> usize {
        self.max_bytes - self.left
    }

    /// Counts a value that lies inside `depth` lists and maps.
    pub(crate) fn spend_on(&mut self, value: &Value, depth: usize) -> Result<(), SizeError> {
        match value {
            Value::Null | Value::Bool(_) => self.spend(4),
            Value::Integer(integer) => self.spend(integer.unsigned_abs().checked_ilog10().unwrap_or(0) as usize + 1),
            Value::Decimal(decimal) => {
                self.spend(decimal.mantissa().unsigned_abs().checked_ilog10().unwrap_or(0) as usize + 2)
            }
            Value::Text(text) => self.spend(text.len() + 2),
            Value::List(items) => {
                self.open(items.len(), depth)?;
                items.iter().try_for_each(|item| self.spend_on(item, depth + 1))
            }
            Value::Map(entries) => {
                self.open(entries.len(), depth)?;
                entries.iter().try_for_each(|(key, item)| {
                    self.spend_on_key(key)?;
                    self.spend_on(item, depth + 1)
                })
            }
        }
    }

    /// Counts the brackets and commas of a list or map.
    pub(crate) fn open(&mut self, items: usize, depth: usize) -> Result<(), SizeError> {
        if depth >= self.max_depth {
            return Err(SizeError::TooDeep(self.max_depth));
        }
        self.spend(items.saturating_add(1))
    }

    pub(crate) fn spend_on_key(&mut self, key: &str) -> Result<(), SizeError> {
        self.spend(key.len() + 3)
    }

    fn spend(&mut self, bytes: usize) -> Result<(), SizeError> {
        self.left = self.left.checked_sub(bytes).ok_or(SizeError::TooLarge(self.max_bytes))?;
        Ok(())
    }
}

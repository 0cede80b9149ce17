//! Values to and from JSON, with every digit kept.
//!
//! `serde_json` reads a fraction as a binary float, so here it only checks the syntax and decodes strings.

use std::fmt;

use serde::{Deserialize, Deserializer, Serialize, Serializer, de, ser};
use serde_json::value::RawValue;

use crate::text::excerpt;
use crate::{Value, Values, parse_number};

const MAX_DEPTH: usize = 256;

/// Why text could not be read as a JSON value.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("{0}")]
pub struct JsonError(String);

impl Value {
    /// Reads JSON. Numbers keep every digit.
    ///
    /// # Errors
    ///
    /// The text is not JSON, nests deeper than 256 levels, repeats a key, or has a number that cannot be held exactly.
    pub fn from_json(json: &str) -> Result<Value, JsonError> {
        let checked: &RawValue = serde_json::from_str(json).map_err(|error| JsonError(error.to_string()))?;
        Reader { rest: checked.get() }.value(0)
    }

    /// Writes compact JSON. A whole decimal is written as `2.0`, so that it is read back as a decimal.
    pub fn to_json(&self) -> String {
        serde_json::to_string(self).expect("every value can be written as JSON")
    }
}

/// Walks JSON whose syntax is known to be right.
struct Reader<'a> {
    rest: &'a str,
}

impl<'a> Reader<'a> {
    fn value(&mut self, depth: usize) -> Result<Value, JsonError> {
        match self.peek() {
            Some(b'[' | b'{') if depth == MAX_DEPTH => {
                Err(JsonError(format!("the JSON is nested deeper than the limit of {MAX_DEPTH} levels")))
            }
            Some(b'[') => self.list(depth),
            Some(b'{') => self.map(depth),
            Some(b'"') => self.text().map(Value::from),
            _ => match self.take(self.rest.find([',', ']', '}']).unwrap_or(self.rest.len())).trim_end() {
                "true" => Ok(Value::Bool(true)),
                "false" => Ok(Value::Bool(false)),
                word => parse_number(word).unwrap_or(Ok(Value::Null)).map_err(|error| JsonError(error.to_string())),
            },
        }
    }

    fn list(&mut self, depth: usize) -> Result<Value, JsonError> {
        let mut items = Vec::new();
        self.take(1);
        while self.peek() != Some(b']') {
            items.push(self.value(depth + 1)?);
        }
        self.take(1);
        Ok(Value::List(items.into()))
    }

    fn map(&mut self, depth: usize) -> Result<Value, JsonError> {
        let mut entries = Values::new();
        self.take(1);
        while self.peek() != Some(b'}') {
            let key = self.text()?;
            if entries.contains_key(&key) {
                return Err(JsonError(format!("the key `{}` is given twice", excerpt(&key))));
            }
            entries.insert(key, self.value(depth + 1)?);
        }
        self.take(1);
        Ok(entries.into())
    }

    fn text(&mut self) -> Result<String, JsonError> {
        let mut strings = serde_json::Deserializer::from_str(self.rest).into_iter::<String>();
        let text = strings.next().and_then(Result::ok);
        let text = text.ok_or_else(|| JsonError(format!("a \\u escape is no character in {}", excerpt(self.rest))))?;
        self.take(strings.byte_offset());
        Ok(text)
    }

    /// The first byte of the next value or closing bracket.
    fn peek(&mut self) -> Option<u8> {
        self.rest = self.rest.trim_start_matches([' ', '\t', '\r', '\n', ',', ':']);
        self.rest.bytes().next()
    }

    fn take(&mut self, length: usize) -> &'a str {
        let (taken, rest) = self.rest.split_at(length);
        self.rest = rest;
        taken
    }
}

impl Serialize for Value {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        match self {
            Value::Null => serializer.serialize_unit(),
            Value::Bool(boolean) => serializer.serialize_bool(*boolean),
            Value::Integer(integer) => serializer.serialize_i64(*integer),
            Value::Decimal(decimal) => {
                let digits = if decimal.scale() == 0 { format!("{decimal}.0") } else { decimal.to_string() };
                RawValue::from_string(digits).map_err(ser::Error::custom)?.serialize(serializer)
            }
            Value::Text(text) => serializer.serialize_str(text),
            Value::List(items) => serializer.collect_seq(items.iter()),
            Value::Map(entries) => serializer.collect_map(entries.iter()),
        }
    }
}

impl<'de> Deserialize<'de> for Value {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Value, D::Error> {
        // By this name `serde_json` hands over its text, as for a `RawValue`. Others take it for any newtype's.
        deserializer.deserialize_newtype_struct("$serde_json::private::RawValue", ValueVisitor)
    }
}

struct ValueVisitor;

/// A value whose text is gone, as under `#[serde(flatten)]`.
#[derive(Deserialize)]
#[serde(untagged)]
enum Buffered {
    Null,
    Bool(bool),
    Integer(i64),
    Float(f64),
    Text(String),
    List(Vec<Value>),
    Map(Values),
}

impl<'de> de::Visitor<'de> for ValueVisitor {
    type Value = Value;

    fn expecting(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.write_str("a JSON value")
    }

    fn visit_map<A: de::MapAccess<'de>>(self, raw: A) -> Result<Value, A::Error> {
        let checked = Box::<RawValue>::deserialize(de::value::MapAccessDeserializer::new(raw))?;
        Reader { rest: checked.get() }.value(0).map_err(de::Error::custom)
    }

    fn visit_newtype_struct<D: Deserializer<'de>>(self, deserializer: D) -> Result<Value, D::Error> {
        Ok(match Buffered::deserialize(deserializer)? {
            Buffered::Null => Value::Null,
            Buffered::Bool(boolean) => boolean.into(),
            Buffered::Integer(integer) => integer.into(),
            Buffered::Float(float) => {
                exact(float).ok_or_else(|| de::Error::custom("a number has lost digits as a float"))?
            }
            Buffered::Text(text) => text.into(),
            Buffered::List(items) => items.into(),
            Buffered::Map(entries) => entries.into(),
        })
    }
}

/// The decimal that a float was read from, if it is short enough to have survived.
fn exact(float: f64) -> Option<Value> {
    let digits = format!("{float:e}").bytes().take_while(|&byte| byte != b'e').filter(u8::is_ascii_digit).count();
    parse_number(&format!("{float:?}")).filter(|_| digits <= f64::DIGITS as usize)?.ok()
}

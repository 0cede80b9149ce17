//! Why a value and a type do not fit, and where.

use std::fmt::{self, Display};

use serde::de::{self, Expected, Unexpected};
use serde::ser;

use crate::text::{excerpt, shorten};
use crate::{Value, parse_number};

/// Enough to find the place, even in a value that is nested without end.
const SHOWN_STEPS: usize = 16;

/// A value that does not fit a type, or the other way round. It reads `lines[1].amount: expected ...`.
#[derive(Clone, Debug)]
pub struct Mismatch {
    /// From the inside out, as the error is passed up.
    path: Vec<Step>,
    message: String,
    /// The value that was refused, where serde tells.
    found: Option<Value>,
}

#[derive(Clone, Debug)]
enum Step {
    Key(String),
    Index(usize),
}

impl Mismatch {
    pub(super) fn new(message: impl Into<String>) -> Mismatch {
        Mismatch { path: Vec::new(), message: message.into(), found: None }
    }

    /// The same mismatch, as seen from the map that holds it.
    #[must_use]
    pub fn under(mut self, key: &str) -> Mismatch {
        self.path.push(Step::Key(key.to_owned()));
        self
    }

    pub(super) fn at(mut self, index: usize) -> Mismatch {
        self.path.push(Step::Index(index));
        self
    }

    /// Serde reads flattened fields and tagged enums from a copy of the map, and does not say which entry it refused.
    /// If only one holds the refused value, it is that one.
    pub(super) fn placed_in(self, entries: &crate::Values) -> Mismatch {
        if !self.path.is_empty() {
            return self;
        }
        let mut holders = entries.iter().filter(|(_, value)| self.found.as_ref() == Some(value));
        match (holders.next(), holders.next()) {
            (Some((key, _)), None) => self.under(key),
            _ => self,
        }
    }

    /// The outermost key of its path.
    pub fn variable(&self) -> Option<&str> {
        match self.path.last()? {
            Step::Key(key) => Some(key),
            Step::Index(_) => None,
        }
    }

    /// What is wrong, without the path.
    pub fn message(&self) -> &str {
        &self.message
    }

    /// Such as `lines[1].amount`. Empty if the whole value is wrong.
    pub fn path(&self) -> String {
        let mut path = String::new();
        for step in self.path.iter().rev().take(SHOWN_STEPS) {
            match step {
                Step::Key(key) if path.is_empty() => path.push_str(&excerpt(key)),
                Step::Key(key) => path.push_str(&format!(".{}", excerpt(key))),
                Step::Index(index) => path.push_str(&format!("[{index}]")),
            }
        }
        if self.path.len() > SHOWN_STEPS {
            path.push('…');
        }
        path
    }

    fn refusing(found: Unexpected, message: String) -> Mismatch {
        let found = match found {
            Unexpected::Unit => Some(Value::Null),
            Unexpected::Bool(boolean) => Some(boolean.into()),
            Unexpected::Signed(integer) => Some(integer.into()),
            Unexpected::Unsigned(integer) => Some(integer.into()),
            Unexpected::Float(float) => parse_number(&format!("{float:?}")).and_then(Result::ok),
            Unexpected::Str(text) => Some(text.into()),
            _ => None,
        };
        Mismatch { found, ..Mismatch::new(message) }
    }
}

impl Display for Mismatch {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        if !self.path.is_empty() {
            write!(formatter, "{}: ", self.path())?;
        }
        formatter.write_str(&self.message)
    }
}

impl std::error::Error for Mismatch {}

impl ser::Error for Mismatch {
    fn custom<T: Display>(message: T) -> Mismatch {
        Mismatch::new(shorten(&message.to_string(), 500))
    }
}

impl de::Error for Mismatch {
    fn custom<T: Display>(message: T) -> Mismatch {
        ser::Error::custom(message)
    }

    fn invalid_type(found: Unexpected, expected: &dyn Expected) -> Mismatch {
        let kind = match found {
            Unexpected::Unit => "null".to_owned(),
            Unexpected::Bool(_) => "a boolean".to_owned(),
            Unexpected::Signed(_) | Unexpected::Unsigned(_) => "an integer".to_owned(),
            Unexpected::Float(_) => "a decimal".to_owned(),
            Unexpected::Str(_) => "text".to_owned(),
            Unexpected::Seq => "a list".to_owned(),
            Unexpected::Map => "a map".to_owned(),
            other => excerpt(&other.to_string()),
        };
        Mismatch::refusing(found, format!("expected {expected}, found {kind}"))
    }

    fn invalid_value(found: Unexpected, expected: &dyn Expected) -> Mismatch {
        Mismatch::refusing(found, format!("expected {expected}, found {}", excerpt(&found.to_string())))
    }

    fn missing_field(field: &'static str) -> Mismatch {
        Mismatch::new("is missing").under(field)
    }
}

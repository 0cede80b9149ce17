//! Text from people and for people, for applications that bring their own interface.

use std::borrow::Cow;

use crate::{Choice, Error, ErrorCode, FieldType, Result, Value};

/// Reads a value as a form would for a field of this type, without the field's limits.
///
/// A list's items are left unread, and a choice is only trimmed: see [`read_choice`]. What is not of the type, or is
/// ambiguous, is an `invalid_input` that does not quote the value.
///
/// ```
/// use tokenway::{FieldType, Value, read_as};
///
/// assert_eq!(read_as(FieldType::Boolean, &"Yes".into())?, Value::Bool(true));
/// assert!(read_as(FieldType::Integer, &"many".into()).is_err());
/// # Ok::<(), tokenway::Error>(())
/// ```
pub fn read_as(kind: FieldType, typed: &Value) -> Result<Value> {
    tokenway_model::read_as(kind, typed)
        .map_err(|problem| Error::new(ErrorCode::InvalidInput, format!("the value {}", problem.message)))
}

/// The value of the option that a form would take this answer for: the exact one, or else the only one whose value
/// or label it spells.
pub fn read_choice(options: &[Choice], typed: &Value) -> Option<Value> {
    tokenway_model::read_choice(typed, options.iter().map(|option| (&option.value, option.label.as_str())))
}

/// Escapes the characters that could drive a terminal or reorder what it shows. Newlines and tabs are kept.
///
/// Views hold users' text as it was given, so pass it through this before you print it.
pub fn printable(text: &str) -> Cow<'_, str> {
    tokenway_script::printable(text)
}

//! Values as people type them.
//!
//! A value of the right kind is taken as it is. Text is read in any common notation, but only when it
//! has one meaning: a guess would put a wrong amount or day into a process without anyone noticing.

mod dates;
mod numbers;
#[cfg(test)]
mod tests;

use std::cmp::Ordering;
use std::sync::LazyLock;

use regex::Regex;
use tokenway_script::{Timestamp, Value};

use crate::{FieldType, TextFormat};

/// Why a value cannot be read. The message reads well after the field's label, and never quotes the
/// value, which may be a secret.
#[derive(Debug, Clone, PartialEq, Eq, thiserror::Error)]
#[error("{message}")]
pub struct Unreadable {
    /// `type` or `ambiguous`.
    pub code: &'static str,
    pub message: String,
}

impl Unreadable {
    fn wrong(message: impl Into<String>) -> Self {
        Self { code: "type", message: message.into() }
    }

    fn ambiguous(why: &str) -> Self {
        Self { code: "ambiguous", message: format!("is ambiguous: {why}") }
    }

    pub fn expected(kind: FieldType) -> Self {
        Self::wrong(match kind {
            FieldType::Text => "must be text",
            FieldType::Integer => "must be a whole number, such as 12",
            FieldType::Decimal => "must be a number, such as 12.50",
            FieldType::Boolean => "must be yes or no",
            FieldType::Date => "must be a date, such as 2026-12-25",
            FieldType::Datetime => "must be a date and time, such as 2026-12-25 09:00",
            FieldType::Choice => "must be one of the options",
            FieldType::User => "must be a user's name, as text",
            FieldType::List => "must be a list, such as a, b, c",
            FieldType::Record => "must be a map from its fields' names to their values",
            FieldType::File => "must be an uploaded file, or its id",
        })
    }
}

/// Whether nothing was given: null, or text of spaces only.
pub fn is_blank(value: &Value) -> bool {
    value.is_null() || value.as_str().is_some_and(|text| trim(text).is_empty())
}

/// Reads a value for a field of this kind. A list's items are left unread, and a choice is only trimmed.
pub fn read_as(kind: FieldType, value: &Value) -> Result<Value, Unreadable> {
    match (kind, value) {
        (_, Value::Text(text)) => read_text(kind, trim(text)),
        (FieldType::Choice, _)
        | (FieldType::Integer, Value::Integer(_))
        | (FieldType::Decimal, Value::Decimal(_))
        | (FieldType::Boolean, Value::Bool(_))
        | (FieldType::Record | FieldType::File, Value::Map(_))
        | (FieldType::List, Value::List(_)) => Ok(value.clone()),
        (FieldType::Integer, Value::Decimal(number)) => numbers::whole(*number),
        (FieldType::Decimal, Value::Integer(number)) => Ok(tokenway_script::Decimal::from(*number).into()),
        _ => Err(Unreadable::expected(kind)),
    }
}

fn read_text(kind: FieldType, text: &str) -> Result<Value, Unreadable> {
    match kind {
        FieldType::Text | FieldType::User | FieldType::Choice => Ok(text.into()),
        FieldType::Integer | FieldType::Decimal => numbers::read(kind, &plain(text)),
        FieldType::Boolean => read_boolean(text).map(Value::Bool).ok_or_else(|| Unreadable::expected(kind)),
        FieldType::Date => dates::read_date(&plain(text)).map(|date| date.to_string().into()),
        FieldType::Datetime => dates::read_datetime(&plain(text)).map(|time| time.to_string().into()),
        FieldType::List => Ok(read_list(text)),
        FieldType::File if !text.starts_with('{') => Ok(text.into()),
        FieldType::Record | FieldType::File => match Value::from_json(text) {
            Ok(map @ Value::Map(_)) => Ok(map),
            _ => Err(Unreadable::expected(kind)),
        },
    }
}

fn read_boolean(text: &str) -> Option<bool> {
    match folded(text).as_str() {
        "yes" | "y" | "true" | "да" | "是" => Some(true),
        "no" | "n" | "false" | "нет" | "否" => Some(false),
        _ => None,
    }
}

fn read_list(text: &str) -> Value {
    if text.starts_with('[')
        && let Ok(list) = Value::from_json(text)
    {
        return list;
    }
    text.split([',', '，', '、', '،', '\n']).map(trim).filter(|item| !item.is_empty()).collect()
}

/// Finds the option that a value means: the exact one, else the only one whose value or label it spells.
pub fn read_choice<'a>(value: &Value, options: impl Iterator<Item = (&'a Value, &'a str)> + Clone) -> Option<Value> {
    if let Some((exact, _)) = options.clone().find(|(option, _)| *option == value) {
        return Some(exact.clone());
    }
    if !is_scalar(value) {
        return None;
    }
    let text = value.to_string();
    let typed = trim(&text);
    let (loose, number, boolean) = (folded(typed), read_text(FieldType::Decimal, typed).ok(), read_boolean(typed));
    let spells = |option: &Value| match option {
        Value::Text(option) => folded(option) == loose,
        Value::Bool(option) => boolean == Some(*option),
        _ => number.as_ref() == Some(option),
    };
    // From the strictest reading to the loosest, so that options which differ only in case can be told apart.
    type Reading<'a> = &'a dyn Fn(&Value, &str) -> bool;
    let readings: [Reading; 4] = [
        &|option, _| option.as_str() == Some(typed),
        &|option, _| spells(option),
        &|_, label| label == typed,
        &|_, label| folded(label) == loose,
    ];
    for fits in readings {
        let mut fitting = options.clone().filter(|(option, label)| fits(option, label)).map(|(option, _)| option);
        if let Some(first) = fitting.next() {
            return fitting.all(|other| other == first).then(|| first.clone());
        }
    }
    None
}

fn is_scalar(value: &Value) -> bool {
    matches!(value, Value::Text(_) | Value::Bool(_) | Value::Integer(_) | Value::Decimal(_))
}

/// Orders two values that have been read as this kind; `None` for kinds that have no order.
pub fn compare(kind: FieldType, a: &Value, b: &Value) -> Option<Ordering> {
    // Not as text: a fraction of a second would sort before the `Z` of the whole second.
    let moment = |value: &Value| value.as_str()?.parse::<Timestamp>().ok();
    match kind {
        FieldType::Integer | FieldType::Decimal => Some(a.as_decimal()?.cmp(&b.as_decimal()?)),
        FieldType::Date => Some(a.as_str()?.cmp(b.as_str()?)),
        FieldType::Datetime => Some(moment(a)?.cmp(&moment(b)?)),
        _ => None,
    }
}

/// Whether text has the shape of an email address or of an `http` or `https` address, in any script.
pub fn has_format(format: TextFormat, text: &str) -> bool {
    const LABEL: &str = r"[\p{L}\p{N}](?:[\p{L}\p{M}\p{N}_-]*[\p{L}\p{M}\p{N}])?";
    const WORD: &str = r#"[^\s\p{Cc}@.,;:<>()\[\]\\"]+"#;
    static EMAIL: LazyLock<Regex> = LazyLock::new(|| pattern(&format!(r"{WORD}(?:\.{WORD})*@{LABEL}(?:\.{LABEL})+")));
    static URL: LazyLock<Regex> = LazyLock::new(|| {
        let host = format!(r"(?:{LABEL}(?:\.{LABEL})*\.?|\[[0-9A-Fa-f:.]+\])");
        pattern(&format!(r"(?i:https?)://(?:[^\s\p{{Cc}}/?#@]+@)?{host}(?::[0-9]{{1,5}})?(?:[/?#][^\s\p{{Cc}}]*)?"))
    });
    match format {
        TextFormat::Email => EMAIL.is_match(text),
        TextFormat::Url => URL.is_match(text),
    }
}

/// One of this module's own patterns, for a whole text.
fn pattern(source: &str) -> Regex {
    Regex::new(&format!("^(?:{source})$")).expect("the pattern is a constant that the tests use")
}

/// Marks without width, which come along when text is pasted.
fn is_invisible(c: char) -> bool {
    matches!(c, '\u{200b}' | '\u{200e}' | '\u{200f}' | '\u{202a}'..='\u{202e}' | '\u{2060}' | '\u{2066}'..='\u{2069}' | '\u{feff}')
}

fn trim(text: &str) -> &str {
    text.trim_matches(|c: char| c.is_whitespace() || is_invisible(c))
}

/// The text with other keyboards' digits, signs and spaces replaced by those of ASCII.
fn plain(text: &str) -> String {
    // Arabic, Persian, Devanagari, Bengali and Thai.
    const ZEROS: [u32; 5] = [0x660, 0x6f0, 0x966, 0x9e6, 0xe50];
    const FULL_WIDTH_OFFSET: u32 = '！' as u32 - '!' as u32;
    let ascii = |c: char| match c {
        '！'..='～' => char::from_u32(c as u32 - FULL_WIDTH_OFFSET).unwrap_or(c),
        '\u{2212}' | '\u{2010}'..='\u{2013}' => '-',
        '\u{66b}' | '。' => '.',
        '\u{66c}' | '’' => '\'',
        _ if c.is_whitespace() => ' ',
        _ => ZEROS.iter().find_map(|zero| char::from_digit((c as u32).checked_sub(*zero)?, 10)).unwrap_or(c),
    };
    text.chars().filter(|c| !is_invisible(*c)).map(ascii).collect()
}

/// The text without the differences that people do not mean: case, width and runs of spaces.
fn folded(text: &str) -> String {
    // Through upper case, so that ß meets SS.
    plain(text).split_whitespace().collect::<Vec<_>>().join(" ").to_uppercase().to_lowercase()
}

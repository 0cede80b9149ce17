//! A scalar keeps its text as written, and becomes a value only where a value is expected.

use std::num::ParseIntError;
use std::str::CharIndices;
use std::sync::Arc;

use tokenway_script::{InexactNumber, Value, parse_number};

use super::Node;
use crate::report::shown;
use crate::{Source, Span};

#[derive(Debug, Clone)]
pub struct Scalar {
    pub(super) text: Arc<str>,
    pub(super) style: Style,
    /// Whether it may mean null, a boolean or a number.
    pub(super) typed: bool,
}

/// What is written as a number, but cannot be held as one.
#[derive(Debug, thiserror::Error)]
pub enum NumberError {
    #[error(transparent)]
    Inexact(#[from] InexactNumber),
    #[error("{} does not fit a 64-bit integer", shown(.written))]
    TooLarge { written: String, source: ParseIntError },
    #[error("{} is not an exact number", shown(.0))]
    NotFinite(String),
}

/// How the text under a node's span spells the scalar.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(super) enum Style {
    Plain,
    SingleQuoted,
    DoubleQuoted,
    Block,
    /// Not read from YAML: the span may hold anything.
    Built,
    /// Stands for the anchor of this number until aliases are expanded.
    Alias(u32),
}

impl Scalar {
    pub fn text(&self) -> &str {
        &self.text
    }

    pub fn is_null(&self) -> bool {
        self.typed && matches!(&*self.text, "" | "~" | "null" | "Null" | "NULL")
    }

    pub(crate) fn as_bool(&self) -> Option<bool> {
        match &*self.text {
            "true" | "True" | "TRUE" => Some(true),
            "false" | "False" | "FALSE" => Some(false),
            _ => None,
        }
    }

    pub(super) fn is_text(&self) -> bool {
        matches!(self.to_value(), Ok(Value::Text(_)))
    }

    pub(super) fn to_value(&self) -> Result<Value, NumberError> {
        if self.is_null() {
            Ok(Value::Null)
        } else if !self.typed {
            Ok(Value::Text(self.text.clone()))
        } else if let Some(truth) = self.as_bool() {
            Ok(Value::Bool(truth))
        } else {
            number(&self.text).unwrap_or_else(|| Ok(Value::Text(self.text.clone())))
        }
    }
}

/// YAML 1.2's numbers, except that one with leading zeros is a code such as `007`, and so is text.
fn number(text: &str) -> Option<Result<Value, NumberError>> {
    for (prefix, radix) in [("0x", 16), ("0o", 8)] {
        let Some(digits) = text.strip_prefix(prefix) else { continue };
        if digits.is_empty() || !digits.chars().all(|digit| digit.is_digit(radix)) {
            return None;
        }
        let too_large = |source| NumberError::TooLarge { written: text.to_owned(), source };
        return Some(i64::from_str_radix(digits, radix).map(Value::Integer).map_err(too_large));
    }
    let unsigned = text.strip_prefix(['+', '-']).unwrap_or(text);
    let sign = if text.starts_with('-') { "-" } else { "" };
    let parsed = match unsigned.as_bytes() {
        b".inf" | b".Inf" | b".INF" | b".nan" | b".NaN" | b".NAN" => {
            return Some(Err(NumberError::NotFinite(text.to_owned())));
        }
        [b'0', b'0'..=b'9', ..] => return None,
        [b'.', b'0'..=b'9', ..] => parse_number(&format!("{sign}0{unsigned}"))?,
        [b'0'..=b'9', ..] => parse_number(text.strip_prefix('+').unwrap_or(text))?,
        _ => return None,
    };
    Some(parsed.map_err(NumberError::from))
}

impl Node {
    /// Where in the file `length` bytes at `offset` of this scalar's text were written.
    pub fn span_within(&self, source: &Source, offset: usize, length: usize) -> Span {
        let Some(scalar) = self.as_scalar() else { return self.span };
        let (text, written) = (scalar.text(), source.slice(self.span));
        let found = match scalar.style {
            _ if written == text => Some(offset.min(text.len())),
            Style::Built | Style::Alias(_) => written.find(text).map(|start| start + offset.min(text.len())),
            style => align(text, offset, written, style),
        };
        found.map_or(self.span, |at| Span::new(self.span.start + at, self.span.start + at + length))
    }
}

fn is_space(character: char) -> bool {
    matches!(character, ' ' | '\t' | '\n')
}

/// Folding and indentation only ever change white space, so the other characters pair off in order.
fn align(text: &str, offset: usize, written: &str, style: Style) -> Option<usize> {
    let offset = offset.min(text.len());
    let mut before = text.get(..offset)?.chars().filter(|&character| !is_space(character)).count();
    let on_character = text[offset..].starts_with(|character| !is_space(character));
    let body = match style {
        Style::Block => written.find('\n')? + 1,
        Style::SingleQuoted | Style::DoubleQuoted => 1,
        _ => 0,
    };
    let mut characters = written.get(body..)?.char_indices();
    while before > 0 || on_character {
        let (at, mut character) = characters.next()?;
        match (style, character) {
            (Style::SingleQuoted, '\'') => character = characters.next()?.1,
            (Style::DoubleQuoted, '\\') => character = unescape(&mut characters)?,
            _ => {}
        }
        if !is_space(character) {
            if before == 0 {
                return Some(body + at);
            }
            before -= 1;
        }
    }
    Some(body + characters.offset())
}

/// Steps over an escape, and gives a character that is white space exactly if the escaped one is.
fn unescape(characters: &mut CharIndices) -> Option<char> {
    let digits = match characters.next()?.1 {
        'n' | 't' => return Some(' '),
        'x' => 2,
        'u' => 4,
        'U' => 8,
        other => return Some(other),
    };
    let code = characters.take(digits).try_fold(0, |code, (_, digit)| Some(code << 4 | digit.to_digit(16)?))?;
    char::from_u32(code)
}

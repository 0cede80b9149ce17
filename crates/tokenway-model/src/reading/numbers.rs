//! Numbers written with either decimal mark, and with or without grouped thousands.

use tokenway_script::{Decimal, Value};

use super::Unreadable;
use crate::FieldType;

/// Reads ASCII text as an integer or a decimal.
pub(super) fn read(kind: FieldType, text: &str) -> Result<Value, Unreadable> {
    let (sign, digits) = match text.strip_prefix('-') {
        Some(rest) => ("-", rest),
        None => ("", text.strip_prefix('+').unwrap_or(text)),
    };
    let digits = digits.trim_start();
    let (whole_part, fraction) = match (kind, doubtful_mark(digits)) {
        (FieldType::Integer, Some(',')) => (digits, ""),
        (FieldType::Integer, Some(_)) => {
            return Err(Unreadable::ambiguous("the point may mark thousands or a fraction; write it without one"));
        }
        (_, Some(',')) => {
            return Err(Unreadable::ambiguous(
                "the comma may mark thousands or a fraction; leave it out for thousands, or use a point for a fraction",
            ));
        }
        _ => split_at_decimal_mark(digits),
    };
    let whole_part = ungrouped(whole_part)
        .filter(|whole_part| all_digits(fraction) && !(whole_part.is_empty() && fraction.is_empty()))
        .ok_or_else(|| Unreadable::expected(kind))?;
    let point = if fraction.is_empty() { "" } else { "." };
    let number = Decimal::from_str_exact(&format!("{sign}0{}{point}{fraction}", whole_part.trim_start_matches('0')));
    match (kind, number) {
        (FieldType::Integer, Ok(number)) => whole(number),
        (_, Ok(number)) => Ok(number.into()),
        (_, Err(_)) => Err(Unreadable::wrong("has more digits than a number can hold")),
    }
}

/// A decimal as an integer, if nothing is lost.
pub(super) fn whole(number: Decimal) -> Result<Value, Unreadable> {
    if !number.fract().is_zero() {
        return Err(Unreadable::expected(FieldType::Integer));
    }
    i64::try_from(number)
        .map(Value::Integer)
        .map_err(|_| Unreadable::wrong(format!("must be a whole number from {} to {}", i64::MIN, i64::MAX)))
}

/// The one mark in text such as `1,234`, which could as well group thousands as begin a fraction.
fn doubtful_mark(text: &str) -> Option<char> {
    let mark = if text.contains(',') { ',' } else { '.' };
    let (before, after) = text.split_once(mark)?;
    (is_first_group(before) && after.len() == 3 && all_digits(after)).then_some(mark)
}

/// The last point or comma begins the fraction, unless it is repeated and so groups thousands.
fn split_at_decimal_mark(text: &str) -> (&str, &str) {
    match text.rmatch_indices(['.', ',']).next() {
        Some((at, mark)) if !text[..at].contains(mark) => (&text[..at], &text[at + 1..]),
        _ => (text, ""),
    }
}

/// The digits alone, if they are grouped as thousands are: so `12 34` is not taken for one number.
fn ungrouped(text: &str) -> Option<String> {
    let Some(mark) = text.chars().find(|c| !c.is_ascii_digit()) else { return Some(text.to_owned()) };
    let groups: Vec<&str> = text.split(mark).collect();
    let [first, middle @ .., last] = groups.as_slice() else { return None };
    let middle_is = |length| middle.iter().all(|group| group.len() == length);
    let indian = mark == ',' && first.len() <= 2 && middle_is(2);
    let grouped = matches!(mark, ' ' | ',' | '.' | '\'')
        && groups.iter().all(|group| all_digits(group))
        && is_first_group(first)
        && (middle_is(3) || indian)
        && last.len() == 3;
    grouped.then(|| groups.concat())
}

fn is_first_group(text: &str) -> bool {
    (1..=3).contains(&text.len()) && all_digits(text) && !text.starts_with('0')
}

fn all_digits(text: &str) -> bool {
    text.bytes().all(|byte| byte.is_ascii_digit())
}

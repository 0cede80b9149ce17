//! Numbers read from text without losing a digit.

use rust_decimal::Decimal;

use crate::Value;
use crate::text::excerpt;

/// A number that cannot be held exactly.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("the number {0} cannot be held exactly: a number has at most 28 digits")]
pub struct InexactNumber(String);

/// Reads a number written as in JSON. `None` if the text is no such number, and an error if it cannot be held exactly.
/// A whole number too large for an integer becomes a decimal.
pub fn parse_number(text: &str) -> Option<Result<Value, InexactNumber>> {
    let unsigned = text.strip_prefix('-').unwrap_or(text);
    let (mantissa, exponent) = split(unsigned, &['e', 'E']);
    let (whole, fraction) = split(mantissa, &['.']);
    let well_formed = is_digits(whole)
        && (whole == "0" || !whole.starts_with('0'))
        && fraction.is_none_or(is_digits)
        && exponent.is_none_or(|exponent| is_digits(exponent.strip_prefix(['+', '-']).unwrap_or(exponent)));
    if !well_formed {
        return None;
    }
    if let Ok(integer) = text.parse() {
        return Some(Ok(Value::Integer(integer)));
    }
    let decimal = exact_decimal(text.starts_with('-'), whole, fraction.unwrap_or(""), exponent.unwrap_or("0"));
    Some(decimal.map(Value::from).ok_or_else(|| InexactNumber(excerpt(text))))
}

fn split<'a>(text: &'a str, at: &[char]) -> (&'a str, Option<&'a str>) {
    text.split_once(at).map_or((text, None), |(before, after)| (before, Some(after)))
}

fn is_digits(text: &str) -> bool {
    !text.is_empty() && text.bytes().all(|byte| byte.is_ascii_digit())
}

fn exact_decimal(negative: bool, whole: &str, fraction: &str, exponent: &str) -> Option<Decimal> {
    let digits = [whole, fraction].concat();
    let written_scale = fraction.len() as i64 - i64::from(exponent.parse::<i32>().ok()?);
    let significant = digits.trim_end_matches('0');
    let mut decimal = Decimal::ZERO;
    if !significant.is_empty() {
        let scale = written_scale - (digits.len() - significant.len()) as i64;
        let zeros = 10_i128.checked_pow(u32::try_from((-scale).max(0)).ok()?)?;
        let mantissa = significant.parse::<i128>().ok()?.checked_mul(zeros)?;
        let signed = if negative { -mantissa } else { mantissa };
        decimal = Decimal::try_from_i128_with_scale(signed, u32::try_from(scale.max(0)).ok()?).ok()?;
    }
    // Zeros at the end carry no value, so as many are kept as fit.
    decimal.rescale(written_scale.clamp(0, Decimal::MAX_SCALE.into()) as u32);
    Some(decimal)
}

/// `2.0` as `2`. JSON needs the `.0` to keep a whole decimal a decimal, so the two must behave alike, or an instance
/// would show other texts after being stored than before.
pub(crate) fn plain(decimal: Decimal) -> Decimal {
    if decimal.scale() == 1 { decimal.normalize() } else { decimal }
}

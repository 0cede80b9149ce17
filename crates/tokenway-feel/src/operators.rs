//! Equality, order, arithmetic and the logic of three values. `None` is FEEL's null.

use std::cmp::Ordering;

use jiff::SignedDuration;
use rust_decimal::MathematicalOps;
use rust_decimal::prelude::ToPrimitive;
use tokenway_script::{Decimal, Fault};

use crate::temporal::{distance, moved};
use crate::{Comparison, Datum, Operator};

const NANOS: i128 = 1_000_000_000;

pub(crate) fn all(answers: impl IntoIterator<Item = Option<bool>>) -> Option<bool> {
    any(answers.into_iter().map(|answer| answer.map(|truth| !truth))).map(|truth| !truth)
}

pub(crate) fn any(answers: impl IntoIterator<Item = Option<bool>>) -> Option<bool> {
    let mut result = Some(false);
    for answer in answers {
        match answer {
            Some(true) => return Some(true),
            Some(false) => {}
            None => result = None,
        }
    }
    result
}

/// Anything can be compared with null, but not with a value of another type.
pub fn equal(a: &Datum, b: &Datum) -> Option<bool> {
    match (a, b) {
        (Datum::Null, other) | (other, Datum::Null) => Some(other.is_null()),
        (Datum::Bool(a), Datum::Bool(b)) => Some(a == b),
        (Datum::List(a), Datum::List(b)) => Some(a.len() == b.len() && a.iter().zip(&**b).all(|(a, b)| same(a, b))),
        (Datum::Context(entries), Datum::Context(others)) => {
            if entries.len() != others.len() {
                return Some(false);
            }
            let (mut entries, mut others) = (Vec::from_iter(&**entries), Vec::from_iter(&**others));
            entries.sort_by_key(|(key, _)| key);
            others.sort_by_key(|(key, _)| key);
            all(entries.iter().zip(others).map(|(a, b)| if a.0 == b.0 { equal(&a.1, &b.1) } else { Some(false) }))
        }
        (Datum::Range(a), Datum::Range(b)) => {
            Some(a.len() == b.len() && a.iter().zip(&**b).all(|(a, b)| a.0 == b.0 && same(&a.1, &b.1)))
        }
        _ => compare(a, b).map(Ordering::is_eq),
    }
}

pub(crate) fn same(a: &Datum, b: &Datum) -> bool {
    equal(a, b) == Some(true)
}

pub fn compare(a: &Datum, b: &Datum) -> Option<Ordering> {
    match (a, b) {
        (Datum::Number(a), Datum::Number(b)) => Some(a.cmp(b)),
        (Datum::Text(a), Datum::Text(b)) => Some(a.cmp(b)),
        (Datum::Duration(a), Datum::Duration(b)) => Some(a.cmp(b)),
        (Datum::Months(a), Datum::Months(b)) => Some(a.cmp(b)),
        _ if a.kind() == b.kind() => Some(distance(a, b)?.cmp(&SignedDuration::ZERO)),
        _ => None,
    }
}

impl Comparison {
    pub fn symbol(self) -> &'static str {
        match self {
            Comparison::Equal => "=",
            Comparison::NotEqual => "!=",
            Comparison::Less => "<",
            Comparison::AtMost => "<=",
            Comparison::Greater => ">",
            Comparison::AtLeast => ">=",
        }
    }

    pub fn holds(self, a: &Datum, b: &Datum) -> Option<bool> {
        match self {
            Comparison::Equal => equal(a, b),
            Comparison::NotEqual => equal(a, b).map(|is_equal| !is_equal),
            Comparison::Less => compare(a, b).map(Ordering::is_lt),
            Comparison::AtMost => compare(a, b).map(Ordering::is_le),
            Comparison::Greater => compare(a, b).map(Ordering::is_gt),
            Comparison::AtLeast => compare(a, b).map(Ordering::is_ge),
        }
    }
}

pub(crate) fn within(value: &Datum, bounds: &[(Comparison, Datum)]) -> Option<bool> {
    bounds.iter().try_fold(true, |so_far, (comparison, end)| Some(comparison.holds(value, end)? && so_far))
}

/// FEEL's numbers reach further than ours, so null would be a wrong answer.
pub(crate) fn held(number: Option<Decimal>) -> Result<Decimal, Fault> {
    number.ok_or_else(|| Fault::Failed("a number does not fit in 28 digits".to_owned()))
}

pub(crate) fn negate(value: &Datum) -> Datum {
    match value {
        Datum::Number(number) => Datum::Number(-*number),
        Datum::Duration(duration) => duration.checked_neg().map(Datum::Duration).into(),
        Datum::Months(months) => months.checked_neg().map(Datum::Months).into(),
        _ => Datum::Null,
    }
}

pub(crate) fn calculate(a: &Datum, operator: Operator, b: &Datum) -> Result<Datum, Fault> {
    use Datum::{Duration, Months, Number, Text};
    Ok(match (a, operator, b) {
        (Number(a), _, Number(b)) => return numbers(*a, operator, *b),
        (Text(a), Operator::Add, Text(b)) => format!("{a}{b}").into(),
        (Duration(a), Operator::Add, Duration(b)) => a.checked_add(*b).map(Duration).into(),
        (Months(a), Operator::Add, Months(b)) => a.checked_add(*b).map(Months).into(),
        (_, Operator::Add, _) => moved(a, b).or_else(|| moved(b, a)).into(),
        (_, Operator::Subtract, Duration(_) | Months(_)) => return calculate(a, Operator::Add, &negate(b)),
        (_, Operator::Subtract, _) => distance(a, b).map(Duration).into(),
        (Number(_), Operator::Multiply, Duration(_) | Months(_)) => return calculate(b, operator, a),
        (Duration(_) | Months(_), Operator::Multiply | Operator::Divide, Number(factor)) => {
            let Number(length) = numbers(length(a)?, operator, *factor)? else { return Ok(Datum::Null) };
            with_length(a, length).into()
        }
        (Duration(_), Operator::Divide, Duration(_)) | (Months(_), Operator::Divide, Months(_)) => {
            return numbers(length(a)?, operator, length(b)?);
        }
        _ => Datum::Null,
    })
}

/// Of a duration, in its smallest unit.
fn length(duration: &Datum) -> Result<Decimal, Fault> {
    held(match duration {
        Datum::Duration(duration) => Decimal::try_from_i128_with_scale(duration.as_nanos(), 0).ok(),
        Datum::Months(months) => Some((*months).into()),
        _ => None,
    })
}

fn with_length(like: &Datum, length: Decimal) -> Option<Datum> {
    if let Datum::Months(_) = like {
        return length.trunc().to_i64().map(Datum::Months);
    }
    let nanos = length.trunc().to_i128()?;
    Some(Datum::Duration(SignedDuration::new((nanos / NANOS).try_into().ok()?, (nanos % NANOS) as i32)))
}

fn numbers(a: Decimal, operator: Operator, b: Decimal) -> Result<Datum, Fault> {
    let result = match operator {
        Operator::Add => a.checked_add(b),
        Operator::Subtract => a.checked_sub(b),
        Operator::Multiply => a.checked_mul(b),
        Operator::Divide if b.is_zero() => return Ok(Datum::Null),
        Operator::Divide => a.checked_div(b),
        Operator::Power if a.is_zero() && b < Decimal::ZERO => return Ok(Datum::Null),
        Operator::Power if b.fract().is_zero() => b.to_i64().and_then(|exponent| power(a, exponent)),
        Operator::Power if a < Decimal::ZERO => return Ok(Datum::Null),
        Operator::Power if a.is_zero() => Some(a),
        Operator::Power if b == Decimal::new(5, 1) => square_root(a),
        Operator::Power => a.checked_ln().and_then(|log| log.checked_mul(b)).and_then(exponential),
    };
    held(result).map(Datum::Number)
}

/// By squaring.
fn power(mut base: Decimal, exponent: i64) -> Option<Decimal> {
    let (mut result, mut left) = (Decimal::ONE, exponent.unsigned_abs());
    while left > 0 {
        if left % 2 == 1 {
            result = result.checked_mul(base)?;
        }
        left /= 2;
        if left > 0 {
            base = base.checked_mul(base)?;
        }
    }
    if exponent < 0 { Decimal::ONE.checked_div(result) } else { Some(result) }
}

/// The series runs only on the fraction, where it keeps every digit.
pub(crate) fn exponential(number: Decimal) -> Option<Decimal> {
    let (mut sum, mut term) = (Decimal::ONE, Decimal::ONE);
    for step in 1..30 {
        term = term * number.fract() / Decimal::from(step);
        sum += term;
    }
    power(Decimal::E, number.trunc().to_i64()?)?.checked_mul(sum)
}

/// By Newton's method, from above, until it gets no smaller.
pub(crate) fn square_root(number: Decimal) -> Option<Decimal> {
    if number <= Decimal::ZERO {
        return number.is_zero().then_some(Decimal::ZERO);
    }
    let mut root = number / Decimal::TWO + Decimal::ONE;
    loop {
        let next = root.checked_add(number.checked_div(root)?)? / Decimal::TWO;
        if next >= root {
            return Some(root);
        }
        root = next;
    }
}

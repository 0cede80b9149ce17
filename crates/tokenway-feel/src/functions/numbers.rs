//! Functions of numbers, and of lists of them.

use rust_decimal::{MathematicalOps, RoundingStrategy};
use tokenway_script::{Decimal, Fault};

use super::Outcome;
use super::lists::spread;
use crate::Datum::{self, Duration, Months, Null, Number};
use crate::Evaluator;
use crate::operators::{exponential, held, square_root};

pub(super) const SIGNATURES: &str = "decimal(n, scale); floor(n, scale?); ceiling(n, scale?); round up(n, scale?);
    round down(n, scale?); round half up(n, scale?); round half down(n, scale?); abs(n);
    modulo(dividend, divisor); sqrt(number); log(number); exp(number); odd(number); even(number);
    sum(list...); product(list...); mean(list...); median(list...); stddev(list...); mode(list...)";

pub(super) fn run(_: &mut Evaluator, name: &str, arguments: &[Datum]) -> Outcome {
    if let Some(strategy) = rounding(name) {
        return match arguments {
            [Number(number)] => round(*number, Decimal::ZERO, strategy),
            [Number(number), Number(scale)] => round(*number, scale.trunc(), strategy),
            _ => Ok(Null),
        };
    }
    Ok(match (name, arguments) {
        ("abs", [Number(number)]) => number.abs().into(),
        ("abs", [Months(months)]) => months.checked_abs().map(Months).into(),
        ("abs", [Duration(duration)]) if duration.is_negative() => duration.checked_neg().map(Duration).into(),
        ("abs", [Duration(duration)]) => Duration(*duration),
        ("modulo", [Number(a), Number(b)]) if !b.is_zero() => {
            let rest = held(a.checked_rem(*b))?;
            // It has the divisor's sign.
            Number(if !rest.is_zero() && rest.is_sign_negative() != b.is_sign_negative() { rest + b } else { rest })
        }
        ("sqrt", [Number(number)]) => square_root(*number).into(),
        ("log", [Number(number)]) => number.checked_ln().into(),
        ("exp", [Number(number)]) => held(exponential(*number))?.into(),
        ("odd" | "even", [Number(number)]) if number.fract().is_zero() => {
            ((number % Decimal::TWO).is_zero() == (name == "even")).into()
        }
        ("sum" | "product" | "mean" | "median" | "stddev" | "mode", _) => {
            let number = |item: &Datum| if let Number(number) = item { Some(*number) } else { None };
            match spread(arguments).iter().map(number).collect() {
                Some(numbers) => statistic(name, numbers)?,
                None => Null,
            }
        }
        _ => Null,
    })
}

fn rounding(name: &str) -> Option<RoundingStrategy> {
    Some(match name {
        "decimal" => RoundingStrategy::MidpointNearestEven,
        "floor" => RoundingStrategy::ToNegativeInfinity,
        "ceiling" => RoundingStrategy::ToPositiveInfinity,
        "round up" => RoundingStrategy::AwayFromZero,
        "round down" => RoundingStrategy::ToZero,
        "round half up" => RoundingStrategy::MidpointAwayFromZero,
        "round half down" => RoundingStrategy::MidpointTowardZero,
        _ => return None,
    })
}

fn round(number: Decimal, scale: Decimal, strategy: RoundingStrategy) -> Outcome {
    // The scales that DMN allows.
    let Ok(scale @ -6111..=6176) = i64::try_from(scale) else { return Ok(Null) };
    if scale >= 0 {
        return Ok(number.round_dp_with_strategy(scale as u32, strategy).into());
    }
    let unit = held(Decimal::TEN.checked_powi(-scale))?;
    Ok(held((number / unit).round_dp_with_strategy(0, strategy).checked_mul(unit))?.into())
}

fn sum(numbers: &[Decimal]) -> Result<Decimal, Fault> {
    held(numbers.iter().try_fold(Decimal::ZERO, |sum, number| sum.checked_add(*number)))
}

fn statistic(name: &str, mut numbers: Vec<Decimal>) -> Outcome {
    numbers.sort();
    let count = numbers.len();
    Ok(match name {
        "mode" => {
            let runs = numbers.chunk_by(Decimal::eq);
            let longest = runs.clone().map(<[_]>::len).max();
            runs.filter(|run| Some(run.len()) == longest).map(|run| run[0]).collect()
        }
        _ if count == 0 => Null,
        "sum" => sum(&numbers)?.into(),
        "product" => held(numbers.iter().try_fold(Decimal::ONE, |all, number| all.checked_mul(*number)))?.into(),
        "mean" => Number(sum(&numbers)? / Decimal::from(count)),
        "median" => Number(sum(&[numbers[(count - 1) / 2], numbers[count / 2]])? / Decimal::TWO),
        _ if count == 1 => Null,
        _ => {
            let mean = sum(&numbers)? / Decimal::from(count);
            let square = |number: &Decimal| held(number.checked_sub(mean).and_then(|it| it.checked_mul(it)));
            let squares = numbers.iter().map(square).collect::<Result<Vec<_>, _>>()?;
            square_root(sum(&squares)? / Decimal::from(count - 1)).into()
        }
    })
}

//! `+` and `-` on text. Rhai joins and removes, so where arithmetic was meant it would give a wrong text:
//! `"2026-01-09" + 1` is `"2026-01-091"`, and `"10" - "3"` is `"10"`. Those are errors here.

use rhai::{Dynamic, Engine, ImmutableString, NativeCallContext};
use rust_decimal::Decimal;

use super::explain::kind_of;
use super::guards::{PERIOD, SUBTRAHEND, SUBTRAHEND_OF_ASSIGNMENT};
use super::{Outcome, failure};
use crate::Value;
use crate::time::is_date_or_time;

/// Text on the right of a `-`. Rhai's quick path passes over our overloads unless an operand has a type of ours.
#[derive(Clone)]
struct Subtrahend(ImmutableString);

/// A period that is written out on the right of a `+`, as in `now() + "2h"`.
#[derive(Clone)]
struct WrittenPeriod(ImmutableString);

pub(super) fn register(engine: &mut Engine) {
    register_with_numbers::<i64>(engine, Value::Integer);
    register_with_numbers::<Decimal>(engine, Value::Decimal);
    for guard in [SUBTRAHEND, SUBTRAHEND_OF_ASSIGNMENT] {
        engine.register_fn(guard, |(): (), number: i64| number);
        engine.register_fn(guard, |(): (), value: Dynamic| mark_text(value));
    }
    engine.register_fn("-", subtract_text);
    engine.register_fn(PERIOD, |(): (), text: ImmutableString| WrittenPeriod(text));
    engine.register_fn("+", add_period_to_text).register_fn("+", add_period_to_other);
}

fn register_with_numbers<N: Clone + Send + Sync + 'static>(engine: &mut Engine, value: fn(N) -> Value) {
    engine.register_fn("+", move |text: &str, number: N| -> Outcome<String> {
        refuse_date(text, "add a number to")?;
        Ok(format!("{text}{}", value(number)))
    });
    engine.register_fn("+", move |number: N, text: &str| -> Outcome<String> {
        refuse_date(text, "add a number to")?;
        Ok(format!("{}{text}", value(number)))
    });
    engine.register_fn("+=", move |text: &mut ImmutableString, number: N| -> Outcome<()> {
        refuse_date(text, "add a number to")?;
        *text += value(number).to_string();
        Ok(())
    });
    engine.register_fn("-", move |text: &str, number: N| -> Outcome<()> {
        refuse_date(text, "subtract a number from")?;
        failure(format!("`-` cannot be used with text and {}", value(number).kind()))
    });
}

fn refuse_date(text: &str, action: &str) -> Outcome<()> {
    if is_date_or_time(text) {
        return failure(format!(
            "cannot {action} a date or time: dates and times are text, and have no arithmetic; use `add_days`, `add_time` or `days_between`"
        ));
    }
    Ok(())
}

fn add_period_to_text(text: &str, WrittenPeriod(period): WrittenPeriod) -> Outcome<String> {
    refuse_date(text, "add a period to")?;
    Ok(format!("{text}{period}"))
}

fn add_period_to_other(context: NativeCallContext, left: Dynamic, period: WrittenPeriod) -> Outcome<Dynamic> {
    context.call_native_fn("+", (left, period.0))
}

fn mark_text(value: Dynamic) -> Dynamic {
    if value.is_string() || value.is_char() { Dynamic::from(Subtrahend(value.to_string().into())) } else { value }
}

/// Removing words or punctuation, as in `phone - " "`, stays as it is in Rhai.
fn subtract_text(left: Dynamic, Subtrahend(right): Subtrahend) -> Outcome<ImmutableString> {
    refuse_date(&right, "subtract")?;
    let Ok(text) = left.as_immutable_string_ref() else {
        return failure(format!("`-` cannot be used with {} and text", kind_of(&left)));
    };
    let has_digits = right.contains(char::is_numeric);
    let rest = text.replace(right.as_str(), "");
    if has_digits || rest.len() == text.len() {
        refuse_date(&text, "subtract from")?;
    }
    if has_digits {
        return failure(
            "cannot subtract text that holds digits; `parse_int` and `parse_decimal` turn text into a number, \
             and `replace` removes a part of it",
        );
    }
    Ok(rest.into())
}

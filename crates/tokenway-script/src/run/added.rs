//! The functions that the process format adds to Rhai, and those that must agree with its values and texts.

use rhai::{Array, Dynamic, Engine, ImmutableString, Map};
use rust_decimal::{Decimal, MathematicalOps};

use super::compare::number;
use super::convert::{Unfit, to_dynamic, to_value};
use super::explain::kind_of;
use super::guards::LATER_PREFIX;
use super::{Outcome, failure, watch};
use crate::text::excerpt;
use crate::{Fault, Host, Value, parse_number};

pub(super) fn register(engine: &mut Engine) {
    engine
        .register_fn("random", random)
        .register_fn("raise", raise)
        .register_fn("sum", sum)
        .register_fn(format!("{LATER_PREFIX}user"), user)
        .register_fn(format!("{LATER_PREFIX}members"), members)
        .register_fn("now", || watch::now().to_string())
        .register_fn("to_json", |map: Map| value_of(&map.into()).map(|value| value.to_json()))
        .register_fn("parse_decimal", parse_decimal)
        .register_fn("parse_float", parse_decimal)
        .register_fn("sin", |angle: Decimal| defined("sin", angle, angle.checked_sin()))
        .register_fn("cos", |angle: Decimal| defined("cos", angle, angle.checked_cos()))
        .register_fn("tan", |angle: Decimal| defined("tan", angle, angle.checked_tan()));
    // An amount may happen to be whole, and Rhai has these for decimals only.
    for name in ["floor", "ceiling", "int", "round"] {
        engine.register_fn(name, |whole: i64| whole).register_get(name, |whole: &mut i64| *whole);
    }
    for name in ["round", "round_up", "round_down", "round_half_up", "round_half_down"] {
        engine.register_fn(name, |whole: i64, digits: i64| match digits {
            0.. => Ok(whole),
            _ => failure(format!("cannot round to {digits} digits")),
        });
    }
    engine.register_fn("sqrt", |whole: i64| defined("sqrt", whole.into(), Decimal::from(whole).sqrt()));
    // Text is made in a script just as `${...}` makes it elsewhere.
    for name in ["to_string", "print"] {
        engine
            .register_fn(name, |decimal: Decimal| Value::Decimal(decimal).to_string())
            .register_fn(name, |list: Array| written(list.into(), Value::to_string))
            .register_fn(name, |map: Map| written(map.into(), Value::to_string));
    }
    for name in ["to_debug", "debug"] {
        engine
            .register_fn(name, |text: ImmutableString| written(text.into(), Value::to_json))
            .register_fn(name, |list: Array| written(list.into(), Value::to_json))
            .register_fn(name, |map: Map| written(map.into(), Value::to_json));
    }
}

/// Given an error, Rhai would write the value out itself, whatever its size. The run is stopped all the same.
fn written(dynamic: Dynamic, write: fn(&Value) -> String) -> String {
    value_of(&dynamic).as_ref().map(write).unwrap_or_default()
}

/// Stops the run if the value is not within the value limits.
pub(super) fn value_of(dynamic: &Dynamic) -> Outcome<Value> {
    let limits = watch::limits();
    to_value(dynamic, limits.value_bytes, limits.value_depth)
        .or_else(|unfit| watch::stop(Unfit::fault(unfit, "a value")))
}

fn only_in_scripts<T>(name: &str) -> Outcome<T> {
    watch::stop(Fault::Failed(format!("only a script can call `{name}`")))
}

fn random(low: i64, high: i64) -> Outcome<i64> {
    if low > high {
        return failure(format!("random({low}, {high}) has no number to give: the lower end comes first"));
    }
    let drawn = watch::with_chance(|chance| match &chance.source {
        None => Ok(chance.dice.throw(low, high)),
        Some(source) => Err(source.clone()),
    });
    let mishap = match drawn {
        None => return only_in_scripts("random"),
        Some(Ok(number)) => return Ok(number),
        Some(Err(source)) => match source(low, high) {
            Some(number) if (low..=high).contains(&number) => return Ok(number),
            Some(number) => format!("gave {number}"),
            None => "has run out".to_owned(),
        },
    };
    watch::stop(Fault::Failed(format!("the source of random numbers {mishap} at random({low}, {high})")))
}

fn raise(code: Dynamic) -> Outcome<()> {
    if watch::with_chance(|_| ()).is_none() {
        return only_in_scripts("raise");
    }
    match value_of(&code)? {
        Value::Text(code) if !code.trim().is_empty() => watch::stop(Fault::Raised(code.to_string())),
        Value::Integer(code) => watch::stop(Fault::Raised(code.to_string())),
        _ => watch::stop(Fault::Failed("`raise` needs an error code, such as raise(\"OUT_OF_STOCK\")".into())),
    }
}

/// Null gives null, so that `user(approver)?.name` works before there is an approver.
fn user(id: Dynamic) -> Outcome<Dynamic> {
    let id = match value_of(&id)? {
        Value::Null => return Ok(Dynamic::UNIT),
        Value::Text(id) => id,
        other => return failure(format!("`user` takes a user id, found {}", other.kind())),
    };
    ask_directory("user", |host| host.user(&id))
}

fn members(group: Dynamic) -> Outcome<Dynamic> {
    match value_of(&group)? {
        Value::Text(group) => ask_directory("members", |host| host.members(&group)),
        other => failure(format!("`members` takes a group's name, found {}", other.kind())),
    }
}

fn ask_directory(function: &str, ask: impl FnOnce(&dyn Host) -> Value) -> Outcome<Dynamic> {
    let Some(host) = watch::directory() else {
        return watch::stop(Fault::Failed(format!("`{function}` can be called only in an engine")));
    };
    let mut bytes = 0;
    let answer = to_dynamic(&ask(&*host), &mut bytes);
    watch::reserve(bytes)?;
    Ok(answer)
}

/// An integer unless one of the items is a decimal.
fn sum(list: &mut Array) -> Outcome<Dynamic> {
    let total = if list.iter().all(Dynamic::is_int) {
        list.iter().filter_map(|item| item.as_int().ok()).try_fold(0, i64::checked_add).map(Dynamic::from_int)
    } else if let Some((index, item)) = list.iter().enumerate().find(|(_, item)| number(item).is_none()) {
        return failure(format!("`sum` adds numbers, but found {} at index {index}", kind_of(item)));
    } else {
        list.iter().filter_map(number).try_fold(Decimal::ZERO, Decimal::checked_add).map(Dynamic::from_decimal)
    };
    total.map_or_else(|| failure("overflow in `sum`: the total is too large"), Ok)
}

/// Rhai's own rounds away the digits that do not fit.
fn parse_decimal(text: &str) -> Outcome<Decimal> {
    let text = text.trim();
    let decimal = match parse_number(text) {
        Some(number) => number.or_else(|error| failure(error.to_string()))?.as_decimal(),
        None => Decimal::from_str_exact(text).ok(),
    };
    decimal.map_or_else(|| failure(format!("`{}` is not a number", excerpt(text))), Ok)
}

fn defined(function: &str, argument: Decimal, result: Option<Decimal>) -> Outcome<Decimal> {
    result.map_or_else(|| failure(format!("{function}({argument}) cannot be worked out")), Ok)
}

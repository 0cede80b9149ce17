//! Operators on our own values. `None` stands for an error, or for a case that is left to Rhai.

use std::cmp::Ordering;

use super::Operator;
use crate::Value;
use crate::run::compare::text_order;
use crate::time::is_date_or_time;

/// Arithmetic on decimals is left to Rhai, which decides how many digits a result has.
pub(super) fn apply(operator: Operator, left: &Value, right: &Value) -> Option<Value> {
    let integers = |work: fn(i64, i64) -> Option<i64>| work(left.as_i64()?, right.as_i64()?).map(Value::Integer);
    let ordered = |holds: fn(Ordering) -> bool| order(left, right).map(holds).map(Value::Bool);
    match operator {
        Operator::Equal => equal(left, right).map(Value::Bool),
        Operator::NotEqual => equal(left, right).map(|same| Value::Bool(!same)),
        Operator::Less => ordered(Ordering::is_lt),
        Operator::LessOrEqual => ordered(Ordering::is_le),
        Operator::Greater => ordered(Ordering::is_gt),
        Operator::GreaterOrEqual => ordered(Ordering::is_ge),
        Operator::Add if left.as_str().is_some() || right.as_str().is_some() => join(left, right),
        Operator::Add => integers(i64::checked_add),
        Operator::Subtract => integers(i64::checked_sub),
        Operator::Multiply => integers(i64::checked_mul),
        Operator::Divide => integers(i64::checked_div),
        Operator::Remainder => integers(i64::checked_rem),
        Operator::In => contains(right, left).map(Value::Bool),
    }
}

fn order(left: &Value, right: &Value) -> Option<Ordering> {
    match (left, right) {
        (Value::Integer(left), Value::Integer(right)) => Some(left.cmp(right)),
        (Value::Text(left), Value::Text(right)) => Some(text_order(left, right)),
        _ => Some(left.as_decimal()?.cmp(&right.as_decimal()?)),
    }
}

fn equal(left: &Value, right: &Value) -> Option<bool> {
    match (left, right) {
        (Value::Null, other) | (other, Value::Null) => Some(other.is_null()),
        (Value::Bool(left), Value::Bool(right)) => Some(left == right),
        _ => order(left, right).map(Ordering::is_eq),
    }
}

/// Adding to a date may be an error.
fn join(left: &Value, right: &Value) -> Option<Value> {
    let is_plain = |value: &Value| match value {
        Value::Text(text) => !is_date_or_time(text),
        other => other.as_i64().is_some(),
    };
    if is_plain(left) && is_plain(right) { Some(format!("{left}{right}").into()) } else { None }
}

fn contains(collection: &Value, wanted: &Value) -> Option<bool> {
    match collection {
        Value::List(items) => {
            for item in items.iter() {
                if equal(wanted, item)? {
                    return Some(true);
                }
            }
            Some(false)
        }
        Value::Map(entries) => Some(entries.contains_key(wanted.as_str()?)),
        Value::Text(text) => Some(text.contains(wanted.as_str()?)),
        _ => None,
    }
}

pub(super) fn property_of(owner: &Value, name: &str, is_optional: bool) -> Option<Value> {
    match owner {
        Value::Map(entries) => entries.get(name).cloned(),
        Value::List(items) if name == "len" => Some(items.len().into()),
        Value::Null if is_optional => Some(Value::Null),
        _ => None,
    }
}

pub(super) fn item_of<'v>(owner: &'v Value, index: &Value) -> Option<&'v Value> {
    match owner {
        Value::List(items) => items.get(place_in(items, index.as_i64()?)?),
        Value::Map(entries) => entries.get(index.as_str()?),
        _ => None,
    }
}

/// A negative index counts from the end.
pub(super) fn place_in(items: &[Value], index: i64) -> Option<usize> {
    let from_start = if index < 0 { index.checked_add_unsigned(items.len() as u64)? } else { index };
    usize::try_from(from_start).ok()
}

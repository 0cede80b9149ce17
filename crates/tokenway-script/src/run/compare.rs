//! Comparing, searching and sorting, where values of different kinds are an error.
//!
//! Rhai's own comparisons answer `false` there, and its `sort` and `dedup` drop the errors of a closure.

use std::cmp::Ordering;

use rhai::{Array, Dynamic, Engine, FnPtr, ImmutableString, NativeCallContext, Token};
use rust_decimal::Decimal;

use super::explain::kind_of;
use super::{Outcome, failure, watch};
use crate::time::instant;

/// An operator of ours that the parser puts in the place of one of Rhai's. Rhai's quick path for arithmetic passes
/// over any overload of its own operators, so this is how comparisons are strict and arithmetic stays quick.
pub(crate) struct Comparison {
    pub replaces: Token,
    pub name: &'static str,
    holds: fn(Ordering) -> bool,
}

pub(crate) static COMPARISONS: [Comparison; 6] = [
    Comparison { replaces: Token::EqualsTo, name: "== ", holds: Ordering::is_eq },
    Comparison { replaces: Token::NotEqualsTo, name: "!= ", holds: Ordering::is_ne },
    Comparison { replaces: Token::LessThan, name: "< ", holds: Ordering::is_lt },
    Comparison { replaces: Token::LessThanEqualsTo, name: "<= ", holds: Ordering::is_le },
    Comparison { replaces: Token::GreaterThan, name: "> ", holds: Ordering::is_gt },
    Comparison { replaces: Token::GreaterThanEqualsTo, name: ">= ", holds: Ordering::is_ge },
];

pub(super) fn register(engine: &mut Engine) {
    for Comparison { replaces, name, holds } in &COMPARISONS {
        engine.register_fn(*name, move |a: i64, b: i64| holds(a.cmp(&b)));
        match replaces {
            Token::EqualsTo => engine.register_fn(*name, |a: Dynamic, b: Dynamic| equal(&a, &b)),
            Token::NotEqualsTo => engine.register_fn(*name, |a: Dynamic, b: Dynamic| equal(&a, &b).map(|same| !same)),
            _ => engine.register_fn(*name, move |a: Dynamic, b: Dynamic| order(&a, &b).map(holds)),
        };
    }
    engine
        .register_fn("min", |a: ImmutableString, b: ImmutableString| if text_order(&a, &b).is_le() { a } else { b })
        .register_fn("max", |a: ImmutableString, b: ImmutableString| if text_order(&a, &b).is_ge() { a } else { b });
    register_searches(engine);
    register_sorts(engine);
}

fn register_searches(engine: &mut Engine) {
    engine
        .register_fn("contains", |list: &mut Array, item: Dynamic| index_of(list, &item, 0).map(|index| index >= 0))
        .register_fn("index_of", |list: &mut Array, item: Dynamic| index_of(list, &item, 0))
        .register_fn("index_of", |list: &mut Array, item: Dynamic, from: i64| index_of(list, &item, from))
        // Rhai would take the text for the name of a function.
        .register_fn("index_of", |list: &mut Array, item: ImmutableString| index_of(list, &item.into(), 0))
        .register_fn("index_of", |list: &mut Array, item: ImmutableString, from: i64| {
            index_of(list, &item.into(), from)
        })
        .register_fn("dedup", |list: &mut Array| dedup(list, equal))
        .register_fn("dedup", |context: NativeCallContext, list: &mut Array, same: FnPtr| {
            dedup(list, |a, b| super::guards::condition(&same.call_raw(&context, None, [a.clone(), b.clone()])?))
        });
}

fn register_sorts(engine: &mut Engine) {
    let descending = |a: &Dynamic, b: &Dynamic| order(b, a);
    engine
        .register_fn("sort", |list: &mut Array| sorted(list, &order).map(|sorted| *list = sorted))
        .register_fn("sort_desc", move |list: &mut Array| sorted(list, &descending).map(|sorted| *list = sorted))
        .register_fn("order", |list: &mut Array| sorted(list, &order))
        .register_fn("order_desc", move |list: &mut Array| sorted(list, &descending));
    for name in ["sort", "sort_by"] {
        engine.register_fn(name, |context: NativeCallContext, list: &mut Array, by: FnPtr| {
            sorted_by(&context, list, &by).map(|sorted| *list = sorted)
        });
    }
    for name in ["order", "order_by"] {
        engine.register_fn(name, |context: NativeCallContext, list: &mut Array, by: FnPtr| {
            sorted_by(&context, list, &by)
        });
    }
}

pub(super) fn number(value: &Dynamic) -> Option<Decimal> {
    value.as_decimal().ok().or_else(|| value.as_int().ok().map(Decimal::from))
}

/// Text, or one character of it.
fn text(value: &Dynamic) -> Option<ImmutableString> {
    let text = value.as_immutable_string_ref().ok().map(|text| text.clone());
    text.or_else(|| value.as_char().ok().map(|character| character.to_string().into()))
}

/// Times compare as instants: by their letters, `09:00:00.5Z` would come before `09:00:00Z`.
pub(crate) fn text_order(a: &str, b: &str) -> Ordering {
    if let Some(first) = instant(a)
        && let Some(second) = instant(b)
    {
        return first.cmp(&second);
    }
    a.cmp(b)
}

fn natural_order(a: &Dynamic, b: &Dynamic) -> Option<Ordering> {
    if let (Ok(a), Ok(b)) = (a.as_int(), b.as_int()) {
        return Some(a.cmp(&b));
    }
    match number(a) {
        Some(a) => Some(a.cmp(&number(b)?)),
        None => Some(text_order(&text(a)?, &text(b)?)),
    }
}

fn order(a: &Dynamic, b: &Dynamic) -> Outcome<Ordering> {
    natural_order(a, b).map_or_else(|| incomparable(a, b), Ok)
}

pub(crate) fn equal(a: &Dynamic, b: &Dynamic) -> Outcome<bool> {
    if let Some(ordering) = natural_order(a, b) {
        Ok(ordering.is_eq())
    } else if a.is_unit() || b.is_unit() {
        Ok(a.is_unit() && b.is_unit())
    } else if let (Ok(a), Ok(b)) = (a.as_bool(), b.as_bool()) {
        Ok(a == b)
    } else if let (Ok(a), Ok(b)) = (a.as_array_ref(), b.as_array_ref()) {
        Ok(a.len() == b.len() && all_equal(a.iter().zip(b.iter()))?)
    } else if let (Ok(a), Ok(b)) = (a.as_map_ref(), b.as_map_ref()) {
        Ok(a.keys().eq(b.keys()) && all_equal(a.values().zip(b.values()))?)
    } else {
        incomparable(a, b)
    }
}

fn all_equal<'a>(pairs: impl Iterator<Item = (&'a Dynamic, &'a Dynamic)>) -> Outcome<bool> {
    for (a, b) in pairs {
        count_item(a)?;
        if !equal(a, b)? {
            return Ok(false);
        }
    }
    Ok(true)
}

/// A list can hold one long text a million times over at little cost, so comparing such texts is counted.
fn count_item(item: &Dynamic) -> Outcome<()> {
    let is_long = item.as_immutable_string_ref().is_ok_and(|text| text.len() > 256);
    if is_long { watch::step() } else { Ok(()) }
}

fn incomparable<T>(a: &Dynamic, b: &Dynamic) -> Outcome<T> {
    let (first, second) = (kind_of(a), kind_of(b));
    let advice = if a.is_unit() || b.is_unit() {
        "; test for null first, with `== ()`"
    } else if (a.is_string() && number(b).is_some()) || (b.is_string() && number(a).is_some()) {
        "; `parse_int` and `parse_decimal` turn text into a number"
    } else if first == second {
        " in this way"
    } else {
        ""
    };
    failure(format!("cannot compare {first} with {second}{advice}"))
}

/// A negative `from` counts from the end.
fn index_of(list: &Array, wanted: &Dynamic, from: i64) -> Outcome<i64> {
    let from = if from < 0 { from.saturating_add(list.len() as i64).max(0) } else { from };
    for (index, item) in list.iter().enumerate().skip(usize::try_from(from).unwrap_or(usize::MAX)) {
        count_item(item)?;
        if equal(wanted, item)? {
            return Ok(index as i64);
        }
    }
    Ok(-1)
}

fn dedup(list: &mut Array, same: impl Fn(&Dynamic, &Dynamic) -> Outcome<bool>) -> Outcome<()> {
    let mut outcome = Ok(());
    list.dedup_by(|item, previous| {
        if outcome.is_err() {
            return false;
        }
        match count_item(item).and_then(|()| same(previous, item)) {
            Ok(is_repeat) => is_repeat,
            Err(error) => {
                outcome = Err(error);
                false
            }
        }
    });
    outcome
}

fn sorted_by(context: &NativeCallContext, list: &[Dynamic], by: &FnPtr) -> Outcome<Array> {
    sorted(list, &|a, b| {
        let answer = by.call_raw(context, None, [a.clone(), b.clone()])?;
        match (number(&answer), answer.as_bool()) {
            (Some(difference), _) => Ok(difference.cmp(&Decimal::ZERO)),
            (_, Ok(in_order)) => Ok(if in_order { Ordering::Less } else { Ordering::Greater }),
            _ => failure(format!("a closure for sorting must give a number or a boolean, found {}", kind_of(&answer))),
        }
    })
}

/// A stable merge sort. The standard library's cannot be stopped, and panics on an order that contradicts itself.
fn sorted(list: &[Dynamic], order: &dyn Fn(&Dynamic, &Dynamic) -> Outcome<Ordering>) -> Outcome<Array> {
    if list.len() < 2 {
        return Ok(list.to_vec());
    }
    watch::step()?;
    let (left, right) = list.split_at(list.len() / 2);
    let mut left = sorted(left, order)?.into_iter().peekable();
    let mut right = sorted(right, order)?.into_iter().peekable();
    let mut merged = Vec::with_capacity(list.len());
    while let (Some(a), Some(b)) = (left.peek(), right.peek()) {
        count_item(a)?;
        merged.extend(if order(a, b)?.is_le() { left.next() } else { right.next() });
    }
    merged.extend(left.chain(right));
    Ok(merged)
}

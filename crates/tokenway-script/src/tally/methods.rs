//! What code can do with the stand-in for a list.

use std::sync::Arc;

use rhai::{Dynamic, Engine, FnPtr, NativeCallContext};

use super::Tally;
use super::lists::Recipe;
use crate::run::compare::equal;
use crate::run::convert::{is_unchanged, to_dynamic, to_sized_value, to_value};
use crate::run::{Outcome, guards, watch};
use crate::{Fault, Value};

#[derive(Clone)]
pub(super) enum StandIn {
    /// One of a tally's lists.
    Tallied(Tally, usize),
    /// Another variable, of which only the length and single items are offered.
    Other(Arc<[Value]>),
}

pub(crate) fn register(engine: &mut Engine) {
    engine
        .register_fn("len", len)
        .register_get("len", len)
        .register_fn("is_empty", |list: &mut StandIn| len(list) == 0)
        .register_get("is_empty", |list: &mut StandIn| len(list) == 0)
        .register_indexer_get(|list: &mut StandIn, index: i64| item(list, index).map(|item| copy(&item)))
        .register_indexer_set(write_back)
        .register_fn("filter", |context: NativeCallContext, list: &mut StandIn, test: FnPtr| {
            filter(&context, list, &test)
        })
        .register_fn("some", |context: NativeCallContext, list: &mut StandIn, test: FnPtr| {
            filter(&context, list, &test).map(|mut passed| len(&mut passed) > 0)
        })
        .register_fn("all", |context: NativeCallContext, list: &mut StandIn, test: FnPtr| {
            filter(&context, list, &test).map(|mut passed| len(&mut passed) == len(list))
        })
        .register_fn("map", map)
        // Loading puts this guard after each `map`, whose results have been checked already.
        .register_fn(guards::STORED, |list: &mut StandIn| list.clone())
        .register_fn("contains", contains)
        .register_fn("sum", sum);
    // Rhai has these for a value of any type.
    for name in ["to_string", "to_debug"] {
        engine.register_fn(name, |_: &mut StandIn| unsupported::<String>());
    }
}

pub(super) fn unsupported<T>() -> Outcome<T> {
    watch::stop(Fault::Failed("this needs the real list".into()))
}

/// Inside a list or map, it would be out of reach of the methods above.
pub(crate) fn refuse_to_store(value: &Dynamic) -> Outcome<()> {
    if value.is::<StandIn>() { unsupported() } else { Ok(()) }
}

fn copy(value: &Value) -> Dynamic {
    to_dynamic(value, &mut 0)
}

fn len(list: &mut StandIn) -> i64 {
    match list {
        StandIn::Tallied(tally, list) => tally.state().lists.get(*list).len as i64,
        StandIn::Other(items) => items.len() as i64,
    }
}

/// A negative index counts from the end.
fn item(list: &mut StandIn, index: i64) -> Outcome<Value> {
    let Ok(index) = usize::try_from(if index < 0 { index + len(list) } else { index }) else { return unsupported() };
    let item = match list {
        StandIn::Tallied(tally, list) => {
            tally.state().lists.get(*list).without_gaps().and_then(|items| items.get(index)?.clone())
        }
        StandIn::Other(items) => items.get(index).cloned(),
    };
    item.map_or_else(unsupported, Ok)
}

/// Rhai writes an item back after calling a method of it, changed or not.
fn write_back(list: &mut StandIn, index: i64, new: Dynamic) -> Outcome<()> {
    if is_unchanged(&item(list, index)?, &new) { Ok(()) } else { unsupported() }
}

fn sum(list: &mut StandIn) -> Outcome<i64> {
    let StandIn::Tallied(tally, list) = list else { return unsupported() };
    let sum = tally.state().lists.get(*list).sum();
    sum.map_or_else(unsupported, Ok)
}

fn filter(context: &NativeCallContext, list: &StandIn, test: &FnPtr) -> Outcome<StandIn> {
    derive_by_closure(context, list, "filter", test, |item, answer| match answer.as_bool() {
        Ok(true) => Ok(Some(item.clone())),
        Ok(false) => Ok(None),
        Err(_) => unsupported(),
    })
}

fn map(context: NativeCallContext, list: &mut StandIn, by: FnPtr) -> Outcome<StandIn> {
    let StandIn::Tallied(tally, _) = &*list else { return unsupported() };
    let limits = watch::limits();
    let mut bytes = tally.state().lists.derived_bytes;
    let mapped = derive_by_closure(&context, list, "map", &by, |_, result| {
        match to_sized_value(&result, limits.value_bytes.saturating_sub(bytes), limits.value_depth) {
            // A character or a range would come back as something else.
            Ok((value, size)) if is_unchanged(&value, &result) => {
                bytes += size;
                Ok(Some(value))
            }
            _ => unsupported(),
        }
    });
    tally.state().lists.derived_bytes = bytes;
    mapped
}

fn contains(list: &mut StandIn, wanted: Dynamic) -> Outcome<bool> {
    let StandIn::Tallied(tally, source) = list else { return unsupported() };
    let recipe = Recipe { source: *source, method: "contains", argument: exact_json(&wanted)? };
    let lists = &mut tally.state().lists;
    let found = lists.derive(recipe, |item| Ok(if equal(&wanted, &copy(item))? { Some(Value::Null) } else { None }))?;
    Ok(lists.get(found).len > 0)
}

/// What a closure gives can be remembered only if it changes no capture, and reads no clock or directory.
fn derive_by_closure(
    context: &NativeCallContext,
    list: &StandIn,
    method: &'static str,
    closure: &FnPtr,
    mut keep: impl FnMut(&Value, Dynamic) -> Outcome<Option<Value>>,
) -> Outcome<StandIn> {
    let StandIn::Tallied(tally, source) = list else { return unsupported() };
    let argument = identity(closure)?;
    let recipe = Recipe { source: *source, method, argument: argument.clone() };
    watch::take_outside_reading();
    let derived = tally.state().lists.derive(recipe, |item| {
        let result = closure.call_raw(context, None, [copy(item)])?;
        if watch::take_outside_reading() || (closure.is_curried() && identity(closure)? != argument) {
            return unsupported();
        }
        keep(item, result.flatten())
    })?;
    Ok(StandIn::Tallied(tally.clone(), derived))
}

fn identity(closure: &FnPtr) -> Outcome<String> {
    let mut identity = closure.fn_name().to_owned();
    for captured in closure.iter_curry() {
        identity.push(' ');
        identity += &exact_json(captured)?;
    }
    Ok(identity)
}

fn exact_json(dynamic: &Dynamic) -> Outcome<String> {
    let limits = watch::limits();
    match to_value(dynamic, limits.value_bytes, limits.value_depth) {
        Ok(value) if is_unchanged(&value, dynamic) => Ok(value.to_json()),
        _ => unsupported(),
    }
}

//! The checks that loading writes into code, at the places where Rhai offers no hook.
//!
//! Rhai copies and frees a value by recursion, so a value nested deeply enough would overflow the stack and end the
//! process. A value gets deeper only by being stored in another, or captured by a closure: both are checked here.

use rhai::{Dynamic, Engine, FnPtr};
use rust_decimal::Decimal;
use rust_decimal::prelude::ToPrimitive;

use super::compare::number;
use super::explain::kind_of;
use super::memory::Size;
use super::{Outcome, added, failure, watch};
use crate::Fault;

/// An operator whose right side is about to be stored, and a method of a list or map that has just been made.
pub(crate) const STORE: &str = "tokenway__store";
pub(crate) const STORED: &str = "tokenway__stored";
/// Begins the real name of a built-in function that a file's own may hide.
pub(crate) const LATER_PREFIX: &str = "built_in__";
/// An operator whose right side is a closure that captures variables.
pub(crate) const CAPTURE: &str = "tokenway__capture";
/// An operator whose right side must be a boolean.
pub(crate) const CONDITION: &str = "tokenway__condition";
/// An operator with the kinds of a switch's cases on its left, and the value to look for on its right.
pub(crate) const SWITCH: &str = "tokenway__switch";
/// Operators whose right side is all that follows a `-`, or a `-=`.
pub(crate) const SUBTRAHEND: &str = "tokenway__subtrahend";
pub(crate) const SUBTRAHEND_OF_ASSIGNMENT: &str = "tokenway__subtrahend_of_assignment";
/// An operator whose right side is a written period that is about to be added.
pub(crate) const PERIOD: &str = "tokenway__period";
/// With their precedence. A closure takes in all that follows it by itself, so its guard binds most tightly.
pub(crate) const OPERATORS: [(&str, u8); 7] = [
    (STORE, 2),
    (CONDITION, 2),
    (SWITCH, 2),
    (SUBTRAHEND_OF_ASSIGNMENT, 3),
    // Between Rhai's `-` and its `*`.
    (SUBTRAHEND, 170),
    (PERIOD, 170),
    (CAPTURE, u8::MAX),
];

/// The kinds that the cases of a switch have, as bits.
pub(crate) mod case {
    pub const INTEGER: i64 = 1;
    pub const DECIMAL: i64 = 2;
    pub const TEXT: i64 = 4;
    pub const CHARACTER: i64 = 8;
    pub const BOOLEAN: i64 = 16;
}

/// How many closures one closure may reach through the variables that it captures.
const MAX_CAPTURED_CLOSURES: usize = 100;

pub(super) fn register(engine: &mut Engine) {
    engine
        .register_fn(STORE, |(): (), value: i64| value)
        .register_fn(STORE, |(): (), value: Dynamic| check_storable(&value).map(|()| value))
        .register_fn(STORED, |value: &mut Dynamic| check_storable(value).map(|()| value.take()))
        .register_fn(CAPTURE, |(): (), closure: Dynamic| check_captures(&closure, &mut 0).map(|()| closure))
        .register_fn(CONDITION, |(): (), value: bool| value)
        .register_fn(CONDITION, |(): (), value: Dynamic| condition(&value))
        .register_fn(SWITCH, switch_subject);
}

pub(super) fn check_storable(value: &Dynamic) -> Outcome<()> {
    check_depth(value, 0, watch::limits().value_depth)?;
    watch::store(Size::of(value).bytes)
}

fn check_depth(value: &Dynamic, depth: usize, limit: usize) -> Outcome<()> {
    // A script may wrap a value of the greatest depth while it works on it.
    if depth > limit.saturating_add(8) {
        watch::stop(Fault::Limit(format!("a value is nested deeper than the limit of {limit} levels")))
    } else if let Ok(items) = value.as_array_ref() {
        items.iter().try_for_each(|item| check_depth(item, depth + 1, limit))
    } else if let Ok(entries) = value.as_map_ref() {
        entries.values().try_for_each(|item| check_depth(item, depth + 1, limit))
    } else if value.read_lock::<FnPtr>().is_some_and(|closure| closure.is_curried()) {
        // It could be made to hold itself, and would never be freed.
        watch::stop(Fault::Limit(
            "a closure that uses variables from outside itself cannot be stored; name it with `let`, or pass it on"
                .into(),
        ))
    } else {
        crate::tally::refuse_to_store(value)
    }
}

fn check_captures(value: &Dynamic, seen: &mut usize) -> Outcome<()> {
    let Some(closure) = value.read_lock::<FnPtr>() else { return Ok(()) };
    *seen += 1;
    if *seen > MAX_CAPTURED_CLOSURES {
        return watch::stop(Fault::Limit(format!("closures are chained past the limit of {MAX_CAPTURED_CLOSURES}")));
    }
    closure.iter_curry().try_for_each(|captured| check_captures(captured, seen))
}

pub(super) fn condition(value: &Dynamic) -> Outcome<bool> {
    value.as_bool().or_else(|_| failure(format!("a condition must be true or false, found {}", kind_of(value))))
}

/// Rhai finds a case by its hash, so the subject is given the very type that the cases have.
fn switch_subject(cases: i64, subject: Dynamic) -> Outcome<Dynamic> {
    let has = |kinds: i64| cases & kinds != 0;
    if let Some(number) = number(&subject).filter(|_| has(case::INTEGER | case::DECIMAL)) {
        let whole = Some(number).filter(Decimal::is_integer).and_then(|whole| whole.to_i64());
        return Ok(whole.filter(|_| has(case::INTEGER)).map_or_else(|| number.into(), Dynamic::from_int));
    }
    if (subject.is_string() || subject.is_char()) && has(case::TEXT | case::CHARACTER) {
        if has(case::TEXT) && has(case::CHARACTER) {
            return Ok(subject);
        }
        let text = subject.to_string();
        return Ok(text.parse().ok().filter(|_| has(case::CHARACTER)).map_or_else(|| text.into(), Dynamic::from_char));
    }
    if cases == 0 || subject.is_unit() || (subject.is_bool() && has(case::BOOLEAN)) {
        // Hashing a list cannot be stopped, so it must be of a sane size.
        return added::value_of(&subject).map(|_| subject);
    }
    failure(format!("cannot compare {} with the cases of this switch", kind_of(&subject)))
}

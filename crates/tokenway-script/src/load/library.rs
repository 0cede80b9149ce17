//! What loading must know about the built-in functions.

use std::collections::BTreeSet;
use std::sync::LazyLock;

use crate::run::{ENGINE, guards};

/// These change the value that they are called on.
pub(super) const CHANGING: &[&str] = &[
    "append",
    "chop",
    "clear",
    "crop",
    "dedup",
    "drain",
    "fill_with",
    "insert",
    "make_lower",
    "make_upper",
    "mixin",
    "pad",
    "pop",
    "push",
    "remove",
    "replace",
    "retain",
    "reverse",
    "set",
    "shift",
    "sort",
    "sort_by",
    "sort_desc",
    "splice",
    "trim",
    "truncate",
];

/// These take a closure that must give a boolean.
pub(super) const TESTING: &[&str] = &["all", "drain", "filter", "find", "index_of", "retain", "some"];

/// These make a list or map of what a closure gives.
pub(super) const COLLECTING: &[&str] = &["map", "zip"];

/// These take a function last, or before a starting value, and never any other value in that place.
pub(super) const TAKING_FUNCTIONS: &[&str] = &[
    "all",
    "dedup",
    "filter",
    "find",
    "find_map",
    "for_each",
    "map",
    "order",
    "order_by",
    "reduce",
    "reduce_rev",
    "some",
    "sort",
    "sort_by",
    "zip",
];

/// Files older than these may have their own function of the name. Rhai would prefer ours where theirs is passed to
/// `map`, so ours are registered behind [`guards::LATER_PREFIX`], which loading writes before the calls that mean them.
pub(super) const ADDED_LATER: &[&str] = &[
    "add_days",
    "add_months",
    "add_time",
    "add_working_days",
    "days_between",
    "members",
    "user",
    "weekday",
    "working_days",
];

/// How many arguments one of [`ADDED_LATER`] takes.
pub(super) fn later_arity(name: &str) -> usize {
    match name {
        "add_days" | "add_months" | "add_time" | "add_working_days" | "days_between" | "working_days" => 2,
        _ => 1,
    }
}

/// Only a script may call these.
pub(super) const WITH_EFFECTS: &[&str] = &["raise", "random"];

/// Parts of Rhai that would hide from loading what code does, or escape the limits.
pub(super) const LEFT_OUT: &[&str] = &["curry", "eval", "is_def_fn", "is_def_var", "is_shared", "sleep", "to_blob"];

pub(super) static BUILT_IN: LazyLock<BTreeSet<String>> = LazyLock::new(|| {
    let registered = ENGINE.collect_fn_metadata(None, |function| Some(function.metadata.name.to_string()), true);
    let is_ours =
        |name: &str| name == guards::STORED || guards::OPERATORS.iter().any(|(operator, _)| *operator == name);
    registered
        .into_iter()
        .chain(["call", "type_of"].map(String::from))
        .filter(|name| !name.starts_with(guards::LATER_PREFIX))
        .filter(|name| rhai::is_valid_identifier(name) && !is_ours(name) && !LEFT_OUT.contains(&name.as_str()))
        .collect()
});

pub(crate) fn is_built_in(name: &str) -> bool {
    BUILT_IN.contains(name)
}

//! Rhai's run-time errors, in the terms of the process format.

use rhai::{Dynamic, EvalAltResult};

use super::convert::to_value;
use super::watch;
use crate::Fault;
use crate::text::{excerpt, shorten};

const MAX_MESSAGE: usize = 500;

pub(super) fn kind_of(value: &Dynamic) -> &'static str {
    kind_named(value.type_name())
}

fn kind_named(type_name: &str) -> &'static str {
    match type_name {
        "()" => "null",
        "bool" => "a boolean",
        "i64" => "an integer",
        "decimal" => "a decimal",
        "string" | "char" => "text",
        "array" => "a list",
        "map" => "a map",
        "number" => "a number",
        "Fn" => "a function",
        name if name.contains("String") => "text",
        name if name.contains("Decimal") => "a decimal",
        name if name.contains("range") || name.contains("Range") => "a range",
        _ => "a value of another kind",
    }
}

pub(crate) fn explain(error: &EvalAltResult, source: &str) -> Fault {
    let mut cause = error;
    let mut line = error.position().line();
    let mut function = None;
    while let EvalAltResult::ErrorInFunctionCall(name, _, inner, _) = cause {
        let is_callback = name.starts_with("anon$") || crate::load::is_built_in(name);
        if !is_callback {
            function = Some(name);
        }
        // Lines inside a named function may be those of `functions`.
        if function.is_none() {
            line = inner.position().line().or(line);
        }
        cause = inner;
    }
    if matches!(cause, EvalAltResult::ErrorStackOverflow(_)) {
        return watch::too_deep();
    }
    let mut message = shorten(&describe(cause), MAX_MESSAGE);
    if let Some(function) = function {
        message = format!("in the function `{}`: {message}", excerpt(function));
    }
    match line {
        Some(line) if source.trim_end().contains('\n') => Fault::Failed(format!("line {line}: {message}")),
        _ => Fault::Failed(message),
    }
}

fn describe(error: &EvalAltResult) -> String {
    use EvalAltResult::*;
    match error {
        ErrorRuntime(thrown, _) => match to_value(thrown, 1 << 20, 16).map(|value| value.to_string()) {
            Ok(text) if !text.is_empty() => text,
            _ => format!("the script threw {}", kind_of(thrown)),
        },
        ErrorVariableNotFound(name, _) => format!("there is no variable `{name}`"),
        ErrorPropertyNotFound(key, _) => {
            let key = excerpt(key);
            format!("the map has no property `{key}`; `.get(\"{key}\")` gives null for one that may be missing")
        }
        ErrorFunctionNotFound(signature, _) => describe_call(signature),
        ErrorMismatchDataType(wanted, found, _) if wanted == "bool" => {
            format!("a condition must be true or false, found {}", kind_named(found))
        }
        ErrorMismatchDataType(wanted, found, _) | ErrorMismatchOutputType(wanted, found, _) => {
            format!("expected {}, found {}", kind_named(wanted), kind_named(found))
        }
        ErrorIndexingType(types, _) => {
            let (container, index) = types.split_once(" [").unwrap_or((types, ""));
            let index = index.split(']').next().unwrap_or(index);
            format!("cannot index {} with {}", kind_named(container), kind_named(index))
        }
        ErrorArrayBounds(length, index, _) => format!("the index {index} is outside a list of length {length}"),
        ErrorStringBounds(length, index, _) => format!("the index {index} is outside a text of length {length}"),
        ErrorFor(_) => "`for` needs a list, a range or text; for a map, use its `keys()` or `values()`".into(),
        ErrorDataRace(name, _) => {
            let variable = if rhai::is_valid_identifier(name) { format!("`{name}`") } else { "a variable".into() };
            format!(
                "a closure uses {variable} while a method of that same variable is running; \
                 first put what the closure needs in a `let` of its own"
            )
        }
        ErrorDotExpr(text, _) => match text.split('\'').collect::<Vec<_>>()[..] {
            [_, property, _, owner, ..] => format!("{} has no property `{property}`", kind_named(owner)),
            _ => text.clone(),
        },
        ErrorArithmetic(text, _) => lower_first(text),
        other => lower_first(other.to_string().split(" (line ").next().unwrap_or_default()),
    }
}

/// Rhai's signature reads `name (type, type)`.
fn describe_call(signature: &str) -> String {
    let (name, types) = signature.split_once(" (").unwrap_or((signature, ")"));
    let types = types.strip_suffix(')').unwrap_or(types);
    let kinds: Vec<_> = types.split(", ").filter(|name| !name.is_empty()).map(kind_named).collect();
    let name = if name.starts_with("anon$") { "the closure".into() } else { format!("`{name}`") };
    match kinds.split_last() {
        None => format!("{name} does not take these arguments"),
        Some((only, [])) => format!("{name} cannot be used with {only}"),
        Some((last, others)) => format!("{name} cannot be used with {} and {last}", others.join(", ")),
    }
}

pub(crate) fn lower_first(text: &str) -> String {
    let mut characters = text.chars();
    characters.next().map(|first| first.to_lowercase().chain(characters).collect()).unwrap_or_default()
}

//! The built-in functions: DMN's, and those of Camunda's that models use. Arguments of a wrong type give null.

mod contexts;
mod lists;
mod numbers;
mod ranges;
mod strings;
mod times;

use std::collections::BTreeMap;
use std::sync::LazyLock;

use tokenway_script::{Fault, Name};

pub(crate) use lists::position;
pub(crate) use ranges::range_property;
pub(crate) use times::construct;

use crate::{Datum, Evaluator};

/// The built-in names with a keyword in them.
pub(crate) const ODD_NAMES: [&str; 4] =
    ["date and time", "years and months duration", "days and time duration", "get or else"];

type Outcome = Result<Datum, Fault>;
type Run = fn(&mut Evaluator, &str, &[Datum]) -> Outcome;

/// Each file lists its functions as `name(parameter, optional?)` or `name(many...)`, parted by `;`.
const FILES: [(&str, Run); 6] = [
    (contexts::SIGNATURES, contexts::run),
    (lists::SIGNATURES, lists::run),
    (numbers::SIGNATURES, numbers::run),
    (ranges::SIGNATURES, ranges::run),
    (strings::SIGNATURES, strings::run),
    (times::SIGNATURES, times::run),
];

struct Signature {
    written: &'static str,
    parameters: Vec<&'static str>,
    required: usize,
    takes_more: bool,
    run: Run,
}

static ALL: LazyLock<BTreeMap<&str, Vec<Signature>>> = LazyLock::new(|| {
    let mut all: BTreeMap<&str, Vec<Signature>> = BTreeMap::new();
    for (signatures, run) in FILES {
        for written in signatures.split(';').map(str::trim) {
            let (name, list) = written.trim_end_matches(')').split_once('(').unwrap_or((written, ""));
            let marked: Vec<&str> = list.split(", ").filter(|it| !it.is_empty()).collect();
            let required = marked.iter().filter(|it| !it.ends_with('?')).count();
            let parameters = marked.iter().map(|it| it.trim_end_matches(['?', '.'])).collect();
            let takes_more = list.ends_with("...");
            all.entry(name).or_default().push(Signature { written, parameters, required, takes_more, run });
        }
    }
    all
});

impl Signature {
    fn takes(&self, count: usize, names: &[Name]) -> bool {
        if names.is_empty() {
            return count >= self.required && (count <= self.parameters.len() || self.takes_more);
        }
        names.iter().all(|name| self.parameters.contains(&&**name))
            && self.parameters[..self.required].iter().all(|needed| names.iter().any(|name| **name == **needed))
    }
}

pub fn is_built_in(name: &str) -> bool {
    ALL.contains_key(name)
}

pub(crate) fn names<'a>() -> impl Iterator<Item = &'a str> {
    ALL.keys().map(|name| -> &'a str { name })
}

/// Why a built-in function cannot be called so, if it cannot.
pub(crate) fn misuse(name: &str, count: usize, names: &[Name]) -> Option<String> {
    let signatures = ALL.get(name)?;
    if signatures.iter().any(|signature| signature.takes(count, names)) {
        return None;
    }
    let forms: Vec<&str> = signatures.iter().map(|signature| signature.written).collect();
    Some(format!("`{name}` is called as {}", forms.join(" or ")))
}

pub(crate) fn call(evaluator: &mut Evaluator, name: &str, mut values: Vec<Datum>, names: &[Name]) -> Outcome {
    let Some(signature) = ALL.get(name).into_iter().flatten().find(|it| it.takes(values.len(), names)) else {
        return Ok(Datum::Null);
    };
    if !names.is_empty() {
        let given = |parameter: &&str| names.iter().position(|name| **name == **parameter);
        let count = signature.parameters.iter().rposition(|it| given(it).is_some()).map_or(0, |last| last + 1);
        let value = |parameter: &&str| given(parameter).map(|place| values[place].clone()).unwrap_or_default();
        values = signature.parameters[..count].iter().map(value).collect();
    }
    for (value, parameter) in values.iter_mut().zip(&signature.parameters) {
        match *parameter {
            "list" if !value.is_null() && !signature.takes_more && value.kind() != "list" => {
                *value = Datum::from_iter([value.clone()]);
            }
            "string" | "match" | "input" | "n" | "number" | "negand" => *value = value.single().clone(),
            _ => {}
        }
    }
    (signature.run)(evaluator, name, &values)
}

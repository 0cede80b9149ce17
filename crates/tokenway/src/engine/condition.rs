//! The `where` of a list of instances. A mistake in it is refused, since an empty list would pass for an answer.

use std::collections::BTreeSet;

use tokenway_core::{Error, ErrorCode};
use tokenway_script::{Code, Fault, Functions, Value, nearest};

use super::Engine;
use crate::errors::Result;
use crate::request::InstanceQuery;
use crate::view::Instance;

/// In characters.
const LONGEST_CONDITION: usize = 2000;

fn invalid(message: String) -> Error {
    Error::new(ErrorCode::InvalidInput, message)
}

pub(super) struct Condition {
    code: Code,
    /// Asked only if the whole fails on a null, so that `amount > 500 || urgent` finds an urgent one with no amount.
    parts: Parts,
}

enum Parts {
    None,
    Any(Vec<Condition>),
    All(Vec<Condition>),
}

impl Condition {
    fn new(code: Code) -> Self {
        let text = code.source().trim();
        let parts = if let Some(operands) = operands(text, "||") {
            Parts::Any(operands)
        } else if let Some(operands) = operands(text, "&&") {
            Parts::All(operands)
        } else if let Some(inner) = text.strip_prefix('(').and_then(|rest| rest.strip_suffix(')')).and_then(parse) {
            return Self::new(inner);
        } else {
            Parts::None
        };
        Self { code, parts }
    }
}

fn parse(text: &str) -> Option<Code> {
    let (code, problems) = Code::expression(text, &Functions::default());
    (problems.is_empty() && !text.trim().is_empty()).then_some(code)
}

/// An operator inside brackets or quotes splits nothing, since what comes before it does not parse.
fn operands(text: &str, operator: &str) -> Option<Vec<Condition>> {
    let (mut found, mut start) = (Vec::new(), 0);
    for (at, _) in text.match_indices(operator) {
        if let Some(code) = parse(&text[start..at]) {
            found.push(code);
            start = at + operator.len();
        }
    }
    if found.is_empty() {
        return None;
    }
    found.push(parse(&text[start..])?);
    Some(found.into_iter().map(Condition::new).collect())
}

impl Engine {
    pub(super) fn condition(&self, text: &str, query: &InstanceQuery) -> Result<Condition> {
        self.require_operator("find instances by their variables")?;
        if text.trim().is_empty() || text.chars().count() > LONGEST_CONDITION {
            return Err(invalid(format!("`where` must have 1 to {LONGEST_CONDITION} characters")));
        }
        let (code, problems) = Code::expression(text, &Functions::default());
        if let Some(problem) = problems.first() {
            let place = text.char_indices().take_while(|(offset, _)| *offset < problem.offset).count() + 1;
            return Err(invalid(format!("in `where`, at character {place}: {}", problem.message)));
        }
        self.check_names(&code, query.process.as_deref())?;
        Ok(Condition::new(code))
    }

    /// Each name must be a top-level variable in some version of the process, or of any process if none is named.
    fn check_names(&self, code: &Code, process: Option<&str>) -> Result<()> {
        let catalog = &self.runtime.deployments()?.catalog;
        if let Some(process) = process {
            catalog.latest(process)?;
        }
        let mut declared = BTreeSet::new();
        let mut not_strict = BTreeSet::new();
        for key in catalog.keys().filter(|key| process.is_none_or(|process| process == *key)) {
            for definition in catalog.versions(key) {
                declared.extend(definition.top.variables.iter().map(|(name, _)| &**name));
                if !definition.strict {
                    not_strict.insert(key);
                }
            }
        }
        let names: BTreeSet<&str> = code.uses().iter().map(|used| &*used.name).collect();
        for &name in names.difference(&declared) {
            if !self.any_instance_has(&not_strict, name)? {
                let whose = process.map_or("any process".to_owned(), |process| format!("`{process}`"));
                let near = nearest(name, declared.iter().copied()).map(|near| format!("; did you mean `{near}`?"));
                let hint = near.unwrap_or_default();
                return Err(invalid(format!("in `where`: `{name}` is not a top-level variable of {whose}{hint}")));
            }
        }
        Ok(())
    }

    /// With `strict: false`, only the instances tell which variables there are.
    fn any_instance_has(&self, processes: &BTreeSet<&str>, name: &str) -> Result<bool> {
        for &process in processes {
            let mut is_found = false;
            self.scan_instances(&InstanceQuery::new().process(process), None, |record| {
                is_found = self.listed(&record)?.variables.contains_key(name);
                Ok(!is_found)
            })?;
            if is_found {
                return Ok(true);
            }
        }
        Ok(false)
    }

    pub(super) fn meets(&self, instance: &Instance, condition: &Condition) -> Result<bool> {
        let uses = condition.code.uses();
        // The question is about another process or version.
        if !uses.is_empty() && uses.iter().all(|used| !instance.variables.contains_key(&*used.name)) {
            return Ok(false);
        }
        self.is_true(instance, condition)
    }

    fn is_true(&self, instance: &Instance, Condition { code, parts }: &Condition) -> Result<bool> {
        let used = || code.uses().iter().map(|used| instance.variables.get(&*used.name));
        let read = |name: &str| Some(instance.variables.get(name).cloned().unwrap_or_default());
        let deployments = self.runtime.cached_deployments();
        match self.runtime.with_context(&deployments, |context| code.test(&context.setting(), &read)) {
            Ok(answer) => Ok(answer),
            // Most variables are null until some step fills them in, which is no mistake of the asker's.
            Err(Fault::Failed(why)) if blames_null(&why) && used().any(|value| value.is_none_or(holds_null)) => {
                match parts {
                    Parts::None => Ok(false),
                    Parts::Any(parts) => {
                        parts.iter().try_fold(false, |any, part| Ok(any || self.is_true(instance, part)?))
                    }
                    Parts::All(parts) => {
                        parts.iter().try_fold(true, |all, part| Ok(all && self.is_true(instance, part)?))
                    }
                }
            }
            Err(fault) => Err(invalid(format!("`where` fails for the instance {}: {fault}", instance.id))),
        }
    }
}

/// The advice about a map's missing key speaks of null too.
fn blames_null(why: &str) -> bool {
    why.contains("null") && !why.contains("the map has no property")
}

fn holds_null(value: &Value) -> bool {
    match value {
        Value::List(items) => items.iter().any(holds_null),
        Value::Map(entries) => entries.values().any(holds_null),
        other => other.is_null(),
    }
}

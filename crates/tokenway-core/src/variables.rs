//! Variables belong to tokens, and a name means the nearest token above that has it, up to the instance.

use tokenway_model::Definition;
use tokenway_script::{Name, Value, Values, check_size, nearest};

use crate::root::Touch;
use crate::token::Loop;
use crate::{Error, ErrorCode, FieldError, Limits, Root, State, TokenIx};

/// In order of declaration. A scope has few, so searching beats hashing.
pub type Variables = Vec<(Name, Value)>;

pub fn find<'a>(variables: &'a [(Name, Value)], name: &str) -> Option<&'a Value> {
    variables.iter().find(|(found, _)| **found == *name).map(|(_, value)| value)
}

pub(crate) fn put(variables: &mut Variables, name: &Name, value: Value) {
    match variables.iter_mut().find(|(found, _)| found == name) {
        Some(variable) => variable.1 = value,
        None => variables.push((name.clone(), value)),
    }
}

impl Root {
    /// The token that holds the variable that `from` sees under this name, and its value.
    pub(crate) fn lookup(&self, from: TokenIx, name: &str) -> Option<(TokenIx, &Value)> {
        let mut key = from;
        loop {
            let token = &self[key];
            if let Some(value) = find(&token.variables, name) {
                return Some((key, value));
            }
            if token.instance == key {
                return None;
            }
            key = token.parent;
        }
    }

    pub(crate) fn read(&self, definition: &Definition, from: TokenIx, name: &str) -> Option<Value> {
        match self.lookup(from, name) {
            Some((_, value)) => Some(value.clone()),
            None => (!definition.strict).then_some(Value::Null),
        }
    }

    /// A name that nothing declares, which `strict: false` allows, is written at the top level.
    pub(crate) fn write(&mut self, from: TokenIx, name: &Name, value: Value) {
        let owner = self.lookup(from, name).map_or_else(|| self[from].instance, |(owner, _)| owner);
        self.declare(owner, name, value);
    }

    pub(crate) fn declare(&mut self, owner: TokenIx, name: &Name, value: Value) {
        put(&mut self.edit_part(owner, || Touch::Variable(owner, name.clone())).variables, name, value);
    }

    pub(crate) fn forget_variables(&mut self, key: TokenIx) {
        self.edit(key).variables = Vec::new();
    }

    /// Keeps the result of one item of a loop.
    pub(crate) fn collect(&mut self, key: TokenIx, index: u32, result: Value) {
        if let State::Loop(body) = &mut self.edit_part(key, || Touch::Result(key, index)).state {
            body.result_bytes += Loop::weight(&result);
            body.results[index as usize] = result;
        }
    }

    pub(crate) fn visible_names(&self, from: TokenIx) -> Vec<&str> {
        let instance = self[from].instance;
        let scopes = self.lineage(from).take_while(|(_, token)| token.instance == instance);
        scopes.flat_map(|(_, token)| token.variables.iter().map(|(name, _)| &**name)).collect()
    }
}

/// Refuses a submission that is too large or too deep.
pub fn check_submission(values: &Values, limits: &Limits) -> Result<(), Error> {
    // Most hold a few numbers and flags, and need not be copied to be measured.
    let light = |(name, value): (&String, &Value)| {
        matches!(value, Value::Null | Value::Bool(_) | Value::Integer(_)).then(|| 6 * name.len() + 32)
    };
    if values.iter().map(light).sum::<Option<usize>>().is_some_and(|bytes| bytes < limits.value_bytes) {
        return Ok(());
    }
    check_size(&values.clone().into(), limits.value_bytes, limits.value_depth + 1)
        .map_err(|why| Error::new(ErrorCode::Limit, format!("the values are refused: {why}")))
}

pub fn variables(values: &Values) -> Variables {
    values.iter().map(|(name, value)| (name.as_str().into(), value.clone())).collect()
}

/// Takes values for variables as they are, provided that each name is declared.
pub(crate) fn declared(definition: &Definition, values: &Values, known: &[&str]) -> Result<Variables, Vec<FieldError>> {
    let undeclared = values.keys().filter(|name| definition.strict && !known.contains(&name.as_str()));
    let problems = unknown_names(undeclared, known, &format!("a variable of `{}` here", definition.key));
    if problems.is_empty() { Ok(variables(values)) } else { Err(problems) }
}

pub(crate) fn unknown_names<'a>(
    names: impl Iterator<Item = &'a String>,
    known: &[&str],
    what: &str,
) -> Vec<FieldError> {
    // Suggestions cost time, and a submission may hold very many names.
    const SUGGESTIONS: usize = 20;
    let refuse = |(place, name): (usize, &String)| {
        let near = if place < SUGGESTIONS { nearest(name, known.iter().copied()) } else { None };
        let hint = near.map(|near| format!("; did you mean `{near}`?")).unwrap_or_default();
        FieldError::new(name, "unknown", format!("is not {what}{hint}"))
    };
    names.enumerate().map(refuse).collect()
}

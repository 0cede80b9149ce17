//! A form field gives its variable a type, which also holds when the operator sets that variable without the form.
//!
//! Only the type: going past a field's limits is one of the things that the operator is for.

use tokenway_model::{self as model, Definition, FieldType, Node, NodeIx, Unreadable, is_blank};
use tokenway_script::{Code, Value, Values};

use super::evaluate::choice;
use super::validate::{read_option, read_typed};
use crate::{FieldError, find};

/// Reads a value as a form that sets this variable would. `owner` is the node that the variable lives in, or `None`
/// for the top level.
pub(crate) fn read_variable(
    definition: &Definition,
    owner: Option<NodeIx>,
    name: &str,
    current: Option<&Value>,
    given: &Value,
) -> Result<Value, FieldError> {
    let variable = Variable { definition, owner, name };
    if given.is_null() || (is_blank(given) && variable.initial() == Some(given)) {
        return Ok(given.clone());
    }
    let why = match variable.read(given) {
        Ok(value) => return Ok(value),
        Err(why) => why,
    };
    if variable.may_hold(given, current) {
        return Ok(given.clone());
    }
    // The command line cannot tell the code `12345` from a number.
    if matches!(given, Value::Integer(_) | Value::Bool(_))
        && let Ok(value) = variable.read(&given.to_string().into())
    {
        return Ok(value);
    }
    Err(FieldError::new(name, why.code, why.message))
}

struct Variable<'a> {
    definition: &'a Definition,
    owner: Option<NodeIx>,
    name: &'a str,
}

impl Variable<'_> {
    /// Several forms may set it, each with its own type. One that takes the value as it is comes first.
    fn read(&self, given: &Value) -> Result<Value, Unreadable> {
        let mut best = None;
        for &ix in self.definition.field_nodes.get(self.name).into_iter().flatten() {
            let Some(form) = self.definition[ix].form() else { continue };
            let Some(field) = form.fields.iter().find(|field| *field.name == *self.name) else { continue };
            if !self.is_seen_in(Some(ix)) {
                continue;
            }
            match (read_field(field, given), &best) {
                (Ok(value), _) if value == *given => return Ok(value),
                (outcome, None) | (outcome @ Ok(_), Some(Err(_))) => best = Some(outcome),
                (_, Some(_)) => {}
            }
        }
        best.unwrap_or_else(|| Ok(given.clone()))
    }

    /// Whether the process itself stores such a value there, although no form would.
    fn may_hold(&self, given: &Value, current: Option<&Value>) -> bool {
        if self.initial() == Some(given) || current == Some(given) {
            return true;
        }
        let writers = self.writers();
        if writers.is_empty() {
            return false;
        }
        // Code may store any kind of value. But text is what a slip of the keyboard gives, so it needs evidence.
        let Some(text) = given.as_str() else { return true };
        let quoted = format!("\"{text}\"");
        writers.iter().any(|code| code.source().contains(&quoted))
            || current.is_some_and(|current| current.as_str().is_some() && self.read(current).is_err())
    }

    fn initial(&self) -> Option<&Value> {
        let scope = match self.owner {
            Some(ix) => self.definition[ix].kind.inside()?,
            None => &self.definition.top,
        };
        find(&scope.variables, self.name)
    }

    /// The scripts and expressions that write it.
    fn writers(&self) -> Vec<&Code> {
        let mut writers = Vec::new();
        for (node, ix) in self.definition.nodes.iter().zip((0..).map(NodeIx)) {
            if let Some(script) = node.kind.script()
                && script.uses().iter().any(|used| used.assigned && *used.name == *self.name)
                && self.is_seen_in(Some(ix))
            {
                writers.push(script);
            }
            for (target, code) in node.output().into_iter().flatten().chain(node.collect()) {
                if **target == *self.name && self.is_seen_in(node.parent) {
                    writers.push(code);
                }
            }
        }
        writers
    }

    /// Whether its name means this variable inside a node, and not another that hides it.
    fn is_seen_in(&self, mut node: Option<NodeIx>) -> bool {
        while let Some(ix) = node
            && !declares(&self.definition[ix], self.name)
        {
            node = self.definition[ix].parent;
        }
        node == self.owner
    }
}

fn declares(node: &Node, name: &str) -> bool {
    let activity = &node.activity;
    let mut names = Vec::from_iter(&activity.local_fields);
    names.extend(node.local_input().iter().map(|(name, _)| name));
    if let Some(each) = &activity.each {
        names.extend(each.item.iter().chain(&each.index));
    }
    if let Some(repeat) = &activity.repeat {
        names.extend(&repeat.index);
    }
    names.iter().any(|declared| ***declared == *name)
        || node.kind.inside().is_some_and(|scope| find(&scope.variables, name).is_some())
}

fn read_field(field: &model::Field, given: &Value) -> Result<Value, Unreadable> {
    if is_blank(given) {
        return Ok(if field.kind == FieldType::Text { given.clone() } else { Value::Null });
    }
    if field.kind == FieldType::Choice {
        // Options that depend on variables are not known until a task opens.
        let Some(options) = field.options.as_ref().and_then(|options| options.literal()?.as_list()) else {
            return Ok(given.clone());
        };
        return read_option(&options.iter().map(choice).collect::<Vec<_>>(), given);
    }
    let value = read_typed(field.kind, field.of.as_ref().map(|item| item.kind), given)?;
    if field.kind == FieldType::File && crate::FileInfo::from_value(&value).is_none() {
        return Err(Unreadable { code: "type", message: "must be a file, as its upload gave it".to_owned() });
    }
    if let (FieldType::Record, Some(entries)) = (field.kind, value.as_map()) {
        return read_record(field, entries);
    }
    let (Some(items), Some(item_field)) = (value.as_list(), &field.of) else { return Ok(value) };
    let mut accepted = Vec::with_capacity(items.len());
    for (place, item) in items.iter().enumerate() {
        match read_field(item_field, item) {
            Ok(item) => accepted.push(item),
            Err(why) => return Err(Unreadable { message: format!("item {} {}", place + 1, why.message), ..why }),
        }
    }
    Ok(accepted.into())
}

fn read_record(record: &model::Field, given: &Values) -> Result<Value, Unreadable> {
    if let Some(name) = given.keys().find(|name| record.fields.iter().all(|field| *field.name != ***name)) {
        return Err(Unreadable { code: "unknown", message: format!("has `{name}`, which is not one of its fields") });
    }
    let mut accepted = Values::new();
    for field in &record.fields {
        let value = read_field(field, given.get(&*field.name).unwrap_or(&Value::Null))
            .map_err(|why| Unreadable { message: format!("has a `{}` that {}", field.name, why.message), ..why })?;
        accepted.insert(field.name.to_string(), value);
    }
    Ok(accepted.into())
}

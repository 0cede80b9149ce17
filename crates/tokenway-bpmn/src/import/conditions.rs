//! Conditional and escalation events.

use std::collections::BTreeSet;

use tokenway_model::yaml::Node;
use tokenway_script::{Code, Functions};

use super::Importer;
use super::code::Purpose;
use super::keys::Keys;
use super::scope::Member;
use super::xml::{Bpmn, Element};

const CONDITIONAL: &str = "conditionalEventDefinition";

fn variables_read(condition: &str) -> BTreeSet<String> {
    let (code, _) = Code::expression(condition, &Functions::default());
    code.uses().iter().map(|used| used.name.to_string()).collect()
}

/// Whether Camunda's filter lets every write through that could change the condition.
fn passes_all_writes(condition: &str, names: Option<&str>, events: Option<&str>) -> bool {
    let has = |list: &str, wanted: &str| list.split(',').any(|item| item.trim() == wanted);
    let read = variables_read(condition);
    names.is_none_or(|names| !read.is_empty() && read.iter().all(|name| has(names, name)))
        && events.is_none_or(|events| has(events, "create") && has(events, "update"))
}

/// Other engines let a boundary event's condition see its activity's own variables, which here it cannot.
pub(super) fn refuse_inner_variables(members: &mut [Member]) {
    for place in 0..members.len() {
        let condition = members[place].keys.get("condition").and_then(Node::as_text);
        let (Some(host), Some(condition)) = (members[place].host, condition) else { continue };
        let host = &members[host].keys;
        let is_inner = |name: &String| {
            let is_input = host.get("input").is_some_and(|input| input.get(name).is_some());
            let is_declared = host.get("variables").is_some_and(|variables| variables.get(name).is_some());
            is_input || is_declared
        };
        if let Some(name) = variables_read(condition).into_iter().find(is_inner) {
            let why = format!("its condition reads `{name}`, and sees only the variables around its activity");
            members[place].keys.refuse(CONDITIONAL, &why);
        }
    }
}

impl<'a> Importer<'a> {
    pub(super) fn condition(&mut self, event: Element<'a>, definition: Element<'a>, keys: &mut Keys) {
        let condition = match self.expression(definition.first("condition"), Purpose::Condition, &|_| None) {
            Some(Ok(condition)) => condition,
            Some(Err(why)) => return keys.refuse(CONDITIONAL, &why),
            None => return keys.refuse(CONDITIONAL, "it has no condition"),
        };
        let zeebe = self.file.extension(definition, "conditionalFilter");
        let names = self.file.setting(definition, "variableName").or(zeebe.and_then(|it| it.filled("variableNames")));
        let events =
            self.file.setting(definition, "variableEvents").or(zeebe.and_then(|it| it.filled("variableEvents")));
        if keys.kind() == "start" && event.parent().is_some_and(|scope| scope.is("process")) {
            let why =
                format!("`{condition}` has no variables to read before an instance exists; start it by a message");
            return keys.refuse(CONDITIONAL, &why);
        }
        if !passes_all_writes(&condition, names, events) {
            keys.refuse(CONDITIONAL, "its filter ignores some writes, and here each write to what it reads counts");
        }
        keys.text("condition", condition);
    }

    /// A catcher without a code takes every escalation.
    pub(super) fn escalation(&mut self, definition: Element<'a>, throws: bool, keys: &mut Keys) {
        let (escalation, reference) =
            (self.file.referred(definition, "escalationRef"), definition.filled("escalationRef"));
        let otherwise = if throws {
            escalation.and_then(|it| it.filled("name")).or(reference).unwrap_or("ESCALATION")
        } else {
            reference.filter(|_| escalation.is_none()).unwrap_or("*")
        };
        let code = escalation.and_then(|it| it.filled("escalationCode")).unwrap_or(otherwise);
        self.fixed_name("escalation", "escalationCode", code, keys);
        if !throws && let Some(variable) = self.file.setting(definition, "escalationCodeVariable") {
            let mut output = Keys::at(keys.span);
            output.text(variable, "escalation.code");
            keys.map("output", output);
        }
    }
}

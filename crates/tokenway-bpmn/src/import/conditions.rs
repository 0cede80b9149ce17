//! Conditional and escalation events.

use std::collections::BTreeSet;

use tokenway_model::Dialect;
use tokenway_model::yaml::Node;
use tokenway_script::{Code, Functions};
use tokenway_translate::literal;

use super::Importer;
use super::code::Purpose;
use super::keys::Keys;
use super::loops::has_word;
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

/// The variables that an activity has for itself.
fn inner_variables(activity: &Keys) -> Vec<String> {
    let mut names = Vec::new();
    for key in ["input", "variables"] {
        names.extend(activity.inner(key).names().map(str::to_owned));
    }
    for (repetition, key) in [("each", "as"), ("each", "index"), ("repeat", "index")] {
        names.extend(activity.get(repetition).and_then(|it| it.get(key)?.as_text()).map(str::to_owned));
    }
    if activity.has("each") {
        for count in ["Instances", "ActiveInstances", "CompletedInstances"] {
            names.extend([format!("nrOf{count}"), format!("numberOf{count}")]);
        }
    }
    names
}

/// Other engines let a boundary event's condition see its activity's own variables, and Camunda 7 its timer too.
/// Here they cannot.
pub(super) fn refuse_inner_variables(members: &mut [Member], dialect: Dialect) {
    for place in 0..members.len() {
        let Some(host) = members[place].host else { continue };
        let (host, event) = (&members[host].keys, &members[place].keys);
        let text = |key: &str| event.get(key).and_then(Node::as_text);
        let (element, what, found) = if let Some(condition) = text("condition") {
            let read = variables_read(condition);
            let is_read =
                |name: &String| read.contains(name) || condition.contains(&format!(".get({})", literal(name)));
            (CONDITIONAL, "condition", inner_variables(host).into_iter().find(is_read))
        } else if dialect == Dialect::Camunda7 && !host.has("each") {
            let times: Vec<&str> =
                ["after", "at", "every", "times", "from", "until"].into_iter().filter_map(text).collect();
            let is_read = |name: &String| times.iter().any(|time| has_word(time, name));
            ("timerEventDefinition", "timer", host.inner("input").names().map(str::to_owned).find(is_read))
        } else {
            continue;
        };
        if let Some(name) = found {
            let why = format!("its {what} reads `{name}`, and sees only the variables around its activity");
            members[place].keys.refuse(element, &why);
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

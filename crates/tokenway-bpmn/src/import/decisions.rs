//! Tasks that run a decision, and the shape in which each engine keeps the result.

use tokenway_script::is_variable_name;

use super::Importer;
use super::code::is_expression;
use super::keys::Keys;
use super::mappings::Mappings;
use super::xml::{Bpmn, Element};

impl<'a> Importer<'a> {
    /// Whether this is a decision task.
    pub(super) fn decision_task(&mut self, task: Element<'a>, keys: &mut Keys) -> bool {
        if self.is_ours && self.file.own_keys(task).is_some_and(|own| own.has("decision")) {
            keys.text("type", "decision_task");
            return true;
        }
        let Some(key) = self.decision_of(task, keys) else { return false };
        if is_expression(&key) {
            keys.refuse("decision", &format!("`{key}` chooses its decision at run time"));
            return true;
        }
        keys.text("type", "decision_task");
        keys.text("decision", key);
        let called = self.file.extension(task, "calledDecision");
        match self.file.setting(task, "decisionRefBinding").or(called.and_then(|it| it.filled("bindingType"))) {
            None | Some("latest") => {}
            Some("deployment") => self.file.warn(task, "assumed", "a decision task runs the latest version"),
            Some(_) => keys.refuse("decisionRefBinding", "a decision task runs the latest version"),
        }
        true
    }

    fn decision_of(&self, task: Element<'a>, keys: &mut Keys) -> Option<String> {
        if task.is("businessRuleTask") {
            let called = self.file.extension(task, "calledDecision").and_then(|it| it.filled("decisionId"));
            return called.or(self.file.setting(task, "decisionRef")).map(str::to_owned);
        }
        let is_flowables = |it: roxmltree::Attribute| it.name() == "type" && it.value() == "dmn";
        if !task.is("serviceTask") || !task.attributes().any(is_flowables) {
            return None;
        }
        let mut key = None;
        for field in self.file.extensions(task, "field") {
            let written = field.filled("stringValue").or(field.filled("expression")).map(str::to_owned);
            let value = written.or_else(|| Some(field.first_element_child()?.content())).unwrap_or_default();
            match (field.filled("name").unwrap_or_default(), value.trim()) {
                ("decisionTableReferenceKey", value) => key = Some(value.to_owned()),
                ("fallbackToDefaultTenant" | "sameDeployment", _) | ("decisionTaskThrowErrorOnNoHits", "false") => {}
                (name, _) => keys.refuse("field", &format!("`{name}` cannot be run")),
            }
        }
        key.inspect(|_| _ = self.file.setting(task, "type"))
    }

    /// Adds the task's result variable to its output, before the mappings that may read it.
    pub(super) fn decision_result(
        &mut self,
        task: Element<'a>,
        is_mapped: bool,
        output: &mut Mappings,
        keys: &mut Keys,
    ) {
        if let Some(called) = self.file.extension(task, "calledDecision") {
            match called.filled("resultVariable") {
                Some(name) if is_mapped && is_variable_name(name).is_ok() => {
                    output.add_local(name, Ok("result".to_owned()))
                }
                Some(name) => output.add(name, Ok("result".to_owned()), keys),
                None => {}
            }
            return;
        }
        output.add_local("decisionResult", Err("it is a Java object".to_owned()));
        let shape = self.file.setting(task, "mapDecisionResult").unwrap_or("resultList");
        let Some(name) = self.file.setting(task, "resultVariable") else { return };
        let code = match shape {
            "singleEntry" => "only_entry(only_row(rows))",
            "singleResult" => "only_row(rows)",
            "collectEntries" => "rows.map(|row| only_entry(row))",
            "resultList" => "rows",
            other => return keys.refuse("mapDecisionResult", &format!("`{other}` is no shape of a result")),
        };
        self.translated.extend([code, "\n"]);
        output.add(name, Ok(code.to_owned()), keys);
    }
}

//! Events: what they wait for, or throw.

use super::Importer;
use super::code::is_expression;
use super::keys::Keys;
use super::scope::is_event_subprocess;
use super::xml::{Bpmn, Element};

pub(super) const TRIGGERS: [&str; 12] = [
    "after",
    "at",
    "every",
    "cron",
    "message",
    "signal",
    "action",
    "condition",
    "error",
    "escalation",
    "cancel",
    "compensate",
];

impl<'a> Importer<'a> {
    /// An event's definitions, its own and those that it refers to.
    pub(super) fn definitions(&self, event: Element<'a>) -> Vec<Element<'a>> {
        let own = event.children().filter(|child| child.kind().is_some_and(|kind| kind.ends_with("EventDefinition")));
        let referred =
            event.all("eventDefinitionRef").map(|reference| self.file.find(&reference.content()).unwrap_or(reference));
        own.chain(referred).collect()
    }

    pub(super) fn event(&mut self, event: Element<'a>, id: &str, keys: &mut Keys) {
        self.event_with(event, &self.definitions(event), id, keys);
    }

    /// The event, as if it had only these definitions.
    pub(super) fn event_with(&mut self, event: Element<'a>, definitions: &[Element<'a>], id: &str, keys: &mut Keys) {
        let kind = match event.tag_name().name() {
            "startEvent" => "start",
            "endEvent" => "end",
            "boundaryEvent" => "boundary",
            "intermediateCatchEvent" => "catch",
            _ => "throw",
        };
        keys.text("type", kind);
        let can_interrupt = kind == "boundary" || (kind == "start" && event.parent().is_some_and(is_event_subprocess));
        let throws = ["end", "throw"].contains(&kind);
        match definitions {
            [] if kind == "start" && event.parent().is_some_and(|scope| scope.is("process")) => {
                self.starter(event, keys)
            }
            [] if kind == "start" || throws => {}
            [] => keys.refuse(event.tag_name().name(), "it names no event to wait for"),
            &[definition] => {
                let is_job = throws
                    && definition.is("messageEventDefinition")
                    && (self.job(event, keys) || self.job(definition, keys) || self.calculation(definition, keys));
                match (definition.tag_name().name(), kind) {
                    _ if is_job => {}
                    ("messageEventDefinition", _) => self.message(event, definition, id, keys),
                    ("signalEventDefinition", _) => self.signal(definition, keys),
                    ("timerEventDefinition", _) if !throws => self.timer(definition, keys),
                    ("errorEventDefinition", _) if kind == "end" || can_interrupt => {
                        self.error(definition, throws, keys)
                    }
                    ("escalationEventDefinition", _) if throws || can_interrupt => {
                        self.escalation(definition, throws, keys)
                    }
                    ("conditionalEventDefinition", _) if !throws => self.condition(event, definition, keys),
                    ("compensateEventDefinition", _) => self.compensate(event, definition, keys),
                    ("cancelEventDefinition", _) => self.cancel(event, keys),
                    ("terminateEventDefinition", "end") => keys.text("type", "terminate"),
                    ("linkEventDefinition", "catch" | "throw") => keys.text("type", "throw"),
                    (other, _) => keys.refuse(other, "this kind of event cannot be run here"),
                }
                self.file.sweep(definition, keys);
            }
            several => return self.multiple(event, several, id, keys),
        }
        // An error or a cancellation always interrupts and compensation never does, whatever the file says.
        if can_interrupt
            && event.flag(if kind == "start" { "isInterrupting" } else { "cancelActivity" }) == Some(false)
            && !["error", "cancel", "compensate"].iter().any(|key| keys.has(key))
        {
            keys.plain("interrupt", "false");
        }
        self.event_mappings(event, id, keys);
    }

    pub(super) fn fixed_name(&self, key: &str, element: &str, name: &str, keys: &mut Keys) {
        if self.is_ours {
            keys.text(key, name);
        } else if is_expression(name) {
            keys.refuse(element, &format!("the name `{name}` is worked out at run time"));
        } else {
            keys.text(key, name.split_whitespace().collect::<Vec<_>>().join(" "));
        }
    }

    fn signal(&mut self, definition: Element<'a>, keys: &mut Keys) {
        let signal = self.file.referred(definition, "signalRef");
        match signal.and_then(|signal| signal.filled("name")).or(definition.filled("signalRef")) {
            Some(name) => self.fixed_name("signal", "signal", name, keys),
            None => keys.refuse("signalEventDefinition", "it names no signal"),
        }
        if ["throw", "end"].contains(&keys.kind()) {
            self.signal_values(definition, keys);
        }
        signal.into_iter().for_each(|signal| self.file.sweep(signal, keys));
    }

    fn error(&mut self, definition: Element<'a>, throws: bool, keys: &mut Keys) {
        let (error, reference) = (self.file.referred(definition, "errorRef"), definition.filled("errorRef"));
        // Without a code, a catcher takes every error, unless the model tells its errors apart by their names.
        let has_no_code = |error: &Element| error.filled("errorCode").is_none();
        let goes_by_name = error.is_some() && self.file.root.all("error").filter(has_no_code).nth(1).is_some();
        let otherwise = if throws || goes_by_name {
            error.and_then(|error| error.filled("name")).or(reference).unwrap_or("ERROR")
        } else {
            reference.filter(|_| error.is_none()).unwrap_or("*")
        };
        self.fixed_name(
            "error",
            "errorCode",
            error.and_then(|error| error.filled("errorCode")).unwrap_or(otherwise),
            keys,
        );
        if !throws {
            self.error_variables(definition, error, keys);
        }
        error.into_iter().for_each(|error| self.file.sweep(error, keys));
    }

    /// The variables in which a catcher keeps the error's code and message.
    fn error_variables(&mut self, definition: Element<'a>, error: Option<Element<'a>>, keys: &mut Keys) {
        let mut output = Keys::at(keys.span);
        for name in ["errorCodeVariable", "errorVariableName"] {
            self.file.setting(definition, name).into_iter().for_each(|variable| output.text(variable, "error.code"));
        }
        if let Some(variable) = self.file.setting(definition, "errorMessageVariable") {
            match error.and_then(|error| self.file.setting(error, "errorMessage")).map(|stated| self.juel(stated)) {
                Some(Ok(stated)) => output.text(variable, format!("error.message ?? ({stated})")),
                Some(Err(why)) => keys.refuse("errorMessage", &why),
                None => output.text(variable, "error.message"),
            }
        }
        keys.map("output", output);
    }
}

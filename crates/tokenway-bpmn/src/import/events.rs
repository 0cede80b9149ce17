//! Events: what they wait for, or throw.

use tokenway_script::{Period, Timestamp};

use super::Importer;
use super::code::is_expression;
use super::keys::Keys;
use super::scope::is_event_subprocess;
use super::xml::{Bpmn, Element};

pub(super) const TRIGGERS: [&str; 6] = ["after", "at", "every", "message", "signal", "error"];

impl<'a> Importer<'a> {
    /// An event's definitions, its own and those that it refers to.
    pub(super) fn definitions(&self, event: Element<'a>) -> Vec<Element<'a>> {
        let own = event.children().filter(|child| child.kind().is_some_and(|kind| kind.ends_with("EventDefinition")));
        let referred =
            event.all("eventDefinitionRef").map(|reference| self.file.find(&reference.content()).unwrap_or(reference));
        own.chain(referred).collect()
    }

    pub(super) fn event(&mut self, event: Element<'a>, id: &str, keys: &mut Keys) {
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
        match self.definitions(event).as_slice() {
            [] if kind == "start" && event.parent().is_some_and(|scope| scope.is("process")) => {
                self.starter(event, keys)
            }
            [] if kind == "throw" && self.file.extension(event, "ioMapping").is_some() => {
                keys.text("type", "task");
                self.mappings(event, keys);
            }
            [] if kind == "start" || throws => {}
            [] => keys.refuse(event.tag_name().name(), "it names no event to wait for"),
            &[definition] => {
                let is_job = throws
                    && definition.is("messageEventDefinition")
                    && (self.job(event, keys) || self.job(definition, keys));
                match (definition.tag_name().name(), kind) {
                    _ if is_job => {}
                    ("messageEventDefinition", _) => self.message(event, definition, id, keys),
                    ("signalEventDefinition", _) => self.signal(definition, keys),
                    ("timerEventDefinition", _) if !throws => self.timer(definition, keys),
                    ("errorEventDefinition", _) if kind == "end" || can_interrupt => {
                        self.error(definition, throws, keys)
                    }
                    ("terminateEventDefinition", "end") => keys.text("type", "terminate"),
                    ("linkEventDefinition", "catch" | "throw") => keys.text("type", "throw"),
                    (other, _) => keys.refuse(other, "this kind of event cannot be run"),
                }
                self.file.sweep(definition, keys);
            }
            several => {
                let names: Vec<&str> = several.iter().take(5).map(|definition| definition.tag_name().name()).collect();
                keys.refuse(
                    "multiple",
                    &format!("an event with several definitions ({}) cannot be run", names.join(", ")),
                );
            }
        }
        // An error always interrupts, whatever the file says.
        if can_interrupt
            && event.flag(if kind == "start" { "isInterrupting" } else { "cancelActivity" }) == Some(false)
            && !keys.has("error")
        {
            keys.plain("interrupt", "false");
        }
        if !self.is_ours && (keys.has("message") || keys.has("signal") || keys.has("job")) {
            self.mappings(event, keys);
        }
    }

    fn fixed_name(&self, key: &str, element: &str, name: &str, keys: &mut Keys) {
        if self.is_ours {
            keys.text(key, name);
        } else if is_expression(name) {
            keys.refuse(element, &format!("the name `{name}` is worked out at run time"));
        } else {
            keys.text(key, name.split_whitespace().collect::<Vec<_>>().join(" "));
        }
    }

    /// `holder` has the reference to the message.
    pub(super) fn message(&mut self, node: Element<'a>, holder: Element<'a>, id: &str, keys: &mut Keys) {
        let flow = self.file.message_flows.get(&node.id()).copied();
        let message = self.file.referred(holder, "messageRef").or_else(|| self.file.referred(flow?, "messageRef"));
        // A message that is only drawn goes by the name of its arrow, which its two ends share.
        let named = message.or(flow).and_then(|it| it.filled("name").or(it.filled("id")));
        let name = named.or(holder.filled("messageRef")).unwrap_or_else(|| {
            if !self.is_ours {
                self.file.warn(node, "assumed", &format!("`{id}` names no message, so its message is called `{id}`"));
            }
            id
        });
        self.fixed_name("message", "message", name, keys);
        let starts_process = keys.kind() == "start" && node.parent().is_some_and(|scope| scope.is("process"));
        let subscription = message.and_then(|message| self.file.extension(message, "subscription"));
        if let Some(key) = subscription.and_then(|it| it.filled("correlationKey")).filter(|_| !starts_process) {
            keys.or_refuse("key", "correlationKey", self.template(key));
        }
    }

    fn signal(&mut self, definition: Element<'a>, keys: &mut Keys) {
        let signal = self.file.referred(definition, "signalRef");
        match signal.and_then(|signal| signal.filled("name")).or(definition.filled("signalRef")) {
            Some(name) => self.fixed_name("signal", "signal", name, keys),
            None => keys.refuse("signalEventDefinition", "it names no signal"),
        }
        signal.into_iter().for_each(|signal| self.file.sweep(signal, keys));
    }

    fn error(&mut self, definition: Element<'a>, throws: bool, keys: &mut Keys) {
        let (error, reference) = (self.file.referred(definition, "errorRef"), definition.filled("errorRef"));
        // Without a code, a catcher takes every error.
        let otherwise = if throws {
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
    }

    fn timer(&mut self, definition: Element<'a>, keys: &mut Keys) {
        let kinds = [("timeDuration", "after"), ("timeDate", "at"), ("timeCycle", "every")];
        let written = kinds.into_iter().filter_map(|(name, key)| Some((name, key, definition.first(name)?.content())));
        let Some((name, key, text)) = written.into_iter().find(|(_, _, text)| !text.trim().is_empty()) else {
            return keys.refuse("timerEventDefinition", "it gives no time");
        };
        let text = text.trim();
        let cycle = text
            .strip_prefix('R')
            .and_then(|cycle| cycle.split_once('/'))
            .filter(|(times, _)| times.is_empty() || times.parse::<u32>().is_ok_and(|times| times > 0));
        match (key, cycle) {
            ("after" | "at", _) if is_expression(text) => keys.or_refuse(key, name, self.template(text)),
            ("after", _) if text.parse::<Period>().is_ok() => keys.text(key, text),
            ("at", _) if text.parse::<Timestamp>().is_ok() => keys.text(key, text),
            ("every", Some((times, period))) if period.parse::<Period>().is_ok() => {
                keys.text(key, period);
                if !times.is_empty() {
                    keys.plain("times", times);
                }
            }
            _ => keys.refuse(name, &format!("`{text}` is not a plain ISO 8601 duration, time or cycle")),
        }
    }
}

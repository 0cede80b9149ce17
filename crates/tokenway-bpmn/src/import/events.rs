//! Events: what they wait for, or throw.

use tokenway_script::{Period, Timestamp};

use super::Importer;
use super::code::{is_expression, quoted};
use super::keys::Keys;
use super::scope::is_event_subprocess;
use super::xml::{Bpmn, Element};

pub(super) const TRIGGERS: [&str; 8] = ["after", "at", "every", "cron", "message", "signal", "action", "error"];

/// `=duration("PT5M")` is only a constant.
fn without_feel_constructor(text: &str) -> &str {
    let argument = |name: &str| {
        let call = text.strip_prefix('=')?.trim_start().strip_prefix(name)?;
        call.strip_prefix("(\"")?.strip_suffix("\")").filter(|argument| !argument.contains('"'))
    };
    ["duration", "date and time"].into_iter().find_map(argument).unwrap_or(text)
}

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
                    (other, _) => {
                        let condition =
                            definition.first("condition").map(Bpmn::content).filter(|it| !it.trim().is_empty());
                        let detail = condition.map(|it| format!("; its condition is {}", quoted(&it)));
                        keys.refuse(other, &format!("this kind of event cannot be run{}", detail.unwrap_or_default()));
                    }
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
    }

    fn timer(&mut self, definition: Element<'a>, keys: &mut Keys) {
        let kinds = [("timeDuration", "after"), ("timeDate", "at"), ("timeCycle", "every")];
        let written = kinds.into_iter().filter_map(|(name, key)| Some((name, key, definition.first(name)?.content())));
        let Some((name, key, text)) = written.into_iter().find(|(_, _, text)| !text.trim().is_empty()) else {
            return keys.refuse("timerEventDefinition", "it gives no time");
        };
        let text = without_feel_constructor(text.trim());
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

//! One flow node: its kind, and the keys of that kind.

use tokenway_model::Dialect;
use tokenway_model::yaml::Node;

use super::code::is_expression;
use super::keys::Keys;
use super::scope::assemble;
use super::xml::{Bpmn, Element};
use super::{Importer, process_key};
use tokenway_translate::Language;

impl<'a> Importer<'a> {
    pub(super) fn node(&mut self, element: Element<'a>, id: &str, has_boundaries: bool) -> Keys {
        let mut keys = Keys::of_kind("task", self.file.span(element));
        self.describe(&mut keys, element, true);
        if !self.is_ours {
            let lane = element.filled("id").and_then(|id| self.lanes.get(id));
            keys.optional("lane", lane);
        }
        let name = element.tag_name().name();
        if name.ends_with("Event") {
            self.event(element, id, &mut keys);
        } else if name.ends_with("Gateway") {
            gateway(element, &mut keys);
        } else {
            self.activity(element, id, has_boundaries, &mut keys);
        }
        self.file.sweep(element, &mut keys);
        keys
    }

    fn activity(&mut self, element: Element<'a>, id: &str, has_boundaries: bool, keys: &mut Keys) {
        match element.tag_name().name() {
            _ if self.decision_task(element, keys) || self.job(element, keys) => {}
            "task" | "manualTask" | "globalTask" | "globalManualTask" => {}
            "userTask" | "globalUserTask" => self.user_task(element, keys),
            "scriptTask" | "globalScriptTask" => self.script_task(element, keys),
            "serviceTask" | "sendTask" if self.calculation(element, keys) => {}
            "serviceTask" => {
                keys.text("type", "service_task");
                keys.text("job", id);
            }
            "sendTask" | "receiveTask" => self.message_task(element, id, keys),
            "callActivity" => self.call(element, keys),
            kind @ ("subProcess" | "transaction" | "adHocSubProcess") => {
                keys.text("type", "subprocess");
                if kind == "adHocSubProcess" {
                    keys.refuse(kind, "an ad-hoc subprocess cannot be run");
                }
                if kind == "transaction" {
                    keys.plain("transaction", "true");
                }
                keys.map("variables", self.declared(element, false));
                let members = self.members(element, keys);
                keys.set("nodes", assemble(members, keys.span));
            }
            kind => {
                keys.refuse(kind, "this kind of task cannot be run; a service task with a worker can take its place")
            }
        }
        for quantity in ["startQuantity", "completionQuantity"]
            .into_iter()
            .filter(|name| element.filled(name).is_some_and(|count| count != "1"))
        {
            keys.refuse(quantity, "an activity takes one token and gives one");
        }
        if self.is_ours {
            return;
        }
        self.mappings(element, keys);
        let mut repetition = Keys::at(keys.span);
        self.repetition(element, &mut repetition);
        let is_event = ["catch", "throw"].contains(&keys.kind());
        let is_handler = element.flag("isForCompensation") == Some(true);
        if is_event && (has_boundaries || is_handler || !repetition.is_empty() || self.needs_wrapping(keys)) {
            self.wrap(id, keys, None);
        }
        keys.take_refusals(&mut repetition);
        keys.merge(repetition);
    }

    /// Only an activity can have boundary events, repeat or have variables of its own, so the event goes inside one.
    /// `payload` is what it sends, where that is not its input.
    pub(super) fn wrap(&mut self, id: &str, keys: &mut Keys, payload: Option<Node>) {
        let (id, mut event) = (self.fresh_id(&format!("{id}_message")), keys.clone());
        if event.has("message") {
            event.take("placeholder");
        }
        let throws = event.kind() != "catch";
        let output = if throws { event.take("output") } else { None };
        let sends_input = throws && self.file.dialect == Dialect::Camunda8;
        let input = if sends_input { None } else { event.take("input") };
        payload.into_iter().for_each(|payload| event.set("input", payload));
        self.enclose(&id, event, keys);
        input.into_iter().for_each(|input| keys.set("input", input));
        output.into_iter().for_each(|output| keys.set("output", output));
    }

    /// Makes `keys` a subprocess that runs one node.
    fn enclose(&mut self, id: &str, node: Keys, keys: &mut Keys) {
        let (mut start, mut nodes) = (Keys::of_kind("start", keys.span), Keys::at(keys.span));
        start.text("name", "Start");
        start.text("next", id);
        nodes.map(&self.fresh_id(&format!("{id}_start")), start);
        nodes.map(id, node);
        keys.become_stand_in("subprocess");
        keys.map("nodes", nodes);
    }

    fn script_task(&mut self, task: Element<'a>, keys: &mut Keys) {
        let result = self.file.setting(task, "resultVariable");
        let script = match self
            .file
            .extension(task, "script")
            .and_then(|it| it.filled("resultVariable").zip(it.filled("expression")))
        {
            Some((result, text)) => self.assignment(result, Language::Feel, text.trim_start_matches('=')),
            None => self.script(task, result),
        };
        keys.text("type", if script.is_ok() { "script_task" } else { "task" });
        keys.or_refuse("script", "script", script);
    }

    fn message_task(&mut self, task: Element<'a>, id: &str, keys: &mut Keys) {
        let starts = task.flag("instantiate") == Some(true) && task.first("incoming").is_none();
        let is_entered = |flow: Element| flow.filled("targetRef") == task.filled("id");
        let starts = starts
            && task.parent().is_some_and(|scope| scope.is("process") && !scope.all("sequenceFlow").any(is_entered));
        keys.text(
            "type",
            if task.is("sendTask") {
                "throw"
            } else if starts {
                "start"
            } else {
                "catch"
            },
        );
        self.message(task, task, id, keys);
    }

    fn call(&mut self, element: Element<'a>, keys: &mut Keys) {
        let extension = self.file.extension(element, "calledElement");
        let is_global = |called: &Element| called.kind().is_some_and(|kind| kind.starts_with("global"));
        if let Some(global) =
            self.file.referred(element, "calledElement").filter(|called| is_global(called) && !is_global(&element))
        {
            // Inside a subprocess, so that the task and its call both keep their ids.
            let id = self.fresh_id(global.filled("id").unwrap_or_default());
            let task = self.node(global, &id, false);
            return self.enclose(&id, task, keys);
        }
        let Some(called) = extension.and_then(|it| it.filled("processId")).or(element.filled("calledElement")) else {
            return keys.refuse("callActivity", "it names no process");
        };
        if is_expression(called) {
            return keys.refuse("callActivity", &format!("`{called}` chooses its process at run time"));
        }
        keys.text("type", "call");
        let local = self.file.find(called).and_then(|process| process.filled("id")).filter(|_| !self.is_ours);
        keys.set(
            "process",
            Node::text(if self.is_ours { called.to_owned() } else { process_key(local.unwrap_or(called)) }, keys.span),
        );
        let binding =
            self.file.setting(element, "calledElementBinding").or(extension.and_then(|it| it.filled("bindingType")));
        if binding.is_some_and(|binding| !["latest", "deployment"].contains(&binding)) {
            keys.refuse(
                "calledElementBinding",
                "a call takes the version that was latest when its root instance started",
            );
        }
    }
}

fn gateway(element: Element, keys: &mut Keys) {
    let kind = match element.tag_name().name() {
        "exclusiveGateway" => "exclusive_gateway",
        "parallelGateway" => "parallel_gateway",
        "inclusiveGateway" => "inclusive_gateway",
        "eventBasedGateway" => "event_gateway",
        other => {
            keys.refuse(other, "this kind of gateway cannot be run");
            "inclusive_gateway"
        }
    };
    keys.text("type", kind);
    if element.flag("instantiate") == Some(true) || element.filled("eventGatewayType") == Some("Parallel") {
        keys.refuse("instantiate", "a gateway cannot start a process; give the process a start for each event");
    }
}

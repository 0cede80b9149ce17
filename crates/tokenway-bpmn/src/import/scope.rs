//! The nodes of a process or subprocess, with the one start that the format asks for.

use std::collections::HashMap;

use tokenway_model::{Span, yaml};
use tokenway_script::is_variable_name;

use super::Importer;
use super::events::TRIGGERS;
use super::keys::Keys;
use super::xml::{Bpmn, Element};

pub(super) struct Member<'a> {
    /// `None` for a node that BPMN only implies.
    pub element: Option<Element<'a>>,
    pub id: String,
    pub keys: Keys,
    /// A boundary event's activity, as a place among the members.
    pub host: Option<usize>,
    pub has_incoming: bool,
}

pub(super) fn is_node(element: Element) -> bool {
    element.kind().is_some_and(|name| {
        ["task", "subProcess", "transaction", "adHocSubProcess", "callActivity"].contains(&name)
            || ["Task", "Gateway", "Event"].iter().any(|ending| name.ends_with(ending))
    })
}

pub(super) fn is_activity(keys: &Keys) -> bool {
    ["task", "user_task", "script_task", "service_task", "decision_task", "subprocess", "call"].contains(&keys.kind())
}

pub(super) fn is_event_subprocess(element: Element) -> bool {
    element.flag("triggeredByEvent") == Some(true)
}

fn has_trigger(keys: &Keys) -> bool {
    TRIGGERS.iter().any(|trigger| keys.has(trigger))
}

/// The map of nodes, with each boundary event under its activity.
pub(super) fn assemble(members: Vec<Member>, span: Span) -> yaml::Node {
    let mut boundaries: HashMap<usize, Keys> = HashMap::new();
    for Member { id, keys, host, .. } in &members {
        if let Some(host) = *host {
            let mut event = keys.clone();
            event.take("type");
            boundaries.entry(host).or_insert_with(|| Keys::at(keys.span)).set(id, event.finish());
        }
    }
    let entry = |(place, Member { id, mut keys, .. }): (usize, Member)| {
        boundaries.remove(&place).into_iter().for_each(|events| keys.map("boundary", events));
        // A start that is a placeholder counts as having a trigger, so it cannot have what only a plain one has.
        if keys.kind() == "start" && keys.has("placeholder") && !has_trigger(&keys) {
            ["role", "form"].into_iter().for_each(|key| drop(keys.take(key)));
        }
        // A subprocess reads best with its inside last.
        keys.take("nodes").into_iter().for_each(|nodes| keys.set("nodes", nodes));
        (yaml::Node::text(id, keys.span), keys.finish())
    };
    yaml::Node::map(
        members.into_iter().enumerate().filter(|(_, member)| member.host.is_none()).map(entry).collect(),
        span,
    )
}

impl<'a> Importer<'a> {
    /// Never empty. `container` are the keys of the subprocess, which answers for what is wrong with its starts.
    pub(super) fn members(&mut self, scope: Element<'a>, container: &mut Keys) -> Vec<Member<'a>> {
        let elements: Vec<Element> = scope.children().filter(|&child| is_node(child)).collect();
        let mut places = HashMap::new();
        for (place, element) in elements.iter().enumerate() {
            places.entry(element.attribute("id").unwrap_or_default().trim()).or_insert(place);
        }
        let place_of =
            |reference: &str| places.get(reference).or_else(|| places.get(reference.split_once(':')?.1)).copied();
        let hosts: Vec<Option<usize>> = elements.iter().map(|it| place_of(it.filled("attachedToRef")?)).collect();
        let hosting: std::collections::HashSet<usize> = hosts.iter().flatten().copied().collect();
        let mut members: Vec<Member> =
            elements.iter().enumerate().map(|(place, &it)| self.member(it, hosting.contains(&place))).collect();
        for (place, host) in hosts.into_iter().enumerate().filter(|(place, _)| elements[*place].is("boundaryEvent")) {
            members[place].host =
                host.filter(|&host| is_activity(&members[host].keys) && !is_event_subprocess(elements[host]));
            if members[place].host.is_none() {
                members[place].keys.become_stand_in("catch");
                members[place].keys.refuse("attachedToRef", "this boundary event is on no activity of its scope");
            }
        }
        self.connect(scope, &mut members, &place_of, container);
        self.split_multiple_events(&mut members);
        self.link_handlers(&mut members, &place_of);
        if !self.is_ours {
            super::conditions::refuse_inner_variables(&mut members, self.file.dialect);
        }
        self.settle_starts(scope, &mut members, container);
        members
    }

    fn member(&mut self, element: Element<'a>, has_boundaries: bool) -> Member<'a> {
        let mut own = self.file.own_keys(element);
        let original = own.as_mut().and_then(|own| own.take("id"));
        let wanted = original.as_ref().and_then(yaml::Node::as_text).or(element.filled("id"));
        let id = self.fresh_id(wanted.unwrap_or(element.tag_name().name()));
        let mut keys = self.node(element, &id, has_boundaries);
        if let Some(own) = own {
            // The extension has the whole of a timer that BPMN cannot say, and of a placeholder.
            if has_trigger(&own) || own.has("placeholder") {
                keys.take("placeholder");
            }
            if has_trigger(&own) {
                TRIGGERS.iter().chain(&["times"]).for_each(|trigger| drop(keys.take(trigger)));
            }
            // An export gives a placeholder the event definition that it stands for, only for its symbol.
            let reason = own.get("placeholder").and_then(yaml::Node::as_text).unwrap_or_default();
            for key in ["escalation", "compensate", "cancel"] {
                if reason.starts_with(&format!("{key}EventDefinition")) {
                    keys.take(key);
                }
            }
            keys.merge(own);
        }
        Member { element: Some(element), id, keys, host: None, has_incoming: false }
    }

    fn settle_starts(&mut self, scope: Element<'a>, members: &mut Vec<Member<'a>>, container: &mut Keys) {
        let starts: Vec<usize> = (0..members.len()).filter(|&place| members[place].keys.kind() == "start").collect();
        let is_plain = |member: &Member<'a>| {
            !has_trigger(&member.keys) && member.element.is_none_or(|it| self.definitions(it).is_empty())
        };
        let (is_top, awaits_event) = (scope.is("process"), is_event_subprocess(scope));
        let plain: Vec<usize> = starts.iter().copied().filter(|&start| is_plain(&members[start])).collect();
        match starts.as_slice() {
            [] => {
                // BPMN then starts every node that nothing leads to.
                let is_first = |it: &&Member| {
                    !it.has_incoming
                        && it.host.is_none()
                        && !it
                            .element
                            .is_some_and(|it| is_event_subprocess(it) || it.flag("isForCompensation") == Some(true))
                };
                let first: Vec<String> = members.iter().filter(is_first).map(|member| member.id.clone()).collect();
                self.add_start(scope, members, &first, false);
            }
            _ if is_top => plain.iter().skip(1).filter(|_| !self.is_ours).for_each(|&start| {
                members[start].keys.become_stand_in("start");
                members[start].keys.refuse("startEvent", "a process can have only one start without a trigger");
            }),
            &[start] if awaits_event && plain.len() == 1 && !members[start].keys.has("placeholder") => {
                members[start].keys.refuse("startEvent", "the start of an event subprocess needs a trigger");
            }
            &[_] if awaits_event => {}
            // A start that is a placeholder counts as having a trigger.
            &[start] if plain.len() == 1 => container.take_refusals(&mut members[start].keys),
            _ => {
                container
                    .refuse("startEvent", "a subprocess has one start, with a trigger only in an event subprocess");
                for &start in &starts {
                    members[start].keys.become_stand_in("throw");
                }
                let alternatives: Vec<String> = starts.iter().map(|&start| members[start].id.clone()).collect();
                self.add_start(scope, members, &alternatives, true);
            }
        }
    }

    /// Adds a start that leads to all of these nodes, or to one of them.
    fn add_start(
        &mut self,
        scope: Element<'a>,
        members: &mut Vec<Member<'a>>,
        targets: &[String],
        are_alternatives: bool,
    ) {
        let (span, name) = (self.file.span(scope), scope.filled("id").unwrap_or("implied"));
        let implied = |id: String, keys: Keys| Member { element: None, id, keys, host: None, has_incoming: false };
        let flow = |to: &String| {
            let mut flow = Keys::at(span);
            flow.text("to", to);
            flow.refuse("startEvent", "one of several starts");
            if are_alternatives { flow.finish() } else { yaml::Node::text(to.as_str(), span) }
        };
        let (mut start, mut next) =
            (Keys::of_kind("start", span), yaml::Node::list(targets.iter().map(flow).collect(), span));
        if are_alternatives {
            let (id, mut choice) = (self.fresh_id(&format!("{name}_choice")), Keys::of_kind("exclusive_gateway", span));
            choice.set("next", std::mem::replace(&mut next, yaml::Node::text(id.as_str(), span)));
            members.push(implied(id, choice));
        }
        if is_event_subprocess(scope) {
            start.refuse("startEvent", "an event subprocess needs one start, with a trigger");
        }
        start.text("name", "Start");
        targets.first().into_iter().for_each(|_| start.set("next", next.clone()));
        members.push(implied(self.fresh_id(&format!("{name}_start")), start));
    }

    /// The variables that a scope declares. At the top level only a first value matters, where a missing one is null.
    pub(super) fn declared(&self, scope: Element<'a>, is_top: bool) -> Keys {
        let mut variables = Keys::at(self.file.span(scope));
        // Camunda gives data objects no meaning, so there one must not hide a variable of the same name.
        let is_only_drawn = self.file.root.namespaces().any(|namespace| namespace.uri().contains("camunda.org/schema"));
        let must_exist = self.file.dialect.stops_at_missing_variable();
        for data in scope.all("dataObject").chain(scope.all("property")) {
            let name = data.filled("name").or(data.filled("id")).filter(|name| is_variable_name(name).is_ok());
            let is_text = data.filled("itemSubjectRef").is_some_and(|kind| kind.ends_with("string"));
            match (name, self.file.extension(data, "value").map(Bpmn::content)) {
                (Some(name), Some(value)) if is_text => variables.text(name, value),
                (Some(name), Some(value)) => variables.plain(name, value.trim()),
                (Some(name), None) if (!is_top || must_exist) && !is_only_drawn => variables.plain(name, "null"),
                _ => self.file.leave_out(data, format!("`{}`", data.tag_name().name())),
            }
        }
        variables
    }
}

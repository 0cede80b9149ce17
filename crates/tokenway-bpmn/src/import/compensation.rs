//! Compensation and cancel events. What the format would refuse as misplaced becomes a placeholder.

use std::collections::{HashMap, HashSet};

use tokenway_model::yaml::Node;

use super::keys::Keys;
use super::scope::{Member, is_activity, is_event_subprocess};
use super::xml::{Bpmn, Element};
use super::{File, Importer};

const COMPENSATE: &str = "compensateEventDefinition";
const CANCEL: &str = "cancelEventDefinition";

/// For each id, the associations that have it at an end and the boundary events that are attached to it.
pub(super) type Attachments<'a> = HashMap<&'a str, Vec<Element<'a>>>;

fn without_prefix(reference: &str) -> &str {
    reference.split_once(':').map_or(reference, |(_, id)| id)
}

impl<'a> File<'a> {
    fn attached_to(&self, element: Element<'a>) -> &[Element<'a>] {
        let attachments = self.attachments.get_or_init(|| {
            let mut attachments = Attachments::new();
            for attached in self.root.descendants().filter(|it| it.is("association") || it.is("boundaryEvent")) {
                for id in ["sourceRef", "targetRef", "attachedToRef"].into_iter().filter_map(|it| attached.filled(it)) {
                    attachments.entry(without_prefix(id)).or_default().push(attached);
                }
            }
            attachments
        });
        element.filled("id").and_then(|id| attachments.get(id)).map_or(&[], Vec::as_slice)
    }

    /// Whether an association leads from a compensation boundary event, and so is not left out.
    pub(super) fn is_handler_link(&self, association: Element<'a>) -> bool {
        let mut ends = ["sourceRef", "targetRef"].into_iter().filter_map(|end| self.referred(association, end));
        association.is("association") && ends.any(|end| end.is("boundaryEvent") && end.first(COMPENSATE).is_some())
    }
}

impl<'a> Importer<'a> {
    pub(super) fn compensate(&mut self, event: Element<'a>, definition: Element<'a>, keys: &mut Keys) {
        let scope = event.parent_element().unwrap_or(event);
        match keys.kind() {
            "boundary" => keys.plain("compensate", "true"),
            "start" if is_event_subprocess(scope) && scope.parent().is_some_and(|it| !it.is("process")) => {
                keys.plain("compensate", "true");
            }
            "start" | "catch" => {
                keys.refuse(COMPENSATE, "only a boundary event, or an event subprocess in a subprocess, can catch it");
            }
            _ if definition.flag("waitForCompletion") == Some(false) => {
                keys.refuse(COMPENSATE, "a throw always waits until all is undone");
            }
            _ if definition.filled("activityRef").is_none() => keys.text("compensate", "*"),
            _ => match self.compensated(scope, definition) {
                Some(id) => keys.text("compensate", id),
                None => keys.refuse(COMPENSATE, "its `activityRef` names no activity of its scope"),
            },
        }
    }

    /// The id of the activity that a throw names, if it is within its reach.
    fn compensated(&self, mut scope: Element<'a>, definition: Element<'a>) -> Option<String> {
        let target = self.file.referred(definition, "activityRef").filter(|&it| super::scope::is_node(it))?;
        while target.parent() != Some(scope) {
            if !is_event_subprocess(scope) {
                return None;
            }
            scope = scope.parent_element()?;
        }
        let own = self.file.own_keys(target);
        let original = own.as_ref().and_then(|own| own.get("id")?.as_text());
        Some(original.or(target.filled("id"))?.to_owned())
    }

    pub(super) fn cancel(&mut self, event: Element<'a>, keys: &mut Keys) {
        let transaction = match keys.kind() {
            "end" => event.parent_element(),
            "boundary" => self.file.referred(event, "attachedToRef"),
            _ => None,
        };
        let Some(transaction) = transaction.filter(|it| it.is("transaction")) else {
            return keys.refuse(CANCEL, "it must be an end directly inside a transaction, or on the boundary of one");
        };
        let is_catcher = |attached: &&Element<'a>| {
            attached.parent() == transaction.parent()
                && matches!(self.definitions(**attached)[..], [it] if it.is(CANCEL))
        };
        match self.file.attached_to(transaction).iter().find(is_catcher) {
            Some(&first) if event.is("endEvent") || first == event => keys.plain("cancel", "true"),
            _ => keys.refuse(CANCEL, "its transaction needs exactly one cancel boundary event"),
        }
    }

    /// Turns each association from a compensation boundary event into its flow to the handler.
    pub(super) fn link_handlers(&mut self, members: &mut Vec<Member<'a>>, place_of: &dyn Fn(&str) -> Option<usize>) {
        let hosts: HashSet<usize> = members.iter().filter_map(|member| member.host).collect();
        let (mut handlers, mut undone, mut implied) = (HashSet::new(), HashSet::new(), HashSet::new());
        for place in 0..members.len() {
            let (Some(host), Some(event)) = (members[place].host, members[place].element) else { continue };
            if !members[place].keys.has("compensate") {
                continue;
            }
            let ends =
                self.file.attached_to(event).iter().flat_map(|it| [it.filled("sourceRef"), it.filled("targetRef")]);
            let mut found: Vec<usize> = ends.filter_map(|end| place_of(end?)).filter(|&end| end != place).collect();
            found.dedup();
            let stands_apart = |handler: usize| {
                let Member { keys, has_incoming, element, .. } = &members[handler];
                let is_in_flow = keys.has("next") || *has_incoming || element.is_some_and(is_event_subprocess);
                is_activity(keys) && !is_in_flow && !hosts.contains(&handler)
            };
            let why = match found[..] {
                _ if !undone.insert(host) || self.undoes_itself(&members[host]) => "its activity has another handler",
                [handler] if stands_apart(handler) && !members[place].keys.has("next") => {
                    handlers.insert(handler);
                    let id = Node::text(members[handler].id.as_str(), members[place].keys.span);
                    // An export spells out what the activity's `compensation` was short for.
                    if members[host].keys.has("compensation") {
                        members[host].keys.set("compensation", id);
                        implied.insert(place);
                    } else {
                        members[place].keys.set("next", id);
                    }
                    continue;
                }
                _ => "it needs an association with one activity of its scope that has no flows or boundary events",
            };
            members[place].keys.take("compensate");
            members[place].keys.refuse(COMPENSATE, why);
        }
        let linked: HashSet<usize> = implied.iter().filter_map(|&place| members[place].host).collect();
        for (place, member) in members.iter_mut().enumerate() {
            if !linked.contains(&place) {
                member.keys.take("compensation");
            }
            if handlers.contains(&place) {
                member.has_incoming = true;
            } else if member
                .element
                .is_some_and(|it| it.flag("isForCompensation") == Some(true) && !is_event_subprocess(it))
            {
                member.keys.refuse("isForCompensation", "no compensation boundary event leads to it");
            }
        }
        remove_boundary_events(members, &implied);
    }

    /// Whether it holds a compensation event subprocess.
    fn undoes_itself(&self, activity: &Member<'a>) -> bool {
        let inner = activity.element.into_iter().flat_map(|element| element.all("subProcess"));
        let starts = inner.filter(|&it| is_event_subprocess(it)).flat_map(|it| it.all("startEvent"));
        starts.flat_map(|start| self.definitions(start)).any(|definition| definition.is(COMPENSATE))
    }
}

fn remove_boundary_events(members: &mut Vec<Member>, places: &HashSet<usize>) {
    let mut new_places = Vec::new();
    for (place, member) in std::mem::take(members).into_iter().enumerate() {
        new_places.push(members.len());
        if !places.contains(&place) {
            members.push(member);
        }
    }
    for member in members {
        member.host = member.host.map(|host| new_places[host]);
    }
}

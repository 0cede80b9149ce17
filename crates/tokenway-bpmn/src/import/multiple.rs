//! Events with several definitions, rewritten as events with one. Each keeps its id and its flows.

use tokenway_model::yaml::Node;

use super::Importer;
use super::keys::Keys;
use super::scope::{Member, is_event_subprocess};
use super::xml::{Bpmn, Element};

const CAUGHT: [&str; 4] = ["message", "signal", "timer", "conditional"];
const CAUGHT_ON_BOUNDARY: [&str; 6] = ["message", "signal", "timer", "conditional", "error", "escalation"];
/// The others would act on the subprocess that is put around them.
const THROWN: [&str; 3] = ["message", "signal", "escalation"];
/// Each part copies the event's flows and mappings.
const MOST_PARTS: usize = 50;

fn kind_of<'a>(definition: &Element<'a>) -> &'a str {
    definition.tag_name().name().trim_end_matches("EventDefinition")
}

fn is_parallel(event: Element) -> bool {
    event.flag("parallelMultiple") == Some(true)
}

/// Whether it becomes one start or boundary event for each definition.
fn is_split(event: Element, definitions: &[Element]) -> bool {
    let starts_process = event.is("startEvent") && event.parent().is_some_and(|scope| scope.is("process"));
    (starts_process || event.is("boundaryEvent")) && !is_parallel(event) && are_among(definitions, &CAUGHT_ON_BOUNDARY)
}

fn are_among(definitions: &[Element], kinds: &[&str]) -> bool {
    definitions.len() <= MOST_PARTS && definitions.iter().all(|definition| kinds.contains(&kind_of(definition)))
}

impl<'a> Importer<'a> {
    pub(super) fn multiple(&mut self, event: Element<'a>, definitions: &[Element<'a>], id: &str, keys: &mut Keys) {
        match keys.kind() {
            _ if is_split(event, definitions) => self.event_with(event, &definitions[..1], id, keys),
            "catch" if are_among(definitions, &CAUGHT) => self.enclose_parts(event, definitions, id, keys),
            "throw" | "end" if are_among(definitions, &THROWN) => self.enclose_parts(event, definitions, id, keys),
            _ => {
                let names: Vec<&str> = definitions.iter().take(5).map(kind_of).collect();
                let why = format!("an event with these definitions ({}) cannot be run here", names.join(", "));
                keys.refuse("multiple", &why);
                if [event.flag("cancelActivity"), event.flag("isInterrupting")].contains(&Some(false))
                    && !event.parent().is_some_and(|scope| event.is("startEvent") && !is_event_subprocess(scope))
                {
                    keys.plain("interrupt", "false");
                }
            }
        }
    }

    fn part(&mut self, event: Element<'a>, definition: Element<'a>, id: &str, whole: &Keys) -> (String, Keys) {
        let (id, mut keys) = (self.fresh_id(&format!("{id}_{}", kind_of(&definition))), Keys::at(whole.span));
        self.event_with(event, &[definition], &id, &mut keys);
        for key in ["name", "lane"] {
            whole.get(key).into_iter().for_each(|value| keys.set(key, value.clone()));
        }
        (id, keys)
    }

    /// A subprocess that waits for one or all of the parts, or throws each in turn.
    fn enclose_parts(&mut self, event: Element<'a>, definitions: &[Element<'a>], id: &str, keys: &mut Keys) {
        let (span, catches) = (keys.span, keys.kind() == "catch");
        let mut parts: Vec<(String, Keys)> = definitions.iter().map(|&it| self.part(event, it, id, keys)).collect();
        let [start, split, join, end] =
            ["start", "split", "join", "end"].map(|role| self.fresh_id(&format!("{id}_{role}")));
        let node = |kind: &str, next: Node| {
            let mut node = Keys::of_kind(kind, span);
            node.set("next", next);
            node
        };
        let to = |id: &String| Node::text(id.as_str(), span);
        let mut nodes = Keys::at(span);
        if catches {
            let all = Node::list(parts.iter().map(|(id, _)| to(id)).collect(), span);
            nodes.map(&start, node("start", to(&split)));
            nodes.map(&split, node(if is_parallel(event) { "parallel_gateway" } else { "event_gateway" }, all));
            parts.iter_mut().for_each(|(_, part)| part.text("next", &join));
            let merge = if is_parallel(event) { "parallel_gateway" } else { "exclusive_gateway" };
            parts.push((join, node(merge, to(&end))));
        } else {
            let mut next = end.clone();
            for (id, part) in parts.iter_mut().rev() {
                if part.kind() == "end" {
                    part.text("type", "throw");
                }
                part.text("next", std::mem::replace(&mut next, id.clone()));
            }
            nodes.map(&start, node("start", to(&next)));
        }
        parts.into_iter().for_each(|(id, part)| nodes.map(&id, part));
        nodes.map(&end, Keys::of_kind("end", span));
        keys.text("type", "subprocess");
        // Or it would begin to wait later than an event does, and miss a signal from the next branch.
        if catches {
            keys.plain("immediate", "true");
        }
        keys.map("nodes", nodes);
    }

    /// Adds a start or boundary event for each definition but the first, with the same flows.
    pub(super) fn split_multiple_events(&mut self, members: &mut Vec<Member<'a>>) {
        for place in 0..members.len() {
            let Member { element: Some(event), host, .. } = members[place] else { continue };
            let definitions = self.definitions(event);
            let is_intact = ["start", "boundary"].contains(&members[place].keys.kind());
            if definitions.len() < 2 || !is_intact || !is_split(event, &definitions) {
                continue;
            }
            for &definition in &definitions[1..] {
                let whole = &members[place];
                let (id, mut keys) = self.part(event, definition, &whole.id, &whole.keys);
                whole.keys.get("next").into_iter().for_each(|next| keys.set("next", next.clone()));
                members.push(Member { element: Some(event), id, keys, host, has_incoming: false });
            }
        }
    }
}

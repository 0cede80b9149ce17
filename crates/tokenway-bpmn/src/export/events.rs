//! Event definitions: what a node waits for or throws.

use tokenway_model::{Node, NodeKind, Throw, Trigger};
use tokenway_script::Timestamp;

use super::ids::Ids;
use super::keys::Keys;
use super::xml::Element;

pub(super) fn definition(node: &Node, keys: &mut Keys, ids: &mut Ids) -> Option<Element> {
    let mut referring = |element, attribute, key| {
        Element::new(element).with_some(attribute, keys.take(key).map(|name| ids.declare(key, name)))
    };
    let thrown = match &node.kind {
        NodeKind::Terminate => return Some(Element::new("terminateEventDefinition")),
        NodeKind::End(thrown) | NodeKind::Throw(thrown) => thrown.as_ref(),
        _ => None,
    };
    Some(match (node.event().map(|event| &event.trigger), thrown) {
        (Some(Trigger::Message { .. }), _) | (_, Some(Throw::Message { .. })) => {
            referring("messageEventDefinition", "messageRef", "message")
        }
        (Some(Trigger::Signal(_)), _) | (_, Some(Throw::Signal { .. })) => {
            referring("signalEventDefinition", "signalRef", "signal")
        }
        (Some(Trigger::Error(Some(_))), _) | (_, Some(Throw::Error(_))) => {
            referring("errorEventDefinition", "errorRef", "error")
        }
        (Some(Trigger::Error(None)), _) => {
            keys.carry(&["error"]);
            Element::new("errorEventDefinition")
        }
        (Some(Trigger::Placeholder) | None, None) => return placeholder(node),
        (Some(timer), None) => Element::new("timerEventDefinition").children(time(timer, keys)),
    })
}

/// Nothing if the time is worked out at run time: its keys then stay in the extension.
fn time(timer: &Trigger, keys: &mut Keys) -> Option<Element> {
    let period = |key| keys.text(key)?.trim().parse::<jiff::Span>().ok();
    let (element, text) = match timer {
        Trigger::After(_) => ("timeDuration", period("after")?.to_string()),
        Trigger::At(_) => ("timeDate", keys.text("at")?.parse::<Timestamp>().ok()?.to_string()),
        _ => {
            let times = match keys.text("times") {
                Some(times) => times.parse::<u64>().ok()?.to_string(),
                None => String::new(),
            };
            ("timeCycle", format!("R{times}/{}", period("every")?))
        }
    };
    keys.carry(&["after", "at", "every", "times"]);
    Some(expression(element).text(text))
}

/// The event definition that a placeholder stands for, if BPMN allows it on such a node.
fn placeholder(node: &Node) -> Option<Element> {
    use NodeKind::{Boundary, Catch, End, Start, Throw};
    Some(match (node.stands_for()?, &node.kind) {
        ("conditionalEventDefinition", Start { .. } | Catch(_) | Boundary { .. }) => {
            Element::new("conditionalEventDefinition").child(expression("condition"))
        }
        ("timerEventDefinition", Start { .. } | Catch(_) | Boundary { .. }) => Element::new("timerEventDefinition"),
        ("escalationEventDefinition", Start { .. } | Boundary { .. } | Throw(_) | End(_)) => {
            Element::new("escalationEventDefinition")
        }
        ("compensateEventDefinition", Start { .. } | Boundary { .. } | Throw(_) | End(_)) => {
            Element::new("compensateEventDefinition")
        }
        ("cancelEventDefinition", Boundary { .. } | End(_)) => Element::new("cancelEventDefinition"),
        _ => return None,
    })
}

pub(super) fn expression(element: &'static str) -> Element {
    Element::new(element).with("xsi:type", "tFormalExpression")
}

//! Event definitions: what a node waits for or throws.

use tokenway_model::{Ending, Node, Position, Throw, Trigger};
use tokenway_script::Timestamp;

use super::ids::Ids;
use super::keys::Keys;
use super::xml::Element;
use crate::RHAI;

/// `node_ids` are the XML ids of the process's nodes.
pub(super) fn definition(node: &Node, keys: &mut Keys, ids: &mut Ids, node_ids: &[String]) -> Option<Element> {
    if node.kind.ending() == Some(Ending::Terminate) {
        return Some(Element::new("terminateEventDefinition"));
    }
    if let Some(throw) = node.kind.thrown() {
        return Some(match throw {
            Throw::Message { .. } => referring(MESSAGE, keys, ids),
            Throw::Signal { .. } => referring(SIGNAL, keys, ids),
            Throw::Error(_) => referring(ERROR, keys, ids),
            Throw::Escalation(_) => referring(ESCALATION, keys, ids),
            Throw::Compensate(target) => {
                plain(COMPENSATE, keys).with_some("activityRef", target.map(|ix| &node_ids[ix.0 as usize]))
            }
            Throw::Cancel => plain(CANCEL, keys),
        });
    }
    let Some(event) = node.event() else { return placeholder(node) };
    Some(match &event.trigger {
        Trigger::After(_) => timer("timeDuration", period(keys, "after"), keys),
        Trigger::At(_) => timer("timeDate", date(keys), keys),
        Trigger::Every(_) => timer("timeCycle", cycle(keys), keys),
        // BPMN has no such event. A message is the nearest, and the extension has the rest.
        Trigger::Action { .. } => Element::new("messageEventDefinition"),
        Trigger::Message { .. } => referring(MESSAGE, keys, ids),
        Trigger::Signal(_) => referring(SIGNAL, keys, ids),
        Trigger::Error(Some(_)) => referring(ERROR, keys, ids),
        Trigger::Error(None) => plain(("errorEventDefinition", "error"), keys),
        Trigger::Escalation(Some(_)) => referring(ESCALATION, keys, ids),
        Trigger::Escalation(None) => plain(("escalationEventDefinition", "escalation"), keys),
        Trigger::Condition(_) => {
            let condition =
                expression("condition").with("language", RHAI).text(keys.take("condition").unwrap_or_default());
            Element::new("conditionalEventDefinition").child(condition)
        }
        Trigger::Cancel => plain(CANCEL, keys),
        Trigger::Compensation => plain(COMPENSATE, keys),
        Trigger::Placeholder => return placeholder(node),
    })
}

/// An event definition that refers to a named thing: its element, its attribute, and our key for the name.
type Reference = (&'static str, &'static str, &'static str);

const MESSAGE: Reference = ("messageEventDefinition", "messageRef", "message");
const SIGNAL: Reference = ("signalEventDefinition", "signalRef", "signal");
const ERROR: Reference = ("errorEventDefinition", "errorRef", "error");
const ESCALATION: Reference = ("escalationEventDefinition", "escalationRef", "escalation");

const CANCEL: (&str, &str) = ("cancelEventDefinition", "cancel");
const COMPENSATE: (&str, &str) = ("compensateEventDefinition", "compensate");

/// An event definition that says all that our key does.
fn plain((element, key): (&'static str, &'static str), keys: &mut Keys) -> Element {
    keys.carry(&[key]);
    Element::new(element)
}

fn referring((element, attribute, key): Reference, keys: &mut Keys, ids: &mut Ids) -> Element {
    Element::new(element).with_some(attribute, keys.take(key).map(|name| ids.declare(key, name)))
}

/// There is no `time` if it is worked out at run time, or ISO 8601 cannot say it: its keys then stay in the extension.
fn timer(element: &'static str, time: Option<String>, keys: &mut Keys) -> Element {
    let definition = Element::new("timerEventDefinition");
    let Some(time) = time else { return definition };
    // Standard XML gets the moment, and the extension keeps its zone.
    if !keys.text("at").is_some_and(|at| at.contains('[')) {
        keys.carry(&["after", "at", "every", "times"]);
    }
    definition.child(expression(element).text(time))
}

fn period(keys: &Keys, key: &str) -> Option<String> {
    Some(keys.text(key)?.trim().parse::<jiff::Span>().ok()?.to_string())
}

fn date(keys: &Keys) -> Option<String> {
    Some(keys.text("at")?.parse::<Timestamp>().ok()?.to_string())
}

fn cycle(keys: &Keys) -> Option<String> {
    if keys.text("from").is_some() || keys.text("until").is_some() {
        return None;
    }
    let times = match keys.text("times") {
        Some(times) => times.parse::<u64>().ok()?.to_string(),
        None => String::new(),
    };
    Some(format!("R{times}/{}", period(keys, "every")?))
}

/// The event definition that a placeholder stands for, if BPMN allows it on such a node.
fn placeholder(node: &Node) -> Option<Element> {
    let (may_wait, may_escalate, may_cancel) = match node.kind.position()? {
        Position::Start => (true, true, false),
        Position::Intermediate if node.event().is_some() => (true, false, false),
        Position::Intermediate => (false, true, false),
        Position::Boundary => (true, true, true),
        Position::End => (false, true, true),
    };
    Some(match node.stands_for()? {
        "conditionalEventDefinition" if may_wait => {
            Element::new("conditionalEventDefinition").child(expression("condition"))
        }
        "timerEventDefinition" if may_wait => Element::new("timerEventDefinition"),
        "escalationEventDefinition" if may_escalate => Element::new("escalationEventDefinition"),
        "compensateEventDefinition" if may_escalate => Element::new("compensateEventDefinition"),
        "cancelEventDefinition" if may_cancel => Element::new("cancelEventDefinition"),
        _ => return None,
    })
}

pub(super) fn expression(element: &'static str) -> Element {
    Element::new(element).with("xsi:type", "tFormalExpression")
}

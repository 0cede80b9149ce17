//! BPMN's notation for each kind of node, as SVG. Outlines take their colour from the group around them.

use tokenway_model::{Category, Definition, Node, NodeKind, Position, Throw, Trigger};

use crate::sizes::marker_lift;
use crate::svg::INK;
use crate::{Point, Rect};

const CLOCK: &str = r#"<circle r="10.5" stroke-width="1.4"/><path d="M0-7V0h5M0-10.5v2M0 10.5v-2M-10.5 0h2M10.5 0h-2" fill="none" stroke-width="1.3"/>"#;
const ENVELOPE: &str = "M-9-6.5h18v13h-18zM-9-6.5L0 1.5L9-6.5";
const TRIANGLE: &str = "M0-10L9 6H-9z";
const LIGHTNING: &str = "M-8 8L-3.5-8L2.5 1L8-8L3.5 8L-2.5-1z";
const ARROWHEAD: &str = "M0-10L7 8L0 1L-7 8z";
const REWIND: &str = "M-10 0L-1-6V6zM-1 0L8-6V6z";
const CROSS: &str = "M-8-5L-5-8L0-3L5-8L8-5L3 0L8 5L5 8L0 3L-5 8L-8 5L-3 0z";
const PAGE: &str = "M-7-9h14v18h-14zM-4.5-5h9M-4.5-1.7h9M-4.5 1.7h9M-4.5 5h9";
const PENTAGON: &str = "M0-10L9.5-3L5.9 8H-5.9L-9.5-3z";
const PERSON: &str = r#"<circle cx="7" cy="4" r="3.4"/><path d="M0.5 14.5v-2.5q0-4 6.5-4t6.5 4v2.5z"/>"#;
const SCROLL: &str = r#"<path d="M4 0.5h10q-4 3.5-2 7t-2 7h-10q4-3.5 2-7t2-7zM4 4h5M4.5 7.5h5M5 11h5"/>"#;
const GEAR: &str = r#"<circle cx="7.5" cy="7.5" r="6" stroke-width="3" stroke-dasharray="2.4 2.31" fill="none"/><circle cx="7.5" cy="7.5" r="4.8"/><circle cx="7.5" cy="7.5" r="1.7"/>"#;
const TABLE: &str = r#"<path d="M0.5 1.5h16v12h-16zM0.5 5.5h16M0.5 9.5h16M5 5.5v8"/><path d="M1 3.5h15" stroke-width="4" opacity="0.35"/>"#;
const X_MARK: &str = r#"<path d="M-8-8L8 8M8-8L-8 8" stroke-width="4"/>"#;
const PLUS_MARK: &str = r#"<path d="M0-12V12M-12 0H12" stroke-width="4"/>"#;
const RING_MARK: &str = r#"<circle r="10.5" stroke-width="3"/>"#;
const STAR_MARK: &str = r#"<path d="M0-12V12M-12 0H12M-8.5-8.5L8.5 8.5M8.5-8.5L-8.5 8.5" stroke-width="3"/>"#;
const EVENT_MARK: &str = r#"<g stroke-width="1"><circle r="14"/><circle r="11.5"/><path d="M0-8L7.6-2.5L4.7 6.5H-4.7L-7.6-2.5z" stroke-width="1.3"/></g>"#;
const PLUS_BOX: &str = r#"<path d="M0 0h14v14h-14zM7 3v8M3 7h8"/>"#;
const PARALLEL: &str = r#"<path d="M3 1v12M7 1v12M11 1v12" stroke-width="2"/>"#;
const SEQUENTIAL: &str = r#"<path d="M1 3h12M1 7h12M1 11h12" stroke-width="2"/>"#;
const UNDO: &str = r#"<path d="M0 7L7 2V12zM7 7L14 2V12z"/>"#;
const LOOP: &str = r#"<path d="M9.5 12.2A5.5 5.5 0 1 0 3.5 11.5M0 11.8h3.8V8" fill="none" stroke-width="1.5"/>"#;

fn moved(x: i32, y: i32, content: &str) -> String {
    format!(r#"<g transform="translate({x} {y})">{content}</g>"#)
}

pub(crate) fn symbol(definition: &Definition, node: &Node, bounds: Rect) -> String {
    let Point { x, y } = bounds.centre();
    match node.kind.category() {
        Category::Event => moved(x, y, &event(node)),
        Category::Gateway => moved(x, y, &gateway(node)),
        Category::Activity => activity(definition, node, bounds),
    }
}

/// What is drawn inside a node's outline.
fn icon(node: &Node) -> String {
    match &node.kind {
        NodeKind::Start { event: None, .. } => caught_icon(node, &Trigger::Placeholder),
        NodeKind::Start { event: Some(event), .. } | NodeKind::Catch(event) | NodeKind::Boundary { event, .. } => {
            caught_icon(node, &event.trigger)
        }
        NodeKind::End(throw) | NodeKind::Throw(throw) => thrown_icon(node, throw.as_ref()),
        NodeKind::Terminate => format!(r#"<circle r="10" fill="{INK}" stroke="none"/>"#),
        NodeKind::ExclusiveGateway => X_MARK.to_owned(),
        NodeKind::ParallelGateway => PLUS_MARK.to_owned(),
        NodeKind::InclusiveGateway => RING_MARK.to_owned(),
        NodeKind::EventGateway => EVENT_MARK.to_owned(),
        NodeKind::UserTask { .. } => PERSON.to_owned(),
        NodeKind::ScriptTask(_) => SCROLL.to_owned(),
        NodeKind::ServiceTask { .. } => GEAR.to_owned(),
        NodeKind::Decision(_) => TABLE.to_owned(),
        NodeKind::Task | NodeKind::Subprocess(_) | NodeKind::Call(_) => String::new(),
    }
}

fn caught_icon(node: &Node, trigger: &Trigger) -> String {
    let path = match trigger {
        Trigger::After(_) | Trigger::At(_) | Trigger::Every(_) => return CLOCK.to_owned(),
        Trigger::Action { .. } => return moved(-7, -8, PERSON),
        Trigger::Message { .. } => Some(ENVELOPE),
        Trigger::Signal(_) => Some(TRIANGLE),
        Trigger::Error(_) => Some(LIGHTNING),
        Trigger::Escalation(_) => Some(ARROWHEAD),
        Trigger::Condition(_) => Some(PAGE),
        Trigger::Cancel => Some(CROSS),
        Trigger::Compensation => Some(REWIND),
        Trigger::Placeholder if node.stands_for().is_some_and(|element| element.starts_with("time")) => {
            return CLOCK.to_owned();
        }
        Trigger::Placeholder => placeholder_icon(node),
    };
    let Some(path) = path else { return String::new() };
    format!(r#"<path d="{path}" stroke-width="1.2"/>"#)
}

fn thrown_icon(node: &Node, throw: Option<&Throw>) -> String {
    let path = match throw {
        Some(Throw::Message { .. }) => Some(ENVELOPE),
        Some(Throw::Signal { .. }) => Some(TRIANGLE),
        Some(Throw::Error(_)) => Some(LIGHTNING),
        Some(Throw::Escalation(_)) => Some(ARROWHEAD),
        Some(Throw::Compensate(_)) => Some(REWIND),
        Some(Throw::Cancel) => Some(CROSS),
        None => placeholder_icon(node),
    };
    let Some(path) = path else { return String::new() };
    format!(r##"<path d="{path}" fill="{INK}" stroke="#fff" stroke-width="1"/>"##)
}

fn event(node: &Node) -> String {
    let goes_on = node.event().is_some_and(|event| !event.interrupt) && !node.awaits_compensation();
    let dashes = if goes_on { r#" stroke-dasharray="5 3""# } else { "" };
    let rings = match node.kind.position() {
        Some(Position::Start) => format!(r#"<circle r="18"{dashes}/>"#),
        Some(Position::End) => r#"<circle r="16.5" stroke-width="4"/>"#.to_owned(),
        Some(Position::Intermediate | Position::Boundary) | None => {
            format!(r#"<g stroke-width="1.2"{dashes}><circle r="18"/><circle r="15"/></g>"#)
        }
    };
    rings + icon(node).as_str()
}

/// An imported event that cannot run still shows what it was.
fn placeholder_icon(node: &Node) -> Option<&'static str> {
    Some(match node.stands_for()?.trim_end_matches("EventDefinition") {
        "message" => ENVELOPE,
        "signal" => TRIANGLE,
        "error" | "errorCode" => LIGHTNING,
        "escalation" => ARROWHEAD,
        "compensate" => REWIND,
        "cancel" => CROSS,
        "conditional" => PAGE,
        "multiple" => PENTAGON,
        _ => return None,
    })
}

fn gateway(node: &Node) -> String {
    let mark = if node.stands_for() == Some("complexGateway") { STAR_MARK.to_owned() } else { icon(node) };
    format!(r#"<path d="M0-24L24 0L0 24L-24 0z"/>{mark}"#)
}

fn activity(definition: &Definition, node: &Node, bounds: Rect) -> String {
    let Rect { x, y, width, height } = bounds;
    let event_start = match node.kind.inside() {
        Some(scope) if scope.start.is_none() => scope.triggered_starts.first(),
        Some(_) | None => None,
    };
    let (border, icon) = match event_start {
        Some(&start) => {
            let icon = format!(r#"<g transform="translate(8 8) scale(0.5)">{}</g>"#, event(&definition[start]));
            (r#" stroke-dasharray="2 3""#, icon)
        }
        None if node.kind.called().is_some() => (r#" stroke-width="3.5""#, icon(node)),
        None => ("", icon(node)),
    };
    let repeats = match &node.activity.each {
        Some(each) => Some(if each.sequential { SEQUENTIAL } else { PARALLEL }),
        None => node.activity.repeat.as_ref().map(|_| LOOP),
    };
    let mut markers = Vec::from_iter(repeats);
    if node.activity.is_handler && event_start.is_none() {
        markers.push(UNDO);
    }
    if node.kind.is_collapsed() {
        markers.push(PLUS_BOX);
    }
    let (left, top) = (bounds.centre().x + 2 - 9 * markers.len() as i32, bounds.bottom() - 14 - marker_lift(node));
    let markers: String = (0..).zip(markers).map(|(place, marker)| moved(left + 18 * place, top, marker)).collect();
    let icon = if icon.is_empty() { icon } else { moved(x + 7, y + 6, &icon) };
    let mut inner_border = String::new();
    if node.activity.is_transaction {
        let (x, y, width, height) = (x + 3, y + 3, width - 6, height - 6);
        inner_border = format!(r#"<rect x="{x}" y="{y}" width="{width}" height="{height}" rx="7" fill="none"/>"#);
    }
    format!(
        r#"<rect x="{x}" y="{y}" width="{width}" height="{height}" rx="10"{border}/><g stroke-width="1.1">{inner_border}{icon}{markers}</g>"#
    )
}

//! A layout as self-contained SVG. It has no style sheet, script or id, so any number can be put into one page.
//!
//! The server's `diagram.css` finds each colour by its value, to give it a dark counterpart.

use std::collections::{HashMap, HashSet};

use tokenway_model::{Category, Definition, FlowIx, NodeIx};

use crate::pixels::LANE_HEADER;
use crate::symbols::symbol;
use crate::text::{LINE_HEIGHT, escape, wrap};
use crate::{Label, Lane, Layout, Line, Point, Rect, Shape, layout};

pub(crate) const INK: &str = "#22303c";
const TAKEN: &str = "#1a6fc4";
const TOKEN: &str = "#157a3c";
const INCIDENT: &str = "#c62828";
const PLACEHOLDER: &str = "#b86e00";
const HEAT: [&str; 4] = ["#fff3d6", "#ffdca0", "#ffb877", "#ff8f66"];

/// How an instance stands. It holds no values.
#[derive(Debug, Clone, Default)]
pub struct Overlay {
    /// A subprocess or call counts the tokens inside it.
    pub tokens: HashMap<NodeIx, usize>,
    pub incidents: HashSet<NodeIx>,
    pub nodes_taken: HashSet<NodeIx>,
    pub flows_taken: HashSet<FlowIx>,
    pub heat: HashMap<NodeIx, Heat>,
}

/// How long work has waited at a node.
#[derive(Debug, Clone)]
pub struct Heat {
    /// Its time as a share of the longest on its level, from 0 to 1.
    pub share: f64,
    pub median: Option<String>,
}

impl Heat {
    fn fill(&self) -> &'static str {
        let step = (self.share * HEAT.len() as f64) as usize;
        HEAT[step.min(HEAT.len() - 1)]
    }
}

pub fn svg(definition: &Definition, subprocess: Option<NodeIx>, overlay: &Overlay) -> String {
    render(definition, subprocess, &layout(definition, subprocess), overlay)
}

/// The same, for a caller that has the level's layout already.
pub fn render(definition: &Definition, subprocess: Option<NodeIx>, layout: &Layout, overlay: &Overlay) -> String {
    let (width, height, title) = (layout.width, layout.height, escape(&definition.title(subprocess)));
    let mut parts = vec![
        format!(
            r#"<svg xmlns="http://www.w3.org/2000/svg" width="{width}" height="{height}" viewBox="0 0 {width} {height}" font-family="Arial, Helvetica, 'Liberation Sans', sans-serif" font-size="12" text-anchor="middle" stroke-linejoin="round">"#
        ),
        format!(r##"<title>{title}</title><rect width="{width}" height="{height}" fill="#fff"/>"##),
    ];
    parts.extend(layout.lanes.iter().map(lane));
    let mut exits: HashMap<Point, Vec<&Line>> = HashMap::new();
    for line in layout.lines.iter().filter(|line| line.points.len() > 1) {
        exits.entry(line.points[0]).or_default().push(line);
    }
    let parting: HashMap<FlowIx, [Point; 2]> = exits.values().flat_map(|lines| partings(lines)).collect();
    // Where flows share a stretch, one that was taken lies on top.
    for taken in [false, true] {
        let lines = layout.lines.iter().filter(|line| overlay.flows_taken.contains(&line.flow) == taken);
        parts.extend(lines.map(|line| flow(definition, line, parting.get(&line.flow), taken)));
    }
    parts.extend(layout.shapes.iter().map(|shape| node(definition, shape, overlay)));
    parts.extend(layout.shapes.iter().filter_map(|shape| badge(shape, overlay)));
    parts.extend(layout.shapes.iter().filter_map(|shape| median_tag(shape, overlay)));
    parts.push("</svg>\n".to_owned());
    parts.join("\n")
}

fn text(label: &Label) -> String {
    let line = |(place, line): (i32, &String)| {
        format!(
            r#"<text x="{}" y="{}">{}</text>"#,
            label.bounds.centre().x,
            label.bounds.y + 11 + place * LINE_HEIGHT,
            escape(line)
        )
    };
    format!(r#"<g fill="{INK}" stroke="none">{}</g>"#, (0..).zip(&label.lines).map(line).collect::<String>())
}

fn lane(lane: &Lane) -> String {
    let Rect { x, y, width, height } = lane.bounds;
    let name = wrap(&lane.name, height - 8, 2)
        .map(|name| text(&name.at(-name.bounds.width / 2, -name.bounds.height / 2)))
        .unwrap_or_default();
    format!(
        r##"<g stroke="#8a97a3"><rect x="{x}" y="{y}" width="{width}" height="{height}" fill="none"/><rect x="{x}" y="{y}" width="{LANE_HEADER}" height="{height}" fill="#eef2f5"/><g transform="translate({} {}) rotate(-90)">{name}</g></g>"##,
        x + LANE_HEADER / 2,
        y + height / 2
    )
}

/// Draws in a frame at `at` whose x axis points toward `toward`.
fn facing(at: Point, toward: Point, content: &str) -> String {
    let (dx, dy) = ((toward.x - at.x).signum(), (toward.y - at.y).signum());
    format!(r#"<path transform="matrix({dx} {dy} {} {dx} {} {})" {content}/>"#, -dy, at.x, at.y)
}

/// For lines that leave by one point, where each begins to run alone. A mark before that would be on all of them.
fn partings<'a>(lines: &'a [&Line]) -> impl Iterator<Item = (FlowIx, [Point; 2])> + 'a {
    let fork = lines.iter().map(|line| line.points[1].x).min().unwrap_or_default();
    lines.iter().map(move |line| {
        let stretch = match line.points[..] {
            [first, second, ..] if lines.len() == 1 => [first, second],
            [first, second, third, ..] if first.x == second.x => [second, third],
            [_, second, third, fourth, ..] if second.x == fork => [third, fourth],
            _ => [Point { x: fork, ..line.points[0] }, line.points[1]],
        };
        (line.flow, stretch)
    })
}

fn flow(definition: &Definition, line: &Line, parting: Option<&[Point; 2]>, taken: bool) -> String {
    let (flow, (colour, weight)) = (&definition[line.flow], if taken { (TAKEN, "2.2") } else { (INK, "1.3") });
    let points: Vec<String> = line.points.iter().map(|point| format!("{},{}", point.x, point.y)).collect();
    let source = &definition[flow.from];
    // The way to a compensation handler is an association: dotted, with an open head.
    let is_association = source.awaits_compensation() && source.kind.host().is_some();
    let (dots, head) = if is_association {
        (r#" stroke-dasharray="2 4""#, r#"d="M10-4L1 0L10 4" fill="none""#.to_owned())
    } else {
        ("", format!(r#"d="M1 0L10-4V4z" fill="{colour}" stroke-width="1""#))
    };
    let mut content = format!(r#"<polyline points="{}" fill="none"{dots}/>"#, points.join(" "));
    if let [.., before, last] = line.points[..] {
        content.push_str(&facing(last, before, &head));
    }
    if let Some(&[first, second]) = parting {
        if flow.default && source.outgoing.iter().any(|&other| definition[other].when.is_some()) {
            content.push_str(&facing(first, second, r#"d="M5 5L12-5""#));
        } else if flow.when.is_some() && source.kind.category() == Category::Activity {
            content.push_str(&facing(first, second, r##"d="M0 0L7-4L14 0L7 4z" fill="#fff""##));
        }
    }
    content.extend(line.label.as_ref().map(text));
    format!(r#"<g data-flow="{}" stroke="{colour}" stroke-width="{weight}">{content}</g>"#, escape(&flow.id))
}

fn node(definition: &Definition, shape: &Shape, overlay: &Overlay) -> String {
    let node = &definition[shape.node];
    let (stroke, fill) = match shape.node {
        ix if overlay.heat.contains_key(&ix) => (INK, overlay.heat[&ix].fill()),
        ix if overlay.incidents.contains(&ix) => (INCIDENT, "#fdecea"),
        ix if overlay.tokens.contains_key(&ix) => (TOKEN, "#e3f6e8"),
        ix if overlay.nodes_taken.contains(&ix) => (TAKEN, "#eef5fc"),
        _ if node.placeholder.is_some() => (PLACEHOLDER, "#fff6e0"),
        _ => (INK, "#fff"),
    };
    // Around the symbol, because on an event's own ring dashes mean that it does not interrupt.
    let (title, outline) = match &node.placeholder {
        Some(why) => (format!("{} (placeholder for {why})", node.label()), dashed_outline(shape.bounds)),
        None if node.name.is_none() => (String::new(), String::new()),
        None => (node.label(), String::new()),
    };
    let title = if title.is_empty() { title } else { format!("<title>{}</title>", escape(&title)) };
    let opens = match node.kind.called() {
        Some(process) => format!(r#" data-call="{}""#, escape(process)),
        None if node.kind.inside().is_some() => r#" data-subprocess="""#.to_owned(),
        None => String::new(),
    };
    format!(
        r#"<g data-node="{}"{opens} stroke="{stroke}" fill="{fill}" stroke-width="1.6">{title}{}{outline}{}</g>"#,
        escape(&node.id),
        symbol(definition, node, shape.bounds),
        shape.label.as_ref().map(text).unwrap_or_default()
    )
}

fn dashed_outline(bounds: Rect) -> String {
    let (x, y, width, height) = (bounds.x - 3, bounds.y - 3, bounds.width + 6, bounds.height + 6);
    format!(
        r#"<rect x="{x}" y="{y}" width="{width}" height="{height}" rx="12" fill="none" stroke="{PLACEHOLDER}" stroke-dasharray="5 3"/>"#
    )
}

fn badge(shape: &Shape, overlay: &Overlay) -> Option<String> {
    let count = *overlay.tokens.get(&shape.node)?;
    let (colour, mark, words) =
        if overlay.incidents.contains(&shape.node) { (INCIDENT, "! ", ", with an incident") } else { (TOKEN, "", "") };
    let shown = format!("{mark}{count}");
    let (width, inset) = (15 + 7 * shown.len() as i32, if shape.bounds.width < 60 { 7 } else { 4 });
    let (x, y) = (shape.bounds.right() - inset, shape.bounds.y + inset);
    Some(format!(
        r##"<g data-tokens="{count}" transform="translate({x} {y})"><title>Tokens: {count}{words}</title><rect x="{}" y="-11" width="{width}" height="22" rx="11" fill="{colour}" stroke="#fff" stroke-width="2"/><text y="4" fill="#fff" font-weight="bold">{shown}</text></g>"##,
        -width / 2
    ))
}

/// At the top left, since boundary events sit on an activity's lower edge and the badge is at the right.
fn median_tag(shape: &Shape, overlay: &Overlay) -> Option<String> {
    let median = escape(overlay.heat.get(&shape.node)?.median.as_ref()?);
    let width = 12 + 7 * median.len() as i32;
    let (x, y) = if shape.bounds.width < 60 {
        (shape.bounds.centre().x + 4 - width / 2, shape.bounds.y - 9)
    } else {
        (shape.bounds.x + 4 + width / 2, shape.bounds.y - 4)
    };
    Some(format!(
        r##"<g data-median="{median}" transform="translate({x} {y})"><title>Median time: {median}</title><rect x="{}" y="-9" width="{width}" height="18" rx="4" fill="{INK}"/><text y="4" fill="#fff">{median}</text></g>"##,
        -width / 2
    ))
}

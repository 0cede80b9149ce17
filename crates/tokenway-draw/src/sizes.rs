//! The size of one node with its label and boundary events, around its centre.

use tokenway_model::{Category, Definition, Node};

use crate::graph::Vertex;
use crate::text::{widest_word, wrap};
use crate::{Label, Rect};

const EVENT: i32 = 36;
pub(crate) const GATEWAY: i32 = 48;
const ACTIVITY_WIDTH: i32 = 124;
const ACTIVITY_HEIGHT: i32 = 72;
/// Between the lines that leave boundary events sideways.
const GUTTER: i32 = 8;

pub(crate) struct Figure {
    pub bounds: Rect,
    pub label: Option<Label>,
}

pub(crate) struct Size {
    pub own: Figure,
    pub boundaries: Vec<Figure>,
    /// For each boundary event, the height at which its flows can leave sideways, clear of the labels.
    pub gutters: Vec<i32>,
    /// Around all of it.
    pub extent: Rect,
}

fn centred(width: i32, height: i32) -> Rect {
    Rect { x: -width / 2, y: -height / 2, width, height }
}

/// The id of a gateway would be noise, and so would that of an imported event, which a tool has made up.
fn caption(definition: &Definition, node: &Node, category: Category) -> String {
    if node.name.is_none()
        && !definition.strict
        && let Some(&start) = node.kind.inside().and_then(|inside| inside.triggered_starts.first())
    {
        // A modeller draws an event subprocess open, where its start says what it is for.
        return caption(definition, &definition[start], Category::Event);
    }
    let goes_by_id = category == Category::Activity || (category == Category::Event && definition.strict);
    // Its symbol says it all, and the id of a boundary event may be made up.
    let goes_by_id = goes_by_id && !node.awaits_compensation();
    if node.name.is_some() || goes_by_id { node.label() } else { String::new() }
}

pub(crate) fn has_markers(node: &Node) -> bool {
    node.loops() || node.kind.is_collapsed() || node.activity.is_handler
}

/// How far above an activity's bottom its markers end. A second boundary event would cover them.
pub(crate) fn marker_lift(node: &Node) -> i32 {
    if node.activity.boundaries.len() > 1 { 21 } else { 3 }
}

impl Size {
    /// `ports` says whether lines use the vertex's top and bottom, and `sideways` whether a boundary event needs its gutter.
    pub fn of(definition: &Definition, vertex: &Vertex, ports: [bool; 2], sideways: bool) -> Self {
        let (text, mut boundaries) = (caption(definition, vertex.node, vertex.category), Vec::new());
        let own = match vertex.category {
            Category::Event => {
                let label = wrap(&text, 96, 4).map(|label| label.at(-label.bounds.width / 2, EVENT / 2 + 5));
                Figure { bounds: centred(EVENT, EVENT), label }
            }
            Category::Gateway => {
                let label = wrap(&text, 104, 4).map(|label| {
                    let Rect { width, height, .. } = label.bounds;
                    match ports {
                        [false, _] => label.at(-width / 2, -GATEWAY / 2 - 7 - height),
                        [true, false] => label.at(-width / 2, GATEWAY / 2 + 5),
                        [true, true] => label.at(-width - 8, -GATEWAY / 2 - height),
                    }
                });
                Figure { bounds: centred(GATEWAY, GATEWAY), label }
            }
            Category::Activity => activity(definition, vertex.node, &text, &mut boundaries),
        };
        let figures = std::iter::once(&own).chain(&boundaries);
        let mut extent = figures
            .flat_map(|figure| [Some(figure.bounds), figure.label.as_ref().map(|label| label.bounds)])
            .flatten()
            .fold(own.bounds, union);
        // The leftmost goes lowest, so that they do not cross.
        let gutters: Vec<i32> =
            (1..=boundaries.len() as i32).rev().map(|level| extent.bottom() + level * GUTTER).collect();
        extent.height += if sideways { gutters.len() as i32 * GUTTER } else { 0 };
        Self { own, boundaries, gutters, extent }
    }
}

fn activity(definition: &Definition, node: &Node, text: &str, boundaries: &mut Vec<Figure>) -> Figure {
    let captions: Vec<Option<Label>> = node
        .activity
        .boundaries
        .iter()
        .map(|&ix| wrap(&caption(definition, &definition[ix], Category::Event), 80, 3))
        .collect();
    let slot = |caption: &Option<Label>| caption.as_ref().map_or(0, |caption| caption.bounds.width + 14).max(EVENT + 8);
    let inset = EVENT / 2 + 8;
    let for_boundaries = 2 * inset + captions.iter().rev().skip(1).map(slot).sum::<i32>();
    // Somewhat wider is better than a broken word.
    let for_words = Some(widest_word(text) + 15).filter(|&width| width <= ACTIVITY_WIDTH * 3 / 2).unwrap_or(0);
    let width = ACTIVITY_WIDTH.max(for_boundaries).max(for_words) / 2 * 2;
    let label = wrap(text, width - 14, 7);
    let below = if has_markers(node) {
        16 + marker_lift(node)
    } else if captions.is_empty() {
        6
    } else {
        18
    };
    let margin = below.max(22);
    let height = ACTIVITY_HEIGHT.max(label.as_ref().map_or(0, |label| label.bounds.height) + 22 + margin) / 2 * 2;
    let bounds = centred(width, height);
    let mut x = bounds.x + inset;
    for caption in &captions {
        let circle = Rect { x: x - EVENT / 2, y: bounds.bottom() - EVENT / 2, width: EVENT, height: EVENT };
        boundaries.push(Figure {
            bounds: circle,
            label: caption.as_ref().map(|caption| caption.at(x + 6, circle.bottom() + 2)),
        });
        x += slot(caption);
    }
    Figure {
        bounds,
        label: label.map(|label| label.at(-label.bounds.width / 2, (22 - margin - label.bounds.height) / 2)),
    }
}

fn union(a: Rect, b: Rect) -> Rect {
    let (x, y) = (a.x.min(b.x), a.y.min(b.y));
    Rect { x, y, width: a.right().max(b.right()) - x, height: a.bottom().max(b.bottom()) - y }
}

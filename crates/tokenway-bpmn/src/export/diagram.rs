//! Our layout of one level as diagram interchange, with the lanes and the pool that it shows.

use tokenway_draw::{Label, Layout, Point, Rect, layout};
use tokenway_model::{Category, Definition, NodeIx, Split};

use super::ids::{Ids, ProcessIds};
use super::xml::Element;

/// Leaves room for the pool's name, and for the palette that modellers lay over the top left.
const ORIGIN: Point = Point { x: 160, y: 80 };
const POOL_HEADER: i32 = 30;

pub(super) struct Level {
    pub lane_set: Option<Element>,
    /// Holds the pool, at a top level with lanes.
    pub collaboration: Option<Element>,
    pub diagram: Element,
}

pub(super) fn level(definition: &Definition, subprocess: Option<NodeIx>, own: &ProcessIds, ids: &mut Ids) -> Level {
    let layout = layout(definition, subprocess);
    let owner = subprocess.map_or(&own.process, |ix| &own.nodes[ix.0 as usize]);
    let title = definition.title(subprocess);
    let (mut shown, mut drawn, mut collaboration) = (owner.clone(), Vec::new(), None);

    if let (None, Some(area)) = (subprocess, pool_bounds(&layout)) {
        let pool = ids.fresh(&format!("Pool_{owner}"));
        shown = ids.fresh(&format!("Collaboration_{owner}"));
        drawn.push(shape(ids, &pool, area).with("isHorizontal", true));
        let participant = Element::new("participant").with("id", pool).with("name", &title).with("processRef", owner);
        collaboration = Some(Element::new("collaboration").with("id", &shown).child(participant));
    }

    let mut lanes = Vec::new();
    for (lane, members) in layout.lanes.iter().zip(lane_members(&layout, own)) {
        let id = ids.fresh(&format!("Lane_{owner}_{}", lanes.len() + 1));
        drawn.push(shape(ids, &id, lane.bounds).with("isHorizontal", true));
        lanes.push(Element::new("lane").with("id", id).with("name", &lane.name).children(members));
    }
    let lane_set = (!lanes.is_empty())
        .then(|| Element::new("laneSet").with("id", ids.fresh(&format!("Lanes_{owner}"))).children(lanes));

    for placed in &layout.shapes {
        let shape = shape(ids, &own.nodes[placed.node.0 as usize], placed.bounds);
        let kind = &definition[placed.node].kind;
        drawn.push(match kind.category() {
            Category::Activity if kind.is_collapsed() => shape.with("isExpanded", false),
            // Modellers fit an activity's label into its box themselves.
            Category::Activity => shape,
            Category::Gateway if kind.split() == Split::FirstTrue => {
                shape.with("isMarkerVisible", true).children(placed.label.as_ref().map(label))
            }
            Category::Gateway | Category::Event => shape.children(placed.label.as_ref().map(label)),
        });
    }
    for line in &layout.lines {
        let edge = depiction("bpmndi:BPMNEdge", ids, &own.flows[line.flow.0 as usize]);
        let waypoints = line.points.iter().map(|point| positioned("di:waypoint", point.x, point.y));
        drawn.push(edge.children(waypoints).children(line.label.as_ref().map(label)));
    }

    let plane = Element::new("bpmndi:BPMNPlane").with("id", ids.fresh(&format!("Plane_{owner}")));
    let diagram = Element::new("bpmndi:BPMNDiagram").with("id", ids.fresh(&format!("Diagram_{owner}")));
    let diagram = diagram.with("name", title).child(plane.with("bpmnElement", shown).children(drawn));
    Level { lane_set, collaboration, diagram }
}

fn pool_bounds(layout: &Layout) -> Option<Rect> {
    let (first, last) = (layout.lanes.first()?.bounds, layout.lanes.last()?.bounds);
    Some(Rect { x: first.x - POOL_HEADER, width: first.width + POOL_HEADER, height: last.bottom() - first.y, ..first })
}

fn lane_members(layout: &Layout, own: &ProcessIds) -> Vec<Vec<Element>> {
    let mut members: Vec<Vec<Element>> = layout.lanes.iter().map(|_| Vec::new()).collect();
    for shape in &layout.shapes {
        if let Some(lane) = shape.lane {
            members[lane].push(Element::new("flowNodeRef").text(&own.nodes[shape.node.0 as usize]));
        }
    }
    members
}

fn depiction(element: &'static str, ids: &mut Ids, of: &str) -> Element {
    Element::new(element).with("id", ids.fresh(&format!("{of}_di"))).with("bpmnElement", of)
}

fn shape(ids: &mut Ids, of: &str, area: Rect) -> Element {
    depiction("bpmndi:BPMNShape", ids, of).child(bounds(area))
}

fn label(label: &Label) -> Element {
    Element::new("bpmndi:BPMNLabel").child(bounds(label.bounds))
}

fn bounds(area: Rect) -> Element {
    positioned("dc:Bounds", area.x, area.y).with("width", area.width).with("height", area.height)
}

fn positioned(element: &'static str, x: i32, y: i32) -> Element {
    Element::new(element).with("x", x + ORIGIN.x).with("y", y + ORIGIN.y)
}

//! Internal to Tokenway: use `tokenway::draw`. Nothing here is a stable interface.
//!
//! Lays one level of a process out on a grid, and draws it in BPMN notation. `graph` gives each node a column and a
//! lane, `rows` gives each node and each flow's long stretch a row of its own, `untangle` orders the rows,
//! `routes` connects nodes and stretches, and `pixels` measures it all. No line can cross a node, because lines run only
//! in reserved cells and between columns.

mod geometry;
mod graph;
mod pixels;
mod routes;
mod rows;
mod sizes;
mod style;
mod svg;
mod symbols;
mod text;
mod untangle;

use std::collections::HashSet;

use tokenway_model::{Definition, FlowIx, NodeIx};

pub use geometry::{Label, Lane, Layout, Line, Point, Rect, Shape};
pub use style::style;
pub use svg::{Heat, Overlay, render, svg};

/// The top level, or the inside of a subprocess.
pub fn layout(definition: &Definition, subprocess: Option<NodeIx>) -> Layout {
    let graph = graph::Graph::of(definition, subprocess);
    let grid = untangle::untangle(&graph, rows::place(&graph));
    pixels::measure(&graph, &grid, &routes::connect(&graph, &grid))
}

/// The flows, on every level, that lead back to an earlier node.
pub fn loop_flows(definition: &Definition) -> HashSet<FlowIx> {
    let edges = levels(definition).into_iter().flat_map(|level| graph::Graph::of(definition, level).edges);
    edges.filter(|edge| edge.is_loop).map(|edge| edge.flow).collect()
}

/// The top level, then each subprocess in the order written.
pub fn levels(definition: &Definition) -> Vec<Option<NodeIx>> {
    let subprocesses = (0..).zip(&definition.nodes).filter(|(_, node)| node.kind.inside().is_some());
    std::iter::once(None).chain(subprocesses.map(|(ix, _)| Some(NodeIx(ix)))).collect()
}

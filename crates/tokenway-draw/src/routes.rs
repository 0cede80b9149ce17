//! How each flow gets from its source to its row, and from its row to its target.

use std::collections::{BTreeMap, BTreeSet, HashMap};

use tokenway_model::Category;

use crate::graph::Graph;
use crate::rows::Grid;

#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Leg {
    /// The node is in the flow's row.
    Straight,
    /// By the node's top or bottom.
    Vertical,
    /// By the node's side, and up or down a track in the gap beside its column.
    Track,
}

/// One end of a vertex. Flows with the same end share their vertical line.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(crate) struct End {
    pub vertex: usize,
    pub is_exit: bool,
    pub boundary: Option<usize>,
}

pub(crate) struct Routes {
    /// For each flow, how it leaves and how it arrives.
    pub legs: Vec<[Leg; 2]>,
    /// Each end's track, counted from its own column.
    pub tracks: HashMap<End, usize>,
    /// How many tracks there are left and right of each column.
    pub track_counts: HashMap<(usize, bool), usize>,
}

/// Where a flow leaves its source.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(crate) enum Exit {
    Top,
    Side,
    Bottom,
}

impl Exit {
    pub fn of(graph: &Graph, grid: &Grid, routes: &Routes, edge: usize) -> Self {
        match routes.legs[edge][0] {
            Leg::Straight | Leg::Track => Self::Side,
            Leg::Vertical if grid.edge_rows[edge] < grid.vertex_rows[graph.edges[edge].from] => Self::Top,
            Leg::Vertical => Self::Bottom,
        }
    }
}

pub(crate) fn ends(graph: &Graph, edge: usize) -> [End; 2] {
    let edge = &graph.edges[edge];
    [
        End { vertex: edge.from, is_exit: true, boundary: edge.boundary },
        End { vertex: edge.to, is_exit: false, boundary: None },
    ]
}

/// The flow that leaves by a gateway's right corner, if that is free and the flow would share the top or the bottom.
/// It is the nearest, so that it crosses none of the others.
fn side_exit(graph: &Graph, grid: &Grid, gateway: usize) -> Option<usize> {
    let (flows, own) = (&graph.vertices[gateway].outgoing, grid.vertex_rows[gateway]);
    if !graph.vertices[gateway].wants_an_exit_for_each_flow() || flows.iter().any(|&flow| grid.edge_rows[flow] == own) {
        return None;
    }
    let rises = |flow: usize| grid.edge_rows[flow] < own;
    let shares = |&flow: &usize| flows.iter().any(|&other| other != flow && rises(other) == rises(flow));
    graph.forward(flows).into_iter().filter(shares).min_by_key(|&flow| grid.edge_rows[flow].abs_diff(own))
}

pub(crate) fn connect(graph: &Graph, grid: &Grid) -> Routes {
    let cells: BTreeSet<(usize, usize)> =
        graph.vertices.iter().zip(&grid.vertex_rows).map(|(vertex, &row)| (vertex.column, row)).collect();
    let mut verticals: HashMap<usize, Vec<(usize, usize, End)>> = HashMap::new();
    let mut spans: BTreeMap<End, (usize, usize)> = BTreeMap::new();
    let mut legs = vec![[Leg::Straight; 2]; graph.edges.len()];
    let mut edges: Vec<usize> = (0..graph.edges.len()).collect();
    edges.sort_by_key(|&edge| graph.edges[edge].is_loop);
    for ix in edges {
        let (edge, row) = (&graph.edges[ix], grid.edge_rows[ix]);
        legs[ix] = ends(graph, ix).map(|end| {
            let (vertex, own) = (&graph.vertices[end.vertex], grid.vertex_rows[end.vertex]);
            if own == row {
                return Leg::Straight;
            }
            let (top, bottom) = if row > own { (own + 1, row) } else { (row, own - 1) };
            let has_port = match (end.boundary, vertex.category) {
                (Some(_), _) => row > own,
                _ if edge.from == edge.to => false,
                (None, Category::Gateway) => !end.is_exit || side_exit(graph, grid, end.vertex) != Some(ix),
                (None, Category::Event) => row < own && (edge.is_loop || vertex.incoming.len() > 1),
                (None, Category::Activity) => {
                    let merges = !end.is_exit && vertex.incoming.len() > 1;
                    (edge.is_loop || merges) && (row < own || vertex.node.activity.boundaries.is_empty())
                }
            };
            let taken = verticals.entry(vertex.column).or_default();
            let is_clear = cells.range((vertex.column, top)..=(vertex.column, bottom)).next().is_none()
                && taken.iter().all(|&(from, to, other)| {
                    to < top || bottom < from || (other.vertex, other.is_exit) == (end.vertex, end.is_exit)
                });
            if has_port && is_clear {
                taken.push((top, bottom, end));
                return Leg::Vertical;
            }
            let span = spans.entry(end).or_insert((own, own));
            *span = (span.0.min(row), span.1.max(row));
            Leg::Track
        });
    }

    // Ends whose spans do not meet share a track.
    let mut spans: Vec<(End, (usize, usize))> = spans.into_iter().collect();
    spans.sort_by_key(|(_, span)| *span);
    let (mut bottoms, mut tracks) = (HashMap::<(usize, bool), Vec<usize>>::new(), HashMap::new());
    for (end, (top, bottom)) in spans {
        let side = bottoms.entry((graph.vertices[end.vertex].column, end.is_exit)).or_default();
        let track = side.iter().position(|&last| last < top).unwrap_or(side.len());
        side.resize(side.len().max(track + 1), 0);
        side[track] = bottom;
        tracks.insert(end, track);
    }
    Routes { legs, tracks, track_counts: bottoms.into_iter().map(|(side, tracks)| (side, tracks.len())).collect() }
}

//! Reorders the rows of each lane, to remove the crossings that placing them from left to right has left.
//!
//! Any order of rows is a valid diagram, because each flow has its row to itself and is routed afterwards.

use std::collections::HashSet;

use crate::graph::Graph;
use crate::routes::{End, Exit, Leg, connect, ends};
use crate::rows::Grid;

// What each flaw costs, in rows of detour.
const CROSSING: usize = 12;
const RISING_BOUNDARY_FLOW: usize = 40;
const SHARED_EXIT: usize = 8;
const EXTRA_BEND: usize = 2;

/// Judging one order compares every pair of flows, so a larger diagram gets fewer tries.
const MOST_COMPARISONS: usize = 2_000_000;
const MOST_TRIES: usize = 500;

#[derive(Clone, Copy)]
struct Cost {
    flaws: usize,
    detours: usize,
}

impl Cost {
    fn total(self) -> usize {
        self.flaws + self.detours
    }
}

/// A straight part of a flow: on which row or vertical line it lies, and between which two others.
struct Segment {
    at: usize,
    from: usize,
    to: usize,
}

impl Segment {
    fn new(at: usize, one_end: usize, other_end: usize) -> Self {
        Self { at, from: one_end.min(other_end), to: one_end.max(other_end) }
    }

    fn passes(&self, place: usize) -> bool {
        self.from < place && place < self.to
    }
}

/// Moves one row at a time to its best place, for as long as that helps.
pub(crate) fn untangle(graph: &Graph, mut grid: Grid) -> Grid {
    let mut tries = MOST_TRIES.min(MOST_COMPARISONS / graph.edges.len().max(1).pow(2));
    let rows = grid.row_lanes.len();
    if tries < rows {
        return grid;
    }
    let mut best = cost(graph, &grid);
    let (mut row, mut rows_without_gain) = (0, 0);
    while best.flaws > 0 && tries > 0 && rows_without_gain < rows {
        let mut better = None;
        let places = (0..rows).filter(|&place| place != row && grid.row_lanes[place] == grid.row_lanes[row]);
        for place in places.take(tries) {
            tries -= 1;
            let moved = with_row_moved(&grid, row, place);
            let cost = cost(graph, &moved);
            if cost.total() < best.total() {
                (best, better) = (cost, Some(moved));
            }
        }
        rows_without_gain += 1;
        if let Some(better) = better {
            (grid, rows_without_gain) = (better, 0);
        }
        row = (row + 1) % rows;
    }
    grid
}

fn with_row_moved(grid: &Grid, from: usize, to: usize) -> Grid {
    let new_place = |&row: &usize| {
        if row == from {
            to
        } else if from < row && row <= to {
            row - 1
        } else if to <= row && row < from {
            row + 1
        } else {
            row
        }
    };
    Grid {
        row_lanes: grid.row_lanes.clone(),
        vertex_rows: grid.vertex_rows.iter().map(new_place).collect(),
        edge_rows: grid.edge_rows.iter().map(new_place).collect(),
    }
}

/// A column has three vertical lines: the tracks to its left, its centre, and the tracks to its right.
fn vertical_line(graph: &Graph, end: End, leg: Leg) -> usize {
    let centre = 3 * graph.vertices[end.vertex].column + 1;
    match leg {
        Leg::Straight | Leg::Vertical => centre,
        Leg::Track if end.is_exit => centre + 1,
        Leg::Track => centre - 1,
    }
}

fn cost(graph: &Graph, grid: &Grid) -> Cost {
    let mut cost = Cost { flaws: 0, detours: 0 };
    let (mut horizontals, mut verticals, mut exits) = (Vec::new(), Vec::new(), HashSet::new());
    let routes = connect(graph, grid);
    for (ix, legs) in routes.legs.iter().enumerate() {
        let (edge, row, ends) = (&graph.edges[ix], grid.edge_rows[ix], ends(graph, ix));
        let lines = [0, 1].map(|side| vertical_line(graph, ends[side], legs[side]));
        horizontals.push(Segment::new(row, lines[0], lines[1]));
        for side in [0, 1] {
            let own_row = grid.vertex_rows[ends[side].vertex];
            verticals.push(Segment::new(lines[side], own_row, row));
            cost.detours += own_row.abs_diff(row) + if legs[side] == Leg::Track { EXTRA_BEND } else { 0 };
        }
        if edge.boundary.is_some() && row < grid.vertex_rows[edge.from] {
            cost.flaws += RISING_BOUNDARY_FLOW;
        }
        let exit = Exit::of(graph, grid, &routes, ix);
        if graph.vertices[edge.from].wants_an_exit_for_each_flow() && !exits.insert((edge.from, exit)) {
            cost.flaws += SHARED_EXIT;
        }
    }
    for vertical in verticals.iter().filter(|vertical| vertical.to > vertical.from + 1) {
        let crossed = horizontals.iter().filter(|row| row.passes(vertical.at) && vertical.passes(row.at));
        cost.flaws += CROSSING * crossed.count();
    }
    cost
}

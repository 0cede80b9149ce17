//! From the grid to pixels: each column and row is as large as what it holds.

use crate::graph::Graph;
use crate::routes::{End, Exit, Leg, Routes, ends};
use crate::rows::Grid;
use crate::sizes::{Figure, GATEWAY, Size};
use crate::text::{width, wrap};
use crate::{Label, Lane, Layout, Line, Point, Rect, Shape};

const MARGIN: i32 = 16;
/// The strip that holds a lane's name.
pub(crate) const LANE_HEADER: i32 = 34;
/// Kept free on each side of a column, and above and below a row.
const CLEARANCE: i32 = 18;
const ROW_CLEARANCE: i32 = 11;
const TRACK: i32 = 10;

/// A column or row: its centre line, and how far its content reaches before and after that.
#[derive(Clone, Copy, Default)]
struct Band {
    centre: i32,
    before: i32,
    after: i32,
}

struct Canvas<'a> {
    graph: &'a Graph<'a>,
    grid: &'a Grid,
    routes: &'a Routes,
    sizes: Vec<Size>,
    captions: Vec<Option<Label>>,
    columns: Vec<Band>,
    rows: Vec<Band>,
}

pub(crate) fn measure(graph: &Graph, grid: &Grid, routes: &Routes) -> Layout {
    let (mut ports, mut sideways) = (vec![[false; 2]; graph.vertices.len()], vec![false; graph.vertices.len()]);
    for (edge, legs) in routes.legs.iter().enumerate() {
        for (end, leg) in ends(graph, edge).into_iter().zip(legs) {
            ports[end.vertex][usize::from(grid.edge_rows[edge] > grid.vertex_rows[end.vertex])] |=
                *leg == Leg::Vertical;
            sideways[end.vertex] |= end.boundary.is_some() && *leg == Leg::Track;
        }
    }
    let sizes = graph
        .vertices
        .iter()
        .enumerate()
        .map(|(ix, vertex)| Size::of(graph.definition, vertex, ports[ix], sideways[ix]))
        .collect();
    let captions = graph.edges.iter().map(|edge| wrap(graph.definition[edge.flow].name.as_deref()?, 84, 3)).collect();
    let columns = vec![Band::default(); graph.vertices.iter().map(|vertex| vertex.column + 1).max().unwrap_or(0)];
    let mut canvas =
        Canvas { graph, grid, routes, sizes, captions, columns, rows: vec![Band::default(); grid.row_lanes.len()] };
    canvas.fit_content();
    let right = canvas.spread_columns();
    let (lanes, bottom) = canvas.spread_rows(right);
    let lines = (0..graph.edges.len()).map(|edge| canvas.line(edge)).collect();
    Layout { width: right + MARGIN, height: bottom + MARGIN, lanes, shapes: canvas.shapes(), lines }
}

impl Canvas<'_> {
    fn fit_content(&mut self) {
        for ((vertex, &row), Size { extent, .. }) in
            self.graph.vertices.iter().zip(&self.grid.vertex_rows).zip(&self.sizes)
        {
            let (column, row) = (&mut self.columns[vertex.column], &mut self.rows[row]);
            (column.before, column.after) = (column.before.max(-extent.x), column.after.max(extent.right()));
            (row.before, row.after) = (row.before.max(-extent.y), row.after.max(extent.bottom()));
        }
        for (edge, caption) in self.captions.iter().enumerate() {
            let Some(height) = caption.as_ref().map(|caption| caption.bounds.height) else { continue };
            let (row, top) = self.label_place(edge, height);
            let row = &mut self.rows[row];
            (row.before, row.after) = (row.before.max(-top), row.after.max(top + height));
        }
    }

    /// The row of a flow's label, and its top from that row's centre. It stands on the flow's long stretch, unless
    /// that is in another lane than the gateway whose question it answers.
    fn label_place(&self, ix: usize, height: i32) -> (usize, i32) {
        let (edge, row) = (&self.graph.edges[ix], self.grid.edge_rows[ix]);
        let (source, own_row) = (&self.graph.vertices[edge.from], self.grid.vertex_rows[edge.from]);
        let on_the_line = -3 - height;
        if edge.is_loop || !source.wants_an_exit_for_each_flow() || self.grid.row_lanes[row] == source.lane {
            return (row, on_the_line);
        }
        let exit = Exit::of(self.graph, self.grid, self.routes, ix);
        let others = || source.outgoing.iter().filter(|&&other| other != ix);
        if others().any(|&other| Exit::of(self.graph, self.grid, self.routes, other) == exit) {
            return (row, on_the_line);
        }
        let top = match exit {
            Exit::Side => on_the_line,
            Exit::Bottom => GATEWAY / 2 + 4,
            Exit::Top => {
                let beside = others().filter_map(|&other| self.captions[other].as_ref());
                -beside.map(|caption| caption.bounds.height + 6).fold(GATEWAY / 2 + 4, i32::max) - height
            }
        };
        (own_row, top)
    }

    fn tracks_width(&self, column: usize, is_exit: bool) -> i32 {
        self.routes.track_counts.get(&(column, is_exit)).map_or(0, |&count| count as i32 * TRACK)
    }

    /// Gives the right edge. A gap is widened for the labels of the flows that begin in it.
    fn spread_columns(&mut self) -> i32 {
        let mut label_ends = vec![0; self.columns.len()];
        for (ix, edge) in self.graph.edges.iter().enumerate() {
            let column = self.graph.vertices[edge.from].column;
            if let Some(caption) = &self.captions[ix] {
                label_ends[column] = label_ends[column].max(self.label_start(ix) + caption.bounds.width - 4);
            }
        }
        let mut x = MARGIN + if self.graph.lanes.is_empty() { 0 } else { LANE_HEADER };
        for (ix, label_end) in label_ends.into_iter().enumerate() {
            let Band { before, after, .. } = self.columns[ix];
            self.columns[ix].centre = x + CLEARANCE + self.tracks_width(ix, false) + before;
            x = self.columns[ix].centre + label_end.max(after + self.tracks_width(ix, true) + CLEARANCE);
        }
        x
    }

    /// Gives the lanes and the bottom edge.
    fn spread_rows(&mut self, right: i32) -> (Vec<Lane>, i32) {
        let (mut lanes, mut y) = (Vec::new(), MARGIN);
        for lane in 0..self.graph.lanes.len().max(1) {
            let (top, name) = (y, self.graph.lanes.get(lane));
            let mut rows: Vec<&mut Band> = self
                .rows
                .iter_mut()
                .zip(&self.grid.row_lanes)
                .filter(|(_, found)| **found == lane)
                .map(|(row, _)| row)
                .collect();
            let content: i32 = rows.iter().map(|row| row.before + row.after + 2 * ROW_CLEARANCE).sum();
            // A name stands on its side, on two lines at most.
            let height = name.map_or(content, |name| (content + 8).max((width(name) * 3 / 5 + 24).clamp(72, 200)));
            y += (height - content) / 2;
            for row in &mut rows {
                row.centre = y + ROW_CLEARANCE + row.before;
                y = row.centre + row.after + ROW_CLEARANCE;
            }
            y = top + height;
            lanes.extend(name.map(|name| Lane {
                name: name.clone(),
                bounds: Rect { x: MARGIN, y: top, width: right - MARGIN, height },
            }));
        }
        (lanes, y)
    }

    fn centre(&self, vertex: usize) -> Point {
        Point {
            x: self.columns[self.graph.vertices[vertex].column].centre,
            y: self.rows[self.grid.vertex_rows[vertex]].centre,
        }
    }

    fn shapes(&self) -> Vec<Shape> {
        let mut shapes = Vec::new();
        for (ix, (vertex, size)) in self.graph.vertices.iter().zip(&self.sizes).enumerate() {
            let (Point { x, y }, lane) = (self.centre(ix), (!self.graph.lanes.is_empty()).then_some(vertex.lane));
            let nodes = std::iter::once(&vertex.ix).chain(&vertex.node.activity.boundaries);
            for (&node, Figure { bounds, label }) in nodes.zip(std::iter::once(&size.own).chain(&size.boundaries)) {
                let label = label.as_ref().map(|label| label.at(label.bounds.x + x, label.bounds.y + y));
                shapes.push(Shape { node, bounds: Rect { x: bounds.x + x, y: bounds.y + y, ..*bounds }, label, lane });
            }
        }
        shapes
    }

    /// An end's figure, around its vertex's centre.
    fn figure(&self, end: End) -> Rect {
        let size = &self.sizes[end.vertex];
        end.boundary.map_or(size.own.bounds, |which| size.boundaries[which].bounds)
    }

    /// An end's track, from its column's centre.
    fn track(&self, end: End) -> i32 {
        let (column, out) =
            (self.columns[self.graph.vertices[end.vertex].column], CLEARANCE + self.routes.tracks[&end] as i32 * TRACK);
        if end.is_exit { column.after + out } else { -column.before - out }
    }

    /// Where a flow's label begins, from its source's centre.
    fn label_start(&self, edge: usize) -> i32 {
        let ([exit, _], column) = (ends(self.graph, edge), self.graph.vertices[self.graph.edges[edge].from].column);
        match self.routes.legs[edge][0] {
            Leg::Straight if !self.routes.tracks.contains_key(&exit) => self.figure(exit).right() + 14,
            Leg::Vertical => self.figure(exit).centre().x + 14,
            Leg::Straight | Leg::Track => self.columns[column].after + self.tracks_width(column, true) + CLEARANCE,
        }
    }

    /// From a node's outline to the flow's row.
    fn leg(&self, end: End, leg: Leg, y: i32) -> Vec<Point> {
        let (centre, figure) = (self.centre(end.vertex), self.figure(end));
        let at = |x: i32, y: i32| Point { x: centre.x + x, y: centre.y + y };
        let (middle, side, row) =
            (figure.centre().x, if end.is_exit { figure.right() } else { figure.x }, y - centre.y);
        match (leg, end.boundary) {
            (Leg::Straight, _) => vec![at(side, 0)],
            (Leg::Vertical, _) => vec![at(middle, if row > 0 { figure.bottom() } else { figure.y }), at(middle, row)],
            (Leg::Track, None) => vec![at(side, 0), at(self.track(end), 0), at(self.track(end), row)],
            (Leg::Track, Some(which)) => {
                let gutter = self.sizes[end.vertex].gutters[which];
                vec![
                    at(middle, figure.bottom()),
                    at(middle, gutter),
                    at(self.track(end), gutter),
                    at(self.track(end), row),
                ]
            }
        }
    }

    fn line(&self, ix: usize) -> Line {
        let (edge, y) = (&self.graph.edges[ix], self.rows[self.grid.edge_rows[ix]].centre);
        let ([exit, entry], legs) = (ends(self.graph, ix), self.routes.legs[ix]);
        let mut points = self.leg(exit, legs[0], y);
        let corner = points.last().map_or(0, |corner| corner.x);
        points.extend(self.leg(entry, legs[1], y).into_iter().rev());
        let label = self.captions[ix].as_ref().map(|caption| {
            let Rect { width, height, .. } = caption.bounds;
            let leftmost = self.centre(edge.to).x - self.columns[self.graph.vertices[edge.to].column].before;
            let x = if edge.is_loop {
                (corner - 8 - width).max(leftmost)
            } else {
                self.centre(edge.from).x + self.label_start(ix)
            };
            let (row, top) = self.label_place(ix, height);
            caption.at(x, self.rows[row].centre + top)
        });
        Line { flow: edge.flow, points, label }
    }
}

//! Gives each node a row, and each flow a row for its long stretch, sweeping from left to right.
//!
//! A row is kept for a flow from its source's column to its target's, and for a split until its join.

use tokenway_model::Category;

use crate::graph::Graph;

/// With this many rows in a lane, height matters more than crossings.
const CROWDED: usize = 10;

/// Rows are numbered from the top.
pub(crate) struct Grid {
    pub row_lanes: Vec<usize>,
    pub vertex_rows: Vec<usize>,
    pub edge_rows: Vec<usize>,
}

struct Row {
    lane: usize,
    part: usize,
    /// The first column in which it is not in use.
    free_from: usize,
    last_node: Option<usize>,
    /// The joins that will stand in it.
    promised: Vec<usize>,
    /// What it holds, in half columns: a column is odd, and the gaps beside it are even.
    spans: Vec<(usize, usize)>,
}

/// Here a row is named by its place in `rows`, since new ones are put in between.
struct Placer<'a> {
    graph: &'a Graph<'a>,
    rows: Vec<Row>,
    /// For each lane, its rows from the top.
    order: Vec<Vec<usize>>,
    vertex_rows: Vec<usize>,
    edge_rows: Vec<usize>,
    promises: Vec<Option<usize>>,
}

pub(crate) fn place(graph: &Graph) -> Grid {
    let count = graph.vertices.len();
    let order = vec![Vec::new(); graph.lanes.len().max(1)];
    let mut placer = Placer {
        graph,
        rows: Vec::new(),
        order,
        vertex_rows: vec![0; count],
        edge_rows: vec![0; graph.edges.len()],
        promises: vec![None; count],
    };
    let cell = |vertex: &usize| (graph.vertices[*vertex].part, graph.vertices[*vertex].column);
    let mut vertices: Vec<usize> = (0..count).collect();
    vertices.sort_by_key(cell);
    for column in vertices.chunk_by(|a, b| cell(a) == cell(b)) {
        column.iter().for_each(|&vertex| placer.place_vertex(vertex));
        column.iter().for_each(|&vertex| placer.place_flows(vertex));
    }
    let mut loops: Vec<usize> = (0..graph.edges.len()).filter(|&edge| graph.edges[edge].is_loop).collect();
    loops.sort_by_key(|&edge| {
        graph.vertices[graph.edges[edge].from].column - graph.vertices[graph.edges[edge].to].column
    });
    loops.into_iter().for_each(|edge| placer.place_loop(edge));

    let positions = placer.positions();
    let renumber = |rows: &[usize]| rows.iter().map(|&row| positions[row]).collect();
    let row_lanes = placer.order.concat().into_iter().map(|row| placer.rows[row].lane).collect();
    Grid { row_lanes, vertex_rows: renumber(&placer.vertex_rows), edge_rows: renumber(&placer.edge_rows) }
}

impl Placer<'_> {
    fn positions(&self) -> Vec<usize> {
        let mut positions = vec![0; self.rows.len()];
        self.order.iter().flatten().enumerate().for_each(|(position, &row)| positions[row] = position);
        positions
    }

    fn place_in_lane(&self, row: usize) -> usize {
        self.order[self.rows[row].lane].iter().position(|&found| found == row).unwrap_or(0)
    }

    fn insert(&mut self, lane: usize, part: usize, place: usize) -> usize {
        self.rows.push(Row { lane, part, free_from: 0, last_node: None, promised: Vec::new(), spans: Vec::new() });
        self.order[lane].insert(place, self.rows.len() - 1);
        self.rows.len() - 1
    }

    fn is_free(&self, row: usize, vertex: usize) -> bool {
        let (row, vertex) = (&self.rows[row], &self.graph.vertices[vertex]);
        row.part == vertex.part && row.free_from <= vertex.column && row.promised.is_empty()
    }

    /// Any row of the lane that is free at this vertex's column.
    fn any_row(&mut self, lane: usize, vertex: usize) -> usize {
        let free = self.order[lane].iter().copied().find(|&row| self.is_free(row, vertex));
        free.unwrap_or_else(|| self.insert(lane, self.graph.vertices[vertex].part, self.order[lane].len()))
    }

    /// A free row directly below, so that nothing has to be crossed to get there.
    fn row_below(&mut self, above: usize, vertex: usize) -> usize {
        let (lane, place) = (self.rows[above].lane, self.place_in_lane(above) + 1);
        let near = if self.order[lane].len() < CROWDED { 1 } else { usize::MAX };
        let mut candidates =
            self.order[lane][place..].iter().take(near).chain(self.order[lane][..place].iter().rev().take(near - 1));
        let free = candidates.find(|&&row| self.is_free(row, vertex)).copied();
        free.unwrap_or_else(|| self.insert(lane, self.graph.vertices[vertex].part, place))
    }

    fn place_vertex(&mut self, ix: usize) {
        let vertex = &self.graph.vertices[ix];
        let promised = self.promises[ix].inspect(|&row| self.rows[row].promised.retain(|&join| join != ix));
        let is_open =
            |row: &usize| self.rows[*row].lane == vertex.lane && self.rows[*row].last_node != Some(vertex.column);
        let arriving = self.graph.forward(&vertex.incoming).into_iter().map(|edge| self.edge_rows[edge]);
        let row =
            promised.filter(is_open).or_else(|| arriving.filter(is_open).min_by_key(|&row| self.place_in_lane(row)));
        let row = row.unwrap_or_else(|| self.any_row(vertex.lane, ix));
        self.vertex_rows[ix] = row;
        self.rows[row].last_node = Some(vertex.column);
        self.rows[row].free_from = vertex.column + 1;
        self.rows[row].spans.push((2 * vertex.column, 2 * vertex.column + 2));
        if let Some(join) = vertex.join.filter(|&join| self.graph.vertices[join].lane == vertex.lane) {
            self.promises[join] = Some(row);
            self.rows[row].promised.push(join);
        }
    }

    fn place_flows(&mut self, ix: usize) {
        let (graph, own) = (self.graph, self.vertex_rows[ix]);
        let (vertex, edges) = (&graph.vertices[ix], graph.forward(&graph.vertices[ix].outgoing));
        let target = |edge: usize| &graph.vertices[graph.edges[edge].to];
        let may_go_straight = |&edge: &usize| {
            let keeps_promise =
                |&join: &usize| graph.edges[edge].to == join || target(edge).column < graph.vertices[join].column;
            let turns_at_once =
                vertex.category == Category::Gateway && edges.len() > 1 && target(edge).lane != vertex.lane;
            graph.edges[edge].boundary.is_none() && !turns_at_once && self.rows[own].promised.iter().all(keeps_promise)
        };
        // The longest way on is the main line; of equals, the first listed.
        let straight = edges.iter().copied().filter(may_go_straight).rev().max_by_key(|&edge| target(edge).reach);
        let mut above = own;
        for &edge in straight.iter().chain(edges.iter().filter(|&&edge| Some(edge) != straight)) {
            let row = if Some(edge) == straight {
                own
            } else if self.goes_above(edge, above) {
                self.insert(vertex.lane, vertex.part, 0)
            } else if target(edge).lane == vertex.lane
                || (graph.edges[edge].boundary.is_some() && target(edge).lane < vertex.lane)
            {
                above = self.row_below(above, ix);
                above
            } else {
                self.any_row(target(edge).lane, ix)
            };
            self.edge_rows[edge] = row;
            self.rows[row].free_from = target(edge).column + 1;
            self.rows[row].spans.push((2 * vertex.column + 1, 2 * target(edge).column + 1));
        }
    }

    /// A branch that never rejoins keeps out of the way of the flows that go down to other lanes.
    fn goes_above(&self, edge: usize, row: usize) -> bool {
        let (from, to) =
            (&self.graph.vertices[self.graph.edges[edge].from], &self.graph.vertices[self.graph.edges[edge].to]);
        let is_topmost = self.order[from.lane].first() == Some(&row) && from.lane == 0 && self.graph.lanes.len() > 1;
        is_topmost
            && from.category == Category::Gateway
            && from.join.is_none()
            && to.lane == from.lane
            && to.incoming.len() == 1
    }

    /// A loop runs beyond everything in the columns that it spans, on the side where less is in its way.
    fn place_loop(&mut self, ix: usize) {
        let (graph, positions) = (self.graph, self.positions());
        let (edge, part) = (&graph.edges[ix], graph.vertices[graph.edges[ix].from].part);
        let obstacles = |below: bool| {
            let blocked = |&&end: &&usize| {
                let vertex = &graph.vertices[end];
                let is_beyond = |row: usize| {
                    row != self.vertex_rows[end] && (positions[row] > positions[self.vertex_rows[end]]) == below
                };
                let neighbours = (0..graph.vertices.len())
                    .filter(|&it| (graph.vertices[it].part, graph.vertices[it].column) == (part, vertex.column));
                let flows = [graph.forward(&vertex.incoming), graph.forward(&vertex.outgoing)].concat();
                let bottom_is_taken = vertex.category == Category::Event || !vertex.node.activity.boundaries.is_empty();
                let leaves_by_boundary = end == edge.from && edge.boundary.is_some();
                (if leaves_by_boundary { !below } else { below && bottom_is_taken })
                    || neighbours.map(|it| self.vertex_rows[it]).any(is_beyond)
                    || (vertex.category == Category::Gateway
                        && flows.into_iter().map(|it| self.edge_rows[it]).any(is_beyond))
            };
            let crossed = |&end: &usize| {
                let (column, own) = (2 * graph.vertices[end].column + 1, positions[self.vertex_rows[end]]);
                let beyond = self
                    .rows
                    .iter()
                    .zip(&positions)
                    .filter(|(row, at)| row.part == part && **at != own && (**at > own) == below);
                beyond.filter(|(row, _)| row.spans.iter().any(|span| span.0 < column && column < span.1)).count()
            };
            2 * [edge.from, edge.to].iter().filter(blocked).count()
                + [edge.from, edge.to].iter().map(crossed).sum::<usize>()
        };
        let below = obstacles(true) <= obstacles(false);
        let span = (2 * graph.vertices[edge.to].column, 2 * graph.vertices[edge.from].column + 2);
        let overlaps = |row: &usize| {
            self.rows[*row].part == part && self.rows[*row].spans.iter().any(|it| it.0 <= span.1 && span.0 <= it.1)
        };
        let mut used = self.order.iter().flatten().copied();
        let outermost =
            if below { used.rfind(overlaps) } else { used.find(overlaps) }.unwrap_or(self.vertex_rows[edge.from]);
        let (lane, place) = (self.rows[outermost].lane, self.place_in_lane(outermost));
        let beyond = if below { Some(place + 1) } else { place.checked_sub(1) };
        let free =
            beyond.and_then(|beyond| self.order[lane].get(beyond).copied()).filter(|&row| self.rows[row].part == part);
        let row = free.unwrap_or_else(|| self.insert(lane, part, place + usize::from(below)));
        self.edge_rows[ix] = row;
        self.rows[row].spans.push(span);
    }
}

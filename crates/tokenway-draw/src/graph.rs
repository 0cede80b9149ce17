//! One level as a graph for layout: which flows loop back, and each node's column, lane and matching split.

use std::collections::HashMap;

use petgraph::algo::dominators;
use petgraph::graph::{DiGraph, NodeIndex};
use petgraph::unionfind::UnionFind;
use tokenway_model::{Category, Definition, FlowIx, Node, NodeIx, NodeKind, Position, RoleRef};

/// How many unconnected nodes, such as event subprocesses, stand side by side.
const LOOSE_COLUMNS: usize = 6;

pub(crate) struct Vertex<'a> {
    pub ix: NodeIx,
    pub node: &'a Node,
    pub category: Category,
    /// Its own flows, then those of its boundary events from the last to the first.
    pub outgoing: Vec<usize>,
    pub incoming: Vec<usize>,
    pub column: usize,
    pub lane: usize,
    /// Its connected part. Parts are drawn below one another.
    pub part: usize,
    /// The join that closes what it splits.
    pub join: Option<usize>,
    /// The length of the longest way on from it.
    pub reach: usize,
}

impl Vertex<'_> {
    /// A gateway has three corners to leave by. The flows of a parallel one have no labels to confuse.
    pub fn wants_an_exit_for_each_flow(&self) -> bool {
        self.category == Category::Gateway
            && self.outgoing.len() <= 3
            && !matches!(self.node.kind, NodeKind::ParallelGateway)
    }
}

pub(crate) struct Edge {
    pub flow: FlowIx,
    pub from: usize,
    pub to: usize,
    /// Which of its source's boundary events it leaves by.
    pub boundary: Option<usize>,
    pub is_loop: bool,
}

pub(crate) struct Graph<'a> {
    pub definition: &'a Definition,
    pub vertices: Vec<Vertex<'a>>,
    pub edges: Vec<Edge>,
    /// Empty if nothing has a role or lane.
    pub lanes: Vec<String>,
}

impl<'a> Graph<'a> {
    pub fn of(definition: &'a Definition, subprocess: Option<NodeIx>) -> Self {
        let drawn = definition.scope(subprocess).nodes.iter().filter(|&&ix| definition[ix].kind.host().is_none());
        let vertex = |&ix: &NodeIx| {
            let node = &definition[ix];
            Vertex {
                ix,
                node,
                category: node.kind.category(),
                outgoing: vec![],
                incoming: vec![],
                column: 0,
                lane: 0,
                part: 0,
                join: None,
                reach: 0,
            }
        };
        let mut graph =
            Self { definition, vertices: drawn.map(vertex).collect(), edges: Vec::new(), lanes: Vec::new() };
        graph.add_edges();
        let order = graph.break_loops();
        graph.assign_columns(&order);
        graph.match_joins();
        graph.assign_lanes(&order);
        graph
    }

    fn add_edges(&mut self) {
        let places: HashMap<NodeIx, usize> =
            self.vertices.iter().enumerate().map(|(place, vertex)| (vertex.ix, place)).collect();
        for from in 0..self.vertices.len() {
            let node = self.vertices[from].node;
            let boundaries = node
                .activity
                .boundaries
                .iter()
                .enumerate()
                .rev()
                .map(|(which, &ix)| (Some(which), &self.definition[ix]));
            for (boundary, exit) in std::iter::once((None, node)).chain(boundaries) {
                for (&flow, &to) in
                    exit.outgoing.iter().filter_map(|flow| Some((flow, places.get(&self.definition[*flow].to)?)))
                {
                    self.vertices[from].outgoing.push(self.edges.len());
                    self.vertices[to].incoming.push(self.edges.len());
                    self.edges.push(Edge { flow, from, to, boundary, is_loop: false });
                }
            }
        }
    }

    pub fn forward(&self, edges: &[usize]) -> Vec<usize> {
        edges.iter().copied().filter(|&edge| !self.edges[edge].is_loop).collect()
    }

    /// Marks the flows that lead back, and gives the vertices so that all other flows lead forward.
    fn break_loops(&mut self) -> Vec<usize> {
        let count = self.vertices.len();
        let mut roots: Vec<usize> = (0..count).collect();
        roots.sort_by_key(|&root| {
            (
                self.vertices[root].node.kind.position() != Some(Position::Start),
                !self.vertices[root].incoming.is_empty(),
            )
        });
        let (mut seen, mut on_path, mut order) = (vec![false; count], vec![false; count], Vec::new());
        for root in roots {
            let mut path = Vec::from_iter((!std::mem::replace(&mut seen[root], true)).then_some((root, 0)));
            while let Some((vertex, taken)) = path.pop() {
                let edge = self.vertices[vertex].outgoing.get(taken).map(|&edge| &mut self.edges[edge]);
                on_path[vertex] = edge.is_some();
                let Some(edge) = edge else {
                    order.push(vertex);
                    continue;
                };
                path.push((vertex, taken + 1));
                edge.is_loop = on_path[edge.to];
                path.extend((!std::mem::replace(&mut seen[edge.to], true)).then_some((edge.to, 0)));
            }
        }
        order.reverse();
        order
    }

    fn assign_columns(&mut self, order: &[usize]) {
        for &vertex in order {
            let before = self
                .forward(&self.vertices[vertex].incoming)
                .into_iter()
                .map(|edge| self.vertices[self.edges[edge].from].column + 1);
            self.vertices[vertex].column = before.max().unwrap_or(0);
        }
        for &vertex in order.iter().rev() {
            let after = self
                .forward(&self.vertices[vertex].outgoing)
                .into_iter()
                .map(|edge| self.vertices[self.edges[edge].to].reach + 1);
            self.vertices[vertex].reach = after.max().unwrap_or(0);
        }
        let mut parts = UnionFind::new(self.vertices.len());
        self.edges.iter().for_each(|edge| _ = parts.union(edge.from, edge.to));
        let (mut numbers, mut loose) = (HashMap::new(), 0);
        for (place, vertex) in self.vertices.iter_mut().enumerate() {
            if vertex.incoming.is_empty() && vertex.outgoing.is_empty() {
                (vertex.part, vertex.column) = (usize::MAX, 1 + loose % LOOSE_COLUMNS);
                loose += 1;
            } else {
                vertex.part = *numbers.entry(parts.find(place)).or_insert(place);
            }
        }
    }

    /// A split's join is where all that it divided has come together: a merge that it directly dominates.
    fn match_joins(&mut self) {
        let mut graph = DiGraph::<(), ()>::new();
        self.vertices.iter().for_each(|_| _ = graph.add_node(()));
        let root = graph.add_node(());
        graph.extend_with_edges(
            self.edges.iter().filter(|edge| !edge.is_loop).map(|edge| (edge.from as u32, edge.to as u32)),
        );
        let sources =
            (0..self.vertices.len()).filter(|&vertex| self.forward(&self.vertices[vertex].incoming).is_empty());
        graph.extend_with_edges(sources.map(|source| (root, NodeIndex::new(source))));
        let dominators = dominators::simple_fast(&graph, root);
        for join in 0..self.vertices.len() {
            let split = dominators
                .immediate_dominator(NodeIndex::new(join))
                .filter(|&split| split != root)
                .map(NodeIndex::index);
            let Some(split) = split.filter(|_| self.forward(&self.vertices[join].incoming).len() > 1) else { continue };
            let kind = |vertex: usize| std::mem::discriminant(&self.vertices[vertex].node.kind);
            if kind(join) != kind(split) && !self.is_on_main_line(split, join) {
                continue;
            }
            let fit = |join: usize| (kind(join) == kind(split), self.vertices[join].column);
            if self.vertices[split].join.is_none_or(|other| fit(join) > fit(other)) {
                self.vertices[split].join = Some(join);
            }
        }
    }

    /// False for a merge of exceptions or of side branches, which must not push the main line out of its row.
    fn is_on_main_line(&self, split: usize, merge: usize) -> bool {
        let (split, merge) = (&self.vertices[split], &self.vertices[merge]);
        let plain_flows = self.forward(&merge.incoming).into_iter().filter(|&edge| self.edges[edge].boundary.is_none());
        plain_flows.count() > 1 && merge.column + merge.reach >= split.column + split.reach
    }

    fn own_lane(&self, node: &Node) -> Option<String> {
        let title =
            |id: &str| self.definition.role(id).and_then(|role| role.name.clone()).unwrap_or_else(|| id.to_owned());
        match (&node.lane, node.role()) {
            (Some(lane), _) => Some(title(lane)),
            (None, Some(RoleRef::Declared(role))) => self.definition.roles.get(*role).map(|role| title(&role.id)),
            (None, Some(RoleRef::Item(name))) => Some(title(name)),
            (None, None) => None,
        }
    }

    /// A node without a lane of its own stays in its split's lane, or that of the node before it.
    fn assign_lanes(&mut self, order: &[usize]) {
        let mut by_column: Vec<usize> = (0..self.vertices.len()).collect();
        by_column.sort_by_key(|&vertex| (self.vertices[vertex].part, self.vertices[vertex].column));
        let (mut lanes, mut numbers) = (vec![None; self.vertices.len()], HashMap::new());
        for vertex in by_column {
            lanes[vertex] = self.own_lane(self.vertices[vertex].node).map(|name| {
                *numbers.entry(name.clone()).or_insert_with(|| {
                    self.lanes.push(name);
                    self.lanes.len() - 1
                })
            });
        }
        for &vertex in order {
            let Vertex { incoming, part, join, .. } = &self.vertices[vertex];
            let before = self
                .forward(incoming)
                .into_iter()
                .map(|edge| self.edges[edge].from)
                .max_by_key(|&from| self.vertices[from].column);
            let otherwise = if *part == usize::MAX { self.lanes.len().saturating_sub(1) } else { 0 };
            let lane = lanes[vertex].or(before.map(|before| self.vertices[before].lane)).unwrap_or(otherwise);
            if let Some(join) = *join {
                lanes[join].get_or_insert(lane);
            }
            self.vertices[vertex].lane = lane;
        }
    }
}

//! One scope as a free-choice Petri net.
//!
//! A place is where a token waits for a node. A cluster is one node with all the ways in which it can fire: they
//! take the same tokens, so nothing but the node itself decides between them.

use std::collections::{HashMap, HashSet};

use tokenway_model::{Definition, Ending, FlowIx, Join, Mark, Node, NodeIx, Split};

use crate::catchers::is_interrupting_escalation;

pub(crate) type Place = u32;

/// Past this many conditional flows, not every subset of them is listed.
const MOST_SUBSETS_OF: usize = 10;

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum Fate {
    /// This cluster takes the token on.
    Consumed(usize),
    /// The token has reached an end. It stays, so that a second one shows.
    Ended,
    /// The token can end the scope, at any later moment.
    Stops,
}

#[derive(Debug, Clone)]
pub(crate) struct PlaceInfo {
    pub node: NodeIx,
    /// The flow into a join. Other nodes have one place for all of their flows.
    pub flow: Option<FlowIx>,
    pub fate: Fate,
    /// Whether a token here is on its way into the node.
    pub is_entrance: bool,
}

#[derive(Debug, Clone)]
pub(crate) struct Outcome {
    /// Sorted, with repeats.
    pub places: Vec<Place>,
    /// A place in [`Net::traces`].
    pub trace: usize,
}

#[derive(Debug, Clone)]
pub(crate) struct Cluster {
    pub node: NodeIx,
    pub inputs: Vec<Place>,
    pub is_inclusive_join: bool,
    pub outcomes: Vec<Outcome>,
    /// Some of its outcomes are not listed.
    pub is_abridged: bool,
}

/// The firings of the unreduced net that an outcome stands for.
#[derive(Debug, Clone, Copy)]
pub(crate) enum Trace {
    Fired { cluster: usize, outcome: usize, by: Option<NodeIx> },
    Then(usize, usize),
}

/// Cluster 0 has no inputs, and fires once to begin.
#[derive(Debug, Clone, Default)]
pub(crate) struct Net {
    pub places: Vec<PlaceInfo>,
    pub clusters: Vec<Cluster>,
    pub traces: Vec<Trace>,
}

/// How subprocesses end, as far as that differs from a task.
#[derive(Default, Clone)]
pub(crate) struct Endings {
    /// No run leaves these by their own flows.
    pub never_complete: HashSet<NodeIx>,
    /// These can throw an error that no boundary event of theirs takes, which ends the scope around them too.
    pub escape: HashSet<NodeIx>,
}

pub(crate) struct Builder<'a> {
    definition: &'a Definition,
    endings: &'a Endings,
    /// Whether a node is outside what is judged.
    is_cut: &'a dyn Fn(NodeIx) -> bool,
    net: Net,
    places: HashMap<(NodeIx, Option<FlowIx>), Place>,
    clusters: HashMap<NodeIx, usize>,
}

impl<'a> Builder<'a> {
    /// The part of a scope that a token at one of these nodes can get to.
    pub fn build(
        definition: &'a Definition,
        entries: &[NodeIx],
        endings: &'a Endings,
        is_cut: &'a dyn Fn(NodeIx) -> bool,
    ) -> Net {
        let mut builder =
            Self { definition, endings, is_cut, net: Net::default(), places: HashMap::new(), clusters: HashMap::new() };
        builder.add_cluster(entries.first().copied().unwrap_or(NodeIx(0)));
        for &entry in entries {
            let place = builder.place(entry, None);
            builder.add_outcome(0, vec![place], None);
        }
        builder.finish()
    }

    /// The part of a scope that these tokens can get to. They all begin at once.
    pub fn build_from(definition: &'a Definition, tokens: &[Mark], endings: &'a Endings) -> Net {
        let (net, places, clusters) = Default::default();
        let mut builder = Self { definition, endings, is_cut: &|_| false, net, places, clusters };
        builder.add_cluster(tokens.first().map_or(NodeIx(0), |token| token.node));
        let mut places = Vec::new();
        for token in tokens {
            if token.via.is_none() && definition[token.node].join().is_some() {
                places.push(builder.place_past_join(token.node));
            } else {
                places.push(builder.place(token.node, token.via));
            }
        }
        builder.add_outcome(0, places, None);
        builder.finish()
    }

    fn finish(mut self) -> Net {
        let mut next = 1;
        while next < self.net.clusters.len() {
            self.fill(next);
            next += 1;
        }
        self.net
    }

    /// For a token that a join has let through, and that has yet to leave it.
    fn place_past_join(&mut self, join: NodeIx) -> Place {
        let cluster = self.add_cluster(join);
        let place = self.add_place(join, None, Fate::Consumed(cluster));
        self.net.clusters[cluster].inputs.push(place);
        place
    }

    fn add_cluster(&mut self, node: NodeIx) -> usize {
        self.net.clusters.push(Cluster {
            node,
            inputs: vec![],
            is_inclusive_join: false,
            outcomes: vec![],
            is_abridged: false,
        });
        self.net.clusters.len() - 1
    }

    fn add_outcome(&mut self, cluster: usize, mut places: Vec<Place>, by: Option<NodeIx>) {
        places.sort_unstable();
        let outcomes = &mut self.net.clusters[cluster].outcomes;
        self.net.traces.push(Trace::Fired { cluster, outcome: outcomes.len(), by });
        outcomes.push(Outcome { places, trace: self.net.traces.len() - 1 });
    }

    fn add_place(&mut self, node: NodeIx, flow: Option<FlowIx>, fate: Fate) -> Place {
        self.net.places.push(PlaceInfo { node, flow, fate, is_entrance: false });
        self.net.places.len() as Place - 1
    }

    /// Where a token that comes to this node by this flow waits.
    fn place(&mut self, ix: NodeIx, flow: Option<FlowIx>) -> Place {
        let node = &self.definition[ix];
        let has_way_out = !self.endings.never_complete.contains(&ix)
            || node.activity.boundaries.iter().any(|&it| self.definition[it].interrupts());
        let sink = match node.kind.ending() {
            _ if (self.is_cut)(ix) => Some((Fate::Ended, flow)),
            Some(Ending::Terminate | Ending::Error | Ending::Cancel) => Some((Fate::Stops, flow)),
            Some(Ending::Plain) if is_interrupting_escalation(self.definition, node) => Some((Fate::Stops, flow)),
            Some(Ending::Plain) => Some((Fate::Ended, None)),
            None if !has_way_out => Some((Fate::Stops, flow)),
            None => None,
        };
        let flow = sink.map_or(flow.filter(|_| node.join().is_some()), |(_, flow)| flow);
        if let Some(&place) = self.places.get(&(ix, flow)) {
            return place;
        }
        let fate = sink.map(|(fate, _)| fate).unwrap_or_else(|| {
            let cluster = self.clusters.get(&ix).copied().unwrap_or_else(|| self.add_cluster(ix));
            self.clusters.insert(ix, cluster);
            Fate::Consumed(cluster)
        });
        let place = self.add_place(ix, flow, fate);
        self.net.places[place as usize].is_entrance = !(self.is_cut)(ix);
        self.places.insert((ix, flow), place);
        place
    }

    fn fill(&mut self, cluster: usize) {
        let (definition, ix) = (self.definition, self.net.clusters[cluster].node);
        let node = &definition[ix];
        if self.net.clusters[cluster].inputs.is_empty() {
            self.net.clusters[cluster].inputs = match node.join().is_some() {
                true => node.incoming.iter().map(|&flow| self.place(ix, Some(flow))).collect(),
                false => vec![self.place(ix, None)],
            };
            self.net.clusters[cluster].is_inclusive_join = node.join() == Some(Join::Inclusive);
        }
        let boundaries = node.activity.boundaries.iter().copied().filter(|&it| definition[it].interrupts());
        if self.endings.escape.contains(&ix) {
            let thrown = self.add_place(ix, None, Fate::Stops);
            self.add_outcome(cluster, vec![thrown], None);
        }
        for exit in (!self.endings.never_complete.contains(&ix)).then_some(ix).into_iter().chain(boundaries) {
            let (choices, is_abridged) = choices(definition, &definition[exit]);
            self.net.clusters[cluster].is_abridged |= is_abridged;
            for flows in choices {
                let mut places: Vec<Place> =
                    flows.iter().map(|&flow| self.place(definition[flow].to, Some(flow))).collect();
                if places.is_empty() {
                    places.push(self.add_place(exit, None, Fate::Ended));
                }
                self.add_outcome(cluster, places, (exit != ix).then_some(exit));
            }
        }
    }
}

/// The sets of flows that a node can take, and whether some are left out.
fn choices(definition: &Definition, node: &Node) -> (Vec<Vec<FlowIx>>, bool) {
    if node.outgoing.is_empty() {
        return (vec![Vec::new()], false);
    }
    match node.kind.split() {
        Split::FirstTrue | Split::FirstEvent => return (node.outgoing.iter().map(|&flow| vec![flow]).collect(), false),
        Split::All => {}
    }
    let (optional, plain): (Vec<FlowIx>, Vec<FlowIx>) =
        node.outgoing.iter().partition(|&&flow| definition[flow].when.is_some());
    let always: Vec<FlowIx> = plain.iter().copied().filter(|&flow| !definition[flow].default).collect();
    let is_abridged = optional.len() > MOST_SUBSETS_OF;
    let subsets: Vec<Vec<FlowIx>> = if is_abridged {
        optional.iter().map(|&flow| vec![flow]).chain([optional.clone()]).collect()
    } else {
        let subset =
            |bits: usize| (0..optional.len()).filter(|bit| bits >> bit & 1 == 1).map(|bit| optional[bit]).collect();
        (1..1 << optional.len()).map(subset).collect()
    };
    let with_always = subsets.into_iter().map(|subset| [subset, always.clone()].concat());
    (Some(plain).filter(|plain| !plain.is_empty()).into_iter().chain(with_always).collect(), is_abridged)
}

impl Net {
    pub fn consumer(&self, place: Place) -> Option<usize> {
        match self.places[place as usize].fate {
            Fate::Consumed(cluster) => Some(cluster),
            Fate::Ended | Fate::Stops => None,
        }
    }

    pub fn has_inclusive_join(&self) -> bool {
        self.clusters.iter().any(|cluster| cluster.is_inclusive_join)
    }

    /// The clusters that can be reached, each before those that follow it and with branches kept together.
    pub fn in_order(&self) -> Vec<usize> {
        let mut graph = petgraph::graph::DiGraph::<(), ()>::new();
        let nodes: Vec<_> = self.clusters.iter().map(|_| graph.add_node(())).collect();
        for (from, cluster) in self.clusters.iter().enumerate() {
            let targets =
                cluster.outcomes.iter().flat_map(|outcome| &outcome.places).filter_map(|&place| self.consumer(place));
            graph.extend_with_edges(targets.map(|to| (nodes[from], nodes[to])));
        }
        let mut search = petgraph::visit::DfsPostOrder::new(&graph, nodes[0]);
        let mut order: Vec<usize> = std::iter::from_fn(|| search.next(&graph)).map(|node| node.index()).collect();
        order.reverse();
        order
    }
}

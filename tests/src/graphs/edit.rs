//! Small changes to a graph: random mutations, and the simplifications that make a failing case readable.

use rand::Rng;
use rand::seq::IndexedRandom;

use super::{Catches, Graph, Guard, Kind, Random};

impl Graph {
    /// Whether the format allows it, sound or not.
    fn is_well_formed(&self) -> bool {
        let flows_fit = self.flows.iter().all(|flow| {
            let (from, to) = (&self.nodes[flow.from].kind, &self.nodes[flow.to].kind);
            !from.is_end() && to.takes_flows() && (*from != Kind::EventGateway || *to == Kind::Catch)
        });
        let nodes_fit = self.nodes.iter().enumerate().all(|(place, node)| {
            self.outgoing(place).filter(|flow| flow.guard == Guard::Default).count() <= 1
                && match node.kind {
                    Kind::Boundary { host, catches } => {
                        let twins = self.nodes.iter().filter(|other| other.kind == node.kind).count();
                        self.nodes[host].kind.is_activity() && (catches != Catches::Error || twins == 1)
                    }
                    Kind::EventGateway => self.outgoing(place).next().is_some(),
                    _ => true,
                }
        });
        flows_fit && nodes_fit
    }

    /// Makes one change, if the result is well formed.
    pub(super) fn attempt(&mut self, change: impl FnOnce(&mut Graph)) -> bool {
        let mut changed = self.clone();
        change(&mut changed);
        let fits = changed != *self && changed.is_well_formed();
        if fits {
            *self = changed;
        }
        fits
    }

    /// One slip with exclusive and parallel gateways alone, so that a free-choice graph stays one.
    pub fn mutate_free_choice(&mut self, random: &mut Random) {
        while !self.attempt(|graph| {
            let (node, flow) = (random.random_range(0..graph.nodes.len()), random.random_range(0..graph.flows.len()));
            match (random.random_range(0..4), &graph.nodes[node].kind) {
                (0, _) => graph.flows[flow].to = node,
                (1, _) => _ = graph.connect(graph.flows[flow].from, node),
                (_, Kind::Exclusive) => graph.nodes[node].kind = Kind::Parallel,
                (_, Kind::Parallel) => graph.nodes[node].kind = Kind::Exclusive,
                _ => {}
            }
        }) {}
    }

    /// One change of any kind.
    pub fn mutate(&mut self, random: &mut Random) {
        while !self.attempt(|graph| graph.change(random)) {}
    }

    fn change(&mut self, random: &mut Random) {
        let (node, flow) = (random.random_range(0..self.nodes.len()), random.random_range(0..self.flows.len()));
        let gateway = [Kind::Exclusive, Kind::Parallel, Kind::Inclusive].choose(random).unwrap().clone();
        let end = [Kind::End, Kind::Terminate, Kind::ErrorEnd].choose(random).unwrap().clone();
        match random.random_range(0..11) {
            0 => self.flows[flow].to = node,
            1 => _ = self.connect(self.flows[flow].from, node),
            2 if self.flows.len() > 1 => _ = self.flows.remove(flow),
            3 => self.flows[flow].guard = *[Guard::Always, Guard::When, Guard::Default].choose(random).unwrap(),
            4 | 5 => {
                let (split, _) = self.insert(flow, gateway);
                let to = if random.random() { node } else { self.add(end) };
                self.connect_if(split, to, Guard::When);
            }
            6 => {
                let (host, _) = self.insert(flow, Kind::Task);
                let catches = if random.random() { Catches::Timer } else { Catches::TimerWithoutInterrupting };
                let event = self.add(Kind::Boundary { host, catches });
                let to = if random.random() { node } else { self.add(end) };
                self.connect(event, to);
            }
            7 => {
                let (split, _) = self.insert(flow, gateway);
                let trap = self.add(Kind::Task);
                self.connect_if(split, trap, Guard::When);
                self.connect(trap, trap);
            }
            _ => match &mut self.nodes[node].kind {
                Kind::Subprocess(inside) => inside.mutate(random),
                kind if kind.is_end() => *kind = end,
                kind if kind.takes_flows() => *kind = gateway,
                _ => {}
            },
        }
    }

    /// Removes a node and its flows. No boundary event may be on it.
    fn remove(&mut self, node: usize) {
        self.nodes.remove(node);
        self.flows.retain(|flow| flow.from != node && flow.to != node);
        let ends = self.flows.iter_mut().flat_map(|flow| [&mut flow.from, &mut flow.to]);
        let hosts = self.nodes.iter_mut().filter_map(|node| match &mut node.kind {
            Kind::Boundary { host, .. } => Some(host),
            _ => None,
        });
        ends.chain(hosts).filter(|place| **place > node).for_each(|place| *place -= 1);
    }

    /// Removes a node, and leads its incoming flows to `to`.
    fn bypass(&mut self, node: usize, to: usize) {
        self.flows.iter_mut().filter(|flow| flow.to == node).for_each(|flow| flow.to = to);
        self.remove(node);
    }

    /// A graph for which `fails` still holds, and from which no one thing can be taken.
    pub fn shrink(mut self, fails: impl Fn(&Graph) -> bool) -> Graph {
        while let Some(simpler) = self.simplifications().into_iter().find(&fails) {
            self = simpler;
        }
        self
    }

    fn simplifications(&self) -> Vec<Graph> {
        let mut all = Vec::new();
        let mut offer = |change: &dyn Fn(&mut Graph)| {
            let mut graph = self.clone();
            if graph.attempt(change) {
                all.push(graph);
            }
        };
        for (place, node) in self.nodes.iter().enumerate().rev() {
            let is_host =
                self.nodes.iter().any(|other| matches!(other.kind, Kind::Boundary { host, .. } if host == place));
            if place > 0 && !is_host {
                offer(&|graph| graph.remove(place));
                self.outgoing(place).for_each(|flow| offer(&|graph| graph.bypass(place, flow.to)));
            }
            if let Kind::Subprocess(inside) = &node.kind {
                offer(&|graph| graph.nodes[place].kind = Kind::Task);
                for simpler in inside.simplifications() {
                    offer(&|graph| graph.nodes[place].kind = Kind::Subprocess(simpler.clone()));
                }
            }
            offer(&|graph| graph.nodes[place].name = None);
            offer(&|graph| graph.nodes[place].lane = None);
            offer(&|graph| graph.nodes[place].role = None);
        }
        for flow in 0..self.flows.len() {
            offer(&|graph| _ = graph.flows.remove(flow));
            offer(&|graph| graph.flows[flow].guard = Guard::Always);
            offer(&|graph| graph.flows[flow].name = None);
        }
        all
    }
}

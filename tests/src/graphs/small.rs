//! Small graphs of every kind of node, wired at random.

use rand::Rng;
use rand::seq::IndexedRandom;

use super::{Catches, Graph, Guard, Kind, Random};

/// About `size` nodes between a start and a few ends, with loops and no regard for structure.
pub fn arbitrary(random: &mut Random, size: usize) -> Graph {
    let mut graph = scope(random, size, 2);
    if random.random_bool(0.1) {
        let (start, first) = (graph.add(Kind::MessageStart), graph.flows[0].to);
        let flow = graph.connect(start, first);
        let to = random.random_range(0..start);
        graph.attempt(|graph| graph.flows[flow].to = to);
    }
    graph
}

fn scope(random: &mut Random, size: usize, depth: usize) -> Graph {
    let mut graph = Graph::default();
    graph.add(Kind::Start);
    // Leaning to one kind of gateway makes more of the graphs sound.
    let gateways = [Kind::Exclusive, Kind::Parallel, Kind::Inclusive];
    let usual = gateways.choose(random).unwrap();
    for _ in 0..size {
        graph.add(match random.random_range(0..20) {
            0 if depth > 0 => {
                let size = random.random_range(0..4);
                Kind::Subprocess(scope(random, size, depth - 1))
            }
            0..=4 => Kind::Task,
            5 => Kind::EventGateway,
            6..=10 => gateways.choose(random).unwrap().clone(),
            _ => usual.clone(),
        });
    }
    for _ in 0..random.random_range(1..=3) {
        graph.add([Kind::End, Kind::End, Kind::Terminate, Kind::ErrorEnd].choose(random).unwrap().clone());
    }
    let count = graph.nodes.len();
    for to in 1..count {
        let from =
            if to == 1 { 0 } else { random.random_range(to.saturating_sub(3).max(1).min(size)..to.min(size + 1)) };
        link(&mut graph, random, from, to);
    }
    for from in 1..=size {
        let target = |random: &mut Random| {
            let first = if random.random_bool(0.2) { 1 } else { from + 1 };
            random.random_range(first..count)
        };
        let is_task = graph.nodes[from].kind.is_activity();
        let is_loose = graph.outgoing(from).next().is_none();
        let needs_flow = is_loose && (graph.nodes[from].kind == Kind::EventGateway || random.random_bool(0.9));
        for _ in 0..usize::from(needs_flow) + usize::from(random.random_bool(if is_task { 0.1 } else { 0.4 })) {
            let to = target(random);
            link(&mut graph, random, from, to);
        }
        for catches in [Catches::Timer, Catches::TimerWithoutInterrupting, Catches::Error] {
            if is_task && random.random_bool(0.2) {
                let event = graph.add(Kind::Boundary { host: from, catches });
                let flow = graph.connect(event, target(random));
                if random.random() {
                    let (node, _) = graph.insert(flow, gateways.choose(random).unwrap().clone());
                    graph.connect(node, target(random));
                }
            }
        }
    }
    graph
}

fn link(graph: &mut Graph, random: &mut Random, from: usize, to: usize) {
    let has_default = graph.outgoing(from).any(|flow| flow.guard == Guard::Default);
    let guards = [Guard::Always, Guard::When, Guard::When, if has_default { Guard::When } else { Guard::Default }];
    let flow = graph.connect_if(from, to, *guards.choose(random).unwrap());
    if graph.nodes[from].kind == Kind::EventGateway {
        graph.insert(flow, Kind::Catch);
    }
}

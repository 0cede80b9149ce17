//! Graphs that are sound by the way they are built, of any size.
//!
//! Most grow by replacing a flow with a sound part that has one way in and one way out.

use rand::Rng;

use super::{Catches, Graph, Guard, Kind, Random, synthesis};

/// Sound free-choice graphs that are not made of nested blocks.
#[derive(Debug, Clone, Copy)]
pub enum Family {
    /// Parallel gateways wired at random, without loops.
    Mesh,
    /// Exclusive gateways wired at random, with loops.
    Machine,
    MachinesInMesh,
    MeshesInMachine,
    /// Small meshes and machines inside each other, to any depth.
    Nested,
    /// Choice and synchronisation interleaved, so that neither is inside the other.
    Synthesised,
}

impl Family {
    pub const ALL: [Family; 6] =
        [Self::Mesh, Self::Machine, Self::MachinesInMesh, Self::MeshesInMachine, Self::Nested, Self::Synthesised];

    /// A graph of `size` nodes, or a few more.
    pub fn generate(self, random: &mut Random, size: usize) -> Graph {
        let (outer, inner) = match self {
            Family::Synthesised => return synthesis::synthesise(random, size),
            Family::Mesh | Family::MachinesInMesh | Family::Nested => (Kind::Parallel, Kind::Exclusive),
            Family::Machine | Family::MeshesInMachine => (Kind::Exclusive, Kind::Parallel),
        };
        let (outer_size, gateways) = match self {
            Family::Mesh | Family::Machine => (size * 2 / 3, 0),
            Family::Nested => (4, size * 3 / 4),
            _ => (size / 6, size * 3 / 4),
        };
        let mut graph = Graph::straight();
        tangle(&mut graph, random, 0, &outer, outer_size.max(3));
        let outer_flows = graph.flows.len();
        while graph.nodes.len() < gateways {
            let (flow, kind) = match self {
                Family::Nested => {
                    (random.random_range(0..graph.flows.len()), if random.random() { &outer } else { &inner })
                }
                _ => (random.random_range(0..outer_flows), &inner),
            };
            let count = random.random_range(4..=(size / 30).max(4));
            tangle(&mut graph, random, flow, kind, count);
        }
        while graph.nodes.len() < size {
            graph.insert(random.random_range(0..graph.flows.len()), Kind::Task);
        }
        graph
    }
}

/// Replaces a flow with `count` gateways of one kind, each on a path from the first to the last.
fn tangle(graph: &mut Graph, random: &mut Random, flow: usize, kind: &Kind, count: usize) {
    let (first, onward) = graph.insert(flow, kind.clone());
    let last = first + count - 1;
    let reach = random.random_range(3..=count.clamp(3, 40));
    for node in first + 1..=last {
        graph.add(kind.clone());
        graph.connect(random.random_range(node.saturating_sub(reach).max(first)..node), node);
    }
    graph.flows[onward].from = last;
    for node in first..last {
        if graph.outgoing(node).count() < 2 {
            graph.connect(node, random.random_range(node + 1..=last.min(node + reach)));
        }
        if *kind == Kind::Exclusive && node > first && random.random_bool(0.3) {
            graph.connect(node, random.random_range(node.saturating_sub(reach).max(first)..node));
        }
    }
}

/// One split into `branches` rows of `tasks` tasks, and their join.
pub fn parallel_branches(branches: usize, tasks: usize) -> Graph {
    let mut graph = Graph::straight();
    let (split, mut flow) = graph.insert(0, Kind::Parallel);
    let (join, _) = graph.insert(flow, Kind::Parallel);
    for branch in 0..branches {
        if branch > 0 {
            flow = graph.connect(split, join);
        }
        for _ in 0..tasks {
            flow = graph.insert(flow, Kind::Task).1;
        }
    }
    graph
}

/// Nested blocks of every kind, and each parallel split of the top level with its join.
pub fn blocks(random: &mut Random, count: usize) -> (Graph, Vec<(usize, usize)>) {
    let (mut graph, mut pairs) = (Graph::straight(), Vec::new());
    for _ in 0..count {
        let flow = random.random_range(0..graph.flows.len());
        if graph.nodes[graph.flows[flow].from].kind == Kind::EventGateway {
            continue;
        }
        let (opening, closing) = match random.random_range(0..11) {
            0..=2 => (Kind::Parallel, Kind::Parallel),
            3 | 4 => (Kind::Exclusive, Kind::Exclusive),
            5 => (Kind::Inclusive, Kind::Inclusive),
            6 => (Kind::EventGateway, Kind::Exclusive),
            7 => (Kind::Task, Kind::Exclusive),
            8 => {
                let (again, onward) = graph.insert(flow, Kind::Exclusive);
                let (_, onward) = graph.insert(onward, Kind::Task);
                let (choice, _) = graph.insert(onward, Kind::Exclusive);
                graph.connect(choice, again);
                continue;
            }
            9 => {
                graph.insert(flow, Kind::Subprocess(blocks(random, count / 2).0));
                continue;
            }
            _ => {
                graph.insert(flow, Kind::Task);
                continue;
            }
        };
        let (split, first) = graph.insert(flow, opening.clone());
        let (join, _) = graph.insert(first, closing);
        let mut branches = vec![first];
        for _ in 0..random.random_range(1..=2) {
            let from = match opening {
                Kind::Task => graph.add(Kind::Boundary { host: split, catches: Catches::Timer }),
                _ => split,
            };
            branches.push(graph.connect_if(from, join, Guard::When));
        }
        if opening == Kind::Inclusive {
            graph.flows[first].guard = [Guard::Always, Guard::When, Guard::Default][random.random_range(0..3)];
        }
        for branch in branches {
            if opening == Kind::EventGateway {
                graph.insert(branch, Kind::Catch);
            } else if random.random_bool(0.7) {
                graph.insert(branch, Kind::Task);
            }
        }
        if opening == Kind::Parallel {
            pairs.push((split, join));
        }
    }
    (graph, pairs)
}

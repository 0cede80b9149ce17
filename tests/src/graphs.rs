//! Seeded process graphs for testing and timing the checker and the layout, and their YAML.

mod edit;
mod small;
mod sound;
mod synthesis;

use rand::SeedableRng;
use rand_chacha::ChaCha8Rng;
use serde_json::json;

pub use small::arbitrary;
pub use sound::{Family, blocks, parallel_branches};

pub type Random = ChaCha8Rng;

pub fn seeded(seed: u64) -> Random {
    Random::seed_from_u64(seed)
}

#[derive(Debug, Clone, PartialEq)]
pub enum Kind {
    Start,
    MessageStart,
    End,
    ErrorEnd,
    Terminate,
    Task,
    Catch,
    Exclusive,
    Parallel,
    Inclusive,
    EventGateway,
    Subprocess(Graph),
    Boundary { host: usize, catches: Catches },
}

#[derive(Debug, Clone, Copy, PartialEq)]
pub enum Catches {
    Timer,
    TimerWithoutInterrupting,
    Error,
}

impl Kind {
    fn is_activity(&self) -> bool {
        matches!(self, Kind::Task | Kind::Subprocess(_))
    }

    fn is_end(&self) -> bool {
        matches!(self, Kind::End | Kind::ErrorEnd | Kind::Terminate)
    }

    fn takes_flows(&self) -> bool {
        !matches!(self, Kind::Start | Kind::MessageStart | Kind::Boundary { .. })
    }
}

#[derive(Debug, Clone, PartialEq)]
pub struct Node {
    pub kind: Kind,
    pub name: Option<String>,
    pub lane: Option<String>,
    /// A place in [`Graph::roles`] of the top level. It makes a task a user task.
    pub role: Option<usize>,
}

/// Heeded only where the format has a choice: out of activities and inclusive gateways.
#[derive(Debug, Clone, Copy, PartialEq)]
pub enum Guard {
    Always,
    When,
    Default,
}

#[derive(Debug, Clone, PartialEq)]
pub struct Flow {
    pub from: usize,
    pub to: usize,
    pub guard: Guard,
    pub name: Option<String>,
}

/// One scope. Node 0 is its plain start, and node 7 has the id `n7`, after the id of any subprocess around it.
#[derive(Debug, Clone, Default, PartialEq)]
pub struct Graph {
    pub nodes: Vec<Node>,
    pub flows: Vec<Flow>,
    /// The names of the roles.
    pub roles: Vec<String>,
}

impl Graph {
    /// A start and an end, joined by flow 0.
    fn straight() -> Graph {
        let mut graph = Graph::default();
        let (start, end) = (graph.add(Kind::Start), graph.add(Kind::End));
        graph.connect(start, end);
        graph
    }

    fn add(&mut self, kind: Kind) -> usize {
        self.nodes.push(Node { kind, name: None, lane: None, role: None });
        self.nodes.len() - 1
    }

    fn connect(&mut self, from: usize, to: usize) -> usize {
        self.connect_if(from, to, Guard::Always)
    }

    fn connect_if(&mut self, from: usize, to: usize, guard: Guard) -> usize {
        self.flows.push(Flow { from, to, guard, name: None });
        self.flows.len() - 1
    }

    /// Ends the flow at a new node, and returns that node and the new flow onward from it.
    fn insert(&mut self, flow: usize, kind: Kind) -> (usize, usize) {
        let node = self.add(kind);
        let to = std::mem::replace(&mut self.flows[flow].to, node);
        (node, self.connect(node, to))
    }

    fn outgoing(&self, node: usize) -> impl Iterator<Item = &Flow> {
        self.flows.iter().filter(move |flow| flow.from == node)
    }

    pub fn yaml(&self) -> String {
        let mut text = String::from("process: graph\nstrict: false\n");
        if !self.roles.is_empty() {
            text += "roles:\n";
            for (place, name) in self.roles.iter().enumerate() {
                text += &format!("  role{place}: {{ name: {} }}\n", json!(name));
            }
        }
        text + &format!("nodes:\n{}", self.nodes_yaml("", "  "))
    }

    fn nodes_yaml(&self, prefix: &str, indent: &str) -> String {
        let mut text = String::new();
        for (place, node) in self.nodes.iter().enumerate() {
            if matches!(node.kind, Kind::Boundary { .. }) {
                continue;
            }
            let mut keys = self.keys(place, prefix);
            let boundaries: Vec<String> = (0..self.nodes.len())
                .filter(|&other| matches!(self.nodes[other].kind, Kind::Boundary { host, .. } if host == place))
                .map(|event| format!("{prefix}n{event}: {{ {} }}", self.keys(event, prefix)))
                .collect();
            if !boundaries.is_empty() {
                keys += &format!(", boundary: {{ {} }}", boundaries.join(", "));
            }
            if let Kind::Subprocess(inside) = &node.kind {
                let nodes = inside.nodes_yaml(&format!("{prefix}n{place}"), &format!("{indent}    "));
                keys += &format!(", nodes: {{\n{nodes}{indent}  }}");
            }
            let comma = if prefix.is_empty() { "" } else { "," };
            text += &format!("{indent}{prefix}n{place}: {{ {keys} }}{comma}\n");
        }
        text
    }

    fn keys(&self, place: usize, prefix: &str) -> String {
        let node = &self.nodes[place];
        let mut keys = match (&node.kind, node.role) {
            (Kind::Start, _) => "type: start".to_owned(),
            (Kind::MessageStart, _) => format!("type: start, message: begin{place}"),
            (Kind::End, _) => "type: end".to_owned(),
            (Kind::ErrorEnd, _) => "type: end, error: FAILED".to_owned(),
            (Kind::Terminate, _) => "type: terminate".to_owned(),
            (Kind::Task, None) => "type: task".to_owned(),
            (Kind::Task, Some(role)) => format!("type: user_task, role: role{role}"),
            (Kind::Catch, _) => "type: catch, after: 1h".to_owned(),
            (Kind::Exclusive, _) => "type: exclusive_gateway".to_owned(),
            (Kind::Parallel, _) => "type: parallel_gateway".to_owned(),
            (Kind::Inclusive, _) => "type: inclusive_gateway".to_owned(),
            (Kind::EventGateway, _) => "type: event_gateway".to_owned(),
            (Kind::Subprocess(_), _) => "type: subprocess".to_owned(),
            (Kind::Boundary { catches: Catches::Timer, .. }, _) => "after: 1h".to_owned(),
            (Kind::Boundary { catches: Catches::Error, .. }, _) => "error: FAILED".to_owned(),
            (Kind::Boundary { .. }, _) => "after: 1h, interrupt: false".to_owned(),
        };
        for (key, value) in [("name", &node.name), ("lane", &node.lane)] {
            keys.extend(value.as_ref().map(|value| format!(", {key}: {}", json!(value))));
        }
        let may_choose = node.kind.is_activity() || node.kind == Kind::Inclusive;
        let next = self.outgoing(place).enumerate().map(|(order, flow)| {
            let guard = match flow.guard {
                _ if node.kind == Kind::Exclusive && order > 0 => ", when: wanted",
                Guard::When if may_choose => ", when: wanted",
                Guard::Default if may_choose => ", default: true",
                _ => "",
            };
            match &flow.name {
                None if guard.is_empty() => format!("{prefix}n{}", flow.to),
                None => format!("{{ to: {prefix}n{}{guard} }}", flow.to),
                Some(name) => format!("{{ to: {prefix}n{}{guard}, name: {} }}", flow.to, json!(name)),
            }
        });
        let next: Vec<String> = next.collect();
        if next.is_empty() { keys } else { format!("{keys}, next: [{}]", next.join(", ")) }
    }
}

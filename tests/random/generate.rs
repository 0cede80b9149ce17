//! Random nested processes that are sound by construction, so that every run must end.

use rand::Rng;
use rand_chacha::ChaCha8Rng;
use serde_json::{Map, Value, json};

type Nodes = Map<String, Value>;

pub struct Generator<'a> {
    rng: &'a mut ChaCha8Rng,
    ids: usize,
    files: Vec<String>,
}

/// The files of a process with the key `main`, and of those that it calls.
pub fn processes(rng: &mut ChaCha8Rng) -> Vec<String> {
    let mut generator = Generator { rng, ids: 0, files: Vec::new() };
    generator.process("main", 4);
    generator.files
}

impl Generator<'_> {
    fn id(&mut self, kind: &str) -> String {
        self.ids += 1;
        format!("{kind}{}", self.ids)
    }

    fn add(&mut self, nodes: &mut Nodes, kind: &str, mut node: Value) -> String {
        let id = self.id(kind);
        node["type"] = kind.into();
        nodes.insert(id.clone(), node);
        id
    }

    fn process(&mut self, key: &str, depth: u32) {
        let file = json!({
            "process": key,
            "roles": { "clerk": { "group": "staff", "sticky": self.rng.random::<bool>() } },
            "variables": { "roll": 0, "total": 0.5, "results": [], "divisor": 0, "number": 0 },
            "nodes": self.scope(depth),
        });
        self.files.push(file.to_string());
    }

    fn scope(&mut self, depth: u32) -> Nodes {
        let mut nodes = Nodes::new();
        let ending = if self.rng.random() { "end" } else { "terminate" };
        let end = self.add(&mut nodes, ending, json!({}));
        let mut first = self.block(&mut nodes, depth, &end);
        if self.rng.random_ratio(1, 4) {
            // A race: if the scope ends in `terminate`, the first branch there cuts the other short.
            let other_end = self.add(&mut nodes, "end", json!({}));
            let other = self.block(&mut nodes, depth.saturating_sub(1), &other_end);
            first = self.add(&mut nodes, "parallel_gateway", json!({ "next": [first, other] }));
        }
        self.add(&mut nodes, "start", json!({ "next": first }));
        nodes
    }

    /// Adds nodes that take one token and give one to `next`, by one flow. Returns the first.
    fn block(&mut self, nodes: &mut Nodes, depth: u32, next: &str) -> String {
        match if depth == 0 { 9 } else { self.rng.random_range(0..7) } {
            0 | 1 => {
                let second = self.block(nodes, depth - 1, next);
                self.block(nodes, depth - 1, &second)
            }
            2 => {
                let (join, branches) = self.branches(nodes, depth, "parallel_gateway", next);
                self.add(nodes, join, json!({ "next": branches }))
            }
            3 => {
                let (merge, branches) = self.branches(nodes, depth, "exclusive_gateway", next);
                let mut flows = conditions(&branches[1..]);
                flows.push(json!(branches[0]));
                let split = self.add(nodes, merge, json!({ "next": flows }));
                self.roll(nodes, &split)
            }
            4 => {
                let again = self.id("again");
                let roll = self.roll(nodes, &again);
                let body = self.block(nodes, depth - 1, &roll);
                let merge = self.add(nodes, "exclusive_gateway", json!({ "next": body }));
                let flows = json!([{ "to": merge, "when": "roll == 1" }, next]);
                nodes.insert(again, json!({ "type": "exclusive_gateway", "next": flows }));
                merge
            }
            _ => self.activity(nodes, depth, next),
        }
    }

    fn branches<'k>(&mut self, nodes: &mut Nodes, depth: u32, kind: &'k str, next: &str) -> (&'k str, Vec<String>) {
        let join = self.add(nodes, kind, json!({ "next": next }));
        (kind, (0..self.rng.random_range(2..4)).map(|_| self.block(nodes, depth - 1, &join)).collect())
    }

    fn roll(&mut self, nodes: &mut Nodes, next: &str) -> String {
        self.add(nodes, "script_task", json!({ "script": "roll = random(1, 4); total += roll;", "next": next }))
    }

    fn activity(&mut self, nodes: &mut Nodes, depth: u32, next: &str) -> String {
        let (kind, mut node) = match if depth == 0 { self.rng.random_range(0..6) } else { self.rng.random_range(6..9) }
        {
            0 => ("task", json!({})),
            // An incident, until the operator sets the divisor.
            1 => ("script_task", json!({ "script": "total += 12 / divisor" })),
            2..6 => {
                let form = json!({ "fields": { "number": { "type": "integer", "min": 0, "max": "${roll + 9}" } } });
                ("user_task", json!({ "name": "Total ${total}", "role": "clerk", "form": form }))
            }
            6 => {
                let key = self.id("child");
                self.process(&key, depth - 1);
                ("call", json!({ "process": key, "input": { "total": "total" }, "output": { "total": "total" } }))
            }
            _ => ("subprocess", json!({ "variables": { "roll": 0 }, "nodes": self.scope(depth - 1) })),
        };
        if self.rng.random_ratio(1, 4) {
            node["each"] = json!({
                "in": format!("0..{}", self.rng.random_range(0..4)),
                "as": "item",
                "sequential": self.rng.random::<bool>(),
                "collect": { "into": "results", "value": "item + number" },
            });
        }
        node["next"] = next.into();
        self.add(nodes, kind, node)
    }
}

fn conditions(targets: &[String]) -> Vec<Value> {
    (1..).zip(targets).map(|(face, to)| json!({ "to": to, "when": format!("roll == {face}") })).collect()
}

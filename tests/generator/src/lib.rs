//! Random nested processes that are sound by construction, so that every run must end.

mod compensation;
mod edits;
mod events;

use rand::Rng;
use rand_chacha::ChaCha8Rng;
use serde_json::{Map, Value, json};

pub use edits::{Edit, edit};
pub use events::{ERROR, JOBS, MESSAGES, SIGNALS};

/// The decision that their decision tasks run. Deploy it with them.
pub const DECISION: &str =
    r#"{ decision: bonus, inputs: [roll], outputs: [bonus], rules: [["< 3", 0], [">= 3", roll * 2]] }"#;

type Nodes = Map<String, Value>;

struct Generator<'a> {
    rng: &'a mut ChaCha8Rng,
    ids: usize,
    files: Vec<String>,
    /// Whether something around the nodes being made catches errors.
    guarded: bool,
}

/// The files of a process with the key `main`, and of those that it calls. Blocks nest `depth` deep.
pub fn processes(rng: &mut ChaCha8Rng, depth: u32) -> Vec<String> {
    let mut generator = Generator { rng, ids: 0, files: Vec::new(), guarded: false };
    generator.process("main", depth);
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
        let outer = self.guarded;
        if self.rng.random_ratio(1, 3) {
            self.guarded |= self.event_subprocess(&mut nodes);
        }
        let end = self.ending(&mut nodes);
        let mut first = self.block(&mut nodes, depth, &end);
        if self.rng.random_ratio(1, 4) {
            // A race: if the scope ends in `terminate`, the first branch there cuts the other short.
            let other_end = self.add(&mut nodes, "end", json!({}));
            let other = self.block(&mut nodes, depth.saturating_sub(1), &other_end);
            first = self.add(&mut nodes, "parallel_gateway", json!({ "next": [first, other] }));
        }
        self.add(&mut nodes, "start", json!({ "next": first }));
        self.guarded = outer;
        nodes
    }

    /// Adds nodes that take one token and give one to `next`, by one flow. Returns the first.
    fn block(&mut self, nodes: &mut Nodes, depth: u32, next: &str) -> String {
        match if depth == 0 { self.rng.random_range(9..14) } else { self.rng.random_range(0..10) } {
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
            5 => {
                let (join, branches) = self.branches(nodes, depth, "inclusive_gateway", next);
                let flow = |(least, to)| json!({ "to": to, "when": format!("roll >= {least}") });
                let mut flows: Vec<Value> = (2..).zip(&branches[1..]).map(flow).collect();
                flows.push(json!({ "to": branches[0], "default": self.rng.random::<bool>() }));
                let split = self.add(nodes, join, json!({ "next": flows }));
                self.roll(nodes, &split)
            }
            6 => {
                let (_, branches) = self.branches(nodes, depth, "exclusive_gateway", next);
                let catches: Vec<String> = branches.iter().map(|branch| self.catch(nodes, branch)).collect();
                self.add(nodes, "event_gateway", json!({ "next": catches }))
            }
            10 if self.rng.random() => self.catch(nodes, next),
            10 => self.throw(nodes, next),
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
        let (outer, mut next, mut boundaries) = (self.guarded, next.to_owned(), Nodes::new());
        if self.rng.random_ratio(1, 3) {
            next = self.add(nodes, "exclusive_gateway", json!({ "next": next }));
            for _ in 0..self.rng.random_range(1..3) {
                let boundary = self.boundary(nodes, &next, &boundaries);
                self.guarded |= boundary.get("error").is_some();
                boundaries.insert(self.id("boundary"), boundary);
            }
        }
        let (kind, mut node) = self.work(depth);
        self.guarded = outer;
        if kind == "subprocess" && self.rng.random_ratio(1, 3) {
            next = self.add(nodes, "exclusive_gateway", json!({ "next": next }));
            self.make_transaction(&mut node);
            boundaries.insert(self.id("cancelled"), json!({ "cancel": true, "next": next }));
        }
        if !boundaries.is_empty() {
            node["boundary"] = boundaries.into();
        }
        if self.rng.random_ratio(1, 3) {
            next = self.make_undoable(nodes, &mut node, &next);
        }
        self.multiply(&mut node);
        node["next"] = next.into();
        self.add(nodes, kind, node)
    }

    /// An activity's type and its own keys.
    fn work(&mut self, depth: u32) -> (&'static str, Value) {
        match if depth == 0 { self.rng.random_range(0..8) } else { self.rng.random_range(8..11) } {
            0 if self.guarded => {
                ("script_task", json!({ "script": format!(r#"if random(0, 1) == 0 {{ raise("{ERROR}"); }}"#) }))
            }
            0 if self.rng.random() => ("task", json!({})),
            0 => {
                let (input, output) = (json!({ "roll": "roll" }), json!({ "total": "total + bonus" }));
                ("decision_task", json!({ "decision": "bonus", "input": input, "output": output }))
            }
            // An incident, until the operator sets the divisor.
            1 => ("script_task", json!({ "script": "total += 12 / divisor" })),
            2..6 => {
                let form = json!({ "fields": { "number": { "type": "integer", "min": 0, "max": "${roll + 9}" } } });
                ("user_task", json!({ "name": "Total ${total}", "role": "clerk", "form": form }))
            }
            6 | 7 => ("service_task", self.job()),
            8 => {
                let key = self.id("child");
                self.process(&key, depth - 1);
                ("call", json!({ "process": key, "input": { "total": "total" }, "output": { "total": "total" } }))
            }
            _ => ("subprocess", json!({ "variables": { "roll": 0 }, "nodes": self.scope(depth - 1) })),
        }
    }

    /// Sometimes gives an activity `each` or `repeat`.
    fn multiply(&mut self, node: &mut Value) {
        match self.rng.random_range(0..8) {
            0 | 1 => {
                node["each"] = json!({
                    "in": format!("0..{}", self.rng.random_range(0..4)),
                    "as": "item",
                    "sequential": self.rng.random::<bool>(),
                    "collect": { "into": "results", "value": "item + number" },
                });
                if self.rng.random() {
                    let quorum = self.rng.random_range(1..3);
                    node["each"]["until"] = format!("results.filter(|result| result != ()).len() >= {quorum}").into();
                }
            }
            2 => {
                node["repeat"] = json!({
                    "while": "pass + number < 8",
                    "index": "pass",
                    "max": self.rng.random_range(1..4),
                    "test_first": self.rng.random::<bool>(),
                });
            }
            _ => {}
        }
    }
}

fn conditions(targets: &[String]) -> Vec<Value> {
    (1..).zip(targets).map(|(face, to)| json!({ "to": to, "when": format!("roll == {face}") })).collect()
}

//! The compensation handlers and transactions of random processes.

use rand::Rng;
use serde_json::{Value, json};

use super::{Generator, Nodes};

impl Generator<'_> {
    /// Gives an activity a handler, and returns what follows the activity: `next`, or a throw before it.
    pub(super) fn make_undoable(&mut self, nodes: &mut Nodes, activity: &mut Value, next: &str) -> String {
        if activity.get("nodes").is_some() && self.rng.random() {
            let mut inner = Nodes::new();
            let mut first = self.reaction(&mut inner);
            if self.rng.random() {
                first = self.add(&mut inner, "throw", json!({ "compensate": "*", "next": first }));
            }
            self.add(&mut inner, "start", json!({ "compensate": true, "next": first }));
            activity["nodes"][self.id("undo")] = json!({ "type": "subprocess", "nodes": inner });
        } else {
            let guarded = std::mem::take(&mut self.guarded);
            let (kind, mut handler) = self.work(0);
            self.guarded = guarded;
            handler["type"] = kind.into();
            let id = self.id("undo");
            nodes.insert(id.clone(), handler);
            activity["compensation"] = id.into();
        }
        if self.rng.random_ratio(2, 3) {
            return next.to_owned();
        }
        self.add(nodes, "throw", json!({ "compensate": "*", "next": next }))
    }

    /// Adds a branch to a subprocess that may cancel it.
    pub(super) fn make_transaction(&mut self, subprocess: &mut Value) {
        subprocess["transaction"] = true.into();
        let nodes = subprocess["nodes"].as_object_mut().unwrap();
        let cancel = self.id("cancel");
        nodes.insert(cancel.clone(), json!({ "type": "end", "cancel": true }));
        let end = self.add(nodes, "end", json!({}));
        let choice =
            self.add(nodes, "exclusive_gateway", json!({ "next": [{ "to": cancel, "when": "roll > 1" }, end] }));
        let roll = self.roll(nodes, &choice);
        let branch = self.activity(nodes, 0, &roll);
        let start = nodes.iter().find(|(_, node)| node["type"] == "start").unwrap().0.clone();
        let fork = json!({ "next": [nodes[&start]["next"], branch] });
        nodes[&start]["next"] = self.add(nodes, "parallel_gateway", fork).into();
    }
}

//! The events and jobs of random processes. They share a few names, so that they compete and set each other off.

use rand::Rng;
use rand::seq::IndexedRandom;
use serde_json::{Value, json};

use super::{Generator, Nodes};

/// Names with their keys.
pub const MESSAGES: [(&str, Option<&str>); 3] = [("paid", None), ("paid", Some("7")), ("sent", Some("7"))];
pub const SIGNALS: [&str; 2] = ["alarm", "bell"];
pub const JOBS: [&str; 2] = ["charge", "mail"];
pub const ERROR: &str = "DECLINED";
/// Forms and workers make it true and false, and so can the operator.
const CONDITION: &str = "number >= 7";
const ESCALATIONS: [&str; 2] = ["LATE", "LARGE"];

impl Generator<'_> {
    fn message_or_signal(&mut self) -> Value {
        if self.rng.random_ratio(1, 3) {
            return json!({ "signal": SIGNALS.choose(self.rng) });
        }
        match MESSAGES.choose(self.rng).unwrap() {
            (name, None) => json!({ "message": name }),
            (name, Some(key)) => json!({ "message": name, "key": key }),
        }
    }

    fn trigger(&mut self) -> Value {
        let minutes = self.rng.random_range(1..20);
        match self.rng.random_range(0..9) {
            0 | 1 => json!({ "after": format!("{minutes}m") }),
            2 => json!({ "every": format!("{minutes}m"), "times": self.rng.random_range(1..4) }),
            3 => json!({ "at": format!("1970-01-01T00:{minutes:02}:30Z") }),
            4 => json!({ "condition": CONDITION }),
            _ => self.message_or_signal(),
        }
    }

    /// The trigger of a boundary event or an event subprocess.
    fn side_trigger(&mut self, may_be_error: bool) -> Value {
        if may_be_error && self.rng.random_ratio(1, 3) {
            return json!({ "error": if self.rng.random() { ERROR } else { "*" } });
        }
        let mut trigger = self.trigger();
        if self.rng.random_ratio(1, 4) {
            trigger = json!({ "escalation": if self.rng.random() { ESCALATIONS[0] } else { "*" } });
        }
        trigger["interrupt"] = self.rng.random::<bool>().into();
        trigger
    }

    /// One activity and an end. It throws nothing, so that no trigger can feed itself.
    pub(super) fn reaction(&mut self, nodes: &mut Nodes) -> String {
        let end = self.add(nodes, "end", json!({}));
        let guarded = std::mem::take(&mut self.guarded);
        let (kind, mut node) = self.work(0);
        self.guarded = guarded;
        node["next"] = end.into();
        self.add(nodes, kind, node)
    }

    /// One that interrupts takes its activity's place at `merge`.
    pub(super) fn boundary(&mut self, nodes: &mut Nodes, merge: &str, siblings: &Nodes) -> Value {
        let mut boundary = self.side_trigger(siblings.is_empty());
        boundary["next"] = if boundary["interrupt"] == false { self.reaction(nodes).into() } else { merge.into() };
        boundary
    }

    /// Returns whether it catches errors.
    pub(super) fn event_subprocess(&mut self, nodes: &mut Nodes) -> bool {
        let (mut inner, mut start) = (Nodes::new(), self.side_trigger(true));
        let catches_errors = start.get("error").is_some();
        start["next"] = self.reaction(&mut inner).into();
        if self.rng.random_ratio(1, 3) {
            start["next"] = self.add(&mut inner, "throw", json!({ "compensate": "*", "next": start["next"] })).into();
        }
        self.add(&mut inner, "start", start);
        nodes.insert(self.id("handler"), json!({ "type": "subprocess", "nodes": inner }));
        catches_errors
    }

    pub(super) fn catch(&mut self, nodes: &mut Nodes, next: &str) -> String {
        let mut node = self.trigger();
        node["next"] = next.into();
        self.add(nodes, "catch", node)
    }

    pub(super) fn throw(&mut self, nodes: &mut Nodes, next: &str) -> String {
        let mut node = self.thrown();
        node["next"] = next.into();
        self.add(nodes, "throw", node)
    }

    fn thrown(&mut self) -> Value {
        match self.rng.random_range(0..4) {
            0 => json!({ "escalation": ESCALATIONS.choose(self.rng) }),
            1 => json!({ "compensate": "*" }),
            _ => self.message_or_signal(),
        }
    }

    pub(super) fn ending(&mut self, nodes: &mut Nodes) -> String {
        let (kind, node) = match self.rng.random_range(0..6) {
            0 | 1 if self.guarded => ("end", json!({ "error": ERROR })),
            1 | 2 => ("end", self.thrown()),
            3 | 4 => ("terminate", json!({})),
            _ => ("end", json!({})),
        };
        self.add(nodes, kind, node)
    }

    pub(super) fn job(&mut self) -> Value {
        let (job, retries) = (JOBS.choose(self.rng), self.rng.random_range(0..3));
        json!({ "job": job, "retries": retries, "backoff": "2m", "input": { "amount": "total" } })
    }
}

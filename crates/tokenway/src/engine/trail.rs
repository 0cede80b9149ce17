//! The path that tokens have taken in the current pass, worked out by replaying history.
//!
//! A token that enters a node again begins a new pass there, so what followed from the last visit is erased. The flow
//! that led back is not kept either: the trail never holds a cycle, and erasing cannot reach what came before.

use std::collections::{HashMap, HashSet};

use tokenway_core::{Entry, EventKind, Migration};
use tokenway_model::{Definition, FlowIx, NodeIx, Position};
use tokenway_script::Name;

use super::coverage::flows_taken;

/// What the trail needs of an event. It holds no values, so thousands can be kept.
pub(super) struct Step {
    node: NodeIx,
    event: EventKind,
    flows: Vec<FlowIx>,
    user: Option<Name>,
}

impl Step {
    /// `None` for an event that is about no node.
    pub fn of(definition: &Definition, entry: &Entry) -> Option<Self> {
        let node = definition.find(entry.node.as_deref()?)?;
        let user = entry.detail.as_ref().and_then(|detail| detail.user.clone());
        Some(Self { node, event: entry.event, flows: flows_taken(definition, node, entry), user })
    }

    /// A step in an old version, as far as the new one has its node and flows. `migrations` lie between, newest first.
    pub fn carried_over(self, old: &Definition, new: &Definition, migrations: &[Migration]) -> Option<Self> {
        let counterpart =
            |ix: NodeIx| new.find(migrations.iter().rev().fold(&*old[ix].id, |id, migration| migration.new_id(id)));
        let node = counterpart(self.node)?;
        let mut flows = Vec::new();
        for to in self.flows.iter().filter_map(|&flow| counterpart(old[flow].to)) {
            let same = new[node].outgoing.iter().copied().find(|&flow| new[flow].to == to && !flows.contains(&flow));
            flows.extend(same);
        }
        Some(Self { node, flows, ..self })
    }
}

#[derive(Default)]
pub(super) struct Trail {
    pub nodes: HashSet<NodeIx>,
    pub flows: HashSet<FlowIx>,
    /// Who has completed each node in this pass.
    pub users: HashMap<NodeIx, Vec<Name>>,
}

impl Trail {
    /// `steps` are newest first. `is_whole` says whether they reach back to the instance's start.
    pub fn replay(definition: &Definition, steps: &[Step], is_whole: bool) -> Self {
        // Without the start, the order of visits does not tell where a loop begins, so the layout is asked.
        let loops = if is_whole { HashSet::new() } else { tokenway_draw::loop_flows(definition) };
        let mut trail = Self::default();
        for step in steps.iter().rev() {
            trail.visit(definition, step);
            for &flow in &step.flows {
                trail.take(definition, flow, loops.contains(&flow));
            }
        }
        trail
    }

    /// What lies ahead of a waiting token is yet to come, even if another token has been there.
    pub fn erase_ahead_of(&mut self, definition: &Definition, node: NodeIx) {
        let next = self.erase_flows_out_of(definition, node);
        self.erase(definition, next);
    }

    fn visit(&mut self, definition: &Definition, step: &Step) {
        // Its node was visited before it, and may have been erased by another of its flows.
        if step.event == EventKind::FlowTaken {
            return;
        }
        let node = &definition[step.node];
        if step.event == EventKind::TokenMoved {
            self.erase(definition, vec![step.node]);
        }
        if step.event == EventKind::NodeCompleted {
            // With `each` or `repeat`, a subprocess begins again though no flow has led into it.
            if node.kind.position() == Some(Position::Start) {
                self.erase(definition, definition.scope(node.parent).nodes.clone());
            }
            self.users.entry(step.node).or_default().extend(step.user.clone());
        }
        self.nodes.insert(step.node);
        self.nodes.extend(node.parent);
    }

    fn take(&mut self, definition: &Definition, flow: FlowIx, is_known_loop: bool) {
        let (from, to) = (definition[flow].from, definition[flow].to);
        if is_known_loop && !self.nodes.contains(&to) {
            // The pass that ends here began before the first step.
            self.erase(definition, definition.scope(definition[to].parent).nodes.clone());
        } else {
            self.erase(definition, vec![to]);
        }
        // A flow that leads back has just erased its own source.
        if self.nodes.contains(&from) {
            self.flows.insert(flow);
        }
        self.nodes.insert(to);
    }

    /// Erases these nodes, with their insides, their boundary events and all that followed from them.
    fn erase(&mut self, definition: &Definition, mut stack: Vec<NodeIx>) {
        while let Some(ix) = stack.pop() {
            if !self.nodes.remove(&ix) {
                continue;
            }
            self.users.remove(&ix);
            stack.extend(self.erase_flows_out_of(definition, ix));
            stack.extend(&definition[ix].activity.boundaries);
            if let Some(inside) = definition[ix].kind.inside() {
                stack.extend(&inside.nodes);
            }
        }
    }

    /// Gives the nodes that those flows had led to.
    fn erase_flows_out_of(&mut self, definition: &Definition, node: NodeIx) -> Vec<NodeIx> {
        let mut next = Vec::new();
        for flow in &definition[node].outgoing {
            if self.flows.remove(flow) {
                next.push(definition[*flow].to);
            }
        }
        next
    }
}

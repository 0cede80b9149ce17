//! Soundness by visiting every state, with no reduction: slow, and plain enough to trust.

use std::collections::{BTreeSet, HashMap, HashSet};

use tokenway_model::{Definition, FlowIx, NodeIx, NodeKind, Throw, Trigger};

/// The faults of every scope, by their diagnostic codes, with `in_subprocess` if one is not at the top level.
/// A search stops at `two_tokens`, past which states have no bound.
pub fn faults(definition: &Definition) -> BTreeSet<&'static str> {
    let mut oracle = Oracle { definition, faults: BTreeSet::new(), reached: HashSet::new(), endings: HashMap::new() };
    oracle.judge(None, false);
    if oracle.reached.len() < definition.nodes.len() && !oracle.faults.contains("two_tokens") {
        oracle.faults.insert("dead_node");
    }
    if (0..definition.nodes.len() as u32).any(|node| oracle.is_idle_handler(NodeIx(node))) {
        oracle.faults.insert("dead_node");
    }
    oracle.faults
}

struct Oracle<'a> {
    definition: &'a Definition,
    faults: BTreeSet<&'static str>,
    reached: HashSet<NodeIx>,
    endings: HashMap<NodeIx, Endings>,
}

/// How the runs of a scope can end.
#[derive(Clone, Copy, Default)]
struct Endings {
    normally: bool,
    by_error: bool,
}

#[derive(Clone, Default, PartialEq, Eq, Hash)]
struct State {
    /// Sorted. A token stays on its flow until the node after it is done.
    tokens: Vec<FlowIx>,
    /// Sorted.
    used_ends: Vec<NodeIx>,
    failed: bool,
}

impl Oracle<'_> {
    fn judge(&mut self, subprocess: Option<NodeIx>, may_be_interrupted: bool) -> Endings {
        let definition = self.definition;
        let scope = definition.scope(subprocess);
        for &node in scope.nodes.iter().filter(|&&node| matches!(definition[node].kind, NodeKind::Subprocess(_))) {
            let has_way_out = self.boundaries(node, true).into_iter().any(|event| !self.catches_errors(event))
                || self.has_side_exit(node);
            let endings = self.judge(Some(node), may_be_interrupted || has_way_out);
            self.endings.insert(node, endings);
            if !self.faults.is_empty() {
                self.faults.insert("in_subprocess");
            }
        }
        let mut endings = Endings::default();
        // Only the top level has several starts, and nothing depends on how it ends.
        for &start in scope.start.iter().chain(&scope.triggered_starts) {
            endings = self.explore(start, &HashSet::new(), may_be_interrupted);
        }
        let main = self.reached.clone();
        while let Some(event) = (scope.nodes.iter().filter(|node| self.reached.contains(node)))
            .flat_map(|&node| self.boundaries(node, false))
            .find(|event| !self.reached.contains(event))
        {
            self.explore(event, &main, may_be_interrupted);
        }
        endings
    }

    fn boundaries(&self, node: NodeIx, interrupt: bool) -> Vec<NodeIx> {
        let all = self.definition[node].activity.boundaries.iter().copied();
        all.filter(|&event| self.definition[event].event().unwrap().interrupt == interrupt).collect()
    }

    /// Whether it is a subprocess's error event, and the nearest one of no error end. There is only one code.
    fn is_idle_handler(&self, event: NodeIx) -> bool {
        let definition = self.definition;
        let Some(host) = definition[event].kind.host() else { return false };
        let has_handler = |node: &NodeIx| self.boundaries(*node, true).into_iter().any(|it| self.catches_errors(it));
        let mut throwers = definition.nodes.iter().filter(|node| node.kind.thrown_error().is_some());
        definition.strict
            && self.catches_errors(event)
            && definition[host].kind.inside().is_some()
            && !throwers.any(|end| {
                std::iter::successors(end.parent, |&node| definition[node].parent).find(has_handler) == Some(host)
            })
    }

    /// Whether a non-interrupting event leads to an end of the whole scope, past no join or subprocess.
    fn has_side_exit(&self, node: NodeIx) -> bool {
        let (mut seen, mut pending) = (HashSet::new(), self.boundaries(node, false));
        while let Some(ix) = pending.pop() {
            let node = &self.definition[ix];
            if matches!(node.kind, NodeKind::Terminate | NodeKind::End(Some(Throw::Error(_)))) {
                return true;
            }
            if seen.insert(ix) && node.join().is_none() && node.kind.inside().is_none() {
                pending.extend(node.outgoing.iter().map(|&flow| self.definition[flow].to));
            }
        }
        false
    }

    /// The nodes that paths lead to from `first`, without entering `avoid`.
    fn downstream(&self, first: NodeIx, avoid: NodeIx) -> HashSet<NodeIx> {
        let (mut seen, mut pending) = (HashSet::new(), vec![first]);
        while let Some(node) = pending.pop() {
            if node != avoid && seen.insert(node) {
                pending.extend(self.definition[node].outgoing.iter().map(|&flow| self.definition[flow].to));
                pending.extend(&self.definition[node].activity.boundaries);
            }
        }
        seen
    }

    /// Follows every run from one event. Tokens vanish at nodes in `beyond`.
    fn explore(&mut self, event: NodeIx, beyond: &HashSet<NodeIx>, may_be_interrupted: bool) -> Endings {
        let mut states = self.fire(&State::default(), event, &[]);
        let mut places: HashMap<State, usize> = states.iter().cloned().zip(0..).collect();
        let mut earlier = vec![Vec::new(); states.len()];
        // Runs stop here, properly or at a deadlock that is already noted.
        let mut stops = Vec::new();
        let mut current = 0;
        while let Some(state) = states.get(current).cloned() {
            let doubled =
                state.tokens.windows(2).any(|it| it[0] == it[1]) || state.used_ends.windows(2).any(|it| it[0] == it[1]);
            if doubled {
                self.faults.insert("two_tokens");
                return Endings::default();
            }
            let next = self.successors(&state, beyond);
            if next.is_empty() {
                stops.push(current);
                if !state.tokens.is_empty() {
                    self.faults.insert("deadlock");
                }
            }
            let mut nodes = state.tokens.iter().map(|&token| self.definition[token].to);
            if nodes.any(|node| !beyond.contains(&node) && self.has_side_exit(node)) {
                stops.push(current);
            }
            for state in next {
                let place = *places.entry(state).or_insert_with_key(|state| {
                    states.push(state.clone());
                    earlier.push(Vec::new());
                    states.len() - 1
                });
                earlier[place].push(current);
            }
            current += 1;
        }
        let mut can_stop = HashSet::new();
        while let Some(place) = stops.pop() {
            if can_stop.insert(place) {
                stops.extend(&earlier[place]);
            }
        }
        if can_stop.len() < states.len() && !may_be_interrupted {
            self.faults.insert("no_end");
        }
        Endings {
            normally: states.iter().any(|state| state.tokens.is_empty() && !state.failed),
            by_error: states.iter().any(|state| state.failed),
        }
    }

    fn successors(&mut self, state: &State, beyond: &HashSet<NodeIx>) -> Vec<State> {
        let mut all = Vec::new();
        for &token in &state.tokens {
            let node = self.definition[token].to;
            let incoming = &self.definition[node].incoming;
            let (filled, empty): (Vec<FlowIx>, Vec<FlowIx>) = incoming.iter().partition(|it| state.tokens.contains(it));
            match self.definition[node].kind {
                _ if beyond.contains(&node) => all.push(moved(state, &[token], &[])),
                NodeKind::ParallelGateway | NodeKind::InclusiveGateway if token != filled[0] => {}
                NodeKind::ParallelGateway if !empty.is_empty() => {}
                NodeKind::InclusiveGateway if self.waits(state, node, &filled, &empty) => {}
                NodeKind::ParallelGateway | NodeKind::InclusiveGateway => all.extend(self.fire(state, node, &filled)),
                _ => {
                    if self.is_ended_from_within(node) {
                        all.push(State { failed: true, ..State::default() });
                    }
                    for way_out in [node].into_iter().chain(self.boundaries(node, true)) {
                        all.extend(self.fire(state, way_out, &[token]));
                    }
                }
            }
        }
        all
    }

    /// Whether a subprocess can end the scope around it: by an error that it does not catch, or by having no way
    /// out, which is either a fault inside it or cut short from further out.
    fn is_ended_from_within(&self, node: NodeIx) -> bool {
        let boundaries = self.boundaries(node, true);
        self.endings.get(&node).is_some_and(|endings| {
            (endings.by_error && !boundaries.iter().any(|&event| self.catches_errors(event)))
                || (!endings.normally && boundaries.is_empty())
        })
    }

    fn catches_errors(&self, event: NodeIx) -> bool {
        matches!(self.definition[event].event().unwrap().trigger, Trigger::Error(_))
    }

    /// Whether some token can reach an empty flow into the inclusive gateway, and no filled one.
    fn waits(&self, state: &State, gateway: NodeIx, filled: &[FlowIx], empty: &[FlowIx]) -> bool {
        !empty.is_empty()
            && state.tokens.iter().any(|&token| {
                let nodes = self.downstream(self.definition[token].to, gateway);
                let reaches = |flows: &[FlowIx]| flows.iter().any(|&flow| nodes.contains(&self.definition[flow].from));
                reaches(empty) && !reaches(filled)
            })
    }

    fn fire(&mut self, state: &State, ix: NodeIx, taken: &[FlowIx]) -> Vec<State> {
        self.reached.insert(ix);
        let node = &self.definition[ix];
        match node.kind {
            NodeKind::Terminate => vec![State::default()],
            NodeKind::End(Some(Throw::Error(_))) => vec![State { failed: true, ..State::default() }],
            NodeKind::Subprocess(_) if !self.endings[&ix].normally => Vec::new(),
            _ if node.outgoing.is_empty() => {
                let mut next = moved(state, taken, &[]);
                next.used_ends.push(ix);
                next.used_ends.sort();
                vec![next]
            }
            NodeKind::ExclusiveGateway | NodeKind::EventGateway => {
                node.outgoing.iter().map(|&flow| moved(state, taken, &[flow])).collect()
            }
            _ => self.subsets(&node.outgoing).iter().map(|flows| moved(state, taken, flows)).collect(),
        }
    }

    /// The flows that are taken, for each way that their conditions can turn out.
    fn subsets(&self, outgoing: &[FlowIx]) -> Vec<Vec<FlowIx>> {
        let (conditional, others): (Vec<FlowIx>, Vec<FlowIx>) =
            outgoing.iter().partition(|&&flow| self.definition[flow].when.is_some());
        let subsets = (0..1u32 << conditional.len()).map(|truths| {
            let chosen = conditional.iter().enumerate().filter(|(bit, _)| truths >> bit & 1 == 1).map(|(_, flow)| flow);
            chosen
                .chain(others.iter().filter(|&&flow| truths == 0 || !self.definition[flow].default))
                .copied()
                .collect()
        });
        subsets.filter(|flows: &Vec<FlowIx>| !flows.is_empty()).collect()
    }
}

fn moved(state: &State, taken: &[FlowIx], given: &[FlowIx]) -> State {
    let mut next = state.clone();
    next.tokens.retain(|token| !taken.contains(token));
    next.tokens.extend(given);
    next.tokens.sort();
    next
}

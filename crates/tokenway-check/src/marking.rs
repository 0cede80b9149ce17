//! The soundness search from where an instance's tokens are, instead of from a start.

use std::collections::{BTreeSet, HashSet};

use tokenway_model::{Definition, Mark, Marking, NodeIx, Risk, RiskKind, Source};

use crate::explain::{explain, mention};
use crate::net::{Builder, Endings, Net, Place};
use crate::reduce::reduce;
use crate::search::Found;
use crate::soundness::{decide, subprocess_endings};

/// Searches one version of a process from any number of markings.
pub struct MarkingSearch {
    endings: Endings,
}

impl MarkingSearch {
    pub fn new(source: &Source, definition: &Definition) -> Self {
        let mut endings = subprocess_endings(source, definition);
        // No run from its start completes it, but a move inside it may, and so does an `each` without items.
        endings.never_complete.retain(|&ix| definition[ix].outgoing.is_empty());
        Self { endings }
    }

    /// What could go wrong from this marking, also in the subprocesses and on the side paths that lie ahead of it.
    /// A loop without an end is no risk: nothing is stuck in it.
    pub fn risks(&self, definition: &Definition, marking: &Marking) -> Vec<Risk> {
        let mut risks = Vec::new();
        // Starts and non-interrupting boundary events: each begins a run of its own.
        let mut entries = event_starts(definition, marking.subprocess);
        for (tokens, is_side_path) in self.parts(definition, marking) {
            let net = Builder::build_from(definition, &tokens, &self.endings);
            let unentered = tokens.iter().filter(|token| !token.is_inside).map(|token| token.node);
            entries.extend(entries_ahead(definition, &net, unentered));
            // An event may fire many times, so tokens that follow each other on its path are no fault.
            if !is_side_path || net.clusters.iter().any(|cluster| cluster.inputs.len() > 1) {
                risks.extend(search(definition, net, marking.subprocess));
            }
        }
        let mut searched = HashSet::new();
        while let Some(entry) = entries.pop() {
            if !searched.insert(entry) {
                continue;
            }
            let level = definition[entry].parent;
            let mut main = HashSet::new();
            if definition[entry].kind.host().is_some() {
                main = self.main_flow(definition, level);
            } else {
                entries.extend(event_starts(definition, level));
            }
            let net = Builder::build(definition, &[entry], &self.endings, &|node| main.contains(&node));
            entries.extend(entries_ahead(definition, &net, std::iter::empty()));
            risks.extend(search(definition, net, level));
        }
        risks
    }

    /// The nodes of a level that a token from one of its starts can reach.
    fn main_flow(&self, definition: &Definition, level: Option<NodeIx>) -> HashSet<NodeIx> {
        let net = Builder::build(definition, &starts(definition, level), &self.endings, &|_| false);
        net.places.iter().map(|place| place.node).collect()
    }

    /// The tokens that can meet in the main flow, and then those on side paths that stay apart from it.
    fn parts(&self, definition: &Definition, marking: &Marking) -> Vec<(Vec<Mark>, bool)> {
        let main = self.main_flow(definition, marking.subprocess);
        let mut leads_to_main = main.clone();
        let mut pending: Vec<NodeIx> = main.into_iter().filter(|&it| definition[it].kind.ending().is_none()).collect();
        while let Some(ix) = pending.pop() {
            for &flow in &definition[ix].incoming {
                let from = definition[flow].from;
                let host = definition[from].kind.host().filter(|_| definition[from].interrupts());
                pending.extend([from].into_iter().chain(host).filter(|&node| leads_to_main.insert(node)));
            }
        }
        let (in_main, apart): (Vec<Mark>, Vec<Mark>) =
            marking.tokens.iter().partition(|token| leads_to_main.contains(&token.node));
        let mut parts = vec![(in_main, false), (apart, true)];
        parts.retain(|(tokens, _)| !tokens.is_empty());
        parts
    }
}

fn starts(definition: &Definition, level: Option<NodeIx>) -> Vec<NodeIx> {
    let scope = definition.scope(level);
    scope.start.iter().chain(&scope.triggered_starts).copied().collect()
}

fn event_starts(definition: &Definition, level: Option<NodeIx>) -> Vec<NodeIx> {
    definition.scope(level).event_subprocesses.iter().flat_map(|&inner| starts(definition, Some(inner))).collect()
}

/// The starts of the subprocesses that a net's tokens can enter, and the non-interrupting events that they can arm.
fn entries_ahead(definition: &Definition, net: &Net, unentered: impl Iterator<Item = NodeIx>) -> Vec<NodeIx> {
    let filled = net.clusters.iter().skip(1).flat_map(|cluster| &cluster.outcomes).flat_map(|outcome| &outcome.places);
    let entered = filled.map(|&place| &net.places[place as usize]).filter(|place| place.is_entrance);
    let entered: BTreeSet<NodeIx> = entered.map(|place| place.node).chain(unentered).collect();
    let mut entries = Vec::new();
    for ix in entered.into_iter().filter(|&ix| definition[ix].kind.inside().is_some()) {
        entries.extend(starts(definition, Some(ix)));
    }
    for cluster in net.clusters.iter().skip(1) {
        entries.extend(definition[cluster.node].activity.boundaries.iter().filter(|&&it| !definition[it].interrupts()));
    }
    entries
}

fn search(definition: &Definition, mut net: Net, subprocess: Option<NodeIx>) -> Option<Risk> {
    drop_idle_inputs(definition, &mut net);
    let reduced = reduce(definition, net.clone());
    match decide(definition, &reduced, true).0 {
        Found::Fault(fault, run) => {
            let finding = explain(definition, &net, &reduced.traces, &fault, &run);
            let kind = if finding.code == "two_tokens" { RiskKind::TwoTokens } else { RiskKind::Deadlock };
            Some(Risk { kind, subprocess, message: finding.message })
        }
        Found::Nothing if !reduced.clusters.iter().any(|cluster| cluster.is_abridged) => None,
        Found::Nothing | Found::OutOfBudget => {
            let from = mention(definition, net.clusters[0].node);
            let message = format!("it is unknown whether the flow from {from} is sound, since it has too many runs");
            Some(Risk { kind: RiskKind::Unknown, subprocess, message })
        }
    }
}

/// An inclusive join never waits for a flow that no token can reach. Without such flows its block can be reduced.
fn drop_idle_inputs(definition: &Definition, net: &mut Net) {
    let outcomes = net.clusters.iter().flat_map(|cluster| &cluster.outcomes);
    let filled: HashSet<Place> = outcomes.flat_map(|outcome| &outcome.places).copied().collect();
    let reached: HashSet<NodeIx> = net.clusters.iter().skip(1).map(|cluster| cluster.node).collect();
    for cluster in net.clusters.iter_mut().filter(|cluster| cluster.is_inclusive_join) {
        cluster.inputs.retain(|&input| {
            let place = &net.places[input as usize];
            filled.contains(&input) || !definition.upstream(place.node, place.flow.as_slice()).is_disjoint(&reached)
        });
        cluster.is_inclusive_join = cluster.inputs.len() > 1;
    }
}

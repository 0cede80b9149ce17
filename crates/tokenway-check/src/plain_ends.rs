//! The advice to end in `terminate`. It would cancel every other token, so it is given only where there can be none.

use std::collections::HashSet;

use tokenway_model::{Definition, Diagnostic, NodeIx, NodeKind, Severity, Source};

use crate::concurrency::concurrent_places;
use crate::net::{Builder, Endings};

const MOST_NOTES: usize = 100;

/// The `plain_end` notes.
pub fn plain_ends(source: &Source, definition: &Definition) -> Vec<Diagnostic> {
    let alone = nodes_reached_alone(definition);
    let mut notes = Vec::new();
    for ix in &definition.top.nodes {
        let end = &definition[*ix];
        if is_plain_end(definition, *ix) && alone.contains(ix) && notes.len() < MOST_NOTES {
            let message =
                format!("`{}` is a plain end; `terminate` shows that the whole process is over there", end.id);
            notes.push(source.diagnostic(Severity::Style, "plain_end", end.span, message));
        }
    }
    notes
}

fn is_plain_end(definition: &Definition, ix: NodeIx) -> bool {
    matches!(definition[ix].kind, NodeKind::End(None))
}

/// The top-level nodes at which a token is surely the only one. In doubt, a node is left out.
fn nodes_reached_alone(definition: &Definition) -> HashSet<NodeIx> {
    let top = &definition.top;
    if !top.nodes.iter().any(|&ix| is_plain_end(definition, ix)) || has_side_subprocess(definition) {
        return HashSet::new();
    }
    let starts: Vec<NodeIx> = top.start.iter().chain(&top.triggered_starts).copied().collect();
    let net = Builder::build(definition, &starts, &Endings::default(), &|_| false);
    let Some(concurrent) = concurrent_places(&net) else { return HashSet::new() };

    let mut alone: HashSet<NodeIx> = net.places.iter().map(|place| place.node).collect();
    // From these on, a token may have company that the net does not show.
    let mut doubtful = origins_of_side_paths(definition);
    for (place, others) in net.places.iter().zip(&concurrent) {
        if !others.is_clear() {
            alone.remove(&place.node);
        }
    }
    // An inclusive join waits only for what can still come to it, and the net forgets the rest.
    for cluster in net.clusters.iter().filter(|cluster| cluster.is_inclusive_join) {
        let join = cluster.node;
        let awaited = definition.upstream(join, &definition[join].incoming);
        let others = cluster.inputs.iter().flat_map(|&input| concurrent[input as usize].ones());
        if others.map(|other| net.places[other].node).any(|node| node != join && !awaited.contains(&node)) {
            doubtful.push(join);
        }
    }
    for ix in reachable(definition, doubtful) {
        alone.remove(&ix);
    }
    alone
}

/// Whether an event subprocess can run beside the main flow.
fn has_side_subprocess(definition: &Definition) -> bool {
    let subprocesses = definition.top.event_subprocesses.iter();
    let mut starts = subprocesses.flat_map(|&ix| &definition.scope(Some(ix)).triggered_starts);
    starts.any(|&start| !definition[start].interrupts())
}

/// The non-interrupting boundary events, and the hosts of those whose token does more than end at once.
fn origins_of_side_paths(definition: &Definition) -> Vec<NodeIx> {
    let mut origins = Vec::new();
    for &host in &definition.top.nodes {
        for &event in &definition[host].activity.boundaries {
            if definition[event].interrupts() || definition[event].awaits_compensation() {
                continue;
            }
            origins.push(event);
            if !definition[event].outgoing.iter().all(|&flow| is_plain_end(definition, definition[flow].to)) {
                origins.push(host);
            }
        }
    }
    origins
}

pub(crate) fn reachable(definition: &Definition, mut pending: Vec<NodeIx>) -> HashSet<NodeIx> {
    let mut reached = HashSet::new();
    while let Some(ix) = pending.pop() {
        if reached.insert(ix) {
            pending.extend(definition[ix].outgoing.iter().map(|&flow| definition[flow].to));
            pending.extend(&definition[ix].activity.boundaries);
        }
    }
    reached
}

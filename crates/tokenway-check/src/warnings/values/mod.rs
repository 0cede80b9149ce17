//! Findings that depend on values: `maybe_unset`, `no_flow` and `dead_flow`.
//!
//! One token is followed through the graph with a few well-chosen values (`samples`), and the process's own code is run
//! on them (`desk`). A variable either has one value or is unknown, and nothing is concluded from an unknown one.
//! The walk (`walk`) is made twice: once for runs that surely happen, and once for all that may.

mod desk;
mod samples;
mod sharing;
mod walk;
mod work;

use std::collections::BTreeMap;

use tokenway_model::{Definition, FlowIx, NodeIx};
use tokenway_script::{Name, Value};

use super::Finding;
use desk::Desk;
use samples::Samples;
use sharing::Sharing;
use walk::{Purpose, Walk};

/// A larger process is not looked at.
const MOST_NODES: usize = 300;
const MOST_FLOWS: usize = 1_000;

/// The variables whose values are known.
type Known = BTreeMap<Name, Value>;

pub(super) fn findings(definition: &Definition) -> Vec<(&'static str, Finding)> {
    if !can_follow(definition) {
        return Vec::new();
    }
    let samples = Samples::of(definition);
    let Some(desk) = Desk::new().filter(|_| !samples.is_empty()) else { return Vec::new() };
    let sharing = Sharing::of(definition);
    let mut findings = Vec::new();
    // A conditional event can take a token away for just the values that would be at fault.
    if definition.nodes.iter().all(|node| node.condition().is_none()) {
        findings = Walk::through(definition, &samples, &sharing, &desk, Purpose::SureRuns).incidents();
    }
    if definition.flows.iter().any(|flow| flow.when.is_some()) {
        let walk = Walk::through(definition, &samples, &sharing, &desk, Purpose::AllRuns);
        findings.extend(walk.untaken_flows().into_iter().filter_map(|flow| dead_flow(definition, flow)));
    }
    findings
}

/// Under a dialect, anyone may write any variable at any task.
fn can_follow(definition: &Definition) -> bool {
    definition.dialect.is_none()
        && definition.nodes.len() <= MOST_NODES
        && definition.flows.len() <= MOST_FLOWS
        && definition.nodes.iter().all(|node| node.placeholder.is_none())
        && definition.flows.iter().all(|flow| flow.placeholder.is_none())
}

fn dead_flow(definition: &Definition, flow: FlowIx) -> Option<(&'static str, Finding)> {
    let flow = &definition[flow];
    let from = &definition[flow.from];
    let conditions: Vec<_> = from.outgoing.iter().filter_map(|&it| definition[it].when.as_ref()).collect();
    // A constant condition is a switch, and a default behind several conditions is a safety net.
    let is_deliberate = conditions.iter().any(|it| it.uses().is_empty()) || (flow.default && conditions.len() > 1);
    if is_deliberate {
        return None;
    }
    let why = match &flow.when {
        Some(when) => format!("`{}` is false for them, or an earlier flow takes them", when.source().trim()),
        None => format!("`{}` is true for all of them", conditions.first()?.source().trim()),
    };
    let to = &definition[flow.to].id;
    let message = format!("no values that can reach `{}` take its flow to `{to}`: {why}", from.id);
    Some(("dead_flow", (flow.span, message)))
}

/// The subprocesses around a node, innermost first.
fn holders(definition: &Definition, ix: NodeIx) -> impl Iterator<Item = NodeIx> {
    std::iter::successors(definition[ix].parent, |&holder| definition[holder].parent)
}

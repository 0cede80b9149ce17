//! A parallel branch that always ends in `terminate`, beside one that has work to do.
//!
//! A `terminate` that is only one of a branch's outcomes, or that follows an event, is there to stop the others.

use std::collections::HashSet;

use tokenway_model::{Definition, NodeIx, NodeKind, Split};

use super::Finding;
use crate::explain::mention;

/// Nodes visited for one file.
const BUDGET: usize = 100_000;

/// What lies between a split and the next joins.
#[derive(Default)]
struct Branch {
    terminate: Option<NodeIx>,
    task: Option<NodeIx>,
    has_other_way_out: bool,
    awaits_event: bool,
}

pub(super) fn findings(definition: &Definition) -> Vec<Finding> {
    let (mut findings, mut reported, mut budget) = (Vec::new(), HashSet::new(), BUDGET);
    for split in definition.nodes.iter().filter(|node| node.outgoing.len() > 1 && node.kind.split() == Split::All) {
        let flows = split.outgoing.iter().map(|&flow| &definition[flow]).filter(|it| it.when.is_none() && !it.default);
        let branches: Option<Vec<Branch>> = flows.map(|flow| follow(definition, flow.to, &mut budget)).collect();
        let Some(branches) = branches else { break };
        // A branch without an end is meant to be stopped.
        let working = branches.iter().enumerate().filter(|(_, it)| it.has_other_way_out || it.terminate.is_some());
        let tasks: Vec<(usize, NodeIx)> = working.filter_map(|(place, it)| Some((place, it.task?))).take(2).collect();
        for (place, branch) in branches.iter().enumerate() {
            if let Some(terminate) = branch.terminate
                && !branch.has_other_way_out
                && !branch.awaits_event
                && let Some(&(_, task)) = tasks.iter().find(|(other, _)| *other != place)
                && reported.insert(terminate)
            {
                let message = format!(
                    "{} can cancel {}, which `{}` starts on another branch; join the branches first, or use a plain `end`",
                    mention(definition, terminate),
                    mention(definition, task),
                    split.id
                );
                findings.push((definition[terminate].span, message));
            }
        }
    }
    findings
}

/// `None` once the budget is spent.
fn follow(definition: &Definition, first: NodeIx, budget: &mut usize) -> Option<Branch> {
    let (mut branch, mut seen, mut pending) = (Branch::default(), HashSet::new(), vec![first]);
    while let Some(ix) = pending.pop() {
        *budget = budget.checked_sub(1)?;
        let node = &definition[ix];
        if !seen.insert(ix) {
            continue;
        }
        match node.kind {
            NodeKind::Terminate => branch.terminate = branch.terminate.or(Some(ix)),
            NodeKind::UserTask { .. } | NodeKind::ServiceTask { .. } => branch.task = branch.task.or(Some(ix)),
            NodeKind::Catch(_) => branch.awaits_event = true,
            _ => {}
        }
        if node.join().is_some() || (node.outgoing.is_empty() && !matches!(node.kind, NodeKind::Terminate)) {
            branch.has_other_way_out = true;
        } else {
            pending.extend(node.outgoing.iter().map(|&flow| definition[flow].to));
        }
    }
    Some(branch)
}

//! The events that are armed while a token is at some level.

use std::collections::{BTreeSet, HashSet};

use tokenway_model::{Definition, Ending, Node, NodeIx};

/// Whether a node ends with an escalation whose catcher in this process interrupts, and so removes the scope's other tokens.
pub(crate) fn is_interrupting_escalation(definition: &Definition, node: &Node) -> bool {
    let (Some(code), Some(_)) = (node.kind.thrown_escalation(), node.kind.ending()) else { return false };
    escalation_catcher(definition, node, code).is_some_and(|catcher| definition[catcher].interrupts())
}

pub(crate) fn escalation_catcher(definition: &Definition, thrower: &Node, code: &str) -> Option<NodeIx> {
    let (mut level, mut from) = (thrower.parent, None);
    loop {
        if from.is_none_or(|from| !definition.takes_over(from) && !definition.handles_escalation(from)) {
            let handlers = definition.scope(level).event_subprocesses.iter();
            let starts = handlers.flat_map(|&handler| &definition.scope(Some(handler)).triggered_starts);
            if let Some(start) = definition.escalation_catcher(starts.copied(), code) {
                return Some(start);
            }
        }
        let subprocess = &definition[level?];
        if let Some(boundary) = definition.escalation_catcher(subprocess.activity.boundaries.iter().copied(), code) {
            return Some(boundary);
        }
        (level, from) = (subprocess.parent, level);
    }
}

/// The event subprocesses' starts and the boundary events around a level, innermost first.
pub(crate) fn catchers(definition: &Definition, level: Option<NodeIx>) -> impl Iterator<Item = NodeIx> {
    let levels =
        std::iter::successors(Some((level, None)), |(level, _)| level.map(|ix| (definition[ix].parent, Some(ix))));
    levels.flat_map(|(level, from)| {
        let is_armed = from.is_none_or(|from| !definition.takes_over(from));
        let handlers = definition.scope(level).event_subprocesses.iter().filter(move |_| is_armed);
        let starts = handlers.flat_map(|&handler| &definition.scope(Some(handler)).triggered_starts);
        starts.chain(level.into_iter().flat_map(|ix| &definition[ix].activity.boundaries)).copied()
    })
}

/// The error handlers of subprocesses, and the error event subprocesses, that no error's code can reach.
pub(crate) fn idle_error_handlers(definition: &Definition) -> Vec<NodeIx> {
    let is_around_a_scope = |node: &Node| node.kind.host().is_none_or(|host| definition[host].kind.inside().is_some());
    let all = (0..).map(NodeIx).zip(&definition.nodes);
    let handlers = all.filter(|(_, node)| node.catches_errors() && is_around_a_scope(node));
    let mut idle: BTreeSet<NodeIx> = handlers.map(|(ix, _)| ix).collect();
    // A plain task of an imported model stands for work that may fail.
    if idle.is_empty() || !definition.strict || definition.dialect.is_some() {
        return Vec::new();
    }
    let mut seen = HashSet::new();
    for node in &definition.nodes {
        let code = node.kind.thrown_error();
        let may_throw = code.is_some() || node.kind.may_raise() || node.placeholder.is_some();
        if !may_throw || !seen.insert((node.parent, code)) {
            continue;
        }
        for catcher in catchers(definition, node.parent) {
            let Some(event) = definition[catcher].event() else { continue };
            if code.is_none_or(|code| event.trigger.catches(code)) {
                idle.remove(&catcher);
            }
            if code.is_some() && event.trigger.error_code() == code {
                break;
            }
        }
    }
    idle.into_iter().collect()
}

/// Whether a non-interrupting event that arrives at this activity can lead to an end that stops the whole scope.
pub(crate) fn has_side_exit(definition: &Definition, host: NodeIx) -> bool {
    let arrives =
        |ix: &NodeIx| definition[*ix].event().is_some_and(|it| !it.interrupt && !it.trigger.is_thrown_inside());
    let mut pending: Vec<NodeIx> = definition[host].activity.boundaries.iter().copied().filter(arrives).collect();
    let mut seen = HashSet::new();
    while let Some(ix) = pending.pop() {
        let node = &definition[ix];
        if node.kind.ending().is_some_and(|ending| ending != Ending::Plain) {
            return true;
        }
        // A join or a subprocess may keep the token.
        if seen.insert(ix) && node.join().is_none() && node.kind.inside().is_none() {
            pending.extend(node.outgoing.iter().map(|&flow| definition[flow].to));
        }
    }
    false
}

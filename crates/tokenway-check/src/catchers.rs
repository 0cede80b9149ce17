//! The events that are armed while a token is at some level.

use tokenway_model::{Definition, Node, NodeIx};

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

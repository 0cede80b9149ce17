//! Error ends whose code differs from every code that is caught around them, which is usually a slip.

use tokenway_model::{Definition, NodeIx, NodeKind, Throw, Trigger};

use super::Finding;

pub(super) fn unmatched(definition: &Definition) -> impl Iterator<Item = Finding> {
    definition.nodes.iter().filter_map(|node| {
        let NodeKind::End(Some(Throw::Error(code))) = &node.kind else { return None };
        let mut caught = Vec::new();
        for catcher in catchers(definition, node.parent) {
            match definition[catcher].event().map(|event| &event.trigger) {
                Some(Trigger::Error(Some(other))) if other != code => caught.push(&**other),
                Some(Trigger::Error(_)) => return None,
                _ => {}
            }
        }
        // With no handler at all, the error is meant for a caller.
        let nearest = caught.first()?;
        let message = format!(
            "nothing in this process catches the error {code}, and the nearest handler takes {nearest}; \
            unless a caller catches it, it is an incident"
        );
        Some((node.span, message))
    })
}

/// The event subprocesses' starts and the boundary events around a level, innermost first.
fn catchers(definition: &Definition, level: Option<NodeIx>) -> impl Iterator<Item = NodeIx> {
    let levels =
        std::iter::successors(Some((level, None)), |(level, _)| level.map(|ix| (definition[ix].parent, Some(ix))));
    levels.flat_map(|(level, from)| {
        let is_armed = from.is_none_or(|from| !definition.takes_over(from));
        let handlers = definition.scope(level).event_subprocesses.iter().filter(move |_| is_armed);
        let starts = handlers.flat_map(|&handler| &definition.scope(Some(handler)).triggered_starts);
        starts.chain(level.into_iter().flat_map(|ix| &definition[ix].activity.boundaries)).copied()
    })
}

//! The events that are armed while a token is at some level.

use tokenway_model::{Definition, NodeIx};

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

//! Error ends, and jobs with `on_failure`, whose code differs from every code that is caught around them, which is usually a slip.

use tokenway_model::{Definition, NodeKind};

use super::Finding;
use crate::catchers::catchers;

pub(super) fn unmatched(definition: &Definition) -> impl Iterator<Item = Finding> {
    definition.nodes.iter().filter_map(|node| {
        let code = match &node.kind {
            NodeKind::ServiceTask { on_failure, .. } => on_failure.as_ref()?,
            other => other.thrown_error()?,
        };
        let mut caught = Vec::new();
        for catcher in node.activity.boundaries.iter().copied().chain(catchers(definition, node.parent)) {
            let Some(event) = definition[catcher].event() else { continue };
            if event.trigger.catches(code) {
                return None;
            }
            caught.extend(event.trigger.error_code());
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

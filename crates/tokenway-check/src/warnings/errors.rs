//! Error ends whose code differs from every code that is caught around them, which is usually a slip.

use tokenway_model::{Definition, NodeKind, Throw, Trigger};

use super::Finding;
use crate::catchers::catchers;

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

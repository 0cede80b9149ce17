//! Escalations, compensation and conditions that can have no effect.

use tokenway_model::{Definition, Node, Throw, Trigger};

use super::Finding;
use crate::catchers::{catchers, escalation_catcher};

/// With no catcher at all around it, an escalation is meant for a caller.
pub(super) fn unmatched_escalations(definition: &Definition) -> impl Iterator<Item = Finding> {
    definition.nodes.iter().filter_map(|node| {
        let code = node.kind.thrown_escalation()?;
        if escalation_catcher(definition, node, code).is_some() {
            return None;
        }
        let nearest = catchers(definition, node.parent).find_map(|ix| match &definition[ix].event()?.trigger {
            Trigger::Escalation(Some(caught)) if caught != code => Some(caught),
            _ => None,
        })?;
        let message =
            format!("nothing in this process catches the escalation {code}, and the nearest catcher takes {nearest}");
        Some((node.span, message))
    })
}

pub(super) fn nothing_to_undo(definition: &Definition) -> impl Iterator<Item = Finding> {
    definition.nodes.iter().filter_map(|node| {
        let Throw::Compensate(target) = node.kind.thrown()? else { return None };
        let why = match *target {
            Some(ix) if definition[ix].activity.compensation.is_none() => format!("`{}` has no", definition[ix].id),
            None if !reaches_undoable(definition, node) => "no activity in its scope has a".to_owned(),
            Some(_) | None => return None,
        };
        Some((node.span, format!("`{}` never undoes anything: {why} `compensation`", node.id)))
    })
}

fn reaches_undoable(definition: &Definition, thrower: &Node) -> bool {
    let mut level = thrower.parent;
    loop {
        if definition.scope(level).nodes.iter().any(|&ix| definition[ix].activity.compensation.is_some()) {
            return true;
        }
        match level {
            Some(ix) if definition.is_event_subprocess(ix) => level = definition[ix].parent,
            _ => return false,
        }
    }
}

pub(super) fn fixed_conditions(definition: &Definition) -> impl Iterator<Item = Finding> {
    let fixed = definition.nodes.iter().filter(|node| node.condition().is_some_and(|it| it.uses().is_empty()));
    fixed.map(|node| {
        let message =
            format!("the condition of `{}` reads no variable, so it is tested only as its wait begins", node.id);
        (node.span, message)
    })
}

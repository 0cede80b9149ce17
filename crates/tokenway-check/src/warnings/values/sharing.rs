//! What other tokens can do while one is followed.

use std::collections::{HashMap, HashSet};

use tokenway_model::{Definition, Ending, Node, NodeIx, NodeKind, Trigger};
use tokenway_script::Name;

use super::desk::is_predictable;
use super::holders;
use crate::Concurrency;
use crate::plain_ends::reachable;

/// The variables that some nodes may write.
#[derive(Default)]
pub(super) struct Writes {
    names: HashSet<Name>,
    is_everything: bool,
}

impl Writes {
    pub fn of(node: &Node) -> Writes {
        let mut writes = Writes::default();
        writes.add(node);
        writes
    }

    /// Those of a node and of all the nodes inside it.
    pub fn within(definition: &Definition, ix: NodeIx) -> Writes {
        let mut writes = Writes::of(&definition[ix]);
        for (inner, node) in (0..).map(NodeIx).zip(&definition.nodes) {
            if holders(definition, inner).any(|holder| holder == ix) {
                writes.add(node);
            }
        }
        writes
    }

    fn add(&mut self, node: &Node) {
        if let Some(script) = node.kind.script() {
            // A function can change a variable that does not look assigned.
            let may_change_any = !is_predictable(script);
            let changed = script.uses().iter().filter(|used| used.assigned || may_change_any);
            self.names.extend(changed.map(|used| used.name.clone()));
        }
        self.names.extend(node.form().into_iter().flat_map(|form| &form.fields).map(|field| field.name.clone()));
        self.names.extend(node.output().into_iter().flatten().chain(node.collect()).map(|(name, _)| name.clone()));
        self.is_everything |= gets_results(node) && node.output().is_none();
    }

    /// Whether the file itself says that it is written.
    pub fn names(&self, name: &Name) -> bool {
        self.names.contains(name)
    }

    pub fn has(&self, name: &Name) -> bool {
        self.is_everything || self.names.contains(name)
    }
}

/// Whether a worker, a sender or another file gives it values, which may have any names.
pub(super) fn gets_results(node: &Node) -> bool {
    matches!(node.kind, NodeKind::ServiceTask { .. } | NodeKind::Call(_) | NodeKind::Decision(_))
        || node.event().is_some_and(|event| matches!(event.trigger, Trigger::Message { .. } | Trigger::Signal(_)))
}

#[derive(Default)]
pub(super) struct Sharing {
    /// What can change at any moment, and so is never known.
    pub unsteady: Writes,
    /// Whether one branch can end another.
    pub branches_stop: bool,
    /// Whether one branch can keep a join waiting, for some values only.
    pub branches_decide: bool,
}

impl Sharing {
    pub fn of(definition: &Definition) -> Sharing {
        let all = || (0..).map(NodeIx).zip(&definition.nodes);
        let side_events = all().filter(|(_, node)| node.kind.host().is_some() && !node.interrupts());
        let mut in_company = reachable(definition, side_events.map(|(ix, _)| ix).collect());
        let mut levels = HashMap::new();
        for (ix, node) in all() {
            let level = levels.entry(node.parent).or_insert_with(|| Concurrency::of(definition, node.parent));
            let is_apart = node.activity.is_handler || definition.is_event_subprocess(ix);
            if is_apart || level.has_company(node.kind.host().unwrap_or(ix)) {
                in_company.insert(ix);
            }
        }

        let mut sharing = Sharing::default();
        sharing.unsteady.names.extend(definition.roles.iter().map(|role| role.id.clone()));
        for (ix, node) in all() {
            let is_shared = |holder: NodeIx| in_company.contains(&holder) || definition[holder].loops();
            if !in_company.contains(&ix) && !holders(definition, ix).any(is_shared) {
                continue;
            }
            sharing.unsteady.add(node);
            sharing.branches_stop |= node.kind.thrown().is_some()
                || node.kind.ending() == Some(Ending::Terminate)
                || node.kind.script().is_some_and(|script| !is_predictable(script));
            sharing.branches_decide |= node.outgoing.iter().any(|&flow| definition[flow].when.is_some())
                || node.form().is_some_and(|form| !form.rules.is_empty())
                || node.kind.script().is_some_and(|script| script.uses().iter().any(|used| !used.assigned));
        }
        sharing
    }
}

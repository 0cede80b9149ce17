//! Knows which armed conditions read each variable, so that a write has only those tested again.

use std::collections::{BTreeMap, BTreeSet};

use tokenway_model::{ALL_VARIABLES, Definition, Position};
use tokenway_script::Name;

use crate::{Root, TokenIx};

/// A variable, by the token that holds it and its name.
type Variable = (TokenIx, Name);

/// Not stored: it follows from the triggers.
#[derive(Debug, Clone, Default)]
pub(crate) struct ConditionWatch {
    readers: BTreeMap<Variable, BTreeSet<TokenIx>>,
    read_by: BTreeMap<TokenIx, Vec<Variable>>,
    /// The triggers to test before any token moves on.
    due: BTreeSet<TokenIx>,
}

impl Root {
    /// The token whose variables a condition sees: the scope that holds its catch, activity or event subprocess.
    pub(crate) fn condition_scope(&self, definition: &Definition, trigger: TokenIx) -> TokenIx {
        let owner = self[trigger].parent;
        if definition[self[trigger].node].kind.position() == Some(Position::Start) { owner } else { self[owner].parent }
    }

    /// Does nothing unless the trigger is a condition.
    pub(crate) fn watch_condition(&mut self, definition: &Definition, trigger: TokenIx, is_due: bool) {
        let Some(condition) = definition[self[trigger].node].condition() else { return };
        self.unwatch_condition(trigger);
        let scope = self.condition_scope(definition, trigger);
        let mut variables = Vec::new();
        for used in condition.uses() {
            let holder = self.lookup(scope, &used.name).map_or(self[trigger].instance, |(holder, _)| holder);
            variables.push((holder, used.name.clone()));
        }
        let watch = self.condition_watch.get_or_insert_default();
        for variable in &variables {
            watch.readers.entry(variable.clone()).or_default().insert(trigger);
        }
        watch.read_by.insert(trigger, variables);
        if is_due {
            watch.due.insert(trigger);
        }
    }

    pub(crate) fn unwatch_condition(&mut self, trigger: TokenIx) {
        let Some(watch) = &mut self.condition_watch else { return };
        watch.due.remove(&trigger);
        for variable in watch.read_by.remove(&trigger).unwrap_or_default() {
            let Some(readers) = watch.readers.get_mut(&variable) else { continue };
            readers.remove(&trigger);
            if readers.is_empty() {
                watch.readers.remove(&variable);
            }
        }
    }

    pub(crate) fn note_conditions(&mut self, holder: TokenIx, name: &Name) {
        if self.condition_watch.as_ref().is_none_or(|watch| watch.readers.is_empty()) {
            return;
        }
        let instance = self[holder].instance;
        let watch = self.condition_watch.get_or_insert_default();
        // With a dialect, one name stands for all variables.
        for variable in [(holder, name.clone()), (instance, ALL_VARIABLES.into())] {
            watch.due.extend(watch.readers.get(&variable).into_iter().flatten());
        }
    }

    /// The oldest trigger that is yet to be tested.
    #[inline]
    pub(crate) fn take_due_condition(&mut self) -> Option<TokenIx> {
        self.condition_watch.as_mut()?.due.pop_first()
    }

    /// For a command that has taken its writes back.
    pub(crate) fn forget_due_conditions(&mut self) {
        if let Some(watch) = &mut self.condition_watch {
            watch.due.clear();
        }
    }
}

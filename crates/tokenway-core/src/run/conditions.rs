//! Conditional events. One fires when its condition becomes true, and must be false before it fires again.

use super::{Failure, Outcome, Run};
use crate::token::Step;
use crate::{Awaits, State, TokenIx};

impl Run<'_> {
    /// Tests the conditions that are newly armed, or read a variable that has been written. Any token may be gone afterwards.
    #[inline]
    pub(super) fn test_conditions(&mut self) {
        while let Some(trigger) = self.root.take_due_condition() {
            let is_stopped = self.root[trigger].incident.is_some();
            if let Err(failure) = self.test_condition(trigger)
                && !is_stopped
            {
                self.raise_incident(trigger, Step::Test, failure);
            }
        }
    }

    /// A test that succeeds closes the incident of one that failed.
    pub(super) fn test_condition(&mut self, trigger: TokenIx) -> Outcome {
        let Some(condition) = self.node(trigger).condition() else { return Ok(None) };
        let scope = self.root.condition_scope(self.definition(trigger), trigger);
        let is_true = match condition.test(&self.setting, &self.reader(scope)) {
            Ok(is_true) => is_true,
            // Where a dialect stops at a missing variable, a condition waits for it instead.
            Err(_) if condition.uses().iter().any(|used| self.reader(scope)(&used.name).is_none()) => false,
            Err(fault) => return Err(Failure::from(fault).at("`condition`")),
        };
        let token = &self.root[trigger];
        let (owner, node) = (token.parent, token.node);
        let was_true = token.armed().is_some_and(|armed| armed.awaits == Awaits::Condition { is_true: true });
        if is_true != was_true || token.incident.is_some() {
            self.set_condition(trigger, is_true);
        }
        if is_true && !was_true {
            self.handle_event(owner, node, Vec::new());
        }
        Ok(None)
    }

    pub(super) fn set_condition(&mut self, trigger: TokenIx, is_true: bool) {
        self.root.update(trigger, |token| {
            token.incident = None;
            if let State::Armed(armed) = &mut token.state {
                armed.awaits = Awaits::Condition { is_true };
            }
        });
    }
}

//! Escalations go outward as errors do, but the catcher need not interrupt, and there need not be one.

use tokenway_model::NodeIx;
use tokenway_script::Values;

use super::triggers::event_starts;
use super::{Outcome, Run};
use crate::state::Standing;
use crate::token::Step;
use crate::{Detail, EventKind, TokenIx};

impl Run<'_> {
    pub(super) fn escalate(&mut self, ix: TokenIx, code: &str) -> Outcome {
        let note = self.note(ix, &[])?;
        let caught = self.escalation_catcher(ix, code);
        if let Some((owner, _)) = caught {
            self.return_early(ix, owner)?;
        }
        self.record_completion(ix, note);
        let Some((owner, catcher)) = caught else {
            let detail = Detail { message: Some(code.into()), ..Detail::default() };
            self.record_with(ix, EventKind::EscalationUncaught, detail);
            return Ok(Some(Step::Leave));
        };
        let interrupts = self.definition(owner)[catcher].interrupts();
        if interrupts {
            // It is not cancelled: by throwing, it has completed.
            self.root.remove(ix);
        }
        let escalation = Values::from_iter([("code".to_owned(), code.into())]);
        self.handle_event(owner, catcher, self.caught_values(owner, catcher, "escalation", escalation));
        Ok(if interrupts { None } else { Some(Step::Leave) })
    }

    /// The start or boundary event that takes it, and the token that it belongs to.
    fn escalation_catcher(&self, thrower: TokenIx, code: &str) -> Option<(TokenIx, NodeIx)> {
        let mut came_from = thrower;
        for (ix, token) in self.root.lineage(thrower).skip(1) {
            let definition = self.definition(ix);
            if let Some(scope) = token.scope(definition)
                && let Some(start) = definition.escalation_catcher(event_starts(definition, scope), code)
                && self.hears_escalations_from(came_from)
            {
                return Some((ix, start));
            }
            if let Some(boundary) = definition.escalation_catcher(token.boundaries(definition).iter().copied(), code) {
                return Some((ix, boundary));
            }
            came_from = ix;
        }
        None
    }

    /// Whether the event subprocesses of the scope around this token can take what it escalates.
    fn hears_escalations_from(&self, ix: TokenIx) -> bool {
        let (definition, token) = (self.definition(ix), &self.root[ix]);
        if token.state.standing() == Standing::Undoing {
            return self.is_listening(token.parent);
        }
        !definition.takes_over(token.node) && !definition.handles_escalation(token.node)
    }
}

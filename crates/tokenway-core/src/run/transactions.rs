//! Cancelling a transaction. With `each`, one item's cancel end cancels all the items that still run.

use tokenway_model::Ending;

use super::{Outcome, Run};
use crate::state::Standing;
use crate::{State, TokenIx};

impl Run<'_> {
    /// A cancel end interrupts its transaction, undoes what has completed there, and leaves by the cancel boundary.
    pub(super) fn cancel_transaction(&mut self, ix: TokenIx) -> Outcome {
        let transaction = self.root[ix].parent;
        if !matches!(self.root[ix].state, State::Compensating { .. }) {
            for item in self.running_items(transaction) {
                self.halt_item(item, ix);
            }
        }
        if self.undo_next(ix, &self.running_items(transaction), None) {
            return Ok(None);
        }
        let note = self.note(ix, &[])?;
        self.record_completion(ix, note);
        self.root.remove(ix);
        let owner = if self.root[transaction].index.is_some() { self.root[transaction].parent } else { transaction };
        let definition = self.definition(owner);
        let mut boundaries = self.node(owner).activity.boundaries.iter().copied();
        let boundary = boundaries.find(|&it| definition[it].catches_cancel());
        self.handle_event(owner, boundary.expect("loading refuses a cancel end without its boundary"), Vec::new());
        Ok(None)
    }

    /// A transaction that does not loop is its own only item.
    fn running_items(&self, transaction: TokenIx) -> Vec<TokenIx> {
        let token = &self.root[transaction];
        if token.index.is_some() { self.root.held(token.parent).collect() } else { vec![transaction] }
    }

    /// Stops all work in an item. It stays only if its handlers need its variables.
    fn halt_item(&mut self, item: TokenIx, cancel_end: TokenIx) {
        for other in self.root.held(item).collect::<Vec<_>>() {
            // What is being undone already is not cut short.
            if other != cancel_end && self.root[other].state.standing() != Standing::Undoing {
                self.cancel(other);
            }
        }
        self.disarm_event_subprocesses(item);
        if self.root[item].held == 0 && self.root.records(item).next().is_none() {
            self.cancel(item);
        } else if !matches!(self.root[item].state, State::Scope) {
            // It was about to finish.
            self.queue.retain(|&(queued, _)| queued != item);
            self.root.update(item, |token| {
                token.incident = None;
                token.state = State::Scope;
            });
        }
    }

    /// Whether this is a transaction in which, or in another item of which, a cancel end is at work.
    pub(super) fn is_being_cancelled(&self, scope: TokenIx) -> bool {
        if !matches!(self.root[scope].state, State::Scope) || !self.node(scope).activity.is_transaction {
            return false;
        }
        self.running_items(scope).into_iter().flat_map(|item| self.root.held_outside_joins(item)).any(|ix| {
            matches!(self.root[ix].state, State::Compensating { .. })
                && self.node(ix).kind.ending() == Some(Ending::Cancel)
        })
    }
}

//! Compensation, and cancelling a transaction.
//!
//! An activity that can be undone leaves a record in its scope as it completes. Records are tokens, so their numbers are
//! the order of completion. A record is undone where it is: it holds its handler, which so sees the record's variables
//! in front of the scope's. One scope undoes one record at a time.

use std::collections::HashMap;

use tokenway_model::{Compensation, NodeIx};
use tokenway_script::{Name, Value};

use super::{Outcome, Run};
use crate::state::{Record, Standing};
use crate::token::Step;
use crate::variables::own_names;
use crate::{EventKind, State, Token, TokenIx, find};

impl Run<'_> {
    /// The record that a finishing token is to leave, if any. `output` is about to be written.
    pub(super) fn record_of(&self, ix: TokenIx, output: &[(Name, Value)]) -> Option<Token> {
        let (node, token) = (self.node(ix), &self.root[ix]);
        let Compensation { entry, is_replaced, remembered, written } = node.activity.compensation.as_deref()?;
        if entry.is_none() && self.root.records(ix).next().is_none() {
            return None;
        }
        // The record of an item outlives its loop.
        let scope = if token.index.is_some() { self.root[token.parent].parent } else { token.parent };
        let outer = |name: &str| find(output, name).or_else(|| self.root.lookup(scope, name).map(|(_, value)| value));
        let own = own_names(node);
        let mut variables = token.variables.clone();
        variables.retain(|(name, _)| {
            if !own.contains(&name) {
                // A worker or a called process has brought it.
                return remembered.contains(name) && outer(name).is_none();
            }
            !(*is_replaced && written.contains(name) && outer(name).is_some())
        });
        let own = if *is_replaced { 0 } else { variables.len() as u32 };
        for name in remembered {
            if find(&variables, name).is_none()
                && let Some(value) = outer(name)
            {
                variables.push((name.clone(), value.clone()));
            }
        }
        let state = State::Completed(Box::new(Record { is_inside: !is_replaced, own, waiting: Vec::new() }));
        Some(Token { index: token.index, state, variables, ..self.new_token_in(scope, token.node) })
    }

    /// Adds a finishing token's record to the tree, with those that a subprocess still needs of its inside.
    pub(super) fn keep_record(&mut self, ix: TokenIx, record: Token) {
        let is_inside = record.as_record().is_some_and(|record| record.is_inside);
        let mut copies = HashMap::from([(ix, self.root.insert(record))]);
        if !is_inside {
            return;
        }
        // They are copied and not moved, because a token's number must be above its parent's.
        for inner in self.root.subtree(ix).into_iter().skip(1) {
            let token = &self.root[inner];
            if token.state.standing() == Standing::Record {
                let copy = Token { parent: copies[&token.parent], ..token.clone() };
                copies.insert(inner, self.root.insert(copy));
            }
        }
    }

    /// Removes the records in a scope that is over.
    pub(super) fn drop_records(&mut self, scope: TokenIx) {
        if !self.definition(scope).has_compensation {
            return;
        }
        for record in self.root.records(scope).collect::<Vec<_>>() {
            self.drop_record(record);
        }
    }

    pub(super) fn drop_record(&mut self, record: TokenIx) {
        for ix in self.root.subtree(record).into_iter().rev() {
            self.root.remove(ix);
        }
    }

    /// A throw or end undoes one record and waits, or finishes if none is left. It comes back here after each.
    pub(super) fn compensate(&mut self, ix: TokenIx, target: Option<NodeIx>) -> Outcome {
        if self.undo_next(ix, target) {
            return Ok(None);
        }
        self.set_state(ix, State::Moving);
        Ok(Some(Step::Finish))
    }

    /// A cancel end interrupts its transaction, undoes what has completed there, and leaves by the cancel boundary.
    pub(super) fn cancel_transaction(&mut self, ix: TokenIx) -> Outcome {
        let transaction = self.root[ix].parent;
        if !matches!(self.root[ix].state, State::Compensating { .. }) {
            for other in self.root.held(transaction).collect::<Vec<_>>() {
                // What is being undone already is not cut short.
                if other != ix && self.root[other].state.standing() != Standing::Undoing {
                    self.cancel(other);
                }
            }
            self.disarm_event_subprocesses(transaction);
        }
        if self.undo_next(ix, None) {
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

    /// Whether the thrower now waits for a record to be undone.
    fn undo_next(&mut self, thrower: TokenIx, target: Option<NodeIx>) -> bool {
        let before = match self.root[thrower].state {
            State::Compensating { before } => before,
            _ => self.root.next_ix,
        };
        let scopes = self.scopes_in_reach(thrower);
        if let Some(busy) = scopes.iter().find_map(|&scope| self.root.being_undone(scope)) {
            self.set_state(thrower, State::Compensating { before });
            self.wait_for_record(thrower, busy);
            return true;
        }
        let is_wanted = |&record: &TokenIx| target.is_none_or(|target| self.root[record].node == target);
        let newest = scopes.iter().filter_map(|&scope| self.root.records_before(scope, before).rfind(is_wanted)).max();
        let Some(record) = newest else { return false };
        // It stays in reach, since a subprocess whose undoing is interrupted keeps the rest of its records.
        self.set_state(thrower, State::Compensating { before: record + 1 });
        self.begin_undoing(record);
        self.wait_for_record(thrower, record);
        true
    }

    /// A thrower's own scope, and from an event subprocess also the scope around that.
    fn scopes_in_reach(&self, thrower: TokenIx) -> Vec<TokenIx> {
        let definition = self.definition(thrower);
        let mut scopes = Vec::new();
        for (ix, token) in self.root.lineage(thrower).skip(1) {
            scopes.push(ix);
            if !matches!(token.state, State::Scope) || !definition.is_event_subprocess(token.node) {
                break;
            }
        }
        scopes
    }

    fn wait_for_record(&mut self, thrower: TokenIx, record: TokenIx) {
        if let State::Undoing(record) = &mut self.root.edit(record).state {
            record.waiting.push(thrower);
        }
    }

    fn begin_undoing(&mut self, ix: TokenIx) {
        let Some(record) = self.root[ix].as_record().cloned() else { return };
        self.set_state(ix, State::Undoing(Box::new(record)));
        self.root.edit(ix).since = self.context.now;
        match self.node(ix).activity.compensation.as_ref().and_then(|compensation| compensation.entry) {
            Some(entry) => drop(self.spawn(self.new_token_in(ix, entry), Step::Begin)),
            None => self.queue.push_back((ix, Step::Undo)),
        }
    }

    /// A record holds nothing that runs: its handler has finished, or its inside is ready for the next record.
    pub(super) fn undo(&mut self, ix: TokenIx) -> Outcome {
        let has_handler = self.node(ix).activity.compensation.as_ref().is_some_and(|it| it.entry.is_some());
        let newest = self.root.records(ix).next_back();
        if !has_handler && let Some(inner) = newest {
            self.begin_undoing(inner);
            return Ok(None);
        }
        self.record(ix, EventKind::NodeCompensated, None);
        self.drop_records(ix);
        self.wake_throwers(ix);
        self.consume(ix);
        Ok(None)
    }

    pub(super) fn wake_throwers(&mut self, record: TokenIx) {
        if let State::Undoing(record) = &mut self.root.edit(record).state {
            self.queue.extend(record.waiting.drain(..).map(|thrower| (thrower, Step::Work)));
        }
    }

    /// Cancels the handler that is running in or below a record. It never runs again, but a subprocess that was
    /// undoing its inside keeps the records that it had not come to.
    pub(super) fn interrupt_undoing(&mut self, top: TokenIx) {
        let mut next = Some(top);
        while let Some(ix) = next {
            if self.node(ix).activity.compensation.as_ref().is_none_or(|it| it.entry.is_some()) {
                return self.remove_cancelled(ix);
            }
            next = self.root.being_undone(ix);
            self.wake_throwers(ix);
            self.queue.retain(|&(queued, _)| queued != ix);
            self.root.update(ix, |token| {
                token.incident = None;
                if let State::Undoing(record) = &token.state {
                    token.state = State::Completed(record.clone());
                }
            });
        }
    }
}

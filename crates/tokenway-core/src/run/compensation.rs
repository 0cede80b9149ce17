//! Compensation.
//!
//! An activity that can be undone leaves a record in its scope as it completes. Records are tokens, and within a
//! scope their numbers are the order of completion. A record is undone where it is: it holds its handler, which so sees
//! the record's variables in front of the scope's. One scope runs one handler at a time, and chooses anew after each,
//! since the work inside two subprocesses may have alternated.

use std::collections::HashMap;

use tokenway_model::{Compensation, Dialect, NodeIx};
use tokenway_script::{Name, Value};

use super::{Outcome, Run};
use crate::state::{Record, Standing};
use crate::token::Step;
use crate::variables::own_names;
use crate::{EventKind, State, Token, TokenIx, find};

/// A record keeps what only its handler's `input` sees under a name that no code can read.
pub(super) fn past_name(name: &str) -> Name {
    format!("then:{name}").into()
}

impl Run<'_> {
    /// The record that a finishing token is to leave, if any. `output` is about to be written.
    pub(super) fn record_of(&self, ix: TokenIx, output: &[(Name, Value)]) -> Option<Token> {
        let (node, token) = (self.node(ix), &self.root[ix]);
        let Compensation { entry, is_replaced, remembered, written, for_input } =
            node.activity.compensation.as_deref()?;
        if entry.is_none() && self.root.records(ix).next().is_none() {
            return None;
        }
        if self.is_undone_as_a_whole(ix) {
            return if node.activity.each.is_some() { None } else { Some(self.bare_record(ix)) };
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
        for name in for_input {
            let local = find(&token.variables, name);
            let value = if own_names(node).contains(&name) { local } else { outer(name).or(local) };
            variables.extend(value.map(|value| (past_name(name), value.clone())));
        }
        let record = Record { is_inside: !is_replaced, own, order: self.root.next_ix, waiting: Vec::new() };
        let state = State::Completed(Box::new(record));
        Some(Token { index: token.index, state, variables, ..self.new_token_in(scope, token.node) })
    }

    /// Whether the node's handler runs once for all its items, and sees none of its variables.
    pub(super) fn is_undone_as_a_whole(&self, ix: TokenIx) -> bool {
        self.definition(ix).dialect.is_some_and(Dialect::undoes_activity_as_a_whole)
            && self.node(ix).activity.compensation.as_ref().is_some_and(|it| it.is_replaced)
    }

    pub(super) fn bare_record(&self, ix: TokenIx) -> Token {
        let token = &self.root[ix];
        let scope = if token.index.is_some() { self.root[token.parent].parent } else { token.parent };
        let record = Record { is_inside: false, own: 0, order: self.root.next_ix, waiting: Vec::new() };
        Token { state: State::Completed(Box::new(record)), ..self.new_token_in(scope, token.node) }
    }

    /// The variables as a token's `input` sees them. That of a handler sees the past even of those that it goes on to write.
    pub(super) fn input_reader(&self, ix: TokenIx) -> impl Fn(&str) -> Option<Value> {
        let now = self.reader(ix);
        move |name| self.past_value(ix, name).or_else(|| now(name))
    }

    pub(super) fn past_value(&self, ix: TokenIx, name: &str) -> Option<Value> {
        if !self.node(ix).activity.is_handler {
            return None;
        }
        let (_, record) = self.root.lineage(ix).find(|(_, token)| token.as_record().is_some())?;
        let is_handlers_item = self.root[ix].index.is_some()
            && find(&self.iteration_variables(self.root[ix].parent, self.root[ix].index?), name).is_some();
        if is_handlers_item { None } else { find(&record.variables, &past_name(name)).cloned() }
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
        if self.undo_next(ix, &self.scopes_in_reach(ix), target) {
            return Ok(None);
        }
        self.set_state(ix, State::Moving);
        Ok(Some(Step::Finish))
    }

    /// Whether the thrower now waits for a record to be undone.
    pub(super) fn undo_next(&mut self, thrower: TokenIx, scopes: &[TokenIx], target: Option<NodeIx>) -> bool {
        let before = match self.root[thrower].state {
            State::Compensating { before } => before,
            _ => self.root.next_ix,
        };
        if let Some(busy) = scopes.iter().find_map(|&scope| self.root.being_undone(scope)) {
            self.set_state(thrower, State::Compensating { before });
            self.wait_for_record(thrower, busy);
            return true;
        }
        let is_wanted = |&record: &TokenIx| target.is_none_or(|target| self.root[record].node == target);
        let wanted = |&scope: &TokenIx| self.root.records_before(scope, before).rev().filter(is_wanted);
        let newest = scopes.iter().filter_map(|scope| self.next_to_undo(wanted(scope))).max();
        let Some((_, record)) = newest else { return false };
        self.set_state(thrower, State::Compensating { before });
        self.begin_undoing(record);
        self.wait_for_record(thrower, record);
        true
    }

    /// Of one scope's records, newest first, the one that is or holds the work that completed last, with that work's order.
    /// It recurses only as deep as subprocesses are nested in the file.
    fn next_to_undo(&self, records: impl Iterator<Item = TokenIx>) -> Option<(TokenIx, TokenIx)> {
        let mut best: Option<(TokenIx, TokenIx)> = None;
        for ix in records {
            let order = self.root[ix].as_record()?.order;
            // Nothing inside a record is newer than the record.
            if best.is_some_and(|(newest, _)| newest >= order) {
                break;
            }
            best = best.max(Some((self.next_inside(ix).map_or(order, |(inner, _)| inner), ix)));
        }
        best
    }

    /// The same for the inside of a subprocess that has no handler.
    fn next_inside(&self, record: TokenIx) -> Option<(TokenIx, TokenIx)> {
        if self.handler_of(record).is_some() { None } else { self.next_to_undo(self.root.records(record).rev()) }
    }

    fn handler_of(&self, record: TokenIx) -> Option<NodeIx> {
        self.node(record).activity.compensation.as_ref()?.entry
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
        match (self.handler_of(ix), self.next_inside(ix)) {
            (Some(entry), _) => drop(self.spawn(self.new_token_in(ix, entry), Step::Begin)),
            (None, Some((_, inner))) => self.begin_undoing(inner),
            (None, None) => self.queue.push_back((ix, Step::Undo)),
        }
    }

    /// A record holds nothing that runs: its handler has finished, or one inside it has.
    pub(super) fn undo(&mut self, ix: TokenIx) -> Outcome {
        let Token { parent: scope, node, .. } = self.root[ix];
        self.wake_throwers(ix);
        if self.handler_of(ix).is_none() && self.root.records(ix).next().is_some() {
            self.put_back(ix);
        } else {
            self.record(ix, EventKind::NodeCompensated, None);
            self.drop_records(ix);
            self.root.remove(ix);
        }
        self.test_conditions();
        if self.root.get(scope).is_some_and(|scope| scope.held == 0) && !self.is_being_cancelled(scope) {
            self.complete_scope(scope, node);
        }
        Ok(None)
    }

    /// Makes a record that is partly undone wait for its next turn.
    fn put_back(&mut self, ix: TokenIx) {
        self.root.update(ix, |token| {
            token.incident = None;
            if let State::Undoing(record) = &token.state {
                token.state = State::Completed(record.clone());
            }
        });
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
            self.put_back(ix);
        }
    }
}

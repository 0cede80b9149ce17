//! `move`: withdrawing tokens, and putting new ones before other nodes. It runs on a copy, so it may refuse halfway.

use std::collections::BTreeSet;
use std::iter::successors;

use tokenway_model::{Definition, FlowIx, NodeIx};
use tokenway_script::nearest;

use super::triggers::event_starts;
use super::{Failure, Run};
use crate::state::Standing;
use crate::token::Step;
use crate::{Detail, Error, ErrorCode, EventKind, FieldError, State, Token, TokenIx};

fn conflict(message: String) -> Error {
    Error::new(ErrorCode::Conflict, message)
}

fn find_node(definition: &Definition, field: &str, id: &str) -> Result<NodeIx, Error> {
    definition.find(id).ok_or_else(|| {
        let near = nearest(id, definition.nodes.iter().map(|node| &*node.id));
        let hint = near.map(|near| format!("; did you mean `{near}`?")).unwrap_or_default();
        let message = format!("this instance's version of `{}` has no node `{id}`{hint}", definition.key);
        vec![FieldError::new(field, "unknown", message)].into()
    })
}

fn find_target(definition: &Definition, id: &str) -> Result<NodeIx, Error> {
    let ix = find_node(definition, "to", id)?;
    let scope = definition.scope(definition[ix].parent);
    if definition[ix].kind.host().is_some() || scope.triggered_starts.contains(&ix) || is_handler(definition, ix) {
        let message = format!("only its event leads to `{id}`; name a node that follows it");
        return Err(vec![FieldError::new("to", "rule", message)].into());
    }
    Ok(ix)
}

fn is_handler(definition: &Definition, ix: NodeIx) -> bool {
    definition.is_event_subprocess(ix) || definition[ix].activity.is_handler
}

/// Where a withdrawn token was.
struct Origin {
    node: NodeIx,
    /// The tokens that held it, nearest first.
    around: Vec<TokenIx>,
}

impl Run<'_> {
    pub fn move_tokens(&mut self, top: TokenIx, from: &[String], to: &[String], detail: &Detail) -> Result<(), Error> {
        let definition = self.definition(top);
        let mut targets = to.iter().map(|id| find_target(definition, id)).collect::<Result<Vec<_>, _>>()?;
        // Which flow of a join gets a token depends on where the others are.
        targets.sort_by_key(|&target| definition[target].join().is_some());
        let listening: BTreeSet<TokenIx> = self.scopes(top).into_iter().filter(|&ix| self.is_listening(ix)).collect();

        let withdrawn = if from.is_empty() { self.tokens_beside(top, &targets)? } else { self.tokens_at(top, from)? };
        let mut origins = Vec::new();
        for ix in withdrawn {
            // An earlier one may have held it.
            if self.root.get(ix).is_some() {
                let around = self.root.lineage(ix).skip(1).map(|(holder, _)| holder).collect();
                origins.push(Origin { node: self.root[ix].node, around });
                self.cancel(ix);
            }
        }
        let mut scopes = Vec::new();
        for &target in &targets {
            scopes.push(self.scope_for(top, target, &origins)?);
        }
        // A subprocess that has lost its last token has not completed, so nothing follows from it.
        for &ix in origins.iter().flat_map(|origin| &origin.around) {
            if self.root.get(ix).is_some_and(|token| token.held == 0) && !scopes.contains(&ix) {
                self.cancel(ix);
            }
        }
        for (target, scope) in targets.into_iter().zip(scopes) {
            let via = self.flow_into_join(scope, target, &origins);
            let ix = self.spawn(Token { via, ..self.new_token_in(scope, target) }, Step::Enter);
            self.record_with(ix, EventKind::TokenMoved, detail.clone());
        }
        self.settle_event_subprocesses(top, &listening)?;
        self.reopen_joins(top);
        Ok(())
    }

    fn scopes(&self, top: TokenIx) -> Vec<TokenIx> {
        let mut scopes = self.root.own_tokens(top);
        scopes.retain(|&ix| self.root[ix].state.standing() == Standing::Scope);
        scopes
    }

    /// A node with `each` or `repeat` goes as a whole.
    fn tokens_at(&self, top: TokenIx, ids: &[String]) -> Result<Vec<TokenIx>, Error> {
        let mut tokens = self.root.own_tokens(top);
        tokens.retain(|&ix| ix != top && self.root[ix].armed().is_none() && self.root[ix].index.is_none());
        tokens.retain(|&ix| self.root[ix].as_record().is_none());
        let mut nodes = BTreeSet::new();
        for id in ids {
            let node = find_node(self.definition(top), "from", id)?;
            if nodes.insert(node) && !tokens.iter().any(|&ix| self.root[ix].node == node) {
                return Err(conflict(format!("no token is at `{id}`")));
            }
        }
        tokens.retain(|&ix| nodes.contains(&self.root[ix].node));
        Ok(tokens)
    }

    /// All in the nearest running scope around each target.
    fn tokens_beside(&self, top: TokenIx, targets: &[NodeIx]) -> Result<Vec<TokenIx>, Error> {
        let mut scopes = BTreeSet::new();
        for &target in targets {
            scopes.insert(self.running_scope(top, target, &[])?.0);
        }
        Ok(scopes.into_iter().flat_map(|scope| self.root.held(scope)).collect())
    }

    /// The nearest running scope around a node, and the subprocesses between the two, innermost first.
    fn running_scope(&self, top: TokenIx, node: NodeIx, origins: &[Origin]) -> Result<(TokenIx, Vec<NodeIx>), Error> {
        let definition = self.definition(top);
        let mut between = Vec::new();
        let mut level = definition[node].parent;
        while let Some(subprocess) = level {
            let mut runs = self.scopes(top);
            runs.retain(|&ix| self.root[ix].at_node() == Some(subprocess));
            let count = runs.len();
            if count > 1 {
                let left: BTreeSet<TokenIx> = origins.iter().flat_map(|origin| &origin.around).copied().collect();
                runs.retain(|run| left.contains(run));
            }
            match runs.as_slice() {
                [only] => return Ok((*only, between)),
                _ if count == 0 => between.push(subprocess),
                _ => {
                    let (inner, outer) = (&definition[node].id, &definition[subprocess].id);
                    return Err(conflict(format!(
                        "`{inner}` is inside `{outer}`, which runs {count} times at once; \
                         give a `from` at which only one of them has a token"
                    )));
                }
            }
            level = definition[subprocess].parent;
        }
        Ok((top, between))
    }

    /// The scope that a target's token belongs in. Subprocesses that are not running are entered, but not started.
    fn scope_for(&mut self, top: TokenIx, target: NodeIx, origins: &[Origin]) -> Result<TokenIx, Error> {
        let definition = self.definition(top);
        let (mut scope, between) = self.running_scope(top, target, origins)?;
        for subprocess in between.into_iter().rev() {
            let (inner, outer) = (&definition[target].id, &definition[subprocess].id);
            if definition[subprocess].loops() {
                let why = "which runs for each item or pass and is not running now";
                return Err(conflict(format!("`{inner}` is inside `{outer}`, {why}; move to `{outer}` instead")));
            }
            if is_handler(definition, subprocess) {
                return Err(conflict(format!("`{inner}` is inside `{outer}`, which only its event can start")));
            }
            scope = self.root.insert(self.new_token_in(scope, subprocess));
            let failed = |failure: Failure| conflict(format!("`{outer}` cannot be entered: {}", failure.message));
            self.enter(scope).map_err(failed)?;
            self.begin(scope).map_err(failed)?;
            self.set_state(scope, State::Scope);
        }
        Ok(scope)
    }

    /// At a join, a flow that no other token is on or can reach: first of all, one that a withdrawn token was heading for.
    fn flow_into_join(&self, scope: TokenIx, target: NodeIx, origins: &[Origin]) -> Option<FlowIx> {
        let definition = self.definition(scope);
        definition[target].join()?;
        definition[target].incoming.iter().copied().min_by_key(|&flow| {
            let upstream = definition.upstream(target, &[flow]);
            let is_coming =
                |token: &Token| token.node != target && token.as_record().is_none() && upstream.contains(&token.node);
            let is_taken = self.root.held(scope).any(|ix| self.root[ix].via == Some(flow) || is_coming(&self.root[ix]));
            let mut withdrawn =
                origins.iter().flat_map(|origin| successors(Some(origin.node), |&ix| definition[ix].parent));
            (is_taken, !withdrawn.any(|node| upstream.contains(&node)))
        })
    }

    /// A token at a start arms its scope's event subprocesses anew, and one that skips the start must not go without.
    fn settle_event_subprocesses(&mut self, top: TokenIx, were_listening: &BTreeSet<TokenIx>) -> Result<(), Error> {
        let definition = self.definition(top);
        for scope in self.scopes(top) {
            match (were_listening.contains(&scope), self.is_listening(scope)) {
                (true, false) => self.disarm_event_subprocesses(scope),
                (false, true) => {
                    let starts = event_starts(definition, definition.scope(self.root[scope].at_node()));
                    self.arm(scope, starts).map_err(|failure| conflict(format!("cannot arm {}", failure.message)))?;
                }
                (true, true) | (false, false) => {}
            }
        }
        Ok(())
    }

    /// Closes the incidents of deadlocked joins. One that is still stuck gets a new one.
    fn reopen_joins(&mut self, top: TokenIx) {
        for ix in self.root.own_tokens(top) {
            if self.root[ix].state.standing() == Standing::Joining && self.root[ix].incident.is_some() {
                self.root.update(ix, |token| token.incident = None);
            }
        }
        self.suspect_deadlock(top);
    }
}

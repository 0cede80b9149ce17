//! The inclusive join: it fires once no token that could still fill one of its empty flows is on its way.

use tokenway_model::{Definition, FlowIx, NodeIx};

use super::Run;
use crate::token::Step;
use crate::{Root, State, TokenIx};

/// The tokens that the join waits for: those that can reach an empty flow of it and no filled one.
pub(super) fn blockers<'a>(
    definition: &'a Definition,
    root: &'a Root,
    scope: TokenIx,
    join: NodeIx,
) -> impl Iterator<Item = TokenIx> + 'a {
    let (filled, empty): (Vec<FlowIx>, Vec<FlowIx>) =
        definition[join].incoming.iter().partition(|&&flow| root.waiting_on(scope, flow).is_some());
    let to_filled = definition.upstream(join, &filled);
    let to_empty = definition.upstream(join, &empty);
    root.held(scope).filter(move |&ix| {
        let token = &root[ix];
        if token.as_record().is_some() {
            return false;
        }
        if token.node == join
            && let Some(flow) = token.via
        {
            return empty.contains(&flow);
        }
        to_empty.contains(&token.node) && !to_filled.contains(&token.node)
    })
}

impl Run<'_> {
    /// A token of this scope has moved or died.
    pub(super) fn recheck_inclusive_joins(
        &mut self,
        scope: TokenIx,
        definition: &Definition,
        subprocess: Option<NodeIx>,
    ) {
        if definition.scope(subprocess).inclusive_joins.is_empty() {
            return;
        }
        if self.inclusive_scopes.last() != Some(&(scope, subprocess)) {
            self.inclusive_scopes.push((scope, subprocess));
        }
    }

    pub(super) fn fire_inclusive_joins(&mut self) {
        while let Some((scope, subprocess)) = self.inclusive_scopes.pop() {
            if self.root.get(scope).is_none_or(|scope| scope.held == 0) {
                continue;
            }
            let definition = self.definition(scope);
            for &join in &definition.scope(subprocess).inclusive_joins {
                let mut arrived: Vec<TokenIx> =
                    definition[join].incoming.iter().filter_map(|&flow| self.root.waiting_on(scope, flow)).collect();
                let Some(ix) = arrived.pop() else { continue };
                if blockers(definition, self.root, scope, join).next().is_none() {
                    self.fire_join(ix, arrived);
                    self.queue.push_back((ix, Step::Leave));
                }
            }
        }
    }

    pub(super) fn arrive_at_inclusive_join(&mut self, ix: TokenIx) {
        self.set_state(ix, State::Join);
        self.recheck_inclusive_joins(self.root[ix].parent, self.definition(ix), self.node(ix).parent);
    }
}

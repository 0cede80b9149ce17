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
    let (to_filled, to_empty) = (definition.upstream(join, &filled), definition.upstream(join, &empty));
    root.held(scope).filter(move |&key| {
        let token = &root[key];
        match token.via.filter(|_| token.node == join) {
            Some(flow) => empty.contains(&flow),
            None => to_empty.contains(&token.node) && !to_filled.contains(&token.node),
        }
    })
}

impl Run<'_> {
    /// A token of this scope has moved or died.
    pub(super) fn stir(&mut self, scope: TokenIx, definition: &Definition, subprocess: Option<NodeIx>) {
        if !definition.scope(subprocess).inclusive_joins.is_empty() && self.stirred.last() != Some(&(scope, subprocess))
        {
            self.stirred.push((scope, subprocess));
        }
    }

    pub(super) fn look_at_inclusive_joins(&mut self) {
        while let Some((scope, subprocess)) = self.stirred.pop() {
            if self.root.get(scope).is_none_or(|scope| scope.held == 0) {
                continue;
            }
            let definition = self.definition(scope);
            for &join in &definition.scope(subprocess).inclusive_joins {
                let mut arrived: Vec<TokenIx> =
                    definition[join].incoming.iter().filter_map(|&flow| self.root.waiting_on(scope, flow)).collect();
                if let Some(key) =
                    arrived.pop().filter(|_| blockers(definition, self.root, scope, join).next().is_none())
                {
                    self.fire_join(key, arrived);
                    self.queue.push_back((key, Step::Leave));
                }
            }
        }
    }

    pub(super) fn arrive_at_inclusive_join(&mut self, key: TokenIx) {
        self.set_state(key, State::Join);
        self.stir(self.root[key].parent, self.definition(key), self.node(key).parent);
    }
}

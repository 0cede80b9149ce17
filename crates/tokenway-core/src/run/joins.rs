//! The parallel join waits for a token on each flow.

use tokenway_model::{Definition, Join, NodeIx};

use super::Run;
use super::inclusive::blockers;
use crate::token::Step;
use crate::{Root, State, TokenIx};

/// What a token at a join still waits for: "a token from pay".
pub fn awaited(definition: &Definition, root: &Root, ix: TokenIx) -> String {
    const NAMED: usize = 6;
    let token = &root[ix];
    let join = &definition[token.node];
    let sources: Vec<NodeIx> = match join.kind.join() {
        Some(Join::Parallel) => {
            let empty = join.incoming.iter().filter(|&&flow| root.waiting_on(token.parent, flow).is_none());
            empty.take(NAMED + 1).map(|&flow| definition[flow].from).collect()
        }
        Some(Join::Inclusive) => {
            let blockers = blockers(definition, root, token.parent, token.node);
            blockers.take(NAMED + 1).map(|blocker| root[blocker].node).collect()
        }
        None => Vec::new(),
    };
    let mut sources: Vec<&str> = sources.into_iter().map(|node| &*definition[node].id).collect();
    sources.dedup();
    if let Some(last) = sources.get_mut(NAMED) {
        *last = "others";
    }
    match sources.as_slice() {
        [] => "its turn".to_owned(),
        [only] => format!("a token from {only}"),
        [first @ .., last] => format!("tokens from {} and {last}", first.join(", ")),
    }
}

impl Run<'_> {
    pub(super) fn arrive_at_join(&mut self, ix: TokenIx) -> Option<Step> {
        let (scope, via) = (self.root[ix].parent, self.root[ix].via);
        let mut partners = Vec::new();
        // Tokens tend to arrive in the order of the flows, so the last is the likeliest to be empty.
        for &flow in self.node(ix).incoming.iter().rev() {
            if Some(flow) == via {
                continue;
            }
            let Some(partner) = self.root.waiting_on(scope, flow) else {
                self.set_state(ix, State::Join);
                return None;
            };
            partners.push(partner);
        }
        self.fire_join(ix, partners);
        Some(Step::Leave)
    }

    /// One token goes on for all.
    pub(super) fn fire_join(&mut self, ix: TokenIx, partners: Vec<TokenIx>) {
        for partner in partners {
            self.root.remove(partner);
        }
        self.root.update(ix, |token| {
            token.state = State::Moving;
            token.via = None;
            token.incident = None;
        });
    }
}

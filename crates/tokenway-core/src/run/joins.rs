//! Joins wait for a token on each flow, and say so when one can never come.

use std::collections::HashSet;

use tokenway_model::{Definition, NodeIx, NodeKind};

use super::inclusive::blockers;
use super::{Failure, Run};
use crate::token::Step;
use crate::{IncidentKind, Root, State, TokenIx};

/// What a token at a join still waits for: "a token from pay".
pub fn awaited(definition: &Definition, root: &Root, key: TokenIx) -> String {
    const NAMED: usize = 6;
    let token = &root[key];
    let sources: Box<dyn Iterator<Item = NodeIx>> = match definition[token.node].kind {
        NodeKind::InclusiveGateway => {
            Box::new(blockers(definition, root, token.parent, token.node).map(|key| root[key].node))
        }
        _ => {
            let empty =
                definition[token.node].incoming.iter().filter(|&&flow| root.waiting_on(token.parent, flow).is_none());
            Box::new(empty.map(|&flow| definition[flow].from))
        }
    };
    let mut sources: Vec<&str> = sources.take(NAMED + 1).map(|node| &*definition[node].id).collect();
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
    pub(super) fn arrive_at_join(&mut self, key: TokenIx) -> Option<Step> {
        let (scope, via) = (self.root[key].parent, self.root[key].via);
        let others = self.node(key).incoming.iter().filter(|&&flow| Some(flow) != via);
        // Tokens tend to arrive in the order of the flows, so the last is the likeliest to be empty.
        let Some(partners) = others.rev().map(|&flow| self.root.waiting_on(scope, flow)).collect::<Option<Vec<_>>>()
        else {
            self.set_state(key, State::Join);
            return None;
        };
        self.fire_join(key, partners);
        Some(Step::Leave)
    }

    /// One token goes on for all.
    pub(super) fn fire_join(&mut self, key: TokenIx, partners: Vec<TokenIx>) {
        for partner in partners {
            self.root.remove(partner);
        }
        self.root.update(key, |token| (token.state, token.via, token.incident) = (State::Moving, None, None));
    }

    pub(super) fn report_deadlocks(&mut self) {
        let mut suspects = std::mem::take(&mut self.root.maybe_stuck);
        suspects.sort_unstable();
        suspects.dedup();
        for instance in suspects {
            if self.root.get(instance).and_then(|token| token.as_instance()).is_none_or(|found| found.hopeful > 0) {
                continue;
            }
            let mut waiting = self.root.subtree(instance);
            waiting.retain(|&key| matches!(self.root[key].state, State::Join));
            // One incident for each join, however many tokens wait there.
            waiting.sort_by_key(|&key| self.root[key].incident.is_none());
            let mut joins = HashSet::new();
            for key in waiting {
                let token = &self.root[key];
                if joins.insert((token.parent, token.node)) && token.incident.is_none() {
                    let message =
                        format!("waits for {}, which can never come", awaited(self.definition(key), self.root, key));
                    self.stop(key, Step::Enter, Failure::new(IncidentKind::Deadlock, message));
                }
            }
        }
        self.root.maybe_stuck = Vec::new();
    }
}

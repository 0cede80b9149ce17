//! Sending messages and signals, and throwing errors.

use std::time::Duration;

use tokenway_model::{NodeIx, Throw, Trigger};
use tokenway_script::{Fault, Name};

use super::triggers::event_starts;
use super::{Failure, Outcome, Run};
use crate::timer::period;
use crate::token::Step;
use crate::{Awaits, EventKind, Sent, State, TokenIx, Topic, Variables, WaitKind};

/// How long a message waits for a receiver, unless its sender says.
pub const TIME_TO_LIVE: Duration = Duration::from_secs(3600);

impl Run<'_> {
    pub(super) fn throw(&mut self, key: TokenIx, throw: &Throw) -> Outcome {
        let now = self.context.now;
        let sent = match throw {
            Throw::Error(code) => return self.throw_error(key, code, true),
            Throw::Signal { name, input } => {
                Sent { topic: Topic::Signal(name.clone()), values: self.evaluate_all(key, input)?, expires: now }
            }
            Throw::Message { name, key: message_key, input, ttl } => Sent {
                topic: Topic::Message(name.clone(), self.message_key(key, message_key.as_ref())?),
                values: self.evaluate_all(key, input)?,
                expires: match ttl {
                    Some(ttl) => period("ttl", &self.fill_in(key, ttl)?)?.after(now),
                    None => now.saturating_add(TIME_TO_LIVE),
                },
            },
        };
        self.record(key, EventKind::NodeCompleted, None);
        if let Topic::Signal(name) = &sent.topic {
            self.signal_within(name, &sent.values);
        }
        self.effects.sent.push(sent);
        // The signal may have interrupted the thrower's own scope.
        Ok(self.root.get(key).map(|_| Step::Leave))
    }

    fn signal_within(&mut self, name: &Name, values: &Variables) {
        let hears = |key: &TokenIx| {
            self.root[*key].armed().is_some_and(|armed| matches!(&armed.awaits, Awaits::Signal(found) if found == name))
        };
        for key in self.root.waits(WaitKind::Signal, None).filter(hears).collect::<Vec<_>>() {
            if self.root.get(key).is_some() {
                self.fire(key, values.clone());
            }
        }
    }

    /// Hands an error to the nearest catcher, which removes the thrower. An error end has `completed` by throwing.
    pub fn throw_error(&mut self, key: TokenIx, code: &str, completed: bool) -> Outcome {
        let (owner, node) = self.catcher(key, code).ok_or_else(|| Failure::from(Fault::Raised(code.to_owned())))?;
        if completed {
            self.record(key, EventKind::NodeCompleted, None);
            self.root.remove(key);
        }
        self.occur(owner, node, Vec::new());
        Ok(None)
    }

    fn catcher(&self, thrower: TokenIx, code: &str) -> Option<(TokenIx, NodeIx)> {
        let mut below: Option<NodeIx> = None;
        self.root.lineage(thrower).find_map(|(key, token)| {
            let definition = &self.context.catalog[token.definition];
            let best = |nodes: &mut dyn Iterator<Item = NodeIx>| {
                let takers = nodes.filter_map(|node| match &definition[node].event()?.trigger {
                    Trigger::Error(taken) if taken.as_deref().is_none_or(|taken| taken == code) => {
                        Some((taken.is_none(), node))
                    }
                    _ => None,
                });
                takers.min().map(|(_, node)| node)
            };
            let is_instance = token.as_instance().is_some();
            let scope = (is_instance || matches!(token.state, State::Scope))
                .then(|| definition.scope((!is_instance).then_some(token.node)));
            let from = below.replace(token.node);
            let scope = scope.filter(|_| from.is_some_and(|from| !definition.takes_over(from)));
            let has_boundaries = !is_instance && token.index.is_none();
            let inside = scope.and_then(|scope| best(&mut event_starts(definition, scope)));
            let on_boundary = || best(&mut definition[token.node].activity.boundaries.iter().copied());
            inside.or_else(|| has_boundaries.then(on_boundary).flatten()).map(|node| (key, node))
        })
    }
}

//! Sending messages and signals, and throwing errors.

use std::time::Duration;

use tokenway_model::{Definition, Dialect, NodeIx, Throw};
use tokenway_script::{Fault, Name, Value, Values};

use super::triggers::event_starts;
use super::{Failure, Outcome, Run};
use crate::timer::period;
use crate::token::Step;
use crate::{Awaits, Sent, TokenIx, Topic, Variables, WaitKind, find, size};

/// How long a message waits for a receiver, unless its sender says.
pub const TIME_TO_LIVE: Duration = Duration::from_secs(3600);

impl Run<'_> {
    pub(super) fn throw(&mut self, ix: TokenIx, throw: &Throw) -> Outcome {
        let now = self.context.now;
        let sent = match throw {
            Throw::Error(code) => return self.end_with_error(ix, code),
            Throw::Escalation(code) => return self.escalate(ix, code),
            Throw::Compensate(target) => return self.compensate(ix, *target),
            Throw::Cancel => return self.cancel_transaction(ix),
            Throw::Signal { name, input } => {
                Sent { topic: Topic::Signal(name.clone()), values: self.evaluate_all(ix, input)?, expires: now }
            }
            Throw::Message { name, key, input, ttl } => Sent {
                topic: Topic::Message(name.clone(), self.message_key(ix, key.as_ref())?),
                values: self.evaluate_all(ix, input)?,
                expires: match ttl {
                    Some(ttl) => period("ttl", &self.evaluate_template(ix, ttl)?)?.after(now),
                    None => now.saturating_add(TIME_TO_LIVE),
                },
            },
        };
        let note = self.note(ix, &[])?;
        self.record_completion(ix, note);
        let bytes = size::of_variables(&sent.values);
        self.effect_bytes += bytes;
        if let Topic::Message(name, key) = &sent.topic {
            self.effect_bytes += size::of_name(name) + size::of_name(key);
        }
        if let Topic::Signal(name) = &sent.topic {
            self.effect_bytes += size::of_name(name);
            self.signal_within(name, &sent.values, bytes);
        }
        self.effects.sent.push(sent);
        // The signal may have interrupted the thrower's own scope.
        if self.root.get(ix).is_none() {
            return Ok(None);
        }
        Ok(Some(Step::Leave))
    }

    /// The thrower's own root gets a signal at once.
    fn signal_within(&mut self, name: &Name, values: &Variables, bytes: usize) {
        let mut receivers = Vec::new();
        for ix in self.root.waits(WaitKind::Signal, None) {
            if let Some(armed) = self.root[ix].armed()
                && let Awaits::Signal(awaited) = &armed.awaits
                && awaited == name
            {
                receivers.push(ix);
            }
        }
        for ix in receivers {
            // One receiver may have interrupted another.
            if self.root.get(ix).is_some() {
                self.fire(ix, values, bytes);
            }
        }
    }

    /// Hands an error to the nearest catcher, which cancels the thrower.
    pub fn throw_error(&mut self, ix: TokenIx, code: &str, message: Option<&str>) -> Outcome {
        let (owner, node) = self.catcher(ix, code)?;
        self.return_early(ix, owner)?;
        self.handle_event(owner, node, self.error_values(owner, node, code, message));
        Ok(None)
    }

    fn error_values(&self, owner: TokenIx, catcher: NodeIx, code: &str, message: Option<&str>) -> Variables {
        let mut error = Values::new();
        error.insert("code".to_owned(), code.into());
        error.insert("message".to_owned(), message.map_or(Value::Null, Value::from));
        self.caught_values(owner, catcher, "error", error)
    }

    /// The `error` or `escalation` that a catcher's `output` reads, unless the file has a variable of that name.
    pub(super) fn caught_values(&self, owner: TokenIx, catcher: NodeIx, name: &str, caught: Values) -> Variables {
        let definition = self.definition(owner);
        let catcher = &definition[catcher];
        let scope = if catcher.kind.host().is_some() { self.root[owner].parent } else { owner };
        let is_declared = self.root.lookup(scope, name).is_some()
            || find(&definition.scope(catcher.parent).variables, name).is_some();
        if definition.dialect.map_or(is_declared, Dialect::hides_what_is_caught) || catcher.output().is_none() {
            return Vec::new();
        }
        vec![(name.into(), caught.into())]
    }

    /// An error end is not cancelled: by throwing, it has completed.
    fn end_with_error(&mut self, ix: TokenIx, code: &str) -> Outcome {
        let (owner, node) = self.catcher(ix, code)?;
        let note = self.note(ix, &[])?;
        self.return_early(ix, owner)?;
        self.record_completion(ix, note);
        self.root.remove(ix);
        self.handle_event(owner, node, self.error_values(owner, node, code, None));
        Ok(None)
    }

    /// The start or boundary event that takes an error, and the token that it belongs to.
    fn catcher(&self, thrower: TokenIx, code: &str) -> Result<(TokenIx, NodeIx), Failure> {
        let mut came_from = None;
        for (ix, token) in self.root.lineage(thrower) {
            // A compensation handler that fails stops the undoing, until it is retried.
            if token.as_record().is_some() {
                break;
            }
            let definition = self.definition(ix);
            if let Some(scope) = token.scope(definition)
                && came_from.is_some_and(|node| !definition.takes_over(node))
                && let Some(start) = best_catcher(definition, event_starts(definition, scope), code)
            {
                return Ok((ix, start));
            }
            if let Some(boundary) = best_catcher(definition, token.boundaries(definition).iter().copied(), code) {
                return Ok((ix, boundary));
            }
            came_from = Some(token.node);
        }
        Err(Fault::Raised(code.to_owned()).into())
    }
}

/// The first that names the code, or else the first that takes any.
fn best_catcher(definition: &Definition, nodes: impl Iterator<Item = NodeIx>, code: &str) -> Option<NodeIx> {
    let mut takes_any = None;
    for node in nodes {
        let Some(event) = definition[node].event() else { continue };
        if !event.trigger.catches(code) {
            continue;
        }
        if event.trigger.error_code().is_some() {
            return Some(node);
        }
        takes_any = takes_any.or(Some(node));
    }
    takes_any
}

//! Finds joins that wait for what can never come.
//!
//! An instance is examined only when none of its tokens can advance and its joins have changed. All that it holds then
//! are tokens at joins, the scopes and loops around them, and triggers. Where in doubt, a trigger counts as a way out.

use std::collections::HashSet;

use tokenway_model::{Ending, FlowIx, Join, Node, NodeIx, Trigger};

use super::triggers::event_starts;
use super::{Failure, Run, awaited};
use crate::state::Standing;
use crate::token::Step;
use crate::{Awaits, IncidentKind, Token, TokenIx};

/// What one more token on a flow could do at the node that the flow leads to.
enum Arrival {
    Waits,
    Passes,
    /// It fires a join at which a token is stuck.
    FreesOthers,
}

impl<'a> Run<'a> {
    pub(super) fn report_deadlocks(&mut self) {
        let mut suspects = std::mem::take(&mut self.root.maybe_stuck);
        suspects.sort_unstable();
        suspects.dedup();
        for ix in suspects {
            let Some(instance) = self.root.get(ix).and_then(Token::as_instance) else { continue };
            if instance.advancing > 0 {
                continue;
            }
            if !self.has_way_out(ix) {
                self.raise_deadlocks(ix);
            }
            self.root.set_joins_changed(ix, false);
        }
        self.root.maybe_stuck = Vec::new();
    }

    /// Has an instance examined at the end of the command, although no token has come to a join.
    pub(super) fn suspect_deadlock(&mut self, instance: TokenIx) {
        self.root.set_joins_changed(instance, true);
        self.root.maybe_stuck.push(instance);
    }

    /// One incident for each join, however many tokens wait there.
    fn raise_deadlocks(&mut self, instance: TokenIx) {
        let mut waiting = self.root.subtree(instance);
        waiting.retain(|&ix| self.root[ix].state.standing() == Standing::Joining);
        // Those that have an incident already come first, and stand for their joins.
        waiting.sort_by_key(|&ix| self.root[ix].incident.is_none());
        let mut joins = HashSet::new();
        for ix in waiting {
            let token = &self.root[ix];
            if joins.insert((token.parent, token.node)) && token.incident.is_none() {
                let message =
                    format!("waits for {}, which can never come", awaited(self.definition(ix), self.root, ix));
                self.raise_incident(ix, Step::Enter, Failure::new(IncidentKind::Deadlock, message));
            }
        }
    }

    /// Whether some trigger could move or remove a stuck token. It looks no further than the first that could.
    fn has_way_out(&self, instance: TokenIx) -> bool {
        if self.triggers_could_free(instance) {
            return true;
        }
        let mut levels = vec![self.root.held_outside_joins(instance)];
        while let Some(level) = levels.last_mut() {
            match level.next() {
                Some(ix) if self.triggers_could_free(ix) => return true,
                Some(ix) => levels.push(self.root.held_outside_joins(ix)),
                None => {
                    levels.pop();
                }
            }
        }
        false
    }

    /// Whether a trigger could interrupt this token, or start a run inside it that frees a stuck token.
    ///
    /// A timer that runs out counts too. It hides nothing, since the joins are examined again after its last firing.
    fn triggers_could_free(&self, ix: TokenIx) -> bool {
        let mut entries = Vec::new();
        for trigger in self.root.triggers(ix) {
            let event = self.node(trigger);
            if event.interrupts() || runs_out(&self.root[trigger]) {
                return true;
            }
            if event.kind.host().is_none() {
                // The start of an event subprocess.
                entries.extend(event.parent);
            }
        }
        if self.root[ix].scope(self.definition(ix)).is_none() {
            return false;
        }
        // A boundary event's token appears beside its activity.
        for activity in self.root.held_outside_joins(ix) {
            for trigger in self.root.triggers(activity) {
                if self.node(trigger).kind.host().is_some() {
                    entries.push(self.root[trigger].node);
                }
            }
        }
        !entries.is_empty() && self.paths_could_free(ix, entries)
    }

    /// Follows every path from these nodes of a scope, whatever its conditions.
    fn paths_could_free(&self, scope: TokenIx, mut pending: Vec<NodeIx>) -> bool {
        let definition = self.definition(scope);
        let handlers = self.error_handlers(scope);
        let mut visited = HashSet::new();
        let mut fed = HashSet::new();
        while let Some(ix) = pending.pop() {
            if !visited.insert(ix) {
                continue;
            }
            let node = &definition[ix];
            if matches!(node.kind.ending(), Some(Ending::Terminate | Ending::Cancel))
                || self.could_throw_to(scope, node, &handlers)
            {
                return true;
            }
            pending.extend(&node.activity.boundaries);
            for &flow in &node.outgoing {
                fed.insert(flow);
                match self.arrival(scope, flow, &fed) {
                    Arrival::Waits => {}
                    Arrival::Passes => pending.push(definition[flow].to),
                    Arrival::FreesOthers => return true,
                }
            }
        }
        false
    }

    /// `fed` are the flows that could get a token so far.
    fn arrival(&self, scope: TokenIx, flow: FlowIx, fed: &HashSet<FlowIx>) -> Arrival {
        let definition = self.definition(scope);
        let node = &definition[definition[flow].to];
        let is_filled = |flow: &FlowIx| self.root.waiting_on(scope, *flow).is_some();
        let could_fire = match node.join() {
            None => return Arrival::Passes,
            Some(Join::Parallel) => node.incoming.iter().all(|flow| fed.contains(flow) || is_filled(flow)),
            Some(Join::Inclusive) => !is_filled(&flow),
        };
        if !could_fire {
            Arrival::Waits
        } else if node.incoming.iter().any(is_filled) {
            Arrival::FreesOthers
        } else {
            Arrival::Passes
        }
    }

    /// The triggers that catch errors and escalations from inside a scope. Each could cancel the scope's tokens.
    fn error_handlers(&self, scope: TokenIx) -> Vec<&'a Trigger> {
        let mut handlers = Vec::new();
        for (ix, token) in self.root.lineage(scope) {
            let definition = self.definition(ix);
            let mut nodes = token.boundaries(definition).to_vec();
            if let Some(scope) = token.scope(definition) {
                nodes.extend(event_starts(definition, scope));
            }
            for node in nodes {
                if let Some(event) = definition[node].event()
                    && (event.trigger.catches_errors() || definition[node].catches_escalations())
                {
                    handlers.push(&event.trigger);
                }
            }
        }
        handlers
    }

    /// Whether a node, or one inside it, could throw an error that one of these catches.
    fn could_throw_to(&self, scope: TokenIx, node: &'a Node, handlers: &[&Trigger]) -> bool {
        if handlers.is_empty() {
            return false;
        }
        let definition = self.definition(scope);
        let mut pending = vec![node];
        while let Some(node) = pending.pop() {
            if node.kind.may_raise() && (node.kind.called().is_some() || handlers.iter().any(|it| it.catches_errors()))
            {
                return true;
            }
            if node.kind.thrown_escalation().is_some() && handlers.iter().any(|it| !it.catches_errors()) {
                return true;
            }
            if let Some(code) = node.kind.thrown_error()
                && handlers.iter().any(|handler| handler.catches(code))
            {
                return true;
            }
            if let Some(inside) = node.kind.inside() {
                pending.extend(inside.nodes.iter().map(|&inner| &definition[inner]));
            }
        }
        false
    }
}

fn runs_out(trigger: &Token) -> bool {
    let Some(armed) = trigger.armed() else { return false };
    match &armed.awaits {
        Awaits::Timer(timer) => timer.runs_out(),
        Awaits::Message(..) | Awaits::Signal(_) | Awaits::Action | Awaits::Condition { .. } => false,
    }
}

//! One mechanism for catch nodes, event gateways, boundary events and event subprocesses.
//!
//! An armed trigger is a child of the token that it would move or interrupt, so it is gone when that token is.

use tokenway_model::{Definition, NodeIx, NodeKind, Scope, Template, Trigger};
use tokenway_script::{Fault, Name};

use super::{Failure, Outcome, Run};
use crate::token::Step;
use crate::{Armed, Awaits, Detail, EventKind, IncidentKind, State, Timer, Token, TokenIx, Variables, find};

/// The start nodes of a scope's event subprocesses.
pub(super) fn event_starts<'a>(definition: &'a Definition, scope: &'a Scope) -> impl Iterator<Item = NodeIx> + 'a {
    scope.event_subprocesses.iter().flat_map(|&inner| definition.scope(Some(inner)).triggered_starts.iter().copied())
}

impl Run<'_> {
    /// Arms all of these nodes' triggers on a token, or none. Errors need no arming: they are looked up when thrown.
    pub(super) fn arm(&mut self, owner: TokenIx, nodes: impl Iterator<Item = NodeIx>) -> Result<(), Failure> {
        let (definition, mut triggers) = (self.definition(owner), Vec::new());
        for node in nodes {
            let Some(event) = definition[node].event() else { continue };
            let awaits =
                self.awaits(owner, &event.trigger).map_err(|fault| Failure::from(fault).at(&definition[node].id))?;
            triggers.extend(awaits.map(|awaits| (node, awaits)));
        }
        triggers.into_iter().for_each(|(node, awaits)| self.add_trigger(owner, node, awaits));
        Ok(())
    }

    fn awaits(&self, owner: TokenIx, trigger: &Trigger) -> Result<Option<Awaits>, Fault> {
        Ok(match trigger {
            Trigger::Message { name, key } => {
                Some(Awaits::Message(name.clone(), self.message_key(owner, key.as_ref())?))
            }
            Trigger::Signal(name) => Some(Awaits::Signal(name.clone())),
            _ => Timer::set(trigger, self.context.now, &|template| self.fill_in(owner, template))?.map(Awaits::Timer),
        })
    }

    pub(super) fn message_key(&self, key: TokenIx, template: Option<&Template>) -> Result<Name, Fault> {
        match template.map(|template| self.fill_in(key, template)).transpose()? {
            Some(value) if value.is_null() => Err(Fault::Failed("the message's `key` is null".to_owned())),
            value => Ok(value.unwrap_or_default().to_string().into()),
        }
    }

    fn add_trigger(&mut self, owner: TokenIx, node: NodeIx, awaits: Awaits) {
        let state = State::Armed(Box::new(Armed { id: (self.context.new_id)(), awaits }));
        self.root.insert(Token { state, ..self.token_in(owner, node) });
    }

    /// Removes a token's triggers, or only those of its event subprocesses.
    pub(super) fn disarm(&mut self, owner: TokenIx, keep_boundaries: bool) {
        if self.root[owner].armed == 0 {
            return;
        }
        for key in self.root.triggers(owner).collect::<Vec<_>>() {
            if !(keep_boundaries && matches!(self.node(key).kind, NodeKind::Boundary { .. })) {
                self.root.remove(key);
            }
        }
    }

    /// Waits at a catch node, or at an event gateway for the catch nodes behind it.
    pub(super) fn await_event(&mut self, key: TokenIx) -> Outcome {
        let (definition, node) = (self.definition(key), self.node(key));
        match node.kind {
            NodeKind::EventGateway => self.arm(key, node.outgoing.iter().map(|&flow| definition[flow].to))?,
            _ => self.arm(key, std::iter::once(self.root[key].node))?,
        }
        if self.root[key].armed == 0 {
            return Err(Failure::new(IncidentKind::Deadlock, "waits for an event that can never come"));
        }
        self.set_state(key, State::Awaiting);
        Ok(None)
    }

    /// The start node does this, so that a failure has a token to stop, and keys see what the start has written.
    pub(super) fn arm_event_subprocesses(&mut self, key: TokenIx) -> Outcome {
        let definition = self.definition(key);
        self.arm(self.root[key].parent, event_starts(definition, definition.scope(self.node(key).parent)))?;
        Ok(Some(Step::Leave))
    }

    pub fn fire(&mut self, trigger: TokenIx, values: Variables) {
        let Token { parent: owner, node, state: State::Armed(armed), .. } = &self.root[trigger] else { return };
        let (owner, node) = (*owner, *node);
        match &armed.awaits {
            // A subscription stays as it is until its owner moves on, so it keeps the time since which it has waited.
            Awaits::Message(..) | Awaits::Signal(_) => {}
            // A timer that repeats gets a new id, so that two engines cannot both fire it for the same time.
            Awaits::Timer(timer) => {
                let next = timer.next(self.context.now);
                self.root.remove(trigger);
                if let Some(next) = next {
                    self.add_trigger(owner, node, Awaits::Timer(next));
                }
            }
        }
        self.occur(owner, node, values);
    }

    /// The event of this node has happened to the token that owns it.
    pub(super) fn occur(&mut self, owner: TokenIx, ix: NodeIx, values: Variables) {
        let node = &self.definition(owner)[ix];
        let (interrupts, state) = (node.interrupts(), State::Received(values.into()));
        match (&node.kind, node.parent) {
            (NodeKind::Boundary { .. }, _) => {
                let scope = self.root[owner].parent;
                if interrupts {
                    self.cancel(owner);
                }
                self.launch(Token { state, ..self.token_in(scope, ix) }, Step::Receive);
            }
            (NodeKind::Start { .. }, Some(subprocess)) => {
                if interrupts {
                    self.cancel_held(owner);
                    self.disarm(owner, true);
                }
                self.launch(Token { state, ..self.token_in(owner, subprocess) }, Step::Begin);
            }
            _ => {
                self.disarm(owner, false);
                self.pass_event_gateway(owner, ix);
                self.set_state(owner, state);
                self.queue.push_back((owner, Step::Receive));
            }
        }
    }

    fn pass_event_gateway(&mut self, key: TokenIx, to: NodeIx) {
        let (definition, node) = (self.definition(key), self.node(key));
        if matches!(node.kind, NodeKind::EventGateway) {
            let flow = node.outgoing.iter().map(|&flow| &definition[flow]).find(|flow| flow.to == to);
            self.record(key, EventKind::NodeCompleted, None);
            self.record_with(
                key,
                EventKind::FlowTaken,
                Detail { flow: flow.map(|flow| flow.id.clone()), ..Detail::default() },
            );
            self.root.edit(key).node = to;
        }
    }

    /// Takes in the values of a message, signal or job.
    pub(super) fn receive(&mut self, key: TokenIx) -> Outcome {
        let (definition, node) = (self.definition(key), self.node(key));
        let State::Received(values) = self.set_state(key, State::Moving) else { return Ok(Some(Step::Finish)) };
        if !values.is_empty() {
            self.submitted.get_or_insert_default().values = values.to_vec();
        }
        let (token, is_mapped) = (&self.root[key], node.output().is_some());
        let (around, instance) = (token.parent, token.instance);
        let collects = node.activity.each.as_ref().is_some_and(|each| each.collect.is_some());
        let (mut outer, mut local, mut refused) = (Vec::new(), Vec::new(), Vec::new());
        for (name, value) in values.iter() {
            let owner = self.root.lookup(around, name).map(|(owner, _)| owner);
            let is_role = owner == Some(instance) && definition.role(name).is_some();
            let goes_out = !is_mapped && (owner.is_some() || !definition.strict);
            let stays = is_mapped || collects || find(&token.variables, name).is_some();
            if (goes_out && is_role) || !(goes_out || stays) {
                refused.push(name);
            }
            outer.extend(goes_out.then_some((name, value)));
            local.extend(stays.then_some((name, value)));
        }
        if !refused.is_empty() {
            let named: Vec<&str> = refused.iter().take(8).map(|name| &***name).collect();
            let message = format!(
                "received values for what is a role or is not declared: {}; a retry leaves them out",
                named.join(", ")
            );
            let refused: std::collections::HashSet<_> = refused.into_iter().collect();
            self.set_state(
                key,
                State::Received(values.iter().filter(|(name, _)| !refused.contains(name)).cloned().collect()),
            );
            return Err(Failure::new(IncidentKind::Values, message));
        }
        outer.into_iter().for_each(|(name, value)| self.root.write(around, name, value.clone()));
        local.into_iter().for_each(|(name, value)| self.root.declare(key, name, value.clone()));
        Ok(Some(Step::Finish))
    }
}

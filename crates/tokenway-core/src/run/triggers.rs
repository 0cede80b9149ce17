//! One mechanism for catch nodes, event gateways, boundary events and event subprocesses.
//!
//! An armed trigger is a child of the token that it would move or interrupt, so it is gone when that token is.

use tokenway_model::{Definition, NodeIx, Position, Scope, Split, Template, Trigger};
use tokenway_script::{Fault, Name};

use super::{Failure, Outcome, Run};
use crate::actions::action_holder;
use crate::token::Step;
use crate::{Armed, Awaits, Detail, EventKind, IncidentKind, State, Timer, Token, TokenIx, Variables, size};

/// The start nodes of a scope's event subprocesses.
pub(super) fn event_starts<'a>(definition: &'a Definition, scope: &'a Scope) -> impl Iterator<Item = NodeIx> + 'a {
    scope.event_subprocesses.iter().flat_map(|&inner| definition.scope(Some(inner)).triggered_starts.iter().copied())
}

impl Run<'_> {
    /// Arms all of these nodes' triggers on a token, or none. What is thrown inside needs no arming: its catcher is looked up.
    pub(super) fn arm(&mut self, owner: TokenIx, nodes: impl Iterator<Item = NodeIx>) -> Result<(), Failure> {
        let definition = self.definition(owner);
        let mut triggers = Vec::new();
        let mut added = 0;
        for node in nodes {
            let Some(event) = definition[node].event() else { continue };
            match self.awaits(owner, &event.trigger) {
                Ok(Some(awaits)) => {
                    added += size::TOKEN + size::of_awaits(&awaits);
                    self.check_room(added, 0)?;
                    triggers.push((node, awaits));
                    triggers.extend(self.by_business_key(owner, &event.trigger).map(|awaits| (node, awaits)));
                }
                Ok(None) => {}
                Err(fault) => return Err(Failure::from(fault).at(&definition[node].id)),
            }
        }
        for (node, awaits) in triggers {
            self.add_trigger(owner, node, awaits);
        }
        Ok(())
    }

    pub(super) fn awaits(&self, owner: TokenIx, trigger: &Trigger) -> Result<Option<Awaits>, Fault> {
        Ok(match trigger {
            Trigger::Message { name, key } => {
                Some(Awaits::Message(name.clone(), self.message_key(owner, key.as_ref())?))
            }
            Trigger::Signal(name) => Some(Awaits::Signal(name.clone())),
            Trigger::After(_) | Trigger::At(_) | Trigger::Every(_) => {
                let evaluate = |template: &Template| self.evaluate_template(owner, template);
                let timer = Timer::set(trigger, self.context.now, &self.setting.calendar(), &evaluate)?;
                timer.map(|mut timer| {
                    timer.chain = self.timer_chain.filter(|_| timer.due <= self.context.now);
                    Awaits::Timer(timer)
                })
            }
            Trigger::Action { .. } => Some(Awaits::Action),
            Trigger::Condition(_) => Some(Awaits::Condition { is_true: false }),
            Trigger::Error(_) | Trigger::Escalation(_) | Trigger::Cancel | Trigger::Compensation => None,
            Trigger::Placeholder => None,
        })
    }

    pub(super) fn message_key(&self, ix: TokenIx, template: Option<&Template>) -> Result<Name, Fault> {
        let Some(template) = template else { return Ok("".into()) };
        let value = self.evaluate_template(ix, template)?;
        if value.is_null() {
            return Err(Fault::Failed("the message's `key` is null".to_owned()));
        }
        Ok(value.to_string().into())
    }

    pub(super) fn add_trigger(&mut self, owner: TokenIx, node: NodeIx, awaits: Awaits) {
        self.effect_bytes += size::TOKEN + size::of_awaits(&awaits);
        let state = State::Armed(Box::new(Armed { id: (self.context.new_id)(), awaits }));
        let trigger = self.root.insert(Token { state, ..self.new_token_in(owner, node) });
        self.root.watch_condition(self.definition(trigger), trigger, true);
        if self.node(trigger).action().is_some()
            && let Some(user) = action_holder(self.context, self.root, trigger)
        {
            self.add_participant(trigger, &user);
        }
    }

    /// Removes all of a token's triggers.
    pub(super) fn disarm(&mut self, owner: TokenIx) {
        while self.root[owner].armed > 0 {
            let Some(trigger) = self.root.triggers(owner).next() else { return };
            self.root.remove(trigger);
        }
    }

    /// Leaves only the boundary events of a scope's token.
    pub(super) fn disarm_event_subprocesses(&mut self, owner: TokenIx) {
        if self.root[owner].armed == 0 {
            return;
        }
        for trigger in self.root.triggers(owner).collect::<Vec<_>>() {
            if self.node(trigger).kind.host().is_none() {
                self.root.remove(trigger);
            }
        }
    }

    /// Whether a scope's event subprocesses are armed: its start is done, and neither one of them nor a cancel end has taken it over.
    pub(super) fn is_listening(&self, scope: TokenIx) -> bool {
        let definition = self.definition(scope);
        !self.is_being_cancelled(scope)
            && !self.root.held_outside_joins(scope).any(|ix| {
                let token = &self.root[ix];
                let is_start = definition[token.node].kind.position() == Some(Position::Start);
                definition.takes_over(token.node) || (is_start && token.stopped_at() != Some(Step::Leave))
            })
    }

    /// Waits at an event gateway for the catch nodes behind it.
    pub(super) fn await_first_event(&mut self, ix: TokenIx) -> Outcome {
        let definition = self.definition(ix);
        self.await_events(ix, self.node(ix).outgoing.iter().map(|&flow| definition[flow].to))
    }

    pub(super) fn await_events(&mut self, ix: TokenIx, nodes: impl Iterator<Item = NodeIx>) -> Outcome {
        self.arm(ix, nodes)?;
        if self.root[ix].armed == 0 {
            return Err(Failure::new(IncidentKind::Deadlock, "waits for an event that can never come"));
        }
        self.set_state(ix, State::Awaiting);
        Ok(None)
    }

    /// The start node does this, so that a failure has a token to stop, and keys see what the start has written.
    pub(super) fn arm_event_subprocesses(&mut self, ix: TokenIx) -> Outcome {
        let definition = self.definition(ix);
        self.arm(self.root[ix].parent, event_starts(definition, definition.scope(self.node(ix).parent)))?;
        Ok(Some(Step::Leave))
    }

    /// `bytes` is the size of the values, which are measured once for all their receivers.
    pub fn fire(&mut self, trigger: TokenIx, values: &Variables, bytes: usize) {
        let Token { parent: owner, node, state: State::Armed(armed), .. } = &self.root[trigger] else { return };
        let (owner, node) = (*owner, *node);
        match &armed.awaits {
            // A subscription stays as it is until its owner moves on, so it keeps the time since which it has waited.
            Awaits::Message(..) | Awaits::Signal(_) | Awaits::Action | Awaits::Condition { .. } => {}
            // A timer that repeats gets a new id, so that two engines cannot both fire it for the same time.
            Awaits::Timer(timer) => {
                self.timer_chain = Some(timer.chain.unwrap_or(0).saturating_add(1));
                let next = timer.next(self.context.now, &self.setting.calendar());
                self.root.remove(trigger);
                match next {
                    Some(next) => self.add_trigger(owner, node, Awaits::Timer(next)),
                    // It may have been a join's last way out.
                    None => self.root.set_joins_changed(self.root[owner].instance, true),
                }
            }
        }
        if self.can_keep(bytes, 0) {
            self.handle_event(owner, node, values.clone());
            return;
        }
        self.handle_event(owner, node, Vec::new());
        if let Some((receiver, step)) = self.queue.pop_back() {
            let message =
                format!("{}; the values that came were not kept, and a retry can give them", self.too_large());
            self.raise_incident(receiver, step, Failure::new(IncidentKind::Limit, message));
        }
    }

    /// Fires an action. Its receiver runs at once, so that the history names the user at its node and at no other.
    pub fn fire_action(&mut self, trigger: TokenIx, values: Variables, user: Option<Name>) {
        let Token { parent: owner, node, .. } = self.root[trigger];
        self.handle_event(owner, node, values);
        self.submitted = Some(Box::new(Detail { user, ..Detail::default() }));
        while self.submitted.is_some()
            && let Some((receiver, step)) = self.queue.pop_back()
        {
            self.advance(receiver, step);
        }
    }

    /// The event of this node has happened to the token that owns it. The token that takes it goes last in the queue.
    pub(super) fn handle_event(&mut self, owner: TokenIx, event: NodeIx, values: Variables) {
        let node = &self.definition(owner)[event];
        let state = State::Received(values.into());
        match node.kind.position() {
            Some(Position::Boundary) => {
                let scope = self.root[owner].parent;
                if node.interrupts() {
                    self.cancel(owner);
                }
                self.spawn(Token { state, ..self.new_token_in(scope, event) }, Step::Receive);
            }
            Some(Position::Start) => {
                let subprocess = node.parent.expect("only the start of an event subprocess is armed on a token");
                if node.interrupts() {
                    self.cancel_held(owner);
                    self.disarm_event_subprocesses(owner);
                }
                self.spawn(Token { state, ..self.new_token_in(owner, subprocess) }, Step::Begin);
            }
            // The owner itself has been waiting for it.
            Some(Position::Intermediate | Position::End) | None => {
                self.disarm(owner);
                self.pass_event_gateway(owner, event);
                self.set_state(owner, state);
                self.queue.push_back((owner, Step::Receive));
            }
        }
    }

    fn pass_event_gateway(&mut self, ix: TokenIx, to: NodeIx) {
        let (definition, node) = (self.definition(ix), self.node(ix));
        if node.kind.split() != Split::FirstEvent {
            return;
        }
        let taken = node.outgoing.iter().find(|&&flow| definition[flow].to == to);
        let flow = taken.map(|&flow| definition[flow].id.clone());
        self.record(ix, EventKind::NodeCompleted, None);
        self.record_with(ix, EventKind::FlowTaken, Detail { flow, ..Detail::default() });
        self.root.edit(ix).node = to;
    }
}

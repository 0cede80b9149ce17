//! Timers, subscriptions and actions across a migration: those that remain are kept, and new ones are armed.

use std::collections::BTreeSet;

use tokenway_model::{Definition, NodeIx, Split, Trigger};
use tokenway_script::Fault;

use super::{Versions, if_changed};
use crate::run::Run;
use crate::run::triggers::event_starts;
use crate::token::Step;
use crate::{Awaits, Error, ErrorCode, State, Timer, Token, TokenIx};

/// The nodes whose triggers a token would have armed by now, if it had come to `node` in this version.
fn events(definition: &Definition, token: &Token, node: Option<NodeIx>, is_listening: bool) -> Vec<NodeIx> {
    let mut events = Vec::new();
    if let Some(ix) = node {
        let is_outside = matches!(token.stopped_at(), Some(Step::Enter | Step::Leave));
        if token.index.is_none() && !is_outside {
            events.extend(&definition[ix].activity.boundaries);
        }
        match token.state {
            State::Awaiting if definition[ix].kind.split() == Split::FirstEvent => {
                events.extend(definition[ix].outgoing.iter().map(|&flow| definition[flow].to));
            }
            State::Awaiting => events.push(ix),
            _ => {}
        }
    }
    if is_listening {
        events.extend(event_starts(definition, definition.scope(node)));
    }
    events
}

fn trigger_of(definition: &Definition, node: NodeIx) -> &Trigger {
    definition[node].event().map_or(&Trigger::Placeholder, |event| &event.trigger)
}

fn fires_once(trigger: &Trigger) -> bool {
    matches!(trigger, Trigger::After(_) | Trigger::At(_))
}

fn is_same_kind(old: &Trigger, new: &Trigger) -> bool {
    (fires_once(old) && fires_once(new)) || std::mem::discriminant(old) == std::mem::discriminant(new)
}

impl Run<'_> {
    /// The owner has its new place, and its triggers still have their old ones.
    pub(super) fn carry_triggers(
        &mut self,
        versions: &Versions,
        owner: TokenIx,
        was_at: Option<NodeIx>,
        is_listening: bool,
    ) -> Result<(), Error> {
        let Versions { old, new, migration } = *versions;
        let refuse = |why: String| {
            Error::new(ErrorCode::Conflict, format!("an event of version {} cannot be armed: {why}", migration.to))
        };
        let token = &self.root[owner];
        let mut wanted = events(new, token, token.at_node(), is_listening);
        let remains = |was: NodeIx| {
            versions.counterpart(was).filter(|&node| is_same_kind(trigger_of(old, was), trigger_of(new, node)))
        };
        // One of these that is not armed is a timer that has run out, and it must not fire again.
        let known: BTreeSet<NodeIx> =
            events(old, token, was_at, is_listening).into_iter().filter_map(remains).collect();

        // A node's second trigger, for the business key, finds no place here, and is made anew.
        for trigger in self.root.triggers(owner).collect::<Vec<_>>() {
            let place = remains(self.root[trigger].node).and_then(|node| wanted.iter().position(|&it| it == node));
            let Some(place) = place else {
                self.root.remove(trigger);
                continue;
            };
            let node = wanted.remove(place);
            self.carry_trigger(versions, trigger, node)
                .map_err(|fault| refuse(format!("{}: {fault}", new[node].id)))?;
        }
        for node in self.root.triggers(owner).map(|trigger| self.root[trigger].node).collect::<Vec<_>>() {
            if let Some(awaits) = self.by_business_key(owner, trigger_of(new, node)) {
                self.add_trigger(owner, node, awaits);
            }
        }
        wanted.retain(|node| !known.contains(node));
        self.arm(owner, wanted.into_iter()).map_err(|failure| refuse(failure.message))?;

        let token = &self.root[owner];
        match was_at {
            Some(was_at) if matches!(token.state, State::Awaiting) && token.armed == 0 => {
                Err(versions.refuse(was_at, "there it would wait for an event that can never come"))
            }
            _ => Ok(()),
        }
    }

    fn carry_trigger(&mut self, versions: &Versions, ix: TokenIx, node: NodeIx) -> Result<(), Fault> {
        let owner = self.root[ix].parent;
        let (old, new) = (trigger_of(versions.old, self.root[ix].node), trigger_of(versions.new, node));
        let changed =
            if fires_once(new) { None } else { if_changed(self.awaits(owner, old), self.awaits(owner, new))? };
        let Some(awaits) = changed else {
            let definition = self.root[owner].definition;
            let token = self.root.edit(ix);
            (token.definition, token.node) = (definition, node);
            // Another condition has yet to become true.
            if let (Trigger::Condition(old), Trigger::Condition(new)) = (old, new)
                && old.source() != new.source()
            {
                self.set_condition(ix, false);
            }
            self.root.watch_condition(versions.new, ix, true);
            return Ok(());
        };
        let before = self.root.remove(ix);
        match (awaits, before.armed().map(|armed| &armed.awaits)) {
            // A new rhythm begins with the firing that is due.
            (Some(Awaits::Timer(mut timer)), Some(Awaits::Timer(Timer { due, .. }))) => {
                timer.due = *due;
                self.add_trigger(owner, node, Awaits::Timer(timer));
            }
            (Some(awaits), _) => self.add_trigger(owner, node, awaits),
            (None, _) => {}
        }
        Ok(())
    }
}

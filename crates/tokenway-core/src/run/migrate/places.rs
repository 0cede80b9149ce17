//! Where a token stands in the new version, or why it has no place there.

use std::mem::discriminant;

use tokenway_model::{Definition, FlowIx, Node, NodeIx};

use super::Versions;
use crate::token::Step;
use crate::{Error, State, Token};

fn repetition(node: &Node) -> &'static str {
    match (&node.activity.each, &node.activity.repeat) {
        (Some(each), _) if each.sequential => "a sequential `each`",
        (Some(_), _) => "a parallel `each`",
        (None, Some(_)) => "a `repeat`",
        (None, None) => "no `each` or `repeat`",
    }
}

/// `None` unless it is an event subprocess.
fn interrupts_its_scope(definition: &Definition, ix: NodeIx) -> Option<bool> {
    let inside = definition[ix].kind.inside()?;
    inside.triggered_starts.first().map(|&start| definition[start].interrupts())
}

impl Versions<'_> {
    /// Its node, and the flow that it came by if that is a join's.
    pub(super) fn new_place(&self, token: &Token) -> Result<(NodeIx, Option<FlowIx>), Error> {
        let Some(ix) = self.counterpart(token.node) else {
            return Err(self.refuse(token.node, "a token is there, and that version has no such node; map it to one"));
        };
        if token.as_record().is_some() {
            return Ok((ix, None));
        }
        if let Some(why) = self.misfit(token, ix) {
            return Err(self.refuse(token.node, why));
        }
        let has_yet_to_enter = token.via.is_some() || token.stopped_at() == Some(Step::Enter);
        if self.new[ix].join().is_none() || !has_yet_to_enter {
            return Ok((ix, None));
        }
        match token.via.and_then(|via| self.flow_into_join(via, ix)) {
            Some(flow) => Ok((ix, Some(flow))),
            None => {
                let from = token.via.map(|via| format!(" from `{}`", self.old[self.old[via].from].id));
                let why = format!(
                    "a token{} waits there, and it is not clear on which of the new flows; map the node that it came from",
                    from.unwrap_or_default()
                );
                Err(self.refuse(token.node, why))
            }
        }
    }

    fn misfit(&self, token: &Token, ix: NodeIx) -> Option<String> {
        let (old, new) = (&self.old[token.node], &self.new[ix]);
        if discriminant(&old.kind) != discriminant(&new.kind)
            || interrupts_its_scope(self.old, token.node) != interrupts_its_scope(self.new, ix)
        {
            return Some(format!("there `{}` is another kind of node", new.id));
        }
        if old.parent.map(|parent| self.counterpart(parent)) != new.parent.map(Some) {
            let level = new.parent.map_or("at the top level".to_owned(), |it| format!("inside `{}`", self.new[it].id));
            return Some(format!("there `{}` is {level}, and a token cannot change its scope", new.id));
        }
        if old.activity.is_handler != new.activity.is_handler {
            return Some("it is a compensation handler in only one of the versions".to_owned());
        }
        if let State::Compensating { .. } = token.state
            && old.kind.thrown().map(discriminant) != new.kind.thrown().map(discriminant)
        {
            return Some(format!("it is undoing activities, and there `{}` does something else", new.id));
        }
        if repetition(old) != repetition(new) {
            return Some(format!("it has {}, and there it has {}", repetition(old), repetition(new)));
        }
        if token.as_loop().is_some() && old.collect().is_none() && new.collect().is_some() {
            return Some("its `each` is running, and has kept no results for the new `collect`".to_owned());
        }
        if let (State::Calling, Some(running), Some(called)) = (&token.state, old.kind.called(), new.kind.called())
            && running != called
        {
            return Some(format!("it is running `{running}`, and there it calls `{called}`"));
        }
        None
    }

    /// The same flow, or else the only new flow that the token's branch leads to: one with steps added or removed.
    fn flow_into_join(&self, via: FlowIx, join: NodeIx) -> Option<FlowIx> {
        if let Some(flow) = self.same_flow(via, join) {
            return Some(flow);
        }
        let mut last = self.old[via].from;
        // Bounded, since a chain may run in a circle.
        for _ in 0..self.old.nodes.len() {
            let (None, [only]) = (self.counterpart(last), self.old[last].incoming.as_slice()) else { break };
            last = self.old[*only].from;
            if self.old[last].outgoing.len() > 1 {
                return None;
            }
        }
        let last = self.counterpart(last)?;
        let others = self.old[self.old[via].to].incoming.iter().filter(|&&flow| flow != via);
        let mut flows = self.new[join].incoming.clone();
        for &other in others {
            let taken = self.same_flow(other, join);
            flows.retain(|&flow| Some(flow) != taken);
        }
        flows.retain(|&flow| self.new.upstream(join, &[flow]).contains(&last));
        if let [only] = flows.as_slice() { Some(*only) } else { None }
    }

    /// Several flows between the same two nodes are told apart by their order.
    fn same_flow(&self, old: FlowIx, join: NodeIx) -> Option<FlowIx> {
        let (from, to) = (self.old[old].from, self.old[old].to);
        let mut twins = self.old[from].outgoing.iter().filter(|&&flow| self.old[flow].to == to);
        let place = twins.position(|&flow| flow == old)?;
        self.new[self.counterpart(from)?].outgoing.iter().copied().filter(|&flow| self.new[flow].to == join).nth(place)
    }
}

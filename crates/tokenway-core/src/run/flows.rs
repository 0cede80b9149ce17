//! Leaving a node: which flows a token takes.

use tokenway_model::{Category, Definition, Flow, FlowIx, Node, Split};

use super::{Failure, Outcome, Run};
use crate::token::Step;
use crate::{Detail, EventKind, IncidentKind, Token, TokenIx};

/// Whether history names the flows taken from this node, because its `node_completed` does not tell.
pub fn records_flows(definition: &Definition, node: &Node) -> bool {
    node.loops() || node.kind.split() == Split::FirstEvent || has_choice(definition, node)
}

fn has_choice(definition: &Definition, node: &Node) -> bool {
    let has_conditions = node.outgoing.iter().any(|&flow| definition[flow].when.is_some());
    match node.kind.split() {
        Split::FirstTrue => has_conditions || node.outgoing.len() > 1,
        Split::All | Split::FirstEvent => has_conditions,
    }
}

impl Run<'_> {
    pub(super) fn leave(&mut self, ix: TokenIx) -> Outcome {
        let (definition, node) = (self.definition(ix), self.node(ix));
        let chosen = if has_choice(definition, node) { Some(self.choose(ix)?) } else { None };
        let flows = chosen.as_deref().unwrap_or(&node.outgoing);
        self.check_token_limit(flows.len())?;

        if node.kind.category() == Category::Gateway {
            let note = self.note(ix, &[])?;
            self.record_completion(ix, note);
        }
        if records_flows(definition, node) {
            for &flow in flows {
                let flow = Some(definition[flow].id.clone());
                self.record_with(ix, EventKind::FlowTaken, Detail { flow, ..Detail::default() });
            }
        }
        self.recheck_inclusive_joins(self.root[ix].parent, definition, node.parent);
        let Some((&first, others)) = flows.split_first() else {
            self.consume(ix);
            return Ok(None);
        };
        let token = self.root.edit(ix);
        token.node = definition[first].to;
        token.via = Some(first);
        token.since = self.context.now;
        let scope = token.parent;
        self.queue.push_back((ix, Step::Enter));
        for &flow in others {
            self.spawn(Token { via: Some(flow), ..self.new_token_in(scope, definition[flow].to) }, Step::Enter);
        }
        Ok(None)
    }

    fn choose(&self, ix: TokenIx) -> Result<Vec<FlowIx>, Failure> {
        let (definition, node) = (self.definition(ix), self.node(ix));
        let takes_one = node.kind.split() == Split::FirstTrue;
        let mut chosen = Vec::new();
        let mut any_true = false;
        for &flow in &node.outgoing {
            if self.condition_holds(ix, &definition[flow])? {
                if takes_one {
                    return Ok(vec![flow]);
                }
                any_true = true;
                chosen.push(flow);
            } else if definition[flow].when.is_none() {
                chosen.push(flow);
            }
        }
        if any_true {
            chosen.retain(|&flow| !definition[flow].default);
        }
        if chosen.is_empty() {
            let message = "no flow's condition is true, and there is no default flow";
            return Err(Failure::new(IncidentKind::NoFlow, message));
        }
        if takes_one {
            chosen.truncate(1);
        }
        Ok(chosen)
    }

    /// False if the flow has no condition.
    fn condition_holds(&self, ix: TokenIx, flow: &Flow) -> Result<bool, Failure> {
        let Some(when) = &flow.when else { return Ok(false) };
        when.test(&self.setting, &self.reader(ix)).map_err(|fault| {
            Failure::from(fault).at(&format!("the condition of the flow to {}", self.definition(ix)[flow.to].id))
        })
    }
}

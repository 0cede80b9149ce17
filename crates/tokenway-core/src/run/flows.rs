//! Leaving a node: which flows a token takes.

use tokenway_model::{Definition, FlowIx, Node, NodeKind};

use super::{Failure, Outcome, Run};
use crate::token::Step;
use crate::{Detail, EventKind, IncidentKind, Token, TokenIx};

/// Whether history names the flows taken from this node, because its `node_completed` does not tell.
pub fn records_flows(definition: &Definition, node: &Node) -> bool {
    node.loops() || matches!(node.kind, NodeKind::EventGateway) || has_choice(definition, node)
}

fn has_choice(definition: &Definition, node: &Node) -> bool {
    node.outgoing.iter().any(|&flow| definition[flow].when.is_some())
        || (matches!(node.kind, NodeKind::ExclusiveGateway) && node.outgoing.len() > 1)
}

impl Run<'_> {
    pub(super) fn leave(&mut self, key: TokenIx) -> Outcome {
        let (definition, node) = (self.definition(key), self.node(key));
        let chosen = if has_choice(definition, node) { Some(self.choose(key)?) } else { None };
        let flows = chosen.as_deref().unwrap_or(&node.outgoing);
        self.make_room(flows.len())?;

        if matches!(node.kind, NodeKind::ExclusiveGateway | NodeKind::ParallelGateway | NodeKind::InclusiveGateway) {
            self.record(key, EventKind::NodeCompleted, None);
        }
        if records_flows(definition, node) {
            for &flow in flows {
                let flow = Some(definition[flow].id.clone());
                self.record_with(key, EventKind::FlowTaken, Detail { flow, ..Detail::default() });
            }
        }
        self.stir(self.root[key].parent, definition, node.parent);
        let Some((&first, others)) = flows.split_first() else {
            self.consume(key);
            return Ok(None);
        };
        let token = self.root.edit(key);
        (token.node, token.via, token.since) = (definition[first].to, Some(first), self.context.now);
        let scope = token.parent;
        self.queue.push_back((key, Step::Enter));
        for &flow in others {
            self.launch(Token { via: Some(flow), ..self.token_in(scope, definition[flow].to) }, Step::Enter);
        }
        Ok(None)
    }

    fn choose(&self, key: TokenIx) -> Result<Vec<FlowIx>, Failure> {
        let (definition, node) = (self.definition(key), self.node(key));
        let exclusive = matches!(node.kind, NodeKind::ExclusiveGateway);
        let (mut chosen, mut any_true) = (Vec::new(), false);
        for &ix in &node.outgoing {
            let flow = &definition[ix];
            let holds = match &flow.when {
                Some(when) => when.test(&self.setting, &self.reader(key)).map_err(|fault| {
                    Failure::from(fault).at(&format!("the condition of the flow to {}", definition[flow.to].id))
                })?,
                None => false,
            };
            if holds && exclusive {
                return Ok(vec![ix]);
            }
            any_true |= holds;
            if holds || flow.when.is_none() {
                chosen.push(ix);
            }
        }
        chosen.retain(|&flow| !(any_true && definition[flow].default));
        if chosen.is_empty() {
            return Err(Failure::new(
                IncidentKind::NoFlow,
                "no flow's condition is true, and there is no default flow",
            ));
        }
        if exclusive {
            chosen.truncate(1);
        }
        Ok(chosen)
    }
}

//! Compensation and transactions: where their keys may stand, and what a handler must remember.
//!
//! `compensation: HANDLER` is short for a boundary event with `compensate: true` and a flow to the handler, so that
//! drawing, checking and export know only one form.

use std::collections::BTreeSet;

use tokenway_script::{Code, Name};

use super::Compiler;
use super::outline::{Draft, Outline};
use crate::keys::NodeType;
use crate::report::{did_you_mean, shown};
use crate::{Compensation, Flow, Node, NodeIx, Throw, Trigger};

/// The `compensate` that stands for every activity of the scope.
const ALL: &str = "*";

/// The variables that one node's own code names.
#[derive(Default, Clone)]
pub(super) struct Mentions {
    read: BTreeSet<Name>,
    assigned: BTreeSet<Name>,
}

impl Draft<'_> {
    /// Whether it is the boundary event or the start that leads to a compensation handler.
    pub fn awaits_compensation(&self) -> bool {
        matches!(self.kind, NodeType::Boundary | NodeType::Start) && self.keys.get("compensate").is_some()
    }
}

impl Outline<'_> {
    /// The boundary events and event subprocesses that say how to undo an activity. More than one is an error.
    fn compensations(&self, activity: &Draft) -> Vec<NodeIx> {
        let mut found = activity.boundaries.clone();
        found.retain(|&ix| self.draft(ix).awaits_compensation());
        for &inner in activity.inside.iter().flat_map(|&inside| &self.scopes[inside].scope.event_subprocesses) {
            if self.is_compensation_subprocess(self.draft(inner)) {
                found.push(inner);
            }
        }
        found
    }

    fn is_compensation_subprocess(&self, draft: &Draft) -> bool {
        let mut starts = draft.inside.iter().flat_map(|&inside| &self.scopes[inside].scope.triggered_starts);
        starts.any(|&start| self.draft(start).awaits_compensation())
    }
}

impl Compiler<'_> {
    /// Marks the activities that compensation events lead to.
    pub(super) fn find_handlers(&mut self, outline: &mut Outline) {
        for place in 0..outline.drafts.len() {
            let event = &outline.drafts[place];
            if !event.awaits_compensation() {
                continue;
            }
            self.mentions.resize(outline.drafts.len(), Mentions::default());
            let Some(host) = event.host else { continue };
            let next = event.keys.get("next");
            let Some(id) = next.and_then(|next| next.as_text()) else {
                if let Some(next) = next {
                    self.malformed("wrong_type", next.span, "compensation needs the id of one handler");
                }
                continue;
            };
            if let Some(&handler) = self.node_ids.get(id) {
                outline.drafts[handler.0 as usize].undoes.push(host);
            }
        }
    }

    /// Whose code is compiled next.
    pub(super) fn attribute_code_to(&mut self, node: NodeIx) {
        self.current = Some(node);
    }

    pub(super) fn note_mentions(&mut self, code: &Code) {
        let Some(mentions) = self.current.and_then(|ix| self.mentions.get_mut(ix.0 as usize)) else { return };
        for used in code.uses() {
            let names = if used.assigned { &mut mentions.assigned } else { &mut mentions.read };
            names.insert(used.name.clone());
        }
    }

    pub(super) fn compensate(&mut self, outline: &Outline, draft: &Draft) -> Option<Throw> {
        let written = draft.keys.get("compensate")?;
        let id = self.report.text(written, "`compensate`")?;
        if id == ALL {
            return Some(Throw::Compensate(None));
        }
        let Some(&target) = self.node_ids.get(id) else {
            let nearest = self.report.nearest(id, outline.drafts.iter().map(|draft| &*draft.id));
            let advice = if nearest.is_some() { did_you_mean(nearest) } else { "; `\"*\"` undoes all".to_owned() };
            self.report.error("unknown_node", written.span, format!("there is no node {}{advice}", shown(id)));
            return None;
        };
        let mut scope = draft.scope;
        while scope != outline.draft(target).scope {
            match outline.scopes[scope].subprocess.map(|ix| outline.draft(ix)) {
                Some(holder) if outline.is_event_subprocess(holder) => scope = holder.scope,
                _ => {
                    let place = outline.whereabouts(outline.draft(target).scope);
                    let message = format!("{} is {place}, and a throw undoes only what is in its own scope", shown(id));
                    self.report.error("invalid_compensation", written.span, message);
                    return None;
                }
            }
        }
        Some(Throw::Compensate(Some(target)))
    }

    /// Checks the cancel events, and gives each activity that can be undone its [`Compensation`].
    pub(super) fn link_compensation(&mut self, outline: &Outline, nodes: &mut [Node], flows: &[Flow]) {
        self.check_cancel_events(nodes);
        // A subprocess comes before its nodes, so backwards each is done before the subprocess that holds it.
        let mut holds_undoable = vec![false; self.mentions.len()];
        for place in (0..self.mentions.len()).rev() {
            self.gather_mentions(nodes, place);
        }
        for place in (0..self.mentions.len()).rev() {
            let draft = &outline.drafts[place];
            if !draft.undoes.is_empty() {
                self.check_handler(draft, &nodes[place], flows, nodes);
            }
            let is_handler = !draft.undoes.is_empty() || outline.is_compensation_subprocess(draft);
            let ways = outline.compensations(draft);
            if let Some(&second) = ways.get(1) {
                let message = format!("{} has a compensation handler already", shown(&draft.id));
                self.report.error("invalid_compensation", outline.draft(second).span, message);
            }
            if !is_handler && (!ways.is_empty() || holds_undoable[place]) {
                nodes[place].activity.compensation =
                    Some(Box::new(self.compensation(place, ways.first(), nodes, flows)));
                if let Some(parent) = nodes[place].parent {
                    holds_undoable[parent.0 as usize] = true;
                }
            }
            nodes[place].activity.is_handler = is_handler;
        }
    }

    /// Adds what a node writes by other means than code, and passes all on to the subprocess around it.
    fn gather_mentions(&mut self, nodes: &[Node], place: usize) {
        let (node, own) = (&nodes[place], &mut self.mentions[place]);
        own.assigned.extend(node.output().into_iter().flatten().chain(node.collect()).map(|(name, _)| name.clone()));
        own.assigned.extend(node.form().iter().flat_map(|form| &form.fields).map(|field| field.name.clone()));
        // A condition waits for others to write.
        if let Some(condition) = node.condition() {
            own.assigned.extend(condition.uses().iter().map(|used| used.name.clone()));
        }
        if let Some(parent) = node.parent {
            let Mentions { read, assigned } = own.clone();
            self.mentions[parent.0 as usize].read.extend(read);
            self.mentions[parent.0 as usize].assigned.extend(assigned);
        }
    }

    fn compensation(&self, place: usize, entry: Option<&NodeIx>, nodes: &[Node], flows: &[Flow]) -> Compensation {
        let Some(&entry) = entry else { return Compensation::default() };
        let handler = match nodes[entry.0 as usize].outgoing.first() {
            Some(flow) => flows[flow.0 as usize].to,
            None => entry,
        };
        let Mentions { read, assigned } = &self.mentions[handler.0 as usize];
        // Who holds a role, or is barred from it, is never a matter of the past.
        let is_about_people =
            |name: &Name| self.roles.declared.iter().any(|role| role.id == *name || role.except.contains(name));
        // A loop writes its results only after its items have completed.
        let around = std::iter::successors(Some(&nodes[place]), |node| Some(&nodes[node.parent?.0 as usize]));
        let collected: Vec<&Name> = around.filter_map(|node| Some(&node.collect()?.0)).collect();
        // Other engines keep only the activity's own variables.
        let has_past = |name: &&Name| self.dialect.is_none() && !is_about_people(name) && !collected.contains(name);
        let remembered = read.difference(assigned).filter(has_past).cloned().collect();
        let input = &nodes[handler.0 as usize].activity.input;
        let is_in_input = |name: &&Name| input.iter().flat_map(|(_, code)| code.uses()).any(|used| used.name == **name);
        let for_input = assigned.iter().filter(has_past).filter(is_in_input).cloned().collect();
        Compensation {
            entry: Some(entry),
            is_replaced: nodes[entry.0 as usize].kind.host().is_some(),
            remembered,
            for_input,
            written: assigned.iter().cloned().collect(),
        }
    }

    fn check_handler(&mut self, draft: &Draft, node: &Node, flows: &[Flow], nodes: &[Node]) {
        let source = |flow: &crate::FlowIx| &nodes[flows[flow.0 as usize].from.0 as usize];
        let fault = if !draft.is_activity() {
            "must be a task, a subprocess or a call"
        } else if !node.outgoing.is_empty() || !node.incoming.iter().all(|flow| source(flow).awaits_compensation()) {
            "stands outside the flow, with no `next` and nothing that leads to it"
        } else if !draft.boundaries.is_empty() {
            "can have no boundary events or `compensation` of its own; put those inside a subprocess"
        } else {
            return;
        };
        let message = format!("{} is a compensation handler, which {fault}", shown(&draft.id));
        self.malformed("invalid_compensation", draft.span, message);
    }

    fn check_cancel_events(&mut self, nodes: &[Node]) {
        let at = |ix: NodeIx| &nodes[ix.0 as usize];
        for node in nodes {
            let fault = match (node.kind.thrown(), node.event().map(|event| &event.trigger)) {
                (Some(Throw::Cancel), _) => match node.parent.map(at).filter(|it| it.activity.is_transaction) {
                    None => "must be directly inside a subprocess with `transaction: true`",
                    Some(around) if around.activity.boundaries.iter().any(|&it| at(it).catches_cancel()) => continue,
                    Some(_) => "needs a boundary event with `cancel: true` on its transaction",
                },
                (_, Some(Trigger::Cancel)) => match node.kind.host().map(at).filter(|it| it.activity.is_transaction) {
                    None => "must be on a subprocess with `transaction: true`",
                    Some(host) => match host.activity.boundaries.iter().find(|&&it| at(it).catches_cancel()) {
                        Some(&first) if at(first).id != node.id => "is its transaction's second cancel event",
                        _ => continue,
                    },
                },
                _ => continue,
            };
            self.report.error("invalid_cancel", node.span, format!("{} {fault}", shown(&node.id)));
        }
    }
}

//! Flows: where they may lead, which may have conditions, and whether every node can be reached.

use std::collections::{HashMap, HashSet};

use petgraph::Direction::Incoming;
use petgraph::graph::{DiGraph, NodeIndex};
use petgraph::visit::{Dfs, VisitMap};
use tokenway_script::{Code, Functions, Name};

use super::Compiler;
use super::outline::{Draft, Outline};
use super::scopes::Sight;
use crate::keys::{FLOW, NodeType};
use crate::report::{did_you_mean, shown};
use crate::shape::{Keys, one_or_many};
use crate::yaml::Node;
use crate::{Flow, NodeIx, Span};

/// One item of `next`, whose target has not been looked up yet.
struct Exit<'t> {
    to: Option<&'t Node>,
    keys: Keys<'t>,
    when: Option<Code>,
    default: bool,
    span: Span,
}

/// The ways that tokens were meant to go, mistyped flows included.
struct Paths {
    graph: DiGraph<(), ()>,
    /// For each scope, the flows that are missing or lead nowhere. Each may explain one unreachable node.
    loose_ends: Vec<usize>,
}

#[derive(Default)]
struct FlowIds {
    counts: HashMap<(NodeIx, NodeIx), usize>,
    taken: HashSet<Name>,
}

impl FlowIds {
    fn next(&mut self, outline: &Outline, from: NodeIx, to: NodeIx) -> Name {
        let count = self.counts.entry((from, to)).or_default();
        // A node's id may itself hold `->` or `#2`.
        loop {
            *count += 1;
            let suffix = if *count > 1 { format!("#{count}") } else { String::new() };
            let id: Name = format!("{}->{}{suffix}", outline.draft(from).id, outline.draft(to).id).into();
            if self.taken.insert(id.clone()) {
                return id;
            }
        }
    }
}

fn index(ix: NodeIx) -> NodeIndex {
    NodeIndex::new(ix.0 as usize)
}

impl Compiler<'_> {
    pub(super) fn flows(&mut self, outline: &Outline) -> Vec<Flow> {
        let mut paths = Paths { graph: DiGraph::new(), loose_ends: vec![0; outline.scopes.len()] };
        outline.drafts.iter().for_each(|_| _ = paths.graph.add_node(()));
        let (mut flows, mut ids) = (Vec::new(), FlowIds::default());
        for (draft, from) in outline.drafts.iter().zip((0..).map(NodeIx)) {
            self.attribute_code_to(from);
            paths.graph.extend_with_edges(draft.host.map(|host| (index(host), index(from))));
            let mut exits: Vec<Exit> = one_or_many(draft.keys.get("next"))
                .iter()
                .map_while(|it| self.has_room(it.span).then(|| self.exit(draft, it)))
                .collect();
            self.check_conditions(draft, &mut exits);
            if !self.check_way_out(outline, draft, exits.is_empty()) {
                paths.loose_ends[draft.scope] += 1;
            }
            for Exit { to, keys, when, default, span } in exits {
                let name = self.report.optional_text(&keys, "name");
                let Some(to) = to.and_then(|to| self.target(outline, draft, to)) else {
                    self.well_formed = false;
                    paths.loose_ends[draft.scope] += 1;
                    continue;
                };
                let what = format!("the flow from `{}` to `{}`", draft.id, outline.draft(to).id);
                let placeholder = self.placeholder(&keys, &what, span);
                paths.graph.add_edge(index(from), index(to), ());
                flows.push(Flow { id: ids.next(outline, from, to), from, to, name, when, placeholder, default, span });
            }
        }
        if self.strict && !self.incomplete {
            self.check_reach(outline, &paths);
        }
        flows
    }

    fn exit<'t>(&mut self, draft: &Draft, node: &'t Node) -> Exit<'t> {
        if node.as_map().is_none() {
            return Exit { to: Some(node), keys: Keys::default(), when: None, default: false, span: node.span };
        }
        let keys = self.report.keys(node, &FLOW, node.span);
        let unknown = || keys.get("placeholder").map(|_| Code::expression("", &Functions::default()).0);
        Exit {
            to: keys.get("to"),
            when: self.expression(&keys, "when", Sight::of(draft.layers.around)).or_else(unknown),
            default: self.report.flag(&keys, "default", false),
            span: node.span,
            keys,
        }
    }

    fn check_conditions(&mut self, draft: &Draft, exits: &mut [Exit]) {
        let reason = draft.kind.why_no_conditions();
        let exclusive = draft.kind == NodeType::ExclusiveGateway;
        let mut has_default = false;
        for exit in exits {
            if let Some(reason) = reason {
                self.refuse_keys(&exit.keys, if exit.default { &["when", "default"] } else { &["when"] }, reason);
            } else if exit.default && exit.when.is_some() {
                self.refuse_keys(&exit.keys, &["default"], "the default is the flow taken when no `when` is true");
            } else if (exit.default || (exclusive && exit.when.is_none())) && !exit.keys.damaged {
                exit.default = true;
                if std::mem::replace(&mut has_default, true) {
                    let rule = if exclusive { "only one flow may lack `when`" } else { "there can be only one" };
                    let message = format!("{} has a default flow already: {rule}", shown(&draft.id));
                    self.report.error("several_defaults", exit.span, message);
                }
            }
        }
    }

    /// False if the node should have a flow and has none.
    fn check_way_out(&mut self, outline: &Outline, draft: &Draft, has_none: bool) -> bool {
        if outline.is_event_subprocess(draft) {
            self.refuse_keys(&draft.keys, &["next"], "an event subprocess has no flows");
            self.well_formed &= has_none;
            return true;
        }
        if !draft.kind.needs_next() || !has_none || !draft.undoes.is_empty() {
            return !draft.keys.damaged;
        }
        // A subprocess whose start cannot be read may be an event subprocess.
        let unsure = draft.keys.damaged
            || draft.kind == NodeType::Untyped
            || draft.inside.is_some_and(|inside| outline.scopes[inside].damaged);
        if (self.strict || (draft.host.is_some() && draft.awaits_compensation())) && !unsure {
            let message =
                format!("{} has no `next`; every path must lead to an `end` or `terminate`", shown(&draft.id));
            self.report.error("missing_next", draft.span, message);
        }
        false
    }

    /// The node that a flow leads to, or after an error the one that it was probably meant to.
    fn target(&mut self, outline: &Outline, from: &Draft, node: &Node) -> Option<NodeIx> {
        let id = self.report.text(node, "a node's id")?;
        let Some(&to) = self.node_ids.get(id) else {
            let siblings = outline.scopes[from.scope].scope.nodes.iter().map(|&ix| outline.draft(ix));
            let nearest = self.report.nearest(id, siblings.map(|draft| &*draft.id));
            let advice = match nearest {
                None if id.contains(',') => format!("; a list needs brackets: {}", shown(&format!("[{id}]"))),
                nearest => did_you_mean(nearest),
            };
            self.malformed("unknown_node", node.span, format!("there is no node {}{advice}", shown(id)));
            return self.node_ids.get(nearest?).copied();
        };
        let target = outline.draft(to);
        let fault = match target.kind {
            // The id may be one that is used twice, which has been reported.
            _ if target.scope != from.scope && self.report.has("duplicate_id") => return None,
            _ if target.scope != from.scope => {
                let (there, here) = (outline.whereabouts(target.scope), outline.whereabouts(from.scope));
                format!("is {there} and this flow is {here}; a flow cannot enter or leave a subprocess")
            }
            NodeType::Start => "is a start, and no flow can lead to one".to_owned(),
            NodeType::Boundary => "is a boundary event, and no flow can lead to one".to_owned(),
            _ if outline.is_event_subprocess(target) => "is an event subprocess: only its trigger starts it".to_owned(),
            NodeType::Catch | NodeType::Untyped => return Some(to),
            _ if from.kind == NodeType::EventGateway => {
                format!("is {}, and an event gateway leads only to `catch` nodes", target.title)
            }
            _ => return Some(to),
        };
        self.malformed("invalid_flow", node.span, format!("{} {fault}", shown(id)));
        None
    }

    /// Reports the first node of each part that tokens cannot get to, and not all that follow it.
    fn check_reach(&mut self, outline: &Outline, paths: &Paths) {
        let graph = &paths.graph;
        let mut search = Dfs::empty(graph);
        let mut explore = |from: NodeIx| {
            let new = !search.discovered.is_visited(&index(from));
            search.move_to(index(from));
            while search.next(graph).is_some() {}
            new
        };
        for (draft, loose_ends) in outline.scopes.iter().zip(&paths.loose_ends).filter(|(draft, _)| !draft.damaged) {
            let scope = &draft.scope;
            for &entry in scope.start.iter().chain(&scope.triggered_starts).chain(&scope.event_subprocesses) {
                explore(entry);
            }
            let has_no_way_in = |ix: &&NodeIx| graph.neighbors_directed(index(**ix), Incoming).next().is_none();
            let candidates = scope.nodes.iter().filter(has_no_way_in).chain(&scope.nodes);
            let mut unreached: Vec<&Draft> =
                candidates.filter(|&&ix| explore(ix)).map(|&ix| outline.draft(ix)).collect();
            unreached.retain(|draft| draft.inside.is_none_or(|inside| !outline.scopes[inside].damaged));
            if unreached.len() > *loose_ends {
                for draft in unreached {
                    let message = format!("no path from the start leads to {}", shown(&draft.id));
                    self.report.error("unreachable_node", draft.span, message);
                }
            }
        }
    }
}

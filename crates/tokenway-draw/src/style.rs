//! The diagram rules that only the author can keep: a level fits one screen, and a split has its own join.

use std::collections::HashMap;

use petgraph::algo::dominators::simple_fast;
use petgraph::graph::{DiGraph, NodeIndex};
use tokenway_model::{Definition, Diagnostic, Ending, Join, Node, NodeIx, Scope, Severity, Source, Span};

use crate::{layout, levels};

const SCREEN_WIDTH: i32 = 1800;
const SCREEN_HEIGHT: i32 = 900;
/// More nodes than this cannot fit on the screen, so they need not be laid out to tell.
const MOST_NODES: usize = 2000;
/// Notes of each kind that one file may get.
const MOST_NOTES: usize = 100;

type Note = (Span, String);

/// The `too_large` and `unmatched_split` notes, in the order of their places.
pub fn style(source: &Source, definition: &Definition) -> Vec<Diagnostic> {
    let levels = levels(definition);
    let large = levels.iter().filter_map(|&level| too_large(definition, level));
    let splits = levels.iter().flat_map(|&level| unmatched_splits(definition, definition.scope(level)));
    let mut notes: Vec<_> = large.take(MOST_NOTES).map(|note| ("too_large", note)).collect();
    notes.extend(splits.take(MOST_NOTES).map(|note| ("unmatched_split", note)));
    notes.sort_by_key(|(_, (span, _))| span.start);
    notes.into_iter().map(|(code, (span, message))| source.diagnostic(Severity::Style, code, span, message)).collect()
}

fn too_large(definition: &Definition, level: Option<NodeIx>) -> Option<Note> {
    let nodes = definition.scope(level).nodes.len();
    let size = if nodes > MOST_NODES {
        format!("has {nodes} nodes")
    } else {
        let drawn = layout(definition, level);
        if drawn.width <= SCREEN_WIDTH && drawn.height <= SCREEN_HEIGHT {
            return None;
        }
        format!("is {} by {} pixels", drawn.width, drawn.height)
    };
    let (id, span) = level.map_or((&definition.key, definition.span), |ix| (&definition[ix].id, definition[ix].span));
    let message = format!(
        "the diagram of `{id}` {size}, and does not fit a screen of {SCREEN_WIDTH} by {SCREEN_HEIGHT}; \
         move a part of it into a subprocess"
    );
    Some((span, message))
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Branching {
    Parallel,
    Inclusive,
}

impl Branching {
    fn of_gateway(node: &Node) -> Option<Branching> {
        match node.kind.join()? {
            Join::Parallel => Some(Branching::Parallel),
            Join::Inclusive => Some(Branching::Inclusive),
        }
    }

    fn of_split(node: &Node) -> Option<Branching> {
        Branching::of_gateway(node).filter(|_| node.outgoing.len() > 1)
    }

    fn name(self) -> &'static str {
        match self {
            Branching::Parallel => "parallel",
            Branching::Inclusive => "inclusive",
        }
    }
}

/// A split has its own join if that is the first node on all paths from it, and it is the last on all paths to that.
fn unmatched_splits(definition: &Definition, scope: &Scope) -> Vec<Note> {
    let splits = scope.nodes.iter().filter_map(|&ix| Some((ix, Branching::of_split(&definition[ix])?)));
    let splits: Vec<_> = splits.collect();
    if splits.is_empty() {
        return Vec::new();
    }
    let vertex: HashMap<NodeIx, NodeIndex> = scope.nodes.iter().copied().zip((0..).map(NodeIndex::new)).collect();
    let outside = NodeIndex::new(scope.nodes.len());
    let mut forward: Vec<_> = starts(scope).filter_map(|start| Some((outside, *vertex.get(&start)?))).collect();
    // Boundary events and error ends are left out of this, so that paths which leave by them do not count.
    let mut backward = Vec::new();
    for ix in &scope.nodes {
        let (node, here) = (&definition[*ix], vertex[ix]);
        for &next in node.outgoing.iter().filter_map(|&flow| vertex.get(&definition[flow].to)) {
            forward.push((here, next));
            backward.push((next, here));
        }
        forward.extend(node.activity.boundaries.iter().filter_map(|event| Some((here, *vertex.get(event)?))));
        if node.outgoing.is_empty() && !matches!(node.kind.ending(), Some(Ending::Error | Ending::Cancel)) {
            backward.push((outside, here));
        }
    }
    // The loop on `outside` makes sure that the graph has every vertex.
    let [before, after] = [forward, backward].map(|edges| {
        simple_fast(&DiGraph::<(), ()>::from_edges(edges.into_iter().chain([(outside, outside)])), outside)
    });

    let note = |(ix, kind): (NodeIx, Branching)| {
        let (split, here) = (&definition[ix], vertex[&ix]);
        let branches = split.outgoing.iter().filter_map(|&flow| vertex.get(&definition[flow].to));
        let going_on = branches.filter(|&&first| after.immediate_dominator(first).is_some()).count();
        if going_on < 2 || before.immediate_dominator(here).is_none() {
            return None;
        }
        let meeting = after.immediate_dominator(here)?;
        let why = match scope.nodes.get(meeting.index()).map(|&ix| &definition[ix]) {
            None => "its branches can end without meeting".to_owned(),
            Some(node) if Branching::of_gateway(node) != Some(kind) => {
                format!("its branches meet at `{}`, which is no {} gateway", node.id, kind.name())
            }
            Some(node) if before.immediate_dominator(meeting) != Some(here) => {
                format!("`{}` also joins paths that do not come from it", node.id)
            }
            Some(_) => return None,
        };
        Some((split.span, format!("the {} split `{}` has no join of its own: {why}", kind.name(), split.id)))
    };
    splits.into_iter().filter_map(note).collect()
}

fn starts(scope: &Scope) -> impl Iterator<Item = NodeIx> {
    scope.start.iter().chain(&scope.triggered_starts).copied()
}

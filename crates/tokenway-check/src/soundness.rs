//! The verdict on a whole process: each scope, from each of its starts and non-interrupting events.

use std::collections::HashSet;

use tokenway_model::{Definition, Diagnostic, Ending, NodeIx, Scope, Severity, Source};

use crate::catchers::{catchers, has_side_exit, idle_error_handlers, is_interrupting_escalation};
use crate::concurrency::concurrent_places;
use crate::explain::{Finding, explain, mention};
use crate::net::{Builder, Endings, Fate, Net, Place, Trace};
use crate::reduce::reduce;
use crate::search::{Fault, Found, Method, Search, Seen};
use crate::wide_blocks::close_wide_blocks;

/// States in one search.
const BUDGET: usize = 300_000;
/// States spent on looking for a short run, before looking for any.
const SHORT_BUDGET: usize = 3_000;
/// Dead nodes reported for one scope.
const MOST_DEAD: usize = 20;

#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Verdict {
    Sound,
    Unknown,
    Unsound,
}

struct Judge<'a> {
    source: &'a Source,
    definition: &'a Definition,
    endings: Endings,
    verdict: Verdict,
    diagnostics: Vec<Diagnostic>,
}

fn judge_subprocesses<'a>(source: &'a Source, definition: &'a Definition) -> Judge<'a> {
    let mut judge =
        Judge { source, definition, endings: Endings::default(), verdict: Verdict::Sound, diagnostics: Vec::new() };
    // A subprocess comes before its nodes, so backwards each is judged before the scope that holds it.
    for (ix, node) in definition.nodes.iter().enumerate().rev() {
        if let Some(scope) = node.kind.inside() {
            judge.scope(Some(NodeIx(ix as u32)), scope);
        }
    }
    judge
}

pub(crate) fn subprocess_endings(source: &Source, definition: &Definition) -> Endings {
    judge_subprocesses(source, definition).endings
}

pub fn soundness(source: &Source, definition: &Definition) -> (Verdict, Vec<Diagnostic>) {
    let mut judge = judge_subprocesses(source, definition);
    judge.scope(None, &definition.top);
    for node in idle_error_handlers(definition).into_iter().take(MOST_DEAD) {
        let message = format!("{} can never run: no error that it takes gets to it", mention(definition, node));
        judge.report(Verdict::Unsound, Finding { code: "dead_node", node, message });
    }
    judge.diagnostics.sort_by_key(|found| (found.line, found.column));
    judge.diagnostics.dedup_by(|a, b| (&a.code, a.line, a.column) == (&b.code, b.line, b.column));
    (judge.verdict, judge.diagnostics)
}

impl Judge<'_> {
    fn report(&mut self, verdict: Verdict, Finding { code, node, message }: Finding) {
        self.verdict = self.verdict.max(verdict);
        let severity = if verdict == Verdict::Unsound { Severity::Error } else { Severity::Warning };
        self.diagnostics.push(self.source.diagnostic(severity, code, self.definition[node].span, message));
    }

    fn scope(&mut self, subprocess: Option<NodeIx>, scope: &Scope) {
        let (definition, findings) = (self.definition, self.diagnostics.len());
        let may_loop = self.can_be_interrupted(subprocess);
        let mut entries: Vec<NodeIx> = scope.start.iter().chain(&scope.triggered_starts).copied().collect();
        let (mut live, mut ends) = (HashSet::new(), false);
        while !entries.is_empty() {
            let mut reached = HashSet::new();
            for entry in entries {
                let build = |endings: &Endings| Builder::build(definition, &[entry], endings, &|it| live.contains(&it));
                let (nodes, drains) = self.run(&build, may_loop);
                ends |= drains && live.is_empty();
                reached.extend(nodes);
            }
            ends |= reached.iter().any(|&node| definition[node].kind.ending() == Some(Ending::Terminate));
            // Which scopes such an end interrupts is not followed, so what comes after them is not called dead.
            ends |= reached.iter().any(|&node| is_interrupting_escalation(definition, &definition[node]));
            reached.retain(|&node| live.insert(node));
            let boundaries = reached.iter().flat_map(|&node| &definition[node].activity.boundaries);
            entries = boundaries.copied().filter(|&boundary| !definition[boundary].interrupts()).collect();
            entries.sort_unstable();
        }
        let throws =
            |ix: &NodeIx| definition[*ix].kind.ending() == Some(Ending::Error) || self.endings.escape.contains(ix);
        let catches = |ix: &NodeIx| definition[*ix].catches_errors();
        let handlers =
            scope.event_subprocesses.iter().flat_map(|&handler| &definition.scope(Some(handler)).triggered_starts);
        if live.iter().any(throws)
            && !handlers.chain(subprocess.iter().flat_map(|&ix| &definition[ix].activity.boundaries)).any(catches)
        {
            self.endings.escape.extend(subprocess);
        }
        // After a fault it is not known what else could be reached.
        if self.diagnostics.len() == findings {
            let takes_over =
                |&inner: &NodeIx| definition.takes_over(inner) && !self.endings.never_complete.contains(&inner);
            if !ends && !scope.event_subprocesses.iter().any(takes_over) {
                self.endings.never_complete.extend(subprocess);
            }
            live.extend(&scope.event_subprocesses);
            // Something that we cannot run may be what starts a placeholder.
            live.extend(
                scope
                    .nodes
                    .iter()
                    .filter(|&&ix| definition[ix].placeholder.is_some() && definition[ix].incoming.is_empty()),
            );
            self.report_dead(scope, &live);
        }
    }

    /// Whether a timer, message, signal or condition can end this scope from outside.
    fn can_be_interrupted(&self, subprocess: Option<NodeIx>) -> bool {
        let definition = self.definition;
        let arrives =
            |ix: NodeIx| definition[ix].event().is_some_and(|it| it.interrupt && !it.trigger.is_thrown_inside());
        let mut holders = std::iter::successors(subprocess, |&ix| definition[ix].parent);
        catchers(definition, subprocess).any(arrives) || holders.any(|ix| has_side_exit(definition, ix))
    }

    /// Reports a net's fault, if it has one, and gives the nodes that some run reaches, and whether one drains.
    fn run(&mut self, build: &dyn Fn(&Endings) -> Net, may_loop: bool) -> (HashSet<NodeIx>, bool) {
        let net = &build(&self.endings);
        let (mut reduced, mut found, mut seen) = reduce_and_decide(self.definition, net, may_loop);
        if matches!(found, Found::Fault(Fault::NoEnd(_), _)) && self.side_exits_end_all_loops(net, build) {
            (reduced, found, seen) = reduce_and_decide(self.definition, net, true);
        }
        let Seen { fired, drains } = seen;
        match found {
            Found::Fault(fault, run) => {
                self.report(Verdict::Unsound, explain(self.definition, net, &reduced.traces, &fault, &run))
            }
            Found::Nothing if !reduced.clusters.iter().any(|cluster| cluster.is_abridged) => {}
            Found::Nothing | Found::OutOfBudget => {
                let message = "the flow from here has too many runs to decide whether it is sound; moving parts of it into subprocesses helps";
                self.report(
                    Verdict::Unknown,
                    Finding { code: "undecided", node: net.clusters[0].node, message: message.to_owned() },
                );
            }
        }
        let join_fires = |ix: usize| reduced.clusters[ix].inputs.len() < 2 || fired.contains(&net.clusters[ix].node);
        (live_nodes(net, &join_fires), drains)
    }

    /// Side paths are not in the net, so an activity from which one can end the scope is given that way out itself.
    fn side_exits_end_all_loops(&self, net: &Net, build: &dyn Fn(&Endings) -> Net) -> bool {
        let mut endings = self.endings.clone();
        endings.escape.extend(net.clusters.iter().map(|it| it.node).filter(|&ix| has_side_exit(self.definition, ix)));
        if endings.escape.len() == self.endings.escape.len() {
            return false;
        }
        let (_, found, _) = reduce_and_decide(self.definition, &build(&endings), false);
        !matches!(found, Found::Fault(Fault::NoEnd(_), _) | Found::OutOfBudget)
    }

    /// Only the first node of each dead part is reported.
    fn report_dead(&mut self, scope: &Scope, live: &HashSet<NodeIx>) {
        let definition = self.definition;
        let before = |ix: NodeIx| {
            definition[ix].incoming.iter().map(|&flow| definition[flow].from).chain(definition[ix].kind.host())
        };
        let dead: Vec<NodeIx> = scope.nodes.iter().copied().filter(|node| !live.contains(node)).collect();
        let first = dead
            .iter()
            .copied()
            .filter(|&ix| before(ix).next().is_none() || before(ix).any(|from| live.contains(&from)));
        let first: Vec<NodeIx> = first.take(MOST_DEAD).collect();
        for node in if first.is_empty() { dead.into_iter().take(1).collect() } else { first } {
            let why = match before(node).find(|from| live.contains(from)) {
                Some(from) if self.endings.never_complete.contains(&from) => {
                    format!("{} never completes normally", mention(definition, from))
                }
                Some(_) => "it never has tokens on all the flows that it waits for".to_owned(),
                None => "no path from a start leads to it".to_owned(),
            };
            self.report(
                Verdict::Unsound,
                Finding {
                    code: "dead_node",
                    node,
                    message: format!("{} can never run: {why}", mention(definition, node)),
                },
            );
        }
    }
}

/// Gives the net that was searched too.
fn reduce_and_decide(definition: &Definition, net: &Net, may_loop: bool) -> (Net, Found, Seen) {
    let reduced = reduce(definition, net.clone());
    if let Some(closed) = close_wide_blocks(definition, &reduced)
        && let (Found::Nothing, seen) = decide(definition, &closed, may_loop)
    {
        return (closed, Found::Nothing, seen);
    }
    let (found, seen) = decide(definition, &reduced, may_loop);
    (reduced, found, seen)
}

/// The quick search where it is conclusive, and otherwise the plain one.
pub(crate) fn decide(definition: &Definition, net: &Net, may_loop: bool) -> (Found, Seen) {
    let is_free_choice = !net.has_inclusive_join();
    let concurrent = is_free_choice.then(|| concurrent_places(net)).flatten();
    let risky: Option<HashSet<Place>> = concurrent
        .map(|with| (0..with.len()).filter(|&place| with[place].contains(place)).map(|place| place as Place).collect());
    let mut search = Search::new(definition, net, risky.as_ref());
    let mut quick = search.run(Method::OneNearestFirst, SHORT_BUDGET, false);
    if matches!(quick, Found::OutOfBudget) && risky.as_ref().is_some_and(HashSet::is_empty) {
        let is_clean = matches!(search.run(Method::OneUntilStopped, BUDGET / 10, false), Found::Nothing);
        let mut joins = net.clusters.iter().filter(|cluster| cluster.inputs.len() > 1);
        if is_clean && joins.all(|join| search.seen.fired.contains(&join.node)) {
            return (Found::Nothing, search.seen);
        }
    }
    if matches!(quick, Found::OutOfBudget) {
        quick = search.run(Method::OneDeepestFirst, BUDGET, false);
    }
    let can_stop = may_loop || net.places.iter().any(|place| place.fate == Fate::Stops);
    let is_conclusive = match &quick {
        // What it meets does happen, but a loop may have starved the token that would end it.
        Found::Fault(Fault::NoEnd(_), _) => is_free_choice && !can_stop,
        Found::Fault(..) => true,
        Found::Nothing => risky.as_ref().is_some_and(HashSet::is_empty),
        Found::OutOfBudget => false,
    };
    let found = if is_conclusive { quick } else { search.run(Method::Everything, BUDGET, may_loop) };
    (found, search.seen)
}

/// Follows the net from its beginning. Any outcome can be chosen, so only joins can hold a token back.
fn live_nodes(net: &Net, join_fires: &dyn Fn(usize) -> bool) -> HashSet<NodeIx> {
    let by_boundary = net.traces.iter().filter_map(|trace| match trace {
        Trace::Fired { cluster, by, .. } => Some((*cluster, (*by)?)),
        Trace::Then(..) => None,
    });
    let (mut live, mut fires, mut stack) = (HashSet::new(), HashSet::from([0]), vec![0]);
    while let Some(ix) = stack.pop() {
        for &place in net.clusters[ix].outcomes.iter().flat_map(|outcome| &outcome.places) {
            let consumer = net.consumer(place);
            if consumer.is_none_or(join_fires) {
                live.insert(net.places[place as usize].node);
                stack.extend(consumer.filter(|&consumer| fires.insert(consumer)));
            }
        }
    }
    live.extend(by_boundary.filter(|(cluster, _)| fires.contains(cluster)).map(|(_, boundary)| boundary));
    live
}

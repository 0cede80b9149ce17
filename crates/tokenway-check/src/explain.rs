//! Tells a fault in the author's terms, by replaying its run on the unreduced net.

use std::collections::{BTreeSet, HashMap, VecDeque};

use tokenway_model::{Definition, Ending, NodeIx};

use crate::net::{Fate, Net, Place, Trace};
use crate::search::Fault;

/// A longer run is shown by its two ends.
const SHOWN: usize = 16;

pub(crate) struct Finding {
    pub code: &'static str,
    pub node: NodeIx,
    pub message: String,
}

struct Firing {
    /// The node, and the boundary event by which it was left. Empty for the beginning.
    nodes: Vec<NodeIx>,
    causes: Vec<usize>,
}

#[derive(Default)]
struct Replay {
    firings: Vec<Firing>,
    /// The firings that made the tokens now in each place.
    tokens: HashMap<Place, VecDeque<usize>>,
    /// For each place, who made its latest token, and who took it.
    latest: HashMap<Place, (usize, Option<usize>)>,
    /// The first place that two tokens could have been in at once, and who made them.
    collision: Option<(Place, [usize; 2])>,
}

impl Replay {
    fn of(net: &Net, traces: &[Trace], run: &[usize], until_collision: bool) -> Self {
        let (mut replay, mut stack) = (Self::default(), run.iter().rev().copied().collect::<Vec<_>>());
        while let Some(trace) = stack.pop().filter(|_| replay.collision.is_none()) {
            match traces[trace] {
                Trace::Then(first, second) => stack.extend([second, first]),
                Trace::Fired { cluster, outcome, by } => replay.fire(net, cluster, outcome, by, until_collision),
            }
        }
        replay
    }

    fn fire(&mut self, net: &Net, ix: usize, outcome: usize, by: Option<NodeIx>, seeks_collision: bool) {
        let (cluster, now) = (&net.clusters[ix], self.firings.len());
        let mut causes = Vec::new();
        for input in &cluster.inputs {
            if let Some(maker) = self.tokens.get_mut(input).and_then(VecDeque::pop_front) {
                causes.push(maker);
                self.latest.insert(*input, (maker, Some(now)));
            }
        }
        self.firings.push(Firing { nodes: (ix > 0).then_some(cluster.node).into_iter().chain(by).collect(), causes });
        for &place in &cluster.outcomes[outcome].places {
            self.tokens.entry(place).or_default().push_back(now);
            // The token before could still have been there, unless its leaving is among this one's causes.
            if let Some((maker, taker)) = self.latest.insert(place, (now, None))
                && seeks_collision
                && taker.is_none_or(|taker| !self.past(&[now], taker).contains(&taker))
            {
                self.collision.get_or_insert((place, [maker, now]));
            }
        }
    }

    /// These firings and all their causes, back to `earliest`.
    fn past(&self, firings: &[usize], earliest: usize) -> BTreeSet<usize> {
        let (mut found, mut stack) = (BTreeSet::new(), firings.to_vec());
        while let Some(firing) = stack.pop() {
            if firing >= earliest && found.insert(firing) {
                stack.extend(&self.firings[firing].causes);
            }
        }
        found
    }

    fn tell(&self, definition: &Definition, firings: impl IntoIterator<Item = usize>, last: NodeIx) -> String {
        let nodes = firings.into_iter().flat_map(|firing| &self.firings[firing].nodes).chain([&last]);
        tell_run(definition, nodes.copied())
    }
}

pub(crate) fn tell_run(definition: &Definition, nodes: impl IntoIterator<Item = NodeIx>) -> String {
    let step = |node: NodeIx| drawn_name(definition, node).unwrap_or_else(|| definition[node].id.to_string());
    let mut steps: Vec<String> = nodes.into_iter().map(step).collect();
    if steps.len() > SHOWN {
        steps.splice(SHOWN / 4..steps.len() - SHOWN * 3 / 4, ["…".to_owned()]);
    }
    format!("A run that leads there: {}", steps.join(" → "))
}

/// An imported model's ids were made up by a tool, so its author knows a node by its name.
fn drawn_name(definition: &Definition, node: NodeIx) -> Option<String> {
    let name = definition[node].name.as_ref().filter(|_| !definition.strict)?.without_values();
    Some(name.split_whitespace().take(8).collect::<Vec<_>>().join(" ")).filter(|name| !name.is_empty())
}

pub(crate) fn mention(definition: &Definition, node: NodeIx) -> String {
    let name = drawn_name(definition, node).map(|name| format!(" ({name})"));
    format!("`{}`{}", definition[node].id, name.unwrap_or_default())
}

fn listed(definition: &Definition, nodes: impl Iterator<Item = NodeIx>) -> String {
    let ids: Vec<String> = nodes.take(5).map(|node| mention(definition, node)).collect();
    if ids.len() > 4 { format!("{} and others", ids[..4].join(", ")) } else { ids.join(" and ") }
}

/// `traces` are those of the reduced net, which has all of the unreduced net's.
pub(crate) fn explain(definition: &Definition, net: &Net, traces: &[Trace], fault: &Fault, run: &[usize]) -> Finding {
    let replay = Replay::of(net, traces, run, matches!(fault, Fault::TwoTokens));
    let whole_run = |last: NodeIx| replay.tell(definition, 0..replay.firings.len(), last);
    match (fault, replay.collision) {
        (Fault::NoEnd(node), _) => {
            let message = format!(
                "no end can be reached once a token loops through {}. {}",
                mention(definition, *node),
                whole_run(*node)
            );
            Finding { code: "no_end", node: *node, message }
        }
        (_, Some((place, makers))) => {
            let node = net.places[place as usize].node;
            let sources =
                listed(definition, makers.iter().filter_map(|&maker| replay.firings[maker].nodes.last().copied()));
            let effect = match (definition[node].kind.ending(), net.places[place as usize].flow) {
                (Some(Ending::Plain | Ending::Error | Ending::Cancel), _) => "so the same end is reached twice",
                (Some(Ending::Terminate) | None, Some(_)) => "by one flow",
                (Some(Ending::Terminate) | None, None) => "so it and all after it run twice",
            };
            let run = replay.tell(definition, replay.past(&makers, 0), node);
            let advice = "Branches that run at the same time need a parallel or inclusive join";
            // A token that is there from the beginning comes from nowhere.
            let from = if sources.is_empty() { sources } else { format!(" from {sources},") };
            let message =
                format!("two tokens can reach {},{from} {effect}. {advice}. {run}", mention(definition, node));
            Finding { code: "two_tokens", node, message }
        }
        (_, None) => deadlock(definition, net, &replay, &whole_run),
    }
}

fn deadlock(definition: &Definition, net: &Net, replay: &Replay, whole_run: &dyn Fn(NodeIx) -> String) -> Finding {
    let is_filled = |place: &Place| replay.tokens.get(place).is_some_and(|tokens| !tokens.is_empty());
    let stuck =
        (0..net.places.len() as Place).filter(is_filled).filter_map(|place| match net.places[place as usize].fate {
            Fate::Consumed(cluster) => Some(&net.clusters[cluster]),
            Fate::Ended | Fate::Stops => None,
        });
    // Of several stuck joins, blame one that is not merely waiting for another.
    let stuck: Vec<_> = stuck.collect();
    let waits_for_another = |join: NodeIx| {
        let upstream = definition.upstream(join, &definition[join].incoming);
        stuck.iter().any(|other| other.node != join && upstream.contains(&other.node))
    };
    let join = stuck
        .iter()
        .take(20)
        .find(|join| !waits_for_another(join.node))
        .or(stuck.first())
        .copied()
        .unwrap_or(&net.clusters[0]);
    let sources = |filled: bool| {
        let inputs = join.inputs.iter().filter(|input| is_filled(input) == filled);
        listed(definition, inputs.filter_map(|&input| Some(definition[net.places[input as usize].flow?].from)))
    };
    let (join_name, run) = (mention(definition, join.node), whole_run(join.node));
    let advice = if join.is_inclusive_join {
        ""
    } else {
        " A parallel gateway waits for every flow; alternatives are merged by an exclusive one."
    };
    let message = format!(
        "{join_name} can wait for ever: a token has come from {}, and none can come from {}.{advice} {run}",
        sources(true),
        sources(false)
    );
    Finding { code: "deadlock", node: join.node, message }
}

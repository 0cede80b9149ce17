//! Inclusive blocks with too many branches to search, whose branches have nothing to do with each other.
//!
//! Such a block gives at most one token to its join, and one to each end inside it. A net that says only that has all
//! the faults of the real one, and perhaps more. So it can prove soundness, but its runs explain nothing.

use std::collections::{BTreeSet, HashMap, HashSet};

use tokenway_model::Definition;

use crate::net::{Net, Outcome, Place};
use crate::reduce::reduce;

/// A join with more inputs is wide.
const WIDE: usize = 8;
/// Blocks that are closed in one net, since each costs a reduction.
const MOST_BLOCKS: usize = 20;

/// Where one token from the split can go.
#[derive(Default)]
struct Branch {
    clusters: BTreeSet<usize>,
    places: BTreeSet<Place>,
    ends: Vec<Place>,
    inputs: Vec<Place>,
}

/// The reduced net with its wide blocks closed, if it has any that can be.
pub(crate) fn close_wide_blocks(definition: &Definition, net: &Net) -> Option<Net> {
    let mut closed = close_one(definition, net)?;
    for _ in 1..MOST_BLOCKS {
        let Some(smaller) = close_one(definition, &closed) else { break };
        closed = smaller;
    }
    Some(closed)
}

fn close_one(definition: &Definition, net: &Net) -> Option<Net> {
    let is_wide = |ix: &usize| net.clusters[*ix].is_inclusive_join && net.clusters[*ix].inputs.len() > WIDE;
    let joins: Vec<usize> = (0..net.clusters.len()).filter(is_wide).take(MOST_BLOCKS).collect();
    if joins.is_empty() {
        return None;
    }
    let mut producers = vec![BTreeSet::new(); net.places.len()];
    for (ix, cluster) in net.clusters.iter().enumerate() {
        for &place in cluster.outcomes.iter().flat_map(|outcome| &outcome.places) {
            producers[place as usize].insert(ix);
        }
    }
    joins.into_iter().find_map(|join| close(definition, net, &producers, join))
}

fn close(definition: &Definition, net: &Net, producers: &[BTreeSet<usize>], join: usize) -> Option<Net> {
    let split = find_split(net, producers, join)?;
    let outcomes = &net.clusters[split].outcomes;
    let mut branches = HashMap::new();
    for outcome in outcomes {
        if outcome.places.windows(2).any(|pair| pair[0] == pair[1]) {
            return None;
        }
        for &first in &outcome.places {
            if let std::collections::hash_map::Entry::Vacant(entry) = branches.entry(first) {
                entry.insert(follow(net, first, join)?);
            }
        }
    }
    if !are_apart(definition, net, producers, &branches, split, join) {
        return None;
    }

    let entrance = *branches.values().flat_map(|branch| &branch.inputs).min()?;
    let mut ways = BTreeSet::from([vec![entrance]]);
    for &end in branches.values().flat_map(|branch| &branch.ends) {
        ways.insert(vec![end.min(entrance), end.max(entrance)]);
    }
    // The join is passed by only if every token that the split gives can end.
    for outcome in outcomes.iter().filter(|it| it.places.iter().all(|first| !branches[first].ends.is_empty())) {
        ways.extend(outcome.places.iter().flat_map(|first| &branches[first].ends).map(|&end| vec![end]));
    }
    let (mut closed, trace) = (net.clone(), outcomes.first()?.trace);
    for &inner in branches.values().flat_map(|branch| &branch.clusters) {
        closed.clusters[inner].inputs.clear();
        closed.clusters[inner].outcomes.clear();
    }
    closed.clusters[split].outcomes = ways.into_iter().map(|places| Outcome { places, trace }).collect();
    closed.clusters[split].is_abridged = false;
    closed.clusters[join].inputs = vec![entrance];
    closed.clusters[join].is_inclusive_join = false;
    Some(reduce(definition, closed))
}

/// The nearest cluster before the join that gives several tokens at once.
fn find_split(net: &Net, producers: &[BTreeSet<usize>], join: usize) -> Option<usize> {
    let (mut seen, mut pending) = (HashSet::from([join]), vec![join]);
    while let Some(ix) = pending.pop() {
        for &before in net.clusters[ix].inputs.iter().flat_map(|&input| &producers[input as usize]) {
            if !seen.insert(before) {
                continue;
            }
            if net.clusters[before].outcomes.iter().any(|outcome| outcome.places.len() > 1) {
                return Some(before);
            }
            pending.push(before);
        }
    }
    None
}

/// `None` if the branch splits, joins or loops.
fn follow(net: &Net, first: Place, join: usize) -> Option<Branch> {
    let (mut branch, mut pending) = (Branch::default(), vec![first]);
    let mut graph = petgraph::graph::DiGraph::<(), ()>::new();
    let mut vertices = HashMap::new();
    while let Some(place) = pending.pop() {
        if !branch.places.insert(place) {
            continue;
        }
        match net.consumer(place) {
            None => branch.ends.push(place),
            Some(ix) if ix == join => branch.inputs.push(place),
            Some(ix) => {
                let cluster = &net.clusters[ix];
                if cluster.inputs != [place] || cluster.is_abridged {
                    return None;
                }
                branch.clusters.insert(ix);
                for outcome in &cluster.outcomes {
                    let &[next] = outcome.places.as_slice() else { return None };
                    let [from, to] = [place, next].map(|it| *vertices.entry(it).or_insert_with(|| graph.add_node(())));
                    graph.add_edge(from, to, ());
                    pending.push(next);
                }
            }
        }
    }
    petgraph::algo::toposort(&graph, None).is_ok().then_some(branch)
}

/// Whether each branch has its places to itself, and the join waits for them all and for nothing else.
fn are_apart(
    definition: &Definition,
    net: &Net,
    producers: &[BTreeSet<usize>],
    branches: &HashMap<Place, Branch>,
    split: usize,
    join: usize,
) -> bool {
    let mut places = HashSet::new();
    for (&first, branch) in branches {
        for &place in &branch.places {
            let is_own = |ix: &usize| if place == first { *ix == split } else { branch.clusters.contains(ix) };
            if !places.insert(place) || !producers[place as usize].iter().all(is_own) {
                return false;
            }
        }
        // The path of a non-interrupting event is not in the net, and may lead from one branch into another.
        let flows: Vec<_> = branch.inputs.iter().filter_map(|&input| net.places[input as usize].flow).collect();
        let upstream = definition.upstream(net.clusters[join].node, &flows);
        let mut others = branches.iter().filter(|(other, _)| **other != first).flat_map(|(_, other)| &other.clusters);
        if others.any(|&ix| upstream.contains(&net.clusters[ix].node)) {
            return false;
        }
    }
    net.clusters[join].inputs.iter().all(|input| places.contains(input) || producers[*input as usize].is_empty())
}

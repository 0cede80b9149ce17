//! Shrinks a net by rules that neither add nor hide a fault. A process made of nested blocks vanishes altogether.

use std::collections::{BTreeSet, HashMap, HashSet};

use tokenway_model::{Definition, NodeIx};

use crate::net::{Net, Outcome, Place, Trace};

/// Outcomes looked at before reducing stops. What is left is then searched as it is.
const EFFORT: usize = 100_000_000;
/// How many more outcomes one rule may leave than it found.
const GROWTH: usize = 64;

struct Reducer<'a> {
    definition: &'a Definition,
    net: Net,
    /// For each place, the clusters that can fill it.
    producers: Vec<BTreeSet<usize>>,
    /// The nodes from which a token can get to an inclusive join.
    before_inclusive_joins: HashSet<NodeIx>,
    effort: usize,
}

pub(crate) fn reduce(definition: &Definition, net: Net) -> Net {
    let mut producers = vec![BTreeSet::new(); net.places.len()];
    for (ix, cluster) in net.clusters.iter().enumerate() {
        for &place in cluster.outcomes.iter().flat_map(|outcome| &outcome.places) {
            producers[place as usize].insert(ix);
        }
    }
    let joins = net.clusters.iter().filter(|cluster| cluster.is_inclusive_join);
    let flows: Vec<_> = joins.flat_map(|join| &definition[join.node].incoming).copied().collect();
    let before_inclusive_joins = definition.upstream(NodeIx(u32::MAX), &flows);
    let mut reducer = Reducer { definition, net, producers, before_inclusive_joins, effort: 0 };
    let mut remaining: Vec<usize> = reducer.net.in_order().into_iter().skip(1).rev().collect();
    let mut changed = true;
    while changed && reducer.effort < EFFORT {
        changed = false;
        // An inclusive join looks at where every token is, so with one left, tokens may not be moved past a choice.
        let careful = remaining.iter().any(|&ix| reducer.net.clusters[ix].is_inclusive_join);
        for &ix in &remaining {
            changed |=
                reducer.effort < EFFORT && (reducer.tidy(ix) | reducer.merge_inputs(ix) | reducer.bypass(ix, careful));
        }
        remaining.retain(|&ix| !reducer.net.clusters[ix].inputs.is_empty());
    }
    reducer.net
}

impl Reducer<'_> {
    /// Drops repeated outcomes, and one that only puts back the token that it took.
    fn tidy(&mut self, ix: usize) -> bool {
        let cluster = &mut self.net.clusters[ix];
        let before = cluster.outcomes.len();
        self.effort += before;
        cluster.outcomes.sort_by(|a, b| a.places.cmp(&b.places));
        cluster.outcomes.dedup_by(|later, earlier| later.places == earlier.places);
        if let ([input], [_, _, ..]) = (cluster.inputs.as_slice(), cluster.outcomes.as_slice()) {
            cluster.outcomes.retain(|outcome| outcome.places != [*input]);
            if !cluster.outcomes.iter().any(|outcome| outcome.places.contains(input)) {
                self.producers[*input as usize].remove(&ix);
            }
        }
        // If even its largest subset gives one token, the subsets that are not listed do too.
        cluster.is_abridged &= cluster.outcomes.iter().any(|outcome| outcome.places.len() > 1);
        cluster.outcomes.len() < before
    }

    fn merge_inputs(&mut self, ix: usize) -> bool {
        match &self.net.clusters[ix] {
            cluster if cluster.inputs.len() < 2 => false,
            cluster if cluster.is_inclusive_join => self.close_inclusive_block(ix),
            _ => self.drop_twin_inputs(ix),
        }
    }

    /// Of a join's inputs that are always filled together, one will do.
    fn drop_twin_inputs(&mut self, ix: usize) -> bool {
        let inputs = self.net.clusters[ix].inputs.clone();
        let mut fillers: HashMap<Place, Vec<(usize, usize)>> =
            inputs.iter().map(|&input| (input, Vec::new())).collect();
        let producers: BTreeSet<usize> =
            inputs.iter().flat_map(|&input| &self.producers[input as usize]).copied().collect();
        for &producer in &producers {
            for (which, outcome) in self.net.clusters[producer].outcomes.iter().enumerate() {
                self.effort += outcome.places.len();
                for place in &outcome.places {
                    fillers.entry(*place).and_modify(|found| found.push((producer, which)));
                }
            }
        }
        // Outcomes that are not listed could tell two inputs apart.
        let is_certain =
            |found: &[(usize, usize)]| found.iter().all(|&(producer, _)| !self.net.clusters[producer].is_abridged);
        let mut seen = BTreeSet::new();
        let (kept, twins): (Vec<Place>, Vec<Place>) =
            inputs.iter().partition(|input| seen.insert(&fillers[input]) || !is_certain(&fillers[input]));
        let twins = BTreeSet::from_iter(twins);
        for producer in producers {
            self.net.clusters[producer]
                .outcomes
                .iter_mut()
                .for_each(|outcome| outcome.places.retain(|place| !twins.contains(place)));
        }
        self.net.clusters[ix].inputs = kept;
        !twins.is_empty()
    }

    /// An inclusive join that only one node feeds, directly, fires once for each time that it is fed.
    fn close_inclusive_block(&mut self, ix: usize) -> bool {
        let inputs: BTreeSet<Place> = self.net.clusters[ix].inputs.iter().copied().collect();
        let first = self.net.clusters[ix].inputs[0];
        let producers = self.producers[first as usize].clone();
        let Some(&split) = producers.first().filter(|&&split| producers.len() == 1 && split != ix) else {
            return false;
        };
        let fills_twice = |outcome: &Outcome| outcome.places.windows(2).any(|pair| pair[0] == pair[1]);
        if inputs.iter().any(|&input| self.producers[input as usize] != producers)
            || self.net.clusters[split].outcomes.iter().any(fills_twice)
            || self.has_side_entrance(ix)
        {
            return false;
        }
        for outcome in &mut self.net.clusters[split].outcomes {
            outcome.places.iter_mut().filter(|place| inputs.contains(place)).for_each(|place| *place = first);
            outcome.places.sort_unstable();
            outcome.places.dedup();
        }
        (self.net.clusters[ix].inputs, self.net.clusters[ix].is_inclusive_join) = (vec![first], false);
        true
    }

    /// Whether the path of a non-interrupting event, which is not in the net, can make this join wait.
    fn has_side_entrance(&mut self, ix: usize) -> bool {
        let (definition, join) = (self.definition, self.net.clusters[ix].node);
        let side_events = |flow| {
            let upstream = definition.upstream(join, std::slice::from_ref(flow));
            let is_side = |node: &NodeIx| definition[*node].kind.host().is_some() && !definition[*node].interrupts();
            self.effort += upstream.len();
            upstream.into_iter().filter(is_side).collect::<BTreeSet<_>>()
        };
        definition[join].incoming.iter().map(side_events).collect::<BTreeSet<_>>().len() > 1
    }

    /// A node with one input can always fire at once, so whoever fills that input may as well do its work too.
    fn bypass(&mut self, ix: usize, careful: bool) -> bool {
        let cluster = &self.net.clusters[ix];
        let &[place] = cluster.inputs.as_slice() else { return false };
        let producers = &self.producers[place as usize];
        let is_step = matches!(cluster.outcomes.as_slice(), [only] if only.places.len() == 1);
        let has_side_event = self.definition[cluster.node]
            .activity
            .boundaries
            .iter()
            .any(|it| !self.definition[*it].interrupts() && self.before_inclusive_joins.contains(it));
        if producers.contains(&ix) || cluster.is_abridged || (careful && (!is_step || has_side_event)) {
            return false;
        }
        let fillers = || {
            producers
                .iter()
                .flat_map(|&it| &self.net.clusters[it].outcomes)
                .filter(|it| it.places.binary_search(&place).is_ok())
        };
        let (count, ways) = (fillers().count(), cluster.outcomes.len());
        self.effort += producers.iter().map(|&it| self.net.clusters[it].outcomes.len()).sum::<usize>();
        // Choices of parallel branches must stay apart, or their combinations multiply.
        let multiplies = |filler: &Outcome| ways > 1 && filler.places.len() > 1;
        let fills_twice = |filler: &Outcome| filler.places.iter().filter(|&&it| it == place).count() > 1;
        if fillers().any(|filler| multiplies(filler) || fills_twice(filler)) || count * ways > count + ways + GROWTH {
            return false;
        }

        self.net.clusters[ix].inputs.clear();
        let outcomes = std::mem::take(&mut self.net.clusters[ix].outcomes);
        let producers = std::mem::take(&mut self.producers[place as usize]);
        for &output in outcomes.iter().flat_map(|outcome| &outcome.places) {
            self.producers[output as usize].remove(&ix);
            self.producers[output as usize].extend(&producers);
        }
        for producer in producers {
            let fillers: Vec<Outcome> = self.net.clusters[producer]
                .outcomes
                .extract_if(.., |it| it.places.binary_search(&place).is_ok())
                .collect();
            for (filler, outcome) in
                fillers.iter().flat_map(|filler| outcomes.iter().map(move |outcome| (filler, outcome)))
            {
                let mut places: Vec<Place> =
                    filler.places.iter().filter(|&&it| it != place).chain(&outcome.places).copied().collect();
                places.sort();
                self.effort += places.len();
                self.net.traces.push(Trace::Then(filler.trace, outcome.trace));
                self.net.clusters[producer].outcomes.push(Outcome { places, trace: self.net.traces.len() - 1 });
            }
        }
        true
    }
}

//! Sound free-choice graphs, grown as Petri nets by the three synthesis rules of Desel and Esparza.
//!
//! The rules add a step, a place that is a sum of other places, or a transition that is a sum of others.

use std::collections::{BTreeMap, BTreeSet};

use rand::Rng;
use rand::seq::{IndexedRandom, IteratorRandom};

use super::{Graph, Kind, Random};

/// Both the place and the cluster that it is alone in.
const FIRST: usize = 0;
const LAST: usize = 1;
const MOST_TERMS: usize = 8;

/// A cluster waits for all its places, and then fires any one of its transitions.
struct Net {
    cluster_of_place: Vec<usize>,
    transitions: Vec<Transition>,
    clusters: usize,
}

struct Transition {
    cluster: usize,
    fills: BTreeSet<usize>,
}

/// A sum of rows or columns of the incidence matrix.
#[derive(Default)]
struct Sum(BTreeMap<usize, i32>);

impl Sum {
    fn add(&mut self, amount: i32, members: impl IntoIterator<Item = usize>) {
        members.into_iter().for_each(|member| *self.0.entry(member).or_default() += amount);
    }

    fn at(&self, amount: i32) -> BTreeSet<usize> {
        self.0.iter().filter(|(_, value)| **value == amount).map(|(member, _)| *member).collect()
    }

    fn has_single_arcs(&self) -> bool {
        self.0.values().all(|value| value.abs() <= 1) && !self.at(1).is_empty() && !self.at(-1).is_empty()
    }
}

pub(super) fn synthesise(random: &mut Random, size: usize) -> Graph {
    let only = Transition { cluster: FIRST, fills: [LAST].into() };
    let mut net = Net { cluster_of_place: vec![FIRST, LAST], transitions: vec![only], clusters: 2 };
    loop {
        for _ in 0..=size / 100 {
            net.add_step(random);
            (0..3).find_map(|_| if random.random() { net.add_place(random) } else { net.add_transition(random) });
        }
        let graph = net.graph();
        if graph.nodes.len() >= size {
            return graph;
        }
    }
}

impl Net {
    fn places(&self, cluster: usize) -> BTreeSet<usize> {
        (0..self.cluster_of_place.len()).filter(|&place| self.cluster_of_place[place] == cluster).collect()
    }

    fn transitions_where(&self, test: impl Fn(&Transition) -> bool) -> BTreeSet<usize> {
        (0..self.transitions.len()).filter(|&transition| test(&self.transitions[transition])).collect()
    }

    fn choices(&self, cluster: usize) -> BTreeSet<usize> {
        self.transitions_where(|transition| transition.cluster == cluster)
    }

    /// Transitions that fill the same places now do so through a new place and transition.
    fn add_step(&mut self, random: &mut Random) {
        let chosen = random.random_range(0..self.transitions.len());
        let all = &self.transitions[chosen].fills;
        let count = random.random_range(1..=all.len().min(2));
        let fills = BTreeSet::from_iter(all.iter().copied().choose_multiple(random, count));
        for (index, transition) in self.transitions.iter_mut().enumerate() {
            if transition.fills.is_superset(&fills) && (index == chosen || random.random()) {
                transition.fills = &transition.fills - &fills;
                transition.fills.insert(self.cluster_of_place.len());
            }
        }
        self.cluster_of_place.push(self.clusters);
        self.transitions.push(Transition { cluster: self.clusters, fills });
        self.clusters += 1;
    }

    /// Sums places along a walk backward, and adds the longest sum that one whole cluster empties.
    fn add_place(&mut self, random: &mut Random) -> Option<()> {
        let mut place = random.random_range(LAST + 1..self.cluster_of_place.len());
        let cluster = self.cluster_of_place[place];
        let (mut sum, mut found) = (Sum::default(), None);
        for _ in 0..MOST_TERMS {
            sum.add(1, self.transitions_where(|transition| transition.fills.contains(&place)));
            sum.add(-1, self.choices(self.cluster_of_place[place]));
            let fillers = sum.at(1);
            if sum.has_single_arcs() && sum.at(-1) == self.choices(cluster) {
                found = Some(fillers.clone());
            }
            let earlier = fillers.into_iter().choose(random).map(|filler| self.transitions[filler].cluster);
            match earlier.and_then(|cluster| self.places(cluster).into_iter().choose(random)) {
                Some(earlier) if earlier != FIRST => place = earlier,
                _ => break,
            }
        }
        for filler in found? {
            self.transitions[filler].fills.insert(self.cluster_of_place.len());
        }
        self.cluster_of_place.push(cluster);
        Some(())
    }

    /// Sums transitions along a walk forward, and adds the longest sum that empties one whole cluster.
    /// With the sign turned, that is a loop back.
    fn add_transition(&mut self, random: &mut Random) -> Option<()> {
        let mut transition = self.transitions.choose(random)?;
        let sign = if random.random_bool(0.3) { -1 } else { 1 };
        let (mut sum, mut found) = (Sum::default(), None);
        for _ in 0..MOST_TERMS {
            sum.add(sign, transition.fills.iter().copied());
            sum.add(-sign, self.places(transition.cluster));
            let emptied = sum.at(-1);
            if let Some(cluster) = emptied.first().map(|&place| self.cluster_of_place[place])
                && cluster != LAST
                && sum.has_single_arcs()
                && emptied == self.places(cluster)
            {
                found = Some(Transition { cluster, fills: sum.at(1) });
            }
            let later = sum.at(sign).into_iter().choose(random).map(|place| self.cluster_of_place[place]);
            match later.and_then(|cluster| self.choices(cluster).into_iter().choose(random)) {
                Some(later) => transition = &self.transitions[later],
                None => break,
            }
        }
        self.transitions.push(found?);
        Some(())
    }

    /// A place is a merge, a cluster a join and then a choice, and a transition a split; each only if needed.
    fn graph(&self) -> Graph {
        let mut graph = Graph::default();
        let start = graph.add(Kind::Start);
        let mut clusters = Vec::new();
        for cluster in 0..self.clusters {
            let join = (self.places(cluster).len() > 1).then(|| graph.add(Kind::Parallel));
            let exit = match (self.choices(cluster).len(), join) {
                (0, _) => graph.add(Kind::End),
                (1, Some(join)) => join,
                (1, None) => graph.add(Kind::Task),
                _ => graph.add(Kind::Exclusive),
            };
            if let Some(join) = join.filter(|&join| join != exit) {
                graph.connect(join, exit);
            }
            clusters.push((join.unwrap_or(exit), exit));
        }
        let mut entries = Vec::new();
        for (place, &cluster) in self.cluster_of_place.iter().enumerate() {
            let mut entry = clusters[cluster].0;
            let fillers = self.transitions_where(|transition| transition.fills.contains(&place));
            if fillers.len() + usize::from(place == FIRST) > 1 {
                let merge = graph.add(Kind::Exclusive);
                graph.connect(merge, std::mem::replace(&mut entry, merge));
            }
            entries.push(entry);
        }
        graph.connect(start, entries[FIRST]);
        for transition in &self.transitions {
            let mut from = clusters[transition.cluster].1;
            if transition.fills.len() > 1 {
                let split = graph.add(Kind::Parallel);
                graph.connect(std::mem::replace(&mut from, split), split);
            }
            transition.fills.iter().for_each(|&place| _ = graph.connect(from, entries[place]));
        }
        graph
    }
}

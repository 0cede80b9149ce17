//! Which places may hold tokens at once, by the fixed point of Kovalyov and Esparza.
//!
//! It needs no states. It may say yes too often, but without inclusive joins never says no wrongly, so a place that is
//! not concurrent with itself is proved to hold one token at most.

use std::collections::HashMap;

use fixedbitset::FixedBitSet;
use tokenway_model::{Definition, NodeIx};

use crate::net::{Builder, Endings, Net};

/// The relation takes the square of this in bits.
const MOST_PLACES: usize = 8000;

/// For each place, those concurrent with it. `None` if the net is too large.
pub(crate) fn concurrent_places(net: &Net) -> Option<Vec<FixedBitSet>> {
    let (order, size) = (net.in_order(), net.places.len());
    let used = order.iter().flat_map(|&ix| &net.clusters[ix].outcomes).flat_map(|outcome| &outcome.places);
    let used: FixedBitSet = used.map(|&place| place as usize).collect();
    if used.count_ones(..).saturating_mul(size) > MOST_PLACES * MOST_PLACES {
        return None;
    }
    let mut with: Vec<FixedBitSet> =
        (0..size).map(|place| FixedBitSet::with_capacity(if used.contains(place) { size } else { 0 })).collect();
    let (mut filled, mut changed) = (FixedBitSet::with_capacity(size), true);
    while std::mem::take(&mut changed) {
        for cluster in order.iter().map(|&ix| &net.clusters[ix]) {
            let inputs: Vec<usize> =
                cluster.inputs.iter().map(|&place| place as usize).filter(|&place| filled[place]).collect();
            let all_together = || {
                inputs.len() == cluster.inputs.len()
                    && inputs.iter().all(|&a| inputs.iter().all(|&b| a == b || with[a][b]))
            };
            if !(if cluster.is_inclusive_join { !inputs.is_empty() } else { all_together() }) {
                continue;
            }
            let mut bystanders =
                inputs.first().map_or_else(|| FixedBitSet::with_capacity(size), |&first| with[first].clone());
            inputs.iter().for_each(|&input| bystanders.intersect_with(&with[input]));
            for outcome in &cluster.outcomes {
                for (which, &place) in outcome.places.iter().enumerate() {
                    let place = place as usize;
                    changed |= !filled.put(place);
                    let siblings =
                        outcome.places[..which].iter().map(|&sibling| sibling as usize).filter(|&it| !with[place][it]);
                    for other in bystanders.difference(&with[place]).chain(siblings).collect::<Vec<_>>() {
                        with[place].insert(other);
                        with[other].insert(place);
                        changed = true;
                    }
                }
            }
        }
    }
    Some(with)
}

/// Which nodes of one scope may hold tokens at once.
pub(crate) struct Concurrency {
    places: HashMap<NodeIx, usize>,
    with: Vec<FixedBitSet>,
}

impl Concurrency {
    pub fn of(definition: &Definition, subprocess: Option<NodeIx>) -> Self {
        let scope = definition.scope(subprocess);
        let starts: Vec<NodeIx> = scope.start.iter().chain(&scope.triggered_starts).copied().collect();
        let net = Builder::build(definition, &starts, &Endings::default(), &|_| false);
        let mut places = HashMap::new();
        for (place, info) in net.places.iter().enumerate() {
            places.entry(info.node).or_insert(place);
        }
        Self { places, with: concurrent_places(&net).unwrap_or_default() }
    }

    /// Whether any other token may be alive while one is at this node. In doubt, it may.
    pub fn has_company(&self, node: NodeIx) -> bool {
        self.places.get(&node).is_some_and(|&place| self.with.get(place).is_none_or(|row| !row.is_clear()))
    }

    pub fn may_overlap(&self, a: NodeIx, b: NodeIx) -> bool {
        let row = self.places.get(&a).and_then(|&place| self.with.get(place));
        row.zip(self.places.get(&b)).is_some_and(|(row, &place)| row.contains(place))
    }
}

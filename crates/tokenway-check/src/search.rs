//! Searches the states of a net for a fault.
//!
//! In a free-choice net no node can take away another's chance to fire. So it is enough to fire one node in each
//! state: that finds every deadlock, and if an end can be reached from every state that it meets, the same holds
//! for all states. It can miss two tokens on one flow, which `concurrency` rules out instead.

use std::collections::{HashMap, HashSet, VecDeque};
use std::rc::Rc;

use tokenway_model::{Definition, NodeIx};

use crate::net::{Fate, Net, Place};

/// Stands for any token that can end the scope, where it does not matter which.
const STOPPED: Place = Place::MAX;
/// A state counts as one more for each so many tokens or successors, which bounds time and memory alike.
const TOKENS_PER_STATE: usize = 32;

#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Method {
    /// One node in each state, nearest states first: the shortest runs.
    OneNearestFirst,
    /// One node in each state, deepest first: quick to a fault that is far away.
    OneDeepestFirst,
    /// The same, but no further once the scope can be ended, where many branches that each may end it would multiply
    /// the states. It can miss a join that fires only after that.
    OneUntilStopped,
    Everything,
}

pub(crate) enum Fault {
    Deadlock,
    TwoTokens,
    /// A loop through this node from which no end can be reached.
    NoEnd(NodeIx),
}

pub(crate) enum Found {
    /// With the traces of a run to it.
    Fault(Fault, Vec<usize>),
    Nothing,
    OutOfBudget,
}

pub(crate) struct Search<'a> {
    net: &'a Net,
    /// Places that are not proved to hold one token at most. `None` is all.
    risky: Option<&'a HashSet<Place>>,
    ranks: Vec<usize>,
    /// For each input of an inclusive join, the nodes from which it can be filled.
    upstream: HashMap<Place, HashSet<NodeIx>>,
    states: Vec<State>,
    pub seen: Seen,
}

/// What happens in some run.
#[derive(Default)]
pub(crate) struct Seen {
    pub fired: HashSet<NodeIx>,
    /// Every token reaches a plain end.
    pub drains: bool,
}

struct State {
    tokens: Rc<[Place]>,
    /// The state before it, and the trace that led here.
    origin: Option<(usize, usize)>,
    /// The next states, each with the node that fires.
    next: Vec<(usize, NodeIx)>,
}

impl<'a> Search<'a> {
    pub fn new(definition: &Definition, net: &'a Net, risky: Option<&'a HashSet<Place>>) -> Self {
        let mut ranks = vec![0; net.clusters.len()];
        net.in_order().into_iter().enumerate().for_each(|(rank, cluster)| ranks[cluster] = rank);
        let joins = net.clusters.iter().filter(|cluster| cluster.is_inclusive_join);
        let upstream = joins.flat_map(|join| &join.inputs).map(|&input| {
            let place = &net.places[input as usize];
            (input, definition.upstream(place.node, place.flow.as_slice()))
        });
        Self { net, risky, ranks, upstream: upstream.collect(), states: Vec::new(), seen: Seen::default() }
    }

    /// With `may_loop`, a run that never ends is no fault.
    pub fn run(&mut self, method: Method, budget: usize, may_loop: bool) -> Found {
        self.states = vec![State { tokens: Rc::new([]), origin: None, next: Vec::new() }];
        let (mut known, mut open, mut spent) = (HashMap::new(), VecDeque::from([0]), 0);
        while let Some(at) = if matches!(method, Method::OneDeepestFirst | Method::OneUntilStopped) {
            open.pop_back()
        } else {
            open.pop_front()
        } {
            let tokens = Rc::clone(&self.states[at].tokens);
            if method == Method::OneUntilStopped && tokens.last() == Some(&STOPPED) {
                continue;
            }
            let mut enabled = if at == 0 { vec![0] } else { self.enabled(&tokens) };
            if enabled.is_empty() && !self.has_ended(&tokens) {
                return Found::Fault(Fault::Deadlock, self.run_to(at));
            }
            self.seen.drains |= at > 0 && tokens.iter().all(|&place| self.fate(place) == Fate::Ended);
            if method != Method::Everything {
                enabled = enabled.into_iter().min_by_key(|&cluster| self.ranks[cluster]).into_iter().collect();
            }
            for cluster in enabled.into_iter().map(|ix| &self.net.clusters[ix]) {
                self.seen.fired.insert(cluster.node);
                for outcome in &cluster.outcomes {
                    let Some(after) = self.fire(&tokens, &cluster.inputs, &outcome.places) else {
                        return Found::Fault(Fault::TwoTokens, [self.run_to(at), vec![outcome.trace]].concat());
                    };
                    spent += 1 + after.len() / 8;
                    let next = *known.entry(Rc::clone(&after)).or_insert_with(|| {
                        open.push_back(self.states.len());
                        self.states.push(State { tokens: after, origin: Some((at, outcome.trace)), next: Vec::new() });
                        self.states.len() - 1
                    });
                    self.states[at].next.push((next, cluster.node));
                }
            }
            if self.states.len().max(spent / TOKENS_PER_STATE) > budget {
                return Found::OutOfBudget;
            }
        }
        if may_loop { Found::Nothing } else { self.find_trap(method) }
    }

    fn fate(&self, place: Place) -> Fate {
        self.net.places.get(place as usize).map_or(Fate::Stops, |info| info.fate)
    }

    fn has_ended(&self, tokens: &[Place]) -> bool {
        tokens.iter().any(|&place| self.fate(place) == Fate::Stops)
            || tokens.iter().all(|&place| self.fate(place) == Fate::Ended)
    }

    fn enabled(&self, tokens: &[Place]) -> Vec<usize> {
        let waiting = tokens.iter().filter(|&&place| place != STOPPED).filter_map(|&place| self.net.consumer(place));
        let mut clusters: Vec<usize> = waiting.collect();
        clusters.sort_unstable();
        clusters.dedup();
        let is_filled = |place: &Place| tokens.binary_search(place).is_ok();
        clusters.retain(|&ix| {
            let cluster = &self.net.clusters[ix];
            if !cluster.is_inclusive_join {
                return cluster.inputs.iter().all(is_filled);
            }
            let on_their_way = tokens
                .iter()
                .filter(|place| !cluster.inputs.contains(place) && matches!(self.fate(**place), Fate::Consumed(_)));
            !on_their_way.map(|&place| self.net.places[place as usize].node).any(|node| {
                let reaches = |filled: bool| {
                    cluster
                        .inputs
                        .iter()
                        .any(|input| is_filled(input) == filled && self.upstream[input].contains(&node))
                };
                reaches(false) && !reaches(true)
            })
        });
        clusters
    }

    /// The tokens afterwards, or `None` if a place then has two.
    fn fire(&self, tokens: &[Place], inputs: &[Place], outputs: &[Place]) -> Option<Rc<[Place]>> {
        let mut after: Vec<Place> = tokens.iter().filter(|place| !inputs.contains(place)).copied().collect();
        for &place in outputs {
            // Remembering which ends have been reached would multiply the states, so it is done only where a second token may come.
            let is_proved = self.risky.is_some_and(|risky| !risky.contains(&place));
            match (self.fate(place), after.binary_search(&place)) {
                (Fate::Ended, _) if is_proved => {}
                (Fate::Stops, _) if is_proved => after.extend((after.last() != Some(&STOPPED)).then_some(STOPPED)),
                (_, Ok(_)) => return None,
                (_, Err(position)) => after.insert(position, place),
            }
        }
        Some(after.into())
    }

    fn run_to(&self, state: usize) -> Vec<usize> {
        let steps = std::iter::successors(self.states[state].origin, |&(before, _)| self.states[before].origin);
        let mut traces: Vec<usize> = steps.map(|(_, trace)| trace).collect();
        traces.reverse();
        traces
    }

    fn find_trap(&self, method: Method) -> Found {
        let mut before = vec![Vec::new(); self.states.len()];
        for (from, state) in self.states.iter().enumerate() {
            state.next.iter().for_each(|&(to, _)| before[to].push(from));
        }
        // Firing one node at a time only speaks for all runs if every one of them can come to rest.
        let is_end = |state: &State| {
            state.next.is_empty()
                || (method == Method::Everything && state.origin.is_some() && self.has_ended(&state.tokens))
        };
        let mut can_end: Vec<bool> = self.states.iter().map(is_end).collect();
        let mut stack: Vec<usize> = (0..self.states.len()).filter(|&state| can_end[state]).collect();
        while let Some(state) = stack.pop() {
            stack.extend(before[state].iter().filter(|&&from| !std::mem::replace(&mut can_end[from], true)));
        }
        let Some(mut state) = can_end.iter().position(|&can| !can) else { return Found::Nothing };
        let mut seen = HashSet::new();
        while seen.insert(state) {
            state = self.states[state].next[0].0;
        }
        Found::Fault(Fault::NoEnd(self.states[state].next[0].1), self.run_to(state))
    }
}

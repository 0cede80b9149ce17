//! Follows one token along every path, nearest nodes first.

use std::collections::{BTreeMap, HashSet};

use tokenway_model::{Definition, FlowIx, NodeIx, NodeKind, Split};
use tokenway_script::{Code, Name, Value, check_size, shorten};

use super::Known;
use super::desk::{Desk, MOST_VALUE_BYTES, Stop};
use super::samples::Samples;
use super::sharing::{Sharing, Writes, gets_results};
use crate::explain::tell_run;
use crate::warnings::Finding;

/// Steps of one walk.
const BUDGET: usize = 10_000;
/// How much longer than the process a run may be, which ends a loop that counts.
const EXTRA_LENGTH: usize = 40;
/// Variables that are known at once, and how many of them a message shows.
const MOST_KNOWN: usize = 40;
const MOST_SHOWN: usize = 8;

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Purpose {
    /// A known value can really be there. So past a choice that cannot be decided, nothing is known.
    SureRuns,
    /// Every real run is like one of these. So where samples cannot stand for all values, the value is unknown.
    AllRuns,
}

struct Visit {
    node: NodeIx,
    known: Known,
    /// The visit before it.
    from: Option<usize>,
    length: usize,
}

pub(super) struct Walk<'a> {
    pub definition: &'a Definition,
    pub samples: &'a Samples,
    pub sharing: &'a Sharing,
    pub desk: &'a Desk,
    pub purpose: Purpose,
    /// False once a limit has left out a run.
    pub is_complete: bool,
    spent: usize,
    visits: Vec<Visit>,
    current: Option<usize>,
    seen: HashSet<(NodeIx, String)>,
    /// The nodes that some run leaves, and the flows that it takes.
    left: HashSet<NodeIx>,
    taken: HashSet<FlowIx>,
    incidents: BTreeMap<(NodeIx, &'static str), String>,
}

impl<'a> Walk<'a> {
    pub fn through(
        definition: &'a Definition,
        samples: &'a Samples,
        sharing: &'a Sharing,
        desk: &'a Desk,
        purpose: Purpose,
    ) -> Self {
        let (visits, seen, left, taken, incidents) = Default::default();
        let mut walk = Walk {
            definition,
            samples,
            sharing,
            desk,
            purpose,
            is_complete: true,
            spent: 0,
            visits,
            current: None,
            seen,
            left,
            taken,
            incidents,
        };
        for &start in definition.top.start.iter().chain(&definition.top.triggered_starts) {
            walk.go_to(start, walk.first_values());
        }
        let mut next = 0;
        while next < walk.visits.len() && walk.spend() {
            walk.current = Some(next);
            let known = std::mem::take(&mut walk.visits[next].known);
            walk.visit(walk.visits[next].node, known);
            next += 1;
        }
        walk
    }

    /// `maybe_unset` and `no_flow`.
    pub fn incidents(self) -> Vec<(&'static str, Finding)> {
        let definition = self.definition;
        let has_form = definition.top.start.is_some_and(|start| definition[start].form().is_some());
        let takes_values = !has_form || !definition.startable;
        // A node that no run gets past without values from the start is meant to be given some.
        let real = self.incidents.into_iter().filter(|((node, _), _)| !takes_values || self.left.contains(node));
        real.map(|((node, code), message)| (code, (definition[node].span, message))).collect()
    }

    /// Of nodes that some run leaves by another flow.
    pub fn untaken_flows(&self) -> Vec<FlowIx> {
        let flows = (0..).map(FlowIx).zip(&self.definition.flows);
        let untaken = flows.filter(|(ix, flow)| self.left.contains(&flow.from) && !self.taken.contains(ix));
        if self.is_complete { untaken.map(|(ix, _)| ix).collect() } else { Vec::new() }
    }

    fn first_values(&self) -> Known {
        let (definition, mut known) = (self.definition, Known::new());
        // A caller or the operator may give any variable another first value.
        if self.purpose == Purpose::AllRuns {
            return known;
        }
        let writes: Vec<Writes> = definition.nodes.iter().map(Writes::of).collect();
        for (name, value) in definition.top.variables.iter().filter(|(name, _)| self.samples.matters(name)) {
            let is_given =
                if value.is_null() { !writes.iter().any(|it| it.names(name)) } else { !definition.startable };
            if !is_given {
                self.set(&mut known, name, Some(value.clone()));
            }
        }
        known
    }

    pub fn spend(&mut self) -> bool {
        self.spent += 1;
        self.is_complete &= self.spent <= BUDGET;
        self.spent <= BUDGET
    }

    /// `None` makes it unknown.
    pub fn set(&self, known: &mut Known, name: &Name, value: Option<Value>) {
        known.remove(name);
        if let Some(value) = value
            && known.len() < MOST_KNOWN
            && self.samples.matters(name)
            && !self.sharing.unsteady.has(name)
            && check_size(&value, MOST_VALUE_BYTES, 8).is_ok()
        {
            known.insert(name.clone(), value);
        }
    }

    /// For a place that perhaps only some of the known values get past.
    pub fn lose_track(&self, known: &mut Known) {
        if self.purpose == Purpose::SureRuns {
            known.clear();
        }
    }

    /// Whether the token goes on after code gave no result. An incident can be mended, so among all runs it does.
    pub fn goes_on(&mut self, ix: NodeIx, code: &Code, known: &Known, stop: Stop) -> bool {
        match stop {
            _ if self.purpose == Purpose::AllRuns => return true,
            Stop::CannotTell => return true,
            Stop::Fails => {}
            Stop::Null(name) => self.report(ix, "maybe_unset", known, || {
                let code = shorten(code.source().trim(), 80);
                format!("`{name}` can be null here, and then `{code}` is an incident; set it first, or use `??`")
            }),
        }
        false
    }

    fn report(&mut self, ix: NodeIx, code: &'static str, known: &Known, what: impl Fn() -> String) {
        if self.purpose == Purpose::AllRuns || self.incidents.contains_key(&(ix, code)) {
            return;
        }
        let steps = std::iter::successors(self.current, |&visit| self.visits[visit].from);
        let mut run: Vec<NodeIx> = steps.map(|visit| self.visits[visit].node).collect();
        run.reverse();
        let conditions = self.definition[ix].outgoing.iter().filter_map(|&flow| self.definition[flow].when.as_ref());
        let tested: HashSet<&Name> = conditions.flat_map(Code::uses).map(|used| &used.name).collect();
        let mut values: Vec<_> = known.iter().collect();
        values.sort_by_key(|(name, _)| !tested.contains(name));
        let shown: Vec<String> =
            values.iter().take(MOST_SHOWN).map(|(name, value)| format!("{name} = {}", written(value))).collect();
        let message = format!("{}. For example: {}. {}", what(), shown.join(", "), tell_run(self.definition, run));
        self.incidents.insert((ix, code), message);
    }

    fn go_to(&mut self, node: NodeIx, known: Known) {
        let length = self.current.map_or(0, |visit| self.visits[visit].length + 1);
        if length > self.definition.nodes.len() + EXTRA_LENGTH || self.visits.len() > BUDGET {
            self.is_complete = false;
        } else if self.seen.insert((node, format!("{known:?}"))) {
            self.visits.push(Visit { node, known, from: self.current, length });
        }
    }

    fn visit(&mut self, ix: NodeIx, mut known: Known) {
        let node = &self.definition[ix];
        if node.join().is_some() && self.sharing.branches_decide {
            self.lose_track(&mut known);
        }
        let is_compound = node.loops() || node.kind.inside().is_some();
        let ways = if is_compound {
            self.enter(ix, &known);
            // Which values get through it is not followed.
            self.lose_track(&mut known);
            if !known.is_empty() {
                let writes = Writes::within(self.definition, ix);
                known.retain(|name, _| !writes.has(name));
            }
            vec![known.clone()]
        } else {
            self.work(ix, &known)
        };
        for after in ways {
            if self.spend() {
                self.leave(ix, after);
            }
        }
        let waits = matches!(node.kind, NodeKind::UserTask { .. } | NodeKind::ServiceTask { .. });
        for &event in &node.activity.boundaries {
            let mut known = known.clone();
            // The main flow goes on beside a side path, and a call may have handed back results.
            if !self.definition[event].interrupts() || (gets_results(node) && !waits) {
                known.clear();
            }
            if !waits || (self.definition[event].catches_errors() && !node.kind.may_raise()) {
                self.lose_track(&mut known);
            }
            if !self.definition[event].awaits_compensation() {
                self.go_to(event, known);
            }
        }
    }

    /// The inside of a subprocess is followed to its ends, and no further.
    fn enter(&mut self, ix: NodeIx, outside: &Known) {
        let node = &self.definition[ix];
        let Some((scope, start)) = node.kind.inside().and_then(|scope| Some((scope, scope.start?))) else { return };
        if node.loops() {
            self.go_to(start, Known::new());
            return;
        }
        let Some(mut known) = self.begin(ix, outside) else { return };
        for (name, value) in &scope.variables {
            if node.activity.input.iter().all(|(given, _)| given != name) {
                self.set(&mut known, name, Some(value.clone()));
            }
        }
        self.go_to(start, known);
    }

    fn leave(&mut self, ix: NodeIx, mut known: Known) {
        let (definition, node) = (self.definition, &self.definition[ix]);
        let (mut flows, mut any_true, mut is_undecided) = (Vec::new(), false, false);
        for &flow in &node.outgoing {
            let Some(when) = &definition[flow].when else { continue };
            match self.desk.test(when, &known) {
                Ok(false) => continue,
                Ok(true) => any_true = true,
                // An undecided condition before it may be its guard.
                Err(_) if is_undecided => {}
                Err(stop) => {
                    if !self.goes_on(ix, when, &known, stop) {
                        return;
                    }
                    is_undecided = true;
                }
            }
            flows.push(flow);
            if any_true && node.kind.split() == Split::FirstTrue {
                break;
            }
        }
        let plain = node.outgoing.iter().copied().filter(|&flow| definition[flow].when.is_none());
        flows.extend(plain.filter(|&flow| !(any_true && definition[flow].default)));
        if flows.is_empty() && !node.outgoing.is_empty() {
            let what =
                || format!("`{}` has no flow for some values, which is an incident; add a default flow", node.id);
            if !known.is_empty() {
                self.report(ix, "no_flow", &known, what);
            }
            return;
        }
        let forks = flows.len() > 1 && node.kind.split() == Split::All;
        if is_undecided || (forks && self.sharing.branches_stop) {
            self.lose_track(&mut known);
        }
        self.left.insert(ix);
        for flow in flows {
            self.taken.insert(flow);
            self.go_to(definition[flow].to, known.clone());
        }
    }
}

fn written(value: &Value) -> String {
    match value {
        Value::Null => "null".to_owned(),
        Value::Text(text) => format!("\"{}\"", shorten(text, 40)),
        Value::List(_) => format!("[{}]", shorten(&value.to_string(), 40)),
        other => shorten(&other.to_string(), 40),
    }
}

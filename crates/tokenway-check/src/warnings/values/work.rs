//! What one node does to the known variables.

use tokenway_model::{Field, Form, Node, NodeIx, NodeKind};
use tokenway_script::tree::Expr;
use tokenway_script::{Code, Name, Value};

use super::Known;
use super::desk::Stop;
use super::sharing::{Writes, gets_results};
use super::walk::{Purpose, Walk};

/// Ways to get through one node.
const MOST_WAYS: usize = 1_000;

impl Walk<'_> {
    /// The variables after a node that is no subprocess, for each way that its work can go.
    pub(super) fn work(&mut self, ix: NodeIx, before: &Known) -> Vec<Known> {
        let node = &self.definition[ix];
        let Some(mut inside) = self.begin(ix, before) else { return Vec::new() };
        if let Some(script) = node.kind.script()
            && !self.run_script(ix, script, &mut inside)
        {
            return Vec::new();
        }
        // Another process may answer some values with an error.
        if node.kind.called().is_some() && self.definition.nodes.iter().any(Node::catches_errors) {
            self.lose_track(&mut inside);
        }
        let ways = match node.form() {
            Some(form) => self.submissions(form, inside),
            None => vec![inside],
        };
        ways.into_iter().flat_map(|inside| self.finish(ix, before, inside)).collect()
    }

    /// With the node's `input`. `None` if the token stops there.
    pub(super) fn begin(&mut self, ix: NodeIx, before: &Known) -> Option<Known> {
        let node = &self.definition[ix];
        let mut inside = before.clone();
        for (name, code) in &node.activity.input {
            let value = self.value_of(ix, code, before)?;
            if !node.local_input().is_empty() {
                self.set(&mut inside, name, value);
            }
        }
        Some(inside)
    }

    /// `None` if the token stops, and `Some(None)` if it goes on with a value that is not known.
    fn value_of(&mut self, ix: NodeIx, code: &Code, known: &Known) -> Option<Option<Value>> {
        match self.desk.evaluate(code, known) {
            Ok(value) => Some(Some(value)),
            Err(stop) => self.goes_on(ix, code, known, stop).then_some(None),
        }
    }

    fn run_script(&mut self, ix: NodeIx, script: &Code, known: &mut Known) -> bool {
        match self.desk.run(script, known) {
            Ok(written) => written.into_iter().for_each(|(name, value)| self.set(known, &name, Some(value))),
            Err(stop) => {
                if !self.goes_on(ix, script, known, stop) {
                    return false;
                }
                let writes = Writes::of(&self.definition[ix]);
                known.retain(|name, _| !writes.has(name));
                // It may raise an error for some values.
                if self.definition.nodes.iter().any(Node::catches_errors) {
                    self.lose_track(known);
                }
            }
        }
        true
    }

    /// Drops the node's own variables, and writes its `output`.
    fn finish(&mut self, ix: NodeIx, before: &Known, inside: Known) -> Vec<Known> {
        let node = &self.definition[ix];
        let mut after = inside.clone();
        for name in node.local_input().iter().map(|(name, _)| name).chain(&node.activity.local_fields) {
            after.remove(name);
            // A script may have lost track of it meanwhile.
            if node.kind.script().is_none() && !inside.is_empty() {
                self.set(&mut after, name, before.get(name).cloned());
            }
        }
        let Some(output) = node.output() else {
            return vec![if gets_results(node) { Known::new() } else { after }];
        };
        // Results hide the variables of the same names.
        let visible = if gets_results(node) { Known::new() } else { inside };
        let mut flags = Vec::new();
        for (name, code) in output {
            let Some(value) = self.value_of(ix, code, &visible) else { return Vec::new() };
            self.set(&mut after, name, value);
            let is_workers = matches!(node.kind, NodeKind::ServiceTask { .. });
            if is_workers && matches!(code.tree(), Some(Expr::Variable(_))) && self.samples.is_flag(name) {
                flags.push(name);
            }
        }
        // A worker's yes or no can be either. Two of them may depend on each other.
        let ([flag], Purpose::SureRuns) = (&flags[..], self.purpose) else { return vec![after] };
        [true, false].into_iter().map(|answer| self.with(&after, flag, Some(answer.into()))).collect()
    }

    fn submissions(&mut self, form: &Form, known: Known) -> Vec<Known> {
        let mut ways = vec![known];
        for field in &form.fields {
            if !self.samples.matters(&field.name) {
                continue;
            }
            let mut longer = Vec::new();
            for known in &ways {
                if longer.len() > MOST_WAYS || !self.spend() {
                    self.is_complete = false;
                    break;
                }
                longer.extend(self.answers(field, known).into_iter().map(|value| self.with(known, &field.name, value)));
            }
            ways = longer;
        }
        for rule in &form.rules {
            ways.retain_mut(|known| {
                if !self.spend() {
                    return false;
                }
                match self.desk.test(&rule.check, known) {
                    Ok(holds) => holds,
                    Err(Stop::Null(_) | Stop::Fails) => self.purpose == Purpose::AllRuns,
                    Err(Stop::CannotTell) => {
                        if rule.check.uses().iter().any(|used| known.contains_key(&used.name)) {
                            self.lose_track(known);
                        }
                        true
                    }
                }
            });
        }
        ways
    }

    /// `None` stands for the values that are not listed.
    fn answers(&self, field: &Field, known: &Known) -> Vec<Option<Value>> {
        match field.when.as_ref().map(|when| self.desk.test(when, known)) {
            Some(Ok(false)) => return vec![Some(Value::Null)],
            Some(Err(Stop::Null(_) | Stop::Fails)) if self.purpose == Purpose::SureRuns => return Vec::new(),
            Some(Err(_)) => return vec![None],
            Some(Ok(true)) | None => {}
        }
        if self.sharing.unsteady.has(&field.name) {
            return vec![None];
        }
        let tried = self.samples.for_field(field, self.desk, known);
        let mut answers: Vec<Option<Value>> = tried.values.into_iter().map(Some).collect();
        if !tried.stand_for_all && (answers.is_empty() || self.purpose == Purpose::AllRuns) {
            answers = vec![None];
        }
        if !field.required && (field.default.is_none() || self.purpose == Purpose::AllRuns) {
            answers.push(Some(Value::Null));
        }
        answers
    }

    fn with(&self, known: &Known, name: &Name, value: Option<Value>) -> Known {
        let mut changed = known.clone();
        self.set(&mut changed, name, value);
        changed
    }
}

//! The one life that every node has: enter, begin, work, finish. Only `work` differs between kinds.

use tokenway_model::{Dialect, Join, NodeKind, Position};
use tokenway_script::{Code, Fault, Name};

use super::{Outcome, Run};
use crate::token::Step;
use crate::variables::undeclared_value;
use crate::{State, Token, TokenIx, find, size};

impl Run<'_> {
    pub(super) fn enter(&mut self, ix: TokenIx) -> Outcome {
        let node = self.node(ix);
        match node.join() {
            Some(Join::Parallel) => return Ok(self.arrive_at_join(ix)),
            Some(Join::Inclusive) => {
                self.arrive_at_inclusive_join(ix);
                return Ok(None);
            }
            None => {}
        }
        if !node.activity.boundaries.is_empty() {
            self.arm(ix, node.activity.boundaries.iter().copied())?;
        }
        self.root.edit(ix).via = None;
        if self.root[ix].armed > 0 {
            // A condition that is true already interrupts before any work is done.
            self.test_conditions();
            if self.root.get(ix).is_none() {
                return Ok(None);
            }
        }
        Ok(Some(if node.loops() { Step::Open } else { Step::Begin }))
    }

    pub(super) fn begin(&mut self, ix: TokenIx) -> Outcome {
        let node = self.node(ix);
        if node.local_input().is_empty() && node.activity.local_fields.is_empty() && node.kind.inside().is_none() {
            return Ok(Some(Step::Work));
        }
        let input = self.evaluate_all_with(node.local_input(), &self.input_reader(ix))?;
        // An item's own variables win over initial values.
        let is_own = |name: &Name| find(&self.root[ix].variables, name).is_some();
        let mut locals = Vec::new();
        if let Some(scope) = node.kind.inside() {
            locals.extend(scope.variables.iter().filter(|(name, _)| !is_own(name)).cloned());
        }
        for name in &node.activity.local_fields {
            if !is_own(name) && find(&locals, name).is_none() {
                // Until it is submitted, the task's texts and limits mean the outer variable by that name.
                locals.push((name.clone(), self.reader(ix)(name).unwrap_or_default()));
            }
        }
        self.check_room(size::of_variables(&locals) + size::of_variables(&input), 0)?;
        for (name, value) in locals.into_iter().chain(input) {
            self.root.declare(ix, &name, value);
        }
        Ok(Some(Step::Work))
    }

    pub(super) fn work(&mut self, ix: TokenIx) -> Outcome {
        match &self.node(ix).kind {
            NodeKind::ScriptTask(script) => self.run_script(ix, script),
            NodeKind::UserTask { role, due, priority, .. } => {
                self.open_task(ix, role.as_ref(), due.as_ref(), priority.as_ref())
            }
            NodeKind::ServiceTask { job, backoff, .. } => self.open_job(ix, job, backoff),
            NodeKind::Decision(key) => self.run_decision(ix, key),
            NodeKind::Catch(_) => self.await_events(ix, std::iter::once(self.root[ix].node)),
            NodeKind::EventGateway => self.await_first_event(ix),
            NodeKind::End(Some(throw)) | NodeKind::Throw(Some(throw)) => self.throw(ix, throw),
            NodeKind::Subprocess(scope) => self.open_scope(ix, scope),
            NodeKind::Call(process) => self.call(ix, process),
            NodeKind::Terminate => self.terminate(ix),
            // A gateway has completed only once it has chosen.
            NodeKind::ExclusiveGateway | NodeKind::ParallelGateway | NodeKind::InclusiveGateway => {
                Ok(Some(Step::Leave))
            }
            NodeKind::Start { .. }
            | NodeKind::Task
            | NodeKind::End(None)
            | NodeKind::Throw(None)
            | NodeKind::Boundary { .. } => Ok(Some(Step::Finish)),
        }
    }

    fn run_script(&mut self, ix: TokenIx, script: &Code) -> Outcome {
        let mut dice = self.root.dice.clone();
        // Even where reading a missing variable stops the token, assigning one creates it.
        let (definition, root) = (self.definition(ix), &*self.root);
        let read = |name: &str| {
            let value = root.read(definition, ix, name);
            if value.is_none() && script.uses().iter().any(|used| used.assigned && *used.name == *name) {
                return undeclared_value(definition);
            }
            value
        };
        let written = script.run(&self.setting, &read, &mut dice, self.context.random);
        // Kept on failure too, or a retry would meet the same numbers.
        self.root.dice = dice;
        if let Err(Fault::Raised(code)) = &written {
            return self.throw_error(ix, code, None);
        }
        let written = written?;
        self.check_writes(ix, &written, 0)?;
        for (name, value) in written {
            self.root.write(ix, &name, value);
        }
        Ok(Some(Step::Finish))
    }

    pub(super) fn finish(&mut self, ix: TokenIx) -> Outcome {
        let node = self.node(ix);
        let dialect = self.definition(ix).dialect;
        let mut output = match node.output() {
            Some(output) => self.evaluate_all(ix, output)?,
            None => Vec::new(),
        };
        if dialect.is_some_and(Dialect::has_nested_targets) {
            output = self.merge_nested_targets(ix, output)?;
        }
        // With a dialect, `collect` and `until` see an item as its `output` leaves it.
        let is_imported_item = dialect.is_some() && node.activity.each.is_some();
        let mut result = None;
        if let Some((_, code)) = node.collect() {
            let mapped = if is_imported_item { &output[..] } else { &[] };
            let read = |name: &str| find(mapped, name).cloned().or_else(|| self.reader(ix)(name));
            let value = code.evaluate(&self.setting, &read)?;
            self.check_result(ix, &value)?;
            result = Some(value);
        }
        let note = self.note(ix, &output)?;

        let Token { parent, index, .. } = self.root[ix];
        let record = self.record_of(ix, &output);
        if !output.is_empty() || result.is_some() || record.is_some() {
            // The token's own variables go, and an item goes altogether.
            let freed = self.root[ix].size - if index.is_some() { 0 } else { size::TOKEN };
            let mut added = size::of_variables(&output) + result.as_ref().map_or(0, size::of_value);
            added += record.as_ref().map_or(0, size::of_token);
            self.check_room(added, freed)
                .or_else(|_| self.check_room(added, freed + self.replaced(parent, &output)))?;
        }
        for (name, value) in output {
            if is_imported_item {
                self.root.declare(ix, &name, value.clone());
            }
            if !is_imported_item || !self.is_items_own(ix, &name) {
                self.root.write(parent, &name, value);
            }
        }
        if let (Some(result), Some(index)) = (result, index) {
            self.root.collect(parent, index, result);
        }
        if let Some(record) = record {
            self.keep_record(ix, record);
        }
        if node.kind.inside().is_some() {
            self.drop_records(ix);
        }
        if !is_imported_item {
            self.root.clear_variables(ix);
        }
        self.disarm(ix);
        self.record_completion(ix, note);
        if index.is_some() {
            return Ok(Some(Step::Decide));
        }
        let is_start = node.kind.position() == Some(Position::Start);
        Ok(Some(if is_start { Step::Arm } else { Step::Leave }))
    }

    /// Lets a token that held others, or waited, go on when its turn comes.
    pub(super) fn resume(&mut self, ix: TokenIx, step: Step) {
        self.set_state(ix, State::Moving);
        self.queue.push_back((ix, step));
    }
}

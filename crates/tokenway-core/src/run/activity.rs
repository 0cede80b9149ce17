//! The one life that every node has: enter, begin, work, finish. Only `work` differs between kinds.

use tokenway_model::{Join, NodeKind, Position};
use tokenway_script::{Code, Fault, Name};

use super::{Outcome, Run};
use crate::token::Step;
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
        self.arm(ix, node.activity.boundaries.iter().copied())?;
        self.root.edit(ix).via = None;
        Ok(Some(if node.loops() { Step::Open } else { Step::Begin }))
    }

    pub(super) fn begin(&mut self, ix: TokenIx) -> Outcome {
        let node = self.node(ix);
        let input = self.evaluate_all(ix, node.local_input())?;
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
        let written = script.run(&self.setting, &self.reader(ix), &mut dice, self.context.random);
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
        let output = match node.output() {
            Some(output) => self.evaluate_all(ix, output)?,
            None => Vec::new(),
        };
        let mut result = None;
        if let Some((_, code)) = node.collect() {
            let value = self.evaluate(ix, code)?;
            self.check_result(ix, &value)?;
            result = Some(value);
        }
        let note = self.note(ix, &output)?;

        let Token { parent, index, .. } = self.root[ix];
        if !output.is_empty() || result.is_some() {
            // The token's own variables go, and an item goes altogether.
            let freed = self.root[ix].size - if index.is_some() { 0 } else { size::TOKEN };
            let added = size::of_variables(&output) + result.as_ref().map_or(0, size::of_value);
            self.check_room(added, freed)
                .or_else(|_| self.check_room(added, freed + self.replaced(parent, &output)))?;
        }
        for (name, value) in output {
            self.root.write(parent, &name, value);
        }
        if let (Some(result), Some(index)) = (result, index) {
            self.root.collect(parent, index, result);
        }
        self.root.clear_variables(ix);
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

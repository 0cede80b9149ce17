//! The one life that every node has: enter, begin, work, finish. Only `work` differs between kinds.

use tokenway_model::NodeKind;
use tokenway_script::{Code, Fault, Name, Value};

use super::{Outcome, Run};
use crate::token::Step;
use crate::{EventKind, State, TokenIx};

impl Run<'_> {
    pub(super) fn enter(&mut self, key: TokenIx) -> Outcome {
        let node = self.node(key);
        if matches!(node.kind, NodeKind::ParallelGateway) && node.incoming.len() > 1 {
            return Ok(self.arrive_at_join(key));
        }
        if matches!(node.kind, NodeKind::InclusiveGateway) && node.incoming.len() > 1 {
            self.arrive_at_inclusive_join(key);
            return Ok(None);
        }
        self.arm(key, node.activity.boundaries.iter().copied())?;
        self.root.edit(key).via = None;
        Ok(Some(if node.loops() { Step::Open } else { Step::Begin }))
    }

    pub(super) fn begin(&mut self, key: TokenIx) -> Outcome {
        let node = self.node(key);
        // A call's input is the child's, and must not hide the caller's variables.
        let has_local_input = !matches!(node.kind, NodeKind::Call(_));
        let input = if has_local_input && !node.activity.input.is_empty() {
            self.evaluate_all(key, &node.activity.input)?
        } else {
            Vec::new()
        };
        if let NodeKind::Subprocess(scope) = &node.kind {
            scope.variables.iter().for_each(|(name, value)| self.declare_unless_own(key, name, value));
        }
        for name in &node.activity.local_fields {
            // Until it is submitted, the task's texts and limits mean the outer variable by that name.
            let outer = self.reader(key)(name).unwrap_or_default();
            self.declare_unless_own(key, name, &outer);
        }
        for (name, value) in input {
            self.root.declare(key, &name, value);
        }
        Ok(Some(Step::Work))
    }

    /// An item's own variables win over initial values.
    fn declare_unless_own(&mut self, key: TokenIx, name: &Name, value: &Value) {
        if crate::find(&self.root[key].variables, name).is_none() {
            self.root.declare(key, name, value.clone());
        }
    }

    pub(super) fn work(&mut self, key: TokenIx) -> Outcome {
        match &self.node(key).kind {
            NodeKind::ScriptTask(script) => self.run_script(key, script),
            NodeKind::UserTask { role, due, .. } => self.open_task(key, role.as_ref(), due.as_ref()),
            NodeKind::ServiceTask { job, backoff, .. } => self.open_job(key, job, backoff),
            NodeKind::Catch(_) | NodeKind::EventGateway => self.await_event(key),
            NodeKind::End(Some(throw)) | NodeKind::Throw(Some(throw)) => self.throw(key, throw),
            NodeKind::Subprocess(scope) => self.open_scope(key, scope),
            NodeKind::Call(process) => self.call(key, process),
            NodeKind::Terminate => self.terminate(key),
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

    fn run_script(&mut self, key: TokenIx, script: &Code) -> Outcome {
        let mut dice = self.root.dice.clone();
        let written = script.run(&self.setting, &self.reader(key), &mut dice, self.context.random);
        // Kept on failure too, or a retry would meet the same numbers.
        self.root.dice = dice;
        if let Err(Fault::Raised(code)) = &written {
            return self.throw_error(key, code, false);
        }
        for (name, value) in written? {
            self.root.write(key, &name, value);
        }
        Ok(Some(Step::Finish))
    }

    pub(super) fn finish(&mut self, key: TokenIx) -> Outcome {
        let node = self.node(key);
        let output = node.output().map(|output| self.evaluate_all(key, output)).transpose()?;
        let collect = node.activity.each.as_ref().and_then(|each| each.collect.as_ref());
        let result = collect.map(|(_, value)| self.evaluate(key, value)).transpose()?;
        if let Some(result) = &result {
            self.check_result(key, result)?;
        }

        let (parent, index) = (self.root[key].parent, self.root[key].index);
        for (name, value) in output.unwrap_or_default() {
            self.root.write(parent, &name, value);
        }
        if let (Some(result), Some(index)) = (result, index) {
            self.root.collect(parent, index, result);
        }
        self.root.forget_variables(key);
        self.disarm(key, false);
        let submitted = self.submitted.take();
        self.record(key, EventKind::NodeCompleted, submitted);
        Ok(Some(match (index, &node.kind) {
            (Some(_), _) => Step::Decide,
            (None, NodeKind::Start { .. }) => Step::Arm,
            (None, _) => Step::Leave,
        }))
    }

    /// Lets a token that held others, or waited, go on when its turn comes.
    pub(super) fn resume(&mut self, key: TokenIx, step: Step) {
        self.set_state(key, State::Moving);
        self.queue.push_back((key, step));
    }
}

//! A decision task: it asks, and keeps the answer for its `output`.

use tokenway_model::Dialect;
use tokenway_script::Name;

use super::{Failure, Outcome, Run};
use crate::token::Step;
use crate::{ErrorCode, IncidentKind, Question, State, TokenIx, Variables, size, variables};

impl Run<'_> {
    pub(super) fn run_decision(&mut self, ix: TokenIx, key: &Name) -> Outcome {
        // With a dialect, `input` has become the task's own variables, and the decision sees all variables.
        let dialect = self.definition(ix).dialect;
        let input = if dialect.is_some() { Vec::new() } else { self.evaluate_all(ix, &self.node(ix).activity.input)? };
        let verdict = {
            let read = self.reader(ix);
            let question = Question {
                decision: key,
                input: input.into_iter().map(|(name, value)| (name.to_string(), value)).collect(),
                variables: if dialect.is_some() { Some(&read) } else { None },
            };
            self.context.decider.decide(self.context.catalog, &self.setting, question)
        };
        let verdict = verdict.map_err(|error| {
            let kind = if error.code() == ErrorCode::Limit { IncidentKind::Limit } else { IncidentKind::Decision };
            Failure::new(kind, format!("cannot decide `{key}`: {}", error.message()))
        })?;

        let outputs = variables(&verdict.outputs);
        if dialect.is_some_and(Dialect::sets_outputs_of_decisions) {
            let values = match verdict.rows.as_list() {
                _ if verdict.is_many => vec![(key.clone(), verdict.rows)],
                Some([]) => Vec::new(),
                _ => outputs,
            };
            self.submitted.get_or_insert_default().decision = Some(verdict.matched);
            self.set_state(ix, State::Received(values.into()));
            return Ok(Some(Step::Receive));
        }
        // An output that is itself called `result` or `rows` comes later, and wins.
        let mut seen: Variables = vec![(Name::from("result"), verdict.result), (Name::from("rows"), verdict.rows)];
        if dialect.is_none() {
            seen.extend(outputs);
        }
        self.check_room(size::of_variables(&seen), 0)?;
        for (name, value) in seen {
            self.root.declare(ix, &name, value);
        }
        self.submitted.get_or_insert_default().decision = Some(verdict.matched);
        Ok(Some(Step::Finish))
    }
}

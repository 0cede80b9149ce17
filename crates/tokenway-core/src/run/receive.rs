//! Taking in the values of a message, signal or job.

use tokenway_script::{Name, Value};

use super::{Failure, Outcome, Run};
use crate::token::Step;
use crate::{IncidentKind, State, TokenIx, find};

/// Where a received value goes.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Target {
    /// To the variable of that name around the node.
    Outer,
    /// To the token, for `output` or `collect` to read.
    Local,
    Both,
    Refused,
}

impl Run<'_> {
    pub(super) fn receive(&mut self, ix: TokenIx) -> Outcome {
        let State::Received(values) = self.set_state(ix, State::Moving) else { return Ok(Some(Step::Finish)) };
        if !values.is_empty() {
            self.keep_files(&values);
            if let Err(fault) = self.check_writes(ix, &values, self.root[ix].size) {
                self.set_state(ix, State::Received(values));
                return Err(fault.into());
            }
            self.submitted.get_or_insert_default().values = values.to_vec();
        }
        let targets: Vec<Target> = values.iter().map(|(name, _)| self.target(ix, name)).collect();
        if targets.contains(&Target::Refused) {
            return Err(self.refuse(ix, &values, &targets));
        }
        let parent = self.root[ix].parent;
        for ((name, value), target) in values.into_iter().zip(targets) {
            match target {
                Target::Outer => self.root.write(parent, &name, value),
                Target::Local => self.root.declare(ix, &name, value),
                Target::Both => {
                    self.root.write(parent, &name, value.clone());
                    self.root.declare(ix, &name, value);
                }
                Target::Refused => {}
            }
        }
        Ok(Some(Step::Finish))
    }

    fn target(&self, ix: TokenIx, name: &str) -> Target {
        let (definition, node, token) = (self.definition(ix), self.node(ix), &self.root[ix]);
        if let Some(dialect) = definition.dialect {
            let is_own = self.keeps_results_private(ix, dialect) || find(&token.variables, name).is_some();
            return if is_own { Target::Local } else { Target::Outer };
        }
        if node.output().is_some() {
            return Target::Local;
        }
        let owner = self.root.lookup(token.parent, name).map(|(owner, _)| owner);
        // An action's form has checked the roles that it fills.
        if owner == Some(token.instance) && definition.role(name).is_some() && node.action().is_none() {
            return Target::Refused;
        }
        let is_outer = owner.is_some() || !definition.strict;
        let is_local = node.collect().is_some() || find(&token.variables, name).is_some();
        match (is_outer, is_local) {
            (true, true) => Target::Both,
            (true, false) => Target::Outer,
            (false, true) => Target::Local,
            (false, false) => Target::Refused,
        }
    }

    /// Writes nothing, and keeps the other values for a retry.
    fn refuse(&mut self, ix: TokenIx, values: &[(Name, Value)], targets: &[Target]) -> Failure {
        const NAMED: usize = 8;
        let mut kept = Vec::new();
        let mut refused: Vec<&str> = Vec::new();
        for ((name, value), &target) in values.iter().zip(targets) {
            if target != Target::Refused {
                kept.push((name.clone(), value.clone()));
            } else if refused.len() < NAMED {
                refused.push(name);
            }
        }
        self.set_state(ix, State::Received(kept.into()));
        let names = refused.join(", ");
        let message =
            format!("received values for what is a role or is not declared: {names}; a retry leaves them out");
        Failure::new(IncidentKind::Values, message)
    }
}

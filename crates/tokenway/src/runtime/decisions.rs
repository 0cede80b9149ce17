//! Running deployed decisions.

use std::collections::HashMap;
use std::sync::Arc;

use parking_lot::Mutex;
use tokenway_core::{Catalog, Decider, Error, ErrorCode, FieldError, Matched, Question, Verdict};
use tokenway_decision::{Failure, Found, Model, Plan};
use tokenway_model::{Diagnostic, FileLimits};
use tokenway_script::{Setting, nearest};

use crate::errors::Result;

/// What has been deployed once must load again, whatever the limits are now.
const NO_LIMITS: FileLimits = FileLimits { bytes: usize::MAX, depth: usize::MAX };

/// Each version that has been used, parsed.
#[derive(Default)]
pub(crate) struct Decisions(Mutex<HashMap<(String, u32), Arc<Model>>>);

impl Decisions {
    /// One version, or else the latest.
    pub fn load(&self, catalog: &Catalog, key: &str, version: Option<u32>) -> Result<Option<Found>, Vec<Diagnostic>> {
        let Some(deployed) = catalog.decision(key, version) else { return Ok(None) };
        let id = (key.to_owned(), deployed.version);
        let cached = self.0.lock().get(&id).cloned();
        let model = match cached {
            Some(model) => model,
            None => {
                let model = Arc::new(tokenway_decision::load(&deployed.source, &NO_LIMITS)?);
                self.0.lock().entry(id).or_insert(model).clone()
            }
        };
        Ok(model.find(key).map(|place| (model, place)))
    }

    /// The same with its version, or `not_found`.
    pub fn require(&self, catalog: &Catalog, key: &str, version: Option<u32>) -> Result<(Found, u32)> {
        if let Some((found, deployed)) = self.load(catalog, key, version)?.zip(catalog.decision(key, version)) {
            return Ok((found, deployed.version));
        }
        let message = match nearest(key, catalog.decision_keys()) {
            _ if catalog.decision(key, None).is_some() => format!("`{key}` has no such version"),
            Some(near) => format!("no decision `{key}` is deployed; did you mean `{near}`?"),
            None => format!("no decision `{key}` is deployed"),
        };
        Err(Error::new(ErrorCode::NotFound, message))
    }
}

impl Decider for Decisions {
    fn decide(&self, catalog: &Catalog, setting: &Setting, question: Question) -> Result<Verdict> {
        let (found, version) = self.require(catalog, question.decision, None)?;
        let plan = Plan::new(found, &|key| self.load(catalog, key, None)).map_err(decision_refusal)?;
        let mut values = question.input;
        if let Some(read) = question.variables {
            values.extend(plan.inputs().into_keys().filter_map(|name| Some((name.to_owned(), read(name)?))));
        }
        let answer = plan.run(&values, setting).map_err(|failure| deployed_refusal(failure, catalog))?;
        Ok(Verdict {
            matched: Matched { decision: question.decision.into(), version, rules: answer.rules },
            result: answer.result,
            rows: answer.rows,
            outputs: answer.outputs,
            is_many: answer.is_many,
        })
    }
}

/// A deployed decision is known by its version. The name of its file may say nothing.
pub(crate) fn deployed_refusal(failure: Failure, catalog: &Catalog) -> Error {
    if let Failure::Run(key, at) = &failure
        && let Some(deployed) = catalog.decision(key, None)
    {
        let message = format!("`{key}`, version {}, fails at line {}: {}", deployed.version, at.line, at.message);
        return Error::new(ErrorCode::DecisionFailed, message);
    }
    decision_refusal(failure)
}

pub(crate) fn decision_refusal(failure: Failure) -> Error {
    match failure {
        Failure::Definition(diagnostics) => diagnostics.into(),
        Failure::Missing(key, _) => {
            Error::new(ErrorCode::NotFound, format!("it needs the decision `{key}`, which is not deployed"))
        }
        Failure::Input(problems) => {
            problems.into_iter().map(|it| FieldError::new(&it.name, it.code, it.message)).collect::<Vec<_>>().into()
        }
        Failure::Run(key, at) => {
            Error::new(ErrorCode::DecisionFailed, format!("`{key}` fails at {}:{}: {}", at.file, at.line, at.message))
        }
        Failure::Limit(message) => Error::new(ErrorCode::Limit, message),
    }
}

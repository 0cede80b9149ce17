//! Running decisions, and listing them.

use std::path::Path;

use tokenway_core::{Error, ErrorCode, check_submission};
use tokenway_decision::Found;

use super::Engine;
use crate::errors::Result;
use crate::request::{Decide, Input};
use crate::runtime::{decision_refusal, deployed_refusal};
use crate::sources::Sources;
use crate::view::{self, Decided, Decision};

impl Engine {
    /// Runs a decision, and stores nothing. Any user may run one that is deployed.
    ///
    /// A name that is missing or unknown is `invalid_input`. Rules that break their hit policy are `decision_failed`.
    ///
    /// ```
    /// use tokenway::{Decide, Engine};
    ///
    /// let engine = Engine::in_memory();
    /// engine.load_str("
    /// decision: approver
    /// inputs: [amount]
    /// outputs: [level]
    /// rules:
    ///   - ['<= 1000', manager]
    ///   - ['> 1000', director]
    /// ")?;
    /// let decided = engine.decide(Decide::new("approver").set("amount", 1200))?;
    /// assert_eq!((decided.result.as_str(), decided.rules), (Some("director"), vec![2]));
    /// # Ok::<(), tokenway::Error>(())
    /// ```
    pub fn decide(&self, request: Decide) -> Result<Decided> {
        self.known_viewer()?;
        let values = request.values.checked()?;
        check_submission(values, &self.runtime.settings.limits)?;
        let (deployments, decisions) = (self.runtime.deployments()?, &self.runtime.decisions);
        let catalog = &deployments.catalog;
        let (sources, mut found) = match &request.file {
            Some(path) => self.read_decisions(path)?,
            None => (Sources::default(), decisions.require(catalog, &request.decision, None)?.0),
        };
        if request.name.is_some() || request.file.is_some() {
            found.1 = choose(&found, request.name.as_deref())?;
        }
        let plan =
            sources.decisions.plan(found, &|key| decisions.load(catalog, key, None)).map_err(decision_refusal)?;
        let answer = self.runtime.with_context(&deployments, |context| plan.run(values, &context.setting()));
        let answer = answer.map_err(|failure| match request.file {
            Some(_) => decision_refusal(failure),
            None => deployed_refusal(failure, catalog),
        })?;
        Ok(Decided { result: answer.result, rules: answer.rules })
    }

    /// The file with those that it needs, and its first decision.
    fn read_decisions(&self, path: &Path) -> Result<(Sources, Found)> {
        self.require_operator("run a decision from a file")?;
        let sources = Sources::gather(&[Input::File(path.to_owned())], &self.runtime.settings.limits);
        // A mistake in one decision of a DMN file does not keep the others from being tried.
        let first = sources.decisions.all.first().filter(|_| sources.files.is_empty()).cloned();
        let is_own = |error: &crate::Diagnostic| first.iter().any(|(model, _)| model.source.name() == error.file);
        let has_errors = sources.diagnostics.iter().any(|it| it.severity == crate::Severity::Error && !is_own(it));
        match first {
            _ if has_errors => Err(sources.diagnostics.into()),
            Some(first) => Ok((sources, first)),
            None => Err(Error::new(ErrorCode::InvalidDefinition, format!("{} holds no decision", path.display()))),
        }
    }

    /// The latest version of every decision, by key. For the operator or an admin.
    pub fn decisions(&self) -> Result<Vec<Decision>> {
        self.require_operator("see decisions")?;
        let catalog = &self.runtime.deployments()?.catalog;
        let mut decisions = Vec::new();
        for key in catalog.decision_keys() {
            match self.runtime.decisions.require(catalog, key, None) {
                Ok((found, version)) => decisions.push(view::decision(&found, version)),
                Err(_) => tracing::error!(decision = ?key, "a stored decision cannot be read, and is skipped"),
            }
        }
        Ok(decisions)
    }

    /// One version of a decision, or else its latest. For the operator or an admin.
    pub fn decision(&self, key: &str, version: Option<u32>) -> Result<Decision> {
        self.require_operator("see decisions")?;
        let (found, version) = self.runtime.decisions.require(&self.runtime.deployments()?.catalog, key, version)?;
        Ok(view::decision(&found, version))
    }
}

/// The decision of this name in a file, or else the one that no other needs.
fn choose((model, first): &Found, name: Option<&str>) -> Result<usize> {
    let known = || model.places().map(|place| &*model.decisions[place].name).take(20).collect::<Vec<_>>().join(", ");
    let Some(name) = name else {
        return match model.final_places()[..] {
            [only] => Ok(only),
            // They need each other in a circle, which running any of them reports.
            [] => Ok(*first),
            _ => Err(Error::new(ErrorCode::InvalidInput, format!("name one of the file's decisions: {}", known()))),
        };
    };
    let message = || format!("the file has no decision `{name}`; it has {}", known());
    model.find(name).ok_or_else(|| Error::new(ErrorCode::NotFound, message()))
}

//! The decisions among the files that are being loaded.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::sync::Arc;

pub(crate) use tokenway_decision::Resolve;
use tokenway_decision::{Failure, Found, Plan};
use tokenway_model::{Definition, Diagnostic, FileLimits, NodeKind, Severity, Source};
use tokenway_script::Name;

/// Each decision is stored with the whole text of its file, so this many times the limit on a file bounds the sum.
const MOST_COPIES: usize = 4;

#[derive(Default)]
pub(crate) struct DecisionFiles {
    /// In the order in which they were read.
    pub all: Vec<Found>,
    by_key: BTreeMap<Name, usize>,
    /// The decisions that these need, each with the file that needs it.
    wanted: Vec<(PathBuf, Name)>,
}

impl DecisionFiles {
    /// `None` if the file holds no decisions, and else what is wrong with it.
    pub fn add(
        &mut self,
        name: &str,
        bytes: &[u8],
        path: Option<&Path>,
        limits: &FileLimits,
    ) -> Option<Vec<Diagnostic>> {
        let source = tokenway_decision::recognise(name, bytes, limits)?;
        let model = match tokenway_decision::load(&source, limits) {
            Ok(model) => Arc::new(model),
            Err(diagnostics) => return Some(diagnostics),
        };
        let mut diagnostics: Vec<Diagnostic> = model.diagnostics().cloned().collect();
        for (count, place) in (1..).zip(model.places()) {
            let decision = &model.decisions[place];
            let mut refuse = |code, message: String| {
                diagnostics.push(source.diagnostic(Severity::Error, code, decision.span, message));
            };
            if source.text().len().saturating_mul(count) > limits.bytes.saturating_mul(MOST_COPIES) {
                refuse("too_large", "the file has too many decisions for its size; split it".to_owned());
                break;
            }
            match self.find(&decision.key) {
                Some((twin, _)) if twin.source.text() == source.text() => {}
                Some((twin, _)) => refuse(
                    "duplicate_decision",
                    format!("the decision `{}` is also defined in {}", decision.key, twin.source.name()),
                ),
                None => {
                    self.by_key.insert(decision.key.clone(), self.all.len());
                    self.all.push((model.clone(), place));
                    self.want(path, decision.needs.iter().map(|(key, _)| key));
                }
            }
        }
        Some(diagnostics)
    }

    pub fn find(&self, key: &str) -> Option<Found> {
        self.by_key.get(key).map(|&place| self.all[place].clone())
    }

    pub fn want<'k>(&mut self, user: Option<&Path>, keys: impl Iterator<Item = &'k Name>) {
        self.wanted.extend(keys.filter_map(|key| Some((user?.to_owned(), key.clone()))));
    }

    /// A file beside one that has been read, named for a decision that it uses and that is not here yet.
    pub fn next_missing(&mut self) -> Option<PathBuf> {
        while let Some((user, key)) = self.wanted.pop() {
            if self.by_key.contains_key(&key) || key.contains(['/', '\\', ':']) {
                continue;
            }
            let beside = ["yaml", "dmn"].map(|extension| user.with_file_name(format!("{key}.{extension}")));
            if let Some(path) = beside.into_iter().find(|path| *path != user && path.is_file()) {
                return Some(path);
            }
        }
        None
    }

    /// Each key with the text that is stored for it.
    pub fn texts(&self) -> Vec<(&str, &Source)> {
        self.all.iter().map(|(model, place)| (&*model.decisions[*place].key, &model.source)).collect()
    }

    /// These files come before what is deployed.
    pub fn plan(&self, found: Found, deployed: Resolve) -> Result<Plan, Failure> {
        Plan::new(found, &|key| self.find(key).map_or_else(|| deployed(key), |found| Ok(Some(found))))
    }

    /// A circle is an error, and so is an unknown output. A decision that is missing is a warning, since deploying it later mends that.
    pub fn link_problems(&self, deployed: Resolve) -> Vec<Diagnostic> {
        let mut problems: Vec<Diagnostic> = Vec::new();
        for found in &self.all {
            match self.plan(found.clone(), deployed) {
                Err(Failure::Definition(errors)) if errors.iter().any(|it| it.code == "decision_cycle") => {
                    return errors;
                }
                Err(Failure::Definition(errors)) if errors.iter().any(|it| it.code == "unknown_output") => {
                    return errors;
                }
                Err(Failure::Missing(_, mut found)) => {
                    found.severity = Severity::Warning;
                    if !problems.contains(&found) {
                        problems.push(*found);
                    }
                }
                _ => {}
            }
        }
        problems
    }

    /// The gaps and overlaps of the tables.
    pub fn table_warnings(&self) -> Vec<Diagnostic> {
        self.all.iter().flat_map(|(model, place)| tokenway_decision::coverage_warnings(model, *place)).collect()
    }

    /// Warns of the decision tasks of a process that would fail as things stand.
    pub fn task_warnings(&self, source: &Source, definition: &Definition, deployed: Resolve) -> Vec<Diagnostic> {
        let mut warnings = Vec::new();
        for node in &definition.nodes {
            let Some(key) = node.kind.decided() else { continue };
            let mut warn = |code, message: String| {
                warnings.push(source.diagnostic(Severity::Warning, code, node.span, message));
            };
            let Some(found) = self.find(key).or_else(|| deployed(key).ok().flatten()) else {
                let advice = format!("deploy it too, or put {key}.yaml or {key}.dmn beside this file");
                warn("unknown_decision", format!("the decision `{key}` is not loaded; {advice}"));
                continue;
            };
            if definition.dialect.is_some() {
                continue;
            }
            if node.output().is_none() && node.collect().is_none() && node.note.is_none() {
                warn("unused_result", format!("nothing keeps the result of `{key}`; give the node an `output`"));
            }
            let outputs = found.0.decisions[found.1].output_names();
            let codes = node.output().into_iter().flatten().chain(node.collect()).filter(|_| definition.strict);
            for name in codes.flat_map(|(_, code)| code.uses()).map(|used| &used.name) {
                if !outputs.contains(name) && !["result", "rows"].contains(&&**name) && !declares(definition, name) {
                    let message =
                        format!("`{name}` is no variable, and the outputs of `{key}` are {}", outputs.join(", "));
                    warn("unknown_output", message);
                }
            }
            let Ok(plan) = self.plan(found, deployed) else { continue };
            for problem in plan.name_problems(node.activity.input.iter().map(|(name, _)| &**name)) {
                let code = if problem.code == "unknown" { "unknown_input" } else { "missing_input" };
                warn(code, format!("`{}` {}", problem.name, problem.message));
            }
        }
        warnings
    }
}

/// Whether any scope or node of the process has a variable of this name.
fn declares(definition: &Definition, name: &Name) -> bool {
    let in_scope = |scope: &tokenway_model::Scope| scope.variables.iter().any(|(declared, _)| declared == name);
    in_scope(&definition.top)
        || definition.nodes.iter().any(|node| {
            let of_each = node.activity.each.iter().flat_map(|each| [&each.item, &each.index]);
            let mut counters = of_each.chain(node.activity.repeat.iter().map(|repeat| &repeat.index)).flatten();
            counters.any(|declared| declared == name)
                || node.local_input().iter().any(|(declared, _)| declared == name)
                || matches!(&node.kind, NodeKind::Subprocess(scope) if in_scope(scope))
        })
}

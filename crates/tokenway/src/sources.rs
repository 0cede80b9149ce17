//! Reading and compiling process files, with the files that they call. Deploying and checking both begin here.

use std::collections::HashSet;
use std::path::{Path, PathBuf};

use tokenway_core::find;
use tokenway_model::{Definition, FileLimits, NodeKind, Source, compile};

use crate::request::Input;
use crate::{Diagnostic, Limits, Severity};

pub(crate) struct Compiled {
    pub source: Source,
    pub definition: Definition,
    path: Option<PathBuf>,
}

#[derive(Default)]
pub(crate) struct Sources {
    /// Those asked for, then those that they call. A file whose graph is broken is missing.
    pub files: Vec<Compiled>,
    /// How many of the files were asked for.
    pub asked_for: usize,
    pub diagnostics: Vec<Diagnostic>,
    tried: HashSet<PathBuf>,
}

impl Sources {
    pub fn gather(inputs: &[Input], limits: &Limits) -> Self {
        let limits = FileLimits { bytes: limits.file_bytes, depth: limits.file_depth };
        let mut sources = Self::default();
        for input in inputs {
            match input {
                Input::File(path) => sources.add_file(path, &limits),
                Input::Text { name, content } => sources.add(Source::decode(name, content, &limits), None, &limits),
            }
        }
        sources.asked_for = sources.files.len();
        let mut next = 0;
        while let Some(file) = sources.files.get(next) {
            let beside = |key: &str| Some(file.path.as_ref()?.with_file_name(format!("{key}.yaml")));
            let missing = calls(&file.definition).filter(|(_, key)| sources.definition(key).is_none());
            let paths: Vec<PathBuf> =
                missing.filter_map(|(_, key)| beside(key)).filter(|path| path.is_file()).collect();
            paths.iter().for_each(|path| sources.add_file(path, &limits));
            next += 1;
        }
        sources
    }

    fn add_file(&mut self, path: &Path, limits: &FileLimits) {
        if self.tried.insert(path.to_owned()) {
            self.add(Source::read(path, limits), Some(path.to_owned()), limits);
        }
    }

    fn add(&mut self, source: Result<Source, Diagnostic>, path: Option<PathBuf>, limits: &FileLimits) {
        let source = match source {
            Ok(source) => source,
            Err(diagnostic) => return self.diagnostics.push(diagnostic),
        };
        let compiled = compile(&source, limits);
        self.diagnostics.extend(compiled.diagnostics);
        let Some(definition) = compiled.definition else { return };
        match self.files.iter().find(|file| file.definition.key == definition.key) {
            None => self.files.push(Compiled { source, definition, path }),
            Some(twin) if twin.source.text() == source.text() => {}
            Some(twin) => {
                let message = format!("the process `{}` is also defined in {}", definition.key, twin.source.name());
                self.diagnostics.push(source.diagnostic(
                    Severity::Error,
                    "duplicate_process",
                    definition.span,
                    message,
                ));
            }
        }
    }

    fn definition(&self, key: &str) -> Option<&Definition> {
        self.files.iter().map(|file| &file.definition).find(|definition| *definition.key == *key)
    }

    /// Warns of calls that would fail as things stand. Deploying the callee later can still mend them.
    pub fn call_warnings<'a>(&'a self, deployed: impl Fn(&str) -> Option<&'a Definition>) -> Vec<Diagnostic> {
        let mut warnings = Vec::new();
        for file in &self.files {
            for (node, key) in calls(&file.definition) {
                let mut warn = |code: &str, message: String| {
                    warnings.push(file.source.diagnostic(Severity::Warning, code, node.span, message));
                };
                let Some(callee) = self.definition(key).or_else(|| deployed(key)) else {
                    warn(
                        "unknown_process",
                        format!("`{key}` is not loaded; deploy it too, or put {key}.yaml beside this file"),
                    );
                    continue;
                };
                for (name, _) in &node.activity.input {
                    if callee.strict && find(&callee.top.variables, name).is_none() {
                        warn(
                            "unknown_input",
                            format!("`{name}` is given as input, but `{key}` declares no such variable"),
                        );
                    }
                }
            }
        }
        warnings
    }
}

fn calls(definition: &Definition) -> impl Iterator<Item = (&tokenway_model::Node, &str)> {
    definition.nodes.iter().filter_map(|node| match &node.kind {
        NodeKind::Call(key) => Some((node, &**key)),
        _ => None,
    })
}

pub(crate) fn has_errors(diagnostics: &[Diagnostic]) -> bool {
    diagnostics.iter().any(|found| found.severity == Severity::Error)
}

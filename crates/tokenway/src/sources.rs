//! Reading and compiling process files, with the files that they call. Deploying and checking both begin here.

use std::borrow::Cow;
use std::collections::HashSet;
use std::path::{Path, PathBuf};

use tokenway_core::find;
use tokenway_model::{Definition, FileLimits, PLACEHOLDER, Source, compile};

#[cfg(feature = "decisions")]
use crate::decision_files::{DecisionFiles, Resolve};
use crate::request::Input;
use crate::{Diagnostic, Limits, Severity};

pub(crate) struct Compiled {
    /// What its spans point into.
    pub source: Source,
    /// What is stored: the same, unless that is XML. So a stored process does not depend on how later versions import.
    pub yaml: Source,
    pub definition: Definition,
    path: Option<PathBuf>,
}

impl Compiled {
    /// What a deployment's receipt holds the digest of. Receipts are older than the `dialect` that import now writes.
    pub fn text_for_receipt(&self) -> Cow<'_, str> {
        let text = self.yaml.text();
        match self.definition.dialect {
            Some(dialect) if text != self.source.text() => {
                text.replacen(&format!("\ndialect: {}\n", dialect.name()), "\n", 1).into()
            }
            _ => text.into(),
        }
    }
}

#[derive(Default)]
pub(crate) struct Sources {
    /// Those asked for, then those that they call. A file whose graph is broken is missing.
    pub files: Vec<Compiled>,
    /// How many of the files were asked for.
    pub asked_for: usize,
    #[cfg(feature = "decisions")]
    pub decisions: DecisionFiles,
    pub diagnostics: Vec<Diagnostic>,
    /// A process is missing because it could not be read.
    pub is_incomplete: bool,
    /// One of those asked for is.
    pub lacks_asked_for: bool,
    tried: HashSet<PathBuf>,
    #[cfg_attr(not(feature = "bpmn"), allow(dead_code))]
    is_for_deployment: bool,
}

impl Sources {
    pub fn gather(inputs: &[Input], limits: &Limits) -> Self {
        Self::read(inputs, limits, false)
    }

    /// The same without the pools that are only drawn and cannot run.
    pub fn gather_for_deployment(inputs: &[Input], limits: &Limits) -> Self {
        Self::read(inputs, limits, true)
    }

    fn read(inputs: &[Input], limits: &Limits, is_for_deployment: bool) -> Self {
        let limits = FileLimits { bytes: limits.file_bytes, depth: limits.file_depth };
        let mut sources = Self { is_for_deployment, ..Self::default() };
        for input in inputs {
            match input {
                Input::File(path) => sources.add_file(path, &limits),
                Input::Text { name, content } => sources.add(name, Ok(content), None, &limits),
            }
        }
        sources.asked_for = sources.files.len();
        sources.lacks_asked_for = sources.is_incomplete;
        // The list grows on the way, since a file that is called may call others.
        let mut next = 0;
        while let Some(file) = sources.files.get(next) {
            for path in sources.missing_callees(file) {
                sources.add_file(&path, &limits);
            }
            next += 1;
        }
        #[cfg(feature = "decisions")]
        sources.add_missing_decisions(&limits);
        sources
    }

    /// Reads the files beside these that are named for the decisions that they use.
    #[cfg(feature = "decisions")]
    fn add_missing_decisions(&mut self, limits: &FileLimits) {
        for file in &self.files {
            let keys = file.definition.nodes.iter().filter_map(|node| node.kind.decided());
            self.decisions.want(file.path.as_deref(), keys);
        }
        while let Some(path) = self.decisions.next_missing() {
            // It may be a process of the same name, which is no concern here.
            if let Ok(bytes) = Source::read_bytes(&path, limits)
                && self.tried.insert(path.clone())
            {
                let found = self.decisions.add(&path.display().to_string(), &bytes, Some(&path), limits);
                self.diagnostics.extend(found.unwrap_or_default());
            }
        }
    }

    /// What is wrong between the decisions, and with the tasks that run them.
    #[cfg(feature = "decisions")]
    pub fn decision_problems(&self, deployed: Resolve) -> Vec<Diagnostic> {
        let mut problems = self.decisions.link_problems(deployed);
        problems.extend(self.decisions.table_warnings());
        for file in &self.files {
            problems.extend(self.decisions.task_warnings(&file.source, &file.definition, deployed));
        }
        problems
    }

    /// Each decision's key, with the text that is stored for it.
    pub fn decision_texts(&self) -> Vec<(&str, &Source)> {
        #[cfg(feature = "decisions")]
        return self.decisions.texts();
        #[cfg(not(feature = "decisions"))]
        Vec::new()
    }

    /// Why there is no process to draw or export.
    #[cfg(feature = "draw")]
    pub fn without_process(self) -> crate::Error {
        if has_errors(&self.diagnostics) {
            return self.diagnostics.into();
        }
        crate::Error::new(crate::ErrorCode::InvalidDefinition, "this needs a process, and the file holds a decision")
    }

    /// The files beside this one that are named for the processes that it calls, and that are not here yet.
    fn missing_callees(&self, file: &Compiled) -> Vec<PathBuf> {
        let Some(caller) = &file.path else { return Vec::new() };
        let mut paths = Vec::new();
        for (_, key) in calls(&file.definition) {
            let path = caller.with_file_name(format!("{key}.yaml"));
            if self.definition(key).is_none() && path.is_file() {
                paths.push(path);
            }
        }
        paths
    }

    fn add_file(&mut self, path: &Path, limits: &FileLimits) {
        if self.tried.insert(path.to_owned()) {
            let bytes = Source::read_bytes(path, limits);
            self.add(&path.display().to_string(), bytes.as_deref().map_err(Clone::clone), Some(path), limits);
        }
    }

    fn add(&mut self, name: &str, bytes: Result<&[u8], Diagnostic>, path: Option<&Path>, limits: &FileLimits) {
        if let Err(diagnostic) = bytes.and_then(|bytes| self.compile(name, bytes, path, limits)) {
            self.diagnostics.push(diagnostic);
            self.is_incomplete = true;
        }
    }

    fn compile(
        &mut self,
        name: &str,
        bytes: &[u8],
        path: Option<&Path>,
        limits: &FileLimits,
    ) -> Result<(), Diagnostic> {
        #[cfg(feature = "decisions")]
        if let Some(diagnostics) = self.decisions.add(name, bytes, path, limits) {
            self.diagnostics.extend(diagnostics);
            return Ok(());
        }
        #[cfg(feature = "bpmn")]
        if tokenway_bpmn::is_xml(bytes) {
            let source = tokenway_bpmn::decode(name, bytes, limits)?;
            let imported = tokenway_bpmn::import(&source, &|| crate::form_files::forms_beside(path, limits))?;
            self.diagnostics.extend(imported.diagnostics);
            for (place, tree) in imported.processes.iter().enumerate() {
                let compiled = tokenway_model::compile_tree(&source, tree);
                let cannot_run = compiled.has_errors() || compiled.diagnostics.iter().any(|it| it.code == PLACEHOLDER);
                if self.is_for_deployment && place >= imported.executable && cannot_run {
                    let message = "left out: this pool, which is not marked as executable and cannot run";
                    self.diagnostics.push(source.diagnostic(Severity::Warning, "left_out", tree.span, message));
                    continue;
                }
                let yaml = Source::new(name, tokenway_model::yaml::write_stored(tree));
                self.keep(compiled, source.clone(), yaml, path);
            }
            return Ok(());
        }
        let source = Source::decode(name, bytes, limits)?;
        self.keep(compile(&source, limits), source.clone(), source, path);
        Ok(())
    }

    fn keep(&mut self, compiled: tokenway_model::Compiled, source: Source, yaml: Source, path: Option<&Path>) {
        self.diagnostics.extend(compiled.diagnostics);
        self.is_incomplete |= compiled.definition.is_none();
        let Some(definition) = compiled.definition else { return };
        match self.files.iter().find(|file| file.definition.key == definition.key) {
            None => self.files.push(Compiled { source, yaml, definition, path: path.map(Path::to_owned) }),
            Some(twin) if twin.yaml.text() == yaml.text() => {}
            Some(twin) => {
                let message = format!("the process `{}` is also defined in {}", definition.key, twin.source.name());
                self.diagnostics.push(source.diagnostic(
                    Severity::Error,
                    "duplicate_process",
                    definition.span,
                    message,
                ));
                self.is_incomplete = true;
            }
        }
    }

    /// A placeholder may be checked, drawn and exported, but never run.
    pub fn refuse_placeholders(&mut self) {
        let mut is_reported = false;
        for found in &mut self.diagnostics {
            if found.code == PLACEHOLDER {
                found.severity = Severity::Error;
                is_reported = true;
            }
        }
        if is_reported {
            return;
        }
        // A file's warnings are capped, so the graph has the last word.
        self.diagnostics.extend(self.files.iter().filter_map(first_placeholder));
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
                let given = node.activity.imported.as_ref().map_or(&node.activity.input, |imported| &imported.pass);
                for (name, _) in given {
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

fn first_placeholder(file: &Compiled) -> Option<Diagnostic> {
    let nodes = file.definition.nodes.iter().map(|node| (&node.placeholder, node.span));
    let flows = file.definition.flows.iter().map(|flow| (&flow.placeholder, flow.span));
    for (placeholder, span) in nodes.chain(flows) {
        if let Some(why) = placeholder {
            return Some(file.source.diagnostic(Severity::Error, PLACEHOLDER, span, why));
        }
    }
    None
}

fn calls(definition: &Definition) -> impl Iterator<Item = (&tokenway_model::Node, &str)> {
    definition.nodes.iter().filter_map(|node| Some((node, &**node.kind.called()?)))
}

pub(crate) fn has_errors(diagnostics: &[Diagnostic]) -> bool {
    diagnostics.iter().any(|found| found.severity == Severity::Error)
}

//! What a run of scenarios found, as data and as plain text.

use std::fmt::{self, Display};
use std::path::{Path, PathBuf};

use serde::Serialize;
use tokenway::{Coverage, Diagnostic, Error, Event, Severity};
use tokenway_model::{Source, Span};
use tokenway_script::printable;

#[derive(Debug, Serialize)]
pub struct FileReport {
    pub file: String,
    /// Why the file could not be run, or not to its end.
    pub diagnostics: Vec<Diagnostic>,
    pub scenarios: Vec<ScenarioReport>,
    #[serde(skip)]
    pub(crate) unreached: Vec<Unreached>,
}

#[derive(Debug, Serialize)]
pub struct ScenarioReport {
    pub name: String,
    pub failure: Option<Failure>,
    /// One for each instance that the scenario started, in order.
    #[serde(skip)]
    pub histories: Vec<Vec<Event>>,
}

/// The step at which a scenario stopped.
#[derive(Debug, Serialize)]
pub struct Failure {
    pub file: String,
    pub line: usize,
    /// From 1.
    pub step: usize,
    /// The step's first line, as written.
    pub text: String,
    pub mismatches: Vec<Mismatch>,
    /// Where the instance stood.
    pub notes: Vec<String>,
}

#[derive(Debug, Serialize)]
pub struct Mismatch {
    pub subject: String,
    pub expected: String,
    pub found: String,
}

/// The parts of a process that no scenario reached.
#[derive(Debug, Clone, Serialize)]
pub struct Unreached {
    pub process: String,
    pub nodes: Vec<String>,
    pub flows: Vec<String>,
    #[serde(skip)]
    home: PathBuf,
}

impl FileReport {
    pub(crate) fn new(path: &Path) -> Self {
        Self { file: path.display().to_string(), diagnostics: vec![], scenarios: vec![], unreached: vec![] }
    }

    pub(crate) fn stopped_by(mut self, error: &Error) -> Self {
        self.diagnostics = error.diagnostics().to_vec();
        if self.diagnostics.is_empty() {
            let (source, code) = (Source::new(&self.file, ""), error.code().as_str());
            self.diagnostics.push(source.diagnostic(Severity::Error, code, Span::default(), error.message()));
        }
        self
    }

    pub fn passed(&self) -> usize {
        self.scenarios.iter().filter(|scenario| scenario.failure.is_none()).count()
    }

    /// A file that could not be run counts as one failure.
    pub fn failed(&self) -> usize {
        self.scenarios.len() - self.passed() + usize::from(!self.diagnostics.is_empty())
    }
}

/// Everything that went wrong; nothing if all passed.
impl Display for FileReport {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        for diagnostic in &self.diagnostics {
            writeln!(f, "{diagnostic}")?;
        }
        for scenario in &self.scenarios {
            if let Some(failure) = &scenario.failure {
                writeln!(f, "{}\n{failure}", printable(&scenario.name))?;
            }
        }
        Ok(())
    }
}

impl Failure {
    pub(crate) fn new(source: &Source, span: Span, step: usize, mismatches: Vec<Mismatch>, notes: Vec<String>) -> Self {
        let (line, _) = source.line_column(span.start);
        let written = source.text().lines().nth(line - 1).unwrap_or_default();
        let text = shortened(written.trim().trim_start_matches("- "));
        Self { file: source.name().to_owned(), line, step, text, mismatches, notes }
    }
}

impl Display for Failure {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}:{}: step {}: {}", printable(&self.file), self.line, self.step, printable(&self.text))?;
        for Mismatch { subject, expected, found } in &self.mismatches {
            let [subject, expected, found] = [subject, expected, found].map(|text| shortened(&printable(text)));
            write!(f, "\n  {subject}\n    expected: {expected}\n    found:    {found}")?;
        }
        self.notes.iter().try_for_each(|note| write!(f, "\n  note: {}", shortened(&printable(note))))
    }
}

impl Mismatch {
    pub(crate) fn new(subject: impl Into<String>, expected: impl Into<String>, found: impl Into<String>) -> Self {
        Self { subject: subject.into(), expected: expected.into(), found: found.into() }
    }
}

impl Unreached {
    pub(crate) fn new(home: PathBuf, coverage: Coverage) -> Self {
        Self { process: coverage.process, nodes: coverage.missed_nodes, flows: coverage.missed_flows, home }
    }

    /// What stays unreached is what both runs missed.
    pub(crate) fn merge_into(self, all: &mut Vec<Self>) {
        match all.iter_mut().find(|other| other.process == self.process && other.home == self.home) {
            Some(other) => {
                keep_shared(&mut other.nodes, &self.nodes);
                keep_shared(&mut other.flows, &self.flows);
            }
            None => all.push(self),
        }
    }
}

fn keep_shared(names: &mut Vec<String>, others: &[String]) {
    let others: std::collections::HashSet<_> = others.iter().collect();
    names.retain(|name| others.contains(name));
}

/// What none of these files' scenarios reached, for each process that has such parts.
pub fn unreached(reports: &[FileReport]) -> Vec<Unreached> {
    let mut all = Vec::new();
    reports.iter().flat_map(|report| report.unreached.clone()).for_each(|process| process.merge_into(&mut all));
    all.retain(|process| !process.nodes.is_empty() || !process.flows.is_empty());
    all
}

pub(crate) fn listed<'a>(names: impl IntoIterator<Item = &'a String>) -> String {
    format!("[{}]", names.into_iter().map(String::as_str).collect::<Vec<_>>().join(", "))
}

fn shortened(text: &str) -> String {
    const LONGEST: usize = 1000;
    match text.char_indices().nth(LONGEST) {
        Some((end, _)) => format!("{}…", &text[..end]),
        None => text.to_owned(),
    }
}

//! Reads a scenario file: its processes, its directory, and its scenarios with their steps.

use std::path::{Path, PathBuf};

use tokenway::{Deploy, Diagnostic, Roster, Severity};
use tokenway_model::yaml::{self, Node};
use tokenway_model::{DirectoryFile, FileLimits, Source, Span, compile_tree, read_directory};

use crate::action::Action;
use crate::expect::Expectation;
use crate::find::identity;
use crate::functions::StandIn;
use crate::reader::{Reader, head};
use crate::verbs::VERBS;

pub(crate) struct ScenarioFile {
    pub source: Source,
    processes: Vec<ProcessSource>,
    pub roster: Roster,
    pub functions: Vec<StandIn>,
    pub scenarios: Vec<Scenario>,
}

pub(crate) enum ProcessSource {
    File(PathBuf),
    InPlace { key: String, text: String },
}

impl ProcessSource {
    pub fn add_to(&self, deploy: Deploy, scenarios: &Source) -> Deploy {
        match self {
            Self::File(path) => deploy.file(path),
            Self::InPlace { key, text } => deploy.text(format!("{key} in {}", scenarios.name()), &**text),
        }
    }
}

pub(crate) struct Scenario {
    pub name: String,
    pub seed: u64,
    pub random: Option<Vec<i64>>,
    pub steps: Vec<Step>,
}

pub(crate) struct Step {
    pub span: Span,
    /// The `name` of an earlier start.
    pub instance: Option<String>,
    pub kind: StepKind,
}

pub(crate) enum StepKind {
    Act(Box<Action>),
    Expect(Vec<Expectation>),
}

/// The errors in a scenario file, without running it.
pub fn check_file(path: &Path) -> Vec<Diagnostic> {
    ScenarioFile::read(path).err().unwrap_or_default()
}

impl ScenarioFile {
    pub fn read(path: &Path) -> Result<Self, Vec<Diagnostic>> {
        let (source, tree) = read_tree(path)?;
        let folder = path.parent().unwrap_or(Path::new(""));
        let mut reader = Reader { source, folder: folder.to_owned(), diagnostics: Vec::new() };
        let place = "a scenario file";
        if let Some(key) = tree.get("process") {
            let message = "this is a process file; its scenarios go in a file named *.test.yaml".to_owned();
            reader.error("not_scenarios", key.span, message);
            return Err(reader.diagnostics);
        }
        if reader.keys(&tree, place, &["processes", "directory", "functions", "scenarios"]).is_none() {
            return Err(reader.diagnostics);
        }
        let processes = reader.filled_list(&tree, place, "processes");
        let processes = processes.iter().filter_map(|node| process(&mut reader, node)).collect();
        let roster = tree.get("directory").map_or_else(Roster::new, |node| roster(&mut reader, node));
        let functions = tree.get("functions").map_or_else(Vec::new, |node| StandIn::read_all(&mut reader, node));
        let scenarios = reader.filled_list(&tree, place, "scenarios");
        let scenarios = scenarios.iter().filter_map(|node| scenario(&mut reader, node)).collect();

        let mut errors = errors_among(reader.diagnostics);
        errors.sort_by(|a, b| (&a.file, a.line, a.column).cmp(&(&b.file, b.line, b.column)));
        if errors.is_empty() {
            Ok(Self { source: reader.source, processes, roster, functions, scenarios })
        } else {
            Err(errors)
        }
    }

    pub fn deploy(&self) -> Deploy {
        self.processes.iter().fold(Deploy::new(), |deploy, process| process.add_to(deploy, &self.source))
    }

    /// Where a process comes from, to tell whether two scenario files mean the same one by a key.
    pub fn home_of(&self, process: &str) -> PathBuf {
        let in_place = |source: &ProcessSource| matches!(source, ProcessSource::InPlace { key, .. } if key == process);
        let files = self.processes.iter().filter_map(|source| match source {
            ProcessSource::File(path) => Some(path),
            ProcessSource::InPlace { .. } => None,
        });
        let beside = files.clone().map(|file| file.with_file_name(format!("{process}.yaml"))).find(|it| it.exists());
        match beside.or_else(|| files.min().cloned()) {
            Some(path) if !self.processes.iter().any(in_place) => identity(&path),
            _ => self.source.name().into(),
        }
    }
}

fn read_tree(path: &Path) -> Result<(Source, Node), Vec<Diagnostic>> {
    let limits = FileLimits::default();
    let source = Source::read(path, &limits).map_err(|diagnostic| vec![diagnostic])?;
    let (tree, diagnostics) = yaml::parse(&source, &limits);
    let errors = errors_among(diagnostics);
    match tree {
        _ if !errors.is_empty() => Err(errors),
        Some(tree) => Ok((source, tree)),
        None => Err(vec![source.diagnostic(Severity::Error, "empty_file", Span::default(), "the file is empty")]),
    }
}

fn errors_among(mut diagnostics: Vec<Diagnostic>) -> Vec<Diagnostic> {
    diagnostics.retain(|diagnostic| diagnostic.severity == Severity::Error);
    diagnostics
}

pub(crate) fn process(reader: &mut Reader, node: &Node) -> Option<ProcessSource> {
    if node.as_map().is_none() {
        return existing_file(reader, node, "a path or a whole process").map(ProcessSource::File);
    }
    // The engine compiles it again, but only here can a diagnostic point into the scenario file.
    if let Some(key) = node.get("decision").filter(|_| node.get("process").is_none()) {
        reader.diagnostics.extend(crate::decisions::problems_in_place(&reader.source, node));
        return Some(ProcessSource::InPlace { key: key.as_text()?.to_owned(), text: yaml::write(node) });
    }
    reader.diagnostics.extend(compile_tree(&reader.source, node).diagnostics);
    Some(ProcessSource::InPlace { key: node.get("process")?.as_text()?.to_owned(), text: yaml::write(node) })
}

pub(crate) fn roster(reader: &mut Reader, node: &Node) -> Roster {
    let read = if node.as_map().is_some() {
        read_directory(&reader.source, node)
    } else {
        let Some(path) = existing_file(reader, node, "a path or a whole directory") else {
            return Roster::new();
        };
        Source::read(&path, &FileLimits::default()).map_err(|found| vec![found]).and_then(|it| DirectoryFile::read(&it))
    };
    match read {
        Ok(directory) => Roster::from_file(directory),
        Err(diagnostics) => {
            reader.diagnostics.extend(diagnostics);
            Roster::new()
        }
    }
}

pub(crate) fn existing_file(reader: &mut Reader, node: &Node, what: &str) -> Option<PathBuf> {
    let name = reader.text(node, what)?;
    let path = reader.folder.join(name);
    if !path.is_file() {
        let message = format!("there is no file {}; a path is relative to the scenario file", path.display());
        reader.error("file_not_found", node.span, message);
        return None;
    }
    Some(path)
}

fn scenario(reader: &mut Reader, node: &Node) -> Option<Scenario> {
    let place = "a scenario";
    reader.keys(node, place, &["name", "steps", "seed", "random"])?;
    if let (Some(seed), Some(_)) = (node.get("seed"), node.get("random")) {
        reader.error("conflicting_keys", seed.span, "`seed` has no effect beside `random`; keep one".to_owned());
    }
    let name = reader.required(node, place, "name").and_then(|name| reader.text(name, "a name"));
    let seed = node.get("seed").and_then(|seed| reader.number(seed, "a whole number, 0 or more"));
    let random = node.get("random").map(|list| {
        reader.list(list, "whole numbers").iter().filter_map(|item| reader.number(item, "a whole number")).collect()
    });
    let steps = reader.filled_list(node, place, "steps").iter().filter_map(|node| step(reader, node)).collect();
    Some(Scenario { name: name?, seed: seed.unwrap_or_default(), random, steps })
}

fn step(reader: &mut Reader, node: &Node) -> Option<Step> {
    let kind = if let Some(verb) = VERBS.iter().find(|verb| node.get(verb.word).is_some()) {
        StepKind::Act(Box::new(Action::read(reader, node, verb)?))
    } else if let Some(expect) = node.get("expect") {
        reader.keys(node, "an `expect` step", &["expect", "instance"]);
        StepKind::Expect(Expectation::read_all(reader, expect))
    } else {
        let words: Vec<&str> = VERBS.iter().map(|verb| verb.word).chain(["expect"]).collect();
        match node.as_map().and_then(<[_]>::first) {
            Some((key, _)) => drop(reader.one_of(key, "step", &words)),
            None => reader.error("wrong_type", node.span, format!("expected a map with one of {}", words.join(", "))),
        }
        return None;
    };
    let instance = node.get("instance").and_then(|name| reader.text(name, "the name that a start gave"));
    Some(Step { span: head(node), instance, kind })
}

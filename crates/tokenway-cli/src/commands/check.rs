//! `tokenway check`: every problem of each process file, without running it.

use std::path::{Path, PathBuf};

use console::style;
use tokenway::{Report, Severity, Soundness};
use tokenway_scenario::{check_file, is_scenario_file};

use super::Outcome;
use crate::Context;
use crate::output::{counted, exit_code, inline};

#[derive(clap::Args)]
pub struct Arguments {
    /// Processes in YAML or BPMN, and decisions in YAML or DMN; those named *.test.yaml are read as scenario files
    #[arg(required = true, value_name = "FILE")]
    files: Vec<PathBuf>,
}

pub fn run(context: &Context, arguments: Arguments) -> Outcome {
    let reports: Vec<Report> = arguments.files.iter().map(|file| check(file)).collect();
    for (file, report) in arguments.files.iter().zip(&reports) {
        context.out.diagnostics(&report.diagnostics);
        let verdict = if report.passes() { style("ok    ").green() } else { style("FAILED").red().bold() };
        context.out.line(format_args!("{verdict} {}{}", inline(&report.file), tally(file, report)));
    }
    context.out.json(&reports);
    Ok(exit_code(reports.iter().all(Report::passes)))
}

fn check(file: &Path) -> Report {
    let mut report = tokenway::check(file);
    // `check *.yaml` takes in the scenario files that lie beside the processes.
    if is_scenario_file(file) {
        report.diagnostics = check_file(file);
    }
    report
}

fn tally(file: &Path, report: &Report) -> String {
    let soundness = match report.soundness {
        _ if is_scenario_file(file) => None,
        Soundness::Sound => Some("sound"),
        Soundness::Unsound => Some("unsound"),
        _ => Some("soundness unknown"),
    };
    let counts = [(Severity::Error, "error"), (Severity::Warning, "warning"), (Severity::Style, "style note")]
        .into_iter()
        .map(|(severity, noun)| (report.diagnostics.iter().filter(|it| it.severity == severity).count(), noun))
        .filter(|(count, _)| *count > 0)
        .map(|(count, noun)| counted(count, noun));
    let parts: Vec<String> = soundness.map(str::to_owned).into_iter().chain(counts).collect();
    if parts.is_empty() { String::new() } else { format!(": {}", parts.join(", ")) }
}

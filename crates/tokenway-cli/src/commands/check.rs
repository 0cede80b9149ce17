//! `tokenway check`: every problem of each process file, without running it.

use std::path::{Path, PathBuf};

use console::style;
use tokenway::{Report, Severity};
use tokenway_scenario::{check_file, is_scenario_file};

use super::Outcome;
use crate::Context;
use crate::output::{counted, exit_code, inline};

#[derive(clap::Args)]
pub struct Arguments {
    /// Process files; those named *.test.yaml are read as scenario files
    #[arg(required = true, value_name = "FILE")]
    files: Vec<PathBuf>,
}

pub fn run(context: &Context, arguments: Arguments) -> Outcome {
    let reports: Vec<Report> = arguments.files.iter().map(|file| check(file)).collect();
    for report in &reports {
        context.out.diagnostics(&report.diagnostics);
        let verdict = if report.passes() { style("ok    ").green() } else { style("FAILED").red().bold() };
        context.out.line(format_args!("{verdict} {}{}", inline(&report.file), tally(report)));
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

fn tally(report: &Report) -> String {
    let counts: Vec<String> =
        [(Severity::Error, "error"), (Severity::Warning, "warning"), (Severity::Style, "style note")]
            .into_iter()
            .map(|(severity, noun)| (report.diagnostics.iter().filter(|it| it.severity == severity).count(), noun))
            .filter(|(count, _)| *count > 0)
            .map(|(count, noun)| counted(count, noun))
            .collect();
    if counts.is_empty() { String::new() } else { format!(": {}", counts.join(", ")) }
}

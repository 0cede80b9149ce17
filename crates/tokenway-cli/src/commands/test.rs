//! `tokenway test`: runs scenario files, and tells what failed and what no scenario reached.

use std::path::PathBuf;

use console::style;
use serde_json::json;
use tokenway::{Error, ErrorCode};
use tokenway_scenario::{FileReport, Runner, Unreached, find_files, unreached};

use super::Outcome;
use crate::Context;
use crate::output::{Output, counted, exit_code, indented, inline};

#[derive(clap::Args)]
pub struct Arguments {
    /// Scenario files, or folders to search for *.test.yaml
    #[arg(required = true, value_name = "PATH")]
    paths: Vec<PathBuf>,
}

pub fn run(context: &Context, arguments: Arguments) -> Outcome {
    let out = &context.out;
    let files = find_files(&arguments.paths)
        .map_err(|error| Error::new(ErrorCode::NotFound, error.to_string()).caused_by(error))?;
    let runner = Runner::in_memory();
    let reports: Vec<FileReport> = files.iter().map(|file| runner.run_file(file)).inspect(|it| show(out, it)).collect();

    let unreached = unreached(&reports);
    show_unreached(out, &unreached);
    let passed: usize = reports.iter().map(FileReport::passed).sum();
    let failed: usize = reports.iter().map(FileReport::failed).sum();
    let totals = style(format!("{passed} passed, {failed} failed")).bold();
    out.line(format_args!("\n{}", if failed == 0 { totals.green() } else { totals.red() }));
    out.json(&json!({ "passed": passed, "failed": failed, "files": reports, "unreached": unreached }));
    Ok(exit_code(failed == 0))
}

fn show(out: &Output, report: &FileReport) {
    let file = inline(&report.file);
    if report.failed() == 0 {
        return out.line(format_args!("{} {file}: {}", style("ok    ").green(), counted(report.passed(), "scenario")));
    }
    let tally = if report.diagnostics.is_empty() {
        format!("{} of {}", report.failed(), counted(report.scenarios.len(), "scenario"))
    } else {
        "cannot be run".to_owned()
    };
    out.line(format_args!("{} {file}: {tally}\n", style("FAILED").red().bold()));
    out.diagnostics(&report.diagnostics);
    for scenario in &report.scenarios {
        if let Some(failure) = &scenario.failure {
            let name = style(inline(&scenario.name)).bold();
            out.line(format_args!("{} {name}\n{}\n", style("✗").red(), indented(&failure.to_string())));
        }
    }
}

fn show_unreached(out: &Output, processes: &[Unreached]) {
    for process in processes {
        out.line(format_args!(
            "\n{}",
            style(format!("No scenario reached, in {}:", inline(&process.process))).yellow()
        ));
        for (kind, names) in [("nodes", &process.nodes), ("flows", &process.flows)] {
            if !names.is_empty() {
                out.line(format_args!("  {kind}: {}", inline(names.join(", "))));
            }
        }
    }
}

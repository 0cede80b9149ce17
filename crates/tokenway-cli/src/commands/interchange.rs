//! `tokenway import` and `tokenway export`: from BPMN 2.0 XML to process files, and back.

use std::fs;
use std::path::{Path, PathBuf};
use std::process::ExitCode;

use console::style;
use serde_json::json;
use tokenway::{Diagnostic, Error, ErrorCode};
use tokenway_scenario::is_scenario_file;

use super::Outcome;
use crate::Context;
use crate::output::inline;

#[derive(clap::Args)]
pub struct Import {
    /// A BPMN 2.0 file
    #[arg(value_name = "FILE.bpmn")]
    file: PathBuf,
    /// The folder that gets a PROCESS.yaml for each process
    #[arg(short, long, value_name = "DIR")]
    output: PathBuf,
    /// Replace files that are there already and differ
    #[arg(long)]
    force: bool,
}

pub fn import(context: &Context, Import { file, output, force }: Import) -> Outcome {
    let imported = tokenway::import(&file)?;
    let files: Vec<_> =
        imported.files.iter().map(|it| (output.join(format!("{}.yaml", it.process)), it.yaml.as_str())).collect();
    if files.is_empty() {
        context.out.warnings(&imported.diagnostics);
        return Err(Error::new(ErrorCode::InvalidDefinition, format!("{} has no process", file.display())));
    }
    let differs = |path: &Path, text: &str| path.exists() && !fs::read(path).is_ok_and(|old| old == text.as_bytes());
    if let Some((path, _)) = files.iter().find(|(path, text)| !force && differs(path, text)) {
        let message = format!("{} exists and differs, so nothing was written; --force replaces it", path.display());
        return Err(Error::new(ErrorCode::Conflict, message));
    }
    write(context, &files, &imported.diagnostics)
}

#[derive(clap::Args)]
pub struct Export {
    /// Process files; those that they call are added, and *.test.yaml is skipped
    #[arg(required = true, value_name = "FILE")]
    files: Vec<PathBuf>,
    /// Where the BPMN goes
    #[arg(short, long, value_name = "OUT.bpmn")]
    output: PathBuf,
}

pub fn export(context: &Context, Export { files, output }: Export) -> Outcome {
    let target = fs::canonicalize(&output).ok();
    if target.is_some() && files.iter().any(|file| fs::canonicalize(file).ok() == target) {
        let message = format!("the export would replace {} itself; give -o another name", output.display());
        return Err(Error::new(ErrorCode::InvalidInput, message));
    }
    let processes: Vec<_> = files.iter().filter(|file| !is_scenario_file(file)).collect();
    if processes.is_empty() {
        return Err(Error::new(ErrorCode::InvalidDefinition, "files named *.test.yaml hold scenarios, not processes"));
    }
    let exported = tokenway::export(processes)?;
    write(context, &[(output, &exported.xml)], &exported.diagnostics)
}

fn write(context: &Context, files: &[(PathBuf, &str)], diagnostics: &[Diagnostic]) -> Outcome {
    context.out.diagnostics(diagnostics);
    for (path, text) in files {
        let written = path.parent().map_or(Ok(()), fs::create_dir_all).and_then(|()| fs::write(path, text));
        written.map_err(|error| Error::new(ErrorCode::Storage, format!("cannot write {}: {error}", path.display())))?;
        context.out.line(format_args!("{} {}", style("Wrote").green(), inline(path.display())));
    }
    let files: Vec<_> = files.iter().map(|(path, _)| path.to_string_lossy()).collect();
    context.out.json(&json!({ "files": files, "diagnostics": diagnostics }));
    Ok(ExitCode::SUCCESS)
}

//! `tokenway import` and `tokenway export`: BPMN 2.0 XML, in and out.

use std::fs;
use std::path::{Path, PathBuf};
use std::process::ExitCode;

use console::style;
use serde::Serialize;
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
    /// The folder for the YAML files
    #[arg(short, long, value_name = "DIR")]
    output: PathBuf,
    /// Replace files that are already there and differ
    #[arg(long)]
    force: bool,
}

#[derive(clap::Args)]
pub struct Export {
    /// Process files; those that they call are taken along
    #[arg(required = true, value_name = "FILE")]
    files: Vec<PathBuf>,
    /// The BPMN file to write
    #[arg(short, long, value_name = "OUT.bpmn")]
    output: PathBuf,
}

pub fn import(context: &Context, Import { file, output, force }: Import) -> Outcome {
    let imported = tokenway::import(file)?;
    let files: Vec<(PathBuf, &str)> =
        imported.files.iter().map(|it| (output.join(format!("{}.yaml", it.process)), it.yaml.as_str())).collect();
    if let Some((path, _)) =
        files.iter().find(|(path, yaml)| !force && fs::read(path).is_ok_and(|old| old != yaml.as_bytes()))
    {
        return Err(Error::new(
            ErrorCode::Conflict,
            format!("{} is there and differs; --force replaces it", path.display()),
        ));
    }
    write(context, &files, &imported.diagnostics)
}

pub fn export(context: &Context, Export { mut files, output }: Export) -> Outcome {
    // `export *.yaml` takes in the scenario files that lie beside the processes.
    files.retain(|file| !is_scenario_file(file));
    let target = fs::canonicalize(&output).ok();
    if target.is_some() && files.iter().any(|file| fs::canonicalize(file).ok() == target) {
        let message = format!("the export would replace {} itself; give -o another name", output.display());
        return Err(Error::new(ErrorCode::InvalidInput, message));
    }
    if files.is_empty() {
        return Err(Error::new(ErrorCode::InvalidInput, "files named *.test.yaml hold scenarios, not processes"));
    }
    let exported = tokenway::export(files)?;
    write(context, &[(output, &exported.xml)], &exported.diagnostics)
}

fn write(context: &Context, files: &[(PathBuf, &str)], diagnostics: &[Diagnostic]) -> Outcome {
    #[derive(Serialize)]
    struct Written<'a> {
        files: Vec<String>,
        diagnostics: &'a [Diagnostic],
    }
    context.out.diagnostics(diagnostics);
    files.iter().try_for_each(|(path, content)| write_file(context, path, content))?;
    context
        .out
        .json(&Written { files: files.iter().map(|(path, _)| path.display().to_string()).collect(), diagnostics });
    Ok(ExitCode::SUCCESS)
}

pub fn write_file(context: &Context, path: &Path, content: &str) -> tokenway::Result<()> {
    let written = path.parent().map_or(Ok(()), fs::create_dir_all).and_then(|()| fs::write(path, content));
    written.map_err(|error| {
        Error::new(ErrorCode::Storage, format!("cannot write {}: {error}", path.display())).caused_by(error)
    })?;
    context.out.line(format_args!("{} {}", style("Wrote").green(), inline(path.display())));
    Ok(())
}

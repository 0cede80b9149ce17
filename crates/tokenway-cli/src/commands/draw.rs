//! `tokenway draw`: the diagrams of a file, a deployed process or an instance, as SVG files.

use std::collections::HashMap;
use std::fs;
use std::path::{Path, PathBuf};
use std::process::ExitCode;

use serde_json::json;
use tokenway::{Diagram, Error, ErrorCode, Result, StatsQuery, Timestamp};

use super::Outcome;
use super::bpmn::write_file;
use crate::Context;

/// Characters of an id that go into a file's name, which has 255 bytes on most systems.
const LONGEST_PART: usize = 40;

#[derive(clap::Args)]
pub struct Arguments {
    /// A process file, a deployed process's key, or an instance's id or a unique part of it
    #[arg(value_name = "FILE|PROCESS|INSTANCE")]
    subject: PathBuf,
    /// Where the top level goes. Each subprocess goes beside it, as OUT.SUBPROCESS.svg
    #[arg(short, long, value_name = "OUT.svg")]
    output: PathBuf,
    /// Show on a deployed process where work waits: the time spent at each node, and the tokens there now
    #[arg(long)]
    heat: bool,
    /// With --heat, only the instances that started at this time or later
    #[arg(long, value_name = "TIME", requires = "heat")]
    since: Option<Timestamp>,
}

pub fn run(context: &Context, Arguments { subject, output, heat, since }: Arguments) -> Outcome {
    let diagrams = if heat {
        heat_map(context, &subject, since)?
    } else if names_a_file(&subject) {
        tokenway::draw(&subject)?
    } else {
        stored(context, &subject)?
    };
    let paths = paths(&output, &diagrams);
    let original = fs::canonicalize(&subject).ok();
    if original.is_some() && paths.iter().any(|path| fs::canonicalize(path).ok() == original) {
        let message = format!("the diagram would replace {} itself; give -o another name", subject.display());
        return Err(Error::new(ErrorCode::InvalidInput, message));
    }
    for (path, diagram) in paths.iter().zip(&diagrams) {
        write_file(context, path, &diagram.svg)?;
    }
    let files: Vec<_> = paths.iter().map(|path| path.to_string_lossy()).collect();
    context.out.json(&json!({ "files": files }));
    Ok(ExitCode::SUCCESS)
}

/// Decided without the database, which opening would make.
fn names_a_file(subject: &Path) -> bool {
    let extension = subject.extension().unwrap_or_default();
    subject.is_file()
        || subject.components().count() > 1
        || ["yaml", "yml", "json", "bpmn"].iter().any(|known| extension.eq_ignore_ascii_case(known))
}

fn heat_map(context: &Context, process: &Path, since: Option<Timestamp>) -> Result<Vec<Diagram>> {
    let engine = context.open()?.engine;
    let query = since.into_iter().fold(StatsQuery::new(process.to_string_lossy()), StatsQuery::since);
    engine.draw_heat(&engine.stats(query)?)
}

/// A process's key wins over a part of an id.
fn stored(context: &Context, subject: &Path) -> Result<Vec<Diagram>> {
    let (db, name) = (context.open()?, subject.to_string_lossy());
    let is_missing = |error: &Error| error.code() == ErrorCode::NotFound;
    match db.engine.draw_process(&name) {
        Err(error) if is_missing(&error) => match db.id(&name) {
            Err(error) if is_missing(&error) => {
                Err(Error::new(ErrorCode::NotFound, format!("there is no file, process or instance `{name}`")))
            }
            id => db.engine.draw(id?),
        },
        drawn => drawn,
    }
}

/// One for each diagram, all in the same folder, and different even where case is ignored.
fn paths(output: &Path, diagrams: &[Diagram]) -> Vec<PathBuf> {
    let mut copies = HashMap::new();
    let further = diagrams.iter().skip(1).map(|diagram| {
        let id: &str = diagram.subprocess.as_ref().unwrap_or(&diagram.process);
        let safe = |c: char| if c.is_alphanumeric() || c == '-' { c } else { '_' };
        let plain: String = id.chars().take(LONGEST_PART).map(safe).collect();
        let copy = *copies.entry(plain.to_lowercase()).and_modify(|copy| *copy += 1).or_insert(1);
        let part = if copy == 1 { plain } else { format!("{plain}.{copy}") };
        let mut name = output.file_stem().unwrap_or_default().to_owned();
        name.push(format!(".{part}.svg"));
        output.with_file_name(name)
    });
    [output.to_owned()].into_iter().chain(further).collect()
}

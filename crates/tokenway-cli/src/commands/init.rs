//! `tokenway init`: writes the bundled files, laid out as in the repository so that their relative paths hold.

use std::path::{Path, PathBuf};
use std::process::ExitCode;
use std::{fs, io};

use console::style;
use serde::Serialize;
use tokenway::{Error, ErrorCode};

use super::Outcome;
use crate::Context;
use crate::output::inline;

/// Each file's path and content, listed by `build.rs`.
pub const BUNDLED: &[(&str, &[u8])] = include!(concat!(env!("OUT_DIR"), "/bundled.rs"));

#[derive(clap::Args)]
pub struct Arguments {
    /// Where to write; the current folder if left out
    #[arg(value_name = "DIR")]
    folder: Option<PathBuf>,
    /// Replace files that differ from the bundled ones, instead of keeping them
    #[arg(long)]
    force: bool,
}

#[derive(Default, Serialize)]
struct Written {
    /// Those that now hold the bundled content.
    files: Vec<String>,
    /// Those that differ, and were left alone.
    kept: Vec<String>,
}

enum Change {
    Created,
    Replaced,
    Same,
    Kept,
}

pub fn run(context: &Context, arguments: Arguments) -> Outcome {
    let (out, folder) = (&context.out, arguments.folder.unwrap_or_default());
    let mut written = Written::default();
    for (name, content) in BUNDLED {
        let path = folder.join(name);
        let shown = path.display().to_string();
        let change = write(&path, content, arguments.force).map_err(|error| {
            Error::new(ErrorCode::Storage, format!("cannot write {shown}: {error}")).caused_by(error)
        })?;
        let (word, remark, list) = match change {
            Change::Created => (style("wrote").green(), "", &mut written.files),
            Change::Replaced => (style("replaced").yellow(), "", &mut written.files),
            Change::Same => (style("unchanged").dim(), "", &mut written.files),
            Change::Kept => (style("kept").yellow(), " (yours differs; --force replaces it)", &mut written.kept),
        };
        out.line(format_args!("{word:>9} {}{remark}", inline(&shown)));
        list.push(shown);
    }

    out.line("\nTry:");
    for (name, _) in BUNDLED.iter().filter(|(name, _)| has_scenarios(name)).take(2) {
        out.line(format_args!("  tokenway play {}", as_argument(&folder.join(name))));
    }
    out.line(format_args!("  tokenway test {}", as_argument(&folder.join("processes"))));
    out.json(&written);
    Ok(ExitCode::SUCCESS)
}

fn write(path: &Path, content: &[u8], force: bool) -> io::Result<Change> {
    let change = match path.symlink_metadata() {
        Err(error) if error.kind() == io::ErrorKind::NotFound => Change::Created,
        Err(error) => return Err(error),
        Ok(_) if path.is_file() && fs::read(path)? == content => return Ok(Change::Same),
        Ok(_) if !force => return Ok(Change::Kept),
        // Removed first, so that a link is replaced and not followed.
        Ok(_) => fs::remove_file(path).map(|()| Change::Replaced)?,
    };
    path.parent().map_or(Ok(()), fs::create_dir_all)?;
    fs::write(path, content)?;
    Ok(change)
}

/// A process with scenarios of its own is one to start, and not only to call.
fn has_scenarios(name: &str) -> bool {
    let scenarios = name.replace(".yaml", ".test.yaml");
    BUNDLED.iter().any(|(other, _)| *other == scenarios)
}

fn as_argument(path: &Path) -> String {
    let text = inline(path.display());
    if text.contains(' ') { format!("\"{text}\"") } else { text }
}

//! `upload` and `download`.

use std::fs::{self, File};
use std::io::Write;
use std::path::PathBuf;
use std::process::ExitCode;

use tokenway::{Error, ErrorCode};

use super::Outcome;
use crate::Context;
use crate::output::inline;

#[derive(clap::Args)]
pub struct Upload {
    /// A file of up to 25 MiB
    path: PathBuf,
}

pub fn upload(context: &Context, Upload { path }: Upload) -> Outcome {
    let file = context.open()?.engine.upload_path(&path)?;
    context.out.answer(&file, || {
        let (name, size, id) = (inline(&file.name), file.size, file.id);
        format!("Uploaded {name} ({size} bytes). Give it to a form within 24 hours, with --set FIELD={id}")
    });
    Ok(ExitCode::SUCCESS)
}

#[derive(clap::Args)]
pub struct Download {
    /// The file's id
    id: String,
    /// Where to write it [default: its own name in this folder, unless that is taken]
    #[arg(short, long, value_name = "PATH")]
    output: Option<PathBuf>,
}

pub fn download(context: &Context, Download { id, output }: Download) -> Outcome {
    let download = context.open()?.engine.download(id.trim().parse()?)?;
    let path = output.clone().unwrap_or_else(|| download.file.name.clone().into());
    let written = match output {
        Some(_) => fs::write(&path, &download.content),
        // Somebody else chose that name, so it replaces nothing and makes no hidden file.
        None if download.file.name.starts_with('.') || download.file.name.contains(':') => {
            Err(std::io::Error::other("choose another name with -o"))
        }
        None => File::create_new(&path).and_then(|mut file| file.write_all(&download.content)),
    };
    let path = path.to_string_lossy();
    written.map_err(|error| Error::new(ErrorCode::InvalidInput, format!("cannot write {path}: {error}")))?;
    context.out.answer(&download.file, || format!("Wrote {} ({} bytes).", inline(&*path), download.file.size));
    Ok(ExitCode::SUCCESS)
}

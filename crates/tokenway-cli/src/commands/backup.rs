//! `backup`.

use std::path::PathBuf;
use std::process::ExitCode;

use clap::Args;
use serde_json::json;
use tokenway::{Engine, Error, ErrorCode};

use super::Outcome;
use crate::Context;
use crate::context::Address;

#[derive(Args)]
pub struct Arguments {
    /// The SQLite file to make. It must not exist
    file: PathBuf,
}

pub fn run(context: &Context, Arguments { file }: Arguments) -> Outcome {
    match context.address()? {
        Address::File(source) if !source.exists() => {
            return Err(Error::new(ErrorCode::Storage, format!("there is no database {}", source.display())));
        }
        // Only an engine knows what a user may do.
        _ if context.user.is_some() => context.open()?.engine.backup(&file)?,
        // Without an engine, which would first upgrade the database that is to be saved.
        Address::File(source) => Engine::backup_sqlite(&source, &file)?,
        Address::Url(url) => Engine::backup_postgres(&url, &file)?,
    }
    let name = file.to_string_lossy();
    context.out.answer(&json!({ "file": name }), || format!("Backed up to {}.", name.replace(char::is_control, " ")));
    Ok(ExitCode::SUCCESS)
}

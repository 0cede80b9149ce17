//! Internal to Tokenway: the `tokenway` program, as a library so that end-to-end tests can build it.
//!
//! It exits with 0 when all went well, 1 on a refusal or a failed check, and 2 on wrong usage.

mod commands;
mod context;
mod csv;
mod output;
mod paging;
mod values;
mod views;

use std::path::PathBuf;
use std::process::ExitCode;

use clap::builder::NonEmptyStringValueParser;
use clap::{CommandFactory, FromArgMatches, Parser};
use tokenway::Timestamp;

use crate::commands::Command;
use crate::context::Context;
use crate::output::Output;

/// Tokenway runs workflow processes that are written in YAML.
#[derive(Parser)]
#[command(name = "tokenway", bin_name = "tokenway", version, after_help = FIRST_STEPS)]
struct Arguments {
    #[command(subcommand)]
    command: Command,
    /// An SQLite file, or a postgres:// URL [env: TOKENWAY_DB] [default: tokenway.db]
    #[arg(long, global = true, value_name = "PATH|URL", help_heading = "Global options")]
    db: Option<PathBuf>,
    /// Act as this user, and not as the operator
    #[arg(long = "as", id = "as", global = true, value_name = "USER", help_heading = "Global options")]
    #[arg(value_parser = NonEmptyStringValueParser::new())]
    user: Option<String>,
    /// Write one JSON value to standard output
    #[arg(long, global = true, help_heading = "Global options")]
    json: bool,
    /// Set the clock, for example to 2026-01-05T09:00:00Z
    #[arg(long, global = true, value_name = "TIME", help_heading = "Global options")]
    now: Option<Timestamp>,
    /// Make a change safe to repeat: with the same id it is done once
    #[arg(long, global = true, value_name = "ID", help_heading = "Global options")]
    #[arg(value_parser = NonEmptyStringValueParser::new())]
    request_id: Option<String>,
}

const FIRST_STEPS: &str = "New here? `tokenway init` writes sample processes, and says how to play one.";

/// The whole command line, as it is parsed, shown in help and completed.
fn command_line() -> clap::Command {
    commands::hide_refused_flags(Arguments::command())
}

/// Runs the command that the program's arguments name.
pub fn main() -> ExitCode {
    let arguments = Arguments::from_arg_matches(&command_line().get_matches()).unwrap_or_else(|error| error.exit());
    let Arguments { command, db, user, json, now, request_id } = arguments;
    let context = Context { out: Output::new(json), now, db, user, request_id };
    let code = match command.run(&context) {
        Ok(code) => code,
        Err(error) => {
            context.out.refusal(&error);
            if error.needs_user() {
                context.out.advice("Say who you are with --as USER.");
            }
            ExitCode::FAILURE
        }
    };
    context.out.finish(code)
}

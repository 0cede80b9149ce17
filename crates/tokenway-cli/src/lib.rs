//! Internal to Tokenway: the `tokenway` program, as a library so that end-to-end tests can build it.
//!
//! It exits with 0 when all went well, 1 on a refusal or a failed check, and 2 on wrong usage.

mod commands;
mod output;

use std::process::ExitCode;

use clap::Parser;
use tokenway::{Builder, Engine, Timestamp};

use crate::commands::Command;
use crate::output::Output;

/// Tokenway runs workflow processes that are written in YAML.
#[derive(Parser)]
#[command(name = "tokenway", bin_name = "tokenway", version, after_help = FIRST_STEPS)]
struct Arguments {
    #[command(subcommand)]
    command: Command,
    /// Write one JSON value to standard output
    #[arg(long, global = true, help_heading = "Global options")]
    json: bool,
    /// Set the clock, for example to 2026-01-05T09:00:00Z
    #[arg(long, global = true, value_name = "TIME", value_parser = time, help_heading = "Global options")]
    now: Option<Timestamp>,
}

const FIRST_STEPS: &str = "New here? `tokenway init` writes sample processes, and says how to play one.";

fn time(text: &str) -> Result<Timestamp, String> {
    text.parse::<Timestamp>().map_err(|error| error.to_string())
}

/// What every command is given.
struct Context {
    out: Output,
    now: Option<Timestamp>,
}

impl Context {
    fn engine_builder(&self) -> Builder {
        self.now.into_iter().fold(Engine::builder(), |builder, now| builder.clock(move || now))
    }
}

/// Runs the command that the program's arguments name.
pub fn main() -> ExitCode {
    let arguments = Arguments::parse();
    let context = Context { out: Output::new(arguments.json), now: arguments.now };
    let code = arguments.command.run(&context).unwrap_or_else(|error| {
        context.out.refusal(&error);
        ExitCode::FAILURE
    });
    context.out.finish(code)
}

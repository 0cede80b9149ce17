//! `tokenway completions`: a shell's completion script.

use std::process::ExitCode;

use clap_complete::Shell;
use serde_json::json;

use super::Outcome;
use crate::Context;

#[derive(clap::Args)]
pub struct Arguments {
    /// The shell that will read it
    shell: Shell,
}

pub fn run(context: &Context, arguments: Arguments) -> Outcome {
    let mut script = Vec::new();
    clap_complete::generate(arguments.shell, &mut crate::command_line(), "tokenway", &mut script);
    let script = String::from_utf8_lossy(&script);
    context.out.answer(&json!({ "script": script }), || script.to_string());
    Ok(ExitCode::SUCCESS)
}

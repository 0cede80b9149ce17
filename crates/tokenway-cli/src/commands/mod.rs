//! The commands, one to a file. The comment on each variant is its help text.

mod check;
mod init;
mod play;
mod schema;
mod test;

use std::process::ExitCode;

use clap::Subcommand;

use crate::Context;

type Outcome = Result<ExitCode, tokenway::Error>;

#[derive(Subcommand)]
pub enum Command {
    /// Run one process in the terminal, prompting each person in turn
    ///
    /// Answers can be piped in, one line for each prompt. An empty line takes the default that the prompt
    /// shows in brackets. Nothing is stored. With --json the prompts go to standard error, and the
    /// instance is written to standard output at the end.
    Play(play::Arguments),
    /// Write the sample processes, their scenarios and a directory of users
    Init(init::Arguments),
    /// Report the problems in process files
    Check(check::Arguments),
    /// Run scenario files (*.test.yaml)
    Test(test::Arguments),
    /// Print the JSON Schema of process files, for editors
    Schema,
}

impl Command {
    pub fn run(self, context: &Context) -> Outcome {
        match self {
            Self::Play(arguments) => play::run(context, arguments),
            Self::Init(arguments) => init::run(context, arguments),
            Self::Check(arguments) => check::run(context, arguments),
            Self::Test(arguments) => test::run(context, arguments),
            Self::Schema => schema::run(context),
        }
    }
}

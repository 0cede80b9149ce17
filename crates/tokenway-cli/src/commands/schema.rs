//! `tokenway schema`: the JSON Schema of process files.

use std::process::ExitCode;

use super::Outcome;
use crate::Context;

pub fn run(context: &Context) -> Outcome {
    context.out.document(&tokenway::schema());
    Ok(ExitCode::SUCCESS)
}

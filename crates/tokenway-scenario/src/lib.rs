//! Internal to Tokenway: use the `tokenway` crate or `tokenway test` instead.
//!
//! Scenario files (`*.test.yaml`) are a process's tests, written without code. They are run through the
//! public library alone, so the same files test every store.

mod action;
mod clock;
mod decisions;
mod expect;
mod file;
mod find;
mod functions;
mod reader;
mod repairs;
mod report;
mod runner;
mod session;
mod texts;
mod uploads;
mod verbs;

pub use file::check_file;
pub use find::{FindError, find_files, is_scenario_file};
pub use report::{Failure, FileReport, Mismatch, ScenarioReport, Unreached, unreached};
pub use runner::{Opener, Runner};

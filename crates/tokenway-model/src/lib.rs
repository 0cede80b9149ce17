//! Internal to Tokenway: use the `tokenway` crate instead.
//!
//! Process files and their compiled graph. Bytes become a [`Source`], a source becomes a positioned
//! [`yaml::Node`] tree, and [`compile_tree`] turns a tree into a [`Definition`]. Each step reports
//! what is wrong as [`Diagnostic`]s and goes on where it can.

mod calendar;
mod compile;
mod definition;
mod diagnostic;
mod dialect;
mod directory;
mod form;
mod keys;
mod kind;
mod marking;
mod reading;
mod report;
mod schema;
mod shape;
mod source;
mod template;
pub mod yaml;

pub use compile::{Compiled, compile, compile_stored, compile_tree};
pub use definition::*;
pub use diagnostic::{Diagnostic, Severity};
pub use dialect::{ALL_VARIABLES, Assignment, BUSINESS_KEY, CALLED_PROCESS, Dialect, PassAll};
pub use directory::{DirectoryFile, read_directory, user_problem};
pub use form::*;
pub use kind::{Category, Ending, Event, Join, NodeKind, Position, Schedule, Split, Throw, Trigger};
pub use marking::{Mark, Marking, Risk, RiskKind};
pub use reading::{Unreadable, compare, has_format, is_blank, read_as, read_choice};
pub use schema::schema;
pub use source::{FileLimits, Source, Span};
pub use template::Template;

/// The code of the warning that each placeholder gets.
pub const PLACEHOLDER: &str = "placeholder";

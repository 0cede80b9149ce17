//! Internal to Tokenway: use the `tokenway` crate instead.
//!
//! Decisions. [`load`] reads YAML or DMN into a [`Model`], a [`Plan`] puts one decision in order with all that it needs,
//! and runs them. There is no I/O here.

mod coverage;
mod dmn;
mod model;
mod plan;
mod slips;
mod table;
mod yaml;

use tokenway_model::{Diagnostic, FileLimits, Source};

pub use coverage::coverage_warnings;
pub use model::{Decision, Model};
pub use plan::{Answer, Failure, Found, InputProblem, Plan, Resolve};
pub use table::{Aggregate, Cell, HitPolicy, Input, Output, Rule, Table};
pub use yaml::read as load_tree;

/// The file's text, if it holds decisions.
pub fn recognise(name: &str, bytes: &[u8], limits: &FileLimits) -> Option<Source> {
    if tokenway_xml::is_xml(bytes) {
        return tokenway_xml::decode(name, bytes, limits).ok().filter(dmn::is_dmn);
    }
    Source::decode(name, bytes, limits).ok().filter(|source| yaml::is_decision(source, limits))
}

/// Fails only if nothing of the file can be used. Other problems are in the model, each with its decision.
pub fn load(source: &Source, limits: &FileLimits) -> Result<Model, Vec<Diagnostic>> {
    if tokenway_xml::is_xml(source.text().as_bytes()) {
        return dmn::read(source).map_err(|diagnostic| vec![diagnostic]);
    }
    yaml::read(source, &tokenway_model::yaml::parse_without_errors(source, limits)?)
}

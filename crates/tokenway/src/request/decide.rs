//! Asking for a decision.

use std::path::PathBuf;

use serde::{Deserialize, Serialize};

use super::{GivenValues, fields};

/// A decision to run, with its inputs.
#[derive(Debug, Clone, Serialize, Deserialize)]
#[cfg_attr(feature = "schemars", derive(schemars::JsonSchema))]
#[serde(deny_unknown_fields)]
#[must_use]
pub struct Decide {
    /// The key of a deployed decision.
    pub(crate) decision: String,
    /// The id or name of another decision in the same DMN file, to run instead.
    pub(crate) name: Option<String>,
    /// Its inputs, by name. Each must be given, even if as null.
    #[serde(default, deserialize_with = "fields::values")]
    pub(crate) values: GivenValues,
    /// No request from outside can name a file.
    #[serde(skip)]
    pub(crate) file: Option<PathBuf>,
}

impl Decide {
    /// The latest version of a deployed decision.
    pub fn new(key: impl Into<String>) -> Self {
        Self { decision: key.into(), name: None, values: GivenValues::default(), file: None }
    }

    /// A decision in a YAML or DMN file, which is not deployed by this. Of several, the one that no other needs.
    pub fn file(path: impl Into<PathBuf>) -> Self {
        Self { file: Some(path.into()), ..Self::new("") }
    }

    /// Picks one of a DMN file's decisions by its id or name.
    pub fn decision(self, name: impl Into<String>) -> Self {
        Self { name: Some(name.into()), ..self }
    }
}

//! How the core asks for a decision. It knows nothing of tables or of FEEL.

use serde::{Deserialize, Serialize};
use tokenway_script::{Name, Setting, Value, Values};

use crate::{Catalog, Error};

/// Runs the latest version of a decision in the catalog.
pub trait Decider {
    fn decide(&self, catalog: &Catalog, setting: &Setting, question: Question) -> Result<Verdict, Error>;
}

type Read<'a> = &'a dyn Fn(&str) -> Option<Value>;

pub struct Question<'a> {
    pub decision: &'a str,
    pub input: Values,
    /// Gives the inputs that `input` lacks.
    pub variables: Option<Read<'a>>,
}

pub struct Verdict {
    pub matched: Matched,
    /// In DMN's shape.
    pub result: Value,
    /// A map of the outputs for each hit that the result is made of.
    pub rows: Value,
    /// Each output by its name: its value, or the list of its values if there may be many.
    pub outputs: Values,
    pub is_many: bool,
}

/// What the history keeps of a decision. It is stored as JSON.
#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct Matched {
    pub decision: Name,
    pub version: u32,
    /// Counted from 1.
    pub rules: Vec<u32>,
}

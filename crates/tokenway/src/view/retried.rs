//! The answer to `retry_all`.

use serde::{Deserialize, Serialize};

use crate::IncidentId;

/// What became of the incidents that were retried together.
#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "schemars", derive(schemars::JsonSchema))]
#[non_exhaustive]
pub struct Retried {
    /// Those that were retried, each once.
    pub retried: Vec<IncidentId>,
    /// The new incidents that those retries ran into, at the same nodes or further on.
    pub raised: Vec<IncidentId>,
    /// Those that could not be retried.
    pub refused: Vec<RefusedIncident>,
}

/// An incident that could not be retried.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "schemars", derive(schemars::JsonSchema))]
#[non_exhaustive]
pub struct RefusedIncident {
    /// Its id.
    pub incident: IncidentId,
    /// Why, for people.
    pub reason: String,
}

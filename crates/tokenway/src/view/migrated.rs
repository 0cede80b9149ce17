//! The answer to `migrate`.

use serde::{Deserialize, Serialize};

use crate::InstanceId;

/// What became of a process's running instances. Those that were on the version already are in neither list.
#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "schemars", derive(schemars::JsonSchema))]
#[non_exhaustive]
pub struct Migrated {
    /// Those that moved to the version, or in a dry run would.
    pub migrated: Vec<InstanceId>,
    /// Those that stay as they were.
    pub refused: Vec<RefusedInstance>,
}

/// An instance that could not be migrated.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "schemars", derive(schemars::JsonSchema))]
#[non_exhaustive]
pub struct RefusedInstance {
    /// Its id.
    pub instance: InstanceId,
    /// Why, for people.
    pub reason: String,
}

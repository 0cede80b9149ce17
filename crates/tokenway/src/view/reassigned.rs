//! The answer to `reassign`.

use serde::{Deserialize, Serialize};

use crate::TaskId;

/// What became of a user's tasks.
#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "schemars", derive(schemars::JsonSchema))]
#[non_exhaustive]
pub struct Reassigned {
    /// Those that changed hands.
    pub assigned: Vec<TaskId>,
    /// Those that stay where they were.
    pub refused: Vec<RefusedTask>,
}

/// A task that could not be assigned.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "schemars", derive(schemars::JsonSchema))]
#[non_exhaustive]
pub struct RefusedTask {
    /// Its id.
    pub task: TaskId,
    /// Why, for people.
    pub reason: String,
}

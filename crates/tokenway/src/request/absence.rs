//! The request that records an absence.

use serde::{Deserialize, Serialize};

/// A request to let a deputy do a user's tasks on some days.
#[derive(Debug, Clone, Serialize, Deserialize)]
#[cfg_attr(feature = "schemars", derive(schemars::JsonSchema))]
#[serde(deny_unknown_fields)]
#[must_use]
pub struct NewAbsence {
    /// Who is away.
    pub(crate) user: String,
    /// The first day, such as `2026-03-02`.
    pub(crate) from: String,
    /// The last day.
    pub(crate) to: String,
    /// Who stands in.
    pub(crate) deputy: String,
}

impl NewAbsence {
    /// `user` is away from one date to another, both included, such as `2026-03-02`.
    pub fn new(
        user: impl Into<String>,
        from: impl Into<String>,
        to: impl Into<String>,
        deputy: impl Into<String>,
    ) -> Self {
        Self { user: user.into(), from: from.into(), to: to.into(), deputy: deputy.into() }
    }
}

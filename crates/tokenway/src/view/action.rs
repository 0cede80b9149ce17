//! What a person can do to an instance, apart from its tasks.

use serde::Serialize;

use crate::Form;

/// A button on an instance, such as "Withdraw". It is in no inbox.
#[derive(Debug, Clone, PartialEq, Serialize)]
#[cfg_attr(feature = "schemars", derive(schemars::JsonSchema))]
#[non_exhaustive]
pub struct Action {
    /// The id of its event, to fire it by.
    pub node: String,
    /// Its label.
    pub name: String,
    /// What it asks.
    pub form: Form,
}

//! Requests that move running instances to another version, or their tokens to other nodes.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};

use super::fields;
use crate::InstanceId;

/// A request to move the running instances of a process to another version.
#[derive(Debug, Clone, Serialize, Deserialize)]
#[cfg_attr(feature = "schemars", derive(schemars::JsonSchema))]
#[serde(deny_unknown_fields)]
#[must_use]
pub struct Migrate {
    /// The process's key.
    pub(crate) process: String,
    /// Only the instances on this version.
    pub(crate) from: Option<u32>,
    /// The version that they move to. The latest by default.
    pub(crate) to: Option<u32>,
    /// Only this instance.
    pub(crate) instance: Option<InstanceId>,
    /// The new id of each renamed node, by its old id.
    #[serde(default, deserialize_with = "fields::or_default")]
    pub(crate) map: BTreeMap<String, String>,
    /// Gives the answer of a real run, but changes nothing.
    #[serde(default, deserialize_with = "fields::or_default")]
    pub(crate) dry_run: bool,
    /// Migrates even those that could then deadlock or double up.
    #[serde(default, deserialize_with = "fields::or_default")]
    pub(crate) force: bool,
    /// Why, for the history.
    pub(crate) reason: Option<String>,
}

impl Migrate {
    /// Moves every running instance of this process to its latest version.
    pub fn new(process: impl Into<String>) -> Self {
        Self {
            process: process.into(),
            from: None,
            to: None,
            instance: None,
            map: BTreeMap::new(),
            dry_run: false,
            force: false,
            reason: None,
        }
    }

    /// Only the instances on this version.
    pub fn from(self, version: u32) -> Self {
        Self { from: Some(version), ..self }
    }

    /// To this version, which may be an earlier one.
    pub fn to(self, version: u32) -> Self {
        Self { to: Some(version), ..self }
    }

    /// Only this instance. It may be a called one.
    pub fn instance(self, instance: InstanceId) -> Self {
        Self { instance: Some(instance), ..self }
    }

    /// Says that a node has been renamed. Other nodes are matched by their ids.
    pub fn map(mut self, old: impl Into<String>, new: impl Into<String>) -> Self {
        self.map.insert(old.into(), new.into());
        self
    }

    /// Gives the answer of a real run. It changes nothing, and does not use up a request id.
    pub fn dry_run(self, dry_run: bool) -> Self {
        Self { dry_run, ..self }
    }

    /// Skips the soundness search. A token with no node to go to is still refused.
    pub fn force(self, force: bool) -> Self {
        Self { force, ..self }
    }

    /// Says why, for the history.
    pub fn reason(self, reason: impl Into<String>) -> Self {
        Self { reason: Some(reason.into()), ..self }
    }
}

/// A request to withdraw tokens of an instance, and to put new ones before other nodes.
#[derive(Debug, Clone, Serialize, Deserialize)]
#[cfg_attr(feature = "schemars", derive(schemars::JsonSchema))]
#[serde(deny_unknown_fields)]
#[must_use]
pub struct Move {
    /// The instance's id.
    pub(crate) instance: InstanceId,
    /// The ids of the nodes that each get a token.
    pub(crate) to: Vec<String>,
    /// The ids of the nodes whose tokens are withdrawn. By default, all in the scope that holds `to`.
    #[serde(default, deserialize_with = "fields::or_default")]
    pub(crate) from: Vec<String>,
    /// Gives the tokens that would result, but changes nothing.
    #[serde(default, deserialize_with = "fields::or_default")]
    pub(crate) dry_run: bool,
    /// Moves even if the instance could then deadlock or double up.
    #[serde(default, deserialize_with = "fields::or_default")]
    pub(crate) force: bool,
    /// Why, for the history.
    pub(crate) reason: Option<String>,
}

impl Move {
    /// Moves tokens of this instance, which may be a called one. It needs at least one [`to`](Self::to).
    pub fn new(instance: InstanceId) -> Self {
        Self { instance, to: Vec::new(), from: Vec::new(), dry_run: false, force: false, reason: None }
    }

    /// Puts a token before this node. Call it once for each.
    pub fn to(mut self, node: impl Into<String>) -> Self {
        self.to.push(node.into());
        self
    }

    /// Withdraws the tokens at this node. Without any, all in the scope that holds `to` are withdrawn.
    pub fn from(mut self, node: impl Into<String>) -> Self {
        self.from.push(node.into());
        self
    }

    /// Gives the instance as it would be. It changes nothing, and does not use up a request id.
    pub fn dry_run(self, dry_run: bool) -> Self {
        Self { dry_run, ..self }
    }

    /// For Tokenway's own interfaces, which answer a dry run with tokens.
    #[doc(hidden)]
    pub fn is_dry_run(&self) -> bool {
        self.dry_run
    }

    /// Skips the soundness search.
    pub fn force(self, force: bool) -> Self {
        Self { force, ..self }
    }

    /// Says why, for the history.
    pub fn reason(self, reason: impl Into<String>) -> Self {
        Self { reason: Some(reason.into()), ..self }
    }
}

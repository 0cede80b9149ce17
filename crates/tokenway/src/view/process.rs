//! Views of deployed processes.

use serde::{Deserialize, Serialize};
use tokenway_core::{Catalog, DefIx, declared_role};
use tokenway_model::{Node, Trigger};

use super::text;
use crate::{Awaited, AwaitedKind, Diagnostic};

/// What loading did.
#[derive(Debug, Clone, PartialEq, Serialize)]
#[cfg_attr(feature = "schemars", derive(schemars::JsonSchema))]
#[non_exhaustive]
pub struct Loaded {
    /// The processes asked for, then those that they call.
    pub processes: Vec<ProcessVersion>,
    /// The decisions asked for, then those that the others use.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub decisions: Vec<DecisionVersion>,
    /// Findings that did not stop the load.
    pub warnings: Vec<Diagnostic>,
}

/// One version of a process.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "schemars", derive(schemars::JsonSchema))]
#[non_exhaustive]
pub struct ProcessVersion {
    /// The key that it is started by.
    pub process: String,
    /// Counts from 1, and rises when the content changes.
    pub version: u32,
}

/// One version of a decision.
#[derive(Debug, Clone, PartialEq, Eq, Serialize)]
#[cfg_attr(feature = "schemars", derive(schemars::JsonSchema))]
#[non_exhaustive]
pub struct DecisionVersion {
    /// The key that it is run by.
    pub decision: String,
    /// Counts from 1, and rises when its file changes.
    pub version: u32,
}

/// A deployed process.
#[derive(Debug, Clone, PartialEq, Eq, Serialize)]
#[cfg_attr(feature = "schemars", derive(schemars::JsonSchema))]
#[non_exhaustive]
pub struct Process {
    /// The key that it is started by.
    pub process: String,
    /// Counts from 1, and rises when the content changes.
    pub version: u32,
    /// Its name for people, or else its key.
    pub name: String,
    /// What it is for.
    pub description: Option<String>,
    /// False if only a call or a trigger starts it.
    pub startable: bool,
    /// The role of whoever starts it.
    pub role: Option<String>,
    /// The group whose members may start it.
    pub group: Option<String>,
    /// The messages, signals and timers that start it.
    pub triggers: Vec<Awaited>,
}

/// What no instance of a process has reached.
#[derive(Debug, Clone, PartialEq, Eq, Serialize)]
#[cfg_attr(feature = "schemars", derive(schemars::JsonSchema))]
#[non_exhaustive]
pub struct Coverage {
    /// The process's key.
    pub process: String,
    /// Its latest version.
    pub version: u32,
    /// Node ids.
    pub missed_nodes: Vec<String>,
    /// Flows, as `from->to`.
    pub missed_flows: Vec<String>,
}

pub(crate) fn process(catalog: &Catalog, ix: DefIx) -> Process {
    let definition = &catalog[ix];
    let role = definition.top.start.and_then(|start| declared_role(definition, definition[start].role()));
    Process {
        process: definition.key.to_string(),
        version: catalog.deployed(ix).version,
        name: definition.title(None),
        description: definition.description.clone(),
        startable: definition.startable && definition.top.start.is_some(),
        role: role.map(|role| role.id.to_string()),
        group: role.and_then(|role| text(&role.group)),
        triggers: definition.top.triggered_starts.iter().filter_map(|&start| trigger(&definition[start])).collect(),
    }
}

fn trigger(start: &Node) -> Option<Awaited> {
    let (kind, name, key) = match &start.event()?.trigger {
        Trigger::Message { name, key } => {
            (AwaitedKind::Message, Some(name), key.as_ref().and_then(|key| key.literal()))
        }
        Trigger::Signal(name) => (AwaitedKind::Signal, Some(name), None),
        Trigger::After(_) | Trigger::At(_) | Trigger::Every(_) => (AwaitedKind::Timer, None, None),
        Trigger::Action { .. } | Trigger::Error(_) | Trigger::Placeholder => return None,
        Trigger::Escalation(_) | Trigger::Condition(_) | Trigger::Cancel | Trigger::Compensation => return None,
    };
    Some(Awaited {
        kind,
        node: start.id.to_string(),
        name: name.map(ToString::to_string),
        key: key.map(ToString::to_string),
        due: None,
    })
}

//! Views of instances.

use serde::{Deserialize, Serialize};
use tokenway_core::{Context, InstanceRecord, Root, TokenIx, WaitKind};
use tokenway_model::Definition;
use tokenway_script::{Fault, Name};

use super::summary::{Summary, TopLevel};
use super::{Withheld, text};
use crate::{Error, IncidentId, IncidentKind, InstanceId, Result, Status, Timestamp, Value, Values};

/// One run of a process.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "schemars", derive(schemars::JsonSchema))]
#[non_exhaustive]
pub struct Instance {
    /// Its id.
    pub id: InstanceId,
    /// Its process's key.
    pub process: String,
    /// Its process's name for people, or else that key.
    pub name: String,
    /// What tells it from other instances, if its process has a `title`.
    #[serde(default)]
    pub title: Option<String>,
    /// The version that it started on, or was last migrated to.
    pub version: u32,
    /// An instance with incidents is still running.
    pub status: Status,
    /// The top-level end that completed it.
    #[serde(default)]
    pub outcome: Option<Outcome>,
    /// Its business key.
    pub key: Option<String>,
    /// The instance that called it.
    pub parent: Option<InstanceId>,
    /// The user who started it.
    pub started_by: Option<String>,
    /// When it started.
    pub started_at: Timestamp,
    /// When it completed or was cancelled.
    pub ended_at: Option<Timestamp>,
    /// Its top-level variables. Empty for a participant.
    pub variables: Values,
    #[serde(skip)]
    pub(crate) withheld: Withheld,
    /// What its process shows to participants.
    pub summary: Summary,
    /// Its open incidents and those of its children, oldest first.
    pub incidents: Vec<Incident>,
}

/// The end of a process that an instance came to.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "schemars", derive(schemars::JsonSchema))]
#[non_exhaustive]
pub struct Outcome {
    /// The node's id.
    pub node: String,
    /// Its name for people, with "…" for values, or else that id.
    pub name: String,
}

/// A token that is stopped until the operator retries it.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "schemars", derive(schemars::JsonSchema))]
#[non_exhaustive]
pub struct Incident {
    /// What to retry it by.
    pub id: IncidentId,
    /// The instance that the token is in, which may be a child.
    pub instance: InstanceId,
    /// The node where it stopped. Empty for the kind `unreadable`.
    pub node: String,
    /// The kind of cause.
    pub kind: IncidentKind,
    /// The cause. Empty for a participant, since it may hold values.
    pub message: String,
}

pub(crate) fn incident(context: &Context, root: &Root, key: TokenIx, sees_all: bool) -> Option<Incident> {
    let token = &root[key];
    token.incident.as_ref().map(|found| Incident {
        id: found.id,
        instance: root.instance_of(key).id,
        node: context.catalog[token.definition][token.node].id.to_string(),
        kind: found.kind,
        message: if sees_all { found.message.clone() } else { String::new() },
    })
}

pub(crate) fn running_instance(context: &Context, root: &Root, top: TokenIx, sees_all: bool) -> Instance {
    let (record, definition) = (root.record(context.catalog, top), &context.catalog[root[top].definition]);
    let stopped = root.waits(WaitKind::Incident, None).filter(|&key| root.is_within(key, top));
    let incidents = stopped.filter_map(|key| incident(context, root, key, sees_all)).collect();
    let mut view = instance(context, definition, &record, &root[top].variables, sees_all);
    view.incidents = incidents;
    view
}

pub(crate) fn ended_instance(context: &Context, record: &InstanceRecord, sees_all: bool) -> Result<Instance> {
    Ok(match context.catalog.version(&record.process, record.version) {
        Ok(definition) => instance(context, &context.catalog[definition], record, &record.variables, sees_all),
        Err(error) => unreadable_instance(record, &error, sees_all),
    })
}

/// What is known of an instance whose state, record or process cannot be read.
pub(crate) fn unreadable_instance(record: &InstanceRecord, cause: &Error, sees_all: bool) -> Instance {
    let mut incidents = Vec::new();
    if record.status == Status::Running {
        incidents.push(unreadable_incident(record.root, cause, sees_all));
    }
    let summary = Summary { text: "What is stored of this instance cannot be read.".to_owned(), ..Summary::default() };
    Instance { summary, incidents, ..recorded(record, str::to_owned(&record.process), &record.variables, sees_all) }
}

pub(crate) fn unreadable_incident(root: InstanceId, cause: &Error, sees_all: bool) -> Incident {
    Incident {
        id: uuid::Uuid::from(root).into(),
        instance: root,
        node: String::new(),
        kind: IncidentKind::Unreadable,
        message: if sees_all { cause.message().to_owned() } else { String::new() },
    }
}

fn instance(
    context: &Context,
    definition: &Definition,
    record: &InstanceRecord,
    variables: &[(Name, Value)],
    sees_all: bool,
) -> Instance {
    let failed = |fault: Fault| {
        let cause = if sees_all { format!(": {fault}") } else { String::new() };
        Summary { text: format!("The summary cannot be shown{cause}"), ..Summary::default() }
    };
    let top = TopLevel { context, definition, variables, status: record.status };
    let mut view = recorded(record, definition.title(None), variables, sees_all);
    if definition.summary.is_some() {
        view.summary = top.summary().unwrap_or_else(failed);
    }
    view.title = top.title();
    view.outcome = record.outcome.as_ref().map(|node| Outcome {
        node: str::to_owned(node),
        name: definition.find(node).map_or_else(|| node.to_string(), |end| definition[end].label()),
    });
    view
}

fn recorded(record: &InstanceRecord, name: String, variables: &[(Name, Value)], sees_all: bool) -> Instance {
    let mut shown = Values::new();
    if sees_all {
        for (name, value) in variables {
            shown.insert(str::to_owned(name), value.clone());
        }
    }
    Instance {
        id: record.id,
        process: str::to_owned(&record.process),
        name,
        title: None,
        version: record.version,
        status: record.status,
        outcome: None,
        key: text(&record.key),
        parent: record.parent,
        started_by: text(&record.started_by),
        started_at: record.started_at,
        ended_at: record.ended_at,
        variables: shown,
        withheld: Withheld(!sees_all),
        summary: Summary::default(),
        incidents: Vec::new(),
    }
}

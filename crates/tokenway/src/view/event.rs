//! The view of one event in the history.

use serde::Serialize;
use tokenway_core::{Detail, Entry};

use super::{Withheld, text};
use crate::{EventKind, InstanceId, TaskId, Timestamp, TokenId, Values};

/// Something that happened in an instance.
#[derive(Debug, Clone, PartialEq, Serialize)]
#[cfg_attr(feature = "schemars", derive(schemars::JsonSchema))]
#[non_exhaustive]
pub struct Event {
    /// Its place in the root instance's history, from 1.
    pub sequence: u64,
    /// When, by the engine's clock.
    pub at: Timestamp,
    /// The instance that it happened in, which may be a child.
    pub instance: InstanceId,
    /// The version of that instance's process.
    pub version: u32,
    /// The token that it happened to. An event about the whole instance has none, nor has one from schema 1.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub token: Option<TokenId>,
    /// What happened.
    pub event: EventKind,
    /// The node's id, unless the event is about the whole instance.
    pub node: Option<String>,
    /// The node's name for people, with "…" for values. One without a `name` is described.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub name: Option<String>,
    /// What the node's `note` said as it completed. Participants see it too.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub note: Option<String>,
    /// Why the operator or an admin did it, if they said. Participants see it too.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub reason: Option<String>,
    /// The user who did it.
    pub user: Option<String>,
    /// The task's holder, if `user` acted as their delegate or deputy.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub on_behalf_of: Option<String>,
    /// The task that it is about.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub task: Option<TaskId>,
    /// Whose that task became.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub assignee: Option<String>,
    /// Whom it was delegated to. A `task_delegated` without one takes the task back.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub delegate: Option<String>,
    /// The flow that was taken, as `from->to`.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub flow: Option<String>,
    /// The key of the decision that a decision task ran.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub decision: Option<String>,
    /// The version of that decision.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub decision_version: Option<u32>,
    /// Its rules that matched, counted from 1.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub rules: Option<Vec<u32>>,
    /// The cause of an incident. Not for participants.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub message: Option<String>,
    /// The values that were given. Not for participants.
    #[serde(skip_serializing_if = "Values::is_empty")]
    pub values: Values,
    #[serde(skip)]
    pub(crate) withheld: Withheld,
}

pub(crate) fn event(
    root: InstanceId,
    sequence: u64,
    version: u32,
    name: Option<String>,
    entry: &Entry,
    sees_all: bool,
) -> Event {
    let nothing = Detail::default();
    let detail = entry.detail.as_deref().unwrap_or(&nothing);
    let private = if sees_all { detail } else { &nothing };
    Event {
        sequence,
        at: entry.at,
        instance: entry.instance,
        version,
        token: entry.token_id(root),
        event: entry.event,
        node: text(&entry.node),
        name,
        note: detail.note.as_deref().map(str::to_owned),
        reason: detail.reason.as_deref().map(str::to_owned),
        user: text(&detail.user),
        on_behalf_of: text(&detail.on_behalf_of),
        task: detail.task,
        assignee: text(&detail.assignee),
        delegate: text(&detail.delegate),
        flow: text(&detail.flow),
        decision: detail.decision.as_ref().map(|matched| matched.decision.to_string()),
        decision_version: detail.decision.as_ref().map(|matched| matched.version),
        rules: detail.decision.as_ref().map(|matched| matched.rules.clone()),
        message: private.message.as_deref().map(str::to_owned),
        values: private.values(),
        withheld: Withheld(!sees_all),
    }
}

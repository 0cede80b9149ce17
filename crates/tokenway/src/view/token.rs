//! Where each token is, and why it waits.

use serde::Serialize;
use tokenway_core::{self as core, Context, Key, Root, State, awaited, may_do, words};

use crate::{IncidentId, InstanceId, TaskId, Timestamp, TokenId};

words! {
    /// What a token waits for.
    pub enum WaitingFor {
        /// A person, to complete a task.
        User = "user",
        /// Other tokens.
        Join = "join",
        /// The operator, to retry.
        Incident = "incident",
    }
}

/// A place where an instance waits. A subprocess or call is not listed itself, but in the path of its tokens.
#[derive(Debug, Clone, PartialEq, Eq, Serialize)]
#[non_exhaustive]
pub struct Token {
    /// Its id.
    pub id: TokenId,
    /// The instance that it is in, which may be a child.
    pub instance: InstanceId,
    /// Its node's id.
    pub node: String,
    /// Its node's name without values, or else its id.
    pub name: String,
    /// Which item or pass it is, if its node has `each` or `repeat`.
    pub index: Option<u32>,
    /// The subprocess and call nodes around it, outermost first.
    pub path: Vec<PathStep>,
    /// When it began to wait.
    pub since: Timestamp,
    /// What it waits for.
    pub waiting_for: WaitingFor,
    /// The same in words: "waits for a token from pay".
    pub reason: String,
    /// The task that it waits at.
    pub task: Option<TaskId>,
    /// The incident that stopped it.
    pub incident: Option<IncidentId>,
}

/// A subprocess or call around a token.
#[derive(Debug, Clone, PartialEq, Eq, Serialize)]
#[non_exhaustive]
pub struct PathStep {
    /// Its node's id.
    pub node: String,
    /// Which item or pass, if the node has `each` or `repeat`.
    pub index: Option<u32>,
}

pub(crate) fn tokens(context: &Context, root: &Root, top: Key, sees_all: bool) -> Vec<Token> {
    let mut keys = root.subtree(top);
    keys.retain(|&key| root[key].is_innermost());
    keys.into_iter().map(|key| token(context, root, top, key, sees_all)).collect()
}

fn token(context: &Context, root: &Root, top: Key, key: Key, sees_all: bool) -> Token {
    let token = &root[key];
    let definition = &context.catalog[token.definition];
    let node = &definition[token.node];
    let (waiting_for, reason) = match (&token.incident, &token.state) {
        (Some(incident), _) if sees_all => {
            (WaitingFor::Incident, format!("stopped by an incident: {}", incident.message))
        }
        (Some(_), _) => (WaitingFor::Incident, "stopped by an incident, until the operator retries it".to_owned()),
        (None, State::Task(task)) => (WaitingFor::User, awaited_user(context, root, key, task)),
        (None, _) => (WaitingFor::Join, format!("waits for {}", awaited(definition, root, key))),
    };
    let around = root.lineage(key).skip(1).take_while(|(found, _)| *found != top).map(|(_, token)| token);
    let mut path: Vec<PathStep> = around
        .filter(|token| matches!(token.state, State::Scope | State::Calling))
        .map(|token| PathStep {
            node: context.catalog[token.definition][token.node].id.to_string(),
            index: token.index,
        })
        .collect();
    path.reverse();
    Token {
        id: root.token_id(key),
        instance: root.instance_of(key).id,
        node: node.id.to_string(),
        name: node.label(),
        index: token.index,
        path,
        since: token.since,
        waiting_for,
        reason,
        task: token.task().map(|task| task.id),
        incident: token.incident.as_ref().map(|incident| incident.id),
    }
}

fn awaited_user(context: &Context, root: &Root, key: Key, task: &core::Task) -> String {
    match (&task.assignee, &task.group) {
        (Some(user), _) => match may_do(context, root, key, task, user) {
            Ok(()) => format!("waits for {user}"),
            Err(why) => format!("waits to be released or assigned again: {why}"),
        },
        (None, Some(group)) => format!("waits for someone in the group {group}"),
        (None, None) => "waits for anyone".to_owned(),
    }
}

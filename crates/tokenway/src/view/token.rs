//! Where each token is, and why it waits.

use serde::Serialize;
use tokenway_core::{self as core, Awaits, Context, Root, State, TokenIx, awaited, may_do, words};

use crate::{IncidentId, InstanceId, JobId, TaskId, Timestamp, TokenId};

words! {
    /// What a token waits for.
    #[cfg_attr(feature = "schemars", derive(schemars::JsonSchema))]
    pub enum WaitingFor {
        /// A person, to complete a task.
        User = "user",
        /// Other tokens.
        Join = "join",
        /// A timer, message or signal.
        Event = "event",
        /// A worker.
        Job = "job",
        /// The operator, to retry.
        Incident = "incident",
    }
}

words! {
    /// The kind of an [`Awaited`].
    #[cfg_attr(feature = "schemars", derive(schemars::JsonSchema))]
    pub enum AwaitedKind {
        /// A time.
        Timer = "timer",
        /// A message.
        Message = "message",
        /// A signal.
        Signal = "signal",
        /// A job's result.
        Job = "job",
    }
}

/// Something from outside that would move or interrupt a token.
#[derive(Debug, Clone, PartialEq, Eq, Serialize)]
#[cfg_attr(feature = "schemars", derive(schemars::JsonSchema))]
#[non_exhaustive]
pub struct Awaited {
    /// What it is.
    pub kind: AwaitedKind,
    /// The node that takes it.
    pub node: String,
    /// The message's or signal's name, or the job's type.
    pub name: Option<String>,
    /// The message's key. Not for participants.
    pub key: Option<String>,
    /// When the timer fires, or the job can be taken.
    pub due: Option<Timestamp>,
}

/// A place where an instance waits. A subprocess or call is not listed itself, but in the path of its tokens.
#[derive(Debug, Clone, PartialEq, Eq, Serialize)]
#[cfg_attr(feature = "schemars", derive(schemars::JsonSchema))]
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
    /// The job that it waits for.
    pub job: Option<JobId>,
    /// When its timer fires, its job's lease or backoff ends, or its task is due.
    pub due: Option<Timestamp>,
    /// Its own job or events, then the boundary events and event subprocesses armed on it and around it.
    pub awaits: Vec<Awaited>,
}

/// A subprocess or call around a token.
#[derive(Debug, Clone, PartialEq, Eq, Serialize)]
#[cfg_attr(feature = "schemars", derive(schemars::JsonSchema))]
#[non_exhaustive]
pub struct PathStep {
    /// Its node's id.
    pub node: String,
    /// Which item or pass, if the node has `each` or `repeat`.
    pub index: Option<u32>,
}

pub(crate) fn tokens(context: &Context, root: &Root, top: TokenIx, sees_all: bool) -> Vec<Token> {
    let mut keys = root.subtree(top);
    keys.retain(|&key| root[key].is_innermost());
    keys.into_iter().map(|key| token(context, root, top, key, sees_all)).collect()
}

fn token(context: &Context, root: &Root, top: TokenIx, key: TokenIx, sees_all: bool) -> Token {
    let token = &root[key];
    let definition = &context.catalog[token.definition];
    let node = &definition[token.node];
    let own_job = token.job().map(|_| key);
    let armed = root.lineage(key).flat_map(|(owner, _)| root.triggers(owner));
    let awaits: Vec<Awaited> =
        own_job.into_iter().chain(armed).filter_map(|key| awaited_at(context, root, key, sees_all)).collect();
    let events = &awaits[..if matches!(token.state, State::Awaiting) { root.triggers(key).count() } else { 0 }];
    let due = match &token.state {
        State::Task(task) => task.due,
        State::Job(job) => Some(job.due).filter(|_| job.is_leased || job.failures > 0),
        _ => events.iter().filter_map(|event| event.due).min(),
    };
    let (waiting_for, reason) = match (&token.incident, &token.state) {
        (Some(incident), _) if sees_all => {
            (WaitingFor::Incident, format!("stopped by an incident: {}", incident.message))
        }
        (Some(_), _) => (WaitingFor::Incident, "stopped by an incident, until the operator retries it".to_owned()),
        (None, State::Task(task)) => (WaitingFor::User, awaited_user(context, root, key, task)),
        (None, State::Job(job)) => (WaitingFor::Job, awaited_worker(job, context.now)),
        (None, State::Awaiting) => {
            (WaitingFor::Event, format!("waits {}", events.iter().map(describe).collect::<Vec<_>>().join(", or ")))
        }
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
        job: token.job().map(|job| job.id),
        due,
        awaits,
    }
}

fn awaited_user(context: &Context, root: &Root, key: TokenIx, task: &core::Task) -> String {
    match (&task.assignee, &task.group) {
        (Some(user), _) => match may_do(context, root, key, task, user) {
            Ok(()) => format!("waits for {user}"),
            Err(why) => format!("waits to be released or assigned again: {why}"),
        },
        (None, Some(group)) => format!("waits for someone in the group {group}"),
        (None, None) => "waits for anyone".to_owned(),
    }
}

fn awaited_worker(job: &core::Job, now: Timestamp) -> String {
    let core::Job { kind, due, .. } = job;
    match (job.is_leased, *due > now) {
        (true, true) => format!("waits for the worker that holds the job {kind} until {due}"),
        (true, false) => format!("waits for a worker to take the job {kind}, whose lease has run out"),
        (false, true) => format!("waits until {due} to try the job {kind} again"),
        (false, false) => format!("waits for a worker to take the job {kind}"),
    }
}

fn awaited_at(context: &Context, root: &Root, key: TokenIx, sees_all: bool) -> Option<Awaited> {
    let token = &root[key];
    let (kind, name, key, due) = match (token.job(), token.armed().map(|armed| &armed.awaits)) {
        (Some(job), _) => (AwaitedKind::Job, Some(&job.kind), None, Some(job.due)),
        (_, Some(Awaits::Timer(timer))) => (AwaitedKind::Timer, None, None, Some(timer.due)),
        (_, Some(Awaits::Message(name, key))) => (AwaitedKind::Message, Some(name), Some(key), None),
        (_, Some(Awaits::Signal(name))) => (AwaitedKind::Signal, Some(name), None, None),
        (None, None) => return None,
    };
    Some(Awaited {
        kind,
        node: context.catalog[token.definition][token.node].id.to_string(),
        name: name.map(ToString::to_string),
        key: key.filter(|key| sees_all && !key.is_empty()).map(ToString::to_string),
        due,
    })
}

fn describe(event: &Awaited) -> String {
    let key = event.key.as_ref().map(|key| format!(" with the key {key}")).unwrap_or_default();
    match (event.due, &event.name) {
        (Some(due), _) => format!("until {due}"),
        (None, name) => format!("for the {} {}{key}", event.kind, name.as_deref().unwrap_or_default()),
    }
}

//! Where each token is, and why it waits.

use serde::Serialize;
use tokenway_core::{self as core, Awaits, Context, Root, State, TokenIx, awaited, holder, may_do, words};
use tokenway_model::Join;

use super::readable_name;
use crate::{Error, ErrorCode, IncidentId, InstanceId, JobId, Result, TaskId, Timestamp, TokenId};

words! {
    /// What a token waits for.
    #[cfg_attr(feature = "schemars", derive(schemars::JsonSchema))]
    pub enum WaitingFor {
        /// A person, to complete a task.
        User = "user",
        /// Other tokens.
        Join = "join",
        /// A timer, message, signal, action or condition.
        Event = "event",
        /// A worker.
        Job = "job",
        /// The operator, to retry.
        Incident = "incident",
        /// A compensation handler, which has tokens of its own.
        Compensation = "compensation",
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
        /// A person's action.
        Action = "action",
        /// A condition on variables.
        Condition = "condition",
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
    /// The name of the message, signal or action, or the job's type. A condition as written, but not for participants.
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
    /// Its node's name without values, or else a description for people, such as "Parallel join". Not in JSON.
    #[serde(skip)]
    pub label: String,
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
    /// The same for people, with names in place of ids, and without times: "waits for Anna". Not in JSON.
    #[serde(skip)]
    pub explanation: String,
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

impl Token {
    /// Roughly its memory.
    fn size(&self) -> usize {
        let mut size = size_of::<Self>() + self.node.len() + self.name.len() + self.reason.len();
        size += self.label.len() + self.explanation.len();
        for step in &self.path {
            size += size_of::<PathStep>() + step.node.len();
        }
        for Awaited { node, name, key, .. } in &self.awaits {
            size += size_of::<Awaited>() + node.len() + name.iter().chain(key).map(String::len).sum::<usize>();
        }
        size
    }
}

/// Each token repeats the path and the events around it, so the list can be far larger than its root.
pub(crate) fn tokens(context: &Context, root: &Root, top: TokenIx, sees_all: bool) -> Result<Vec<Token>> {
    let mut tokens = Vec::new();
    let mut bytes = 0;
    for ix in root.subtree(top) {
        let Some((waiting_for, reason)) = why_waiting(context, root, ix, sees_all) else { continue };
        let token = &root[ix];
        let node = &context.catalog[token.definition][token.node];
        let view = Token {
            id: root.token_id(ix),
            instance: root.instance_of(ix).id,
            node: node.id.to_string(),
            name: node.label(),
            label: readable_name(&context.catalog[token.definition], token.node),
            index: token.index,
            path: path(context, root, top, ix),
            since: token.since,
            waiting_for,
            explanation: explanation(context, root, ix, sees_all).unwrap_or_else(|| reason.clone()),
            reason,
            task: token.task().map(|task| task.id),
            incident: token.incident.as_ref().map(|incident| incident.id),
            job: token.job().map(|job| job.id),
            due: due(root, ix),
            awaits: awaits(context, root, ix, sees_all),
        };
        bytes += view.size();
        if bytes > context.limits.instance_bytes {
            let limit = tokenway_script::byte_size(context.limits.instance_bytes);
            let message = format!("the list of tokens would be larger than {limit}, which is the limit");
            return Err(Error::new(ErrorCode::Limit, message));
        }
        tokens.push(view);
    }
    Ok(tokens)
}

/// `None` for what users do not see as a token.
fn why_waiting(context: &Context, root: &Root, ix: TokenIx, sees_all: bool) -> Option<(WaitingFor, String)> {
    let token = &root[ix];
    if let Some(incident) = &token.incident {
        let reason = if sees_all {
            format!("stopped by an incident: {}", incident.message)
        } else {
            "stopped by an incident, until the operator retries it".to_owned()
        };
        return Some((WaitingFor::Incident, reason));
    }
    match &token.state {
        State::Task(task) => Some((WaitingFor::User, awaited_user(context, root, ix, task))),
        State::Job(job) => Some((WaitingFor::Job, awaited_worker(job, context.now))),
        State::Awaiting => Some((WaitingFor::Event, awaited_events(context, root, ix, sees_all))),
        State::Join => {
            let awaited = awaited(&context.catalog[token.definition], root, ix);
            Some((WaitingFor::Join, format!("waits for {awaited}")))
        }
        State::Instance(_) | State::Scope | State::Calling | State::Loop(_) | State::Armed(_) => None,
        State::Compensating { .. } => {
            Some((WaitingFor::Compensation, "waits for completed work to be undone".to_owned()))
        }
        State::Completed(_) | State::Undoing(_) => None,
        // Between commands, only an incident holds a token in these.
        State::Moving | State::Received(_) => None,
    }
}

/// `None` where the reason is fit for people as it is.
fn explanation(context: &Context, root: &Root, ix: TokenIx, sees_all: bool) -> Option<String> {
    let token = &root[ix];
    if token.incident.is_some() {
        return None;
    }
    match &token.state {
        State::Task(task) => {
            let user = holder(context.directory, task)?;
            let name_of = |user: &str| context.directory.display_name(user).unwrap_or_else(|| user.to_owned());
            let name = name_of(user);
            Some(match may_do(context, root, ix, task, user) {
                Ok(()) => match &task.delegate {
                    Some(delegate) => format!("waits for {}, on behalf of {name}", name_of(delegate)),
                    None => format!("waits for {name}"),
                },
                Err(_) => format!("waits to be released or assigned again, since {name} may not do it"),
            })
        }
        State::Job(job) if job.due <= context.now => None,
        State::Job(job) if job.is_leased => Some(format!("waits for the worker that holds the job {}", job.kind)),
        State::Job(job) => Some(format!("waits to try the job {} again", job.kind)),
        State::Awaiting => {
            let mut events = Vec::new();
            for event in root.triggers(ix).filter_map(|trigger| awaited_by(context, &root[trigger], sees_all)) {
                events.push(if event.due.is_some() { "for a timer".to_owned() } else { describe(&event) });
            }
            Some(format!("waits {}", events.join(", or ")))
        }
        State::Join => Some(format!("waits for {}", awaited_branches(context, root, ix))),
        State::Instance(_) | State::Scope | State::Calling | State::Loop(_) | State::Armed(_) => None,
        State::Moving | State::Received(_) => None,
        State::Completed(_) | State::Undoing(_) | State::Compensating { .. } => None,
    }
}

/// The last step of each branch that a join still waits for, if they are few.
fn awaited_branches(context: &Context, root: &Root, ix: TokenIx) -> String {
    const NAMED: usize = 3;
    let definition = &context.catalog[root[ix].definition];
    let join = &definition[root[ix].node];
    if join.kind.join() != Some(Join::Parallel) {
        return "the branches that can still arrive".to_owned();
    }
    let empty = join.incoming.iter().filter(|&&flow| root.waiting_on(root[ix].parent, flow).is_none());
    let mut names = Vec::new();
    for &flow in empty.take(NAMED + 1) {
        names.push(format!("“{}”", readable_name(definition, definition[flow].from)));
    }
    if names.is_empty() || names.len() > NAMED {
        return "the other branches".to_owned();
    }
    let branches = if names.len() == 1 { "branch" } else { "branches" };
    names.dedup();
    format!("the {branches} from {}", names.join(" and "))
}

fn due(root: &Root, ix: TokenIx) -> Option<Timestamp> {
    match &root[ix].state {
        State::Task(task) => task.due,
        State::Job(job) if job.is_leased || job.failures > 0 => Some(job.due),
        State::Job(_) => None,
        State::Awaiting => root.triggers(ix).filter_map(|trigger| timer_due(&root[trigger])).min(),
        State::Instance(_) | State::Scope | State::Calling | State::Loop(_) | State::Armed(_) => None,
        State::Moving | State::Received(_) | State::Join => None,
        State::Completed(_) | State::Undoing(_) | State::Compensating { .. } => None,
    }
}

fn timer_due(trigger: &core::Token) -> Option<Timestamp> {
    match &trigger.armed()?.awaits {
        Awaits::Timer(timer) => Some(timer.due),
        Awaits::Message(..) | Awaits::Signal(_) | Awaits::Action | Awaits::Condition { .. } => None,
    }
}

fn path(context: &Context, root: &Root, top: TokenIx, ix: TokenIx) -> Vec<PathStep> {
    let mut path = Vec::new();
    for (ancestor, token) in root.lineage(ix).skip(1) {
        if ancestor == top {
            break;
        }
        if token.is_path_step() {
            let node = &context.catalog[token.definition][token.node];
            path.push(PathStep { node: node.id.to_string(), index: token.index });
        }
    }
    path.reverse();
    path
}

fn awaits(context: &Context, root: &Root, ix: TokenIx, sees_all: bool) -> Vec<Awaited> {
    let mut awaits = Vec::new();
    let token = &root[ix];
    if let Some(job) = token.job() {
        awaits.push(Awaited {
            kind: AwaitedKind::Job,
            node: context.catalog[token.definition][token.node].id.to_string(),
            name: Some(job.kind.to_string()),
            key: None,
            due: Some(job.due),
        });
    }
    for (owner, _) in root.lineage(ix) {
        for trigger in root.triggers(owner) {
            awaits.extend(awaited_by(context, &root[trigger], sees_all));
        }
    }
    awaits
}

fn awaited_user(context: &Context, root: &Root, ix: TokenIx, task: &core::Task) -> String {
    match (holder(context.directory, task), &task.group) {
        (Some(user), _) => match may_do(context, root, ix, task, user) {
            Ok(()) => match &task.delegate {
                Some(delegate) => format!("waits for {delegate}, on behalf of {user}"),
                None => format!("waits for {user}"),
            },
            Err(why) => format!("waits to be released or assigned again: {why}"),
        },
        (None, Some(group)) => format!("waits for someone in the group {group}"),
        (None, None) => format!("waits for {}", task.offer.as_ref().map_or("anyone".to_owned(), |it| it.describe())),
    }
}

fn awaited_events(context: &Context, root: &Root, ix: TokenIx, sees_all: bool) -> String {
    let mut events = Vec::new();
    for trigger in root.triggers(ix) {
        if let Some(event) = awaited_by(context, &root[trigger], sees_all) {
            events.push(describe(&event));
        }
    }
    format!("waits {}", events.join(", or "))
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

fn awaited_by(context: &Context, trigger: &core::Token, sees_all: bool) -> Option<Awaited> {
    let condition = context.catalog[trigger.definition][trigger.node].condition();
    // It may hold a threshold that participants must not know.
    let condition = condition.filter(|_| sees_all).map(|condition| condition.source().trim().into());
    let (kind, name, key) = match &trigger.armed()?.awaits {
        Awaits::Timer(_) => (AwaitedKind::Timer, None, None),
        Awaits::Message(name, key) if sees_all && !key.is_empty() => (AwaitedKind::Message, Some(name), Some(key)),
        Awaits::Message(name, _) => (AwaitedKind::Message, Some(name), None),
        Awaits::Signal(name) => (AwaitedKind::Signal, Some(name), None),
        Awaits::Action => (AwaitedKind::Action, context.catalog[trigger.definition][trigger.node].action(), None),
        Awaits::Condition { .. } => (AwaitedKind::Condition, condition.as_ref(), None),
    };
    Some(Awaited {
        kind,
        node: context.catalog[trigger.definition][trigger.node].id.to_string(),
        name: name.map(ToString::to_string),
        key: key.map(ToString::to_string),
        due: timer_due(trigger),
    })
}

fn describe(event: &Awaited) -> String {
    let key = event.key.as_ref().map(|key| format!(" with the key {key}")).unwrap_or_default();
    match (event.due, &event.name) {
        (Some(due), _) => format!("until {due}"),
        (None, None) => format!("for a {}", event.kind),
        (None, Some(name)) => format!("for the {} {name}{key}", event.kind),
    }
}

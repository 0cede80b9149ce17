//! Tokens. They form a tree: an instance holds tokens, and a token at a subprocess, call or loop holds more.

use serde::{Deserialize, Serialize};
use tokenway_model::{Definition, FlowIx, NodeIx, Scope};
use tokenway_script::{Name, Timestamp};

use crate::state::{Instance, Loop, Record, Standing};
use crate::{Armed, DefIx, IncidentId, Job, State, Task, Topic, Variables, Wait, words};

/// A token's number within its root. Numbers rise, and are never used twice.
pub type TokenIx = u64;

/// The parent of the root instance.
pub(crate) const NO_PARENT: TokenIx = 0;
/// The root instance.
pub(crate) const ROOT_INSTANCE: TokenIx = 1;

#[derive(Debug, Clone)]
pub struct Token {
    pub parent: TokenIx,
    /// The nearest instance around it; an instance's own key.
    pub instance: TokenIx,
    pub definition: DefIx,
    /// Means nothing for an instance.
    pub node: NodeIx,
    /// The flow that it came by, until it has entered the node.
    pub via: Option<FlowIx>,
    /// Which item or pass of a loop this is.
    pub index: Option<u32>,
    pub since: Timestamp,
    pub state: State,
    pub incident: Option<Box<Incident>>,
    pub variables: Variables,
    /// How many tokens it holds directly.
    pub(crate) held: u32,
    /// How many triggers are armed on it.
    pub(crate) armed: u32,
    /// Its share of the root's size, without the tokens that it holds.
    pub(crate) size: usize,
}

words! {
    /// What stopped a token.
    #[cfg_attr(feature = "schemars", derive(schemars::JsonSchema))]
    pub enum IncidentKind {
        /// A script or expression failed.
        Script = "script",
        /// No flow could be taken.
        NoFlow = "no_flow",
        /// An error was thrown that nothing catches.
        Error = "error",
        /// A task has nobody to go to.
        Role = "role",
        /// A called process is missing, or refuses its input.
        Call = "call",
        /// A job is out of retries.
        Job = "job",
        /// A message, signal or job brought a value for a role, or for a name that is not declared.
        Values = "values",
        /// A token waits for what can never come.
        Deadlock = "deadlock",
        /// A stated limit was passed.
        Limit = "limit",
        /// The instance's stored state cannot be read, so it stands still as a whole. It names no node.
        Unreadable = "unreadable",
        /// A decision is missing, refuses its input, or has matching rules that its hit policy forbids.
        Decision = "decision",
    }
}

#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct Incident {
    pub id: IncidentId,
    pub kind: IncidentKind,
    pub message: String,
    pub(crate) resume: Step,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub(crate) input_times: Option<InputTimes>,
}

/// When each `input` of an activity was last evaluated. One that a retry gave directly is not listed.
///
/// Only work that has failed has these. Without them, all were evaluated when the token began to wait.
pub(crate) type InputTimes = Box<[(Name, Timestamp)]>;

/// The steps of a token's life at a node. Each either succeeds or changes nothing, so a retry resumes there.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub(crate) enum Step {
    /// Arrives: waits if the node is a join, and arms its boundary events.
    Enter,
    /// Starts the items or passes of a loop.
    Open,
    /// Makes the local variables of one run.
    Begin,
    /// Does what the node is for.
    Work,
    /// Takes in the values of a message, signal or job.
    Receive,
    /// Writes `output` and the collected result.
    Finish,
    /// Decides whether its loop goes on.
    Decide,
    /// Writes what a loop collected.
    Close,
    /// At a start node, arms the scope's event subprocesses.
    Arm,
    /// Takes the outgoing flows.
    Leave,
    /// A trigger tests its condition.
    Test,
    /// A record goes on with being undone.
    Undo,
}

impl Token {
    pub(crate) fn new(parent: TokenIx, instance: TokenIx, definition: DefIx, node: NodeIx, since: Timestamp) -> Self {
        Self {
            parent,
            instance,
            definition,
            node,
            via: None,
            index: None,
            since,
            state: State::Moving,
            incident: None,
            variables: Vec::new(),
            held: 0,
            armed: 0,
            size: 0,
        }
    }

    pub fn as_instance(&self) -> Option<&Instance> {
        let State::Instance(instance) = &self.state else { return None };
        Some(instance)
    }

    pub(crate) fn as_loop(&self) -> Option<&Loop> {
        let State::Loop(state) = &self.state else { return None };
        Some(state)
    }

    pub fn task(&self) -> Option<&Task> {
        let State::Task(task) = &self.state else { return None };
        Some(task)
    }

    pub fn job(&self) -> Option<&Job> {
        let State::Job(job) = &self.state else { return None };
        Some(job)
    }

    pub fn armed(&self) -> Option<&Armed> {
        let State::Armed(armed) = &self.state else { return None };
        Some(armed)
    }

    /// Also while it is being undone.
    pub(crate) fn as_record(&self) -> Option<&Record> {
        let (State::Completed(record) | State::Undoing(record)) = &self.state else { return None };
        Some(record)
    }

    /// The step at which an incident has stopped it.
    pub(crate) fn stopped_at(&self) -> Option<Step> {
        self.incident.as_ref().map(|incident| incident.resume)
    }

    /// The node that it is at. An instance is at none.
    pub(crate) fn at_node(&self) -> Option<NodeIx> {
        if self.as_instance().is_some() { None } else { Some(self.node) }
    }

    /// The process or subprocess whose nodes run inside it.
    pub(crate) fn scope<'a>(&self, definition: &'a Definition) -> Option<&'a Scope> {
        match self.state.standing() {
            Standing::Scope => Some(definition.scope(self.at_node())),
            Standing::Loop | Standing::Caller | Standing::Trigger | Standing::Joining | Standing::Working => None,
            Standing::Record | Standing::Undoing | Standing::Compensating => None,
        }
    }

    /// Its boundary events. Those of a loop belong to the loop's token, and not to each item's.
    pub(crate) fn boundaries<'a>(&self, definition: &'a Definition) -> &'a [NodeIx] {
        match self.at_node() {
            Some(node) if self.index.is_none() && self.as_record().is_none() => &definition[node].activity.boundaries,
            Some(_) | None => &[],
        }
    }

    /// Whether users see it as a token, and not as the place where other tokens are.
    #[inline]
    pub fn is_innermost(&self) -> bool {
        match self.state.standing() {
            Standing::Joining | Standing::Working | Standing::Compensating => true,
            Standing::Record | Standing::Undoing => self.incident.is_some(),
            Standing::Scope | Standing::Loop | Standing::Caller | Standing::Trigger => self.incident.is_some(),
        }
    }

    /// Whether it is a subprocess or call that users see in the path of the tokens inside it.
    pub fn is_path_step(&self) -> bool {
        match self.state.standing() {
            Standing::Scope | Standing::Caller => self.at_node().is_some(),
            Standing::Undoing => self.as_record().is_some_and(|record| record.is_inside),
            Standing::Loop | Standing::Trigger | Standing::Joining | Standing::Working => false,
            Standing::Record | Standing::Compensating => false,
        }
    }

    /// Whether it can go on without help from another token of its instance. A called instance answers for itself.
    #[inline]
    pub(crate) fn can_advance(&self) -> bool {
        match self.state.standing() {
            Standing::Working | Standing::Caller => true,
            Standing::Joining | Standing::Trigger | Standing::Record => false,
            Standing::Scope | Standing::Loop | Standing::Undoing | Standing::Compensating => self.incident.is_some(),
        }
    }

    /// How the outside world finds it, if it waits for the outside world.
    #[inline]
    pub(crate) fn wait(&self) -> Option<Wait> {
        match &self.incident {
            Some(incident) => Some(Wait { id: incident.id.into(), topic: Topic::Incident, due: 0, open: true }),
            None => self.state.wait(self.since),
        }
    }
}

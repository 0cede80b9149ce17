//! What callers ask for.

mod outside;

use std::path::PathBuf;

pub use outside::{FailJob, FinishJob, Message, Signal, TakeJobs};

use crate::{IncidentId, InstanceId, Status, TaskId, Value, Values};

macro_rules! takes_values {
    ($($request:ident),+) => {$(
        impl $request {
            /// Gives one value.
            pub fn set(mut self, name: impl Into<String>, value: impl Into<Value>) -> Self {
                self.values.insert(name.into(), value.into());
                self
            }

            /// Gives several values.
            pub fn values<N: Into<String>, V: Into<Value>>(self, values: impl IntoIterator<Item = (N, V)>) -> Self {
                values.into_iter().fold(self, |request, (name, value)| request.set(name, value))
            }
        }
    )+};
}

takes_values!(Start, Complete, Retry, SetVariables, Message, Signal, FinishJob);

/// A request to start an instance. Its values go through the start's form; without a form, the operator
/// may set any declared variable.
#[derive(Debug, Clone)]
#[must_use]
pub struct Start {
    pub(crate) process: String,
    pub(crate) values: Values,
    pub(crate) key: Option<String>,
    pub(crate) seed: Option<u64>,
}

impl Start {
    /// Starts the latest version of the process with this key.
    pub fn new(process: impl Into<String>) -> Self {
        Self { process: process.into(), values: Values::new(), key: None, seed: None }
    }

    /// Gives it a business key, such as an order number. One running instance of a process holds a key at a time.
    pub fn key(self, key: impl Into<String>) -> Self {
        Self { key: Some(key.into()), ..self }
    }

    /// Makes its random numbers repeatable. For the operator only.
    pub fn seed(self, seed: u64) -> Self {
        Self { seed: Some(seed), ..self }
    }
}

/// A request to complete a user task, with the values of its form.
#[derive(Debug, Clone)]
#[must_use]
pub struct Complete {
    pub(crate) task: TaskId,
    pub(crate) values: Values,
    pub(crate) dry_run: bool,
}

impl Complete {
    /// Completes this task.
    pub fn new(task: TaskId) -> Self {
        Self { task, values: Values::new(), dry_run: false }
    }

    /// Only refuses what a real run would. It changes nothing, and does not use up a request id.
    pub fn dry_run(self, dry_run: bool) -> Self {
        Self { dry_run, ..self }
    }
}

/// A request to resume a stopped token, first setting variables as that token sees them.
#[derive(Debug, Clone)]
#[must_use]
pub struct Retry {
    pub(crate) incident: IncidentId,
    pub(crate) values: Values,
}

impl Retry {
    /// Retries the step that raised this incident.
    pub fn new(incident: IncidentId) -> Self {
        Self { incident, values: Values::new() }
    }
}

/// A request to set top-level variables of a running instance.
#[derive(Debug, Clone)]
#[must_use]
pub struct SetVariables {
    pub(crate) instance: InstanceId,
    pub(crate) values: Values,
}

impl SetVariables {
    /// Sets variables of this instance.
    pub fn new(instance: InstanceId) -> Self {
        Self { instance, values: Values::new() }
    }
}

/// Process files to deploy together: all of them or none.
#[derive(Debug, Clone, Default)]
#[must_use]
pub struct Deploy {
    pub(crate) inputs: Vec<Input>,
    pub(crate) strict: bool,
}

#[derive(Debug, Clone)]
pub(crate) enum Input {
    File(PathBuf),
    Text { name: String, content: Vec<u8> },
}

impl Deploy {
    /// No files yet.
    pub fn new() -> Self {
        Self::default()
    }

    /// Adds a file, and for each of its calls `<key>.yaml` beside it, if that exists.
    pub fn file(mut self, path: impl Into<PathBuf>) -> Self {
        self.inputs.push(Input::File(path.into()));
        self
    }

    /// Refuses a process that is not shown to be sound. Otherwise such findings are warnings.
    pub fn strict(self, strict: bool) -> Self {
        Self { strict, ..self }
    }

    /// Adds a file's content. Diagnostics call it by this name.
    pub fn text(mut self, name: impl Into<String>, content: impl Into<Vec<u8>>) -> Self {
        self.inputs.push(Input::Text { name: name.into(), content: content.into() });
        self
    }
}

macro_rules! pages {
    ($query:ident, $cursor:ty) => {
        impl $query {
            /// Gives at most this many. Without it, all are given.
            pub fn limit(self, limit: usize) -> Self {
                Self { limit: Some(limit), ..self }
            }

            /// Continues after the last one of the page before.
            pub fn after(self, last: $cursor) -> Self {
                Self { after: Some(last), ..self }
            }
        }
    };
}

pages!(TaskQuery, TaskId);
pages!(InstanceQuery, InstanceId);
pages!(HistoryQuery, u64);
pages!(IncidentQuery, IncidentId);

/// Which open incidents to list.
#[derive(Debug, Clone, Default)]
#[must_use]
pub struct IncidentQuery {
    pub(crate) limit: Option<usize>,
    pub(crate) after: Option<IncidentId>,
}

impl IncidentQuery {
    /// Those of all instances.
    pub fn new() -> Self {
        Self::default()
    }
}

/// Which open tasks to list.
#[derive(Debug, Clone, Default)]
#[must_use]
pub struct TaskQuery {
    pub(crate) instance: Option<InstanceId>,
    pub(crate) limit: Option<usize>,
    pub(crate) after: Option<TaskId>,
}

impl TaskQuery {
    /// All that the caller may do; for the operator, all.
    pub fn new() -> Self {
        Self::default()
    }

    /// Only those of this instance and its children.
    pub fn instance(self, instance: InstanceId) -> Self {
        Self { instance: Some(instance), ..self }
    }
}

/// Which instances to list.
#[derive(Debug, Clone, Default)]
#[must_use]
pub struct InstanceQuery {
    pub(crate) process: Option<String>,
    pub(crate) status: Option<Status>,
    pub(crate) key: Option<String>,
    pub(crate) limit: Option<usize>,
    pub(crate) after: Option<InstanceId>,
    pub(crate) newest_first: bool,
}

impl InstanceQuery {
    /// For the operator all, children of calls included; for a user, those that they started or did a task in.
    pub fn new() -> Self {
        Self::default()
    }

    /// Only those of this process.
    pub fn process(self, process: impl Into<String>) -> Self {
        Self { process: Some(process.into()), ..self }
    }

    /// Only those with this status.
    pub fn status(self, status: Status) -> Self {
        Self { status: Some(status), ..self }
    }

    /// Only those with this business key.
    pub fn key(self, key: impl Into<String>) -> Self {
        Self { key: Some(key.into()), ..self }
    }

    /// Lists the newest first, and not the oldest.
    pub fn newest_first(self) -> Self {
        Self { newest_first: true, ..self }
    }
}

/// Which part of an instance's history to list. An [`InstanceId`] converts to a query for all of it.
#[derive(Debug, Clone)]
#[must_use]
pub struct HistoryQuery {
    pub(crate) instance: InstanceId,
    pub(crate) limit: Option<usize>,
    pub(crate) after: Option<u64>,
}

impl HistoryQuery {
    /// The history of this instance and its children. Pages follow [`Event::sequence`](crate::Event::sequence).
    pub fn new(instance: InstanceId) -> Self {
        Self { instance, limit: None, after: None }
    }
}

impl From<InstanceId> for HistoryQuery {
    fn from(instance: InstanceId) -> Self {
        Self::new(instance)
    }
}

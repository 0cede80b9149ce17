//! What callers ask for. As JSON, each request is what the HTTP API takes, and its field comments describe that.

mod absence;
#[cfg(feature = "decisions")]
mod decide;
mod feed;
pub(crate) mod fields;
mod given;
mod outside;
mod query;
mod repair;

use std::path::PathBuf;

pub use absence::NewAbsence;
#[cfg(feature = "decisions")]
pub use decide::Decide;
pub use feed::{Cursor, EventQuery};
use given::GivenValues;
pub use outside::{ExtendJob, FailJob, FinishJob, Message, Signal, TakeJobs};
pub use query::{HistoryQuery, IncidentQuery, InstanceQuery, StatsQuery, TaskOrder, TaskQuery};
pub use repair::{Migrate, Move};
use serde::{Deserialize, Serialize};

use crate::{IncidentId, InstanceId, IntoValue, Result, TaskId};

macro_rules! takes_values {
    ($($request:ident),+) => {$(
        impl $request {
            /// Gives one value: text, a number, a boolean, a list, a [`Value`](crate::Value) or a `serde_json::Value`.
            ///
            /// An `f64` is taken by its shortest decimal form. If a decimal cannot hold that, as with NaN or `1e300`,
            /// the request is refused when it is run.
            pub fn set(mut self, name: impl Into<String>, value: impl IntoValue) -> Self {
                self.values.insert(name.into(), value);
                self
            }

            /// Gives each field of a struct, or each entry of a map, as a value. [`values`](crate::values) says how they
            /// are converted, and what is refused.
            pub fn data<T: Serialize + ?Sized>(self, data: &T) -> Result<Self> {
                Ok(self.values(crate::values(data)?))
            }

            /// Gives several values.
            pub fn values<N: Into<String>, V: IntoValue>(mut self, values: impl IntoIterator<Item = (N, V)>) -> Self {
                for (name, value) in values {
                    self.values.insert(name.into(), value);
                }
                self
            }
        }
    )+};
}

takes_values!(Act, Start, Complete, Retry, SetVariables, Message, Signal, FinishJob);
#[cfg(feature = "decisions")]
takes_values!(Decide);

macro_rules! takes_a_reason {
    ($($request:ident),+) => {$(
        impl $request {
            /// Says why, in up to 1,000 characters. It is kept in the history, where participants see it too.
            pub fn reason(self, reason: impl Into<String>) -> Self {
                Self { reason: Some(reason.into()), ..self }
            }
        }
    )+};
}

takes_a_reason!(Cancel, Retry, RetryAll, SetVariables);

/// A request to start an instance. Its values go through the start's form; without a form, the operator
/// may set any declared variable.
#[derive(Debug, Clone, Serialize, Deserialize)]
#[cfg_attr(feature = "schemars", derive(schemars::JsonSchema))]
#[serde(deny_unknown_fields)]
#[must_use]
pub struct Start {
    /// The process's key.
    pub(crate) process: String,
    /// The start form's values, by field. Without a form, the operator may set any declared variable.
    #[serde(default, deserialize_with = "fields::values")]
    pub(crate) values: GivenValues,
    /// A business key. One running instance of a process holds it at a time.
    pub(crate) key: Option<String>,
    /// Makes its random numbers repeatable. For the operator or an admin.
    pub(crate) seed: Option<u64>,
}

impl Start {
    /// Starts the latest version of the process with this key.
    pub fn new(process: impl Into<String>) -> Self {
        Self { process: process.into(), values: GivenValues::default(), key: None, seed: None }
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
#[derive(Debug, Clone, Serialize, Deserialize)]
#[cfg_attr(feature = "schemars", derive(schemars::JsonSchema))]
#[serde(deny_unknown_fields)]
#[must_use]
pub struct Complete {
    /// The task's id.
    pub(crate) task: TaskId,
    /// The form's values, by field.
    #[serde(default, deserialize_with = "fields::values")]
    pub(crate) values: GivenValues,
    /// Refuses what a real run would, but changes nothing.
    #[serde(default, deserialize_with = "fields::or_default")]
    pub(crate) dry_run: bool,
}

impl Complete {
    /// Completes this task.
    pub fn new(task: TaskId) -> Self {
        Self { task, values: GivenValues::default(), dry_run: false }
    }

    /// Only refuses what a real run would. It changes nothing, and does not use up a request id.
    pub fn dry_run(self, dry_run: bool) -> Self {
        Self { dry_run, ..self }
    }
}

/// A request to fire an action, with the values of its form.
#[derive(Debug, Clone, Serialize, Deserialize)]
#[cfg_attr(feature = "schemars", derive(schemars::JsonSchema))]
#[serde(deny_unknown_fields)]
#[must_use]
pub struct Act {
    /// The instance's id.
    pub(crate) instance: InstanceId,
    /// The id of the action's event.
    pub(crate) node: String,
    /// The form's values, by field.
    #[serde(default, deserialize_with = "fields::values")]
    pub(crate) values: GivenValues,
}

impl Act {
    /// Fires the action at this node, in the instance or in one that it has called.
    pub fn new(instance: InstanceId, node: impl Into<String>) -> Self {
        Self { instance, node: node.into(), values: GivenValues::default() }
    }
}

/// A request to cancel an instance, with all that it called.
#[derive(Debug, Clone, Serialize, Deserialize)]
#[cfg_attr(feature = "schemars", derive(schemars::JsonSchema))]
#[serde(deny_unknown_fields)]
#[must_use]
pub struct Cancel {
    /// The instance's id.
    pub(crate) instance: InstanceId,
    /// Ends it even if its stored state cannot be read. Its variables are then lost.
    #[serde(default)]
    pub(crate) force: bool,
    /// Why, for the history, where participants see it too. Up to 1,000 characters.
    pub(crate) reason: Option<String>,
}

impl Cancel {
    /// Cancels this instance.
    pub fn new(instance: InstanceId) -> Self {
        Self { instance, force: false, reason: None }
    }

    /// Ends it even if its stored state cannot be read. Its variables are then lost, but its history stays.
    pub fn force(self, force: bool) -> Self {
        Self { force, ..self }
    }
}

/// A request to resume a stopped token, first setting variables as that token sees them.
#[derive(Debug, Clone, Serialize, Deserialize)]
#[cfg_attr(feature = "schemars", derive(schemars::JsonSchema))]
#[serde(deny_unknown_fields)]
#[must_use]
pub struct Retry {
    /// The incident's id.
    pub(crate) incident: IncidentId,
    /// Variables to set first, by name.
    #[serde(default, deserialize_with = "fields::values")]
    pub(crate) values: GivenValues,
    /// Why, for the history, where participants see it too. Up to 1,000 characters.
    pub(crate) reason: Option<String>,
}

impl Retry {
    /// Retries the step that raised this incident.
    pub fn new(incident: IncidentId) -> Self {
        Self { incident, values: GivenValues::default(), reason: None }
    }
}

/// A request to retry every incident that is open now, or those of one process or node.
#[derive(Debug, Clone, Default, Serialize, Deserialize)]
#[cfg_attr(feature = "schemars", derive(schemars::JsonSchema))]
#[serde(deny_unknown_fields)]
#[must_use]
pub struct RetryAll {
    /// Only those of this process.
    pub(crate) process: Option<String>,
    /// Only those at the node with this id.
    pub(crate) node: Option<String>,
    /// Why, for the history, where participants see it too. Up to 1,000 characters.
    pub(crate) reason: Option<String>,
}

impl RetryAll {
    /// Those of all instances.
    pub fn new() -> Self {
        Self::default()
    }

    /// Only those of this process. An incident in a called process belongs to that one.
    pub fn process(self, process: impl Into<String>) -> Self {
        Self { process: Some(process.into()), ..self }
    }

    /// Only those at the node with this id.
    pub fn node(self, node: impl Into<String>) -> Self {
        Self { node: Some(node.into()), ..self }
    }
}

/// A request to set top-level variables of a running instance.
#[derive(Debug, Clone, Serialize, Deserialize)]
#[cfg_attr(feature = "schemars", derive(schemars::JsonSchema))]
#[serde(deny_unknown_fields)]
#[must_use]
pub struct SetVariables {
    /// The instance's id.
    pub(crate) instance: InstanceId,
    /// The new values, by name. Other variables stay as they are.
    #[serde(default, deserialize_with = "fields::values")]
    pub(crate) values: GivenValues,
    /// Also works out again the open tasks, the message keys, and the inputs of jobs not yet taken.
    #[serde(default, deserialize_with = "fields::or_default")]
    pub(crate) refresh: bool,
    /// Why, for the history, where participants see it too. Up to 1,000 characters.
    pub(crate) reason: Option<String>,
}

impl SetVariables {
    /// Sets variables of this instance.
    pub fn new(instance: InstanceId) -> Self {
        Self { instance, values: GivenValues::default(), refresh: false, reason: None }
    }

    /// Also works out again what waits in the instance: the texts, limits and holders of tasks, the keys of messages,
    /// and the inputs of jobs not yet taken. If any of that fails, nothing is set.
    pub fn refresh(self, refresh: bool) -> Self {
        Self { refresh, ..self }
    }
}

/// Files of processes and decisions, to deploy together: all of them or none.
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

/// What diagnostics call text that came from no file.
pub(crate) const TEXT_NAME: &str = "<text>";

impl Input {
    /// Text that is already decoded. XML may still declare the encoding of the file that it once was, and a byte order
    /// mark overrules that.
    pub fn text(name: &str, text: &str) -> Self {
        let mark = if text.trim_start().starts_with("<?xml") { "\u{feff}" } else { "" };
        Self::Text { name: name.to_owned(), content: [mark, text].concat().into_bytes() }
    }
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

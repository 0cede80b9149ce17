//! What workers and other systems ask for.

use std::time::Duration;

use serde::{Deserialize, Deserializer, Serialize};

use super::{GivenValues, fields};
use crate::{InstanceId, LeaseId};

/// A message, for one receiver.
#[derive(Debug, Clone, Serialize, Deserialize)]
#[cfg_attr(feature = "schemars", derive(schemars::JsonSchema))]
#[serde(deny_unknown_fields)]
#[must_use]
pub struct Message {
    /// The message's name.
    pub(crate) name: String,
    /// The receiver's key. Keys compare as text.
    #[serde(default, deserialize_with = "fields::or_default")]
    pub(crate) key: String,
    /// How long it waits for a receiver. One hour by default.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    #[serde(serialize_with = "fields::write_optional_period", deserialize_with = "fields::optional_period")]
    #[cfg_attr(feature = "schemars", schemars(with = "crate::Period"))]
    pub(crate) ttl: Option<Duration>,
    /// What it carries, by name.
    #[serde(default, deserialize_with = "fields::values")]
    pub(crate) values: GivenValues,
}

impl Message {
    /// A message with this name and no key.
    pub fn new(name: impl Into<String>) -> Self {
        Self { name: name.into(), key: String::new(), ttl: None, values: GivenValues::default() }
    }

    /// Sends it to a receiver with this key. Keys compare as text.
    pub fn key(self, key: impl Into<String>) -> Self {
        Self { key: key.into(), ..self }
    }

    /// How long it waits for a receiver. One hour by default.
    pub fn ttl(self, ttl: Duration) -> Self {
        Self { ttl: Some(ttl), ..self }
    }
}

/// A signal, for all that wait for it.
#[derive(Debug, Clone, Serialize, Deserialize)]
#[cfg_attr(feature = "schemars", derive(schemars::JsonSchema))]
#[serde(deny_unknown_fields)]
#[must_use]
pub struct Signal {
    /// The signal's name.
    pub(crate) name: String,
    /// What it carries, by name.
    #[serde(default, deserialize_with = "fields::values")]
    pub(crate) values: GivenValues,
}

impl Signal {
    /// A signal with this name.
    pub fn new(name: impl Into<String>) -> Self {
        Self { name: name.into(), values: GivenValues::default() }
    }
}

/// Which jobs a worker wants.
#[derive(Debug, Clone, Serialize, Deserialize)]
#[cfg_attr(feature = "schemars", derive(schemars::JsonSchema))]
#[serde(deny_unknown_fields)]
#[must_use]
pub struct TakeJobs {
    /// The `job` of a service task. It may also be sent as `type`.
    #[serde(alias = "type")]
    pub(crate) job: String,
    /// How long no other worker gets them. Five minutes by default.
    #[serde(default = "default_lease", serialize_with = "fields::write_period", deserialize_with = "lease")]
    #[cfg_attr(feature = "schemars", schemars(with = "crate::Period"))]
    pub(crate) lease: Duration,
    /// The most to take. One by default.
    #[serde(default = "default_max", deserialize_with = "max")]
    pub(crate) max: usize,
    /// Only those of this instance and its children.
    pub(crate) instance: Option<InstanceId>,
    /// If none is due, how long to wait for one.
    #[serde(default, serialize_with = "fields::write_period", deserialize_with = "wait")]
    #[cfg_attr(feature = "schemars", schemars(with = "crate::Period"))]
    pub(crate) wait: Duration,
}

fn default_lease() -> Duration {
    Duration::from_secs(300)
}

fn default_max() -> usize {
    1
}

fn lease<'de, D: Deserializer<'de>>(deserializer: D) -> Result<Duration, D::Error> {
    Ok(fields::optional_period(deserializer)?.unwrap_or_else(default_lease))
}

fn max<'de, D: Deserializer<'de>>(deserializer: D) -> Result<usize, D::Error> {
    Ok(Option::deserialize(deserializer)?.unwrap_or_else(default_max))
}

fn wait<'de, D: Deserializer<'de>>(deserializer: D) -> Result<Duration, D::Error> {
    Ok(fields::optional_period(deserializer)?.unwrap_or_default())
}

impl TakeJobs {
    /// One job of this type, for five minutes.
    pub fn new(job: impl Into<String>) -> Self {
        Self { job: job.into(), lease: default_lease(), max: default_max(), instance: None, wait: Duration::ZERO }
    }

    /// How long no other worker gets them.
    pub fn lease(self, lease: Duration) -> Self {
        Self { lease, ..self }
    }

    /// Takes up to this many.
    pub fn max(self, max: usize) -> Self {
        Self { max, ..self }
    }

    /// Only those of this instance and its children.
    pub fn instance(self, instance: InstanceId) -> Self {
        Self { instance: Some(instance), ..self }
    }

    /// If none is due, waits up to this long for one.
    pub fn wait(self, wait: Duration) -> Self {
        Self { wait, ..self }
    }
}

/// A request to finish a job, with its results.
#[derive(Debug, Clone, Serialize, Deserialize)]
#[cfg_attr(feature = "schemars", derive(schemars::JsonSchema))]
#[serde(deny_unknown_fields)]
#[must_use]
pub struct FinishJob {
    /// The lease that came with the job.
    pub(crate) lease: LeaseId,
    /// The job's results, by name.
    #[serde(default, deserialize_with = "fields::values")]
    pub(crate) values: GivenValues,
}

impl FinishJob {
    /// Finishes the job under this lease.
    pub fn new(lease: LeaseId) -> Self {
        Self { lease, values: GivenValues::default() }
    }
}

/// A request to renew a lease.
#[derive(Debug, Clone, Serialize, Deserialize)]
#[cfg_attr(feature = "schemars", derive(schemars::JsonSchema))]
#[serde(deny_unknown_fields)]
#[must_use]
pub struct ExtendJob {
    /// The lease that came with the job.
    pub(crate) id: LeaseId,
    /// How long from now no other worker gets it. Five minutes by default.
    #[serde(default = "default_lease", serialize_with = "fields::write_period", deserialize_with = "lease")]
    #[cfg_attr(feature = "schemars", schemars(with = "crate::Period"))]
    pub(crate) lease: Duration,
}

impl ExtendJob {
    /// Renews this lease, for five minutes from now.
    pub fn new(lease: LeaseId) -> Self {
        Self { id: lease, lease: default_lease() }
    }

    /// How long from now no other worker gets the job.
    pub fn lease(self, lease: Duration) -> Self {
        Self { lease, ..self }
    }
}

/// A request to give a job up.
#[derive(Debug, Clone, Serialize, Deserialize)]
#[cfg_attr(feature = "schemars", derive(schemars::JsonSchema))]
#[serde(deny_unknown_fields)]
#[must_use]
pub struct FailJob {
    /// The lease that came with the job.
    pub(crate) lease: LeaseId,
    /// An error code for the process to catch. Without one, the job is tried again.
    pub(crate) error: Option<String>,
    /// What went wrong, for the history and any incident.
    pub(crate) message: Option<String>,
}

impl FailJob {
    /// Fails the job under this lease, so that it is tried again.
    pub fn new(lease: LeaseId) -> Self {
        Self { lease, error: None, message: None }
    }

    /// Throws an error with this code instead, for the process to catch.
    pub fn error(self, code: impl Into<String>) -> Self {
        Self { error: Some(code.into()), ..self }
    }

    /// Says why, for the history and any incident.
    pub fn message(self, message: impl Into<String>) -> Self {
        Self { message: Some(message.into()), ..self }
    }
}

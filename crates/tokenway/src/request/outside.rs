//! What workers and other systems ask for.

use std::time::Duration;

use crate::{InstanceId, LeaseId, Values};

/// A message, for one receiver.
#[derive(Debug, Clone)]
#[must_use]
pub struct Message {
    pub(crate) name: String,
    pub(crate) key: String,
    pub(crate) ttl: Option<Duration>,
    pub(crate) values: Values,
}

impl Message {
    /// A message with this name and no key.
    pub fn new(name: impl Into<String>) -> Self {
        Self { name: name.into(), key: String::new(), ttl: None, values: Values::new() }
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
#[derive(Debug, Clone)]
#[must_use]
pub struct Signal {
    pub(crate) name: String,
    pub(crate) values: Values,
}

impl Signal {
    /// A signal with this name.
    pub fn new(name: impl Into<String>) -> Self {
        Self { name: name.into(), values: Values::new() }
    }
}

/// Which jobs a worker wants.
#[derive(Debug, Clone)]
#[must_use]
pub struct TakeJobs {
    pub(crate) job: String,
    pub(crate) lease: Duration,
    pub(crate) max: usize,
    pub(crate) instance: Option<InstanceId>,
    pub(crate) wait: Duration,
}

impl TakeJobs {
    /// One job of this type, for five minutes.
    pub fn new(job: impl Into<String>) -> Self {
        Self { job: job.into(), lease: Duration::from_secs(300), max: 1, instance: None, wait: Duration::ZERO }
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
#[derive(Debug, Clone)]
#[must_use]
pub struct FinishJob {
    pub(crate) lease: LeaseId,
    pub(crate) values: Values,
}

impl FinishJob {
    /// Finishes the job under this lease.
    pub fn new(lease: LeaseId) -> Self {
        Self { lease, values: Values::new() }
    }
}

/// A request to give a job up.
#[derive(Debug, Clone)]
#[must_use]
pub struct FailJob {
    pub(crate) lease: LeaseId,
    pub(crate) error: Option<String>,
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

//! What workers, senders and the clock get back.

use serde::{Deserialize, Serialize};
use tokenway_core::{self as core, Context, Root, TokenIx, job_values};
use tokenway_model::NodeKind;

use crate::{InstanceId, JobId, LeaseId, Timestamp, Values};

/// A job that a worker holds a lease on.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "schemars", derive(schemars::JsonSchema))]
#[non_exhaustive]
pub struct Job {
    /// The same at every attempt, so it can serve another system as an idempotency key.
    pub id: JobId,
    /// What to finish or fail it by.
    pub lease: LeaseId,
    /// The instance that it is in, which may be a child.
    pub instance: InstanceId,
    /// Its service task's id.
    pub node: String,
    /// Its type.
    pub job: String,
    /// Its task's `input`.
    pub values: Values,
    /// 1, and one more after each failure.
    pub attempt: u32,
    /// How many more attempts follow if this one fails.
    #[serde(default)]
    pub retries_left: u32,
    /// When another worker may take it.
    pub lease_until: Timestamp,
}

/// What became of a message or signal.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "schemars", derive(schemars::JsonSchema))]
#[non_exhaustive]
pub struct Delivery {
    /// How many root instances got it or were started by it.
    pub delivered: u64,
    /// Whether the message now waits for a receiver.
    pub buffered: bool,
}

/// What one tick did.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "schemars", derive(schemars::JsonSchema))]
#[non_exhaustive]
pub struct Tick {
    /// How many timers fired.
    pub fired: u64,
    /// When the next timer is due.
    pub next_due: Option<Timestamp>,
}

pub(crate) fn job(context: &Context, root: &Root, key: TokenIx, job: &core::Job) -> Job {
    let token = &root[key];
    let node = &context.catalog[token.definition][token.node];
    let retries = if let NodeKind::ServiceTask { retries, .. } = node.kind { retries } else { 0 };
    Job {
        id: job.id,
        lease: job.lease,
        instance: root.instance_of(key).id,
        node: node.id.to_string(),
        job: job.kind.to_string(),
        values: job_values(context.catalog, root, key),
        attempt: job.failures.saturating_add(1),
        retries_left: retries.saturating_sub(job.failures),
        lease_until: job.due,
    }
}

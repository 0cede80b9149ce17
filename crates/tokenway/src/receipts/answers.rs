//! How receipts hold answers. This is a released format, and it is spelled out here so that a view's JSON can change
//! without touching it.
//!
//! When a view gains a field, this file stops compiling until its twin here has the field too, with a default for the
//! receipts that were stored without it.

use serde::{Deserialize, Deserializer, Serialize, Serializer};
use tokenway_core::Absence;
use tokenway_core::{Form, IncidentId, IncidentKind, InstanceId, JobId, LeaseId, Shown, Status, TaskId};
use tokenway_script::{Timestamp, Values};

use crate::errors::{Result, bad_json};
use crate::store::to_json;
use crate::view::{Delivery, Incident, Instance, Job, Outcome, ProcessVersion, Summary, Task, Tick, Withheld};
use crate::view::{Migrated, RefusedInstance};
use crate::view::{Reassigned, RefusedIncident, RefusedTask, Retried};

/// What a command gives back, in the form that a receipt holds.
pub(crate) trait Answer: Sized {
    fn store<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error>;
    fn restore<'de, D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error>;
}

pub(super) fn write(answer: &impl Answer) -> Result<String> {
    to_json(&Storing(answer))
}

pub(super) fn read<T: Answer>(json: &str) -> Result<T> {
    serde_json::from_str::<Restored<T>>(json).map(|restored| restored.0).map_err(bad_json)
}

#[derive(Serialize)]
struct Storing<'a, T: Answer>(#[serde(serialize_with = "store_borrowed")] &'a T);

fn store_borrowed<T: Answer, S: Serializer>(answer: &&T, serializer: S) -> Result<S::Ok, S::Error> {
    answer.store(serializer)
}

#[derive(Deserialize)]
struct Restored<T: Answer>(#[serde(deserialize_with = "T::restore")] T);

impl<T: Answer> Answer for Vec<T> {
    fn store<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.collect_seq(self.iter().map(Storing))
    }

    fn restore<'de, D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        let items = Vec::<Restored<T>>::deserialize(deserializer)?;
        Ok(items.into_iter().map(|item| item.0).collect())
    }
}

impl<T: Answer> Answer for Box<T> {
    fn store<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        T::store(self, serializer)
    }

    fn restore<'de, D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        T::restore(deserializer).map(Box::new)
    }
}

impl<T: Answer> Answer for Option<T> {
    fn store<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        self.as_ref().map(Storing).serialize(serializer)
    }

    fn restore<'de, D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        Ok(Option::<Restored<T>>::deserialize(deserializer)?.map(|item| item.0))
    }
}

/// Makes a type an [`Answer`] by way of its twin, which has `#[serde(remote = "...")]`.
macro_rules! stored_as {
    ($($answer:ty => $twin:ty),+ $(,)?) => {$(
        impl $crate::receipts::Answer for $answer {
            fn store<S: serde::Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
                <$twin>::serialize(self, serializer)
            }

            fn restore<'de, D: serde::Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
                <$twin>::deserialize(deserializer)
            }
        }
    )+};
}
#[cfg(feature = "accounts")]
pub(crate) use stored_as;

stored_as! {
    () => (),
    u64 => u64,
    Absence => Absence,
    Reassigned => StoredReassigned,
    RefusedTask => StoredRefusedTask,
    IncidentId => IncidentId,
    Retried => StoredRetried,
    RefusedIncident => StoredRefusedIncident,
    Instance => StoredInstance,
    Outcome => StoredOutcome,
    Migrated => StoredMigrated,
    RefusedInstance => StoredRefusedInstance,
    Incident => StoredIncident,
    Task => StoredTask,
    Job => StoredJob,
    Delivery => StoredDelivery,
    Tick => StoredTick,
    ProcessVersion => StoredProcessVersion,
}

#[derive(Serialize, Deserialize)]
#[serde(remote = "Instance")]
struct StoredInstance {
    id: InstanceId,
    process: String,
    name: String,
    #[serde(default)]
    title: Option<String>,
    version: u32,
    status: Status,
    #[serde(default, serialize_with = "Answer::store", deserialize_with = "Answer::restore")]
    outcome: Option<Outcome>,
    key: Option<String>,
    parent: Option<InstanceId>,
    started_by: Option<String>,
    started_at: Timestamp,
    ended_at: Option<Timestamp>,
    variables: Values,
    #[serde(default)]
    withheld: Withheld,
    #[serde(with = "StoredSummary")]
    summary: Summary,
    #[serde(serialize_with = "Answer::store", deserialize_with = "Answer::restore")]
    incidents: Vec<Incident>,
}

#[derive(Serialize, Deserialize)]
#[serde(remote = "Summary")]
struct StoredSummary {
    text: String,
    /// As a stored root holds them.
    #[serde(default)]
    show: Vec<Shown>,
    columns: Vec<String>,
    rows: Vec<Vec<String>>,
    #[serde(default)]
    highlighted: Vec<usize>,
}

#[derive(Serialize, Deserialize)]
#[serde(remote = "Outcome")]
struct StoredOutcome {
    node: String,
    name: String,
}

#[derive(Serialize, Deserialize)]
#[serde(remote = "Incident")]
struct StoredIncident {
    id: IncidentId,
    instance: InstanceId,
    node: String,
    kind: IncidentKind,
    message: String,
}

#[derive(Serialize, Deserialize)]
#[serde(remote = "Task")]
struct StoredTask {
    id: TaskId,
    instance: InstanceId,
    #[serde(default)]
    instance_title: Option<String>,
    #[serde(default)]
    instance_key: Option<String>,
    process: String,
    #[serde(default)]
    process_name: String,
    node: String,
    name: String,
    description: Option<String>,
    role: Option<String>,
    assignee: Option<String>,
    #[serde(default)]
    delegate: Option<String>,
    #[serde(default)]
    on_behalf_of: Option<String>,
    group: Option<String>,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    candidate_users: Vec<String>,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    candidate_groups: Vec<String>,
    created: Timestamp,
    due: Option<Timestamp>,
    #[serde(default = "crate::view::default_priority")]
    priority: u8,
    /// As a stored root holds it.
    form: Form,
}

#[derive(Serialize, Deserialize)]
#[serde(remote = "Reassigned")]
struct StoredReassigned {
    assigned: Vec<TaskId>,
    #[serde(serialize_with = "Answer::store", deserialize_with = "Answer::restore")]
    refused: Vec<RefusedTask>,
}

#[derive(Serialize, Deserialize)]
#[serde(remote = "RefusedTask")]
struct StoredRefusedTask {
    task: TaskId,
    reason: String,
}

#[derive(Serialize, Deserialize)]
#[serde(remote = "Retried")]
struct StoredRetried {
    retried: Vec<IncidentId>,
    raised: Vec<IncidentId>,
    #[serde(serialize_with = "Answer::store", deserialize_with = "Answer::restore")]
    refused: Vec<RefusedIncident>,
}

#[derive(Serialize, Deserialize)]
#[serde(remote = "RefusedIncident")]
struct StoredRefusedIncident {
    incident: IncidentId,
    reason: String,
}

#[derive(Serialize, Deserialize)]
#[serde(remote = "Job")]
struct StoredJob {
    id: JobId,
    lease: LeaseId,
    instance: InstanceId,
    node: String,
    job: String,
    values: Values,
    attempt: u32,
    #[serde(default)]
    retries_left: u32,
    lease_until: Timestamp,
}

#[derive(Serialize, Deserialize)]
#[serde(remote = "Migrated")]
struct StoredMigrated {
    migrated: Vec<InstanceId>,
    #[serde(serialize_with = "Answer::store", deserialize_with = "Answer::restore")]
    refused: Vec<RefusedInstance>,
}

#[derive(Serialize, Deserialize)]
#[serde(remote = "RefusedInstance")]
struct StoredRefusedInstance {
    instance: InstanceId,
    reason: String,
}

#[derive(Serialize, Deserialize)]
#[serde(remote = "Delivery")]
struct StoredDelivery {
    delivered: u64,
    buffered: bool,
}

#[derive(Serialize, Deserialize)]
#[serde(remote = "Tick")]
struct StoredTick {
    fired: u64,
    next_due: Option<Timestamp>,
}

#[derive(Serialize, Deserialize)]
#[serde(remote = "ProcessVersion")]
struct StoredProcessVersion {
    process: String,
    version: u32,
}

/// It is also a value that instances hold, so its JSON cannot change.
impl Answer for tokenway_core::FileInfo {
    fn store<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        self.serialize(serializer)
    }

    fn restore<'de, D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        Self::deserialize(deserializer)
    }
}

//! Where definitions, instances and history are kept. A store holds no process logic.

// What only databases or accounts need lies unused without their features.
#![cfg_attr(not(all(feature = "accounts", any(feature = "sqlite", feature = "postgres"))), allow(dead_code))]

#[cfg(all(test, feature = "sqlite"))]
mod faults;
mod memory;
#[cfg(feature = "postgres")]
mod postgres;
#[cfg(any(feature = "sqlite", feature = "postgres"))]
mod sql;
#[cfg(feature = "sqlite")]
mod sqlite;

use serde::{Deserialize, Serialize};
use sha2::{Digest, Sha256};
use tokenway_core::{Deployed, Effects, Entry, InstanceRecord, Timer, Topic, Variables};
use tokenway_script::Name;
use uuid::Uuid;

#[cfg(feature = "postgres")]
pub(crate) use self::postgres::Postgres;
pub(crate) use memory::Memory;
#[cfg(feature = "sqlite")]
pub(crate) use sqlite::Sqlite;

use crate::{Error, ErrorCode, InstanceId, InstanceQuery, Result, Roster, Timestamp};

/// How much of the definitions and the directory an engine has read.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub(crate) struct Stamp {
    pub definitions: u32,
    pub directory: u64,
}

/// What has been deployed since a [`Stamp`].
#[derive(Default)]
pub(crate) struct News {
    pub definitions: Vec<Deployed>,
    pub directory: Option<(u64, Roster)>,
}

/// A root in the store, compared with the revision that the engine has.
pub(crate) enum Stored {
    Same,
    Ended,
    Changed { revision: u64, patches: Vec<String> },
}

/// All that one command did.
pub(crate) struct Commit {
    pub root: InstanceId,
    pub at: Timestamp,
    /// The revision that the command began from: the length of the root's history, so 0 for a new root.
    pub revision: u64,
    pub state: StateWrite,
    pub effects: Effects,
    pub letters: Vec<Letter>,
    pub claim: Option<Claim>,
    pub receipt: Option<Receipt>,
}

impl Commit {
    pub fn new(root: InstanceId, at: Timestamp, revision: u64, effects: Effects) -> Self {
        Self {
            root,
            at,
            revision,
            state: StateWrite::default(),
            effects,
            letters: Vec::new(),
            claim: None,
            receipt: None,
        }
    }
}

/// A message or signal on its way. Stored as JSON, so its fields are a released format.
#[derive(Clone, Serialize, Deserialize)]
pub(crate) struct Letter {
    pub id: Uuid,
    pub topic: Topic,
    pub to: Address,
    pub sent: Timestamp,
    pub expires: Timestamp,
    pub values: Variables,
}

#[derive(Clone, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub(crate) enum Address {
    /// A message, for the first receiver.
    Anyone,
    Root {
        root: InstanceId,
        triggers: Vec<Uuid>,
    },
    Start {
        process: Name,
        version: u32,
        node: Name,
    },
}

/// How far a timer start has got.
#[derive(Clone)]
pub(crate) struct Schedule {
    pub fired: i64,
    pub timer: Option<Timer>,
}

/// What a commit uses up, so that only one commit can.
#[derive(Clone)]
pub(crate) enum Claim {
    Letter(Uuid),
    /// Moves a schedule on by one firing.
    Schedule(String, Schedule),
}

/// With neither `inline` nor `patch`, the root has ended.
#[derive(Default)]
pub(crate) struct StateWrite {
    pub inline: Option<String>,
    pub drop_patches: bool,
    pub patch: Option<String>,
}

/// The answer to a command that had a request id.
#[derive(Clone)]
pub(crate) struct Receipt {
    pub request: String,
    pub at: Timestamp,
    pub fingerprint: String,
    pub answer: String,
}

/// A small document about an account.
pub(crate) struct Record<'a> {
    pub kind: &'a str,
    pub id: &'a str,
    pub owner: &'a str,
    pub value: String,
}

impl<'a> Record<'a> {
    pub fn new(kind: &'a str, id: &'a str, owner: &'a str, value: &impl Serialize) -> Result<Self> {
        Ok(Self { kind, id, owner, value: to_json(value)? })
    }
}

/// Unless it is `Done`, nothing was written.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum Written {
    Done,
    /// Someone else wrote first: read again and retry.
    Stale,
    /// A running instance holds the business key.
    KeyInUse,
    /// The request id already has a receipt.
    Repeated,
    /// The claim has been used up, or the record's id is in use.
    Taken,
}

/// Open waits in order of `due`, then id.
pub(crate) struct WaitQuery<'a> {
    /// `None` is every task.
    pub topics: Option<&'a [Topic]>,
    pub after: Option<(i64, Uuid)>,
    pub due_by: i64,
    pub limit: usize,
}

impl<'a> WaitQuery<'a> {
    pub fn on(topic: &'a Topic, limit: usize) -> Self {
        Self { topics: Some(std::slice::from_ref(topic)), after: None, due_by: i64::MAX, limit }
    }

    /// Merges the first waits of several topics. One that moved between them meanwhile may be there twice.
    fn first_of(&self, mut found: Vec<Found>) -> Vec<Found> {
        found.sort_unstable();
        found.dedup();
        found.truncate(self.limit);
        found
    }
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) struct Found {
    pub due: i64,
    pub id: Uuid,
    pub root: InstanceId,
}

pub(crate) trait Store: Send + Sync {
    /// Whether it stores running roots. If not, the engine's copy is the only one, and no commit to it is refused.
    fn is_durable(&self) -> bool;

    fn news(&self, known: Stamp) -> Result<News>;

    /// Appends definitions, if there are still exactly `known`.
    fn deploy(&self, known: u32, definitions: Vec<Deployed>, receipt: Option<Receipt>) -> Result<Written>;

    fn set_directory(&self, roster: &Roster) -> Result<()>;

    fn load(&self, root: InstanceId, revision: u64) -> Result<(Stamp, Stored)>;

    /// Stores all that one command did, or none of it.
    fn commit(&self, commit: Commit) -> Result<Written>;

    /// Calls `work` once, with a store on which it is unlikely to lose a race for this root.
    fn hold(&self, root: InstanceId, work: &mut dyn FnMut(&dyn Store)) -> Result<()>;

    fn receipt(&self, request: &str) -> Result<Option<Receipt>>;

    fn amend_receipt(&self, request: &str, answer: String) -> Result<()>;

    /// Stores letters that come from outside.
    fn post(&self, letters: Vec<Letter>, receipt: Option<Receipt>) -> Result<Written>;

    /// The letters of a topic, oldest first.
    fn letters(&self, topic: &Topic, after: Option<Uuid>, limit: usize) -> Result<Vec<Letter>>;

    fn discard(&self, letter: Uuid) -> Result<()>;

    /// The topics of letters that have expired or have a receiver.
    fn stranded(&self, now: Timestamp) -> Result<Vec<Topic>>;

    fn schedule(&self, id: &str) -> Result<Option<Schedule>>;

    fn instance(&self, id: InstanceId) -> Result<Option<InstanceRecord>>;

    /// With a user, only the instances that they have acted in.
    fn instances(&self, query: &InstanceQuery, user: Option<&str>) -> Result<Vec<InstanceRecord>>;

    /// Each child instance of a root, with its parent.
    fn family(&self, root: InstanceId) -> Result<Vec<(InstanceId, InstanceId)>>;

    fn has_acted(&self, user: &str, instance: InstanceId) -> Result<bool>;

    /// The root of a wait, open or closed.
    fn root_of(&self, wait: Uuid) -> Result<Option<InstanceId>>;

    fn waits(&self, query: &WaitQuery) -> Result<Vec<Found>>;

    /// A root's history without its first `skip` entries.
    fn history(&self, root: InstanceId, skip: u64, limit: usize) -> Result<Vec<Entry>>;

    fn record(&self, kind: &str, id: &str) -> Result<Option<String>>;

    /// The ids and values of one owner's records.
    fn records(&self, kind: &str, owner: &str) -> Result<Vec<(String, String)>>;

    /// Gives `Taken` if it exists and is not to be replaced.
    fn put_record(&self, record: Record, replace: bool, receipt: Option<Receipt>) -> Result<Written>;

    fn delete_record(&self, kind: &str, id: &str) -> Result<()>;

    /// Deletes the roots that ended before then, with all that belongs to them, and counts them.
    fn purge(&self, before: Timestamp) -> Result<u64>;

    /// Ids of instances, or of waits of one kind, that hold these lower-case hexadecimal digits.
    fn ids_containing(&self, kind: &str, digits: &str, limit: usize) -> Result<Vec<Uuid>>;
}

pub(crate) fn internal(error: serde_json::Error) -> Error {
    Error::new(ErrorCode::Internal, format!("cannot convert to or from JSON: {error}"))
}

pub(crate) fn to_json<T: Serialize + ?Sized>(value: &T) -> Result<String> {
    serde_json::to_string(value).map_err(internal)
}

pub(crate) fn digest(text: &str) -> String {
    format!("{:x}", Sha256::digest(text))
}

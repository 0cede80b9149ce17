//! Where definitions, instances and history are kept. A store holds no process logic.

mod memory;

use tokenway_core::{Deployed, Effects, Entry, InstanceRecord, Topic};
use uuid::Uuid;

pub(crate) use memory::Memory;

use crate::{InstanceId, InstanceQuery, Result, Roster};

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

#[derive(Debug, PartialEq, Eq)]
pub(crate) enum Written {
    Done,
    /// Someone else wrote first. Nothing was written: read again and retry.
    Stale,
    /// This running instance holds the business key. Nothing was written.
    KeyInUse(InstanceId),
}

/// Open waits in order of `due`, then id.
pub(crate) struct WaitQuery<'a> {
    /// `None` is every task.
    pub topics: Option<&'a [Topic]>,
    pub after: Option<Uuid>,
    pub limit: usize,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) struct Found {
    pub id: Uuid,
    pub root: InstanceId,
}

pub(crate) trait Store: Send + Sync {
    fn news(&self, known: Stamp) -> Result<News>;

    /// Appends definitions, if there are still exactly `known`.
    fn deploy(&self, known: u32, definitions: Vec<Deployed>) -> Result<Written>;

    fn set_directory(&self, roster: &Roster) -> Result<()>;

    /// Stores all that one command did, or none of it.
    fn commit(&self, root: InstanceId, effects: Effects) -> Result<Written>;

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
}

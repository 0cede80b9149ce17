//! Running roots, and the commit of one command.

use tokenway_core::{Effects, InstanceId};
use tokenway_script::Timestamp;
use uuid::Uuid;

use super::{OutboxMessage, Receipt, Schedule, Stamp, Store, TaskRow, TitleRow, Written};
use crate::errors::Result;

/// A root in the store, compared with the revision that the engine has.
pub(crate) enum StoredRoot {
    Same,
    Ended,
    Changed {
        revision: u64,
        history_length: u64,
        patches: Vec<String>,
    },
    /// It has changed, and is larger than the caller was ready for.
    TooLarge {
        revision: u64,
        history_length: u64,
        size: usize,
    },
    /// It is running, and some of its state is lost. If that is its own row, the revision is 0.
    Incomplete {
        revision: u64,
        history_length: u64,
    },
}

/// All that one command did.
pub(crate) struct Commit {
    pub root: InstanceId,
    pub at: Timestamp,
    /// The revision that the command began from, which is 0 for a new root. Storing the state adds one.
    pub revision: u64,
    /// How many events the root had before the command.
    pub history_length: u64,
    /// `None` if the root is as it was, or the store keeps no roots.
    pub state: Option<StateWrite>,
    /// The root could not be read, so the effects do not name its waits. All that are open are to be closed.
    pub closes_all_waits: bool,
    pub effects: Effects,
    /// The tasks that were opened or changed. Those that were closed are among the effects' waits.
    pub tasks: Vec<TaskRow>,
    /// The titles that are new or may have changed.
    pub titles: Vec<TitleRow>,
    pub outbox: Vec<OutboxMessage>,
    pub claim: Option<Claim>,
    /// Those of the effects' files that must still exist. Any other may be a map that only looks like a file.
    pub needed_files: Vec<tokenway_core::FileId>,
    pub receipt: Option<Receipt>,
}

impl Commit {
    /// One that leaves the root as it is.
    pub fn of(root: InstanceId, at: Timestamp, effects: Effects) -> Self {
        Self {
            root,
            at,
            revision: 0,
            history_length: 0,
            state: None,
            closes_all_waits: false,
            effects,
            tasks: Vec::new(),
            titles: Vec::new(),
            outbox: Vec::new(),
            claim: None,
            needed_files: Vec::new(),
            receipt: None,
        }
    }
}

/// What a commit uses up, so that only one commit can.
#[derive(Clone)]
pub(crate) enum Claim {
    /// Deletes a message from the outbox.
    Message(Uuid),
    /// Moves a schedule on by one firing.
    Schedule(String, Schedule),
}

/// The default ends the root.
#[derive(Default)]
pub(crate) struct StateWrite {
    /// The whole root, if it is small enough to lie in its own row.
    pub inline: Option<String>,
    /// Whether to delete the earlier patches first.
    pub drop_patches: bool,
    pub patch: Option<String>,
    /// The root's size, as its limit counts it.
    pub size: usize,
}

impl StateWrite {
    pub fn has_ended(&self) -> bool {
        self.inline.is_none() && self.patch.is_none()
    }
}

pub(crate) trait RootStore {
    /// If not, the engine's copy of a running root is the only one, and no commit to it is refused.
    fn keeps_roots(&self) -> bool;

    /// Gives the state if it differs from this revision, and its size is at most `largest`.
    fn load(&self, root: InstanceId, revision: u64, largest: usize) -> Result<(Stamp, StoredRoot)>;

    /// Stores all that one command did, or none of it.
    fn commit(&self, commit: Commit) -> Result<Written>;

    /// Calls `work` once, with a store on which it is unlikely to lose a race for this root.
    fn hold(&self, root: InstanceId, work: &mut dyn FnMut(&dyn Store)) -> Result<()>;
}

//! Where definitions, instances and history are kept. A store holds no process logic.
//!
//! Each concern has a file here with its types and its trait. `memory` and `sql` implement them, in files of the
//! same names.

// What only databases or accounts need lies unused without their features.
#![cfg_attr(not(all(feature = "accounts", any(feature = "sqlite", feature = "postgres"))), allow(dead_code))]

mod deployments;
mod feed;
mod files;
mod instances;
mod maintenance;
mod outbox;
mod receipts;
mod records;
mod roots;
mod tasks;
mod waits;

pub(crate) mod memory;
#[cfg(feature = "postgres")]
pub(crate) mod postgres;
#[cfg(any(feature = "sqlite", feature = "postgres"))]
pub(crate) mod sql;
#[cfg(feature = "sqlite")]
pub(crate) mod sqlite;

use serde::Serialize;
use sha2::{Digest, Sha256};

pub(crate) use deployments::{DeploymentStore, DirectoryChange, Stamp, Updates};
pub(crate) use feed::{FeedState, FeedStore, Purges, Span, VisitSpan};
pub(crate) use files::{FileStore, StoredFile};
pub(crate) use instances::{HistoryPart, InstanceStore, VisitEntry, VisitRecord};
pub(crate) use maintenance::MaintenanceStore;
pub(crate) use outbox::{Expired, OutboxMessage, OutboxStore, Recipient};
pub(crate) use receipts::{Receipt, ReceiptStore};
pub(crate) use records::{Expected, RecordChange, RecordStore};
pub(crate) use roots::{Claim, Commit, RootStore, StateWrite, StoredRoot};
pub(crate) use tasks::{
    Audience, IndexedTask, TaskList, TaskPosition, TaskRank, TaskRow, TaskSelection, TaskStore, TitleRow,
};
pub(crate) use waits::{OpenWait, Schedule, WaitQuery, WaitStore};

use crate::errors::{Result, bad_json};

pub(crate) trait Store:
    DeploymentStore
    + RootStore
    + InstanceStore
    + FeedStore
    + WaitStore
    + TaskStore
    + OutboxStore
    + ReceiptStore
    + RecordStore
    + FileStore
    + MaintenanceStore
    + Send
    + Sync
{
}

/// How a write ended. Unless it is `Done`, nothing was written.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum Written {
    Done,
    /// Someone else wrote first: read again and retry.
    Stale,
    /// A running instance holds the business key.
    KeyInUse,
    /// The request id already has a receipt.
    Repeated,
    /// Another commit has used the [`Claim`] up.
    Taken,
    /// A file that the command needs has been removed since it was looked up.
    FileGone,
}

pub(crate) fn to_json<T: Serialize + ?Sized>(value: &T) -> Result<String> {
    serde_json::to_string(value).map_err(bad_json)
}

pub(crate) fn digest(text: &str) -> String {
    format!("{:x}", Sha256::digest(text))
}

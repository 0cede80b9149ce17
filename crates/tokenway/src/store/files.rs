//! Uploaded files. A commit says which of them its root holds, and a purge removes those that no root holds any more.

use serde::{Deserialize, Serialize};
use tokenway_core::{FileId, FileInfo, InstanceId};
use tokenway_script::Timestamp;

use super::{Receipt, Written};
use crate::errors::Result;

/// Stored as JSON, so its fields are a released format.
#[derive(Clone, Serialize, Deserialize)]
pub(crate) struct StoredFile {
    pub file: FileInfo,
    /// Empty for the operator.
    pub uploader: String,
    /// `None` once it has been submitted.
    #[serde(skip)]
    pub expires: Option<Timestamp>,
}

pub(crate) trait FileStore {
    /// Stores all of it, or nothing.
    fn add_file(&self, stored: StoredFile, content: Vec<u8>, receipt: Option<Receipt>) -> Result<Written>;

    fn file(&self, id: FileId) -> Result<Option<StoredFile>>;

    fn file_content(&self, id: FileId) -> Result<Option<Vec<u8>>>;

    /// The number and the bytes of a user's uploads that are neither submitted nor expired.
    fn waiting_uploads(&self, uploader: &str, now: Timestamp) -> Result<(u64, u64)>;

    fn roots_with_file(&self, id: FileId) -> Result<Vec<InstanceId>>;

    /// Whether the user has done a task that showed it.
    fn has_read_file(&self, id: FileId, user: &str) -> Result<bool>;

    fn drop_expired_uploads(&self, now: Timestamp) -> Result<()>;
}

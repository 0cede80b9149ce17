//! In memory: files.

use std::collections::{BTreeMap, BTreeSet};

use tokenway_core::{FileId, FileUse, InstanceId};
use tokenway_script::{Name, Timestamp};

use super::Memory;
use crate::errors::Result;
use crate::store::{FileStore, Receipt, StoredFile, Written};

#[derive(Default)]
pub(super) struct Files {
    rows: BTreeMap<FileId, FileRow>,
    /// Those that have not been submitted.
    waiting: BTreeSet<FileId>,
}

struct FileRow {
    stored: StoredFile,
    content: Vec<u8>,
    /// The roots that hold it, each with those who have done a task there that showed it.
    roots: BTreeMap<InstanceId, BTreeSet<Name>>,
}

impl Files {
    pub fn contains(&self, id: FileId) -> bool {
        self.rows.contains_key(&id)
    }

    pub fn attach(&mut self, root: InstanceId, uses: Vec<FileUse>) {
        for FileUse { file, reader } in uses {
            let Some(row) = self.rows.get_mut(&file) else { continue };
            row.stored.expires = None;
            row.roots.entry(root).or_default().extend(reader);
            self.waiting.remove(&file);
        }
    }

    pub fn purge(&mut self, roots: &BTreeSet<InstanceId>) {
        self.rows.retain(|_, row| {
            row.roots.retain(|root, _| !roots.contains(root));
            row.stored.expires.is_some() || !row.roots.is_empty()
        });
    }

    fn waiting(&self) -> impl Iterator<Item = &StoredFile> {
        self.waiting.iter().filter_map(|id| self.rows.get(id)).map(|row| &row.stored)
    }
}

impl FileStore for Memory {
    fn add_file(&self, stored: StoredFile, content: Vec<u8>, receipt: Option<Receipt>) -> Result<Written> {
        self.write(|data| {
            if data.receipts.is_repeat(&receipt) {
                return Written::Repeated;
            }
            data.files.waiting.insert(stored.file.id);
            data.files.rows.insert(stored.file.id, FileRow { stored, content, roots: BTreeMap::new() });
            data.receipts.add(receipt, None);
            Written::Done
        })
    }

    fn file(&self, id: FileId) -> Result<Option<StoredFile>> {
        self.read(|data| data.files.rows.get(&id).map(|row| row.stored.clone()))
    }

    fn file_content(&self, id: FileId) -> Result<Option<Vec<u8>>> {
        self.read(|data| data.files.rows.get(&id).map(|row| row.content.clone()))
    }

    fn waiting_uploads(&self, uploader: &str, now: Timestamp) -> Result<(u64, u64)> {
        self.read(|data| {
            let own = data.files.waiting().filter(|stored| stored.uploader == uploader && stored.expires > Some(now));
            own.fold((0, 0), |(files, bytes), stored| (files + 1, bytes + stored.file.size))
        })
    }

    fn roots_with_file(&self, id: FileId) -> Result<Vec<InstanceId>> {
        self.read(|data| data.files.rows.get(&id).map(|row| row.roots.keys().copied().collect()).unwrap_or_default())
    }

    fn has_read_file(&self, id: FileId, user: &str) -> Result<bool> {
        self.read(|data| data.files.rows.get(&id).is_some_and(|row| row.roots.values().any(|it| it.contains(user))))
    }

    fn drop_expired_uploads(&self, now: Timestamp) -> Result<()> {
        let expired = |files: &Files| -> Vec<FileId> {
            files.waiting().filter(|stored| stored.expires <= Some(now)).map(|stored| stored.file.id).collect()
        };
        if self.read(|data| expired(&data.files).is_empty())? {
            return Ok(());
        }
        self.write(|data| {
            for id in expired(&data.files) {
                data.files.waiting.remove(&id);
                data.files.rows.remove(&id);
            }
        })
    }
}

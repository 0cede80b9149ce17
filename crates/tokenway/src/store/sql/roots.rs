//! In SQL: running roots.

use tokenway_core::InstanceId;

use super::deployments::{meta_row, stamp};
use super::encoding::Columns;
use super::{Cell, Database, commit};
use crate::errors::Result;
use crate::store::{Commit, RootStore, Stamp, Store, StoredRoot, Written};

/// One statement, so that it sees one moment. No state is sent if the caller's revision, `$2`, is current, and no patches
/// if the size is above `$3`.
const LOAD: &str = "SELECT schema_version, definitions, directory_version, r.revision, r.history_length, r.size, p.revision,
        COALESCE(p.state, CASE WHEN r.revision <> $2 THEN r.state END)
    FROM tokenway_meta LEFT JOIN tokenway_roots r ON r.id = $1
    LEFT JOIN tokenway_patches p ON p.root = CASE WHEN r.revision <> $2 AND r.state IS NULL AND r.size <= $3 THEN r.id END";

impl<D: Database> RootStore for D {
    fn keeps_roots(&self) -> bool {
        true
    }

    fn load(&self, root: InstanceId, cached_revision: u64, largest: usize) -> Result<(Stamp, StoredRoot)> {
        let mut rows = self.query(LOAD, &[root.into(), Cell::count(cached_revision), Cell::count(largest)])?;
        let first = meta_row(&rows)?;
        let stamp = stamp(first)?;
        if first[3] == Cell::Null {
            return Ok((stamp, StoredRoot::Ended));
        }
        let revision = first.integer(3)? as u64;
        if revision == cached_revision {
            return Ok((stamp, StoredRoot::Same));
        }
        let history_length = first.integer(4)? as u64;
        let size = first.integer(5)? as usize;
        if size > largest {
            return Ok((stamp, StoredRoot::TooLarge { revision, history_length, size }));
        }
        rows.sort_by_key(|row| row.integer(6).unwrap_or_default());
        let mut patches = Vec::new();
        for mut row in rows {
            if let Some(Cell::Text(patch)) = row.pop() {
                patches.push(patch);
            }
        }
        Ok((stamp, StoredRoot::Changed { revision, history_length, patches }))
    }

    fn commit(&self, commit: Commit) -> Result<Written> {
        self.transact(commit::statements(commit)?)
    }

    fn hold(&self, root: InstanceId, work: &mut dyn FnMut(&dyn Store)) -> Result<()> {
        Database::hold(self, root, work)
    }
}

//! In SQL: running roots.

use tokenway_core::{InstanceId, Status};

use super::deployments::{meta_row, stamp};
use super::encoding::Columns;
use super::{Cell, Database, Row, commit, history};
use crate::errors::Result;
use crate::store::{Commit, RootStore, Stamp, Store, StoredRoot, Written};

/// One statement, so that it sees one moment. No state is sent if the caller's revision, `$2`, is current, and no patches
/// if the size is above `$3`. The instance's status is looked up only if the root has no row.
const LOAD: &str = "SELECT schema_version, definitions, directory_version, r.revision, r.history_length, r.size, p.revision,
        CASE WHEN r.id IS NULL THEN (SELECT i.status FROM tokenway_instances i WHERE i.id = $1 AND i.parent IS NULL) END,
        COALESCE(p.state, CASE WHEN r.revision <> $2 THEN r.state END)
    FROM tokenway_meta LEFT JOIN tokenway_roots r ON r.id = $1
    LEFT JOIN tokenway_patches p ON p.root = CASE WHEN r.revision <> $2 AND r.state IS NULL AND r.size <= $3 THEN r.id END";

/// Each commit adds one patch, so theirs are the last revisions, without a gap. `None` if one is missing or is no text.
fn patches_up_to(revision: u64, mut rows: Vec<Row>) -> Option<Vec<String>> {
    // A state in the root's own row has no revision but the root's.
    let revision_of = |row: &Row| row.integer(6).map_or(revision, |own| own as u64);
    rows.sort_by_key(revision_of);
    if !rows.iter().rev().map(revision_of).eq((0..=revision).rev().take(rows.len())) {
        return None;
    }
    let mut patches = Vec::new();
    for mut row in rows {
        let Some(Cell::Text(patch)) = row.pop() else { return None };
        patches.push(patch);
    }
    Some(patches)
}

impl<D: Database> RootStore for D {
    fn keeps_roots(&self) -> bool {
        true
    }

    fn load(&self, root: InstanceId, cached_revision: u64, largest: usize) -> Result<(Stamp, StoredRoot)> {
        let rows = self.query(LOAD, &[root.into(), Cell::count(cached_revision), Cell::count(largest)])?;
        let first = meta_row(&rows)?;
        let stamp = stamp(first)?;
        if first[3] == Cell::Null {
            if first.text(7).is_ok_and(|status| status == Status::Running.as_str()) {
                let history_length = history::length(self, root)?;
                return Ok((stamp, StoredRoot::Incomplete { revision: 0, history_length }));
            }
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
        match patches_up_to(revision, rows) {
            Some(patches) => Ok((stamp, StoredRoot::Changed { revision, history_length, patches })),
            None => Ok((stamp, StoredRoot::Incomplete { revision, history_length })),
        }
    }

    fn commit(&self, commit: Commit) -> Result<Written> {
        self.transact(commit::statements(commit)?)
    }

    fn hold(&self, root: InstanceId, work: &mut dyn FnMut(&dyn Store)) -> Result<()> {
        Database::hold(self, root, work)
    }
}

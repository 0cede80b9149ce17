//! The running roots that this engine holds, each behind its own lock. Over a database they are a cache of bounded
//! size; in memory they are the only copy.

use std::collections::BTreeMap;
use std::sync::Arc;
use std::time::Duration;

use parking_lot::Mutex;
use tokenway_core::{Catalog, InstanceId, Root};

use crate::errors::{Result, bad_json};
use crate::store::StateWrite;

/// A root up to this size as JSON is stored whole by each command. A larger one is stored as patches.
const INLINE_BYTES: usize = 3000;
/// The cache's size, counted as JSON with `OVERHEAD_BYTES` more for each root.
const CACHE_BYTES: usize = 24 << 20;
const OVERHEAD_BYTES: usize = 2000;

#[derive(Default)]
pub(super) struct CachedRoot {
    /// `None` if it has ended or is not loaded.
    pub root: Option<Root>,
    /// The stored revision that `root` equals, or 0 if it equals none.
    pub revision: u64,
    pub history_length: u64,
    whole_bytes: usize,
    patch_bytes: usize,
    /// The root's size when it was last read or stored.
    stored_size: usize,
}

impl CachedRoot {
    pub fn restored(root: Root, revision: u64, history_length: u64, patches: &[String]) -> Self {
        let whole_bytes = patches.first().map_or(0, String::len);
        let patch_bytes = patches.iter().skip(1).map(String::len).sum();
        Self { stored_size: root.size(), root: Some(root), revision, history_length, whole_bytes, patch_bytes }
    }

    /// Once patches outweigh the whole, a root is written afresh. So over time a command costs what it changed.
    fn writes_a_patch(&self) -> bool {
        self.whole_bytes > INLINE_BYTES && self.patch_bytes < self.whole_bytes
    }

    /// About how large what [`state_to_write`](Self::state_to_write) gives will be.
    pub fn size_to_write(&self) -> usize {
        let size = self.root.as_ref().map_or(0, Root::size);
        if self.writes_a_patch() { size.saturating_sub(self.stored_size) } else { size }
    }

    pub fn state_to_write(&mut self, catalog: &Catalog) -> Result<StateWrite> {
        let writes_a_patch = self.writes_a_patch();
        let mut state = StateWrite { drop_patches: self.whole_bytes > INLINE_BYTES, ..StateWrite::default() };
        let Some(root) = self.root.as_mut().filter(|root| !root.has_ended()) else { return Ok(state) };
        state.size = root.size();
        self.stored_size = state.size;
        if writes_a_patch {
            let patch = root.store_changes(catalog).map_err(bad_json)?;
            self.patch_bytes += patch.len();
            return Ok(StateWrite { drop_patches: false, patch: Some(patch), ..state });
        }
        let whole = root.store_whole(catalog).map_err(bad_json)?;
        self.whole_bytes = whole.len();
        self.patch_bytes = 0;
        if whole.len() <= INLINE_BYTES {
            state.inline = Some(whole);
        } else {
            state.patch = Some(whole);
        }
        Ok(state)
    }

    /// Nothing if it was never stored, so that the only copy of a root is never evicted.
    fn weight(&self) -> usize {
        if self.whole_bytes == 0 || self.root.is_none() {
            return 0;
        }
        self.whole_bytes + self.patch_bytes + OVERHEAD_BYTES
    }
}

/// How long a caller waits for a busy root, and behind how many others.
#[derive(Clone, Copy)]
pub(super) struct Patience {
    pub time: Duration,
    pub queue: usize,
}

#[derive(Default)]
pub(super) struct RootCache(Mutex<Entries>);

#[derive(Default)]
struct Entries {
    by_id: BTreeMap<InstanceId, Entry>,
    weight: usize,
    uses: u64,
}

#[derive(Default)]
struct Entry {
    root: Arc<Mutex<CachedRoot>>,
    weight: usize,
    last_use: u64,
}

impl RootCache {
    /// Whether this root was running when the engine last looked.
    pub fn is_running(&self, id: InstanceId) -> bool {
        self.0.lock().by_id.contains_key(&id)
    }

    /// Runs `work` with this root to itself. `None` if it stayed busy for longer than this caller waits.
    pub fn lock<T>(&self, id: InstanceId, patience: Patience, work: impl FnOnce(&mut CachedRoot) -> T) -> Option<T> {
        let shared = self.0.lock().check_out(id);
        // Of the others who have a share of it, one is the cache and one holds the lock.
        let others_waiting = Arc::strong_count(&shared).saturating_sub(3);
        if others_waiting >= patience.queue {
            return None;
        }
        let mut cached = shared.try_lock_for(patience.time)?;

        let weight_before = cached.weight();
        let result = work(&mut cached);
        if cached.root.as_ref().is_some_and(Root::has_ended) {
            cached.root = None;
        }
        let is_empty = cached.root.is_none();
        let weight = cached.weight();
        drop(cached);
        if is_empty || weight != weight_before {
            self.0.lock().check_in(id, shared, weight);
        }
        Some(result)
    }

    /// Shows each root to `look`.
    #[cfg(test)]
    pub fn for_each(&self, mut look: impl FnMut(&Root)) {
        for entry in self.0.lock().by_id.values() {
            entry.root.lock().root.iter().for_each(&mut look);
        }
    }
}

impl Entries {
    fn check_out(&mut self, id: InstanceId) -> Arc<Mutex<CachedRoot>> {
        self.uses += 1;
        let entry = self.by_id.entry(id).or_default();
        entry.last_use = self.uses;
        Arc::clone(&entry.root)
    }

    fn check_in(&mut self, id: InstanceId, shared: Arc<Mutex<CachedRoot>>, weight: usize) {
        drop(shared);
        let Some(entry) = self.by_id.get_mut(&id) else { return };
        self.weight = self.weight + weight - entry.weight;
        entry.weight = weight;
        // If another thread has it checked out, that one will come here in turn.
        if Arc::get_mut(&mut entry.root).is_some_and(|cached| cached.get_mut().root.is_none()) {
            self.weight -= entry.weight;
            self.by_id.remove(&id);
        }
        if self.weight > CACHE_BYTES {
            self.evict(id);
        }
    }

    /// Drops the longest unused until the cache is half empty, so that the sorting is rare.
    fn evict(&mut self, just_used: InstanceId) {
        let mut idle = Vec::new();
        for (&id, entry) in &self.by_id {
            if id != just_used && Arc::strong_count(&entry.root) == 1 {
                idle.push((entry.last_use, id));
            }
        }
        idle.sort_unstable();
        for (_, id) in idle {
            if self.weight <= CACHE_BYTES / 2 {
                break;
            }
            self.weight -= self.by_id.remove(&id).map_or(0, |entry| entry.weight);
        }
    }
}

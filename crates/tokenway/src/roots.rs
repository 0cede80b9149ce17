//! The running roots that this engine holds, each behind its own lock. Over a database they are a cache of bounded
//! size; in memory they are the only copy.

use std::collections::BTreeMap;
use std::sync::Arc;
use std::time::Duration;

use parking_lot::Mutex;
use tokenway_core::{Catalog, Root};

use crate::store::{StateWrite, internal};
use crate::{InstanceId, Result};

/// A root up to this size as JSON is stored whole by each command. A larger one is stored as patches.
const INLINE_BYTES: usize = 3000;
/// The cache's size, counted as JSON with `SLOT_BYTES` more for each root.
const CACHE_BYTES: usize = 24 << 20;
const SLOT_BYTES: usize = 2000;

#[derive(Default)]
pub(crate) struct Slot {
    /// `None` if it has ended or is not loaded.
    pub root: Option<Root>,
    /// The stored revision that `root` equals, or 0 if it equals none.
    pub revision: u64,
    whole_bytes: usize,
    patch_bytes: usize,
}

impl Slot {
    pub fn restored(root: Root, revision: u64, patches: &[String]) -> Self {
        let whole_bytes = patches.first().map_or(0, String::len);
        Self { root: Some(root), revision, whole_bytes, patch_bytes: patches.iter().skip(1).map(String::len).sum() }
    }

    /// What to write of the root. Once patches outweigh the whole it is written afresh, so that
    /// over time a command costs what it changed.
    pub fn store(&mut self, catalog: &Catalog) -> Result<StateWrite> {
        let drop_patches = self.whole_bytes > INLINE_BYTES;
        let Some(root) = self.root.as_mut().filter(|root| !root.has_ended()) else {
            return Ok(StateWrite { drop_patches, ..StateWrite::default() });
        };
        if drop_patches && self.patch_bytes < self.whole_bytes {
            let patch = root.store_changes(catalog).map_err(internal)?;
            self.patch_bytes += patch.len();
            return Ok(StateWrite { patch: Some(patch), ..StateWrite::default() });
        }
        let whole = root.store_whole(catalog).map_err(internal)?;
        (self.whole_bytes, self.patch_bytes) = (whole.len(), 0);
        let (inline, patch) = if whole.len() <= INLINE_BYTES { (Some(whole), None) } else { (None, Some(whole)) };
        Ok(StateWrite { inline, drop_patches, patch })
    }

    /// Nothing, if it was never stored.
    fn weight(&self) -> usize {
        if self.whole_bytes == 0 || self.root.is_none() { 0 } else { self.whole_bytes + self.patch_bytes + SLOT_BYTES }
    }
}

#[derive(Default)]
pub(crate) struct Roots(Mutex<Held>);

#[derive(Default)]
struct Held {
    entries: BTreeMap<InstanceId, Entry>,
    weight: usize,
    uses: u64,
}

#[derive(Default)]
struct Entry {
    slot: Arc<Mutex<Slot>>,
    weight: usize,
    last_use: u64,
}

impl Roots {
    pub fn holds(&self, id: InstanceId) -> bool {
        self.0.lock().entries.contains_key(&id)
    }

    /// Runs `work` with this root to itself. With `patience`, it gets an empty slot of its own if the root stays busy.
    pub fn with<T>(&self, id: InstanceId, patience: Option<Duration>, work: impl FnOnce(&mut Slot) -> T) -> T {
        let shared = self.0.lock().share(id);
        let Some(mut slot) = patience.map_or_else(|| Some(shared.lock()), |patience| shared.try_lock_for(patience))
        else {
            return work(&mut Slot::default());
        };
        let weight_before = slot.weight();
        let result = work(&mut slot);
        slot.root.take_if(|root| root.has_ended());
        let (is_empty, weight) = (slot.root.is_none(), slot.weight());
        drop(slot);
        if is_empty || weight != weight_before {
            self.0.lock().give_back(id, shared, weight);
        }
        result
    }
}

impl Held {
    fn share(&mut self, id: InstanceId) -> Arc<Mutex<Slot>> {
        self.uses += 1;
        let entry = self.entries.entry(id).or_default();
        entry.last_use = self.uses;
        Arc::clone(&entry.slot)
    }

    fn give_back(&mut self, id: InstanceId, slot: Arc<Mutex<Slot>>, weight: usize) {
        drop(slot);
        let Some(entry) = self.entries.get_mut(&id) else { return };
        self.weight = self.weight + weight - std::mem::replace(&mut entry.weight, weight);
        // If the slot is shared, its other holder will come here in turn.
        if Arc::get_mut(&mut entry.slot).is_some_and(|slot| slot.get_mut().root.is_none()) {
            self.weight -= entry.weight;
            self.entries.remove(&id);
        }
        if self.weight > CACHE_BYTES {
            self.evict(id);
        }
    }

    /// Drops the longest unused until the cache is half empty, so that the sorting is rare.
    fn evict(&mut self, just_used: InstanceId) {
        let idle = self.entries.iter().filter(|(id, entry)| **id != just_used && Arc::strong_count(&entry.slot) == 1);
        let mut by_age: Vec<(u64, InstanceId)> = idle.map(|(id, entry)| (entry.last_use, *id)).collect();
        by_age.sort_unstable();
        for (_, id) in by_age {
            if self.weight <= CACHE_BYTES / 2 {
                break;
            }
            self.weight -= self.entries.remove(&id).map_or(0, |entry| entry.weight);
        }
    }
}

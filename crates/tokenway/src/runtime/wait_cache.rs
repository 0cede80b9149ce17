//! The roots of the waits that this engine opened last. A wait never changes its root, so a hit saves asking the store.

use parking_lot::Mutex;
use tokenway_core::{InstanceId, Wait};
use uuid::Uuid;

const SLOTS: usize = 1024;

pub(super) struct WaitCache(Mutex<Vec<Option<(Uuid, InstanceId)>>>);

/// An id ends in random bits.
fn slot(wait: Uuid) -> usize {
    wait.as_u128() as usize % SLOTS
}

impl Default for WaitCache {
    fn default() -> Self {
        Self(Mutex::new(vec![None; SLOTS]))
    }
}

impl WaitCache {
    pub fn root_of(&self, wait: Uuid) -> Option<InstanceId> {
        let (cached, root) = self.0.lock()[slot(wait)]?;
        (cached == wait).then_some(root)
    }

    /// A closed wait is forgotten, since only the store knows whether it has been purged.
    pub fn update(&self, root: InstanceId, waits: &[Wait]) {
        let mut slots = self.0.lock();
        for wait in waits {
            slots[slot(wait.id)] = wait.open.then_some((wait.id, root));
        }
    }
}

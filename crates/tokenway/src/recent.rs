//! The roots of the waits that this engine opened last. A wait never changes its root, so a hit saves asking the store.

use parking_lot::Mutex;
use uuid::Uuid;

use crate::InstanceId;

const SLOTS: usize = 1024;

type Slot = Option<(Uuid, InstanceId)>;

pub(crate) struct RecentWaits(Mutex<Vec<Slot>>);

/// An id ends in random bits.
fn slot(wait: Uuid) -> usize {
    wait.as_u128() as usize % SLOTS
}

impl Default for RecentWaits {
    fn default() -> Self {
        Self(Mutex::new(vec![None; SLOTS]))
    }
}

impl RecentWaits {
    pub fn root_of(&self, wait: Uuid) -> Option<InstanceId> {
        self.0.lock()[slot(wait)].filter(|(found, _)| *found == wait).map(|(_, root)| root)
    }

    /// A closed wait is forgotten, since only the store knows whether it has been purged.
    pub fn note(&self, root: InstanceId, waits: &[tokenway_core::Wait]) {
        for wait in waits {
            self.0.lock()[slot(wait.id)] = wait.open.then_some((wait.id, root));
        }
    }
}

//! The running root instances that this engine holds, each behind its own lock.

use std::collections::BTreeMap;
use std::sync::{Arc, Mutex};

use tokenway_core::Root;

use crate::{InstanceId, lock};

#[derive(Default)]
pub(crate) struct Slot {
    /// `None` once it has ended.
    pub root: Option<Root>,
}

#[derive(Default)]
pub(crate) struct Roots(Mutex<BTreeMap<InstanceId, Arc<Mutex<Slot>>>>);

impl Roots {
    pub fn holds(&self, id: InstanceId) -> bool {
        lock(&self.0).contains_key(&id)
    }

    /// Runs `work` with this root to itself.
    pub fn with<T>(&self, id: InstanceId, work: impl FnOnce(&mut Slot) -> T) -> T {
        let shared = Arc::clone(lock(&self.0).entry(id).or_default());
        let mut slot = lock(&shared);
        let result = work(&mut slot);
        slot.root.take_if(|root| root.has_ended());
        let is_empty = slot.root.is_none();
        drop(slot);
        if is_empty {
            let mut slots = lock(&self.0);
            // With another holder, that one is about to use the slot and will remove it in turn.
            if Arc::strong_count(&shared) == 2 && lock(&shared).root.is_none() {
                slots.remove(&id);
            }
            drop(shared);
        }
        result
    }
}

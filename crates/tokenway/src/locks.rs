//! Locks by name, which exist only while they are held.

use std::collections::HashSet;

use parking_lot::{Condvar, Mutex};

#[derive(Default)]
pub(crate) struct NamedLocks {
    held: Mutex<HashSet<String>>,
    released: Condvar,
}

pub(crate) struct NamedLock<'a> {
    locks: &'a NamedLocks,
    name: String,
}

impl NamedLocks {
    pub fn lock(&self, name: String) -> NamedLock<'_> {
        let mut held = self.held.lock();
        self.released.wait_while(&mut held, |held| held.contains(&name));
        held.insert(name.clone());
        NamedLock { locks: self, name }
    }

    pub fn is_held(&self, name: &str) -> bool {
        self.held.lock().contains(name)
    }
}

impl Drop for NamedLock<'_> {
    fn drop(&mut self) {
        self.locks.held.lock().remove(&self.name);
        self.locks.released.notify_all();
    }
}

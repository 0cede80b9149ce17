//! Locks by name, which exist only while they are held.

use std::collections::HashSet;

use parking_lot::{Condvar, Mutex};

#[derive(Default)]
pub(crate) struct Turns {
    taken: Mutex<HashSet<String>>,
    freed: Condvar,
}

pub(crate) struct Turn<'a> {
    turns: &'a Turns,
    name: String,
}

impl Turns {
    pub fn take(&self, name: String) -> Turn<'_> {
        let mut taken = self.taken.lock();
        self.freed.wait_while(&mut taken, |taken| taken.contains(&name));
        taken.insert(name.clone());
        Turn { turns: self, name }
    }
}

impl Drop for Turn<'_> {
    fn drop(&mut self) {
        self.turns.taken.lock().remove(&self.name);
        self.turns.freed.notify_all();
    }
}

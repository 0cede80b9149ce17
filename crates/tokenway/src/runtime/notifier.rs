//! Wakes sleeping threads when this engine has made a timer or a job.

use std::time::Duration;

use parking_lot::{Condvar, Mutex};

#[derive(Default)]
pub(crate) struct Notifier {
    count: Mutex<u64>,
    changed: Condvar,
}

impl Notifier {
    pub fn notify_all(&self) {
        *self.count.lock() += 1;
        self.changed.notify_all();
    }

    /// Read it before looking for work, so that no notice between the look and the wait is missed.
    pub fn count(&self) -> u64 {
        *self.count.lock()
    }

    /// Sleeps, unless there has been a notice since the count was `seen`.
    pub fn wait(&self, seen: u64, longest: Duration) {
        self.changed.wait_while_for(&mut self.count.lock(), |count| *count == seen, longest);
    }
}

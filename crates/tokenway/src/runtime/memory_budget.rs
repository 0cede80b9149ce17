//! Large roots take turns. Reading or storing one takes several times its size in memory, which one instance may, but
//! not dozens at once.

use std::cell::Cell;
use std::time::Duration;

use parking_lot::{Condvar, Mutex};
use tokenway_core::Error;

use crate::errors::Result;

/// Work on a root up to this size is not counted, and never waits.
pub(super) const SMALL_ROOT: usize = 1 << 20;
/// The sizes of the larger roots in hand, together. One that is larger still is worked on alone.
const BUDGET: usize = 64 << 20;

#[derive(Default)]
pub(super) struct MemoryBudget {
    used: Mutex<usize>,
    freed: Condvar,
}

/// One command's share of the budget, which it keeps until it is done.
pub(super) struct Reservation<'a> {
    budget: &'a MemoryBudget,
    patience: Duration,
    bytes: Cell<usize>,
}

impl MemoryBudget {
    /// It holds nothing yet.
    pub fn reservation(&self, patience: Duration) -> Reservation<'_> {
        Reservation { budget: self, patience, bytes: Cell::new(0) }
    }
}

impl Reservation<'_> {
    /// Only one that holds nothing waits, so two can never wait for each other.
    pub fn grow_to(&self, bytes: usize) -> Result<()> {
        let held = self.bytes.get();
        if bytes <= held.max(SMALL_ROOT) {
            return Ok(());
        }
        let mut used = self.budget.used.lock();
        let must_wait = |used: &mut usize| held == 0 && *used > 0 && *used + bytes > BUDGET;
        if self.budget.freed.wait_while_for(&mut used, must_wait, self.patience).timed_out() {
            return Err(Error::temporary_limit("too many very large instances are being worked on; try again"));
        }
        *used += bytes - held;
        self.bytes.set(bytes);
        Ok(())
    }
}

impl Drop for Reservation<'_> {
    fn drop(&mut self) {
        if self.bytes.get() > 0 {
            *self.budget.used.lock() -= self.bytes.get();
            self.budget.freed.notify_all();
        }
    }
}

#[test]
fn large_roots_take_turns_and_small_ones_never_wait() {
    let budget = MemoryBudget::default();
    let reservation = || budget.reservation(Duration::from_millis(1));
    let (first, second, third) = (reservation(), reservation(), reservation());
    first.grow_to(BUDGET / 2).unwrap();
    second.grow_to(BUDGET / 2).unwrap();
    third.grow_to(SMALL_ROOT).unwrap();
    assert!(third.grow_to(SMALL_ROOT + 1).unwrap_err().is_temporary_limit());
    first.grow_to(BUDGET).unwrap();
    drop((first, second));
    third.grow_to(3 * BUDGET).unwrap();
}

//! Large roots take turns. Reading, growing or storing one takes several times its size in memory, which one instance may, but
//! not dozens at once.

use std::cell::Cell;
use std::sync::Arc;
use std::time::Duration;

use parking_lot::{Condvar, Mutex};
use tokenway_core::Error;

use crate::errors::Result;

/// Work on a root up to this size is not counted, and never waits.
pub(super) const SMALL_ROOT: usize = 1 << 20;
/// The sizes of the larger roots in hand, together. One that is larger still is worked on alone.
const BUDGET: usize = 64 << 20;
/// A command that adds more than this, to its root or in a script, goes on alone: nobody knows how much is to come.
const LARGE_GROWTH: usize = 8 << 20;

#[derive(Default)]
pub(super) struct MemoryBudget {
    usage: Mutex<Usage>,
    freed: Condvar,
}

#[derive(Default)]
struct Usage {
    reserved: usize,
    /// Commands that wait to go on alone, and their part of `reserved`.
    paused: usize,
    paused_bytes: usize,
}

/// One command's share of the budget, which it keeps until it is done.
pub(super) struct Reservation {
    budget: Arc<MemoryBudget>,
    patience: Duration,
    bytes: Cell<usize>,
}

impl MemoryBudget {
    /// It holds nothing yet.
    pub fn reservation(self: &Arc<Self>, patience: Duration) -> Reservation {
        Reservation { budget: self.clone(), patience, bytes: Cell::new(0) }
    }
}

impl Reservation {
    /// Only one that holds nothing waits, so two can never wait for each other.
    pub fn grow_to(&self, bytes: usize) -> Result<()> {
        let held = self.bytes.get();
        if bytes <= held.max(SMALL_ROOT) {
            return Ok(());
        }
        let mut usage = self.budget.usage.lock();
        let is_full = |usage: &Usage| usage.paused > 0 || (usage.reserved > 0 && usage.reserved + bytes > BUDGET);
        if self.budget.freed.wait_while_for(&mut usage, |usage| held == 0 && is_full(usage), self.patience).timed_out()
        {
            return Err(Error::temporary_limit("too many very large instances are being worked on; try again"));
        }
        usage.reserved += bytes - held;
        self.bytes.set(bytes);
        Ok(())
    }

    /// Takes the whole budget once the command has grown by much. A command cannot be refused halfway, so this has no
    /// deadline. It waits only for commands that are at work, and those have their own.
    pub fn note_growth(&self, bytes: usize) {
        let held = self.bytes.get();
        if bytes <= LARGE_GROWTH || held >= BUDGET {
            return;
        }
        let mut usage = self.budget.usage.lock();
        usage.paused += 1;
        usage.paused_bytes += held;
        self.budget.freed.wait_while(&mut usage, |usage| usage.reserved > usage.paused_bytes);
        usage.paused -= 1;
        usage.paused_bytes -= held;
        usage.reserved += BUDGET - held;
        self.bytes.set(BUDGET);
    }
}

impl Drop for Reservation {
    fn drop(&mut self) {
        if self.bytes.get() > 0 {
            self.budget.usage.lock().reserved -= self.bytes.get();
            self.budget.freed.notify_all();
        }
    }
}

#[test]
fn large_roots_take_turns_and_small_ones_never_wait() {
    let budget = Arc::new(MemoryBudget::default());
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

#[test]
fn commands_that_grow_by_much_go_on_one_at_a_time() {
    use std::sync::atomic::{AtomicUsize, Ordering};

    let budget = Arc::new(MemoryBudget::default());
    let growing = AtomicUsize::new(0);
    let all_hold_some = std::sync::Barrier::new(8);
    std::thread::scope(|scope| {
        for _ in 0..8 {
            scope.spawn(|| {
                let reservation = budget.reservation(Duration::from_secs(60));
                reservation.grow_to(2 * SMALL_ROOT).unwrap();
                all_hold_some.wait();
                reservation.note_growth(LARGE_GROWTH + 1);
                assert_eq!(growing.fetch_add(1, Ordering::SeqCst), 0);
                std::thread::sleep(Duration::from_millis(5));
                growing.fetch_sub(1, Ordering::SeqCst);
            });
        }
    });
    assert_eq!(budget.usage.lock().reserved, 0);
}

//! A scenario's clock, which only `advance` moves.

use std::sync::Arc;
use std::sync::atomic::{AtomicI64, Ordering};

use tokenway::{Engine, Timestamp};

use crate::report::Mismatch;
use crate::session::Stop;

/// 2026-01-05T09:00:00Z.
const START_MICROS: i64 = 1_767_603_600_000_000;
const MOST_STOPS: usize = 10_000;

#[derive(Clone)]
pub(crate) struct Clock(Arc<AtomicI64>);

impl Clock {
    pub fn new() -> Self {
        Self(Arc::new(AtomicI64::new(START_MICROS)))
    }

    pub fn now(&self) -> Timestamp {
        Timestamp::from_unix_micros(self.0.load(Ordering::Relaxed))
    }

    /// Stops at each timer as it falls due, so that what it sets off happens at its own time.
    pub fn advance(&self, engine: &Engine, goal: Timestamp) -> Result<(), Stop> {
        for _ in 0..=MOST_STOPS {
            let due = engine.tick()?.next_due.filter(|due| *due <= goal);
            self.0.fetch_max(due.unwrap_or(goal).unix_micros(), Ordering::Relaxed);
            if due.is_none() {
                return Ok(());
            }
        }
        let found = format!(
            "timers still falling due at {} after {MOST_STOPS} stops; end the repeating timer, or advance by less",
            self.now()
        );
        Err(Stop::Scenario(Mismatch::new("clock", goal.to_string(), found)))
    }
}

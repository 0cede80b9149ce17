//! The one place where time, ids and entropy enter an engine. The simulation replaces it, to repeat a run exactly.

use std::sync::Arc;
use std::time::{Duration, Instant};

use tokenway_script::Timestamp;
use uuid::Uuid;

pub(crate) type Clock = Arc<dyn Fn() -> Timestamp + Send + Sync>;

pub(crate) trait Environment: Send + Sync {
    /// The time of day. It differs between engines, and may be set back.
    fn now(&self) -> Timestamp;

    /// For measuring how long something takes. It never goes back.
    fn uptime(&self) -> Duration;

    /// A UUIDv7, greater than all that this environment gave before.
    fn new_id(&self) -> Uuid;

    /// Bytes that are fit for secrets.
    fn random_bytes(&self) -> [u8; 32];

    /// Whether a command may share its work with more threads, whose order nobody can repeat.
    fn allows_threads(&self) -> bool;
}

/// The machine's clocks and entropy, with the application's time of day if it gave one.
pub(crate) struct System {
    clock: Option<Clock>,
    began: Instant,
}

impl System {
    pub fn new(clock: Option<Clock>) -> Self {
        Self { clock, began: Instant::now() }
    }
}

impl Environment for System {
    fn now(&self) -> Timestamp {
        match &self.clock {
            Some(clock) => clock(),
            None => Timestamp::now(),
        }
    }

    fn uptime(&self) -> Duration {
        self.began.elapsed()
    }

    /// By the machine's clock, so that lists stay in order of creation under a clock that stands still.
    fn new_id(&self) -> Uuid {
        Uuid::now_v7()
    }

    fn random_bytes(&self) -> [u8; 32] {
        rand::random()
    }

    fn allows_threads(&self) -> bool {
        true
    }
}

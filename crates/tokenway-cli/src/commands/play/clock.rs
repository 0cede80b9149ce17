//! A clock that can skip ahead.

use std::sync::Arc;
use std::sync::atomic::{AtomicI64, Ordering};

use tokenway::Timestamp;

#[derive(Clone)]
pub struct Clock {
    /// From `--now`. Without it, time passes while people think.
    fixed: Option<Timestamp>,
    skipped_micros: Arc<AtomicI64>,
}

impl Clock {
    pub fn new(fixed: Option<Timestamp>) -> Self {
        Self { fixed, skipped_micros: Arc::default() }
    }

    pub fn now(&self) -> Timestamp {
        let base = self.fixed.unwrap_or_else(Timestamp::now).unix_micros();
        Timestamp::from_unix_micros(base.saturating_add(self.skipped_micros.load(Ordering::Relaxed)))
    }

    pub fn skip_to(&self, time: Timestamp) {
        let ahead = time.unix_micros().saturating_sub(self.now().unix_micros());
        self.skipped_micros.fetch_add(ahead.max(0), Ordering::Relaxed);
    }
}

//! Measures a thread's own work, which a busy machine does not add to.

use std::cell::Cell;
use std::time::{Duration, Instant};

use cpu_time::ThreadTime;

/// Processor time takes a system call to read, and cannot have moved further than the cheap wall clock has.
const RESOLUTION: Duration = Duration::from_millis(1);

/// The processor time of the thread that reads it. Work that ends within a millisecond makes no system call.
#[derive(Default)]
pub struct Stopwatch {
    read_at: Cell<Option<Instant>>,
    began: Cell<Option<ThreadTime>>,
    used: Cell<Duration>,
}

impl Stopwatch {
    /// It starts at the first reading that comes a millisecond or more after the very first. Until then it is zero.
    pub fn used(&self) -> Duration {
        let now = Instant::now();
        match self.read_at.get() {
            Some(read_at) if now - read_at < RESOLUTION => return self.used.get(),
            Some(_) => match self.began.get() {
                Some(began) => self.used.set(began.elapsed()),
                None => {
                    self.began.set(Some(ThreadTime::now()));
                    self.used.set(Duration::from_nanos(1));
                }
            },
            None => {}
        }
        self.read_at.set(Some(now));
        self.used.get()
    }
}

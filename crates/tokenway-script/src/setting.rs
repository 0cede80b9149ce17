//! What code is given to run with, besides its variables.

use std::time::Duration;

use crate::Timestamp;

/// What one run of a script or expression may use.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct ScriptLimits {
    pub operations: u64,
    /// Of the processor, on the script's own thread.
    pub time: Duration,
    /// In bytes.
    pub memory: usize,
    /// The size of each value that it gives back, roughly as JSON.
    pub value_bytes: usize,
    /// The nesting of each value that it gives back.
    pub value_depth: usize,
}

impl Default for ScriptLimits {
    fn default() -> ScriptLimits {
        ScriptLimits {
            operations: 10_000_000,
            time: Duration::from_secs(2),
            memory: 256 << 20,
            value_bytes: 4 << 20,
            value_depth: 64,
        }
    }
}

/// The time that `now()` gives, and the limits.
#[derive(Clone, Copy, Debug)]
pub struct Setting {
    pub now: Timestamp,
    pub limits: ScriptLimits,
}

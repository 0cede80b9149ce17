//! What code is given to run with, besides its variables.

use std::rc::Rc;
use std::time::Duration;

use crate::{Calendar, Timestamp, Value};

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

/// The engine that runs the code.
pub trait Host {
    /// The work in hand is about to hold this many bytes more than it began with. Waits until there is room for that.
    fn make_room(&self, bytes: usize);

    /// Calls one of the application's functions. The error reads well after "the function `name`".
    fn call(&self, name: &str, arguments: &[Value]) -> Result<Value, String>;

    /// The directory's calendar.
    fn calendar(&self) -> Calendar;

    /// What the directory knows of a user: the map that `user(id)` gives.
    fn user(&self, id: &str) -> Value;

    /// The list that `members(group)` gives.
    fn members(&self, group: &str) -> Value;
}

/// The time that `now()` gives, the limits, and the engine, if there is one.
#[derive(Clone)]
pub struct Setting {
    pub now: Timestamp,
    pub limits: ScriptLimits,
    pub host: Option<Rc<dyn Host>>,
}

impl Setting {
    pub fn calendar(&self) -> Calendar {
        self.host.as_ref().map(|host| host.calendar()).unwrap_or_default()
    }

    /// For code that runs outside an engine.
    pub fn new(now: Timestamp, limits: ScriptLimits) -> Setting {
        Setting { now, limits, host: None }
    }
}

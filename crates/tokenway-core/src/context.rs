//! What a command gets from outside.

use std::rc::Rc;
use std::sync::Arc;
use std::time::Duration;

use tokenway_model::FileLimits;
use tokenway_script::{Calendar, Host, RandomSource, ScriptLimits, Setting, Timestamp, Values};
use uuid::Uuid;

use crate::{Absences, Catalog, Decider};

/// Says who is in which group. Implement it to use your application's own users.
///
/// It is asked while an instance is locked, so answer from memory. A panic is logged, and counts as "in no group".
pub trait Directory: Send + Sync + 'static {
    /// The groups that a user is in.
    fn groups(&self, user: &str) -> Vec<String>;

    /// The users in a group, for pickers and `members(group)`.
    fn members(&self, group: &str) -> Vec<String>;

    /// Whether a user is in a group.
    fn is_member(&self, user: &str, group: &str) -> bool {
        self.groups(user).iter().any(|found| found == group)
    }

    /// What to call a user, if not by id.
    fn display_name(&self, _user: &str) -> Option<String> {
        None
    }

    /// What `user(id)` gives besides `id`, `name` and `groups`: `email`, `manager`, and any facts of your own.
    fn details(&self, _user: &str) -> Values {
        Values::new()
    }

    /// Whether this id may act, or be named in a form, a role or a handover. A closed directory allows only its own.
    fn allows_user(&self, _user: &str) -> bool {
        true
    }

    /// The time zone and working time. By default Monday to Friday, 09:00 to 18:00, in UTC.
    fn calendar(&self) -> Calendar {
        Calendar::new()
    }
}

/// Lets an application keep a handle to its directory, to refresh it.
impl<D: Directory + ?Sized> Directory for Arc<D> {
    fn groups(&self, user: &str) -> Vec<String> {
        D::groups(self, user)
    }

    fn members(&self, group: &str) -> Vec<String> {
        D::members(self, group)
    }

    fn is_member(&self, user: &str, group: &str) -> bool {
        D::is_member(self, user, group)
    }

    fn display_name(&self, user: &str) -> Option<String> {
        D::display_name(self, user)
    }

    fn details(&self, user: &str) -> Values {
        D::details(self, user)
    }

    fn allows_user(&self, user: &str) -> bool {
        D::allows_user(self, user)
    }

    fn calendar(&self) -> Calendar {
        D::calendar(self)
    }
}

/// Bounds on what one file, value, script or command may cost. Passing one gives a refusal or an incident.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
#[non_exhaustive]
pub struct Limits {
    /// The size of a process file, also once its aliases are expanded. Default 16 MiB.
    pub file_bytes: usize,
    /// Nesting in a process file. Default 64.
    pub file_depth: usize,
    /// The size of one variable or submission. Default 4 MiB.
    pub value_bytes: usize,
    /// Nesting in one variable. Default 64, and at most 100.
    pub value_depth: usize,
    /// Operations in one script. Default 10 million.
    pub script_operations: u64,
    /// Processor time for one script, which a busy machine does not add to. Default 2 s.
    pub script_time: Duration,
    /// Memory for one script: the size of the values that it holds at once. Default 256 MiB.
    pub script_memory: usize,
    /// Nodes run by one command. Default 250,000.
    pub run_steps: u64,
    /// Processor time for one command. Default 30 s.
    pub run_time: Duration,
    /// Live tokens in one instance and its children. Default 100,000.
    pub tokens: usize,
    /// The size of one instance and its children, roughly as stored: a value counts each time that it is held. What
    /// one command adds to the history and sends may be as large again. Default 192 MiB.
    pub instance_bytes: usize,
    /// Depth of calls. Default 1,000.
    pub call_depth: u32,
    /// Commands of one engine that wait for one instance. Default 200. Each waits for `run_time` and 15 s at most.
    pub waiting_commands: usize,
}

impl Default for Limits {
    fn default() -> Self {
        let (file, script) = (FileLimits::default(), ScriptLimits::default());
        Self {
            file_bytes: file.bytes,
            file_depth: file.depth,
            value_bytes: script.value_bytes,
            value_depth: script.value_depth,
            script_operations: script.operations,
            script_time: script.time,
            script_memory: script.memory,
            run_steps: 250_000,
            run_time: Duration::from_secs(30),
            tokens: 100_000,
            instance_bytes: 192 << 20,
            call_depth: 1_000,
            waiting_commands: 200,
        }
    }
}

pub struct Context<'a> {
    pub catalog: &'a Catalog,
    pub decider: &'a dyn Decider,
    pub directory: &'a dyn Directory,
    pub absences: &'a Absences,
    pub limits: &'a Limits,
    pub now: Timestamp,
    pub new_id: &'a dyn Fn() -> Uuid,
    pub random: Option<&'a RandomSource>,
    pub host: &'a Rc<dyn Host>,
    /// The processor time that this thread has used since it was first called.
    pub stopwatch: &'a dyn Fn() -> Duration,
    /// The command is one link too many in a chain of messages or timers, so its tokens stop with incidents.
    pub ends_chain: bool,
}

impl Context<'_> {
    pub fn script_limits(&self) -> ScriptLimits {
        ScriptLimits {
            operations: self.limits.script_operations,
            time: self.limits.script_time,
            memory: self.limits.script_memory,
            value_bytes: self.limits.value_bytes,
            value_depth: self.limits.value_depth,
        }
    }

    pub fn setting(&self) -> Setting {
        Setting { now: self.now, limits: self.script_limits(), host: Some(self.host.clone()) }
    }
}

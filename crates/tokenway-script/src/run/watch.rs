//! The state of the run in progress on this thread: its limits, its dice, and why it was stopped.
//!
//! Rhai reports each operation. A tiny script pays for a counter and nothing more. A longer one has its processor time
//! looked at every few operations, and one that handles large values, at each. Nothing outside the run counts against it.

use std::cell::{Cell, RefCell};
use std::rc::Rc;
use std::sync::Arc;
use std::time::Duration;

use rhai::{Dynamic, EvalAltResult, EvalContext, Position};

use super::Outcome;
use super::memory::{Copies, Memory};
use crate::{Calendar, Dice, Fault, Host, RandomSource, ScriptLimits, Setting, Stopwatch, Timestamp};

/// Operations between looks at the clock while all values are small. An operation can at most double a value.
const STRIDE: u64 = 16;
const LARGE_VALUE: usize = 32 << 10;
/// A script that holds this much could take a great deal more within one stride.
const LARGE_MEMORY: usize = 1 << 20;
/// Leaves most of a 2 MiB thread stack to the caller, and to the copying of nested values.
const STACK_BYTES: usize = 768 << 10;

/// The dice of a script. An expression has none.
pub(crate) struct Chance {
    pub dice: Dice,
    pub source: Option<RandomSource>,
}

#[derive(Clone, Copy)]
struct Pace {
    operations: u64,
    next_look: u64,
    stack: Stack,
}

struct Run {
    setting: Setting,
    chance: Option<Chance>,
    stopwatch: Stopwatch,
    /// Its last reading.
    used: Duration,
    has_large_values: bool,
    /// It has yet to finish its first stride.
    is_tiny: bool,
    memory: Memory,
    /// Bytes put into lists and maps since a variable was last read, which is when they are measured.
    stored: usize,
    has_read_outside: bool,
    /// Stays set, so that no `catch` and no library function can swallow it.
    stopped: Option<Fault>,
}

thread_local! {
    static PACE: Cell<Pace> = const { Cell::new(Pace { operations: 0, next_look: 0, stack: Stack(0) }) };
    static RUN: RefCell<Option<Run>> = const { RefCell::new(None) };
}

/// A place on the thread's stack, to measure its growth from.
#[derive(Clone, Copy)]
pub(crate) struct Stack(usize);

impl Stack {
    pub(crate) fn here() -> Stack {
        let marker = 0_u8;
        Stack(std::ptr::from_ref(&marker).addr())
    }

    pub(crate) fn is_used_up(self) -> bool {
        self.0.abs_diff(Stack::here().0) > STACK_BYTES
    }
}

/// Does `work`, which must not unwind, as one run over values of `input_bytes`. A stop overrides its result.
pub(crate) fn watched<T>(
    setting: &Setting,
    chance: &mut Option<Chance>,
    input_bytes: usize,
    copies: Option<Arc<Copies>>,
    work: impl FnOnce() -> Result<T, Fault>,
) -> Result<T, Fault> {
    let has_large_values = input_bytes > LARGE_VALUE;
    let next_look = if has_large_values { 0 } else { STRIDE.min(setting.limits.operations) };
    let run = Run {
        setting: setting.clone(),
        chance: chance.take(),
        has_large_values,
        stopwatch: Stopwatch::default(),
        used: Duration::ZERO,
        memory: Memory::new(setting, input_bytes, copies),
        is_tiny: true,
        stored: 0,
        has_read_outside: false,
        stopped: None,
    };
    // An application's source of random numbers may itself run scripts.
    let outer_pace = PACE.replace(Pace { operations: 0, next_look, stack: Stack::here() });
    let outer_run = RUN.replace(Some(run));
    let result = work();
    PACE.set(outer_pace);
    let Some(run) = RUN.replace(outer_run) else { return result };
    *chance = run.chance;
    run.stopped.map_or(result, Err)
}

fn with_run<T>(action: impl FnOnce(&mut Run) -> T) -> T {
    RUN.with_borrow_mut(|run| action(run.as_mut().expect("code runs only inside `watched`")))
}

/// Counts one operation.
pub(super) fn must_stop() -> bool {
    let mut pace = PACE.get();
    pace.operations += 1;
    let mut stop = false;
    if pace.operations > pace.next_look || pace.stack.is_used_up() {
        stop = with_run(|run| run.look(&mut pace));
    }
    PACE.set(pace);
    stop
}

/// Counts one step of a function that may take many.
pub(super) fn step() -> Outcome<()> {
    if must_stop() { Err(termination()) } else { Ok(()) }
}

/// Asks to allocate `bytes` in one operation.
pub(super) fn reserve(bytes: usize) -> Outcome<()> {
    if bytes <= LARGE_VALUE {
        return Ok(());
    }
    look_at_next_operation();
    let fault = with_run(|run| {
        run.has_large_values = true;
        run.memory.check(bytes).err()
    });
    fault.map_or(Ok(()), stop)
}

/// Counts a value that is being put into a list or map, or has just been made into one.
pub(super) fn store(bytes: usize) -> Outcome<()> {
    let checked = with_run(|run| {
        run.has_large_values |= bytes > LARGE_MEMORY;
        run.stored += bytes;
        // A value may be counted both as it is made and as it is assigned.
        run.memory.check_alone(bytes.max(run.stored / 4))
    });
    checked.or_else(stop)
}

/// Counts the results of one `map` or the like, which no variable holds yet, until it is dropped.
#[derive(Default)]
pub(super) struct Collected(usize);

impl Collected {
    pub fn add(&mut self, bytes: usize) -> Outcome<()> {
        self.0 += bytes;
        let checked = with_run(|run| {
            run.memory.collected += bytes;
            run.memory.check_alone(run.memory.collected)
        });
        checked.or_else(stop)
    }
}

impl Drop for Collected {
    fn drop(&mut self) {
        with_run(|run| run.memory.collected -= self.0);
    }
}

pub(super) fn before_read(context: &EvalContext) -> Outcome<()> {
    let checked = with_run(|run| {
        run.stored = 0;
        if run.is_tiny && !run.has_large_values {
            return Ok(());
        }
        run.has_large_values |= run.memory.held() > LARGE_MEMORY;
        run.memory.look(context, run.used)
    });
    checked.or_else(stop)
}

/// Ends the run, whatever the script does next.
pub(crate) fn stop<T>(fault: Fault) -> Outcome<T> {
    with_run(|run| run.stopped = run.stopped.take().or(Some(fault)));
    look_at_next_operation();
    Err(termination())
}

fn look_at_next_operation() {
    PACE.set(Pace { next_look: 0, ..PACE.get() });
}

fn termination() -> Box<EvalAltResult> {
    EvalAltResult::ErrorTerminated(Dynamic::UNIT, Position::NONE).into()
}

pub(super) fn now() -> Timestamp {
    with_run(|run| {
        run.has_read_outside = true;
        run.setting.now
    })
}

/// The host, for a look at the directory. That changes between commands, as the clock does.
pub(super) fn directory() -> Option<Rc<dyn Host>> {
    with_run(|run| {
        run.has_read_outside = true;
        run.setting.host.clone()
    })
}

pub(super) fn calendar() -> Calendar {
    directory().map(|host| host.calendar()).unwrap_or_default()
}

/// Whether the clock or the directory was read since this was last asked.
pub(crate) fn take_outside_reading() -> bool {
    with_run(|run| std::mem::take(&mut run.has_read_outside))
}

pub(crate) fn limits() -> ScriptLimits {
    with_run(|run| run.setting.limits)
}

pub(super) fn host() -> Option<Rc<dyn Host>> {
    with_run(|run| run.setting.host.clone())
}

/// `None` in an expression.
pub(super) fn with_chance<T>(action: impl FnOnce(&mut Chance) -> T) -> Option<T> {
    with_run(|run| run.chance.as_mut().map(action))
}

pub(super) fn too_deep() -> Fault {
    Fault::Limit(
        "the script's function calls nest deeper than the limit; does a function call itself without end?".into(),
    )
}

impl Run {
    fn look(&mut self, pace: &mut Pace) -> bool {
        if self.stopped.is_none() {
            self.stopped = self.check(pace).err();
        }
        let stride = if self.has_large_values || self.stopped.is_some() { 0 } else { STRIDE };
        pace.next_look = (pace.operations + stride).min(self.setting.limits.operations);
        self.stopped.is_some()
    }

    fn check(&mut self, pace: &Pace) -> Result<(), Fault> {
        let ScriptLimits { operations, time, .. } = self.setting.limits;
        if pace.operations > operations {
            return Err(Fault::Limit(format!("the script passed the limit of {operations} operations")));
        }
        if pace.stack.is_used_up() {
            return Err(too_deep());
        }
        self.is_tiny = false;
        self.used = self.stopwatch.used();
        if self.used > time {
            return Err(Fault::Limit(format!("the script ran longer than the limit of {time:?}")));
        }
        Ok(())
    }
}

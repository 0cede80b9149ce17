//! The state of the run in progress on this thread: its limits, its dice, and why it was stopped.
//!
//! Rhai reports each operation. A tiny script pays for a counter and nothing more. A longer one has the clock read
//! every few operations, and one that handles large values, at each. A library cannot replace the allocator, so
//! memory is judged by how much the whole process has grown since the script's first millisecond.

use std::cell::{Cell, RefCell};
use std::time::{Duration, Instant};

use rhai::{Dynamic, EvalAltResult, Position};

use super::Outcome;
use crate::text::byte_size;
use crate::{Dice, Fault, RandomSource, ScriptLimits, Setting, Timestamp};

/// Operations between looks at the clock while all values are small. An operation can at most double a value.
const STRIDE: u64 = 16;
/// A stride that takes this long is copying large values.
const SLOW_STRIDE: Duration = Duration::from_micros(200);
const MEMORY_SAMPLE_INTERVAL: Duration = Duration::from_millis(1);
const LARGE_VALUE: usize = 32 << 10;
const LARGE_GROWTH: usize = 8 << 20;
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

#[derive(Clone, Copy)]
struct Clock {
    started: Instant,
    looked: Instant,
    sampled: Instant,
}

struct Run {
    setting: Setting,
    chance: Option<Chance>,
    has_large_values: bool,
    clock: Option<Clock>,
    least_memory: Option<usize>,
    /// Stays set, so that no `catch` and no library function can swallow it.
    stopped: Option<Fault>,
}

thread_local! {
    static PACE: Cell<Pace> = const { Cell::new(Pace { operations: 0, next_look: 0, stack: Stack(0) }) };
    static HAS_GROWN: Cell<bool> = const { Cell::new(false) };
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
    work: impl FnOnce() -> Result<T, Fault>,
) -> Result<T, Fault> {
    let has_large_values = input_bytes > LARGE_VALUE;
    let next_look = if has_large_values { 0 } else { STRIDE.min(setting.limits.operations) };
    let run = Run {
        setting: *setting,
        chance: chance.take(),
        has_large_values,
        clock: None,
        least_memory: None,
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
        run.check_memory(bytes).err()
    });
    fault.map_or(Ok(()), stop)
}

/// Ends the run, whatever the script does next.
pub(super) fn stop<T>(fault: Fault) -> Outcome<T> {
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
    with_run(|run| run.setting.now)
}

pub(super) fn limits() -> ScriptLimits {
    with_run(|run| run.setting.limits)
}

/// `None` in an expression.
pub(super) fn with_chance<T>(action: impl FnOnce(&mut Chance) -> T) -> Option<T> {
    with_run(|run| run.chance.as_mut().map(action))
}

/// To be called once a run's values are freed. glibc keeps freed memory, and the next script would fill it unseen
/// before growing by a whole limit more: a few runaways in a row would add up to gigabytes.
pub(crate) fn give_back_memory() {
    if HAS_GROWN.replace(false) {
        #[cfg(all(target_os = "linux", target_env = "gnu"))]
        {
            #[expect(unsafe_code, reason = "declares a function of glibc that takes no pointer and is thread-safe")]
            unsafe extern "C" {
                safe fn malloc_trim(pad: usize) -> std::ffi::c_int;
            }
            malloc_trim(0);
        }
    }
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
        let now = Instant::now();
        let clock = self.clock.get_or_insert(Clock { started: now, looked: now, sampled: now });
        if now - clock.started > time {
            return Err(Fault::Limit(format!("the script ran longer than the limit of {time:?}")));
        }
        self.has_large_values |= now - clock.looked > SLOW_STRIDE;
        clock.looked = now;
        if now - clock.sampled < MEMORY_SAMPLE_INTERVAL {
            return Ok(());
        }
        clock.sampled = now;
        self.check_memory(0)
    }

    fn check_memory(&mut self, wanted: usize) -> Result<(), Fault> {
        let in_use = memory_stats::memory_stats().map_or(0, |stats| stats.physical_mem);
        let least = self.least_memory.map_or(in_use, |least| least.min(in_use));
        self.least_memory = Some(least);
        let growth = (in_use - least).saturating_add(wanted);
        if growth > LARGE_GROWTH {
            self.has_large_values = true;
            HAS_GROWN.set(true);
        }
        let limit = self.setting.limits.memory;
        if growth > limit {
            return Err(Fault::Limit(format!("the script needs more memory than the limit of {}", byte_size(limit))));
        }
        Ok(())
    }
}

//! A script's memory: the size of the values that it holds, in the variables of each call in progress.
//!
//! Rhai shows a call's variables only when one of them is read, and measuring them takes as long as copying them. So
//! they are measured at a read, and only as often as the script's own work pays for.

use std::collections::BTreeMap;
use std::rc::Rc;
use std::sync::Arc;
use std::time::Duration;

use rhai::{Dynamic, EvalContext, ImmutableString};

use crate::text::byte_size;
use crate::{Fault, Host, Setting};

pub(super) const ITEM_BYTES: usize = size_of::<Dynamic>();
/// A list's or a text's own block.
const HEADER_BYTES: usize = 40;
/// The first node of a B-tree, and each entry's share of the others.
const MAP_BYTES: usize = 450;
const ENTRY_BYTES: usize = 32;
/// How long a script works, for each value that it holds, before they are measured again. Near the limit it is
/// about the time of one more copy.
const WORK_PER_VALUE: Duration = Duration::from_nanos(40);
const WORK_PER_VALUE_NEAR_LIMIT: Duration = Duration::from_nanos(12);
const FEW_VALUES: u32 = 8;

/// For each variable that one expression copies several times, as `[a, a]` does, how many times.
pub(crate) type Copies = BTreeMap<ImmutableString, usize>;

#[derive(Default, Clone, Copy)]
pub(super) struct Size {
    pub bytes: usize,
    values: u32,
}

impl Size {
    pub fn of(value: &Dynamic) -> Size {
        let mut size = Size::default();
        size.add(value);
        size
    }

    fn add(&mut self, value: &Dynamic) {
        self.values = self.values.saturating_add(1);
        self.bytes += ITEM_BYTES;
        if value.is_int() {
            return;
        }
        if let Ok(text) = value.as_immutable_string_ref() {
            // Copies of a text share it.
            self.bytes += (HEADER_BYTES + text.len()) / text.strong_count();
        } else if let Ok(items) = value.as_array_ref() {
            self.bytes += HEADER_BYTES;
            items.iter().for_each(|item| self.add(item));
        } else if let Ok(entries) = value.as_map_ref() {
            self.bytes += MAP_BYTES;
            for (key, item) in entries.iter() {
                self.bytes += ENTRY_BYTES + key.len();
                self.add(item);
            }
        }
    }
}

/// One call in progress, as it was last measured.
#[derive(Default, Clone, Copy)]
struct Frame {
    bytes: usize,
    /// The run's processor time at which it is measured again.
    due: Option<Duration>,
    /// It holds so few values that it is measured at every read until the stopwatch runs, which takes a millisecond.
    is_cheap: bool,
}

pub(super) struct Memory {
    limit: usize,
    host: Option<Rc<dyn Host>>,
    /// The variables that the script was given, which do not count against it.
    given: usize,
    copies: Option<Arc<Copies>>,
    /// By depth of call.
    frames: Vec<Frame>,
    /// In all of them.
    held: usize,
    /// The results so far of each `map` and the like that is in progress.
    pub collected: usize,
}

impl Memory {
    pub fn new(setting: &Setting, given: usize, copies: Option<Arc<Copies>>) -> Memory {
        Memory {
            limit: setting.limits.memory,
            host: setting.host.clone(),
            given,
            copies,
            frames: Vec::new(),
            held: 0,
            collected: 0,
        }
    }

    pub fn held(&self) -> usize {
        self.held
    }

    /// Whether there is room for `wanted` more.
    pub fn check(&self, wanted: usize) -> Result<(), Fault> {
        self.check_alone(wanted.saturating_add(self.held + self.collected))
    }

    /// For what may be counted in a frame already.
    pub fn check_alone(&self, bytes: usize) -> Result<(), Fault> {
        let own = bytes.saturating_sub(self.given);
        if own > self.limit {
            return Err(Fault::Limit(format!(
                "the script needs more memory than the limit of {}",
                byte_size(self.limit)
            )));
        }
        if let Some(host) = &self.host {
            host.make_room(own);
        }
        Ok(())
    }

    /// A variable is about to be read, after `used` of processor time.
    pub fn look(&mut self, context: &EvalContext, used: Duration) -> Result<(), Fault> {
        let level = context.call_level();
        if self.frames.len() > level + 1 {
            self.held -= self.frames.drain(level + 1..).map(|frame| frame.bytes).sum::<usize>();
        }
        self.frames.resize(level + 1, Frame::default());
        let is_new = match self.frames[level].due {
            Some(due) if used <= due && !self.frames[level].is_cheap => return Ok(()),
            due => due.is_none(),
        };
        // `this` and what closures share outlive a call, and were not copied for it. Measuring them for each new call
        // would cost far more than the call.
        let (mut own, mut borrowed, mut to_copy) = (Size::default(), Size::default(), 0);
        for (name, _, value) in context.scope().iter_raw() {
            let before = own.bytes + borrowed.bytes;
            if !value.is_shared() {
                own.add(value);
            } else if !is_new {
                borrowed.add(value);
            }
            let copies = self.copies.as_ref().and_then(|copies| copies.get(name));
            if let Some(copies) = copies {
                to_copy = to_copy.max((own.bytes + borrowed.bytes - before).saturating_mul(*copies));
            }
        }
        if !is_new && let Some(this) = context.this_ptr() {
            borrowed.add(this);
        }
        let values = own.values.saturating_add(borrowed.values);
        let is_cheap = used.is_zero() && values <= FEW_VALUES;
        self.held = self.held + own.bytes - self.frames[level].bytes;
        let work = if self.held > self.limit / 4 { WORK_PER_VALUE_NEAR_LIMIT } else { WORK_PER_VALUE };
        self.frames[level] = Frame { bytes: own.bytes, due: Some(used + work * values), is_cheap };
        self.check(0)?;
        self.check_alone(own.bytes + borrowed.bytes)?;
        // No look can come between those copies, so it is too late once they are made. Some may be freed at once.
        self.check_alone(to_copy / 2)
    }
}

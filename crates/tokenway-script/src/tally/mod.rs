//! Tests one condition again and again over a list whose items change one at a time, as `until` does.
//!
//! The condition runs as written, but gets a stand-in for the list. The stand-in answers `len`, indexing, `filter`,
//! `map`, `some`, `all`, `contains` and `sum` from what it remembers, and calls closures only for the items that have
//! changed. Any other use of it is an error. Only a plain `false` is believed: in every other case the caller tests the
//! condition on the real list, so results and messages are always those of the real list.

mod lists;
mod methods;

use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use rhai::Dynamic;

use crate::code::Read;
use crate::{Code, Setting, Value};
use lists::Lists;
use methods::StandIn;
pub(crate) use methods::{refuse_to_store, register};

/// A list, and what one condition has worked out about it. Clones are the same tally.
#[derive(Clone, Debug)]
pub struct Tally(Arc<Mutex<State>>);

#[derive(Debug)]
struct State {
    lists: Lists,
    lending: Lending,
}

/// What gets a stand-in. Each time that the condition cannot work with them, it gets fewer.
#[derive(Clone, Copy, Debug, PartialEq)]
enum Lending {
    /// Also other variables, as `voters` in `voters.len()`, which would otherwise be copied for each test.
    LongLists,
    OwnList,
    Nothing,
}

impl Tally {
    /// A shorter list is quicker to copy.
    pub const LONG_LIST: usize = 32;

    pub fn new(items: &[Value]) -> Tally {
        Tally(Arc::new(Mutex::new(State { lists: Lists::new(items), lending: Lending::LongLists })))
    }

    pub fn set(&self, index: usize, item: Value) {
        self.state().lists.set(index, item);
    }

    /// Whether the condition is surely false, with the list under `name`. It must be the same code each time.
    pub fn is_false(&self, condition: &Code, setting: &Setting, name: Option<&str>, read: Read) -> bool {
        loop {
            let lending = self.state().lending;
            if lending == Lending::Nothing || condition.inspects_values {
                return false;
            }
            let lend = |wanted: &str| {
                if Some(wanted) == name {
                    return Some(Dynamic::from(StandIn::Tallied(self.clone(), Lists::WHOLE)));
                }
                match read(wanted) {
                    Some(Value::List(items)) if lending == Lending::LongLists && items.len() >= Self::LONG_LIST => {
                        Some(Dynamic::from(StandIn::Other(items)))
                    }
                    _ => None,
                }
            };
            if let Ok(result) = condition.evaluate_lending(setting, read, Some(&lend)) {
                return result == Value::Bool(false);
            }
            let mut state = self.state();
            state.lists.forget();
            state.lending = if lending == Lending::LongLists { Lending::OwnList } else { Lending::Nothing };
        }
    }

    /// A closure cannot reach the tally that calls it, since one that captures a stand-in is refused.
    fn state(&self) -> MutexGuard<'_, State> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

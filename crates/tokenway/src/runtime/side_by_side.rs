//! Sharing work between threads, so that a slow item delays no other, and the database commits many at once.

use std::collections::HashMap;
use std::hash::Hash;
use std::sync::atomic::Ordering;

use parking_lot::Mutex;

use super::Runtime;

/// Fewer items than this are worked off in order, by the caller alone.
pub(super) const FEWEST_TO_SHARE: usize = 16;
/// For all callers of one engine together.
const MOST_HELPERS: usize = 32;

impl Runtime {
    /// Whether so many items are worth sharing. In memory they never are, and the same commands give the same history.
    pub(super) fn would_share(&self, items: usize) -> bool {
        items >= FEWEST_TO_SHARE && self.store.keeps_roots() && self.environment.allows_threads()
    }

    /// Does `work` for every item, beginning them in order. Each thread has a state of its own, and all are given back.
    pub(super) fn side_by_side<T: Send, S: Send>(
        &self,
        items: Vec<T>,
        new_state: impl Fn() -> S + Sync,
        work: impl Fn(&mut S, T) + Sync,
    ) -> Vec<S> {
        let wanted = items.len().saturating_sub(1);
        let items = Mutex::new(items.into_iter());
        let work_off = || {
            let mut state = new_state();
            loop {
                let Some(item) = items.lock().next() else { return state };
                work(&mut state, item);
            }
        };
        std::thread::scope(|scope| {
            let mut helpers = Vec::new();
            while helpers.len() < wanted
                && let Some(permit) = Permit::take(self)
            {
                let help = || {
                    let _permit = permit;
                    work_off()
                };
                // With no thread to be had, it only takes longer.
                let Ok(helper) = std::thread::Builder::new().spawn_scoped(scope, help) else { break };
                helpers.push(helper);
            }
            let mut states = vec![work_off()];
            for helper in helpers {
                states.push(helper.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic)));
            }
            states
        })
    }
}

/// One of the engine's helpers.
struct Permit<'a>(&'a Runtime);

impl<'a> Permit<'a> {
    fn take(runtime: &'a Runtime) -> Option<Self> {
        let permit = Self(runtime);
        (runtime.helpers.fetch_add(1, Ordering::Relaxed) < MOST_HELPERS).then_some(permit)
    }
}

impl Drop for Permit<'_> {
    fn drop(&mut self) {
        self.0.helpers.fetch_sub(1, Ordering::Relaxed);
    }
}

/// Puts items with the same key together, for those that must stay in order. Groups are in order of their first items.
pub(super) fn group_by<T, K: Eq + Hash>(items: impl IntoIterator<Item = T>, key: impl Fn(&T) -> K) -> Vec<Vec<T>> {
    let mut places = HashMap::new();
    let mut groups: Vec<Vec<T>> = Vec::new();
    for item in items {
        let place = *places.entry(key(&item)).or_insert(groups.len());
        if place == groups.len() {
            groups.push(Vec::new());
        }
        groups[place].push(item);
    }
    groups
}

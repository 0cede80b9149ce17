//! Sharing one of the server's limits between callers.

use std::collections::HashMap;
use std::hash::Hash;
use std::sync::{Arc, Weak};

use parking_lot::Mutex;
use tokenway::{Error, Result};

/// Something that all accounts draw on. None may hold more than it leaves free, so one gets at most half, the next
/// half of the rest, and a newcomer finds room.
pub struct Budget {
    /// What there is too much of, for the refusal.
    what: &'static str,
    ledger: Mutex<Ledger>,
}

struct Ledger {
    free: usize,
    held: HashMap<Arc<str>, usize>,
}

/// One account's part of a budget, which it gives back when this is dropped.
pub struct Share {
    budget: Arc<Budget>,
    account: Arc<str>,
    amount: usize,
}

impl Budget {
    pub fn new(total: usize, what: &'static str) -> Arc<Self> {
        Arc::new(Self { what, ledger: Mutex::new(Ledger { free: total, held: HashMap::new() }) })
    }

    pub fn take(self: &Arc<Self>, account: &Arc<str>, amount: usize) -> Result<Share> {
        let mut share = Share { budget: Arc::clone(self), account: Arc::clone(account), amount: 0 };
        share.grow_to(amount)?;
        Ok(share)
    }
}

impl Share {
    pub fn grow_to(&mut self, amount: usize) -> Result<()> {
        if amount <= self.amount {
            return Ok(());
        }
        let more = amount - self.amount;
        let mut ledger = self.budget.ledger.lock();
        let held = ledger.held.get(&self.account).unwrap_or(&0) + more;
        if held + more > ledger.free {
            return Err(Error::temporary_limit(format!("too many {}; try again shortly", self.budget.what)));
        }
        ledger.free -= more;
        ledger.held.insert(Arc::clone(&self.account), held);
        self.amount = amount;
        Ok(())
    }
}

impl Drop for Share {
    fn drop(&mut self) {
        if self.amount == 0 {
            return;
        }
        let mut ledger = self.budget.ledger.lock();
        ledger.free += self.amount;
        if let Some(held) = ledger.held.get_mut(&self.account) {
            *held -= self.amount;
            if *held == 0 {
                ledger.held.remove(&self.account);
            }
        }
    }
}

/// One value for each key, which lasts for as long as somebody uses it.
pub struct PerKey<K, V>(Mutex<HashMap<K, Weak<V>>>);

impl<K: Eq + Hash, V> PerKey<K, V> {
    pub fn new() -> Self {
        Self(Mutex::default())
    }

    pub fn get_or(&self, key: K, make: impl FnOnce() -> V) -> Arc<V> {
        let mut values = self.0.lock();
        if let Some(value) = values.get(&key).and_then(Weak::upgrade) {
            return value;
        }
        if values.len() == values.capacity() {
            values.retain(|_, value| value.strong_count() > 0);
        }
        let value = Arc::new(make());
        values.insert(key, Arc::downgrade(&value));
        value
    }
}

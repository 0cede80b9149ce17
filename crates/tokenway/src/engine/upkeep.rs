//! Looking after a store as a whole.

use tokenway_script::Timestamp;

use super::Engine;
use crate::errors::Result;
use crate::receipts::remember;
use crate::view::Tick;

impl Engine {
    /// Fires every timer that is due by the engine's clock, earliest first, and finishes any delivery that a crash
    /// cut short. Call it regularly, or use [`timer_thread`](Self::timer_thread). For the operator.
    ///
    /// On a database, 16 or more timers are begun in that order and worked off side by side.
    /// Any number of engines may tick on one database: each timer fires once.
    #[tracing::instrument(level = "debug", skip_all)]
    pub fn tick(&self) -> Result<Tick> {
        self.require_operator("fire timers")?;
        self.idempotent(&"tick", |request| remember(&*self.runtime.store, request, self.runtime.tick()?))
    }

    /// Deletes the root instances that ended before this time, with their children, history, files and request ids.
    /// Gives their number. For the operator.
    #[tracing::instrument(level = "debug", skip_all, fields(%before))]
    pub fn purge(&self, before: Timestamp) -> Result<u64> {
        self.require_operator("purge")?;
        // Refuses a schema that another engine has upgraded.
        self.runtime.deployments()?;
        let store = &*self.runtime.store;
        self.idempotent(&("purge", before), |request| remember(store, request, store.purge(before)?))
    }

    /// For the command line's short ids; not a stable interface. `kind` is `instance`, `task`, `incident` or `job`.
    #[doc(hidden)]
    pub fn ids_containing(&self, kind: &str, part: &str) -> Result<Vec<String>> {
        self.require_operator("search ids")?;
        let digits = part.trim().replace('-', "").to_ascii_lowercase();
        if digits.is_empty() || !digits.bytes().all(|digit| digit.is_ascii_hexdigit()) {
            return Ok(Vec::new());
        }
        Ok(self.runtime.store.ids_containing(kind, &digits, 10)?.iter().map(ToString::to_string).collect())
    }
}

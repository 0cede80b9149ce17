//! Looking after a store as a whole.

use super::Engine;
use crate::{Result, Timestamp};

impl Engine {
    /// Deletes the root instances that ended before this time, with their children, history and request ids.
    /// Gives their number. For the operator.
    #[tracing::instrument(level = "debug", skip_all, fields(%before))]
    pub fn purge(&self, before: Timestamp) -> Result<u64> {
        self.require_operator("purge")?;
        // Refuses a schema that another engine has upgraded.
        self.known()?;
        self.once(&("purge", before), |request| self.remember(request, self.shared.store.purge(before)?))
    }

    /// For the command line's short ids; not a stable interface. `kind` is `instance`, `task`, `incident` or `job`.
    #[doc(hidden)]
    pub fn ids_containing(&self, kind: &str, part: &str) -> Result<Vec<String>> {
        self.require_operator("search ids")?;
        let digits = part.trim().replace('-', "").to_ascii_lowercase();
        if digits.is_empty() || !digits.bytes().all(|digit| digit.is_ascii_hexdigit()) {
            return Ok(Vec::new());
        }
        Ok(self.shared.store.ids_containing(kind, &digits, 10)?.iter().map(ToString::to_string).collect())
    }
}

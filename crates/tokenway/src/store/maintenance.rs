//! What an operator asks of a store as a whole.

use std::path::Path;

use crate::errors::Result;

pub(crate) trait MaintenanceStore {
    /// Succeeds only if a write can be committed. It answers within a few seconds, whatever else is waiting.
    fn health(&self) -> Result<()>;

    /// Writes all that was committed at one moment to a new SQLite file.
    fn backup(&self, path: &Path) -> Result<()>;
}

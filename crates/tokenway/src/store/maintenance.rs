//! What an operator asks of a store as a whole.

use crate::errors::Result;

pub(crate) trait MaintenanceStore {
    /// Succeeds only if a write can be committed. It answers within a few seconds, whatever else is waiting.
    fn health(&self) -> Result<()>;
}

//! Checking on the database.

use super::Engine;
use crate::errors::Result;

impl Engine {
    /// Succeeds only if the database answers and a write can be committed. Otherwise the `storage` error says that
    /// nothing can be written, and why. For the operator.
    ///
    /// It waits for no instance and no busy connection, gives up after 2 s, and may be called every second.
    pub fn health(&self) -> Result<()> {
        self.require_operator("check the database's health")?;
        self.runtime.store.health()
    }
}

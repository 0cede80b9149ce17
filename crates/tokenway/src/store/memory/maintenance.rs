//! In memory: maintenance.

use super::Memory;
use crate::errors::Result;
use crate::store::MaintenanceStore;

impl MaintenanceStore for Memory {
    fn health(&self) -> Result<()> {
        self.write(|_| ())
    }
}

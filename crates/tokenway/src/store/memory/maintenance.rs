//! In memory: maintenance.

use std::path::Path;

use tokenway_core::{Error, ErrorCode};

use super::Memory;
use crate::errors::Result;
use crate::store::MaintenanceStore;

impl MaintenanceStore for Memory {
    fn health(&self) -> Result<()> {
        self.write(|_| ())
    }

    fn backup(&self, _: &Path) -> Result<()> {
        Err(Error::new(ErrorCode::InvalidInput, "an engine in memory has no database to back up"))
    }
}

//! In SQL: maintenance.

use std::path::Path;
use std::time::Duration;

use super::{Database, storage_error};
use crate::errors::Result;
use crate::store::MaintenanceStore;

/// How long a health check may take.
pub(crate) const PROBE_TIMEOUT: Duration = Duration::from_secs(2);

/// A write that leaves nothing behind. Its row is new each time, so no engine's probe waits for another's.
/// `value` is an SQL expression.
pub(crate) fn probe_statements(value: &str) -> String {
    let id: u64 = rand::random();
    format!(
        "INSERT INTO tokenway_records (kind, id, owner, value) VALUES ('health', '{id}', '', {value});
        DELETE FROM tokenway_records WHERE kind = 'health' AND id = '{id}'"
    )
}

impl<D: Database> MaintenanceStore for D {
    fn health(&self) -> Result<()> {
        self.probe().map_err(|error| storage_error(format!("nothing can be written: {error}")).caused_by(error))
    }

    fn backup(&self, path: &Path) -> Result<()> {
        self.copy_to(path)
    }
}

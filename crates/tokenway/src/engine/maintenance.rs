//! Checking on the database, and backing it up.

use std::path::Path;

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

    /// Copies the database, as it is at one moment, to a new SQLite file, while commands go on. The copy opens with
    /// `Engine::sqlite`. A file that exists is a `conflict`. For the operator.
    ///
    /// It needs the feature `sqlite`, also on PostgreSQL. An engine in memory has nothing to copy.
    pub fn backup(&self, path: impl AsRef<Path>) -> Result<()> {
        self.require_operator("back up the database")?;
        self.runtime.store.backup(path.as_ref())
    }

    /// For the command line; not a stable interface. Backs a database up without making or migrating it.
    #[doc(hidden)]
    #[cfg(feature = "sqlite")]
    pub fn backup_sqlite(source: &Path, path: &Path) -> Result<()> {
        crate::store::sqlite::backup::copy(source, path)
    }

    /// For the command line; not a stable interface. Backs a database up without making or migrating its tables.
    #[doc(hidden)]
    #[cfg(feature = "postgres")]
    pub fn backup_postgres(url: &str, path: &Path) -> Result<()> {
        crate::store::MaintenanceStore::backup(&crate::store::postgres::Postgres::as_it_is(url)?, path)
    }
}

//! An engine's settings.

use std::fmt;
use std::sync::Arc;

use tokenway_core::{Directory, Limits};
use tokenway_script::Timestamp;

use super::Engine;
use crate::callbacks::{Guarded, or_nothing};
use crate::environment::{Clock, System};
use crate::runtime::{Runtime, Settings};
use crate::store::Store;
use crate::store::memory::Memory;

/// Sets an engine's clock, limits, random numbers and directory. Made by [`Engine::builder`].
///
/// ```
/// use tokenway::{Engine, Limits, Roster};
///
/// let mut limits = Limits::default();
/// limits.tokens = 500;
/// let directory = Roster::new().group("managers", ["boris", "vera"]);
/// let engine = Engine::builder().limits(limits).directory(directory).seed(7).in_memory();
/// ```
#[derive(Clone, Default)]
#[must_use]
pub struct Builder {
    clock: Option<Clock>,
    settings: Settings,
}

impl Builder {
    /// Replaces the system's clock.
    pub fn clock(self, clock: impl Fn() -> Timestamp + Send + Sync + 'static) -> Self {
        Self { clock: Some(Arc::new(clock)), ..self }
    }

    /// Replaces the default limits.
    pub fn limits(mut self, limits: Limits) -> Self {
        self.settings.limits = limits;
        // Deeper values could be stored, but not read back.
        self.settings.limits.value_depth = limits.value_depth.min(100);
        self
    }

    /// Makes `random()` repeatable: the first instance gets this seed, and each later one the next number.
    pub fn seed(mut self, seed: u64) -> Self {
        self.settings.seed = Some(seed);
        self
    }

    /// Answers each `random(low, high)` in place of the instance's own generator. `None` fails the script.
    pub fn random(mut self, source: impl Fn(i64, i64) -> Option<i64> + Send + Sync + 'static) -> Self {
        let guarded = move |low: i64, high: i64| or_nothing("the source of random numbers", || source(low, high));
        self.settings.random = Some(Arc::new(guarded));
        self
    }

    /// Says who is in which group, in place of the directory that [`Engine::set_directory`] stores.
    pub fn directory(mut self, directory: impl Directory) -> Self {
        self.settings.directory = Some(Arc::new(Guarded(directory)));
        self
    }

    /// An engine that keeps everything in memory, until its last handle is dropped.
    pub fn in_memory(self) -> Engine {
        self.on(Box::new(Memory::default()))
    }

    /// An engine on an SQLite file. See [`Engine::sqlite`].
    #[cfg(feature = "sqlite")]
    pub fn sqlite(self, path: impl AsRef<std::path::Path>) -> crate::Result<Engine> {
        self.on_database(Box::new(crate::store::sqlite::Sqlite::open(path.as_ref())?))
    }

    /// An engine on a PostgreSQL database. See [`Engine::postgres`].
    #[cfg(feature = "postgres")]
    pub fn postgres(self, url: impl AsRef<str>) -> crate::Result<Engine> {
        self.on_database(Box::new(crate::store::postgres::Postgres::open(url.as_ref())?))
    }

    #[cfg(any(feature = "sqlite", feature = "postgres"))]
    fn on_database(self, store: Box<dyn Store>) -> crate::Result<Engine> {
        let engine = self.on(store);
        engine.runtime.reindex_tasks()?;
        Ok(engine)
    }

    pub(crate) fn on(self, store: Box<dyn Store>) -> Engine {
        Engine::new(Runtime::new(self.settings, Box::new(System::new(self.clock)), store))
    }
}

impl fmt::Debug for Builder {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.debug_struct("Builder").field("limits", &self.settings.limits).finish_non_exhaustive()
    }
}

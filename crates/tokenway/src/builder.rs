//! An engine's settings.

use std::fmt;
use std::sync::Arc;

use tokenway_script::RandomSource;

use crate::callbacks::{Guarded, or_nothing};
use crate::store::Memory;
use crate::{Directory, Engine, Limits, Timestamp};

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
    pub(crate) clock: Option<Arc<dyn Fn() -> Timestamp + Send + Sync>>,
    pub(crate) limits: Limits,
    pub(crate) seed: Option<u64>,
    pub(crate) random: Option<RandomSource>,
    pub(crate) directory: Option<Arc<dyn Directory>>,
}

impl Builder {
    /// Replaces the system's clock.
    pub fn clock(self, clock: impl Fn() -> Timestamp + Send + Sync + 'static) -> Self {
        Self { clock: Some(Arc::new(clock)), ..self }
    }

    /// Replaces the default limits.
    pub fn limits(self, mut limits: Limits) -> Self {
        // Deeper values could be stored, but not read back.
        limits.value_depth = limits.value_depth.min(100);
        Self { limits, ..self }
    }

    /// Makes `random()` repeatable: the first instance gets this seed, and each later one the next number.
    pub fn seed(self, seed: u64) -> Self {
        Self { seed: Some(seed), ..self }
    }

    /// Answers each `random(low, high)` in place of the instance's own generator. `None` fails the script.
    pub fn random(self, source: impl Fn(i64, i64) -> Option<i64> + Send + Sync + 'static) -> Self {
        let guarded = move |low: i64, high: i64| or_nothing("the source of random numbers", || source(low, high));
        Self { random: Some(Arc::new(guarded)), ..self }
    }

    /// Says who is in which group, in place of the directory that [`Engine::set_directory`] stores.
    pub fn directory(self, directory: impl Directory) -> Self {
        Self { directory: Some(Arc::new(Guarded(directory))), ..self }
    }

    /// An engine that keeps everything in memory, until its last handle is dropped.
    pub fn in_memory(self) -> Engine {
        Engine::new(self, Box::new(Memory::default()))
    }

    /// An engine on an SQLite file. See [`Engine::sqlite`].
    #[cfg(feature = "sqlite")]
    pub fn sqlite(self, path: impl AsRef<std::path::Path>) -> crate::Result<Engine> {
        Ok(Engine::new(self, Box::new(crate::store::Sqlite::open(path.as_ref())?)))
    }

    /// An engine on a PostgreSQL database. See [`Engine::postgres`].
    #[cfg(feature = "postgres")]
    pub fn postgres(self, url: impl AsRef<str>) -> crate::Result<Engine> {
        Ok(Engine::new(self, Box::new(crate::store::Postgres::open(url.as_ref())?)))
    }
}

impl fmt::Debug for Builder {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.debug_struct("Builder").field("limits", &self.limits).finish_non_exhaustive()
    }
}

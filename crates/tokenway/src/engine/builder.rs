//! An engine's settings.

use std::fmt;
use std::sync::Arc;

use serde::Serialize;
use tokenway_core::{Directory, Limits};
use tokenway_script::Timestamp;

use super::Engine;
use crate::callbacks::{Guarded, or_nothing};
use crate::environment::{Clock, System};
use crate::functions::Function;
use crate::runtime::{Runtime, Settings};
use crate::store::Store;
use crate::store::memory::Memory;

/// Sets an engine's clock, limits, random numbers, directory and functions. Made by [`Engine::builder`].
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

    /// Lets scripts, conditions, templates and form rules call a function of yours, if their file names it in `uses`.
    ///
    /// ```
    /// use tokenway::{Decimal, Engine, Start};
    ///
    /// let engine = Engine::builder().function("vat", |net: Decimal| net / Decimal::from(5)).in_memory();
    /// engine.load_str("
    /// process: invoice
    /// uses: [vat]
    /// variables: { net: 0, tax: 0 }
    /// nodes:
    ///   start: { type: start, next: price }
    ///   price: { type: script_task, script: tax = vat(net), next: done }
    ///   done: { type: end }
    /// ")?;
    /// let instance = engine.start(Start::new("invoice").set("net", 10.5))?;
    /// assert_eq!(instance.variables["tax"].to_string(), "2.1");
    /// # Ok::<(), tokenway::Error>(())
    /// ```
    ///
    /// It takes up to four arguments, converted as by [`Instance::read`](crate::Instance::read), and its result is
    /// converted as by [`values`](crate::values). Arguments that do not fit, and a panic, are an incident. A second
    /// function of the same name replaces the first.
    ///
    /// **It must only compute.** It may run more than once for a command, for one that is then refused, and when an
    /// instance is merely shown. It runs while its instance is locked and no limit can interrupt it, so it must be quick
    /// and must not call the engine. Work that waits or has effects belongs in a [worker](Engine::worker).
    pub fn function<A, F>(mut self, name: impl Into<String>, function: F) -> Self
    where
        F: Function<A, Output: Serialize>,
    {
        self.settings.functions.add(name.into(), move |arguments| function.call_with(arguments));
        self
    }

    /// Like [`function`](Self::function), for one that gives a `Result`. An error is an incident with its text.
    ///
    /// ```
    /// let builder = tokenway::Engine::builder().try_function("port", |text: String| text.parse::<u16>());
    /// ```
    pub fn try_function<A, F, T, E>(mut self, name: impl Into<String>, function: F) -> Self
    where
        F: Function<A, Output = Result<T, E>>,
        T: Serialize,
        E: fmt::Display,
    {
        self.settings.functions.add(name.into(), move |arguments| {
            function.call_with(arguments)?.map_err(|error| format!("failed: {error}"))
        });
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

//! Running code: the one Rhai engine, what it offers to scripts, and what keeps them within their limits.

mod added;
pub(crate) mod application;
pub(crate) mod compare;
pub(crate) mod convert;
mod dates;
pub(crate) mod explain;
mod growth;
pub(crate) mod guards;
pub(crate) mod memory;
mod text_arithmetic;
pub(crate) mod watch;

use std::sync::LazyLock;

use rhai::packages::{self, Package};
use rhai::{Dynamic, Engine, EvalAltResult};

pub(crate) use compare::COMPARISONS;

use crate::printable;

const MAX_CALL_DEPTH: usize = 128;

/// What a function that scripts call gives back.
pub(crate) type Outcome<T> = Result<T, Box<EvalAltResult>>;

/// Runs all code on all threads. What belongs to one run is in [`watch`].
///
/// Rhai's own size limits are left off: they measure a whole list after each `push`, and miss much.
pub(crate) static ENGINE: LazyLock<Engine> = LazyLock::new(|| {
    let mut engine = standard_engine();
    engine.set_max_call_levels(MAX_CALL_DEPTH).set_fail_on_invalid_map_property(true);
    engine.on_progress(|_| watch::must_stop().then_some(Dynamic::UNIT));
    #[expect(deprecated, reason = "Rhai marks as deprecated what may change between its versions")]
    engine.on_var(|_, _, context| watch::before_read(&context).map(|()| None));
    engine.on_print(|text| tracing::info!(target: "tokenway::script", "{}", printable(text)));
    engine.on_debug(|text, _, _| tracing::debug!(target: "tokenway::script", "{}", printable(text)));
    added::register(&mut engine);
    application::register(&mut engine);
    compare::register(&mut engine);
    dates::register(&mut engine);
    growth::register(&mut engine);
    guards::register(&mut engine);
    crate::tally::register(&mut engine);
    text_arithmetic::register(&mut engine);
    engine
});

/// Rhai's library, without the packages that hold `sleep`, `exit`, blobs and reflection.
fn standard_engine() -> Engine {
    let mut engine = Engine::new_raw();
    // The interner is one lock for all threads.
    engine.set_max_strings_interned(0);
    packages::BasicIteratorPackage::new().register_into_engine(&mut engine);
    packages::BasicFnPackage::new().register_into_engine(&mut engine);
    packages::BasicMathPackage::new().register_into_engine(&mut engine);
    packages::LogicPackage::new().register_into_engine(&mut engine);
    packages::ArithmeticPackage::new().register_into_engine(&mut engine);
    packages::BasicStringPackage::new().register_into_engine(&mut engine);
    packages::MoreStringPackage::new().register_into_engine(&mut engine);
    packages::BasicMapPackage::new().register_into_engine(&mut engine);
    packages::BasicArrayPackage::new().register_into_engine(&mut engine);
    engine
}

/// An error that a script may catch.
fn failure<T>(message: impl Into<String>) -> Outcome<T> {
    Err(message.into().into())
}

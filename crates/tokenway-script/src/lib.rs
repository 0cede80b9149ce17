//! Internal to Tokenway: values, times and scripts. Applications use the `tokenway` crate.
//!
//! Scripts are Rhai, and no Rhai type leaves this crate. [`Code`] is compiled once, at load, and every run of it
//! is bounded by [`ScriptLimits`].

mod calendar;
mod code;
mod cron;
mod dice;
mod fault;
mod json;
#[cfg(feature = "schemars")]
mod json_schema;
mod load;
mod number;
mod run;
mod setting;
mod stopwatch;
mod tally;
mod text;
mod time;
pub mod tree;
mod typed;
mod value;
mod working_time;

pub use calendar::Calendar;
pub use code::{Code, Functions, Use};
pub use cron::Cron;
pub use dice::{Dice, RandomSource};
pub use fault::{Fault, Problem};
pub use json::JsonError;
pub use load::{NameError, is_function_name, is_variable_name};
pub use number::{InexactNumber, parse_number};
pub use rust_decimal::Decimal;
pub use setting::{Host, ScriptLimits, Setting};
pub use stopwatch::Stopwatch;
pub use tally::Tally;
pub use text::{byte_size, nearest, printable, shorten};
pub use time::{Period, TimeError, Timestamp};
pub use typed::{IntoValue, Mismatch, from_value, to_value};
pub use value::{SizeError, Value, Values, check_size};
pub use working_time::Delay;

/// The name of a variable, node or role. Cheap to clone.
pub type Name = std::sync::Arc<str>;

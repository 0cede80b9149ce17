//! Values to and from an application's own serde types, with every digit kept.
//!
//! `Decimal` shows itself to serde as a string. The cargo features that change this would also change the
//! application's own JSON, so it is recognised by the name of its type instead.

mod mismatch;
mod read;
mod write;

pub use mismatch::Mismatch;
pub use read::from_value;
pub use write::to_value;

use crate::{Decimal, Value};

/// By this name `serde_json` passes JSON text through serde. [`Value`] does the same.
const RAW_JSON: &str = "$serde_json::private::RawValue";

/// What a request's `set` takes: all that converts into a [`Value`], an `f64`, and a `serde_json::Value`.
///
/// For a type of your own, implement `From<YourType> for Value`, or give it to the request's `data`.
pub trait IntoValue {
    #[doc(hidden)]
    fn try_into_value(self) -> Result<Value, Mismatch>;
}

impl<T: Into<Value>> IntoValue for T {
    fn try_into_value(self) -> Result<Value, Mismatch> {
        Ok(self.into())
    }
}

/// By its shortest decimal form, so `19.99` is exactly 19.99.
impl IntoValue for f64 {
    fn try_into_value(self) -> Result<Value, Mismatch> {
        to_value(&self)
    }
}

impl IntoValue for serde_json::Value {
    fn try_into_value(self) -> Result<Value, Mismatch> {
        to_value(&self)
    }
}

impl IntoValue for &serde_json::Value {
    fn try_into_value(self) -> Result<Value, Mismatch> {
        to_value(self)
    }
}

/// Whether this names `Decimal`, perhaps behind references or the standard library's wrappers, such as `Box`.
fn is_decimal(type_name: &str) -> bool {
    let Some(wrappers) = type_name.trim_end_matches('>').strip_suffix(std::any::type_name::<Decimal>()) else {
        return false;
    };
    wrappers.split(['<', '&', ' ']).all(|word| {
        matches!(word, "" | "mut" | "'_,") || ["core::", "alloc::", "std::"].iter().any(|home| word.starts_with(home))
    })
}

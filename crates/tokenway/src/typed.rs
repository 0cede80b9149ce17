//! Values to and from an application's own types.

use std::sync::Arc;

use serde::Serialize;
use serde::de::DeserializeOwned;
use tokenway_core::{Error, ErrorCode, FieldError};
use tokenway_script::{Mismatch, Value, Values, from_value, to_value};

use crate::errors::Result;

/// The fields of a struct, or the entries of a map, as values. `()` and `None` give no values.
///
/// ```
/// use tokenway::{Decimal, Value};
///
/// #[derive(serde::Serialize)]
/// struct Receipt {
///     number: String,
///     total: Decimal,
/// }
///
/// let values = tokenway::values(&Receipt { number: "17".into(), total: Decimal::new(1999, 2) })?;
/// assert_eq!(Value::from(values).to_json(), r#"{"number":"17","total":19.99}"#);
/// # Ok::<(), tokenway::Error>(())
/// ```
///
/// Values have the shape that the type's JSON would have, except that a [`Decimal`](crate::Decimal) is a number with
/// all its digits. A float is taken by its shortest decimal form.
///
/// Serde hides a `Decimal` that is the whole content of a `transparent` struct or an `untagged` variant, or that lies in
/// a tuple or struct variant of a flattened enum. Such a one becomes text. A plain `struct Money(Decimal)` is a number.
/// If your program turns on the feature `serde-float` of `rust_decimal`, its decimals arrive as floats, with their precision.
///
/// # Errors
///
/// `invalid_input` for a type that is no struct or map, and for a number that a decimal cannot hold exactly, such as NaN
/// or `u128::MAX`. The message gives the path, as in `lines[1].amount`.
pub fn values<T: Serialize + ?Sized>(data: &T) -> Result<Values> {
    match to_value(data).map_err(|mismatch| refusal([&mismatch]))? {
        Value::Null => Ok(Values::new()),
        Value::Map(values) => Ok(Arc::unwrap_or_clone(values)),
        other => {
            let message =
                format!("values need names, so they must come from a struct or a map; found {}", other.kind());
            Err(Error::new(ErrorCode::InvalidInput, message))
        }
    }
}

pub(crate) fn read<T: DeserializeOwned>(values: &Values) -> Result<T> {
    from_value(&values.clone().into()).map_err(|mismatch| refusal([&mismatch]))
}

/// An `invalid_input` whose fields are the variables, and whose message has the whole paths.
pub(crate) fn refusal<'a>(mismatches: impl IntoIterator<Item = &'a Mismatch>) -> Error {
    let field_error = |mismatch: &Mismatch| {
        let (variable, path) = (mismatch.variable().unwrap_or_default(), mismatch.path());
        let place = if path == variable { String::new() } else { format!(" (at {path})") };
        let mut problem = FieldError::new(variable, "type", format!("{}{place}", mismatch.message()));
        problem.path = (path != variable).then(|| path.to_string());
        problem
    };
    mismatches.into_iter().map(field_error).collect::<Vec<_>>().into()
}

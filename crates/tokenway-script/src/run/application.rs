//! Calls of the application's functions, which a file declares in `uses`.
//!
//! One Rhai engine serves all applications, so these cannot be registered in it. Loading puts [`PREFIX`] before the name
//! in each call instead. Rhai then finds no such function, whatever is built in, and asks here.

use rhai::{Dynamic, Engine};

use super::convert::{to_dynamic, to_value};
use super::{Outcome, watch};
use crate::text::{excerpt, shorten};
use crate::{Fault, check_size};

pub(crate) const PREFIX: &str = "tokenway__application_";
const MAX_MESSAGE: usize = 500;

pub(super) fn register(engine: &mut Engine) {
    #[expect(deprecated, reason = "Rhai marks as deprecated what may change between its versions")]
    engine.on_missing_function(|name, arguments, _, _| match name.strip_prefix(PREFIX) {
        Some(name) => call(name, arguments).map(Some),
        None => Ok(None),
    });
}

/// A failure stops the run. If `try` could catch it, an engine that lacks the function would go on with another result.
fn call(name: &str, arguments: &[&mut Dynamic]) -> Outcome<Dynamic> {
    let (name_shown, limits) = (excerpt(name), watch::limits());
    let mut values = Vec::new();
    for argument in arguments {
        match to_value(argument, limits.value_bytes, limits.value_depth) {
            Ok(value) => values.push(value),
            Err(unfit) => return watch::stop(unfit.fault(&format!("an argument of `{name_shown}`"))),
        }
    }
    let outcome = match watch::host() {
        Some(host) => host.call(name, &values),
        None => Err("can be called only in an engine".to_owned()),
    };
    let result = match outcome {
        Ok(result) => result,
        Err(why) => {
            return watch::stop(Fault::Failed(format!("the function `{name_shown}` {}", shorten(&why, MAX_MESSAGE))));
        }
    };
    if let Err(size) = check_size(&result, limits.value_bytes, limits.value_depth) {
        return watch::stop(Fault::Limit(format!("the result of `{name_shown}` {size}")));
    }
    let mut bytes = 0;
    let result = to_dynamic(&result, &mut bytes);
    watch::reserve(bytes)?;
    Ok(result)
}

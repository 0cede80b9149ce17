//! The application's functions, which a process's code may call.

use std::collections::BTreeMap;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::Arc;

use serde::Serialize;
use serde::de::DeserializeOwned;
use tokenway_script::{Value, from_value, to_value};

/// Its error reads well after "the function `name`".
type Called<T> = Result<T, String>;
type Erased = Arc<dyn Fn(&[Value]) -> Called<Value> + Send + Sync>;

/// A closure or function of up to four arguments, each of which is [`DeserializeOwned`]: `String`, and not `&str`.
///
/// See [`Builder::function`](crate::Builder::function). It is not meant to be implemented by hand.
pub trait Function<Arguments>: Send + Sync + 'static {
    /// What it returns.
    type Output;

    #[doc(hidden)]
    fn call_with(&self, arguments: &[Value]) -> Called<Self::Output>;
}

macro_rules! function_of {
    ($count:literal: $($place:literal $value:ident $type:ident),*) => {
        impl<F, R, $($type: DeserializeOwned),*> Function<($($type,)*)> for F
        where
            F: Fn($($type),*) -> R + Send + Sync + 'static,
        {
            type Output = R;

            fn call_with(&self, arguments: &[Value]) -> Called<R> {
                let [$($value),*] = arguments else { return Err(wrong_count($count, arguments.len())) };
                Ok(self($(argument($place, $value)?),*))
            }
        }
    };
}

function_of!(0:);
function_of!(1: 1 a A);
function_of!(2: 1 a A, 2 b B);
function_of!(3: 1 a A, 2 b B, 3 c C);
function_of!(4: 1 a A, 2 b B, 3 c C, 4 d D);

fn wrong_count(expected: usize, given: usize) -> String {
    let noun = if expected == 1 { "argument" } else { "arguments" };
    format!("takes {expected} {noun}, not {given}")
}

fn argument<T: DeserializeOwned>(place: usize, value: &Value) -> Called<T> {
    from_value(value).map_err(|mismatch| format!("cannot take its argument {place}: {mismatch}"))
}

/// An engine's functions, by name. Cheap to clone.
#[derive(Clone, Default)]
pub(crate) struct Functions(Arc<BTreeMap<String, Erased>>);

impl Functions {
    pub fn add<T: Serialize>(
        &mut self,
        name: String,
        function: impl Fn(&[Value]) -> Called<T> + Send + Sync + 'static,
    ) {
        let erased = move |arguments: &[Value]| {
            // Serde would write a failure as a map with the key `Err`, and the process would go on with that.
            if std::any::type_name::<T>().starts_with("core::result::Result<") {
                return Err("gives a `Result`, so it must be added with `try_function`".to_owned());
            }
            to_value(&function(arguments)?).map_err(|mismatch| format!("gave a result that is no value: {mismatch}"))
        };
        Arc::make_mut(&mut self.0).insert(name, Arc::new(erased));
    }

    #[cfg(feature = "bpmn")]
    pub fn has(&self, name: &str) -> bool {
        self.0.contains_key(name)
    }

    pub fn call(&self, name: &str, arguments: &[Value]) -> Called<Value> {
        let Some(function) = self.0.get(name) else {
            return Err("is in `uses`, but this engine does not have it".to_owned());
        };
        catch_unwind(AssertUnwindSafe(|| function(arguments))).unwrap_or_else(|panic| {
            let text = panic.downcast_ref::<String>().map(String::as_str).or(panic.downcast_ref::<&str>().copied());
            Err(format!("panicked: {}", text.unwrap_or("no message")))
        })
    }
}

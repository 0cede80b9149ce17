//! Internal to Tokenway: FEEL, the expression language of DMN, for decisions and for imported models.
//!
//! A [`Dialect`] parses text into an [`Expr`] or into a cell's [`Tests`], and an [`Evaluator`] runs them. What FEEL calls
//! an error is null. A `Fault` is what stops a run: a limit, or a number that cannot be held.

mod comparing;
mod evaluate;
mod functions;
mod names;
mod operators;
mod parse;
mod syntax;
mod temporal;
#[cfg(test)]
mod tests;
mod types;
mod unary;
mod value;

use tokenway_script::{Fault, Setting, Value};

pub use comparing::Comparing;
pub use evaluate::{Evaluator, Scope};
pub use functions::is_built_in;
pub use names::{FreeNames, Role};
pub use operators::{compare, equal};
pub use parse::{Dialect, SyntaxError};
pub use syntax::{Arguments, Comparison, Expr, Extension, Iteration, Lambda, Operator, Quantifier, Test, Tests};
pub use types::Type;
pub use value::Datum;

/// The name of the function by which an imported process runs FEEL: `feel(text, variables)`.
pub const FUNCTION: &str = "feel";

/// Runs an expression on the entries of a map.
pub fn run(text: &str, variables: &Value, setting: &Setting) -> Result<Value, Fault> {
    let variables = variables.as_map().ok_or_else(|| Fault::Failed("its variables must be a map".to_owned()))?;
    let expression = Dialect::default().expression(text).map_err(|error| Fault::Failed(error.message))?;
    let mut evaluator = Evaluator::new(setting);
    evaluator.comparing = Comparing::Aligned;
    let mut scope = Scope::default();
    for (name, value) in variables {
        scope = evaluator.bind(scope, name.as_str().into(), value.into())?;
    }
    evaluator.evaluate(&expression, scope)?.to_value()
}

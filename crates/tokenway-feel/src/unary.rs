//! Unary tests: the cells of a decision table, and what follows `in`.

use tokenway_script::Fault;

use crate::operators::{any, same, within};
use crate::{Comparison, Datum, Evaluator, Expr, Scope, Test, Tests};

/// What a test calls its input.
pub(crate) const SUBJECT: &str = "?";

impl Tests {
    /// False only if tests of constants rule the value out.
    pub(crate) fn may_allow(&self, value: &Datum) -> bool {
        let holds = |test: &Test| if let Test::Bounds(bounds) = test { Some(within(value, bounds)) } else { None };
        match self {
            Tests::Any => true,
            Tests::OneOf(tests) => tests.iter().any(|test| holds(test).is_none_or(|it| it == Some(true))),
            Tests::NoneOf(tests) => tests.iter().all(|test| holds(test) != Some(Some(true))),
        }
    }
}

impl Evaluator<'_> {
    /// Whether a cell is true of the value. Null is not true.
    pub fn passes(&mut self, value: &Datum, tests: &Tests, scope: Scope) -> Result<bool, Fault> {
        Ok(match tests {
            Tests::Any => true,
            Tests::OneOf(tests) => self.passes_any(value, tests, scope)? == Some(true),
            Tests::NoneOf(tests) => self.passes_any(value, tests, scope)? == Some(false),
        })
    }

    pub(crate) fn passes_any(&mut self, value: &Datum, tests: &[Test], scope: Scope) -> Result<Option<bool>, Fault> {
        let mut result = Some(false);
        for test in tests {
            result = any([result, self.test(value, test, scope)?]);
            if result == Some(true) {
                break;
            }
        }
        Ok(result)
    }

    pub fn test(&mut self, value: &Datum, test: &Test, scope: Scope) -> Result<Option<bool>, Fault> {
        self.spend(1)?;
        let expression = match test {
            Test::Bounds(bounds) => return self.within(value, bounds),
            Test::Value(expression) => expression,
            Test::Condition(condition) => {
                let scope = self.bind(scope, SUBJECT.into(), value.clone())?;
                return Ok(self.evaluate(condition, scope)?.truth());
            }
        };
        let allowed = self.evaluate(expression, scope)?;
        self.weigh(&allowed)?;
        let is_among = |item: &Datum| match item {
            Datum::Range(bounds) => matches!(self.within(value, bounds), Ok(Some(true))),
            _ => matches!(self.holds(value, Comparison::Equal, item), Ok(Some(true))),
        };
        Ok(match &allowed {
            // It may stand for a list that is not known.
            Datum::Null if !value.is_null() => None,
            Datum::Range(bounds) => self.within(value, bounds)?,
            Datum::List(items) => Some(items.iter().any(is_among) || same(value, &allowed)),
            // As in Camunda, a cell may hold a condition on other values.
            Datum::Bool(truth) if value.truth().is_none() && !matches!(expression, Expr::Name(_) | Expr::Path(..)) => {
                Some(*truth)
            }
            _ => self.holds(value, Comparison::Equal, &allowed)?,
        })
    }
}

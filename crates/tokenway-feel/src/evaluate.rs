//! Running expressions, within the limits of a script.

mod loops;

use tokenway_script::{Fault, Name, Setting, Stopwatch};

use crate::operators::{calculate, negate};
use crate::{Arguments, Comparing, Comparison, Datum, Expr, Operator, functions, temporal};

/// Of expressions and calls within each other. It keeps a run inside a thread's stack.
const DEEPEST: usize = 200;
const DEEPEST_VALUE: usize = 100;
/// Operations between two looks at the clock.
const CLOCK_INTERVAL: u64 = 4096;
/// What a value or a name costs in operations, so that the limit on those bounds memory too.
const VALUE_COST: usize = 2;
const BINDING_COST: usize = 4;
pub(crate) const BYTES_PER_OPERATION: usize = 16;

/// The names in sight: the last of a chain of bindings in an [`Evaluator`].
#[derive(Debug, Clone, Copy, Default)]
pub struct Scope(Option<usize>);

struct Binding {
    name: Name,
    value: Datum,
    outer: Scope,
}

/// One run. All that it evaluates shares one budget.
pub struct Evaluator<'a> {
    pub setting: &'a Setting,
    pub comparing: Comparing,
    /// They stay until the run ends, so a function can hold its scope by a number.
    bindings: Vec<Binding>,
    operations: u64,
    next_look: u64,
    stopwatch: Stopwatch,
    depth: usize,
}

type Outcome = Result<Datum, Fault>;

impl<'a> Evaluator<'a> {
    pub fn new(setting: &'a Setting) -> Self {
        let stopwatch = Stopwatch::default();
        Self {
            setting,
            comparing: Comparing::Standard,
            bindings: Vec::new(),
            operations: 0,
            next_look: CLOCK_INTERVAL,
            stopwatch,
            depth: 0,
        }
    }

    pub fn spend(&mut self, operations: usize) -> Result<(), Fault> {
        let limits = &self.setting.limits;
        self.operations = self.operations.saturating_add(operations as u64);
        if self.operations > limits.operations {
            return Err(Fault::Limit(format!("passed the limit of {} operations", limits.operations)));
        }
        if self.operations > self.next_look {
            self.next_look = self.operations.saturating_add(CLOCK_INTERVAL);
            if self.stopwatch.used() > limits.time {
                return Err(Fault::Limit(format!("ran longer than the limit of {:?}", limits.time)));
            }
        }
        Ok(())
    }

    /// Pays for a value's whole size. Parts are shared, so it could otherwise double at no cost.
    pub fn weigh(&mut self, value: &Datum) -> Result<(), Fault> {
        self.weigh_at(value, 0)
    }

    fn weigh_at(&mut self, value: &Datum, depth: usize) -> Result<(), Fault> {
        if depth > DEEPEST_VALUE {
            return Err(Fault::Limit(format!("nests a value deeper than the limit of {DEEPEST_VALUE} levels")));
        }
        self.spend(VALUE_COST)?;
        match value {
            Datum::Text(text) => self.spend(text.len() / BYTES_PER_OPERATION),
            Datum::List(items) => items.iter().try_for_each(|item| self.weigh_at(item, depth + 1)),
            Datum::Range(bounds) => bounds.iter().try_for_each(|(_, end)| self.weigh_at(end, depth + 1)),
            Datum::Context(entries) => entries.iter().try_for_each(|(key, entry)| {
                self.spend(key.len() / BYTES_PER_OPERATION)?;
                self.weigh_at(entry, depth + 1)
            }),
            _ => Ok(()),
        }
    }

    fn weighed(&mut self, value: Datum) -> Outcome {
        self.weigh(&value).map(|()| value)
    }

    pub fn bind(&mut self, outer: Scope, name: Name, value: Datum) -> Result<Scope, Fault> {
        self.spend(BINDING_COST)?;
        self.bindings.push(Binding { name, value, outer });
        Ok(Scope(Some(self.bindings.len() - 1)))
    }

    /// Binds the value of an expression. A function sees its own name, so that it can recurse.
    pub fn define(&mut self, outer: Scope, name: &Name, expression: &Expr) -> Result<(Scope, Datum), Fault> {
        let value = match expression {
            Expr::Function(lambda) => Datum::Function(lambda.clone(), Scope(Some(self.bindings.len()))),
            _ => self.evaluate(expression, outer)?,
        };
        Ok((self.bind(outer, name.clone(), value.clone())?, value))
    }

    pub fn lookup(&self, mut scope: Scope, name: &str) -> Option<&Datum> {
        loop {
            let binding = &self.bindings[scope.0?];
            if *binding.name == *name {
                return Some(&binding.value);
            }
            scope = binding.outer;
        }
    }

    pub fn evaluate(&mut self, expression: &Expr, scope: Scope) -> Outcome {
        self.spend(1)?;
        if self.depth >= DEEPEST {
            return Err(Fault::Limit(format!("nests expressions and calls deeper than the limit of {DEEPEST}")));
        }
        self.depth += 1;
        let outcome = match expression {
            Expr::Constant(value) => Ok(value.clone()),
            Expr::Name(name) => Ok(self.lookup(scope, name).cloned().unwrap_or_default()),
            Expr::List(items) => self.each(items, scope).and_then(|items| self.weighed(Datum::List(items.into()))),
            Expr::Context(entries) => self.context(entries, scope),
            Expr::Range(bounds) => self.range(bounds, scope),
            Expr::Negate(inner) => self.evaluate(inner, scope).map(|value| negate(&value)),
            Expr::Arithmetic(left, operator, right) => self.arithmetic(left, *operator, right, scope),
            Expr::Compare(left, comparison, right) => self.comparison(left, *comparison, right, scope),
            Expr::And(parts) => self.junction(parts, false, scope),
            Expr::Or(parts) => self.junction(parts, true, scope),
            Expr::In(subject, tests) => {
                self.evaluate(subject, scope).and_then(|it| self.passes_any(&it, tests, scope)).map(Datum::from)
            }
            Expr::InstanceOf(inner, of) => self.evaluate(inner, scope).map(|it| (!it.is_null() && of.fits(&it)).into()),
            Expr::If(parts) => self.choice(parts, scope),
            Expr::Loop(quantifier, iterations, body) => self.repeat(*quantifier, iterations, body, scope),
            Expr::Path(inner, name) => self.evaluate(inner, scope).and_then(|it| self.member(&it, name)),
            Expr::Filter(list, condition) => self.filter(list, condition, scope),
            Expr::Call(function, arguments) => self.invoke(function, arguments, scope),
            Expr::Function(lambda) => Ok(Datum::Function(lambda.clone(), scope)),
            Expr::Extension(extension) => extension.evaluate(self, scope),
        };
        self.depth -= 1;
        outcome
    }

    fn each(&mut self, expressions: &[Expr], scope: Scope) -> Result<Vec<Datum>, Fault> {
        let mut values = Vec::new();
        for expression in expressions {
            values.push(self.evaluate(expression, scope)?);
        }
        Ok(values)
    }

    fn context(&mut self, entries: &[(Name, Expr)], mut scope: Scope) -> Outcome {
        let mut values: Vec<(Name, Datum)> = Vec::new();
        for (key, expression) in entries {
            if values.iter().any(|(earlier, _)| earlier == key) {
                return Ok(Datum::Null);
            }
            let (inner, value) = self.define(scope, key, expression)?;
            values.push((key.clone(), value));
            scope = inner;
        }
        self.weighed(Datum::Context(values.into()))
    }

    fn range(&mut self, bounds: &[(Comparison, Expr)], scope: Scope) -> Outcome {
        let mut ends = Vec::new();
        for (comparison, end) in bounds {
            ends.push((*comparison, self.evaluate(end, scope)?));
        }
        self.weighed(Datum::Range(ends.into()))
    }

    fn arithmetic(&mut self, left: &Expr, operator: Operator, right: &Expr, scope: Scope) -> Outcome {
        let (left, right) = (self.evaluate(left, scope)?, self.evaluate(right, scope)?);
        self.weighed(calculate(left.single(), operator, right.single())?)
    }

    fn comparison(&mut self, left: &Expr, comparison: Comparison, right: &Expr, scope: Scope) -> Outcome {
        let (left, right) = (self.evaluate(left, scope)?, self.evaluate(right, scope)?);
        self.weigh(&right)?;
        Ok(self.holds(&left, comparison, &right)?.into())
    }

    /// `decisive` is the answer that ends it: true for `or`, and false for `and`.
    fn junction(&mut self, parts: &[Expr], decisive: bool, scope: Scope) -> Outcome {
        let mut result = Some(!decisive);
        for part in parts {
            match self.evaluate(part, scope)?.truth() {
                Some(truth) if truth == decisive => return Ok(decisive.into()),
                Some(_) => {}
                None => result = None,
            }
        }
        Ok(result.into())
    }

    fn choice(&mut self, [test, then, otherwise]: &[Expr; 3], scope: Scope) -> Outcome {
        let holds = self.evaluate(test, scope)?.truth() == Some(true);
        self.evaluate(if holds { then } else { otherwise }, scope)
    }

    fn member(&mut self, value: &Datum, name: &str) -> Outcome {
        self.spend(VALUE_COST)?;
        Ok(match value {
            Datum::Context(entries) => {
                self.spend(entries.len() / BYTES_PER_OPERATION)?;
                value.entry(name).cloned().unwrap_or_default()
            }
            Datum::List(items) => items.iter().map(|item| self.member(item, name)).collect::<Outcome>()?,
            Datum::Range(bounds) => functions::range_property(bounds, name).into(),
            _ => temporal::property(value, name).into(),
        })
    }

    fn invoke(&mut self, function: &Expr, arguments: &Arguments, scope: Scope) -> Outcome {
        let mut callee = self.evaluate(function, scope)?;
        // A variable called `date` or `count` does not hide the function.
        if let Expr::Name(name) = function
            && callee.kind() != "function"
            && functions::is_built_in(name)
        {
            callee = Datum::BuiltIn(name.clone());
        }
        let values = self.each(&arguments.values, scope)?;
        self.call(&callee, values, &arguments.names)
    }

    pub fn call(&mut self, function: &Datum, values: Vec<Datum>, names: &[Name]) -> Outcome {
        let (lambda, mut scope) = match function {
            Datum::Function(lambda, scope) => (lambda, *scope),
            Datum::BuiltIn(name) => {
                values.iter().try_for_each(|value| self.weigh(value))?;
                return functions::call(self, name, values, names).and_then(|result| self.weighed(result));
            }
            _ => return Ok(Datum::Null),
        };
        let is_known = |name: &Name| lambda.parameters.iter().any(|(parameter, _)| parameter == name);
        if !names.iter().all(is_known) || (names.is_empty() && values.len() != lambda.parameters.len()) {
            return Ok(Datum::Null);
        }
        for (place, (parameter, of)) in lambda.parameters.iter().enumerate() {
            let place = if names.is_empty() { Some(place) } else { names.iter().position(|name| name == parameter) };
            let Some(value) = of.convert(place.map(|place| values[place].clone()).unwrap_or_default()) else {
                return Ok(Datum::Null);
            };
            scope = self.bind(scope, parameter.clone(), value)?;
        }
        self.evaluate(&lambda.body, scope)
    }
}

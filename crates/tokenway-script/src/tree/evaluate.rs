//! Evaluating a tree.

use std::fmt::Write;

use super::operators::{apply, item_of, property_of};
use super::{BuiltIn, Expr, Function, Items, ListMethod, Operator};
use crate::code::Read;
use crate::value::Allowance;
use crate::{Dice, Name, Setting, Value, Values};

/// Well under a millisecond, so that the clock needs no watching.
const MOST_STEPS: usize = 20_000;
/// More than one step can be in Rhai, so that what finishes here would have kept to its limits there.
const OPERATIONS_PER_STEP: u64 = 16;
const MEMORY_PER_STEP: usize = 256;
/// How many bytes of a value one step may copy or compare.
const BYTES_PER_STEP: usize = 8;

/// Why evaluation leaves an expression without its value.
pub(super) enum Exit {
    GiveUp,
    Break,
    Continue,
    /// The value is in `Evaluator::returned`, which keeps every result small.
    Return,
}

pub(super) type Outcome<T = Value> = Result<T, Exit>;

/// What is missing, of the wrong kind or out of range is Rhai's to report.
pub(super) fn require<T>(found: Option<T>) -> Outcome<T> {
    found.ok_or(Exit::GiveUp)
}

pub(crate) struct Evaluator<'a> {
    setting: &'a Setting,
    pub(super) read: Read<'a>,
    /// `None` if numbers cannot be drawn here.
    pub dice: Option<Dice>,
    draws: usize,
    /// The variables that have been assigned, with their new values.
    pub written: Vec<(Name, Value)>,
    pub(super) locals: Vec<Value>,
    /// Where the locals of the running function begin.
    pub(super) frame: usize,
    returned: Value,
    steps_left: usize,
}

impl<'a> Evaluator<'a> {
    pub fn new(setting: &'a Setting, read: Read<'a>, dice: Option<Dice>) -> Self {
        let by_operations = usize::try_from(setting.limits.operations / OPERATIONS_PER_STEP).unwrap_or(usize::MAX);
        let steps_left = MOST_STEPS.min(by_operations).min(setting.limits.memory / MEMORY_PER_STEP);
        let (written, locals) = (Vec::new(), Vec::new());
        Self { setting, read, dice, draws: 0, written, locals, frame: 0, returned: Value::Null, steps_left }
    }

    /// `None` if it gives up.
    pub fn run(&mut self, code: &Expr) -> Option<Value> {
        self.body(code).ok()
    }

    pub(super) fn spend(&mut self, steps: usize) -> Outcome<()> {
        self.steps_left = require(self.steps_left.checked_sub(steps))?;
        Ok(())
    }

    /// Pays for going through a whole value, which must be within the value limits.
    pub(super) fn measure(&mut self, value: &Value) -> Outcome<()> {
        let limits = &self.setting.limits;
        let mut allowance =
            Allowance::new(limits.value_bytes.min(self.steps_left * BYTES_PER_STEP), limits.value_depth);
        require(allowance.spend_on(value, 0).ok())?;
        self.spend(allowance.spent() / BYTES_PER_STEP)
    }

    pub(super) fn value(&mut self, expr: &Expr) -> Outcome {
        self.spend(1)?;
        match expr {
            Expr::Literal(value) => Ok(value.clone()),
            Expr::Variable(name) => match self.written.iter().find(|(written, _)| written == name) {
                Some((_, value)) => Ok(value.clone()),
                None => require((self.read)(name)),
            },
            Expr::Local(place) => require(self.locals.get(self.frame + place).cloned()),
            Expr::List(items) => self.list(items),
            Expr::Map(entries) => self.map(entries),
            Expr::Interpolation(parts) => self.interpolation(parts),
            Expr::Not(operand) => Ok(Value::Bool(!self.condition(operand)?)),
            Expr::Negate(operand) => Ok(Value::Integer(require(self.integer(operand)?.checked_neg())?)),
            Expr::And(operands) => self.first_that_is(false, operands),
            Expr::Or(operands) => self.first_that_is(true, operands),
            Expr::Coalesce(operands) => self.coalesce(operands),
            Expr::Binary(Operator::In, item, collection) => {
                let (item, collection) = (self.without_draws(item)?, self.value(collection)?);
                self.binary(Operator::In, &item, &collection)
            }
            Expr::Binary(operator, left, right) => {
                let (left, right) = (self.value(left)?, self.value(right)?);
                self.binary(*operator, &left, &right)
            }
            Expr::Property { owner, name, is_optional } => {
                require(property_of(&self.value(owner)?, name, *is_optional))
            }
            Expr::Index(owner, index) => require(item_of(&self.value(owner)?, &self.without_draws(index)?).cloned()),
            Expr::Call(function, arguments) => self.call(function, arguments),
            Expr::BuiltIn(function, arguments) => self.built_in(*function, arguments),
            Expr::Each(method, list, function) => self.each(*method, list, function),
            Expr::If(parts) => {
                let [condition, then, otherwise] = &**parts;
                if self.condition(condition)? { self.value(then) } else { self.value(otherwise) }
            }
            Expr::Switch { subject, arms, otherwise } => self.switch(subject, arms, otherwise),
            Expr::Block(statements) => self.block(statements),
            Expr::Let(value) => {
                let value = self.value(value)?;
                self.locals.push(value);
                Ok(Value::Null)
            }
            Expr::Assign { target, operator, value } => self.assign(target, *operator, value),
            Expr::Push(list, item) => self.push(list, item),
            Expr::For(items, body) => self.for_loop(items, body),
            Expr::While(condition, body) => {
                while self.condition(condition)? && self.pass(body, self.locals.len())? {}
                Ok(Value::Null)
            }
            Expr::Break => Err(Exit::Break),
            Expr::Continue => Err(Exit::Continue),
            Expr::Return(value) => {
                self.returned = self.value(value)?;
                Err(Exit::Return)
            }
            Expr::Opaque => Err(Exit::GiveUp),
        }
    }

    /// Rhai evaluates the indexes and arguments of a chain before its start, which only the dice could tell.
    pub(super) fn without_draws(&mut self, expr: &Expr) -> Outcome {
        let before = self.draws;
        let value = self.value(expr)?;
        if self.draws == before { Ok(value) } else { Err(Exit::GiveUp) }
    }

    fn condition(&mut self, expr: &Expr) -> Outcome<bool> {
        require(self.value(expr)?.as_bool())
    }

    fn integer(&mut self, expr: &Expr) -> Outcome<i64> {
        require(self.value(expr)?.as_i64())
    }

    pub(super) fn binary(&mut self, operator: Operator, left: &Value, right: &Value) -> Outcome {
        for operand in [left, right] {
            match operand {
                Value::Text(text) => self.spend(text.len() / BYTES_PER_STEP)?,
                Value::List(_) if operator == Operator::In => self.measure(operand)?,
                _ => {}
            }
        }
        require(apply(operator, left, right))
    }

    fn first_that_is(&mut self, decisive: bool, operands: &[Expr]) -> Outcome {
        for operand in operands {
            if self.condition(operand)? == decisive {
                return Ok(Value::Bool(decisive));
            }
        }
        Ok(Value::Bool(!decisive))
    }

    fn coalesce(&mut self, operands: &[Expr]) -> Outcome {
        for operand in operands {
            let value = self.value(operand)?;
            if !value.is_null() {
                return Ok(value);
            }
        }
        Ok(Value::Null)
    }

    fn list(&mut self, items: &[Expr]) -> Outcome {
        let mut values = Vec::with_capacity(items.len());
        for item in items {
            values.push(self.value(item)?);
        }
        self.measured(Value::List(values.into()))
    }

    fn map(&mut self, entries: &[(Name, Expr)]) -> Outcome {
        let mut values = Values::new();
        for (key, item) in entries {
            values.insert(key.to_string(), self.value(item)?);
        }
        self.measured(values.into())
    }

    fn measured(&mut self, value: Value) -> Outcome {
        self.measure(&value)?;
        Ok(value)
    }

    fn interpolation(&mut self, parts: &[Expr]) -> Outcome {
        let mut text = String::new();
        for part in parts {
            let value = self.value(part)?;
            self.measure(&value)?;
            require(write!(text, "{value}").ok())?;
        }
        Ok(text.into())
    }

    fn switch(&mut self, subject: &Expr, arms: &[(Vec<Value>, Expr)], otherwise: &Expr) -> Outcome {
        let subject = self.value(subject)?;
        for (cases, body) in arms {
            self.spend(cases.len())?;
            if cases.iter().any(|case| std::mem::discriminant(case) != std::mem::discriminant(&subject)) {
                return Err(Exit::GiveUp);
            }
            if cases.contains(&subject) {
                return self.value(body);
            }
        }
        self.value(otherwise)
    }

    /// Whatever catches an early exit removes the locals that it has left.
    fn block(&mut self, statements: &[Expr]) -> Outcome {
        let outer = self.locals.len();
        let mut last = Value::Null;
        for statement in statements {
            last = self.value(statement)?;
        }
        self.locals.truncate(outer);
        Ok(last)
    }

    fn for_loop(&mut self, items: &Items, body: &Expr) -> Outcome {
        match items {
            Items::List(list) => {
                let list = self.value(list)?;
                self.passes(require(list.as_list())?.iter().cloned(), body)
            }
            Items::Range { from, to, is_inclusive } => {
                let (from, to) = (self.integer(from)?, self.integer(to)?);
                let end = require(to.checked_add(i64::from(*is_inclusive)))?;
                self.passes((from..end).map(Value::Integer), body)
            }
        }
    }

    fn passes(&mut self, items: impl Iterator<Item = Value>, body: &Expr) -> Outcome {
        let outer = self.locals.len();
        for (index, item) in (0..).zip(items) {
            self.locals.push(item);
            self.locals.push(Value::Integer(index));
            if !self.pass(body, outer)? {
                break;
            }
        }
        Ok(Value::Null)
    }

    /// Runs a loop's body once, keeps the first `outer` locals, and says whether the loop goes on.
    fn pass(&mut self, body: &Expr, outer: usize) -> Outcome<bool> {
        let goes_on = match self.value(body) {
            Ok(_) | Err(Exit::Continue) => true,
            Err(Exit::Break) => false,
            Err(exit) => return Err(exit),
        };
        self.locals.truncate(outer);
        Ok(goes_on)
    }

    /// Of a function, or of the whole code.
    fn body(&mut self, body: &Expr) -> Outcome {
        match self.value(body) {
            Ok(value) => Ok(value),
            Err(Exit::Return) => Ok(std::mem::take(&mut self.returned)),
            Err(_) => Err(Exit::GiveUp),
        }
    }

    fn call(&mut self, function: &Function, arguments: &[Expr]) -> Outcome {
        let frame = self.locals.len();
        for argument in arguments {
            let value = self.value(argument)?;
            self.locals.push(value);
        }
        self.enter(function, frame)
    }

    /// Its arguments are the locals from `frame` on.
    fn enter(&mut self, function: &Function, frame: usize) -> Outcome {
        let caller = std::mem::replace(&mut self.frame, frame);
        let result = self.body(&function.body);
        self.locals.truncate(frame);
        self.frame = caller;
        result
    }

    fn each(&mut self, method: ListMethod, list: &Expr, function: &Function) -> Outcome {
        let list = self.value(list)?;
        let mut kept = Vec::new();
        for item in require(list.as_list())? {
            self.locals.push(item.clone());
            let answer = self.enter(function, self.locals.len() - 1)?;
            match (method, answer.as_bool()) {
                (ListMethod::Map, _) => kept.push(answer),
                (_, None) => return Err(Exit::GiveUp),
                (ListMethod::Some, Some(true)) | (ListMethod::All, Some(false)) => return Ok(answer),
                (ListMethod::Filter, Some(true)) => kept.push(item.clone()),
                _ => {}
            }
        }
        match method {
            ListMethod::Some => Ok(Value::Bool(false)),
            ListMethod::All => Ok(Value::Bool(true)),
            ListMethod::Filter | ListMethod::Map => self.measured(Value::List(kept.into())),
        }
    }

    fn built_in(&mut self, function: BuiltIn, arguments: &[Expr]) -> Outcome {
        let first = self.value(require(arguments.first())?)?;
        match function {
            BuiltIn::Len => Ok(self.length(&first)?.into()),
            BuiltIn::IsEmpty => Ok(Value::Bool(self.length(&first)? == 0)),
            BuiltIn::Sum => {
                let items = require(first.as_list())?;
                self.spend(items.len())?;
                require(items.iter().try_fold(0_i64, |sum, item| sum.checked_add(item.as_i64()?))).map(Value::Integer)
            }
            BuiltIn::Random => {
                let (low, high) = (require(first.as_i64())?, self.integer(require(arguments.get(1))?)?);
                if low > high {
                    return Err(Exit::GiveUp);
                }
                self.draws += 1;
                Ok(Value::Integer(require(self.dice.as_mut())?.throw(low, high)))
            }
            BuiltIn::User => {
                let user = require(self.setting.host.as_ref())?.user(require(first.as_str())?);
                self.measured(user)
            }
        }
    }

    fn length(&mut self, value: &Value) -> Outcome<usize> {
        match value {
            Value::List(items) => Ok(items.len()),
            Value::Map(entries) => Ok(entries.len()),
            Value::Text(text) => {
                self.spend(text.len() / BYTES_PER_STEP)?;
                Ok(text.chars().count())
            }
            _ => Err(Exit::GiveUp),
        }
    }
}

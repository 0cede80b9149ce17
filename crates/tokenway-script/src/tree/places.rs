//! Assigning to a variable or to a part of one. A list or map that is shared is copied first.

use std::sync::Arc;

use super::evaluate::{Evaluator, Exit, Outcome, require};
use super::operators::place_in;
use super::{Expr, Operator};
use crate::Value;

impl Evaluator<'_> {
    pub(super) fn assign(&mut self, target: &Expr, operator: Option<Operator>, value: &Expr) -> Outcome {
        let mut value = self.value(value)?;
        if let Some(operator) = operator {
            let old = self.without_draws(target)?;
            value = self.binary(operator, &old, &value)?;
        }
        if !matches!(target, Expr::Variable(_) | Expr::Local(_)) {
            self.measure(&value)?;
        }
        self.store(target, value)
    }

    pub(super) fn push(&mut self, list: &Expr, item: &Expr) -> Outcome {
        let item = self.value(item)?;
        self.measure(&item)?;
        let old = self.without_draws(list)?;
        let items = require(old.as_list())?;
        self.spend(items.len())?;
        self.store(list, items.iter().cloned().chain([item]).collect())
    }

    fn store(&mut self, target: &Expr, value: Value) -> Outcome {
        // From the innermost part to the variable.
        let (mut variable, mut keys) = (target, Vec::new());
        loop {
            match variable {
                Expr::Property { owner, name, is_optional: false } => {
                    keys.push(Value::Text(name.clone()));
                    variable = owner;
                }
                Expr::Index(owner, index) => {
                    keys.push(self.without_draws(index)?);
                    variable = owner;
                }
                _ => break,
            }
        }
        let mut copied = 0;
        let mut place = self.variable_mut(variable)?;
        for key in keys.iter().rev() {
            place = require(part_mut(place, key, &mut copied))?;
        }
        *place = value;
        self.spend(copied)?;
        Ok(Value::Null)
    }

    fn variable_mut(&mut self, variable: &Expr) -> Outcome<&mut Value> {
        match variable {
            Expr::Local(place) => require(self.locals.get_mut(self.frame + place)),
            Expr::Variable(name) => {
                let known = self.written.iter().position(|(written, _)| written == name);
                let place = known.unwrap_or(self.written.len());
                if known.is_none() {
                    self.written.push((name.clone(), require((self.read)(name))?));
                }
                Ok(&mut self.written[place].1)
            }
            _ => Err(Exit::GiveUp),
        }
    }
}

/// Adds to `copied` how many items had to be copied.
fn part_mut<'v>(owner: &'v mut Value, key: &Value, copied: &mut usize) -> Option<&'v mut Value> {
    match owner {
        Value::List(items) => {
            *copied += if Arc::strong_count(items) > 1 { items.len() } else { 0 };
            let place = place_in(items, key.as_i64()?)?;
            Arc::make_mut(items).get_mut(place)
        }
        Value::Map(entries) => {
            *copied += if Arc::strong_count(entries) > 1 { entries.len() } else { 0 };
            Arc::make_mut(entries).get_mut(key.as_str()?)
        }
        _ => None,
    }
}

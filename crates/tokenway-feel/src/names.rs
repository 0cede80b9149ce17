//! The names that an expression takes from outside, and its calls that cannot work.

use std::collections::BTreeSet;

use tokenway_script::{Name, nearest};

use crate::unary::SUBJECT;
use crate::{Arguments, Expr, Test, functions};

#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Role {
    /// It is read in a filter, where it may be an entry of the items.
    InFilter,
    Read,
    /// It is called, and is no built-in function.
    Called,
}

#[derive(Default)]
pub struct FreeNames {
    /// In order of first use, each with its strongest role.
    pub names: Vec<(Name, Role)>,
    /// Each built-in function that is called with arguments that it does not take, with a message.
    pub wrong_calls: Vec<(Name, String)>,
    /// Each `name.entry` whose name is surely from outside.
    pub paths: BTreeSet<(Name, Name)>,
    bound: Vec<Name>,
    filters: usize,
}

impl FreeNames {
    pub fn of(expression: &Expr) -> FreeNames {
        let mut found = FreeNames::default();
        found.visit(expression);
        found
    }

    pub fn has(&self, name: &str) -> bool {
        self.names.iter().any(|(found, _)| **found == *name)
    }

    /// The message for a name that is called, and that nothing defines.
    pub fn unknown_function(name: &str) -> String {
        let hint = nearest(name, functions::names()).map(|near| format!("; did you mean `{near}`?"));
        format!("there is no function `{name}`{}", hint.unwrap_or_default())
    }

    pub fn add(&mut self, name: &Name, role: Role) {
        if self.bound.contains(name) {
            return;
        }
        match self.names.iter_mut().find(|(found, _)| found == name) {
            Some((_, known)) => *known = role.max(*known),
            None => self.names.push((name.clone(), role)),
        }
    }

    pub fn visit_tests(&mut self, tests: &[Test]) {
        self.bound.push(SUBJECT.into());
        for test in tests {
            if let Test::Value(expression) | Test::Condition(expression) = test {
                self.visit(expression);
            }
        }
        self.bound.pop();
    }

    pub fn visit(&mut self, expression: &Expr) {
        let outer = self.bound.len();
        match expression {
            Expr::Constant(_) => {}
            Expr::Name(name) => self.add(name, if self.filters > 0 { Role::InFilter } else { Role::Read }),
            Expr::List(items) | Expr::And(items) | Expr::Or(items) => items.iter().for_each(|item| self.visit(item)),
            Expr::If(parts) => parts.iter().for_each(|part| self.visit(part)),
            Expr::Range(bounds) => bounds.iter().for_each(|(_, end)| self.visit(end)),
            Expr::Negate(inner) | Expr::InstanceOf(inner, _) => self.visit(inner),
            Expr::Path(inner, entry) => {
                if let Expr::Name(name) = &**inner
                    && self.filters == 0
                    && !self.bound.contains(name)
                {
                    self.paths.insert((name.clone(), entry.clone()));
                }
                self.visit(inner);
            }
            Expr::Arithmetic(left, _, right) | Expr::Compare(left, _, right) => {
                self.visit(left);
                self.visit(right);
            }
            Expr::In(subject, tests) => {
                self.visit(subject);
                self.visit_tests(tests);
            }
            Expr::Context(entries) => {
                for (key, value) in entries {
                    if let Expr::Function(_) = value {
                        self.bound.push(key.clone());
                    }
                    self.visit(value);
                    self.bound.push(key.clone());
                }
            }
            Expr::Loop(_, iterations, body) => {
                for iteration in iterations {
                    [&iteration.over].into_iter().chain(&iteration.last).for_each(|part| self.visit(part));
                    self.bound.push(iteration.name.clone());
                }
                self.bound.push("partial".into());
                self.visit(body);
            }
            Expr::Filter(list, condition) => {
                self.visit(list);
                self.bound.push("item".into());
                // A name alone is a place in the list more often than an entry, but it may be either.
                self.filters += 1;
                self.visit(condition);
                self.filters -= 1;
            }
            Expr::Call(function, arguments) => self.visit_call(function, arguments),
            Expr::Function(lambda) => {
                self.bound.extend(lambda.parameters.iter().map(|(name, _)| name.clone()));
                self.visit(&lambda.body);
            }
            Expr::Extension(extension) => extension.free_names(self),
        }
        self.bound.truncate(outer);
    }

    fn visit_call(&mut self, function: &Expr, arguments: &Arguments) {
        match function {
            Expr::Name(name) if self.bound.contains(name) => {}
            Expr::Name(name) if functions::is_built_in(name) => {
                let misuse = functions::misuse(name, arguments.values.len(), &arguments.names);
                self.wrong_calls.extend(misuse.map(|message| (name.clone(), message)));
            }
            Expr::Name(name) => self.add(name, Role::Called),
            other => self.visit(other),
        }
        arguments.values.iter().for_each(|value| self.visit(value));
    }
}

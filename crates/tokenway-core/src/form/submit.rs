//! Checks a whole submission: each field in order, then the roles that it fills, then the rules.

use std::cell::Cell;

use tokenway_model::{self as model, Definition, Role};
use tokenway_script::{Fault, Name, Value, Values};

use super::validate::validate;
use super::work_out::{constrain, reads_any};
use super::{Field, Form};
use crate::roles::objection;
use crate::variables::{find, unknown_names};
use crate::{Context, FieldError, Variables};

pub(crate) struct Submission<'a> {
    pub context: &'a Context<'a>,
    pub definition: &'a Definition,
    pub source: Option<&'a model::Form>,
    /// The variables as they stand, with the role of whoever submits already filled.
    pub read: &'a dyn Fn(&str) -> Option<Value>,
    /// Whether a field's value goes to the top level, where roles are.
    pub is_top_level: &'a dyn Fn(&str) -> bool,
}

pub(crate) struct Checked {
    pub form: Form,
    /// One for each field; null where it is refused or does not apply.
    pub values: Variables,
    pub problems: Vec<FieldError>,
}

impl Submission<'_> {
    pub fn check(&self, mut form: Form, given: &Values) -> Checked {
        let fields = self.source.map_or(&[][..], |form| &form.fields);
        let (mut values, mut problems) = (Variables::with_capacity(fields.len()), Vec::new());
        for (place, (field, source)) in form.fields.iter_mut().zip(fields).enumerate() {
            let checked = self.check_field(field, source, &fields[..place], given, &values, &problems);
            let value = checked.unwrap_or_else(|found| {
                problems.extend(found);
                Value::Null
            });
            values.push((source.name.clone(), value));
        }
        let after = |name: &str| find(&values, name).cloned().or_else(|| (self.read)(name));
        for (name, value) in values.iter().filter(|(_, value)| !value.is_null()) {
            if let Some(role) = self.definition.role(name).filter(|_| (self.is_top_level)(name)) {
                problems.extend(self.role_problem(role, value, &after));
            }
        }
        let mut strangers = given.keys().filter(|name| find(&values, name).is_none()).peekable();
        if strangers.peek().is_some() {
            let known: Vec<&str> = fields.iter().map(|field| &*field.name).collect();
            problems.extend(unknown_names(strangers, &known, "a field of this form"));
        }
        if problems.is_empty() {
            problems
                .extend(self.source.iter().flat_map(|form| &form.rules).flat_map(|rule| self.check_rule(rule, &after)));
        }
        Checked { form, values, problems }
    }

    fn check_field(
        &self,
        field: &mut Field,
        source: &model::Field,
        earlier: &[model::Field],
        given: &Values,
        accepted: &Variables,
        problems: &[FieldError],
    ) -> Result<Value, Vec<FieldError>> {
        let setting = self.context.setting();
        // What depends on a refused field cannot be judged, and that field's problem already refuses the form.
        let undecided = Cell::new(false);
        let read = |name: &str| {
            undecided.set(undecided.get() || problems.iter().any(|problem| problem.field == name));
            find(accepted, name).cloned().or_else(|| (self.read)(name))
        };
        let judge = |outcome: Result<bool, Fault>| match outcome {
            Err(fault) if !undecided.get() => Err(vec![cannot_check(&source.name, &fault)]),
            outcome => Ok(outcome.unwrap_or(false)),
        };
        let applied = field.applies;
        field.applies = source.when.as_ref().map_or(Ok(true), |when| judge(when.test(&setting, &read)))?;
        if !field.applies || undecided.get() {
            return Ok(Value::Null);
        }
        let constrained =
            constrain(field, source, &setting, &read, &|template| !applied || reads_any(template, earlier));
        if !judge(constrained.map(|()| true))? {
            return Ok(Value::Null);
        }
        let value = given.get(&*source.name).or(field.default.as_ref()).unwrap_or(&Value::Null);
        validate(field, source, value, self.context.directory)
    }

    fn role_problem(&self, role: &Role, value: &Value, read: &dyn Fn(&str) -> Option<Value>) -> Option<FieldError> {
        let why = match value.as_str() {
            Some(user) => objection(role, user, self.context.directory, read)?,
            None => "must be a user".to_owned(),
        };
        Some(FieldError::new(&role.id, "role", why))
    }

    fn check_rule(&self, rule: &model::Rule, read: &dyn Fn(&str) -> Option<Value>) -> Vec<FieldError> {
        let setting = self.context.setting();
        let message = || match &rule.message {
            Some(message) => message.evaluate(&setting, read).map(|message| message.to_string()),
            None => Ok(format!("must satisfy {}", rule.check.source())),
        };
        let outcome = rule.check.test(&setting, read).and_then(|holds| (!holds).then(message).transpose());
        let problem = |field: &str| match &outcome {
            Ok(message) => message.as_ref().map(|message| FieldError::new(field, "rule", message)),
            Err(fault) => Some(cannot_check(field, fault)),
        };
        if rule.fields.is_empty() {
            return problem("").into_iter().collect();
        }
        rule.fields.iter().filter_map(|field: &Name| problem(field)).collect()
    }
}

fn cannot_check(field: &str, fault: &Fault) -> FieldError {
    FieldError::new(field, "expression", format!("could not be checked: {fault}"))
}

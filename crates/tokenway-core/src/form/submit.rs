//! Checks a whole submission: each field in order, then the roles that it fills, then the rules.

use std::cell::Cell;

use tokenway_model::{self as model, Definition, Role, Template};
use tokenway_script::{Fault, Value, Values};

use super::evaluate::{constrain, reads_any};
use super::validate::Validator;
use super::{Field, Form};
use crate::roles::check_role;
use crate::variables::{find, unknown_names, variables};
use crate::{Context, FieldError, KnownFiles, Variables, files_in};

pub(crate) struct Submission<'a> {
    pub context: &'a Context<'a>,
    pub definition: &'a Definition,
    pub source: Option<&'a model::Form>,
    /// The variables as they stand, with the role of whoever submits already filled.
    pub read: &'a dyn Fn(&str) -> Option<Value>,
    /// Those that the submitter may use. `None` believes the values, which the process itself has given.
    pub files: Option<&'a KnownFiles>,
    /// Whether a field's value goes to the top level, where roles are.
    pub is_top_level: &'a dyn Fn(&str) -> bool,
}

pub(crate) struct Checked {
    pub form: Form,
    /// One for each field; null where it is refused or does not apply.
    pub values: Variables,
    pub problems: Vec<FieldError>,
    /// Broken rules that read none of the fields in `problems`. A refusal leaves them out.
    pub broken_early: Vec<FieldError>,
}

impl Submission<'_> {
    pub fn check(&self, mut form: Form, given: &Values) -> Checked {
        let fields = self.source.map_or(&[][..], |form| &form.fields);
        let mut values = Variables::with_capacity(fields.len());
        let mut problems = Vec::new();
        for (place, (field, source)) in form.fields.iter_mut().zip(fields).enumerate() {
            let value = match self.check_field(field, source, &fields[..place], given, &values, &problems) {
                Ok(value) => value,
                Err(found) => {
                    problems.extend(found);
                    Value::Null
                }
            };
            values.push((source.name.clone(), value));
        }
        if self.source.is_none() && self.definition.dialect.is_some() {
            values = variables(given);
            problems.extend(self.unknown_files(given));
        }
        let after = |name: &str| find(&values, name).cloned().or_else(|| (self.read)(name));
        for (name, value) in &values {
            if !value.is_null()
                && let Some(role) = self.definition.role(name)
                && (self.is_top_level)(name)
            {
                problems.extend(self.role_problem(role, value, &after));
            }
        }
        let takes_any = self.source.is_none() && self.definition.dialect.is_some();
        let mut unknown = given.keys().filter(|name| !takes_any && find(&values, name).is_none()).peekable();
        if unknown.peek().is_some() {
            let known: Vec<&str> = fields.iter().map(|field| &*field.name).collect();
            let what = if self.source.is_some() { "a field of this form" } else { "asked for: this task has no form" };
            problems.extend(unknown_names(unknown, &known, what));
        }
        let mut broken = Vec::new();
        for rule in self.source.iter().flat_map(|source| &source.rules) {
            let is_refused = |name: &str| problems.iter().any(|problem| problem.field == name);
            if !rule.check.uses().iter().any(|used| is_refused(&used.name)) {
                broken.extend(self.check_rule(rule, &after));
            }
        }
        if problems.is_empty() {
            problems.append(&mut broken);
        }
        if self.definition.dialect.is_some() {
            // There a hidden field leaves its variable alone.
            values.retain(|(name, _)| form.fields.iter().all(|field| field.applies || *field.name != **name));
        }
        Checked { form, values, problems, broken_early: broken }
    }

    /// Only a `file` field finds out whether the submitter may use a file.
    fn unknown_files(&self, given: &Values) -> Vec<FieldError> {
        let with_files = given.iter().filter(|(_, value)| self.files.is_some() && !files_in([*value]).is_empty());
        with_files
            .map(|(name, _)| FieldError::new(name, "unknown", "holds a file, which needs a form's field"))
            .collect()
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
        let failed = |fault: Fault| {
            if undecided.get() { Ok(Value::Null) } else { Err(vec![cannot_check(&source.name, &fault)]) }
        };
        let had_applied = field.applies;
        field.applies = true;
        if let Some(when) = &source.when {
            match when.test(&setting, &read) {
                Ok(applies) => field.applies = applies,
                Err(fault) => {
                    field.applies = had_applied && !undecided.get();
                    return failed(fault);
                }
            }
        }
        if !field.applies || undecided.get() {
            return Ok(Value::Null);
        }
        let is_stale = |template: &Template| !had_applied || reads_any(template, earlier);
        if let Err(fault) = constrain(field, source, &setting, &read, &is_stale) {
            return failed(fault);
        }
        let value = given.get(&*source.name).or(field.default.as_ref()).unwrap_or(&Value::Null);
        let mut validator = Validator::new(self.context, self.files);
        let mut outcome = validator.validate(field, source, value, &source.name, &read);
        field.by_path = validator.by_path;
        if let Err(found) = &mut outcome
            && undecided.get()
        {
            found.retain(|problem| problem.code != "expression");
        }
        outcome
    }

    fn role_problem(&self, role: &Role, value: &Value, read: &dyn Fn(&str) -> Option<Value>) -> Option<FieldError> {
        let why = match value.as_str() {
            Some(user) => check_role(role, user, self.context.directory, read).err()?,
            None => "must be a user".to_owned(),
        };
        Some(FieldError::new(&role.id, "role", why))
    }

    fn check_rule(&self, rule: &model::Rule, read: &dyn Fn(&str) -> Option<Value>) -> Vec<FieldError> {
        let problem = match self.broken_rule_message(rule, read) {
            Ok(None) => return Vec::new(),
            Ok(Some(message)) => FieldError::new("", "rule", message),
            Err(fault) => cannot_check("", &fault),
        };
        if rule.fields.is_empty() {
            return vec![problem];
        }
        rule.fields.iter().map(|field| FieldError { field: field.to_string(), ..problem.clone() }).collect()
    }

    /// `None` if the rule holds.
    fn broken_rule_message(
        &self,
        rule: &model::Rule,
        read: &dyn Fn(&str) -> Option<Value>,
    ) -> Result<Option<String>, Fault> {
        let setting = self.context.setting();
        if rule.check.test(&setting, read)? {
            return Ok(None);
        }
        Ok(Some(match &rule.message {
            Some(message) => message.evaluate(&setting, read)?.to_string(),
            None => format!("must satisfy {}", rule.check.source()),
        }))
    }
}

pub(super) fn cannot_check(field: &str, fault: &Fault) -> FieldError {
    FieldError::new(field, "expression", format!("could not be checked: {fault}"))
}

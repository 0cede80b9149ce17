//! Records: fields inside a field, each of which sees those before it.

use std::cell::Cell;

use tokenway_model::{self as model, Template};
use tokenway_script::{Fault, Setting, Value, Values};

use super::Field;
use super::evaluate::{Read, constrain, constraints, reads_any};
use super::submit::cannot_check;
use super::validate::{Outcome, Validator};
use crate::variables::unknown_names;
use crate::{FieldError, size};

/// In one field. Each may run code and take defaults, so it costs more than its size in the submission says.
const MOST_RECORDS: usize = 10_000;
/// The bytes of fields that are kept by their path, for a preview.
const MOST_KEPT: usize = 4 << 20;

/// Works out as much of a record's fields as is the same for every record.
pub(super) fn constrain_fields(
    record: &mut Field,
    source: &model::Field,
    setting: &Setting,
    read: Read,
    wanted: &dyn Fn(&Template) -> bool,
) -> Result<(), Fault> {
    for (place, inner) in source.fields.iter().enumerate() {
        let Some((before, [field, ..])) = record.fields.split_at_mut_checked(place) else { break };
        let is_ready = |template: &Template| wanted(template) && !reads_any(template, &source.fields[..place]);
        let constrained = constrain(field, inner, setting, read, &is_ready);
        // The limits of a field with a `when` are worked out again for each record in which it applies.
        let Some(when) = &inner.when else {
            constrained?;
            continue;
        };
        let with_defaults = |name: &str| match before.iter().find(|field| field.name == name) {
            Some(field) => Some(field.default.clone().unwrap_or_default()),
            None => read(name),
        };
        field.applies = when.test(setting, &with_defaults).unwrap_or(false);
    }
    Ok(())
}

/// Whether any of its limits, or those of a field inside it, reads one of these fields.
fn depends_on(source: &model::Field, earlier: &[model::Field]) -> bool {
    constraints(source).chain(&source.default).any(|template| reads_any(template, earlier))
        || source.of.as_deref().into_iter().chain(&source.fields).any(|inner| depends_on(inner, earlier))
}

impl Validator<'_> {
    pub(super) fn record(
        &mut self,
        record: &Field,
        source: &model::Field,
        given: &Values,
        path: &str,
        around: Read,
    ) -> Outcome {
        self.records += 1;
        if self.records > MOST_RECORDS {
            let message = format!("is past the limit of {MOST_RECORDS} records in one field");
            return Err(vec![FieldError::new(&record.name, "limit", message)]);
        }
        let mut accepted = Values::new();
        let mut problems: Vec<FieldError> = Vec::new();
        for (place, (field, inner)) in record.fields.iter().zip(&source.fields).enumerate() {
            // What depends on a refused field cannot be judged, and that field's problem already refuses the form.
            let undecided = Cell::new(false);
            let read = |name: &str| {
                undecided.set(undecided.get() || problems.iter().any(|problem| problem.field == name));
                accepted.get(name).cloned().or_else(|| around(name))
            };
            let path = format!("{path}.{}", field.name);
            let (own, fault) = self.for_this_record(field, inner, &source.fields[..place], &read);
            let current = own.as_ref().unwrap_or(field);
            let outcome = match &fault {
                Some(_) if undecided.get() => Ok(Value::Null),
                Some(fault) => Err(vec![cannot_check(&field.name, fault)]),
                None if !current.applies => Ok(Value::Null),
                None => {
                    let value = given.get(&field.name).or(current.default.as_ref()).unwrap_or(&Value::Null);
                    self.validate(current, inner, value, &path, &read)
                }
            };
            let is_undecided = undecided.get();
            if let Some(mut own) = own {
                own.applies &= fault.is_none() || !is_undecided || inner.when.is_none();
                self.keep(path, own);
            }
            let value = outcome.unwrap_or_else(|found| {
                let can_be_judged =
                    |problem: &FieldError| !is_undecided || inner.when.is_none() || problem.code != "required";
                problems.extend(found.into_iter().filter(can_be_judged));
                Value::Null
            });
            accepted.insert(field.name.clone(), value);
        }
        let known: Vec<&str> = record.fields.iter().map(|field| field.name.as_str()).collect();
        let unknown = given.keys().filter(|name| !accepted.contains_key(*name));
        problems.extend(unknown_names(unknown, &known, "a field of this record"));
        if !problems.is_empty() {
            return Err(problems.into_iter().map(|problem| problem.in_record(&record.name)).collect());
        }
        Ok(accepted.into())
    }

    /// The field as it stands in one record, unless it is the same in all, and why that could not be worked out.
    fn for_this_record(
        &self,
        field: &Field,
        source: &model::Field,
        earlier: &[model::Field],
        read: Read,
    ) -> (Option<Field>, Option<Fault>) {
        if source.when.is_none() && !depends_on(source, earlier) {
            return (None, None);
        }
        let setting = self.context.setting();
        let mut own = Field { applies: true, ..field.clone() };
        if let Some(when) = &source.when {
            match when.test(&setting, read) {
                Ok(true) => {}
                Ok(false) => return (Some(Field { applies: false, ..own }), None),
                Err(fault) => return (Some(own), Some(fault)),
            }
        }
        let is_stale = |template: &Template| source.when.is_some() || reads_any(template, earlier);
        let fault = constrain(&mut own, source, &setting, read, &is_stale).err();
        (Some(own), fault)
    }

    fn keep(&mut self, path: String, field: Field) {
        self.kept_bytes += path.len() + size::of_field(&field);
        if self.kept_bytes <= MOST_KEPT {
            self.by_path.insert(path, field);
        }
    }
}

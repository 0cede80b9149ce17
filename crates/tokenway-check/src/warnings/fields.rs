//! What one field can hold, as far as its constant limits tell, and fields that can hold nothing.

use std::cmp::Ordering;
use std::ops::RangeInclusive;

use tokenway_model::{Field, FieldType, Form, Template, compare, read_as};
use tokenway_script::Value;

use super::{Constants, Finding};

/// A finite set that holds every value that a field accepts, and perhaps more.
pub(super) enum Candidates {
    Integers(RangeInclusive<i64>),
    Listed(Vec<Value>),
}

impl Candidates {
    pub fn of(field: &Field, constants: &Constants) -> Option<Candidates> {
        match field.kind {
            FieldType::Boolean => Some(Candidates::Listed(vec![Value::Bool(false), Value::Bool(true)])),
            FieldType::Choice => {
                let options = constants.value(&field.options)?;
                let values = options.as_list()?.iter().map(|option| option.get("value").unwrap_or(option).clone());
                Some(Candidates::Listed(values.collect()))
            }
            FieldType::Integer => {
                let min = constants.value(&field.min)?.as_decimal()?.ceil();
                let max = constants.value(&field.max)?.as_decimal()?.floor();
                Some(Candidates::Integers(i64::try_from(min).ok()?..=i64::try_from(max).ok()?))
            }
            _ => None,
        }
    }

    pub fn count(&self) -> u64 {
        match self {
            Candidates::Integers(range) if range.is_empty() => 0,
            Candidates::Integers(range) => range.end().abs_diff(*range.start()).saturating_add(1),
            Candidates::Listed(values) => values.len() as u64,
        }
    }

    /// `place` is less than the count.
    pub fn get(&self, place: u64) -> Value {
        match self {
            Candidates::Integers(range) => Value::Integer(range.start().saturating_add_unsigned(place)),
            Candidates::Listed(values) => values[place as usize].clone(),
        }
    }
}

/// Whether every submission must give it a value.
pub(super) fn is_always_needed(field: &Field) -> bool {
    field.required && field.when.is_none()
}

/// The first field that needs a value and accepts none.
pub(super) fn impossible(form: &Form, constants: &Constants) -> Option<Finding> {
    form.fields.iter().filter(|field| is_always_needed(field)).find_map(|field| {
        let why = obstacle(field, constants)?;
        Some((field.span, format!("`{}` is required, but {why}", field.name)))
    })
}

fn obstacle(field: &Field, constants: &Constants) -> Option<String> {
    // The loader refuses limits in the wrong order if both are written out.
    let is_literal = |limit: &Option<Template>| limit.as_ref().is_some_and(|limit| limit.literal().is_some());
    if !(is_literal(&field.min) && is_literal(&field.max)) {
        let limit = |limit| {
            let value = constants.value(limit)?;
            if value.as_decimal().is_some() { Some(value) } else { read_as(field.kind, &value).ok() }
        };
        if let Some((min, max)) = limit(&field.min).zip(limit(&field.max)) {
            if compare(field.kind, &min, &max) == Some(Ordering::Greater) {
                return Some(format!("its `min` of {min} is above its `max` of {max}"));
            }
            if field.kind == FieldType::Integer && has_no_candidate(field, constants) {
                return Some(format!("no whole number lies between {min} and {max}"));
            }
        }
    }
    if field.kind == FieldType::Choice && has_no_candidate(field, constants) {
        return Some("it has no options".to_owned());
    }

    let length = |limit| u64::try_from(constants.value(limit)?.as_i64()?).ok();
    let (least, most) = (length(&field.min_length).unwrap_or(0), length(&field.max_length));
    if let Some(most) = most.filter(|&most| most < least) {
        let is_reported = is_literal(&field.min_length) && is_literal(&field.max_length);
        return (!is_reported).then(|| format!("its `min_length` of {least} is above its `max_length` of {most}"));
    }
    // Empty text counts as no value, while an empty list is one.
    if most == Some(0) && field.kind != FieldType::List {
        return Some("its `max_length` is 0".to_owned());
    }

    let item = field.of.as_deref().filter(|item| item.required && least > 0)?;
    if let Some(why) = obstacle(item, constants) {
        return Some(format!("it can have no item: {why}"));
    }
    let choices = Candidates::of(item, constants)?.count();
    (field.unique && (1..least).contains(&choices))
        .then(|| format!("it needs {least} different items, and there can be only {choices}"))
}

fn has_no_candidate(field: &Field, constants: &Constants) -> bool {
    Candidates::of(field, constants).is_some_and(|candidates| candidates.count() == 0)
}

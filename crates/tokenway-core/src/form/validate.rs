//! Checks one value against its field. No message repeats a secret value.

use std::cmp::Ordering;
use std::collections::HashSet;

use tokenway_model::{
    self as model, FieldType, TextFormat, Unreadable, compare, has_format, is_blank, read_as, read_choice,
};
use tokenway_script::Value;

use super::Field;
use crate::{Directory, FieldError};

/// The value as its variable will hold it, or all that is wrong with it.
pub(super) fn validate(
    field: &Field,
    source: &model::Field,
    given: &Value,
    directory: &dyn Directory,
) -> Result<Value, Vec<FieldError>> {
    let problem = |code: &str, message: String| FieldError::new(&field.name, code, message);
    let is_only_commas = || {
        let items =
            given.as_str().filter(|text| !text.contains('[')).and_then(|_| read_as(FieldType::List, given).ok());
        items.is_some_and(|items| items.as_list().is_some_and(<[Value]>::is_empty))
    };
    if is_blank(given) || (field.kind == FieldType::List && is_only_commas()) {
        return if field.required { Err(vec![problem("required", "is required".to_owned())]) } else { Ok(Value::Null) };
    }
    let mut value = read(field, given).map_err(|(code, message)| vec![problem(code, message)])?;
    let mut problems = Vec::new();
    if let (Some(items), Some(item), Some(item_source)) = (value.as_list(), &field.of, &source.of) {
        let mut accepted = Vec::with_capacity(items.len());
        for (place, given) in items.iter().enumerate() {
            match validate(item, item_source, given, directory) {
                Ok(value) => accepted.push(value),
                Err(found) => problems.extend(
                    found.iter().map(|found| problem(&found.code, format!("item {} {}", place + 1, found.message))),
                ),
            }
        }
        if problems.is_empty() {
            value = accepted.into();
        }
    }
    check_constraints(field, source, &value, directory, &mut |code, message| problems.push(problem(code, message)));
    if problems.is_empty() { Ok(value) } else { Err(problems) }
}

/// A default as its variable would hold it, so that every interface offers the same. One that cannot be read stays.
pub(super) fn as_offered(field: &Field, default: Value) -> Value {
    let is_text = matches!(field.kind, FieldType::Text | FieldType::User);
    if is_text && matches!(default, Value::Integer(_) | Value::Decimal(_) | Value::Bool(_)) {
        return default.to_string().into();
    }
    match (read(field, &default), &field.of) {
        (Ok(Value::List(items)), Some(item)) => items.iter().map(|it| as_offered(item, it.clone())).collect(),
        // A whole number is shown as it was written.
        (Ok(read), _) if default.as_str().is_some() && !is_blank(&default) => read,
        _ => default,
    }
}

fn read(field: &Field, given: &Value) -> Result<Value, (&'static str, String)> {
    if field.kind == FieldType::Choice {
        let options = field.options.iter().map(|option| (&option.value, option.label.as_str()));
        return read_choice(given, options.clone()).ok_or_else(|| {
            let mut labels: Vec<&str> = options.map(|(_, label)| label).take(21).collect();
            if labels.len() > 20 {
                labels[20] = "…";
            }
            ("options", format!("must be one of: {}", labels.join(", ")))
        });
    }
    if let (Some(item), Some(text)) = (&field.of, given.as_str())
        && has_commas_in_numbers(item.kind, text)
    {
        let example = if item.kind == FieldType::Integer { "1234, 25" } else { "1234.5, 2.5" };
        return Err((
            "ambiguous",
            format!("has commas that may be inside numbers or between them; write it as {example}"),
        ));
    }
    read_as(field.kind, given).map_err(|why| (why.code, why.message))
}

/// `1,2,3` is a list, but `1,5, 2,5`, `1,234.50` and `1 234,50` are hardly meant as lists of four, two and two.
fn has_commas_in_numbers(kind: FieldType, text: &str) -> bool {
    let bytes = text.trim().as_bytes();
    let is_tight = |three: &[u8]| three[0].is_ascii_digit() && three[1] == b',' && three[2].is_ascii_digit();
    let groups_thousands = |six: &[u8]| is_tight(six) && six[3..5].iter().all(u8::is_ascii_digit) && six[5] == b'.';
    let is_mixed = text.contains(", ") && bytes.windows(3).any(is_tight);
    let is_one_decimal = || {
        let could_be = |read: Result<Value, Unreadable>| read.map_or_else(|why| why.code == "ambiguous", |_| true);
        kind == FieldType::Decimal && text.matches(',').count() == 1 && could_be(read_as(kind, &text.into()))
    };
    matches!(kind, FieldType::Integer | FieldType::Decimal)
        && bytes.first() != Some(&b'[')
        && (is_mixed || bytes.windows(6).any(groups_thousands) || (bytes.windows(3).any(is_tight) && is_one_decimal()))
}

fn check_constraints(
    field: &Field,
    source: &model::Field,
    value: &Value,
    directory: &dyn Directory,
    refuse: &mut dyn FnMut(&str, String),
) {
    let is_time = matches!(field.kind, FieldType::Date | FieldType::Datetime);
    if let Some(min) = field.min.as_ref().filter(|min| compare(field.kind, value, min) == Some(Ordering::Less)) {
        refuse("min", if is_time { format!("must be {min} or later") } else { format!("must be at least {min}") });
    }
    if let Some(max) = field.max.as_ref().filter(|max| compare(field.kind, value, max) == Some(Ordering::Greater)) {
        refuse("max", if is_time { format!("must be {max} or earlier") } else { format!("must be at most {max}") });
    }
    let (length, unit) = match (value.as_list(), value.as_str()) {
        (Some(items), _) => (items.len() as u64, "item"),
        (None, text) => (text.unwrap_or_default().chars().count() as u64, "character"),
    };
    let count = |count: u64| format!("{count} {unit}{}", if count == 1 { "" } else { "s" });
    if let Some(min) = field.min_length.filter(|&min| length < min) {
        refuse("min_length", format!("must have at least {}", count(min)));
    }
    if let Some(max) = field.max_length.filter(|&max| length > max) {
        refuse("max_length", format!("must have at most {}", count(max)));
    }
    if field.unique && value.as_list().is_some_and(has_repeats) {
        refuse("unique", "must not hold the same item twice".to_owned());
    }
    let Some(text) = value.as_str() else { return };
    if let Some((written, _)) = source.pattern.as_ref().filter(|(_, regex)| !regex.is_match(text)) {
        refuse("pattern", format!("must match the pattern {written}"));
    }
    match field.format.filter(|&format| !has_format(format, text)) {
        Some(TextFormat::Email) => refuse("format", "must be an email address, such as anna@example.com".to_owned()),
        Some(_) => refuse("format", "must be a web address, such as https://example.com".to_owned()),
        None => {}
    }
    if let Some(group) = source.group.as_ref().filter(|group| !directory.is_member(text, group)) {
        refuse("group", format!("must be in the group {group}"));
    }
}

fn has_repeats(items: &[Value]) -> bool {
    let spelling =
        |item: &Value| item.as_decimal().map_or_else(|| item.to_json(), |number| number.normalize().to_string());
    let mut seen = HashSet::new();
    !items.iter().all(|item| seen.insert(spelling(item)))
}

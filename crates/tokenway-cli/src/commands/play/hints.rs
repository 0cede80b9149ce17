//! A field's type, limits and options, in the few words that fit in a prompt.

use tokenway::{Field, FieldType, TextFormat, Value};

use super::people::People;
use crate::views::range;

/// Such as "whole number, 1 to 6".
pub fn hint(field: &Field, people: &People) -> String {
    let kind = match field.kind {
        FieldType::Integer => Some("whole number".to_owned()),
        FieldType::Decimal => Some("number".to_owned()),
        FieldType::Boolean => Some(boolean_hint(&field.labels)),
        FieldType::Date => Some("YYYY-MM-DD".to_owned()),
        FieldType::Datetime => Some("YYYY-MM-DD HH:MM in UTC".to_owned()),
        FieldType::User => people.hint(field.group.as_deref()),
        FieldType::File if field.accept.is_empty() => Some("a file's path".to_owned()),
        FieldType::File => Some(format!("a file's path; {}", field.accept.join(" or "))),
        FieldType::List if lists_users(field) => Some("names with commas, or how many".to_owned()),
        FieldType::List => Some("a list with commas".to_owned()),
        _ => field.format.map(|it| if it == TextFormat::Email { "email address" } else { "web address" }.to_owned()),
    };
    let moments = matches!(field.kind, FieldType::Date | FieldType::Datetime);
    let (more, less) = if moments { ("or later", "or earlier") } else { ("or more", "or less") };
    let length = range(field.min_length, field.max_length, "or more", "or fewer");
    let items = field.of.as_deref().map(|item| hint(item, people)).filter(|hint| !hint.is_empty());
    let parts = [
        kind,
        range(field.min.as_ref(), field.max.as_ref(), more, less),
        length.map(|range| {
            if field.kind == FieldType::List { format!("{range} in all") } else { format!("{range} characters") }
        }),
        field.pattern.as_ref().map(|pattern| format!("matching {pattern}")),
        (field.unique && !lists_users(field)).then(|| "no repeats".to_owned()),
        field.multiline.then(|| "end a line with \\ to add another".to_owned()),
        items.map(|hint| format!("each: {hint}")),
    ];
    parts.into_iter().flatten().collect::<Vec<_>>().join(", ")
}

fn boolean_hint(labels: &[String]) -> String {
    let is_yes_or_no = |label: &str| tokenway::read_as(FieldType::Boolean, &label.into()).is_ok();
    match labels {
        // A label wins over the plain word, so that is not offered beside it.
        [yes, no] if is_yes_or_no(yes) || is_yes_or_no(no) => format!("{yes} or {no}"),
        [yes, no] => format!("yes: {yes}, no: {no}"),
        _ => "yes or no".to_owned(),
    }
}

pub fn lists_users(field: &Field) -> bool {
    field.of.as_ref().is_some_and(|item| item.kind == FieldType::User)
}

/// The field whose options and group count: for a list, that of its items.
pub fn item(field: &Field) -> &Field {
    field.of.as_deref().unwrap_or(field)
}

/// Options get numbers to pick them by, unless a number could also mean an option itself.
fn is_numbered(field: &Field) -> bool {
    let is_number = |text: &str| as_count(text).is_some();
    !field.options.iter().any(|option| is_number(&option.value.to_string()) || is_number(&option.label))
}

pub fn option_lines(field: &Field) -> Vec<String> {
    let numbered = is_numbered(field);
    let line = |(number, option): (usize, &tokenway::Choice)| match option.value.to_string() {
        _ if numbered => format!("{number}) {}", option.label),
        value if value == option.label => format!("- {value}"),
        value => format!("- {value}: {}", option.label),
    };
    (1..).zip(&field.options).map(line).collect()
}

/// The option that was picked by its number, the boolean that was named by its label, or else the answer as it is.
pub fn picked(field: &Field, answer: &Value) -> Value {
    let typed = answer.as_str().unwrap_or_default().trim();
    let exact = field.labels.iter().position(|label| label.trim() == typed);
    let loose = || field.labels.iter().position(|label| label.trim().to_lowercase() == typed.to_lowercase());
    if let Some(place) = exact.or_else(loose) {
        return (place == 0).into();
    }
    let number = answer.as_str().and_then(as_count).filter(|_| is_numbered(field));
    let option = number.and_then(|number| field.options.get(number.checked_sub(1)?));
    option.map_or(answer, |option| &option.value).clone()
}

pub fn as_count(text: &str) -> Option<usize> {
    tokenway::read_as(FieldType::Integer, &text.into()).ok()?.as_i64()?.try_into().ok()
}

/// A value as a person would type it for this field.
pub fn as_typed(field: &Field, value: &Value) -> String {
    match (field.options.iter().find(|option| option.value == *value), value.as_bool()) {
        (Some(option), _) => option.label.clone(),
        (_, Some(true)) => field.labels.first().map_or("yes", String::as_str).to_owned(),
        (_, Some(false)) => field.labels.last().map_or("no", String::as_str).to_owned(),
        _ => value.to_string(),
    }
}

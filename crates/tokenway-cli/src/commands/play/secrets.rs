//! Keeps secret answers out of the refusals that stay on the screen.

use tokenway::{Field, FieldError, Value, Values, read_as, read_choice};

use super::form::Subject;
use super::terminal::HIDDEN;

/// A problem's message, without the secret answers that it quotes.
pub fn masked(problem: &FieldError, fields: &[Field], values: &Values, subject: &Subject) -> String {
    let mut quoted = Vec::new();
    for field in fields.iter().filter(|field| field.secret) {
        let Some(typed) = values.get(&field.name) else { continue };
        let read = read_as(field.kind, typed).unwrap_or_else(|_| typed.clone());
        // "Must add up to 6" quotes nothing, and masking it would itself tell that an answer was 6.
        // So a message is left alone if another answer gets the same one.
        let same_with = |other: Value| {
            let mut values = values.clone();
            values.insert(field.name.clone(), other);
            let problems = (subject.preview)(values).map(|preview| preview.problems).unwrap_or_default();
            problems.iter().any(|other| other.message == problem.message)
        };
        if !neighbours(&read).into_iter().any(same_with) {
            quoted.extend(read_choice(&field.options, typed).map(|value| value.to_string()));
            quoted.extend([typed, &read].into_iter().chain(read.as_list().unwrap_or_default()).map(Value::to_string));
        }
    }
    for field in fields.iter().filter(|field| !field.secret) {
        quoted.extend(values.get(&field.name).into_iter().flat_map(|value| secrets_inside(field, value)));
    }
    quoted.retain(|text| !text.is_empty());
    quoted.sort_by_key(|text| std::cmp::Reverse(text.len()));
    // Through a mark that no answer holds, so that the stand-in is not masked in its turn.
    let marked = quoted.iter().fold(problem.message.clone(), |message, text| message.replace(text, "\u{fffc}"));
    marked.replace('\u{fffc}', HIDDEN)
}

/// The secret answers in a record or a list, as they were typed and as they are read.
fn secrets_inside(field: &Field, value: &Value) -> Vec<String> {
    if field.secret {
        return [Some(value.clone()), read_as(field.kind, value).ok()].iter().flatten().map(Value::to_string).collect();
    }
    let mut found = Vec::new();
    for inner in &field.fields {
        found.extend(value.get(&inner.name).into_iter().flat_map(|entry| secrets_inside(inner, entry)));
    }
    if let (Some(item), Some(items)) = (&field.of, value.as_list()) {
        found.extend(items.iter().flat_map(|it| secrets_inside(item, it)));
    }
    found
}

/// Other answers that are likely to pass the field's own checks too.
fn neighbours(value: &Value) -> Vec<Value> {
    if let Some(number) = value.as_decimal() {
        return [1, -1, 2, -2]
            .into_iter()
            .filter_map(|step| number.checked_add(step.into()))
            .map(Value::from)
            .collect();
    }
    match value {
        Value::Bool(yes) => vec![(!yes).into()],
        Value::Text(text) => {
            let rest: String = text.chars().skip(1).collect();
            let others = ["a", "b", "A", "1", "2"].map(|first| format!("{first}{rest}"));
            // An answer that differs only in case may be read as the same one.
            others.into_iter().filter(|other| !other.eq_ignore_ascii_case(text)).map(Value::from).collect()
        }
        _ => Vec::new(),
    }
}

//! The engine's reasons for a refusal, in the words and at the places of the form.

use tokenway::{Field, FieldError, FieldType};

use super::reader::{Reader, item_of};
use super::typed::is_blank;
use crate::pages::parts::sentence;

pub(super) struct Problem {
    pub sentence: String,
    /// The row of a list that it is about. `None` is the whole field.
    pub row: Option<usize>,
}

/// `texts` are what the field's inputs hold.
pub(super) fn of_field(field: &Field, texts: &[String], refused: &[FieldError], reader: &Reader) -> Vec<Problem> {
    // The engine is given a list without its empty rows.
    let filled_rows: Vec<usize> = (0..texts.len()).filter(|&row| !is_blank(&texts[row])).collect();
    let mut problems = Vec::new();
    for FieldError { code, message, .. } in refused.iter().filter(|problem| problem.field == field.name) {
        let (row, message) = match split_item(message) {
            Some((item, rest)) if field.kind == FieldType::List && code != "rule" => {
                (filled_rows.get(item).copied(), rest)
            }
            _ => (None, message.as_str()),
        };
        let item = item_of(field);
        let message = match (code.as_str(), &item.min, &item.max) {
            ("min", Some(limit), _) | ("max", _, Some(limit)) => {
                message.replace(&limit.to_string(), &reader.limit(item, limit))
            }
            ("type", ..) => {
                let unreadable = texts.get(row.unwrap_or(0)).and_then(|text| reader.read(field, text).err());
                unreadable.unwrap_or_else(|| message.to_owned())
            }
            _ => message.to_owned(),
        };
        let subject = row.map_or_else(|| field.label.clone(), |row| format!("Row {}", row + 1));
        problems.push(Problem { sentence: describe(&subject, code, &message), row });
    }
    problems
}

/// Takes `item 2 is required` apart, counting from 0.
fn split_item(message: &str) -> Option<(usize, &str)> {
    let (number, rest) = message.strip_prefix("item ")?.split_once(' ')?;
    Some((number.parse::<usize>().ok()?.checked_sub(1)?, rest))
}

/// A problem as a sentence. Its code tells whether its message stands alone or continues the field's label.
pub(super) fn describe(label: &str, code: &str, message: &str) -> String {
    let is_subject = !label.is_empty() && !label.ends_with(['?', ':', '.']);
    match code {
        // The author's own sentence.
        "rule" => message.to_owned(),
        "role" => sentence(message),
        _ if is_subject => format!("{label} {message}."),
        _ => format!("This {message}."),
    }
}

//! Checks one value against its field. No message repeats a secret value.

use std::cmp::Ordering;
use std::collections::{BTreeMap, HashSet};
use std::sync::Arc;

use tokenway_model::{
    self as model, FieldType, TextFormat, Unreadable, compare, has_format, is_blank, read_as, read_choice,
};
use tokenway_script::Value;

use super::evaluate::Read;
use super::{Choice, Field};
use crate::{Context, Directory, FieldError, KnownFiles};

/// The value as its variable will hold it, or all that is wrong with it.
pub(super) type Outcome = Result<Value, Vec<FieldError>>;

/// A list's later items are not looked at once it has this many problems.
const MOST_PROBLEMS: usize = 1_000;

/// Checks one field of a form, with all that is inside it.
pub(super) struct Validator<'a> {
    pub context: &'a Context<'a>,
    /// `None` believes the values, which the process itself has given.
    pub files: Option<&'a KnownFiles>,
    /// For [`Field::by_path`], and its size.
    pub by_path: BTreeMap<String, Field>,
    pub kept_bytes: usize,
    /// How many records it has met.
    pub records: usize,
}

impl<'a> Validator<'a> {
    pub fn new(context: &'a Context<'a>, files: Option<&'a KnownFiles>) -> Self {
        Self { context, files, by_path: BTreeMap::new(), kept_bytes: 0, records: 0 }
    }

    /// `around` reads what the code inside a record sees, apart from the record's own fields.
    pub fn validate(
        &mut self,
        field: &Field,
        source: &model::Field,
        given: &Value,
        path: &str,
        around: Read,
    ) -> Outcome {
        let problem = |code: &str, message: String| FieldError::new(&field.name, code, message);
        if is_blank(given) || (field.kind == FieldType::List && is_only_commas(given)) {
            return if field.required {
                Err(vec![problem("required", "is required".to_owned())])
            } else {
                Ok(Value::Null)
            };
        }
        let mut value = read(field, given).map_err(|why| vec![problem(why.code, why.message)])?;
        let mut problems = Vec::new();
        match (field.kind, &value) {
            (FieldType::File, _) => return self.file(field, &value),
            (FieldType::Record, Value::Map(entries)) => return self.record(field, source, entries, path, around),
            (FieldType::List, Value::List(items)) => match self.items(field, source, items, path, around) {
                Ok(items) => value = items,
                Err(found) => problems = found,
            },
            _ => {}
        }
        let refuse = &mut |code: &str, message| problems.push(problem(code, message));
        check_constraints(field, source, &value, self.context.directory, refuse);
        if problems.is_empty() { Ok(value) } else { Err(problems) }
    }

    fn items(
        &mut self,
        list: &Field,
        source: &model::Field,
        items: &Arc<[Value]>,
        path: &str,
        around: Read,
    ) -> Outcome {
        let (Some(item), Some(item_source)) = (&list.of, &source.of) else {
            return self.untyped_items(list, Value::List(items.clone()));
        };
        let mut accepted = Vec::with_capacity(items.len());
        let mut problems: Vec<FieldError> = Vec::new();
        for (place, given) in items.iter().enumerate() {
            match self.validate(item, item_source, given, &format!("{path}[{place}]"), around) {
                Ok(value) => accepted.push(value),
                Err(found) => problems.extend(found.into_iter().map(|found| found.in_list(&list.name, place))),
            }
            if problems.len() >= MOST_PROBLEMS || problems.last().is_some_and(|last| last.code == "limit") {
                break;
            }
        }
        if problems.is_empty() { Ok(accepted.into()) } else { Err(problems) }
    }
}

/// Text that reads as a list of nothing. `[]` is not: it says that the list is meant to be empty.
fn is_only_commas(given: &Value) -> bool {
    let Some(text) = given.as_str() else { return false };
    if text.contains('[') {
        return false;
    }
    read_as(FieldType::List, given).is_ok_and(|items| items.as_list() == Some(&[]))
}

/// A default as its variable would hold it, so that every interface offers the same. One that cannot be read stays.
pub(super) fn as_offered(field: &Field, default: Value) -> Value {
    let is_text = matches!(field.kind, FieldType::Text | FieldType::User);
    if is_text && matches!(default, Value::Integer(_) | Value::Decimal(_) | Value::Bool(_)) {
        return default.to_string().into();
    }
    match (read(field, &default), &field.of) {
        (Ok(Value::List(items)), Some(item)) => items.iter().map(|it| as_offered(item, it.clone())).collect(),
        (Ok(Value::Map(entries)), _) if field.kind == FieldType::Record => {
            let mut entries = Arc::unwrap_or_clone(entries);
            for inner in &field.fields {
                if let Some(entry) = entries.get_mut(&inner.name) {
                    *entry = as_offered(inner, entry.clone());
                }
            }
            entries.into()
        }
        // A whole number is shown as it was written.
        (Ok(read), _) if default.as_str().is_some() && !is_blank(&default) => read,
        _ => default,
    }
}

fn read(field: &Field, given: &Value) -> Result<Value, Unreadable> {
    if field.kind == FieldType::Choice {
        return read_option(&field.options, given);
    }
    // The first of several lines keeps its indentation, as the others do.
    if field.multiline
        && let Some(text) = given.as_str()
        && text.trim().contains('\n')
    {
        return Ok(text.trim_start_matches(['\r', '\n']).trim_end().into());
    }
    read_typed(field.kind, field.of.as_ref().map(|item| item.kind), given)
}

pub(super) fn read_option(options: &[Choice], given: &Value) -> Result<Value, Unreadable> {
    const SHOWN: usize = 20;
    if let Some(value) = read_choice(given, options.iter().map(|option| (&option.value, option.label.as_str()))) {
        return Ok(value);
    }
    let mut labels: Vec<&str> = options.iter().take(SHOWN).map(|option| option.label.as_str()).collect();
    if options.len() > SHOWN {
        labels.push("…");
    }
    Err(Unreadable { code: "options", message: format!("must be one of: {}", labels.join(", ")) })
}

/// `item_kind` is the type of a list's items, which are left unread.
pub(super) fn read_typed(kind: FieldType, item_kind: Option<FieldType>, given: &Value) -> Result<Value, Unreadable> {
    if let (Some(item_kind), Some(text)) = (item_kind, given.as_str())
        && has_commas_in_numbers(item_kind, text)
    {
        let example = if item_kind == FieldType::Integer { "1234, 25" } else { "1234.5, 2.5" };
        let message = format!("has commas that may be inside numbers or between them; write it as {example}");
        return Err(Unreadable { code: "ambiguous", message });
    }
    read_as(kind, given)
}

/// `1,2,3` is a list, but `1,5, 2,5`, `1,234.50` and `1 234,50` are hardly meant as lists of four, two and two.
fn has_commas_in_numbers(kind: FieldType, text: &str) -> bool {
    let bytes = text.trim().as_bytes();
    let is_number = kind == FieldType::Integer || kind == FieldType::Decimal;
    if !is_number || bytes.starts_with(b"[") || !bytes.windows(3).any(is_comma_between_digits) {
        return false;
    }
    if text.contains(", ") || bytes.windows(6).any(groups_thousands) {
        return true;
    }
    if kind != FieldType::Decimal || text.matches(',').count() != 1 {
        return false;
    }
    // All of it may be one decimal.
    match read_as(kind, &text.into()) {
        Ok(_) => true,
        Err(why) => why.code == "ambiguous",
    }
}

fn is_comma_between_digits(bytes: &[u8]) -> bool {
    bytes[0].is_ascii_digit() && bytes[1] == b',' && bytes[2].is_ascii_digit()
}

/// As in `1,234.`
fn groups_thousands(bytes: &[u8]) -> bool {
    is_comma_between_digits(bytes) && bytes[3..5].iter().all(u8::is_ascii_digit) && bytes[5] == b'.'
}

fn check_constraints(
    field: &Field,
    source: &model::Field,
    value: &Value,
    directory: &dyn Directory,
    refuse: &mut dyn FnMut(&str, String),
) {
    let is_time = matches!(field.kind, FieldType::Date | FieldType::Datetime);
    if let Some(min) = &field.min
        && compare(field.kind, value, min) == Some(Ordering::Less)
    {
        refuse("min", if is_time { format!("must be {min} or later") } else { format!("must be at least {min}") });
    }
    if let Some(max) = &field.max
        && compare(field.kind, value, max) == Some(Ordering::Greater)
    {
        refuse("max", if is_time { format!("must be {max} or earlier") } else { format!("must be at most {max}") });
    }
    let (length, unit) = match (value.as_list(), value.as_str()) {
        (Some(items), _) => (items.len() as u64, "item"),
        (None, text) => (text.unwrap_or_default().chars().count() as u64, "character"),
    };
    let count = |count: u64| format!("{count} {unit}{}", if count == 1 { "" } else { "s" });
    if let Some(min) = field.min_length
        && length < min
    {
        refuse("min_length", format!("must have at least {}", count(min)));
    }
    if let Some(max) = field.max_length
        && length > max
    {
        refuse("max_length", format!("must have at most {}", count(max)));
    }
    if field.unique && value.as_list().is_some_and(has_repeats) {
        refuse("unique", "must not hold the same item twice".to_owned());
    }
    let Some(text) = value.as_str() else { return };
    if let Some((written, regex)) = &source.pattern
        && !regex.is_match(text)
    {
        refuse("pattern", format!("must match the pattern {written}"));
    }
    if let Some(format) = field.format
        && !has_format(format, text)
    {
        let example = if format == TextFormat::Email {
            "an email address, such as anna@example.com"
        } else {
            "a web address, such as https://example.com"
        };
        refuse("format", format!("must be {example}"));
    }
    if let Some(group) = &source.group
        && !directory.is_member(text, group)
    {
        refuse("group", format!("must be in the group {group}"));
    } else if field.kind == FieldType::User && !directory.allows_user(text) {
        refuse("unknown_user", "must be someone in the directory".to_owned());
    }
}

fn has_repeats(items: &[Value]) -> bool {
    let mut seen = HashSet::new();
    for item in items {
        // 2 and 2.0 are the same item, and so are two records that differ only in that way.
        let spell = |value: &Value| match value.as_decimal() {
            Some(number) => number.normalize().to_string(),
            None => value.to_json(),
        };
        let spelling = match item.as_map() {
            Some(entries) => format!("{:?}", entries.iter().map(|(key, it)| (key, spell(it))).collect::<Vec<_>>()),
            None => spell(item),
        };
        if !seen.insert(spelling) {
            return true;
        }
    }
    false
}

//! The input for each kind of field. None of them validates: the engine alone does.

use maud::{Markup, html};
use tokenway::{Field, FieldType, FileInfo, TextFormat, Value};

use super::problems::Problem;
use super::reader::item_of;
use super::typed::{ADD, REMOVE};
use crate::pages::files::{self, CHOSEN, CLEARED};

/// A list that needs more items than this begins with this many rows.
const MOST_EMPTY_ROWS: u64 = 10;

pub(super) struct Control<'a> {
    pub field: &'a Field,
    /// Unique on the page. The ids of the field's label and notes begin with it.
    pub id: &'a str,
    pub texts: &'a [String],
    pub problems: &'a [Problem],
    /// The row that has the focus.
    pub focus: Option<usize>,
    pub in_table: bool,
}

impl Control<'_> {
    pub fn render(&self) -> Markup {
        match self.field.kind {
            _ if self.field.buttons => self.buttons(),
            FieldType::Boolean if !self.in_table => self.radios(),
            FieldType::List => self.list(),
            _ => self.input(Some(0)),
        }
    }

    fn text(&self, row: usize) -> &str {
        self.texts.get(row).map_or("", String::as_str)
    }

    fn buttons(&self) -> Markup {
        html! {
            .row.answers {
                @for (value, label) in answers(self.field) {
                    button.button.primary name=(self.field.name) value=(value) { (label) }
                }
            }
        }
    }

    fn radios(&self) -> Markup {
        let mut answers = answers(self.field);
        if !self.field.required {
            answers.push((String::new(), "No answer".to_owned()));
        }
        html! {
            .row {
                @for (place, (value, label)) in answers.iter().enumerate() {
                    label.choice {
                        input type="radio" name=(self.field.name) value=(value) checked[self.text(0) == value]
                            autofocus[self.focus.is_some() && place == 0];
                        (label)
                    }
                }
            }
        }
    }

    /// One row for each item. Without the script, its buttons ask the server for the changed form.
    fn list(&self) -> Markup {
        let Field { name, min_length, max_length, .. } = self.field;
        let row = |place: Option<usize>| {
            html! {
                .item {
                    (self.input(place))
                    button.quiet name=(REMOVE) value={ (name) ":" (place.unwrap_or(0)) } { "Remove" }
                }
            }
        };
        let rows = self.texts.len().max(min_length.unwrap_or(1).clamp(1, MOST_EMPTY_ROWS) as usize);
        html! {
            .items { @for place in 0..rows { (row(Some(place))) } }
            template { (row(None)) }
            button.button name=(ADD) value=(name) data-most=[max_length]
                disabled[max_length.is_some_and(|most| rows as u64 >= most)] { "Add another" }
        }
    }

    /// With no row, it is the empty input that the script copies for a new one.
    fn input(&self, row: Option<usize>) -> Markup {
        let (name, item, is_list) = (&self.field.name, item_of(self.field), self.field.kind == FieldType::List);
        let text = row.map_or("", |row| self.text(row));
        let id = if is_list { None } else { Some(self.id) };
        let (label, notes) = (format!("{}-label", self.id), format!("{}-notes", self.id));
        let is_refused = |problem: &Problem| if is_list { problem.row == row } else { true };
        let invalid = (row.is_some() && self.problems.iter().any(is_refused)).then_some("true");
        let focus = row.is_some() && self.focus == row;
        if item.kind == FieldType::File {
            let file = Value::from_json(text).ok().and_then(|value| FileInfo::from_value(&value));
            let accept = (!item.accept.is_empty()).then(|| item.accept.join(","));
            return html! {
                .file data-most=(FileInfo::MAX_SIZE) {
                    // Not of the type `hidden`, so that it is kept and marked as any other answer is.
                    input.held hidden name=(name) value=(text) aria-invalid=[invalid];
                    .chosen { @if let Some(file) = &file { (files::link(file)) } }
                    @if file.is_some() {
                        noscript { label { input type="checkbox" name={ (CLEARED) (name) }; "Remove" } }
                    }
                    input id=[id] type="file" name={ (CHOSEN) (name) } accept=[accept] aria-labelledby=(label)
                        aria-describedby=(notes) autofocus[focus];
                }
            };
        }
        if matches!(item.kind, FieldType::Boolean | FieldType::Choice) {
            let mut options = answers(item);
            // An answer stays, even if a change to an earlier field has withdrawn it.
            if !text.is_empty() && options.iter().all(|(value, _)| value != text) {
                options.push((text.to_owned(), format!("{text} (not offered now)")));
            }
            return html! {
                select id=[id] name=(name) aria-labelledby=(label) aria-describedby=(notes) aria-invalid=[invalid]
                    autofocus[focus] {
                    option value="" { "Choose…" }
                    @for (value, shown) in &options { option value=(value) selected[value == text] { (shown) } }
                }
            };
        }
        if item.multiline && !item.secret {
            // Browsers drop the first line break of a text area.
            return html! {
                textarea id=[id] name=(name) rows="4" aria-labelledby=(label) aria-describedby=(notes)
                    aria-invalid=[invalid] autofocus[focus] { "\n" (text) }
            };
        }
        let kind = match item.kind {
            // Other secrets are kept from other users, and not from whoever types them.
            FieldType::Text if item.secret => "password",
            FieldType::Date => "date",
            FieldType::Datetime => "datetime-local",
            _ => "text",
        };
        let is_user = item.kind == FieldType::User;
        let input = html! {
            input id=[id] type=(kind) name=(name) value=(text) inputmode=[keyboard(item)] autocomplete="off"
                placeholder=[is_user.then_some("Type a name")] aria-labelledby=(label) aria-describedby=(notes)
                aria-invalid=[invalid] autofocus[focus];
        };
        if is_user {
            html! { .picker { (input) } }
        } else {
            input
        }
    }
}

/// The values and labels that a boolean or a choice offers.
fn answers(field: &Field) -> Vec<(String, String)> {
    if field.kind != FieldType::Boolean {
        return field.options.iter().map(|option| (option.value.to_string(), option.label.clone())).collect();
    }
    let label = |place: usize, plain: &str| field.labels.get(place).map_or(plain, String::as_str).to_owned();
    vec![("true".to_owned(), label(0, "Yes")), ("false".to_owned(), label(1, "No"))]
}

fn keyboard(field: &Field) -> Option<&'static str> {
    // A phone's number pad may have no minus.
    let is_unsigned = field.min.as_ref().and_then(|min| min.as_decimal()).is_some_and(|min| !min.is_sign_negative());
    match (field.kind, field.format) {
        (FieldType::Integer, _) if is_unsigned => Some("numeric"),
        (FieldType::Decimal, _) if is_unsigned => Some("decimal"),
        (_, Some(TextFormat::Email)) => Some("email"),
        (_, Some(TextFormat::Url)) => Some("url"),
        _ => None,
    }
}

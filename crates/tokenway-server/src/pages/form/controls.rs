//! The input for each kind of field. None of them validates: the engine alone does.

use std::collections::HashMap;

use maud::{Markup, html};
use tokenway::{Field, FieldType, Member, TextFormat};

use super::typed::{ADD, REMOVE};

/// The members of each group that a form picks users from.
pub(super) type Groups = HashMap<String, Vec<Member>>;

#[derive(Clone, Copy)]
pub(super) struct Control<'a> {
    pub name: &'a str,
    pub groups: &'a Groups,
    pub invalid: bool,
    pub focus: bool,
}

impl Control<'_> {
    pub fn radios(self, field: &Field, text: &str) -> Markup {
        let answers = [("true", "Yes"), ("false", "No"), ("", "No answer")];
        html! {
            .row {
                @for (place, (value, label)) in answers[..if field.required { 2 } else { 3 }].iter().enumerate() {
                    label.choice {
                        input type="radio" name=(self.name) value=(value) checked[text == *value]
                            autofocus[self.focus && place == 0];
                        (label)
                    }
                }
            }
        }
    }

    /// One row for each item. Without the script, its buttons ask the server for the changed form.
    pub fn list(self, field: &Field, texts: &[String], focus_on: usize) -> Markup {
        let item = field.of.as_deref().unwrap_or(field);
        let row = |place: usize, text: &str, focus: bool| {
            html! {
                .item {
                    (Control { focus, ..self }.single(item, text, None))
                    button.quiet name=(REMOVE) value={ (self.name) ":" (place) } { "Remove" }
                }
            }
        };
        let least = field.min_length.unwrap_or(1).clamp(1, 10) as usize;
        html! {
            .items {
                @for place in 0..texts.len().max(least) {
                    (row(place, texts.get(place).map_or("", String::as_str), self.focus && place == focus_on))
                }
            }
            template { (row(0, "", false)) }
            button.button name=(ADD) value=(self.name) { "Add another" }
        }
    }

    pub fn single(self, field: &Field, text: &str, id: Option<&str>) -> Markup {
        let Self { name, focus, .. } = self;
        let (label, notes) = (format!("label-{name}"), format!("notes-{name}"));
        let invalid = self.invalid.then_some("true");
        if let Some(options) = self.options(field) {
            return html! {
                select id=[id] name=(name) aria-labelledby=(label) aria-describedby=(notes) aria-invalid=[invalid]
                    autofocus[focus] {
                    option value="" { "Choose…" }
                    @for (value, shown) in &options { option value=(value) selected[value == text] { (shown) } }
                }
            };
        }
        if field.multiline && !field.secret {
            // Browsers drop the first line break of a text area.
            return html! {
                textarea id=[id] name=(name) rows="4" aria-labelledby=(label) aria-describedby=(notes)
                    aria-invalid=[invalid] autofocus[focus] { "\n" (text) }
            };
        }
        let kind = match field.kind {
            _ if field.secret => "password",
            FieldType::Date => "date",
            FieldType::Datetime => "datetime-local",
            _ => "text",
        };
        let placeholder = (field.kind == FieldType::User).then_some("User name");
        // A browser throws away a time that has a zone, or too fine a fraction of a second.
        let text = if kind == "datetime-local" { text.split(['.', 'Z']).next().unwrap_or_default() } else { text };
        html! {
            input id=[id] type=(kind) name=(name) value=(text) inputmode=[keyboard(field)] autocomplete="off"
                placeholder=[placeholder] aria-labelledby=(label) aria-describedby=(notes) aria-invalid=[invalid]
                autofocus[focus];
        }
    }

    /// The values and labels to pick from, if the field is not free text.
    fn options(self, field: &Field) -> Option<Vec<(String, String)>> {
        Some(match field.kind {
            FieldType::Boolean => vec![("true".into(), "Yes".into()), ("false".into(), "No".into())],
            FieldType::Choice => {
                field.options.iter().map(|option| (option.value.to_string(), option.label.clone())).collect()
            }
            FieldType::User => {
                let members = self.groups.get(field.group.as_ref()?)?;
                members.iter().map(|member| (member.id.clone(), member.name.clone())).collect()
            }
            _ => return None,
        })
    }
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

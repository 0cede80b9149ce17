//! The HTML form of a start or a task, made from its fields.

mod controls;
mod hints;
mod typed;

use axum::http::StatusCode;
use maud::{Markup, html};
use tokenway::{Engine, Error, ErrorCode, Field, FieldError, FieldType, Form, Value};

use super::Visitor;
use super::parts::{if_visible, sentence};
use super::visitor::digest;
use controls::{Control, Groups};
pub(super) use typed::Typed;
use typed::{ADD, UPDATE};

/// Whether the person can do something about a refusal, and so should get their form back.
pub(super) fn is_about_the_form(error: &Error) -> bool {
    matches!(error.code(), ErrorCode::InvalidInput | ErrorCode::Limit) || error.instance().is_some()
}

/// A form, what has been typed into it, and why that was refused.
pub(super) struct Filled {
    form: Form,
    typed: Typed,
    refusal: Option<Error>,
    groups: Groups,
}

impl Filled {
    pub fn new(engine: &Engine, form: Form, typed: Typed, refusal: Option<Error>) -> tokenway::Result<Self> {
        let mut groups = Groups::new();
        for group in form.fields.iter().filter_map(|field| field.of.as_deref().unwrap_or(field).group.as_ref()) {
            // A directory that cannot list a group leaves a plain text input.
            if let Some(members) = if_visible(engine.members(group))?.filter(|members| !members.is_empty()) {
                groups.insert(group.clone(), members);
            }
        }
        Ok(Self { form, typed, refusal, groups })
    }

    pub fn status(&self) -> StatusCode {
        self.refusal.as_ref().map_or(StatusCode::OK, crate::status)
    }

    pub fn render(&self, visitor: &Visitor, action: &str, verb: &str) -> Markup {
        let fields = &self.form.fields;
        let first_refused = fields.iter().find(|field| field.applies && self.problems_of(field).next().is_some());
        let focus = first_refused.map(|field| field.name.clone()).or(self.typed.pressed(ADD));
        let general = self.general_problems();
        html! {
            // The script reads this wrapper, since fields hide the form's own properties of the same name.
            .generated data-preview=[(fields.len() > 1).then_some(action)] {
                form method="post" action=(action) novalidate {
                    (visitor.csrf_field())
                    // Enter presses the first button, which must not be one of a list's.
                    @if fields.iter().any(|field| field.kind == FieldType::List) {
                        button.offscreen tabindex="-1" aria-hidden="true" {}
                    }
                    @if !general.is_empty() {
                        .error.summary role="alert" tabindex="-1" autofocus[focus.is_none()] {
                            @for message in &general { p { (message) } }
                        }
                    }
                    @for field in fields { (self.field(field, focus.as_ref() == Some(&field.name))) }
                    .row {
                        button #submit.button.primary { (verb) }
                        @if fields.iter().any(|field| field.conditional) {
                            noscript { button.button name=(UPDATE) { "Update the questions" } }
                        }
                    }
                }
            }
        }
    }

    fn problems_of<'a>(&'a self, field: &'a Field) -> impl Iterator<Item = &'a FieldError> {
        self.refusal.iter().flat_map(Error::fields).filter(|problem| problem.field == field.name)
    }

    /// What has no visible field to stand beside.
    fn general_problems(&self) -> Vec<String> {
        let Some(refusal) = &self.refusal else { return Vec::new() };
        if refusal.fields().is_empty() {
            return vec![sentence(refusal.message())];
        }
        let is_shown = |name: &str| self.form.fields.iter().any(|field| field.applies && field.name == name);
        let homeless = refusal.fields().iter().filter(|problem| !is_shown(&problem.field));
        homeless.map(|problem| describe(&problem.field, problem)).collect()
    }

    fn field(&self, field: &Field, focus: bool) -> Markup {
        let name = field.name.as_str();
        let problems: Vec<_> = self.problems_of(field).filter(|_| field.applies).collect();
        let typed = self.typed.get(name);
        let mut texts = typed.map_or_else(|| default_texts(field), <[String]>::to_vec);
        if !problems.is_empty() {
            // A problem counts a list's items without its empty rows.
            texts.retain(|text| !text.trim().is_empty());
        }
        let text = texts.first().map_or("", String::as_str);
        let control = Control { name, groups: &self.groups, invalid: !problems.is_empty(), focus };
        let (id, hint) = (format!("field-{name}"), hints::hint(field));
        let title = html! { (field.label) @if !field.required { " " span.muted { "(optional)" } } };
        let is_group = matches!(field.kind, FieldType::Boolean | FieldType::List);
        html! {
            // The script swaps a field when its shape changes. A disabled one is not sent.
            fieldset.field data-field=(name) data-shape=(digest(&format!("{field:?}"))) data-untouched[typed.is_none()]
                hidden[!field.applies] disabled[!field.applies] role=[(!is_group).then_some("none")]
                aria-describedby=[is_group.then(|| format!("notes-{name}"))] {
                @if is_group {
                    legend id={ "label-" (name) } { (title) }
                } @else {
                    label id={ "label-" (name) } for=(id) { (title) }
                }
                @match field.kind {
                    FieldType::Boolean => (control.radios(field, text)),
                    FieldType::List => {
                        (control.list(field, &texts, if control.invalid { 0 } else { texts.len().saturating_sub(1) }))
                    }
                    _ => (control.single(field, text, Some(&id))),
                }
                div id={ "notes-" (name) } {
                    @for problem in problems { p.error { (describe(&field.label, problem)) } }
                    @if let Some(help) = &field.help { p.hint { (help) } }
                    @if !hint.is_empty() { p.hint { (hint) } }
                }
            }
        }
    }
}

fn default_texts(field: &Field) -> Vec<String> {
    // An item that is itself a list may hold commas.
    let text = |item: &Value| if item.as_list().is_some() { item.to_json() } else { item.to_string() };
    match &field.default {
        Some(Value::List(items)) if field.kind == FieldType::List => items.iter().map(text).collect(),
        default => default.iter().map(Value::to_string).collect(),
    }
}

/// A problem as a sentence. Its code tells whether its message stands alone or continues the field's label.
fn describe(label: &str, FieldError { code, message, .. }: &FieldError) -> String {
    let is_subject = !label.is_empty() && !label.ends_with(['?', ':', '.']);
    match code.as_str() {
        // The author's own sentence.
        "rule" => message.clone(),
        "role" => sentence(message),
        _ if is_subject => format!("{label} {message}."),
        _ => format!("This {message}."),
    }
}

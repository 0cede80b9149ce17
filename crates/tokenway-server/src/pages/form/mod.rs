//! The HTML form of a start or a task, made from its fields.

mod controls;
mod field;
mod hints;
mod notation;
pub(super) mod once;
mod people;
pub(super) mod picker;
mod problems;
mod reader;
mod records;
mod table;
mod target;
mod typed;
mod zone;

use axum::http::StatusCode;
use maud::{Markup, html};
use tokenway::{Error, ErrorCode, Field, FieldError, FieldType, Form};

use super::Visitor;
use super::parts::sentence;
use super::summary::shown;
use controls::Control;
pub(super) use notation::Notation;
pub(super) use people::{People, search as search_people};
use reader::Reader;
use records::{SentRows, has_records};
use table::Records;
pub(super) use target::Target;
pub(super) use typed::Typed;
use typed::{ADD, PRESSED, UPDATE, ZONE};

/// Whether the person can do something about a refusal, and so should get their form back.
pub(super) fn is_about_the_form(error: &Error) -> bool {
    matches!(error.code(), ErrorCode::InvalidInput | ErrorCode::Limit | ErrorCode::Forbidden)
        || error.instance().is_some()
}

/// A form, what has been typed into it, and why that was refused.
pub(super) struct Filled {
    target: Target,
    form: Form,
    reader: Reader,
    refusal: Option<Error>,
    refused_rows: SentRows,
    previewed_rows: SentRows,
}

impl Filled {
    /// Works out the target's `blank` form for what has been typed.
    pub fn new(
        visitor: &Visitor,
        target: Target,
        blank: &Form,
        typed: Typed,
        refusal: Option<Error>,
    ) -> tokenway::Result<Self> {
        let mut refused_rows = SentRows::new();
        if refusal.is_some() && blank.fields.iter().any(has_records) {
            refused_rows = Reader::new(visitor, &typed, blank)?.values_and_rows(blank).1;
        }
        let typed = typed.following_defaults();
        let mut reader = Reader::new(visitor, &typed, blank)?;
        let (values, previewed_rows) = reader.values_and_rows(blank);
        let form = match target.preview(&visitor.engine, values) {
            Ok(preview) => preview.form,
            // An admin may look at a task that is not theirs to do, and a task may close at any moment.
            Err(error) if is_about_the_form(&error) || error.code() == ErrorCode::Conflict => blank.clone(),
            Err(error) => return Err(error),
        };
        // A default may only now name someone.
        if reader.people().all().is_empty() {
            reader = Reader::new(visitor, &typed, &form)?;
        }
        Ok(Self { target, form, reader, refusal, refused_rows, previewed_rows })
    }

    /// Gives the button this label, unless the form has one of its own.
    pub fn named(mut self, label: &str) -> Self {
        self.form.submit.get_or_insert_with(|| label.to_owned());
        self
    }

    pub fn status(&self) -> StatusCode {
        self.refusal.as_ref().map_or(StatusCode::OK, crate::status)
    }

    /// For the form's own page. It is posted to that page's address, with its query.
    pub fn render(&self, visitor: &Visitor) -> Markup {
        self.render_to(visitor, &visitor.address, "submit")
    }

    /// For a page that may have several forms.
    pub fn render_embedded(&self, visitor: &Visitor, action: &str) -> Markup {
        self.render_to(visitor, action, &format!("{}-submit", self.id()))
    }

    /// Tells this form from all others.
    fn id(&self) -> String {
        match &self.target {
            Target::Start(process) => format!("start-{process}"),
            Target::Task(id) => format!("task-{id}"),
            Target::Action(instance, node) => format!("action-{instance}-{node}"),
        }
    }

    fn render_to(&self, visitor: &Visitor, action: &str, submit_id: &str) -> Markup {
        let Form { fields, show, .. } = &self.form;
        let buttons = fields.iter().find(|field| field.buttons);
        let only_buttons_submit = buttons.is_some_and(|field| field.applies && field.required);
        let has = |kind| fields.iter().any(|field| field.has_any(&|inner| inner.kind == kind));
        let has_times = has(FieldType::Datetime);
        let has_inputs = fields.iter().any(|field| !field.buttons);
        let can_change = has_inputs && (fields.len() > 1 || !show.is_empty() || has_times || has(FieldType::Record));
        let typed = &self.reader.typed;
        html! {
            // The script reads this wrapper, since fields hide the form's own properties of the same name.
            .generated data-draft={ (visitor.account.name) " " (self.id()) } data-preview[can_change] {
                form method="post" action=(action) novalidate autocomplete="off"
                    enctype=[has(FieldType::File).then_some("multipart/form-data")] {
                    (visitor.csrf_field())
                    (once::field_with(&self.nonce()))
                    @if has_times { input type="hidden" name=(ZONE) value=(self.reader.zone.name()); }
                    @if let Some(field) = buttons {
                        input type="hidden" name=(PRESSED) value=[typed.first(&field.name).or(typed.first(PRESSED))];
                    }
                    // Enter presses the first button, which must neither be one of a list's nor choose an answer.
                    @if has_inputs && (buttons.is_some() || has(FieldType::List)) {
                        button.offscreen tabindex="-1" aria-hidden="true" disabled[buttons.is_some()] {}
                    }
                    .refusal { (self.general_problems()) }
                    @if !show.is_empty() { .form-show aria-live="polite" { (shown(show, self.reader.notation)) } }
                    @for field in fields.iter().filter(|field| !field.buttons).chain(buttons) { (self.field(field)) }
                    .row {
                        button.send.button.primary[buttons.is_none()] id=(submit_id) hidden[only_buttons_submit] {
                            (self.submit_label())
                        }
                        @if can_change { noscript { button.button name=(UPDATE) { "Update the form" } } }
                    }
                }
            }
        }
    }

    fn nonce(&self) -> String {
        // A refusal that points to an instance may say that the nonce is used up.
        let is_spent = self.refusal.as_ref().is_some_and(|refusal| refusal.instance().is_some());
        match (&self.target, self.reader.typed.first(once::NONCE)) {
            // A task is done once, in however many tabs it is open.
            (Target::Task(_), _) => self.id(),
            (_, Some(sent)) if !is_spent => sent.to_owned(),
            _ => once::new_nonce(),
        }
    }

    fn submit_label(&self) -> &str {
        match (&self.form.submit, &self.target) {
            (Some(label), _) if !label.trim().is_empty() => label,
            (_, Target::Start(_)) => "Start",
            _ if self.form.fields.is_empty() => "Done",
            _ => "Submit",
        }
    }

    fn refused(&self) -> &[FieldError] {
        self.refusal.as_ref().map_or(&[], Error::fields)
    }

    fn first_refused(&self) -> Option<&Field> {
        let is_refused = |field: &Field| self.refused().iter().any(|problem| problem.field == field.name);
        self.form.fields.iter().find(|field| field.applies && is_refused(field))
    }

    /// What has no visible field to stand beside.
    fn general_problems(&self) -> Markup {
        let Some(refusal) = &self.refusal else { return html! {} };
        let mut messages = Vec::new();
        if refusal.fields().is_empty() {
            messages.push(sentence(refusal.message()));
        }
        for FieldError { field: name, code, message, .. } in refusal.fields() {
            if !self.form.fields.iter().any(|field| field.applies && field.name == *name) {
                messages.push(problems::describe(name, code, message));
            }
        }
        html! {
            @if !messages.is_empty() {
                .error.summary role="alert" tabindex="-1" autofocus[self.first_refused().is_none()] {
                    @for message in &messages { p { (message) } }
                    @if let Some(instance) = refusal.instance() {
                        p { a href={ "/instances/" (instance) } { "See the earlier instance" } }
                    }
                }
            }
        }
    }

    fn field(&self, field: &Field) -> Markup {
        let refused = if field.applies { self.refused() } else { &[] };
        let is_first_refused = self.first_refused().is_some_and(|first| first.name == field.name);
        if has_records(field) {
            let Self { reader, refused_rows, previewed_rows, .. } = self;
            let wants_focus = is_first_refused.into();
            return Records { field, id: &self.id(), reader, refused, refused_rows, previewed_rows, wants_focus }
                .render();
        }
        let texts = &self.reader.texts(field);
        let problems = &problems::of_field(field, texts, refused, &self.reader);
        let focus = if is_first_refused {
            Some(problems.iter().find_map(|problem| problem.row).unwrap_or(0))
        } else if self.reader.typed.first(ADD) == Some(&field.name) {
            texts.len().checked_sub(1)
        } else {
            None
        };
        let id = &format!("{}-field-{}", self.id(), field.name);
        field::render(&Control { field, id, texts, problems, focus, in_table: false }, &self.reader)
    }
}

//! A record as a group of fields, and a list of records as a table.

use std::cell::Cell;

use maud::{Markup, html};
use tokenway::{Field, FieldError, FieldType};

use super::controls::Control;
use super::hints::hint;
use super::reader::{Reader, item_of};
use super::records::{SentRows, has_records, member, place_of_row, row};
use super::typed::{ADD, REMOVE};
use super::{field, problems};

/// In a row that the script copies, it stands before the table's depth, in place of the key.
const NEW_KEY: char = '\u{e000}';

/// One field of a form that has records in it.
pub(super) struct Records<'a> {
    pub field: &'a Field,
    /// The form's.
    pub id: &'a str,
    pub reader: &'a Reader,
    pub refused: &'a [FieldError],
    pub refused_rows: &'a SentRows,
    pub previewed_rows: &'a SentRows,
    /// Whether the first refused input inside it has yet to get the focus.
    pub wants_focus: Cell<bool>,
}

/// Where the engine has a value, in the refusal and in the preview. An empty row is in neither.
#[derive(Default)]
struct Place {
    refused: Option<String>,
    previewed: Option<String>,
    /// How many tables are around it.
    depth: usize,
}

impl Place {
    fn of_member(&self, name: &str) -> Self {
        let step = |path: &Option<String>| path.as_ref().map(|path| format!("{path}.{name}"));
        Self { refused: step(&self.refused), previewed: step(&self.previewed), depth: self.depth }
    }
}

impl Records<'_> {
    pub fn render(&self) -> Markup {
        let path = Some(self.field.name.clone());
        self.group(self.field, &Place { refused: path.clone(), previewed: path, depth: 0 })
    }

    /// The problems at a place, or at an item of the plain list there, as if `field` were one of the form's own.
    fn refused_at(&self, field: &Field, place: &Place) -> Vec<FieldError> {
        let Some(path) = &place.refused else { return Vec::new() };
        let is_here = |problem: &&FieldError| match problem.path.as_ref().unwrap_or(&problem.field).strip_prefix(path) {
            Some(rest) => rest.is_empty() || (rest.starts_with('[') && !has_records(field)),
            None => false,
        };
        self.refused.iter().filter(is_here).map(|it| FieldError::new(&field.name, &it.code, &it.message)).collect()
    }

    fn group(&self, field: &Field, place: &Place) -> Markup {
        let hint = hint(field, self.reader);
        html! {
            fieldset.field.group data-group=(field.name) data-untouched[self.reader.typed.get(&field.name).is_none()]
                hidden[!field.applies] {
                legend { (field.label) @if !field.required { " " span.muted { "(optional)" } } }
                .group-problems {
                    @for problem in self.refused_at(field, place) {
                        p.error { (problems::describe(&field.label, &problem.code, &problem.message)) }
                    }
                }
                .group-hints {
                    @if let Some(help) = &field.help { p.hint { (help) } }
                    @if !hint.is_empty() { p.hint { (hint) } }
                }
                @if field.kind == FieldType::Record {
                    .record { @for inner in &field.fields { (self.member(field, inner, place)) } }
                } @else {
                    (self.table(field, place))
                }
            }
        }
    }

    /// Without the script, its buttons ask the server for the changed form.
    fn table(&self, table: &Field, place: &Place) -> Markup {
        let (keys, next) = self.reader.rows(table);
        let new_key = format!("{NEW_KEY}{}{NEW_KEY}", place.depth);
        html! {
            input.next-key type="hidden" name=(table.name) value=(next);
            .records {
                table data-columns=(item_of(table).fields.len().min(7)) {
                    thead {
                        tr {
                            @for column in &item_of(table).fields {
                                th scope="col" { (column.label) @if !column.required { " " span.muted { "(optional)" } } }
                            }
                            th scope="col" { span.offscreen { "Remove" } }
                        }
                    }
                    tbody { @for (number, key) in (1..).zip(&keys) { (self.row(table, key, number, place)) } }
                }
            }
            template data-key=(new_key) { (self.row(table, &new_key, 0, place)) }
            button.button.add-row name=(ADD) value=(table.name) data-most=[table.max_length]
                disabled[table.max_length.is_some_and(|most| keys.len() as u64 >= most)] { "Add a row" }
        }
    }

    fn row(&self, table: &Field, key: &str, number: usize, around: &Place) -> Markup {
        let step =
            |path: &Option<String>, sent| Some(format!("{}[{}]", path.as_ref()?, place_of_row(sent, table, key)?));
        let place = Place {
            refused: step(&around.refused, self.refused_rows),
            previewed: step(&around.previewed, self.previewed_rows),
            depth: around.depth + 1,
        };
        let record = row(table, key);
        html! {
            tr {
                @for inner in &record.fields { td { (self.member(&record, inner, &place)) } }
                td.row-end {
                    input type="hidden" name=(table.name) value=(key);
                    button.quiet.remove-row name=(REMOVE) value={ (table.name) ":" (number) } { "Remove row" }
                }
            }
        }
    }

    fn member(&self, record: &Field, inner: &Field, around: &Place) -> Markup {
        let place = around.of_member(&inner.name);
        let previewed = place.previewed.as_ref().and_then(|path| self.field.by_path.get(path));
        let mut field = member(record, previewed.unwrap_or(inner));
        let refused = self.refused_at(&field, &place);
        field.applies |= !refused.is_empty();
        if has_records(&field) {
            return self.group(&field, &place);
        }
        let texts = &self.reader.texts(&field);
        let problems = &problems::of_field(&field, texts, &refused, self.reader);
        let focus = problems.first().filter(|_| self.wants_focus.take()).map(|problem| problem.row.unwrap_or(0));
        let id = &format!("{}-field-{}", self.id, field.name);
        field::render(&Control { field: &field, id, texts, problems, focus, in_table: place.depth > 0 }, self.reader)
    }
}

//! One field of a form: its label, its inputs, and the notes below them.

use maud::{Markup, html};
use tokenway::{Field, FieldType};

use super::controls::Control;
use super::hints::hint;
use super::reader::{Reader, item_of};
use super::typed::{OFFERED, UNSEEN, mark};
use super::zone::Doubled;

pub(super) fn render(control: &Control, reader: &Reader) -> Markup {
    let Control { field, id, texts, problems, .. } = *control;
    let is_untouched = reader.typed.get(&field.name).is_none() || field.buttons;
    let is_group =
        field.buttons || field.kind == FieldType::List || (field.kind == FieldType::Boolean && !control.in_table);
    let is_time = item_of(field).kind == FieldType::Datetime;
    let title = html! { (field.label) @if !field.required { " " span.muted { "(optional)" } } };
    let (hint, mark) = (hint(field, reader), mark(&field.name, texts));
    html! {
        // A hidden field is sent too, so that it keeps its answer. The engine ignores it.
        fieldset.field data-field=(field.name) data-untouched[is_untouched] hidden[!field.applies]
            role=[(!is_group).then_some("none")] aria-describedby=[is_group.then(|| format!("{id}-notes"))] {
            @if is_group {
                legend id={ (id) "-label" } { (title) }
            } @else {
                label id={ (id) "-label" } for=(id) { (title) }
            }
            .control { (control.render()) }
            @if is_untouched && !field.buttons {
                input type="hidden" name=(if field.applies { OFFERED } else { UNSEEN }) value=(mark);
            }
            div id={ (id) "-notes" } {
                .problems { @for problem in problems { p.error { (problem.sentence) } } }
                .hints {
                    @if let Some(help) = &field.help { p.hint { (help) } }
                    @if !hint.is_empty() { p.hint { (hint) } }
                    @if is_time { p.hint { "Time zone: " span.zone { (reader.zone.name()) } "." } }
                }
            }
            @if is_time { (which_of_two(field, texts, reader)) }
        }
    }
}

/// Asks about each time that the clocks show twice.
fn which_of_two(field: &Field, texts: &[String], reader: &Reader) -> Markup {
    let doubled: Vec<(&String, Doubled)> =
        texts.iter().filter_map(|text| Some((text, reader.zone.doubled(text)?))).collect();
    let shape: String = doubled.iter().map(|(_, doubled)| doubled.input.as_str()).collect();
    html! {
        // The script replaces it when its shape changes.
        .offsets data-shape=(shape) {
            @for (text, Doubled { input, offsets }) in &doubled {
                @let time = text.replace('T', " ");
                p.hint { "The clocks are put back, so they show " (time) " twice." }
                .row role="radiogroup" aria-label={ (field.label) ": which " (time) } {
                    @for (offset, which) in offsets.iter().zip(["The first", "The second"]) {
                        @let offset = offset.to_string();
                        label.choice {
                            input type="radio" name=(input) value=(offset)
                                checked[reader.typed.first(input) == Some(&offset)];
                            (which) " (UTC" (offset) ")"
                        }
                    }
                }
            }
        }
    }
}

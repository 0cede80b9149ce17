//! What a process says of an instance: its summary, and values with labels.

use maud::{Markup, html};
use tokenway::{Shown, Summary, Value};

use super::form::Notation;
use super::parts::with_moments;

/// In characters. A value up to this long is a figure, which is set large so that it can be read at a glance.
const LONGEST_FIGURE: usize = 16;

/// `None` if the process shows nothing.
pub(super) fn summary(summary: &Summary, notation: Notation) -> Option<Markup> {
    let Summary { text, show, columns, rows, highlighted, .. } = summary;
    if text.is_empty() && show.is_empty() && rows.is_empty() {
        return None;
    }
    Some(html! {
        @if !text.is_empty() { p.prose { (with_moments(text)) } }
        (shown(show, notation))
        @if !rows.is_empty() { (table("Summary table", columns, rows, highlighted)) }
    })
}

/// Leaves out what is null or empty.
pub(super) fn shown(values: &[Shown], notation: Notation) -> Markup {
    let values: Vec<&Shown> = values.iter().filter(|shown| !shown.value.to_string().is_empty()).collect();
    html! {
        @if !values.is_empty() {
            dl.shown { @for shown in values { (labelled(&shown.label, &notation.localize(&shown.value))) } }
        }
    }
}

fn labelled(label: &str, value: &Value) -> Markup {
    if let Some((columns, rows)) = as_table(value) {
        return html! { div.wide { dt { (label) } dd { (table(label, &columns, &rows, &[])) } } };
    }
    let text = words(value);
    let is_figure = text.chars().count() <= LONGEST_FIGURE;
    let is_picture = is_figure && text.chars().all(|letter| !letter.is_ascii() && !letter.is_alphanumeric());
    html! { div.wide[!is_figure] { dt { (label) } dd.figure[is_figure].picture[is_picture] { (with_moments(&text)) } } }
}

fn words(value: &Value) -> String {
    match value.as_bool() {
        Some(true) => "Yes".to_owned(),
        Some(false) => "No".to_owned(),
        None => value.to_string(),
    }
}

/// The headings and cells of a list of maps.
fn as_table(value: &Value) -> Option<(Vec<String>, Vec<Vec<String>>)> {
    let maps = value.as_list()?.iter().map(Value::as_map).collect::<Option<Vec<_>>>()?;
    let mut columns: Vec<String> = Vec::new();
    for (key, _) in maps.iter().flat_map(|map| map.iter()) {
        if !columns.contains(key) {
            columns.push(key.clone());
        }
    }
    let mut rows = Vec::new();
    for map in maps {
        rows.push(columns.iter().map(|column| map.get(column).map(words).unwrap_or_default()).collect());
    }
    Some((columns, rows))
}

fn table(label: &str, columns: &[String], rows: &[Vec<String>], highlighted: &[usize]) -> Markup {
    html! {
        .scroll tabindex="0" role="group" aria-label=(label) {
            table.table {
                thead { tr { @for column in columns { th scope="col" { (column) } } } }
                tbody {
                    @for (place, row) in rows.iter().enumerate() {
                        @let stands_out = highlighted.contains(&place);
                        tr.highlight[stands_out] aria-current=[stands_out.then_some("true")] {
                            @for cell in row { td { (with_moments(cell)) } }
                        }
                    }
                }
            }
        }
    }
}

//! What a process says of an instance: its summary, and values with labels.

use maud::{Markup, html};
use tokenway::{FileInfo, Shown, Summary, Value};

use super::files;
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
    let rows: Vec<Vec<Markup>> = rows.iter().map(|row| row.iter().map(|cell| with_moments(cell)).collect()).collect();
    Some(html! {
        @if !text.is_empty() { p.prose { (with_moments(text)) } }
        (shown(show, notation))
        @if !rows.is_empty() { (table("Summary table", columns, &rows, highlighted)) }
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
    if has_file(value) {
        return html! { div.wide { dt { (label) } dd { (cell(value)) } } };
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

fn has_file(value: &Value) -> bool {
    match value {
        Value::List(items) => items.iter().any(has_file),
        Value::Map(entries) => FileInfo::from_value(value).is_some() || entries.values().any(has_file),
        _ => false,
    }
}

/// A file is a link, wherever in the value it is.
fn cell(value: &Value) -> Markup {
    if let Some(file) = FileInfo::from_value(value) {
        return files::link(&file);
    }
    match value {
        Value::List(items) if has_file(value) => html! { @for item in items.iter() { div { (cell(item)) } } },
        Value::Map(entries) if has_file(value) => {
            html! { @for (key, entry) in entries.iter() { div { (key) ": " (cell(entry)) } } }
        }
        _ => with_moments(&words(value)),
    }
}

/// The headings and cells of a list of maps.
fn as_table(value: &Value) -> Option<(Vec<String>, Vec<Vec<Markup>>)> {
    let items = value.as_list().filter(|items| items.iter().all(|item| FileInfo::from_value(item).is_none()))?;
    let maps = items.iter().map(Value::as_map).collect::<Option<Vec<_>>>()?;
    let mut columns: Vec<String> = Vec::new();
    for (key, _) in maps.iter().flat_map(|map| map.iter()) {
        if !columns.contains(key) {
            columns.push(key.clone());
        }
    }
    let mut rows = Vec::new();
    for map in maps {
        rows.push(columns.iter().map(|column| map.get(column).map(cell).unwrap_or_default()).collect());
    }
    Some((columns, rows))
}

fn table(label: &str, columns: &[String], rows: &[Vec<Markup>], highlighted: &[usize]) -> Markup {
    html! {
        .scroll tabindex="0" role="group" aria-label=(label) {
            table.table {
                thead { tr { @for column in columns { th scope="col" { (column) } } } }
                tbody {
                    @for (place, row) in rows.iter().enumerate() {
                        @let stands_out = highlighted.contains(&place);
                        tr.highlight[stands_out] aria-current=[stands_out.then_some("true")] {
                            @for cell in row { td { (cell) } }
                        }
                    }
                }
            }
        }
    }
}

//! What a process chooses to show: its summary, and the values under `show`.

use console::style;
use tokenway::{FileInfo, Shown, Summary, Value};

use crate::output::{inline, paragraph, table};

pub fn summary(summary: &Summary) -> String {
    let mut parts = Vec::new();
    if !summary.text.trim_end().is_empty() {
        parts.push(style(paragraph(&summary.text)).bold().to_string());
    }
    parts.extend(summary.show.iter().filter_map(shown));
    if !summary.rows.is_empty() {
        parts.push(marked_table(summary));
    }
    parts.join("\n")
}

/// The mark has a column of its own, so that it is seen without colour too.
fn marked_table(summary: &Summary) -> String {
    if summary.highlighted.is_empty() {
        return table(&summary.columns, &summary.rows);
    }
    let marked = |mark: &str, cells: &[String]| [&[mark.to_owned()], cells].concat();
    let mut rows = Vec::new();
    for (place, row) in summary.rows.iter().enumerate() {
        let mark = if summary.highlighted.binary_search(&place).is_ok() { "▶" } else { "" };
        rows.push(marked(mark, row));
    }
    table(&marked("", &summary.columns), &rows)
}

/// `None` if there is nothing to show.
pub fn shown(Shown { label, value, .. }: &Shown) -> Option<String> {
    let heading = style(format!("{}:", inline(label).trim_end_matches(':'))).dim();
    if let Some(table) = table_of_maps(value) {
        return Some(format!("{heading}\n{table}"));
    }
    let text = cell(value);
    if text.trim().is_empty() {
        return None;
    }
    let separator = if text.trim_end().contains('\n') { '\n' } else { ' ' };
    Some(format!("{heading}{separator}{}", paragraph(&text)))
}

/// A column for each key that any of the maps has. `None` unless the value is a list of maps.
fn table_of_maps(value: &Value) -> Option<String> {
    // Maps that share no keys would make a table of nearly only empty cells.
    const MOST_COLUMNS: usize = 30;
    let items = value.as_list()?;
    let mut columns: Vec<String> = Vec::new();
    for item in items {
        for key in item.as_map().filter(|_| FileInfo::from_value(item).is_none())?.keys() {
            if !columns.contains(key) {
                columns.push(key.clone());
            }
            if columns.len() > MOST_COLUMNS {
                return None;
            }
        }
    }
    if columns.is_empty() {
        return None;
    }
    let row = |item: &Value| columns.iter().map(|key| item.get(key).map(cell).unwrap_or_default()).collect();
    let rows: Vec<Vec<String>> = items.iter().map(row).collect();
    Some(table(&columns, &rows))
}

fn cell(value: &Value) -> String {
    match value.as_bool() {
        Some(true) => "yes".to_owned(),
        Some(false) => "no".to_owned(),
        None => with_files_named(value),
    }
}

/// A file is its name, and the id to download it by.
fn with_files_named(value: &Value) -> String {
    if let Some(file) = FileInfo::from_value(value) {
        return format!("{} ({})", file.name, file.id);
    }
    let parts: Vec<String> = match value {
        Value::List(items) => items.iter().map(with_files_named).collect(),
        Value::Map(entries) => entries.iter().map(|(key, it)| format!("{key}: {}", with_files_named(it))).collect(),
        _ => return value.to_string(),
    };
    parts.join(", ")
}

//! Lists as CSV, for the pages and the command line. No cell can become a formula in a spreadsheet.

use tokenway::{Instance, printable};

pub const INSTANCE_COLUMNS: [&str; 11] =
    ["id", "process", "version", "title", "status", "outcome", "key", "parent", "started_by", "started_at", "ended_at"];

/// One row, with its line ending.
pub fn row<T: AsRef<str>>(cells: impl IntoIterator<Item = T>) -> String {
    let mut writer = csv::WriterBuilder::new().buffer_capacity(256).from_writer(Vec::new());
    let cells = cells.into_iter().map(|cell| harmless(cell.as_ref()));
    writer.write_record(cells).expect("writing to memory cannot fail");
    let bytes = writer.into_inner().expect("writing to memory cannot fail");
    String::from_utf8(bytes).expect("quoting keeps text valid")
}

/// A row under [`INSTANCE_COLUMNS`].
pub fn instance_row(instance: &Instance) -> String {
    row([
        instance.id.to_string(),
        instance.process.clone(),
        instance.version.to_string(),
        instance.title.clone().unwrap_or_default(),
        instance.status.to_string(),
        instance.outcome.as_ref().map(|outcome| outcome.node.clone()).unwrap_or_default(),
        instance.key.clone().unwrap_or_default(),
        instance.parent.map(|parent| parent.to_string()).unwrap_or_default(),
        instance.started_by.clone().unwrap_or_default(),
        instance.started_at.to_string(),
        instance.ended_at.map(|time| time.to_string()).unwrap_or_default(),
    ])
}

/// Puts an apostrophe before what a spreadsheet would work out. Many split rows at semicolons or tabs, and then take
/// no notice of our quotes, so what follows one of those or a line break counts as a cell too.
fn harmless(cell: &str) -> String {
    let text = printable(cell);
    let mut safe = String::with_capacity(text.len());
    for part in text.split_inclusive([';', '\t', '\n']) {
        let start = part.trim_start_matches(|letter: char| letter.is_whitespace() || letter == '"');
        if start.starts_with(['=', '+', '-', '@', '＝', '＋', '－', '＠']) || (safe.is_empty() && part == "\t") {
            safe.push('\'');
        }
        safe.push_str(part);
    }
    safe
}

#[cfg(test)]
mod tests {
    use super::row;

    #[test]
    fn cells_are_quoted_and_none_is_a_formula() {
        assert_eq!(row(["a,b", "say \"hi\"", "", "Вера", "1-2"]), "\"a,b\",\"say \"\"hi\"\"\",,Вера,1-2\n");
        assert_eq!(row(["=1+1", " +1", "-A1", "@x", "a;=1"]), "'=1+1,' +1,'-A1,'@x,a;'=1\n");
    }
}

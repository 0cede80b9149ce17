//! All that the program writes: text for people or one JSON value, and never a panic on a closed pipe.

use std::cell::OnceCell;
use std::fmt::Display;
use std::io::{self, Write};
use std::process::ExitCode;

use comfy_table::{Cell, CellAlignment, ContentArrangement, Table, TableComponent, modifiers, presets};
use console::{Term, measure_text_width, style};
use serde::Serialize;
use tokenway::{Diagnostic, Error, Value, printable};

pub struct Output {
    json: bool,
    /// A command goes on after a failed write, so that its exit code still tells its result.
    failure: OnceCell<io::Error>,
}

impl Output {
    pub fn new(json: bool) -> Self {
        if json {
            console::set_colors_enabled(console::colors_enabled_stderr());
        }
        Self { json, failure: OnceCell::new() }
    }

    pub fn is_json(&self) -> bool {
        self.json
    }

    /// Part of a result that is too long to hold, exactly as it is.
    pub fn part(&self, text: &str) {
        self.write(io::stdout(), text);
    }

    /// Text for people, which is not even worked out with `--json`; then `value` is written.
    pub fn answer(&self, value: &impl Serialize, for_people: impl FnOnce() -> String) {
        if self.json { self.json(value) } else { self.line(for_people().trim_end()) }
    }

    /// A line for people; left out with `--json`.
    pub fn line(&self, text: impl Display) {
        if !self.json {
            self.write(io::stdout(), &format!("{text}\n"));
        }
    }

    /// The command's result for programs; written only with `--json`.
    pub fn json(&self, value: &impl Serialize) {
        if self.json {
            match serde_json::to_string_pretty(value) {
                Ok(text) => self.document(&text),
                Err(error) => drop(self.failure.set(error.into())),
            }
        }
    }

    /// Text that is the same for people and for programs.
    pub fn document(&self, text: &str) {
        self.write(io::stdout(), &format!("{}\n", text.trim_end()));
    }

    /// Rows from [`csv`](crate::csv), exactly as they are.
    pub fn csv(&self, rows: &str) {
        self.write(io::stdout(), rows);
    }

    /// Part of a conversation, which must be seen even with `--json` and then goes to standard error.
    pub fn say(&self, text: &str) {
        if self.json { self.write(io::stderr(), text) } else { self.write(io::stdout(), text) }
    }

    pub fn diagnostics(&self, diagnostics: &[Diagnostic]) {
        for diagnostic in diagnostics {
            self.line(format_args!("{}\n", diagnostic.render(console::colors_enabled()).trim_end()));
        }
    }

    /// Diagnostics that are not the command's result.
    pub fn warnings(&self, diagnostics: &[Diagnostic]) {
        for diagnostic in diagnostics {
            complain(format_args!("{}\n", diagnostic.render(console::colors_enabled_stderr()).trim_end()));
        }
    }

    pub fn refusal(&self, error: &Error) {
        #[derive(Serialize)]
        struct Refusal<'a> {
            error: &'a Error,
        }
        let label = style("error:").red().bold().for_stderr();
        if self.json {
            self.json(&Refusal { error });
        } else if !error.fields().is_empty() {
            complain(format_args!("{label} the values are refused"));
            for problem in error.fields() {
                // The message about a plain item of a list already says which it is.
                let place = problem.path.as_ref().filter(|path| path.contains('.')).unwrap_or(&problem.field);
                let name = if place.is_empty() { String::new() } else { inline(place) + ": " };
                complain(format_args!("  {}{}", style(name).bold().for_stderr(), inline(&problem.message)));
            }
        } else if error.diagnostics().is_empty() {
            complain(format_args!("{label} {}", printable(error.message())));
        } else {
            self.warnings(error.diagnostics());
        }
    }

    /// How far a long command has come. It goes to standard error, also with `--json`.
    pub fn progress(&self, text: &str) {
        complain(text);
    }

    /// What people can do about a refusal.
    pub fn advice(&self, text: &str) {
        if !self.json {
            complain(text);
        }
    }

    /// Whether nobody can see what is written any more.
    pub fn is_closed(&self) -> bool {
        self.failure.get().is_some()
    }

    /// A reader that has seen enough, such as `head`, is no fault. A full disk is.
    pub fn finish(self, code: ExitCode) -> ExitCode {
        match self.failure.get() {
            Some(error) if error.kind() != io::ErrorKind::BrokenPipe => {
                complain(format_args!("error: cannot write the output: {error}"));
                ExitCode::FAILURE
            }
            _ => code,
        }
    }

    fn write(&self, mut stream: impl Write, text: &str) {
        if !self.is_closed()
            && let Err(error) = stream.write_all(text.as_bytes()).and_then(|()| stream.flush())
        {
            self.failure.get_or_init(|| error);
        }
    }
}

fn complain(text: impl Display) {
    // With standard error gone too there is nowhere left to report.
    let _ = writeln!(io::stderr(), "{text}");
}

pub fn exit_code(passed: bool) -> ExitCode {
    if passed { ExitCode::SUCCESS } else { ExitCode::FAILURE }
}

/// Users' text, made safe for a terminal and kept to one line.
pub fn inline(text: impl Display) -> String {
    printable(&text.to_string()).trim_end_matches('\n').replace(['\n', '\t'], " ")
}

/// `None` if the output is no terminal, or one that reports no size.
fn terminal_width() -> Option<u16> {
    Term::stdout().size_checked().map(|(_, columns)| columns)
}

/// The width for running text, if it has to fit a terminal.
pub fn text_width() -> Option<usize> {
    const WIDEST: usize = 100;
    terminal_width().map(|columns| WIDEST.min(columns.into()))
}

/// Users' text, made safe for a terminal and broken between words to fit it.
pub fn paragraph(text: &str) -> String {
    wrapped(&printable(text.trim_end()), text_width().unwrap_or(usize::MAX))
}

fn wrapped(text: &str, width: usize) -> String {
    let (mut all, mut column) = (String::new(), 0);
    for word in text.split_inclusive([' ', '\n']) {
        if column > 0 && column + measure_text_width(word.trim_end()) > width {
            all.truncate(all.trim_end_matches(' ').len());
            all.push('\n');
            column = 0;
        }
        all += word;
        column = if word.ends_with('\n') { 0 } else { column + measure_text_width(word) };
    }
    all
}

/// Users' text as one word of a suggested command, which must stay text when it is pasted into a shell.
pub fn shell_word(text: impl Display) -> String {
    let text = inline(text);
    let is_plain = !text.is_empty() && text.chars().all(|c| c.is_alphanumeric() || "_-./:@+=,".contains(c));
    if is_plain { text } else { format!("'{}'", text.replace('\'', r"'\''")) }
}

pub fn counted(count: usize, noun: &str) -> String {
    format!("{count} {noun}{}", if count == 1 { "" } else { "s" })
}

pub fn indented(text: &str) -> String {
    text.lines().map(|line| format!("  {line}")).collect::<Vec<_>>().join("\n")
}

/// A table of users' text, with columns of numbers aligned to the right.
pub fn table(columns: &[String], rows: &[Vec<String>]) -> String {
    let cell = |text: &String| Cell::new(printable(text).replace('\t', " "));
    let mut table = Table::new();
    table.load_preset(presets::UTF8_FULL_CONDENSED).apply_modifier(modifiers::UTF8_ROUND_CORNERS);
    table.set_style(TableComponent::VerticalLines, '│').set_content_arrangement(ContentArrangement::Dynamic);
    if let Some(width) = terminal_width() {
        table.set_width(width);
    }
    table.set_header(columns.iter().map(cell)).add_rows(rows.iter().map(|row| row.iter().map(cell)));
    for (index, column) in table.column_iter_mut().enumerate() {
        if holds_numbers(rows, index) {
            column.set_cell_alignment(CellAlignment::Right);
        }
    }
    table.to_string()
}

/// Whether a column has a number, and otherwise only empty cells.
fn holds_numbers(rows: &[Vec<String>], column: usize) -> bool {
    let mut has_number = false;
    for text in rows.iter().filter_map(|row| row.get(column)) {
        match Value::from_json(text) {
            Ok(Value::Integer(_) | Value::Decimal(_)) => has_number = true,
            _ if text.is_empty() => {}
            _ => return false,
        }
    }
    has_number
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn text_is_broken_between_words_by_its_width_on_screen() {
        assert_eq!(
            wrapped("one two three\nfour unbreakable 骰子 骰子", 7),
            "one two\nthree\nfour\nunbreakable\n骰子\n骰子"
        );
    }

    #[test]
    fn a_suggested_word_cannot_run_anything() {
        assert_eq!([shell_word("Вера"), shell_word("o'b; $(x)")], ["Вера", r"'o'\''b; $(x)'"]);
    }

    #[test]
    fn a_table_aligns_numbers_to_the_right() {
        let texts = |cells: [&str; 2]| cells.map(String::from).to_vec();
        let drawn = table(&texts(["Who", "Total"]), &[texts(["al", "50"]), texts(["7", "1200"])]);
        assert!(drawn.contains("│ al  │    50 │\n│ 7   │  1200 │"), "{drawn}");
    }
}

//! Gathers a file's diagnostics, and bounds what they and their suggestions may cost.

use std::borrow::Cow;
use std::collections::HashSet;

use tokenway_script::nearest;

use crate::{Diagnostic, Severity, Source, Span};

/// Errors kept for one file, and as many warnings.
const MOST: usize = 100;
/// Pairs of characters compared for all of a file's suggestions together.
const COMPARISONS: usize = 50_000_000;
/// No one mistypes a longer name by hand, and comparing is quadratic in the length.
const LONGEST_NAME: usize = 120;

/// The errors that mean that a part of the source was not understood, so that running the rest would be wrong.
/// They alone count in a stored source. Any other check, and so any new one, only keeps a file from being deployed:
/// it must report and leave what is compiled as it is.
const NOT_UNDERSTOOD: [&str; 12] = [
    "duplicate_key",
    "invalid_number",
    "missing_key",
    "missing_value",
    "needs_quotes",
    "script_syntax",
    "unknown_function",
    "unknown_key",
    "unknown_role",
    "unknown_type",
    "unsupported_format",
    "wrong_type",
];

pub(crate) struct Report<'a> {
    pub source: &'a Source,
    /// The source was deployed once, perhaps by a release with fewer checks.
    is_stored: bool,
    found: Vec<(usize, Diagnostic)>,
    /// An alias repeats the problems of its anchor, at the same place.
    seen: HashSet<(usize, String)>,
    errors: usize,
    warnings: usize,
    comparisons: usize,
    stopped: bool,
}

impl<'a> Report<'a> {
    pub fn new(source: &'a Source) -> Report<'a> {
        Report {
            source,
            is_stored: false,
            found: Vec::new(),
            seen: HashSet::new(),
            errors: 0,
            warnings: 0,
            comparisons: 0,
            stopped: false,
        }
    }

    pub fn of_stored(source: &'a Source) -> Report<'a> {
        Report { is_stored: true, ..Report::new(source) }
    }

    pub fn is_of_stored(&self) -> bool {
        self.is_stored
    }

    /// An empty report on the same source.
    pub fn blank(&self) -> Report<'a> {
        Report { is_stored: self.is_stored, ..Report::new(self.source) }
    }

    pub fn error(&mut self, code: &str, span: Span, message: impl Into<String>) {
        if self.is_stored && !NOT_UNDERSTOOD.contains(&code) {
            return;
        }
        if !self.is_full() && self.add(Severity::Error, code, span, message.into()) {
            self.errors += 1;
        }
    }

    pub fn warning(&mut self, code: &str, span: Span, message: impl Into<String>) {
        if self.warnings < MOST && self.add(Severity::Warning, code, span, message.into()) {
            self.warnings += 1;
        }
    }

    fn add(&mut self, severity: Severity, code: &str, span: Span, message: String) -> bool {
        let new = self.seen.insert((span.start, message.clone()));
        if new {
            self.found.push((span.start, self.source.diagnostic(severity, code, span, message)));
        }
        new
    }

    /// Reports an error after which nothing else is worth working out or saying.
    pub fn stop(&mut self, code: &str, span: Span, message: String) {
        self.error(code, span, message);
        self.stopped = true;
    }

    pub fn has_errors(&self) -> bool {
        self.errors > 0
    }

    pub fn has(&self, code: &str) -> bool {
        self.found.iter().any(|(_, diagnostic)| diagnostic.code == code)
    }

    /// Whether further errors are dropped, so that working them out would be wasted.
    pub fn is_full(&self) -> bool {
        self.stopped || self.errors >= MOST
    }

    /// The known name that `name` is probably a slip for.
    pub fn nearest<'k>(&mut self, name: &str, known: impl IntoIterator<Item = &'k str>) -> Option<&'k str> {
        if self.is_full() || name.len() > LONGEST_NAME {
            return None;
        }
        let affordable = |known: &&str| {
            self.comparisons += (name.len() + 1) * (known.len().min(LONGEST_NAME) + 1);
            self.comparisons <= COMPARISONS
        };
        nearest(name, known.into_iter().take_while(affordable).filter(|known| known.len() <= LONGEST_NAME))
    }

    /// The diagnostics in the order of their places.
    pub fn finish(mut self) -> Vec<Diagnostic> {
        self.found.sort_by_key(|(offset, _)| *offset);
        let last = Span::at(self.found.last().map_or(0, |(offset, _)| *offset));
        if self.errors >= MOST {
            self.add(Severity::Error, "too_many_problems", last, format!("stopped after {MOST} errors"));
        } else if self.warnings >= MOST {
            self.add(Severity::Warning, "too_many_problems", last, format!("stopped warning after {MOST} warnings"));
        }
        self.found.into_iter().map(|(_, diagnostic)| diagnostic).collect()
    }
}

/// At most `most` characters of `text`.
pub(crate) fn clip(text: &str, most: usize) -> Cow<'_, str> {
    match text.char_indices().nth(most) {
        Some((end, _)) => format!("{}…", &text[..end]).into(),
        None => text.into(),
    }
}

/// Someone's text as a message shows it: short, on one line, in backticks.
pub(crate) fn shown(text: &str) -> String {
    format!("`{}`", clip(text, 80).replace('\n', "\\n"))
}

/// The end of a message that has a suggestion, or nothing.
pub(crate) fn did_you_mean(suggestion: Option<&str>) -> String {
    suggestion.map(|name| format!("; did you mean {}?", shown(name))).unwrap_or_default()
}

/// "`a`, `b` or `c`", with `last` as the closing word.
pub(crate) fn listed<'n>(names: impl IntoIterator<Item = &'n str>, last: &str) -> String {
    let names: Vec<String> = names.into_iter().map(shown).collect();
    match names.split_last() {
        Some((end, before)) if !before.is_empty() => format!("{} {last} {end}", before.join(", ")),
        _ => names.concat(),
    }
}

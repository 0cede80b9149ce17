//! One problem in a file: what it is, where it is, and how it is shown.

use std::ops::Range;

use annotate_snippets::{AnnotationKind, Level, Origin, Renderer, Snippet};
use serde::{Deserialize, Serialize};
use tokenway_script::printable;

use crate::report::clip;
use crate::{Source, Span};

/// How much a [`Diagnostic`] matters.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
#[cfg_attr(feature = "schemars", derive(schemars::JsonSchema))]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum Severity {
    /// The file is refused.
    Error,
    /// The file loads, but probably does not say what its author meant.
    Warning,
    /// The file is correct, and could be easier to read.
    Style,
}

/// A problem found in a file, with its place.
///
/// `Display` shows it as a compiler would, with an excerpt of the line. The excerpt is not
/// serialized and plays no part in equality.
#[derive(Debug, Clone, Serialize, Deserialize, thiserror::Error)]
#[cfg_attr(feature = "schemars", derive(schemars::JsonSchema))]
#[cfg_attr(feature = "schemars", schemars(description = "A problem found in a file, with its place."))]
#[error("{}", self.render(false))]
#[non_exhaustive]
pub struct Diagnostic {
    /// How much it matters.
    pub severity: Severity,
    /// A stable name for this kind of problem, such as `unknown_key`.
    pub code: String,
    /// What is wrong, with a suggestion where there is one. The wording may change between versions.
    pub message: String,
    /// The file's path, or the name that its text was loaded under.
    pub file: String,
    /// The line, from 1. A problem with the file as a whole is on line 1.
    pub line: usize,
    /// The column in characters, from 1.
    pub column: usize,
    #[serde(skip)]
    excerpt: Option<Box<Excerpt>>,
}

/// A bounded, printable piece of one line.
#[derive(Debug, Clone)]
struct Excerpt {
    text: String,
    marked: Range<usize>,
}

impl Diagnostic {
    pub(crate) fn new(source: &Source, severity: Severity, code: &str, span: Span, message: &str) -> Diagnostic {
        let (line, column) = source.line_column(span.start);
        let excerpt = Some(Box::new(Excerpt::new(source, line, span)));
        Diagnostic { severity, line, column, excerpt, ..Diagnostic::about_file(source.name(), code, message) }
    }

    pub(crate) fn about_file(file: &str, code: &str, message: &str) -> Diagnostic {
        Diagnostic {
            severity: Severity::Error,
            code: code.to_owned(),
            message: printable(&clip(message, 2000)).into_owned(),
            file: file.to_owned(),
            line: 1,
            column: 1,
            excerpt: None,
        }
    }

    /// The same text as `Display` gives, with terminal colours if `colour` is true.
    pub fn render(&self, colour: bool) -> String {
        let level = match self.severity {
            Severity::Error => Level::ERROR,
            Severity::Warning => Level::WARNING,
            Severity::Style => Level::NOTE.with_name("style"),
        };
        let renderer = if colour { Renderer::styled() } else { Renderer::plain() }.term_width(usize::from(u16::MAX));
        let (file, message) = (printable(&self.file).replace('\n', "\\n"), printable(&self.message));
        let title = level.primary_title(&*message).id(printable(&self.code));
        let Some(excerpt) = &self.excerpt else {
            return renderer.render(&[title.element(Origin::path(file).line(self.line).char_column(self.column))]);
        };
        let snippet = Snippet::source(&excerpt.text).path(file).line_start(self.line.min(u32::MAX as usize));
        let mark = AnnotationKind::Primary.span(excerpt.marked.clone());
        let rendered = renderer.render(&[title.element(snippet.annotation(mark))]);

        // The line after the message ends in the excerpt's column, which differs if it was cut or escaped.
        let mut lines: Vec<String> = rendered.split('\n').map(str::to_owned).collect();
        if let Some(place) = lines.get_mut(message.split('\n').count())
            && let Some(colon) = place.rfind(':')
        {
            place.replace_range(colon + 1.., &self.column.to_string());
        }
        lines.join("\n")
    }
}

impl PartialEq for Diagnostic {
    fn eq(&self, other: &Diagnostic) -> bool {
        (self.severity, &self.code, &self.message) == (other.severity, &other.code, &other.message)
            && (&self.file, self.line, self.column) == (&other.file, other.line, other.column)
    }
}

impl Eq for Diagnostic {}

impl Excerpt {
    /// Characters kept before the place, and from it on.
    const REACH: usize = 80;

    fn new(source: &Source, line: usize, span: Span) -> Excerpt {
        let (line, all) = (source.line(line), source.text());
        let start = source.clamp(span.start);
        let from = all[line.start..start].char_indices().nth_back(Self::REACH).map(|(at, _)| line.start + at);
        let to = all[start..line.end].char_indices().nth(Self::REACH).map(|(at, _)| start + at);
        let last = to.unwrap_or(line.end);
        let end = source.clamp(span.end).clamp(start, last);

        let mut text = String::from(if from.is_some() { "…" } else { "" });
        text += &printable(&all[from.unwrap_or(line.start)..start]);
        let mark_start = text.len();
        text += &printable(&all[start..end]);
        let marked = mark_start..text.len();
        text += &printable(&all[end..last]);
        text += if to.is_some() { "…" } else { "" };
        Excerpt { text, marked }
    }
}

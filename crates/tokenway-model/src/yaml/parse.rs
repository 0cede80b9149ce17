//! Reads a source as YAML, and explains what stops it.
//!
//! The parser gives up at the first error. The commonest one is a value that needs quotes, so that is
//! reported and the file is read again with the value set aside: the file's other problems are found too.

use super::build::{Document, Failure, build};
use super::expand::expand;
use super::input::Disguises;
use super::quoting::{Unquoted, needs_quotes, quoted_length, unquoted_values};
use super::{Node, pasted};
use crate::report::{Report, shown};
use crate::{Diagnostic, FileLimits, Severity, Source, Span};

/// How often a file may be read again, and how many bytes that may come to.
const REREADINGS: usize = 100;
const REREAD_BYTES: usize = 16 << 20;

/// The file's one document, with aliases and merges applied. There may be a tree even with errors.
pub fn parse(source: &Source, limits: &FileLimits) -> (Option<Node>, Vec<Diagnostic>) {
    if let Err(refusal) = limits.check_size(source.name(), source.text().len()) {
        return (None, vec![refusal]);
    }
    let mut report = Report::new(source);
    (parse_into(&mut report, limits), report.finish())
}

/// [`parse`], for plain data, whose reader has no use for a damaged tree or for warnings.
pub fn parse_without_errors(source: &Source, limits: &FileLimits) -> Result<Node, Vec<Diagnostic>> {
    let (tree, mut diagnostics) = parse(source, limits);
    // Nothing later would notice a name that begins with a space.
    for found in diagnostics.iter_mut().filter(|found| found.code == pasted::SPECIAL_SPACE) {
        found.severity = Severity::Error;
    }
    match tree {
        Some(tree) if diagnostics.iter().all(|found| found.severity != Severity::Error) => Ok(tree),
        _ => Err(diagnostics),
    }
}

/// [`parse`], for a source whose size has been checked.
pub(crate) fn parse_into(report: &mut Report, limits: &FileLimits) -> Option<Node> {
    let text = report.source.text();
    if let Some(at) = text.bytes().position(|byte| byte.is_ascii_control() && !matches!(byte, b'\n' | b'\t')) {
        let code = text.as_bytes()[at];
        let message = format!(
            "the control character U+{code:04X} cannot be in a YAML file; remove it, or write `\\x{code:02X}` \
             inside double quotes"
        );
        report.error("control_character", Span::new(at, at + 1), message);
        return None;
    }
    let Document { root, mut anchors } = read(report, limits)?;
    let Some(mut root) = root else {
        report.error("empty_file", Span::default(), "the file is empty");
        return None;
    };
    expand(&mut root, &mut anchors, report);
    Some(root)
}

fn read(report: &mut Report, limits: &FileLimits) -> Option<Document> {
    let source = report.source;
    let disguises = Disguises::of(source.text());
    let mut rereadings = (REREAD_BYTES / source.text().len().max(1)).clamp(1, REREADINGS);
    let mut attempt = Attempt::new(report.blank(), limits, disguises, Vec::new());
    while let Err(Failure::Syntax { offset, .. }) = attempt.outcome {
        if pasted::explain(report, offset) {
            return None;
        }
        match attempt.repaired(limits, disguises, &mut rereadings) {
            Some(better) => attempt = better,
            None => break,
        }
    }

    *report = attempt.findings;
    for Unquoted { span, reason } in attempt.unquoted {
        needs_quotes(report, span, span.start, reason);
    }
    match attempt.outcome {
        Ok(document) => return Some(document),
        Err(Failure::Refused { code, span, message }) => report.error(code, span, message),
        Err(Failure::Syntax { offset, reason, open_bracket }) => explain(report, offset, &reason, open_bracket),
    }
    None
}

/// One reading of the file.
struct Attempt<'a> {
    /// The values that were set aside for lacking their quotes.
    unquoted: Vec<Unquoted>,
    outcome: Result<Document, Failure>,
    findings: Report<'a>,
}

impl<'a> Attempt<'a> {
    fn new(mut findings: Report<'a>, limits: &FileLimits, disguises: Disguises, unquoted: Vec<Unquoted>) -> Self {
        let mut blanked: Vec<Span> = unquoted.iter().map(|value| value.span).collect();
        blanked.sort_by_key(|span| span.start);
        let outcome = build(&mut findings, limits, disguises, &blanked);
        Attempt { unquoted, outcome, findings }
    }

    /// A reading that gets past the line that stopped this one, by setting more values aside.
    fn repaired(&self, limits: &FileLimits, disguises: Disguises, rereadings: &mut usize) -> Option<Self> {
        let Err(Failure::Syntax { offset, open_bracket, .. }) = self.outcome else { return None };
        let source = self.findings.source;
        let line = source.line_of(offset);
        for guess in guesses(source, offset, open_bracket).take(*rereadings) {
            *rereadings -= 1;
            let next = Attempt::new(self.findings.blank(), limits, disguises, [&self.unquoted[..], &guess].concat());
            match next.outcome {
                Err(Failure::Syntax { offset, .. }) if source.line_of(offset) <= line => {}
                _ => return Some(next),
            }
        }
        None
    }
}

/// Sets of values whose lack of quotes could have stopped the parser at `offset`.
fn guesses(source: &Source, offset: usize, open_bracket: Option<usize>) -> impl Iterator<Item = Vec<Unquoted>> {
    let (text, failed) = (source.text(), source.line_of(offset));
    // A comment that swallows a closing bracket is noticed only on a later line.
    let opened = open_bracket.map(|at| source.line_of(at));
    let commented = text[..offset].rfind(" #").map(|at| source.line_of(at));
    let mut lines: Vec<usize> = [opened, commented, Some(failed)].into_iter().flatten().collect();
    lines.sort_unstable();
    lines.dedup();
    let on_line = move |(number, inside): (usize, Option<char>)| {
        let line = source.line(number);
        let earlier = open_bracket.filter(|&at| at < line.start).and_then(|at| text[at..].chars().next());
        unquoted_values(source.slice(line), line.start, earlier.or(inside))
    };
    // The parser reads ahead, so it may be inside brackets that it has not told of yet.
    let places = lines.into_iter().map(|line| (line, None)).chain([(failed, Some('{'))]);
    places.map(on_line).filter(|values| !values.is_empty())
}

fn explain(report: &mut Report, offset: usize, reason: &str, open_bracket: Option<usize>) {
    let source = report.source;
    let line = source.line(source.line_of(offset));
    if let Some(at) = misplaced_tab(source, offset, reason) {
        return report.error("tab_indentation", Span::new(at, at + 1), "YAML is indented with spaces, not tabs");
    }
    let says = |words: &str| reason.contains(words);
    let rest = &source.text()[offset..line.end.max(offset)];
    let mut span = Span::at(offset);
    let message = if says("unknown anchor") {
        let alias = rest.split([' ', ',', ']', '}']).next().unwrap_or(rest);
        let message = format!(
            "{} is an alias, but no anchor of that name comes before it; if it is text, put it in quotes",
            shown(alias)
        );
        return report.error("unknown_anchor", Span::new(offset, offset + alias.len()), message);
    } else if says("escape") || says("hexadecimal") {
        span = Span::at(offset + bad_escape(&source.text()[offset..]).unwrap_or(0));
        "inside double quotes a backslash begins an escape; double it, or use single quotes".to_owned()
    } else if says("quoted scalar") && rest.starts_with(['"', '\'']) {
        "this quote is not closed, or a later line of its text is not indented enough".to_owned()
    } else if let Some(at) = open_bracket.filter(|&at| at < line.start || rest.is_empty()) {
        span = Span::new(at, at + 1);
        let line = source.line_of(offset.min(source.text().trim_end().len()));
        format!("this {} is not closed, or a comma is missing, by line {line}", shown(source.slice(span)))
    } else if says("flow mapping") || says("flow sequence") {
        "expected a comma or a closing bracket here".to_owned()
    } else if says("simple key") {
        let before = source.text()[..offset].trim_end();
        let line = source.line(source.line_of(before.len()));
        span = Span::new(line.end - source.slice(line).trim_start().len(), line.end);
        "expected `key: value`, with a space after the colon".to_owned()
    } else if says("mapping values are not allowed") {
        "a key cannot be here; check this line's indentation, and that the line above has its colon".to_owned()
    } else if says("expected key") || says("'-' indicator") || says("indent") || says("sequence entries") {
        "this does not line up with the keys or list items before it; check the indentation".to_owned()
    } else {
        format!("this is not valid YAML: {reason}")
    };
    report.error("yaml_syntax", span, message);
}

/// A tab in the indentation of the line at `offset`. If the parser blames a tab, it may be on the next line.
fn misplaced_tab(source: &Source, offset: usize, reason: &str) -> Option<usize> {
    let number = source.line_of(offset);
    let line = source.line(number);
    let after_spaces = source.slice(line).trim_start_matches(' ');
    if after_spaces.starts_with('\t') {
        return Some(line.end - after_spaces.len());
    }
    if !reason.contains("tab") {
        return None;
    }
    let next_line = source.line(number + 1);
    Some(next_line.start + source.slice(next_line).find('\t')?)
}

/// Where the first backslash that begins no escape is, in the double-quoted scalar that `text` begins with.
fn bad_escape(text: &str) -> Option<usize> {
    let quoted = &text[..quoted_length(text)?];
    let mut from = 0;
    loop {
        let at = from + quoted[from..].find('\\')?;
        let digits = match *quoted.as_bytes().get(at + 1)? {
            b'x' => 2,
            b'u' => 4,
            b'U' => 8,
            letter if b"0abtnvfre \"/\\N_LP\t\n".contains(&letter) => 0,
            _ => return Some(at),
        };
        from = at + 2 + digits;
        if !quoted.get(at + 2..from).is_some_and(|code| code.bytes().all(|digit| digit.is_ascii_hexdigit())) {
            return Some(at);
        }
    }
}

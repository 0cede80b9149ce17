//! Reads a source as YAML, and explains what stops it.
//!
//! The parser gives up at the first error. The commonest one is a value that needs quotes, so that is
//! reported and the file is read again with the value set aside: the file's other problems are found too.

use super::Node;
use super::build::{Document, Failure, build};
use super::expand::expand;
use super::input::disguise;
use super::quoting::{Unquoted, needs_quotes, quoted_length, unquoted_values};
use crate::report::{Report, shown};
use crate::{Diagnostic, FileLimits, Source, Span};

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
    let disguise = disguise(source.text());
    let attempt = |unquoted: &[Unquoted]| {
        let mut blanked: Vec<Span> = unquoted.iter().map(|value| value.span).collect();
        blanked.sort_by_key(|span| span.start);
        let mut findings = Report::new(source);
        (build(&mut findings, limits, disguise, &blanked), findings)
    };
    let mut unquoted = Vec::new();
    let (mut outcome, mut findings) = attempt(&unquoted);
    let mut rereadings = (REREAD_BYTES / source.text().len().max(1)).clamp(1, REREADINGS);
    'repair: while let Err(Failure::Syntax { offset, open_bracket, .. }) = outcome {
        for guess in guesses(source, offset, open_bracket).take(rereadings) {
            rereadings -= 1;
            let known = unquoted.len();
            unquoted.extend(guess);
            let (next, next_findings) = attempt(&unquoted);
            // A guess is right only if it gets the parser past the line that stopped it.
            let line = source.line_of(offset);
            if !matches!(next, Err(Failure::Syntax { offset, .. }) if source.line_of(offset) <= line) {
                (outcome, findings) = (next, next_findings);
                continue 'repair;
            }
            unquoted.truncate(known);
        }
        break;
    }
    *report = findings;
    for Unquoted { span, reason } in unquoted {
        needs_quotes(report, span, span.start, reason);
    }
    match outcome {
        Ok(document) => return Some(document),
        Err(Failure::Refused { code, span, message }) => report.error(code, span, message),
        Err(Failure::Syntax { offset, reason, open_bracket }) => explain(report, offset, &reason, open_bracket),
    }
    None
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
    let indentation = source.slice(line).bytes().take_while(|byte| matches!(byte, b' ' | b'\t'));
    let next_line = source.line(source.line_of(offset) + 1);
    let tab = match indentation.into_iter().position(|byte| byte == b'\t') {
        None if reason.contains("tab") => source.slice(next_line).find('\t').map(|at| next_line.start + at),
        at => at.map(|at| line.start + at),
    };
    if let Some(at) = tab {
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

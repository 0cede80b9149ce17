//! Finds, on a line that YAML cannot read, the value that lacks its quotes, and says how to write it.

use crate::Span;
use crate::report::{Report, clip};

/// A value that needs quotes, and why.
#[derive(Clone)]
pub(super) struct Unquoted {
    pub span: Span,
    pub reason: &'static str,
}

/// `text` as a quoted YAML scalar, for a message.
pub(crate) fn quoted_form(text: &str) -> String {
    let text = clip(text, 200).replace('\n', " ");
    if text.contains(['"', '\\']) { format!("'{}'", text.replace('\'', "''")) } else { format!("\"{text}\"") }
}

pub(super) fn needs_quotes(report: &mut Report, value: Span, place: usize, reason: &str) {
    let message = format!("{reason}; put it in quotes: {}", quoted_form(report.source.slice(value)));
    report.error("needs_quotes", Span::new(place, value.end), message);
}

/// The length of the quoted scalar that `text` begins with, if it does and the quote is closed.
pub(super) fn quoted_length(text: &str) -> Option<usize> {
    let bytes = text.as_bytes();
    let quote = *bytes.first().filter(|first| matches!(first, b'"' | b'\''))?;
    let mut at = 1;
    loop {
        match (*bytes.get(at)?, quote) {
            (b'\\', b'"') => at += 2,
            (b'\'', b'\'') if bytes.get(at + 1) == Some(&b'\'') => at += 2,
            (byte, _) if byte == quote => return Some(at + 1),
            _ => at += 1,
        }
    }
}

/// The values that need quotes on the line at `start`. `bracket` is the one left open by earlier lines.
pub(super) fn unquoted_values(line: &str, start: usize, bracket: Option<char>) -> Vec<Unquoted> {
    let mut found = Vec::new();
    // Finding a value's end looks ahead, so the work is quadratic in the length of the line.
    let mut rest = if line.len() > 4000 { "" } else { line };
    let mut open: Vec<char> = bracket.into_iter().collect();
    let mut after_key = false;
    loop {
        rest = rest.trim_start();
        let Some(first) = rest.chars().next() else { return found };
        let length = match first {
            '#' if !rest.starts_with("#{") => return found,
            '-' if open.is_empty() && !after_key && rest.starts_with("- ") => 1,
            '&' => rest.find(' ').unwrap_or(rest.len()),
            '[' | '{' if is_collection(rest) => {
                open.push(first);
                after_key = false;
                1
            }
            ']' | '}' | ',' => {
                open.pop_if(|_| first != ',');
                after_key = false;
                1
            }
            _ if !after_key && key_length(rest).is_some() => {
                after_key = true;
                key_length(rest).unwrap_or(1)
            }
            _ => {
                let length = value_length(rest, open.last().copied()).max(first.len_utf8());
                let value = rest[..length].trim_end();
                let is_value = after_key || open.last() == Some(&'[') || line.trim_start().starts_with("- ");
                if let Some(reason) = reason(value, !open.is_empty()).filter(|_| is_value) {
                    let at = start + line.len() - rest.len();
                    found.push(Unquoted { span: Span::new(at, at + value.len()), reason });
                }
                length
            }
        };
        rest = &rest[length..];
    }
}

/// The length of `key:` at the start of `text`.
fn key_length(text: &str) -> Option<usize> {
    let ends_key = |character: char| ":,[]{}()#\"'$=".contains(character);
    let length = quoted_length(text).or_else(|| text.find(ends_key))?;
    let after = text[length..].strip_prefix(':').filter(|_| length > 0)?;
    (after.is_empty() || after.starts_with([' ', '\t'])).then_some(length + 1)
}

/// The characters of `text` that are outside quotes, each with the depth of brackets before it.
fn outside_quotes(text: &str) -> impl Iterator<Item = (usize, char, usize)> {
    let (mut depth, mut resume) = (0_usize, 0);
    text.char_indices().filter_map(move |(at, character)| {
        if at < resume {
            return None;
        }
        let before = depth;
        match character {
            '(' | '[' | '{' => depth += 1,
            ')' | ']' | '}' => depth = depth.saturating_sub(1),
            // After a letter it is an apostrophe.
            '"' | '\'' if !text[..at].ends_with(char::is_alphanumeric) => {
                resume = at + quoted_length(&text[at..]).unwrap_or(0);
            }
            _ => {}
        }
        Some((at, character, before))
    })
}

/// Whether the bracket that `text` begins with opens a YAML collection, rather than `[1, 2].contains(x)`.
fn is_collection(text: &str) -> bool {
    let closer = outside_quotes(text).find(|&(_, character, depth)| depth == 1 && matches!(character, ']' | '}'));
    closer.is_none_or(|(at, ..)| {
        let after = text[at + 1..].trim_start();
        after.is_empty() || after.starts_with([',', ']', '}', '#', ':'])
    })
}

/// How far the value at the start of `text` was meant to reach.
fn value_length(text: &str, bracket: Option<char>) -> usize {
    let ends = |&(at, character, depth): &(usize, char, usize)| match (character, bracket) {
        ('#', _) => text[..at].ends_with(' ') && text[at + 1..].starts_with(' '),
        _ if depth > 0 => false,
        (']' | '}', Some(_)) | (',', Some('[')) => true,
        (',', Some(_)) => {
            let after = text[at + 1..].trim_start();
            after.is_empty() || after.starts_with(['}', '#']) || key_length(after).is_some()
        }
        _ => false,
    };
    outside_quotes(text).find(ends).map_or(text.len(), |(at, ..)| at)
}

fn reason(value: &str, bracketed: bool) -> Option<&'static str> {
    if value.starts_with(['"', '\'']) {
        let goes_on = quoted_length(value).is_some_and(|length| length < value.len());
        return goes_on.then_some("YAML takes the opening quote as its own, so the value ends at the closing one");
    }
    let is_block_header = !bracketed && value.trim_end_matches(|last: char| "+-0123456789".contains(last)).len() == 1;
    let is_alias = value.len() > 1 && !value.contains([' ', '.']);
    Some(match value.chars().next()? {
        '|' | '>' if is_block_header => return None,
        '*' if is_alias => return None,
        '-' if bracketed && value == "-" => "YAML takes a `-` that stands alone as the start of a list item",
        '[' | '{' => "YAML reads a value that begins with a bracket as a list or map",
        '@' | '`' | '%' | '*' | '|' | '>' => "YAML gives this value's first character a meaning of its own",
        _ if value.starts_with("#{") || value.contains(" #") => {
            "` #` begins a comment in YAML, so the rest of this value is lost"
        }
        _ if bracketed && value.contains("${") => "inside `{ }` or `[ ]`, YAML takes the braces of `${...}` as its own",
        _ if bracketed && value.contains(['{', '}', '[', ']']) => {
            "inside `{ }` or `[ ]`, YAML takes this value's brackets as its own"
        }
        _ if value.contains(": ") || value.ends_with(':') => "YAML takes the colon in this value as the end of a key",
        _ => return None,
    })
}

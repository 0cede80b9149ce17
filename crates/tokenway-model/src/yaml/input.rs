//! What the YAML parser is fed, and how its marks lead back to the source.
//!
//! The parser sees one character for each of the source's, so places agree, but not always the same one:
//! a `!` that would begin a tag is disguised, which makes `when: !approved` the expression that it looks
//! like; so is JSON's escape for an emoji, which the parser would refuse; and a value already reported as
//! needing quotes is blanked out so that the rest can be read.

use std::borrow::Cow;
use std::cell::Cell;

use saphyr_parser::Marker;

use crate::{Source, Span};

/// The parser holds a whole `[ ]` or `{ }` in memory while it might yet be a key, at some hundred bytes
/// for each mark of punctuation. The input ends once it has taken this many without giving anything back.
pub(super) const MOST_PUNCTUATION: usize = 2_000_000;

const STANDARD_TAGS: [&str; 8] = ["str", "int", "float", "bool", "null", "seq", "map", "merge"];

/// The length of an escaped pair of UTF-16 surrogates, such as `\ud83c\udfb2`.
const PAIR_LENGTH: usize = 12;

/// Characters that stand for others while the parser reads: noncharacters that the file neither holds nor escapes.
#[derive(Clone, Copy, Default)]
pub(super) struct Disguises {
    bang: Option<char>,
    /// For the backslashes of an escaped pair of surrogates.
    backslash: Option<char>,
}

impl Disguises {
    pub fn of(text: &str) -> Disguises {
        if !text.contains('!') && !text.contains("\\u") {
            return Disguises::default();
        }
        let lower = text.to_ascii_lowercase();
        let is_free = |&free: &char| !text.contains(free) && !lower.contains(&format!("{:x}", u32::from(free)));
        let mut free = ('\u{fdd0}'..='\u{fdef}').filter(is_free);
        Disguises { bang: free.next(), backslash: free.next() }
    }

    /// A scalar's text as it would be without disguises. Only double quotes have escapes.
    pub fn remove(self, text: &str, has_escapes: bool) -> Cow<'_, str> {
        let mut text = Cow::Borrowed(text);
        if let Some(bang) = self.bang.filter(|&bang| text.contains(bang)) {
            text = text.replace(bang, "!").into();
        }
        let Some(backslash) = self.backslash.filter(|&backslash| text.contains(backslash)) else { return text };
        if !has_escapes {
            return text.replace(backslash, "\\").into();
        }
        // Each piece after the first begins with `u` and the digits of one surrogate.
        let mut pieces = text.split(backslash);
        let mut units: Vec<u16> = pieces.next().unwrap_or_default().encode_utf16().collect();
        for piece in pieces {
            units.extend(escaped_unit(piece));
            units.extend(piece.get("uD83C".len()..).unwrap_or_default().encode_utf16());
        }
        String::from_utf16_lossy(&units).into()
    }
}

/// The number in the `uD83C` that `text` begins with.
fn escaped_unit(text: &str) -> Option<u16> {
    u16::from_str_radix(text.strip_prefix('u')?.get(..4)?, 16).ok()
}

fn begins_with_surrogate_pair(text: &str) -> bool {
    let unit = |at: usize| escaped_unit(text.get(at..)?.strip_prefix('\\')?);
    matches!((unit(0), unit(PAIR_LENGTH / 2)), (Some(0xD800..=0xDBFF), Some(0xDC00..=0xDFFF)))
}

/// Whether `text` begins with a tag such as `!!str`.
pub(super) fn has_standard_tag(text: &str) -> bool {
    let ends = |rest: &str| rest.is_empty() || rest.starts_with([' ', '\t', '\n']);
    text.strip_prefix("!!").is_some_and(|name| STANDARD_TAGS.iter().any(|tag| name.strip_prefix(tag).is_some_and(ends)))
}

pub(super) fn characters<'a>(
    text: &'a str,
    disguises: Disguises,
    mut blanked: &'a [Span],
    punctuation: &'a Cell<usize>,
) -> impl Iterator<Item = char> + 'a {
    let mut previous = '\n';
    let mut is_escaped = false;
    let mut pair_end = 0;
    text.char_indices().map_while(move |(at, character)| {
        while blanked.first().is_some_and(|span| span.end <= at) {
            blanked = &blanked[1..];
        }
        let begins_word = matches!(previous, ' ' | '\t' | '\n' | '[' | '{' | ',' | ':');
        previous = character;
        let begins_escape = character == '\\' && !is_escaped;
        is_escaped = begins_escape;
        if begins_escape && begins_with_surrogate_pair(&text[at..]) {
            pair_end = at + PAIR_LENGTH;
        }
        match character {
            _ if blanked.first().is_some_and(|span| span.start <= at) => Some('x'),
            '!' if begins_word && !has_standard_tag(&text[at..]) => Some(disguises.bang.unwrap_or('!')),
            '\\' if at < pair_end => Some(disguises.backslash.unwrap_or('\\')),
            ',' | ':' | '[' | ']' | '{' | '}' | '?' | '&' | '*' => {
                punctuation.set(punctuation.get() + 1);
                (punctuation.get() <= MOST_PUNCTUATION).then_some(character)
            }
            _ => Some(character),
        }
    })
}

/// Turns the parser's marks, which count characters, into byte offsets. Marks come nearly in order, so
/// walking from the last one keeps even a file of one long line linear.
pub(super) struct Cursor<'a> {
    source: &'a Source,
    line: usize,
    bounds: Span,
    column: usize,
    offset: usize,
}

impl<'a> Cursor<'a> {
    pub fn new(source: &'a Source) -> Cursor<'a> {
        Cursor { source, line: 1, bounds: source.line(1), column: 0, offset: 0 }
    }

    pub fn offset(&mut self, mark: Marker) -> usize {
        if mark.line() != self.line {
            self.bounds = self.source.line(mark.line());
            (self.line, self.column, self.offset) = (mark.line(), 0, self.bounds.start);
        }
        let text = self.source.text();
        for character in text[self.offset..self.bounds.end].chars().take(mark.col().saturating_sub(self.column)) {
            self.offset += character.len_utf8();
            self.column += 1;
        }
        for character in text[..self.offset].chars().rev().take(self.column.saturating_sub(mark.col())) {
            self.offset -= character.len_utf8();
            self.column -= 1;
        }
        self.offset
    }
}

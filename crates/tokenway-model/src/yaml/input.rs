//! What the YAML parser is fed, and how its marks lead back to the source.
//!
//! The parser sees one character for each of the source's, so places agree, but not always the same one:
//! a `!` that would begin a tag is disguised, which makes `when: !approved` the expression that it looks
//! like, and a value already reported as needing quotes is blanked out so that the rest can be read.

use std::cell::Cell;

use saphyr_parser::Marker;

use crate::{Source, Span};

/// The parser holds a whole `[ ]` or `{ }` in memory while it might yet be a key, at some hundred bytes
/// for each mark of punctuation. The input ends once it has taken this many without giving anything back.
pub(super) const MOST_PUNCTUATION: usize = 2_000_000;

const STANDARD_TAGS: [&str; 8] = ["str", "int", "float", "bool", "null", "seq", "map", "merge"];

/// A character to stand for `!`: one of Unicode's noncharacters that the file neither holds nor escapes.
pub(super) fn disguise(text: &str) -> Option<char> {
    if !text.contains('!') {
        return None;
    }
    let lower = text.to_ascii_lowercase();
    ('\u{fdd0}'..='\u{fdef}').find(|&free| !text.contains(free) && !lower.contains(&format!("{:x}", u32::from(free))))
}

/// Whether `text` begins with a tag such as `!!str`.
pub(super) fn has_standard_tag(text: &str) -> bool {
    let ends = |rest: &str| rest.is_empty() || rest.starts_with([' ', '\t', '\n']);
    text.strip_prefix("!!").is_some_and(|name| STANDARD_TAGS.iter().any(|tag| name.strip_prefix(tag).is_some_and(ends)))
}

pub(super) fn characters<'a>(
    text: &'a str,
    disguise: Option<char>,
    mut blanked: &'a [Span],
    punctuation: &'a Cell<usize>,
) -> impl Iterator<Item = char> + 'a {
    let mut previous = '\n';
    text.char_indices().map_while(move |(at, character)| {
        while blanked.first().is_some_and(|span| span.end <= at) {
            blanked = &blanked[1..];
        }
        let begins_word = matches!(previous, ' ' | '\t' | '\n' | '[' | '{' | ',' | ':');
        previous = character;
        match character {
            _ if blanked.first().is_some_and(|span| span.start <= at) => Some('x'),
            '!' if begins_word && !has_standard_tag(&text[at..]) => Some(disguise.unwrap_or('!')),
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

//! Measuring and wrapping text without a font at hand. Widths are those of 12 px Arial, rounded up.

use unicode_width::UnicodeWidthChar;

use crate::{Label, Rect};

pub(crate) const LINE_HEIGHT: i32 = 14;

/// In tenths of a pixel.
fn tenths(letter: char) -> i32 {
    match letter {
        'i' | 'j' | 'l' | '\'' | '|' => 28,
        ' ' | 'f' | 't' | 'I' | '.' | ',' | ':' | ';' | '!' | '/' | '[' | ']' => 35,
        'r' | '(' | ')' | '-' => 41,
        'm' | 'M' | 'Ж' | 'Ш' | 'Щ' | 'Ю' | 'Ы' | 'М' | 'W' | '@' | '%' | '…' | '—' => 118,
        'w' | 'ж' | 'ш' | 'щ' | 'ю' | 'ы' | 'м' | 'ф' => 98,
        _ if letter.width() == Some(2) => 125,
        _ if letter.width() == Some(0) => 0,
        _ if letter.is_uppercase() => 90,
        _ => 69,
    }
}

pub(crate) fn width(text: &str) -> i32 {
    (text.chars().map(tenths).sum::<i32>() + 9) / 10
}

/// Pieces that stay together if they can, each with its trailing space. Chinese may break after any character.
fn words(text: &str) -> impl Iterator<Item = &str> {
    text.split_inclusive(|letter: char| matches!(letter, ' ' | '-' | '_' | '/') || letter.width() == Some(2))
}

pub(crate) fn widest_word(text: &str) -> i32 {
    words(text).take(100).map(|word| width(word.trim_end())).max().unwrap_or(0)
}

/// Wraps text into a box at the origin. What needs more lines ends in an ellipsis.
pub(crate) fn wrap(text: &str, widest: i32, most_lines: usize) -> Option<Label> {
    let shown = text.chars().take(2000).map(|letter| if letter.is_control() { ' ' } else { letter });
    let text = shown.collect::<String>().split_whitespace().collect::<Vec<_>>().join(" ");
    let (mut lines, mut line) = (Vec::new(), String::new());
    let fits = |line: &str, more: &str| width(line) + width(more.trim_end()) <= widest;
    for word in words(&text) {
        let pieces: Vec<&str> = if fits("", word) { vec![word] } else { word.split_inclusive(|_| true).collect() };
        for piece in pieces {
            if !line.is_empty() && piece != " " && !fits(&line, piece) {
                lines.push(std::mem::take(&mut line).trim_end().to_owned());
            }
            line.push_str(piece);
        }
    }
    lines.extend((!line.is_empty()).then_some(line));
    if lines.len() > most_lines {
        lines.truncate(most_lines);
        let last = lines.last_mut()?;
        while !fits(last, "…") && last.pop().is_some() {}
        last.push('…');
    }
    let width = lines.iter().map(|line| width(line)).max()?;
    Some(Label { bounds: Rect { x: 0, y: 0, width, height: lines.len() as i32 * LINE_HEIGHT }, lines })
}

impl Label {
    pub(crate) fn at(&self, x: i32, y: i32) -> Self {
        Self { bounds: Rect { x, y, ..self.bounds }, lines: self.lines.clone() }
    }
}

/// Text as XML content or an attribute's value. What XML cannot hold, or would turn the line around, is replaced.
pub(crate) fn escape(text: &str) -> String {
    let mut escaped = String::with_capacity(text.len());
    for letter in text.chars() {
        match letter {
            '&' => escaped.push_str("&amp;"),
            '<' => escaped.push_str("&lt;"),
            '>' => escaped.push_str("&gt;"),
            '"' => escaped.push_str("&quot;"),
            '\u{FFFE}' | '\u{FFFF}' | '\u{202A}'..='\u{202E}' | '\u{2066}'..='\u{2069}' => escaped.push('\u{FFFD}'),
            _ => escaped.push(if letter.is_control() { ' ' } else { letter }),
        }
    }
    escaped
}

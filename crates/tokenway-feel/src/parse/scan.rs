//! The smallest parts of FEEL: symbols, names, numbers and strings.

use tokenway_script::{Name, parse_number, printable};

use super::{Parsed, Parser, SyntaxError};
use crate::{Datum, functions};

/// The words that end a name, unless a known name goes on through them.
const KEYWORDS: [&str; 9] = ["and", "or", "in", "between", "then", "else", "satisfies", "instance", "return"];

fn is_letter(letter: char) -> bool {
    letter.is_alphanumeric() || "_?$".contains(letter) || (!letter.is_ascii() && !letter.is_whitespace())
}

fn word(text: &str) -> &str {
    &text[..text.find(|letter| !is_letter(letter)).unwrap_or(text.len())]
}

/// Whether the scanner finds this name without being told of it.
pub(super) fn is_plain_name(name: &str) -> bool {
    let opens_form = ["if ", "for ", "some ", "every "].iter().any(|word| name.starts_with(word));
    !opens_form && name.split(' ').all(|part| !part.is_empty() && word(part) == part && !KEYWORDS.contains(&part))
}

/// How much of the text spells the name, with any white space between its words.
fn spelled(text: &str, name: &str) -> Option<usize> {
    let mut rest = text;
    for part in name.split_whitespace() {
        rest = rest.trim_start().strip_prefix(part)?;
    }
    let goes_on = name.ends_with(is_letter) && rest.starts_with(is_letter);
    (!goes_on).then_some(text.len() - rest.len())
}

impl<'a> Parser<'a> {
    /// Moves past white space and comments.
    pub(super) fn peek(&mut self) -> &'a str {
        loop {
            self.rest = self.rest.trim_start();
            if self.rest.starts_with("//") {
                self.rest = self.rest.split_once('\n').map_or("", |(_, after)| after);
            } else if let Some((_, after)) = self.rest.strip_prefix("/*").and_then(|rest| rest.split_once("*/")) {
                self.rest = after;
            } else {
                return self.rest;
            }
        }
    }

    pub(super) fn sees(&mut self, phrase: &str) -> bool {
        spelled(self.peek(), phrase).is_some()
    }

    pub(super) fn eat(&mut self, phrase: &str) -> bool {
        let length = spelled(self.peek(), phrase);
        self.rest = &self.rest[length.unwrap_or(0)..];
        length.is_some()
    }

    pub(super) fn expect(&mut self, phrase: &str) -> Parsed<()> {
        if self.eat(phrase) { Ok(()) } else { Err(self.unexpected()) }
    }

    pub(super) fn error(&self, message: impl Into<String>) -> SyntaxError {
        SyntaxError { offset: self.length - self.rest.len(), message: message.into() }
    }

    pub(super) fn unexpected(&mut self) -> SyntaxError {
        match self.peek().chars().take(24).collect::<String>().trim_end() {
            "" => self.error("it ends too soon"),
            next => self.error(format!("it is not understood at `{}`", printable(next))),
        }
    }

    /// Whether no value can begin here.
    pub(super) fn is_at_end_of_value(&mut self) -> bool {
        let rest = self.peek();
        rest.is_empty() || rest.starts_with([')', ',', ']', '}']) || KEYWORDS.contains(&word(rest))
    }

    /// The longest known name that is spelled here, with its length.
    pub(super) fn known_name(&mut self) -> Option<(usize, &str)> {
        let rest = self.peek();
        let own = self.dialect.odd_names.iter().chain(&self.odd_names).map(|name| &**name);
        let names = own.chain(functions::ODD_NAMES);
        names.filter_map(|name| Some((spelled(rest, name)?, name))).max_by_key(|(length, _)| *length)
    }

    /// Words up to a keyword, or a known name if that is longer.
    pub(super) fn name(&mut self) -> Parsed<Name> {
        let start = self.peek();
        if let Some(quoted) = start.strip_prefix('`') {
            let (name, after) =
                quoted.split_once('`').ok_or_else(|| self.error("a name lacks its closing backtick"))?;
            self.rest = after;
            return Ok(name.into());
        }
        let (mut words, mut after) = (Vec::new(), start);
        loop {
            let next = word(after.trim_start());
            if next.is_empty() || (KEYWORDS.contains(&next) && !words.is_empty()) {
                break;
            }
            words.push(next);
            after = &after.trim_start()[next.len()..];
        }
        let (length, name) = match self.known_name() {
            Some((length, name)) if length >= start.len() - after.len() => (length, Name::from(name)),
            _ => (start.len() - after.len(), words.join(" ").into()),
        };
        if length == 0 {
            return Err(self.unexpected());
        }
        self.rest = &start[length..];
        Ok(name)
    }

    /// The name before a colon, in a context or a call. Nothing else can stand there, so it may hold symbols.
    pub(super) fn key(&mut self) -> Option<Name> {
        let rest = self.peek();
        let (name, after) = rest.split_at(rest.find(|it: char| !is_letter(it) && !" \t\n./-+*'".contains(it))?);
        if !name.starts_with(is_letter) {
            return None;
        }
        self.rest = after.strip_prefix(':')?;
        Some(name.split_whitespace().collect::<Vec<_>>().join(" ").into())
    }

    pub(super) fn number(&mut self) -> Parsed<Option<Datum>> {
        let text = self.peek();
        let digits = |from: usize| text[from..].bytes().take_while(u8::is_ascii_digit).count();
        let part = |from: usize, marks: &[&str]| {
            let mark = marks.iter().find(|mark| text[from..].starts_with(**mark) && digits(from + mark.len()) > 0);
            mark.map_or(from, |mark| from + mark.len() + digits(from + mark.len()))
        };
        let length = match part(digits(0), &["."]) {
            0 => return Ok(None),
            length => part(length, &["e", "E", "e+", "E+", "e-", "E-"]),
        };
        let written = text[..length].trim_start_matches('0');
        let zero = if written.starts_with(|letter: char| letter.is_ascii_digit()) { "" } else { "0" };
        let number = parse_number(&format!("{zero}{written}")).ok_or_else(|| self.error("this is not a number"))?;
        let number = number.map_err(|error| self.error(error.to_string()))?;
        self.rest = &text[length..];
        Ok(Some((&number).into()))
    }

    /// Single quotes are not FEEL's, but Camunda 7 and Flowable tables have them.
    pub(super) fn string(&mut self) -> Parsed<Option<String>> {
        let mut letters = self.peek().chars();
        let Some(quote @ ('"' | '\'')) = letters.next() else { return Ok(None) };
        // In UTF-16, since `\u` writes a character beyond it as two halves.
        let mut units: Vec<u16> = Vec::new();
        let bad_escape = || self.error("a `\\u` in text names no character");
        while let Some(letter) = letters.next() {
            if letter == quote {
                let text = String::from_utf16(&units).map_err(|_| bad_escape())?;
                self.rest = letters.as_str();
                return Ok(Some(text));
            }
            let meant = match if letter == '\\' { letters.next() } else { None } {
                None => letter,
                Some(escaped @ ('\\' | '"' | '\'')) => escaped,
                Some('n') => '\n',
                Some('r') => '\r',
                Some('t') => '\t',
                Some('u') => {
                    let digits: String = letters.by_ref().take(4).collect();
                    units.push(u16::from_str_radix(&digits, 16).map_err(|_| bad_escape())?);
                    continue;
                }
                Some('U') => {
                    let digits: String = letters.by_ref().take(6).collect();
                    u32::from_str_radix(&digits, 16).ok().and_then(char::from_u32).ok_or_else(bad_escape)?
                }
                // Patterns are written with `\d` and `\s`.
                Some(other) => {
                    units.push(u16::from(b'\\'));
                    other
                }
            };
            units.extend_from_slice(meant.encode_utf16(&mut [0; 2]));
        }
        Err(self.error("text lacks its closing quote"))
    }
}

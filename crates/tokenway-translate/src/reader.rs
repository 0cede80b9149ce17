//! JUEL's tokens, read one by one, and the bounds on nesting and growth.

use tokenway_script::printable;

use super::term::Term;

const DEEPEST: usize = 24;
/// Some operands are written twice, so code could double with each level.
const LONGEST_CODE: usize = 60_000;
const PAIRS: [&str; 10] = ["==", "!=", "<=", ">=", "&&", "||", "..", "**", "+=", "->"];

#[derive(Clone, PartialEq)]
pub enum Token<'a> {
    Word(&'a str),
    Number(&'a str),
    Text(String),
    Symbol(&'a str),
    End,
}

#[derive(Clone)]
pub struct Reader<'a> {
    pub rest: &'a str,
    depth: usize,
}

impl<'a> Reader<'a> {
    pub fn new(text: &'a str) -> Reader<'a> {
        Reader { rest: text, depth: 0 }
    }

    pub fn take(&mut self) -> Result<Token<'a>, String> {
        self.rest = self.rest.trim_start();
        let rest = self.rest;
        let Some(first) = rest.chars().next() else { return Ok(Token::End) };
        let is_letter = |letter: char| letter.is_alphanumeric() || letter == '_' || letter == '$';
        let (token, length) = match (first, number_length(rest)) {
            (_, length @ 1..) => (Token::Number(&rest[..length]), length),
            ('"' | '\'', _) => return self.text(first).map(Token::Text),
            _ if is_letter(first) => {
                let length = rest.find(|letter| !is_letter(letter)).unwrap_or(rest.len());
                (Token::Word(&rest[..length]), length)
            }
            _ => {
                let length = if PAIRS.iter().any(|pair| rest.starts_with(pair)) { 2 } else { first.len_utf8() };
                (Token::Symbol(&rest[..length]), length)
            }
        };
        self.rest = &rest[length..];
        Ok(token)
    }

    fn text(&mut self, quote: char) -> Result<String, String> {
        let (mut letters, mut text) = (self.rest[1..].chars(), String::new());
        while let Some(letter) = letters.next() {
            if letter == quote {
                self.rest = letters.as_str();
                return Ok(text);
            }
            text.push(match (letter == '\\').then(|| letters.next()) {
                None => letter,
                Some(Some(escaped @ ('\\' | '"' | '\''))) => escaped,
                Some(_) => return Err("text has an unknown escape after `\\`".into()),
            });
        }
        Err("text lacks its closing quote".into())
    }

    /// Takes these words or symbols, parted by spaces, if all of them come next.
    pub fn eat(&mut self, phrase: &str) -> bool {
        let mut ahead = self.clone();
        let is_next = |part| matches!(ahead.take(), Ok(Token::Word(found) | Token::Symbol(found)) if found == part);
        let found = phrase.split(' ').all(is_next);
        if found {
            *self = ahead;
        }
        found
    }

    pub fn eat_any<'p>(&mut self, phrases: &[&'p str]) -> Option<&'p str> {
        phrases.iter().copied().find(|phrase| self.eat(phrase))
    }

    pub fn expect(&mut self, phrase: &str) -> Result<(), String> {
        if self.eat(phrase) { Ok(()) } else { Err(self.unexpected()) }
    }

    pub fn name(&mut self) -> Result<&'a str, String> {
        let before = self.clone();
        match self.take()? {
            Token::Word(name) => Ok(name),
            _ => Err(before.unexpected()),
        }
    }

    pub fn unexpected(&self) -> String {
        let next: String = self.rest.trim().chars().take(24).collect();
        if next.is_empty() {
            "it ends too soon".into()
        } else {
            format!("it is not understood at `{}`", printable(&next))
        }
    }

    pub fn descend(&mut self) -> Result<(), String> {
        self.depth += 1;
        if self.depth > DEEPEST { Err("it is nested too deeply".into()) } else { Ok(()) }
    }

    pub fn ascend(&mut self, term: Term) -> Result<Term, String> {
        self.depth -= 1;
        bounded(term)
    }
}

pub fn bounded(term: Term) -> Result<Term, String> {
    let length = term.code.text.len().max(term.truth.as_ref().map_or(0, |truth| truth.text.len()));
    if length > LONGEST_CODE { Err("it would be too long in Rhai".into()) } else { Ok(term) }
}

/// Of the number at the start; 0 if there is none.
fn number_length(text: &str) -> usize {
    let digits = |from: usize| text[from..].bytes().take_while(u8::is_ascii_digit).count();
    let part = |from: usize, marks: &[&str]| {
        let mark = marks.iter().find(|mark| text[from..].starts_with(**mark) && digits(from + mark.len()) > 0);
        mark.map_or(from, |mark| from + mark.len() + digits(from + mark.len()))
    };
    match part(digits(0), &["."]) {
        0 => 0,
        length => part(length, &["e", "E", "e+", "E+", "e-", "E-"]),
    }
}

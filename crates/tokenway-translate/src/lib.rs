//! Internal to Tokenway: FEEL and the common part of JUEL, as Rhai that means the same.
//!
//! Both are forgiving about null where our Rhai is strict, so null is dealt with in the code that is written. Where
//! they would convert between kinds, that code fails rather than give another answer.

mod feel;
mod helpers;
mod juel;
mod reader;
mod term;
#[cfg(test)]
mod tests;

use tokenway_script::Code;

pub use self::helpers::{engine_function, helpers};
use self::term::Term;

const LONGEST_SOURCE: usize = 8_000;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Language {
    Juel,
    Feel,
}

/// May give Rhai code to stand for a variable.
type Rename<'a> = &'a dyn Fn(&str) -> Option<String>;

/// Rhai for a value, or why there is none. FEEL comes without its `=`, and JUEL with its `${}` and any text around.
pub fn expression(language: Language, text: &str, rename: Rename) -> Result<String, String> {
    compiling(read(language, text, rename)?.code.text)
}

/// The same where a boolean is needed.
pub fn condition(language: Language, text: &str, rename: Rename) -> Result<String, String> {
    let term = read(language, text.trim(), rename)?;
    compiling(match language {
        Language::Juel => juel::truth(&term).text,
        Language::Feel => feel::truth(&term).text,
    })
}

/// A Rhai string literal.
pub fn literal(text: &str) -> String {
    let escaped = text.chars().map(|letter| match letter {
        '"' | '\\' => format!("\\{letter}"),
        '\n' => "\\n".to_owned(),
        _ if letter.is_control() => format!("\\u{:04x}", u32::from(letter)),
        _ => letter.to_string(),
    });
    format!("\"{}\"", escaped.collect::<String>())
}

fn read(language: Language, text: &str, rename: Rename) -> Result<Term, String> {
    if text.len() > LONGEST_SOURCE {
        return Err(format!("it is longer than {LONGEST_SOURCE} bytes"));
    }
    match language {
        Language::Juel => juel::read(text, rename),
        Language::Feel => feel::read(text, rename),
    }
}

/// Rhai has limits of its own, such as on nesting.
fn compiling(code: String) -> Result<String, String> {
    let (_, problems) = Code::expression(&code, &helpers::ALL);
    problems.into_iter().next().map_or(Ok(code), |problem| Err(problem.message))
}

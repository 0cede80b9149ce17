//! Writes the calls of [`guards`] into a copy of the source. Nothing is removed and no line moves.
//!
//! Most guards are operators that bind more loosely than any other, so that they take in the whole expression that
//! follows, wherever it ends.

use rhai::{Position, Token};

use super::switch::kinds_of_cases;
use super::syntax::Syntax;
use crate::run::application;
use crate::run::guards;

/// A place that needs a guard.
pub(super) enum Site {
    /// An assignment's operator.
    Assignment(Position),
    /// The opening bracket of a list or map.
    Literal(Position),
    /// The name in a call that collects what a closure gives.
    Collecting(Position),
    /// The start of a closure that captures variables.
    Capture(Position),
    /// The start of a closure that must give a boolean.
    Predicate(Position),
    /// The name of a function that is passed on. Inside a closure, Rhai would take it for a variable.
    FunctionName(Position, usize),
    Switch(Position),
    /// The operator in `+ "2h"`.
    AddedPeriod(Position),
    /// A `-` that may be between texts.
    Subtraction(Position),
    /// Likewise a `-=`. It must come after the same operator's `Assignment`.
    SubtractingAssignment(Position),
    /// The name in a call of an application's function. It must come after any other site at the same place.
    ApplicationCall(Position),
    /// Likewise in a call of a built-in function that was added later.
    LaterCall(Position),
}

pub(super) fn guarded(source: &str, syntax: &Syntax, sites: &[Site]) -> String {
    let start = |token: usize| syntax.tokens.get(token).map_or(source.len(), |(_, offset)| *offset);
    let after_bracket = |token: usize| start(syntax.closers.get(token).copied().unwrap_or(token)) + 1;
    let operator = |name: &str| format!(" () {name} ");
    let mut insertions = Vec::new();
    for site in sites {
        insertions.push(match *site {
            Site::Assignment(at) => (after_token(syntax, at), operator(guards::STORE)),
            Site::Literal(at) => (after_bracket(syntax.token_at(at)), format!(".{}()", guards::STORED)),
            Site::Collecting(at) => (after_bracket(syntax.token_at(at) + 1), format!(".{}()", guards::STORED)),
            Site::Capture(at) => (syntax.offset(at), operator(guards::CAPTURE)),
            Site::Predicate(at) => (after_parameters(syntax, syntax.token_at(at)), operator(guards::CONDITION)),
            Site::FunctionName(at, _) => (syntax.offset(at), "Fn(\"".into()),
            Site::AddedPeriod(at) => (after_token(syntax, at), operator(guards::PERIOD)),
            Site::Subtraction(at) => (after_token(syntax, at), operator(guards::SUBTRAHEND)),
            Site::SubtractingAssignment(at) => (after_token(syntax, at), operator(guards::SUBTRAHEND_OF_ASSIGNMENT)),
            Site::ApplicationCall(at) => (syntax.offset(at), application::PREFIX.into()),
            Site::LaterCall(at) => (syntax.offset(at), guards::LATER_PREFIX.into()),
            Site::Switch(at) => {
                let cases = kinds_of_cases(syntax, syntax.token_at(at));
                (syntax.offset(at) + "switch".len(), format!(" {cases} {} ", guards::SWITCH))
            }
        });
        if let Site::FunctionName(at, length) = *site {
            insertions.push((syntax.offset(at) + length, "\")".into()));
        }
    }
    insertions.sort_by_key(|(offset, _)| *offset);
    let mut guarded = String::new();
    let mut copied = 0;
    for (offset, text) in insertions {
        guarded.extend([source.get(copied..offset).unwrap_or_default(), &text]);
        copied = offset;
    }
    guarded + source.get(copied..).unwrap_or_default()
}

fn after_token(syntax: &Syntax, at: Position) -> usize {
    let (token, start) = &syntax.tokens[syntax.token_at(at)];
    start + token.to_string().len()
}

fn after_parameters(syntax: &Syntax, closure: usize) -> usize {
    let (first, start) = &syntax.tokens[closure];
    if *first == Token::Pipe
        && let Some((_, closing)) = syntax.tokens[closure + 1..].iter().find(|(token, _)| *token == Token::Pipe)
    {
        return closing + "|".len();
    }
    start + "||".len()
}

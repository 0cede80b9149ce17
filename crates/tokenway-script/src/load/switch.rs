//! The cases of a `switch`. Rhai's tree keeps only their hashes, so they are read from the tokens.

use rhai::Token;

use super::syntax::Syntax;
use crate::Value;
use crate::run::guards::case;

/// The indexes of the tokens from `first` on that lie in no deeper bracket.
fn level(syntax: &Syntax, first: usize) -> impl Iterator<Item = usize> {
    let is_inside = |index: &usize| {
        !matches!(
            syntax.tokens.get(*index),
            None | Some((Token::RightBrace | Token::RightParen | Token::RightBracket, _))
        )
    };
    std::iter::successors(Some(first).filter(is_inside), move |&index| {
        Some(syntax.closers[index] + 1).filter(is_inside)
    })
}

fn token(syntax: &Syntax, index: usize) -> &Token {
    syntax.tokens.get(index).map_or(&Token::EOF, |(token, _)| token)
}

/// The index of the first token of the arms.
fn arms(syntax: &Syntax, switch: usize) -> Option<usize> {
    let has_arms = |brace: usize| {
        *token(syntax, brace + 1) == Token::RightBrace
            || level(syntax, brace + 1).any(|index| *token(syntax, index) == Token::DoubleArrow)
    };
    let brace =
        level(syntax, switch + 1).find(|&index| *token(syntax, index) == Token::LeftBrace && has_arms(index))?;
    Some(brace + 1)
}

pub(super) fn kinds_of_cases(syntax: &Syntax, switch: usize) -> i64 {
    let Some(first) = arms(syntax, switch) else { return 0 };
    let token = |index: usize| token(syntax, index);
    let is_case = |&index: &usize| {
        use Token::*;
        matches!(token(index - 1), LeftBrace | RightBrace | Comma | Pipe | Minus)
            && matches!(token(index + 1), DoubleArrow | Pipe | If | ExclusiveRange | InclusiveRange)
    };
    level(syntax, first).filter(is_case).fold(0, |kinds, index| match token(index) {
        Token::IntegerConstant(_) => kinds | case::INTEGER,
        Token::DecimalConstant(_) => kinds | case::DECIMAL,
        Token::StringConstant(_) => kinds | case::TEXT,
        Token::CharConstant(_) => kinds | case::CHARACTER,
        Token::True | Token::False => kinds | case::BOOLEAN,
        _ => kinds,
    })
}

/// The cases of each arm; none for `_`. `None` unless all are integers or texts, without ranges or conditions.
pub(super) fn written_cases(syntax: &Syntax, switch: usize) -> Option<Vec<Vec<Value>>> {
    let arrows = level(syntax, arms(syntax, switch)?).filter(|&index| *token(syntax, index) == Token::DoubleArrow);
    arrows.map(|arrow| cases_before(syntax, arrow)).collect()
}

fn cases_before(syntax: &Syntax, mut end: usize) -> Option<Vec<Value>> {
    let mut cases = Vec::new();
    loop {
        match token(syntax, end - 1) {
            Token::IntegerConstant(integer) => cases.push(Value::Integer(*integer)),
            Token::StringConstant(text) => cases.push(text.as_str().into()),
            Token::Underscore => {}
            _ => return None,
        }
        end -= 2;
        match token(syntax, end) {
            Token::Pipe => {}
            Token::Comma | Token::LeftBrace | Token::RightBrace => return Some(cases),
            _ => return None,
        }
    }
}

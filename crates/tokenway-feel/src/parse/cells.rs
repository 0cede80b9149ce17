//! Unary tests, and the words that a YAML table leaves without quotes.

use super::{Dialect, Parsed, Parser};
use crate::unary::SUBJECT;
use crate::{Comparison, Datum, Expr, FreeNames, Test, Tests};

impl Dialect {
    /// Whether this is plain words, such as `first class` or `semi-annual`, that mean nothing as FEEL.
    pub(super) fn is_bare_text(&self, text: &str) -> bool {
        let Some(names) = &self.only_names else { return false };
        let text = text.trim();
        let has_syntax = text.contains(['*', '+', '(', ')', '[', ']', '{', '}', '<', '>', '=', '"', '`'])
            || text.starts_with(['-', '?', '\''])
            || [" - ", " / ", " then ", ".."].iter().any(|part| text.contains(part));
        // FEEL would read `007` as 7, and `10-20` as -10.
        let is_code = text.bytes().all(|byte| byte.is_ascii_digit() || byte == b'-')
            && (text.contains('-') || (text.starts_with('0') && text != "0"))
            && crate::temporal::read_date(text).is_none();
        if text.is_empty() || has_syntax {
            return false;
        }
        match self.whole(text, Parser::expression) {
            _ if is_code => true,
            Ok(expression) => {
                let found = FreeNames::of(&expression).names;
                !found.is_empty() && found.iter().all(|(name, _)| !names.contains(name))
            }
            Err(_) => text.contains(char::is_alphabetic) && text.parse::<f64>().is_err() || text.contains([':', '%']),
        }
    }
}

/// As in `> 1,000`, which FEEL reads as "over 1, or 0".
fn splits_number(test: &str, after: &str) -> bool {
    let is_digit = |letter: char| letter.is_ascii_digit();
    test.ends_with(is_digit) && after.strip_prefix(',').is_some_and(|next| next.starts_with(is_digit))
}

/// Gives a test of constants the form that can be compared with others.
fn classified(expression: Expr) -> Test {
    if FreeNames::of(&expression).has(SUBJECT) {
        return Test::Condition(expression);
    }
    let constants = match &expression {
        Expr::Constant(value) => Some(vec![(Comparison::Equal, value.clone())]),
        Expr::Range(bounds) => {
            let constant = |(comparison, end): &(Comparison, Expr)| Some((*comparison, end.constant()?.clone()));
            bounds.iter().map(constant).collect()
        }
        _ => None,
    };
    constants.map_or(Test::Value(expression), Test::Bounds)
}

impl Parser<'_> {
    pub(super) fn cell(&mut self) -> Parsed<Tests> {
        if ["", "-"].contains(&self.peek().trim_end()) {
            self.rest = "";
            return Ok(Tests::Any);
        }
        let start = self.rest;
        if self.eat("not (")
            && let Ok(tests) = self.cell_tests()
            && self.eat(")")
            && self.peek().is_empty()
        {
            return Ok(Tests::NoneOf(tests));
        }
        self.rest = start;
        self.cell_tests().map(Tests::OneOf)
    }

    fn cell_tests(&mut self) -> Parsed<Vec<Test>> {
        let mut tests = Vec::new();
        while tests.is_empty() || self.eat(",") {
            let rest = self.peek();
            let (words, after) = rest.split_at(rest.find([',', ')']).unwrap_or(rest.len()));
            if self.dialect.is_bare_text(words) {
                tests.push(Test::Bounds(vec![(Comparison::Equal, Datum::from(words.trim()))]));
                self.rest = after;
                continue;
            }
            // Flowable writes `== 5`.
            if rest.starts_with("==") {
                self.rest = &rest[1..];
            }
            let expression = self.expression()?;
            let (test, after) = rest.split_at(rest.len() - self.peek().len());
            if self.dialect.only_names.is_some() && expression.constant().is_none() && splits_number(test, after) {
                return Err(
                    self.error("a comma separates tests, so write a number as 1000 or 2.5, or put a space after it")
                );
            }
            match expression {
                // `> 1 and < 5`, which would otherwise be null for every input.
                Expr::And(parts) | Expr::Or(parts) if parts.iter().any(|part| matches!(part, Expr::Range(_))) => {
                    return Err(
                        self.error("tests cannot be joined so; write `(1..5)`, `< 1, > 5` or `? > 1 and ? < 5`")
                    );
                }
                expression => tests.push(classified(expression)),
            }
        }
        Ok(tests)
    }

    /// What follows `in`: one test, or several in round brackets.
    pub(super) fn membership(&mut self) -> Parsed<Vec<Test>> {
        if !self.eat("(") {
            return Ok(vec![classified(self.sum()?)]);
        }
        let first = self.expression()?;
        if self.eat("..") {
            return Ok(vec![classified(self.range_from(Comparison::Greater, first)?)]);
        }
        let mut tests = vec![classified(first)];
        while self.eat(",") {
            tests.push(classified(self.expression()?));
        }
        self.expect(")").map(|()| tests)
    }
}

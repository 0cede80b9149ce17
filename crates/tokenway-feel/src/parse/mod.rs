//! From text to [`Expr`] and [`Tests`]. This file has the operators, from the loosest to the tightest.

mod cells;
mod primary;
mod scan;

use std::collections::HashMap;

use tokenway_script::Name;

use crate::operators::negate;
use crate::{Comparison, Datum, Expr, Operator, Test, Tests, Type};

const LONGEST_SOURCE: usize = 64_000;
/// Of brackets, and so of the parser's own recursion.
const DEEPEST: usize = 32;
/// Each operator of a chain makes the tree one deeper.
const TALLEST: usize = 150;

#[derive(Debug, Clone, PartialEq, Eq)]
pub struct SyntaxError {
    /// Bytes into the text.
    pub offset: usize,
    pub message: String,
}

type Parsed<T> = Result<T, SyntaxError>;

/// What the parser must know of the file around an expression.
#[derive(Debug, Clone, Default)]
pub struct Dialect {
    /// Names with symbols or keywords in them, such as `Pre-bureau risk` and `Terms and conditions`.
    odd_names: Vec<Name>,
    pub types: HashMap<String, Type>,
    /// Another name for `?` in a cell.
    pub subject: Option<Name>,
    /// For YAML: the only names. Other words that stand alone are text, and `2026-01-05` is a date.
    pub only_names: Option<Vec<Name>>,
}

impl Dialect {
    pub fn declare(&mut self, name: &str) {
        if !scan::is_plain_name(name) && !name.trim().is_empty() && !self.odd_names.iter().any(|it| **it == *name) {
            self.odd_names.push(name.into());
        }
    }

    pub fn odd_name_count(&self) -> usize {
        self.odd_names.len()
    }

    pub fn expression(&self, text: &str) -> Parsed<Expr> {
        if self.is_bare_text(text) {
            return Ok(Expr::Constant(text.trim().into()));
        }
        self.whole(text, Parser::expression)
    }

    pub fn tests(&self, text: &str) -> Parsed<Tests> {
        self.whole(text, Parser::cell)
    }

    fn whole<'a, T>(&'a self, text: &'a str, parse: fn(&mut Parser<'a>) -> Parsed<T>) -> Parsed<T> {
        let mut parser =
            Parser { dialect: self, length: text.len(), rest: text, odd_names: Vec::new(), depth: 0, height: 0 };
        if text.len() > LONGEST_SOURCE {
            return Err(parser.error(format!("it is longer than {LONGEST_SOURCE} bytes")));
        }
        let parsed = parse(&mut parser)?;
        if parser.peek().is_empty() { Ok(parsed) } else { Err(parser.unexpected()) }
    }
}

struct Parser<'a> {
    dialect: &'a Dialect,
    length: usize,
    rest: &'a str,
    /// Those that the expression itself declares.
    odd_names: Vec<Name>,
    depth: usize,
    /// Of the tree that was parsed last.
    height: usize,
}

impl Parser<'_> {
    fn nested<T>(&mut self, parse: impl FnOnce(&mut Self) -> Parsed<T>) -> Parsed<T> {
        if self.depth >= DEEPEST {
            return Err(self.error("it is nested too deeply"));
        }
        let beside = std::mem::take(&mut self.height);
        self.depth += 1;
        let parsed = parse(self);
        self.depth -= 1;
        self.height = self.height.max(beside);
        parsed
    }

    /// Counts one more operator above all that has been parsed at this level.
    fn grow(&mut self) -> Parsed<()> {
        self.height += 1;
        if self.height > TALLEST { Err(self.error("it is nested too deeply")) } else { Ok(()) }
    }

    fn expression(&mut self) -> Parsed<Expr> {
        self.nested(|parser| parser.junction("or", Expr::Or, |it| it.junction("and", Expr::And, Self::comparison)))
    }

    fn junction(
        &mut self,
        word: &str,
        join: fn(Vec<Expr>) -> Expr,
        part: fn(&mut Self) -> Parsed<Expr>,
    ) -> Parsed<Expr> {
        let (mut parts, mut tallest) = (Vec::new(), self.height);
        while parts.is_empty() || self.eat(word) {
            self.height = 0;
            parts.push(part(self)?);
            tallest = tallest.max(self.height);
        }
        self.height = tallest;
        Ok(if parts.len() == 1 { parts.remove(0) } else { join(parts) })
    }

    fn comparator(&mut self) -> Option<Comparison> {
        use Comparison::*;
        [NotEqual, AtMost, AtLeast, Less, Greater, Equal].into_iter().find(|it| self.eat(it.symbol()))
    }

    fn comparison(&mut self) -> Parsed<Expr> {
        let mut left = self.sum()?;
        loop {
            left = if let Some(comparison) = self.comparator() {
                Expr::Compare(left.into(), comparison, self.sum()?.into())
            } else if self.eat("between") {
                let low = (Comparison::AtLeast, self.sum()?);
                self.expect("and")?;
                Expr::In(left.into(), vec![Test::Value(Expr::Range(vec![low, (Comparison::AtMost, self.sum()?)]))])
            } else if self.eat("in") {
                Expr::In(left.into(), self.nested(Self::membership)?)
            } else if self.eat("instance of") {
                Expr::InstanceOf(left.into(), self.type_name()?)
            } else {
                return Ok(left);
            };
            self.grow()?;
        }
    }

    fn chain(&mut self, operators: &[(&str, Operator)], part: fn(&mut Self) -> Parsed<Expr>) -> Parsed<Expr> {
        let mut left = part(self)?;
        while let Some((_, operator)) = operators.iter().find(|(symbol, _)| self.eat(symbol)) {
            left = Expr::Arithmetic(left.into(), *operator, part(self)?.into());
            self.grow()?;
        }
        Ok(left)
    }

    fn sum(&mut self) -> Parsed<Expr> {
        self.chain(&[("+", Operator::Add), ("-", Operator::Subtract)], Self::product)
    }

    fn product(&mut self) -> Parsed<Expr> {
        self.chain(&[("*", Operator::Multiply), ("/", Operator::Divide)], Self::power)
    }

    /// In FEEL a sign binds tighter than this, and it groups to the left.
    fn power(&mut self) -> Parsed<Expr> {
        self.chain(&[("**", Operator::Power)], Self::signed)
    }

    fn signed(&mut self) -> Parsed<Expr> {
        if !self.eat("-") {
            return self.path();
        }
        Ok(match self.nested(Self::signed)? {
            Expr::Constant(number @ Datum::Number(_)) => Expr::Constant(negate(&number)),
            other => Expr::Negate(other.into()),
        })
    }

    fn path(&mut self) -> Parsed<Expr> {
        let mut value = self.primary()?;
        loop {
            value = if !self.sees("..") && self.eat(".") {
                Expr::Path(value.into(), self.name()?)
            } else if self.eat("(") {
                self.call(value)?
            } else if self.opens_filter() {
                let condition = self.expression()?;
                self.expect("]")?;
                Expr::Filter(value.into(), condition.into())
            } else {
                return Ok(value);
            };
            self.grow()?;
        }
    }

    /// Takes a `[`, unless it closes a range as in `[1..5[`.
    fn opens_filter(&mut self) -> bool {
        let before = self.rest;
        if self.eat("[") && !self.is_at_end_of_value() {
            return true;
        }
        self.rest = before;
        false
    }
}

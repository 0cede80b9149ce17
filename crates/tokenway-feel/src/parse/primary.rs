//! What operators work on: literals, names, brackets, and the forms that begin with a keyword.

use std::sync::Arc;

use tokenway_script::Name;

use super::{Parsed, Parser, scan};
use crate::unary::SUBJECT;
use crate::{Arguments, Comparison, Datum, Expr, Iteration, Lambda, Quantifier, Type, functions, temporal};

const DATE_LENGTH: usize = "2026-01-05".len();

impl Parser<'_> {
    pub(super) fn primary(&mut self) -> Parsed<Expr> {
        if let Some(constant) = self.literal()? {
            return Ok(Expr::Constant(constant));
        }
        if let Some(comparison) = self.comparator() {
            return Ok(Expr::Range(vec![(comparison, self.nested(Self::sum)?)]));
        }
        if self.eat("(") {
            let inner = self.expression()?;
            if self.eat("..") {
                return self.range_from(Comparison::Greater, inner);
            }
            return self.expect(")").map(|()| inner);
        }
        if self.eat("]") {
            let low = self.expression()?;
            self.expect("..")?;
            return self.range_from(Comparison::Greater, low);
        }
        if self.eat("[") {
            return self.list_or_range();
        }
        if self.eat("{") {
            return self.context();
        }
        if self.known_name().is_none()
            && let Some(expression) = self.keyword_form()?
        {
            return Ok(expression);
        }
        let name = self.name()?;
        Ok(match &*name {
            "true" | "false" => Expr::Constant(Datum::Bool(&*name == "true")),
            "null" => Expr::Constant(Datum::Null),
            _ if self.dialect.subject.as_ref() == Some(&name) => Expr::Name(SUBJECT.into()),
            _ => Expr::Name(name),
        })
    }

    fn literal(&mut self) -> Parsed<Option<Datum>> {
        if self.dialect.only_names.is_some()
            && let Some((date, after)) = self.peek().split_at_checked(DATE_LENGTH)
            && date
                .bytes()
                .enumerate()
                .all(|(at, byte)| if at == 4 || at == 7 { byte == b'-' } else { byte.is_ascii_digit() })
        {
            let date = temporal::read_date(date).ok_or_else(|| self.error("there is no such date"))?;
            self.rest = after;
            return Ok(Some(Datum::Date(date)));
        }
        if self.eat("@") {
            let text = self.string()?.ok_or_else(|| self.unexpected())?;
            let value = temporal::read_any(&text).ok_or_else(|| self.error("this is no date, time or duration"))?;
            return Ok(Some(value));
        }
        match self.string()? {
            Some(text) => Ok(Some(text.into())),
            None => self.number(),
        }
    }

    fn keyword_form(&mut self) -> Parsed<Option<Expr>> {
        if self.eat("if") {
            let test = self.expression()?;
            self.expect("then")?;
            let then = self.expression()?;
            self.expect("else")?;
            return Ok(Some(Expr::If([test, then, self.expression()?].into())));
        }
        if self.eat("function (") {
            return self.function().map(Some);
        }
        let words = [("for", Quantifier::For), ("some", Quantifier::Some), ("every", Quantifier::Every)];
        let Some((_, quantifier)) = words.into_iter().find(|(word, _)| self.eat(word)) else { return Ok(None) };
        let mut iterations = Vec::new();
        while iterations.is_empty() || self.eat(",") {
            let name = self.name()?;
            self.expect("in")?;
            let over = self.expression()?;
            let last = if self.eat("..") { Some(self.expression()?) } else { None };
            iterations.push(Iteration { name, over, last });
        }
        self.expect(if quantifier == Quantifier::For { "return" } else { "satisfies" })?;
        Ok(Some(Expr::Loop(quantifier, iterations, self.expression()?.into())))
    }

    /// After the `..` of a range.
    pub(super) fn range_from(&mut self, from: Comparison, low: Expr) -> Parsed<Expr> {
        let high = self.nested(Self::sum)?;
        let to = if self.eat("]") {
            Comparison::AtMost
        } else if self.eat(")") || self.eat("[") {
            Comparison::Less
        } else {
            return Err(self.unexpected());
        };
        Ok(Expr::Range(vec![(from, low), (to, high)]))
    }

    fn list_or_range(&mut self) -> Parsed<Expr> {
        let mut items = Vec::new();
        while !self.eat("]") {
            if !items.is_empty() {
                self.expect(",")?;
            }
            let item = self.expression()?;
            if items.is_empty() && self.eat("..") {
                return self.range_from(Comparison::AtLeast, item);
            }
            items.push(item);
        }
        Ok(Expr::List(items))
    }

    fn context(&mut self) -> Parsed<Expr> {
        let mut entries = Vec::new();
        while !self.eat("}") {
            if !entries.is_empty() {
                self.expect(",")?;
            }
            let key = match self.key() {
                Some(key) => key,
                None => {
                    let key = self.string()?.map_or_else(|| self.name(), |text| Ok(text.into()))?;
                    self.expect(":").map(|()| key)?
                }
            };
            if !scan::is_plain_name(&key) && key.starts_with(char::is_alphabetic) {
                self.odd_names.push(key.clone());
            }
            entries.push((key, self.expression()?));
        }
        Ok(Expr::Context(entries))
    }

    fn function(&mut self) -> Parsed<Expr> {
        let mut parameters = Vec::new();
        while !self.eat(")") {
            if !parameters.is_empty() {
                self.expect(",")?;
            }
            parameters.push((self.name()?, if self.eat(":") { self.type_name()? } else { Type::Any }));
        }
        if self.sees("external") {
            return Err(self.error("an external function cannot be run"));
        }
        Ok(Expr::Function(Arc::new(Lambda { parameters, body: self.expression()? })))
    }

    /// After the opening bracket.
    pub(super) fn call(&mut self, function: Expr) -> Parsed<Expr> {
        let mut arguments = Arguments::default();
        while !self.eat(")") {
            if !arguments.values.is_empty() {
                self.expect(",")?;
            }
            arguments.names.extend(self.key());
            arguments.values.push(self.expression()?);
            if !arguments.names.is_empty() && arguments.names.len() != arguments.values.len() {
                return Err(self.error("name all of a call's arguments, or none"));
            }
        }
        if let (Expr::Name(name), [Expr::Constant(text @ Datum::Text(_))]) = (&function, &*arguments.values)
            && arguments.names.is_empty()
            && let Some(constant) = functions::construct(name, std::slice::from_ref(text))
        {
            return Ok(Expr::Constant(constant));
        }
        Ok(Expr::Call(function.into(), arguments))
    }

    pub(super) fn type_name(&mut self) -> Parsed<Type> {
        if self.eat("list <") {
            let of = self.nested(Self::type_name)?;
            return self.expect(">").map(|()| Type::List(of.into()));
        }
        if self.eat("context <") {
            let mut fields: Vec<(Name, Type)> = Vec::new();
            while fields.is_empty() || self.eat(",") {
                fields.push((self.key().ok_or_else(|| self.unexpected())?, self.nested(Self::type_name)?));
            }
            return self.expect(">").map(|()| Type::Context(fields.into()));
        }
        let name = self.name()?;
        let known = self.dialect.types.get(&*name).cloned().or_else(|| Type::named(&name));
        match known.ok_or_else(|| self.error(format!("there is no type `{name}`")))? {
            // `instance of` does not look at allowed values.
            Type::Restricted(base, _) => Ok(Type::clone(&base)),
            known => Ok(known),
        }
    }
}

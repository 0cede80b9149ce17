//! Pieces of Rhai, with what is known of their values, so that brackets and tests for null are written only if needed.

use tokenway_script::{is_variable_name, parse_number};

use super::helpers::is_helper;
use super::{Rename, literal};

/// How tightly code holds together.
#[derive(Clone, Copy, PartialEq, PartialOrd)]
pub enum Level {
    Loose,
    Or,
    And,
    Comparison,
    Sum,
    Product,
    Prefix,
    Atom,
}

#[derive(Clone)]
pub struct Rhai {
    pub text: String,
    level: Level,
}

impl Rhai {
    pub fn new(level: Level, text: impl Into<String>) -> Rhai {
        Rhai { text: text.into(), level }
    }

    pub fn call(function: &str, arguments: &[&Rhai]) -> Rhai {
        Rhai::new(Level::Atom, format!("{function}({})", listed(arguments.iter().copied())))
    }

    pub fn list<'a>(items: impl IntoIterator<Item = &'a Rhai>) -> Rhai {
        Rhai::new(Level::Atom, format!("[{}]", listed(items)))
    }

    pub fn choice(test: &Rhai, then: &Rhai, otherwise: &Rhai) -> Rhai {
        Rhai::new(Level::Loose, format!("if {} {{ {} }} else {{ {} }}", test.at(Level::Or), then.text, otherwise.text))
    }

    /// In brackets if it is looser than that.
    pub fn at(&self, level: Level) -> String {
        if self.level < level { format!("({})", self.text) } else { self.text.clone() }
    }

    pub fn prefix(&self, operator: &str) -> Rhai {
        Rhai::new(Level::Prefix, format!("{operator}{}", self.at(Level::Atom)))
    }

    pub fn infix(&self, operator: &str, right: &Rhai) -> Rhai {
        let (level, on_left, on_right) = match operator {
            "||" => (Level::Or, Level::Or, Level::Or),
            "&&" => (Level::And, Level::And, Level::And),
            "+" | "-" => (Level::Sum, Level::Sum, Level::Product),
            "*" | "%" => (Level::Product, Level::Product, Level::Prefix),
            _ => (Level::Comparison, Level::Sum, Level::Sum),
        };
        Rhai::new(level, format!("{} {operator} {}", self.at(on_left), right.at(on_right)))
    }

    /// A method call that gives null on null.
    pub fn method(&self, name: &str, arguments: &[&Rhai]) -> Rhai {
        Rhai::new(Level::Atom, format!("{}?.{}", self.at(Level::Atom), Rhai::call(name, arguments).text))
    }

    pub fn or_false(&self) -> Rhai {
        Rhai::new(Level::Loose, format!("{} ?? false", self.at(Level::Atom)))
    }
}

fn listed<'a>(items: impl IntoIterator<Item = &'a Rhai>) -> String {
    items.into_iter().map(|item| item.text.as_str()).collect::<Vec<_>>().join(", ")
}

/// What a value is sure to be. Only `Unknown` may be null.
#[derive(Clone, Copy, PartialEq)]
pub enum Kind {
    Boolean,
    Number,
    Text,
    Collection,
    Unknown,
}

#[derive(Clone)]
pub struct Term {
    pub code: Rhai,
    pub kind: Kind,
    /// For a test that may give null: plainer code that says only whether it gives true.
    pub truth: Option<Rhai>,
}

impl Term {
    pub fn new(kind: Kind, code: Rhai) -> Term {
        Term { code, kind, truth: None }
    }

    pub fn unknown(code: Rhai) -> Term {
        Term::new(Kind::Unknown, code)
    }

    pub fn test(code: Rhai, truth: Rhai) -> Term {
        Term { code, kind: Kind::Unknown, truth: Some(truth) }
    }

    pub fn null() -> Term {
        Term::unknown(Rhai::new(Level::Atom, "()"))
    }

    pub fn text(text: &str) -> Term {
        Term::new(Kind::Text, Rhai::new(Level::Atom, literal(text)))
    }

    pub fn number(written: &str) -> Result<Term, String> {
        let digits = written.trim_start_matches('0');
        let zero = if digits.starts_with(|letter: char| letter.is_ascii_digit()) { "" } else { "0" };
        let parsed = parse_number(&format!("{zero}{digits}")).ok_or_else(|| format!("`{written}` is not a number"))?;
        let value = parsed.map_err(|error| error.to_string())?;
        Ok(Term::new(Kind::Number, Rhai::new(Level::Atom, value.to_json())))
    }

    pub fn constant(word: &str) -> Option<Term> {
        match word {
            "true" | "false" => Some(Term::new(Kind::Boolean, Rhai::new(Level::Atom, word))),
            "null" => Some(Term::null()),
            _ => None,
        }
    }

    pub fn variable(name: &str, rename: Rename) -> Result<Term, String> {
        if let Some(code) = rename(name) {
            let level = if is_variable_name(&code).is_ok() { Level::Atom } else { Level::Loose };
            return Ok(Term::unknown(Rhai::new(level, code)));
        }
        is_variable_name(name).map_err(|error| error.to_string())?;
        if is_helper(name) {
            return Err(format!("the variable `{name}` has the name of a function that translated code uses"));
        }
        Ok(Term::unknown(Rhai::new(Level::Atom, name)))
    }

    pub fn list(items: &[Term]) -> Term {
        Term::new(Kind::Collection, Rhai::list(items.iter().map(|item| &item.code)))
    }

    pub fn choice(test: &Rhai, then: &Term, otherwise: &Term) -> Term {
        let kind = if then.kind == otherwise.kind { then.kind } else { Kind::Unknown };
        Term::new(kind, Rhai::choice(test, &then.code, &otherwise.code))
    }

    /// A comparison by Rhai's own rules.
    pub fn compared(&self, operator: &str, right: &Term) -> Term {
        Term::new(Kind::Boolean, self.code.infix(operator, &right.code))
    }

    /// `<`, `<=`, `>` or `>=`, and false if either side is null.
    pub fn ordered(&self, operator: &str, right: &Term) -> Rhai {
        let doubtful = [self, right].into_iter().filter(|side| side.kind == Kind::Unknown);
        if doubtful.clone().any(|side| is_variable_name(&side.code.text).is_err()) {
            return self.ordered_or_null(operator, right).or_false();
        }
        let guard = |rest: Rhai, side: &Term| side.compared("!=", &Term::null()).code.infix("&&", &rest);
        doubtful.rev().fold(self.code.infix(operator, &right.code), guard)
    }

    pub fn ordered_or_null(&self, operator: &str, right: &Term) -> Rhai {
        Rhai::call("compare_values", &[&self.code, &Term::text(operator).code, &right.code])
    }
}

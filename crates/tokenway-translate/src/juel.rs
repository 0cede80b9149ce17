//! JUEL, the language in `${}` and `#{}`. Null is false as a boolean and 0 as a number, and its members are null.

use super::reader::{Reader, Token, bounded};
use super::term::{Kind, Rhai, Term};
use super::{Language, Rename};

/// From the loosest to the tightest: each spelling, and Rhai's.
const OPERATORS: [&[(&str, &str)]; 6] = [
    &[("||", "||"), ("or", "||")],
    &[("&&", "&&"), ("and", "&&")],
    &[("==", "=="), ("eq", "=="), ("!=", "!="), ("ne", "!=")],
    &[("<", "<"), ("lt", "<"), ("<=", "<="), ("le", "<="), (">", ">"), ("gt", ">"), (">=", ">="), ("ge", ">=")],
    &[("+", "+"), ("-", "-")],
    &[("*", "*"), ("/", "/"), ("div", "/"), ("%", "%"), ("mod", "%")],
];

/// Names that the engine fills in. As variables they would be null.
const ENGINE_OBJECTS: [&str; 5] = ["execution", "task", "externalTask", "connector", "authenticatedUserId"];

/// One expression alone gives its value. With anything around it, the result is text.
pub fn read(text: &str, rename: Rename) -> Result<Term, String> {
    let (mut parts, mut plain, mut rest) = (Vec::new(), String::new(), text);
    let opens = |text: &str| text.starts_with("${") || text.starts_with("#{");
    while let Some(letter) = rest.chars().next() {
        if letter == '\\' && opens(&rest[1..]) {
            plain.push_str(&rest[1..3]);
            rest = &rest[3..];
        } else if opens(rest) {
            parts.extend((!plain.is_empty()).then(|| Term::text(&std::mem::take(&mut plain))));
            let mut parser = Parser { reader: Reader::new(Language::Juel, &rest[2..]), rename };
            parts.push(parser.expression()?);
            parser.reader.expect("}")?;
            rest = parser.reader.rest;
        } else {
            plain.push(letter);
            rest = &rest[letter.len_utf8()..];
        }
    }
    parts.extend((!plain.is_empty()).then(|| Term::text(&plain)));
    if parts.len() == 1 {
        return Ok(parts.remove(0));
    }
    let texts = parts.iter().map(|part| converted(part, Kind::Text, "as_text"));
    let joined = texts.reduce(|all, next| all.infix("+", &next));
    Ok(joined.map_or_else(|| Term::text(""), |code| Term::new(Kind::Text, code)))
}

pub fn truth(term: &Term) -> Rhai {
    if term.kind == Kind::Unknown { term.code.or_false() } else { term.code.clone() }
}

fn number(term: &Term) -> Rhai {
    converted(term, Kind::Number, "as_number")
}

fn converted(term: &Term, kind: Kind, helper: &str) -> Rhai {
    if term.kind == kind { term.code.clone() } else { Rhai::call(helper, &[&term.code]) }
}

struct Parser<'a> {
    reader: Reader<'a>,
    rename: Rename<'a>,
}

impl Parser<'_> {
    fn expression(&mut self) -> Result<Term, String> {
        self.reader.descend()?;
        let mut term = self.binary(0)?;
        if self.reader.eat("?") {
            let then = self.expression()?;
            self.reader.expect(":")?;
            term = Term::choice(&truth(&term), &then, &self.expression()?);
        }
        self.reader.ascend(term)
    }

    fn binary(&mut self, level: usize) -> Result<Term, String> {
        let Some(operators) = OPERATORS.get(level) else { return self.unary() };
        let mut left = self.binary(level + 1)?;
        while let Some((_, operator)) = operators.iter().find(|(spelling, _)| self.reader.eat(spelling)) {
            left = bounded(combined(&left, operator, &self.binary(level + 1)?))?;
        }
        Ok(left)
    }

    fn unary(&mut self) -> Result<Term, String> {
        let Some(operator) = self.reader.eat_any(&["!", "not", "-", "empty"]) else { return self.path() };
        self.reader.descend()?;
        let operand = self.unary()?;
        self.reader.ascend(match operator {
            "-" => Term::new(Kind::Number, number(&operand).prefix("-")),
            "empty" => Term::new(Kind::Boolean, Rhai::call("is_null_or_empty", &[&operand.code])),
            _ => Term::new(Kind::Boolean, truth(&operand).prefix("!")),
        })
    }

    fn path(&mut self) -> Result<Term, String> {
        let mut term = self.primary()?;
        while let Some(step) = self.reader.eat_any(&[".", "["]) {
            term = if step == "[" {
                let key = self.expression()?;
                self.reader.expect("]")?;
                Term::unknown(Rhai::call("item_at", &[&term.code, &key.code]))
            } else {
                let name = self.reader.name()?;
                if self.reader.eat("(") {
                    method(&term, name, &self.items(")")?)?
                } else {
                    Term::unknown(term.code.method("get", &[&Term::text(name).code]))
                }
            };
            term = bounded(term)?;
        }
        Ok(term)
    }

    fn primary(&mut self) -> Result<Term, String> {
        let before = self.reader.clone();
        match self.reader.take()? {
            Token::Number(written) => Term::number(written),
            Token::Text(text) => Ok(Term::text(&text)),
            Token::Symbol("(") => {
                let inner = self.expression()?;
                self.reader.expect(")").map(|()| inner)
            }
            Token::Symbol("[") => Ok(Term::list(&self.items("]")?)),
            Token::Word("execution") if self.reader.eat(". getVariable (") => self.named_variable(),
            Token::Word("execution") if self.reader.eat(". hasVariable (") => {
                Ok(self.named_variable()?.compared("!=", &Term::null()))
            }
            // Alone, `task` is as likely to be a variable.
            Token::Word(name) if ENGINE_OBJECTS.contains(&name) && (name != "task" || self.reader.eat(".")) => {
                Err(format!("it uses `{name}`, which belongs to another engine"))
            }
            Token::Word(name) if self.reader.eat("(") => Err(format!("the function `{name}` is not translated")),
            Token::Word(name) => Term::constant(name).map_or_else(|| Term::variable(name, self.rename), Ok),
            _ => Err(before.unexpected()),
        }
    }

    fn named_variable(&mut self) -> Result<Term, String> {
        match self.reader.take()? {
            Token::Text(name) if self.reader.eat(")") => Term::variable(&name, self.rename),
            _ => Err("the name of a variable is worked out while it runs".into()),
        }
    }

    fn items(&mut self, closing: &str) -> Result<Vec<Term>, String> {
        let mut items = Vec::new();
        while !self.reader.eat(closing) {
            if !items.is_empty() {
                self.reader.expect(",")?;
            }
            items.push(self.expression()?);
        }
        Ok(items)
    }
}

fn combined(left: &Term, operator: &str, right: &Term) -> Term {
    match operator {
        "||" | "&&" => Term::new(Kind::Boolean, truth(left).infix(operator, &truth(right))),
        "==" | "!=" => left.compared(operator, right),
        // Null is at most, and at least, null.
        "<=" | ">=" if left.kind == Kind::Unknown && right.kind == Kind::Unknown => {
            let same = left.compared("==", right).code;
            Term::new(Kind::Boolean, same.infix("||", &left.ordered(&operator[..1], right)))
        }
        "<" | "<=" | ">" | ">=" => Term::new(Kind::Boolean, left.ordered(operator, right)),
        "/" => Term::new(Kind::Number, Rhai::call("quotient_of", &[&number(left), &number(right)])),
        _ => Term::new(Kind::Number, number(left).infix(operator, &number(right))),
    }
}

fn method(subject: &Term, name: &str, arguments: &[Term]) -> Result<Term, String> {
    let code = &subject.code;
    Ok(Term::unknown(match (name, arguments) {
        ("size" | "length", []) => code.method("len", &[]),
        ("isEmpty", []) => code.method("is_empty", &[]),
        ("contains" | "containsKey", [part]) => code.method("contains", &[&part.code]),
        ("startsWith", [part]) => code.method("starts_with", &[&part.code]),
        ("endsWith", [part]) => code.method("ends_with", &[&part.code]),
        ("equals", [other]) if subject.kind != Kind::Unknown => return Ok(subject.compared("==", other)),
        ("equals", [other]) => {
            let is_null = subject.compared("==", &Term::null()).code;
            Rhai::choice(&is_null, &Term::null().code, &subject.compared("==", other).code)
        }
        _ => return Err(format!("the method `{name}` is not translated")),
    }))
}

//! FEEL. Null spreads through operators and functions, so a test is true, false or null, and only true counts.

use super::reader::{Reader, Token, bounded};
use super::term::{Kind, Level, Rhai, Term};
use super::{Language, Rename, literal};

const COMPARISONS: [&str; 6] = ["=", "!=", "<", "<=", ">", ">="];
/// The words that may follow a value.
const KEYWORDS: [&str; 8] = ["and", "or", "in", "between", "then", "else", "satisfies", "instance"];

pub fn read(text: &str, rename: Rename) -> Result<Term, String> {
    let mut parser = Parser { reader: Reader::new(Language::Feel, text), rename, locals: Vec::new() };
    let term = parser.expression()?;
    if parser.reader.rest.trim().is_empty() { Ok(term) } else { Err(parser.reader.unexpected()) }
}

pub fn truth(term: &Term) -> Rhai {
    match &term.truth {
        Some(truth) => truth.clone(),
        None if term.kind == Kind::Boolean => term.code.clone(),
        None => Rhai::call("is_true", &[&term.code]),
    }
}

/// A name that hides a variable.
enum Local {
    Item,
    ContextKey,
}

struct Parser<'a> {
    reader: Reader<'a>,
    rename: Rename<'a>,
    locals: Vec<(String, Local)>,
}

impl Parser<'_> {
    fn expression(&mut self) -> Result<Term, String> {
        self.reader.descend()?;
        let mut options = Vec::new();
        while options.is_empty() || self.reader.eat("or") {
            let mut needs = vec![self.comparison()?];
            while self.reader.eat("and") {
                needs.push(self.comparison()?);
            }
            options.push(joined("&&", needs));
        }
        self.reader.ascend(joined("||", options))
    }

    fn comparison(&mut self) -> Result<Term, String> {
        let left = self.sum()?;
        if let Some(operator) = self.reader.eat_any(&COMPARISONS) {
            Ok(compared(&left, operator, &self.sum()?))
        } else if self.reader.eat("between") {
            let low = compared(&left, ">=", &self.sum()?);
            self.reader.expect("and")?;
            Ok(joined("&&", vec![low, compared(&left, "<=", &self.sum()?)]))
        } else if self.reader.eat("in") {
            self.membership(&left)
        } else {
            Ok(left)
        }
    }

    /// What follows `in`: a range, a comparison, a value or list, or several of these in round brackets.
    fn membership(&mut self, subject: &Term) -> Result<Term, String> {
        self.reader.descend()?;
        let term = if let Some(operator) = self.reader.eat_any(&COMPARISONS) {
            compared(subject, operator, &self.sum()?)
        } else if let Some(opening) = self.range_opening() {
            let low = compared(subject, if opening == "[" { ">=" } else { ">" }, &self.sum()?);
            self.reader.expect("..")?;
            let high = self.sum()?;
            let closing = self.reader.eat_any(&["]", ")", "["]).ok_or_else(|| self.reader.unexpected())?;
            joined("&&", vec![low, compared(subject, if closing == "]" { "<=" } else { "<" }, &high)])
        } else if self.reader.eat("(") {
            let mut tests = self.membership(subject)?;
            while self.reader.eat(",") {
                tests = bounded(joined("||", vec![tests, self.membership(subject)?]))?;
            }
            self.reader.expect(")")?;
            tests
        } else {
            let allowed = self.sum()?;
            match allowed.kind {
                Kind::Collection if allowed.code.text.starts_with('[') => subject.compared("in", &allowed),
                Kind::Unknown if allowed.code.text != Term::null().code.text => {
                    Term::unknown(Rhai::call("is_among", &[&subject.code, &allowed.code]))
                }
                _ => subject.compared("==", &allowed),
            }
        };
        self.reader.ascend(term)
    }

    /// Takes a bracket if `..` follows its first item.
    fn range_opening(&mut self) -> Option<&'static str> {
        let (mut ahead, mut depth) = (self.reader.clone(), 0);
        ahead.eat_any(&["[", "(", "]"])?;
        loop {
            match ahead.take().ok()? {
                Token::Symbol("..") if depth == 0 => return self.reader.eat_any(&["[", "(", "]"]),
                Token::Symbol("," | ")" | "]") if depth == 0 => return None,
                Token::Symbol("..") | Token::End => return None,
                Token::Symbol("(" | "[") => depth += 1,
                Token::Symbol(")" | "]") => depth -= 1,
                _ => {}
            }
        }
    }

    fn sum(&mut self) -> Result<Term, String> {
        let mut left = self.product()?;
        while let Some(operator) = self.reader.eat_any(&["+", "-"]) {
            left = bounded(calculated(&left, operator, &self.product()?))?;
        }
        Ok(left)
    }

    fn product(&mut self) -> Result<Term, String> {
        let mut left = self.signed()?;
        while let Some(operator) = self.reader.eat_any(&["*", "/"]) {
            left = bounded(calculated(&left, operator, &self.signed()?))?;
        }
        Ok(left)
    }

    fn signed(&mut self) -> Result<Term, String> {
        let is_negative = self.reader.eat("-");
        let term = self.path()?;
        Ok(match (is_negative, term.kind) {
            (false, _) => term,
            (true, Kind::Number) => Term::new(Kind::Number, term.code.prefix("-")),
            (true, _) => calculated(&Term::number("0")?, "-", &term),
        })
    }

    fn path(&mut self) -> Result<Term, String> {
        let mut term = self.primary()?;
        loop {
            let code = if self.reader.eat(".") {
                Rhai::call("field_of", &[&term.code, &Term::text(self.reader.name()?).code])
            } else if !self.closes_range() && self.reader.eat("[") {
                let place = self.expression()?;
                self.reader.expect("]")?;
                if place.kind == Kind::Boolean || place.truth.is_some() {
                    return Err("filters of lists are not translated".into());
                }
                Rhai::call("nth_item", &[&term.code, &place.code])
            } else {
                return Ok(term);
            };
            term = bounded(Term::unknown(code))?;
        }
    }

    /// Whether a `[` comes next with no value after it, as in `[1..5[`.
    fn closes_range(&self) -> bool {
        let mut ahead = self.reader.clone();
        ahead.eat("[")
            && (ahead.eat_any(&KEYWORDS).is_some()
                || matches!(ahead.take(), Ok(Token::End | Token::Symbol(")" | "," | "]" | "}"))))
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
            Token::Symbol("{") => self.context(),
            Token::Symbol("@") => Err("dates, times and durations are not translated".into()),
            Token::Word("if") => {
                let test = truth(&self.expression()?);
                self.reader.expect("then")?;
                let then = self.expression()?;
                self.reader.expect("else")?;
                Ok(Term::choice(&test, &then, &self.expression()?))
            }
            Token::Word("for") => Err("`for` is not translated".into()),
            Token::Word(word @ ("some" | "every")) => self.quantified(word == "some"),
            Token::Word(word) => self.named(word),
            Token::Quoted(name) => self.variable(name),
            _ => Err(before.unexpected()),
        }
    }

    fn named(&mut self, first: &str) -> Result<Term, String> {
        let mut name = first.to_owned();
        while matches!(self.reader.clone().take(), Ok(Token::Word(word)) if !KEYWORDS.contains(&word)) {
            name.extend([" ", self.reader.name()?]);
        }
        if self.reader.eat("(") {
            function(&name, &self.items(")")?)
        } else if name != first {
            Err(format!("`{name}` is a name with spaces"))
        } else {
            Term::constant(first).map_or_else(|| self.variable(first), Ok)
        }
    }

    fn variable(&self, name: &str) -> Result<Term, String> {
        match self.locals.iter().rfind(|(local, _)| local == name) {
            Some((_, Local::Item)) => Term::variable(name, &|_| None),
            Some((_, Local::ContextKey)) => Err("an entry of a context reads an earlier entry".into()),
            None => Term::variable(name, self.rename),
        }
    }

    fn quantified(&mut self, is_some: bool) -> Result<Term, String> {
        let name = self.reader.name()?;
        let item = Term::variable(name, &|_| None)?.code.text;
        self.reader.expect("in")?;
        let list = only("only_list", &self.expression()?);
        self.reader.expect("satisfies")?;
        self.locals.push((name.to_owned(), Local::Item));
        let test = self.expression()?;
        self.locals.pop();
        let closure = |body: &Rhai| Rhai::new(Level::Loose, format!("|{item}| {}", body.at(Level::Or)));
        let (helper, method) = if is_some { ("any_holds", "some") } else { ("all_hold", "all") };
        let answers = list.method("map", &[&closure(&test.code)]);
        Ok(Term::test(Rhai::call(helper, &[&answers]), list.method(method, &[&closure(&truth(&test))]).or_false()))
    }

    fn context(&mut self) -> Result<Term, String> {
        let (outer, mut entries) = (self.locals.len(), Vec::new());
        while !self.reader.eat("}") {
            if !entries.is_empty() {
                self.reader.expect(",")?;
            }
            let before = self.reader.clone();
            let key = match self.reader.take()? {
                Token::Word(key) | Token::Quoted(key) => key.to_owned(),
                Token::Text(key) => key,
                _ => return Err(before.unexpected()),
            };
            self.reader.expect(":")?;
            entries.push(format!("{}: {}", literal(&key), self.expression()?.code.text));
            self.locals.push((key, Local::ContextKey));
        }
        self.locals.truncate(outer);
        Ok(Term::new(Kind::Collection, Rhai::new(Level::Atom, format!("#{{{}}}", entries.join(", ")))))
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

/// By `&&` or `||`. A single term stays as it is.
fn joined(operator: &str, mut terms: Vec<Term>) -> Term {
    if terms.len() == 1 {
        return terms.remove(0);
    }
    let holds = terms.iter().map(truth).reduce(|all, next| all.infix(operator, &next));
    let holds = holds.unwrap_or_else(|| Term::null().code);
    if terms.iter().all(|term| term.kind == Kind::Boolean) {
        return Term::new(Kind::Boolean, holds);
    }
    Term::test(Rhai::call(if operator == "&&" { "all_hold" } else { "any_holds" }, &[&Term::list(&terms).code]), holds)
}

fn compared(left: &Term, operator: &str, right: &Term) -> Term {
    match operator {
        "=" => left.compared("==", right),
        "!=" => left.compared("!=", right),
        _ if left.kind != Kind::Unknown && right.kind != Kind::Unknown => left.compared(operator, right),
        _ => Term::test(left.ordered_or_null(operator, right), left.ordered(operator, right)),
    }
}

fn calculated(left: &Term, operator: &str, right: &Term) -> Term {
    let helper = match (operator, left.kind, right.kind) {
        ("/", ..) => "divide_values",
        (_, Kind::Number, Kind::Number) | ("+", Kind::Text, Kind::Text) => {
            return Term::new(left.kind, left.code.infix(operator, &right.code));
        }
        ("+", ..) => "add_values",
        ("-", ..) => "subtract_values",
        _ => "multiply_values",
    };
    Term::unknown(Rhai::call(helper, &[&left.code, &right.code]))
}

/// Rhai's methods take lists, maps and text alike, where each of FEEL's functions takes one kind.
fn only(helper: &str, term: &Term) -> Rhai {
    Rhai::call(helper, &[&term.code])
}

fn function(name: &str, arguments: &[Term]) -> Result<Term, String> {
    let test = |code: Rhai| Term::test(code.clone(), code.or_false());
    Ok(match (name, arguments) {
        ("not", [value]) if value.kind == Kind::Boolean => Term::new(Kind::Boolean, value.code.prefix("!")),
        ("not", [value]) => {
            Term::test(Rhai::call("opposite_of", &[&value.code]), Rhai::call("is_false", &[&value.code]))
        }
        ("is defined", [value]) => value.compared("!=", &Term::null()),
        ("is empty", [list]) => test(only("only_list", list).method("is_empty", &[])),
        ("list contains", [list, item]) => test(only("only_list", list).method("contains", &[&item.code])),
        ("count", [list]) => Term::unknown(only("only_list", list).method("len", &[])),
        ("string length", [text]) => Term::unknown(only("only_text", text).method("len", &[])),
        ("contains" | "starts with" | "ends with", [text, part]) if part.kind == Kind::Text => {
            test(only("only_text", text).method(&name.replace(' ', "_"), &[&part.code]))
        }
        ("contains" | "starts with" | "ends with", [text, part]) => {
            test(Rhai::call("text_test", &[&text.code, &Term::text(name).code, &part.code]))
        }
        ("sum", [list]) => Term::unknown(Rhai::call("sum_of", &[&list.code])),
        ("sum", [_, ..]) => Term::unknown(Rhai::call("sum_of", &[&Term::list(arguments).code])),
        _ => return Err(format!("the function `{name}` is not translated")),
    })
}

//! One precedence parser for both languages, which writes Rhai as it reads.

use tokenway_script::is_variable_name;

use super::lexer::Token;
use super::{Language, Rename, literal};

const DEEPEST: usize = 24;
const MOST_TOKENS: usize = 1000;
/// How tightly comparisons bind. Their operands bind more tightly.
const COMPARISON: u8 = 4;

/// What is known of a value before it is worked out. Only `Any` can be null.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Kind {
    Boolean,
    Number,
    Text,
    Any,
}

#[derive(Clone)]
pub(super) struct Term {
    pub code: String,
    pub kind: Kind,
    is_atom: bool,
}

impl Term {
    pub fn atom(code: String, kind: Kind) -> Self {
        Self { code, kind, is_atom: true }
    }

    pub fn compound(code: String, kind: Kind) -> Self {
        Self { code, kind, is_atom: false }
    }

    fn call(function: &str, arguments: &[&Self], kind: Kind) -> Self {
        let arguments: Vec<&str> = arguments.iter().map(|argument| argument.code.as_str()).collect();
        Self::atom(format!("{function}({})", arguments.join(", ")), kind)
    }

    fn infix(left: &Self, operator: &str, right: &Self, kind: Kind) -> Self {
        Self::compound(format!("{} {operator} {}", left.operand(), right.operand()), kind)
    }

    pub fn operand(&self) -> String {
        if self.is_atom { self.code.clone() } else { format!("({})", self.code) }
    }

    pub fn into_condition(self, language: Language) -> Self {
        let function = if language == Language::Feel { "is_true" } else { "as_boolean" };
        if self.kind == Kind::Boolean { self } else { Self::call(function, &[&self], Kind::Boolean) }
    }

    fn into_number(self) -> Self {
        if self.kind == Kind::Number { self } else { Self::call("as_number", &[&self], Kind::Number) }
    }
}

pub(super) struct Parser<'a> {
    language: Language,
    /// The next is last.
    tokens: Vec<Token>,
    rename: Rename<'a>,
    depth: usize,
}

type Parsed = Result<Term, String>;

impl<'a> Parser<'a> {
    pub fn whole(language: Language, mut tokens: Vec<Token>, rename: Rename<'a>) -> Parsed {
        if tokens.len() > MOST_TOKENS {
            return Err(format!("it has more than {MOST_TOKENS} parts"));
        }
        tokens.reverse();
        let mut parser = Self { language, tokens, rename, depth: 0 };
        let term = parser.expression()?;
        if parser.tokens.is_empty() { Ok(term) } else { Err(parser.unexpected()) }
    }

    fn is_feel(&self) -> bool {
        self.language == Language::Feel
    }

    fn peek(&self) -> &str {
        match self.tokens.last() {
            Some(Token::Word(word)) => word,
            Some(Token::Sign(sign)) => sign,
            _ => "",
        }
    }

    fn eat(&mut self, word: &str) -> bool {
        self.peek() == word && self.tokens.pop().is_some()
    }

    fn expect(&mut self, word: &str) -> Result<(), String> {
        if self.eat(word) { Ok(()) } else { Err(self.unexpected()) }
    }

    fn unexpected(&self) -> String {
        match self.tokens.last() {
            None => "it ends too soon".to_owned(),
            Some(Token::Word(text) | Token::Number(text) | Token::Text(text)) => format!("`{text}` is not understood there"),
            Some(Token::Sign(sign)) => format!("`{sign}` is not understood there"),
        }
    }

    fn word(&mut self) -> Result<String, String> {
        match self.tokens.pop_if(|token| matches!(token, Token::Word(_))) {
            Some(Token::Word(word)) => Ok(word),
            _ => Err(self.unexpected()),
        }
    }

    fn nested(&mut self, parse: impl FnOnce(&mut Self) -> Parsed) -> Parsed {
        self.depth += 1;
        let term = if self.depth > DEEPEST { Err("it is nested too deeply".to_owned()) } else { parse(self) };
        self.depth -= 1;
        term
    }

    fn expression(&mut self) -> Parsed {
        self.nested(|parser| {
            let (test, [then, otherwise]) = match parser.is_feel() && parser.eat("if") {
                true => (parser.expression()?, ["then", "else"]),
                false => (parser.binary(1)?, ["?", ":"]),
            };
            if then == "?" && (parser.is_feel() || parser.peek() != "?") {
                return Ok(test);
            }
            let yes = parser.expect(then).and_then(|()| parser.expression())?;
            let no = parser.expect(otherwise).and_then(|()| parser.expression())?;
            let code = format!("if {} {{ {} }} else {{ {} }}", test.into_condition(parser.language).code, yes.code, no.code);
            Ok(Term::compound(code, if yes.kind == no.kind { yes.kind } else { Kind::Any }))
        })
    }

    /// The next operator in Rhai's spelling, and how tightly it binds.
    fn operator(&self) -> Option<(&'static str, u8)> {
        Some(match (self.peek(), self.is_feel()) {
            ("or", _) | ("||", false) => ("||", 1),
            ("and", _) | ("&&", false) => ("&&", 2),
            ("=", true) | ("==" | "eq", false) => ("==", 3),
            ("!=", _) | ("ne", false) => ("!=", 3),
            ("<", _) | ("lt", false) => ("<", COMPARISON),
            ("<=", _) | ("le", false) => ("<=", COMPARISON),
            (">", _) | ("gt", false) => (">", COMPARISON),
            (">=", _) | ("ge", false) => (">=", COMPARISON),
            ("in", true) => ("in", COMPARISON),
            ("between", true) => ("between", COMPARISON),
            ("+", _) => ("+", 5),
            ("-", _) => ("-", 5),
            ("*", _) => ("*", 6),
            ("/", _) | ("div", false) => ("/", 6),
            ("%" | "mod", false) => ("%", 6),
            _ => return None,
        })
    }

    fn binary(&mut self, loosest: u8) -> Parsed {
        let mut left = self.unary()?;
        while let Some((operator, binding)) = self.operator().filter(|(_, binding)| *binding >= loosest) {
            self.tokens.pop();
            left = match operator {
                "in" => self.membership(left)?,
                "between" => {
                    let low = self.binary(binding + 1)?;
                    let high = self.expect("and").and_then(|()| self.binary(binding + 1))?;
                    self.within(left, (">=", low), ("<=", high))
                }
                _ => {
                    let right = self.binary(binding + 1)?;
                    self.combine(left, operator, right)
                }
            };
            if left.code.len() > 100_000 {
                return Err("it is too long".to_owned());
            }
        }
        Ok(left)
    }

    fn combine(&self, left: Term, operator: &str, right: Term) -> Term {
        let (is_sure, feel) = (left.kind == right.kind && left.kind != Kind::Any, self.is_feel());
        match operator {
            "==" | "!=" => Term::infix(&left, operator, &right, Kind::Boolean),
            "&&" | "||" if is_sure || !feel => {
                Term::infix(&left.into_condition(self.language), operator, &right.into_condition(self.language), Kind::Boolean)
            }
            "&&" | "||" => Term::call(if operator == "&&" { "feel_and" } else { "feel_or" }, &[&left, &right], Kind::Any),
            "<" | "<=" | ">" | ">=" if is_sure => Term::infix(&left, operator, &right, Kind::Boolean),
            "<" | "<=" | ">" | ">=" => {
                let functions = if feel { ["feel_less", "feel_at_most"] } else { ["is_less", "is_at_most"] };
                let operands = if operator.starts_with('<') { [&left, &right] } else { [&right, &left] };
                Term::call(functions[operator.len() - 1], &operands, if feel { Kind::Any } else { Kind::Boolean })
            }
            "/" if !feel => Term::call("divided", &[&left.into_number(), &right.into_number()], Kind::Number),
            _ if !feel => Term::infix(&left.into_number(), operator, &right.into_number(), Kind::Number),
            _ => {
                let function = [("+", "feel_plus"), ("-", "feel_minus"), ("*", "feel_times")].iter().find(|(sign, _)| *sign == operator).map_or("feel_divided", |(_, name)| name);
                Term::call(function, &[&left, &right], Kind::Any)
            }
        }
    }

    fn within(&self, value: Term, low: (&str, Term), high: (&str, Term)) -> Term {
        self.combine(self.combine(value.clone(), low.0, low.1), "&&", self.combine(value, high.0, high.1))
    }

    /// FEEL's `in`: a range, values in brackets, or any list.
    fn membership(&mut self, value: Term) -> Parsed {
        let Some(opening) = ["(", "["].into_iter().find(|opening| self.eat(opening)) else {
            return Ok(Term::call("feel_in", &[&value, &self.binary(COMPARISON + 1)?], Kind::Boolean));
        };
        let first = self.expression()?;
        if self.eat("..") {
            let high = self.expression()?;
            let closing = if self.eat(")") { "<" } else { self.expect("]").map(|()| "<=")? };
            return Ok(self.within(value, (if opening == "(" { ">" } else { ">=" }, first), (closing, high)));
        }
        let closing = if opening == "(" { ")" } else { "]" };
        let rest = if self.eat(",") { self.list(closing)? } else { self.expect(closing).map(|()| Vec::new())? };
        let among = if opening == "(" && rest.is_empty() { first } else { list(&[vec![first], rest].concat()) };
        Ok(Term::call("feel_in", &[&value, &among], Kind::Boolean))
    }

    fn list(&mut self, closing: &str) -> Result<Vec<Term>, String> {
        let mut items = Vec::new();
        while !self.eat(closing) {
            if !items.is_empty() {
                self.expect(",")?;
            }
            items.push(self.expression()?);
        }
        Ok(items)
    }

    fn unary(&mut self) -> Parsed {
        let juel_words: &[&str] = if self.is_feel() { &[] } else { &["!", "not", "empty"] };
        let Some(operator) = ["-"].iter().chain(juel_words).find(|operator| self.eat(operator)) else { return self.postfix() };
        let operand = self.nested(Self::unary)?;
        Ok(match *operator {
            "-" if operand.kind == Kind::Number => Term::compound(format!("-{}", operand.operand()), Kind::Number),
            "-" => self.combine(Term::atom("0".to_owned(), Kind::Number), "-", operand),
            "empty" => Term::call("is_blank", &[&operand], Kind::Boolean),
            _ => Term::compound(format!("!{}", operand.into_condition(self.language).operand()), Kind::Boolean),
        })
    }

    fn postfix(&mut self) -> Parsed {
        let mut term = self.primary()?;
        loop {
            term = if self.eat("[") {
                let key = self.expression()?;
                self.expect("]")?;
                if self.is_feel() && key.kind != Kind::Number {
                    return Err("a filter, or an index that is not a plain number, is not understood".to_owned());
                }
                Term::call(if self.is_feel() { "feel_element" } else { "element" }, &[&term, &key], Kind::Any)
            } else if self.eat(".") {
                let name = self.word()?;
                if !self.is_feel() && self.eat("(") {
                    let arguments = self.list(")")?;
                    self.method(&term, &name, &arguments)?
                } else if term.code == "execution" {
                    return Err(format!("`execution.{name}` belongs to another engine"));
                } else {
                    let name = Term::atom(literal(&name), Kind::Text);
                    Term::call(if self.is_feel() { "feel_property" } else { "property" }, &[&term, &name], Kind::Any)
                }
            } else {
                return Ok(term);
            };
        }
    }

    fn method(&self, owner: &Term, name: &str, arguments: &[Term]) -> Parsed {
        let rhai = |method: &str, kind| Term::call(&format!("{}.{method}", owner.operand()), &arguments.iter().collect::<Vec<_>>(), kind);
        Ok(match (name, arguments) {
            ("getVariable" | "hasVariable", [variable]) if owner.code == "execution" && variable.kind == Kind::Text => {
                let value = self.variable(variable.code.trim_matches('"'))?;
                if name == "getVariable" { value } else { Term::compound(format!("{} != ()", value.operand()), Kind::Boolean) }
            }
            ("size" | "length", []) => rhai("len", Kind::Number),
            ("isEmpty", []) => rhai("is_empty", Kind::Boolean),
            ("contains" | "containsKey", [_]) => rhai("contains", Kind::Boolean),
            ("startsWith", [_]) => rhai("starts_with", Kind::Boolean),
            ("endsWith", [_]) => rhai("ends_with", Kind::Boolean),
            ("toLowerCase", []) => rhai("to_lower", Kind::Text),
            ("toUpperCase", []) => rhai("to_upper", Kind::Text),
            ("equals", [other]) => Term::infix(owner, "==", other, Kind::Boolean),
            _ => return Err(format!("the method `{name}` is not known")),
        })
    }

    fn primary(&mut self) -> Parsed {
        let unexpected = self.unexpected();
        Ok(match self.tokens.pop() {
            Some(Token::Number(number)) => Term::atom(number, Kind::Number),
            Some(Token::Text(text)) => Term::atom(literal(&text), Kind::Text),
            Some(Token::Sign("(")) => self.expression().and_then(|inner| self.expect(")").map(|()| inner))?,
            Some(Token::Sign("[")) => list(&self.list("]")?),
            Some(Token::Sign("{")) if self.is_feel() => self.context()?,
            Some(Token::Word(word)) => match word.as_str() {
                "true" | "false" => Term::atom(word, Kind::Boolean),
                "null" => Term::atom("()".to_owned(), Kind::Any),
                "some" | "every" if self.is_feel() => self.quantified(if word == "some" { "some" } else { "all" })?,
                _ if self.is_feel() => self.name_or_function(word)?,
                _ => self.variable(&word)?,
            },
            _ => return Err(unexpected),
        })
    }

    fn variable(&self, name: &str) -> Parsed {
        let code = (self.rename)(name).map_or_else(|| is_variable_name(name).map(|()| name.to_owned()), Ok)?;
        Ok(Term::atom(code, Kind::Any))
    }

    fn context(&mut self) -> Parsed {
        let (mut entries, mut keys) = (Vec::new(), Vec::new());
        while !self.eat("}") {
            if !entries.is_empty() {
                self.expect(",")?;
            }
            let Some(Token::Word(key) | Token::Text(key)) = self.tokens.pop() else { return Err("a context needs names".to_owned()) };
            self.expect(":")?;
            let (before, value) = (self.tokens.clone(), self.expression()?);
            // There an entry sees those before it; in a Rhai map it would read a variable instead.
            if before[self.tokens.len()..].iter().any(|token| matches!(token, Token::Word(word) if keys.contains(word))) {
                return Err("an entry of a context reads another".to_owned());
            }
            entries.push(format!("{}: {}", literal(&key), value.code));
            keys.push(key);
        }
        Ok(Term::atom(format!("#{{{}}}", entries.join(", ")), Kind::Any))
    }

    fn quantified(&mut self, method: &str) -> Parsed {
        let item = self.word()?;
        is_variable_name(&item)?;
        let among = self.expect("in").and_then(|()| self.nested(Self::postfix))?.operand();
        let test = self.expect("satisfies").and_then(|()| self.expression())?.into_condition(self.language).code;
        Ok(Term::compound(format!("if {among} == () {{ () }} else {{ {among}.{method}(|{item}| {test}) }}"), Kind::Any))
    }

    fn name_or_function(&mut self, mut name: String) -> Parsed {
        const TWO_WORDS: [(&str, &str); 6] =
            [("list", "contains"), ("string", "length"), ("starts", "with"), ("ends", "with"), ("is", "defined"), ("is", "empty")];
        if let Some((_, second)) = TWO_WORDS.iter().find(|(first, second)| *first == name && self.eat(second)) {
            name = format!("{name} {second}");
        }
        if !self.eat("(") {
            return self.variable(&name);
        }
        Ok(match (name.as_str(), self.list(")")?.as_slice()) {
            ("not", [value]) if value.kind == Kind::Boolean => Term::compound(format!("!{}", value.operand()), Kind::Boolean),
            ("not", [value]) => Term::call("feel_not", &[value], Kind::Any),
            ("is defined", [value]) => Term::compound(format!("{} != ()", value.operand()), Kind::Boolean),
            ("is empty", [value]) => Term::compound(format!("feel_length({}) == 0", value.code), Kind::Boolean),
            ("count" | "string length", [value]) => Term::call("feel_length", &[value], Kind::Any),
            ("sum", [value]) => Term::call("feel_sum", &[value], Kind::Any),
            ("contains" | "list contains", [whole, part]) => Term::call("feel_contains", &[whole, part], Kind::Any),
            ("starts with", [text, part]) => Term::call("feel_starts_with", &[text, part], Kind::Any),
            ("ends with", [text, part]) => Term::call("feel_ends_with", &[text, part], Kind::Any),
            _ => return Err(format!("the function `{name}` is not known")),
        })
    }
}

fn list(items: &[Term]) -> Term {
    Term::atom(format!("[{}]", items.iter().map(|item| item.code.as_str()).collect::<Vec<_>>().join(", ")), Kind::Any)
}

//! JUEL, the language in `${}` and `#{}`. Null is false as a boolean and 0 as a number, and its members are null.

use super::Rename;
use super::reader::{Reader, Token, bounded};
use super::term::{Kind, Level, Rhai, Term};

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

/// How an `execution` is asked for its business key.
const BUSINESS_KEYS: [&str; 6] = [
    ". businessKey",
    ". processBusinessKey",
    ". processInstanceBusinessKey",
    ". getBusinessKey ( )",
    ". getProcessBusinessKey ( )",
    ". getProcessInstanceBusinessKey ( )",
];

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
            let mut parser = Parser { reader: Reader::new(&rest[2..]), rename };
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
            Token::Word("execution") if self.reader.eat(". getVariable (") => self.named_variable("get"),
            Token::Word("execution") if self.reader.eat_any(&BUSINESS_KEYS).is_some() => {
                Term::variable("business_key", self.rename)
            }
            Token::Word("variables" | "vars" | "var") if self.is_at_variable_function() => self.variable_function(),
            Token::Word("now" | "dateTime") if self.reader.eat("( )") => {
                Ok(Term::new(Kind::Text, Rhai::call("now", &[])))
            }
            // Camunda's Spin wraps JSON, which here is a map or a list already.
            Token::Word("S" | "JSON") if self.reader.eat("(") => match &self.items(")")?[..] {
                [json] if json.kind != Kind::Text => {
                    Ok(Term::new(Kind::Collection, Rhai::call("only_json", &[&json.code])))
                }
                _ => Err("JSON in a text is not parsed".into()),
            },
            Token::Word("execution") if self.reader.eat(". hasVariable (") => self.named_variable("contains"),
            // Alone, `task` is as likely to be a variable.
            Token::Word(name) if ENGINE_OBJECTS.contains(&name) && (name != "task" || self.reader.eat(".")) => {
                Err(format!("it uses `{name}`, which belongs to another engine"))
            }
            Token::Word(name) if self.reader.eat("(") => Err(format!("the function `{name}` is not translated")),
            Token::Word(name) => Term::constant(name).map_or_else(|| Term::variable(name, self.rename), Ok),
            _ => Err(before.unexpected()),
        }
    }

    fn named_variable(&mut self, method: &str) -> Result<Term, String> {
        match self.reader.take()? {
            Token::Text(name) if self.reader.eat(")") => self.looked_up(&name, method),
            _ => Err("the name of a variable is worked out while it runs".into()),
        }
    }

    /// Asks the map of all variables, which is no mistake where the variable is missing.
    fn looked_up(&self, name: &str, method: &str) -> Result<Term, String> {
        // The counts of a loop are not variables here.
        if name.starts_with("nrOf") && method == "get" {
            return Term::variable(name, self.rename);
        }
        let all = Term::variable("all_variables", self.rename)?.code.text;
        Ok(Term::unknown(Rhai::new(Level::Atom, format!("{all}.{method}({})", Term::text(name).code.text))))
    }

    fn is_at_variable_function(&self) -> bool {
        let mut ahead = self.reader.clone();
        ahead.eat(":") && ahead.name().is_ok() && ahead.eat("(")
    }

    /// Flowable's `vars:get(name)` and its like.
    fn variable_function(&mut self) -> Result<Term, String> {
        self.reader.expect(":")?;
        let function = self.reader.name()?;
        self.reader.expect("(")?;
        let value = match self.reader.take()? {
            Token::Word(name) => self.looked_up(name, "get")?,
            Token::Text(name) => self.looked_up(&name, "get")?,
            _ => return Err("the name of a variable is worked out while it runs".into()),
        };
        self.reader.eat(",");
        let is_empty = Rhai::call("is_null_or_empty", &[&value.code]);
        let exists = value.compared("!=", &Term::null());
        Ok(match (function, &self.items(")")?[..]) {
            ("get", []) => value,
            ("getOrDefault", [default]) => Term::choice(&exists.code, &value, default),
            ("exists" | "exist", []) => exists,
            ("isEmpty" | "empty", []) => Term::new(Kind::Boolean, is_empty),
            ("isNotEmpty" | "notEmpty", []) => Term::new(Kind::Boolean, is_empty.prefix("!")),
            ("equals" | "eq", [other]) => combined(&exists, "&&", &value.compared("==", other)),
            ("notEquals" | "ne", [other]) => combined(&exists, "&&", &value.compared("!=", other)),
            ("lowerThan" | "lessThan" | "lt", [other]) => combined(&value, "<", other),
            ("lowerThanOrEquals" | "lessThanOrEquals" | "lte", [other]) => combined(&value, "<=", other),
            ("greaterThan" | "gt", [other]) => combined(&value, ">", other),
            ("greaterThanOrEquals" | "gte", [other]) => combined(&value, ">=", other),
            _ => return Err(format!("the function `vars:{function}` is not translated")),
        })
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
        // Models often compare a boolean with 'true', which JUEL converts.
        "==" | "!=" if left.kind != Kind::Text && ["\"true\"", "\"false\""].contains(&&*right.code.text) => {
            Term::new(Kind::Text, converted(left, Kind::Text, "as_text")).compared(operator, right)
        }
        // Rhai compares two texts that spell times as instants, and JUEL letter by letter.
        "==" | "!=" if may_spell_a_time(left) && may_spell_a_time(right) => {
            let same = Rhai::call("is_same_value", &[&left.code, &right.code]);
            Term::new(Kind::Boolean, if operator == "==" { same } else { same.prefix("!") })
        }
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

/// `plusDays(2)` and its like.
fn shifted_time(time: &Rhai, method: &str, count: &Term) -> Result<Rhai, String> {
    let (unit, count) = match method.strip_prefix("minus") {
        Some(unit) => (unit, number(count).prefix("-")),
        None => (method.trim_start_matches("plus"), number(count)),
    };
    let times = |factor: &str| count.infix("*", &Rhai::new(Level::Atom, factor));
    let period = |unit: &str| count.method("to_string", &[]).infix("+", &Term::text(unit).code);
    Ok(match unit {
        "Seconds" => Rhai::call("add_time", &[time, &period("s")]),
        "Minutes" => Rhai::call("add_time", &[time, &period("m")]),
        "Hours" => Rhai::call("add_time", &[time, &period("h")]),
        "Days" => Rhai::call("add_days", &[time, &count]),
        "Weeks" => Rhai::call("add_days", &[time, &times("7")]),
        "Months" => Rhai::call("add_months", &[time, &count]),
        "Years" => Rhai::call("add_months", &[time, &times("12")]),
        _ => return Err(format!("the method `{method}` is not translated")),
    })
}

fn method(subject: &Term, name: &str, arguments: &[Term]) -> Result<Term, String> {
    let code = &subject.code;
    Ok(Term::unknown(match (name, arguments) {
        ("size" | "length", []) => code.method("len", &[]),
        ("isEmpty", []) => code.method("is_empty", &[]),
        ("toLowerCase", []) => code.method("to_lower", &[]),
        ("toUpperCase", []) => code.method("to_upper", &[]),
        ("trim", []) => Rhai::call("trimmed_text", &[code]),
        ("equalsIgnoreCase", [other]) => {
            return method(&method(subject, "toLowerCase", &[])?, "equals", &[method(other, "toLowerCase", &[])?]);
        }
        ("get", [key]) => Rhai::call("item_at", &[code, &key.code]),
        ("prop", [key]) => Rhai::new(Level::Atom, format!("only_json({})[{}]", code.text, key.code.text)),
        ("numberValue" | "doubleValue", []) => Rhai::call("only_number", &[code]),
        ("intValue" | "longValue", []) => Rhai::call("only_number", &[code]).method("to_int", &[]),
        ("stringValue" | "textValue", []) => Rhai::call("only_text", &[code]),
        ("elements", []) => Rhai::call("only_list", &[code]),
        ("boolValue" | "booleanValue" | "toDate", []) => code.clone(),
        ("toString" | "asText", []) => Rhai::call("as_text", &[code]),
        (_, [count]) if name.starts_with("plus") || name.starts_with("minus") => shifted_time(code, name, count)?,
        ("contains" | "containsKey" | "hasProp", [part]) => code.method("contains", &[&part.code]),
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

fn may_spell_a_time(term: &Term) -> bool {
    match term.code.text.strip_prefix('"') {
        Some(text) => text.starts_with(|first: char| first.is_ascii_digit()) && text.contains('-'),
        None => matches!(term.kind, Kind::Text | Kind::Unknown) && term.code.text != Term::null().code.text,
    }
}

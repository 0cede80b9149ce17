//! FEEL in an imported process. The crate `tokenway-feel` parses it, and runs it as `feel(text, variables)`.
//!
//! Names, constants and comparisons are written as plain Rhai instead, which people and `check` can read.

use tokenway_feel::{Comparison, Datum, Dialect, Expr, FUNCTION, FreeNames, Role, Test};
use tokenway_script::is_variable_name;

use super::reader::bounded;
use super::term::{Kind, Level, Rhai, Term};
use super::{Rename, literal};

/// Rhai has a limit on nesting.
const DEEPEST: usize = 8;

pub fn read(text: &str, rename: Rename) -> Result<Term, String> {
    let expression = Dialect::default().expression(text).map_err(|error| error.message)?;
    let found = FreeNames::of(&expression);
    if let Some((_, message)) = found.wrong_calls.first() {
        return Err(message.clone());
    }
    let mut variables = Vec::new();
    for (name, role) in &found.names {
        if *role == Role::Called {
            return Err(FreeNames::unknown_function(name));
        }
        variables.push(format!("{}: {}", literal(name), variable(name, rename).code.text));
    }
    let call = format!("{FUNCTION}({}, #{{{}}})", literal(text.trim()), variables.join(", "));
    Ok(plain(&expression, rename, 0).unwrap_or_else(|| Term::unknown(Rhai::new(Level::Atom, call))))
}

/// Only true counts, and null does not.
pub fn truth(term: &Term) -> Rhai {
    match &term.truth {
        Some(truth) => truth.clone(),
        None if term.kind == Kind::Boolean => term.code.clone(),
        None => Rhai::call("is_true", &[&term.code]),
    }
}

/// One whose name Rhai cannot spell is looked up.
fn variable(name: &str, rename: Rename) -> Term {
    let looked_up = || Term::unknown(Rhai::new(Level::Atom, format!("all_variables.get({})", literal(name))));
    if name == FUNCTION || (rename(name).is_none() && is_variable_name(name).is_err()) {
        return looked_up();
    }
    Term::variable(name, rename).unwrap_or_else(|_| looked_up())
}

fn constant(value: &Datum) -> Option<Term> {
    match value {
        Datum::Text(text) => Some(Term::text(text)),
        Datum::Number(number) if number.is_sign_negative() => {
            Some(Term::new(Kind::Number, Term::number(&number.abs().to_string()).ok()?.code.prefix("-")))
        }
        Datum::Number(number) => Term::number(&number.to_string()).ok(),
        Datum::Bool(_) | Datum::Null => Term::constant(&value.text()),
        _ => None,
    }
}

fn plain(expression: &Expr, rename: Rename, depth: usize) -> Option<Term> {
    if depth > DEEPEST {
        return None;
    }
    let inner = |expression: &Expr| plain(expression, rename, depth + 1);
    let each = |expressions: &[Expr]| expressions.iter().map(inner).collect::<Option<Vec<Term>>>();
    let term = match expression {
        Expr::Constant(value) => constant(value)?,
        Expr::Name(name) => variable(name, rename),
        Expr::List(items) => Term::list(&each(items)?),
        Expr::Path(of, name) => Term::unknown(Rhai::call("field_of", &[&inner(of)?.code, &Term::text(name).code])),
        Expr::Compare(left, comparison, right) => compared(&inner(left)?, *comparison, &inner(right)?),
        Expr::And(parts) => joined("&&", &each(parts)?),
        Expr::Or(parts) => joined("||", &each(parts)?),
        Expr::In(subject, tests) => match &tests[..] {
            [Test::Value(Expr::List(items))] if items.iter().all(|item| item.constant().is_some()) => {
                inner(subject)?.compared("in", &Term::list(&each(items)?))
            }
            _ => return None,
        },
        _ => return None,
    };
    bounded(term).ok()
}

/// By `&&` or `||`.
fn joined(operator: &str, terms: &[Term]) -> Term {
    let holds = terms.iter().map(truth).reduce(|all, next| all.infix(operator, &next));
    let holds = holds.unwrap_or_else(|| Term::null().code);
    if terms.iter().all(|term| term.kind == Kind::Boolean) {
        return Term::new(Kind::Boolean, holds);
    }
    Term::test(Rhai::call(if operator == "&&" { "all_hold" } else { "any_holds" }, &[&Term::list(terms).code]), holds)
}

fn compared(left: &Term, comparison: Comparison, right: &Term) -> Term {
    let operator = comparison.symbol();
    match comparison {
        Comparison::Equal => left.compared("==", right),
        Comparison::NotEqual => left.compared("!=", right),
        _ if left.kind != Kind::Unknown && right.kind != Kind::Unknown => left.compared(operator, right),
        _ => Term::test(left.ordered_or_null(operator, right), left.ordered(operator, right)),
    }
}

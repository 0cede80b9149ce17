//! A short cut for the commonest code, such as `x = x + 1` or `approved == true`.
//!
//! It answers only where integers and booleans give a plain result. All else, errors included, is left to Rhai, so
//! the two cannot disagree.

use crate::{Name, Value};

#[derive(Clone, Copy)]
enum Scalar {
    Integer(i64),
    Bool(bool),
}

enum Operand {
    Literal(Scalar),
    Variable(Name),
}

type Operation = fn(Scalar, Scalar) -> Option<Scalar>;

/// `[target =] left [operator right]`, with spaces between the parts.
pub(crate) struct Simple {
    pub target: Option<Name>,
    left: Operand,
    rest: Option<(Operation, Operand)>,
}

fn integers<T>(a: Scalar, b: Scalar, work: fn(i64, i64) -> T) -> Option<T> {
    if let (Scalar::Integer(a), Scalar::Integer(b)) = (a, b) { Some(work(a, b)) } else { None }
}

fn equal(a: Scalar, b: Scalar) -> Option<bool> {
    if let (Scalar::Bool(a), Scalar::Bool(b)) = (a, b) { Some(a == b) } else { integers(a, b, |a, b| a == b) }
}

fn operation(sign: &str) -> Option<Operation> {
    Some(match sign {
        "+" => |a, b| integers(a, b, i64::checked_add)?.map(Scalar::Integer),
        "-" => |a, b| integers(a, b, i64::checked_sub)?.map(Scalar::Integer),
        "*" => |a, b| integers(a, b, i64::checked_mul)?.map(Scalar::Integer),
        "==" => |a, b| equal(a, b).map(Scalar::Bool),
        "!=" => |a, b| equal(a, b).map(|equal| Scalar::Bool(!equal)),
        "<" => |a, b| integers(a, b, |a, b| Scalar::Bool(a < b)),
        "<=" => |a, b| integers(a, b, |a, b| Scalar::Bool(a <= b)),
        ">" => |a, b| integers(a, b, |a, b| Scalar::Bool(a > b)),
        ">=" => |a, b| integers(a, b, |a, b| Scalar::Bool(a >= b)),
        _ => return None,
    })
}

impl Simple {
    /// `variable` gives the outer variable that a word names, as the compiler found.
    pub fn of(source: &str, variable: impl Fn(&str) -> Option<Name>) -> Option<Self> {
        let operand = |word: &str| match word {
            "true" | "false" => Some(Operand::Literal(Scalar::Bool(word == "true"))),
            _ if word.bytes().all(|byte| byte.is_ascii_digit()) => {
                word.parse().ok().map(Scalar::Integer).map(Operand::Literal)
            }
            _ => variable(word).map(Operand::Variable),
        };
        let words: Vec<&str> = source.split_whitespace().take(6).collect();
        let (target, parts) = match words[..] {
            [target, "=", ref parts @ ..] => (Some(variable(target)?), parts.to_vec()),
            [target, sign @ ("+=" | "-="), right] => (Some(variable(target)?), vec![target, &sign[..1], right]),
            _ => (None, words),
        };
        // After an assignment a semicolon changes nothing; after an expression it would.
        let last = |word: &str| operand(word.strip_suffix(';').filter(|_| target.is_some()).unwrap_or(word));
        let (left, rest) = match parts[..] {
            [only] => (last(only)?, None),
            [left, sign, right] => (operand(left)?, Some((operation(sign)?, last(right)?))),
            _ => return None,
        };
        Some(Self { target, left, rest })
    }

    pub fn evaluate(&self, read: &dyn Fn(&str) -> Option<Value>) -> Option<Value> {
        let scalar = |operand: &Operand| match operand {
            Operand::Literal(scalar) => Some(*scalar),
            Operand::Variable(name) => match read(name)? {
                Value::Integer(integer) => Some(Scalar::Integer(integer)),
                Value::Bool(flag) => Some(Scalar::Bool(flag)),
                _ => None,
            },
        };
        let left = scalar(&self.left)?;
        Some(match self.rest.as_ref().map_or(Some(left), |(operation, right)| operation(left, scalar(right)?))? {
            Scalar::Integer(integer) => Value::Integer(integer),
            Scalar::Bool(flag) => Value::Bool(flag),
        })
    }
}

#[test]
fn the_short_cut_agrees_with_rhai() {
    use crate::{Code, Dice, Functions, ScriptLimits, Setting, Timestamp};
    let setting = Setting::new(Timestamp::now(), ScriptLimits::default());
    let values =
        [Some(Value::from(3)), Some(i64::MAX.into()), Some(true.into()), Some("3".into()), Some(Value::Null), None];
    let times = ["2026-01-05T09:00:00Z", "2026-01-05T09:00:00.5Z"].map(|time| Some(Value::from(time)));
    let values = [&values[..], &times[..]].concat();
    let signs = ["+", "-", "*", "==", "!=", "<", "<=", ">", ">="];
    let sources = signs.iter().flat_map(|sign| ["b", "3", "false"].map(|right| format!("a = a {sign} {right}")));
    for source in sources.chain(["a = b;", "a += b", "a -= 2;", "a = 7"].map(String::from)) {
        assert!(Simple::of(&source, |word| Some(word.into())).is_some(), "{source}");
        for (a, b) in values.iter().flat_map(|a| values.iter().map(move |b| (a, b))) {
            let read = |name: &str| if name == "a" { a.clone() } else { b.clone() };
            let run = |source: &str| {
                Code::script(source, &Functions::default()).0.run(&setting, &read, &mut Dice::from_seed(0), None).ok()
            };
            // The comment keeps the second from the short cut.
            assert_eq!(run(&source), run(&format!("{source} /* slow */")), "{source} with {a:?} and {b:?}");
        }
    }
}

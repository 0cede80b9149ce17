//! Cells of a YAML table that are valid FEEL, and hardly what their author meant.

use tokenway_feel::{Comparison, Datum, Expr, Operator, Test, Tests, Type};
use tokenway_script::{Name, nearest};

use crate::table::shown;
use crate::{Cell, Input};

pub(crate) fn allows(values: &[Test], value: &Datum) -> bool {
    values.is_empty() || Type::Restricted(Type::Any.into(), Tests::OneOf(values.to_vec()).into()).fits(value)
}

fn is_numbers_only(expression: &Expr) -> bool {
    match expression {
        Expr::Constant(Datum::Number(_)) => true,
        Expr::Arithmetic(left, _, right) => is_numbers_only(left) && is_numbers_only(right),
        _ => false,
    }
}

/// Such as `10 - 20`, `24/7` and `01/03/2026`.
fn is_accidental_arithmetic(expression: &Expr) -> bool {
    matches!(expression, Expr::Arithmetic(_, Operator::Subtract | Operator::Divide, _)) && is_numbers_only(expression)
}

/// Why a test would never match what it seems to.
pub(crate) fn in_test(cell: &Cell<Tests>, input: &Input) -> Option<String> {
    let text = &cell.text;
    let arithmetic = || format!("`{text}` is arithmetic; write a range as \"[10..20]\" and a date as 2026-03-01");
    cell.parsed.all().iter().find_map(|test| match test {
        Test::Value(Expr::Range(ends)) => ends.iter().any(|(_, end)| is_accidental_arithmetic(end)).then(arithmetic),
        Test::Value(expression) => is_numbers_only(expression).then(arithmetic),
        Test::Bounds(bounds) => match &bounds[..] {
            [(Comparison::Equal | Comparison::NotEqual, value)] => in_value(value, text, input),
            _ => None,
        },
        Test::Condition(_) => None,
    })
}

fn in_value(value: &Datum, cell: &str, input: &Input) -> Option<String> {
    let values = input.allowed.all();
    if !values.is_empty() {
        let message = || format!("{} is not among the `values` of `{}`", shown(value), input.value.text);
        return (!allows(values, value)).then(message);
    }
    let Datum::Text(text) = value else { return None };
    let words = text.to_lowercase();
    let advice = if cell.contains(&value.quoted()) {
        return None;
    } else if words.contains(" or ") {
        "for one of several write \"a, b\""
    } else if words.starts_with("not ") {
        "for all but one write not(a)"
    } else {
        return None;
    };
    Some(format!("`{text}` would be one text; {advice}, and for that text write '{}'", value.quoted()))
}

/// Why a test does not go with its column. `kind` is that of the column's constants so far.
pub(crate) fn in_column(cell: &Cell<Tests>, input: &Input, kind: &mut Option<&'static str>) -> Option<String> {
    let family = |kind: &'static str| if kind == "date and time" { "date" } else { kind };
    let bounds = cell.parsed.all().iter().filter_map(|test| if let Test::Bounds(it) = test { Some(it) } else { None });
    for (_, value) in bounds.flatten().filter(|(_, value)| !value.is_null()) {
        let expected = if let Type::Kind(declared) = input.of { declared } else { *kind.get_or_insert(value.kind()) };
        if family(expected) != family(value.kind()) {
            return Some(format!(
                "{} is a {}, and elsewhere `{}` is a {expected}; write a range as \"[10..20]\", a comparison as \">= 10\", \
                 and digits that are text as '\"10115\"'",
                shown(value),
                value.kind(),
                input.value.text,
            ));
        }
    }
    None
}

/// Why an output is refused.
pub(crate) fn in_output(cell: &Cell<Expr>) -> Option<String> {
    let text = &cell.text;
    is_accidental_arithmetic(&cell.parsed)
        .then(|| format!("`{text}` is arithmetic; write its result, or '\"{text}\"' for the text"))
}

/// Why a bare word as an output deserves a second look.
pub(crate) fn doubt_of_output(cell: &Cell<Expr>, names: &[Name]) -> Option<String> {
    let Expr::Constant(Datum::Text(text)) = &cell.parsed else { return None };
    if **text != *cell.text {
        return None;
    }
    let meant = match &*text.to_lowercase() {
        "yes" => "true",
        "no" => "false",
        _ => nearest(text, names.iter().map(|name| &**name))?,
    };
    Some(format!("`{text}` is text; write `{meant}` if you mean that, or else '\"{text}\"'"))
}

//! How points and ranges lie to each other. A point counts as the range that holds only itself.

use std::cmp::Ordering;

use super::Outcome;
use crate::{Comparison, Datum, Evaluator, compare};

pub(super) const SIGNATURES: &str = "before(a, b); after(a, b); meets(a, b); met by(a, b); overlaps(a, b);
    overlaps before(a, b); overlaps after(a, b); finishes(a, b); finished by(a, b); includes(a, b); during(a, b);
    starts(a, b); started by(a, b); coincides(a, b)";

/// A value, and whether the end lies just below it, at it, or just above it.
type End<'a> = (&'a Datum, Ordering);

fn ends(value: &Datum) -> Option<(End<'_>, End<'_>)> {
    let Datum::Range(bounds) = value else { return Some(((value, Ordering::Equal), (value, Ordering::Equal))) };
    let [(from, low), (to, high)] = &**bounds else { return None };
    let start = if *from == Comparison::Greater { Ordering::Greater } else { Ordering::Equal };
    let end = if *to == Comparison::Less { Ordering::Less } else { Ordering::Equal };
    Some(((low, start), (high, end)))
}

pub(super) fn run(_: &mut Evaluator, name: &str, arguments: &[Datum]) -> Outcome {
    let [a, b] = arguments else { return Ok(Datum::Null) };
    let holds = match name {
        "after" => relation("before", b, a),
        "met by" => relation("meets", b, a),
        "overlaps after" => relation("overlaps before", b, a),
        "finished by" => relation("finishes", b, a),
        "includes" => relation("during", b, a),
        "started by" => relation("starts", b, a),
        _ => relation(name, a, b),
    };
    Ok(holds.into())
}

fn relation(name: &str, a: &Datum, b: &Datum) -> Option<bool> {
    let ((a_start, a_end), (b_start, b_end)) = (ends(a)?, ends(b)?);
    let order = |x: End, y: End| Some(compare(x.0, y.0)?.then(x.1.cmp(&y.1)));
    let (starts, finishes, gap) = (order(a_start, b_start)?, order(a_end, b_end)?, order(a_end, b_start)?);
    Some(match name {
        "before" => gap.is_lt(),
        "meets" => gap.is_eq(),
        "overlaps" => gap.is_ge() && order(a_start, b_end)?.is_le(),
        "overlaps before" => starts.is_lt() && gap.is_ge() && finishes.is_le(),
        "finishes" => finishes.is_eq() && starts.is_ge(),
        "during" => starts.is_ge() && finishes.is_le(),
        "starts" => starts.is_eq() && finishes.is_le(),
        _ => starts.is_eq() && finishes.is_eq(),
    })
}

pub(crate) fn range_property(bounds: &[(Comparison, Datum)], name: &str) -> Option<Datum> {
    let (closed, open) = match name {
        "start" | "start included" => (Comparison::AtLeast, Comparison::Greater),
        "end" | "end included" => (Comparison::AtMost, Comparison::Less),
        _ => return None,
    };
    let bound = bounds.iter().find(|(comparison, _)| [closed, open, Comparison::Equal].contains(comparison));
    if name.ends_with("included") {
        return Some(bound.is_some_and(|(comparison, _)| *comparison != open).into());
    }
    bound.map(|(_, end)| end.clone())
}

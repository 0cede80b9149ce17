//! Functions of lists and of booleans.

use std::cmp::Ordering;

use tokenway_script::Fault;

use super::Outcome;
use crate::Datum::{self, Bool, Function, List, Null, Number};
use crate::Evaluator;
use crate::operators::{all, any, compare, same};

pub(super) const SIGNATURES: &str = "not(negand); all(list...); any(list...); and(list...); or(list...);
    min(list...); max(list...); count(list); is empty(list); list contains(list, element); index of(list, match);
    sublist(list, start position, length?); append(list, item...); concatenate(list...); union(list...);
    insert before(list, position, newItem); remove(list, position); list replace(list, position, newItem);
    list replace(list, match, newItem); reverse(list); distinct values(list); duplicate values(list); flatten(list);
    sort(list, precedes?); partition(list, size); is defined(value); get or else(value, default); is(value1, value2)";

/// The index of a place that counts from 1, or back from -1.
pub(crate) fn position(place: &Datum, length: usize) -> Option<usize> {
    let place = place.whole()?;
    let distance = usize::try_from(place.unsigned_abs()).ok().filter(|it| (1..=length).contains(it))?;
    Some(if place > 0 { distance - 1 } else { length - distance })
}

/// `min(1, 2)` is `min([1, 2])`.
pub(super) fn spread(arguments: &[Datum]) -> &[Datum] {
    if let [only] = arguments { only.items() } else { arguments }
}

pub(super) fn run(evaluator: &mut Evaluator, name: &str, arguments: &[Datum]) -> Outcome {
    let joined = || arguments.iter().flat_map(Datum::items).cloned();
    Ok(match (name, arguments) {
        ("not", [Bool(truth)]) => Bool(!truth),
        ("all" | "and", _) => all(spread(arguments).iter().map(Datum::truth)).into(),
        ("any" | "or", _) => any(spread(arguments).iter().map(Datum::truth)).into(),
        ("is defined", [value]) => Bool(!value.is_null()),
        ("get or else", [Null, value] | [value, _]) => value.clone(),
        ("is", [a, b]) => Bool(a.kind() == b.kind() && same(a, b) && a.text() == b.text()),
        ("min", _) => extreme(spread(arguments), Ordering::Less).into(),
        ("max", _) => extreme(spread(arguments), Ordering::Greater).into(),
        ("count", [List(items)]) => items.len().into(),
        ("is empty", [List(items)]) => items.is_empty().into(),
        ("list contains", [List(items), wanted]) => items.iter().any(|item| same(item, wanted)).into(),
        ("index of", [List(items), wanted]) => (1..=items.len()).filter(|at| same(&items[at - 1], wanted)).collect(),
        ("sublist", [List(items), start, length @ ..]) => sublist(items, start, length.first()).into(),
        ("append", [List(items), more @ ..]) => items.iter().chain(more).cloned().collect(),
        ("concatenate" | "union", _) if arguments.iter().any(Datum::is_null) => Null,
        ("concatenate", _) => joined().collect(),
        ("union", _) | ("distinct values", [List(_)]) => {
            distinct(evaluator, joined().collect())?.0.into_iter().collect()
        }
        ("duplicate values", [List(items)]) => {
            let repeats = distinct(evaluator, items.to_vec())?.1;
            distinct(evaluator, repeats)?.0.into_iter().collect()
        }
        ("insert before", [List(items), place, item]) => spliced(items, place, 0, Some(item)).into(),
        ("remove", [List(items), place]) => spliced(items, place, 1, None).into(),
        ("list replace", [List(items), Number(place), item]) => {
            spliced(items, &place.trunc().into(), 1, Some(item)).into()
        }
        ("list replace", [List(items), test @ Function(..), new]) => {
            let mut replaced = Vec::new();
            for item in items.iter() {
                let Bool(matches) = evaluator.call(test, vec![item.clone(), new.clone()], &[])? else {
                    return Ok(Null);
                };
                replaced.push(if matches { new } else { item }.clone());
            }
            List(replaced.into())
        }
        ("reverse", [List(items)]) => items.iter().rev().cloned().collect(),
        ("flatten", [list @ List(_)]) => List(flattened(list).into()),
        ("partition", [List(items), size]) => match size.whole().and_then(|size| usize::try_from(size).ok()) {
            Some(size @ 1..) => items.chunks(size).map(|chunk| List(chunk.into())).collect(),
            _ => Null,
        },
        ("sort", [List(items), precedes @ ..]) => {
            sorted(evaluator, items, precedes.first())?.map(Datum::from_iter).into()
        }
        _ => Null,
    })
}

fn extreme(items: &[Datum], wanted: Ordering) -> Option<Datum> {
    let mut best = items.first()?;
    for item in items {
        if compare(item, best)? == wanted {
            best = item;
        }
    }
    Some(best.clone())
}

fn sublist(items: &[Datum], start: &Datum, length: Option<&Datum>) -> Option<Datum> {
    let rest = &items[position(start, items.len())?..];
    let length = length.map_or(Some(rest.len()), |length| usize::try_from(length.whole()?).ok())?;
    Some(rest.iter().take(length).cloned().collect())
}

fn spliced(items: &[Datum], place: &Datum, removed: usize, added: Option<&Datum>) -> Option<Datum> {
    let index = position(place, items.len())?;
    Some(items[..index].iter().chain(added).chain(&items[index + removed..]).cloned().collect())
}

/// The first of each value, and the rest.
fn distinct(evaluator: &mut Evaluator, items: Vec<Datum>) -> Result<(Vec<Datum>, Vec<Datum>), Fault> {
    let (mut firsts, mut repeats) = (Vec::new(), Vec::new());
    for item in items {
        evaluator.spend(firsts.len())?;
        if firsts.iter().any(|first| same(first, &item)) { &mut repeats } else { &mut firsts }.push(item);
    }
    Ok((firsts, repeats))
}

fn flattened(value: &Datum) -> Vec<Datum> {
    if let List(items) = value { items.iter().flat_map(flattened).collect() } else { vec![value.clone()] }
}

/// A merge sort of our own, since the standard one may panic on a function that is no proper order.
fn sorted(evaluator: &mut Evaluator, items: &[Datum], precedes: Option<&Datum>) -> Result<Option<Vec<Datum>>, Fault> {
    if items.len() < 2 {
        return Ok(Some(items.to_vec()));
    }
    let (left, right) = items.split_at(items.len() / 2);
    let Some((left, right)) = sorted(evaluator, left, precedes)?.zip(sorted(evaluator, right, precedes)?) else {
        return Ok(None);
    };
    let (mut left, mut right, mut merged) = (left.into_iter().peekable(), right.into_iter().peekable(), Vec::new());
    while let (Some(a), Some(b)) = (left.peek(), right.peek()) {
        let is_right_first = match precedes {
            Some(precedes) => evaluator.call(precedes, vec![b.clone(), a.clone()], &[])?.truth(),
            None => compare(b, a).map(Ordering::is_lt),
        };
        let Some(is_right_first) = is_right_first else { return Ok(None) };
        merged.extend(if is_right_first { right.next() } else { left.next() });
    }
    merged.extend(left.chain(right));
    Ok(Some(merged))
}

//! Rhai's functions that can make a value much larger, or deeper, in one operation. Each is checked first.

use std::any::TypeId;
use std::ops::{Range, RangeInclusive};
use std::sync::LazyLock;

use rhai::{Array, Dynamic, Engine, FnPtr, ImmutableString, Map, NativeCallContext};

use super::guards::check_storable;
use super::memory::{ITEM_BYTES, Size};
use super::watch::Collected;
use super::{Outcome, failure, standard_engine, watch};

/// What a short text takes as an item of a list.
const PIECE_BYTES: usize = 64;

/// Holds the functions that ours hide.
static UNCHECKED: LazyLock<Engine> = LazyLock::new(standard_engine);

/// Looks at a call's arguments, the first being the value that it is called on.
type Check = fn(&[&mut Dynamic]) -> Outcome<()>;

pub(super) fn register(engine: &mut Engine) {
    let [list, map, text] = [TypeId::of::<Array>(), TypeId::of::<Map>(), TypeId::of::<ImmutableString>()];
    let [integer, character, any] = [TypeId::of::<i64>(), TypeId::of::<char>(), TypeId::of::<Dynamic>()];
    let [range, inclusive_range] = [TypeId::of::<Range<i64>>(), TypeId::of::<RangeInclusive<i64>>()];
    let mut checked = |names: &[&'static str], signatures: &[&[TypeId]], check: Check| {
        for (&name, signature) in names.iter().flat_map(|name| signatures.iter().map(move |types| (name, types))) {
            engine.register_raw_fn(name, signature, move |_, arguments| {
                check(arguments)?;
                let rest: Vec<Dynamic> = arguments[1..].iter_mut().map(|argument| argument.take()).collect();
                UNCHECKED.eval_fn_call::<Dynamic>(name, Some(&mut *arguments[0]), rest)
            });
        }
    };
    checked(&["insert"], &[&[list, integer, any]], stores_its_last);
    checked(&["set"], &[&[list, integer, any], &[map, text, any]], stores_its_last);
    checked(&["append"], &[&[list, list]], stores_its_last);
    checked(&["mixin", "fill_with"], &[&[map, map]], stores_its_last);
    checked(
        &["splice"],
        &[&[list, integer, integer, list], &[list, range, list], &[list, inclusive_range, list]],
        stores_its_last,
    );
    checked(&["replace"], &[&[text, text, text], &[text, character, text]], replaces);
    checked(
        &["split", "split_rev"],
        &[&[text, text], &[text, character], &[text, text, integer], &[text, character, integer]],
        splits,
    );
    checked(&["split", "to_chars"], &[&[text]], splits);
    checked(&["sub_string", "crop", "chars", "pop", "split"], &[&[text, integer]], lists_its_characters);
    checked(
        &["sub_string", "crop", "chars"],
        &[&[text, integer, integer], &[text, range], &[text, inclusive_range]],
        lists_its_characters,
    );
    checked(&["chars", "get$chars"], &[&[text]], lists_its_characters);
    checked(&["index_of"], &[&[text, text, integer], &[text, character, integer]], lists_its_characters);
    // Given text for a closure, these would call whichever function it names.
    checked(
        &["map", "filter", "some", "all", "dedup", "sort", "drain", "retain", "reduce", "reduce_rev"],
        &[&[list, text], &[list, text, any]],
        |_| failure("expected a closure, such as |item| item > 0, but found text"),
    );
    engine
        .register_fn("push", |list: &mut Array, item: Dynamic| check_storable(&item).map(|()| list.push(item)))
        .register_fn("pad", pad_list)
        .register_fn("pad", pad_text)
        .register_fn("pad", |text: &mut ImmutableString, length: i64, with: char| {
            pad_text(text, length, &with.to_string())
        })
        .register_fn("map", map_list)
        .register_fn("map", map_entries)
        .register_fn("zip", zip)
        .register_fn("range", stepped_range);
}

fn stores_its_last(arguments: &[&mut Dynamic]) -> Outcome<()> {
    arguments.last().map_or(Ok(()), |stored| check_storable(stored))
}

fn text_of(argument: &Dynamic) -> ImmutableString {
    argument.as_immutable_string_ref().map_or_else(|_| argument.to_string().into(), |text| text.clone())
}

fn replaces(arguments: &[&mut Dynamic]) -> Outcome<()> {
    let places = text_of(arguments[0]).matches(text_of(arguments[1]).as_str()).count();
    watch::reserve(places.saturating_mul(text_of(arguments[2]).len()))
}

fn splits(arguments: &[&mut Dynamic]) -> Outcome<()> {
    let text = text_of(arguments[0]);
    let pieces = arguments.get(1).map_or(text.len(), |separator| text.matches(text_of(separator).as_str()).count());
    watch::reserve(pieces.saturating_mul(PIECE_BYTES))
}

fn lists_its_characters(arguments: &[&mut Dynamic]) -> Outcome<()> {
    watch::reserve(text_of(arguments[0]).len().saturating_mul(size_of::<char>()))
}

fn missing(length: i64, present: usize) -> usize {
    usize::try_from(length.max(0)).unwrap_or(usize::MAX).saturating_sub(present)
}

fn pad_list(list: &mut Array, length: i64, item: Dynamic) -> Outcome<()> {
    check_storable(&item)?;
    let missing = missing(length, list.len());
    watch::reserve(missing.saturating_mul(ITEM_BYTES))?;
    let mut collected = Collected::default();
    for _ in 0..missing {
        watch::step()?;
        list.push(counted(item.clone(), &mut collected)?);
    }
    Ok(())
}

fn counted(item: Dynamic, collected: &mut Collected) -> Outcome<Dynamic> {
    collected.add(Size::of(&item).bytes)?;
    Ok(item)
}

/// This and the next two are Rhai's own, but for counting what they collect.
fn map_list(context: NativeCallContext, list: &mut Array, by: FnPtr) -> Outcome<Array> {
    let mut collected = Collected::default();
    let mut results = Array::with_capacity(list.len());
    for (index, item) in (0_i64..).zip(list) {
        let result = by.call_raw_with_extra_args("map", &context, Some(item), [], [index.into()], Some(0))?;
        results.push(counted(result, &mut collected)?);
    }
    Ok(results)
}

fn map_entries(context: NativeCallContext, entries: &mut Map, by: FnPtr) -> Outcome<Map> {
    let mut collected = Collected::default();
    let mut results = Map::new();
    for (key, item) in entries {
        let result = by.call_raw_with_extra_args("map", &context, Some(item), [key.into()], [], Some(1))?;
        results.insert(key.clone(), counted(result, &mut collected)?);
    }
    Ok(results)
}

fn zip(context: NativeCallContext, list: &mut Array, other: Array, by: FnPtr) -> Outcome<Array> {
    let mut collected = Collected::default();
    let mut results = Array::new();
    for (index, (left, right)) in (0_i64..).zip(list.iter().zip(other)) {
        let result = by.call_raw_with_extra_args("zip", &context, None, [left.clone(), right], [index.into()], None)?;
        results.push(counted(result, &mut collected)?);
    }
    Ok(results)
}

fn pad_text(text: &mut ImmutableString, length: i64, with: &str) -> Outcome<()> {
    let missing = missing(length, text.chars().count());
    let width = with.chars().count();
    if missing == 0 {
        return Ok(());
    }
    if width == 0 {
        return failure("`pad` cannot fill anything with empty text");
    }
    watch::reserve((missing / width).saturating_mul(with.len()))?;
    let padding = with.repeat(missing / width) + with.chars().take(missing % width).collect::<String>().as_str();
    *text += padding.as_str();
    Ok(())
}

/// A list, so that it can be given back as a value as other ranges can.
fn stepped_range(from: i64, to: i64, step: i64) -> Outcome<Array> {
    if step == 0 {
        return failure("the step of a range cannot be zero");
    }
    let count = if (from < to) == (step > 0) { to.abs_diff(from).div_ceil(step.unsigned_abs()) } else { 0 };
    let count = usize::try_from(count).unwrap_or(usize::MAX);
    watch::reserve(count.saturating_mul(size_of::<Dynamic>()))?;
    Ok(std::iter::successors(Some(from), |number| number.checked_add(step))
        .take(count)
        .map(Dynamic::from_int)
        .collect())
}

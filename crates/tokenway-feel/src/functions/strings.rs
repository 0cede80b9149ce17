//! Functions of text. Places count characters, from 1.

use regex::{Regex, RegexBuilder};
use tokenway_script::{Decimal, Fault};

use super::{Outcome, position};
use crate::Datum::{self, List, Null, Number, Text};
use crate::Evaluator;
use crate::evaluate::BYTES_PER_OPERATION;

pub(super) const SIGNATURES: &str = "string(from); string length(string); upper case(string); lower case(string);
    substring(string, start position, length?); substring before(string, match); substring after(string, match);
    contains(string, match); starts with(string, match); ends with(string, match); trim(string); is blank(string);
    matches(input, pattern, flags?); replace(input, pattern, replacement, flags?); split(string, delimiter);
    extract(string, pattern); string join(list, delimiter?); number(from, grouping separator?, decimal separator?)";

/// What compiling a pattern costs, in operations.
const PATTERN_COST: usize = 500;
const LARGEST_PATTERN: usize = 1 << 20;

pub(super) fn run(evaluator: &mut Evaluator, name: &str, arguments: &[Datum]) -> Outcome {
    Ok(match (name, arguments) {
        ("string", [value]) if !value.is_null() => value.text().into(),
        ("string length", [Text(text)]) => text.chars().count().into(),
        ("upper case", [Text(text)]) => text.to_uppercase().into(),
        ("lower case", [Text(text)]) => text.to_lowercase().into(),
        ("trim", [Text(text)]) => text.trim().into(),
        ("is blank", [Text(text)]) => text.trim().is_empty().into(),
        ("substring", [Text(text), Number(start), length @ ..]) => substring(text, *start, length.first()).into(),
        ("substring before", [Text(text), Text(part)]) => text.split_once(&**part).map_or("", |it| it.0).into(),
        ("substring after", [Text(text), Text(part)]) => text.split_once(&**part).map_or("", |it| it.1).into(),
        ("contains", [Text(text), Text(part)]) => text.contains(&**part).into(),
        ("starts with", [Text(text), Text(part)]) => text.starts_with(&**part).into(),
        ("ends with", [Text(text), Text(part)]) => text.ends_with(&**part).into(),
        ("matches", [Text(text), Text(pattern), flags @ ..]) => {
            compiled(evaluator, pattern, flags)?.map(|pattern| pattern.is_match(text)).into()
        }
        ("split", [Text(text), Text(pattern)]) => {
            compiled(evaluator, pattern, &[])?.map(|pattern| pattern.split(text).collect::<Datum>()).into()
        }
        ("extract", [Text(text), Text(pattern)]) => {
            let found = |pattern: Regex| pattern.find_iter(text).map(|it| it.as_str()).collect::<Datum>();
            compiled(evaluator, pattern, &[])?.map(found).into()
        }
        ("replace", [Text(text), Text(pattern), Text(replacement), flags @ ..]) => {
            let Some(pattern) = compiled(evaluator, pattern, flags)? else { return Ok(Null) };
            let most = pattern.find_iter(text).count().saturating_mul(replacement.len());
            let copied = text.len().saturating_mul(replacement.matches('$').count());
            evaluator.spend(most.saturating_add(copied) / BYTES_PER_OPERATION)?;
            pattern.replace_all(text, &with_braces(replacement)).into_owned().into()
        }
        ("string join", [List(items)] | [List(items), Null]) => joined(items, "").into(),
        ("string join", [List(items), Text(delimiter)]) => {
            evaluator.spend(items.len().saturating_mul(delimiter.len()) / BYTES_PER_OPERATION)?;
            joined(items, delimiter).into()
        }
        ("number", [Text(text), separators @ ..]) => number(text, separators).into(),
        _ => Null,
    })
}

fn substring(text: &str, start: Decimal, length: Option<&Datum>) -> Option<String> {
    let skipped = position(&start.trunc().into(), text.chars().count());
    let taken = match length {
        None | Some(Null) => usize::MAX,
        Some(Number(length)) => usize::try_from(length.trunc()).ok()?,
        Some(_) => return None,
    };
    match skipped {
        Some(skipped) => Some(text.chars().skip(skipped).take(taken).collect()),
        None => (start >= Decimal::ONE).then(String::new),
    }
}

/// `None` for flags that FEEL does not have. A pattern that we cannot compile may be a valid one, so it is a fault.
fn compiled(evaluator: &mut Evaluator, pattern: &str, flags: &[Datum]) -> Result<Option<Regex>, Fault> {
    evaluator.spend(PATTERN_COST)?;
    let flags = match flags {
        [] | [Null] => "",
        [Text(flags)] if flags.chars().all(|flag| "smixq".contains(flag)) => flags,
        _ => return Ok(None),
    };
    let pattern = if flags.contains('q') { regex::escape(pattern) } else { pattern.to_owned() };
    let built = RegexBuilder::new(&pattern)
        .dot_matches_new_line(flags.contains('s'))
        .multi_line(flags.contains('m'))
        .case_insensitive(flags.contains('i'))
        .ignore_whitespace(flags.contains('x'))
        .size_limit(LARGEST_PATTERN)
        .build();
    built.map(Some).map_err(|error| {
        let why = error.to_string();
        Fault::Failed(format!("a pattern cannot be used: {}", why.lines().last().unwrap_or_default()))
    })
}

/// FEEL's `$1a` is the first group and an `a`, which the regex crate writes as `${1}a`.
fn with_braces(replacement: &str) -> String {
    let (mut written, mut letters) = (String::new(), replacement.chars().peekable());
    while let Some(letter) = letters.next() {
        if letter == '$' {
            let group = letters.next_if(char::is_ascii_digit);
            written += &group.map_or("$$".to_owned(), |digit| format!("${{{digit}}}"));
        } else if letter == '\\' && letters.next_if_eq(&'$').is_some() {
            written += "$$";
        } else {
            if letter == '\\' {
                letters.next_if_eq(&'\\');
            }
            written.push(letter);
        }
    }
    written
}

fn joined(items: &[Datum], delimiter: &str) -> Option<String> {
    let mut texts = Vec::new();
    for item in items.iter().filter(|item| !item.is_null()) {
        let Text(text) = item else { return None };
        texts.push(&**text);
    }
    Some(texts.join(delimiter))
}

fn number(text: &str, separators: &[Datum]) -> Option<Decimal> {
    let separator = |place: usize, allowed: &[&str]| match separators.get(place) {
        None | Some(Null) => Some(None),
        Some(Text(given)) if allowed.contains(&&**given) => Some(Some(given.to_string())),
        Some(_) => None,
    };
    let (grouping, point) = (separator(0, &[" ", ",", "."])?, separator(1, &[",", "."])?);
    if grouping.is_some() && grouping == point {
        return None;
    }
    let text = grouping.map_or(text.to_owned(), |grouping| text.replace(&grouping, ""));
    let text = point.map_or(text.clone(), |point| text.replace(&point, "."));
    if text.contains('_') { None } else { text.parse().ok() }
}

//! Functions of contexts.

use tokenway_script::Name;

use super::Outcome;
use super::lists::spread;
use crate::Datum::{self, Context, List, Null, Text};
use crate::Evaluator;

pub(super) const SIGNATURES: &str = "get value(m, key); get value(context, key); get value(context, keys);
    get entries(m); get entries(context); context(entries); context merge(contexts...); put all(contexts...);
    context put(context, key, value); context put(context, keys, value); put(context, key, value)";

pub(super) fn run(evaluator: &mut Evaluator, name: &str, arguments: &[Datum]) -> Outcome {
    Ok(match (name, arguments) {
        ("get value", [context @ Context(_), keys]) if !keys.items().is_empty() => {
            let mut path = keys.items().iter();
            path.try_fold(context, |inner, key| if let Text(key) = key { inner.entry(key) } else { None })
                .cloned()
                .into()
        }
        ("get entries", [Context(entries)]) => {
            let pair =
                |(key, value): &(Name, Datum)| [("key".into(), Text(key.clone())), ("value".into(), value.clone())];
            entries.iter().map(|entry| Context(pair(entry).into())).collect()
        }
        ("context", [pairs @ (List(_) | Context(_))]) => {
            let mut entries = Vec::new();
            for pair in pairs.items() {
                evaluator.spend(entries.len())?;
                let (Some(Text(key)), Some(value)) = (pair.entry("key"), pair.entry("value")) else { return Ok(Null) };
                if put(&mut entries, key, value.clone()) {
                    return Ok(Null);
                }
            }
            Context(entries.into())
        }
        ("context merge" | "put all", _) => {
            let mut merged = Vec::new();
            for context in spread(arguments) {
                let Context(entries) = context else { return Ok(Null) };
                for (key, value) in entries.iter() {
                    evaluator.spend(merged.len())?;
                    put(&mut merged, key, value.clone());
                }
            }
            Context(merged.into())
        }
        ("context put" | "put", [context, keys, value]) => put_at(context, keys.items(), value).into(),
        _ => Null,
    })
}

/// Says whether the key was there.
fn put(entries: &mut Vec<(Name, Datum)>, key: &Name, value: Datum) -> bool {
    let place = entries.iter().position(|(found, _)| found == key);
    match place {
        Some(place) => entries[place].1 = value,
        None => entries.push((key.clone(), value)),
    }
    place.is_some()
}

fn put_at(context: &Datum, keys: &[Datum], value: &Datum) -> Option<Datum> {
    let (Context(entries), [Text(key), deeper @ ..]) = (context, keys) else { return None };
    let value = if deeper.is_empty() { value.clone() } else { put_at(context.entry(key)?, deeper, value)? };
    let mut entries = entries.to_vec();
    put(&mut entries, key, value);
    Some(Context(entries.into()))
}

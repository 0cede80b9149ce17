//! Paths into values, such as `lines[1].receipt`.

use std::sync::Arc;

use crate::{Error, ErrorCode, Result, Value, Values};

/// For Tokenway's own tools: puts a value at a path, and makes the maps and lists on the way. A list grows by one item
/// at most.
pub fn set_at_path(values: &mut Values, path: &str, value: Value) -> Result<()> {
    const MOST_STEPS: usize = 64;
    let refuse = |why: &str| Error::new(ErrorCode::InvalidInput, format!("nothing can be put at `{path}`: {why}"));
    if path.matches(['.', '[']).count() > MOST_STEPS {
        return Err(refuse("the path is too long"));
    }
    let (name, rest) = split_name(path).map_err(refuse)?;
    let changed = with_value(values.get(name).cloned().unwrap_or_default(), rest, value).map_err(refuse)?;
    values.insert(name.to_owned(), changed);
    Ok(())
}

const MALFORMED: &str = "expected a path such as `receipt` or `lines[0].receipt`";

fn split_name(path: &str) -> Result<(&str, &str), &'static str> {
    let (name, rest) = path.split_at(path.find(['.', '[']).unwrap_or(path.len()));
    if name.is_empty() { Err(MALFORMED) } else { Ok((name, rest)) }
}

fn with_value(around: Value, path: &str, value: Value) -> Result<Value, &'static str> {
    if path.is_empty() {
        return Ok(value);
    }
    // The command line gives a form its lists and maps as text.
    let around = around.as_str().and_then(|text| Value::from_json(text).ok()).unwrap_or(around);
    if let Some(path) = path.strip_prefix('.') {
        let (name, rest) = split_name(path)?;
        let mut entries = match around {
            Value::Null => Values::new(),
            Value::Map(entries) => Arc::unwrap_or_clone(entries),
            _ => return Err("the path leads through a value that is no map"),
        };
        let entry = with_value(entries.remove(name).unwrap_or_default(), rest, value)?;
        entries.insert(name.to_owned(), entry);
        return Ok(entries.into());
    }
    let (place, rest) = path.strip_prefix('[').and_then(|path| path.split_once(']')).ok_or(MALFORMED)?;
    let place: usize = place.parse().map_err(|_| MALFORMED)?;
    let mut items = match &around {
        Value::Null => Vec::new(),
        Value::List(items) => items.to_vec(),
        _ => return Err("the path leads through a value that is no list"),
    };
    if place == items.len() {
        items.push(Value::Null);
    }
    let item = items.get_mut(place).ok_or("the list is shorter than that; items are counted from 0")?;
    *item = with_value(std::mem::take(item), rest, value)?;
    Ok(items.into())
}

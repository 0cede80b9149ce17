//! Values to and from Rhai's. By hand, because Rhai's serde bridge turns decimals into floats.

use std::ops::{Range, RangeInclusive};

use rhai::Dynamic;

use super::explain::kind_of;
use crate::number::plain;
use crate::value::Allowance;
use crate::{Fault, SizeError, Value, Values};

/// Adds to `bytes` roughly what the copy takes in memory.
pub(crate) fn to_dynamic(value: &Value, bytes: &mut usize) -> Dynamic {
    *bytes += size_of::<Dynamic>();
    match value {
        Value::Null => Dynamic::UNIT,
        Value::Bool(boolean) => Dynamic::from_bool(*boolean),
        Value::Integer(integer) => Dynamic::from_int(*integer),
        Value::Decimal(decimal) => Dynamic::from_decimal(plain(*decimal)),
        Value::Text(text) => {
            *bytes += text.len();
            Dynamic::from(rhai::ImmutableString::from(&**text))
        }
        Value::List(items) => Dynamic::from_array(items.iter().map(|item| to_dynamic(item, bytes)).collect()),
        Value::Map(entries) => {
            *bytes += size_of::<Dynamic>() * 24 + entries.keys().map(String::len).sum::<usize>();
            Dynamic::from_map(entries.iter().map(|(key, item)| (key.into(), to_dynamic(item, bytes))).collect())
        }
    }
}

/// Whether `copy` is still exactly what [`to_dynamic`] made of `original`. Unlike `==`, it tells `2` from `2.00`.
pub(crate) fn is_unchanged(original: &Value, copy: &Dynamic) -> bool {
    match original {
        Value::Null => copy.is_unit(),
        Value::Bool(boolean) => copy.as_bool() == Ok(*boolean),
        Value::Integer(integer) => copy.as_int() == Ok(*integer),
        Value::Decimal(decimal) => {
            copy.as_decimal().is_ok_and(|copy| copy == *decimal && copy.scale() == plain(*decimal).scale())
        }
        Value::Text(text) => copy.as_immutable_string_ref().is_ok_and(|copy| copy.as_str() == &**text),
        Value::List(items) => {
            let Ok(copies) = copy.as_array_ref() else { return false };
            items.len() == copies.len() && items.iter().zip(copies.iter()).all(|(item, copy)| is_unchanged(item, copy))
        }
        Value::Map(entries) => {
            let Ok(copies) = copy.as_map_ref() else { return false };
            // Both are in the order of their keys.
            let mut pairs = entries.iter().zip(copies.iter());
            entries.len() == copies.len()
                && pairs.all(|((key, item), (name, copy))| key == name.as_str() && is_unchanged(item, copy))
        }
    }
}

/// Why one of Rhai's values cannot become ours. Each message reads well after the value's name.
#[derive(Debug, thiserror::Error)]
pub(crate) enum Unfit {
    #[error(transparent)]
    Size(#[from] SizeError),
    #[error("holds {0}, which cannot be kept as a value")]
    Kind(&'static str),
}

impl Unfit {
    pub(crate) fn fault(self, name: &str) -> Fault {
        let message = format!("{name} {self}");
        match self {
            Unfit::Size(_) => Fault::Limit(message),
            Unfit::Kind(_) => Fault::Failed(message),
        }
    }
}

/// A character becomes text, and a range a list.
pub(crate) fn to_value(dynamic: &Dynamic, max_bytes: usize, max_depth: usize) -> Result<Value, Unfit> {
    convert(dynamic, &mut Allowance::new(max_bytes, max_depth), 0)
}

/// Also gives its size, roughly as JSON.
pub(crate) fn to_sized_value(dynamic: &Dynamic, max_bytes: usize, max_depth: usize) -> Result<(Value, usize), Unfit> {
    let mut allowance = Allowance::new(max_bytes, max_depth);
    let value = convert(dynamic, &mut allowance, 0)?;
    Ok((value, allowance.spent()))
}

fn convert(dynamic: &Dynamic, allowance: &mut Allowance, depth: usize) -> Result<Value, Unfit> {
    let scalar = if let Ok(integer) = dynamic.as_int() {
        Value::Integer(integer)
    } else if let Ok(boolean) = dynamic.as_bool() {
        Value::Bool(boolean)
    } else if let Ok(decimal) = dynamic.as_decimal() {
        decimal.into()
    } else if let Ok(text) = dynamic.as_immutable_string_ref() {
        text.as_str().into()
    } else if let Ok(character) = dynamic.as_char() {
        character.to_string().into()
    } else if dynamic.is_unit() {
        Value::Null
    } else {
        return convert_collection(dynamic, allowance, depth);
    };
    allowance.spend_on(&scalar, depth)?;
    Ok(scalar)
}

fn convert_collection(dynamic: &Dynamic, allowance: &mut Allowance, depth: usize) -> Result<Value, Unfit> {
    if let Ok(items) = dynamic.as_array_ref() {
        allowance.open(items.len(), depth)?;
        items.iter().map(|item| convert(item, allowance, depth + 1)).collect()
    } else if let Ok(entries) = dynamic.as_map_ref() {
        allowance.open(entries.len(), depth)?;
        let mut values = Values::new();
        for (key, item) in entries.iter() {
            allowance.spend_on_key(key)?;
            values.insert(key.to_string(), convert(item, allowance, depth + 1)?);
        }
        Ok(values.into())
    } else if let Some(range) = dynamic.read_lock::<Range<i64>>() {
        convert_range(range.clone(), allowance, depth)
    } else if let Some(range) = dynamic.read_lock::<RangeInclusive<i64>>() {
        convert_range(range.clone(), allowance, depth)
    } else {
        Err(Unfit::Kind(kind_of(dynamic)))
    }
}

fn convert_range(range: impl Iterator<Item = i64>, allowance: &mut Allowance, depth: usize) -> Result<Value, Unfit> {
    allowance.open(range.size_hint().0, depth)?;
    range.map(|number| convert(&Dynamic::from_int(number), allowance, depth + 1)).collect()
}

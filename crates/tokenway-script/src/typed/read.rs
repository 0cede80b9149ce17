//! Reads any `Deserialize` type from a value.

use std::any::type_name;
use std::collections::btree_map;
use std::iter::Enumerate;
use std::slice;

use rust_decimal::prelude::ToPrimitive;
use serde::de::value::MapDeserializer;
use serde::de::{self, Deserialize, DeserializeOwned, DeserializeSeed, Deserializer, Error, Unexpected, Visitor};
use serde::forward_to_deserialize_any;

use super::{Mismatch, RAW_JSON, is_decimal};
use crate::number::plain;
use crate::{Decimal, Value, Values, parse_number};

type Read<T> = Result<T, Mismatch>;

/// The `T` that a value stands for.
pub fn from_value<T: DeserializeOwned>(value: &Value) -> Read<T> {
    T::deserialize(Reader::of(value))
}

#[derive(Clone, Copy)]
struct Reader<'a> {
    value: &'a Value,
    /// A map's key is always text, and may stand for a number or a boolean.
    is_key: bool,
}

impl<'a> Reader<'a> {
    fn of(value: &'a Value) -> Reader<'a> {
        Reader { value, is_key: false }
    }

    /// The value, for a type that wants a number or a boolean.
    fn scalar(self) -> Value {
        match self.value {
            Value::Text(key) if self.is_key => Value::from_json(key).unwrap_or_else(|_| self.value.clone()),
            value => value.clone(),
        }
    }

    fn integer<'de, V: Visitor<'de>>(self, visitor: V) -> Read<V::Value> {
        match self.scalar() {
            Value::Decimal(decimal) if decimal.is_integer() => visit_whole(decimal.normalize().mantissa(), visitor),
            Value::Decimal(_) => Err(Mismatch::invalid_type(Unexpected::Other("a fraction"), &visitor)),
            other => Reader::of(&other).deserialize_any(visitor),
        }
    }

    fn refuse<T>(self, expected: &dyn de::Expected) -> Read<T> {
        Err(Mismatch::invalid_type(Unexpected::Other(self.value.kind()), expected))
    }
}

macro_rules! read_integers {
    ($($method:ident)+) => {$(
        fn $method<V: Visitor<'de>>(self, visitor: V) -> Read<V::Value> {
            self.integer(visitor)
        }
    )+};
}

impl<'de> Deserializer<'de> for Reader<'_> {
    type Error = Mismatch;

    fn deserialize_any<V: Visitor<'de>>(self, visitor: V) -> Read<V::Value> {
        match self.value {
            Value::Null => visitor.visit_unit(),
            Value::Bool(boolean) => visitor.visit_bool(*boolean),
            Value::Integer(integer) => visitor.visit_i64(*integer),
            Value::Decimal(decimal) => visit_decimal(*decimal, visitor),
            Value::Text(text) => visit_text(text, visitor),
            Value::List(items) => visit_list(items, visitor),
            Value::Map(entries) => visit_map(entries, visitor),
        }
    }

    read_integers!(deserialize_i8 deserialize_i16 deserialize_i32 deserialize_i64 deserialize_i128);
    read_integers!(deserialize_u8 deserialize_u16 deserialize_u32 deserialize_u64 deserialize_u128);

    fn deserialize_bool<V: Visitor<'de>>(self, visitor: V) -> Read<V::Value> {
        Reader::of(&self.scalar()).deserialize_any(visitor)
    }

    fn deserialize_f32<V: Visitor<'de>>(self, visitor: V) -> Read<V::Value> {
        self.deserialize_f64(visitor)
    }

    fn deserialize_f64<V: Visitor<'de>>(self, visitor: V) -> Read<V::Value> {
        Reader::of(&self.scalar()).deserialize_any(visitor)
    }

    fn deserialize_option<V: Visitor<'de>>(self, visitor: V) -> Read<V::Value> {
        if self.value.is_null() { visitor.visit_none() } else { visitor.visit_some(self) }
    }

    fn deserialize_newtype_struct<V: Visitor<'de>>(self, name: &'static str, visitor: V) -> Read<V::Value> {
        if name == RAW_JSON {
            return visitor.visit_map(MapDeserializer::new(std::iter::once((RAW_JSON, self.value.to_json()))));
        }
        visitor.visit_newtype_struct(self)
    }

    /// Serde would also fill a struct from a list, by position.
    fn deserialize_struct<V: Visitor<'de>>(self, _: &str, _: &[&str], visitor: V) -> Read<V::Value> {
        match self.value {
            Value::Map(entries) => visit_map(entries, visitor),
            _ => self.refuse(&visitor),
        }
    }

    fn deserialize_enum<V: Visitor<'de>>(self, _: &str, _: &[&str], visitor: V) -> Read<V::Value> {
        if let Value::Text(name) = self.value {
            return visitor.visit_enum(de::value::StrDeserializer::new(name));
        }
        match self.value.as_map().filter(|entries| entries.len() == 1).and_then(Values::first_key_value) {
            Some((name, content)) => visitor.visit_enum(Variant { name, content }),
            None => self.refuse(&visitor),
        }
    }

    fn deserialize_ignored_any<V: Visitor<'de>>(self, visitor: V) -> Read<V::Value> {
        visitor.visit_unit()
    }

    forward_to_deserialize_any!(char str string bytes byte_buf unit unit_struct seq tuple tuple_struct map identifier);
}

/// In the narrowest form, since most types take no 128-bit number.
fn visit_whole<'de, V: Visitor<'de>>(whole: i128, visitor: V) -> Read<V::Value> {
    if let Ok(signed) = i64::try_from(whole) {
        visitor.visit_i64(signed)
    } else if let Ok(unsigned) = u64::try_from(whole) {
        visitor.visit_u64(unsigned)
    } else {
        visitor.visit_i128(whole)
    }
}

fn visit_decimal<'de, V: Visitor<'de>>(decimal: Decimal, visitor: V) -> Read<V::Value> {
    let digits = plain(decimal).to_string();
    if is_decimal(type_name::<V::Value>()) {
        return visitor.visit_str(&digits);
    }
    // For flattened fields and tagged enums serde makes a copy, before it knows which type is wanted.
    let is_copy = type_name::<V::Value>().starts_with("serde") && type_name::<V::Value>().contains("Content");
    if decimal.is_integer() {
        match (decimal.to_i64(), decimal.to_u64()) {
            (Some(signed), _) if is_copy => return visitor.visit_i64(signed),
            (None, Some(unsigned)) => return visitor.visit_u64(unsigned),
            _ => {}
        }
    }
    let float: f64 = digits.parse().map_err(Mismatch::custom)?;
    // The copy holds no decimals. A `Decimal` is read from text as well, and then keeps the digits that a float drops.
    if is_copy && parse_number(&format!("{float:?}")) != Some(Ok(decimal.into())) {
        return visitor.visit_str(&digits);
    }
    visitor.visit_f64(float)
}

fn visit_text<'de, V: Visitor<'de>>(text: &str, visitor: V) -> Read<V::Value> {
    // `Decimal` would round it without a word.
    if is_decimal(type_name::<V::Value>())
        && let Some(Err(inexact)) = parse_number(text)
    {
        return Err(Mismatch::custom(inexact));
    }
    visitor.visit_str(text)
}

fn visit_list<'de, V: Visitor<'de>>(items: &[Value], visitor: V) -> Read<V::Value> {
    let mut rest = Items(items.iter().enumerate());
    let read = visitor.visit_seq(&mut rest)?;
    match rest.0.next() {
        Some((taken, _)) => Err(Mismatch::new(format!("expected a list of {taken}, found one of {}", items.len()))),
        None => Ok(read),
    }
}

fn visit_map<'de, V: Visitor<'de>>(entries: &Values, visitor: V) -> Read<V::Value> {
    visitor.visit_map(Entries { rest: entries.iter(), current: None }).map_err(|mismatch| mismatch.placed_in(entries))
}

struct Items<'a>(Enumerate<slice::Iter<'a, Value>>);

impl<'de> de::SeqAccess<'de> for Items<'_> {
    type Error = Mismatch;

    fn next_element_seed<S: DeserializeSeed<'de>>(&mut self, seed: S) -> Read<Option<S::Value>> {
        let Some((index, item)) = self.0.next() else { return Ok(None) };
        seed.deserialize(Reader::of(item)).map(Some).map_err(|mismatch| mismatch.at(index))
    }
}

struct Entries<'a> {
    rest: btree_map::Iter<'a, String, Value>,
    current: Option<(&'a String, &'a Value)>,
}

impl<'de> de::MapAccess<'de> for Entries<'_> {
    type Error = Mismatch;

    fn next_key_seed<S: DeserializeSeed<'de>>(&mut self, seed: S) -> Read<Option<S::Value>> {
        self.current = self.rest.next();
        let Some((key, _)) = self.current else { return Ok(None) };
        seed.deserialize(Reader { value: &key.into(), is_key: true }).map(Some).map_err(|mismatch| mismatch.under(key))
    }

    fn next_value_seed<S: DeserializeSeed<'de>>(&mut self, seed: S) -> Read<S::Value> {
        let (key, value) = self.current.take().ok_or_else(|| Mismatch::new("a map's value has no key"))?;
        seed.deserialize(Reader::of(value)).map_err(|mismatch| mismatch.under(key))
    }
}

/// An enum's variant with content: a map with one entry.
#[derive(Clone, Copy)]
struct Variant<'a> {
    name: &'a str,
    content: &'a Value,
}

impl<'de> de::EnumAccess<'de> for Variant<'_> {
    type Error = Mismatch;
    type Variant = Self;

    fn variant_seed<S: DeserializeSeed<'de>>(self, seed: S) -> Read<(S::Value, Self)> {
        Ok((seed.deserialize(Reader::of(&self.name.into()))?, self))
    }
}

impl<'de> de::VariantAccess<'de> for Variant<'_> {
    type Error = Mismatch;

    fn unit_variant(self) -> Read<()> {
        <()>::deserialize(Reader::of(self.content)).map_err(|mismatch| mismatch.under(self.name))
    }

    fn newtype_variant_seed<S: DeserializeSeed<'de>>(self, seed: S) -> Read<S::Value> {
        seed.deserialize(Reader::of(self.content)).map_err(|mismatch| mismatch.under(self.name))
    }

    fn tuple_variant<V: Visitor<'de>>(self, _: usize, visitor: V) -> Read<V::Value> {
        Reader::of(self.content).deserialize_seq(visitor).map_err(|mismatch| mismatch.under(self.name))
    }

    fn struct_variant<V: Visitor<'de>>(self, fields: &'static [&'static str], visitor: V) -> Read<V::Value> {
        Reader::of(self.content).deserialize_struct("", fields, visitor).map_err(|mismatch| mismatch.under(self.name))
    }
}

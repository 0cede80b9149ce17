//! Makes a value of any `Serialize` type, in the shape that its JSON would have.

use std::fmt::Debug;

use serde::ser::{self, Serialize};

use super::{Mismatch, RAW_JSON, is_decimal};
use crate::text::excerpt;
use crate::{Value, Values, parse_number};

/// More than any engine takes. It keeps a long chain of boxes from overflowing the stack.
const MAX_DEPTH: usize = 256;
/// How `serde_json` writes a number in an application that has its feature `arbitrary_precision`.
const JSON_NUMBER: &str = "$serde_json::private::Number";

type Written<T = Value> = Result<T, Mismatch>;

/// The value that stands for `data`.
pub fn to_value<T: Serialize + ?Sized>(data: &T) -> Written {
    write(data, 0)
}

fn write<T: Serialize + ?Sized>(data: &T, outer_depth: usize) -> Written {
    if outer_depth >= MAX_DEPTH {
        return Err(Mismatch::new(format!("is nested deeper than the limit of {MAX_DEPTH} levels")));
    }
    data.serialize(Writer { type_name: std::any::type_name::<T>(), depth: outer_depth + 1 })
}

/// `Debug` writes a float in the shortest form that reads back as the same float.
fn number(number: impl Debug) -> Written {
    number_from_text(&format!("{number:?}"))
}

fn number_from_text(text: &str) -> Written {
    match parse_number(text) {
        Some(number) => number.map_err(|inexact| Mismatch::new(inexact.to_string())),
        None => Err(Mismatch::new(format!("expected a finite number, found {}", excerpt(text)))),
    }
}

/// An enum's variant with content is a map with one entry.
fn tagged(variant: Option<&str>, content: Value) -> Value {
    match variant {
        Some(variant) => Values::from([(variant.to_owned(), content)]).into(),
        None => content,
    }
}

fn within(variant: Option<&str>, mismatch: Mismatch) -> Mismatch {
    match variant {
        Some(variant) => mismatch.under(variant),
        None => mismatch,
    }
}

struct Writer {
    /// Of what is being written.
    type_name: &'static str,
    depth: usize,
}

impl Writer {
    fn list(self, variant: Option<&'static str>) -> Written<ListWriter> {
        Ok(ListWriter { items: Vec::new(), variant, depth: self.depth })
    }

    fn map(self, variant: Option<&'static str>) -> MapWriter {
        MapWriter { entries: Values::new(), key: None, variant, holds_json: false, depth: self.depth }
    }
}

macro_rules! write_with {
    ($convert:expr; $($method:ident($type:ty)),+) => {$(
        fn $method(self, data: $type) -> Written {
            $convert(data)
        }
    )+};
}

fn integer(integer: impl Into<i64>) -> Written {
    Ok(Value::Integer(integer.into()))
}

impl ser::Serializer for Writer {
    type Ok = Value;
    type Error = Mismatch;
    type SerializeSeq = ListWriter;
    type SerializeTuple = ListWriter;
    type SerializeTupleStruct = ListWriter;
    type SerializeTupleVariant = ListWriter;
    type SerializeMap = MapWriter;
    type SerializeStruct = MapWriter;
    type SerializeStructVariant = MapWriter;

    write_with!(integer; serialize_i8(i8), serialize_i16(i16), serialize_i32(i32), serialize_i64(i64));
    write_with!(integer; serialize_u8(u8), serialize_u16(u16), serialize_u32(u32));
    write_with!(number; serialize_u64(u64), serialize_i128(i128), serialize_u128(u128));
    write_with!(number; serialize_f32(f32), serialize_f64(f64));

    fn serialize_bool(self, boolean: bool) -> Written {
        Ok(boolean.into())
    }

    fn serialize_char(self, character: char) -> Written {
        Ok(character.to_string().into())
    }

    fn serialize_str(self, text: &str) -> Written {
        if !is_decimal(self.type_name) {
            return Ok(text.into());
        }
        // A whole one must not become an integer, which scripts would divide without a fraction.
        let number = number_from_text(text)?;
        Ok(number.as_decimal().map_or(number, Value::from))
    }

    fn serialize_bytes(self, bytes: &[u8]) -> Written {
        Ok(bytes.iter().map(|&byte| i64::from(byte)).collect())
    }

    fn serialize_none(self) -> Written {
        Ok(Value::Null)
    }

    fn serialize_some<T: Serialize + ?Sized>(self, data: &T) -> Written {
        write(data, self.depth)
    }

    fn serialize_unit(self) -> Written {
        Ok(Value::Null)
    }

    fn serialize_unit_struct(self, _: &'static str) -> Written {
        Ok(Value::Null)
    }

    fn serialize_unit_variant(self, _: &'static str, _: u32, variant: &'static str) -> Written {
        Ok(variant.into())
    }

    fn serialize_newtype_struct<T: Serialize + ?Sized>(self, _: &'static str, data: &T) -> Written {
        write(data, self.depth)
    }

    fn serialize_newtype_variant<T>(self, _: &'static str, _: u32, variant: &'static str, data: &T) -> Written
    where
        T: Serialize + ?Sized,
    {
        let content = write(data, self.depth).map_err(|mismatch| mismatch.under(variant))?;
        Ok(tagged(Some(variant), content))
    }

    fn serialize_seq(self, _: Option<usize>) -> Written<ListWriter> {
        self.list(None)
    }

    fn serialize_tuple(self, _: usize) -> Written<ListWriter> {
        self.list(None)
    }

    fn serialize_tuple_struct(self, _: &'static str, _: usize) -> Written<ListWriter> {
        self.list(None)
    }

    fn serialize_tuple_variant(self, _: &'static str, _: u32, variant: &'static str, _: usize) -> Written<ListWriter> {
        self.list(Some(variant))
    }

    fn serialize_map(self, _: Option<usize>) -> Written<MapWriter> {
        Ok(self.map(None))
    }

    fn serialize_struct(self, name: &'static str, _: usize) -> Written<MapWriter> {
        Ok(MapWriter { holds_json: name == RAW_JSON || name == JSON_NUMBER, ..self.map(None) })
    }

    fn serialize_struct_variant(self, _: &'static str, _: u32, variant: &'static str, _: usize) -> Written<MapWriter> {
        Ok(self.map(Some(variant)))
    }
}

struct ListWriter {
    items: Vec<Value>,
    variant: Option<&'static str>,
    depth: usize,
}

macro_rules! writes_lists {
    ($($trait:ident::$method:ident),+) => {$(
        impl ser::$trait for ListWriter {
            type Ok = Value;
            type Error = Mismatch;

            fn $method<T: Serialize + ?Sized>(&mut self, data: &T) -> Written<()> {
                let item = write(data, self.depth).map_err(|it| within(self.variant, it.at(self.items.len())))?;
                self.items.push(item);
                Ok(())
            }

            fn end(self) -> Written {
                Ok(tagged(self.variant, Value::List(self.items.into())))
            }
        }
    )+};
}

writes_lists!(
    SerializeSeq::serialize_element,
    SerializeTuple::serialize_element,
    SerializeTupleStruct::serialize_field,
    SerializeTupleVariant::serialize_field
);

struct MapWriter {
    entries: Values,
    /// The key whose value comes next.
    key: Option<String>,
    variant: Option<&'static str>,
    /// It is no real struct: its one field is JSON text.
    holds_json: bool,
    depth: usize,
}

impl MapWriter {
    fn insert<T: Serialize + ?Sized>(&mut self, key: &str, data: &T) -> Written<()> {
        let placed = |mismatch: Mismatch| within(self.variant, mismatch.under(key));
        let value = write(data, self.depth).map_err(placed)?;
        if self.entries.insert(key.to_owned(), value).is_some() {
            return Err(placed(Mismatch::new("is given twice")));
        }
        Ok(())
    }

    fn finish(self) -> Written {
        if self.holds_json
            && let Some(Value::Text(json)) = self.entries.values().next()
        {
            return Value::from_json(json).map_err(|error| Mismatch::new(error.to_string()));
        }
        Ok(tagged(self.variant, self.entries.into()))
    }
}

impl ser::SerializeMap for MapWriter {
    type Ok = Value;
    type Error = Mismatch;

    fn serialize_key<T: Serialize + ?Sized>(&mut self, key: &T) -> Written<()> {
        let key = write(key, self.depth)?;
        if matches!(key, Value::Null | Value::List(_) | Value::Map(_)) {
            return Err(Mismatch::new(format!(
                "a map's key must be text, a number or a boolean, found {}",
                key.kind()
            )));
        }
        self.key = Some(key.to_string());
        Ok(())
    }

    fn serialize_value<T: Serialize + ?Sized>(&mut self, data: &T) -> Written<()> {
        let key = self.key.take().ok_or_else(|| Mismatch::new("a map's value has no key"))?;
        self.insert(&key, data)
    }

    fn end(self) -> Written {
        self.finish()
    }
}

macro_rules! writes_structs {
    ($($trait:ident),+) => {$(
        impl ser::$trait for MapWriter {
            type Ok = Value;
            type Error = Mismatch;

            fn serialize_field<T: Serialize + ?Sized>(&mut self, key: &'static str, data: &T) -> Written<()> {
                self.insert(key, data)
            }

            fn end(self) -> Written {
                self.finish()
            }
        }
    )+};
}

writes_structs!(SerializeStruct, SerializeStructVariant);

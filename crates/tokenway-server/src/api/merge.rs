//! Reads one struct from two places: the parameters of the path, and then the query or the body.
//!
//! The second is read straight from its text, since a `serde_json::Value` on the way would round decimals.

use std::fmt;

use serde::de::{DeserializeSeed, Deserializer, Error, IntoDeserializer, MapAccess, Visitor};

pub(super) struct Merged<'a, D> {
    /// Each field that the path fills, with its text.
    pub path: &'a [(&'static str, String)],
    /// Fields of the struct that this route does not take.
    pub left_out: &'a [&'static str],
    pub rest: D,
}

impl<'de, D: Deserializer<'de>> Deserializer<'de> for Merged<'_, D> {
    type Error = D::Error;

    fn deserialize_struct<V: Visitor<'de>>(
        self,
        _name: &'static str,
        fields: &'static [&'static str],
        visitor: V,
    ) -> Result<V::Value, D::Error> {
        let mut allowed = fields.to_vec();
        allowed.retain(|field| !self.left_out.contains(field) && !self.path.iter().any(|(key, _)| key == field));
        self.rest.deserialize_map(MergingVisitor { path: self.path, allowed, visitor })
    }

    fn deserialize_any<V: Visitor<'de>>(self, _: V) -> Result<V::Value, D::Error> {
        Err(D::Error::custom("a route's input must be a struct with named fields"))
    }

    serde::forward_to_deserialize_any! {
        bool i8 i16 i32 i64 u8 u16 u32 u64 f32 f64 char str string bytes byte_buf option unit unit_struct
        newtype_struct seq tuple tuple_struct map enum identifier ignored_any
    }
}

/// Hands the struct's own visitor the entries of both places.
struct MergingVisitor<'a, V> {
    path: &'a [(&'static str, String)],
    allowed: Vec<&'static str>,
    visitor: V,
}

impl<'de, V: Visitor<'de>> Visitor<'de> for MergingVisitor<'_, V> {
    type Value = V::Value;

    fn expecting(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.write_str("an object")
    }

    fn visit_map<A: MapAccess<'de>>(self, rest: A) -> Result<V::Value, A::Error> {
        self.visitor.visit_map(Entries { path: self.path, allowed: self.allowed, rest })
    }
}

struct Entries<'a, A> {
    /// Those of the path that are still to come.
    path: &'a [(&'static str, String)],
    /// The keys that the rest may have. A body cannot name another task than its path does.
    allowed: Vec<&'static str>,
    rest: A,
}

impl<'de, A: MapAccess<'de>> MapAccess<'de> for Entries<'_, A> {
    type Error = A::Error;

    fn next_key_seed<K: DeserializeSeed<'de>>(&mut self, seed: K) -> Result<Option<K::Value>, A::Error> {
        if let Some((key, _)) = self.path.first() {
            return seed.deserialize(key.into_deserializer()).map(Some);
        }
        let Some(key) = self.rest.next_key::<String>()? else { return Ok(None) };
        if self.allowed.is_empty() {
            return Err(A::Error::custom(format!("unknown field `{key}`, there are no fields")));
        }
        if !self.allowed.contains(&key.as_str()) {
            let expected = self.allowed.join("`, `");
            return Err(A::Error::custom(format!("unknown field `{key}`, expected one of `{expected}`")));
        }
        seed.deserialize(key.into_deserializer()).map(Some)
    }

    fn next_value_seed<V: DeserializeSeed<'de>>(&mut self, seed: V) -> Result<V::Value, A::Error> {
        let Some(((_, text), later)) = self.path.split_first() else {
            return self.rest.next_value_seed(seed);
        };
        self.path = later;
        // Unlike serde's own deserializer of text, this one can fill a newtype, such as an id.
        seed.deserialize(serde_json::Value::from(text.as_str())).map_err(A::Error::custom)
    }
}

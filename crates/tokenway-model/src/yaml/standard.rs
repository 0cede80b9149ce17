//! Plain data in standard YAML, read by serde_yaml.
//!
//! serde_yaml tells either what a scalar is or how it was written, and `19.90` and `007` need both. So it reads twice:
//! first the [`Shape`] of the document, and then, knowing where the scalars are, their text.

use std::collections::HashMap;
use std::fmt;

use serde::de::{self, DeserializeSeed, MapAccess, SeqAccess, Visitor};
use serde::{Deserialize, Deserializer};

use super::expand::expand;
use super::{Content, Node, parse_without_errors};
use crate::report::Report;
use crate::{Diagnostic, FileLimits, Severity, Source, Span};

/// Reads a file that must be standard YAML, with aliases and merges applied.
pub fn read_standard(source: &Source, limits: &FileLimits) -> Result<Node, Vec<Diagnostic>> {
    // serde_yaml has no limit on size, keeps no places, and does not notice a value that a comma has cut.
    let placed = parse_without_errors(source, limits)?;
    let refuse = |span, why: &str| {
        let message = format!("this is not standard YAML: {why}");
        vec![source.diagnostic(Severity::Error, "yaml_syntax", span, message)]
    };
    let mut tree = read(source.text()).map_err(|error| {
        let offset = error.location().map_or(0, |location| location.index());
        refuse(Span::at(offset), &error.to_string())
    })?;
    expand(&mut tree, &mut HashMap::new(), &mut Report::new(source));
    copy_places(&mut tree, &placed)
        .map_err(|span| refuse(span, "parsers read it differently; write it out, in quotes"))?;
    Ok(tree)
}

fn read(text: &str) -> Result<Node, serde_yaml::Error> {
    // A `---` at the very end begins a second document, which is empty.
    let document = || {
        serde_yaml::Deserializer::from_str(text).next().ok_or(<serde_yaml::Error as de::Error>::custom("it is empty"))
    };
    let shape = Shape::deserialize(document()?)?;
    (&shape).deserialize(document()?)
}

/// Fails with the first place at which the trees say different things.
fn copy_places(node: &mut Node, placed: &Node) -> Result<(), Span> {
    node.span = placed.span;
    match (&mut node.content, &placed.content) {
        (Content::Scalar(one), Content::Scalar(other)) if one.is_null() && other.is_null() => {}
        (Content::Scalar(one), Content::Scalar(other))
            if one.text == other.text && one.is_text() == other.is_text() => {}
        (Content::List(items), Content::List(others)) if items.len() == others.len() => {
            for (item, other) in items.iter_mut().zip(others) {
                copy_places(item, other)?;
            }
        }
        (Content::Map(entries), Content::Map(others)) if entries.len() == others.len() => {
            for ((key, value), (other_key, other_value)) in entries.iter_mut().zip(others) {
                if key.as_key() != other_key.as_key() {
                    return Err(other_key.span);
                }
                key.span = other_key.span;
                copy_places(value, other_value)?;
            }
        }
        _ => return Err(placed.span),
    }
    Ok(())
}

enum Shape {
    Text,
    /// Null, a boolean or a number.
    Typed,
    List(Vec<Shape>),
    /// The shapes of its values.
    Map(Vec<Shape>),
}

impl<'de> Deserialize<'de> for Shape {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Shape, D::Error> {
        deserializer.deserialize_any(ShapeVisitor)
    }
}

struct ShapeVisitor;

macro_rules! visit_typed {
    ($($method:ident($kind:ty)),*) => {$(
        fn $method<E>(self, _: $kind) -> Result<Shape, E> {
            Ok(Shape::Typed)
        }
    )*};
}

impl<'de> Visitor<'de> for ShapeVisitor {
    type Value = Shape;

    fn expecting(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        formatter.write_str("plain data")
    }

    visit_typed!(visit_bool(bool), visit_i64(i64), visit_u64(u64), visit_i128(i128), visit_u128(u128), visit_f64(f64));

    fn visit_unit<E>(self) -> Result<Shape, E> {
        Ok(Shape::Typed)
    }

    fn visit_str<E>(self, _: &str) -> Result<Shape, E> {
        Ok(Shape::Text)
    }

    fn visit_seq<A: SeqAccess<'de>>(self, mut list: A) -> Result<Shape, A::Error> {
        let mut items = Vec::new();
        while let Some(item) = list.next_element()? {
            items.push(item);
        }
        Ok(Shape::List(items))
    }

    fn visit_map<A: MapAccess<'de>>(self, mut map: A) -> Result<Shape, A::Error> {
        let mut values = Vec::new();
        while let Some((de::IgnoredAny, value)) = map.next_entry()? {
            values.push(value);
        }
        Ok(Shape::Map(values))
    }

    fn visit_enum<A: de::EnumAccess<'de>>(self, _: A) -> Result<Shape, A::Error> {
        Err(de::Error::custom("a value that begins with `!` needs quotes"))
    }
}

/// The second reading.
impl<'de> DeserializeSeed<'de> for &Shape {
    type Value = Node;

    fn deserialize<D: Deserializer<'de>>(self, deserializer: D) -> Result<Node, D::Error> {
        match self {
            Shape::Text => Ok(Node::text(String::deserialize(deserializer)?, Span::default())),
            Shape::Typed => Ok(Node::plain(String::deserialize(deserializer)?, Span::default())),
            Shape::List(items) => deserializer.deserialize_seq(Children(items)),
            Shape::Map(values) => deserializer.deserialize_map(Children(values)),
        }
    }
}

struct Children<'a>(&'a [Shape]);

impl<'de> Visitor<'de> for Children<'_> {
    type Value = Node;

    fn expecting(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        formatter.write_str("a list or map")
    }

    fn visit_seq<A: SeqAccess<'de>>(self, mut list: A) -> Result<Node, A::Error> {
        let mut items = Vec::with_capacity(self.0.len());
        for shape in self.0 {
            items.extend(list.next_element_seed(shape)?);
        }
        Ok(Node::list(items, Span::default()))
    }

    fn visit_map<A: MapAccess<'de>>(self, mut map: A) -> Result<Node, A::Error> {
        let mut entries = Vec::with_capacity(self.0.len());
        for shape in self.0 {
            // As a plain scalar, `<<` is the merge key. Other keys are only ever used as text.
            entries.extend(map.next_entry_seed(&Shape::Typed, shape)?);
        }
        Ok(Node::map(entries, Span::default()))
    }
}

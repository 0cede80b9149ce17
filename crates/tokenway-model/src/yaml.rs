//! A tree of scalars, lists and maps in which every node knows its place.
//!
//! [`parse`] builds one from YAML, with aliases and merges applied. Other front ends build one with
//! [`Node`]'s constructors, and then a span need only say where a node came from.

mod build;
mod expand;
mod input;
mod parse;
mod pasted;
mod pitfalls;
mod quoting;
mod scalar;
mod standard;
mod stored;
mod tags;
mod write;

use std::sync::Arc;

use tokenway_script::{Value, Values};

pub(crate) use parse::parse_into;
pub use parse::{parse, parse_without_errors};
pub(crate) use pasted::special_space;
pub(crate) use pitfalls::check_folded_comments;
pub(crate) use quoting::quoted_form;
use scalar::Style;
pub use scalar::{NumberError, Scalar};
pub use standard::read_standard;
pub use stored::write_stored;
pub use write::write;

use crate::Span;

#[derive(Debug, Clone)]
pub struct Node {
    pub span: Span,
    pub content: Content,
}

#[derive(Debug, Clone)]
pub enum Content {
    Scalar(Scalar),
    List(Vec<Node>),
    /// In the order written. After [`parse`], keys are scalars and none is repeated.
    Map(Vec<(Node, Node)>),
}

/// A scalar that cannot become a value.
#[derive(Debug, thiserror::Error)]
#[error("{source}; if it is text, put it in quotes")]
pub struct ValueError {
    pub span: Span,
    source: NumberError,
}

impl Node {
    /// Text, whatever it looks like.
    pub fn text(text: impl Into<Arc<str>>, span: Span) -> Node {
        Node::scalar(text.into(), Style::Built, false, span)
    }

    /// What the text would be without quotes in YAML: null, a boolean, a number, or else text.
    pub fn plain(text: impl Into<Arc<str>>, span: Span) -> Node {
        Node::scalar(text.into(), Style::Built, true, span)
    }

    pub fn list(items: Vec<Node>, span: Span) -> Node {
        Node { span, content: Content::List(items) }
    }

    pub fn map(entries: Vec<(Node, Node)>, span: Span) -> Node {
        Node { span, content: Content::Map(entries) }
    }

    /// The tree whose [`to_value`](Node::to_value) is `value`.
    pub fn from_value(value: &Value, span: Span) -> Node {
        let entry = |(key, value): (&String, &Value)| (Node::text(key.as_str(), span), Node::from_value(value, span));
        match value {
            Value::Text(text) => Node::text(text.clone(), span),
            Value::List(items) => Node::list(items.iter().map(|item| Node::from_value(item, span)).collect(), span),
            Value::Map(values) => Node::map(values.iter().map(entry).collect(), span),
            other => Node::plain(other.to_json(), span),
        }
    }

    fn scalar(text: Arc<str>, style: Style, typed: bool, span: Span) -> Node {
        Node { span, content: Content::Scalar(Scalar { text, style, typed }) }
    }

    /// The value under a key of a map.
    pub fn get(&self, key: &str) -> Option<&Node> {
        self.as_map()?.iter().find(|(name, _)| name.as_key() == key).map(|(_, value)| value)
    }

    /// Any scalar but null, as written: `007` and `1.10` stay as they are.
    pub fn as_text(&self) -> Option<&str> {
        self.as_scalar().filter(|scalar| !scalar.is_null()).map(Scalar::text)
    }

    /// The text of a map's key. Here even `null` is a name.
    pub fn as_key(&self) -> &str {
        self.as_scalar().map_or("", Scalar::text)
    }

    pub fn as_scalar(&self) -> Option<&Scalar> {
        match &self.content {
            Content::Scalar(scalar) => Some(scalar),
            _ => None,
        }
    }

    pub fn as_list(&self) -> Option<&[Node]> {
        match &self.content {
            Content::List(items) => Some(items),
            _ => None,
        }
    }

    pub fn as_map(&self) -> Option<&[(Node, Node)]> {
        match &self.content {
            Content::Map(entries) => Some(entries),
            _ => None,
        }
    }

    pub fn is_null(&self) -> bool {
        self.as_scalar().is_some_and(Scalar::is_null)
    }

    /// Fails on a number that cannot be held exactly.
    pub fn to_value(&self) -> Result<Value, ValueError> {
        match &self.content {
            Content::Scalar(scalar) => scalar.to_value().map_err(|source| ValueError { span: self.span, source }),
            Content::List(items) => items.iter().map(Node::to_value).collect(),
            Content::Map(entries) => entries
                .iter()
                .map(|(key, value)| Ok((key.as_key().to_owned(), value.to_value()?)))
                .collect::<Result<Values, _>>()
                .map(Value::from),
        }
    }

    /// The first list or map that lies more than `depth` levels down.
    pub(crate) fn deeper_than(&self, depth: usize) -> Option<Span> {
        match &self.content {
            Content::Scalar(_) => None,
            _ if depth == 0 => Some(self.span),
            Content::List(items) => items.iter().find_map(|item| item.deeper_than(depth - 1)),
            Content::Map(entries) => entries.iter().find_map(|(_, value)| value.deeper_than(depth - 1)),
        }
    }
}

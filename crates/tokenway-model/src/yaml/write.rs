//! A tree as YAML, written by serde_yaml.
//!
//! Its serializer takes a number only as a binary float, which would lose digits, and cannot be asked for quotes.
//! So such a scalar is handed over as text behind a mark that gets it the right style, and the marks are then removed.

use std::hash::{BuildHasher, RandomState};

use serde_yaml::Value as Yaml;

use super::{Content, Node};
use crate::Span;

/// YAML that parses to the same tree, with keys in order and every digit kept.
pub fn write(node: &Node) -> String {
    // Random, so that no text holds it.
    let mark = format!("mark{:016x}", RandomState::new().hash_one(()));
    let written = serde_yaml::to_string(&marked(node, &mark)).expect("texts, lists and maps can always be written");
    written.replace(&format!("\\0{mark}"), "").replace(&mark, "")
}

fn marked(node: &Node, mark: &str) -> Yaml {
    match &node.content {
        Content::Scalar(scalar) if scalar.is_text() => text(scalar.text(), mark),
        Content::Scalar(scalar) if scalar.is_null() => Yaml::Null,
        // Behind a word, a number or boolean needs no quotes.
        Content::Scalar(scalar) => Yaml::String(format!("{mark}{}", scalar.text())),
        Content::List(items) => items.iter().map(|item| marked(item, mark)).collect(),
        Content::Map(entries) => {
            Yaml::Mapping(entries.iter().map(|(key, value)| (text(key.as_key(), mark), marked(value, mark))).collect())
        }
    }
}

fn text(text: &str, mark: &str) -> Yaml {
    // A zero can be written only in double quotes.
    Yaml::String(if needs_double_quotes(text) { format!("\0{mark}{text}") } else { text.to_owned() })
}

/// Whether serde_yaml's own choice of style could be read back as something else.
fn needs_double_quotes(text: &str) -> bool {
    // It takes `1e999` for text, and so would leave it bare.
    let is_unfit_number = Node::plain(text, Span::default()).to_value().is_err();
    // It follows YAML 1.1, in which these end a line.
    let has_old_line_end = text.contains(['\u{85}', '\u{2028}', '\u{2029}']);
    // Parsers count the indentation of such a block differently.
    let is_indented_block = text.contains('\n') && text.starts_with([' ', '\n']);
    text == "<<" || is_unfit_number || has_old_line_end || is_indented_block
}

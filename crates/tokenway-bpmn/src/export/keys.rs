//! The keys of a process, node or flow. Those that standard XML does not take go into our extension.

use tokenway_model::Span;
use tokenway_model::yaml::{self, Node};

use super::xml::{Element, can_hold};

#[derive(Default)]
pub(super) struct Keys<'a> {
    written: Option<&'a Node>,
    carried: Vec<&'static str>,
    added: Vec<(Node, Node)>,
}

impl<'a> Keys<'a> {
    pub fn of(written: Option<&'a Node>) -> Self {
        Self { written, ..Self::default() }
    }

    pub fn text(&self, key: &str) -> Option<&'a str> {
        self.written?.get(key)?.as_text()
    }

    /// Says that standard XML carries these.
    pub fn carry(&mut self, keys: &[&'static str]) {
        self.carried.extend(keys);
    }

    /// A text for standard XML. It stays in the extension too if XML cannot hold it.
    pub fn take(&mut self, key: &'static str) -> Option<&'a str> {
        let text = self.text(key)?;
        self.carried.extend(can_hold(text).then_some(key));
        Some(text)
    }

    pub fn add(&mut self, key: &str, text: &str) {
        self.added.push((Node::text(key, Span::default()), Node::text(text, Span::default())));
    }

    /// What every element begins with: its documentation, and then our extension.
    pub fn opening(mut self) -> impl Iterator<Item = Element> + use<> {
        let documentation = self.take("description").map(|text| Element::new("documentation").text(text));
        let written = self.written.and_then(Node::as_map).unwrap_or_default();
        self.added.extend(written.iter().filter(|(key, _)| !self.carried.contains(&key.as_key())).cloned());
        let extension = (!self.added.is_empty()).then(|| {
            let text = yaml::write(&Node::map(self.added, Span::default()));
            Element::new("extensionElements").child(Element::new("tokenway:keys").text(format!("\n{text}")))
        });
        documentation.into_iter().chain(extension)
    }
}

//! A YAML map while it is built. All that is in it points at one place in the XML.

use tokenway_model::Span;
use tokenway_model::yaml::{Content, Node};

#[derive(Clone)]
pub(super) struct Keys {
    pub span: Span,
    entries: Vec<(String, Node)>,
}

impl Keys {
    pub fn at(span: Span) -> Self {
        Self { span, entries: Vec::new() }
    }

    pub fn of_kind(kind: &str, span: Span) -> Self {
        let mut keys = Self::at(span);
        keys.text("type", kind);
        keys
    }

    pub fn set(&mut self, key: &str, value: Node) {
        match self.entries.iter_mut().find(|(found, _)| found == key) {
            Some(entry) => entry.1 = value,
            None => self.entries.push((key.to_owned(), value)),
        }
    }

    pub fn text(&mut self, key: &str, text: impl AsRef<str>) {
        self.set(key, Node::text(text.as_ref(), self.span));
    }

    pub fn optional(&mut self, key: &str, text: Option<impl AsRef<str>>) {
        text.into_iter().for_each(|text| self.text(key, text));
    }

    /// A number or a boolean, if the text spells one.
    pub fn plain(&mut self, key: &str, text: &str) {
        self.set(key, Node::plain(text, self.span));
    }

    /// Leaves an empty map out.
    pub fn map(&mut self, key: &str, inner: Self) {
        if !inner.is_empty() {
            self.set(key, inner.finish());
        }
    }

    /// Takes a value from another document.
    pub fn adopt(&mut self, key: &str, value: &Node) {
        fn relocate(node: &mut Node, span: Span) {
            node.span = span;
            match &mut node.content {
                Content::Scalar(_) => {}
                Content::List(items) => items.iter_mut().for_each(|item| relocate(item, span)),
                Content::Map(entries) => {
                    entries.iter_mut().flat_map(|(key, value)| [key, value]).for_each(|it| relocate(it, span))
                }
            }
        }
        let mut value = value.clone();
        relocate(&mut value, self.span);
        self.set(key, value);
    }

    pub fn merge(&mut self, other: Self) {
        other.entries.into_iter().for_each(|(key, value)| self.set(&key, value));
    }

    pub fn get(&self, key: &str) -> Option<&Node> {
        self.entries.iter().find(|(found, _)| found == key).map(|(_, value)| value)
    }

    /// A copy of the map under this key, to add to.
    pub fn inner(&self, key: &str) -> Self {
        let entries = self.get(key).and_then(Node::as_map).unwrap_or_default();
        let entries = entries.iter().map(|(key, value)| (key.as_key().to_owned(), value.clone())).collect();
        Self { span: self.span, entries }
    }

    pub fn names(&self) -> impl Iterator<Item = &str> {
        self.entries.iter().map(|(key, _)| key.as_str())
    }

    pub fn has(&self, key: &str) -> bool {
        self.get(key).is_some()
    }

    pub fn take(&mut self, key: &str) -> Option<Node> {
        let place = self.entries.iter().position(|(found, _)| found == key)?;
        Some(self.entries.remove(place).1)
    }

    pub fn is_empty(&self) -> bool {
        self.entries.is_empty()
    }

    pub fn kind(&self) -> &str {
        self.get("type").and_then(Node::as_text).unwrap_or_default()
    }

    /// Makes it a placeholder, because of this BPMN element or attribute.
    pub fn refuse(&mut self, element: &str, why: &str) {
        self.add_refusal(&format!("{element}: {why}"));
    }

    /// Sets a key, or else makes it a placeholder.
    pub fn or_refuse(&mut self, key: &str, element: &str, text: Result<String, String>) {
        match text {
            Ok(text) => self.text(key, text),
            Err(why) => self.refuse(element, &why),
        }
    }

    pub fn take_refusals(&mut self, from: &mut Self) {
        from.take("placeholder").iter().filter_map(Node::as_text).for_each(|refusal| self.add_refusal(refusal));
    }

    fn add_refusal(&mut self, refusal: &str) {
        const ENOUGH: usize = 2000;
        match self.get("placeholder").and_then(Node::as_text) {
            Some(earlier) if earlier.len() > ENOUGH || earlier.contains(refusal) => {}
            Some(earlier) => self.text("placeholder", format!("{earlier}; {refusal}")),
            None => self.text("placeholder", refusal),
        }
    }

    /// The same place in the graph as a node of another kind that does nothing.
    pub fn become_stand_in(&mut self, kind: &str) {
        const KEPT: [&str; 7] = ["type", "name", "description", "lane", "placeholder", "next", "stray_flows"];
        self.entries.retain(|(key, _)| KEPT.contains(&key.as_str()));
        self.text("type", kind);
    }

    pub fn finish(self) -> Node {
        Node::map(self.entries.into_iter().map(|(key, value)| (Node::text(key, self.span), value)).collect(), self.span)
    }
}

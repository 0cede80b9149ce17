//! Takes typed pieces out of a YAML tree, and notes every problem with its place.

use std::path::PathBuf;
use std::str::FromStr;

use tokenway::{Diagnostic, Period, Severity, Value, Values};
use tokenway_model::yaml::Node;
use tokenway_model::{Source, Span};
use tokenway_script::nearest;

pub(crate) struct Reader {
    pub source: Source,
    /// What the file's paths are relative to.
    pub folder: PathBuf,
    pub diagnostics: Vec<Diagnostic>,
}

impl Reader {
    pub fn error(&mut self, code: &str, span: Span, message: String) {
        self.diagnostics.push(self.source.diagnostic(Severity::Error, code, span, message));
    }

    /// Passes `found` on, and reports it if it is missing.
    fn expecting<T>(&mut self, found: Option<T>, node: &Node, expected: &str) -> Option<T> {
        if found.is_none() {
            self.error("wrong_type", node.span, format!("expected {expected}"));
        }
        found
    }

    pub fn text(&mut self, node: &Node, what: &str) -> Option<String> {
        self.expecting(node.as_text().map(str::to_owned), node, what)
    }

    pub fn number<T: FromStr>(&mut self, node: &Node, what: &str) -> Option<T> {
        self.expecting(node.as_text().and_then(|text| text.parse().ok()), node, what)
    }

    pub fn period(&mut self, node: &Node) -> Option<Period> {
        self.expecting(node.as_text().and_then(|text| text.parse().ok()), node, "a duration such as 90s, 2h or P1D")
    }

    pub fn optional_text(&mut self, map: &Node, key: &str) -> Option<String> {
        self.text(map.get(key)?, "text")
    }

    pub fn one_of(&mut self, node: &Node, what: &str, known: &[&str]) -> Option<String> {
        let text = self.text(node, &format!("one of {}", known.join(", ")))?;
        if !known.contains(&text.as_str()) {
            self.error("unknown_value", node.span, format!("unknown {what} `{text}`; {}", advice(&text, known)));
        }
        Some(text)
    }

    pub fn list<'n>(&mut self, node: &'n Node, of: &str) -> &'n [Node] {
        self.expecting(node.as_list(), node, &format!("a list of {of}")).unwrap_or_default()
    }

    pub fn texts(&mut self, node: &Node, of: &str) -> Vec<String> {
        self.list(node, of).iter().filter_map(|item| self.text(item, "a name")).collect()
    }

    /// A map's entries, as its key's text and the value.
    pub fn entries<'n>(&mut self, node: &'n Node, of: &str) -> Vec<(String, &'n Node)> {
        let entries = self.expecting(node.as_map(), node, &format!("a map of {of}")).unwrap_or_default();
        entries.iter().filter_map(|(key, value)| Some((self.text(key, "a name")?, value))).collect()
    }

    pub fn value(&mut self, node: &Node) -> Option<Value> {
        node.to_value().map_err(|error| self.error("invalid_value", error.span, error.to_string())).ok()
    }

    pub fn values(&mut self, node: &Node) -> Values {
        let entries = self.entries(node, "names to values");
        entries.into_iter().filter_map(|(name, value)| Some((name, self.value(value)?))).collect()
    }

    /// Reports each key that is not `known`. Gives `None` if the node is no map.
    pub fn keys(&mut self, node: &Node, place: &str, known: &[&str]) -> Option<()> {
        let expected = format!("{place}: a map with keys such as {}", known.join(", "));
        for (key, _) in self.expecting(node.as_map(), node, &expected)? {
            let name = key.as_text().unwrap_or_default();
            if !known.contains(&name) {
                self.error(
                    "unknown_key",
                    key.span,
                    format!("unknown key `{name}` in {place}; {}", advice(name, known)),
                );
            }
        }
        Some(())
    }

    /// Like [`Reader::keys`], for a map of checks that must hold at least one.
    pub fn some_keys(&mut self, node: &Node, place: &str, known: &[&str]) {
        self.keys(node, place, known);
        if node.as_map().is_some_and(<[_]>::is_empty) {
            self.error("tests_nothing", node.span, format!("this tests nothing; give one of {}", known.join(", ")));
        }
    }

    pub fn required<'n>(&mut self, node: &'n Node, place: &str, key: &str) -> Option<&'n Node> {
        let found = node.get(key);
        if found.is_none() {
            self.error("missing_key", head(node), format!("{place} needs `{key}`"));
        }
        found
    }

    /// A list that must be there and hold something, or else nothing would be tested.
    pub fn filled_list<'n>(&mut self, node: &'n Node, place: &str, key: &str) -> &'n [Node] {
        let Some(list) = self.required(node, place, key) else { return &[] };
        if list.as_list().is_some_and(<[Node]>::is_empty) {
            self.error("tests_nothing", list.span, format!("`{key}` is empty, so nothing is tested"));
        }
        self.list(list, key)
    }
}

/// Where a map begins: its first key.
pub(crate) fn head(node: &Node) -> Span {
    node.as_map().and_then(<[_]>::first).map_or(node.span, |(key, _)| key.span)
}

fn advice(name: &str, known: &[&str]) -> String {
    match nearest(name, known.iter().copied()) {
        Some(near) => format!("did you mean `{near}`?"),
        None => format!("expected one of {}", known.join(", ")),
    }
}

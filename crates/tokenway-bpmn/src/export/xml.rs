//! A small tree of XML elements, written with indentation and with all text escaped.

pub(super) struct Element {
    name: &'static str,
    attributes: Vec<(&'static str, String)>,
    children: Vec<Element>,
    text: String,
}

impl Element {
    pub fn new(name: &'static str) -> Self {
        Self { name, attributes: Vec::new(), children: Vec::new(), text: String::new() }
    }

    pub fn with(self, name: &'static str, value: impl ToString) -> Self {
        self.with_some(name, Some(value))
    }

    pub fn with_some(mut self, name: &'static str, value: Option<impl ToString>) -> Self {
        self.attributes.extend(value.map(|value| (name, value.to_string())));
        self
    }

    pub fn child(self, child: Element) -> Self {
        self.children([child])
    }

    pub fn children(mut self, children: impl IntoIterator<Item = Element>) -> Self {
        self.children.extend(children);
        self
    }

    /// For an element without children.
    pub fn text(self, text: impl Into<String>) -> Self {
        Self { text: text.into(), ..self }
    }

    pub fn document(&self) -> String {
        let mut out = String::from("<?xml version=\"1.0\" encoding=\"UTF-8\"?>\n");
        self.write(&mut out, 0);
        out
    }

    fn write(&self, out: &mut String, depth: usize) {
        let margin = "  ".repeat(depth);
        out.extend([&margin, "<", self.name]);
        for (name, value) in &self.attributes {
            out.extend([" ", name, "=\""]);
            escape(out, value, true);
            out.push('"');
        }
        if self.children.is_empty() && self.text.is_empty() {
            return out.push_str(" />\n");
        }
        out.push('>');
        escape(out, &self.text, false);
        if !self.children.is_empty() {
            out.push('\n');
            self.children.iter().for_each(|child| child.write(out, depth + 1));
            out.push_str(&margin);
        }
        out.extend(["</", self.name, ">\n"]);
    }
}

/// Whether the text comes back from XML unchanged.
pub(super) fn can_hold(text: &str) -> bool {
    !text.contains(is_forbidden)
}

/// XML allows the upper control characters, but a terminal that shows the file would obey them.
fn is_forbidden(character: char) -> bool {
    (character.is_control() && !matches!(character, '\t' | '\n' | '\r')) || matches!(character, '\u{fffe}' | '\u{ffff}')
}

/// Parsers turn a bare carriage return into a line feed, and in attributes all white space into spaces.
fn escape(out: &mut String, text: &str, in_attribute: bool) {
    for character in text.chars() {
        match character {
            '&' => *out += "&amp;",
            '<' => *out += "&lt;",
            '>' => *out += "&gt;",
            '\r' => *out += "&#13;",
            '"' if in_attribute => *out += "&quot;",
            '\n' if in_attribute => *out += "&#10;",
            '\t' if in_attribute => *out += "&#9;",
            _ if is_forbidden(character) => out.push(char::REPLACEMENT_CHARACTER),
            _ => out.push(character),
        }
    }
}

//! BPMN's elements in an XML document.

pub(super) use tokenway_xml::parse;
pub use tokenway_xml::{decode, is_xml};

use crate::MODEL;

pub(super) type Element<'a> = roxmltree::Node<'a, 'a>;

/// The engines whose extensions we read.
pub(super) fn is_engine(namespace: Option<&str>) -> bool {
    namespace.and_then(super::dialect::engine_of).is_some()
}

pub(super) trait Bpmn<'a>: Copy {
    /// Its name, if it is one of BPMN's own elements.
    fn kind(self) -> Option<&'a str>;

    fn all(self, name: &'static str) -> impl Iterator<Item = Element<'a>>;

    /// Its child elements of this name, in any namespace.
    fn parts(self, name: &'static str) -> impl Iterator<Item = Element<'a>>;

    /// An attribute without a namespace, unless it is blank.
    fn filled(self, name: &str) -> Option<&'a str>;

    /// All the text in it.
    fn content(self) -> String;

    fn is(self, name: &str) -> bool {
        self.kind() == Some(name)
    }

    fn first(self, name: &'static str) -> Option<Element<'a>> {
        self.all(name).next()
    }

    fn flag(self, name: &str) -> Option<bool> {
        self.filled(name).map(|value| value.eq_ignore_ascii_case("true") || value == "1")
    }
}

impl<'a> Bpmn<'a> for Element<'a> {
    fn kind(self) -> Option<&'a str> {
        (self.tag_name().namespace() == Some(MODEL)).then(|| self.tag_name().name())
    }

    fn all(self, name: &'static str) -> impl Iterator<Item = Element<'a>> {
        self.children().filter(move |child| child.is(name))
    }

    fn parts(self, name: &'static str) -> impl Iterator<Item = Element<'a>> {
        self.children().filter(move |child| child.tag_name().name() == name)
    }

    fn filled(self, name: &str) -> Option<&'a str> {
        let own = self.attributes().find(|attribute| attribute.namespace().is_none() && attribute.name() == name);
        own.map(|attribute| attribute.value().trim()).filter(|value| !value.is_empty())
    }

    fn content(self) -> String {
        self.children().filter(|child| child.is_text()).filter_map(|child| child.text()).collect()
    }
}

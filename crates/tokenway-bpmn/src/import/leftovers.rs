//! Makes sure that nothing is dropped in silence: every engine extension is read, refused or listed.

use tokenway_model::Severity;

use super::File;
use super::code::quoted;
use super::keys::Keys;
use super::known::{CODE, DESCRIPTIVE, HARMLESS, KNOWN_PARTS, is_harmless_elsewhere};
use super::xml::{Bpmn, Element, is_engine};
use crate::EXTENSION;

/// Refuses what is not known inside an extension element that has been read.
fn sweep_parts(extension: Element, keys: &mut Keys) {
    let holder = extension.tag_name().name();
    let Some((_, known)) = KNOWN_PARTS.iter().find(|(name, _)| *name == holder) else { return };
    for attribute in extension.attributes().filter(|it| it.namespace().is_none() && !it.value().trim().is_empty()) {
        if !known.contains(&attribute.name()) && !is_default(attribute.name(), attribute.value()) {
            keys.refuse(holder, &format!("its `{}` cannot be run", attribute.name()));
        }
    }
    for child in extension.children().filter(Element::is_element) {
        if known.contains(&child.tag_name().name()) {
            sweep_parts(child, keys);
        } else {
            keys.refuse(holder, &format!("its `{}` cannot be run", child.tag_name().name()));
        }
    }
}

/// Attributes that modellers write out with the value that they have anyway.
fn is_default(name: &str, value: &str) -> bool {
    value == "false" || [("scope", "global"), ("calledElementType", "key")].contains(&(name, value))
}

impl<'a> File<'a> {
    /// An engine's attribute.
    pub(super) fn setting(&self, element: Element<'a>, name: &'static str) -> Option<&'a str> {
        self.used.borrow_mut().insert((element.id(), name));
        self.peek(element, name)
    }

    /// The same, for a caller that does not answer for it.
    pub(super) fn peek(&self, element: Element<'a>, name: &str) -> Option<&'a str> {
        let found = element.attributes().find(|attribute| attribute.name() == name && is_engine(attribute.namespace()));
        found.map(|attribute| attribute.value().trim()).filter(|value| !value.is_empty())
    }

    /// An engine's extension elements of this name. The caller answers for all that is in them.
    pub(super) fn extensions(&self, element: Element<'a>, name: &'static str) -> Vec<Element<'a>> {
        self.used.borrow_mut().insert((element.id(), name));
        let all = element.all("extensionElements").flat_map(|holder| holder.parts(name));
        all.filter(|extension| is_engine(extension.tag_name().namespace())).collect()
    }

    pub(super) fn extension(&self, element: Element<'a>, name: &'static str) -> Option<Element<'a>> {
        self.extensions(element, name).into_iter().next()
    }

    pub(super) fn leave_out(&self, element: Element, what: String) {
        self.left_out.borrow_mut().entry(what).or_insert((self.span(element), 0)).1 += 1;
    }

    /// Refuses or lists whatever of this element has not been read.
    pub(super) fn sweep(&self, element: Element<'a>, keys: &mut Keys) {
        let attributes = element.attributes().filter(|it| it.namespace().is_some() && !it.value().trim().is_empty());
        let attributes =
            attributes.map(|attribute| (attribute.namespace(), attribute.name(), attribute.value().trim()));
        let extensions =
            element.all("extensionElements").flat_map(|holder| holder.children()).filter(Element::is_element);
        for (namespace, name, value) in
            attributes.chain(extensions.map(|it| (it.tag_name().namespace(), it.tag_name().name(), "")))
        {
            let is_plumbing = namespace
                .is_some_and(|namespace| namespace == EXTENSION || namespace.starts_with("http://www.w3.org/"));
            if is_plumbing || (is_engine(namespace) && self.used.borrow().contains(&(element.id(), name))) {
                continue;
            }
            if namespace.is_none_or(|namespace| is_harmless_elsewhere(namespace, name)) {
                self.leave_out(element, format!("extensions in the namespace {}", namespace.unwrap_or("of the file")));
            } else if (is_engine(namespace) && HARMLESS.contains(&name)) || is_default(name, value) {
                self.leave_out(element, format!("`{name}`"));
            } else {
                let what = if value.is_empty() { "this extension".to_owned() } else { quoted(value) };
                keys.refuse(name, &format!("{what} cannot be run"));
            }
        }
        for extension in element.all("extensionElements").flat_map(|holder| holder.children()) {
            if is_engine(extension.tag_name().namespace()) {
                sweep_parts(extension, keys);
            }
        }
        for code in element.children().filter(|child| child.kind().is_some_and(|kind| CODE.contains(&kind))) {
            self.sweep(code, keys);
        }
        for association in element.all("dataInputAssociation").chain(element.all("dataOutputAssociation")) {
            let mut computed =
                association.all("assignment").flat_map(|it| it.all("from")).chain(association.all("transformation"));
            if computed.any(|expression| !expression.content().trim().is_empty()) {
                keys.refuse(association.tag_name().name(), "it computes a value; write that as `input` or `output`");
            }
        }
    }

    pub(super) fn list_leftovers(&self) {
        for element in self.root.descendants() {
            let is_empty_pool = element.is("participant")
                && self.referred(element, "processRef").is_none_or(|it| !it.children().any(super::scope::is_node));
            match element.kind() {
                _ if self.is_handler_link(element) => {}
                Some(name) if DESCRIPTIVE.contains(&name) => self.leave_out(element, format!("`{name}`")),
                _ if is_empty_pool => self.leave_out(element, "a pool with nothing in it".to_owned()),
                _ => {}
            }
        }
        for (what, (span, count)) in self.left_out.take() {
            let message = format!(
                "left out{}: {what}",
                if count > 1 { format!(", here and in {} more places", count - 1) } else { String::new() }
            );
            self.diagnostics.borrow_mut().push(self.source.diagnostic(Severity::Warning, "left_out", span, message));
        }
    }
}

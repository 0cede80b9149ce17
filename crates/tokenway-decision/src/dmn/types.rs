//! Item definitions as FEEL types.

use tokenway_feel::Type;

use super::{Element, Reader, attribute, child, children, content};

/// Deeper parts of a type are not checked.
const DEEPEST: usize = 20;

impl<'a> Reader<'a> {
    pub(super) fn variable_type(&mut self, element: Element<'a>) -> Type {
        child(element, "variable").map_or(Type::Any, |variable| self.type_of(variable))
    }

    /// By its `typeRef`. A type that is not known allows anything.
    pub(super) fn type_of(&mut self, element: Element<'a>) -> Type {
        attribute(element, "typeRef").map_or(Type::Any, |name| self.named_type(name, 0))
    }

    pub(super) fn named_type(&mut self, written: &str, depth: usize) -> Type {
        // DMN 1.1 writes a namespace's prefix before it.
        let name = written.rsplit(':').next().unwrap_or(written);
        if let Some(known) = self.dialect.types.get(name) {
            return known.clone();
        }
        let Some(&definition) = self.definitions.get(name) else { return Type::named(name).unwrap_or_default() };
        // What a type that holds itself finds inside.
        self.dialect.types.insert(name.to_owned(), Type::named(name).unwrap_or_default());
        let defined = self.definition(definition, depth + 1);
        self.dialect.types.insert(name.to_owned(), defined.clone());
        defined
    }

    fn definition(&mut self, element: Element<'a>, depth: usize) -> Type {
        if depth > DEEPEST {
            return Type::Any;
        }
        let mut fields = Vec::new();
        for component in children(element, "itemComponent") {
            fields
                .push((attribute(component, "name").unwrap_or_default().into(), self.definition(component, depth + 1)));
        }
        let mut of = match content(element, "typeRef") {
            Some(name) => self.named_type(&name, depth),
            None if fields.is_empty() => Type::Any,
            None => Type::Context(fields.into()),
        };
        let allowed = child(element, "allowedValues").or(child(element, "typeConstraint"));
        if let Some(tests) = allowed.and_then(|it| self.dialect.tests(&content(it, "text")?).ok()) {
            of = Type::Restricted(of.into(), tests.into());
        }
        if attribute(element, "isCollection") == Some("true") { Type::List(of.into()) } else { of }
    }
}

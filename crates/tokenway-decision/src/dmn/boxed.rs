//! Boxed expressions. Each but the table is a way to draw something that FEEL can also write.

use std::sync::Arc;

use tokenway_feel::{Arguments, Datum, Expr, Iteration, Lambda, Quantifier};
use tokenway_script::Name;

use super::{Element, Reader, attribute, child, children, content, juel, local, variable_name};
use crate::Cell;

const KINDS: [&str; 12] = [
    "literalExpression",
    "decisionTable",
    "context",
    "invocation",
    "list",
    "relation",
    "functionDefinition",
    "conditional",
    "filter",
    "for",
    "some",
    "every",
];

/// The name under which a context keeps its last entry, if that is its result. No FEEL name is empty.
const RESULT: &str = "";

fn is_logic(element: &Element) -> bool {
    KINDS.contains(&local(*element))
}

pub(super) fn logic_in(element: Element) -> Option<Element> {
    element.children().find(is_logic)
}

fn null() -> Expr {
    Expr::Constant(Datum::Null)
}

impl<'a> Reader<'a> {
    pub(super) fn boxed(&mut self, element: Element<'a>) -> Expr {
        match local(element) {
            "literalExpression" => self.literal(element).parsed,
            "decisionTable" => Expr::Extension(Arc::new(self.table(element))),
            "context" => self.context(element),
            "invocation" => self.invocation(element),
            "list" => Expr::List(self.items(element)),
            "relation" => {
                let names: Vec<Name> =
                    children(element, "column").map(|it| attribute(it, "name").unwrap_or_default().into()).collect();
                let row = |row| Expr::Context(names.iter().cloned().zip(self.items(row)).collect());
                Expr::List(children(element, "row").map(row).collect())
            }
            "functionDefinition" => self.function(element),
            "conditional" => Expr::If(["if", "then", "else"].map(|name| self.part(element, name)).into()),
            "filter" => Expr::Filter(self.part(element, "in").into(), self.part(element, "match").into()),
            "for" => self.repetition(element, Quantifier::For, "return"),
            "some" => self.repetition(element, Quantifier::Some, "satisfies"),
            _ => self.repetition(element, Quantifier::Every, "satisfies"),
        }
    }

    /// The expression in an element. Without one it is null.
    fn inside(&mut self, element: Element<'a>) -> Expr {
        logic_in(element).map_or_else(null, |logic| self.boxed(logic))
    }

    fn part(&mut self, element: Element<'a>, name: &'static str) -> Expr {
        child(element, name).map_or_else(null, |part| self.inside(part))
    }

    fn items(&mut self, element: Element<'a>) -> Vec<Expr> {
        element.children().filter(is_logic).map(|item| self.boxed(item)).collect()
    }

    /// JUEL or a refusal, if an element's text is not FEEL.
    pub(super) fn foreign(&mut self, element: Element<'a>, text: &str) -> Option<Expr> {
        let named = element.ancestors().find_map(|it| attribute(it, "expressionLanguage"));
        let language = named.unwrap_or("feel").to_lowercase();
        let is_juel = language == "juel" || text.starts_with("${") || text.starts_with("#{");
        let outcome = if is_juel {
            juel::expression(text, self.dialect.subject.clone())
        } else if language.contains("feel") {
            return None;
        } else {
            Err(format!("it is in {language}"))
        };
        Some(outcome.unwrap_or_else(|why| {
            self.error("unsupported", element, format!("`{text}` cannot be run: {why}"));
            null()
        }))
    }

    /// Any element with an expression as its `text`.
    pub(super) fn literal(&mut self, element: Element<'a>) -> Cell<Expr> {
        let text = content(element, "text").unwrap_or_default();
        if ["", "-"].contains(&text.as_str()) {
            return Cell { text, parsed: null() };
        }
        let parsed = self.foreign(element, &text).unwrap_or_else(|| {
            self.dialect.expression(&text).unwrap_or_else(|error| {
                self.error("feel_syntax", element, format!("this is not FEEL: {}", error.message));
                null()
            })
        });
        Cell { text, parsed }
    }

    fn context(&mut self, element: Element<'a>) -> Expr {
        let mut entries: Vec<(Name, Expr)> = Vec::new();
        for entry in children(element, "contextEntry") {
            entries.push((variable_name(entry).unwrap_or(RESULT).into(), self.inside(entry)));
        }
        if entries.iter().any(|(name, _)| **name == *RESULT) {
            return Expr::Path(Expr::Context(entries).into(), RESULT.into());
        }
        Expr::Context(entries)
    }

    fn invocation(&mut self, element: Element<'a>) -> Expr {
        let mut arguments = Arguments::default();
        for binding in children(element, "binding") {
            let name = child(binding, "parameter").and_then(|parameter| attribute(parameter, "name"));
            arguments.names.push(name.unwrap_or_default().into());
            arguments.values.push(self.inside(binding));
        }
        Expr::Call(self.inside(element).into(), arguments)
    }

    pub(super) fn function(&mut self, element: Element<'a>) -> Expr {
        if let Some(kind) = attribute(element, "kind").filter(|kind| !["FEEL", "F"].contains(kind)) {
            self.error("unsupported", element, format!("a function in {kind} cannot be run"));
        }
        let mut parameters = Vec::new();
        for parameter in children(element, "formalParameter") {
            parameters.push((attribute(parameter, "name").unwrap_or_default().into(), self.type_of(parameter)));
        }
        Expr::Function(Arc::new(Lambda { parameters, body: self.inside(element) }))
    }

    fn repetition(&mut self, element: Element<'a>, quantifier: Quantifier, body: &'static str) -> Expr {
        let name = attribute(element, "iteratorVariable").unwrap_or_default().into();
        let iteration = Iteration { name, over: self.part(element, "in"), last: None };
        Expr::Loop(quantifier, vec![iteration], self.part(element, body).into())
    }
}

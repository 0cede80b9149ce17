//! DMN 1.1 to 1.5, as the standard has it and as Camunda and Flowable write it.

mod boxed;
mod juel;
mod tables;
mod types;

use std::collections::HashMap;

use tokenway_feel::{Comparing, Dialect, Type};
use tokenway_model::{Diagnostic, Severity, Source, Span};

use crate::model::{MOST_PROBLEMS, key_problem};
use crate::{Decision, Model};

/// Of decisions, and of names with symbols in them.
const MOST_ELEMENTS: usize = 1000;

type Element<'a> = roxmltree::Node<'a, 'a>;

/// Whose rules the file follows.
#[derive(Clone, Copy, PartialEq)]
enum Author {
    Standard,
    /// And Flowable. A decision sees the outputs of those that it needs by their names.
    Camunda7,
    Camunda8,
}

struct Reader<'a> {
    source: &'a Source,
    /// Where the XML begins in the source.
    offset: usize,
    author: Author,
    dialect: Dialect,
    definitions: HashMap<&'a str, Element<'a>>,
    /// Of the decision that is being read.
    errors: Vec<Diagnostic>,
    errors_so_far: usize,
}

/// Looks at the first element's namespaces only, so that a damaged file is still reported as DMN.
pub(crate) fn is_dmn(source: &Source) -> bool {
    let Some((_, rest)) = source.text().split_once("definitions") else { return false };
    let has = |mark: &str| rest.contains(mark);
    has("omg.org/spec/DMN/") && !has("omg.org/spec/BPMN/20100524/MODEL")
        || rest.split('>').next().is_some_and(|tag| tag.contains("spec/DMN/") && !tag.contains("spec/BPMN/"))
}

fn local<'a>(element: Element<'a>) -> &'a str {
    element.tag_name().name()
}

fn children<'a>(element: Element<'a>, name: &'static str) -> impl Iterator<Item = Element<'a>> {
    element.children().filter(move |child| local(*child) == name)
}

fn child<'a>(element: Element<'a>, name: &'static str) -> Option<Element<'a>> {
    children(element, name).next()
}

/// In any namespace, unless it is blank.
fn attribute<'a>(element: Element<'a>, name: &str) -> Option<&'a str> {
    element.attributes().find(|it| it.name() == name).map(|it| it.value().trim()).filter(|value| !value.is_empty())
}

/// The text in a child.
fn content(element: Element, name: &'static str) -> Option<String> {
    let parts = child(element, name)?.children().filter(|part| part.is_text());
    let text: String = parts.filter_map(|part| part.text()).collect();
    Some(text.trim().to_owned()).filter(|text| !text.is_empty())
}

fn variable_name<'a>(element: Element<'a>) -> Option<&'a str> {
    child(element, "variable").and_then(|variable| attribute(variable, "name")).or(attribute(element, "name"))
}

fn author(root: Element) -> Author {
    let mut addresses: Vec<&str> = root.namespaces().map(|namespace| namespace.uri()).collect();
    addresses.extend(attribute(root, "namespace"));
    let is_engines =
        |address: &&str| ["camunda", "flowable", "activiti", "operaton"].iter().any(|it| address.contains(it));
    if attribute(root, "executionPlatform") == Some("Camunda Cloud") {
        Author::Camunda8
    } else if addresses.iter().any(is_engines) {
        Author::Camunda7
    } else {
        Author::Standard
    }
}

pub(crate) fn read(source: &Source) -> Result<Model, Diagnostic> {
    let (document, offset) = tokenway_xml::parse(source)?;
    let root = document.root_element();
    let definitions = children(root, "itemDefinition").filter_map(|it| Some((attribute(it, "name")?, it))).collect();
    let (dialect, errors) = (Dialect::default(), Vec::new());
    let mut reader = Reader { source, offset, author: author(root), dialect, definitions, errors, errors_so_far: 0 };

    let is_logic = |element: &Element| ["decision", "businessKnowledgeModel"].contains(&local(*element));
    let elements: Vec<Element> = root.children().filter(is_logic).collect();
    let refuse = |code, message: &str| Err(source.diagnostic(Severity::Error, code, reader.span(root), message));
    if child(root, "decision").is_none() {
        return refuse("no_decision", "the file holds no DMN decision");
    }
    if elements.len().max(reader.definitions.len()) > MOST_ELEMENTS {
        return refuse("too_large", &format!("the file has more decisions or types than the limit of {MOST_ELEMENTS}"));
    }
    reader.declare_names(root);

    let mut model = Model { source: source.clone(), decisions: Vec::new(), inputs: Vec::new(), warnings: Vec::new() };
    for input in children(root, "inputData") {
        // The engines take these for labels.
        let of = if reader.author == Author::Standard { reader.variable_type(input) } else { Type::Any };
        model.inputs.extend(variable_name(input).map(|name| (name.into(), of)));
    }
    for &element in &elements {
        let mut decision = reader.decision(element, &elements);
        if model.decisions.iter().any(|earlier| earlier.key == decision.key) {
            reader.error("duplicate_decision", element, format!("two decisions have the id `{}`", decision.key));
        }
        decision.errors = std::mem::take(&mut reader.errors);
        model.decisions.push(decision);
    }
    for service in children(root, "decisionService").take(MOST_PROBLEMS) {
        let message = "a decision service is left out; run its decisions by their own ids";
        model.warnings.push(source.diagnostic(Severity::Warning, "left_out", reader.span(service), message));
    }
    model.resolve_names(reader.author == Author::Standard);
    Ok(model)
}

impl<'a> Reader<'a> {
    /// The element's name, which is where a diagnostic points.
    fn span(&self, element: Element) -> Span {
        let start = self.offset + element.range().start;
        let name = self.source.text()[start..].find(|letter: char| letter.is_whitespace() || letter == '>');
        Span::new(start, start + name.unwrap_or(0))
    }

    fn error(&mut self, code: &str, element: Element, message: impl AsRef<str>) {
        // Each decision keeps one, so that it is refused.
        if self.errors_so_far < MOST_PROBLEMS || self.errors.is_empty() {
            self.errors.push(self.source.diagnostic(Severity::Error, code, self.span(element), message));
            self.errors_so_far += 1;
        }
    }

    /// FEEL cannot tell where a name such as `Pre-bureau risk` ends without knowing it.
    fn declare_names(&mut self, root: Element<'a>) {
        let named = ["variable", "itemComponent", "itemDefinition", "formalParameter", "output", "column"];
        for element in root.descendants() {
            let is_named = named.contains(&local(element)) || element.parent() == Some(root);
            // In the engines a decision's name is a label, and its id is the variable.
            let is_label = self.author != Author::Standard && element.parent() == Some(root);
            if is_named && self.dialect.odd_name_count() < MOST_ELEMENTS {
                attribute(element, if is_label { "id" } else { "name" }).inspect(|name| self.dialect.declare(name));
            }
        }
        let mut names: Vec<&str> = self.definitions.keys().copied().collect();
        names.sort_unstable();
        for name in names {
            self.named_type(name, 0);
        }
    }

    fn decision(&mut self, element: Element<'a>, all: &[Element<'a>]) -> Decision {
        let (id, name) = (attribute(element, "id"), attribute(element, "name"));
        let key = match id {
            Some(id) => id.to_owned(),
            None => name.unwrap_or_default().replace(|letter: char| !letter.is_alphanumeric(), "_"),
        };
        let mut decision = Decision::new(&key, self.span(element));
        decision.is_knowledge = local(element) != "decision";
        if let Some(why) = key_problem(&key).filter(|_| !decision.is_knowledge) {
            self.error("invalid_name", element, why);
        }
        decision.name = name.unwrap_or(&key).to_owned();
        decision.description = content(element, "description");
        let variable = child(element, "variable").and_then(|variable| attribute(variable, "name"));
        decision.variables = match self.author {
            Author::Standard => vec![variable.or(name).unwrap_or(&key).into()],
            _ if decision.is_knowledge => [variable, name, id].into_iter().flatten().map(Into::into).collect(),
            _ => [variable, Some(&key)].into_iter().flatten().map(Into::into).collect(),
        };
        if decision.variables.is_empty() {
            decision.variables.push(decision.key.clone());
        }
        decision.shares_outputs = self.author == Author::Camunda7;
        if self.author != Author::Standard {
            decision.comparing = Comparing::Aligned;
        }
        decision.requires = self.requirements(element, all);

        if decision.is_knowledge {
            match child(element, "encapsulatedLogic") {
                Some(logic) => decision.logic = self.function(logic),
                None => self.error("no_logic", element, format!("`{}` has no logic", decision.name)),
            }
            return decision;
        }
        if self.author == Author::Standard {
            decision.result_type = self.variable_type(element);
        }
        match boxed::logic_in(element) {
            Some(table) if local(table) == "decisionTable" => decision.set_table(self.table(table)),
            Some(logic) => (decision.logic, decision.expression) = (self.boxed(logic), content(logic, "text")),
            None => self.error("no_logic", element, format!("`{}` has no table or expression", decision.name)),
        }
        decision
    }

    fn requirements(&mut self, element: Element<'a>, all: &[Element<'a>]) -> Vec<usize> {
        let mut places = Vec::new();
        let own_namespace = element.parent().and_then(|root| attribute(root, "namespace"));
        let requirements = children(element, "informationRequirement").chain(children(element, "knowledgeRequirement"));
        for required in requirements.flat_map(|it| it.children()) {
            let Some(reference) = attribute(required, "href") else { continue };
            let (namespace, id) = reference.rsplit_once('#').unwrap_or(("", reference));
            let is_here = namespace.is_empty() || Some(namespace) == own_namespace;
            match all.iter().position(|other| attribute(*other, "id") == Some(id)) {
                _ if !is_here => self.error("unsupported", required, "what another DMN file holds cannot be imported"),
                _ if local(required) == "requiredInput" => {}
                // A function may call itself.
                Some(place) if all[place] == element && local(element) != "decision" => {}
                Some(place) if places.contains(&place) => {}
                Some(place) => places.push(place),
                None => {
                    let message = format!("`{id}` is no decision or business knowledge model of this file");
                    self.error("unknown_decision", required, message);
                }
            }
        }
        places
    }
}

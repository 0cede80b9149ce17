//! A `decisionTable`.

use tokenway_feel::{Datum, Expr, Test, Tests, Type};

use super::{Author, Element, Reader, attribute, child, children, content};
use crate::{Cell, HitPolicy, Input, Output, Rule, Table};

impl<'a> Reader<'a> {
    pub(super) fn table(&mut self, element: Element<'a>) -> Table {
        let policy = attribute(element, "hitPolicy").unwrap_or("UNIQUE");
        let name = match attribute(element, "aggregation") {
            Some(aggregation) if policy == "COLLECT" => format!("{policy} {aggregation}"),
            _ => policy.to_owned(),
        };
        let hit = HitPolicy::named(&name).unwrap_or_else(|| {
            self.error("invalid_table", element, format!("there is no hit policy `{name}`"));
            HitPolicy::Unique
        });
        let columns: Vec<Element> = children(element, "input").collect();
        let inputs = columns.iter().map(|column| self.input(*column)).collect();
        let outputs: Vec<Output> = children(element, "output").map(|column| self.output(column)).collect();
        let rules = children(element, "rule").filter_map(|rule| self.rule(rule, &columns, outputs.len())).collect();
        let mut table = Table { hit, inputs, outputs, rules };
        if let Some(why) = table.finish() {
            self.error("invalid_table", element, why);
        }
        table
    }

    fn input(&mut self, column: Element<'a>) -> Input {
        let (value, of) = match child(column, "inputExpression") {
            Some(expression) => (self.literal(expression), self.type_of(expression)),
            None => (Cell { text: String::new(), parsed: Expr::Constant(Datum::Null) }, Type::Any),
        };
        let of = match of {
            // There it is Java's `Date`.
            Type::Kind("date") if self.author == Author::Camunda7 => Type::Kind("date and time"),
            // Modellers leave `string` as it was, but these types are chosen.
            Type::Kind("number") => of,
            _ if of.is_temporal() => of,
            _ => Type::Any,
        };
        // The engines take these values as suggestions for their editors.
        let allowed = child(column, "inputValues").filter(|_| self.author == Author::Standard);
        let written = child(column, "inputExpression").and_then(|expression| attribute(expression, "typeRef"));
        Input {
            is_whole: matches!(written.and_then(|name| name.rsplit(':').next()), Some("integer" | "long")),
            label: attribute(column, "label").map(str::to_owned),
            value,
            of,
            allowed: allowed.map_or(Tests::Any, |values| self.tests(values).parsed),
        }
    }

    fn output(&mut self, column: Element<'a>) -> Output {
        let values = child(column, "outputValues").map_or(Tests::Any, |values| self.tests(values).parsed);
        let default = child(column, "defaultOutputEntry").filter(|entry| content(*entry, "text").is_some());
        Output {
            name: attribute(column, "name").unwrap_or_default().into(),
            values: if let Tests::OneOf(tests) = values { tests } else { Vec::new() },
            default: default.map(|entry| self.literal(entry)),
        }
    }

    fn rule(&mut self, element: Element<'a>, columns: &[Element<'a>], outputs: usize) -> Option<Rule> {
        if children(element, "inputEntry").count() != columns.len()
            || children(element, "outputEntry").count() != outputs
        {
            self.error("invalid_table", element, "a rule needs one entry for each input and each output");
            return None;
        }
        let mut tests = Vec::new();
        for (entry, column) in children(element, "inputEntry").zip(columns) {
            if self.author == Author::Camunda7 {
                self.dialect.subject = Some(attribute(*column, "inputVariable").unwrap_or("cellInput").into());
            }
            tests.push(self.tests(entry));
        }
        self.dialect.subject = None;
        let outputs = children(element, "outputEntry").map(|entry| self.literal(entry)).collect();
        let annotation = children(element, "annotationEntry").find_map(|entry| content(entry, "text"));
        Some(Rule { span: self.span(element), tests, outputs, note: content(element, "description").or(annotation) })
    }

    fn tests(&mut self, element: Element<'a>) -> Cell<Tests> {
        let text = content(element, "text").unwrap_or_else(|| "-".to_owned());
        if text != "-"
            && let Some(condition) = self.foreign(element, &text)
        {
            return Cell { text, parsed: Tests::OneOf(vec![Test::Condition(condition)]) };
        }
        let parsed = self.dialect.tests(&text).unwrap_or_else(|error| {
            self.error("feel_syntax", element, format!("this is not FEEL: {}", error.message));
            Tests::Any
        });
        Cell { text, parsed }
    }
}

//! Scripts, expressions and templates: compiled, checked against their scope, and placed in the file.

use std::collections::HashSet;

use tokenway_script::{Code, Cron, Delay, Name, Problem, Timestamp, Value};

use super::Compiler;
use super::scopes::Sight;
use crate::report::shown;
use crate::shape::Keys;
use crate::template::{Part, split};
use crate::yaml::{Content, Node, check_folded_comments};
use crate::{Labelled, Mapping, Span, Template};

/// How a template takes a scalar that has no `${...}`.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Scalars {
    /// `1.10` is text.
    AsWritten,
    /// `1.10` is a number.
    AsValues,
}

impl Compiler<'_> {
    /// The text under a key that holds code.
    pub(super) fn code_text<'t>(&mut self, node: &'t Node, key: &str) -> Option<&'t str> {
        let key = shown(key);
        let Some(scalar) = node.as_scalar() else {
            let found = if node.as_list().is_some() { "list" } else { "map" };
            let form = self.report.quoted(node).map(|form| format!(": {form}")).unwrap_or_default();
            let message = format!("{key} holds code, but YAML reads this as a {found}; put it in quotes{form}");
            self.report.error("needs_quotes", node.span, message);
            return None;
        };
        let text = scalar.text();
        if let Some(inner) = text.trim().strip_prefix("${").and_then(|rest| rest.strip_suffix('}')) {
            let message = format!("{key} holds code already, so leave out `${{ }}` and write {}", shown(inner.trim()));
            self.report.error("script_syntax", node.span, message);
            return None;
        }
        Some(text)
    }

    pub(super) fn script(&mut self, node: Option<&Node>, sight: Sight) -> Code {
        let text = match node {
            Some(node) if self.has_room_for_code(node.as_key(), node.span) => self.code_text(node, "script"),
            _ => None,
        };
        let (code, problems) = Code::script(text.unwrap_or_default(), &self.functions);
        if let Some(node) = node {
            self.check_code(node, 0, &code, &problems, sight);
        }
        code
    }

    /// The expression under a key, if the key is there. An empty condition is never taken as left out.
    pub(super) fn expression(&mut self, keys: &Keys, key: &str, sight: Sight) -> Option<Code> {
        self.expression_at(keys.written(key)?, key, sight)
    }

    fn expression_at(&mut self, node: &Node, key: &str, sight: Sight) -> Option<Code> {
        if !self.has_room_for_code(node.as_key(), node.span) {
            return None;
        }
        let text = match self.code_text(node, key) {
            Some(text) if text.trim().is_empty() => {
                let advice = if node.is_null() { "" } else { "; empty text is written `'\"\"'`" };
                self.report.error("missing_value", node.span, format!("{} needs an expression{advice}", shown(key)));
                None
            }
            _ if node.is_null() => None,
            text => text,
        };
        // Null, and what could not be read, become the null of scripts.
        Some(self.expression_within(node, 0, text.unwrap_or("()"), sight))
    }

    /// Compiles `text`, which is at `base` in the scalar `node`.
    fn expression_within(&mut self, node: &Node, base: usize, text: &str, sight: Sight) -> Code {
        let (code, problems) = Code::expression(text, &self.functions);
        self.check_code(node, base, &code, &problems, sight);
        code
    }

    fn check_code(&mut self, node: &Node, base: usize, code: &Code, problems: &[Problem], sight: Sight) {
        self.report_problems(node, base, problems);
        self.note_mentions(code);
        if !sight.checked || !self.strict {
            return;
        }
        let mut reported = HashSet::new();
        let mut explained = 0..0;
        for used in code.uses() {
            let fine = self.names.allows(sight.layer, &used.name) || explained.contains(&used.offset);
            if fine || self.report.is_full() || !reported.insert(&used.name) {
                continue;
            }
            let place = |length| move |it: &Self| node.span_within(it.report.source, base + used.offset, length);
            match self.hyphenated(code.source().get(used.offset..).unwrap_or_default(), sight.layer) {
                Some(name) => {
                    let (written, better) = (shown(name), shown(&name.replace('-', "_")));
                    let message = format!("code reads {written} as a subtraction; rename the variable to {better}");
                    self.report.error("unknown_variable", place(name.len())(self), message);
                    explained = used.offset..used.offset + name.len();
                }
                None => self.check_variable(&used.name, sight.layer, place(used.name.len())),
            }
        }
    }

    pub(super) fn report_problems(&mut self, node: &Node, base: usize, problems: &[Problem]) {
        if base == 0 {
            check_folded_comments(&mut self.report, node);
        }
        for problem in problems {
            if self.report.is_full() || (self.functions_failed && problem.code == "unknown_function") {
                continue;
            }
            let rest = node.as_key().get(base + problem.offset..).unwrap_or_default();
            let word = rest.chars().take(80).take_while(|&it| it.is_alphanumeric() || it == '_').map(char::len_utf8);
            let span = node.span_within(self.report.source, base + problem.offset, word.sum());
            self.report.error(problem.code, span, problem.message.as_str());
        }
    }

    /// Names paired with expressions. `name` reads and checks each key.
    pub(super) fn mapping(
        &mut self,
        node: Option<&Node>,
        key: &str,
        sight: Sight,
        mut name: impl FnMut(&mut Self, &Node) -> Option<Name>,
    ) -> Mapping {
        let entries = self.report.entries(node, &format!("`{key}` to be a map from names to expressions"));
        let mut mapping = Vec::new();
        for (key, value) in entries.unwrap_or_default() {
            if let Some(code) = self.expression_at(value, key.as_key(), sight)
                && let Some(name) = name(self, key)
            {
                mapping.push((name, code));
            }
        }
        mapping
    }

    /// Labels, which may use `${...}`, paired with expressions.
    pub(super) fn labelled(&mut self, node: Option<&Node>, key: &str, labels: Sight, values: Sight) -> Labelled {
        let entries = self.report.entries(node, &format!("`{key}` to be a map from names to expressions"));
        let mut labelled = Vec::new();
        for (label, value) in entries.unwrap_or_default() {
            if let Some(code) = self.expression_at(value, label.as_key(), values)
                && let Some(label) = self.label(label, labels)
            {
                labelled.push((label, code));
            }
        }
        labelled
    }

    fn label(&mut self, node: &Node, sight: Sight) -> Option<Template> {
        let text = node.as_key();
        // Headings were once plain text, so a stored one may hold a `${` that is no code.
        if !text.contains("${") || (self.report.is_of_stored() && !self.interpolates(text, sight)) {
            return Some(Template::of_value(text));
        }
        self.interpolation(node, sight)
    }

    /// Whether every `${...}` in a text would compile. Reports nothing.
    fn interpolates(&self, text: &str, sight: Sight) -> bool {
        let Ok(parts) = split(text) else { return false };
        parts.iter().all(|part| {
            let Part::Code((_, source)) = part else { return true };
            let (code, problems) = Code::expression(source, &self.functions);
            let is_declared = code.uses().iter().all(|used| self.names.allows(sight.layer, &used.name));
            problems.is_empty() && (is_declared || !self.strict)
        })
    }

    /// An `output` mapping, whose keys must be variables that `targets` sees.
    pub(super) fn output(&mut self, keys: &Keys, reads: Sight, targets: Sight) -> Option<Mapping> {
        Some(self.mapping(Some(keys.get("output")?), "output", reads, |compiler, key| {
            let name = compiler.report.key_name(key, "a variable's name")?;
            compiler.check_variable(&name, targets.layer, |_| key.span);
            Some(name)
        }))
    }

    pub(super) fn literal(&mut self, node: &Node) -> Option<Value> {
        node.to_value().map_err(|error| self.report.error("invalid_number", error.span, error.to_string())).ok()
    }

    /// Any value, with `${...}` in its texts. `None` after an error.
    pub(super) fn template(&mut self, node: &Node, scalars: Scalars, sight: Sight) -> Option<Template> {
        match &node.content {
            Content::List(items) => {
                let items: Vec<_> = items.iter().map(|item| self.template(item, scalars, sight)).collect();
                items.into_iter().collect::<Option<_>>().map(Template::of_list)
            }
            Content::Map(entries) => {
                let entry =
                    |(key, item): &(Node, Node)| Some((key.as_key().to_owned(), self.template(item, scalars, sight)?));
                let entries: Vec<_> = entries.iter().map(entry).collect();
                entries.into_iter().collect::<Option<_>>().map(Template::of_map)
            }
            Content::Scalar(scalar) if scalar.text().contains("${") => self.interpolation(node, sight),
            Content::Scalar(scalar) if scalars == Scalars::AsWritten && !scalar.is_null() => {
                Some(Template::of_value(scalar.text()))
            }
            Content::Scalar(_) => self.literal(node).map(Template::of_value),
        }
    }

    fn interpolation(&mut self, node: &Node, sight: Sight) -> Option<Template> {
        let parts = match split(node.as_key()) {
            Ok(parts) => parts,
            Err(at) => {
                let message = "this `${` is not closed by a `}`; to show `${` itself, write `$${`";
                self.report.error("script_syntax", node.span_within(self.report.source, at, 2), message);
                return None;
            }
        };
        let mut compiled = Vec::new();
        for part in parts {
            compiled.push(match part {
                Part::Text(text) => Part::Text(text),
                Part::Code((at, code)) => Part::Code(self.interpolated_code(node, at, code, sight)?),
            });
        }
        Some(Template::of_parts(compiled))
    }

    /// Compiles what is between `${` and `}`, which is at `at` in the scalar `node`.
    fn interpolated_code(&mut self, node: &Node, at: usize, code: &str, sight: Sight) -> Option<Code> {
        if !self.has_room_for_code(code, node.span) {
            return None;
        }
        if code.trim().is_empty() {
            let span = node.span_within(self.report.source, at - "${".len(), code.len() + "${}".len());
            self.report.error("missing_value", span, "`${}` needs an expression between its braces");
            return None;
        }
        Some(self.expression_within(node, at, code, sight))
    }

    /// Text that may use `${...}`.
    pub(super) fn text_template(&mut self, keys: &Keys, key: &str, sight: Sight) -> Option<Template> {
        let node = keys.get(key)?;
        self.report.text(node, &format!("`{key}`"))?;
        self.template(node, Scalars::AsWritten, sight)
    }

    /// Like [`Self::text_template`]; `check` says what is wrong with one that has no code.
    fn checked_text(
        &mut self,
        keys: &Keys,
        key: &str,
        sight: Sight,
        code: &str,
        check: impl FnOnce(&str) -> Result<(), String>,
    ) -> Option<Template> {
        let template = self.text_template(keys, key, sight)?;
        if let Some(Err(message)) = template.literal().and_then(Value::as_str).map(check) {
            self.report.error(code, keys.get(key).map_or(Span::default(), |node| node.span), message);
        }
        Some(template)
    }

    pub(super) fn duration(&mut self, keys: &Keys, key: &str, sight: Sight) -> Option<Template> {
        self.checked_text(keys, key, sight, "invalid_duration", |text| match text.parse::<Delay>() {
            Ok(Delay::WorkingDays(_) | Delay::WorkingMicros(_)) if !["after", "every"].contains(&key) => {
                Err(format!("`{key}` cannot count in working time"))
            }
            Ok(period) if period.is_zero() && key == "every" => Err("`every` must be longer than zero".to_owned()),
            Ok(_) => Ok(()),
            Err(reason) => Err(format!("`{key}`: {reason}")),
        })
    }

    pub(super) fn cron(&mut self, keys: &Keys, sight: Sight) -> Option<Template> {
        self.checked_text(keys, "cron", sight, "invalid_time", |text| {
            text.parse::<Cron>().map(drop).map_err(|reason| format!("`cron`: {reason}"))
        })
    }

    pub(super) fn time(&mut self, keys: &Keys, key: &str, sight: Sight) -> Option<Template> {
        self.checked_text(keys, key, sight, "invalid_time", |text| {
            text.parse::<Timestamp>().map(drop).map_err(|reason| format!("`{key}`: {reason}"))
        })
    }

    pub(super) fn duration_or_time(&mut self, keys: &Keys, key: &str, sight: Sight) -> Option<Template> {
        self.checked_text(keys, key, sight, "invalid_time", |text| {
            if text.parse::<Delay>().is_ok() || text.parse::<Timestamp>().is_ok() {
                return Ok(());
            }
            let found = shown(text);
            Err(format!("`{key}` is a duration such as `2d` or a time such as `2026-01-05T09:00:00Z`, found {found}"))
        })
    }

    /// A whole number of at least `least`, or `${...}`.
    pub(super) fn count(&mut self, keys: &Keys, key: &str, least: i64, sight: Sight) -> Option<Template> {
        let node = keys.get(key)?;
        if node.as_key().contains("${") {
            return self.interpolation(node, sight);
        }
        let count = node.as_key().parse::<i64>().ok().filter(|&count| count >= least);
        if count.is_none() {
            self.report.expected(node, &format!("`{key}` to be a whole number from {least} up, or `${{...}}`"));
        }
        count.map(Template::of_value)
    }
}

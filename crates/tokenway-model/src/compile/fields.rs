//! One field of a form. Limits, options and defaults that hold no code are checked here, once.

use std::cmp::Ordering;
use std::collections::HashSet;

use tokenway_script::Value;

use super::Compiler;
use super::code::Scalars;
use super::scopes::Sight;
use crate::keys::{FIELD_TYPES, OPTION, UNTYPED_FIELD};
use crate::report::shown;
use crate::shape::{Keys, one_or_many};
use crate::yaml::Node;
use crate::{Field, FieldType, Template, TextFormat, compare, has_format, is_blank, read_as, read_choice};

impl Compiler<'_> {
    /// `key` is the field's name, which for the field under `of` is its list's.
    pub(super) fn field(&mut self, key: &Node, node: &Node, sight: Sight) -> Option<Field> {
        if !self.has_room(key.span) {
            return None;
        }
        let (variant, keys) = self.report.typed(node, &FIELD_TYPES, &UNTYPED_FIELD, key.span);
        let kind = variant?.kind;
        let mut field = Field {
            name: key.as_key().into(),
            kind,
            label: self.text_template(&keys, "label", sight),
            help: self.text_template(&keys, "help", sight),
            default: None,
            secret: self.report.flag(&keys, "secret", false),
            required: self.report.flag(&keys, "required", true),
            when: self.expression(&keys, "when", sight),
            min: self.limit(&keys, "min", kind, sight),
            max: self.limit(&keys, "max", kind, sight),
            min_length: self.count(&keys, "min_length", 0, sight),
            max_length: self.count(&keys, "max_length", 0, sight),
            pattern: keys.get("pattern").and_then(|pattern| self.pattern(pattern)),
            format: keys.get("format").and_then(|format| self.text_format(format)),
            multiline: self.report.flag(&keys, "multiline", false),
            options: keys.get("options").and_then(|options| self.options(options, sight)),
            group: self.report.optional_name(&keys, "group"),
            of: keys.get("of").and_then(|of| self.item_field(key, of, sight)).map(Box::new),
            fields: keys.written("fields").map(|fields| self.record_fields(fields, sight)).unwrap_or_default(),
            accept: one_or_many(keys.get("accept")).iter().filter_map(|kind| self.accepted_kind(kind)).collect(),
            unique: self.report.flag(&keys, "unique", false),
            buttons: self.report.flag(&keys, "buttons", false),
            labels: keys.get("labels").map(|labels| self.labels(labels, sight)).unwrap_or_default(),
            span: key.span,
        };
        self.check_range(&keys, ["min", "max"], kind, &field.min, &field.max);
        self.check_range(&keys, ["min_length", "max_length"], FieldType::Integer, &field.min_length, &field.max_length);
        field.default = keys.get("default").and_then(|default| self.default(&field, default, sight));
        Some(field)
    }

    fn item_field(&mut self, key: &Node, node: &Node, sight: Sight) -> Option<Field> {
        if let Some(when) = node.get("when") {
            self.report.error("misplaced_key", when.span, "`when` cannot be here: it goes on the list, not its items");
        }
        let item = self.field(&Node::text(key.as_key(), node.span), node, sight)?;
        if item.buttons {
            let message = "`buttons` cannot be here: a button submits the form, so a list's items cannot have them";
            self.report.error("misplaced_key", node.get("buttons").map_or(node.span, |it| it.span), message);
        }
        Some(item)
    }

    /// Each sees the record's earlier fields, which hide variables of the same names.
    fn record_fields(&mut self, node: &Node, around: Sight) -> Vec<Field> {
        let Some(entries) = node.as_map().filter(|entries| !entries.is_empty()) else {
            self.report.expected(node, "`fields` to be a map from names to fields, with at least one");
            return Vec::new();
        };
        let sight = Sight { layer: self.names.nested(around.layer, []), ..around };
        let mut fields = Vec::new();
        for (key, node) in entries {
            let Some(name) = self.report.key_name(key, "a field's name") else { continue };
            if name.contains(['.', '[', ']']) {
                let message = "the name of a record's field cannot hold `.`, `[` or `]`, which paths are made with";
                self.report.error("invalid_name", key.span, message);
            }
            if let Some(field) = self.field(key, node, sight) {
                if field.buttons {
                    let message = "`buttons` cannot be here: a button submits the form, so it cannot be in a record";
                    self.report.error("misplaced_key", node.get("buttons").map_or(node.span, |it| it.span), message);
                }
                fields.push(field);
            }
            self.names.add(sight.layer, name);
        }
        fields
    }

    fn accepted_kind(&mut self, node: &Node) -> Option<String> {
        let kind = node.as_key().to_lowercase();
        let is_word =
            |word: &str| !word.is_empty() && word.chars().all(|it| it.is_alphanumeric() || "+-._".contains(it));
        let is_valid = match kind.split_once('/') {
            Some((family, member)) => !family.starts_with('.') && is_word(family) && (member == "*" || is_word(member)),
            None => kind.strip_prefix('.').is_some_and(is_word),
        };
        if !is_valid {
            self.report.expected(node, "`accept` to list endings such as `.pdf`, or media types such as `image/*`");
            return None;
        }
        Some(kind)
    }

    fn labels(&mut self, node: &Node, sight: Sight) -> Vec<Template> {
        let is_label = |node: &Node| node.as_text().is_some_and(|text| !text.trim().is_empty());
        match node.as_list() {
            Some([yes, no]) if is_label(yes) && is_label(no) => {
                if yes.as_key() == no.as_key() {
                    self.report.error("invalid_options", no.span, "true and false cannot have the same label");
                }
                [yes, no].into_iter().filter_map(|label| self.template(label, Scalars::AsWritten, sight)).collect()
            }
            _ => {
                let message = "`labels` takes two texts, for true and for false, such as `[Approve, Refuse]`";
                self.report.error("wrong_type", node.span, message);
                Vec::new()
            }
        }
    }

    fn text_format(&mut self, node: &Node) -> Option<TextFormat> {
        match node.as_key() {
            "email" => Some(TextFormat::Email),
            "url" => Some(TextFormat::Url),
            _ => {
                self.report.expected(node, "`format` to be `email` or `url`");
                None
            }
        }
    }

    fn limit(&mut self, keys: &Keys, key: &str, kind: FieldType, sight: Sight) -> Option<Template> {
        let node = keys.get(key)?;
        let template = self.template(node, scalars(kind), sight)?;
        let Some(written) = template.literal() else { return Some(template) };
        match read_as(kind, written) {
            Ok(value) if written.as_str().is_some() => Some(Template::of_value(value)),
            Ok(_) => Some(template),
            Err(unreadable) => {
                let text = node.as_key();
                let is_code = text.starts_with(char::is_alphabetic);
                let advice = if is_code {
                    format!("; code is written {}", shown(&format!("${{{text}}}")))
                } else {
                    String::new()
                };
                self.report.error("invalid_limit", node.span, format!("`{key}` {}{advice}", unreadable.message));
                None
            }
        }
    }

    fn check_range(
        &mut self,
        keys: &Keys,
        [least, greatest]: [&str; 2],
        kind: FieldType,
        min: &Option<Template>,
        max: &Option<Template>,
    ) {
        if let (Some(min), Some(max), Some(node)) = (literal(min), literal(max), keys.get(greatest))
            && order(kind, min, max) == Some(Ordering::Greater)
        {
            let message = format!("`{greatest}` is less than `{least}`, so no value would be accepted");
            self.report.error("invalid_limit", node.span, message);
        }
    }

    fn options(&mut self, node: &Node, sight: Sight) -> Option<Template> {
        let Some(items) = node.as_list().filter(|items| !items.is_empty()) else {
            let options = self.template(node, Scalars::AsWritten, sight)?;
            if node.as_list().is_some() {
                self.report.error("invalid_options", node.span, "a choice needs at least one option");
            } else if !options.is_expression() {
                self.report.expected(node, "`options` to be a list, or one `${...}` that gives a list");
            }
            return Some(options).filter(Template::is_expression);
        };
        let mut seen = HashSet::new();
        let options: Vec<_> = items.iter().map(|item| self.option(item, &mut seen, sight)).collect();
        options.into_iter().collect::<Option<_>>().map(Template::of_list)
    }

    /// `seen` has the literal values so far, as JSON.
    fn option(&mut self, node: &Node, seen: &mut HashSet<String>, sight: Sight) -> Option<Template> {
        let keys = node.as_map().map(|_| self.report.keys(node, &OPTION, node.span));
        let written = keys.as_ref().map_or(Some(node), |keys| keys.written("value"))?;
        if written.as_text().is_none() {
            self.report.expected(written, "an option to be text, a number or a boolean");
            return None;
        }
        let label = keys.and_then(|keys| self.text_template(&keys, "label", sight));
        let value = self.template(written, Scalars::AsValues, sight)?;
        if value.literal().is_some_and(|value| !seen.insert(value.to_json())) {
            let message = format!("the option {} is listed twice", shown(written.as_key()));
            self.report.error("invalid_options", written.span, message);
        }
        Some(match label {
            Some(label) => Template::of_map(vec![("value".to_owned(), value), ("label".to_owned(), label)]),
            None => value,
        })
    }

    fn default(&mut self, field: &Field, node: &Node, sight: Sight) -> Option<Template> {
        let mut innermost = field;
        while let Some(of) = &innermost.of {
            innermost = of;
        }
        let template = self.template(node, scalars(innermost.kind), sight)?;
        if let Some(value) = template.literal().filter(|value| !is_blank(value)) {
            match check_value(field, value) {
                Ok(None) => {}
                // People can still change such a default, so the form is usable.
                Ok(Some(key)) => {
                    let message = format!("the default does not satisfy the field's `{key}`");
                    self.report.warning("invalid_default", node.span, message);
                }
                Err(reason) => self.report.error("invalid_default", node.span, format!("the default {reason}")),
            }
        }
        Some(template)
    }
}

fn scalars(kind: FieldType) -> Scalars {
    match kind {
        FieldType::Text | FieldType::User | FieldType::Date | FieldType::Datetime => Scalars::AsWritten,
        _ => Scalars::AsValues,
    }
}

fn literal(template: &Option<Template>) -> Option<&Value> {
    template.as_ref()?.literal()
}

fn order(kind: FieldType, one: &Value, other: &Value) -> Option<Ordering> {
    compare(kind, &read_as(kind, one).ok()?, &read_as(kind, other).ok()?)
}

/// Fails if the value is not of the field's type or among its options; else names a limit that it breaks.
fn check_value(field: &Field, value: &Value) -> Result<Option<&'static str>, String> {
    let value = read_as(field.kind, value).map_err(|unreadable| unreadable.message)?;
    if let Some(options) = literal(&field.options).and_then(Value::as_list) {
        let options = options.iter().map(|option| {
            (option.get("value").unwrap_or(option), option.get("label").and_then(Value::as_str).unwrap_or_default())
        });
        read_choice(&value, options).ok_or("is not one of the options")?;
    }
    if let (Some(of), Some(items)) = (&field.of, value.as_list()) {
        // Each item is looked up among the options, so a long list would be quadratic.
        for item in items.iter().take(100).filter(|item| !is_blank(item)) {
            if check_value(of, item).map_err(|reason| format!("has an item that {reason}"))?.is_some() {
                return Ok(Some("of"));
            }
        }
    }
    if field.kind == FieldType::File {
        return Err("must be a `${...}` that gives a file".to_owned());
    }
    for (name, entry) in value.as_map().filter(|_| field.kind == FieldType::Record).into_iter().flatten() {
        let Some(inner) = field.fields.iter().find(|inner| *inner.name == **name) else {
            return Err(format!("has {}, which is not a field of the record", shown(name)));
        };
        // A number is offered to a text field as text.
        let is_text = matches!(inner.kind, FieldType::Text | FieldType::User) && entry.as_decimal().is_some();
        if is_blank(entry) || is_text {
            continue;
        }
        if check_value(inner, entry).map_err(|reason| format!("has a {} that {reason}", shown(name)))?.is_some() {
            return Ok(Some("fields"));
        }
    }
    let text = value.as_str();
    let length = text.map(|text| text.chars().count()).or(value.as_list().map(<[_]>::len)).unwrap_or(0) as i64;
    let beyond = |limit, side| literal(limit).is_some_and(|limit| order(field.kind, &value, limit) == Some(side));
    let checks = [
        ("min", beyond(&field.min, Ordering::Less)),
        ("max", beyond(&field.max, Ordering::Greater)),
        ("min_length", literal(&field.min_length).and_then(Value::as_i64).is_some_and(|least| length < least)),
        ("max_length", literal(&field.max_length).and_then(Value::as_i64).is_some_and(|most| length > most)),
        ("pattern", field.pattern.as_ref().zip(text).is_some_and(|((_, pattern), text)| !pattern.is_match(text))),
        ("format", field.format.zip(text).is_some_and(|(format, text)| !has_format(format, text))),
    ];
    Ok(checks.into_iter().find(|(_, broken)| *broken).map(|(key, _)| key))
}

//! A form: its fields in order, and the rules across them.

use std::collections::HashMap;

use super::Compiler;
use super::outline::Draft;
use super::scopes::Sight;
use crate::keys::RULE;
use crate::report::{did_you_mean, shown};
use crate::shape::one_or_many;
use crate::yaml::Node;
use crate::{Field, Form, NodeIx, Rule};

/// A form's field names, each with its place in the order.
struct Order<'t> {
    fields: &'t [(Node, Node)],
    places: HashMap<&'t str, usize>,
}

impl Compiler<'_> {
    pub(super) fn form(&mut self, draft: &Draft, ix: NodeIx) -> Option<Form> {
        draft.keys.get("form")?;
        let sight = Sight::of(draft.layers.inner);
        // Its shape and its names were checked when the fields were declared.
        let written = draft.form.get("fields").map_or(Some(&[][..]), Node::as_map).filter(|_| !draft.form.damaged);
        let entries = draft.form.get("fields").and_then(Node::as_map).unwrap_or_default();
        let order = Order { fields: entries, places: entries.iter().map(|(key, _)| key.as_key()).zip(0..).collect() };
        let mut fields: Vec<Field> = Vec::new();
        for (place, (key, node)) in entries.iter().enumerate() {
            let Some(field) = self.field(key, node, sight) else { continue };
            self.check_order(&field, node, place, &order, ix, sight);
            if field.buttons
                && let Some(first) = fields.iter().find(|field| field.buttons)
            {
                let message = format!(
                    "a button submits the form, so only one field can have `buttons`, and {} has",
                    shown(&first.name)
                );
                self.report.error("misplaced_key", node.get("buttons").map_or(key.span, |it| it.span), message);
            }
            fields.push(field);
        }
        let rules = draft.form.get("rules").and_then(|rules| {
            if rules.as_list().is_none() {
                self.report.expected(rules, "`rules` to be a list of `{ check, message, fields }`");
            }
            rules.as_list()
        });
        let order = written.map(|_| &order);
        let rules = rules.unwrap_or_default().iter().filter_map(|rule| self.rule(rule, order, sight)).collect();
        let show = self.labelled(draft.form.get("show"), "show", sight, sight);
        let submit = self.text_template(&draft.form, "submit", sight);
        Some(Form { fields, rules, show, submit })
    }

    /// A field's `when` is decided before the field and those after it have values.
    fn check_order(&mut self, field: &Field, node: &Node, place: usize, order: &Order, ix: NodeIx, sight: Sight) {
        let too_early = field.when.iter().flat_map(|when| when.uses()).find(|used| {
            order.places.get(&*used.name).is_some_and(|&other| other >= place)
                && self.names.is_only_a_field_of(ix, sight.layer, &used.name)
        });
        if let Some((used, when)) = too_early.zip(node.get("when")) {
            let span = when.span_within(self.report.source, used.offset, used.name.len());
            let (name, field) = (shown(&used.name), shown(&field.name));
            let message = format!("`when` sees only earlier fields, and {name} does not come before {field}");
            self.report.error("field_order", span, message);
        }
    }

    /// `order` is `None` if the fields could not be read.
    fn rule(&mut self, node: &Node, order: Option<&Order>, sight: Sight) -> Option<Rule> {
        let keys = self.report.keys(node, &RULE, node.span);
        let mut fields = Vec::new();
        for field in one_or_many(keys.get("fields")) {
            let Some((name, order)) = self.report.text(field, "a field's name").zip(order) else { continue };
            if order.places.contains_key(name) {
                fields.push(name.into());
            } else {
                let advice = did_you_mean(self.report.nearest(name, order.fields.iter().map(|(key, _)| key.as_key())));
                self.report.error(
                    "unknown_field",
                    field.span,
                    format!("the form has no field {}{advice}", shown(name)),
                );
            }
        }
        let message = self.text_template(&keys, "message", sight);
        Some(Rule { check: self.expression(&keys, "check", sight)?, message, fields, span: node.span })
    }
}

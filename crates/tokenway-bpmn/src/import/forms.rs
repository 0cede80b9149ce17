//! Camunda 7's form fields and Flowable's form properties.

use tokenway_model::yaml::Node;
use tokenway_model::{ALL_VARIABLES, BUSINESS_KEY};
use tokenway_script::{Value, is_variable_name};
use tokenway_translate::literal;

use super::Importer;
use super::keys::Keys;
use super::xml::{Bpmn, Element};

/// Those engines write a date as dd/MM/yyyy unless the field has a pattern.
fn iso_date(field: Element, text: &str) -> String {
    match (field.filled("datePattern").unwrap_or("dd/MM/yyyy"), text.split('/').collect::<Vec<_>>().as_slice()) {
        ("dd/MM/yyyy", [day, month, year]) | ("MM/dd/yyyy", [month, day, year]) => format!("{year}-{month}-{day}"),
        _ => text.to_owned(),
    }
}

impl<'a> Importer<'a> {
    pub(super) fn form(&mut self, node: Element<'a>, keys: &mut Keys) {
        let camunda = self.file.extensions(node, "formData").into_iter().flat_map(|form| form.parts("formField"));
        if let Some(field) = self.file.extension(node, "formData").and_then(|form| form.filled("businessKey")) {
            let mut output = Keys::at(keys.span);
            output.text(BUSINESS_KEY, format!("{ALL_VARIABLES}.get({})", literal(field)));
            keys.map("output", output);
        }
        let (mut fields, mut form) = (Keys::at(keys.span), Keys::at(keys.span));
        for element in camunda.chain(self.file.extensions(node, "formProperty")) {
            let name = element.filled("variable").or(element.filled("id")).unwrap_or("field");
            let constraints = || element.parts("validation").flat_map(|validation| validation.parts("constraint"));
            if element.flag("writable") == Some(false) || constraints().any(|it| it.filled("name") == Some("readonly"))
            {
                self.file.leave_out(
                    element,
                    "a read-only form field; show its value in the task's `description`".to_owned(),
                );
                continue;
            }
            match self.field(element, name, constraints().collect()) {
                Ok(field) => fields.map(name, field),
                Err(why) => keys.refuse(element.tag_name().name(), &format!("the field `{name}`: {why}")),
            }
        }
        self.form_js(node, &mut fields, keys);
        form.map("fields", fields);
        keys.map("form", form);
    }

    fn field(&mut self, element: Element<'a>, name: &str, constraints: Vec<Element<'a>>) -> Result<Keys, String> {
        let kind = match element.filled("type").unwrap_or("string") {
            "string" => "text",
            "long" | "integer" => "integer",
            "double" => "decimal",
            "enum" => "choice",
            same @ ("boolean" | "date") => same,
            other => return Err(format!("the type `{other}` is not known")),
        };
        if element.filled("expression").is_some() {
            return Err("it writes through an expression".to_owned());
        }
        let mut field = Keys::of_kind(kind, self.file.span(element));
        field.optional(
            "label",
            element.filled("label").or(element.filled("name")).map(|label| self.template(label)).transpose()?,
        );
        // Those engines offer the variable's current value, and the stated default only while it has none.
        let stated = element.filled("defaultValue").or(element.filled("default"));
        let stated = stated
            .map(|text| match kind {
                "date" => self.value(&iso_date(element, text)),
                "integer" | "decimal" | "boolean"
                    if Value::from_json(text).is_ok_and(|it| it.as_bool().is_some() || it.as_decimal().is_some()) =>
                {
                    Ok(text.to_owned())
                }
                _ => self.value(text),
            })
            .transpose()?;
        let current = is_variable_name(name).ok().map(|()| name.to_owned());
        let choices: Vec<String> = current.into_iter().chain(stated.map(|code| format!("({code})"))).collect();
        field.optional("default", (!choices.is_empty()).then(|| format!("${{{}}}", choices.join(" ?? "))));
        if kind == "choice" {
            element.parts("value").next().ok_or("it has no values to choose from")?;
            let option = |value: Element| {
                let mut option = Keys::at(field.span);
                option.text("value", value.attribute("id").unwrap_or_default());
                option.optional("label", value.filled("name"));
                option.finish()
            };
            field.set("options", Node::list(element.parts("value").map(option).collect(), field.span));
        }
        let mut is_required = element.flag("required") == Some(true);
        for constraint in constraints {
            let key = match constraint.filled("name").unwrap_or_default() {
                "required" => {
                    is_required = true;
                    continue;
                }
                "minlength" => "min_length",
                "maxlength" => "max_length",
                same @ ("min" | "max") => same,
                other => return Err(format!("the constraint `{other}` cannot be run")),
            };
            let fitting: &[&str] = if key.ends_with("length") { &["text"] } else { &["integer", "decimal"] };
            if !fitting.contains(&kind) {
                return Err(format!("a field of its type cannot have `{key}`"));
            }
            field.plain(key, &self.template(constraint.filled("config").ok_or("a constraint has no value")?)?);
        }
        if !is_required {
            field.plain("required", "false");
        }
        Ok(field)
    }
}

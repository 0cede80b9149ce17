//! Camunda 7's form fields and Flowable's form properties.

use tokenway_model::yaml::Node;

use super::Importer;
use super::keys::Keys;
use super::xml::{Bpmn, Element};

impl<'a> Importer<'a> {
    pub(super) fn form(&mut self, node: Element<'a>, keys: &mut Keys) {
        let camunda = self.file.extensions(node, "formData").into_iter().flat_map(|form| form.parts("formField"));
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
            match self.field(element, constraints().collect()) {
                Ok(field) => fields.map(name, field),
                Err(why) => keys.refuse(element.tag_name().name(), &format!("the field `{name}`: {why}")),
            }
        }
        form.map("fields", fields);
        keys.map("form", form);
    }

    fn field(&mut self, element: Element<'a>, constraints: Vec<Element<'a>>) -> Result<Keys, String> {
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
        match element
            .filled("defaultValue")
            .or(element.filled("default"))
            .map(|default| self.template(default))
            .transpose()?
        {
            Some(default) if ["text", "choice", "date"].contains(&kind) => field.text("default", default),
            Some(default) => field.plain("default", &default),
            None => {}
        }
        if kind == "choice" {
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
            field.plain(key, &self.template(constraint.filled("config").ok_or("a constraint has no value")?)?);
        }
        if !is_required {
            field.plain("required", "false");
        }
        Ok(field)
    }
}

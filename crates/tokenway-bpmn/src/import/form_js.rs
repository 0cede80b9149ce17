//! Camunda's form-js forms, in the model or in files beside it: JSON with a list of components.

use tokenway_model::yaml::Node;
use tokenway_script::{Value, is_variable_name};

use super::Importer;
use super::code::is_expression;
use super::keys::Keys;
use super::mappings::variables_in;
use super::xml::{Bpmn, Element};

/// A `.form` file beside a model.
pub struct FormFile {
    /// Without its folder.
    pub name: String,
    pub text: String,
}

/// Components that take no value.
const DECORATION: [&str; 9] =
    ["text", "html", "image", "spacer", "separator", "button", "table", "iframe", "documentPreview"];

fn text<'v>(component: &'v Value, key: &str) -> Option<&'v str> {
    component.get(key)?.as_str().filter(|text| !text.is_empty())
}

/// Whether a setting is there, and is not switched off.
fn is_set(holder: &Value, key: &str) -> bool {
    holder
        .get(key)
        .is_some_and(|value| !value.is_null() && value.as_bool() != Some(false) && value.as_str() != Some(""))
}

impl<'a> Importer<'a> {
    pub(super) fn form_js(&mut self, node: Element<'a>, fields: &mut Keys, keys: &mut Keys) {
        let file = self.file;
        let definition = file.extension(node, "formDefinition");
        let in_definition = ["formKey", "formId", "externalReference"].map(|name| definition?.filled(name));
        let mut references =
            in_definition.into_iter().chain(["formKey", "formRef"].map(|name| file.setting(node, name)));
        let Some(reference) = references.find_map(|reference| reference) else { return };

        let id = reference.strip_prefix("camunda-forms:bpmn:");
        let processes = node.ancestors().filter(|it| it.is("process"));
        let mut embedded = processes.flat_map(|process| file.extensions(process, "userTaskForm"));
        if let Some(form) = embedded.find(|form| id.is_some() && form.filled("id") == id) {
            return match Value::from_json(&form.content()) {
                Ok(json) => self.whole_form(form, &json, fields, keys),
                Err(_) => keys.refuse("userTaskForm", "it is not JSON"),
            };
        }
        let mut why = "which is kept elsewhere".to_owned();
        if let Some(json) = self.form_file(reference) {
            let (mut found, mut problems) = (Keys::at(keys.span), Keys::at(keys.span));
            self.whole_form(node, json, &mut found, &mut problems);
            match problems.get("placeholder").and_then(Node::as_text) {
                Some(problem) => why = format!("which cannot be read ({})", problem.replace("userTaskForm: ", "")),
                None => return fields.merge(found),
            }
        }
        let instead = if fields.is_empty() { "any values are taken" } else { "the model's own fields are asked for" };
        file.leave_out(node, format!("the form `{reference}`, {why}; {instead}"));
    }

    /// A reference is a form's id, or ends with its file's name.
    fn form_file(&self, reference: &str) -> Option<&'a Value> {
        let forms = self.file.forms.get_or_init(|| {
            let parse =
                |file: FormFile| Some((file.name, Value::from_json(file.text.trim_start_matches('\u{feff}')).ok()?));
            (self.file.read_forms)()
                .into_iter()
                .filter_map(parse)
                .filter(|(_, json)| is_set(json, "components"))
                .collect()
        });
        let file_name = reference.rsplit([':', '/']).next();
        let found = forms.iter().find(|(name, json)| text(json, "id") == Some(reference) || Some(&**name) == file_name);
        found.map(|(_, json)| json)
    }

    fn whole_form(&mut self, form: Element<'a>, json: &Value, fields: &mut Keys, keys: &mut Keys) {
        self.components(form, json, fields, keys);
        let names: Vec<&str> = fields.names().collect();
        for (place, name) in names.iter().enumerate() {
            let when = fields.get(name).and_then(|field| field.get("when")?.as_text()).map(variables_in);
            if when.into_iter().flatten().any(|read| names[place..].contains(&&*read)) {
                keys.refuse("userTaskForm", &format!("whether `{name}` is hidden depends on a field that comes later"));
            }
        }
    }

    fn components(&mut self, form: Element<'a>, holder: &Value, fields: &mut Keys, keys: &mut Keys) {
        for component in holder.get("components").and_then(Value::as_list).unwrap_or_default() {
            let (kind, name) =
                (text(component, "type").unwrap_or_default(), text(component, "key").unwrap_or_default());
            let is_conditional = component.get("conditional").is_some_and(|it| is_set(it, "hide"));
            let is_fixed = |key: &str| component.get(key).and_then(Value::as_bool) == Some(true);
            if DECORATION.contains(&kind) || is_fixed("disabled") || is_fixed("readonly") {
                self.file
                    .leave_out(form, "a form's texts and read-only fields; use the task's `description`".to_owned());
            } else if kind == "group" && !is_set(component, "path") && !is_conditional {
                self.components(form, component, fields, keys);
            } else {
                match self.component(form, component, kind, name) {
                    Ok(_) if fields.has(name) => {
                        keys.refuse("userTaskForm", &format!("two fields have the key `{name}`"))
                    }
                    Ok(field) => fields.map(name, field),
                    Err(why) => keys.refuse("userTaskForm", &format!("the {kind} `{name}`: {why}")),
                }
            }
        }
    }

    fn component(&mut self, form: Element<'a>, component: &Value, kind: &str, name: &str) -> Result<Keys, String> {
        let span = self.file.span(form);
        let field_type = match (kind, text(component, "subtype")) {
            ("textfield" | "textarea", _) => "text",
            ("number", _) if component.get("decimalDigits").and_then(Value::as_i64) == Some(0) => "integer",
            ("number", _) => "decimal",
            ("checkbox", _) => "boolean",
            ("select" | "radio", _) => "choice",
            ("checklist" | "taglist", _) => "list",
            ("datetime", Some(same @ ("date" | "datetime"))) => same,
            _ => return Err("there is no such type of field".to_owned()),
        };
        is_variable_name(name).map_err(|error| error.to_string())?;
        if let Some(key) = ["readonly", "valuesKey", "valuesExpression", "serializeToString", "disallowPassedDates"]
            .into_iter()
            .find(|key| is_set(component, key))
        {
            return Err(format!("its `{key}` cannot be run"));
        }
        let mut field = Keys::of_kind(field_type, span);
        for (key, theirs) in [("label", "dateLabel"), ("label", "label"), ("help", "description")] {
            let words = text(component, theirs)
                .map(|it| if it.starts_with('=') { self.template(it) } else { Ok(it.replace("${", "$${")) });
            field.optional(key, words.transpose()?);
        }
        if let Some(hide) = component.get("conditional").and_then(|it| text(it, "hide")) {
            field.text("when", format!("({}) != true", self.value(hide)?));
        }
        // The variable's current value is offered, and a box that is left alone is false.
        let unticked = (kind == "checkbox").then(|| "false".to_owned());
        let stated = component.get("defaultValue").filter(|it| !it.is_null()).map(Value::to_json).or(unticked);
        field.text("default", format!("${{{name}{}}}", stated.map(|code| format!(" ?? {code}")).unwrap_or_default()));

        let option = |value: &Value| {
            let mut option = Keys::at(span);
            option.text("value", value.get("value").unwrap_or(value).to_string());
            option.optional("label", text(value, "label"));
            option.finish()
        };
        let options = component.get("values").and_then(Value::as_list).unwrap_or_default().iter().map(option);
        if ["choice", "list"].contains(&field_type) && options.len() == 0 {
            return Err("it has no values to choose from".to_owned());
        }
        match field_type {
            "choice" => field.set("options", Node::list(options.collect(), span)),
            "list" => {
                let mut item = Keys::of_kind("choice", span);
                item.set("options", Node::list(options.collect(), span));
                field.map("of", item);
                field.plain("unique", "true");
            }
            _ if kind == "textarea" => field.plain("multiline", "true"),
            _ => {}
        }
        self.constraints(component.get("validate").unwrap_or(&Value::Null), name, &mut field)?;
        Ok(field)
    }

    fn constraints(&mut self, validate: &Value, name: &str, field: &mut Keys) -> Result<(), String> {
        for (key, theirs) in [("min", "min"), ("max", "max"), ("min_length", "minLength"), ("max_length", "maxLength")]
        {
            match validate.get(theirs).filter(|_| is_set(validate, theirs)).map(Value::to_string) {
                Some(limit) if is_expression(&limit) => field.text(key, self.template(&limit)?),
                Some(limit) => field.plain(key, &limit),
                None => {}
            }
        }
        // There a pattern may match any part of the text.
        let whole = |pattern: &str| match pattern.starts_with('^') && pattern.ends_with('$') && !pattern.contains('|') {
            true => pattern.to_owned(),
            false => format!("(?s:.*)(?:{pattern})(?s:.*)"),
        };
        field.optional("pattern", text(validate, "pattern").map(whole));
        match text(validate, "validationType") {
            Some("email") => field.text("format", "email"),
            Some("custom") | None => {}
            Some(other) => return Err(format!("the constraint `{other}` cannot be run")),
        }
        match is_set(validate, "required") {
            // There a required box must be ticked.
            true if field.kind() == "boolean" => {
                field.text("type", "choice");
                field.text("default", format!("${{if {name} == true {{ true }}}}"));
                field.set("options", Node::list(vec![Node::plain("true", field.span)], field.span));
            }
            true if field.kind() == "list" => field.plain("min_length", "1"),
            true => {}
            false => field.plain("required", "false"),
        }
        Ok(())
    }
}

//! Works out a task's texts, limits and options from its templates.

use tokenway_model::{self as model, Definition, FieldType, Node, Template, read_as};
use tokenway_script::{Fault, Setting, Value, byte_size};

use super::record::constrain_fields;
use super::show::first_shown;
use super::validate::as_offered;
use super::{Choice, Field, Form};
use crate::{Texts, size};

pub(super) type Read<'a> = &'a dyn Fn(&str) -> Option<Value>;

/// Whether a task shows the same whatever the variables hold.
pub(crate) fn is_fixed(node: &Node) -> bool {
    fn field_is_fixed(field: &model::Field) -> bool {
        let texts = [&field.label, &field.help, &field.default];
        texts
            .into_iter()
            .flatten()
            .chain(&field.labels)
            .chain(constraints(field))
            .all(|template| template.literal().is_some())
            && field.when.is_none()
            && field.of.as_deref().is_none_or(field_is_fixed)
            && field.fields.iter().all(field_is_fixed)
    }
    fn form_is_fixed(form: &model::Form) -> bool {
        form.show.is_empty()
            && form.submit.as_ref().is_none_or(|submit| submit.literal().is_some())
            && form.fields.iter().all(field_is_fixed)
    }
    [&node.name, &node.description].into_iter().flatten().all(|template| template.literal().is_some())
        && node.form().is_none_or(form_is_fixed)
}

pub(super) fn constraints(field: &model::Field) -> impl Iterator<Item = &Template> {
    [&field.min, &field.max, &field.min_length, &field.max_length, &field.options].into_iter().flatten()
}

pub(crate) fn evaluate_texts(
    definition: &Definition,
    node: &Node,
    setting: &Setting,
    read: Read,
) -> Result<Texts, Fault> {
    // A form offers current values, of which there may be none yet.
    let read: Read = &|name| read(name).or_else(|| crate::variables::undeclared_value(definition));
    let name = text(&node.name, setting, read)?.unwrap_or_else(|| str::to_owned(&node.id));
    let description = text(&node.description, setting, read)?;
    let mut form = evaluate_form(definition, node.form(), setting, read)?;
    if let Some(source) = node.form() {
        form.show = first_shown(source, &form.fields, setting, read)?;
    }
    Ok(Texts { name, description, form })
}

/// Leaves `show` empty, since checking a submission does not need it.
pub(crate) fn evaluate_form(
    definition: &Definition,
    form: Option<&model::Form>,
    setting: &Setting,
    read: Read,
) -> Result<Form, Fault> {
    let Some(form) = form else { return Ok(Form::default()) };
    let written = &form.fields;
    let mut fields: Vec<Field> = Vec::with_capacity(written.len());
    let mut bytes = 0;
    for (place, source) in written.iter().enumerate() {
        let earlier = &written[..place];
        let with_defaults = |name: &str| match fields.iter().find(|field| field.name == name) {
            Some(field) => Some(field.default.clone().unwrap_or_default()),
            None => read(name),
        };
        let mut field = describe(source, setting, read)?;
        if let Some(when) = &source.when {
            let reads_earlier = when.uses().iter().any(|used| earlier.iter().any(|field| field.name == used.name));
            field.applies = match when.test(setting, &with_defaults) {
                // It cannot be judged until those fields have values.
                Err(_) if reads_earlier => false,
                outcome => outcome.map_err(|fault| in_field(source, "when", &fault.to_string()))?,
            };
        }
        let is_ready = |template: &Template| !reads_any(template, earlier);
        let constrained = constrain(&mut field, source, setting, read, &is_ready);
        // If it comes to apply after all, its limits are worked out again then.
        if field.applies {
            constrained?;
            if field.required && field.options.is_empty() && source.options.as_ref().is_some_and(is_ready) {
                return Err(in_field(source, "options", "the list is empty, so the form could never be completed"));
            }
        }
        if field.kind == FieldType::User && field.group.is_none() {
            field.group = definition.role(&field.name).and_then(|role| role.group.as_deref()).map(str::to_owned);
        }
        bytes += size::of_field(&field);
        if bytes > setting.limits.memory {
            let limit = byte_size(setting.limits.memory);
            return Err(Fault::Limit(format!("the form needs more memory than the limit of {limit}")));
        }
        fields.push(field);
    }
    Ok(Form { fields, show: Vec::new(), submit: text(&form.submit, setting, read)? })
}

fn in_field(source: &model::Field, key: &str, why: &str) -> Fault {
    Fault::Failed(format!("`{key}` of the field `{}`: {why}", source.name))
}

/// A limit or default that names an earlier field has to wait for that field's value.
pub(super) fn reads_any(template: &Template, fields: &[model::Field]) -> bool {
    template.literal().is_none() && fields.iter().any(|field| template.reads(&field.name))
}

fn text(template: &Option<Template>, setting: &Setting, read: Read) -> Result<Option<String>, Fault> {
    let Some(template) = template else { return Ok(None) };
    Ok(Some(template.evaluate(setting, read)?.to_string()))
}

fn describe(source: &model::Field, setting: &Setting, read: Read) -> Result<Field, Fault> {
    let mut labels = Vec::new();
    for label in &source.labels {
        labels.push(label.evaluate(setting, read)?.to_string());
    }
    let mut fields: Vec<Field> = Vec::new();
    for inner in &source.fields {
        // Texts are the same for every record, so they see no answers.
        let unanswered =
            |name: &str| if fields.iter().any(|field| field.name == name) { Some(Value::Null) } else { read(name) };
        let described = describe(inner, setting, &unanswered)?;
        fields.push(described);
    }
    Ok(Field {
        name: str::to_owned(&source.name),
        kind: source.kind,
        label: text(&source.label, setting, read)?.unwrap_or_else(|| str::to_owned(&source.name)),
        help: text(&source.help, setting, read)?,
        default: None,
        secret: source.secret,
        required: source.required,
        conditional: source.when.is_some(),
        applies: true,
        min: None,
        max: None,
        min_length: None,
        max_length: None,
        pattern: source.pattern.as_ref().map(|(written, _)| written.clone()),
        format: source.format,
        multiline: source.multiline,
        options: Vec::new(),
        group: source.group.as_deref().map(str::to_owned),
        of: source.of.as_ref().map(|item| describe(item, setting, read).map(Box::new)).transpose()?,
        fields,
        accept: source.accept.clone(),
        by_path: Default::default(),
        unique: source.unique,
        buttons: source.buttons,
        labels,
    })
}

/// Fills in the default, limits and options that `wanted` picks. One that comes out null is no limit.
pub(super) fn constrain(
    field: &mut Field,
    source: &model::Field,
    setting: &Setting,
    read: Read,
    wanted: &dyn Fn(&Template) -> bool,
) -> Result<(), Fault> {
    let has_own = source.default.is_some() || constraints(source).next().is_some();
    if !has_own && source.of.is_none() && source.fields.is_empty() {
        return Ok(());
    }
    let unfit = |key: &str, why: &str| in_field(source, key, why);
    let value = |key: &str, template: &Option<Template>| -> Result<Option<Value>, Fault> {
        let Some(template) = template else { return Ok(None) };
        if !wanted(template) {
            return Ok(None);
        }
        let value = template.evaluate(setting, read).map_err(|fault| unfit(key, &fault.to_string()))?;
        Ok(if value.is_null() { None } else { Some(value) })
    };
    for (key, template, bound) in [("min", &source.min, &mut field.min), ("max", &source.max, &mut field.max)] {
        if let Some(value) = value(key, template)? {
            let is_number =
                matches!(source.kind, FieldType::Integer | FieldType::Decimal) && value.as_decimal().is_some();
            *bound = Some(if is_number {
                value
            } else {
                read_as(source.kind, &value).map_err(|why| unfit(key, &why.message))?
            });
        }
    }
    let lengths = [
        ("min_length", &source.min_length, &mut field.min_length),
        ("max_length", &source.max_length, &mut field.max_length),
    ];
    for (key, template, length) in lengths {
        if let Some(value) = value(key, template)? {
            let whole = read_as(FieldType::Integer, &value).ok().and_then(|whole| u64::try_from(whole.as_i64()?).ok());
            *length = Some(whole.ok_or_else(|| unfit(key, "must be a whole number, 0 or more"))?);
        }
    }
    if let Some(options) = value("options", &source.options)? {
        let found = || unfit("options", &format!("must be a list, found {}", options.kind()));
        field.options = options.as_list().ok_or_else(found)?.iter().map(choice).collect();
    }
    if let (Some(item), Some(source)) = (&mut field.of, &source.of) {
        constrain(item, source, setting, read, wanted)?;
    }
    constrain_fields(field, source, setting, read, wanted)?;
    if let Some(default) = value("default", &source.default)? {
        field.default = Some(as_offered(field, default));
    }
    Ok(())
}

pub(super) fn choice(option: &Value) -> Choice {
    let value = option.get("value").unwrap_or(option);
    Choice { value: value.clone(), label: option.get("label").unwrap_or(value).to_string() }
}

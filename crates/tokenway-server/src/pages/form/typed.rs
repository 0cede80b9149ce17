//! What a person has typed into a form, kept as text so that a refused form can be shown as it was sent.

use std::collections::HashMap;

use tokenway::{Field, FieldType, Form, Value, Values};

/// The names of buttons that ask for the form again. The hyphen keeps them apart from the names of fields.
pub(super) const UPDATE: &str = "form-update";
pub(super) const ADD: &str = "list-add";
pub(super) const REMOVE: &str = "list-remove";

#[derive(Clone, Default)]
pub(crate) struct Typed(HashMap<String, Vec<String>>);

impl Typed {
    /// Takes a posted form, and adds or removes the item of a list if that button was pressed.
    pub fn new(fields: Vec<(String, String)>) -> Self {
        let mut typed = Self::default();
        for (name, text) in fields {
            typed.0.entry(name).or_default().push(text.replace("\r\n", "\n"));
        }
        if let Some(list) = typed.pressed(ADD) {
            typed.0.entry(list).or_default().push(String::new());
        }
        if let Some((list, place)) = typed.pressed(REMOVE).as_deref().and_then(|button| button.rsplit_once(':'))
            && let (Some(items), Ok(place)) = (typed.0.get_mut(list), place.parse::<usize>())
            && place < items.len()
        {
            items.remove(place);
        }
        typed
    }

    /// Whether it is meant to be submitted, and not only shown again.
    pub fn is_final(&self) -> bool {
        [UPDATE, ADD, REMOVE].iter().all(|button| self.get(button).is_none())
    }

    pub(super) fn pressed(&self, button: &str) -> Option<String> {
        self.get(button)?.first().cloned()
    }

    pub(super) fn get(&self, name: &str) -> Option<&[String]> {
        self.0.get(name).map(Vec::as_slice)
    }

    /// The values for the engine, which reads and judges the text. A field that was not sent gets its default.
    pub fn values(&self, form: &Form) -> Values {
        let value = |field: &Field| {
            let texts = self.get(&field.name)?;
            if field.kind != FieldType::List {
                return Some(read(field, texts.first()?));
            }
            let mut items = texts.iter().filter(|text| !text.trim().is_empty()).peekable();
            if items.peek().is_none() {
                return Some(Value::Null);
            }
            Some(items.map(|text| field.of.as_ref().map_or_else(|| text.into(), |item| read(item, text))).collect())
        };
        form.fields.iter().filter_map(|field| Some((field.name.clone(), value(field)?))).collect()
    }
}

fn read(field: &Field, text: &String) -> Value {
    let chosen = field.options.iter().find(|option| option.value.to_string() == *text);
    chosen.map_or_else(|| text.into(), |option| option.value.clone())
}

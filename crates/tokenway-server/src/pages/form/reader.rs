//! Between the texts in inputs and the engine's values, by the visitor's language and zone.

use tokenway::{Field, FieldType, Form, Value, Values};

use super::Notation;
use super::people::People;
use super::records::{SentRows, has_records};
use super::typed::{PRESSED, Typed, is_blank};
use super::zone::Zone;
use crate::pages::Visitor;

/// Stands in for text that cannot be read. The engine then refuses it as of the wrong type, along with the form's other
/// problems, and only if its field applies.
const UNREADABLE: Value = Value::Bool(false);

pub(super) struct Reader {
    pub typed: Typed,
    pub notation: Notation,
    pub zone: Zone,
    people: People,
}

impl Reader {
    /// Reads the list of people only if the form names someone.
    pub fn new(visitor: &Visitor, typed: &Typed, form: &Form) -> tokenway::Result<Self> {
        let names_someone = |field: &Field| {
            let is_typed = typed.get(&field.name).is_some_and(|texts| texts.iter().any(|text| !is_blank(text)));
            let may_be_filled = is_typed || field.default.is_some() || has_records(field);
            may_be_filled && field.has_any(&|inner| inner.kind == FieldType::User)
        };
        let people =
            if form.fields.iter().any(names_someone) { People::load(&visitor.engine)? } else { People::default() };
        Ok(Self::with_people(visitor, typed, people))
    }

    pub fn with_people(visitor: &Visitor, typed: &Typed, people: People) -> Self {
        Self { typed: typed.clone(), notation: visitor.notation, zone: Zone::of(typed), people }
    }

    pub fn people(&self) -> &People {
        &self.people
    }

    /// The values for the engine to judge. A field that was not sent gets its default.
    pub fn values(&self, form: &Form) -> Values {
        self.values_and_rows(form).0
    }

    pub fn values_and_rows(&self, form: &Form) -> (Values, SentRows) {
        let mut sent = SentRows::new();
        let values = form.fields.iter().filter_map(|field| Some((field.name.clone(), self.value(field, &mut sent)?)));
        (values.collect(), sent)
    }

    pub(super) fn value(&self, field: &Field, sent: &mut SentRows) -> Option<Value> {
        if has_records(field) {
            return self.records_value(field, sent);
        }
        let read = |text: &str| self.read(field, text).unwrap_or(UNREADABLE);
        if field.buttons && !self.typed.is_final() {
            return self.typed.first(PRESSED).filter(|text| !text.is_empty()).map(read);
        }
        if field.kind != FieldType::List {
            return self.typed.first(&field.name).map(read);
        }
        let rows = self.typed.get(&field.name)?;
        let items: Vec<Value> = rows.iter().filter(|text| !is_blank(text)).map(|text| read(text)).collect();
        Some(if items.is_empty() { Value::Null } else { items.into() })
    }

    /// Reads one input of a field. A refusal continues the field's label.
    pub fn read(&self, field: &Field, text: &str) -> Result<Value, String> {
        let item = item_of(field);
        match item.kind {
            _ if is_blank(text) => Ok(text.into()),
            FieldType::Integer | FieldType::Decimal => self.notation.read(item.kind, text),
            FieldType::Datetime => self.zone.read(text, &self.typed),
            FieldType::User => match self.people.resolve(text) {
                Ok(id) => Ok(id.into()),
                // The process itself may know someone whom no list has.
                Err(_) if defaults(field).iter().any(|user| user.as_str() == Some(text)) => Ok(text.into()),
                Err(why) => Err(why),
            },
            _ => {
                let chosen = item.options.iter().find(|option| option.value.to_string() == text);
                Ok(chosen.map_or_else(|| text.into(), |option| option.value.clone()))
            }
        }
    }

    /// What a field's inputs hold: what was typed, or else its default.
    pub fn texts(&self, field: &Field) -> Vec<String> {
        if let Some(typed) = self.typed.get(&field.name) {
            return typed.to_vec();
        }
        self.default_texts(field)
    }

    pub fn default_texts(&self, field: &Field) -> Vec<String> {
        let text = |value: &Value| match (item_of(field).kind, value) {
            // An item that is itself a list may hold commas.
            (_, Value::List(_)) | (FieldType::File, Value::Map(_)) => value.to_json(),
            (FieldType::Integer | FieldType::Decimal, _) => self.notation.show(value),
            (FieldType::Datetime, _) => self.zone.show(value),
            (FieldType::User, Value::Text(id)) => self.people.label(id),
            _ => value.to_string(),
        };
        defaults(field).iter().map(text).collect()
    }

    /// A field's `min` or `max`, for a sentence.
    pub fn limit(&self, field: &Field, limit: &Value) -> String {
        if field.kind == FieldType::Datetime {
            self.zone.show(limit).replace('T', " ")
        } else {
            self.notation.show(limit)
        }
    }
}

/// What each input of a field is for: a list's item, or the field itself.
pub(super) fn item_of(field: &Field) -> &Field {
    field.of.as_deref().unwrap_or(field)
}

fn defaults(field: &Field) -> &[Value] {
    match &field.default {
        Some(Value::List(items)) if field.kind == FieldType::List => items,
        default => default.as_slice(),
    }
}

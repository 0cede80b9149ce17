//! The JSON Schemas that the types derive, made to read well in the OpenAPI description.

use schemars::generate::SchemaSettings;
use schemars::transform::{RecursiveTransform, Transform};
use schemars::{JsonSchema, Schema, SchemaGenerator};
use serde_json::{Map, Value as Json};

/// Any other list of words may grow, so a client must not be generated to refuse a new one.
const CLOSED_LISTS: [&str; 2] = ["Status", "AccountKind"];

/// A key may be optional in a request and always there in an answer, so each direction has a generator.
pub(super) struct Schemas {
    inputs: SchemaGenerator,
    answers: SchemaGenerator,
}

impl Schemas {
    pub fn new() -> Self {
        let mut inputs = SchemaSettings::draft2020_12().for_deserialize();
        inputs.inline_subschemas = true;
        let mut answers = SchemaSettings::draft2020_12().for_serialize();
        answers.definitions_path = "/components/schemas".into();
        Self { inputs: inputs.into(), answers: answers.with_transform(RecursiveTransform(tidy)).into() }
    }

    /// It refers to no other schema, so it can be taken apart into parameters.
    pub fn of_input<T: JsonSchema>(&mut self) -> Json {
        let mut schema = self.inputs.subschema_for::<T>();
        RecursiveTransform(tidy).transform(&mut schema);
        // The route refuses them, whether or not the type does.
        schema.insert("additionalProperties".to_owned(), false.into());
        schema.to_value()
    }

    pub fn of_answer<T: JsonSchema>(&mut self) -> Json {
        self.answers.subschema_for::<T>().to_value()
    }

    /// The named schemas that the answers refer to.
    pub fn into_components(mut self) -> Map<String, Json> {
        let mut components = self.answers.take_definitions(true);
        for (name, schema) in &mut components {
            if !CLOSED_LISTS.contains(&name.as_str())
                && let Some(schema) = schema.as_object_mut()
                && let Some(words) = schema.remove("enum")
            {
                schema.insert("examples".to_owned(), words);
            }
        }
        components
    }
}

fn tidy(schema: &mut Schema) {
    list_words(schema);
    if let Some(Json::String(description)) = schema.get_mut("description") {
        // A link of rustdoc's leads nowhere here, and the keys of an error are not methods.
        *description = description.replace("[`Error::", "`").replace("[`", "`").replace("`]", "`");
    }
}

/// Turns one schema for each word of an enum into a plain `enum`, with the meanings in its description.
fn list_words(schema: &mut Schema) {
    let Some(Json::Array(variants)) = schema.get("oneOf") else { return };
    let mut description = schema.get("description").and_then(Json::as_str).unwrap_or_default().to_owned() + "\n";
    let mut words = Vec::new();
    for variant in variants {
        let Some(word) = variant["const"].as_str() else { return };
        description += &format!("\n- `{word}`: {}", variant["description"].as_str().unwrap_or_default());
        words.push(word.to_owned());
    }
    schema.remove("oneOf");
    schema.insert("type".to_owned(), "string".into());
    schema.insert("enum".to_owned(), words.into());
    schema.insert("description".to_owned(), description.into());
}

//! The JSON Schema of process files, for editors. It is made from the compiler's own tables of keys.

use serde_json::{Map, Value as Json, json};

use crate::keys::{FIELD_TYPES, FILE, Holds, NODE_TYPES, Table, Variant};

/// A JSON Schema (draft 7). It knows keys and their shapes; only the compiler checks flows and code.
pub fn schema() -> String {
    let mut definitions = Definitions::default();
    let mut schema = definitions.table(&FILE);
    for (name, variants) in [("node", definitions.variants(&NODE_TYPES)), ("field", definitions.variants(&FIELD_TYPES))]
    {
        definitions.0.insert(name.to_owned(), variants);
    }
    schema["$schema"] = json!("http://json-schema.org/draft-07/schema#");
    schema["title"] = json!("Tokenway process");
    schema["definitions"] = Json::Object(definitions.0);
    format!("{schema:#}")
}

/// The tables met so far. Each is written once and referred to by the last word of its title.
#[derive(Default)]
struct Definitions(Map<String, Json>);

impl Definitions {
    fn table(&mut self, table: &Table) -> Json {
        let mut properties = Map::new();
        for key in table.keys() {
            let mut property = self.holds(key.holds);
            property["description"] = json!(key.about);
            properties.insert(key.name.to_owned(), property);
        }
        let required: Vec<&str> = table.keys().filter(|key| key.required).map(|key| key.name).collect();
        json!({ "type": "object", "properties": properties, "required": required, "additionalProperties": false })
    }

    /// `if` and `then` rather than `oneOf`, so that an editor complains only about the type that was chosen.
    fn variants<T>(&mut self, variants: &[Variant<T>]) -> Json {
        let names: Vec<Json> = variants.iter().map(|it| json!({ "const": it.name, "description": it.about })).collect();
        let case = |variant: &Variant<T>| {
            let chosen = json!({ "properties": { "type": { "const": variant.name } }, "required": ["type"] });
            json!({ "if": chosen, "then": self.table(&variant.table) })
        };
        let cases: Vec<Json> = variants.iter().map(case).collect();
        json!({ "type": "object", "required": ["type"], "properties": { "type": { "oneOf": names } }, "allOf": cases })
    }

    /// Null is allowed wherever the compiler takes a key without a value as left out.
    fn holds(&mut self, what: Holds) -> Json {
        match what {
            Holds::Anything => json!({}),
            Holds::Text | Holds::Code => json!({ "type": ["string", "number", "boolean", "null"] }),
            Holds::Flag => json!({ "type": ["boolean", "null"] }),
            Holds::Count => json!({ "type": ["integer", "null"], "minimum": 0 }),
            Holds::LiveCount => json!({ "type": ["integer", "string", "null"], "minimum": 0 }),
            Holds::LiveCountUpTo(most) => {
                json!({ "type": ["integer", "string", "null"], "minimum": 0, "maximum": most })
            }
            Holds::Pair(each) => {
                json!({ "type": ["array", "null"], "items": self.holds(*each), "minItems": 2, "maxItems": 2 })
            }
            Holds::Words(words) => json!({ "enum": words.iter().map(Some).chain([None]).collect::<Vec<_>>() }),
            Holds::Table(table) => {
                let name = table.title.rsplit(' ').next().unwrap_or_default().trim_matches('`');
                if !self.0.contains_key(name) {
                    let mut definition = self.table(table);
                    definition["type"] = json!(["object", "null"]);
                    self.0.insert(name.to_owned(), definition);
                }
                reference(name)
            }
            Holds::Named(each) => json!({ "type": ["object", "null"], "additionalProperties": self.holds(*each) }),
            Holds::List(each) => json!({ "type": ["array", "null"], "items": self.holds(*each) }),
            Holds::Either(choices) => json!({ "anyOf": choices.iter().map(|it| self.holds(*it)).collect::<Vec<_>>() }),
            Holds::Node => reference("node"),
            Holds::Field => reference("field"),
        }
    }
}

/// Draft 7 ignores whatever stands beside `$ref`, such as a description, hence the `allOf`.
fn reference(name: &str) -> Json {
    json!({ "allOf": [{ "$ref": format!("#/definitions/{name}") }] })
}

//! The JSON Schema of process files, for editors. It is made from the compiler's own tables of keys.

use serde_json::{Map, Value as Json, json};

use crate::keys::{FIELD_TYPES, FILE, Holds, NODE_TYPES, Table, Variant};

/// A JSON Schema (draft 7) that every loadable process file satisfies.
pub fn schema() -> String {
    let mut schema = table(&FILE);
    schema["$schema"] = json!("http://json-schema.org/draft-07/schema#");
    schema["title"] = json!("Tokenway process");
    schema["definitions"] = json!({ "node": variants(&NODE_TYPES), "field": variants(&FIELD_TYPES) });
    format!("{schema:#}")
}

fn table(table: &Table) -> Json {
    let mut properties = Map::new();
    for key in table.keys() {
        let mut property = holds(key.holds);
        property["description"] = json!(key.about);
        properties.insert(key.name.to_owned(), property);
    }
    let required: Vec<&str> = table.keys().filter(|key| key.required).map(|key| key.name).collect();
    let kind = if required.is_empty() { json!(["object", "null"]) } else { json!("object") };
    json!({ "type": kind, "properties": properties, "required": required, "additionalProperties": false })
}

/// `if` and `then` rather than `oneOf`, so that an editor complains only about the type that was chosen.
fn variants<T>(variants: &[Variant<T>]) -> Json {
    let names: Vec<Json> = variants.iter().map(|it| json!({ "const": it.name, "description": it.about })).collect();
    let case = |variant: &Variant<T>| {
        let chosen = json!({ "properties": { "type": { "const": variant.name } }, "required": ["type"] });
        json!({ "if": chosen, "then": table(&variant.table) })
    };
    let cases: Vec<Json> = variants.iter().map(case).collect();
    json!({ "type": "object", "required": ["type"], "properties": { "type": { "oneOf": names } }, "allOf": cases })
}

/// Null is allowed wherever the compiler takes a key without a value as left out.
fn holds(what: Holds) -> Json {
    match what {
        Holds::Anything => json!({}),
        Holds::Text | Holds::Code => json!({ "type": ["string", "number", "boolean", "null"] }),
        Holds::Flag => json!({ "type": ["boolean", "null"] }),
        Holds::Count => json!({ "type": ["integer", "null"], "minimum": 0 }),
        Holds::LiveCount => json!({ "type": ["integer", "string", "null"], "minimum": 0 }),
        Holds::Words(words) => json!({ "enum": words.iter().map(Some).chain([None]).collect::<Vec<_>>() }),
        Holds::Table(keys) if keys.keys().any(|key| key.required) => {
            json!({ "anyOf": [table(keys), { "type": "null" }] })
        }
        Holds::Table(keys) => table(keys),
        Holds::Named(each) => json!({ "type": ["object", "null"], "additionalProperties": holds(*each) }),
        Holds::List(each) => json!({ "type": ["array", "null"], "items": holds(*each) }),
        Holds::Either(choices) => json!({ "anyOf": choices.iter().copied().map(holds).collect::<Vec<_>>() }),
        // Draft 7 ignores whatever stands beside `$ref`, such as a description.
        Holds::Node => json!({ "allOf": [{ "$ref": "#/definitions/node" }] }),
        Holds::Field => json!({ "allOf": [{ "$ref": "#/definitions/field" }] }),
    }
}

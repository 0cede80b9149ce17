//! Checks JSON against the part of JSON Schema that the description uses. Unlike a validator, it also refuses a key
//! that is not described.

use serde_json::Value;

pub fn check(document: &Value, schema: &Value, value: &Value) -> Result<(), String> {
    let refuse = || Err(format!("{value} is not {schema}"));
    if let Some(reference) = schema["$ref"].as_str() {
        return check(document, document.pointer(&reference[1..]).unwrap(), value);
    }
    if let Some(options) = schema["anyOf"].as_array() {
        return if options.iter().any(|option| check(document, option, value).is_ok()) { Ok(()) } else { refuse() };
    }
    if let Some(kinds) = schema["type"].as_array() {
        for kind in kinds {
            let mut narrowed = schema.clone();
            narrowed["type"] = kind.clone();
            if check(document, &narrowed, value).is_ok() {
                return Ok(());
            }
        }
        return refuse();
    }
    if let Some(keyword) = ["oneOf", "allOf", "const"].into_iter().find(|keyword| schema.get(keyword).is_some()) {
        return Err(format!("this check does not know `{keyword}`"));
    }
    if schema["enum"].as_array().is_some_and(|words| !words.contains(value)) {
        return refuse();
    }
    match (schema["type"].as_str(), value) {
        (None, _) | (Some("null"), Value::Null) => Ok(()),
        (Some("string"), Value::String(_)) | (Some("boolean"), Value::Bool(_)) => Ok(()),
        (Some("integer"), Value::Number(number)) if number.is_u64() => Ok(()),
        (Some("number"), Value::Number(_)) => Ok(()),
        (Some("array"), Value::Array(items)) => {
            items.iter().try_for_each(|item| check(document, &schema["items"], item))
        }
        (Some("object"), Value::Object(entries)) => {
            let mut required = schema["required"].as_array().into_iter().flatten();
            if let Some(key) = required.find(|key| !entries.contains_key(key.as_str().unwrap())) {
                return Err(format!("{key} is missing from {value}"));
            }
            entries.iter().try_for_each(|(key, entry)| match schema.get("properties") {
                Some(known) => check(document, known.get(key).ok_or(format!("`{key}` is not described"))?, entry),
                None => check(document, &schema["additionalProperties"], entry),
            })
        }
        _ => refuse(),
    }
}

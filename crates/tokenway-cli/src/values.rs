//! `--values` and `--set`: the values that a command is given.

use serde::de::IgnoredAny;
use tokenway::{Error, ErrorCode, Result, Value, Values};

#[derive(clap::Args)]
pub struct ValueFlags {
    /// Values as a JSON object, or @ and a JSON or YAML file
    #[arg(long, value_name = "JSON|@FILE")]
    values: Option<String>,
    /// One value; repeatable. It is text for a form field, otherwise JSON if it is JSON, else text
    #[arg(long, value_name = "NAME=VALUE", value_parser = name_and_value)]
    set: Vec<(String, String)>,
}

fn name_and_value(text: &str) -> Result<(String, String), &'static str> {
    let (name, value) = text.split_once('=').ok_or("expected NAME=VALUE, such as amount=700")?;
    if name.trim().is_empty() { Err("the name before = is missing") } else { Ok((name.trim().into(), value.into())) }
}

impl ValueFlags {
    /// For a form, which reads text by each field's type: `007` stays a code, and `1,200` becomes a number.
    pub fn for_form(&self) -> Result<Values> {
        self.read(|_, text| Ok(text.into()))
    }

    pub fn for_variables(&self) -> Result<Values> {
        self.read(|name, text| match Value::from_json(text) {
            Ok(value) => Ok(value),
            // JSON that cannot be held, such as a number of too many digits, must not turn into text unnoticed.
            Err(error) if serde_json::from_str::<IgnoredAny>(text).is_ok() => {
                Err(invalid(format!("--set {name}: {error}; for text, put it in double quotes")))
            }
            Err(_) => Ok(text.into()),
        })
    }

    fn read(&self, typed: impl Fn(&str, &str) -> Result<Value>) -> Result<Values> {
        let mut values = match &self.values {
            None => Values::new(),
            Some(given) => match given.strip_prefix('@') {
                Some(file) => tokenway::load_values(file)?,
                None => object(given)?,
            },
        };
        for (name, text) in &self.set {
            values.insert(name.clone(), typed(name, text)?);
        }
        Ok(values)
    }
}

fn object(json: &str) -> Result<Values> {
    let refuse = |why: String| invalid(format!(r#"--values must hold a JSON object such as {{"amount": 700}}: {why}"#));
    let value = Value::from_json(json.trim_start_matches('\u{feff}')).map_err(|error| refuse(error.to_string()))?;
    value.as_map().cloned().ok_or_else(|| refuse(format!("found {}", value.kind())))
}

fn invalid(message: String) -> Error {
    Error::new(ErrorCode::InvalidInput, message)
}

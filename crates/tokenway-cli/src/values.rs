//! `--values`, `--set` and `--file`: the values that a command is given.

use std::fs::{self, File};
use std::io::{BufReader, Read};
use std::path::Path;

use serde::de::IgnoredAny;
use tokenway::{Engine, Error, ErrorCode, Limits, Result, Value, Values};

use crate::Context;

#[derive(clap::Args)]
pub struct ValueFlags {
    /// Values as a JSON object, or @ and a JSON or YAML file
    #[arg(long, value_name = "JSON|@FILE")]
    values: Option<String>,
    /// One value; repeatable. It is text for a form field, otherwise JSON if it is JSON, else text
    #[arg(long, value_name = "NAME=VALUE", value_parser = name_and_value)]
    set: Vec<(String, String)>,
    /// Upload a file, and give it to a field or to a place such as lines[0].receipt; repeatable
    #[arg(long, value_name = "FIELD=PATH", value_parser = field_and_path)]
    file: Vec<(String, String)>,
}

fn name_and_value(text: &str) -> Result<(String, String), &'static str> {
    let (name, value) = text.split_once('=').ok_or("expected NAME=VALUE, such as amount=700")?;
    if name.trim().is_empty() { Err("the name before = is missing") } else { Ok((name.trim().into(), value.into())) }
}

fn field_and_path(text: &str) -> Result<(String, String), &'static str> {
    name_and_value(text).map_err(|_| "expected FIELD=PATH, such as receipt=taxi.pdf")
}

impl ValueFlags {
    /// Uploads each `--file`, and adds it to the other values.
    pub fn with_files(&self, mut values: Values, context: &Context, engine: &Engine) -> Result<Values> {
        // A wrong place is refused before anything is uploaded.
        for (place, _) in &self.file {
            tokenway::set_at_path(&mut values, place, Value::Null)?;
        }
        for (place, path) in &self.file {
            // A repeat of the command must get the same files.
            let uploader = match &context.request_id {
                Some(id) => engine.with_request_id(format!("{id}\0{place}")),
                None => engine.clone(),
            };
            tokenway::set_at_path(&mut values, place, uploader.upload_path(Path::new(path))?.into())?;
        }
        Ok(values)
    }

    /// For a form, which reads text by each field's type: `007` stays a code, and `1,200` becomes a number.
    pub fn for_form(&self) -> Result<Values> {
        let mut values = self.read()?;
        for (place, text) in &self.set {
            tokenway::set_at_path(&mut values, place, text.as_str().into())?;
        }
        Ok(values)
    }

    pub fn for_variables(&self) -> Result<Values> {
        let mut values = self.read()?;
        for (name, text) in &self.set {
            let value = match Value::from_json(text) {
                Ok(value) => value,
                // JSON that cannot be held, such as a number of too many digits, must not turn into text unnoticed.
                Err(error) if serde_json::from_str::<IgnoredAny>(text).is_ok() => {
                    return Err(invalid(format!("--set {name}: {error}; for text, put it in double quotes")));
                }
                Err(_) => text.as_str().into(),
            };
            values.insert(name.clone(), value);
        }
        Ok(values)
    }

    /// Those of `--values`.
    fn read(&self) -> Result<Values> {
        Ok(match &self.values {
            None => Values::new(),
            Some(given) => match given.strip_prefix('@') {
                Some(file) => {
                    refuse_large_json(file)?;
                    tokenway::load_values(file)?
                }
                None => object(given)?,
            },
        })
    }
}

/// Values take many times the memory of their JSON, so a file that the engine is sure to refuse is not loaded. Whatever
/// else is wrong with it is left to `load_values`, which also has limits for YAML.
fn refuse_large_json(path: &str) -> Result<()> {
    let limit = Limits::default().value_bytes;
    // The engine measures numbers by their digits, and they may be written with more.
    let most = limit + limit / 2;
    // A pipe has no length, and could not be read twice.
    if !fs::metadata(path).is_ok_and(|file| file.len() > most as u64) {
        return Ok(());
    }
    let Ok(file) = File::open(path) else { return Ok(()) };
    let (mut counted, mut previous) = (0_usize, 0);
    // Without spaces, byte order marks and the zeros of UTF-16, it is no larger than the engine will find it.
    for byte in BufReader::new(file).bytes().map_while(|byte| byte.ok()).filter(u8::is_ascii_graphic) {
        if previous == 0 && byte != b'{' && byte != b'[' {
            return Ok(());
        }
        // The six letters of `\u0041` may stand for one byte.
        counted = if (previous, byte) == (b'\\', b'u') { counted.saturating_sub(4) } else { counted + 1 };
        if counted > most {
            let message = format!("the values are refused: {path} is larger than the limit of {} MiB", limit >> 20);
            return Err(Error::new(ErrorCode::Limit, message));
        }
        previous = byte;
    }
    Ok(())
}

fn object(json: &str) -> Result<Values> {
    let refuse = |why: String| invalid(format!(r#"--values must hold a JSON object such as {{"amount": 700}}: {why}"#));
    let value = Value::from_json(json.trim_start_matches('\u{feff}')).map_err(|error| refuse(error.to_string()))?;
    value.as_map().cloned().ok_or_else(|| refuse(format!("found {}", value.kind())))
}

fn invalid(message: String) -> Error {
    Error::new(ErrorCode::InvalidInput, message)
}

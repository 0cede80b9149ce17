//! Files that hold values by name.

use std::path::Path;

use serde::de::IgnoredAny;
use tokenway_model::{Diagnostic, FileLimits, Severity, Source, yaml};

use crate::{Error, ErrorCode, Result, Value, Values};

/// Well above what an engine takes. It only keeps an endless file from being read.
const FILE_BYTES: usize = 64 << 20;

/// Reads values by name from a file: YAML if its name ends in `.yaml` or `.yml`, and otherwise a JSON object.
/// Numbers keep every digit.
///
/// # Errors
///
/// `invalid_input`, with the place, if the file cannot be read or holds anything else.
pub fn load_values(path: impl AsRef<Path>) -> Result<Values> {
    let path = path.as_ref();
    let limits = FileLimits { bytes: FILE_BYTES, ..FileLimits::default() };
    let source = Source::read(path, &limits).map_err(|diagnostic| refusal(vec![diagnostic]))?;
    let extension = path.extension().unwrap_or_default().to_ascii_lowercase();
    // JSON is YAML too, but has escapes that YAML lacks, and may be larger.
    let is_yaml =
        (extension == "yaml" || extension == "yml") && serde_json::from_str::<IgnoredAny>(source.text()).is_err();
    let value = if is_yaml { read_yaml(&source).map_err(refusal)? } else { read_json(&source)? };
    match value.as_map() {
        Some(values) => Ok(values.clone()),
        None => {
            let (name, found) = (source.name(), value.kind());
            Err(invalid(format!(r#"{name} must hold values by name, such as {{"amount": 700}}: found {found}"#)))
        }
    }
}

fn read_yaml(source: &Source) -> Result<Value, Vec<Diagnostic>> {
    let limits = FileLimits::default();
    // Nothing shows a warning here, and each is about a part of a value that would be lost.
    let (_, mut doubts) = yaml::parse(source, &limits);
    if !doubts.is_empty() {
        for doubt in &mut doubts {
            doubt.severity = Severity::Error;
        }
        return Err(doubts);
    }
    let tree = yaml::read_standard(source, &limits)?;
    tree.to_value()
        .map_err(|error| vec![source.diagnostic(Severity::Error, "invalid_number", error.span, error.to_string())])
}

fn read_json(source: &Source) -> Result<Value> {
    if source.text().trim_start().starts_with("```") {
        let name = source.name();
        return Err(invalid(format!("{name} begins with a Markdown code fence; keep only the lines between the two")));
    }
    Value::from_json(source.text()).map_err(|error| {
        invalid(format!("{} must hold a JSON object, or be YAML and named *.yaml: {error}", source.name()))
    })
}

fn refusal(diagnostics: Vec<Diagnostic>) -> Error {
    invalid(Error::from(diagnostics).message().to_owned())
}

fn invalid(message: String) -> Error {
    Error::new(ErrorCode::InvalidInput, message)
}

//! A step's `files`, which its user uploads and gives with its other values.

use std::path::PathBuf;

use tokenway::{Engine, FileInfo, Value, Values, set_at_path};
use tokenway_model::yaml::Node;

use crate::file::existing_file;
use crate::reader::Reader;
use crate::report::Mismatch;
use crate::session::Stop;

pub(crate) struct Upload {
    /// A field, or a path such as `lines[0].receipt`.
    place: String,
    source: Source,
}

enum Source {
    Disk(PathBuf),
    InPlace { name: String, text: String },
}

impl Upload {
    pub fn read_all(reader: &mut Reader, files: &Node) -> Vec<Self> {
        let entries = reader.entries(files, "fields to files");
        entries.into_iter().filter_map(|(place, file)| Some(Self { place, source: source(reader, file)? })).collect()
    }

    pub fn add_to(&self, values: &mut Values, caller: &Engine) -> Result<(), Stop> {
        let file = match &self.source {
            Source::Disk(path) => caller.upload_path(path)?,
            Source::InPlace { name, text } => caller.upload(name, text.as_str())?,
        };
        set_at_path(values, &self.place, file.into())
            .map_err(|error| Stop::Scenario(Mismatch::new("files", "a place among the values", error.message())))
    }
}

fn source(reader: &mut Reader, file: &Node) -> Option<Source> {
    if file.as_map().is_none() {
        return existing_file(reader, file, "a path, or { name, text }").map(Source::Disk);
    }
    reader.keys(file, "a file", &["name", "text"]);
    let name = reader.required(file, "a file", "name")?;
    let text = reader.optional_text(file, "text").unwrap_or_default();
    Some(Source::InPlace { name: reader.text(name, "a file's name")?, text })
}

/// A scenario cannot know a file's id, so it expects the file by its name.
pub(crate) fn with_file_names(value: &Value) -> Value {
    if let Some(file) = FileInfo::from_value(value) {
        return file.name.into();
    }
    match value {
        Value::List(items) => items.iter().map(with_file_names).collect(),
        Value::Map(entries) => {
            entries.iter().map(|(key, it)| (key.clone(), with_file_names(it))).collect::<Values>().into()
        }
        _ => value.clone(),
    }
}

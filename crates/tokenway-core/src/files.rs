//! Files as values. The core never sees their content.

use std::collections::{BTreeMap, BTreeSet};

use serde::{Deserialize, Serialize};
use tokenway_script::{Name, Value, Values};

use crate::{Field, FileId, Form};

/// What the engine knows of an uploaded file. It is the value of a `file` field.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "schemars", derive(schemars::JsonSchema))]
#[non_exhaustive]
pub struct FileInfo {
    /// What to download it by.
    pub id: FileId,
    /// The name that it was uploaded under, without any folder.
    pub name: String,
    /// In bytes.
    pub size: u64,
    /// Its media type, by the ending of its name. In JSON this is `type`.
    #[serde(rename = "type")]
    #[cfg_attr(feature = "schemars", schemars(description = "Its media type, by the ending of its name."))]
    pub media_type: String,
}

impl FileInfo {
    /// The size of the largest file, in bytes: 25 MiB.
    pub const MAX_SIZE: usize = 25 << 20;

    #[doc(hidden)]
    pub fn new(id: FileId, name: String, size: u64, media_type: String) -> Self {
        Self { id, name, size, media_type }
    }

    /// The file that a value stands for: a map of exactly `id`, `name`, `size` and `type`.
    pub fn from_value(value: &Value) -> Option<Self> {
        let map = value.as_map().filter(|map| map.len() == 4)?;
        let text = |key: &str| map.get(key)?.as_str();
        let size = u64::try_from(map.get("size")?.as_i64()?).ok()?;
        Some(Self::new(text("id")?.parse().ok()?, text("name")?.to_owned(), size, text("type")?.to_owned()))
    }

    /// Whether it is of one of the kinds under a field's `accept`.
    pub(crate) fn is_accepted(&self, accept: &[String]) -> bool {
        let name = self.name.to_lowercase();
        let fits = |kind: &String| match kind.strip_suffix('*') {
            Some(family) => self.media_type.starts_with(family),
            None if kind.starts_with('.') => name.ends_with(kind),
            None => self.media_type == *kind,
        };
        accept.is_empty() || accept.iter().any(fits)
    }
}

impl From<FileInfo> for Value {
    fn from(file: FileInfo) -> Self {
        let entries: [(&str, Value); 4] = [
            ("id", file.id.to_string().into()),
            ("name", file.name.into()),
            ("size", file.size.into()),
            ("type", file.media_type.into()),
        ];
        entries.into_iter().map(|(key, value)| (key.to_owned(), value)).collect::<Values>().into()
    }
}

/// The files that the engine has looked up for a caller. A form refuses any other, and names it in its
/// [`FieldError`](crate::FieldError), so that the engine can look it up and try again.
pub type KnownFiles = BTreeMap<FileId, KnownFile>;

#[derive(Debug, Clone)]
pub enum KnownFile {
    Allowed(FileInfo),
    Denied,
    Absent,
}

/// A root holds a file.
#[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord)]
pub struct FileUse {
    pub file: FileId,
    /// Someone who has done a task that showed it.
    pub reader: Option<Name>,
}

/// The files at any depth of these values.
pub fn files_in<'a>(values: impl IntoIterator<Item = &'a Value>) -> BTreeSet<FileId> {
    let mut found = BTreeSet::new();
    for value in values {
        collect(value, &mut found);
    }
    found
}

fn collect(value: &Value, found: &mut BTreeSet<FileId>) {
    match value {
        Value::List(items) => items.iter().for_each(|item| collect(item, found)),
        Value::Map(entries) => match FileInfo::from_value(value) {
            Some(file) => drop(found.insert(file.id)),
            None => entries.values().for_each(|entry| collect(entry, found)),
        },
        _ => {}
    }
}

/// The files under a form's `show`, and in its fields' defaults.
pub fn files_shown(form: &Form) -> BTreeSet<FileId> {
    let mut found = files_in(form.show.iter().map(|shown| &shown.value));
    let mut fields: Vec<&Field> = form.fields.iter().collect();
    while let Some(field) = fields.pop() {
        found.extend(files_in(&field.default));
        fields.extend(field.of.as_deref().into_iter().chain(&field.fields));
    }
    found
}

/// The value, with the engine's own record in place of each allowed file.
pub fn with_true_files(value: &Value, files: &KnownFiles) -> Value {
    if files.is_empty() {
        return value.clone();
    }
    if let Some(KnownFile::Allowed(file)) = FileInfo::from_value(value).and_then(|given| files.get(&given.id)) {
        return file.clone().into();
    }
    match value {
        Value::List(items) => items.iter().map(|item| with_true_files(item, files)).collect(),
        Value::Map(entries) => {
            entries.iter().map(|(key, entry)| (key.clone(), with_true_files(entry, files))).collect::<Values>().into()
        }
        _ => value.clone(),
    }
}

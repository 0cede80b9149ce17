//! Submitted files. Only the id is believed: the rest comes from the engine's own record.

use tokenway_model::{FieldType, Unreadable};
use tokenway_script::Value;

use super::Field;
use super::validate::{Outcome, Validator};
use crate::{FieldError, FileId, FileInfo, KnownFile, files_in};

/// The same for a file that does not exist and for somebody else's.
fn unavailable(field: &Field, unknown_file: Option<FileId>) -> FieldError {
    let message = "is not a file that you may use, or its upload has expired; upload it again";
    FieldError { unknown_file, ..FieldError::new(&field.name, "file", message) }
}

impl Validator<'_> {
    pub(super) fn file(&self, field: &Field, given: &Value) -> Outcome {
        let id = given.get("id").unwrap_or(given).as_str().and_then(|id| id.parse::<FileId>().ok());
        let file = match (self.files, id) {
            (None, _) => FileInfo::from_value(given),
            (Some(_), None) => None,
            (Some(files), Some(id)) => match files.get(&id) {
                Some(KnownFile::Allowed(file)) => Some(file.clone()),
                Some(KnownFile::Denied | KnownFile::Absent) => return Err(vec![unavailable(field, None)]),
                None => return Err(vec![unavailable(field, Some(id))]),
            },
        };
        let Some(file) = file else {
            let Unreadable { code, message } = Unreadable::expected(FieldType::File);
            return Err(vec![FieldError::new(&field.name, code, message)]);
        };
        if !file.is_accepted(&field.accept) {
            let message = format!("must be a file of the kind {}", field.accept.join(" or "));
            return Err(vec![FieldError::new(&field.name, "accept", message)]);
        }
        Ok(file.into())
    }

    /// A list without `of` takes any values, but must not be a way to pass off a file.
    pub(super) fn untyped_items(&self, field: &Field, list: Value) -> Outcome {
        let Some(files) = self.files else { return Ok(list) };
        let mut problems = Vec::new();
        for id in files_in([&list]) {
            match files.get(&id) {
                Some(KnownFile::Allowed(_) | KnownFile::Absent) => {}
                Some(KnownFile::Denied) => problems.push(unavailable(field, None)),
                None => problems.push(unavailable(field, Some(id))),
            }
        }
        if problems.is_empty() { Ok(crate::with_true_files(&list, files)) } else { Err(problems) }
    }
}

//! The form-js files that belong to a BPMN model.

use std::path::Path;

use tokenway_bpmn::FormFile;
use tokenway_model::{FileLimits, Source};

/// The `.form` files in a model's folder and in `forms` there, by name. One that cannot be read counts as missing.
pub(crate) fn forms_beside(model: Option<&Path>, limits: &FileLimits) -> Vec<FormFile> {
    let Some(model) = model else { return Vec::new() };
    let folders = [".", "forms"].map(|name| model.with_file_name(name));
    let entries = folders.iter().filter_map(|folder| folder.read_dir().ok()).flatten().flatten();
    let mut paths: Vec<_> = entries.map(|entry| entry.path()).collect();
    paths.retain(|path| path.extension().is_some_and(|extension| extension == "form") && path.is_file());
    paths.sort();
    let read = |path: &Path| {
        let text = String::from_utf8(Source::read_bytes(path, limits).ok()?).ok()?;
        Some(FormFile { name: path.file_name()?.to_str()?.to_owned(), text })
    };
    paths.iter().filter_map(|path| read(path)).collect()
}

//! Finds the scenario files under the paths that a user names.

use std::borrow::Cow;
use std::collections::HashSet;
use std::path::{Path, PathBuf};
use std::{fs, io};

/// Why a path leads to no scenario file.
#[derive(Debug, thiserror::Error)]
pub enum FindError {
    #[error("cannot read {}: {source}", path.display())]
    Unreadable { path: PathBuf, source: io::Error },
    #[error("there is no file named *.test.yaml under {}", .0.display())]
    NoScenarios(PathBuf),
}

/// Each named file, and every `*.test.yaml` under each named folder, once each and in a fixed order.
///
/// A path that leads to no scenario file is an error, since a mistyped one would otherwise pass.
pub fn find_files(paths: &[impl AsRef<Path>]) -> Result<Vec<PathBuf>, FindError> {
    let mut files = Vec::new();
    for path in paths.iter().map(AsRef::as_ref) {
        let is_folder = fs::metadata(path).map_err(|error| unreadable(path, error))?.is_dir();
        let found = if is_folder { search(path)? } else { vec![path.to_owned()] };
        if found.is_empty() {
            return Err(FindError::NoScenarios(path.to_owned()));
        }
        files.extend(found);
    }
    let mut seen = HashSet::new();
    files.retain(|file| seen.insert(identity(file)));
    Ok(files)
}

fn search(root: &Path) -> Result<Vec<PathBuf>, FindError> {
    let (mut files, mut folders, mut seen) = (Vec::new(), vec![root.to_owned()], HashSet::new());
    while let Some(folder) = folders.pop() {
        // Links can form a circle, and a build folder can hold copies.
        if !seen.insert(identity(&folder)) || (folder != root && folder.join("CACHEDIR.TAG").exists()) {
            continue;
        }
        for entry in fs::read_dir(&folder).map_err(|error| unreadable(&folder, error))? {
            let path = entry.map_err(|error| unreadable(&folder, error))?.path();
            if file_name(&path).starts_with('.') {
                continue;
            }
            if path.is_dir() {
                folders.push(path);
            } else if is_scenario_file(&path) {
                files.push(path);
            }
        }
    }
    files.sort();
    Ok(files)
}

pub fn is_scenario_file(path: &Path) -> bool {
    [".test.yaml", ".test.yml"].iter().any(|ending| file_name(path).ends_with(ending))
}

fn file_name(path: &Path) -> Cow<'_, str> {
    path.file_name().unwrap_or_default().to_string_lossy()
}

/// The same for every way of writing a path.
pub(crate) fn identity(path: &Path) -> PathBuf {
    path.canonicalize().unwrap_or_else(|_| path.to_owned())
}

fn unreadable(path: &Path, source: io::Error) -> FindError {
    FindError::Unreadable { path: path.to_owned(), source }
}

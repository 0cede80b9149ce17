//! Lists the YAML files that `tokenway init` writes, so that a new one is embedded without a change to the code.
//!
//! `bundled/` links to the repository's folders, because `cargo package` takes only what is inside the crate.

use std::path::{Path, PathBuf};
use std::{env, fs, io};

fn main() -> io::Result<()> {
    let variable = |name| env::var_os(name).map(PathBuf::from).ok_or_else(|| io::Error::other(name));
    let package = variable("CARGO_MANIFEST_DIR")?;
    let mut entries = Vec::new();
    for name in ["processes", "seeds"] {
        let link = package.join("bundled").join(name);
        // A checkout without symbolic links has a plain file in the link's place.
        let folder = if link.is_dir() { link } else { package.join("../..").join(name) }.canonicalize()?;
        println!("cargo::rerun-if-changed={}", folder.display());
        list(&folder, name, &mut entries)?;
    }
    entries.sort();
    fs::write(variable("OUT_DIR")?.join("bundled.rs"), format!("&[{}]", entries.join(",")))
}

fn list(folder: &Path, prefix: &str, entries: &mut Vec<String>) -> io::Result<()> {
    for entry in fs::read_dir(folder)? {
        let entry = entry?;
        let (path, name) = (entry.path(), format!("{prefix}/{}", entry.file_name().display()));
        if name.contains("/.") {
            continue;
        }
        if path.is_dir() {
            list(&path, &name, entries)?;
        } else if name.ends_with(".yaml") {
            entries.push(format!("({name:?}, include_bytes!({path:?}))"));
        }
    }
    Ok(())
}

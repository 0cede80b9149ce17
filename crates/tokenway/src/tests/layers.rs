//! Inside this crate, dependencies point one way.

use std::fs;
use std::path::Path;

use regex::Regex;

/// A module may use those after it.
const LAYERS: &str = "engine accounts runtime receipts store interchange diagram findings sources decision_files \
    form_files view request roster values_file value_path functions typed search text period callbacks environment locks errors";

fn code_of(path: &Path) -> String {
    if path.is_dir() {
        return fs::read_dir(path).unwrap().map(|entry| code_of(&entry.unwrap().path())).collect();
    }
    let text = fs::read_to_string(path).unwrap();
    text.lines().filter(|line| !line.trim_start().starts_with("//")).map(|line| format!("{line}\n")).collect()
}

#[test]
fn no_module_uses_one_above_it() {
    let source = Path::new(env!("CARGO_MANIFEST_DIR")).join("src");
    let root = code_of(&source.join("lib.rs"));
    let layers: Vec<&str> = LAYERS.split_whitespace().collect();
    let word = Regex::new(r"\w+").unwrap();
    let path = Regex::new(r"crate::(\w+|\{[^;]+\})").unwrap();
    // What `lib.rs` exports is also known as `crate::Name`.
    let exports: Vec<_> = Regex::new(r"pub use (\w+)::([^;]+);").unwrap().captures_iter(&root).collect();
    let module_of = |name: &str| {
        let export = exports.iter().find(|export| word.find_iter(&export[2]).any(|found| found.as_str() == name));
        export.map_or(name.to_owned(), |export| export[1].to_owned())
    };

    for declared in Regex::new(r"(?m)^mod (\w+);").unwrap().captures_iter(&root).filter(|found| &found[1] != "tests") {
        let module = &declared[1];
        let place = layers.iter().position(|layer| *layer == module).unwrap_or_else(|| panic!("{module} has no layer"));
        let folder = source.join(module);
        let code = code_of(&if folder.is_dir() { folder } else { folder.with_extension("rs") });
        for used in path.captures_iter(&code) {
            for name in word.find_iter(&used[1]) {
                let target = module_of(name.as_str());
                assert!(!layers[..place].contains(&&*target), "{module} uses {} of {target}", name.as_str());
            }
        }
    }
}

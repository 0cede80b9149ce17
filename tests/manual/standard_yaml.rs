//! Every YAML example of ours is standard YAML, which serde_yaml reads as the process loader does.

use std::fs;
use std::path::{Path, PathBuf};

use regex::Regex;
use tokenway_model::{FileLimits, Source, yaml};
use tokenway_tests::repository;

const PLACES: [&str; 9] =
    ["README.md", "ARCHITECTURE.md", "benches", "crates", "docs", "examples", "processes", "seeds", "tests/cases"];

fn files_in(path: &Path, found: &mut Vec<PathBuf>) {
    if !path.is_dir() {
        found.push(path.to_owned());
        return;
    }
    // The crates' own tests hold broken files on purpose.
    if path.is_symlink() || path.ends_with("tests") || path.ends_with("target") {
        return;
    }
    for entry in fs::read_dir(path).unwrap() {
        files_in(&entry.unwrap().path(), found);
    }
}

fn examples_in(path: &Path) -> Vec<String> {
    let text = || fs::read_to_string(path).unwrap();
    let matches = |pattern: &str, text: &str| -> Vec<String> {
        Regex::new(pattern).unwrap().captures_iter(text).map(|found| found[1].to_owned()).collect()
    };
    let in_rust = r##"(?s)r#"(\s*process: .*?)"#"##;
    match path.extension().and_then(|extension| extension.to_str()) {
        Some("yaml" | "yml") => vec![text()],
        Some("md") => [matches(r"(?s)```ya?ml\n(.*?)```", &text()), matches(in_rust, &text())].concat(),
        Some("rs") if text().contains("process: ") => {
            matches(in_rust, &Regex::new(r"(?m)^ *//[/!] ?").unwrap().replace_all(&text(), ""))
        }
        _ => Vec::new(),
    }
}

#[test]
fn every_example_is_standard_yaml() {
    let mut files = Vec::new();
    for place in PLACES {
        files_in(&repository(place), &mut files);
    }
    let (mut count, mut failures) = (0, String::new());
    for path in files {
        for example in examples_in(&path) {
            count += 1;
            let source = Source::new(path.display().to_string(), example);
            for problem in yaml::read_standard(&source, &FileLimits::default()).err().unwrap_or_default() {
                failures += &format!("{problem}\n");
            }
        }
    }
    assert!(failures.is_empty(), "{failures}");
    assert!(count > 50, "only {count} examples were found");
}

//! Every link between our pages leads to a file, and to a heading if it names one.

use std::fs;
use std::path::{Path, PathBuf};

use regex::Regex;
use tokenway_tests::repository;

use crate::find_all;

fn pages_in(folder: &Path, found: &mut Vec<PathBuf>) {
    for entry in fs::read_dir(folder).unwrap() {
        let path = entry.unwrap().path();
        if path.is_dir() {
            pages_in(&path, found);
        } else if path.extension().is_some_and(|extension| extension == "md") {
            found.push(path);
        }
    }
}

/// A page without its fenced blocks, in which `#` begins a comment and `](` is code.
fn prose(page: &Path) -> String {
    fs::read_to_string(page).unwrap().split("```").step_by(2).collect()
}

/// The anchor that GitHub gives a heading.
fn anchor(heading: &str) -> String {
    Regex::new(r"[^\w\- ]").unwrap().replace_all(&heading.to_lowercase(), "").replace(' ', "-")
}

fn leads_somewhere(page: &Path, link: &str) -> bool {
    let (file, wanted) = link.split_once('#').unwrap_or((link, ""));
    let target = if file.is_empty() { page.to_owned() } else { page.parent().unwrap().join(file) };
    if !target.exists() {
        return false;
    }
    wanted.is_empty() || find_all(r"(?m)^#+ (.*\S)", &prose(&target)).iter().any(|heading| anchor(heading) == wanted)
}

#[test]
fn every_link_leads_to_its_file_and_heading() {
    let mut pages = vec![repository("README.md"), repository("ARCHITECTURE.md")];
    pages_in(&repository("docs"), &mut pages);
    let (mut count, mut broken) = (0, String::new());
    for page in pages {
        for link in find_all(r"\]\(([^)\s]+)\)", &prose(&page)) {
            if link.contains("://") {
                continue;
            }
            count += 1;
            if !leads_somewhere(&page, link) {
                broken += &format!("{}: {link}\n", page.display());
            }
        }
    }
    assert!(broken.is_empty(), "{broken}");
    assert!(count > 100, "only {count} links were found");
}

//! The regular expressions of text fields.
//!
//! A few characters such as `\w{200}` compile to megabytes, so a file's patterns share one budget.

use std::collections::HashMap;

use regex::{Regex, RegexBuilder};

use super::Compiler;
use crate::yaml::Node;

const LONGEST: usize = 10_000;
/// Sizes to try in turn. The library does not say what a pattern took, so it is charged the size that fits.
const SIZES: [usize; 4] = [8 << 10, 128 << 10, 2 << 20, 32 << 20];
const BUDGET: usize = 256 << 20;

/// Where in the pattern it is wrong, and how.
type Fault = (usize, String);

#[derive(Default)]
pub(super) struct Patterns {
    compiled: HashMap<String, Result<Regex, Fault>>,
    spent: usize,
}

impl Compiler<'_> {
    pub(super) fn pattern(&mut self, node: &Node) -> Option<(String, Regex)> {
        let pattern = self.report.text(node, "`pattern`")?;
        let Patterns { compiled, spent } = &mut self.patterns;
        match compiled.entry(pattern.to_owned()).or_insert_with(|| compile(pattern, spent)) {
            Ok(regex) => Some((pattern.to_owned(), regex.clone())),
            Err((offset, reason)) => {
                let span = node.span_within(self.report.source, *offset, 0);
                self.report.error("invalid_pattern", span, format!("this pattern cannot be used: {reason}"));
                None
            }
        }
    }
}

fn compile(pattern: &str, spent: &mut usize) -> Result<Regex, Fault> {
    if pattern.len() > LONGEST {
        return Err((0, format!("it is longer than {LONGEST} bytes")));
    }
    if *spent >= BUDGET {
        return Err((0, "the file's patterns are too large together".to_owned()));
    }
    // Parsed alone first: inside the anchors, `a)(b` would pass.
    regex_syntax::parse(pattern).map_err(|error| match error {
        regex_syntax::Error::Parse(error) => (error.span().start.offset, error.kind().to_string()),
        regex_syntax::Error::Translate(error) => (error.span().start.offset, error.kind().to_string()),
        other => (0, other.to_string()),
    })?;
    // The line break ends any comment of a `(?x)` pattern, and under `(?x)` matches nothing itself.
    let whole = format!("\\A(?:{pattern}(?x)\n)\\z");
    for size in SIZES {
        *spent += size;
        if let Ok(regex) = RegexBuilder::new(&whole).size_limit(size).build() {
            return Ok(regex);
        }
    }
    Err((0, "it is too large once compiled; limit the length with `max_length` rather than a count".to_owned()))
}

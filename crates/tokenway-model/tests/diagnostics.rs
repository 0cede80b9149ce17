//! Broken files, and exactly what is said about each.
//!
//! In `cases/*.txt` a line `=== title` begins a file. A line `^ code words` is not part of it: the caret
//! is under the place of an error with that code, whose message has those words. `^ warning code words`
//! is the same for a warning. Every diagnostic must be marked.

use std::fmt::Write;

use tokenway_model::{Diagnostic, FileLimits, Severity, Source, compile};

struct Expected<'a> {
    severity: Severity,
    code: &'a str,
    words: &'a str,
    place: (usize, usize),
}

impl Expected<'_> {
    fn fits(&self, found: &Diagnostic) -> bool {
        (self.severity, self.code, self.place) == (found.severity, &found.code, (found.line, found.column))
            && found.message.contains(self.words)
    }
}

fn check(cases: &str) {
    let mut failures = String::new();
    for case in cases.split("=== ").skip(1) {
        let (title, body) = case.split_once('\n').unwrap();
        let (mut lines, mut expected) = (Vec::new(), Vec::new());
        for line in body.lines() {
            let Some(mark) = line.trim_start().strip_prefix("^ ") else {
                lines.push(line);
                continue;
            };
            let (severity, mark) =
                mark.strip_prefix("warning ").map_or((Severity::Error, mark), |it| (Severity::Warning, it));
            let (code, words) = mark.split_once(' ').unwrap_or((mark, ""));
            expected.push(Expected { severity, code, words, place: (lines.len(), line.find('^').unwrap() + 1) });
        }
        for line_end in ["\n", "\r\n"] {
            let compiled = compile(&Source::new("case.yaml", lines.join(line_end)), &FileLimits::default());
            let found = &compiled.diagnostics;
            assert!(compiled.definition.is_some() || compiled.has_errors(), "{title}: refused without an error");
            if found.len() != expected.len() || !expected.iter().zip(found).all(|(one, other)| one.fits(other)) {
                let places: Vec<_> = expected.iter().map(|it| (it.code, it.place)).collect();
                writeln!(failures, "=== {title}\nexpected {places:?}").unwrap();
                found.iter().for_each(|diagnostic| writeln!(failures, "{diagnostic}").unwrap());
                break;
            }
        }
    }
    assert!(failures.is_empty(), "{failures}");
}

#[test]
fn yaml() {
    check(include_str!("cases/yaml.txt"));
}

#[test]
fn structure() {
    check(include_str!("cases/structure.txt"));
}

#[test]
fn variables() {
    check(include_str!("cases/variables.txt"));
}

#[test]
fn forms() {
    check(include_str!("cases/forms.txt"));
}

fn only_diagnostic(text: &str) -> Diagnostic {
    let mut diagnostics = compile(&Source::new("order.yaml", text), &FileLimits::default()).diagnostics;
    assert_eq!(diagnostics.len(), 1, "{diagnostics:?}");
    diagnostics.remove(0)
}

#[test]
fn is_shown_as_a_compiler_would() {
    let diagnostic = only_diagnostic("process: p\nnodes:\n  s: { type: start, next: dome }\n  done: { type: end }");
    let expected = "\
error[unknown_node]: there is no node `dome`; did you mean `done`?
 --> order.yaml:3:27
  |
3 |   s: { type: start, next: dome }
  |                           ^^^^";
    assert_eq!(diagnostic.to_string(), expected);
    assert!(diagnostic.render(true).contains('\u{1b}'));

    let json = serde_json::to_value(&diagnostic).unwrap();
    assert_eq!((json.as_object().unwrap().len(), json["severity"].as_str()), (6, Some("error")));
    assert_eq!(serde_json::from_value::<Diagnostic>(json).unwrap(), diagnostic);
}

#[test]
fn a_huge_line_is_cut_and_keeps_its_column() {
    let long = "я".repeat(100_000);
    let nodes = "nodes: { s: { type: start, next: e }, e: { type: end } }";
    let shown = only_diagnostic(&format!("{{ name: {long}, {long}: 1, process: p, {nodes} }}")).to_string();
    assert!(shown.contains("order.yaml:1:100011") && shown.len() < 2000, "{shown}");
}

#[test]
fn control_characters_never_reach_the_terminal() {
    let nodes = "nodes: { s: { type: start, next: e }, e: { type: end } }";
    let raw = only_diagnostic("process: \u{1b}[2Jp");
    assert_eq!((raw.code.as_str(), raw.column), ("control_character", 10));
    for diagnostic in [raw, only_diagnostic(&format!("process: p\n\"\\e[2J\u{202e}\u{9b}\": 1\n{nodes}"))] {
        let shown = format!("{diagnostic}{}", diagnostic.message);
        assert!(!shown.contains(['\u{1b}', '\u{202e}', '\u{9b}']), "{shown:?}");
    }
}

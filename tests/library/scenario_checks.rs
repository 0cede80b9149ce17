//! A scenario's checks of texts and of a job's input can fail, and say why. `tests/cases` shows that they can pass.

use std::fs;

use tokenway_scenario::Runner;

const BEGINNING: &str = r#"
processes:
  - process: order
    variables: { item: tea }
    summary: { text: "For ${item}", table: { rows: "[1, 2]", columns: { Cups: row, Spoons: row * 2 } } }
    nodes:
      start: { type: start, next: [taste, ship] }
      taste:
        type: user_task
        name: Taste cup ${cup}
        description: It is ${item}.
        each: { in: "[1, 2]", as: cup }
        next: done
      ship: { type: service_task, job: ship, input: { goods: item }, next: done }
      done: { type: end }
scenarios:
  - name: the case
    steps:
      - start: order
"#;

/// Runs the step, which must fail, and looks for its line and this text in the report.
#[track_caller]
fn fails(step: &str, text: &str) {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("order.test.yaml");
    fs::write(&path, format!("{BEGINNING}      - {step}\n")).unwrap();
    let report = Runner::in_memory().run_file(&path);
    assert_eq!((report.passed(), report.failed()), (0, 1), "{step}");
    let shown = report.to_string().split_whitespace().collect::<Vec<_>>().join(" ");
    assert!(shown.contains("order.test.yaml:20:") && shown.contains(text), "{text:?} is not in:\n{report}");
}

#[test]
fn a_wrong_input_fails() {
    let wrong = r#"input goods of ship expected: "jam" found: "tea""#;
    fails("{ finish_job: ship, input: { goods: jam } }", wrong);
    fails("{ fail_job: ship, input: { goods: jam } }", wrong);
    fails("{ finish_job: ship, input: { goods: jam }, refused: not_found }", wrong);
    fails("{ finish_job: ship, input: { good: null } }", "found: no such input; did you mean `goods`?");
}

#[test]
fn a_wrong_title_outcome_note_priority_or_shown_value_fails() {
    for (expect, shown) in [
        ("title: Tea", r#"title expected: "Tea" found: """#),
        ("outcome: done", r#"outcome expected: "done" found: """#),
        ("notes: [Tasted]", r#"notes expected: ["Tasted"]"#),
        ("texts: { taste: { priority: 9 } }", "priority of taste expected: 9 found: 50"),
        ("texts: { taste: { submit: Sip } }", r#"submit label of taste expected: "Sip""#),
        ("texts: { taste: { show: { Cup: 1 } } }", r#""Cup" shown in taste expected: 1 found: no such label"#),
        ("summary: { show: { Cup: null } }", "found: no such label"),
        ("summary: { highlighted: [1] }", "highlighted rows expected: [1] found: []"),
    ] {
        fails(&format!("expect: {{ {expect} }}"), shown);
    }
}

#[test]
fn wrong_texts_of_a_task_fail() {
    for (texts, shown) in [
        ("taste: { name: Taste cup 2 }", r#"name of taste expected: "Taste cup 2" found: "Taste cup 1""#),
        ("taste: { description: It is }", r#"description of taste expected: "It is" found: "It is tea.""#),
        ("taste: [{ name: Taste cup 1 }, { name: Spit }]", r#"name of taste #2 expected: "Spit" found: "Taste cup 2""#),
        ("taste: [{ name: Taste cup 1 }]", "open tasks at taste expected: 1 found: 2"),
        ("ship: { name: ship }", "expected: an open task at ship found: open tasks at [taste, taste]"),
    ] {
        fails(&format!("expect: {{ texts: {{ {texts} }} }}"), shown);
    }
}

#[test]
fn a_wrong_summary_fails() {
    for (summary, shown) in [
        ("text: For jam", r#"summary text expected: "For jam" found: "For tea""#),
        ("columns: [Spoons, Cups]", r#"summary columns expected: ["Spoons", "Cups"] found: ["Cups", "Spoons"]"#),
        ("rows: [[1, 2], [2, 5]]", r#"summary row 2 expected: ["2", "5"] found: ["2", "4"]"#),
        ("rows: [[1, 2]]", r#"summary rows expected: [["1", "2"]] found: [["1", "2"], ["2", "4"]]"#),
        ("rows: []", "summary rows expected: [] found: [["),
    ] {
        fails(&format!("expect: {{ summary: {{ {summary} }} }}"), shown);
    }
}

#[test]
fn a_refused_change_fails() {
    fails("set: { itme: jam }", "expected: accepted found: refused as invalid_input");
    fails("{ directory: { groups: {} }, as: anna }", "expected: accepted found: refused as forbidden");
}

#[test]
fn a_check_that_is_mistyped_or_empty_is_refused() {
    for (step, message) in [
        ("expect: { sumary: { text: a } }", "did you mean `summary`?"),
        ("expect: { summary: { colums: [] } }", "did you mean `columns`?"),
        ("expect: { summary: For tea }", "a map with keys such as text"),
        ("expect: { summary: { rows: [[null]] } }", "an empty cell is"),
        ("expect: { summary: {} }", "tests nothing"),
        ("expect: { texts: { taste: { descripton: a } } }", "did you mean `description`?"),
        ("expect: { texts: { taste: { name: null } } }", "expected text"),
        ("expect: { texts: { taste: {} } }", "tests nothing"),
        ("expect: { texts: { taste: [] } }", "tests no text"),
        ("expect: { texts: {} }", "tests nothing"),
        ("{ finish_job: ship, inputs: { goods: tea } }", "did you mean `input`?"),
        ("{ finish_job: ship, input: {} }", "tests nothing"),
        ("set: item", "a map of names to values"),
        ("directory: { grops: {} }", "`groups`"),
        ("directory: nobody.yaml", "there is no file"),
    ] {
        fails(step, message);
    }
}

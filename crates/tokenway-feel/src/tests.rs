//! Runs the cases in `cases.txt`.

use tokenway_script::{Fault, ScriptLimits, Setting, Value};

use crate::{Dialect, run};

const VARIABLES: &str = r#"{"n": 7, "name": "Anna", "list": [1, 2, 3], "monthly pay": 100, "date": "2026-01-05",
    "lines": [{"price": 2, "kind": "a"}, {"price": 3, "kind": "b"}]}"#;

fn result(text: &str) -> String {
    let setting = Setting::new("2026-01-05T09:00:00Z".parse().unwrap(), ScriptLimits::default());
    match run(text, &Value::from_json(VARIABLES).unwrap(), &setting) {
        Ok(value) => value.to_json(),
        Err(Fault::Limit(_)) => "limit".to_owned(),
        Err(_) => "fails".to_owned(),
    }
}

#[test]
fn expressions_give_what_dmn_says() {
    let mut wrong = Vec::new();
    for line in include_str!("cases.txt").lines().filter(|line| !line.is_empty() && !line.starts_with('#')) {
        let (expected, texts) = line.split_once(" <- ").unwrap();
        for text in texts.split(';') {
            let found = result(text);
            if found != expected {
                wrong.push(format!("{text} gives {found}, not {expected}"));
            }
        }
    }
    assert!(wrong.is_empty(), "{}", wrong.join("\n"));
}

#[test]
fn deep_nesting_is_refused() {
    for part in ["(", "[", "-", "{a:", "< ", "a in ", "f(", "1+", "a.", "if ", "a[", "]1..", "a=", "function() "] {
        let error = Dialect::default().expression(&part.repeat(5000)).unwrap_err();
        assert!(error.message.contains("too deeply"), "{part}: {}", error.message);
    }
}

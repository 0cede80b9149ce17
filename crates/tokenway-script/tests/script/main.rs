//! Tests of values, times and code. Most are tables of a source and what must come of it.

mod calendars;
mod language;
mod loading;
mod tally;
mod time_and_dice;
mod values;

use tokenway_script::{Code, Dice, Fault, Functions, ScriptLimits, Setting, Value, Values};

const VARIABLES: &str = r#"{
    "x": 1, "price": 19.99, "whole": 2.0, "text": "5000", "nothing": null, "yes": true, "цена": 7,
    "day": "2026-01-09",
    "list": [3, 1, 2], "names": ["anna", "boris"], "order": {"lines": [{"count": 2}], "default": 1}
}"#;

const FUNCTIONS: &str = "
    fn double(n) { n * 2 }
    fn die() { random(1, 6) }
    fn two_dice() { die() + die() }
    fn count_down(n) { if n == 0 { 0 } else { count_down(n - 1) + 1 } }
    fn inc() { this += 1; this }
    fn grow() { this.push(0) }
    fn halve_all(list, by) { list.map(|n| n / by) }
";

fn setting() -> Setting {
    Setting::new("2026-01-05T09:00:00Z".parse().unwrap(), ScriptLimits::default())
}

fn read(name: &str) -> Option<Value> {
    Value::from_json(VARIABLES).unwrap().get(name).cloned()
}

fn functions() -> Functions {
    let (functions, problems) = Functions::compile(FUNCTIONS);
    assert_eq!(problems, []);
    functions
}

fn evaluate(source: &str) -> Result<Value, Fault> {
    let (code, problems) = Code::expression(source, &functions());
    assert_eq!(problems, [], "{source}");
    code.evaluate(&setting(), &read)
}

/// Gives the script's writes as a map.
fn run(source: &str) -> Result<Value, Fault> {
    let (code, problems) = Code::script(source, &functions());
    assert_eq!(problems, [], "{source}");
    let writes = code.run(&setting(), &read, &mut Dice::from_seed(1), None)?;
    Ok(writes.into_iter().map(|(name, value)| (name.to_string(), value)).collect::<Values>().into())
}

/// Checks each line of `table`, `input ⇒ expected`, and reports all that fail together.
fn check(table: &str, outcome: impl Fn(&str) -> String, fits: fn(&str, &str) -> bool) {
    let rows = table.lines().map(str::trim).filter(|line| !line.is_empty());
    let failures: Vec<_> = rows
        .filter_map(|line| {
            let (input, expected) = line.split_once('⇒').unwrap();
            let found = outcome(&input.trim().replace('⏎', "\n"));
            (!fits(&found, expected.trim())).then(|| format!("{line}\n    found {found}"))
        })
        .collect();
    assert!(failures.is_empty(), "\n{}", failures.join("\n"));
}

fn exactly(found: &str, expected: &str) -> bool {
    found == expected
}

fn starts_so(found: &str, expected: &str) -> bool {
    found.starts_with(expected)
}

fn shown(outcome: Result<Value, Fault>) -> String {
    match outcome {
        Ok(value) => value.to_json(),
        Err(Fault::Failed(message)) => format!("failed: {message}"),
        Err(Fault::Limit(message)) => format!("limit: {message}"),
        Err(Fault::Raised(code)) => format!("raised: {code}"),
    }
}

//! The application's functions in a process's code.

use serde::{Deserialize, Serialize};
use tokenway::*;

#[derive(Serialize, Deserialize)]
struct Line {
    amount: Decimal,
}

fn engine() -> Engine {
    Engine::builder()
        .function("vat", |net: Decimal| net / Decimal::from(5))
        .function("answer", || 42)
        .function("glue", |a: String, b: u8, c: Option<bool>, d: f64| format!("{a} {b} {c:?} {d}"))
        .function("largest", |lines: Vec<Line>| lines.into_iter().max_by_key(|line| line.amount))
        .function("round", |_: Decimal| "ours")
        .function("crash", || -> u8 { panic!("out of order") })
        .function("nan", || f64::NAN)
        .function("huge", || "x".repeat(5 << 20))
        .function("careless", |text: String| text.parse::<u8>().map_err(|error| error.to_string()))
        .try_function("number", |text: String| text.parse::<u8>())
        .in_memory()
}

fn process(uses: &str, script: &str) -> String {
    format!(
        "process: p\nuses: {uses}\nvariables: {{ x: null }}\nnodes:\n  s: {{ type: start, next: run }}\n  \
         e: {{ type: end }}\n  run:\n    type: script_task\n    next: e\n    script: |\n      {script}"
    )
}

fn run(script: &str) -> Instance {
    let engine = engine();
    let uses = "[vat, answer, glue, largest, round, crash, nan, huge, careless, number, absent]";
    engine.load_str(&process(uses, script)).unwrap();
    engine.start(Start::new("p")).unwrap()
}

#[test]
fn arguments_and_results_are_serde_types() {
    let cases = [
        ("x = vat(1234567890.123456789012345675)", "246913578.024691357802469135"),
        ("x = vat(10) / 4", "0.50"),
        ("x = answer()", "42"),
        (r#"x = glue("a", 2.0, (), 1)"#, r#""a 2 None 1""#),
        ("x = largest([#{amount: 1}, #{amount: 2.5}])", r#"{"amount":2.5}"#),
        (r#"x = "7".number()"#, "7"),
        // A declared function wins over a built-in one, so that a new built-in changes no file.
        ("x = round(1.5)", r#""ours""#),
    ];
    for (script, json) in cases {
        let instance = run(script);
        assert_eq!(instance.variables["x"], Value::from_json(json).unwrap(), "{script}: {:?}", instance.incidents);
    }
}

#[test]
fn a_call_that_goes_wrong_is_an_incident_even_inside_try() {
    let cases = [
        ("absent()", "`absent` is in `uses`, but this engine does not have it"),
        ("crash()", "`crash` panicked: out of order"),
        (r#"number("many")"#, "`number` failed: invalid digit"),
        ("vat(1, 2)", "`vat` takes 1 argument, not 2"),
        ("vat(())", "`vat` cannot take its argument 1"),
        ("vat(|| 1)", "an argument of `vat` holds a function"),
        ("largest([#{amount: true}])", "`largest` cannot take its argument 1: [0].amount"),
        ("nan()", "`nan` gave a result that is no value"),
        ("huge()", "the result of `huge` is larger than the limit"),
        (r#"careless("many")"#, "`careless` gives a `Result`"),
        ("[2, 1].sort(|a, b| absent())", "`absent`"),
    ];
    for (call, message) in cases {
        let instance = run(&format!("try {{ x = {call}; }} catch {{ x = 0; }}"));
        assert_eq!((instance.incidents.len(), &instance.variables["x"]), (1, &Value::Null), "{call}");
        assert!(instance.incidents[0].message.contains(message), "{call}: {}", instance.incidents[0].message);
    }
}

#[test]
fn templates_and_rules_call_them() {
    let text = r#"
process: p
uses: vat
nodes:
  s: { type: start, form: { fields: { net: { type: decimal } }, rules: [{ check: vat(net) < 10 }] }, next: pay }
  pay: { type: user_task, name: "Pay ${vat(net)}", next: e }
  e: { type: end }
"#;
    let (engine, lacking) = (engine(), Engine::in_memory());
    engine.load_str(text).unwrap();
    engine.start(Start::new("p").set("net", 10)).unwrap();
    assert_eq!(engine.tasks(TaskQuery::new()).unwrap()[0].name, "Pay 2");
    assert_eq!(engine.start(Start::new("p").set("net", 50)).unwrap_err().fields()[0].code, "rule");

    assert_eq!(lacking.load_str(text).unwrap().warnings, []);
    let refusal = lacking.start(Start::new("p").set("net", 10)).unwrap_err();
    assert_eq!(refusal.fields()[0].code, "expression");
    assert!(refusal.message().contains("`vat`"), "{refusal}");
}

#[test]
fn a_file_must_declare_what_it_calls() {
    let cases = [
        ("[]", "x = vat(1)", "`uses: [vat]`"),
        ("[vat]", "x = vta(1)", "did you mean `vat`?"),
        ("[vat]", "x = [1].map(vat)", "write a closure"),
        ("[vat]", "x = tokenway__application_answer()", "there is no function"),
        ("[net-price]", "x = 1", "cannot name a function"),
        ("[print]", "x = 1", "cannot name a function"),
        ("[random]", "x = 1", "cannot name a function"),
        ("{ vat: 1 }", "x = 1", "a function in `uses`"),
    ];
    for (uses, script, message) in cases {
        let error = engine().load_str(&process(uses, script)).unwrap_err();
        assert!(error.message().contains(message), "{uses} {script}: {error}");
    }
    assert!(schema().contains(r#""uses""#));
}

#[test]
fn a_scenario_file_is_told_what_cannot_stand_in() {
    let cases = [
        ("fn f( {", "script_syntax"),
        ("fn f(a) { 1 } fn f(a, b) { 2 }", "invalid_function"),
        ("fn f(a, b, c, d, e) { 1 }", "invalid_function"),
        ("fn f() { random(1, 6) }", "invalid_function"),
    ];
    let folder = tempfile::tempdir().unwrap();
    std::fs::write(folder.path().join("p.yaml"), process("[f]", "x = f()")).unwrap();
    let path = folder.path().join("p.test.yaml");
    for (functions, code) in cases {
        let rest = "processes: [p.yaml]\nscenarios: [{ name: n, steps: [{ start: p }] }]";
        std::fs::write(&path, format!("functions: '{functions}'\n{rest}")).unwrap();
        let found = tokenway_scenario::check_file(&path);
        assert_eq!(found.iter().map(|it| (&*it.code, it.line)).collect::<Vec<_>>(), [(code, 1)], "{functions}");
    }
}

//! The program's `test`, `check`, `schema` and `init`, and what all commands share. `play.rs` has the rest.

#[cfg(target_os = "linux")]
#[path = "cli/memory_cap.rs"]
mod memory_cap;

use std::fs;

use serde_json::json;
use tokenway_tests::{Sandbox, repository};

const REVIEW: &str = "\
process: review
variables: { amount: 0, roll: 0 }
nodes:
  start: { type: start, next: draw }
  draw: { type: script_task, script: 'roll = random(1, 1000000)', next: large }
  large: { type: exclusive_gateway, next: [{ to: look, when: amount > 10 }, done] }
  look: { type: user_task, form: { fields: { fine: { type: boolean } } }, next: done }
  done: { type: end }
";

fn sandbox() -> Sandbox {
    Sandbox::new(env!("CARGO_BIN_EXE_tokenway-under-test")).with("review.yaml", REVIEW)
}

/// A scenario file whose steps begin on line 5.
fn scenario(steps: &[&str]) -> String {
    let steps: String = steps.iter().map(|step| format!("      - {step}\n")).collect();
    format!("processes: [review.yaml]\nscenarios:\n  - name: the case\n    steps:\n{steps}")
}

const LARGE: &str = "{ start: review, with: { amount: 50 }, name: large }";

#[test]
fn test_shows_the_step_and_what_was_expected_and_found() {
    for (step, shown) in [
        ("expect: { status: completed }", ["status", "expected: completed", "found:    running"]),
        ("expect: { tokens: [look, look] }", ["tokens", "[look, look]", "[look]"]),
        ("expect: { incidents: [look] }", ["incidents", "[look]", "[]"]),
        ("expect: { variables: { amount: '50' } }", ["variable amount", "\"50\"", "found:    50"]),
        ("expect: { variables: { amuont: null } }", ["variable amuont", "null", "did you mean `amount`?"]),
        ("expect: { ran: { draw: 2 } }", ["runs of draw", "expected: 2", "found:    1"]),
        ("expect: { ran: { lok: 0 } }", ["runs of lok", "no such node", "did you mean `look`?"]),
        ("expect: { tasks: { anna: [done] } }", ["tasks of anna", "[done]", "found:"]),
        ("complete: look", ["expected: accepted", "refused as invalid_input", "fine"]),
        ("{ complete: look, refused: forbidden }", ["expected:", "forbidden", "invalid_input"]),
        ("{ complete: look, refused: invalid_input, fields: [x] }", ["refused fields", "[x]", "[fine]"]),
        ("{ cancel: true, refused: conflict }", ["expected:", "conflict", "found:    accepted"]),
        ("{ cancel: true, instance: small, refused: not_found }", ["instance", "one named small", "[large]"]),
    ] {
        let ran = sandbox().with("a.test.yaml", &scenario(&[LARGE, step])).run(&["test", "a.test.yaml"]);
        ran.exits(1)
            .shows(&[&["the case", "a.test.yaml:6: step 2", step][..], &shown, &["0 passed, 1 failed"]].concat());
    }
}

#[test]
fn test_refuses_a_file_that_is_mistyped_or_tests_nothing() {
    let inline = "processes:\n  - process: p\n    nodes:\n      a: { type: strat }\nscenarios: [{ name: x, steps: [{ start: p }] }]";
    for (text, line, message) in [
        (scenario(&[LARGE, "expect: { tokns: [] }"]), 6, "did you mean `tokens`?"),
        (scenario(&["strat: review"]), 5, "did you mean `start`?"),
        (scenario(&["{ start: review, refused: forbiden }"]), 5, "did you mean `forbidden`?"),
        (scenario(&["{ start: review, expect: { tokens: [] } }"]), 5, "`expect`"),
        (scenario(&["{ start: review, fields: [a] }"]), 5, "needs `refused`"),
        (scenario(&[LARGE, "assign: look"]), 6, "needs `to`"),
        (scenario(&[LARGE, "expect: { variables: {} }"]), 6, "tests nothing"),
        (scenario(&[LARGE]).replace("review.yaml", "gone.yaml"), 1, "there is no file"),
        ("processes: [review.yaml]\nscenarios: []".to_owned(), 2, "nothing is tested"),
        ("processes: [review.yaml]\nscenarios:\n  - { name: x, steps: [] }".to_owned(), 3, "nothing is tested"),
        ("processes: [review.yaml]".to_owned(), 1, "needs `scenarios`"),
        (String::new(), 1, "empty"),
        (REVIEW.to_owned(), 1, "this is a process file"),
        (inline.to_owned(), 4, "`start`"),
    ] {
        let report = sandbox().with("a.test.yaml", &text).run(&["test", "a.test.yaml", "--json"]).exits(1).json();
        assert_eq!((&report["passed"], &report["failed"]), (&json!(0), &json!(1)), "{text}");
        let diagnostics = report["files"][0]["diagnostics"].as_array().unwrap();
        let is_it = |it: &serde_json::Value| {
            it["file"] == "a.test.yaml" && it["line"] == line && it["message"].as_str().unwrap().contains(message)
        };
        assert!(diagnostics.iter().any(is_it), "{text}\n{diagnostics:#?}");
    }
}

#[test]
fn test_tells_what_no_file_reached() {
    let large = scenario(&[LARGE, "start: review", "{ complete: look, instance: large, with: { fine: yes } }"]);
    let sandbox = sandbox()
        .with("small.test.yaml", &scenario(&["start: review"]))
        .with("more/large.test.yaml", &large.replace("review.yaml", "../review.yaml"));
    sandbox.run(&["test", "small.test.yaml"]).exits(0).shows(&["No scenario reached", "nodes: look", "flows:", "look"]);
    sandbox.run(&["test", ".", "small.test.yaml"]).exits(0).shows(&["2 passed"]).never_shows(&["No scenario reached"]);
}

#[test]
fn test_gives_the_random_values_in_order_until_they_run_out() {
    let steps =
        ["expect: { variables: { roll: 7 } }", "expect: { variables: { roll: 9 } }", "expect: { incidents: [draw] }"];
    let text = scenario(&steps.map(|expect| ["start: review", expect]).concat()) + "    random: [7, 9]\n";
    sandbox().with("a.test.yaml", &text).run(&["test", "."]).exits(0).shows(&["1 passed"]);
}

#[test]
fn test_does_not_pass_without_scenario_files() {
    for path in [".", "missing"] {
        assert_eq!(sandbox().run(&["--json", "test", path]).exits(1).json()["error"]["code"], "not_found");
    }
}

#[test]
fn check_reports_each_file() {
    let sandbox = sandbox().with("broken.yaml", &REVIEW.replace("amount > 10", "amuont > 10"));
    sandbox.run(&["check", "review.yaml"]).exits(0).shows(&["ok", "review.yaml"]);
    sandbox.run(&["check", "broken.yaml", "review.yaml"]).exits(1).shows(&[
        "`amount`",
        "broken.yaml:6",
        "1 error",
        "ok",
    ]);

    let reports = sandbox.run(&["check", "review.yaml", "broken.yaml", "gone.yaml", "--json"]).exits(1).json();
    assert_eq!(reports[0]["file"], "review.yaml");
    assert!(reports[0]["soundness"].is_string());
    let first = |file: usize, key: &str| reports[file]["diagnostics"][0][key].clone();
    assert_eq!((first(1, "severity"), first(1, "line")), (json!("error"), json!(6)));
    assert_eq!(first(2, "code"), "file_not_found");
}

#[test]
fn check_reads_a_scenario_file_as_one() {
    let sandbox = sandbox().with("a.test.yaml", &scenario(&[LARGE])).with("b.test.yaml", &scenario(&["strat: review"]));
    sandbox.run(&["check", "review.yaml", "a.test.yaml"]).exits(0);
    sandbox.run(&["check", "b.test.yaml"]).exits(1).shows(&["did you mean `start`?", "1 error"]);
}

#[test]
fn schema_is_json_with_or_without_the_flag() {
    let schema = sandbox().run(&["schema"]).exits(0).json();
    assert!(schema["properties"]["nodes"].is_object());
    assert_eq!(sandbox().run(&["schema", "--json"]).json(), schema);
}

#[test]
fn init_writes_every_bundled_file_and_its_scenarios_pass_there() {
    let sandbox = sandbox();
    sandbox.run(&["init", "my flows"]).exits(0).shows(&["tokenway play \"my flows"]);
    let files = fs::read_dir(repository("processes")).unwrap().map(|entry| entry.unwrap().file_name());
    let names = files.map(|name| format!("processes/{}", name.display())).filter(|name| name.ends_with(".yaml"));
    for name in names.chain(["seeds/directory.yaml".to_owned()]) {
        assert!(
            fs::read(sandbox.path("my flows").join(&name)).unwrap() == fs::read(repository(&name)).unwrap(),
            "{name}"
        );
    }
    sandbox.run(&["test", "my flows"]).exits(0);
}

#[test]
fn init_keeps_a_changed_file_unless_forced() {
    let sandbox = sandbox().with("processes/greed.yaml", "mine");
    let content = || fs::read_to_string(sandbox.path("processes/greed.yaml")).unwrap();
    sandbox.run(&["init"]).exits(0).shows(&["kept processes/greed.yaml", "--force"]);
    assert_eq!(sandbox.run(&["init", "--json"]).json()["kept"], json!(["processes/greed.yaml"]));
    assert_eq!(content(), "mine");
    sandbox.run(&["init", "--force"]).exits(0).shows(&["replaced processes/greed.yaml"]);
    assert!(content().contains("process: greed"));
    sandbox.run(&["init", "review.yaml"]).exits(1).shows(&["cannot write review.yaml"]);
}

#[test]
fn wrong_usage_exits_with_2() {
    for arguments in [&[][..], &["frobnicate"], &["check"], &["schema", "--now", "soon"], &["play", "a", "--seed", "x"]]
    {
        assert_eq!(sandbox().run(arguments).exits(2).stdout, "");
    }
}

#[test]
fn a_closed_pipe_is_quiet_and_keeps_the_exit_code() {
    for (arguments, code) in [(&["schema"][..], 0), (&["check", "gone.yaml"], 1), (&["play", "review.yaml"], 0)] {
        let (reader, writer) = std::io::pipe().unwrap();
        drop(reader);
        let sandbox = sandbox();
        let output = sandbox.command(arguments).stdout(writer).output().unwrap();
        assert_eq!((output.status.code(), String::from_utf8_lossy(&output.stderr).as_ref()), (Some(code), ""));
    }
}

/// Two processes: a message starts the first, and anyone the second.
const POOLS: &str = r#"<definitions xmlns="http://www.omg.org/spec/BPMN/20100524/MODEL">
  <message id="m" name="ordered"/>
  <process id="supply" name="Supplying" isExecutable="true">
    <startEvent id="a"><messageEventDefinition messageRef="m"/></startEvent>
    <sequenceFlow id="ab" sourceRef="a" targetRef="b"/>
    <endEvent id="b"/>
  </process>
  <process id="buy" name="Buying" isExecutable="true">
    <startEvent id="c"/>
    <sequenceFlow id="cd" sourceRef="c" targetRef="d"/>
    <task id="d"/>
    <sequenceFlow id="de" sourceRef="d" targetRef="e"/>
    <endEvent id="e"/>
  </process>
</definitions>"#;

#[test]
fn import_writes_each_process_and_keeps_edits() {
    let sandbox = sandbox().with("pools.bpmn", &POOLS.replace("<task ", "<complexGateway "));
    let import = ["import", "pools.bpmn", "-o", "out", "--json"];
    let report = sandbox.run(&import).exits(0).json();
    assert_eq!(report["files"].as_array().unwrap().len(), 2);
    assert!(report["diagnostics"].as_array().unwrap().iter().any(|it| it["code"] == "placeholder" && it["line"] == 11));
    sandbox.run(&import).exits(0);
    sandbox.run(&["deploy", "pools.bpmn"]).exits(1).shows(&["complexGateway"]);

    fs::remove_file(sandbox.path("out/supply.yaml")).unwrap();
    let sandbox = sandbox.with("out/buy.yaml", "edited");
    assert_eq!(sandbox.run(&import).exits(1).json()["error"]["code"], "conflict");
    assert!(!sandbox.path("out/supply.yaml").exists());
    sandbox.run(&[&import[..], &["--force"]].concat()).exits(0);
    assert!(fs::read_to_string(sandbox.path("out/buy.yaml")).unwrap().contains("process: buy"));
}

#[test]
fn an_export_is_a_process_file() {
    let sandbox = sandbox();
    let report = sandbox.run(&["export", "review.yaml", "-o", "review.bpmn", "--json"]).exits(0).json();
    assert_eq!(report, json!({ "files": ["review.bpmn"], "diagnostics": [] }));
    sandbox.run(&["check", "review.bpmn"]).exits(0).shows(&["review.bpmn: sound"]);
    sandbox.run(&["draw", "review.bpmn", "-o", "review.svg"]).exits(0).shows(&["review.svg"]);
    sandbox.run(&["start", "review.bpmn", "--set", "amount=50"]).exits(0).shows(&["look"]);
    sandbox.run(&["export", "review.yaml", "-o", "review.yaml"]).exits(1).shows(&["itself"]);
}

#[test]
fn of_several_processes_the_first_startable_one_runs() {
    let sandbox = sandbox().with("pools.bpmn", POOLS);
    assert_eq!(sandbox.run(&["start", "pools.bpmn", "--json"]).exits(0).json()["process"], "buy");
    assert_eq!(sandbox.pipe("", &["play", "pools.bpmn", "--json"]).exits(0).json()["process"], "buy");
    let played = sandbox.pipe("1\n", &["play", "pools.bpmn", "--process", "supply", "--json"]).exits(0).json();
    assert_eq!((&played["process"], &played["status"]), (&json!("supply"), &json!("completed")));
    sandbox.pipe("", &["play", "pools.bpmn", "--process", "sell"]).exits(1).shows(&["sell"]);
}

#[test]
fn serve_does_not_offer_the_flags_that_it_refuses() {
    let sandbox = sandbox();
    sandbox.run(&["serve", "--help"]).exits(0).shows(&["--db", "--json"]).never_shows(&[
        "--now",
        "--as",
        "--request-id",
    ]);
    sandbox.run(&["tasks", "--help"]).exits(0).shows(&["--as <USER>", "--now", "--request-id"]);
    for flag in ["--now=2026-01-05", "--as=anna", "--request-id=1"] {
        for arguments in [["serve", "--listen=nowhere", flag], [flag, "serve", "--listen=nowhere"]] {
            sandbox.run(&arguments).exits(2).shows(&["`serve` takes no"]);
        }
    }
}

#[test]
fn a_directory_file_that_is_empty_erases_nothing() {
    let load = |sandbox: &Sandbox, text: &str| {
        fs::write(sandbox.path("people.yaml"), text).unwrap();
        sandbox.run(&["directory", "load", "people.yaml"])
    };
    let groups = |sandbox: &Sandbox| sandbox.run(&["--json", "directory", "show"]).json()["groups"].clone();
    let sandbox = sandbox();
    load(&sandbox, "groups: { clerks: [anna] }").exits(0);
    for text in ["", "\n", "\u{feff}", "# To do\n", "---\n", "~", "null"] {
        load(&sandbox, text).exits(1);
        assert_eq!(groups(&sandbox), json!({"clerks": ["anna"]}), "{text:?}");
    }
    load(&sandbox, "groups: {}").exits(0);
    assert_eq!(groups(&sandbox), json!({}));
}

//! Checking and drawing.

use std::fs;

use serde_json::json;

use crate::{Cli, EXPENSE, TREE, short};

const STUCK: &str = "
process: stuck
nodes:
  start: { type: start, next: choose }
  choose: { type: exclusive_gateway, next: [{ to: pack, when: 'true' }, bill] }
  pack: { type: task, next: join }
  bill: { type: task, next: join }
  join: { type: parallel_gateway, next: done }
  done: { type: terminate }
";

#[test]
fn an_unsound_process_fails_check_and_only_a_strict_deploy() {
    let cli = Cli(Cli::empty().0.with("stuck.yaml", STUCK).with("expense.yaml", EXPENSE));
    cli.run("check stuck.yaml expense.yaml").exits(1).shows(&["stuck.yaml: unsound", "expense.yaml: sound"]);
    let error = cli.refused("deploy --strict expense.yaml stuck.yaml", "invalid_definition");
    assert!(error["diagnostics"].as_array().unwrap().iter().any(|it| it["code"] == "deadlock"), "{error}");
    assert_eq!(cli.json("processes"), json!([]));
    assert!(cli.run("deploy stuck.yaml").exits(0).stderr.contains("warning[deadlock]"));
    cli.json("deploy --strict expense.yaml");
}

#[test]
fn a_file_is_drawn_without_a_database() {
    let cli = Cli(Cli::empty().0.with("tree.yaml", TREE).with("expense.yaml", EXPENSE));
    assert_eq!(cli.json("draw tree.yaml -o out/t.svg"), json!({ "files": ["out/t.svg", "out/t.pack.svg"] }));
    assert!(fs::read_to_string(cli.0.path("out/t.pack.svg")).unwrap().contains("packed"));
    cli.refused("draw gone.yaml -o t.svg", "invalid_definition");
    cli.refused("draw tree.yaml -o out", "storage");
    cli.refused("draw tree.yaml -o ./tree.yaml", "invalid_input");
    assert_eq!(fs::read_to_string(cli.0.path("tree.yaml")).unwrap(), TREE);
    assert!(!cli.0.path("tokenway.db").exists());
}

#[test]
fn diagrams_get_names_that_differ_in_more_than_case() {
    let process = "
process: twins
nodes:
  start: { type: start, next: part }
  part: { type: subprocess, next: Part, nodes: { a: { type: start, next: b }, b: { type: end } } }
  Part: { type: subprocess, next: done, nodes: { c: { type: start, next: d }, d: { type: end } } }
  done: { type: terminate }
";
    let cli = Cli(Cli::empty().0.with("twins.yaml", process));
    assert_eq!(cli.json("draw twins.yaml -o t.svg")["files"], json!(["t.svg", "t.part.svg", "t.Part.2.svg"]));
}

#[test]
fn a_deployed_process_and_an_instance_are_drawn() {
    let cli = Cli::new();
    let drawn = |subject: &str| {
        assert_eq!(cli.json(&format!("draw {subject} -o d.svg")), json!({ "files": ["d.svg"] }));
        fs::read_to_string(cli.0.path("d.svg")).unwrap()
    };
    assert_eq!(drawn("expense"), drawn("expense.yaml"));
    let (instance, _) = cli.start("expense --set note=confidential");
    let running = drawn(short(&instance));
    assert!(running != drawn("expense") && !running.contains("confidential"));
    cli.refused("draw nothing -o d.svg", "not_found");

    let (tree, _) = cli.start("tree.yaml");
    let files = json!(["t.svg", "t.pack.svg", "t.expense.svg", "t.expense.2.svg"]);
    assert_eq!(cli.json(&format!("draw {tree} -o t.svg"))["files"], files);
}

//! Deploying, starting, tasks and lists.

use std::fs;

use serde_json::{Value, json};
use tokenway_tests::id;

use crate::{ANSWER, Cli, EXPENSE, TREE, short};

#[test]
fn the_database_is_named_by_flag_or_environment_and_made_only_when_needed() {
    let cli = Cli(Cli::empty().0.with("expense.yaml", EXPENSE));
    for line in ["check expense.yaml", "schema", "completions bash", "init"] {
        cli.run(line).exits(0);
    }
    let with_variable = |value: &str, arguments: &[&str]| cli.0.command(arguments).env("TOKENWAY_DB", value).output();
    assert!(with_variable("a.db", &["tasks"]).unwrap().status.success());
    assert!(with_variable("b.db", &["tasks", "--db", "c.db"]).unwrap().status.success());
    assert_eq!(["tokenway.db", "a.db", "b.db", "c.db"].map(|it| cli.0.path(it).exists()), [false, true, false, true]);
    let help = String::from_utf8(with_variable("hunter2.db", &["--help"]).unwrap().stdout).unwrap();
    assert!(help.contains("TOKENWAY_DB") && !help.contains("hunter2"));
    cli.run("tasks --db password=hunter2").exits(1).shows(&["postgres://"]).never_shows(&["hunter2"]);
    cli.run("tasks --db other://me:hunter2@").exits(1).shows(&["postgres://"]).never_shows(&["hunter2"]);
    cli.refused("tasks --db expense.yaml", "storage");
    cli.run("completions zsh").exits(0).shows(&["--request-id", "--dry-run"]);
}

#[test]
fn wrong_usage_exits_with_2() {
    let cli = Cli::empty();
    for line in ["show", "start a --set b", "tasks --limit 0", "instances --status odd", "purge", "history a --after b"]
    {
        cli.run(line).exits(2);
    }
    assert!(!cli.0.path("tokenway.db").exists());
}

#[test]
fn deploying_is_all_or_none_and_counts_versions() {
    let cli = Cli(Cli::new().0.with("new.yaml", &format!("{EXPENSE}name: New")).with("bad.yaml", "process: bad"));
    assert!(cli.refused("deploy new.yaml bad.yaml", "invalid_definition")["diagnostics"].is_array());
    assert_eq!(cli.json("deploy expense.yaml")[0]["version"], 1);
    assert_eq!(cli.json("start new.yaml")["version"], 2);
    assert_eq!(cli.json("processes")[0]["name"], "New");
    assert_eq!(cli.list("deploy new.yaml new.test.yaml").len(), 1);
    cli.refused("deploy new.test.yaml", "invalid_definition");
    cli.refused("start nothing", "not_found");
    cli.refused("start nothing.yaml", "invalid_definition");

    let alone = Cli(Cli::empty().0.with("tree.yaml", TREE)).run("deploy tree.yaml --json");
    assert_eq!(alone.exits(0).json()[0]["process"], "tree");
    assert!(alone.stderr.contains("`expense` is not loaded"));
}

#[test]
fn a_task_is_claimed_released_assigned_and_completed() {
    let cli = Cli::new();
    let (instance, task) = cli.start("expense");
    assert_eq!(cli.json(&format!("claim {task} --as boris"))["assignee"], "boris");
    cli.refused(&format!("task {task} --as vera"), "forbidden");
    assert_eq!(cli.json(&format!("release {task} --as boris"))["assignee"], Value::Null);
    assert_eq!(cli.json(&format!("assign {task} vera"))["assignee"], "vera");
    let complete = format!("complete {task} --as vera");
    assert_eq!(cli.refused(&format!("{complete} --dry-run"), "invalid_input")["fields"][1]["field"], "code");
    cli.run(&complete).exits(1).shows(&["\n  approved: ", "\n  code: "]);
    assert_eq!(cli.json(&format!("{complete} {ANSWER} --dry-run"))["status"], "running");
    assert_eq!(cli.json(&format!("{complete} {ANSWER}"))["status"], "completed");
    cli.refused(&format!("complete {} --as vera {ANSWER}", short(&task)), "conflict");
    let history = cli.list(&format!("history {instance}"));
    assert!(history.iter().any(|it| it["event"] == "node_completed" && it["node"] == "review" && it["user"] == "vera"));
}

#[test]
fn a_user_may_do_and_see_only_their_part() {
    let cli = Cli::new();
    let (instance, task) = cli.start("expense --set amount=5");
    let steering =
        [format!("cancel {instance}"), format!("set {instance} --set amount=1"), format!("assign {task} vera")];
    let managing =
        ["deploy expense.yaml", "start expense.yaml", "start expense --seed 1", "directory load people.yaml"];
    for line in steering.iter().map(String::as_str).chain(managing).chain(["purge --before 2030-01-01"]) {
        cli.refused(&format!("{line} --as boris"), "forbidden");
    }
    for command in ["show", "tokens", "history"] {
        cli.refused(&format!("{command} {} --as eve", short(&instance)), "not_found");
    }
    assert_eq!(cli.json(&format!("tasks --instance {instance} --as eve")), json!([]));
    cli.refused(&format!("complete {task} {ANSWER} --as eve"), "forbidden");
    cli.refused(&format!("complete {task} {ANSWER}"), "forbidden");
    assert_eq!(cli.json(&format!("show {instance} --as boris"))["variables"], json!({}));
}

#[test]
fn values_can_be_a_yaml_file() {
    let cli = Cli::new();
    fs::write(cli.0.path("values.yaml"), "amount: 1234567890123456789.012345670\nnote: no\nparts: 007\n").unwrap();
    let (instance, _) = cli.start("expense --values @values.yaml");
    cli.run(&format!("show {instance} --json")).shows(&[": 1234567890123456789.012345670,", "\"no\"", "\"007\""]);
    for (text, place) in [("amount: 1\namount: 2", "values.yaml:2:1"), ("note: Order #5", "values.yaml:1:13")] {
        fs::write(cli.0.path("values.yaml"), text).unwrap();
        cli.refused("start expense --values @values.yaml", "invalid_input");
        cli.run("start expense --values @values.yaml").shows(&[place]);
    }
    fs::write(cli.0.path("values.json"), "```json\n{}\n```\n").unwrap();
    cli.run("start expense --values @values.json").shows(&["Markdown code fence"]);
    // Broken JSON is never taken for the YAML that it happens to be.
    fs::write(cli.0.path("values.json"), r#"{"note": tru}"#).unwrap();
    cli.refused("start expense --values @values.json", "invalid_input");
}

#[test]
fn values_keep_every_digit_in_any_encoding() {
    let (cli, text) = (Cli::new(), "\u{feff}{\"amount\": 1234567890123456789.012345678, \"note\": \"é\"}");
    let encodings: [Vec<u8>; 3] = [
        text.into(),
        text.encode_utf16().flat_map(u16::to_le_bytes).collect(),
        text.encode_utf16().flat_map(u16::to_be_bytes).collect(),
    ];
    for bytes in encodings {
        fs::write(cli.0.path("values.json"), bytes).unwrap();
        let (instance, task) = cli.start("expense --values @values.json");
        cli.json(&format!("complete {task} --as vera {ANSWER} --set paid=0.1000000000000000000001"));
        let shown = [": 1234567890123456789.012345678,", "\"007\"", "\"é\"", ": 0.1000000000000000000001,"];
        cli.run(&format!("show {instance} --json")).shows(&shown);
    }
    for values in ["--values [1]", "--values {", "--values @missing", "--set amount=1e999", "--set unknown=1"] {
        cli.refused(&format!("start expense {values}"), "invalid_input");
    }
    let variables = &cli.json("start expense --set amount=[1,true] --set note=a=b --set parts=007")["variables"];
    let read = json!([variables["amount"], variables["note"], variables["parts"]]);
    assert_eq!(read, json!([[1, true], "a=b", "007"]));
}

#[test]
fn the_operator_sets_retries_cancels_and_purges() {
    let cli = Cli::new();
    let (instance, task) = cli.start("expense --key A-1");
    assert_eq!(cli.refused("start expense --key A-1", "conflict")["instance"], instance);
    assert_eq!(cli.json(&format!("set {instance} --set parts=0"))["variables"]["parts"], 0);
    let incident = id(&cli.json(&format!("complete {task} --as vera {ANSWER}"))["incidents"][0]);
    cli.run(&format!("tokens {instance}")).shows(&["✗ divide", "incident ", short(&incident), "tokenway retry"]);
    assert_eq!(cli.json("incidents"), cli.json(&format!("show {instance}"))["incidents"]);
    cli.run("incidents").shows(&[short(&incident), short(&instance), "divide", "tokenway retry"]);
    assert_eq!(cli.json(&format!("incidents --after {}", short(&incident))), json!([]));
    cli.refused("incidents --as vera", "forbidden");
    assert_eq!(cli.json(&format!("retry {} --set parts=2", short(&incident)))["variables"]["share"], 5);
    cli.run("incidents").shows(&["no open incidents"]);

    let (other, _) = cli.start("expense");
    assert_eq!(cli.json(&format!("cancel {other}"))["status"], "cancelled");
    cli.refused(&format!("cancel {other}"), "conflict");
    assert_eq!(cli.list("instances --process expense --status cancelled").len(), 1);
    assert_eq!(cli.json("purge --before 2000-01-01"), json!({ "purged": 0 }));
    assert_eq!(cli.json("purge --before 9000-01-01"), json!({ "purged": 2 }));
    cli.run("instances").shows(&["no instances", "tokenway start"]);
}

#[test]
fn the_operator_sees_the_directory() {
    Cli::empty().run("directory show").exits(0).shows(&["no users", "directory load"]);
    let cli = Cli::new();
    assert_eq!(cli.json("directory show"), json!({ "groups": { "managers": ["boris", "vera"] }, "users": {} }));
    cli.run("directory show").shows(&["boris", "managers", "vera", "managers"]);
    cli.refused("directory show --as vera", "forbidden");
}

#[test]
fn jobs_are_taken_from_one_instance() {
    let nodes = "{ a: { type: start, next: b }, b: { type: service_task, job: pay, next: c }, c: { type: end } }";
    let cli = Cli(Cli::empty().0.with("p.yaml", &format!("{{ process: p, nodes: {nodes} }}")));
    cli.json("start p.yaml");
    let second = id(&cli.json("start p"));
    let jobs = cli.list(&format!("jobs take pay --max 2 --instance {}", short(&second)));
    assert_eq!(jobs.iter().map(|job| &job["instance"]).collect::<Vec<_>>(), [&json!(second)]);
}

#[test]
fn a_request_id_makes_a_command_safe_to_repeat() {
    let cli = Cli::new();
    let (instance, task) = cli.start("expense --request-id a");
    assert_eq!(id(&cli.json("start expense --request-id a")), instance);
    cli.refused("start expense --request-id a --set amount=1", "conflict");
    let complete = format!("complete {} --as vera {ANSWER} --request-id a", short(&task));
    assert_eq!(cli.json(&complete), cli.json(&complete));

    let (first, _) = cli.start("tree.yaml --request-id b");
    let newer = std::fs::read_to_string(cli.0.path("tree.yaml")).unwrap() + "\n# changed";
    std::fs::write(cli.0.path("newer.yaml"), newer).unwrap();
    assert_eq!(cli.json("deploy newer.yaml")[0]["version"], 2);
    assert_eq!(id(&cli.json("start tree.yaml --request-id b")), first);
    assert_eq!(cli.json("deploy newer.yaml")[0]["version"], 2);
}

#[test]
fn pages_add_up_to_the_whole_list() {
    let cli = Cli::new();
    let (instance, _) = cli.start("tree.yaml");
    let (tokens, history) = (format!("tokens {instance}"), format!("history {instance}"));
    for list in ["processes", "instances", "tasks", &tokens, &history] {
        let whole = cli.list(list);
        let limit = whole.len() / 2;
        let first = cli.run(&format!("{list} --json --limit {limit}"));
        let last = first.stderr.split_once("--after ").unwrap().1.trim();
        assert_eq!(first.json(), json!(whole[..limit]));
        assert_eq!(cli.list(&format!("{list} --after {last}")), whole[limit..]);
        cli.run(&format!("{list} --limit {limit}")).shows(&["--after ", last]);
        cli.run(&format!("{list} --limit {}", whole.len())).exits(0).never_shows(&["--after"]);
    }
}

#[test]
fn a_unique_part_of_an_id_will_do() {
    let cli = Cli::new();
    let ((first, task), (second, _)) = (cli.start("expense"), cli.start("expense"));
    cli.run("instances").shows(&[short(&first), short(&second)]).never_shows(&[&first]);
    assert_eq!(id(&cli.json(&format!("show {}", first[20..34].to_uppercase()))), first);
    // Every id has its version, 7.
    cli.run("show 7").exits(1).shows(&["ambiguous", &first]).shows(&[&second]);
    for part in [short(&task), &task, "%"] {
        cli.refused(&format!("show {part}"), "not_found");
    }
}

#[test]
fn tokens_are_drawn_as_a_tree() {
    let cli = Cli::new();
    let (instance, task) = cli.start("tree.yaml --now 2026-01-05T09:00:00Z");
    cli.run(&format!("tokens {instance} --now 2026-01-05T11:05:00Z")).exits(0).shows(&[
        "\n├─ pack #1\n│  └─ pay\n│     └─ ● review",
        "2026-01-05 09:00:00 (2h 5m)",
        short(&task),
        "waits for someone in the group managers\n├─ pack #2\n",
        "└─ ○ join",
        "waits for a token from pack",
    ]);
    let path = json!([{ "node": "pack", "index": 0 }, { "node": "pay", "index": null }]);
    assert_eq!(cli.json(&format!("tokens {instance}"))[0]["path"], path);
}

#[test]
fn people_are_told_what_is_next_and_their_text_stays_text() {
    let cli = Cli::new();
    cli.run("tasks --as vera").shows(&["no open tasks for vera"]);
    let started = cli.run("start expense --set note=\u{1b}[2J --key \u{1b}[2J");
    started.shows(&["Started", "Approve \\u{1b}[2J", "yes or no", "tokenway --as USER complete ", "--set approved="]);
    let instance = id(&cli.json("instances")[0]);
    for command in ["claim", "complete"] {
        cli.run(&format!("{command} {}", id(&cli.json("tasks")[0]))).exits(1).shows(&["--as USER"]);
    }
    for line in ["instances", "tasks", &format!("show {instance}"), &format!("history {instance}"), "show \u{1b}"] {
        cli.run(line).never_shows(&["\u{1b}"]);
    }
}

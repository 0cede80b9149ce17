//! The feed, repairs and figures.

use std::fs;

use serde_json::{Value, json};
use tokenway_tests::{Sandbox, id};

use crate::{ANSWER, Cli, EXPENSE, short};

#[test]
fn events_are_read_on_from_a_cursor_followed_and_exported() {
    let cli = Cli::new();
    assert_eq!(cli.json("events"), json!([]));
    let (instance, task) = cli.start("expense --set amount=0.10");
    let begun = cli.list("events");
    assert_eq!((&begun[0]["process"], &begun[0]["version"]), (&json!("expense"), &json!(1)));
    assert_eq!(cli.list("events --limit 2"), begun[..2]);
    let cursor = begun.last().unwrap()["cursor"].as_str().unwrap();
    cli.run(&format!("events --after {cursor}")).exits(0).shows(&["no more"]);
    cli.refused("events --after 7", "invalid_input");
    cli.refused("events --as boris", "forbidden");

    let mut follow = cli.0.command(&["--json", "events", "--follow", "--after", cursor, "--limit", "2"]);
    let follower = follow.env_remove("TOKENWAY_DB").spawn().unwrap();
    cli.json(&format!("--now 2026-03-02T09:00:00Z --as boris complete {task} {ANSWER}"));
    let lines = String::from_utf8(follower.wait_with_output().unwrap().stdout).unwrap();
    let followed: Vec<Value> = lines.lines().map(|line| serde_json::from_str(line).unwrap()).collect();
    assert_eq!(followed, cli.list(&format!("events --after {cursor}"))[..2]);

    cli.run("events").exits(0).shows(&["CURSOR", "expense", "instance_started", "amount=0.10", cursor, "boris"]);
    let review = format!("\n{instance},review,2026-03-02T09:00:00.000000Z,boris,expense,1,");
    cli.run("events --csv").exits(0).shows(&["case,activity,time,person,", &review, ",divide,"]);
    assert_eq!(cli.run("events --csv --limit 2").stdout.lines().count(), 3);
}

#[test]
fn instances_are_migrated_and_moved() {
    let cli = Cli(Cli::new().0.with("second.yaml", &EXPENSE.replace("review", "approve")));
    let (instance, _) = cli.start("expense");
    cli.json("deploy second.yaml");
    let refused = cli.run("--json migrate expense").exits(1).json();
    assert_eq!((&refused["migrated"], &refused["refused"][0]["instance"]), (&json!([]), &json!(instance)));
    cli.run("migrate expense --dry-run").exits(1).shows(&["Would refuse", "`review`"]);
    cli.refused("migrate expense --map review=approve --map review=done", "invalid_input");
    let line = format!("migrate expense --from 1 --to 2 --instance {} --map review=approve", short(&instance));
    assert_eq!(cli.json(&line), json!({ "migrated": [instance], "refused": [] }));

    assert_eq!(cli.json(&format!("move {instance} --to start --dry-run"))[0]["node"], "approve");
    cli.refused(&format!("move {instance} --to approve divide"), "conflict");
    assert_eq!(cli.json(&format!("move {instance} --from approve --to divide --reason agreed"))["status"], "completed");
    cli.run(&format!("history {instance}")).exits(0).shows(&["agreed"]);
}

#[test]
fn instances_are_mended_found_and_counted() {
    let sandbox = Sandbox::new(env!("CARGO_BIN_EXE_tokenway-under-test")).with("expense.yaml", EXPENSE);
    let run = |line: &str| sandbox.run(&line.split(' ').collect::<Vec<_>>());
    let expense = id(&run("--json start expense.yaml --key =1+1 --set parts=0").json());
    run("directory add managers anna").exits(0);
    run(&format!("set {expense} --set note=Taxi --refresh --reason Forgotten")).exits(0);
    let task = id(&run("--json tasks --search taxi").json()[0]);
    run(&format!("--as anna complete {task} --set approved=true --set code=a")).exits(0);
    run("incidents --process expense --node review").exits(0).shows(&["No open incident matches"]);
    run("retry --all --node divide --reason Again").exits(0).shows(&["Retried 1 incident", "1 new incident"]);
    for misuse in ["retry", "retry --node divide", "retry 12 --all", "retry --all --set parts=1"] {
        run(misuse).exits(2);
    }
    run(&format!("history {expense}")).shows(&["reason: Forgotten", "reason: Again"]);
    run("instances --version 1 --where parts==0 --csv").exits(0).shows(&["id,process,", &expense, ",'=1+1,"]);
    run("instances --where part==0 --csv").exits(1).shows(&["did you mean `parts`"]).never_shows(&["id,process"]);
    run("stats expense").exits(0).shows(&["1 running, 0 completed", "divide"]);
    run("draw expense --heat -o heat.svg").exits(0);
    assert!(fs::read_to_string(sandbox.path("heat.svg")).unwrap().contains(r#"data-tokens="1""#));
}

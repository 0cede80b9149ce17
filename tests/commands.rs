//! The commands that work on a database. Each call is a new process, so state is saved and loaded at every step.

use std::fs;

use serde_json::{Value, json};
use tokenway_tests::{Ran, Sandbox, id, repository};

const EXPENSE: &str = "
process: expense
roles: { manager: { group: managers } }
variables: { amount: 0, note: null, parts: 1, share: null }
nodes:
  start: { type: start, next: review }
  review:
    type: user_task
    name: Approve ${note}
    role: manager
    form: { fields: { approved: { type: boolean }, code: { type: text }, paid: { type: decimal, required: false } } }
    next: divide
  divide: { type: script_task, script: 'share = 10 / parts;', next: done }
  done: { type: end }
";

const TREE: &str = "
process: tree
nodes:
  start: { type: start, next: split }
  split: { type: parallel_gateway, next: [pack, join] }
  pack:
    type: subprocess
    each: { in: '[1, 2]', as: parcel }
    next: join
    nodes:
      begin: { type: start, next: pay }
      pay: { type: call, process: expense, next: packed }
      packed: { type: end }
  join: { type: parallel_gateway, next: done }
  done: { type: end }
";

const ANSWER: &str = "--set approved=yes --set code=007";

struct Cli(Sandbox);

impl Cli {
    fn empty() -> Self {
        Self(Sandbox::new(env!("CARGO_BIN_EXE_tokenway-under-test")))
    }

    fn new() -> Self {
        let files = Self::empty().0.with("expense.yaml", EXPENSE).with("tree.yaml", TREE);
        let cli = Self(files.with("people.yaml", "groups: { managers: [boris, vera] }"));
        cli.json("directory load people.yaml");
        assert_eq!(cli.json("deploy expense.yaml"), json!([{ "process": "expense", "version": 1 }]));
        cli
    }

    fn run(&self, line: &str) -> Ran {
        // A developer's own database must not be touched.
        let output = self.0.command(&line.split(' ').collect::<Vec<_>>()).env_remove("TOKENWAY_DB").output().unwrap();
        let text = |bytes| String::from_utf8(bytes).unwrap();
        Ran { code: output.status.code(), stdout: text(output.stdout), stderr: text(output.stderr) }
    }

    #[track_caller]
    fn json(&self, line: &str) -> Value {
        self.run(&format!("--json {line}")).exits(0).json()
    }

    #[track_caller]
    fn list(&self, line: &str) -> Vec<Value> {
        self.json(line).as_array().unwrap().clone()
    }

    #[track_caller]
    fn refused(&self, line: &str, code: &str) -> Value {
        let error = self.run(&format!("{line} --json")).exits(1).json()["error"].take();
        assert_eq!(error["code"], code, "{line}: {error}");
        error
    }

    /// Gives the ids of the instance and of its first task.
    fn start(&self, arguments: &str) -> (String, String) {
        let instance = id(&self.json(&format!("start {arguments}")));
        let task = id(&self.json(&format!("tasks --instance {instance}"))[0]);
        (instance, task)
    }

    /// Completes the oldest task until there is none, and gives the instance as it then stands.
    fn play(&self, answer: impl Fn(&str) -> &'static str) -> Value {
        let mut instance = Value::Null;
        for _ in 0..500 {
            let Some(task) = self.list("tasks --limit 1").pop() else { break };
            let (user, values) = (task["assignee"].as_str().unwrap(), answer(task["node"].as_str().unwrap()));
            instance = self.json(&format!("--as {user} complete {} --values {values}", short(&id(&task))));
        }
        self.json(&format!("show {}", id(&instance)))
    }
}

fn short(id: &str) -> &str {
    &id[28..]
}

fn bundled(name: &str) -> String {
    fs::read_to_string(repository(name)).unwrap()
}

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
fn blotto_is_played_to_its_end() {
    let files = Cli::empty().0.with("blotto.yaml", &bundled("processes/blotto.yaml"));
    let cli = Cli(files.with("people.yaml", &bundled("seeds/directory.yaml")));
    cli.json("directory load people.yaml");
    cli.json("deploy blotto.yaml");
    cli.json("--as host start blotto --set rounds=2 --set player1=anna --set player2=boris");
    let game = cli.play(|node| match node {
        "raise_armies" => r#"{"soldiers":6}"#,
        "move1" => r#"{"field1":2,"field2":2,"field3":2}"#,
        "move2" => r#"{"field1":1,"field2":1,"field3":4}"#,
        _ => "{}",
    });
    assert_eq!(game["status"], "completed");
    assert_eq!((&game["variables"]["winner"], &game["variables"]["score1"]), (&json!("anna"), &json!(4)));
}

#[test]
fn greed_is_played_to_its_end() {
    let cli = Cli(Cli::empty().0.with("greed.yaml", &bundled("processes/greed.yaml")));
    cli.json("start greed.yaml --set players=ann,bob --seed 7");
    let game = cli.play(|node| if node == "decide" { r#"{"again":false}"# } else { "{}" });
    assert_eq!(game["status"], "completed");
    let winner = usize::from(game["variables"]["winner"] == "bob");
    assert!(game["variables"]["totals"][winner].as_i64().unwrap() >= 3000, "{game}");
}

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

const ORDER: &str = "
process: order
variables: { amount: 0, receipt: null }
nodes:
  start: { type: start, next: paid }
  ordered: { type: start, signal: ordered, next: paid }
  paid: { type: catch, message: payment, key: A-1, next: review }
  review: { type: user_task, due: 1h, boundary: { late: { after: 2h, next: charge } }, next: done }
  charge: { type: service_task, job: charge, boundary: { declined: { error: DECLINED, next: done } }, next: done }
  done: { type: end }
";

#[test]
fn messages_timers_and_jobs_move_an_instance() {
    let cli = Cli(Cli::empty().0.with("order.yaml", ORDER));
    let at = |time: &str, line: &str| format!("--now 2030-01-01T{time}:00Z {line}");
    cli.json(&at("08:00", "deploy order.yaml"));
    let early = cli.json(&at("08:00", "message payment --key A-1 --ttl 1m"));
    assert_eq!(early, json!({ "delivered": 0, "buffered": true }));
    assert_eq!(cli.json(&at("09:00", "signal ordered")), json!({ "delivered": 1, "buffered": false }));
    cli.run(&at("09:00", "message payment --key A-1 --set amount=70")).exits(0).shows(&["to 1 receiver"]);

    let instance = id(&cli.json("instances")[0]);
    cli.run(&at("09:00", "tasks")).exits(0).shows(&["Due 2030-01-01 10:00", "late", "(in 2h 0m)"]);
    cli.run(&at("09:00", &format!("tokens {instance}"))).exits(0).shows(&["DUE", "ARMED", "late"]);
    assert_eq!(cli.json(&at("10:59", "tick")), json!({ "fired": 0, "next_due": "2030-01-01T11:00:00Z" }));
    cli.run(&at("11:00", "tick")).exits(0).shows(&["Fired 1 timer."]);

    let take = |time| cli.json(&at(time, "jobs take charge --lease 1m"))[0]["lease"].as_str().unwrap().to_owned();
    let expired = take("11:00");
    cli.run(&at("11:00", "jobs take charge")).exits(0).shows(&["No job"]);
    let live = take("11:02");
    cli.refused(&at("11:02", &format!("jobs finish {expired}")), "conflict");
    assert_eq!(cli.json(&at("11:02", &format!("jobs fail {live} --message busy")))["status"], "running");
    let end = cli.json(&at("11:03", &format!("jobs finish {} --set receipt=7", short(&take("11:03")))));
    assert_eq!((&end["status"], &end["variables"]), (&json!("completed"), &json!({ "amount": 70, "receipt": 7 })));
}

#[test]
fn a_bad_duration_or_count_is_wrong_usage() {
    for line in ["message a --ttl soon", "jobs take a --lease 5", "jobs take a --max 0"] {
        Cli::empty().run(line).exits(2).shows(&["invalid value"]);
    }
}

#[test]
fn a_scenario_names_what_an_event_starts_and_stops_an_endless_timer() {
    let text = "
processes:
  - process: p
    nodes:
      a: { type: start, signal: go, next: b }
      b: { type: catch, after: 1s, next: again }
      again: { type: task, next: b }
scenarios:
  - name: named
    steps:
      - { signal: go, name: first }
      - advance: 2s
      - signal: go
      - expect: { ran: { b: 0 } }
      - { expect: { ran: { b: 2 } }, instance: first }
  - { name: unnamed, steps: [{ signal: stop, name: nobody }] }
  - { name: endless, steps: [{ signal: go }, { advance: 1d }] }
";
    let ran = Cli(Cli::empty().0.with("p.test.yaml", text)).run("test p.test.yaml");
    ran.exits(1).shows(&["a new one to name nobody", "after 10000 stops", "1 passed"]);
}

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

const TRAVEL: &str = "
process: travel
roles: { employee: {}, manager: { user: user(employee).manager } }
nodes:
  ask:
    type: start
    role: employee
    form: { fields: { legs: { type: list, of: { type: record, fields: { cost: { type: integer, min: 1 } } } } } }
    next: approve
  approve:
    type: user_task
    role: manager
    due: 2 working days
    boundary:
      withdraw: { action: Withdraw, role: employee, form: { fields: { note: { type: file } } }, next: withdrawn }
    next: book
  book: { type: service_task, job: book, retries: 2, next: pack }
  pack: { type: user_task, role: employee, due: 4 working hours, next: done }
  withdrawn: { type: end }
  done: { type: end }
";

const OFFICE: &str = "
users: { anna: { manager: boris }, boris: Boris }
calendar: { zone: Europe/Berlin, holidays: [2026-03-30] }
";

/// 17:00 in Berlin, before a weekend on which summer time begins, and a holiday.
const FRIDAY: &str = "--now 2026-03-27T16:00:00Z";

fn office() -> Cli {
    let cli = Cli(Cli::empty().0.with("travel.yaml", TRAVEL).with("office.yaml", OFFICE).with("note.txt", "ill"));
    cli.json("directory load office.yaml");
    cli.json("deploy travel.yaml");
    cli
}

#[test]
fn a_place_in_a_record_is_set_and_refused_by_its_path() {
    let cli = office();
    let refusal = cli.run("--as anna start travel --set legs[0].cost=5 --set legs[1].cost=0").exits(1).stderr.clone();
    assert!(refusal.contains("legs[1].cost: must be at least 1"), "{refusal}");
    let (instance, _) = cli.start(r#"travel --as anna --values {"legs":[{"cost":1}]} --set legs[1].cost=7"#);
    assert_eq!(cli.json(&format!("show {instance}"))["variables"]["legs"], json!([{ "cost": 1 }, { "cost": 7 }]));
}

#[test]
fn an_action_is_listed_and_fired_by_its_role_alone() {
    let cli = office();
    let (instance, _) = cli.start("travel --as anna --set legs[0].cost=5");
    let (list, act) = (format!("actions {instance}"), format!("act {instance} withdraw"));
    let actions = cli.list(&format!("{list} --as anna"));
    assert_eq!(actions.len(), 1);
    let action = &actions[0];
    assert_eq!(
        [&action["node"], &action["name"], &action["form"]["fields"][0]["name"]],
        ["withdraw", "Withdraw", "note"]
    );
    assert_eq!(cli.json(&format!("{list} --as boris")), json!([]));
    cli.refused(&format!("{list} --as gleb"), "not_found");

    cli.refused(&format!("{act} --as boris --file note=note.txt"), "forbidden");
    cli.refused(&format!("act {instance} approve --as anna"), "not_found");
    assert_eq!(cli.refused(&format!("{act} --as anna"), "invalid_input")["fields"][0]["field"], "note");
    assert_eq!(cli.json(&format!("{act} --as anna --file note=note.txt"))["outcome"]["node"], "withdrawn");
    assert_eq!(cli.json(&format!("show {instance}"))["variables"]["note"]["name"], "note.txt");
    assert_eq!(cli.json(&format!("{list} --as anna")), json!([]));
    cli.refused(&format!("{act} --as anna --file note=note.txt"), "conflict");
}

#[test]
fn an_extended_lease_keeps_other_workers_off_until_it_ends() {
    let cli = office();
    let (_, task) = cli.start(&format!("travel --as anna --set legs[0].cost=5 {FRIDAY}"));
    cli.json(&format!("complete {task} --as boris {FRIDAY}"));
    let job = cli.list(&format!("jobs take book --lease 5m {FRIDAY}")).remove(0);
    assert_eq!(job["retries_left"], 2);
    let extend = format!("jobs extend {}", job["lease"].as_str().unwrap());
    let extended = cli.json(&format!("{extend} --lease 1h --now 2026-03-27T16:04:00Z"));
    assert_eq!((&extended["lease"], &extended["lease_until"]), (&job["lease"], &json!("2026-03-27T17:04:00Z")));
    cli.refused(&format!("{extend} --as anna"), "forbidden");
    assert_eq!(cli.json("jobs take book --now 2026-03-27T17:03:00Z"), json!([]));
    assert_eq!(cli.json("jobs take book --now 2026-03-27T17:05:00Z")[0]["id"], job["id"]);
    cli.refused(&format!("{extend} --now 2026-03-27T17:06:00Z"), "conflict");
}

#[test]
fn a_task_is_due_in_working_time() {
    let cli = office();
    let (_, task) = cli.start(&format!("travel --as anna --set legs[0].cost=5 {FRIDAY}"));
    assert_eq!(cli.json(&format!("task {task}"))["due"], "2026-04-01T15:00:00Z");
    let overdue = |now: &str| cli.list(&format!("tasks --overdue --now {now}")).len();
    assert_eq!([overdue("2026-04-01T14:59:00Z"), overdue("2026-04-01T15:01:00Z")], [0, 1]);

    cli.json(&format!("complete {task} --as boris {FRIDAY}"));
    let job = cli.list(&format!("jobs take book {FRIDAY}")).remove(0);
    cli.json(&format!("jobs finish {} {FRIDAY}", job["lease"].as_str().unwrap()));
    // An hour on Friday, and three on Tuesday.
    assert_eq!(cli.json("tasks")[0]["due"], "2026-03-31T10:00:00Z");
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

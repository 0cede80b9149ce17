//! Messages, timers and jobs.

use serde_json::json;
use tokenway_tests::id;

use crate::{Cli, short};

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

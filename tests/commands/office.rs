//! Records, actions, leases and working time.

use serde_json::json;

use crate::Cli;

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

//! `tokenway play`, with its answers piped in.

use serde_json::json;
use tokenway_tests::{Ran, Sandbox, repository};

fn sandbox() -> Sandbox {
    Sandbox::new(env!("CARGO_BIN_EXE_tokenway-under-test"))
}

fn game(name: &str, input: &str, options: &[&str]) -> Ran {
    let file = repository(&format!("processes/{name}.yaml"));
    sandbox().pipe(input, &[&["play", file.to_str().unwrap()], options].concat())
}

/// Plays a process that has one task with this form.
fn form(form: &str, input: impl Into<Vec<u8>>) -> Ran {
    let text = format!(
        "process: ask\nnodes:\n  start: {{ type: start, next: ask }}\n  done: {{ type: end }}\n  \
         ask:\n    type: user_task\n    next: done\n    form: {form}"
    );
    sandbox().with("ask.yaml", &text).pipe(input, &["play", "ask.yaml", "--json"])
}

#[test]
fn blotto_is_played_to_a_winner() {
    let input = "hanna\n1\nanna\nboris\n6\n2\n2\n2\n1\n1\n4\n".to_owned() + &"\n".repeat(6);
    game("blotto", &input, &[]).exits(0).shows(&["any name is taken", "Who starts", "●", "completed", "anna"]);
    let end = game("blotto", &input, &["--json"]).json();
    assert_eq!((&end["variables"]["winner"], &end["variables"]["score1"]), (&json!("anna"), &json!(2)));
}

#[test]
fn blotto_keeps_a_move_from_the_other_player() {
    let ran = game("blotto", "\n1\n\n\n9000\n4141\n2727\n3333\n4141\n2727\n2132\n", &[]);
    ran.exits(0).shows(&["✗", "9000", "The input has ended"]).never_shows(&["4141", "2727", "3333", "2132"]);
}

#[test]
fn greed_is_played_to_a_winner_and_a_seed_repeats_it() {
    let input = "3\n\nzoe\n\n".to_owned() + &"no\n".repeat(1000);
    let ran = game("greed", &input, &["--seed", "7"]);
    ran.exits(0).shows(&["Name 1 of 3 [anna]", "[boris]: zoe", "[boris]", "│", "completed"]);
    assert_eq!(game("greed", &input, &["--seed", "7"]).stdout, ran.stdout);
    assert_ne!(game("greed", &input, &["--seed", "8"]).stdout, ran.stdout);

    let end = game("greed", &input, &["--seed", "7", "--json"]).json()["variables"].take();
    assert_eq!(end["players"], json!(["anna", "zoe", "boris"]));
    let winner = end["players"].as_array().unwrap().iter().position(|player| *player == end["winner"]).unwrap();
    assert!(end["totals"][winner].as_i64().unwrap() >= 3000);
}

#[test]
fn play_stops_cleanly_wherever_the_input_ends() {
    let answers = ["hanna\n", "1\n", "anna\n", "boris\n", "6\n", "2\n", "2\n", "2\n", "1\n", "1\n", "4\n", "\n"];
    for count in 0..=answers.len() {
        let ran = game("blotto", &answers[..count].concat(), &[]);
        assert_eq!(ran.exits(0).shows(&["The input has ended"]).stderr, "");
    }
}

#[test]
fn a_prompt_shows_what_the_field_takes() {
    let fields = "{ fields: {
        count: { type: integer, label: How many, help: Boxes only, min: 1, max: 9, default: 4 },
        size: { type: choice, options: [{ value: s, label: Small }, { value: l, label: Large }] },
        floor: { type: choice, options: [2, 1] },
        extras: { type: list, of: { type: choice, options: [ice, lime] } },
        note: { type: text, multiline: true },
        buddy: { type: user, required: false } } }";
    let ran = form(fields, "\n2\n2\n2, ICE\r\none \\\ntwo\n\n");
    ran.exits(0).shows(&["Boxes only", "How many (whole number, 1 to 9) [4]", "2) Large", "optional"]);
    let expected =
        json!({ "count": 4, "size": "l", "floor": 2, "extras": ["lime", "ice"], "note": "one\ntwo", "buddy": null });
    assert_eq!(ran.json()["variables"], expected);
}

#[test]
fn only_what_was_refused_is_asked_again() {
    let fields = "{ fields: {
        low: { type: integer, min: 1 },
        high: { type: integer },
        why: { type: text, when: high > 100 },
        last: { type: text } },
      rules: [{ check: low < high, message: Too low, fields: [high] }] }";
    let ran = form(fields, b"0\nfive\n\xff\n5\n3\nz\n500\nbecause\n");
    ran.exits(0).shows(&["at least 1", "whole number", "not UTF-8", "last: z", "Too low", "500", "why: because"]);
    assert_eq!(ran.json()["variables"], json!({ "low": 5, "high": 500, "why": "because", "last": "z" }));
}

#[test]
fn a_secret_is_not_repeated_in_a_refusal_or_the_result() {
    let fields = r#"{ fields: { bid: { type: decimal, secret: true }, word: { type: text, secret: true } },
      rules: [{ check: bid < 500, message: "${bid} and ${word} will not do" },
              { check: bid > 400 && bid < 500, message: "Stay under 777", fields: [bid] }] }"#;
    let ran = form(fields, "8,888\n９９９\nswordfish\n777\n432\n");
    assert!(!["888", "999", "９９９", "swordfish", "432"].iter().any(|it| ran.stderr.contains(it)), "{}", ran.stderr);
    ran.shows(&["ambiguous", "(hidden) and (hidden) will not do", "Stay under 777", "Stay under 777", "completed"]);
}

#[test]
fn users_text_cannot_command_the_terminal() {
    let fields = r#"{ fields: { a: { type: text, label: "x\e[2J", help: "\e]0;title\a", default: "\e[1A" } } }"#;
    form(fields, "\x1b[31m\n").exits(0).shows(&["completed"]).never_shows(&["\x1b", "\x07"]);
}

const APPROVAL: &str = "
process: approval
roles:
  requester: {}
  manager: { group: managers, except: [requester] }
nodes:
  start: { type: start, role: requester, next: approve }
  approve: { type: user_task, role: manager, next: done }
  done: { type: end }
";

#[test]
fn an_offered_task_asks_who_takes_it() {
    let sandbox = sandbox()
        .with("approval.yaml", APPROVAL)
        .with("staff.yaml", "groups: { managers: [ivan, olga] }")
        .with("alone.yaml", "groups: { managers: [ivan] }");
    let ran = sandbox.pipe("ivan\nzoe\nivan\n\n\n", &["play", "approval.yaml", "--directory", "staff.yaml", "--json"]);
    ran.exits(0).shows(&["Who takes this", "[olga]", "zoe is not", "ivan cannot"]).never_shows(&["any name"]);
    assert_eq!(ran.json()["variables"], json!({ "requester": "ivan", "manager": "olga" }));

    let ran = sandbox.pipe("\n\n\n", &["play", "approval.yaml", "--json"]);
    assert_eq!(ran.exits(0).json()["variables"], json!({ "requester": "anna", "manager": "boris" }));

    let ran = sandbox.pipe("ivan\n", &["play", "approval.yaml", "--directory", "alone.yaml"]);
    ran.exits(1).shows(&["Nobody", "cannot go on"]);
}

#[test]
fn an_incident_is_shown_and_can_be_retried() {
    let text = "
process: share
variables: { people: 0, share: 0, day: null }
nodes:
  start: { type: start, next: divide }
  divide: { type: script_task, script: share = 12 / people; day = today(), next: done }
  done: { type: end }
";
    let sandbox = sandbox().with("share.yaml", text);
    sandbox.pipe("\n", &["play", "share.yaml"]).exits(1).shows(&["Incident at divide", "zero", "cannot go on"]);
    let ran = sandbox.pipe("yes\npeple=4\n\npeople=4\n\n", &["play", "share.yaml", "--json", "--now", "2030-02-03"]);
    ran.exits(0).shows(&["Incident", "Incident", "`people`", "completed"]);
    assert_eq!(ran.json()["variables"], json!({ "people": 4, "share": 3, "day": "2030-02-03" }));
}

#[test]
fn a_file_that_does_not_load_is_refused() {
    let sandbox = sandbox().with("broken.yaml", &APPROVAL.replace("next: done", "next: dome"));
    sandbox.run(&["play", "broken.yaml"]).exits(1).shows(&["`done`", "broken.yaml:8"]);
    assert_eq!(sandbox.run(&["play", "broken.yaml", "--json"]).exits(1).json()["error"]["code"], "invalid_definition");
    sandbox.run(&["play", "gone.yaml"]).exits(1).shows(&["gone.yaml"]);
}

const ORDER: &str = "
process: order
variables: { amount: 0, note: null, receipt: null }
nodes:
  start: { type: start, message: ordered, next: review }
  review:
    type: user_task
    form: { fields: { path: { type: text } } }
    boundary: { late: { after: 2d, next: done } }
    next: charge
  charge: { type: service_task, job: charge, boundary: { declined: { error: DECLINED, next: done } }, next: done }
  done: { type: end }
";

fn order(input: &str) -> Ran {
    sandbox().with("order.yaml", ORDER).pipe(input, &["play", "order.yaml", "--json", "--now", "2030-01-01"])
}

#[test]
fn the_player_stands_in_for_a_sender_and_a_worker() {
    let ran = order("7\n1 seventy\n1 amount=70 note=\"a b=c\"\n/1/2\n2\n\nreceipt=R 1\n");
    ran.exits(0).shows(&["from 1 to 1", "Give values as", "Type /1", "skip ahead to charge", "completed"]);
    assert_eq!(ran.json()["variables"], json!({ "amount": 70, "note": "a b=c", "receipt": "R 1", "path": "/1/2" }));

    let end = order("\n//1\n2 error=DECLINED\n").json();
    assert_eq!((&end["status"], &end["variables"]["path"]), (&json!("completed"), &json!("/1")));
}

#[test]
fn time_can_be_skipped_while_a_task_is_open() {
    assert_eq!(order("\n/1\n").exits(0).json()["ended_at"], "2030-01-03T00:00:00Z");
}

#[test]
fn a_timer_or_a_signal_can_begin_play() {
    for (trigger, offer) in [("every: 1d", "skip ahead to a"), ("signal: go", "send the signal `go`")] {
        let text = format!("process: p\nnodes: {{ a: {{ type: start, {trigger}, next: b }}, b: {{ type: end }} }}");
        sandbox().with("p.yaml", &text).pipe("\n", &["play", "p.yaml"]).exits(0).shows(&[offer, "completed"]);
    }
}

#[test]
fn without_events_a_slash_is_only_text() {
    let ran = form("{ fields: { a: { type: text } } }", "/1\n");
    assert_eq!(ran.exits(0).never_shows(&["Type /"]).json()["variables"]["a"], "/1");
}

/// What `play` writes to a terminal of this many columns. A new terminal reports 0.
#[cfg(target_os = "linux")]
fn on_a_terminal(process: &str, columns: u16) -> String {
    use std::io::Read;

    use rustix::pty::{OpenptFlags, ioctl_tiocgptpeer, openpt, unlockpt};
    use rustix::termios::{Winsize, tcsetwinsize};

    let flags = OpenptFlags::RDWR | OpenptFlags::NOCTTY | OpenptFlags::CLOEXEC;
    let screen = openpt(flags).unwrap();
    unlockpt(&screen).unwrap();
    tcsetwinsize(&screen, Winsize { ws_row: columns, ws_col: columns, ws_xpixel: 0, ws_ypixel: 0 }).unwrap();
    let terminal = ioctl_tiocgptpeer(&screen, flags).unwrap();
    let sandbox = sandbox().with("table.yaml", process);
    let mut child = sandbox.command(&["play", "table.yaml"]).stdout(terminal).spawn().unwrap();
    let mut shown = Vec::new();
    // The read ends with an error when the program closes its side.
    std::fs::File::from(screen).read_to_end(&mut shown).ok();
    assert!(child.wait().unwrap().success());
    String::from_utf8(shown).unwrap()
}

#[cfg(target_os = "linux")]
#[test]
fn a_table_fits_the_terminal_and_is_whole_on_one_without_a_size() {
    let process = "
process: table
variables: { lines: [one two three four five six seven eight nine ten] }
summary: { table: { rows: lines, columns: { Words: row } } }
nodes: { start: { type: start, next: done }, done: { type: end } }
";
    let whole = "│ one two three four five six seven eight nine ten │";
    let (without_size, narrow) = (on_a_terminal(process, 0), on_a_terminal(process, 30));
    assert!(without_size.contains(whole), "{without_size}");
    assert!(narrow.contains("│ one two three four five") && !narrow.contains(whole), "{narrow}");
}

const SHOWN: &str = r#"
process: bids
title: Lot ${lot}
variables: { lot: 7, bids: [{ who: anna, bid: 5 }, { who: boris, bid: 9 }] }
summary:
  show: { Bids so far: bids.len() }
  table: { rows: bids, highlight: row.bid > 6, columns: { Bidder: row.who } }
nodes:
  start: { type: start, next: read }
  read: { type: user_task, priority: 80, form: { show: { Bids: bids }, submit: Open the lot }, note: "Lot ${lot} is open", next: sell }
  sell: { type: user_task, form: { fields: { sold: { type: boolean, labels: [Sell, Keep it] } } }, note: "Sold: ${sold}", next: done }
  done: { type: end, name: Closed }
"#;

#[test]
fn notes_shown_values_labels_and_highlights_are_printed() {
    let play = |answer: &str| sandbox().with("bids.yaml", SHOWN).pipe(format!("\n{answer}\n"), &["play", "bids.yaml"]);
    play("keep IT").exits(0).shows(&[
        "Bids so far: 2",
        "│ ▶ │ boris",
        "│   5 │ anna",
        "Open the lot (press Enter)",
        "» Lot 7 is open",
        "yes: Sell, no: Keep it",
        "» Sold: false",
        "bids (Lot 7): completed (Closed)",
    ]);
    for answer in ["Sell", "yes"] {
        play(answer).shows(&["» Sold: true"]);
    }
}

#[test]
fn the_other_commands_print_titles_priorities_notes_and_outcomes() {
    let sandbox = sandbox().with("bids.yaml", SHOWN);
    sandbox.run(&["deploy", "bids.yaml"]).exits(0);
    let instance = tokenway_tests::id(&sandbox.run(&["start", "bids", "--json"]).json());
    let task = || tokenway_tests::id(&sandbox.run(&["tasks", "--json"]).json()[0]);
    sandbox.run(&["tasks"]).shows(&["Lot 7", "Priority 80", "Bids:"]);
    sandbox.run(&["complete", &task()]).exits(0).shows(&["yes (Sell) or no (Keep it)"]);
    sandbox.run(&["complete", &task(), "--set", "sold=yes"]).exits(0);
    sandbox.run(&["instances"]).shows(&["TITLE", "OUTCOME", "Lot 7", "Closed"]);
    sandbox.run(&["show", &instance]).shows(&["Lot 7", "Outcome", "Closed"]);
    sandbox.run(&["history", &instance]).shows(&["Lot 7 is open", "Sold: true"]);
}

#[test]
fn a_running_sum_follows_open_answers_but_not_secret_ones() {
    let fields = "{ a: { type: integer }, b: { type: integer, secret: true }, c: { type: integer } }";
    let ran = form(&format!("{{ show: {{ Left: '900 - (a ?? 0) - (b ?? 0)' }}, fields: {fields} }}"), "100\n23\n1\n");
    assert!(ran.stderr.contains("Left: 900") && ran.stderr.contains("Left: 800"), "{}", ran.stderr);
    assert!(!ran.stderr.contains("777"), "{}", ran.stderr);
}

const WITHDRAWAL: &str = "
process: leave
roles: { employee: {} }
nodes:
  start: { type: start, role: employee, next: book }
  book:
    type: service_task
    job: book
    boundary:
      withdraw: { action: Withdraw, role: employee, form: { fields: { reason: { type: text } } }, next: withdrawn }
    next: done
  withdrawn: { type: end }
  done: { type: end }
";

#[test]
fn an_action_asks_who_fires_it_and_for_its_form() {
    let sandbox = sandbox().with("leave.yaml", WITHDRAWAL);
    let ran = sandbox.pipe("zoe\n3\nboris\n\nplans\n", &["play", "leave.yaml", "--json"]);
    ran.shows(&["3) choose the action `Withdraw`", "[zoe]", "boris may not"]);
    assert_eq!(ran.json()["variables"], json!({ "employee": "zoe", "reason": "plans" }));
}

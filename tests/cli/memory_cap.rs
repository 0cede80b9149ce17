//! Input within the limits does not end the program when its memory is capped, and input past them takes little.

use std::io::{BufRead, BufReader};
use std::process::{Child, Command, Stdio};
use std::time::{Duration, Instant};

use serde_json::json;
use tokenway_tests::{Ran, Sandbox, id};

const PROGRAM: &str = env!("CARGO_BIN_EXE_tokenway-under-test");

/// A shell, so that the cap is in place before the program begins.
fn sandbox() -> Sandbox {
    Sandbox::new("sh").with("mailshot.yaml", include_str!("mailshot.yaml"))
}

fn script(megabytes: usize, arguments: &str) -> String {
    format!("ulimit -v {}; exec \"$0\" --db test.db {arguments}", megabytes << 10)
}

fn run(sandbox: &Sandbox, megabytes: usize, arguments: &str) -> Ran {
    sandbox.run(&["-c", &script(megabytes, arguments), PROGRAM])
}

struct Server(Child);

impl Server {
    fn start(mut command: Command) -> Self {
        let mut child = command.stderr(Stdio::inherit()).spawn().unwrap();
        BufReader::new(child.stdout.as_mut().unwrap()).read_line(&mut String::new()).unwrap();
        Self(child)
    }
}

impl Drop for Server {
    fn drop(&mut self) {
        let _ = self.0.kill();
        let _ = self.0.wait();
    }
}

/// Starts instances whose timers are long overdue, and has a server with a cap on its memory fire them all.
fn serve_until_fired(sandbox: &Sandbox, start: &str, instances: usize) -> Vec<String> {
    let start = format!("--json --now 2020-01-01T00:00:00Z start {start}");
    let started = (0..instances).map(|_| id(&run(sandbox, 2048, &start).exits(0).json())).collect();
    let serve = script(2048, "serve --listen 127.0.0.1:0");
    let mut server = Server::start(sandbox.command(&["-c", &serve, PROGRAM]));
    let database = rusqlite::Connection::open(sandbox.path("test.db")).unwrap();
    let timers = "SELECT count(*) FROM tokenway_waits WHERE kind = 'timer' AND topic IS NOT NULL";
    let give_up = Instant::now() + Duration::from_secs(300);
    while database.query_row(timers, [], |row| row.get::<_, i64>(0)).unwrap() > 0 {
        assert_eq!(server.0.try_wait().unwrap(), None, "the server has ended");
        assert!(Instant::now() < give_up, "some timers have not fired");
        std::thread::sleep(Duration::from_millis(300));
    }
    assert_eq!(server.0.try_wait().unwrap(), None, "the server has ended");
    started
}

#[test]
fn a_server_that_starts_with_a_huge_mailshot_due_gives_incidents_and_stays_up() {
    let sandbox = sandbox().with("values.json", &json!({ "doc": "x".repeat(1 << 20), "n": 1000 }).to_string());
    run(&sandbox, 2048, "deploy mailshot.yaml").exits(0);
    let instance = &serve_until_fired(&sandbox, "mailshot --values @values.json", 1)[0];
    run(&sandbox, 2048, "incidents --limit 1").exits(0).shows(&["limit"]);
    assert_eq!(run(&sandbox, 2048, &format!("--json cancel {instance}")).exits(0).json()["status"], "cancelled");
}

/// Twenty instances that each take about 180 MB after their timer, at the node `big`, and then end.
fn assert_all_finish_when_due_together(nodes: &str) {
    let process = format!(
        "
process: hoard
variables: {{ doc: '' }}
nodes:
  s: {{ type: start, next: w }}
  w: {{ type: catch, after: 2s, next: big }}
  e: {{ type: terminate }}{nodes}"
    );
    let values = json!({ "doc": "x".repeat(900_000) }).to_string();
    let sandbox = sandbox().with("hoard.yaml", &process).with("values.json", &values);
    run(&sandbox, 2048, "deploy hoard.yaml").exits(0);
    serve_until_fired(&sandbox, "hoard --values @values.json", 20);
    let completed = run(&sandbox, 2048, "--json instances --status completed").exits(0).json();
    assert_eq!(completed.as_array().unwrap().len(), 20);
}

#[test]
fn scripts_that_each_hold_much_memory_take_turns() {
    let script = "let all = []; for i in 0..200 { all.push(doc + i) }";
    assert_all_finish_when_due_together(&format!("\n  big: {{ type: script_task, script: '{script}', next: e }}"));
}

#[test]
fn instances_that_each_grow_large_take_turns() {
    assert_all_finish_when_due_together(
        "
  big: { type: parallel_gateway, next: [mail, later] }
  mail: { type: service_task, job: mail, each: { in: 0..200, as: i }, input: { body: doc + i }, next: e }
  later: { type: task, next: e }",
    );
}

#[test]
fn a_file_of_values_far_past_the_limit_is_refused_in_little_memory() {
    let list = format!("{{\"doc\": [{}0]}}", "0,".repeat(20 << 20));
    let sandbox = sandbox().with("a.json", &list).with("a.yaml", &format!("doc:\n{}", "- 0\n".repeat(10 << 20)));
    run(&sandbox, 2048, "deploy mailshot.yaml").exits(0);
    for file in ["a.json", "a.yaml"] {
        run(&sandbox, 400, &format!("start mailshot --values @{file}")).exits(1).shows(&["limit"]);
    }
}

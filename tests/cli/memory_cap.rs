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

#[test]
fn a_server_that_starts_with_a_huge_mailshot_due_gives_incidents_and_stays_up() {
    let sandbox = sandbox().with("values.json", &json!({ "doc": "x".repeat(1 << 20), "n": 1000 }).to_string());
    run(&sandbox, 2048, "deploy mailshot.yaml").exits(0);
    let start = "--json --now 2020-01-01T00:00:00Z start mailshot --values @values.json";
    let instance = id(&run(&sandbox, 2048, start).exits(0).json());

    let serve = script(2048, "serve --listen 127.0.0.1:0");
    let mut server = Server::start(sandbox.command(&["-c", &serve, PROGRAM]));
    let give_up = Instant::now() + Duration::from_secs(180);
    while !run(&sandbox, 2048, "incidents --limit 1").exits(0).stdout.contains("limit") {
        assert_eq!(server.0.try_wait().unwrap(), None, "the server has ended");
        assert!(Instant::now() < give_up, "the timer has not fired");
        std::thread::sleep(Duration::from_millis(300));
    }
    assert_eq!(server.0.try_wait().unwrap(), None, "the server has ended");
    drop(server);
    assert_eq!(run(&sandbox, 2048, &format!("--json cancel {instance}")).exits(0).json()["status"], "cancelled");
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

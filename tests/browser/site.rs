//! A running server on a database of its own, with both games and accounts that have passwords.

use std::io::{BufRead, BufReader};
use std::process::{Child, Stdio};

use serde_json::{Value, json};
use tokenway_tests::{Sandbox, id, repository};

use crate::visitor::Visitor;

pub const PASSWORD: &str = "three fields and six dice";

/// Stops at an incident unless `divisor` is changed.
const FRAGILE: &str = "
process: fragile
variables: { divisor: 0, share: 0 }
nodes:
  start: { type: start, next: divide }
  divide: { type: script_task, script: share = 12 / divisor, next: done }
  done: { type: end }
";

pub struct Site {
    pub url: String,
    pub sandbox: Sandbox,
    server: Child,
}

impl Site {
    /// `admin` is an admin; `users` are plain users.
    pub fn new(users: &[&str]) -> Self {
        let sandbox = sandbox().with("fragile.yaml", FRAGILE);
        let [blotto, greed, directory] = ["processes/blotto.yaml", "processes/greed.yaml", "seeds/directory.yaml"]
            .map(|path| repository(path).display().to_string());
        sandbox.run(&["deploy", &blotto, &greed, "fragile.yaml"]).exits(0);
        sandbox.run(&["directory", "load", &directory]).exits(0);
        sandbox.pipe(PASSWORD, &["user", "add", "admin", "--admin", "--password-stdin"]).exits(0);
        for user in users {
            sandbox.pipe(PASSWORD, &["user", "add", user, "--password-stdin"]).exits(0);
        }
        Self::serve(sandbox, &[])
    }

    pub fn demo() -> Self {
        Self::serve(sandbox(), &["--demo"])
    }

    fn serve(sandbox: Sandbox, options: &[&str]) -> Self {
        let mut command = sandbox.command(&["serve", "--listen", "127.0.0.1:0"]);
        let server = command.args(options).stderr(Stdio::null()).spawn().unwrap();
        let mut site = Self { url: String::new(), sandbox, server };
        let mut line = String::new();
        BufReader::new(site.server.stdout.as_mut().unwrap()).read_line(&mut line).unwrap();
        site.url = line.trim().strip_prefix("Listening on ").expect("the server did not start").to_owned();
        site
    }

    pub fn nobody(&self) -> Visitor {
        Visitor::new(&self.url)
    }

    #[track_caller]
    pub fn signed_in(&self, user: &str) -> Visitor {
        let visitor = self.nobody();
        visitor.sign_in(user, PASSWORD).leads_to("/");
        visitor
    }

    /// Runs a command as the operator, past the server.
    #[track_caller]
    pub fn ask(&self, arguments: &[&str]) -> Value {
        self.sandbox.run(&[&["--json"], arguments].concat()).exits(0).json()
    }

    /// Starts one round between `anna` and `boris`, and gives the instance's id.
    pub fn start_blotto(&self) -> String {
        let values = json!({ "rounds": 1, "player1": "anna", "player2": "boris" }).to_string();
        id(&self.ask(&["--as", "host", "start", "blotto", "--values", &values]))
    }

    /// The id of a user's first open task.
    pub fn task_of(&self, user: &str) -> String {
        id(&self.ask(&["--as", user, "tasks"])[0])
    }
}

impl Drop for Site {
    fn drop(&mut self) {
        let _ = self.server.kill();
        let _ = self.server.wait();
    }
}

fn sandbox() -> Sandbox {
    Sandbox::new(env!("CARGO_BIN_EXE_tokenway-under-test"))
}

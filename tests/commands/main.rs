//! The commands that work on a database. Each call is a new process, so state is saved and loaded at every step.

mod diagrams;
mod events;
mod everyday;
mod games;
mod office;
mod upkeep;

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

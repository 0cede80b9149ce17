//! A running server, and a client for it.

use std::io::{BufRead, BufReader};
use std::process::{Child, Command, Stdio};

use serde_json::{Value, json};
use tokenway_tests::Sandbox;

use crate::schema;

const PROGRAM: &str = env!("CARGO_BIN_EXE_tokenway-under-test");

/// Waits at a task, a job and an incident at once.
pub const ORDER: &str = "
process: order
roles: { clerk: { group: clerks } }
variables: { amount: 0, note: null }
nodes:
  start: { type: start, form: { fields: { amount: { type: decimal, required: false } } }, next: fork }
  fork: { type: parallel_gateway, next: [review, charge, broken] }
  review: { type: user_task, role: clerk, form: { fields: { note: { type: text } } }, next: done }
  charge: { type: service_task, job: charge, input: { due: amount }, next: done }
  broken: { type: script_task, script: 'throw \"broken\";', next: done }
  done: { type: end }
";

pub struct Server {
    pub child: Child,
    pub address: String,
    agent: ureq::Agent,
    pub admin: String,
    pub description: Value,
    pub sandbox: Sandbox,
}

#[derive(Debug)]
pub struct Answer {
    pub status: u16,
    pub text: String,
}

impl Answer {
    #[track_caller]
    pub fn is(&self, status: u16) -> Value {
        assert_eq!(self.status, status, "{}", self.text);
        serde_json::from_str(&self.text).unwrap_or_default()
    }

    #[track_caller]
    pub fn refuses(&self, status: u16, code: &str, words: &str) {
        let error = &self.is(status)["error"];
        assert_eq!(error["code"], code, "{}", self.text);
        assert!(text(&error["message"]).contains(words), "{words:?} is not in {}", self.text);
    }
}

#[track_caller]
pub fn text(value: &Value) -> String {
    value.as_str().unwrap().to_owned()
}

impl Server {
    /// Has [`ORDER`], whose clerk is anna.
    pub fn start() -> Self {
        let sandbox = Sandbox::new(PROGRAM);
        Self::start_with(sandbox.command(&[]), sandbox)
    }

    /// Runs a shell command first, to set the server's limits.
    #[cfg(unix)]
    pub fn start_after(setup: &str) -> Self {
        let (sandbox, mut shell) = (Sandbox::new(PROGRAM), Command::new("sh"));
        shell.args(["-c", &format!(r#"{setup} && exec "$0" "$@""#), PROGRAM]);
        shell.current_dir(sandbox.path("")).stdout(Stdio::piped());
        Self::start_with(shell, sandbox)
    }

    fn start_with(mut program: Command, sandbox: Sandbox) -> Self {
        sandbox.run(&["user", "add", "root", "--admin"]).exits(0);
        let admin = text(&sandbox.run(&["--json", "user", "key", "root"]).exits(0).json()["key"]);
        let mut child = program.args(["serve", "--listen", "127.0.0.1:0"]).stderr(Stdio::null()).spawn().unwrap();
        let mut line = String::new();
        BufReader::new(child.stdout.as_mut().unwrap()).read_line(&mut line).unwrap();
        let address = line.trim().trim_start_matches("Listening on ").to_owned();
        let agent = ureq::Agent::config_builder().http_status_as_error(false).proxy(None).build().into();
        let mut server = Self { child, address, agent, admin, description: Value::Null, sandbox };
        server.description = server.send("", "GET /openapi.json", "").is(200);
        server.manage("POST /processes", ORDER).is(200);
        server.manage("PUT /directory", json!({"groups": {"clerks": ["anna"]}})).is(200);
        server
    }

    /// Adds an account, and gives its key.
    pub fn account(&self, name: &str, kind: &str) -> String {
        self.manage("POST /users", json!({"name": name, "kind": kind})).is(201);
        text(&self.manage(&format!("POST /users/{name}/keys"), "").is(201)["key"])
    }

    pub fn order(&self) -> Value {
        self.manage("POST /instances", json!({"process": "order"})).is(201)
    }

    pub fn manage(&self, route: &str, body: impl ToString) -> Answer {
        self.send(&self.admin, route, body)
    }

    pub fn send(&self, key: &str, route: &str, body: impl ToString) -> Answer {
        self.send_with(key, route, body, &[])
    }

    /// `route` is as in `GET /tasks`. An empty key is not sent.
    pub fn send_with(&self, key: &str, route: &str, body: impl ToString, headers: &[(&str, &str)]) -> Answer {
        let (method, path) = route.split_once(' ').unwrap();
        let mut request = ureq::http::Request::builder().method(method).uri(format!("{}/api/v1{path}", self.address));
        let bearer = format!("Bearer {key}");
        for (name, value) in headers.iter().copied().chain((!key.is_empty()).then_some(("Authorization", &*bearer))) {
            request = request.header(name, value);
        }
        let mut response = self.agent.run(request.body(body.to_string()).unwrap()).unwrap();
        let media = response.body().mime_type().map(str::to_owned);
        let answer = Answer { status: response.status().as_u16(), text: response.body_mut().read_to_string().unwrap() };
        if let Some((_, operation)) = self.operations().into_iter().find(|(template, _)| fits(template, route)) {
            let content = &operation["responses"][answer.status.to_string()]["content"];
            match media {
                None => assert_eq!(content, &json!({}), "{route} gave {answer:?}"),
                Some(media) => assert!(content.get(&media).is_some(), "{route} gave {media}: {answer:?}"),
            }
            if let Some(described) = content.pointer("/application~1json/schema") {
                let checked = schema::check(&self.description, described, &serde_json::from_str(&answer.text).unwrap());
                assert_eq!(checked, Ok(()), "{route}");
            }
        }
        answer
    }

    /// Each described route, as in `GET /tasks/{id}`.
    pub fn operations(&self) -> Vec<(String, &Value)> {
        let mut operations = Vec::new();
        for (path, methods) in self.description["paths"].as_object().into_iter().flatten() {
            for (method, operation) in methods.as_object().unwrap() {
                operations
                    .push((format!("{} {}", method.to_uppercase(), path.trim_start_matches("/api/v1")), operation));
            }
        }
        operations
    }
}

pub fn fits(template: &str, route: &str) -> bool {
    let (wanted, found) = (template.split('/'), route.split('?').next().unwrap().split('/'));
    wanted.clone().count() == found.clone().count()
        && wanted.zip(found).all(|(wanted, found)| wanted == found || wanted.starts_with('{'))
}

impl Drop for Server {
    fn drop(&mut self) {
        self.child.kill().ok();
        self.child.wait().ok();
    }
}

//! Running one test of this program as a child process, and talking to it in lines of JSON.

use std::env;
use std::io::{BufRead, BufReader, Write, stdin, stdout};
use std::process::{self, ChildStdout, Command, Stdio};

use serde::Serialize;
use serde::de::DeserializeOwned;

const VARIABLE: &str = "TOKENWAY_TEST_CHILD";
/// Tells a message from what the test harness prints.
const MARK: &str = "message: ";

pub struct Child {
    process: process::Child,
    output: BufReader<ChildStdout>,
}

impl Child {
    /// Runs the test of this name, in which [`given`] then gives `job`.
    pub fn spawn(test: &str, job: &impl Serialize) -> Self {
        Self::spawn_with(Command::new(env::current_exe().unwrap()), test, job)
    }

    /// The same, with a command that leads to this program.
    pub fn spawn_with(mut command: Command, test: &str, job: &impl Serialize) -> Self {
        command.args(["--exact", test, "--nocapture"]).env(VARIABLE, serde_json::to_string(job).unwrap());
        let mut process = command.stdin(Stdio::piped()).stdout(Stdio::piped()).spawn().unwrap();
        Self { output: BufReader::new(process.stdout.take().unwrap()), process }
    }

    pub fn send(&mut self, message: &impl Serialize) {
        writeln!(self.process.stdin.as_mut().unwrap(), "{}", serde_json::to_string(message).unwrap()).unwrap();
    }

    /// Its next message, or `None` once it has ended.
    pub fn receive<T: DeserializeOwned>(&mut self) -> Option<T> {
        loop {
            let mut line = String::new();
            self.output.read_line(&mut line).unwrap();
            if let Some((_, message)) = line.strip_suffix('\n')?.split_once(MARK) {
                return Some(serde_json::from_str(message).unwrap());
            }
        }
    }

    /// Sends SIGKILL, and waits for the end.
    pub fn kill(&mut self) {
        self.process.kill().unwrap();
        let status = self.process.wait().unwrap();
        assert!(cfg!(not(unix)) || status.code().is_none(), "the child had already ended: {status}");
    }
}

impl Drop for Child {
    fn drop(&mut self) {
        let _ = self.process.kill();
        let _ = self.process.wait();
    }
}

/// This process's job, if it is a child.
pub fn given<T: DeserializeOwned>() -> Option<T> {
    env::var(VARIABLE).ok().map(|job| serde_json::from_str(&job).unwrap())
}

pub fn tell_parent(message: &impl Serialize) {
    stdout().write_all(format!("{MARK}{}\n", serde_json::to_string(message).unwrap()).as_bytes()).unwrap();
}

pub fn from_parent<T: DeserializeOwned>() -> impl Iterator<Item = T> {
    stdin().lines().map(|line| serde_json::from_str(&line.unwrap()).unwrap())
}

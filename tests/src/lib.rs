//! Internal to Tokenway: what the end-to-end tests share.

pub mod feed;
pub mod graphs;
pub mod relay;
pub mod stores;

use std::io::Write;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};
use std::{fs, thread};

use tempfile::TempDir;

/// A path in the repository.
pub fn repository(path: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).with_file_name(path)
}

/// The code that a command was refused with.
#[track_caller]
pub fn code<T: std::fmt::Debug>(result: tokenway::Result<T>) -> tokenway::ErrorCode {
    result.unwrap_err().code()
}

/// The id in a JSON view.
#[track_caller]
pub fn id(view: &serde_json::Value) -> String {
    view["id"].as_str().unwrap().to_owned()
}

/// An empty folder in which to run the program.
pub struct Sandbox {
    program: &'static str,
    folder: TempDir,
}

impl Sandbox {
    pub fn new(program: &'static str) -> Self {
        Self { program, folder: TempDir::new().unwrap() }
    }

    pub fn path(&self, name: &str) -> PathBuf {
        self.folder.path().join(name)
    }

    pub fn with(self, name: &str, content: &str) -> Self {
        fs::create_dir_all(self.path(name).parent().unwrap()).unwrap();
        fs::write(self.path(name), content).unwrap();
        self
    }

    pub fn command(&self, arguments: &[&str]) -> Command {
        let mut command = Command::new(self.program);
        command.args(arguments).current_dir(self.folder.path()).env_remove("CLICOLOR_FORCE");
        command.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::piped());
        command
    }

    pub fn run(&self, arguments: &[&str]) -> Ran {
        self.pipe("", arguments)
    }

    pub fn pipe(&self, input: impl Into<Vec<u8>>, arguments: &[&str]) -> Ran {
        let mut child = self.command(arguments).spawn().unwrap();
        let (mut stdin, input) = (child.stdin.take().unwrap(), input.into());
        // The program may end before it has read everything.
        thread::spawn(move || stdin.write_all(&input));
        let output = child.wait_with_output().unwrap();
        let text = |bytes| String::from_utf8(bytes).unwrap();
        Ran { code: output.status.code(), stdout: text(output.stdout), stderr: text(output.stderr) }
    }
}

/// What one run of the program gave.
pub struct Ran {
    pub code: Option<i32>,
    pub stdout: String,
    pub stderr: String,
}

impl Ran {
    fn all(&self) -> String {
        format!("{}{}", self.stdout, self.stderr)
    }

    #[track_caller]
    pub fn exits(&self, code: i32) -> &Self {
        assert_eq!(self.code, Some(code), "{}", self.all());
        self
    }

    /// The output holds these texts, in this order.
    #[track_caller]
    pub fn shows(&self, texts: &[&str]) -> &Self {
        let all = self.all();
        let mut rest = all.as_str();
        for text in texts {
            let Some((_, after)) = rest.split_once(text) else { panic!("{text:?} is not in its place in:\n{all}") };
            rest = after;
        }
        self
    }

    #[track_caller]
    pub fn never_shows(&self, texts: &[&str]) -> &Self {
        let all = self.all();
        for text in texts {
            assert!(!all.contains(text), "{text:?} is in:\n{all}");
        }
        self
    }

    #[track_caller]
    pub fn json(&self) -> serde_json::Value {
        match serde_json::from_str(&self.stdout) {
            Ok(value) => value,
            Err(error) => panic!("{error} in:\n{}", self.all()),
        }
    }
}

//! Headless Chromium, driven through chromedriver on loopback.

use std::io::{BufRead, BufReader, Write};
use std::path::{Path, PathBuf};
use std::process::{Child, Command, Stdio};
use std::time::{Duration, Instant};
use std::{env, io, thread};

use serde_json::{Value, json};
use tempfile::TempDir;

use crate::visitor::agent;

const FLAGS: &str = "--headless --disable-gpu --disable-quic --no-first-run --disable-background-networking \
                     --disable-component-update --disable-sync";

pub struct Browser {
    driver: Child,
    session: String,
    agent: ureq::Agent,
    _profile: TempDir,
}

fn on_path(program: &str) -> Option<PathBuf> {
    env::split_paths(&env::var_os("PATH")?).map(|folder| folder.join(program)).find(|path| path.is_file())
}

impl Browser {
    /// `None`, with a visible note, if there is no browser and this is not CI.
    pub fn open() -> Option<Self> {
        let Some((chromium, chromedriver)) = on_path("chromium").zip(on_path("chromedriver")) else {
            assert!(env::var_os("CI").is_none(), "CI needs chromium and chromedriver on PATH");
            // Unlike `eprintln!`, this is not captured.
            io::stderr().write_all(b"SKIPPED: the browser test needs chromium and chromedriver on PATH\n").unwrap();
            return None;
        };
        let profile = TempDir::new().unwrap();
        let mut flags: Vec<String> = FLAGS.split_whitespace().map(str::to_owned).collect();
        flags.push(format!("--user-data-dir={}", profile.path().display()));
        if rustix::process::geteuid().is_root() {
            flags.push("--no-sandbox".to_owned());
        }
        let driver = Command::new(chromedriver).arg("--port=0").stdout(Stdio::piped()).stderr(Stdio::null()).spawn();
        let mut browser = Self { driver: driver.unwrap(), session: String::new(), agent: agent(), _profile: profile };
        let port = BufReader::new(browser.driver.stdout.as_mut().unwrap())
            .lines()
            .find_map(|line| Some(line.ok()?.split_once("successfully on port ")?.1.trim_end_matches('.').to_owned()));
        browser.session = format!("http://127.0.0.1:{}/session", port.expect("chromedriver did not start"));
        let options = json!({ "goog:chromeOptions": { "binary": chromium, "args": flags } });
        let session = browser.call("", json!({ "capabilities": { "alwaysMatch": options } }));
        browser.session += &format!("/{}", session["sessionId"].as_str().unwrap());
        Some(browser)
    }

    fn attempt(&self, path: &str, body: Value) -> Result<Value, Value> {
        let request = self.agent.post(format!("{}{path}", self.session)).content_type("application/json");
        let mut response = request.send(body.to_string()).unwrap();
        let mut answer: Value = serde_json::from_str(&response.body_mut().read_to_string().unwrap()).unwrap();
        if response.status().is_success() { Ok(answer["value"].take()) } else { Err(answer["value"]["message"].take()) }
    }

    #[track_caller]
    fn call(&self, path: &str, body: Value) -> Value {
        self.attempt(path, body).unwrap()
    }

    pub fn go(&self, url: &str) {
        self.call("/url", json!({ "url": url }));
    }

    #[track_caller]
    pub fn evaluate(&self, expression: &str) -> Value {
        self.call("/execute/sync", json!({ "script": format!("return {expression}"), "args": [] }))
    }

    /// A property, or any expression that begins with one, of each matching element.
    #[track_caller]
    pub fn each(&self, selector: &str, property: &str) -> Vec<String> {
        let all = format!("[...document.querySelectorAll({})].map(found => found.{property})", json!(selector));
        serde_json::from_value(self.evaluate(&all)).unwrap()
    }

    pub fn text(&self) -> String {
        self.each("body", "innerText").concat()
    }

    #[track_caller]
    pub fn wait_until(&self, condition: &str) {
        let (script, began) = (json!({ "script": format!("return {condition}"), "args": [] }), Instant::now());
        // A script fails if the page is replaced under it.
        while self.attempt("/execute/sync", script.clone()) != Ok(json!(true)) {
            assert!(began.elapsed() < Duration::from_secs(30), "never true: {condition}\n{}", self.text());
            thread::sleep(Duration::from_millis(20));
        }
    }

    #[track_caller]
    fn act(&self, selector: &str, action: &str, body: Value) {
        let Ok(Value::Object(found)) = self.attempt("/element", json!({ "using": "css selector", "value": selector }))
        else {
            panic!("no {selector} in:\n{}", self.each("body", "innerHTML").concat());
        };
        let element = found.values().next().and_then(Value::as_str).unwrap();
        self.call(&format!("/element/{element}/{action}"), body);
    }

    #[track_caller]
    pub fn click(&self, selector: &str) {
        self.act(selector, "click", json!({}));
    }

    /// Clicks, and waits for the next page.
    #[track_caller]
    pub fn follow(&self, selector: &str) {
        self.evaluate("window.left = true");
        self.click(selector);
        self.wait_until("!window.left && document.readyState == 'complete'");
    }

    #[track_caller]
    pub fn type_into(&self, selector: &str, keys: &str) {
        self.act(selector, "value", json!({ "text": keys }));
    }

    /// Replaces what an input holds, key by key.
    #[track_caller]
    pub fn fill(&self, name: &str, text: &str) {
        // Control and A select what is there.
        self.type_into(&format!("input[name='{name}']"), &format!("\u{e009}a\u{e000}{text}"));
    }

    /// Presses a table's button for a new row. Rows are named from 0 in the order in which they appear: `lines[1].day`.
    #[track_caller]
    pub fn add_row(&self, table: &str) {
        self.click(&format!(".add-row[value='{table}']"));
    }

    /// Chooses a file for a field, such as `lines[0].receipt`, and does not wait for its upload.
    #[track_caller]
    pub fn choose_file(&self, field: &str, path: &Path) {
        self.type_into(&format!("[data-field='{field}'] input[type=file]"), path.to_str().unwrap());
    }

    /// Chooses a file, and waits until it is uploaded.
    #[track_caller]
    pub fn attach(&self, field: &str, path: &Path) {
        self.choose_file(field, path);
        self.wait_until(&format!("!!document.querySelector(\"[data-field='{field}'] .file-link\")"));
    }

    /// The status and the length in bytes that whoever is signed in gets for an address, such as a file's.
    #[track_caller]
    pub fn fetch(&self, address: &str) -> (u16, usize) {
        let fetch =
            format!("fetch({}).then(async it => [it.status, (await it.arrayBuffer()).byteLength])", json!(address));
        serde_json::from_value(self.evaluate(&fetch)).unwrap()
    }

    pub fn devtools(&self, command: &str, parameters: Value) -> Value {
        self.call("/goog/cdp/execute", json!({ "cmd": command, "params": parameters }))
    }

    pub fn cookies(&self) -> Value {
        self.devtools("Network.getCookies", json!({}))["cookies"].take()
    }

    /// Replaces all cookies.
    pub fn set_cookies(&self, cookies: &Value) {
        self.devtools("Network.clearBrowserCookies", json!({}));
        self.devtools("Network.setCookies", json!({ "cookies": cookies }));
    }
}

impl Drop for Browser {
    fn drop(&mut self) {
        let _ = self.agent.delete(&self.session).call();
        let _ = self.driver.kill();
        let _ = self.driver.wait();
    }
}

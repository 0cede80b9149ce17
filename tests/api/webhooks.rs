//! `serve --webhook`, against a receiver on loopback.

use std::collections::HashMap;
use std::io::{BufRead, BufReader, Read, Write};
use std::net::TcpListener;
use std::process::{Child, Command, Stdio};
use std::sync::mpsc::{Receiver, channel};
use std::time::Duration;

use base64::Engine as _;
use base64::engine::general_purpose::STANDARD;
use ring::hmac;
use rustix::process::{Pid, Signal, kill_process};
use serde_json::Value;
use tokenway::{Engine, EventQuery, Start};
use tokenway_tests::Sandbox;

pub const PROGRAM: &str = env!("CARGO_BIN_EXE_tokenway-under-test");
const KEY: &[u8] = b"twenty-four bytes or even more!!";
const PROCESS: &str = "
process: claim
variables: { word: null }
nodes:
  start: { type: start, form: { fields: { word: { type: text } } }, next: broken }
  broken: { type: script_task, script: 'throw word;', next: done }
  done: { type: end }
";

struct Post {
    line: String,
    headers: HashMap<String, String>,
    body: String,
}

/// Answers with these statuses, and then with 200.
fn receiver(statuses: Vec<u16>) -> (String, Receiver<Post>) {
    let listener = TcpListener::bind("127.0.0.1:0").unwrap();
    let (address, (sender, posts)) = (listener.local_addr().unwrap().to_string(), channel());
    std::thread::spawn(move || {
        for status in statuses.into_iter().chain(std::iter::repeat(200)) {
            let mut stream = BufReader::new(listener.accept().unwrap().0);
            let mut lines = stream.by_ref().lines().map_while(Result::ok).take_while(|line| !line.is_empty());
            let line = lines.next().unwrap_or_default();
            let headers: HashMap<_, _> = lines
                .filter_map(|line| line.split_once(": ").map(|(name, value)| (name.to_lowercase(), value.to_owned())))
                .collect();
            let mut body = vec![0; headers.get("content-length").map_or(0, |length| length.parse().unwrap())];
            if stream.read_exact(&mut body).is_err() || line.is_empty() {
                continue;
            }
            let answer = format!("HTTP/1.1 {status} X\r\nLocation: /moved\r\nContent-Length: 0\r\nConnection: close");
            stream.get_mut().write_all(format!("{answer}\r\n\r\n").as_bytes()).ok();
            if sender.send(Post { line, headers, body: String::from_utf8(body).unwrap() }).is_err() {
                break;
            }
        }
    });
    (address, posts)
}

pub struct Serving(Child);

impl Serving {
    fn start(sandbox: &Sandbox, url: &str) -> Self {
        let mut command = sandbox.command(&["--db", "hooks.db", "serve", "--listen", "127.0.0.1:0", "--webhook", url]);
        command.env("TOKENWAY_WEBHOOK_SECRET", format!("whsec_{}", STANDARD.encode(KEY))).stderr(Stdio::piped());
        Self::spawn(&mut command)
    }

    pub fn spawn(command: &mut Command) -> Self {
        let mut serving = Self(command.spawn().unwrap());
        let mut line = String::new();
        BufReader::new(serving.0.stdout.as_mut().unwrap()).read_line(&mut line).unwrap();
        // Only a server that answers is ready to stop gracefully.
        let url = line.trim().strip_prefix("Listening on ").unwrap();
        ureq::Agent::from(ureq::Agent::config_builder().proxy(None).build())
            .get(format!("{url}/healthz"))
            .call()
            .unwrap();
        serving
    }

    /// Gives its log.
    pub fn stop(mut self) -> String {
        kill_process(Pid::from_child(&self.0), Signal::TERM).unwrap();
        std::io::read_to_string(self.0.stderr.take().unwrap()).unwrap()
    }
}

impl Drop for Serving {
    fn drop(&mut self) {
        self.0.kill().ok();
        self.0.wait().ok();
    }
}

#[test]
fn events_come_signed_and_in_order_through_failures_and_a_restart() {
    let sandbox = Sandbox::new(PROGRAM);
    let engine = Engine::sqlite(sandbox.path("hooks.db")).unwrap();
    engine.load_str(PROCESS).unwrap();
    let start = || engine.start(Start::new("claim").set("word", "swordfish")).unwrap().id;
    let next = |posts: &Receiver<Post>| posts.recv_timeout(Duration::from_secs(60)).unwrap();
    let earlier = start();

    let (address, posts) = receiver([307].into_iter().chain([500; 100]).collect());
    let server = Serving::start(&sandbox, &format!("http://anna:p%40ss@{address}/hook?token=hush"));
    start();
    let refused = [next(&posts), next(&posts), next(&posts)];
    let log = server.stop();
    assert!(log.contains("307") && !["p%40ss", "hush", "whsec_"].iter().any(|word| log.contains(word)), "{log}");
    for post in &refused {
        assert_eq!(post.line, "POST /hook?token=hush HTTP/1.1");
        assert_eq!(post.headers["authorization"], format!("Basic {}", STANDARD.encode("anna:p@ss")));
        assert_eq!(post.headers["webhook-id"], refused[0].headers["webhook-id"]);
    }

    start();
    let (address, posts) = receiver(Vec::new());
    let _servers = [(); 2].map(|()| Serving::start(&sandbox, &format!("http://{address}")));
    start();
    let mut events = engine.events(EventQuery::new()).unwrap();
    events.retain(|event| event.root != earlier);
    assert!(serde_json::to_string(&events).unwrap().contains("swordfish"));
    assert_eq!(refused[0].headers["webhook-id"], format!("msg_{}_1", events[0].root));
    for event in events {
        let Post { headers, body, .. } = next(&posts);
        assert_eq!(headers["webhook-id"], format!("msg_{}_{}", event.root, event.sequence));
        let signed = format!("{}.{}.{body}", headers["webhook-id"], headers["webhook-timestamp"]);
        let signature = STANDARD.decode(headers["webhook-signature"].strip_prefix("v1,").unwrap()).unwrap();
        hmac::verify(&hmac::Key::new(hmac::HMAC_SHA256, KEY), signed.as_bytes(), &signature).unwrap();
        assert!(!body.contains("swordfish"), "{body}");
        let body: Value = serde_json::from_str(&body).unwrap();
        assert_eq!(body["type"], event.event.to_string());
        assert_eq!(body["data"]["process"], "claim");
    }
}

#[test]
fn a_bad_url_or_secret_is_refused_at_the_start_and_not_repeated() {
    let sandbox = Sandbox::new(PROGRAM);
    let address = receiver(Vec::new()).0;
    let (url, secret) = (format!("http://{address}/hush"), format!("whsec_{}", STANDARD.encode(KEY)));
    for (url, secret, words) in [
        (url.as_str(), None, "needs a secret in TOKENWAY_WEBHOOK_SECRET"),
        (&url, Some("whsec_hush"), "must be `whsec_`"),
        (&url, Some("whsec_hush!"), "must be `whsec_`"),
        (&url, secret.strip_prefix("whsec_"), "must be `whsec_`"),
        (&format!("ftp://anna:hush@{address}"), Some(&secret), "http or https URL"),
        (&format!("http://{address}x/hush"), Some(&secret), "http or https URL"),
        ("hush", Some(&secret), "http or https URL"),
    ] {
        let mut command = sandbox.command(&["serve", "--listen", "127.0.0.1:0", "--webhook", url]);
        command.env_remove("TOKENWAY_WEBHOOK_SECRET").envs(secret.map(|secret| ("TOKENWAY_WEBHOOK_SECRET", secret)));
        let output = command.stderr(Stdio::piped()).output().unwrap();
        let error = String::from_utf8(output.stderr).unwrap();
        assert!(!output.status.success() && error.contains(words) && !error.contains("hush"), "{url}: {error}");
    }
}

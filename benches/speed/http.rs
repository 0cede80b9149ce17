//! Approvals through the HTTP API on SQLite, with 64 connections on loopback. The clients share the server's machine.

use std::io::{BufRead, BufReader, Read, Write};
use std::net::{TcpListener, TcpStream};
use std::time::{Duration, Instant};

use serde_json::Value as Json;
use tokenway::{AccountKind, Engine, NewAccount};
use tokenway_server::Settings;

use crate::work::{folder, loaded};

const CONNECTIONS: usize = 64;
const LENGTH: Duration = Duration::from_secs(5);

struct Client<'a> {
    stream: BufReader<TcpStream>,
    key: &'a str,
    latencies: Vec<Duration>,
}

impl Client<'_> {
    fn call(&mut self, method: &str, path: &str, body: &str) -> Json {
        let (began, key, length) = (Instant::now(), self.key, body.len());
        let request = format!(
            "{method} /api/v1/{path} HTTP/1.1\r\nHost: localhost\r\nAuthorization: Bearer {key}\r\nContent-Length: {length}\r\n\r\n{body}"
        );
        self.stream.get_mut().write_all(request.as_bytes()).unwrap();
        let head: Vec<String> =
            (&mut self.stream).lines().map(Result::unwrap).take_while(|line| !line.is_empty()).collect();
        assert!(head[0].contains(" 20"), "{head:?}");
        let mut answer =
            vec![0; head.iter().find_map(|line| line.strip_prefix("content-length: ")?.parse().ok()).unwrap()];
        self.stream.read_exact(&mut answer).unwrap();
        self.latencies.push(began.elapsed());
        serde_json::from_slice(&answer).unwrap()
    }

    fn approval(&mut self) {
        let mut instance = self.call("POST", "instances", r#"{"process": "approval", "values": {"amount": 700}}"#);
        let list = format!("tasks?instance={}", instance["id"].as_str().unwrap());
        for body in [r#"{"values": {"approved": true}}"#, "{}"] {
            for task in self.call("GET", &list, "")["items"].as_array().unwrap() {
                instance = self.call("POST", &format!("tasks/{}/complete", task["id"].as_str().unwrap()), body);
            }
        }
        assert!(instance["status"] == "completed" && instance["variables"]["approved"] == true);
    }
}

pub fn throughput() {
    let folder = folder();
    let engine = loaded(Engine::sqlite(folder.path().join("http.db")).unwrap());
    engine.add_account(NewAccount::new("bench").kind(AccountKind::Admin)).unwrap();
    let key = engine.issue_key("bench").unwrap().key.unwrap();
    let listener = TcpListener::bind("127.0.0.1:0").unwrap();
    let address = listener.local_addr().unwrap();
    std::thread::spawn(move || {
        tokenway_server::serve(engine, listener, Settings { demo: false, secure_cookies: false })
    });

    let began = Instant::now();
    let work = || {
        let mut client =
            Client { stream: BufReader::new(TcpStream::connect(address).unwrap()), key: &key, latencies: Vec::new() };
        while began.elapsed() < LENGTH {
            client.approval();
        }
        client.latencies
    };
    let mut latencies: Vec<Duration> = std::thread::scope(|scope| {
        let clients: Vec<_> = (0..CONNECTIONS).map(|_| scope.spawn(work)).collect();
        clients.into_iter().flat_map(|client| client.join().unwrap()).collect()
    });
    let rate = latencies.len() as f64 / began.elapsed().as_secs_f64();
    latencies.sort();
    let [median, tail] = [50, 99].map(|percent| latencies[latencies.len() * percent / 100]);
    println!("HTTP, {CONNECTIONS} connections: {rate:.0} requests/s; median {median:.1?}, 99th percentile {tail:.1?}");
}

//! An instance's page, with 10,000 and 100,000 events in its history, on SQLite.

use std::io::{Read, Write};
use std::net::{SocketAddr, TcpListener, TcpStream};

use tokenway::{AccountKind, Complete, Engine, HistoryQuery, InstanceId, NewAccount, Start, TaskQuery};
use tokenway_server::Settings;

use crate::heap;
use crate::work::{folder, median, seconds};

/// Each task that is completed adds 100 rounds to the history.
const ROUNDS: &str = "
process: rounds
variables: { count: 0 }
nodes:
  start: { type: start, next: ask }
  ask: { type: user_task, next: add }
  add: { type: script_task, script: count += 1, next: more }
  more: { type: exclusive_gateway, next: [{ to: add, when: count % 100 != 0 }, { to: done, when: count < 0 }, ask] }
  done: { type: end }
";

fn with_events(engine: &Engine, events: u64) -> InstanceId {
    let id = engine.start(Start::new("rounds")).unwrap().id;
    while engine.history(HistoryQuery::new(id).after(events).limit(1)).unwrap().is_empty() {
        let task = engine.tasks(TaskQuery::new().instance(id)).unwrap()[0].id;
        engine.complete(Complete::new(task)).unwrap();
    }
    id
}

/// Reads the answer as far as `expected`.
fn get(address: SocketAddr, session: &str, path: &str, expected: &str) {
    let mut stream = TcpStream::connect(address).unwrap();
    let cookie = format!("Cookie: tokenway_session={session}");
    stream.write_all(format!("GET {path} HTTP/1.1\r\nHost: localhost\r\n{cookie}\r\n\r\n").as_bytes()).unwrap();
    let (mut answer, mut buffer) = (String::new(), [0; 1 << 16]);
    while !answer.contains(expected) {
        let length = stream.read(&mut buffer).unwrap();
        answer += &String::from_utf8_lossy(&buffer[..length]);
        assert!(length > 0 && answer.starts_with("HTTP/1.1 200"), "{answer}");
    }
}

pub fn of_a_long_history() {
    let folder = folder();
    let engine = Engine::sqlite(folder.path().join("page.db")).unwrap();
    engine.load_str(ROUNDS).unwrap();
    engine.add_account(NewAccount::new("bench").kind(AccountKind::Admin)).unwrap();
    let session = engine.open_session("bench").unwrap();
    let instances = [10_000, 100_000].map(|events| with_events(&engine, events));
    let listener = TcpListener::bind("127.0.0.1:0").unwrap();
    let address = listener.local_addr().unwrap();
    std::thread::spawn(move || {
        tokenway_server::serve(engine, listener, Settings { demo: false, secure_cookies: false })
    });

    let cases =
        [("page", "", "Earlier"), ("earlier page", "?before=5000", "Earlier"), ("stream", "/events", "changed")];
    for (name, suffix, expected) in cases {
        let [(small, small_heap), (large, large_heap)] = instances.map(|id| {
            let fetch = || get(address, &session, &format!("/instances/{id}{suffix}"), expected);
            (median((0..21).map(|_| seconds(fetch))) * 1000.0, heap::peak(fetch) / 1024)
        });
        println!(
            "an instance's {name}, 10,000 and 100,000 events: {small:.2} and {large:.2} ms ({:.1} times); \
            {small_heap} and {large_heap} KiB of heap",
            large / small
        );
    }
}

//! One caller cannot use up the server's limits, and a refusal reaches its client.

use std::io::{BufRead, BufReader, ErrorKind, Read, Write};
use std::net::TcpStream;
use std::thread;
use std::time::{Duration, Instant};

use rustix::process::{Pid, Resource, Rlimit, Signal, getrlimit, kill_process, setrlimit};
use serde_json::json;

use crate::server::{Server, text};

/// Tells an answer from none.
const DEADLINE: Duration = Duration::from_secs(60);
const MIB: usize = 1 << 20;
const LONG_POLL: &str = r#"{"job": "none", "wait": "60s"}"#;

/// It has room for 200 connections, 100 of them held open.
fn small_server() -> Server {
    Server::start_after("ulimit -n 424")
}

fn connect(server: &Server) -> TcpStream {
    let maximum = getrlimit(Resource::Nofile).maximum;
    setrlimit(Resource::Nofile, Rlimit { current: Some(maximum.unwrap_or(8192).min(8192)), maximum }).unwrap();
    let stream = TcpStream::connect(server.address.trim_start_matches("http://")).unwrap();
    stream.set_read_timeout(Some(DEADLINE)).unwrap();
    stream.set_write_timeout(Some(DEADLINE)).unwrap();
    stream
}

/// Sends a request's head. `headers` are lines, without the last one's end.
fn begin(server: &Server, route: &str, key: &str, headers: &str) -> TcpStream {
    let mut stream = connect(server);
    let head = format!("{route} HTTP/1.1\r\nHost: localhost\r\nAuthorization: Bearer {key}\r\n{headers}\r\n\r\n");
    stream.write_all(head.as_bytes()).unwrap();
    stream
}

/// Sends all of the body before it reads, as many clients do.
fn send(server: &Server, route: &str, key: &str, body: &str) -> TcpStream {
    let mut stream = begin(server, route, key, &format!("Content-Length: {}", body.len()));
    stream.write_all(body.as_bytes()).unwrap();
    stream
}

fn send_chunked(server: &Server, route: &str, key: &str, body: &str) -> TcpStream {
    let mut stream = begin(server, route, key, "Transfer-Encoding: chunked");
    stream.write_all(format!("{:x}\r\n{body}\r\n0\r\n\r\n", body.len()).as_bytes()).unwrap();
    stream
}

fn status(stream: &TcpStream) -> u16 {
    let mut line = String::new();
    BufReader::new(stream).read_line(&mut line).unwrap();
    line.split(' ').nth(1).expect("there is an answer").parse().unwrap()
}

fn has_answer(stream: &TcpStream) -> bool {
    stream.set_nonblocking(true).unwrap();
    let has_answer = stream.peek(&mut [0]).is_ok();
    stream.set_nonblocking(false).unwrap();
    has_answer
}

#[track_caller]
fn wait_until(mut is_so: impl FnMut() -> bool) {
    let began = Instant::now();
    while !is_so() {
        assert!(began.elapsed() < DEADLINE);
        thread::sleep(Duration::from_millis(20));
    }
}

/// Waits until this many have been answered, all with 429.
#[track_caller]
fn wait_for_refusals(streams: &[TcpStream], count: usize) {
    wait_until(|| streams.iter().filter(|stream| has_answer(stream)).count() >= count);
    for stream in streams.iter().filter(|stream| has_answer(stream)) {
        assert_eq!(status(stream), 429);
    }
}

/// Nothing can be written until this is dropped.
fn lock_database(server: &Server) -> rusqlite::Connection {
    let database = rusqlite::Connection::open(server.sandbox.path("tokenway.db")).unwrap();
    database.execute_batch("BEGIN IMMEDIATE").unwrap();
    database
}

#[test]
fn one_accounts_event_streams_leave_room_for_others() {
    let server = small_server();
    let engine = tokenway::Engine::sqlite(server.sandbox.path("tokenway.db")).unwrap();
    let [greedy, anna] = ["greedy", "anna"].map(|name| {
        server.account(name, "user");
        format!("Cookie: tokenway_session={}", engine.open_session(name).unwrap())
    });
    let mut streams: Vec<_> = (0..120).map(|_| begin(&server, "GET /events", "", &greedy)).collect();
    streams.retain(|stream| status(stream) == 200);
    assert_eq!(streams.len(), 50);
    assert_eq!(status(&begin(&server, "GET /events", "", &anna)), 200);
    drop(streams);
    wait_until(|| status(&begin(&server, "GET /events", "", &greedy)) == 200);
}

#[test]
fn one_accounts_long_polls_leave_room_for_others() {
    let server = small_server();
    let [greedy, other] = ["greedy", "other"].map(|name| server.account(name, "worker"));
    let polls: Vec<_> = (0..120).map(|_| send(&server, "POST /api/v1/jobs/take", &greedy, LONG_POLL)).collect();
    wait_for_refusals(&polls, 70);
    server.send(&other, "POST /jobs/take", json!({"job": "none", "wait": "50ms"})).is(200);
    server.send(&greedy, "POST /jobs/take", json!({"job": "none"})).is(200);
}

#[test]
fn uploads_take_no_room_before_their_sender_is_known_and_their_bytes_arrive() {
    let server = Server::start();
    let anna = server.account("anna", "user");
    let declared = format!("Content-Length: {}", 17 * MIB);
    let stall = |key| -> Vec<_> { (0..16).map(|_| begin(&server, "POST /api/v1/processes", key, &declared)).collect() };
    let (strangers, _annas) = (stall("wrong"), stall(&anna));
    for stream in &strangers {
        assert_eq!(status(stream), 401);
    }
    let body = json!({"process": "order"}).to_string() + &" ".repeat(4 * MIB);
    server.send(&anna, "POST /instances", body).is(201);
}

#[test]
fn one_accounts_unfinished_uploads_leave_room_for_others() {
    let server = Server::start();
    let (anna, most) = (server.account("anna", "user"), vec![b' '; 16 * MIB]);
    let mut uploads = Vec::new();
    for _ in 0..17 {
        uploads.push(begin(&server, "POST /api/v1/processes", &anna, &format!("Content-Length: {}", 17 * MIB)));
        uploads.last().unwrap().write_all(&most).unwrap();
    }
    wait_for_refusals(&uploads, 9);
    server.manage("POST /tick", " ".repeat(5 * MIB)).is(200);
}

#[test]
fn a_chunked_body_counts_as_what_it_is() {
    let server = Server::start();
    let body = r#"{"job": "none", "wait": "1s"}"#;
    let polls: Vec<_> = (0..60).map(|_| send_chunked(&server, "POST /api/v1/jobs/take", &server.admin, body)).collect();
    for poll in &polls {
        assert_eq!(status(poll), 200);
    }
}

#[test]
fn connections_that_send_too_little_give_way_to_new_ones() {
    let server = small_server();
    let poll = send(&server, "POST /api/v1/jobs/take", &server.admin, r#"{"job": "charge", "wait": "60s"}"#);
    server.manage("GET /me", "").is(200);
    let sign_in = "POST /sign-in HTTP/1.1\r\nHost: localhost\r\nContent-Length: 100\r\n\r\nname=";
    let mut stalled = Vec::new();
    for beginning in ["GET / HTTP/1.1\r\nHost: loc", "", sign_in] {
        for _ in 0..250 {
            stalled.push(connect(&server));
            stalled.last().unwrap().write_all(beginning.as_bytes()).unwrap();
        }
        assert_eq!(status(&send(&server, "GET /api/v1/me", &server.admin, "")), 200);
    }
    assert_eq!(status(&send(&server, "POST /api/v1/instances", &server.admin, r#"{"process": "order"}"#)), 201);
    assert_eq!(status(&poll), 200);
}

#[test]
fn a_client_that_never_reads_is_disconnected() {
    let server = Server::start();
    let mut stream = connect(&server);
    let requests = "GET /api/v1/openapi.json HTTP/1.1\r\nHost: localhost\r\n\r\n".repeat(1000);
    let error = loop {
        if let Err(error) = stream.write_all(requests.as_bytes()) {
            break error;
        }
    };
    assert!(matches!(error.kind(), ErrorKind::ConnectionReset | ErrorKind::BrokenPipe), "{error}");
}

#[test]
fn a_refusal_reaches_a_client_that_is_still_sending() {
    let server = Server::start();
    let cases = [
        ("POST /api/v1/tick", &*server.admin, 24 * MIB, "413"),
        ("POST /api/v1/processes", "wrong", 16 * MIB, "401"),
        ("POST /api/v1/nowhere", "", 5 * MIB, "404"),
        ("POST /admin/deploy", "", 16 * MIB, "303"),
        ("POST /sign-in", "", 16 * MIB, "413"),
    ];
    for (route, key, size, expected) in cases {
        for send in [send, send_chunked] {
            let mut answer = String::new();
            send(&server, route, key, &" ".repeat(size)).read_to_string(&mut answer).unwrap();
            assert!(answer.starts_with(&format!("HTTP/1.1 {expected}")), "{route}: {answer}");
            assert!(answer.contains("connection: close"), "{route}: {answer}");
        }
    }
}

#[test]
fn one_accounts_blocked_calls_leave_threads_and_room_for_others() {
    let server = Server::start_after(if cfg!(target_os = "linux") { "ulimit -v 2000000" } else { "true" });
    let (anna, order) = (server.account("anna", "user"), text(&server.order()["id"]));
    let start = || send(&server, "POST /api/v1/instances", &anna, r#"{"process": "order"}"#);
    let lock = lock_database(&server);
    let mut blocked: Vec<_> = (0..200).map(|_| start()).collect();
    server.send(&anna, "GET /tasks", "").is(200);
    assert!(!blocked.iter().any(has_answer));

    blocked.extend((0..400).map(|_| start()));
    wait_until(|| blocked.iter().filter(|stream| has_answer(stream)).count() >= 600 - 512);
    server.manage(&format!("GET /instances/{order}"), "").is(200);
    drop(lock);
    assert_eq!(blocked.iter().filter(|stream| status(stream) == 201).count(), 512);
}

#[test]
fn while_nothing_can_be_written_it_says_so_and_can_be_stopped() {
    let mut server = Server::start();
    let health = |server: &Server| status(&send(server, "GET /healthz", "", ""));
    wait_until(|| health(&server) == 200);
    let lock = lock_database(&server);
    assert_eq!(health(&server), 503);
    drop(lock);
    wait_until(|| health(&server) == 200);

    let nap = "{process: nap, nodes: {start: {type: start, next: wait}, wait: {type: catch, after: 1s, next: done}, done: {type: end}}}";
    server.manage("POST /processes", nap).is(200);
    server.manage("POST /instances", json!({"process": "nap"})).is(201);
    let _lock = lock_database(&server);
    // By then the timer thread is waiting for the lock.
    thread::sleep(Duration::from_secs(2));
    kill_process(Pid::from_child(&server.child), Signal::TERM).unwrap();
    let began = Instant::now();
    wait_until(|| server.child.try_wait().unwrap().is_some());
    assert!(server.child.wait().unwrap().success() && began.elapsed() < Duration::from_secs(35));
}

#[test]
fn a_file_over_the_limit_is_refused_as_soon_as_that_is_known() {
    let server = Server::start();
    let (route, key) = ("POST /api/v1/files?name=scan.pdf", &server.admin);
    assert_eq!(status(&begin(&server, route, key, &format!("Content-Length: {}", 25 * MIB + 1))), 413);
    assert_eq!(status(&send_chunked(&server, route, key, &"x".repeat(25 * MIB + 1))), 413);
    assert_eq!(status(&send(&server, route, key, &"x".repeat(25 * MIB))), 201);
}

//! Long polling for jobs. The pauses only make it likely that the worker is waiting; no result depends on them.

use std::thread;
use std::time::{Duration, Instant};

use serde_json::json;

use crate::server::{Answer, Server, text};

fn take_during(server: &Server, worker: &str, meanwhile: impl FnOnce()) -> Answer {
    thread::scope(|scope| {
        let waiting = scope.spawn(|| server.send(worker, "POST /jobs/take", json!({"type": "charge", "wait": "60s"})));
        thread::sleep(Duration::from_millis(300));
        meanwhile();
        waiting.join().unwrap()
    })
}

#[test]
fn a_waiting_worker_gets_a_job_made_later() {
    let server = Server::start();
    let worker = server.account("robot", "worker");
    let nothing = server.send(&worker, "POST /jobs/take", json!({"type": "charge", "wait": "50ms"})).is(200);
    assert_eq!(nothing, json!({"items": [], "next": null}));
    let jobs = take_during(&server, &worker, || drop(server.order())).is(200);
    let finish = format!("POST /jobs/{}/finish", text(&jobs["items"][0]["lease"]));
    assert_eq!(server.send(&worker, &finish, "").is(200)["variables"], json!({}));
    server.send(&worker, &finish, "").refuses(409, "conflict", "");
}

#[test]
fn a_waiting_worker_gets_a_job_whose_lease_ends_while_nothing_is_written() {
    let server = Server::start();
    server.order();
    let first = server.manage("POST /jobs/take", json!({"type": "charge", "lease": "1s"})).is(200);
    let began = Instant::now();
    let second = take_during(&server, &server.admin, || ()).is(200);
    assert_eq!(text(&second["items"][0]["id"]), text(&first["items"][0]["id"]));
    assert!(began.elapsed() < Duration::from_secs(50), "it was found only when the wait was over");
}

#[test]
fn a_worker_removed_while_it_waits_gets_nothing() {
    let server = Server::start();
    let worker = server.account("robot", "worker");
    take_during(&server, &worker, || drop(server.manage("DELETE /users/robot", "").is(204))).is(401);
}

#[test]
fn a_repeated_take_gives_the_same_lease_to_the_same_worker_only() {
    let server = Server::start();
    let [first, second] = ["robot", "droid"].map(|name| server.account(name, "worker"));
    server.order();
    let take = |key| server.send_with(key, "POST /jobs/take", json!({"type": "charge"}), &[("Idempotency-Key", "1")]);
    let lease = text(&take(&first).is(200)["items"][0]["lease"]);
    assert_eq!(take(&first).is(200)["items"][0]["lease"], lease);
    assert_eq!(take(&second).is(200)["items"], json!([]));
}

//! Reading the feed. The pause only makes it likely that the reader is waiting; no result depends on it.

use std::thread;
use std::time::Duration;

use serde_json::json;

use crate::server::{Answer, Server, text};

fn read_during(server: &Server, key: &str, query: &str, meanwhile: impl FnOnce()) -> Answer {
    thread::scope(|scope| {
        let waiting = scope.spawn(|| server.send(key, &format!("GET /events?wait=60s{query}"), ""));
        thread::sleep(Duration::from_millis(300));
        meanwhile();
        waiting.join().unwrap()
    })
}

#[test]
fn a_reader_pages_through_the_feed_and_waits_for_more() {
    let server = Server::start();
    assert_eq!(server.manage("GET /events?wait=50ms", "").is(200), json!({"items": [], "next": null}));
    let order = server.order();
    let first = server.manage("GET /events?limit=1", "").is(200);
    assert_eq!((&first["items"][0]["process"], &first["items"][0]["instance"]), (&json!("order"), &order["id"]));
    assert_eq!(first["next"], first["items"][0]["cursor"]);
    let rest = server.manage(&format!("GET /events?after={}", text(&first["next"])), "").is(200);
    assert_eq!(rest["items"][0]["sequence"], 2);

    let after = format!("&after={}", text(&rest["next"]));
    let more = read_during(&server, &server.admin, &after, || drop(server.order())).is(200);
    assert_eq!(more["items"][0]["event"], "instance_started");

    server.manage("GET /events?after=7", "").refuses(422, "invalid_input", "cursor");
    server.manage("GET /events?wait=61s", "").refuses(422, "invalid_input", "60 seconds");
    server.manage("GET /events?limit=1001", "").refuses(422, "invalid_input", "1000");
}

#[test]
fn an_admin_removed_while_waiting_gets_nothing() {
    let server = Server::start();
    let reader = server.account("auditor", "admin");
    read_during(&server, &reader, "", || drop(server.manage("DELETE /users/auditor", "").is(204))).is(401);
}

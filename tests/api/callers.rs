//! Every route as each kind of caller.

use serde_json::json;

use crate::server::{ORDER, Server, fits, text};

const AWAY: &str = r#"{"user": "anna", "from": "2001-03-02", "to": "2001-03-13", "deputy": "vera"}"#;

/// Each route and its body, with the status for a stranger, a participant, a worker and an admin.
#[rustfmt::skip]
const MATRIX: &[(&str, &str, [u16; 4])] = &[
    ("POST /processes?strict=false", ORDER, [403, 403, 403, 200]),
    ("GET /processes", "", [200, 200, 403, 200]),
    ("GET /processes/order", "", [200, 200, 403, 200]),
    ("POST /processes/order/preview", "", [200, 200, 403, 200]),
    ("GET /processes/order/diagram.svg", "", [200, 200, 403, 200]),
    ("GET /processes/order/graph", "", [200, 200, 403, 200]),
    ("GET /processes/order/stats?since=2001-01-01", "", [403, 403, 403, 200]),
    ("GET /decisions", "", [403, 403, 403, 200]),
    ("GET /decisions/$decision?version=1", "", [403, 403, 403, 200]),
    ("POST /decisions/$decision/decide", r#"{"values": {"n": 1}}"#, [200, 200, 403, 200]),
    ("POST /instances", r#"{"process": "order"}"#, [201, 201, 403, 201]),
    ("GET /instances", "", [200, 200, 403, 200]),
    ("GET /instances/$instance", "", [404, 200, 403, 200]),
    ("GET /instances/$instance/tokens", "", [404, 200, 403, 200]),
    ("GET /instances/$instance/history", "", [404, 200, 403, 200]),
    ("GET /instances/$instance/diagram.svg", "", [404, 200, 403, 200]),
    ("POST /instances/$instance/cancel", "", [403, 403, 403, 200]),
    ("POST /instances/$instance/set", r#"{"values": {"amount": 1}}"#, [403, 403, 403, 200]),
    ("POST /processes/order/migrate", "", [403, 403, 403, 200]),
    ("POST /instances/$instance/move", r#"{"to": ["start"], "dry_run": true}"#, [403, 403, 403, 200]),
    ("GET /instances/$instance/actions", "", [404, 200, 403, 200]),
    ("POST /instances/$nudged/actions/nudge", "", [404, 200, 403, 403]),
    ("POST /instances/$nudged/actions/nudge/preview", "", [404, 200, 403, 403]),
    ("GET /incidents", "", [403, 403, 403, 200]),
    ("POST /incidents/$incident/retry", "", [403, 403, 403, 200]),
    ("POST /incidents/retry", r#"{"process": "order", "reason": "mended"}"#, [403, 403, 403, 200]),
    ("POST /purge", r#"{"before": "2001-01-01T00:00:00Z"}"#, [403, 403, 403, 200]),
    ("GET /events", "", [403, 403, 403, 200]),
    ("POST /tick", "", [403, 403, 403, 200]),
    ("GET /tasks", "", [200, 200, 403, 200]),
    ("GET /tasks/$task", "", [403, 200, 403, 200]),
    ("POST /tasks/$task/complete", r#"{"values": {"note": "fine"}}"#, [403, 200, 403, 403]),
    ("POST /tasks/$task/preview", "", [403, 200, 403, 403]),
    ("POST /tasks/$task/claim", "", [403, 200, 403, 403]),
    ("POST /tasks/$task/release", "", [403, 200, 403, 200]),
    ("POST /tasks/$task/assign", r#"{"user": "anna"}"#, [403, 403, 403, 200]),
    ("POST /tasks/$task/delegate", r#"{"user": "vera"}"#, [403, 200, 403, 200]),
    ("POST /reassign", r#"{"from": "vera", "to": "anna"}"#, [403, 403, 403, 200]),
    ("POST /absences", AWAY, [403, 201, 403, 201]),
    ("GET /absences", "", [200, 200, 403, 200]),
    ("DELETE /absences/$absence", "", [403, 204, 403, 204]),
    ("POST /files?name=a.txt", "text", [201, 201, 201, 201]),
    ("GET /files/$file", "", [404, 404, 404, 200]),
    ("POST /messages", r#"{"name": "paid", "key": "7", "ttl": "1m"}"#, [403, 403, 200, 200]),
    ("POST /signals", r#"{"name": "closing"}"#, [403, 403, 200, 200]),
    ("POST /jobs/take", r#"{"job": "charge"}"#, [403, 403, 200, 200]),
    ("POST /jobs/$lease/extend", r#"{"lease": "10m"}"#, [403, 403, 200, 200]),
    ("POST /jobs/$lease/finish", "", [403, 403, 200, 200]),
    ("POST /jobs/$lease/fail", r#"{"message": "down"}"#, [403, 403, 200, 200]),
    ("GET /me", "", [200, 200, 200, 200]),
    ("GET /directory", "", [403, 403, 403, 200]),
    ("PUT /directory", r#"{"groups": {"clerks": ["anna"]}}"#, [403, 403, 403, 200]),
    ("GET /groups/clerks/members", "", [200, 200, 403, 200]),
    ("PUT /groups/clerks/members/vera", "", [403, 403, 403, 204]),
    ("DELETE /groups/clerks/members/vera", "", [403, 403, 403, 204]),
    ("POST /users", r#"{"name": "vera"}"#, [403, 403, 403, 201]),
    ("GET /users", "", [403, 403, 403, 200]),
    ("PUT /users/anna/password", r#"{"password": "a long enough phrase"}"#, [403, 403, 403, 204]),
    ("POST /users/anna/keys", "", [403, 403, 403, 201]),
    ("GET /users/anna/keys", "", [403, 403, 403, 200]),
    ("DELETE /users/anna/keys/$key", "", [403, 403, 403, 204]),
    ("DELETE /users/vera", "", [403, 403, 403, 204]),
];

const NUDGED: &str = "
process: nudged
roles: { clerk: { group: clerks } }
nodes:
  start: { type: start, next: nudge }
  nudge: { type: catch, action: Nudge, role: clerk, next: done }
  done: { type: end }
";

/// Fills in the route with new things, so that no call depends on the one before.
fn prepare(server: &Server, route: &str) -> String {
    let Some((_, rest)) = route.split_once('$') else { return route.to_owned() };
    let (name, order) = (rest.split(['/', '?']).next().unwrap(), server.order());
    let id = match name {
        "instance" => text(&order["id"]),
        "nudged" => {
            server.manage("POST /processes", NUDGED).is(200);
            text(&server.manage("POST /instances", json!({"process": "nudged"})).is(201)["id"])
        }
        "decision" => {
            let loaded = server.manage("POST /processes", "decision: twice\ninputs: [n]\nexpression: n * 2").is(200);
            text(&loaded["decisions"][0]["decision"])
        }
        "incident" => text(&order["incidents"][0]["id"]),
        "key" => text(&server.manage("POST /users/anna/keys", "").is(201)["id"]),
        "absence" => text(&server.manage("POST /absences", AWAY).is(201)["id"]),
        "file" => text(&server.manage("POST /files?name=a.txt", "text").is(201)["id"]),
        "lease" => {
            let jobs = server.manage("POST /jobs/take", json!({"job": "charge", "instance": order["id"]})).is(200);
            text(&jobs["items"][0]["lease"])
        }
        _ => {
            let tasks = server.manage(&format!("GET /tasks?instance={}", text(&order["id"])), "").is(200);
            let task = text(&tasks["items"][0]["id"]);
            server.manage(&format!("POST /tasks/{task}/assign"), json!({"user": "anna"})).is(200);
            task
        }
    };
    route.replace(&format!("${name}"), &id)
}

#[test]
fn every_route_as_each_caller() {
    let server = Server::start();
    assert_eq!(server.operations().len(), MATRIX.len());
    for (template, _) in server.operations() {
        assert!(MATRIX.iter().any(|(route, ..)| fits(&template, route)), "{template} is not in the matrix");
    }
    let callers = [
        ("stranger", server.account("gleb", "user")),
        ("participant", server.account("anna", "user")),
        ("worker", server.account("robot", "worker")),
        ("admin", server.admin.clone()),
    ];
    let revoked = server.manage("POST /users/root/keys", "").is(201);
    server.send(&text(&revoked["key"]), "GET /me", "").is(200);
    server.manage(&format!("DELETE /users/root/keys/{}", text(&revoked["id"])), "").is(204);
    let mut wrong = Vec::new();
    for (route, body, statuses) in MATRIX {
        let mut prepared = prepare(&server, route);
        for key in ["", &format!("{}0", server.admin), &text(&revoked["key"])] {
            // The key is checked first, so a bad body makes no difference.
            for body in [*body, "{"] {
                server.send(key, &prepared, body).refuses(401, "unauthenticated", "key");
            }
        }
        for ((caller, key), status) in callers.iter().zip(statuses) {
            let answer = server.send(key, &prepared, body);
            if answer.status != *status {
                wrong.push(format!("{route} as {caller}: not {status} but {answer:?}"));
            }
            if answer.status < 300 && !route.starts_with("GET") {
                prepared = prepare(&server, route);
            }
        }
    }
    assert!(wrong.is_empty(), "{}", wrong.join("\n"));
}

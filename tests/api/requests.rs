//! What all routes share: refusals, limits, numbers, paging and idempotency.

use serde_json::{Value, json};

use crate::server::{Server, text};

#[test]
fn bad_requests_are_refused_with_their_cause() {
    let server = Server::start();
    let set = format!("POST /instances/{}/set", text(&server.order()["id"]));
    let nested = |depth| format!(r#"{{"values": {{"note": {}{}}}}}"#, "[".repeat(depth), "]".repeat(depth));
    for (route, body, words) in [
        ("POST /instances", "{", "line 1"),
        ("POST /instances", "", "missing field `process`"),
        ("POST /instances", r#"["order"]"#, "JSON object"),
        ("POST /instances", r#"{"process": 1}"#, "process: invalid type"),
        ("POST /instances", r#"{"process": "order", "valeus": {}}"#, "unknown field `valeus`"),
        ("POST /instances", r#"{"process": "order"} {}"#, "trailing"),
        (&set, r#"{"values": {"note": 1, "note": 2}}"#, "twice"),
        (&set, r#"{"values": []}"#, "expected an object"),
        (&set, &nested(100_000), "nested deeper"),
        ("POST /jobs/take", r#"{"job": "charge", "wait": "61s"}"#, "60 seconds"),
        ("POST /jobs/take", r#"{"job": "charge", "lease": "soon"}"#, "not a period"),
        ("GET /tasks?limit=0", "", "1 to 1000"),
        ("GET /tasks?limit=1001", "", "1 to 1000"),
        ("GET /tasks?after=7", "", "after"),
        ("GET /tasks?colour=red", "", "colour"),
        ("GET /instances?status=asleep", "", "running"),
    ] {
        server.manage(route, body).refuses(422, "invalid_input", words);
    }
    for route in
        ["GET /tasks/7", "GET /processes/%FF", "GET /nothing", "GET /", "GET /processes/order/diagram.svg?subprocess=x"]
    {
        server.manage(route, "").refuses(404, "not_found", "");
    }
    server.manage("DELETE /tasks", "").refuses(405, "invalid_input", "DELETE");
    server.manage("POST /openapi.json", "").refuses(405, "invalid_input", "POST");
    assert_eq!(server.manage("POST /processes", "process: [").is(422)["error"]["diagnostics"][0]["severity"], "error");
}

#[test]
fn a_body_has_a_limit() {
    const LIMIT: usize = 5 << 20;
    let server = Server::start();
    server.manage("POST /tick", " ".repeat(LIMIT)).is(200);
    let expect = [("Expect", "100-continue")];
    server.send_with(&server.admin, "POST /tick", " ".repeat(LIMIT + 1), &expect).refuses(413, "limit", "");
}

#[test]
fn a_key_alone_does_not_change_its_accounts_password() {
    let server = Server::start();
    let (anna, route) = (server.account("anna", "user"), "PUT /users/anna/password");
    let change = |current: &str| server.send(&anna, route, json!({"password": "second", "current": current}));
    change("").refuses(403, "forbidden", "current password is wrong");
    server.manage(route, json!({"password": "first"})).is(204);
    server.send(&anna, route, json!({"password": "second"})).refuses(403, "forbidden", "current");
    change("first").is(204);
    change("first").refuses(403, "forbidden", "current password is wrong");
    change("second").is(204);
    let others = json!({"password": "mine", "current": "second"});
    server.send(&server.account("gleb", "user"), route, others).refuses(403, "forbidden", "another's");
}

#[test]
fn strict_deployment_refuses_an_unsound_process() {
    let server = Server::start();
    let stuck = "{process: stuck, variables: {left: true}, nodes: {a: {type: start, next: b}, \
        b: {type: exclusive_gateway, next: [{to: c, when: left}, {to: d}]}, c: {type: user_task, next: e}, \
        d: {type: user_task, next: e}, e: {type: parallel_gateway, next: f}, f: {type: end}}}";
    server.manage("POST /processes?strict", stuck).refuses(422, "invalid_definition", "");
    assert_ne!(server.manage("POST /processes", stuck).is(200)["warnings"], json!([]));
}

#[test]
fn decimals_keep_every_digit() {
    let server = Server::start();
    let amount = r#""amount":1234567890.123456789012345678"#;
    let started = server.manage("POST /instances", format!(r#"{{"process": "order", "values": {{{amount}}}}}"#));
    assert!(started.text.contains(amount), "{started:?}");
}

#[test]
fn a_dry_run_refuses_but_changes_nothing() {
    let server = Server::start();
    let (anna, _) = (server.account("anna", "user"), server.order());
    let route =
        format!("POST /tasks/{}/complete", text(&server.send(&anna, "GET /tasks", "").is(200)["items"][0]["id"]));
    assert_eq!(server.send(&anna, &route, json!({"dry_run": true})).is(422)["error"]["fields"][0]["field"], "note");
    for (dry_run, status) in [(true, 200), (false, 200), (false, 409)] {
        server.send(&anna, &route, json!({"dry_run": dry_run, "values": {"note": "fine"}})).is(status);
    }
}

#[test]
fn pages_add_up_to_the_whole_list() {
    let server = Server::start();
    let order = text(&[(); 3].map(|()| server.order())[0]["id"]);
    server.account("anna", "user");
    let (tokens, history) = (format!("instances/{order}/tokens"), format!("instances/{order}/history"));
    for list in ["instances", "tasks", "incidents", "users", &tokens, &history] {
        let whole = server.manage(&format!("GET /{list}"), "").is(200);
        let (mut items, mut after) = (Vec::new(), Some(String::new()));
        while let Some(query) = after {
            let page = server.manage(&format!("GET /{list}?limit=1{query}"), "").is(200);
            assert_eq!(page["items"].as_array().unwrap().len(), 1, "{list}");
            items.push(page["items"][0].clone());
            after = page["next"].as_str().map(|next| format!("&after={next}"));
        }
        assert!(items.len() > 1, "{list}");
        assert_eq!(whole, json!({"items": items, "next": Value::Null}));
    }
}

#[test]
fn an_idempotency_key_gives_its_caller_the_first_answer_again() {
    let server = Server::start();
    let start = |key: &str, id: &str, amount: u32| {
        let body = json!({"process": "order", "values": {"amount": amount}});
        server.send_with(key, "POST /instances", body, &[("Idempotency-Key", id)])
    };
    let first = start(&server.admin, "cart", 1).is(201);
    assert_eq!(start(&server.admin, "cart", 1).is(201), first);
    start(&server.admin, "cart", 2).refuses(409, "conflict", "another command");
    start(&server.admin, &"x".repeat(256), 1).refuses(422, "invalid_input", "Idempotency-Key");
    for other in [server.account("anna", "user"), server.account("deputy", "admin")] {
        assert_ne!(start(&other, "cart", 1).is(201)["id"], first["id"]);
    }
    assert_eq!(server.manage("GET /instances", "").is(200)["items"].as_array().unwrap().len(), 3);
}

#[test]
fn a_body_takes_only_the_fields_of_its_route() {
    let server = Server::start();
    let (first, second) = (text(&server.order()["id"]), text(&server.order()["id"]));
    let task = text(&server.manage("GET /tasks", "").is(200)["items"][0]["id"]);
    for (route, body, words) in [
        (format!("POST /instances/{first}/set"), json!({"instance": second}), "`instance`, expected one of `values`"),
        (format!("POST /instances/{first}/cancel"), json!({"instance": second}), "`instance`, expected one of `force`"),
        (format!("POST /instances/{first}/set?values=1"), json!({}), "unknown field `values`"),
        (format!("GET /instances/{first}/history?instance={second}"), json!({}), "unknown field `instance`"),
        (format!("GET /instances/{first}"), json!({"limit": 1}), "unknown field `limit`"),
        (format!("POST /tasks/{task}/preview"), json!({"dry_run": true}), "unknown field `dry_run`"),
        ("POST /processes/order/preview".to_owned(), json!({"seed": 1}), "unknown field `seed`"),
        ("GET /instances?newest_first=true".to_owned(), json!({}), "unknown field `newest_first`"),
        ("POST /jobs/take".to_owned(), json!({"job": "charge", "max": 0}), "max: expected 1 to 1000"),
    ] {
        server.manage(&route, body).refuses(422, "invalid_input", words);
    }
    for (route, body) in [("POST /instances/7/set", "[]"), ("POST /instances/7/set?colour=red", "")] {
        server.manage(route, body).refuses(404, "not_found", "instance is malformed");
    }
}

#[test]
fn a_field_that_may_be_left_out_may_be_null() {
    let server = Server::start();
    server.manage("POST /instances", json!({"process": "order", "values": null, "key": null, "seed": null})).is(201);
    server.manage("POST /messages", json!({"name": "paid", "key": null, "ttl": null, "values": null})).is(200);
    let wanted = json!({"type": "charge", "lease": null, "max": null, "instance": null, "wait": null});
    assert_eq!(server.manage("POST /jobs/take", wanted).is(200)["items"][0]["node"], "charge");
    let account = server.manage("POST /users", json!({"name": "vera", "kind": null, "password": null})).is(201);
    assert_eq!(account["kind"], "user");
    let anna = server.account("anna", "user");
    let task = text(&server.send(&anna, "GET /tasks", "").is(200)["items"][0]["id"]);
    let completion = json!({"dry_run": null, "values": {"note": "fine"}});
    let completed = server.send(&anna, &format!("POST /tasks/{task}/complete"), completion).is(200);
    let path = format!("GET /instances/{}", text(&completed["id"]));
    assert_eq!(server.manage(&path, "").is(200)["variables"]["note"], "fine");
}

#[test]
fn a_forgotten_body_does_not_erase_the_directory() {
    let server = Server::start();
    for body in ["", " \n", "{}", r#"{"groups": null}"#] {
        server.manage("PUT /directory", body).refuses(422, "invalid_input", "would erase");
    }
    server.manage("PUT /directory", "null").refuses(422, "invalid_input", "JSON object");
    assert_eq!(server.manage("GET /directory", "").is(200)["groups"], json!({"clerks": ["anna"]}));
    server.manage("PUT /directory", json!({"groups": {}})).is(200);
    assert_eq!(server.manage("GET /directory", "").is(200)["groups"], json!({}));
}

#[test]
fn the_description_is_written_for_callers_over_http() {
    let server = Server::start();
    let whole = server.description.to_string();
    for rust in ["::", "[`", "```", "`None`"] {
        assert!(!whole.contains(rust), "the description has {rust}");
    }
    for (route, operation) in server.operations() {
        for parameter in operation["parameters"].as_array().unwrap() {
            assert_ne!(parameter["description"], "", "{route}: {parameter}");
        }
        let fields = operation.pointer("/requestBody/content/application~1json/schema/properties");
        for (name, field) in fields.and_then(Value::as_object).into_iter().flatten() {
            assert!(field["description"].is_string(), "{route}: {name}");
        }
    }
    // A client that is generated from it must take a kind of event that is added later.
    let schemas = &server.description["components"]["schemas"];
    assert_eq!(schemas["Status"]["enum"], json!(["running", "completed", "cancelled"]));
    assert_eq!((&schemas["EventKind"]["type"], schemas["EventKind"].get("enum")), (&json!("string"), None));
}

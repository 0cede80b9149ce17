//! A Blotto player cannot learn the other's move.

use serde_json::json;
use tokenway_tests::repository;

use crate::server::{Server, text};

/// Too long to turn up by chance in an id or a diagram.
const MOVE: [u64; 3] = [1_234_567_891, 2_345_678_912, 3_456_789_123];

#[test]
fn no_route_shows_a_move_before_both_are_in() {
    let server = Server::start();
    server.manage("POST /processes", std::fs::read_to_string(repository("processes/blotto.yaml")).unwrap()).is(200);
    server.manage("PUT /directory", json!({"groups": {"Группа МП-15-1": ["anna", "boris"]}})).is(200);
    let [host, anna, boris] = ["host", "anna", "boris"].map(|name| server.account(name, "user"));
    let setup = json!({"process": "blotto", "values": {"rounds": 1, "player1": "anna", "player2": "boris"}});
    let game = text(&server.send(&host, "POST /instances", setup).is(201)["id"]);
    let task_of = |key: &str| text(&server.send(key, "GET /tasks", "").is(200)["items"][0]["id"]);
    let complete = |key: &str, values| {
        let route = format!("POST /tasks/{}/complete", task_of(key));
        server.send_with(key, &route, json!({"values": values}), &[("Idempotency-Key", "move")]).is(200)
    };
    let soldiers: u64 = MOVE.iter().sum();
    complete(&host, json!({"soldiers": soldiers}));
    let ids = [game, task_of(&anna), task_of(&boris)];
    complete(&anna, json!({"field1": MOVE[0], "field2": MOVE[1], "field3": MOVE[2]}));

    let sees_move = |key: &str, methods: &[&str]| {
        let mut seen = String::new();
        for (template, _) in server.operations() {
            for id in ids.iter().filter(|_| methods.iter().any(|method| template.starts_with(method))) {
                let route = template.replace("{id}", id).replace("{lease}", id).replace("{process}", "blotto");
                let route = route.replace("{name}", "anna").replace("{group}", "players");
                seen += &server.send(key, &route, "").text;
                seen += &server.send_with(key, &route, "", &[("Idempotency-Key", "move")]).text;
                if route.ends_with(".svg") {
                    seen += &server.send(key, &format!("{route}?subprocess=play_round"), "").text;
                }
            }
        }
        MOVE.iter().any(|number| seen.contains(&number.to_string()))
    };
    assert!(!sees_move(&boris, &["GET", "POST", "PUT", "DELETE"]));
    assert!(!sees_move(&host, &["GET", "POST", "PUT", "DELETE"]));
    assert!(sees_move(&server.admin, &["GET"]));

    let reply = json!({"values": {"field1": 1, "field2": 1, "field3": soldiers - 2}});
    server.manage(&format!("POST /tasks/{}/assign", ids[2]), json!({"user": "boris"})).is(200);
    server.send(&boris, &format!("POST /tasks/{}/complete", ids[2]), reply).is(200);
    assert!(sees_move(&boris, &["GET"]));
}

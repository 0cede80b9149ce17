//! A process's graph as data, in the library and on the command line.

use serde_json::json;
use tokenway::*;
use tokenway_tests::{Sandbox, code, repository};

const CLAIM: &str = r#"
process: claim
name: Expense claim
variables: { amount: 0 }
roles:
  author: {}
  manager: { name: "Line\e[2J manager", group: managers, except: [author] }
nodes:
  start: { type: start, role: author, next: size }
  size:
    type: exclusive_gateway
    next: [{ to: review, when: amount > 100, name: large }, pay]
  review:
    type: subprocess
    nodes:
      begin: { type: start, next: sign }
      sign:
        type: user_task
        name: Sign for ${amount}
        role: manager
        boundary: { late: { after: 1d, next: signed } }
        next: signed
      signed: { type: end }
    next: pay
  pay: { type: call, process: payment, next: done }
  done: { type: terminate }
"#;

fn claim() -> Engine {
    let engine = Engine::in_memory();
    engine.load_str(CLAIM).unwrap();
    engine
}

#[test]
fn nodes_say_what_holds_them_and_who_does_them() {
    let graph = claim().graph("claim").unwrap();
    assert_eq!((&*graph.process, graph.version, &*graph.name), ("claim", 1, "Expense claim"));
    let nodes: Vec<_> = graph.nodes.iter().map(|node| (&*node.id, node.kind, node.parent.as_deref())).collect();
    let expected = [
        ("start", NodeKind::Start, None),
        ("size", NodeKind::ExclusiveGateway, None),
        ("review", NodeKind::Subprocess, None),
        ("begin", NodeKind::Start, Some("review")),
        ("sign", NodeKind::UserTask, Some("review")),
        ("late", NodeKind::Boundary, Some("review")),
        ("signed", NodeKind::End, Some("review")),
        ("pay", NodeKind::Call, None),
        ("done", NodeKind::Terminate, None),
    ];
    assert_eq!(nodes, expected);
    assert_eq!(
        json!(graph.nodes[4]),
        json!({
            "id": "sign", "kind": "user_task", "name": "Sign for …", "role": "manager",
            "parent": "review", "attached_to": null, "calls": null,
        })
    );
    assert_eq!(graph.nodes[5].attached_to.as_deref(), Some("sign"));
    assert_eq!(graph.nodes[7].calls.as_deref(), Some("payment"));
}

#[test]
fn flows_and_roles_are_as_written() {
    let graph = claim().graph("claim").unwrap();
    assert_eq!(graph.flows.len(), 8);
    let choices: Vec<_> = graph.flows.iter().filter(|flow| flow.from == "size").collect();
    let expected = json!([
        {"id": "size->review", "from": "size", "to": "review", "name": "large", "condition": "amount > 100", "default": false},
        {"id": "size->pay", "from": "size", "to": "pay", "name": null, "condition": null, "default": true},
    ]);
    assert_eq!(json!(choices), expected);
    let expected = json!([
        {"id": "author", "name": "author", "group": null, "except": []},
        {"id": "manager", "name": "Line\u{1b}[2J manager", "group": "managers", "except": ["author"]},
    ]);
    assert_eq!(json!(graph.roles), expected);
}

#[test]
fn it_is_of_the_latest_version_and_for_any_user() {
    let engine = claim();
    engine.load_str(&CLAIM.replace("amount > 100", "amount > 500")).unwrap();
    let graph = engine.as_user("gleb").graph("claim").unwrap();
    assert_eq!(graph.version, 2);
    assert!(graph.flows.iter().all(|flow| flow.condition.is_none()), "conditions are not for users");
    assert!(engine.graph("claim").unwrap().flows.iter().any(|flow| flow.condition.as_deref() == Some("amount > 500")));
    assert_eq!(code(engine.as_user("").graph("claim")), ErrorCode::Forbidden);
    assert_eq!(code(engine.graph("nothing")), ErrorCode::NotFound);
}

#[test]
fn each_kind_is_the_type_in_the_file() {
    let engine = Engine::in_memory();
    for process in ["onboarding", "purchase", "greed"] {
        let path = repository(&format!("processes/{process}.yaml"));
        engine.load(&path).unwrap();
        let text = std::fs::read_to_string(path).unwrap();
        for node in engine.graph(process).unwrap().nodes {
            let written = regex::Regex::new(&format!(r"\b{}:[\s{{]+type: {}\b", node.id, node.kind)).unwrap();
            assert_eq!(written.is_match(&text), node.kind != NodeKind::Boundary, "{node:?}");
        }
    }
}

#[test]
fn the_command_shows_it_as_tables_or_as_json() {
    let sandbox = Sandbox::new(env!("CARGO_BIN_EXE_tokenway-under-test")).with("claim.yaml", CLAIM);
    sandbox.run(&["deploy", "claim.yaml"]).exits(0);
    assert_eq!(sandbox.run(&["graph", "claim", "--json"]).exits(0).json(), json!(claim().graph("claim").unwrap()));
    let shown =
        ["Expense claim, version 1", "ATTACHED TO", "late", "boundary", "amount > 100", "(default)", "managers"];
    sandbox.run(&["graph", "claim"]).exits(0).shows(&shown).never_shows(&["\u{1b}"]);
    assert_eq!(sandbox.run(&["graph", "nothing", "--json"]).exits(1).json()["error"]["code"], "not_found");
}

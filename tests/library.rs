//! The library's promises that scenarios cannot state: views, permissions, versions, paging and limits.

#[path = "library/asynchronous.rs"]
mod asynchronous;
#[path = "library/corrections.rs"]
mod corrections;
#[path = "library/decisions.rs"]
mod decisions;
#[path = "library/files.rs"]
mod files;
#[path = "library/finding.rs"]
mod finding;
#[path = "library/functions.rs"]
mod functions;
#[path = "library/graph.rs"]
mod graph;
#[path = "library/leavers.rs"]
mod leavers;
#[path = "library/office_events.rs"]
mod office_events;
#[path = "library/people.rs"]
mod people;
#[path = "library/refresh.rs"]
mod refresh;
#[path = "library/repair.rs"]
mod repair;
#[path = "library/scenario_checks.rs"]
mod scenario_checks;
#[path = "library/shown.rs"]
mod shown;
#[path = "library/sizes.rs"]
mod sizes;
#[path = "library/stand_ins.rs"]
mod stand_ins;
#[path = "library/text_forms.rs"]
mod text_forms;
#[path = "library/token_log.rs"]
mod token_log;
#[path = "library/typed_values.rs"]
mod typed_values;

use tokenway::*;
use tokenway_tests::code;

const REVIEW: &str = r#"
process: review
roles:
  author: {}
  reviewer: { group: reviewers, except: [author] }
summary: { text: "By ${author}", table: { rows: "[1, 2]", columns: { Double: row * 2, Place: row_index } } }
nodes:
  start: { type: start, role: author, form: { fields: { salary: { type: integer } } }, next: check }
  check:
    type: user_task
    name: Check ${salary}
    role: reviewer
    form:
      fields:
        from: { type: integer, max: "${salary}" }
        to: { type: integer, min: "${from}", required: false }
        why: { type: text, when: from == 0, default: none }
    next: divide
  divide: { type: script_task, script: salary /= from, next: done }
  done: { type: end }
"#;

fn review() -> (Engine, Instance, Task) {
    let engine = Engine::builder().directory(Roster::new().group("reviewers", ["anna", "boris", "vera"])).in_memory();
    engine.load_str(REVIEW).unwrap();
    let instance = engine.as_user("anna").start(Start::new("review").set("salary", 4711)).unwrap();
    let task = engine.tasks(TaskQuery::new()).unwrap().remove(0);
    (engine, instance, task)
}

#[test]
fn a_participant_sees_no_values() {
    let (engine, instance, task) = review();
    let anna = engine.as_user("anna");
    assert_eq!(anna.tokens(instance.id).unwrap()[0].name, "Check …");
    let stopped = engine.as_user("boris").complete(Complete::new(task.id).set("from", 0)).unwrap();
    assert_eq!((stopped.incidents.len(), &*stopped.summary.text), (1, "By anna"));
    assert_eq!(stopped.summary.rows, [["2", "0"], ["4", "1"]]);

    let seen = |engine: &Engine| {
        let views = (engine.instance(instance.id), engine.tokens(instance.id), engine.history(instance.id));
        format!("{:?}", (views.0.unwrap(), views.1.unwrap(), views.2.unwrap()))
    };
    for private in ["Integer(4711)", "zero"] {
        assert!(seen(&engine).contains(private) && !seen(&anna).contains(private), "{private}");
    }
}

#[test]
fn whatever_is_not_allowed_is_denied() {
    let (engine, instance, task) = review();
    let (boris, zoe) = (engine.as_user("boris"), engine.as_user("zoe"));
    assert_eq!(code(zoe.instance(instance.id)), ErrorCode::NotFound);
    assert_eq!(code(zoe.tokens(instance.id)), ErrorCode::NotFound);
    assert_eq!(code(zoe.history(instance.id)), ErrorCode::NotFound);
    assert_eq!(zoe.tasks(TaskQuery::new().instance(instance.id)).unwrap(), []);
    assert_eq!(zoe.instances(InstanceQuery::new()).unwrap(), []);
    let denied = [
        code(zoe.task(task.id)),
        code(zoe.preview_task(Complete::new(task.id))),
        code(zoe.as_user("boris").claim(task.id)),
        code(engine.as_user("").tasks(TaskQuery::new())),
        code(boris.load_str(REVIEW)),
        code(boris.cancel(instance.id)),
        code(boris.assign(task.id, "vera")),
        code(boris.set(SetVariables::new(instance.id))),
        code(boris.set_directory(&Roster::new())),
        code(boris.start(Start::new("review").set("salary", 1).seed(1))),
        code(engine.claim(task.id)),
        code(engine.complete(Complete::new(task.id).set("from", 1))),
    ];
    assert_eq!(denied, [ErrorCode::Forbidden; 12]);

    // Vera may see it only while she may do its task.
    assert!(engine.as_user("vera").instance(instance.id).is_ok());
    boris.complete(Complete::new(task.id).set("from", 1)).unwrap();
    assert_eq!(code(engine.as_user("vera").instance(instance.id)), ErrorCode::NotFound);
    assert_eq!(boris.instance(instance.id).unwrap().status, Status::Completed);
}

#[test]
fn a_form_follows_the_values_given_so_far() {
    let (engine, _, task) = review();
    assert_eq!((task.form.fields[0].max.clone(), task.form.fields[1].min.clone()), (Some(4711.into()), None));
    let preview = |from: i64| {
        engine.as_user("boris").preview_task(Complete::new(task.id).set("from", from).set("to", 3)).unwrap()
    };
    assert!(preview(0).form.fields[2].applies && !preview(1).form.fields[2].applies);
    assert_eq!(preview(3).problems, []);
    assert_eq!((&*preview(4).problems[0].field, &*preview(4).problems[0].code), ("to", "min"));
}

#[test]
fn an_instance_and_its_calls_stay_on_the_versions_of_its_start() {
    let child = |node: &str| {
        format!(
            "process: child\nnodes:\n  s: {{type: start, next: {node}}}\n  {node}: {{type: user_task, next: e}}\n  e: {{type: end}}"
        )
    };
    let engine = Engine::in_memory();
    engine.load_str(&child("old")).unwrap();
    engine.load_str("process: parent\nnodes:\n  s: {type: start, next: w}\n  w: {type: user_task, next: c}\n  c: {type: call, process: child, next: e}\n  e: {type: end}").unwrap();
    let first = engine.start(Start::new("parent")).unwrap().id;
    assert_eq!(engine.load_str(&child("old")).unwrap().processes[0].version, 1);
    assert_eq!(engine.load_str(&child("new")).unwrap().processes[0].version, 2);
    let second = engine.start(Start::new("parent")).unwrap().id;
    for (parent, node) in [(first, "old"), (second, "new")] {
        let task = engine.tasks(TaskQuery::new().instance(parent)).unwrap()[0].id;
        engine.complete(Complete::new(task)).unwrap();
        let token = engine.tokens(parent).unwrap().remove(0);
        assert_eq!((&*token.node, &*token.path[0].node), (node, "c"));
        assert_eq!(engine.instance(token.instance).unwrap().parent, Some(parent));
        assert!(engine.history(token.instance).unwrap().iter().all(|event| event.instance == token.instance));
    }
}

#[test]
fn a_file_brings_the_files_that_it_calls() {
    let folder = tempfile::tempdir().unwrap();
    let calling = |key: &str, callee: &str| {
        let text = format!(
            "process: {key}\nnodes:\n  s: {{type: start, next: c}}\n  c: {{type: call, process: {callee}, next: e}}\n  e: {{type: end}}"
        );
        std::fs::write(folder.path().join(format!("{key}.yaml")), text).unwrap();
    };
    calling("a", "b");
    calling("b", "missing");
    let loaded = Engine::in_memory().load(folder.path().join("a.yaml")).unwrap();
    assert_eq!(loaded.processes.iter().map(|found| &*found.process).collect::<Vec<_>>(), ["a", "b"]);
    assert_eq!((&*loaded.warnings[0].code, loaded.warnings[0].line), ("unknown_process", 4));
}

#[test]
fn running_on_and_multiplying_tokens_meet_their_limits() {
    let mut limits = Limits::default();
    (limits.run_steps, limits.tokens, limits.value_bytes) = (1000, 50, 10_000);
    let engine = Engine::builder().limits(limits).in_memory();
    engine
        .load_str(
            "
process: spin
variables: { i: 0, n: 0, stop: 1500 }
nodes:
  s: { type: start, next: many }
  many: { type: task, each: { in: 0..n }, next: count }
  count: { type: script_task, script: i += 1, next: more }
  more: { type: exclusive_gateway, next: [{ to: count, when: i < stop }, e] }
  e: { type: end }",
        )
        .unwrap();
    let mut instance = engine.start(Start::new("spin").set("n", 51)).unwrap();
    assert_eq!((&*instance.incidents[0].node, instance.incidents[0].kind), ("many", IncidentKind::Limit));
    let mut retries = 0;
    while let Some(incident) = instance.incidents.first() {
        instance = engine.retry(Retry::new(incident.id).set("n", 50)).unwrap();
        retries += 1;
    }
    assert_eq!((instance.status, &instance.variables["i"], retries), (Status::Completed, &1500.into(), 4));
    assert_eq!(code(engine.start(Start::new("spin").set("n", "x".repeat(10_001)))), ErrorCode::Limit);
}

#[test]
fn repeating_a_take_gives_the_same_jobs_and_no_more() {
    let engine = Engine::in_memory();
    engine.load_str("{process: p, nodes: {s: {type: start, next: j}, j: {type: service_task, job: pay, next: e}, e: {type: end}}}").unwrap();
    let take = |max| engine.with_request_id("r").take_jobs(TakeJobs::new("pay").max(max));
    engine.start(Start::new("p")).unwrap();
    let first = take(5).unwrap();
    engine.start(Start::new("p")).unwrap();
    assert_eq!((first.len(), take(5).unwrap()), (1, first));
    assert_eq!(code(take(1)), ErrorCode::Conflict);
}

#[test]
fn endless_chains_of_messages_and_timers_end_in_incidents() {
    let loops = [
        "a: {type: throw, message: m, next: b}, b: {type: catch, message: m, next: a}",
        "a: {type: catch, at: 2020-01-01, next: a}",
        "a: {type: end, message: m}, again: {type: start, message: m, next: a}",
        "a: {type: throw, message: m, next: b}, b: {type: end, message: m}, again: {type: start, message: m, next: a}",
    ];
    for nodes in loops {
        let engine = Engine::builder().clock(|| "2026-01-05".parse().unwrap()).in_memory();
        engine.load_str(&format!("{{process: p, nodes: {{s: {{type: start, next: a}}, {nodes}}}}}")).unwrap();
        engine.start(Start::new("p")).unwrap();
        assert_eq!(engine.tick().unwrap().next_due, None, "{nodes}");
        assert_eq!(engine.incidents(IncidentQuery::new().limit(1)).unwrap()[0].kind, IncidentKind::Limit, "{nodes}");
    }
}

#[test]
fn a_directory_that_panics_denies_and_leaves_no_command_half_done() {
    struct Down;
    impl Directory for Down {
        fn groups(&self, _: &str) -> Vec<String> {
            panic!("the directory is down")
        }
        fn members(&self, _: &str) -> Vec<String> {
            Vec::new()
        }
    }
    let engine = Engine::builder().directory(std::sync::Arc::new(Down)).in_memory();
    let nodes = "{ s: { type: start, next: t }, t: { type: user_task, role: clerk, next: e }, e: { type: end } }";
    engine.load_str(&format!("{{ process: p, roles: {{ clerk: {{ group: clerks }} }}, nodes: {nodes} }}")).unwrap();
    engine.start(Start::new("p").set("clerk", "anna")).unwrap();
    let task = engine.tasks(TaskQuery::new()).unwrap().remove(0);
    assert_eq!((task.assignee, task.group.as_deref()), (None, Some("clerks")));
    assert_eq!(code(engine.as_user("anna").claim(task.id)), ErrorCode::Forbidden);
}

#[test]
fn an_error_keeps_its_source_out_of_its_json() {
    let error = "17".parse::<tokenway::TaskId>().unwrap_err().clone();
    assert!(std::error::Error::source(&error).unwrap().is::<uuid::Error>());
    let expected = serde_json::json!({ "code": "invalid_input", "message": "expected a UUID, found \"17\"" });
    assert_eq!(serde_json::to_value(&error).unwrap(), expected);
}

#[test]
fn requests_are_read_from_json_and_written_back_with_every_digit() {
    fn again<T: serde::Serialize + serde::de::DeserializeOwned>(json: &str) -> String {
        serde_json::to_string(&serde_json::from_str::<T>(json).unwrap()).unwrap()
    }
    let start = r#"{"process":"order","values":{"amount":1234567890.123456789012345678},"key":"7","seed":null}"#;
    assert_eq!(again::<Start>(start), start);
    let take = r#"{"job":"charge","lease":"300s","max":1,"instance":null,"wait":"0s"}"#;
    assert_eq!(again::<tokenway::TakeJobs>(r#"{"type": "charge"}"#), take);
    for (ttl, written) in [("1h 30m", "5400s"), ("1500ms", "1.500000s"), ("1.500000s", "1.500000s")] {
        let message = again::<tokenway::Message>(&format!(r#"{{"name": "paid", "ttl": "{ttl}"}}"#));
        assert_eq!(message, format!(r#"{{"name":"paid","key":"","ttl":"{written}","values":{{}}}}"#));
    }
    let endless = serde_json::to_string(&tokenway::Message::new("paid").ttl(std::time::Duration::MAX)).unwrap();
    assert!(serde_json::from_str::<tokenway::Message>(&endless).is_ok(), "{endless}");
    let misspelt = serde_json::from_str::<Start>(r#"{"process": "order", "valeus": {}}"#);
    assert!(misspelt.unwrap_err().to_string().contains("unknown field `valeus`"));
}

#[test]
fn a_diagram_lists_its_nodes_and_a_refusal_says_that_it_needs_a_user() {
    let engine = Engine::in_memory();
    engine.load_str("{process: child, nodes: {a: {type: start, next: b}, b: {type: end}}}").unwrap();
    let parent = "
process: parent
roles: { clerk: { group: clerks } }
nodes:
  start: { type: start, next: inside }
  inside:
    type: subprocess
    name: Look & <see>
    next: hand_on
    nodes: { a: { type: start, next: b }, b: { type: user_task, role: clerk, next: c }, c: { type: end } }
  hand_on: { type: call, process: child, next: done }
  done: { type: end }
";
    engine.load_str(parent).unwrap();
    let instance = engine.start(Start::new("parent")).unwrap();
    let top = engine.draw(instance.id).unwrap().remove(0);
    let node = |id: &str| top.nodes.iter().find(|node| node.node == id).unwrap();
    assert_eq!((&*node("inside").name, node("inside").is_subprocess, node("inside").tokens), ("Look & <see>", true, 1));
    assert_eq!((node("hand_on").calls.as_deref(), node("hand_on").tokens), (Some("child"), 0));
    assert!(top.svg.contains(&format!(r#"viewBox="0 0 {} {}""#, top.width, top.height)));

    let task = engine.tasks(TaskQuery::new()).unwrap()[0].id;
    assert!(engine.complete(Complete::new(task)).unwrap_err().needs_user());
    assert!(!engine.as_user("anna").tick().unwrap_err().needs_user());
}

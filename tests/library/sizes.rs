//! The limit on an instance's size, on one command's effects, and on the list of tokens.

use tokenway::*;
use tokenway_tests::code;

const LIMIT: usize = 1 << 20;

fn limited(bytes: usize) -> Limits {
    let mut limits = Limits::default();
    limits.instance_bytes = bytes;
    limits
}

/// `doc` is a tenth of the limit, and `work` comes after the start.
fn start(engine: &Engine, nodes: &str) -> Instance {
    let head = "process: p\nvariables: { doc: '', other: '' }\nnodes:\n  s: { type: start, next: work }";
    engine.load_str(&format!("{head}\n  e: {{ type: end }}\n{nodes}")).unwrap();
    engine.start(Start::new("p").set("doc", "x".repeat(LIMIT / 10))).unwrap()
}

const COPIES: &str = "  work: { type: user_task, each: { in: 0..15, as: i }, input: { body: doc }, next: e }";

#[test]
fn each_way_of_multiplying_a_value_gives_an_incident_and_can_be_cancelled() {
    let each = "each: { in: 0..50, as: i }, next: e";
    let cases = [
        COPIES.to_owned(),
        format!("  work: {{ type: user_task, name: 'Read ${{doc}}', {each} }}"),
        format!("  work: {{ type: service_task, job: '${{doc}}', {each} }}"),
        format!("  work: {{ type: call, process: p, input: {{ doc: doc }}, {each} }}"),
        "  work: { type: user_task, each: { in: 'range(0, 8, 1).map(|i| doc)', as: i }, next: e }".to_owned(),
        format!(
            "  work: {{ type: user_task, form: {{ fields: {{ a: {{ type: text, label: '${{doc}}' }} }} }}, {each} }}"
        ),
        inside("{ type: catch, message: m, key: '${doc}', next: e2 }"),
        inside("{ type: throw, message: m, input: { body: doc }, next: e2 }"),
        inside("{ type: throw, signal: m, input: { body: doc }, next: e2 }"),
        inside("{ type: script_task, script: mine = doc, next: e2 }"),
        "  work: { type: script_task, script: 'other = doc; for i in 0..4 { other += other }', next: e }".to_owned(),
    ];
    for nodes in cases {
        let engine = Engine::builder().limits(limited(LIMIT)).in_memory();
        let instance = start(&engine, &nodes);
        let incident = instance.incidents.first().unwrap_or_else(|| panic!("no incident for\n{nodes}"));
        assert_eq!(incident.kind, IncidentKind::Limit, "{nodes}");
        assert!(incident.message.contains("1 MiB"), "{nodes}: {}", incident.message);
        assert_eq!(engine.cancel(instance.id).unwrap().status, Status::Cancelled);
    }
}

/// Fifty subprocesses at once, each with this node.
fn inside(node: &str) -> String {
    let nodes = format!("{{ s2: {{ type: start, next: it }}, it: {node}, e2: {{ type: end }} }}");
    format!("  work: {{ type: subprocess, each: {{ in: 0..50 }}, variables: {{ mine: '' }}, nodes: {nodes}, next: e }}")
}

#[test]
fn finished_work_makes_room_for_a_retry() {
    let engine = Engine::builder().limits(limited(LIMIT)).in_memory();
    let mut instance = start(&engine, COPIES);
    assert_eq!(instance.incidents.len(), 7);
    assert_eq!(code(engine.set(SetVariables::new(instance.id).set("other", "x".repeat(LIMIT / 5)))), ErrorCode::Limit);
    for _ in 0..15 {
        let task = engine.tasks(TaskQuery::new()).unwrap().remove(0);
        instance = engine.complete(Complete::new(task.id)).unwrap();
        if let Some(incident) = instance.incidents.first() {
            instance = engine.retry(Retry::new(incident.id)).unwrap();
        }
    }
    assert_eq!(instance.status, Status::Completed);
}

#[test]
fn an_instance_stored_over_the_limit_loads_shrinks_and_is_cancelled() {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("large.db");
    let instance = start(&Engine::sqlite(&path).unwrap(), COPIES);
    let engine = Engine::builder().limits(limited(LIMIT / 4)).sqlite(&path).unwrap();
    let task = engine.tasks(TaskQuery::new()).unwrap().remove(0);
    assert_eq!(engine.complete(Complete::new(task.id)).unwrap().incidents, []);
    engine.set(SetVariables::new(instance.id).set("doc", "less")).unwrap();
    assert_eq!(engine.tokens(instance.id).unwrap().len(), 14);
    assert_eq!(engine.cancel(instance.id).unwrap().status, Status::Cancelled);
}

#[test]
fn a_signal_to_many_receivers_keeps_only_the_values_that_fit() {
    let engine = Engine::builder().limits(limited(LIMIT)).in_memory();
    let instance = start(&engine, &inside("{ type: catch, signal: go, next: e2 }"));
    engine.signal(Signal::new("go").set("mine", "x".repeat(LIMIT / 10))).unwrap();
    let incidents = engine.instance(instance.id).unwrap().incidents;
    assert!(incidents.iter().all(|incident| incident.kind == IncidentKind::Limit));
    assert!(incidents.iter().any(|incident| incident.message.contains("were not kept")));
}

#[test]
fn a_list_of_tokens_that_repeats_too_much_is_refused() {
    let engine = Engine::builder().limits(limited(LIMIT)).in_memory();
    let boundary = "boundary: { stop: { message: m, key: '${doc}', next: e } }";
    let instance =
        start(&engine, &format!("  work: {{ type: user_task, each: {{ in: 0..50 }}, {boundary}, next: e }}"));
    assert_eq!((instance.incidents.len(), code(engine.tokens(instance.id))), (0, ErrorCode::Limit));
}

#[test]
fn a_list_of_tasks_that_repeats_too_much_is_given_in_pages() {
    let engine = Engine::builder().limits(limited(LIMIT)).in_memory();
    let text = "x".repeat(LIMIT / 10);
    start(&engine, &format!("  work: {{ type: user_task, description: {text}, each: {{ in: 0..50 }}, next: e }}"));
    assert_eq!(code(engine.tasks(TaskQuery::new())), ErrorCode::Limit);
    assert_eq!(engine.tasks(TaskQuery::new().limit(5)).unwrap().len(), 5);
}

/// In memory, and in a file, where large rows are read apart from small ones.
fn on_each_store(test: impl Fn(Engine)) {
    let folder = tempfile::tempdir().unwrap();
    test(Engine::builder().limits(limited(LIMIT)).in_memory());
    test(Engine::builder().limits(limited(LIMIT)).sqlite(folder.path().join("lists.db")).unwrap());
}

#[test]
fn a_list_of_large_instances_is_given_in_pages() {
    on_each_store(|engine| {
        let started: Vec<_> = (0..15).map(|_| start(&engine, "  work: { type: task, next: e }")).collect();
        assert_eq!(code(engine.instances(InstanceQuery::new())), ErrorCode::Limit);
        assert_eq!(engine.instances(InstanceQuery::new().after(started[1].id).limit(5)).unwrap(), started[2..7]);
    });
}

#[test]
fn any_number_of_ordinary_instances_is_listed() {
    on_each_store(|engine| {
        engine
            .load_str("{process: p, variables: {doc: ''}, nodes: {s: {type: start, next: e}, e: {type: end}}}")
            .unwrap();
        let start = |_| engine.start(Start::new("p").set("doc", "x".repeat(1500))).unwrap();
        let started: Vec<_> = (0..1030).map(start).collect();
        assert_eq!(engine.instances(InstanceQuery::new()).unwrap(), started);
        assert_eq!(engine.instances(InstanceQuery::new().limit(1025)).unwrap(), started[..1025]);
    });
}

#[test]
fn a_history_of_large_values_is_given_in_pages() {
    on_each_store(|engine| {
        let id = start(&engine, "  work: { type: user_task, next: e }").id;
        let before = engine.history(id).unwrap().len() as u64;
        let text = |number: u64| (number % 10).to_string().repeat(LIMIT / 10);
        for number in 1..=15 {
            engine.set(SetVariables::new(id).set("other", text(number))).unwrap();
        }
        assert_eq!(code(engine.history(id)), ErrorCode::Limit);
        let page = |query: HistoryQuery| -> Vec<_> {
            let events = engine.history(query.limit(2)).unwrap();
            events.iter().map(|event| (event.sequence - before, event.values["other"].clone())).collect()
        };
        let set = |number| (number, Value::from(text(number)));
        assert_eq!(page(HistoryQuery::new(id).after(before + 2)), [set(3), set(4)]);
        assert_eq!(page(HistoryQuery::new(id).newest_first()), [set(15), set(14)]);
    });
}

#[test]
fn large_jobs_are_taken_a_few_at_a_time() {
    let engine = Engine::builder().limits(limited(LIMIT)).in_memory();
    for _ in 0..15 {
        start(&engine, "  work: { type: service_task, job: send, input: { body: doc }, next: e }");
    }
    let take = || engine.take_jobs(TakeJobs::new("send").max(100)).unwrap().len();
    assert_eq!([take(), take(), take()], [11, 4, 0]);
}

#[test]
fn tasks_and_incidents_of_instances_that_take_turns_are_listed_oldest_first() {
    let engine = Engine::in_memory();
    let nodes = "  work: { type: user_task, next: again }
  again: { type: parallel_gateway, next: [work, stay, fail] }
  stay: { type: user_task, next: e }
  fail: { type: script_task, script: 'raise(\"X\")', next: e }";
    let ids = [start(&engine, nodes).id, start(&engine, nodes).id];
    let turns = ids.repeat(3);
    for &id in &turns {
        let tasks = engine.tasks(TaskQuery::new().instance(id)).unwrap();
        engine.complete(Complete::new(tasks.iter().find(|task| task.node == "work").unwrap().id)).unwrap();
    }
    let incidents = engine.incidents(IncidentQuery::new()).unwrap();
    assert_eq!(incidents.iter().map(|incident| incident.instance).collect::<Vec<_>>(), turns);
    let tasks = engine.tasks(TaskQuery::new()).unwrap();
    assert_eq!(tasks.iter().filter(|task| task.node == "stay").map(|task| task.instance).collect::<Vec<_>>(), turns);
    assert_eq!(engine.tasks(TaskQuery::new().limit(3)).unwrap(), tasks[..3]);
}

#[test]
fn the_default_holds_as_many_ordinary_tokens_as_an_instance_may_have() {
    let engine = Engine::in_memory();
    let form = "form: { fields: { agree: { type: boolean }, why: { type: text, label: 'Why ${i}?' } } }";
    let task = "type: user_task, name: 'Check line ${i}', input: { line: '#{ id: i, name: \"A line\" }' }";
    let instance = start(&engine, &format!("  work: {{ {task}, {form}, each: {{ in: 0..100000, as: i }}, next: e }}"));
    assert_eq!(instance.incidents.first(), None);
    assert_eq!(engine.tokens(instance.id).unwrap().len(), 100_000);
}

#[test]
fn until_ends_a_long_loop_at_the_same_item_as_a_short_one() {
    for items in [10, 1000] {
        let until = "until: 'got.filter(|n| n != () && n % 2 == 0).len() >= 4'";
        let each = format!("each: {{ in: 0..{items}, as: i, collect: {{ into: got, value: i }}, {until} }}");
        let instance = start(&Engine::in_memory(), &format!("  work: {{ type: task, {each}, next: e }}"));
        let got = instance.variables["got"].as_list().unwrap();
        assert_eq!((got.len(), got.iter().position(Value::is_null)), (items, Some(7)));
    }
}

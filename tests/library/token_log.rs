//! The `tracing` events of tokens: what the history has, once each, and without values.

use std::fs;
use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering};

use tokenway::*;
use tokenway_tests::stores::{Kind, Store};
use tracing::subscriber::NoSubscriber;
use tracing::{Dispatch, Level};

const SECRET: &str = "swordfish";

const OUTER: &str = r#"
process: outer
variables: { word: null }
nodes:
  start: { type: start, next: ask }
  ask: { type: call, process: inner, input: { word: word }, next: choose }
  choose: { type: exclusive_gateway, next: [{ to: send, when: word != "" }, done] }
  send: { type: service_task, job: send, retries: 0, input: { word: word }, next: done }
  done: { type: end }
"#;

const INNER: &str = r#"
process: inner
variables: { word: null }
nodes:
  start: { type: start, next: first }
  first: { type: user_task, name: "Say ${word}", form: { fields: { answer: { type: text } } }, next: second }
  second: { type: user_task, next: done }
  done: { type: end }
"#;

const RACE: &str = r#"
process: race
variables: { number: 0 }
nodes:
  start: { type: start, next: wait }
  wait: { type: user_task, next: roll }
  roll: { type: script_task, script: "number = random(1, 6)", next: done }
  done: { type: end }
"#;

/// All that `work` logs on this thread, down to a level.
fn logged(level: Level, work: impl FnOnce()) -> String {
    // With only one subscriber in the program, `tracing` lets other tests' threads decide that nobody listens.
    let _second = Dispatch::new(NoSubscriber::new());
    let file = tempfile::NamedTempFile::new().unwrap();
    let writer = Arc::new(file.reopen().unwrap());
    let subscriber = tracing_subscriber::fmt().with_max_level(level).without_time().with_writer(writer).finish();
    tracing::subscriber::with_default(subscriber, work);
    fs::read_to_string(file.path()).unwrap()
}

fn moves(log: &str) -> Vec<&str> {
    log.lines().filter_map(|line| Some(line.split_once("tokenway::tokens: ")?.1)).collect()
}

/// The history of a root, as the log should have it.
fn history(engine: &Engine, root: InstanceId) -> Vec<String> {
    let mut lines = Vec::new();
    for Event { event, instance, version, node, token, flow, .. } in engine.history(root).unwrap() {
        let process = engine.instance(instance).unwrap().process;
        let mut line = format!("event=\"{event}\" instance={instance} process={process:?} version={version}");
        line.extend(node.map(|node| format!(" node={node:?}")));
        line.extend(token.map(|token| format!(" token={token}")));
        line.extend(flow.map(|flow| format!(" flow={flow:?}")));
        lines.push(line);
    }
    lines
}

fn task(engine: &Engine) -> TaskId {
    engine.tasks(TaskQuery::new()).unwrap()[0].id
}

fn root(engine: &Engine) -> InstanceId {
    engine.instances(InstanceQuery::new()).unwrap().iter().find(|it| it.parent.is_none()).unwrap().id
}

fn outer() -> Engine {
    let engine = Engine::in_memory();
    engine.deploy(Deploy::new().text("outer", OUTER).text("inner", INNER)).unwrap();
    engine
}

/// Hands the secret to the engine in each way that reaches the history.
fn run_with_secret(engine: &Engine) {
    let id = engine.start(Start::new("outer").key(SECRET).set("word", SECRET)).unwrap().id;
    engine.complete(Complete::new(task(engine)).set("answer", SECRET)).unwrap();
    engine.set(SetVariables::new(id).set("word", SECRET)).unwrap();
    engine.complete(Complete::new(task(engine))).unwrap();
    let lease = engine.take_jobs(TakeJobs::new("send")).unwrap()[0].lease;
    let stopped = engine.fail_job(FailJob::new(lease).message(SECRET)).unwrap();
    assert!(stopped.incidents[0].message.contains(SECRET));
    engine.retry(Retry::new(stopped.incidents[0].id).set("word", SECRET)).unwrap();
    let lease = engine.take_jobs(TakeJobs::new("send")).unwrap()[0].lease;
    assert_eq!(engine.finish_job(FinishJob::new(lease).set("word", SECRET)).unwrap().status, Status::Completed);
}

#[test]
fn every_move_is_logged_and_no_value() {
    let engine = outer();
    let log = logged(Level::TRACE, || run_with_secret(&engine));
    assert_eq!(moves(&log), history(&engine, root(&engine)));
    assert!(log.contains("process=\"inner\"") && log.contains("flow=\"choose->send\""), "{log}");
    assert!(!log.contains(SECRET), "{log}");
}

#[test]
fn nothing_is_logged_above_the_debug_level() {
    assert_eq!(logged(Level::INFO, || run_with_secret(&outer())), "");
}

#[test]
fn a_dry_run_a_refusal_and_a_repeat_log_no_move() {
    let engine = outer();
    let start = || engine.with_request_id("once").start(Start::new("outer").key("one")).unwrap();
    start();
    let log = logged(Level::TRACE, || {
        start();
        engine.start(Start::new("outer").key("one")).unwrap_err();
        engine.complete(Complete::new(task(&engine)).set("answer", "yes").dry_run(true)).unwrap();
        engine.complete(Complete::new(task(&engine))).unwrap_err();
    });
    assert_eq!(moves(&log), [""; 0]);
}

#[test]
fn a_try_that_loses_a_race_logs_no_move() {
    for kind in Kind::durable() {
        let store = Store::new(kind);
        let (rival, tries) = (store.engine(), Arc::new(AtomicUsize::new(0)));
        let counted = Arc::clone(&tries);
        let commit_first = move |_, _| {
            if counted.fetch_add(1, Ordering::Relaxed) == 0 {
                rival.set(SetVariables::new(root(&rival)).set("number", 9)).unwrap();
            }
            Some(3)
        };
        let engine = store.open(Engine::builder().random(commit_first)).unwrap();
        engine.load_str(RACE).unwrap();
        let log = logged(Level::DEBUG, || {
            engine.start(Start::new("race")).unwrap();
            assert_eq!(engine.complete(Complete::new(task(&engine))).unwrap().status, Status::Completed);
        });
        assert_eq!(tries.load(Ordering::Relaxed), 2);
        assert_eq!(moves(&log), history(&engine, root(&engine)), "on {kind:?}");
    }
}

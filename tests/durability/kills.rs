//! A child runs numbered commands and is killed at random moments. The next child repeats the command that was
//! left unanswered. The histories must then hold each number exactly once.

use std::thread;
use std::time::Duration;

use rand::{Rng, SeedableRng};
use rand_chacha::ChaCha8Rng;
use serde::{Deserialize, Serialize};
use tokenway::*;
use tokenway_tests::stores::{Kind, Store, open_address, postgres_url};

use crate::child::{Child, given, tell_parent};

const KILLS: usize = 200;

const TALLY: &str = "
process: tally
variables: { number: 0, answers: 0, padding: '' }
nodes:
  start: { type: start, next: ask }
  ask: { type: user_task, each: { in: 0..4, sequential: true }, form: { fields: { number: { type: integer } } }, output: { answers: answers + 1 }, next: done }
  done: { type: end }
";

#[derive(Clone, Copy, Serialize, Deserialize)]
enum Step {
    Start,
    Set(InstanceId),
    Complete(TaskId),
}

#[derive(Serialize, Deserialize)]
enum Message {
    Trying(Step),
    Done,
}

/// All that a client could know.
#[derive(Default, Serialize, Deserialize)]
struct Progress {
    address: String,
    acknowledged: i64,
    unanswered: Option<Step>,
}

impl Progress {
    fn hear(&mut self, message: Message) {
        match message {
            Message::Trying(step) => self.unanswered = Some(step),
            Message::Done => (self.acknowledged, self.unanswered) = (self.acknowledged + 1, None),
        }
    }
}

fn perform(engine: &Engine, number: i64, step: Step) {
    let engine = engine.with_request_id(number.to_string());
    // Large instances are stored differently from small ones.
    let padding = "x".repeat(if number % 2 == 0 { 4000 } else { 0 });
    let answer = match step {
        Step::Start => engine.start(Start::new("tally").set("number", number).set("padding", padding)),
        Step::Set(instance) => engine.set(SetVariables::new(instance).set("number", number).set("padding", padding)),
        Step::Complete(task) => engine.complete(Complete::new(task).set("number", number)),
    };
    assert_eq!(answer.unwrap().incidents, []);
}

fn work_until_killed(mut progress: Progress) {
    let engine = open_address(&progress.address, Engine::builder()).unwrap();
    engine.load_str(TALLY).unwrap();
    for number in progress.acknowledged.. {
        let step = progress.unanswered.take().unwrap_or_else(|| match engine.tasks(TaskQuery::new()).unwrap().pop() {
            None => Step::Start,
            Some(task) if number % 3 == 0 => Step::Set(task.instance),
            Some(task) => Step::Complete(task.id),
        });
        tell_parent(&Message::Trying(step));
        perform(&engine, number, step);
        tell_parent(&Message::Done);
    }
}

/// Repeats the unanswered command, and checks the whole store.
fn settle(store: &Store, progress: &mut Progress) {
    let engine = store.engine();
    if let Some(step) = progress.unanswered {
        perform(&engine, progress.acknowledged, step);
        progress.hear(Message::Done);
    }
    let mut numbers = Vec::new();
    for instance in engine.instances(InstanceQuery::new()).unwrap() {
        assert_eq!(instance.version, 1);
        let answers = crate::times_run(&engine, instance.id, "ask");
        assert_eq!(instance.variables["answers"], Value::from(answers as i64), "state and history disagree");
        assert_eq!(instance.status == Status::Completed, answers == 4);
        numbers.extend(
            engine.history(instance.id).unwrap().iter().filter_map(|event| event.values.get("number").cloned()),
        );
    }
    assert_eq!(numbers, (0..progress.acknowledged).map(Value::from).collect::<Vec<_>>());
}

fn kill_often(kind: Kind, test: &str) {
    if let Some(progress) = given() {
        return work_until_killed(progress);
    }
    let (store, mut rng) = (Store::new(kind), ChaCha8Rng::seed_from_u64(1));
    let (mut progress, mut interrupted) = (Progress { address: store.address(), ..Progress::default() }, 0);
    for kill in 1..=KILLS {
        let mut child = Child::spawn(test, &progress);
        // Without a message first, the kill falls while it opens the store, or makes it.
        let messages = if kill <= 20 { 0 } else { rng.random_range(0..7) };
        for _ in 0..messages {
            progress.hear(child.receive().expect("the child failed"));
        }
        thread::sleep(Duration::from_micros(rng.random_range(0..if messages == 0 { 20_000 } else { 5000 })));
        child.kill();
        while let Some(message) = child.receive() {
            progress.hear(message);
        }
        interrupted += usize::from(progress.unanswered.is_some());
        // Mostly it is the next child that finds the store as the kill left it.
        if kill % 50 == 0 {
            settle(&store, &mut progress);
        }
    }
    println!("{kind:?}: {} commands, {KILLS} kills, {interrupted} with a command unanswered", progress.acknowledged);
    assert!(interrupted > 0 && progress.acknowledged > 100);
}

#[test]
fn sqlite_loses_and_doubles_nothing() {
    kill_often(Kind::Sqlite, "kills::sqlite_loses_and_doubles_nothing");
}

#[test]
fn postgres_loses_and_doubles_nothing() {
    if postgres_url().is_some() {
        kill_often(Kind::Postgres, "kills::postgres_loses_and_doubles_nothing");
    }
}

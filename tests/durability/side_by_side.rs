//! An instance that is stuck in a script delays no other's timers, messages or signals, and commands cannot pile up on it.

use std::sync::{Mutex, mpsc};
use std::thread;
use std::time::{Duration, Instant};

use tokenway::*;
use tokenway_tests::stores::{Kind, Store};

use crate::background::wait_until_settled;
use crate::{code, instance_ids, open_tasks};

/// Only so that a failure does not hang.
const GIVE_UP: Duration = Duration::from_secs(60);
const OTHERS: usize = 40;

/// With `stuck` set, its script does not return until the test lets it.
fn process(wait: &str) -> String {
    format!(
        r#"
process: sleeper
variables: {{ stuck: false, number: 0, note: '' }}
nodes:
  start: {{ type: start, next: wait }}
  wait: {{ {wait}, next: work }}
  work: {{ type: script_task, script: "if stuck {{ number = random(1, 6); }}", next: done }}
  done: {{ type: end }}"#
    )
}

struct Rig {
    engine: Engine,
    entered: mpsc::Receiver<()>,
    release: mpsc::Sender<i64>,
    stuck: InstanceId,
}

impl Rig {
    fn new(store: &Store, wait: &str) -> Self {
        let ((entering, entered), (release, released)) = (mpsc::channel(), mpsc::channel());
        let released = Mutex::new(released);
        let random = move |_, _| {
            entering.send(()).unwrap();
            released.lock().unwrap().recv_timeout(2 * GIVE_UP).ok()
        };
        let mut limits = Limits::default();
        (limits.script_time, limits.run_time, limits.waiting_commands) = (2 * GIVE_UP, 2 * GIVE_UP, 3);
        let engine = store.open(Engine::builder().limits(limits).random(random)).unwrap();
        engine.load_str(&process(wait)).unwrap();
        let stuck = engine.start(Start::new("sleeper").set("stuck", true)).unwrap().id;
        Self { engine, entered, release, stuck }
    }

    fn start_others(&self) {
        for number in 1..=OTHERS {
            self.engine.start(Start::new("sleeper").set("number", number as i64)).unwrap();
        }
    }

    /// All others complete while the one is stuck, and then it does.
    fn others_overtake(&self) {
        let began = Instant::now();
        let completed = InstanceQuery::new().process("sleeper").status(Status::Completed);
        while instance_ids(&self.engine, completed.clone()).len() < OTHERS {
            assert!(began.elapsed() < GIVE_UP, "the others wait for the one that is stuck");
            thread::sleep(Duration::from_millis(10));
        }
        self.release.send(3).unwrap();
        assert_eq!(wait_until_settled(&self.engine, self.stuck).variables["number"], 3.into());
    }
}

#[test]
fn timers_that_fall_due_later_are_fired_meanwhile() {
    for kind in Kind::all() {
        let store = Store::new(kind);
        let rig = Rig::new(&store, "type: catch, after: 1ms");
        let _timers = rig.engine.timer_thread();
        rig.entered.recv_timeout(GIVE_UP).unwrap();
        rig.start_others();
        rig.others_overtake();
    }
}

#[test]
fn one_tick_one_signal_and_one_burst_of_messages_reach_the_others_meanwhile() {
    let burst = format!(
        "{{ process: burst, nodes: {{ a: {{ type: start, next: b }}, c: {{ type: end }},
        b: {{ type: subprocess, each: {{ in: 0..={OTHERS}, as: n }}, next: c,
            nodes: {{ d: {{ type: start, next: e }}, e: {{ type: end, message: go, key: '${{n}}' }} }} }} }} }}"
    );
    let signal = |engine: &Engine| {
        assert_eq!(engine.signal(Signal::new("go").set("note", "shared")).unwrap().delivered, 1 + OTHERS as u64);
        let instances = engine.instances(InstanceQuery::new().process("sleeper")).unwrap();
        assert!(instances.iter().all(|instance| instance.variables["note"] == "shared".into()));
    };
    type Wake = fn(&Engine);
    let ways: [(&str, Wake); 3] = [
        ("type: catch, at: '2020-01-01T00:00:00Z'", |engine| {
            assert_eq!(engine.tick().unwrap().fired, 1 + OTHERS as u64)
        }),
        ("type: catch, signal: go", signal),
        ("type: catch, message: go, key: '${number}'", |engine| drop(engine.start(Start::new("burst")).unwrap())),
    ];
    for kind in Kind::durable() {
        for (wait, wake) in ways {
            println!("on {kind:?}: {wait}");
            let store = Store::new(kind);
            let rig = Rig::new(&store, wait);
            rig.engine.load_str(&burst).unwrap();
            rig.start_others();
            let engine = rig.engine.clone();
            let waking = thread::spawn(move || wake(&engine));
            rig.others_overtake();
            waking.join().unwrap();
        }
    }
}

#[test]
fn only_so_many_commands_wait_for_one_instance() {
    for kind in Kind::all() {
        let store = Store::new(kind);
        let rig = Rig::new(&store, "type: user_task");
        let (engine, stuck) = (&rig.engine, rig.stuck);
        let task = open_tasks(engine, stuck)[0];
        let (answering, answers) = mpsc::channel();
        thread::scope(|scope| {
            scope.spawn(|| engine.complete(Complete::new(task)).unwrap());
            rig.entered.recv_timeout(GIVE_UP).unwrap();
            for _ in 0..8 {
                scope.spawn(|| answering.send(engine.set(SetVariables::new(stuck).set("note", "late"))).unwrap());
            }
            for _ in 0..8 - 3 {
                assert!(answers.recv_timeout(GIVE_UP).unwrap().unwrap_err().is_temporary_limit());
            }
            rig.release.send(3).unwrap();
        });
        assert_eq!(answers.try_iter().map(code).collect::<Vec<_>>(), [ErrorCode::Conflict; 3], "{kind:?}");
    }
}

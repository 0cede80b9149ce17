//! A script that does not return until it is told to must not hold up commands on other instances.

use std::sync::{Mutex, mpsc};
use std::thread;
use std::time::Duration;

use tokenway::*;

use crate::{ERRAND, complete_first, on_each_store, open_tasks};

/// Only so that a failure does not hang.
const GIVE_UP: Duration = Duration::from_secs(60);

const SLOW: &str = r#"
process: slow
variables: { number: 0 }
nodes:
  start: { type: start, next: first }
  first: { type: script_task, script: "number += random(1, 6)", next: wait }
  wait: { type: user_task, next: second }
  second: { type: script_task, script: "number += random(1, 6)", next: done }
  done: { type: end }
"#;

#[test]
fn other_instances_go_on_while_a_script_runs() {
    on_each_store(|store| {
        let ((entering, entered), (release, released)) = (mpsc::channel(), mpsc::channel());
        let released = Mutex::new(released);
        let random = move |_, _| {
            entering.send(()).unwrap();
            released.lock().unwrap().recv_timeout(GIVE_UP).ok()
        };
        let mut limits = Limits::default();
        (limits.script_time, limits.run_time) = (GIVE_UP, GIVE_UP);
        let engine = store.open(Engine::builder().limits(limits).random(random)).unwrap();
        engine.load_str(SLOW).unwrap();

        let with_others_meanwhile = |command: &(dyn Fn() -> Result<Instance> + Sync)| {
            thread::scope(|scope| {
                let slow = scope.spawn(command);
                entered.recv_timeout(GIVE_UP).unwrap();
                for other in [engine.clone(), store.engine()] {
                    other.load_str(ERRAND).unwrap();
                    let errand = other.start(Start::new("errand").key("quick")).unwrap();
                    assert_eq!(
                        complete_first(&other.with_request_id(errand.id.to_string()), errand.id).status,
                        Status::Completed
                    );
                }
                release.send(3).unwrap();
                let instance = slow.join().unwrap().unwrap();
                assert_eq!(instance.incidents, [], "the others waited until the script gave up");
                instance
            })
        };
        let slow = with_others_meanwhile(&|| engine.with_request_id("a").start(Start::new("slow").key("slow")));
        let task = open_tasks(&engine, slow.id)[0];
        let slow = with_others_meanwhile(&|| engine.with_request_id("b").complete(Complete::new(task)));
        assert_eq!((slow.status, &slow.variables["number"]), (Status::Completed, &Value::from(6)));
    });
}

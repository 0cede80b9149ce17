//! What the stores promise: nothing lost or doubled by crashes, races or a failing disk, and the same answers from each.

mod background;
mod child;
mod event_kills;
mod event_races;
mod event_requests;
mod event_rig;
mod feed;
mod kills;
mod maintenance;
mod moving_clock;
mod queries;
mod races;
mod requests;
mod side_by_side;
mod slow_script;
#[cfg(target_os = "linux")]
mod sqlite_failures;
mod state;
mod subscribers;
mod task_lists;
mod unreadable;

use tokenway::*;
use tokenway_tests::code;
use tokenway_tests::stores::{Kind, Store};

/// One task, and then the end.
const ERRAND: &str = "
process: errand
variables: { number: 0, note: '' }
nodes:
  start: { type: start, next: run }
  run: { type: user_task, next: done }
  done: { type: end }
";

/// Runs a check on a fresh store of each kind.
fn on_each_store(check: impl Fn(&Store)) {
    for kind in Kind::all() {
        println!("on {kind:?}");
        check(&Store::new(kind));
    }
}

#[track_caller]
fn open_tasks(engine: &Engine, instance: InstanceId) -> Vec<TaskId> {
    engine.tasks(TaskQuery::new().instance(instance)).unwrap().iter().map(|task| task.id).collect()
}

fn complete_first(engine: &Engine, instance: InstanceId) -> Instance {
    engine.complete(Complete::new(open_tasks(engine, instance)[0])).unwrap()
}

fn instance_ids(engine: &Engine, query: InstanceQuery) -> Vec<InstanceId> {
    engine.instances(query).unwrap().iter().map(|instance| instance.id).collect()
}

fn times_run(engine: &Engine, instance: InstanceId, node: &str) -> usize {
    let is_run = |event: &&Event| event.event == EventKind::NodeCompleted && event.node.as_deref() == Some(node);
    engine.history(instance).unwrap().iter().filter(is_run).count()
}

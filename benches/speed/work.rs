//! The workloads, and how they are timed.

use std::sync::atomic::{AtomicU64, Ordering};
use std::time::{Duration, Instant};

use tokenway::{Complete, Deploy, Engine, Instance, Start, Status, TaskQuery, Value};

pub const ROUNDS: usize = 5;
/// An approval is a start and three completions. Listing its tasks is not counted, but is timed.
pub const COMMANDS_PER_APPROVAL: f64 = 4.0;

pub fn loaded(engine: Engine) -> Engine {
    let files = [
        include_str!("../workloads/seq10.yaml"),
        include_str!("../workloads/fork8.yaml"),
        include_str!("../workloads/approval.yaml"),
        include_str!("../workloads/loop.yaml"),
    ];
    engine.deploy(files.into_iter().fold(Deploy::new(), |deploy, file| deploy.text("workload", file))).unwrap();
    engine
}

pub fn folder() -> tempfile::TempDir {
    tempfile::tempdir_in(env!("CARGO_TARGET_TMPDIR")).unwrap()
}

fn check(instance: &Instance, expected: &[(&str, Value)]) {
    assert_eq!((instance.status, instance.variables.len()), (Status::Completed, expected.len()));
    assert!(expected.iter().all(|(name, value)| instance.variables[*name] == *value), "{instance:?}");
}

pub fn seq10(engine: &Engine) {
    check(&engine.start(Start::new("seq10").set("x", 0)).unwrap(), &[("x", 10.into())]);
}

pub fn fork8(engine: &Engine) {
    let mut values = 0..;
    let expected = ["v0", "v1", "v2", "v3", "v4", "v5", "v6", "v7"].map(|name| (name, Value::from(values.next())));
    check(&engine.start(Start::new("fork8")).unwrap(), &expected);
}

pub fn count_to(engine: &Engine, n: i64) {
    check(&engine.start(Start::new("loop").set("n", n)).unwrap(), &[("i", n.into()), ("n", n.into())]);
}

pub fn waiting_approval(engine: &Engine) -> Instance {
    engine.start(Start::new("approval").set("amount", 700)).unwrap()
}

pub fn approval(engine: &Engine) {
    let id = waiting_approval(engine).id;
    let tasks = || engine.tasks(TaskQuery::new().instance(id)).unwrap();
    engine.complete(Complete::new(tasks()[0].id).set("approved", true)).unwrap();
    let parallel = tasks();
    engine.complete(Complete::new(parallel[0].id)).unwrap();
    check(
        &engine.complete(Complete::new(parallel[1].id)).unwrap(),
        &[("amount", 700.into()), ("approved", true.into())],
    );
}

/// How often a second so many threads together do `work`.
pub fn rate(callers: usize, length: Duration, work: impl Fn() + Sync) -> f64 {
    let (done, began) = (AtomicU64::new(0), Instant::now());
    std::thread::scope(|scope| {
        for _ in 0..callers {
            scope.spawn(|| {
                while began.elapsed() < length {
                    work();
                    done.fetch_add(1, Ordering::Relaxed);
                }
            });
        }
    });
    done.into_inner() as f64 / began.elapsed().as_secs_f64()
}

pub fn seconds(work: impl FnOnce()) -> f64 {
    let began = Instant::now();
    work();
    began.elapsed().as_secs_f64()
}

pub fn median(figures: impl IntoIterator<Item = f64>) -> f64 {
    let mut figures: Vec<f64> = figures.into_iter().collect();
    figures.sort_by(f64::total_cmp);
    figures[figures.len() / 2]
}

/// The median of each figure. They are taken in turns, so that a busy machine slows all alike.
pub fn medians<const N: usize>(rounds: usize, mut round: impl FnMut() -> [f64; N]) -> [f64; N] {
    let rounds: Vec<[f64; N]> = (0..rounds).map(|_| round()).collect();
    std::array::from_fn(|which| median(rounds.iter().map(|round| round[which])))
}

pub fn verdict(is_met: bool) -> &'static str {
    if is_met { "met" } else { "MISSED" }
}

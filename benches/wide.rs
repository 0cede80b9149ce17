//! Internal to Tokenway: the cost of completing 10,000 parallel items, against that of 1,000, on one engine.
//!
//! Run it with `cargo bench -p tokenway-benches --bench wide`. It fails if a ratio misses the target.

use std::env;
use std::error::Error;
use std::process::ExitCode;
use std::time::{Duration, Instant};

use tokenway::{Complete, Engine, Start, Status, TaskQuery, Value};

const FEW: i64 = 1_000;
const MANY: i64 = 10_000;
const ROUNDS: usize = 3;
const TARGET_RATIO: f64 = 15.0;

/// Times the completions alone, one command for each item.
fn complete_items(engine: &Engine, count: i64) -> tokenway::Result<Duration> {
    let items = Value::from((0..count).collect::<Vec<_>>());
    let id = engine.start(Start::new("wide").set("items", items.clone()))?.id;
    let tasks = engine.tasks(TaskQuery::new().instance(id))?;
    assert_eq!(tasks.len() as i64, count);

    let began = Instant::now();
    for task in &tasks {
        engine.complete(Complete::new(task.id))?;
    }
    let elapsed = began.elapsed();

    let ended = engine.instance(id)?;
    assert_eq!(ended.status, Status::Completed);
    assert!(ended.variables["results"] == items, "the results are not the items in order");
    Ok(elapsed)
}

/// Prints the median times, and says whether their ratio meets the target.
fn compare(store: &str, engine: &Engine) -> tokenway::Result<bool> {
    engine.load_str(include_str!("workloads/wide.yaml"))?;
    // To warm up.
    complete_items(engine, FEW)?;
    let (mut few, mut many) = (Vec::new(), Vec::new());
    // In turns, so that a busy machine slows both alike.
    for _ in 0..ROUNDS {
        few.push(complete_items(engine, FEW)?);
        many.push(complete_items(engine, MANY)?);
    }
    let [few, many] = [few, many].map(|mut times| {
        times.sort();
        times[ROUNDS / 2]
    });
    let ratio = many.div_duration_f64(few);
    println!("{store}: {FEW} items {few:.1?}, {MANY} items {many:.1?}, ratio {ratio:.1} (at most {TARGET_RATIO})");
    Ok(ratio <= TARGET_RATIO)
}

fn main() -> Result<ExitCode, Box<dyn Error>> {
    // `cargo test --all-targets` runs this program too, but without the flag.
    if !env::args().any(|argument| argument == "--bench") {
        return Ok(ExitCode::SUCCESS);
    }
    let folder = tempfile::tempdir_in(env!("CARGO_TARGET_TMPDIR"))?;
    let in_memory = compare("memory", &Engine::in_memory())?;
    let on_sqlite = compare("SQLite", &Engine::sqlite(folder.path().join("wide.db"))?)?;
    Ok(if in_memory && on_sqlite { ExitCode::SUCCESS } else { ExitCode::FAILURE })
}

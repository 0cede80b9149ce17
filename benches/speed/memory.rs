//! In memory, on one thread.

use std::process::Command;

use tokenway::Engine;

use crate::work::{self, ROUNDS, loaded, medians, seconds, verdict};

const INSTANCES: usize = 20_000;
const GAMES: usize = 200;
const TODAY: &str = "TOKENWAY_BENCH_APPLICATION";
const RELEASED: &str = "TOKENWAY_BENCH_RELEASED";

/// Instances a second, or NaN without a Python that has SpiffWorkflow.
fn spiff(workload: &str) -> f64 {
    let Some(python) = std::env::var_os("TOKENWAY_BENCH_PYTHON") else { return f64::NAN };
    let script = concat!(env!("CARGO_MANIFEST_DIR"), "/spiff/spiff.py");
    let output = Command::new(python).args([script, workload, "150"]).output().unwrap();
    assert!(output.status.success(), "{}", String::from_utf8_lossy(&output.stderr));
    serde_json::from_slice::<serde_json::Value>(&output.stdout).unwrap()["instances_per_s"].as_f64().unwrap()
}

/// The rate of a plain release build, which `benches/run` names in this variable. NaN without one.
fn application(variable: &str, workload: &str, count: usize) -> f64 {
    let Some(program) = std::env::var_os(variable) else { return f64::NAN };
    let repository = concat!(env!("CARGO_MANIFEST_DIR"), "/..");
    let output = Command::new(program).args([workload, &count.to_string()]).current_dir(repository).output().unwrap();
    assert!(output.status.success(), "{}", String::from_utf8_lossy(&output.stderr));
    String::from_utf8_lossy(&output.stdout).trim().parse().unwrap()
}

pub fn against_spiff() {
    for (name, target) in [("seq10", 190.0), ("fork8", 380.0), ("approval", 150.0)] {
        let [ours, released, theirs] = medians(ROUNDS, || {
            [application(TODAY, name, INSTANCES), application(RELEASED, name, INSTANCES), spiff(name)]
        });
        let times = ours / theirs;
        println!(
            "{name}: {ours:.0} instances/s; the first release {released:.0}; SpiffWorkflow {theirs:.0}; \
             {times:.0} times (at least {target}: {})",
            verdict(times >= target)
        );
    }
}

pub fn real_processes() {
    let [moves, released, leaves] = medians(ROUNDS, || {
        [application(TODAY, "greed", GAMES), application(RELEASED, "greed", GAMES), application(TODAY, "leave", 5000)]
    });
    let times = moves / released;
    println!(
        "greed: {moves:.0} moves/s; the first release {released:.0}; {times:.1} times (at least 3: {})",
        verdict(times >= 3.0)
    );
    println!("leave: {leaves:.0} requests/s");
}

pub fn long_loops() {
    let time = |n: i64| {
        let engine = loaded(Engine::in_memory());
        seconds(|| work::count_to(&engine, n)) * 1e3
    };
    let [short, long] = medians(2 * ROUNDS + 1, || [time(10_000), time(100_000)]);
    println!(
        "loop: 10,000 in {short:.1} ms, 100,000 in {long:.1} ms; {:.1} times (at most 13: {})",
        long / short,
        verdict(long / short <= 13.0)
    );
}

//! In memory, on one thread.

use std::process::Command;

use tokenway::Engine;

use crate::work::{self, ROUNDS, loaded, medians, seconds, verdict};

const INSTANCES: usize = 20_000;

/// Instances a second, or NaN without a Python that has SpiffWorkflow.
fn spiff(workload: &str) -> f64 {
    let Some(python) = std::env::var_os("TOKENWAY_BENCH_PYTHON") else { return f64::NAN };
    let script = concat!(env!("CARGO_MANIFEST_DIR"), "/spiff/spiff.py");
    let output = Command::new(python).args([script, workload, "150"]).output().unwrap();
    assert!(output.status.success(), "{}", String::from_utf8_lossy(&output.stderr));
    serde_json::from_slice::<serde_json::Value>(&output.stdout).unwrap()["instances_per_s"].as_f64().unwrap()
}

pub fn against_spiff() {
    for (name, run, target) in [
        ("seq10", work::seq10 as fn(&Engine), 150.0),
        ("fork8", work::fork8, 300.0),
        ("approval", work::approval, 100.0),
    ] {
        let [ours, theirs] = medians(ROUNDS, || {
            let engine = loaded(Engine::in_memory());
            [INSTANCES as f64 / seconds(|| (0..INSTANCES).for_each(|_| run(&engine))), spiff(name)]
        });
        let times = ours / theirs;
        println!(
            "{name}: {ours:.0} instances/s; SpiffWorkflow {theirs:.0}; {times:.0} times (at least {target}: {})",
            verdict(times >= target)
        );
    }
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

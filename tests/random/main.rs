//! Seeded random processes, run in random orders.

mod drive;
mod generate;

fn in_memory(seed: u64) -> Vec<String> {
    let mut engine = None;
    drive::run(seed, &mut |builder| engine.get_or_insert_with(|| builder.in_memory()).clone())
}

#[test]
fn every_run_ends_cleanly_and_the_same_seed_gives_the_same_history() {
    let mut events = String::new();
    for seed in 0..150 {
        let history = in_memory(seed);
        assert_eq!(history, in_memory(seed), "seed {seed}");
        events.extend(history);
    }
    for kind in ["node_cancelled", "incident_retried", "instance_cancelled", "task_claimed", "flow_taken"] {
        assert!(events.contains(kind), "no run had a {kind}");
    }
}

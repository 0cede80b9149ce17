//! Seeded random processes, run in random orders.

mod drive;

use tokenway_tests::stores::{Kind, Store};

fn on_one_engine(kind: Kind, seed: u64) -> Vec<String> {
    let (store, mut engine) = (Store::new(kind), None);
    drive::run(seed, &mut |builder| engine.get_or_insert_with(|| store.open(builder).unwrap()).clone())
}

fn in_memory(seed: u64) -> Vec<String> {
    on_one_engine(Kind::Memory, seed)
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

#[test]
fn every_store_gives_the_same_history() {
    for kind in Kind::durable() {
        for seed in 0..20 {
            assert_eq!(on_one_engine(kind, seed), in_memory(seed), "seed {seed} on {kind:?}");
        }
    }
}

#[test]
fn reopening_after_every_command_gives_the_same_history() {
    for kind in Kind::durable() {
        // A connection to PostgreSQL costs far more than opening a file.
        for seed in 20..if kind == Kind::Postgres { 23 } else { 32 } {
            let store = Store::new(kind);
            let history = drive::run(seed, &mut |builder| store.open(builder).unwrap());
            assert_eq!(history, in_memory(seed), "seed {seed} on {kind:?}");
        }
    }
}

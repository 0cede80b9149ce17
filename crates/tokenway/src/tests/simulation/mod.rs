//! A deterministic simulation: several engines on one store, each with a clock of its own, taking turns between any two
//! accesses to the store, crashing, and losing commits or their answers. The seed decides all of it.
//!
//! `TOKENWAY_SEEDS=17` runs one seed, and `TOKENWAY_SEEDS=0..100000` a range.

mod audit;
mod client;
mod feed;
mod ledger;
mod machine;
mod monitor;
mod world;

use std::ops::Range;
use std::panic::catch_unwind;
use std::sync::Arc;

use crate::{Deploy, InstanceQuery};
use client::Client;
use world::World;

const SEEDS: Range<u64> = 0..300;

/// Beside the random processes, these make sure that every run has subscriptions that outlast a message, bursts of
/// messages with little time to live, and timers that repeat.
const FIXED_PROCESSES: &[&str] = &[
    include_str!("processes/collector.yaml"),
    include_str!("processes/burst.yaml"),
    include_str!("processes/heartbeat.yaml"),
];

/// Runs one seed, and gives all history, with its ids and times.
fn simulate(seed: u64) -> String {
    let world = Arc::new(World::new(seed));
    let mut deploy = Deploy::new().text("decision", tokenway_generator::DECISION);
    let files = world.draw(|rng| tokenway_generator::processes(rng, 2));
    for text in &files {
        deploy = deploy.text("random", &**text);
    }
    for text in FIXED_PROCESSES {
        deploy = deploy.text("fixed", *text);
    }
    let observer = machine::reliable_engine(&world);
    observer.deploy(deploy).unwrap();
    observer.load_str(&second_version(&world, files.last().unwrap())).unwrap();

    let engines = world.run(|number| Client::new(&world, number).run());
    audit::audit(&world, &observer, &engines);
    feed::audit(&world, &observer);

    let mut history = String::new();
    for instance in observer.instances(InstanceQuery::new()).unwrap() {
        history += &format!("{:?}\n", observer.history(instance.id).unwrap());
    }
    history
}

/// An edit that renames nothing, so that instances can go both ways without a map.
fn second_version(world: &World, main: &str) -> String {
    loop {
        let edit = world.draw(|rng| tokenway_generator::edit(rng, main));
        if edit.renamed.is_none() {
            return edit.file;
        }
    }
}

fn seeds() -> Range<u64> {
    let Ok(chosen) = std::env::var("TOKENWAY_SEEDS") else { return SEEDS };
    let number = |text: &str| text.parse::<u64>().expect("TOKENWAY_SEEDS is a number, or a range such as 0..1000");
    match chosen.split_once("..") {
        Some((first, end)) => number(first)..number(end),
        None => number(&chosen)..number(&chosen) + 1,
    }
}

#[test]
fn nothing_acknowledged_is_lost_or_doubled_and_every_waiting_receiver_gets_its_message() {
    for seed in seeds() {
        let outcome = catch_unwind(|| simulate(seed));
        assert!(outcome.is_ok(), "the simulation failed; repeat it with TOKENWAY_SEEDS={seed}");
    }
}

#[test]
fn a_seed_repeats_its_run_exactly_and_the_runs_reach_every_kind_of_work() {
    let mut all = String::new();
    for seed in 0..12 {
        let history = simulate(seed);
        assert!(history == simulate(seed), "seed {seed} ran differently");
        all += &history;
    }
    let nodes = ["more", "nag", "beat", "first"].map(|node| format!("node: Some({node:?})"));
    let events = ["TaskClaimed", "JobTaken", "JobFailed", "IncidentRetried", "InstanceCancelled", "InstanceCompleted"];
    for wanted in nodes.iter().map(String::as_str).chain(events).chain(["InstanceMigrated", "TokenMoved"]) {
        assert!(all.contains(wanted), "no run had {wanted}");
    }
}

//! Migrates and moves instances while they run. The driver checks that what is accepted still ends cleanly.

use std::collections::BTreeSet;

use rand::seq::IndexedRandom;
use rand::{Rng, SeedableRng};
use rand_chacha::ChaCha8Rng;
use serde_json::Value as Json;
use tokenway::*;
use tokenway_generator::{Edit, edit};
use tokenway_tests::stores::{Kind, Store};

use super::{Driver, run, run_meddling};

/// Repairs stop after this many steps, so that the run ends.
const STEPS: usize = 12;

fn key_of(file: &str) -> String {
    serde_json::from_str::<Json>(file).unwrap()["process"].as_str().unwrap().to_owned()
}

impl Driver<'_> {
    fn state(&mut self) -> (Vec<Instance>, Vec<Token>, Vec<Task>, usize) {
        let engine = self.engine();
        let (instances, tasks) = (engine.instances(InstanceQuery::new()), engine.tasks(TaskQuery::new()));
        (instances.unwrap(), engine.tokens(self.id).unwrap(), tasks.unwrap(), engine.history(self.id).unwrap().len())
    }

    /// Gives how it went.
    fn repair(&mut self, rng: &mut ChaCha8Rng) -> String {
        let running = self.engine().instances(InstanceQuery::new().status(Status::Running)).unwrap();
        let Some(instance) = running.choose(rng) else { return String::new() };
        if rng.random() { self.migrate(rng, instance) } else { self.move_tokens(rng, instance) }
    }

    fn migrate(&mut self, rng: &mut ChaCha8Rng, instance: &Instance) -> String {
        let place = self.files.iter().position(|file| key_of(file) == instance.process).unwrap();
        let Edit { file, renamed } = edit(rng, &self.files[place]);
        let latest = self.engine().load_str(&file).unwrap().processes[0].version;
        self.files[place] = file;
        let mut request = Migrate::new(&instance.process).instance(instance.id);
        if rng.random_ratio(1, 4) {
            request = request.to(rng.random_range(1..latest));
        } else if let Some((old, new)) = renamed {
            if self.failed_jobs.contains(&old) {
                self.failed_jobs.push(new.clone());
            }
            request = request.map(old, new);
        }

        let before = self.state();
        let foreseen = self.engine().migrate(request.clone().dry_run(true)).unwrap();
        assert_eq!(self.state(), before, "a dry run changed something");
        let outcome = self.engine().migrate(request.clone()).unwrap();
        assert_eq!(outcome, foreseen);
        if outcome.migrated.is_empty() {
            assert_eq!(self.state(), before, "a refusal changed something");
            return outcome.refused.iter().map(|refused| format!("migrate: {}", refused.reason)).collect();
        }
        println!("{request:?}");
        self.engine().draw(self.id).unwrap();
        "migrated".to_owned()
    }

    fn move_tokens(&mut self, rng: &mut ChaCha8Rng, instance: &Instance) -> String {
        let before = self.state();
        let nodes = self.engine().graph(&instance.process).unwrap().nodes;
        let mut request = Move::new(instance.id);
        for _ in 0..if rng.random_ratio(1, 4) { 2 } else { 1 } {
            request = request.to(&nodes.choose(rng).unwrap().id);
        }
        if rng.random() {
            request = request.from(&before.1.choose(rng).unwrap().node);
        }

        let foreseen = self.engine().preview_move(request.clone());
        assert_eq!(self.state(), before, "a dry run changed something");
        match self.engine().move_tokens(request.clone()) {
            Ok(_) => {
                println!("{request:?}");
                assert!(foreseen.is_ok(), "{foreseen:?}");
                "moved".to_owned()
            }
            Err(refusal) => {
                assert_eq!(foreseen.unwrap_err().message(), refusal.message());
                assert!(matches!(refusal.code(), ErrorCode::Conflict | ErrorCode::InvalidInput), "{refusal}");
                assert_eq!(self.state(), before, "a refusal changed something");
                format!("move: {refusal}")
            }
        }
    }

    /// Migrates every instance to a version that differs only in its description.
    fn migrate_in_place(&mut self, step: usize) {
        let running = self.engine().instances(InstanceQuery::new().status(Status::Running)).unwrap();
        for file in self.files.clone() {
            let key = key_of(&file);
            let count = running.iter().filter(|instance| instance.process == key).count();
            if count > 0 {
                self.engine().load_str(&format!(r#"{{"description": "Step {step}", {}"#, &file[1..])).unwrap();
                let outcome = self.engine().migrate(Migrate::new(key)).unwrap();
                assert_eq!((outcome.migrated.len(), outcome.refused), (count, Vec::new()));
            }
        }
    }
}

/// The history, and how each repair went.
fn run_repairing(seed: u64, open: super::Open) -> (Vec<String>, Vec<String>) {
    println!("seed {seed}");
    let (mut rng, mut outcomes) = (ChaCha8Rng::seed_from_u64(!seed), Vec::new());
    let history = run_meddling(seed, open, &mut |driver, step| {
        if step < STEPS {
            outcomes.push(driver.repair(&mut rng));
        }
    });
    (history, outcomes)
}

fn in_memory() -> impl FnMut(Builder) -> Engine {
    let mut engine = None;
    move |builder| engine.get_or_insert_with(|| builder.in_memory()).clone()
}

/// `TOKENWAY_SEEDS=0..1000` asks for others.
fn seeds(usual: u64) -> std::ops::Range<u64> {
    let Ok(chosen) = std::env::var("TOKENWAY_SEEDS") else { return 0..usual };
    let (first, end) = chosen.split_once("..").expect("TOKENWAY_SEEDS is a range such as 0..1000");
    first.parse().unwrap()..end.parse().unwrap()
}

#[test]
fn whatever_is_accepted_ends_cleanly_and_the_rest_changes_nothing() {
    let outcomes: BTreeSet<String> = seeds(60).flat_map(|seed| run_repairing(seed, &mut in_memory()).1).collect();
    for wanted in ["migrated", "moved", "no such node", "two tokens", "migrate: it is not safe", "wait for ever"] {
        assert!(outcomes.iter().any(|outcome| outcome.contains(wanted)), "no repair gave `{wanted}`");
    }
}

#[test]
fn a_repaired_instance_is_stored_whole() {
    for seed in 0..3 {
        let store = Store::new(Kind::Sqlite);
        let reopened = run_repairing(seed, &mut |builder| store.open(builder).unwrap());
        assert_eq!(reopened, run_repairing(seed, &mut in_memory()), "seed {seed}");
    }
}

#[test]
fn migrating_to_an_identical_version_changes_no_later_history() {
    let without_migrations = |history: Vec<String>| -> Vec<String> {
        let others = history.iter().filter(|event| !event.contains("instance_migrated"));
        // Each begins with its sequence number.
        others.map(|event| event.trim_start_matches(|it: char| it.is_ascii_digit()).to_owned()).collect()
    };
    for seed in seeds(20) {
        let migrated = run_meddling(seed, &mut in_memory(), &mut |driver, step| {
            if step < STEPS {
                driver.migrate_in_place(step);
            }
        });
        assert_eq!(without_migrations(migrated), without_migrations(run(seed, &mut in_memory())), "seed {seed}");
    }
}

//! Runs every scenario file in the repository, on every store.

use std::collections::HashMap;
use std::path::Path;
use std::{fs, thread};

use regex::{Captures, Regex};
use tokenway::{Engine, Event};
use tokenway_scenario::{Runner, find_files};
use tokenway_tests::repository;
use tokenway_tests::stores::{Kind, Store};

fn runner(kind: Kind) -> Runner {
    Runner::new(move || {
        let store = Store::new(kind);
        Box::new(move |builder| store.open(builder))
    })
}

/// Runs a file, which must pass. Gives each event as text, with ids replaced by their order of appearance.
fn events(runner: &Runner, file: &Path, on: &str) -> Vec<String> {
    let report = runner.run_file(file);
    assert!(report.failed() == 0 && report.passed() > 0, "on {on}:\n{report}");
    let (id, mut seen) = (Regex::new("[0-9a-f]{8}(-[0-9a-f]{4}){3}-[0-9a-f]{12}").unwrap(), HashMap::new());
    let mut number = |found: &Captures| {
        let count = seen.len();
        seen.entry(found[0].to_owned()).or_insert(count).to_string()
    };
    // Which of its limits an endless script meets first depends on how busy the machine is.
    let limit = Regex::new(r"ran longer than the limit of \w+|passed the limit of \d+ operations").unwrap();
    let mut events = Vec::new();
    for scenario in &report.scenarios {
        let describe = |event: &Event| {
            format!("{}: {}", scenario.name, id.replace_all(&serde_json::to_string(event).unwrap(), &mut number))
        };
        events.extend(scenario.histories.iter().flatten().map(describe));
    }
    events.iter().map(|event| limit.replace(event, "met a limit").into_owned()).collect()
}

fn assert_all_pass(folder: &str) {
    for file in find_files(&[repository(folder)]).unwrap() {
        let expected = events(&Runner::in_memory(), &file, "Memory");
        let compare = |runner: Runner, on: String| {
            let found = events(&runner, &file, &on);
            for place in 0..found.len().max(expected.len()) {
                assert_eq!(found.get(place), expected.get(place), "{} on {on}", file.display());
            }
        };
        // Side by side, since each spends much of its time waiting for its database.
        thread::scope(|scope| {
            for kind in Kind::durable() {
                scope.spawn(move || {
                    compare(runner(kind), format!("{kind:?}"));
                    compare(runner(kind).reopening(), format!("{kind:?}, reopened"));
                });
            }
        });
    }
}

#[test]
fn the_engines_cases_pass() {
    assert_all_pass("tests/cases");
}

#[test]
fn the_bundled_processes_pass_their_scenarios() {
    assert_all_pass("processes");
}

#[test]
fn reopening_makes_a_new_engine_after_every_step() {
    let folder = tempfile::tempdir().unwrap();
    let file = folder.path().join("wait.test.yaml");
    let text = "
processes:
  - { process: wait, nodes: { a: { type: start, next: b }, b: { type: user_task, next: c }, c: { type: end } } }
scenarios:
  - { name: waits, steps: [{ start: wait }, { complete: b }] }
";
    fs::write(&file, text).unwrap();

    let lasting = Runner::new(|| {
        let mut store: Option<Engine> = None;
        Box::new(move |builder| Ok(store.get_or_insert_with(|| builder.in_memory()).clone()))
    });
    let report = lasting.reopening().run_file(&file);
    assert_eq!((report.passed(), report.failed()), (1, 0), "{report}");
    let history = &report.scenarios[0].histories[0];
    assert!(history.iter().any(|event| event.node.as_deref() == Some("c")));

    // Memory keeps nothing, so there the instance is gone by the second step.
    let report = Runner::in_memory().reopening().run_file(&file);
    assert_eq!(report.scenarios[0].failure.as_ref().map(|failure| failure.step), Some(2), "{report}");
}

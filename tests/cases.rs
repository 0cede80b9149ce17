//! Runs every scenario file in the repository.

use std::fs;

use tokenway::Engine;
use tokenway_scenario::{FileReport, Runner, find_files};
use tokenway_tests::repository;

fn assert_all_pass(folder: &str) {
    let runner = Runner::in_memory();
    let files = find_files(&[repository(folder)]).unwrap();
    let reports: Vec<FileReport> = files.iter().map(|file| runner.run_file(file)).collect();
    let failures: String = reports.iter().map(FileReport::to_string).collect();
    assert!(reports.iter().all(|report| report.failed() == 0 && report.passed() > 0), "\n{failures}");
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

//! The two promises: a program written against a release keeps working, and data stored by a release opens whole.
//!
//! What is in `d59893a/` and `../fixtures/` is as that release had it, and never changes.

mod databases;
mod games;
mod items;
mod program;

// Each has a test of its own. Only the paths of their process files differ from the release's.
#[path = "d59893a/examples"]
mod examples {
    mod blotto;
    mod complete;
    mod greed;
    mod start;
    mod tokens;
    mod worker;
}

use std::fs;

use serde_json::Value as Json;
use tokenway_tests::{Sandbox, repository};

fn sandbox() -> Sandbox {
    Sandbox::new(env!("CARGO_BIN_EXE_tokenway-under-test"))
}

fn read(path: &str) -> String {
    fs::read_to_string(repository("tests").join(path)).unwrap()
}

fn read_json(path: &str) -> Json {
    serde_json::from_str(&read(path)).unwrap()
}

/// Later versions may add keys.
fn assert_holds(found: &Json, expected: &Json, place: &str) {
    match (found, expected) {
        (Json::Object(found), Json::Object(keys)) => {
            for (key, value) in keys {
                let Some(found) = found.get(key) else { panic!("`{key}` is missing at {place} from {found:?}") };
                assert_holds(found, value, &format!("{place}.{key}"));
            }
        }
        (Json::Array(found), Json::Array(items)) if found.len() == items.len() => {
            for (found, item) in found.iter().zip(items) {
                assert_holds(found, item, &format!("{place}[]"));
            }
        }
        _ => assert_eq!(found, expected, "at {place}"),
    }
}

#[test]
fn the_released_processes_pass_the_released_scenarios() {
    for folder in ["processes", "cases"] {
        let folder = repository("tests/released/d59893a").join(folder);
        sandbox().run(&["test", folder.to_str().unwrap()]).exits(0);
    }
}

//! Inputs at two sizes: the items of an `each` with `until`, one element's attributes, and a file of values.

use std::process::Command;
use std::{env, fs};

use tokenway::{Engine, Start, Status};

use crate::work::{folder, medians, seconds, verdict};

/// With this set, the benchmark is the `tokenway` program.
pub const AS_PROGRAM: &str = "TOKENWAY_BENCH_AS_PROGRAM";

/// None holds before the last item.
const CONDITIONS: [&str; 6] = [
    "got.len() > n",
    "got[n - 1] != ()",
    "at_least(got, n)",
    "got.some(|item| item == n - 1)",
    "got.all(|item| item != ())",
    "got.contains(n - 1)",
];

fn report(name: &str, sizes: [&str; 2], [small, large]: [f64; 2]) {
    println!(
        "{name}: {:.1} ms with {}, {:.1} ms with {}; {:.1} times (at most 15: {})",
        small * 1e3,
        sizes[0],
        large * 1e3,
        sizes[1],
        large / small,
        verdict(large <= 15.0 * small)
    );
}

pub fn until() {
    for condition in CONDITIONS {
        let engine = Engine::in_memory();
        let process = format!(
            "
process: poll
variables: {{ n: 0 }}
functions: fn at_least(list, n) {{ list.filter(|item| item != ()).len() >= n }}
nodes:
  start: {{ type: start, next: ask }}
  ask: {{ type: task, each: {{ in: 0..n, as: i, collect: {{ into: got, value: i }}, until: '{condition}' }}, next: done }}
  done: {{ type: end }}"
        );
        engine.load_str(&process).unwrap();
        let poll = |items: usize| {
            let instance = engine.start(Start::new("poll").set("n", items)).unwrap();
            assert_eq!(instance.status, Status::Completed);
            assert_eq!(instance.variables["got"], (0..items).collect());
        };
        let times = medians(3, || [4_000, 40_000].map(|items| seconds(|| poll(items))));
        report(&format!("until {condition}"), ["4,000 items", "40,000"], times);
    }
}

pub fn attributes() {
    let files = [10_000, 100_000].map(|count| {
        let attributes: String = (0..count).map(|number| format!(" a{number}='x'")).collect();
        format!("<definitions{attributes}/>")
    });
    let engine = Engine::in_memory();
    let refuse = |xml: &String| assert!(engine.load_str(xml).unwrap_err().message().contains("attributes"));
    let times = medians(5, || files.each_ref().map(|xml| seconds(|| refuse(xml))));
    report("refusing one BPMN element", ["10,000 attributes", "100,000"], times);
}

pub fn values() {
    let folder = folder();
    let files = [4, 40].map(|megabytes| {
        let name = format!("{megabytes}.json");
        fs::write(folder.path().join(&name), format!("{{\"x\": [{}0]}}", "0,".repeat(megabytes << 19))).unwrap();
        format!("@{name}")
    });
    let engine = Engine::sqlite(folder.path().join("values.db")).unwrap();
    engine.load_str(include_str!("../workloads/seq10.yaml")).unwrap();
    let refuse = |file: &String| {
        let mut program = Command::new(env::current_exe().unwrap());
        program.env(AS_PROGRAM, "1").current_dir(folder.path());
        let output = program.args(["--db", "values.db", "start", "seq10", "--values", file]).output().unwrap();
        assert!(String::from_utf8_lossy(&output.stderr).contains("larger than the limit"), "{output:?}");
    };
    let times = medians(3, || files.each_ref().map(|file| seconds(|| refuse(file))));
    report("refusing --values", ["a list of 4 MB", "40 MB"], times);
}

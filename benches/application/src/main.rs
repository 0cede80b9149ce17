//! Runs one workload in memory, and prints how many instances, or moves of Greed, it did in a second.
//!
//! `tokenway-application WORKLOAD COUNT`, in the repository's top folder.

use std::time::Instant;

use tokenway::{Engine, Roster};
use tokenway_application::{approval, fork8, greed, leave, loaded, seq10};

fn main() -> Result<(), Box<dyn std::error::Error>> {
    let arguments: Vec<String> = std::env::args().skip(1).collect();
    let [workload, count] = &arguments[..] else { return Err("give a workload and a count".into()) };
    let count: u64 = count.parse()?;
    let engine = match workload.as_str() {
        "greed" => with_file(Engine::in_memory(), "tests/released/d59893a/processes/greed.yaml")?,
        "leave" => {
            let directory = Roster::load_str("{ groups: { hr: [inna] }, users: { anna: { manager: boris } } }")?;
            with_file(Engine::builder().directory(directory).in_memory(), "processes/leave.yaml")?
        }
        _ => loaded(Engine::in_memory()),
    };
    let began = Instant::now();
    let mut done = 0;
    for number in 0..count {
        match workload.as_str() {
            "greed" => {
                done += greed(&engine, number);
                continue;
            }
            "seq10" => seq10(&engine),
            "fork8" => fork8(&engine),
            "approval" => approval(&engine),
            "leave" => leave(&engine),
            other => return Err(format!("there is no workload `{other}`").into()),
        }
        done += 1;
    }
    println!("{:.0}", done as f64 / began.elapsed().as_secs_f64());
    Ok(())
}

fn with_file(engine: Engine, path: &str) -> tokenway::Result<Engine> {
    engine.load(path)?;
    Ok(engine)
}

//! A user's first page of tasks, and one completion, among 10,000 waiting instances and among a million.

use tokenway::{Complete, Engine, TaskQuery};

use crate::databases::in_parallel;
use crate::heap::growth;
use crate::work::{folder, loaded, median, seconds, verdict, waiting_approval};

const PAGE: usize = 50;
const SAMPLES: usize = 200;

/// Microseconds for a page and for a completion.
fn sample(engine: &Engine) -> [f64; 2] {
    let (boris, mut tasks) = (engine.as_user("boris"), Vec::new());
    let page = seconds(|| tasks = boris.tasks(TaskQuery::new().limit(PAGE)).unwrap());
    assert_eq!(tasks.len(), PAGE);
    let completion = seconds(|| drop(boris.complete(Complete::new(tasks[0].id).set("approved", false)).unwrap()));
    [page * 1e6, completion * 1e6]
}

pub fn among_a_million() {
    let folder = folder();
    let [few, many] = [10_000, 1_000_000].map(|instances| {
        let path = folder.path().join(format!("{instances}.db"));
        let engine = loaded(Engine::sqlite(&path).unwrap());
        let heap = growth(|| in_parallel(instances, |_| drop(waiting_approval(&engine)))) >> 20;
        println!("{instances} waiting instances on SQLite: the engine that started them holds {heap} MiB of heap");
        // A new engine, so that neither has its instances cached.
        Engine::sqlite(path).unwrap()
    });
    let samples: Vec<[[f64; 2]; 2]> = (0..SAMPLES).map(|_| [sample(&few), sample(&many)]).collect();
    for (which, name) in ["a page of 50 tasks", "a completion"].into_iter().enumerate() {
        let [few, many] = [0, 1].map(|size| median(samples.iter().map(|sample| sample[size][which])));
        println!(
            "{name}: {few:.0} µs among 10,000, {many:.0} µs among a million; {:.2} times (at most 3: {})",
            many / few,
            verdict(many <= 3.0 * few)
        );
    }
}

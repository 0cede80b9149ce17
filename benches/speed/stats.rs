//! `stats` reads every instance, so its time may grow with their number, and its memory may not.

use tokenway::{Complete, Engine, Start, StatsQuery, TaskQuery};

use crate::databases::{Database, in_parallel};
use crate::heap;
use crate::work::{medians, seconds, verdict};

const SIZES: [usize; 2] = [10_000, 100_000];

const REVIEW: &str = "
process: review
nodes: { a: { type: start, next: b }, b: { type: user_task, next: c }, c: { type: end } }";

/// One in ten is left waiting.
fn fill(engine: &Engine, size: usize) {
    engine.load_str(REVIEW).unwrap();
    in_parallel(size, |number| {
        let instance = engine.start(Start::new("review")).unwrap();
        if number % 10 != 0 {
            let tasks = engine.tasks(TaskQuery::new().instance(instance.id)).unwrap();
            engine.complete(Complete::new(tasks[0].id)).unwrap();
        }
    });
}

fn count(engine: &Engine, size: usize) {
    let stats = engine.stats(StatsQuery::new("review")).unwrap();
    assert_eq!([stats.completed, stats.nodes[1].waiting], [size as u64 / 10 * 9, size as u64 / 10]);
}

pub fn of_many_instances() {
    for open in Database::KINDS {
        let [Some(small), Some(large)] = SIZES.map(|_| open()) else { continue };
        let databases = [(&small, SIZES[0]), (&large, SIZES[1])];
        for (database, size) in databases {
            fill(&database.engine(), size);
            database.analyse();
        }
        let engines = databases.map(|(database, size)| (database.engine(), size));
        let [less, more] = engines.each_ref().map(|(engine, size)| heap::peak(|| count(engine, *size)) >> 10);
        let [few, many] = medians(3, || engines.each_ref().map(|(engine, size)| seconds(|| count(engine, *size))));
        let times = many / few;
        println!(
            "stats, {}: {few:.2} s and {less} KiB for 10,000, {many:.2} s and {more} KiB for 100,000; \
            {times:.1} times (at most 15: {})",
            small.name,
            verdict(times <= 15.0)
        );
    }
}

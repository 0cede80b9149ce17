//! Migrating 10,000 instances and 100,000, on both databases.

use tokenway::Migrate;

use crate::databases::{Database, in_parallel};
use crate::heap::peak;
use crate::work::{loaded, seconds, verdict, waiting_approval};

/// Seconds, and the most heap in MiB.
fn migrate(database: &Database, size: usize) -> (f64, isize) {
    let engine = loaded(database.engine());
    in_parallel(size, |_| drop(waiting_approval(&engine)));
    engine.load_str(&include_str!("../workloads/approval.yaml").replace("review", "check")).unwrap();
    database.analyse();
    // A new engine, so that no instance is cached.
    let (engine, mut time) = (database.engine(), 0.0);
    let run =
        || assert_eq!(engine.migrate(Migrate::new("approval").map("review", "check")).unwrap().migrated.len(), size);
    let heap = peak(|| time = seconds(run));
    (time, heap >> 20)
}

pub fn of_many_instances() {
    for open in Database::KINDS {
        let (Some(small), Some(large)) = (open(), open()) else { continue };
        let ((few, few_heap), (many, many_heap)) = (migrate(&small, 10_000), migrate(&large, 100_000));
        println!(
            "migrating, {}: {few:.1} s and {few_heap} MiB for 10,000, {many:.1} s and {many_heap} MiB for 100,000; \
             {:.1} times (at most 15: {})",
            small.name,
            many / few,
            verdict(many <= 15.0 * few)
        );
    }
}

//! Work that must cost the same beside 10,000 and 100,000 things that it leaves alone, on both databases.

use tokenway::{Engine, Message, Roster, Start, TaskQuery};

use crate::databases::{Database, in_parallel};
use crate::work::{medians, seconds, verdict};

const SIZES: [usize; 2] = [10_000, 100_000];
const SAMPLES: usize = 101;

const VET: &str = "
process: vet
roles: { judge: { group: staff, except: [author] } }
variables: { author: null }
nodes: { a: { type: start, next: b }, b: { type: user_task, role: judge, next: c }, c: { type: end } }";

const AWAIT: &str = "
process: await
variables: { order: null }
nodes: { a: { type: start, next: b }, b: { type: catch, message: paid, key: '${order}', next: c }, c: { type: end } }";

fn compare(name: &str, fill: fn(&Engine, usize), work: fn(&Engine)) {
    for open in Database::KINDS {
        let [Some(small), Some(large)] = SIZES.map(|_| open()) else { continue };
        for (database, size) in [&small, &large].into_iter().zip(SIZES) {
            fill(&database.engine(), size);
            database.analyse();
        }
        let engines = [small.engine(), large.engine()];
        let [few, many] = medians(SAMPLES, || engines.each_ref().map(|engine| 1e6 * seconds(|| work(engine))));
        let times = many / few;
        println!(
            "{name}, {}: {few:.0} µs among 10,000, {many:.0} µs among 100,000; {times:.2} times (at most 2: {})",
            small.name,
            verdict(times <= 2.0)
        );
    }
}

/// Anna wrote all but the last five, and may not judge her own.
pub fn inbox() {
    let fill = |engine: &Engine, size: usize| {
        engine.set_directory(&Roster::new().group("staff", ["anna", "boris"])).unwrap();
        engine.load_str(VET).unwrap();
        in_parallel(size, |_| drop(engine.start(Start::new("vet").set("author", "anna")).unwrap()));
        in_parallel(5, |_| drop(engine.start(Start::new("vet").set("author", "boris")).unwrap()));
    };
    compare("an inbox that `except` hides", fill, |engine| {
        assert_eq!(engine.as_user("anna").tasks(TaskQuery::new().limit(50)).unwrap().len(), 5);
    });
}

/// Twenty instances wait for messages whose keys lie among those of the buffered ones.
pub fn tick() {
    let fill = |engine: &Engine, size: usize| {
        engine.load_str(AWAIT).unwrap();
        in_parallel(size, |number| {
            assert!(engine.message(Message::new("paid").key(number.to_string())).unwrap().buffered)
        });
        in_parallel(20, |number| {
            drop(engine.start(Start::new("await").set("order", format!("{}x", 499 * number))).unwrap())
        });
    };
    compare("a tick beside buffered messages", fill, |engine| assert_eq!(engine.tick().unwrap().fired, 0));
}

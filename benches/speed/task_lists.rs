//! The inbox's first page with its totals, for each filter and order, among 10,000 open tasks and among a million.
//!
//! The tasks that the pages show are real. The others are copies of real tasks' rows in the index, made in SQL, and lie
//! where they are most in the way: what a filter wants is rare, and comes after nine in ten of them.

use std::time::Duration;

use tokenway::{Engine, Roster, Start, TaskId, TaskOrder, TaskQuery};

use crate::databases::Database;
use crate::work::{medians, seconds, verdict};

/// Replaces the million, for a quick try of one round.
const SIZE_VARIABLE: &str = "TOKENWAY_BENCH_TASKS";
const PAGE: usize = 51;
const MOST_COUNTED: usize = 1001;

const PROCESS: &str = "
title: Order of ${customer}
roles: { clerk: { group: staff } }
variables: { customer: '', due: null, priority: 50 }
nodes:
  start: { type: start, next: dated }
  dated: { type: exclusive_gateway, next: [{ to: check, when: due != () }, file] }
  check: { type: user_task, name: Check the order, role: clerk, due: '${due}', priority: '${priority}', next: done }
  file: { type: user_task, name: File the order, role: clerk, priority: '${priority}', next: done }
  done: { type: end }";

fn open_task(engine: &Engine, process: &str, customer: &str, due: Option<&str>, priority: i64) -> TaskId {
    let start = Start::new(process).set("customer", customer).set("due", due).set("priority", priority);
    engine.tasks(TaskQuery::new().instance(engine.start(start).unwrap().id)).unwrap()[0].id
}

/// The copies are a millisecond younger than the original, and older than whatever is opened next.
fn copy(database: &Database, original: TaskId, count: usize) {
    let digits = original.to_string().replace('-', "");
    let time = u64::from_str_radix(&digits[..12], 16).unwrap() + 1;
    let id = database.id_from(&format!("'{time:012x}0' || (1000000000000000000 + n)"));
    let columns = "root, process, shelf, due, priority_rank, audience, topic, task_group, is_assigned, audience_key, titled, words";
    database.execute(&format!(
        "WITH RECURSIVE numbers (n) AS (SELECT 1 UNION ALL SELECT n + 1 FROM numbers WHERE n < {count})
        INSERT INTO tokenway_tasks (id, {columns}) SELECT {id}, {columns} FROM tokenway_tasks, numbers WHERE id = {}",
        database.id_from(&format!("'{digits}'"))
    ));
    std::thread::sleep(Duration::from_millis(3));
}

fn fill(database: &Database, size: usize) {
    let engine = database.engine();
    engine.set_directory(&Roster::new().group("staff", ["anna", "boris", "vera"])).unwrap();
    for process in ["common", "rare"] {
        engine.load_str(&format!("process: {process}{PROCESS}")).unwrap();
    }
    for _ in 0..PAGE {
        open_task(&engine, "common", "Smith", None, 50);
    }
    for (due, priority) in [(None, 50), (Some("2999-01-01T00:00:00Z"), 70), (None, 30)] {
        copy(database, open_task(&engine, "common", "Smith", due, priority), size * 3 / 10);
    }
    for process in ["common", "rare"] {
        for _ in 0..PAGE {
            let urgent = || open_task(&engine, process, "Müller", Some("2001-01-01T00:00:00Z"), 90);
            urgent();
            engine.assign(urgent(), "anna").unwrap();
            let delegated = urgent();
            engine.assign(delegated, "boris").unwrap();
            engine.as_user("boris").delegate(delegated, "anna").unwrap();
        }
    }
    copy(database, open_task(&engine, "common", "Smith", Some("2002-01-01T00:00:00Z"), 50), size / 10);
    // The first looks mark what has fallen due, which happens once for each task.
    for _ in 0..=size / 100_000 {
        engine.tasks(TaskQuery::new().overdue().limit(1)).unwrap();
    }
    database.analyse();
}

/// In milliseconds.
fn first_page(engine: &Engine, query: &TaskQuery, expected: usize) -> f64 {
    1e3 * seconds(|| {
        assert_eq!(engine.tasks(query.clone().limit(PAGE)).unwrap().len(), expected);
        let counted = query.clone().limit(MOST_COUNTED);
        assert!(engine.count_tasks(counted.clone()).unwrap() >= expected);
        engine.count_tasks(counted.overdue()).unwrap();
    })
}

pub fn first_pages() {
    let size = std::env::var(SIZE_VARIABLE).map_or(1_000_000, |size| size.parse().unwrap());
    let rounds = if size < 1_000_000 { 1 } else { 11 };
    let all = TaskQuery::new;
    let (user, operator, both) = (&[Some("anna")][..], &[None][..], &[Some("anna"), None][..]);
    let filters = [
        ("all", all(), both, PAGE),
        ("a common process", all().process("common"), both, PAGE),
        ("a rare process", all().process("rare"), both, PAGE),
        ("overdue", all().overdue(), both, PAGE),
        ("overdue in a rare process", all().overdue().process("rare"), both, PAGE),
        ("one person's", all().assignee("anna"), both, PAGE),
        ("unassigned", all().unassigned(), both, PAGE),
        ("on someone's behalf", all().on_behalf(), user, PAGE),
        ("stranded", all().stranded(), operator, 0),
    ];
    for open in Database::KINDS {
        let [Some(small), Some(large)] = [open(), open()] else { continue };
        fill(&small, 10_000);
        fill(&large, size);
        let engines = [small.engine(), large.engine()];
        let measure = |caller: Option<&str>, query: &TaskQuery, expected, rounds| {
            let handles = engines.each_ref().map(|engine| caller.map_or(engine.clone(), |user| engine.as_user(user)));
            medians(rounds, || handles.each_ref().map(|engine| first_page(engine, query, expected)))
        };
        println!("A first page with totals on {}, in ms among 10,000 and {size} tasks:", small.name);
        for (name, query, callers, expected) in &filters {
            for &caller in *callers {
                for order in [TaskOrder::Created, TaskOrder::Due, TaskOrder::Priority] {
                    let [few, many] = measure(caller, &query.clone().sort(order), *expected, rounds);
                    let (times, caller) = (many / few, caller.unwrap_or("the operator"));
                    let verdict = verdict(times <= 3.0);
                    println!(
                        "  {name}, by {order}, for {caller}: {few:.1}, {many:.1}; {times:.2} times (at most 3: {verdict})"
                    );
                }
            }
        }
        for (name, word, expected) in
            [("a common word", "ORDER", PAGE), ("a rare word", "MÜLLER", PAGE), ("no match", "Jones", 0)]
        {
            let [few, many] = measure(Some("anna"), &all().search(word), expected, rounds.min(3));
            println!("  search, {name}: {few:.1}, {many:.1}; {:.2} times", many / few);
        }
    }
}

//! On a database, against what the bare database commits: one 500-byte update and one 200-byte insert.

use std::process::Command;
use std::sync::Mutex;
use std::time::Duration;

use rusqlite::Connection;
use tokenway::Engine;

use crate::work::{COMMANDS_PER_APPROVAL, ROUNDS, approval, folder, loaded, medians, rate, verdict};

const ROUND: Duration = Duration::from_secs(1);

fn commands(engine: &Engine, callers: usize, length: Duration) -> f64 {
    rate(callers, length, || approval(engine)) * COMMANDS_PER_APPROVAL
}

pub fn sqlite() {
    let folder = folder();
    let bare = Connection::open(folder.path().join("bare.db")).unwrap();
    bare.execute_batch(
        "PRAGMA journal_mode = WAL; PRAGMA synchronous = FULL;
        CREATE TABLE state (id INTEGER PRIMARY KEY, body BLOB); CREATE TABLE log (id INTEGER PRIMARY KEY, body BLOB);
        INSERT INTO state VALUES (1, randomblob(500))",
    )
    .unwrap();
    let bare = Mutex::new(bare);
    let commit = || {
        let bare = bare.lock().unwrap();
        for sql in [
            "BEGIN IMMEDIATE",
            "UPDATE state SET body = randomblob(500) WHERE id = 1",
            "INSERT INTO log (body) VALUES (randomblob(200))",
            "COMMIT",
        ] {
            bare.prepare_cached(sql).unwrap().execute([]).unwrap();
        }
    };
    let engine = loaded(Engine::sqlite(folder.path().join("engine.db")).unwrap());
    let [floor, one, many] =
        medians(ROUNDS, || [rate(1, ROUND, commit), commands(&engine, 1, ROUND), commands(&engine, 64, ROUND)]);
    println!("SQLite, bare: {floor:.0} commits/s");
    println!(
        "SQLite, 1 caller: {one:.0} commands/s; {:.0}% (at least 40: {})",
        100.0 * one / floor,
        verdict(one >= 0.4 * floor)
    );
    println!(
        "SQLite, 64 callers: {many:.0} commands/s; {:.2} times (at least 1.5: {})",
        many / floor,
        verdict(many >= 1.5 * floor)
    );
}

fn output(program: &str, arguments: &[&str]) -> String {
    let output = Command::new(program).args(arguments).output().unwrap();
    assert!(output.status.success(), "{program}: {}", String::from_utf8_lossy(&output.stderr));
    String::from_utf8(output.stdout).unwrap()
}

pub fn postgres() {
    let Ok(url) = std::env::var("TOKENWAY_TEST_POSTGRES") else {
        return println!("PostgreSQL: skipped, without TOKENWAY_TEST_POSTGRES");
    };
    let schema = format!("bench_{}", std::process::id());
    let setup = format!(
        "CREATE SCHEMA {schema}; CREATE TABLE {schema}.state (id int PRIMARY KEY, body text);
        CREATE TABLE {schema}.log (id bigserial PRIMARY KEY, body text); INSERT INTO {schema}.state SELECT generate_series(1, 10000), ''"
    );
    output("psql", &["-q", "-c", &setup, &url]);
    let folder = folder();
    let script = folder.path().join("floor.sql");
    let transaction = format!(
        "\\set id random(1, 10000)\nBEGIN;\nUPDATE {schema}.state SET body = repeat('x', 500) WHERE id = :id;\n\
        INSERT INTO {schema}.log (body) VALUES (repeat('y', 200));\nCOMMIT;\n"
    );
    std::fs::write(&script, transaction).unwrap();
    let pgbench = || {
        let report = output(
            "pgbench",
            &["-n", "-M", "prepared", "-c", "16", "-j", "2", "-T", "2", "-f", script.to_str().unwrap(), &url],
        );
        report.split("tps = ").nth(1).and_then(|rest| rest.split(' ').next()?.parse().ok()).unwrap()
    };
    let separator = if url.contains('?') { '&' } else { '?' };
    let engine = loaded(Engine::postgres(format!("{url}{separator}options=-csearch_path%3D{schema}")).unwrap());
    let [floor, ours] = medians(ROUNDS, || [pgbench(), commands(&engine, 16, 2 * ROUND)]);
    drop(engine);
    output("psql", &["-q", "-c", &format!("DROP SCHEMA {schema} CASCADE"), &url]);
    let share = 100.0 * ours / floor;
    println!(
        "PostgreSQL, 16 callers: {ours:.0} commands/s; pgbench {floor:.0}; {share:.0}% (at least 25: {})",
        verdict(share >= 25.0)
    );
}

//! How late timers are under load, and how jobs scale with workers.

use std::time::{Duration, Instant};

use tokenway::{Engine, FinishJob, InstanceQuery, Signal, Start, Status, TakeJobs};

use crate::databases::{Database, in_parallel};
use crate::work::{medians, rate, seconds, verdict};

const TIMER: Duration = Duration::from_secs(1);
const LOAD: Duration = Duration::from_secs(15);
const JOBS: usize = 2000;

fn load(engine: &Engine, key: &str, wait: &str) {
    let nodes = format!("{{ a: {{ type: start, next: b }}, b: {{ {wait}, next: c }}, c: {{ type: end }} }}");
    engine.load_str(&format!("{{ process: {key}, nodes: {nodes} }}")).unwrap();
}

/// In seconds and in order, once all timers have fired. An instance ends in the command that fires its timer.
fn lateness(engine: &Engine) -> Vec<f64> {
    let naps = || InstanceQuery::new().process("nap");
    let began = Instant::now();
    while !engine.instances(naps().status(Status::Running).limit(1)).unwrap().is_empty() {
        assert!(began.elapsed() < 10 * LOAD, "some timers never fire");
        std::thread::sleep(Duration::from_millis(200));
    }
    let mut late = Vec::new();
    for nap in engine.instances(naps()).unwrap() {
        late.push((nap.ended_at.unwrap().duration_since(nap.started_at) - TIMER).as_secs_f64());
    }
    late.sort_by(f64::total_cmp);
    late
}

pub fn timers() {
    for database in Database::KINDS.iter().filter_map(|open| open()) {
        let engine = database.engine();
        load(&engine, "nap", "type: catch, after: 1s");
        let _timers = engine.timer_thread();
        rate(16, LOAD, || drop(engine.start(Start::new("nap")).unwrap()));
        let late = lateness(&engine);
        let p99 = late[late.len() * 99 / 100];
        println!(
            "timers, {}: 16 callers started {}; late by {:.3} s at the median, {p99:.3} s at p99, {:.3} s at most (p99 under 1 s: {})",
            database.name,
            late.len(),
            late[late.len() / 2],
            late[late.len() - 1],
            verdict(p99 < 1.0)
        );
    }
}

pub fn signal() {
    for database in Database::KINDS.iter().filter_map(|open| open()) {
        let engine = database.engine();
        load(&engine, "nap", "type: catch, after: 1s");
        load(&engine, "listen", "type: catch, signal: go");
        in_parallel(10_000, |_| drop(engine.start(Start::new("listen")).unwrap()));
        let _timers = engine.timer_thread();
        in_parallel(20, |_| drop(engine.start(Start::new("nap")).unwrap()));
        let time = seconds(|| assert_eq!(engine.signal(Signal::new("go")).unwrap().delivered, 10_000));
        let worst = lateness(&engine).pop().unwrap();
        println!(
            "a signal to 10,000, {}: {time:.2} s; timers meanwhile were late by {worst:.3} s at most",
            database.name
        );
    }
}

/// Jobs a second, each taken and finished by itself, by a thread for each of these handles.
fn work_off(workers: &[Engine]) -> f64 {
    in_parallel(JOBS, |_| drop(workers[0].start(Start::new("job")).unwrap()));
    let work = |engine: &Engine| {
        let mut done = 0;
        while let Some(job) = engine.take_jobs(TakeJobs::new("pay")).unwrap().pop() {
            assert_eq!(engine.finish_job(FinishJob::new(job.lease)).unwrap().status, Status::Completed);
            done += 1;
        }
        done
    };
    let time = seconds(|| {
        std::thread::scope(|scope| {
            let threads: Vec<_> = workers.iter().map(|engine| scope.spawn(|| work(engine))).collect();
            assert_eq!(threads.into_iter().map(|thread| thread.join().unwrap()).sum::<usize>(), JOBS);
        });
    });
    JOBS as f64 / time
}

pub fn jobs() {
    let Some(database) = Database::postgres() else { return };
    let engine = database.engine();
    load(&engine, "job", "type: service_task, job: pay");
    let teams = [vec![engine.clone()], vec![engine.clone(); 8], (0..8).map(|_| database.engine()).collect()];
    let [one, eight, apart] = medians(3, || teams.each_ref().map(|team| work_off(team)));
    println!(
        "jobs, PostgreSQL: {one:.0}/s with one worker, {eight:.0}/s with eight; {:.2} times (at least 2: {}); \
        {apart:.0}/s with an engine each",
        eight / one,
        verdict(eight >= 2.0 * one)
    );
}

//! A child ticks, sends, subscribes and works, an hour of the clock to a round, and is killed at random moments.
//! The next child ticks and repeats the unanswered step. Everything must then have happened exactly once.

use std::thread;
use std::time::Duration;

use rand::{Rng, SeedableRng};
use rand_chacha::ChaCha8Rng;
use tokenway::*;
use tokenway_tests::stores::{Kind, Store, open_address, postgres_url};

use crate::child::{Child, given, tell_parent};
use crate::event_rig::{Clock, HOURLY, Rig, bell, letter};
use crate::{complete_first, instance_ids, open_tasks, times_run};

const KILLS: usize = 60;
const STEPS_IN_A_ROUND: i64 = 8;

fn set_clock(clock: &Clock, step: i64) {
    clock.set_minute((step / STEPS_IN_A_ROUND + 1) * 60);
}

fn perform(engine: &Engine, step: i64) {
    let (round, once) = (step / STEPS_IN_A_ROUND, engine.with_request_id(step.to_string()));
    let start_inbox =
        || engine.with_request_id(format!("inbox {round}")).start(Start::new("inbox").set("order", round));
    match step % STEPS_IN_A_ROUND {
        0 => assert!(engine.tick().unwrap().next_due.is_some()),
        // One letter comes before its receiver subscribes, and one after.
        1 => assert_eq!(once.message(letter(round, 1)).unwrap().delivered, 0),
        2 => {
            let inbox = start_inbox().unwrap().id;
            if !open_tasks(engine, inbox).is_empty() {
                complete_first(engine, inbox);
            }
        }
        3 => assert!(once.message(letter(round, 2)).unwrap().delivered <= 1),
        4 => assert!(!once.signal(bell(round)).unwrap().buffered),
        5 => drop(once.start(Start::new("charge")).unwrap()),
        _ => {
            let take = || TakeJobs::new("pay").max(9);
            let jobs = engine.with_request_id(format!("take {round}")).take_jobs(take()).unwrap();
            assert_eq!(jobs.len(), 1);
            assert!(engine.take_jobs(take()).unwrap().is_empty(), "a second live lease");
            if step % STEPS_IN_A_ROUND == 7 {
                once.finish_job(FinishJob::new(jobs[0].lease)).unwrap();
            }
        }
    }
}

fn work_until_killed(address: &str, first: i64) {
    let clock = Clock::default();
    set_clock(&clock, first);
    let engine = open_address(address, clock.builder()).unwrap();
    tell_parent(&first);
    engine.tick().unwrap();
    for step in first.. {
        set_clock(&clock, step);
        perform(&engine, step);
        tell_parent(&(step + 1));
    }
}

fn kill_often(kind: Kind, test: &str) {
    if let Some((address, first)) = given::<(String, i64)>() {
        return work_until_killed(&address, first);
    }
    let (store, mut rng) = (Store::new(kind), ChaCha8Rng::seed_from_u64(1));
    let rig = Rig::new(&store);
    let engine = &rig.engines[0];
    engine.load_str(HOURLY).unwrap();
    let [nags, listeners] = ["nag", "listener"].map(|process| [(); 4].map(|()| rig.start(Start::new(process))));

    let mut next: i64 = 0;
    for _ in 0..KILLS {
        let mut child = Child::spawn(test, &(store.address(), next));
        for _ in 0..rng.random_range(1..6) {
            next = child.receive().expect("the child failed");
        }
        thread::sleep(Duration::from_micros(rng.random_range(0..8000)));
        child.kill();
        while let Some(step) = child.receive() {
            next = step;
        }
    }
    let rounds = next / STEPS_IN_A_ROUND + 1;
    set_clock(&rig.clock, next);
    engine.tick().unwrap();
    (next..rounds * STEPS_IN_A_ROUND).for_each(|step| perform(engine, step));

    let all = |process: &str| instance_ids(engine, InstanceQuery::new().process(process));
    let count = rounds as usize;
    assert_eq!(all("hourly").len(), count);
    assert_eq!(nags.map(|nag| times_run(engine, nag, "remind")), [count; 4]);
    assert_eq!(listeners.map(|listener| rig.got(listener)).to_vec(), vec![(0..rounds).collect::<Vec<_>>(); 4]);
    assert_eq!(all("inbox").into_iter().map(|inbox| rig.got(inbox)).collect::<Vec<_>>(), vec![[1, 2]; count]);
    assert_eq!(all("charge").into_iter().map(|id| times_run(engine, id, "pay")).collect::<Vec<_>>(), vec![1; count]);
}

#[test]
fn sqlite_loses_and_doubles_nothing() {
    kill_often(Kind::Sqlite, "event_kills::sqlite_loses_and_doubles_nothing");
}

#[test]
fn postgres_loses_and_doubles_nothing() {
    if postgres_url().is_some() {
        kill_often(Kind::Postgres, "event_kills::postgres_loses_and_doubles_nothing");
    }
}

//! Timers, jobs, messages and signals, with threads racing on two engines.

use std::collections::HashSet;
use std::sync::Barrier;
use std::thread;
use std::time::Duration;

use tokenway::*;

use crate::event_rig::{HOURLY, Rig, bell, letter, minute, on_each_rig};
use crate::{code, complete_first, instance_ids, open_tasks, times_run};

const RACERS: usize = 4;

/// Runs `work` in several threads at once, which get the two engines in turn, and their own number.
fn race<T: Send>(rig: &Rig, work: impl Fn(&Engine, usize) -> T + Sync) -> [T; RACERS] {
    let barrier = Barrier::new(RACERS);
    let run = &|racer: usize| {
        barrier.wait();
        work(&rig.engines[racer % 2], racer)
    };
    thread::scope(|scope| {
        std::array::from_fn(|racer| scope.spawn(move || run(racer))).map(|racer| racer.join().unwrap())
    })
}

fn tick_together(rig: &Rig, minutes: i64) -> u64 {
    rig.clock.set_minute(minutes);
    race(rig, |engine, _| engine.tick().unwrap().fired).iter().sum()
}

#[test]
fn each_timer_and_timer_start_fires_once() {
    on_each_rig(|rig, engine| {
        engine.load_str(HOURLY).unwrap();
        let nag = rig.start(Start::new("nag"));
        for hour in 1..=5 {
            let naps = [(); 6].map(|()| rig.start(Start::new("nap")));
            assert_eq!(tick_together(rig, hour as i64 * 60 - 1), 0);
            assert_eq!(tick_together(rig, hour as i64 * 60), 8);
            assert_eq!(naps.map(|nap| times_run(engine, nap, "sleep")), [1; 6]);
            assert_eq!(times_run(engine, nag, "remind"), hour);
            assert_eq!(instance_ids(engine, InstanceQuery::new().process("hourly")).len(), hour);
        }
    });
}

#[test]
fn a_repeating_timer_fires_once_after_downtime_and_keeps_its_phase() {
    on_each_rig(|rig, engine| {
        engine.load_str(HOURLY).unwrap();
        let nag = rig.start(Start::new("nag"));
        assert_eq!(tick_together(rig, 100 * 60 + 20), 2);
        assert_eq!(times_run(engine, nag, "remind"), 1);
        assert_eq!(instance_ids(engine, InstanceQuery::new().process("hourly")).len(), 1);
        let tick = engine.tick().unwrap();
        assert_eq!((tick.fired, tick.next_due), (0, Some(minute(101 * 60))));
        assert_eq!(tick_together(rig, 101 * 60), 2);
    });
}

#[test]
fn a_job_has_one_live_lease() {
    on_each_rig(|rig, engine| {
        let charges = [(); 12].map(|()| rig.start(Start::new("charge")));
        let take_all = |engine: &Engine, _| {
            let take = || Some(engine.take_jobs(TakeJobs::new("pay").max(2)).unwrap()).filter(|jobs| !jobs.is_empty());
            std::iter::from_fn(take).flatten().take(charges.len() + 1).collect::<Vec<Job>>()
        };
        // Each round begins after the leases of the one before have run out.
        let [.., old, new] = [0, 6, 12].map(|minutes| {
            rig.clock.set_minute(minutes);
            let jobs: Vec<Job> = race(rig, take_all).into_iter().flatten().collect();
            assert_eq!(jobs.len(), charges.len());
            assert_eq!(jobs.iter().map(|job| job.instance).collect::<HashSet<_>>(), HashSet::from(charges));
            jobs
        });
        for job in old {
            assert_eq!(code(engine.finish_job(FinishJob::new(job.lease))), ErrorCode::Conflict);
            assert_eq!(code(engine.fail_job(FailJob::new(job.lease))), ErrorCode::Conflict);
        }
        for job in new {
            let answers = race(rig, |engine, _| engine.finish_job(FinishJob::new(job.lease)));
            let refusals: Vec<ErrorCode> =
                answers.into_iter().filter_map(|answer| Some(answer.err()?.code())).collect();
            assert_eq!(refusals, [ErrorCode::Conflict; RACERS - 1]);
            assert_eq!(times_run(engine, job.instance, "pay"), 1);
        }
    });
}

#[test]
fn a_late_worker_may_finish_until_another_takes_the_job() {
    on_each_rig(|rig, engine| {
        let take = || TakeJobs::new("pay").lease(Duration::from_secs(120));
        for round in 0..8 {
            let id = rig.start(Start::new("charge"));
            let late = engine.take_jobs(take()).unwrap().remove(0);
            assert_eq!(late.lease_until, minute(round * 3 + 2));
            rig.clock.set_minute(round * 3 + 1);
            assert!(rig.engines[1].take_jobs(take()).unwrap().is_empty());
            rig.clock.set_minute(round * 3 + 3);
            // In the first round it has no rivals.
            let finished = race(rig, |engine, racer| match racer {
                0 => engine.finish_job(FinishJob::new(late.lease)).map_err(|error| error.code()).map(|_| 1),
                _ if round == 0 => Ok(0),
                _ => {
                    let jobs = engine.take_jobs(take()).unwrap();
                    for job in &jobs {
                        engine.finish_job(FinishJob::new(job.lease)).unwrap();
                    }
                    Ok(jobs.len())
                }
            });
            assert!(matches!(finished[0], Ok(_) | Err(ErrorCode::Conflict)), "{finished:?}");
            assert_eq!((finished.iter().flatten().sum::<usize>(), times_run(engine, id, "pay")), (1, 1));
        }
    });
}

#[test]
fn a_message_sent_while_its_receivers_subscribe_arrives_once() {
    on_each_rig(|rig, engine| {
        for order in 0..30 {
            let inboxes = [(); 2].map(|()| rig.start(Start::new("inbox").set("order", order)));
            let tasks = inboxes.map(|inbox| open_tasks(engine, inbox)[0]);
            race(rig, |engine, racer| match tasks.get(racer) {
                Some(task) => drop(engine.complete(Complete::new(*task)).unwrap()),
                None => assert!(engine.message(letter(order, racer as i64)).unwrap().delivered <= 1),
            });
            // No tick has helped.
            let mut got = inboxes.map(|inbox| rig.got(inbox)).concat();
            got.sort();
            assert_eq!(got, [2, 3], "order {order}");
        }
    });
}

#[test]
fn a_waiting_message_goes_to_one_of_racing_receivers() {
    on_each_rig(|rig, engine| {
        for order in 0..8 {
            assert!(engine.message(letter(order, 7)).unwrap().buffered);
            let inboxes = [(); RACERS].map(|()| rig.start(Start::new("inbox").set("order", order)));
            race(rig, |engine, racer| complete_first(engine, inboxes[racer]));
            engine.tick().unwrap();
            assert_eq!(inboxes.map(|inbox| rig.got(inbox)).concat(), [7]);
        }
    });
}

#[test]
fn a_signal_reaches_each_receiver_once() {
    on_each_rig(|rig, _| {
        let listeners = [(); 8].map(|()| rig.start(Start::new("listener")));
        for number in 0..6 {
            // A tick finishes deliveries that it finds under way, and must not repeat them.
            race(rig, |engine, racer| match racer {
                0 => assert!(!engine.signal(bell(number)).unwrap().buffered),
                _ => (0..3).for_each(|_| assert_eq!(engine.tick().unwrap().next_due, None)),
            });
            for listener in listeners {
                assert_eq!(rig.got(listener), (0..=number).collect::<Vec<_>>());
            }
        }
    });
}

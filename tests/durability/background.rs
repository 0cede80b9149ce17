//! The timer thread and workers: they do their work, outlast a handler's panic, and stop when dropped.

use std::sync::{Arc, Mutex};
use std::thread;
use std::time::{Duration, Instant};

use tokenway::*;

use crate::event_rig::on_each_rig;
use crate::times_run;

/// Only so that a failure does not hang.
const GIVE_UP: Duration = Duration::from_secs(60);

#[track_caller]
pub fn wait_until_settled(engine: &Engine, id: InstanceId) -> Instance {
    let began = Instant::now();
    loop {
        let instance = engine.instance(id).unwrap();
        if instance.status != Status::Running || !instance.incidents.is_empty() {
            return instance;
        }
        assert!(began.elapsed() < GIVE_UP, "it still waits: {:?}", engine.tokens(id));
        thread::sleep(Duration::from_millis(5));
    }
}

#[test]
fn timer_threads_fire_each_timer_once_and_stop_when_dropped() {
    on_each_rig(|rig, engine| {
        let overdue = [(); 5].map(|()| rig.start(Start::new("nap")));
        rig.clock.set_minute(60);
        let threads = rig.engines.each_ref().map(|engine| engine.timer_thread());
        overdue.iter().for_each(|&nap| assert_eq!(wait_until_settled(engine, nap).status, Status::Completed));
        let later = rig.start(Start::new("nap"));
        rig.clock.set_minute(120);
        assert_eq!(wait_until_settled(engine, later).status, Status::Completed);
        drop(threads);
        assert_eq!(overdue.map(|nap| times_run(engine, nap, "sleep")), [1; 5]);

        rig.start(Start::new("nap"));
        rig.clock.set_minute(180);
        assert_eq!(engine.tick().unwrap().fired, 1);
    });
}

#[test]
fn workers_finish_fail_outlast_panics_and_stop_when_dropped() {
    on_each_rig(|rig, engine| {
        let handled = Arc::new(Mutex::new(Vec::new()));
        let workers = rig.engines.each_ref().map(|engine| {
            let handled = handled.clone();
            engine.worker(TakeJobs::new("pay"), move |job: &Job| {
                let amount = job.values["amount"].as_i64().unwrap();
                handled.lock().unwrap().push(amount);
                match amount {
                    1 | 2 => panic!("the handler is broken"),
                    3 => Err(Box::<dyn std::error::Error + Send + Sync>::from("the bank is closed").into()),
                    4 => Err(JobFailure::error("DECLINED").message("no funds")),
                    _ => Ok([("receipt".to_owned(), Value::from(amount * 10))].into_iter().collect()),
                }
            })
        });
        let [broken, _, closed, declined, paid] = [1, 2, 3, 4, 5]
            .map(|amount| wait_until_settled(engine, rig.start(Start::new("charge").set("amount", amount))));
        assert_eq!((broken.incidents[0].kind, closed.incidents[0].kind), (IncidentKind::Job, IncidentKind::Job));
        assert!(closed.incidents[0].message.contains("the bank is closed"), "{closed:?}");
        assert_eq!(times_run(engine, declined.id, "unpaid"), 1);
        assert_eq!((paid.status, &paid.variables["receipt"]), (Status::Completed, &Value::from(50)));

        drop(workers);
        // A thread that still ran would hold its handler.
        assert_eq!(Arc::into_inner(handled).unwrap().into_inner().unwrap(), [1, 1, 2, 2, 3, 3, 4, 5]);
    });
}

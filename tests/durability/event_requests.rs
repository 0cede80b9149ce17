//! Request ids on messages, signals and the job commands: a repeat gives the first answer, and does nothing.

use serde::Serialize;
use tokenway::*;

use crate::event_rig::{Rig, bell, letter, on_each_rig};
use crate::{code, complete_first, times_run};

/// Runs a command, and repeats it on both engines.
#[track_caller]
fn repeated<T: Serialize>(rig: &Rig, id: &str, command: impl Fn(Engine) -> Result<T>) -> T {
    let first = command(rig.engines[0].with_request_id(id)).unwrap();
    for engine in &rig.engines {
        let again = command(engine.with_request_id(id)).unwrap();
        assert_eq!(serde_json::to_string(&again).unwrap(), serde_json::to_string(&first).unwrap());
    }
    first
}

#[test]
fn messages_and_signals() {
    on_each_rig(|rig, engine| {
        let (inbox, listener) = (rig.start(Start::new("inbox")), rig.start(Start::new("listener")));
        assert!(repeated(rig, "early", |engine| engine.message(letter(0, 1))).buffered);
        complete_first(engine, inbox);
        assert_eq!(repeated(rig, "timely", |engine| engine.message(letter(0, 2))).delivered, 1);
        engine.with_request_id("early").message(letter(0, 1)).unwrap();
        assert_eq!(code(engine.with_request_id("timely").message(letter(0, 3))), ErrorCode::Conflict);
        assert_eq!(rig.got(inbox), [1, 2]);

        assert_eq!(repeated(rig, "ring", |engine| engine.signal(bell(1))).delivered, 1);
        assert_eq!(code(engine.with_request_id("ring").signal(bell(2))), ErrorCode::Conflict);
        assert_eq!(rig.got(listener), [1]);
    });
}

#[test]
fn an_answer_that_a_waiting_message_has_changed() {
    on_each_rig(|rig, engine| {
        let nodes = "{ s: { type: start, next: c }, c: { type: catch, message: go, next: e }, e: { type: end } }";
        engine.load_str(&format!("{{ process: quick, nodes: {nodes} }}")).unwrap();
        engine.message(Message::new("go")).unwrap();
        assert_eq!(repeated(rig, "start", |engine| engine.start(Start::new("quick"))).status, Status::Completed);
    });
}

#[test]
fn jobs() {
    on_each_rig(|rig, engine| {
        let charges = [(); 3].map(|()| rig.start(Start::new("charge")));
        let jobs = repeated(rig, "take", |engine| engine.take_jobs(TakeJobs::new("pay").max(2)));
        assert_eq!(jobs.iter().map(|job| job.instance).collect::<Vec<_>>(), charges[..2]);
        repeated(rig, "finish", |engine| engine.finish_job(FinishJob::new(jobs[0].lease).set("receipt", 5)));
        assert_eq!(times_run(engine, charges[0], "pay"), 1);
        // A second failure would have used up its retries.
        repeated(rig, "fail", |engine| engine.fail_job(FailJob::new(jobs[1].lease)));
        let left = engine.take_jobs(TakeJobs::new("pay").max(9)).unwrap();
        assert_eq!(
            left.iter().map(|job| job.instance).collect::<std::collections::BTreeSet<_>>(),
            [charges[1], charges[2]].into()
        );
        repeated(rig, "decline", |engine| engine.fail_job(FailJob::new(left[0].lease).error("DECLINED")));
        assert_eq!(times_run(engine, left[0].instance, "unpaid"), 1);
        assert_eq!(
            code(engine.with_request_id("finish").finish_job(FinishJob::new(left[1].lease))),
            ErrorCode::Conflict
        );
    });
}

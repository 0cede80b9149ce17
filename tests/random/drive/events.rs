//! The driver as clock, sender and worker, and the check that the store waits for just what the live tokens do.

use std::collections::HashSet;
use std::sync::atomic::Ordering;
use std::time::Duration;

use rand::Rng;
use tokenway::*;

use super::Driver;
use tokenway_generator::{ERROR, JOBS, MESSAGES, SIGNALS};

/// A message that is not kept for a later receiver.
fn message(name: &str, key: Option<&str>) -> Message {
    key.into_iter().fold(Message::new(name).ttl(Duration::ZERO), |message, key| message.key(key))
}

fn awaits(tokens: &[Token], kind: AwaitedKind) -> impl Iterator<Item = &Awaited> {
    tokens.iter().flat_map(|token| &token.awaits).filter(move |awaited| awaited.kind == kind)
}

impl Driver<'_> {
    fn now(&self) -> Timestamp {
        Timestamp::from_unix_micros(self.now.load(Ordering::SeqCst))
    }

    /// No timer, subscription or job is missing, and none has outlived its token.
    pub(super) fn check_waits(&mut self) {
        let engine = self.engine();
        let tokens = engine.tokens(self.id).unwrap();
        let earliest = awaits(&tokens, AwaitedKind::Timer).map(|timer| timer.due.unwrap()).min();
        if earliest.is_some_and(|due| due <= self.now()) {
            // An `at` that had passed when it was armed.
            assert!(engine.tick().unwrap().fired > 0, "a due timer did not fire");
            return self.check_waits();
        }
        let tick = engine.tick().unwrap();
        assert_eq!((tick.fired, tick.next_due), (0, earliest), "timers and tokens disagree");

        let is_awaited = |kind, name, key| {
            awaits(&tokens, kind).any(|awaited| awaited.name.as_deref() == Some(name) && awaited.key.as_deref() == key)
        };
        for (name, key) in MESSAGES.into_iter().filter(|&(name, key)| !is_awaited(AwaitedKind::Message, name, key)) {
            assert_eq!(engine.message(message(name, key)).unwrap().delivered, 0, "no token awaits {name} {key:?}");
        }
        for name in SIGNALS.into_iter().filter(|name| !is_awaited(AwaitedKind::Signal, name, None)) {
            assert_eq!(engine.signal(Signal::new(name)).unwrap().delivered, 0, "no token awaits {name}");
        }
        assert_eq!(engine.tokens(self.id).unwrap(), tokens, "what nobody awaited moved a token");
        self.take_jobs(&engine, &tokens);
    }

    fn take_jobs(&mut self, engine: &Engine, tokens: &[Token]) {
        let working = || tokens.iter().filter(|token| token.waiting_for == WaitingFor::Job);
        let is_free = |token: &&Token| token.awaits[0].due.is_none_or(|due| due <= self.now());
        let free: HashSet<JobId> = working().filter(is_free).map(|token| token.job.unwrap()).collect();
        let taken: Vec<Job> =
            JOBS.iter().flat_map(|job| engine.take_jobs(TakeJobs::new(*job).max(1000)).unwrap()).collect();
        assert_eq!(taken.iter().map(|job| job.id).collect::<HashSet<_>>(), free, "jobs and tokens disagree");
        assert_eq!(taken.len(), free.len(), "a job was given twice");

        for held in std::mem::replace(&mut self.leases, taken) {
            if !free.contains(&held.id) && working().any(|token| token.job == Some(held.id)) {
                self.leases.push(held);
            } else {
                self.refused(ErrorCode::Conflict, |engine| engine.finish_job(FinishJob::new(held.lease)));
            }
        }
    }

    /// Makes happen what a token awaits. Another token may be the one that gets it.
    pub(super) fn bring_about(&mut self, token: &Token, awaited: &Awaited) {
        let (engine, name) = (self.engine(), awaited.name.as_deref().unwrap_or_default());
        match awaited.kind {
            AwaitedKind::Timer => assert!(self.pass_time(awaited.due.unwrap()) > 0, "a due timer did not fire"),
            AwaitedKind::Message => {
                let delivery = engine.message(message(name, awaited.key.as_deref())).unwrap();
                assert_eq!((delivery.delivered, delivery.buffered), (1, false), "{awaited:?}");
            }
            AwaitedKind::Signal => assert!(engine.signal(Signal::new(name)).unwrap().delivered > 0, "{awaited:?}"),
            AwaitedKind::Condition => self.meet_condition(token),
            _ => self.do_job(token, awaited),
        }
    }

    /// Makes the condition false and then true, in the token's own instance.
    fn meet_condition(&mut self, token: &Token) {
        for number in [0, 8] {
            self.engine().set(SetVariables::new(token.instance).set("number", number)).unwrap();
        }
    }

    /// Moves the clock to `due` or somewhat past it. Returns how many timers fired.
    fn pass_time(&mut self, due: Timestamp) -> u64 {
        let late = Duration::from_secs(if self.rng.random() { 0 } else { self.rng.random_range(0..600) });
        self.now.fetch_max(due.saturating_add(late).unix_micros(), Ordering::SeqCst);
        self.engine().tick().unwrap().fired
    }

    fn do_job(&mut self, token: &Token, awaited: &Awaited) {
        let (held, choice) =
            (self.leases.iter().position(|job| Some(job.id) == token.job), self.rng.random_range(0..8));
        let Some(place) = held.filter(|_| choice > 0) else {
            // Its backoff or its lease runs out.
            self.pass_time(awaited.due.unwrap());
            return;
        };
        let (engine, lease) = (self.engine(), self.leases.remove(place).lease);
        let answer = match choice {
            1 => engine.fail_job(FailJob::new(lease).error(ERROR)),
            2 | 3 => engine.fail_job(FailJob::new(lease).message("the line is busy")),
            _ => engine.finish_job(FinishJob::new(lease).set("number", self.rng.random_range(0..10))),
        };
        answer.unwrap();
        if choice <= 3 {
            self.failed_jobs.push(token.node.clone());
        }
        self.refused(ErrorCode::Conflict, |engine| engine.finish_job(FinishJob::new(lease)));
    }
}

//! Firing timers as they fall due, for as long as an application runs.
//!
//! One thread finds what is due and never waits for it to be done. Workers, started as they are needed, do it. Each
//! root, each timer start and the outbox is a lane that has one worker at a time, so a slow or locked one delays only
//! itself, and the database commits the workers' transactions together.

use std::collections::{HashMap, VecDeque};
use std::sync::atomic::{AtomicBool, Ordering};
use std::thread::Scope;
use std::time::Duration;

use parking_lot::{Condvar, Mutex};
use tokenway_core::{InstanceId, Topic};
use tokenway_script::Timestamp;
use uuid::Uuid;

use super::side_by_side::group_by;
use super::timers::{DueStart, Starts};
use super::unreadable::RECHECK_AFTER;
use super::{Runtime, is_unreadable};
use crate::callbacks::or_nothing;
use crate::errors::Result;
use crate::store::{OpenWait, WaitQuery};

/// The longest pause between two looks, and so how late another engine's timer may be seen.
const LONGEST_PAUSE: Duration = Duration::from_secs(1);
/// The shortest, so that thousands of new timers a second do not cause a look each.
const SHORTEST_PAUSE: Duration = Duration::from_millis(10);
/// As many as the server has threads for requests, so that timers are fired as fast as they can be set.
const MOST_WORKERS: usize = 64;
const WORKER_LINGERS: Duration = Duration::from_secs(10);
/// How many timers are read at a time, and about how many lanes wait for a worker at most.
const BATCH: usize = 512;

#[derive(Clone, PartialEq, Eq, Hash)]
enum Lane {
    Outbox,
    Start(String),
    Root(InstanceId),
}

enum Work {
    Sweep,
    Start(DueStart),
    Timers(Vec<OpenWait>),
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum LaneState {
    /// Queued, or with a worker.
    Busy,
    /// It has failed, and is left alone until this uptime.
    Resting(Duration),
}

#[derive(Default)]
struct Board {
    queue: VecDeque<(Lane, Work)>,
    lanes: HashMap<Lane, LaneState>,
    workers: usize,
    idle_workers: usize,
    is_closed: bool,
}

struct Scheduler<'a> {
    runtime: &'a Runtime,
    board: Mutex<Board>,
    has_work: Condvar,
}

/// When the outbox and the timer starts are looked at next. No commit announces those.
#[derive(Default)]
struct Rounds {
    /// An uptime.
    next: Duration,
    next_start: Option<Timestamp>,
}

impl Runtime {
    /// Returns once `stop` is set, the notifier has been told, and the work that had begun is done.
    pub fn run_scheduler(&self, stop: &AtomicBool) {
        let scheduler = &Scheduler { runtime: self, board: Mutex::default(), has_work: Condvar::new() };
        std::thread::scope(|scope| {
            let mut rounds = Rounds::default();
            loop {
                let seen = self.notifier.count();
                if stop.load(Ordering::Relaxed) {
                    break;
                }
                let began = self.environment.uptime();
                let pause = match or_nothing("the timer thread", || Some(scheduler.look(&mut rounds))) {
                    Some(Ok(pause)) => pause,
                    Some(Err(error)) => {
                        tracing::warn!(%error, "looking for timers failed, and will be tried again");
                        LONGEST_PAUSE
                    }
                    None => LONGEST_PAUSE,
                };
                scheduler.start_workers(scope);
                // A look that passes over very many timers of busy roots must leave time for firing them.
                let rest = self.elapsed(began).clamp(SHORTEST_PAUSE, LONGEST_PAUSE / 4);
                std::thread::sleep(rest);
                self.notifier.wait(seen, pause.saturating_sub(rest));
            }
            scheduler.board.lock().is_closed = true;
            scheduler.has_work.notify_all();
        });
    }
}

impl Scheduler<'_> {
    /// Queues what is due, and says how long it is until more may be.
    fn look(&self, rounds: &mut Rounds) -> Result<Duration> {
        let runtime = self.runtime;
        let now = runtime.now();
        let uptime = runtime.environment.uptime();
        self.board.lock().lanes.retain(|_, state| !matches!(state, LaneState::Resting(until) if *until <= uptime));

        if uptime >= rounds.next || rounds.next_start.is_some_and(|due| due <= now) {
            let starts = runtime.due_starts(now).unwrap_or_else(|error| {
                tracing::warn!(%error, "looking for timer starts failed, and will be tried again");
                Starts::default()
            });
            *rounds = Rounds { next: uptime + LONGEST_PAUSE, next_start: starts.next_due };
            self.offer(Lane::Outbox, Work::Sweep);
            for start in starts.due {
                self.offer(Lane::Start(start.schedule_id.clone()), Work::Start(start));
            }
        }
        if self.queue_due_timers(now)? {
            return Ok(Duration::ZERO);
        }
        let later = WaitQuery { after: Some((now.unix_micros(), Uuid::max())), ..WaitQuery::on(&Topic::Timer, 1) };
        let next_timer = runtime.store.waits(&later)?.pop().map(|timer| Timestamp::from_unix_micros(timer.due));
        let mut pause = rounds.next.saturating_sub(uptime);
        for due in next_timer.into_iter().chain(rounds.next_start) {
            pause = pause.min(due.duration_since(now));
        }
        Ok(pause)
    }

    /// Whether some are still to be fired, so that the next look should come soon.
    fn queue_due_timers(&self, now: Timestamp) -> Result<bool> {
        let mut query = WaitQuery { due_by: now.unix_micros(), ..WaitQuery::on(&Topic::Timer, BATCH) };
        let mut has_backlog = false;
        while self.board.lock().queue.len() < BATCH / 2 {
            let due = self.runtime.store.waits(&query)?;
            let is_all = due.len() < BATCH;
            query.after = due.last().map(|last| (last.due, last.id));
            for timers in group_by(due, |timer| timer.root) {
                has_backlog |= self.offer(Lane::Root(timers[0].root), Work::Timers(timers)) == LaneState::Busy;
            }
            if is_all {
                return Ok(has_backlog);
            }
        }
        Ok(true)
    }

    /// Queues the work unless its lane is busy or resting. A later look finds it again then.
    fn offer(&self, lane: Lane, work: Work) -> LaneState {
        let mut board = self.board.lock();
        if let Some(&state) = board.lanes.get(&lane) {
            return state;
        }
        board.lanes.insert(lane.clone(), LaneState::Busy);
        board.queue.push_back((lane, work));
        self.has_work.notify_one();
        LaneState::Busy
    }

    fn start_workers<'scope>(&'scope self, scope: &'scope Scope<'scope, '_>) {
        let mut board = self.board.lock();
        let wanted = board.queue.len().saturating_sub(board.idle_workers).min(MOST_WORKERS - board.workers);
        for _ in 0..wanted {
            match std::thread::Builder::new().spawn_scoped(scope, || self.work_until_idle()) {
                Ok(_) => board.workers += 1,
                Err(error) => return tracing::warn!(%error, "cannot start another thread for timers"),
            }
        }
    }

    fn work_until_idle(&self) {
        while let Some((lane, work)) = self.next_work() {
            let rest = match or_nothing("a timer's work", || Some(self.perform(work))) {
                Some(Ok(())) => None,
                Some(Err(error)) if is_unreadable(&error) => Some(RECHECK_AFTER),
                Some(Err(error)) => {
                    tracing::warn!(%error, "firing a timer failed, and will be tried again");
                    Some(LONGEST_PAUSE)
                }
                None => Some(LONGEST_PAUSE),
            };
            let lanes = &mut self.board.lock().lanes;
            match rest {
                Some(rest) => lanes.insert(lane, LaneState::Resting(self.runtime.environment.uptime() + rest)),
                None => lanes.remove(&lane),
            };
        }
    }

    /// `None` tells the worker to end.
    fn next_work(&self) -> Option<(Lane, Work)> {
        let mut board = self.board.lock();
        board.idle_workers += 1;
        self.has_work.wait_while_for(&mut board, |board| board.queue.is_empty() && !board.is_closed, WORKER_LINGERS);
        board.idle_workers -= 1;
        let next = if board.is_closed { None } else { board.queue.pop_front() };
        if next.is_none() {
            board.workers -= 1;
        }
        next
    }

    fn perform(&self, work: Work) -> Result<()> {
        match work {
            Work::Sweep => {
                self.runtime.recheck_unreadable()?;
                self.runtime.sweep_outbox()?;
                self.runtime.store.drop_expired_uploads(self.runtime.now())?;
            }
            Work::Start(start) => {
                self.runtime.fire_starts(vec![start])?;
            }
            Work::Timers(timers) => {
                for timer in timers {
                    if self.board.lock().is_closed {
                        break;
                    }
                    self.runtime.fire_timer(&timer, false)?;
                }
            }
        }
        Ok(())
    }
}

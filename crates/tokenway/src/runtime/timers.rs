//! Firing timers: those armed in instances, and those that start processes.

use tokenway_core::{Actor, Command, Error, Topic};
use tokenway_script::Timestamp;

use super::delivery::{Dispatcher, LONGEST_CHAIN};
use super::side_by_side::group_by;
use super::starts::{StartNode, TimerStart, timer_starts};
use super::{Preconditions, Runtime, is_unreadable};
use crate::errors::{Result, unless_late};
use crate::store::{Claim, OpenWait, Schedule, WaitQuery};
use crate::view::Tick;

/// How many timers are read at a time.
const BATCH: usize = 1024;

/// A timer start whose time has come.
pub(super) struct DueStart {
    pub schedule_id: String,
    start: StartNode,
    next: Schedule,
}

#[derive(Default)]
pub(super) struct Starts {
    pub due: Vec<DueStart>,
    /// When the first is due again, once those have fired.
    pub next_due: Option<Timestamp>,
}

/// What has come of firing some timers. One that fails does not stop the others.
#[derive(Default)]
struct Tally {
    fired: u64,
    first_failure: Option<Error>,
}

impl Tally {
    fn add(&mut self, outcome: Result<u64>) {
        match outcome {
            Ok(fired) => self.fired += fired,
            Err(error) if is_unreadable(&error) || self.first_failure.is_some() => {}
            Err(error) => self.first_failure = Some(error),
        }
    }

    fn total(self) -> Result<u64> {
        self.first_failure.map_or(Ok(self.fired), Err)
    }
}

impl Runtime {
    pub fn tick(&self) -> Result<Tick> {
        let now = self.now();
        // Refuses a schema that another engine has upgraded.
        self.deployments()?;
        // Each part is done even if one before it has failed.
        let rechecked = self.recheck_unreadable();
        let swept = self.sweep_outbox().and(self.store.drop_expired_uploads(now));
        let started = self.due_starts(now).and_then(|starts| Ok((self.fire_starts(starts.due)?, starts.next_due)));
        let fired = self.fire_timers(now);
        rechecked.and(swept)?;
        let (started, next_start) = started?;
        Ok(Tick { fired: started + fired?, next_due: self.next_timer()?.into_iter().chain(next_start).min() })
    }

    /// The timers of unreadable roots stay due, and must not keep a caller from sleeping.
    fn next_timer(&self) -> Result<Option<Timestamp>> {
        let mut query = WaitQuery::on(&Topic::Timer, 1);
        while let Some(timer) = self.store.waits(&query)?.pop() {
            if !self.unreadable.contains(timer.root) {
                return Ok(Some(Timestamp::from_unix_micros(timer.due)));
            }
            query.after = Some((timer.due, timer.id));
        }
        Ok(None)
    }

    fn fire_timers(&self, now: Timestamp) -> Result<u64> {
        let began = self.environment.uptime();
        let mut query = WaitQuery { due_by: now.unix_micros(), ..WaitQuery::on(&Topic::Timer, BATCH) };
        let mut tally = Tally::default();
        // A further round is for timers that were already due when the last one set them.
        let mut rounds = 0;
        while rounds <= LONGEST_CHAIN && self.elapsed(began) < self.settings.limits.run_time {
            let due = self.store.waits(&query)?;
            let Some(last) = due.last() else { break };
            query.after = Some((last.due, last.id));
            let ends_chain = rounds == LONGEST_CHAIN;
            let fire_each = |tally: &mut Tally, timers: Vec<OpenWait>| {
                for timer in timers {
                    tally.add(self.fire_timer(&timer, ends_chain).map(u64::from));
                }
            };
            if due.len() < BATCH {
                rounds += 1;
            }
            if self.would_share(due.len()) {
                for part in self.side_by_side(group_by(due, |timer| timer.root), Tally::default, fire_each) {
                    tally.add(part.total());
                }
            } else {
                fire_each(&mut tally, due);
            }
        }
        tally.total()
    }

    /// Whether it fired: not if another engine was quicker.
    pub(super) fn fire_timer(&self, timer: &OpenWait, ends_chain: bool) -> Result<bool> {
        let command = Command::Fire { triggers: &[timer.id], values: &Vec::new() };
        let preconditions = Preconditions { ends_chain, ..Preconditions::default() };
        let fired = self.step(timer.root, &Actor::default(), command, &preconditions, |_, _, _| Ok(()));
        let Some(committed) = unless_late(fired)? else { return Ok(false) };
        self.deliver(committed.follow_up);
        Ok(true)
    }

    pub(super) fn due_starts(&self, now: Timestamp) -> Result<Starts> {
        let deployments = self.deployments()?;
        let all = deployments.timer_starts.get_or_init(|| {
            self.with_context(&deployments, |context| timer_starts(context.catalog, &context.setting()))
        });
        let calendar = self.directory(&deployments).calendar();
        let mut starts = Starts::default();
        for timer_start in all {
            let Some((id, Schedule { fired, timer })) = self.schedule_of(timer_start)? else { continue };
            let mut timer = timer.and_then(|timer| timer.following_zone(&calendar));
            if let Some(due) = timer.take_if(|timer| timer.due <= now) {
                timer = due.next(now, &calendar);
                let next = Schedule { fired: fired + 1, timer: timer.clone() };
                starts.due.push(DueStart { schedule_id: id.to_owned(), start: timer_start.start, next });
            }
            starts.next_due = starts.next_due.into_iter().chain(timer.map(|timer| timer.due)).min();
        }
        Ok(starts)
    }

    /// Gives how many it has started: not those for which another engine was quicker.
    pub(super) fn fire_starts(&self, due: Vec<DueStart>) -> Result<u64> {
        let mut dispatcher = Dispatcher::new(self);
        let mut tally = Tally::default();
        for DueStart { schedule_id, start, next } in due {
            tally.add(dispatcher.start(start, &Vec::new(), Claim::Schedule(schedule_id, next)).map(u64::from));
        }
        dispatcher.run();
        tally.total()
    }

    /// Which schedule is a start's own is settled once, since no engine writes to the others.
    fn schedule_of<'a>(&self, start: &'a TimerStart) -> Result<Option<(&'a str, Schedule)>> {
        let place = match start.own_schedule.get() {
            Some(&place) => place,
            None => {
                let place = self.find_own_schedule(start)?;
                *start.own_schedule.get_or_init(|| place)
            }
        };
        let Some((id, first)) = start.schedules.get(place) else { return Ok(None) };
        let schedule = self.store.schedule(id)?.unwrap_or_else(|| Schedule { fired: 0, timer: Some(first.clone()) });
        Ok(Some((id, schedule)))
    }

    /// Schema 1 began a schedule for each version, and one of those that has fired must not lose its count.
    fn find_own_schedule(&self, start: &TimerStart) -> Result<usize> {
        let last = start.schedules.len().saturating_sub(1);
        for (place, (id, _)) in start.schedules[..last].iter().enumerate() {
            if self.store.schedule(id)?.is_some() {
                return Ok(place);
            }
        }
        Ok(last)
    }
}

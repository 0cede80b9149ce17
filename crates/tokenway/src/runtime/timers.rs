//! Firing timers: those armed in instances, and those that start processes.

use tokenway_core::{Actor, Command, Topic};
use tokenway_script::Timestamp;

use super::delivery::{Dispatcher, LONGEST_CHAIN};
use super::starts::{TimerStart, timer_starts};
use super::{Preconditions, Runtime};
use crate::errors::{Result, unless_late};
use crate::store::{Claim, OpenWait, Schedule, WaitQuery};
use crate::view::Tick;

/// How many timers are read at a time.
const BATCH: usize = 256;

impl Runtime {
    pub fn tick(&self) -> Result<Tick> {
        let now = self.now();
        // Refuses a schema that another engine has upgraded.
        self.deployments()?;
        self.sweep_outbox()?;
        let starts = self.fire_starts(now)?;
        let fired = starts.fired + self.fire_timers(now)?;
        let next_timer = self.store.first_wait(&Topic::Timer)?.map(|wait| Timestamp::from_unix_micros(wait.due));
        Ok(Tick { fired, next_due: next_timer.into_iter().chain(starts.next_due).min() })
    }

    fn fire_timers(&self, now: Timestamp) -> Result<u64> {
        let began = self.environment.uptime();
        let mut query = WaitQuery { due_by: now.unix_micros(), ..WaitQuery::on(&Topic::Timer, BATCH) };
        let mut fired = 0;
        let mut first_failure = None;
        // A further round is for timers that were already due when the last one set them.
        let mut rounds = 0;
        while rounds <= LONGEST_CHAIN && self.elapsed(began) < self.settings.limits.run_time {
            let due = self.store.waits(&query)?;
            let Some(last) = due.last() else { break };
            query.after = Some((last.due, last.id));
            for timer in &due {
                match self.fire_timer(timer, rounds == LONGEST_CHAIN) {
                    Ok(has_fired) => fired += u64::from(has_fired),
                    // One damaged instance must not stop the timers of all others.
                    Err(error) => first_failure = first_failure.or(Some(error)),
                }
            }
            if due.len() < BATCH {
                rounds += 1;
            }
        }
        match first_failure {
            Some(error) => Err(error),
            None => Ok(fired),
        }
    }

    /// Whether it fired: not if another engine was quicker.
    fn fire_timer(&self, timer: &OpenWait, ends_chain: bool) -> Result<bool> {
        let command = Command::Fire { triggers: &[timer.id], values: &Vec::new() };
        let preconditions = Preconditions { ends_chain, ..Preconditions::default() };
        let fired = self.step(timer.root, &Actor::default(), command, &preconditions, |_, _, _| Ok(()));
        let Some(committed) = unless_late(fired)? else { return Ok(false) };
        self.deliver(committed.follow_up);
        Ok(true)
    }

    fn fire_starts(&self, now: Timestamp) -> Result<Tick> {
        let deployments = self.deployments()?;
        let starts = deployments.timer_starts.get_or_init(|| {
            self.with_context(&deployments, |context| timer_starts(context.catalog, &context.setting()))
        });
        let mut dispatcher = Dispatcher::new(self);
        let mut tick = Tick { fired: 0, next_due: None };
        for timer_start in starts {
            let Some((id, Schedule { fired, mut timer })) = self.schedule_of(timer_start)? else { continue };
            if let Some(due) = timer.take_if(|timer| timer.due <= now) {
                timer = due.next(now);
                let claim = Claim::Schedule(id.to_owned(), Schedule { fired: fired + 1, timer: timer.clone() });
                tick.fired += u64::from(dispatcher.start(timer_start.start, &Vec::new(), claim)?);
            }
            tick.next_due = tick.next_due.into_iter().chain(timer.map(|timer| timer.due)).min();
        }
        dispatcher.run();
        Ok(tick)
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

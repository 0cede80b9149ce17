//! Firing timers: those armed in instances, and those that start processes.

use std::time::Instant;

use tokenway_core::{Command, Timer, Topic, find};
use tokenway_model::{Template, Trigger};

use super::mail::{LONGEST_CHAIN, Routed, triggered_starts};
use super::transaction::Terms;
use super::{Engine, unless_late};
use crate::store::{Claim, Schedule, WaitQuery};
use crate::{Result, Tick, Timestamp};

const BATCH: usize = 256;

impl Engine {
    /// Fires every timer that is due by the engine's clock, earliest first, and finishes any delivery that a crash
    /// cut short. Call it regularly, or use [`timer_thread`](Self::timer_thread). For the operator.
    ///
    /// Any number of engines may tick on one database: each timer fires once.
    #[tracing::instrument(level = "debug", skip_all)]
    pub fn tick(&self) -> Result<Tick> {
        self.require_operator("fire timers")?;
        self.once(&"tick", |request| self.remember(request, self.fire_all()?))
    }

    fn fire_all(&self) -> Result<Tick> {
        let (store, now) = (&self.shared.store, self.now());
        self.known()?;
        self.route(store.stranded(now)?);
        let (started, next_start) = self.fire_starts(now)?;
        let fired = started + self.fire_timers(now)?;
        let next_timer =
            store.waits(&WaitQuery::on(&Topic::Timer, 1))?.pop().map(|found| Timestamp::from_unix_micros(found.due));
        Ok(Tick { fired, next_due: next_timer.into_iter().chain(next_start).min() })
    }

    fn fire_timers(&self, now: Timestamp) -> Result<u64> {
        let (mut fired, mut failure, began) = (0, None, Instant::now());
        let mut query = WaitQuery { due_by: now.unix_micros(), ..WaitQuery::on(&Topic::Timer, BATCH) };
        let mut rounds = 0;
        while rounds <= LONGEST_CHAIN && began.elapsed() < self.shared.settings.limits.run_time {
            let due = self.shared.store.waits(&query)?;
            let Some(last) = due.last() else { break };
            query.after = Some((last.due, last.id));
            // A further round is for timers that were already due when the last one set them.
            let terms = Terms { halts: rounds == LONGEST_CHAIN, ..Terms::default() };
            rounds += usize::from(due.len() < BATCH);
            for found in &due {
                let command = Command::Fire { triggers: &[found.id], values: &Vec::new() };
                match unless_late(self.step(found.root, command, &terms, |_, _, _| Ok(()))) {
                    Ok(Some(((), topics))) => {
                        fired += 1;
                        self.route(topics);
                    }
                    Ok(None) => {}
                    // One damaged instance must not stop the timers of all others.
                    Err(error) => failure = failure.or(Some(error)),
                }
            }
        }
        failure.map_or(Ok(fired), Err)
    }

    /// How many instances were started, and when the next start is due.
    fn fire_starts(&self, now: Timestamp) -> Result<(u64, Option<Timestamp>)> {
        let (known, mut started, mut next_due, mut routed) = (self.known()?, 0, Vec::new(), Routed::default());
        for (ix, node, trigger) in triggered_starts(&known.catalog) {
            let (definition, deployed) = (&known.catalog[ix], known.catalog.deployed(ix));
            let setting =
                tokenway_script::Setting { now: deployed.at, ..self.with_context(&known, |context| context.setting()) };
            let fill_in = |template: &Template| {
                template.evaluate(&setting, &|name| find(&definition.top.variables, name).cloned())
            };
            let first = Timer::set(trigger, deployed.at, &fill_in).inspect_err(|fault| {
                tracing::warn!(process = ?definition.key, fault = ?fault.to_string(), "a timer start cannot be set");
            });
            let Ok(Some(first)) = first else { continue };
            // A fixed time must not come round again with each new version.
            let occasion =
                if matches!(trigger, Trigger::At(_)) { first.due.to_string() } else { deployed.version.to_string() };
            let id = format!("{} {} {occasion}", definition.key, definition[node].id);
            let Schedule { fired, mut timer } =
                self.shared.store.schedule(&id)?.unwrap_or(Schedule { fired: 0, timer: Some(first) });
            if let Some(due) = timer.take_if(|timer| timer.due <= now) {
                timer = due.next(now);
                let claim = Claim::Schedule(id, Schedule { fired: fired + 1, timer: timer.clone() });
                started += u64::from(self.start_at(ix, node, &Vec::new(), claim, &mut routed)?);
            }
            next_due.extend(timer.map(|timer| timer.due));
        }
        self.route(routed.into_pending());
        Ok((started, next_due.into_iter().min()))
    }
}

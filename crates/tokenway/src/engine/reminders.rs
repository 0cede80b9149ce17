//! A thread that tells of each task that has fallen due. No event marks that, so a record for each task says that it was told.

use std::collections::{HashMap, HashSet};
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::Duration;

use tokenway_core::{ErrorCode, TaskId};

use super::{Background, Engine};
use crate::errors::Result;
use crate::store::{Expected, RecordChange, Written, to_json};
use crate::{Task, TaskQuery};

/// A record's id is its task's. Its value is the due time that was told of, or an engine's claim to be telling.
const KIND: &str = "reminder";
const CLAIM: &str = "\"claimed by ";
const PAGE: usize = 50;
const FIRST_BACKOFF: Duration = Duration::from_secs(1);
const INTERVAL: Duration = Duration::from_secs(30);
/// A claim that has been seen for this long is that of an engine that died.
const CLAIM_PATIENCE: Duration = Duration::from_secs(600);

type Failure = Box<dyn std::error::Error + Send + Sync>;

impl Engine {
    /// For Tokenway's own mail: runs `tell` at least once for each overdue task, in one engine of several, and again if
    /// the task gets another due time.
    #[doc(hidden)]
    pub fn remind(&self, tell: impl FnMut(&Task) -> Result<(), Failure> + Send + 'static) -> Result<Background> {
        self.require_operator("send reminders")?;
        Ok(self.in_background(move |engine, stop| {
            let mut reminders = Reminders { engine, stop, tell, claims: HashMap::new() };
            let mut backoff = FIRST_BACKOFF;
            while !stop.load(Ordering::Relaxed) {
                let mut pause = INTERVAL;
                if let Err(error) = reminders.round() {
                    tracing::warn!(%error, "a reminder failed, and will be tried again");
                    pause = backoff;
                    backoff = INTERVAL.min(backoff * 2);
                } else {
                    backoff = FIRST_BACKOFF;
                }
                // Dropping the `Background` wakes it, but the store may have used up that wake-up.
                if !stop.load(Ordering::Relaxed) {
                    std::thread::park_timeout(pause);
                }
            }
        }))
    }
}

struct Reminders<'a, F> {
    engine: &'a Engine,
    stop: &'a AtomicBool,
    tell: F,
    /// When each claim was first seen.
    claims: HashMap<String, Duration>,
}

impl<F: FnMut(&Task) -> Result<(), Failure>> Reminders<'_, F> {
    fn round(&mut self) -> Result<(), Failure> {
        let mut records: HashMap<_, _> = self.engine.runtime.store.records(KIND, KIND)?.into_iter().collect();
        let values: HashSet<_> = records.values().collect();
        self.claims.retain(|claim, _| values.contains(claim));
        let (mut query, mut outcome) = (TaskQuery::new(), Ok(()));
        loop {
            let tasks = self.engine.tasks(query.overdue().limit(PAGE))?;
            let Some(last) = tasks.last() else { break };
            query = TaskQuery::new().after(last.id);
            for task in &tasks {
                if self.stop.load(Ordering::Relaxed) {
                    return outcome;
                }
                // One that fails does not hold up the others.
                let told = self.tell_once(task, records.remove(&task.id.to_string()));
                outcome = outcome.and(told);
            }
        }
        for (id, value) in records {
            let found = self.engine.task(id.parse::<TaskId>().map_err(|_| "a reminder's record is damaged")?);
            if found.is_err_and(|error| matches!(error.code(), ErrorCode::NotFound | ErrorCode::Conflict)) {
                self.replace(&id, Some(&value), None)?;
            }
        }
        outcome
    }

    fn tell_once(&mut self, task: &Task, record: Option<String>) -> Result<(), Failure> {
        let (id, told) = (task.id.to_string(), to_json(&task.due)?);
        if record.as_deref().is_some_and(|record| record == told || self.is_live_claim(record)) {
            return Ok(());
        }
        let claim = format!("{CLAIM}{}\"", self.engine.runtime.environment.new_id());
        if !self.replace(&id, record.as_deref(), Some(claim.clone()))? {
            return Ok(());
        }
        let outcome = (self.tell)(task);
        self.replace(&id, Some(&claim), outcome.is_ok().then_some(told))?;
        outcome
    }

    fn is_live_claim(&mut self, record: &str) -> bool {
        if !record.starts_with(CLAIM) {
            return false;
        }
        let runtime = &self.engine.runtime;
        let seen = *self.claims.entry(record.to_owned()).or_insert_with(|| runtime.environment.uptime());
        runtime.elapsed(seen) < CLAIM_PATIENCE
    }

    /// Says whether the record was still `old`.
    fn replace(&self, id: &str, old: Option<&str>, value: Option<String>) -> Result<bool> {
        let expected = old.map_or(Expected::Nothing, Expected::Value);
        let change = RecordChange { kind: KIND, id, owner: KIND, expected, value };
        Ok(self.engine.runtime.store.change_records(vec![change], None)? == Written::Done)
    }
}

//! One scenario while it runs: its engine, and the instances that it has started.

use std::collections::{BTreeSet, HashSet};

use tokenway::{Engine, Error, Event, InstanceId, InstanceQuery, Job};

use crate::clock::Clock;
use crate::file::{Step, StepKind};
use crate::report::{Mismatch, listed};

pub(crate) struct Session {
    pub engine: Engine,
    pub clock: Clock,
    /// Of every loaded process.
    pub nodes: BTreeSet<String>,
    pub instances: Vec<(InstanceId, Option<String>)>,
    /// Jobs whose leases `extend_job` has kept for a later step, each with the instance of its step.
    pub held_jobs: Vec<(InstanceId, Job)>,
}

/// Why a step could not be carried out.
pub(crate) enum Stop {
    Engine(Error),
    /// A mistake in the scenario, which `refused` must not excuse.
    Scenario(Mismatch),
}

impl From<Error> for Stop {
    fn from(error: Error) -> Self {
        Self::Engine(error)
    }
}

impl From<Stop> for Mismatch {
    fn from(stop: Stop) -> Self {
        match stop {
            Stop::Engine(error) => Self::new("engine", "an answer", format!("{}: {error}", error.code())),
            Stop::Scenario(mismatch) => mismatch,
        }
    }
}

impl Session {
    pub fn started(&mut self, id: InstanceId, name: Option<String>) {
        self.instances.push((id, name));
    }

    /// Takes in the root instances that messages, signals and timers have started. The last one gets the name.
    pub fn notice_starts(&mut self, name: Option<&str>) -> Result<(), Stop> {
        let known: HashSet<InstanceId> = self.instances.iter().map(|(id, _)| *id).collect();
        let mut new = self.engine.instances(InstanceQuery::new())?;
        new.retain(|instance| instance.parent.is_none() && !known.contains(&instance.id));
        let last = new.pop();
        new.iter().for_each(|instance| self.started(instance.id, None));
        match (last, name) {
            (Some(last), _) => self.started(last.id, name.map(str::to_owned)),
            (None, Some(name)) => {
                return Err(Stop::Scenario(Mismatch::new("instance", format!("a new one to name {name}"), "none")));
            }
            (None, None) => {}
        }
        Ok(())
    }

    /// The instance of that name, or else the one started last.
    pub fn instance(&self, name: Option<&str>) -> Result<InstanceId, Stop> {
        let found = self.instances.iter().rfind(|(_, given)| name.is_none() || given.as_deref() == name);
        found.map(|(id, _)| *id).ok_or_else(|| {
            let names = self.instances.iter().filter_map(|(_, name)| name.as_ref());
            Stop::Scenario(match name {
                Some(name) => Mismatch::new("instance", format!("one named {name}"), listed(names)),
                None => Mismatch::new("instance", "one that an earlier step started", "none"),
            })
        })
    }

    /// Every way in which the step went otherwise than expected.
    pub fn run(&mut self, step: &Step) -> Result<Vec<Mismatch>, Stop> {
        let instance = step.instance.as_deref();
        match &step.kind {
            StepKind::Act(action) => Ok(action.run(self, instance)?.into_iter().collect()),
            StepKind::Expect(expectations) => {
                let id = self.instance(instance)?;
                let mut mismatches = Vec::new();
                for expectation in expectations {
                    mismatches.extend(expectation.check(self, id)?);
                }
                Ok(mismatches)
            }
        }
    }

    /// Where the instance stands, which usually explains a failure.
    pub fn situation(&self, instance: Option<&str>) -> Result<Vec<String>, Stop> {
        const SHOWN: usize = 8;
        let id = self.instance(instance)?;
        let (instance, tokens) = (self.engine.instance(id)?, self.engine.tokens(id)?);
        let incidents = instance.incidents.iter().map(|it| format!("incident at {}: {}", it.node, it.message));
        let waiting = tokens.iter().filter(|token| token.incident.is_none());
        let mut notes: Vec<String> = incidents.chain(waiting.map(|it| format!("{} {}", it.node, it.reason))).collect();
        match notes.len() {
            0 => notes.push(format!("the instance is {}", instance.status)),
            1..=SHOWN => {}
            count => drop(notes.splice(SHOWN.., [format!("and {} more", count - SHOWN)])),
        }
        Ok(notes)
    }

    pub fn histories(&self) -> Result<Vec<Vec<Event>>, Error> {
        self.instances.iter().map(|(id, _)| self.engine.history(*id)).collect()
    }
}

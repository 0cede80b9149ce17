//! Runs scenario files, each scenario on a fresh engine over a store of the caller's choice.

use std::collections::VecDeque;
use std::path::Path;
use std::sync::{Arc, Mutex, PoisonError};

use tokenway::{Builder, Engine, Error};

use crate::clock::Clock;
use crate::file::{Scenario, ScenarioFile};
use crate::report::{Failure, FileReport, ScenarioReport, Unreached};
use crate::session::{Session, Stop};

/// Makes an engine over one store: the same store each time that it is called.
pub type Opener = Box<dyn FnMut(Builder) -> Result<Engine, Error>>;

pub struct Runner {
    new_store: Box<dyn Fn() -> Opener>,
    reopen: bool,
}

impl Runner {
    pub fn in_memory() -> Self {
        Self::new(|| Box::new(|builder| Ok(builder.in_memory())))
    }

    /// `new_store` is called once for each scenario, and must give an empty store.
    pub fn new(new_store: impl Fn() -> Opener + 'static) -> Self {
        Self { new_store: Box::new(new_store), reopen: false }
    }

    /// Drops the engine after every step and opens the store again, which shows any state that is not stored.
    pub fn reopening(self) -> Self {
        Self { reopen: true, ..self }
    }

    pub fn run_file(&self, path: &Path) -> FileReport {
        let mut report = FileReport::new(path);
        let file = match ScenarioFile::read(path) {
            Ok(file) => file,
            Err(diagnostics) => return FileReport { diagnostics, ..report },
        };
        for scenario in &file.scenarios {
            match self.run(&file, scenario) {
                Ok((outcome, unreached)) => {
                    report.scenarios.push(outcome);
                    unreached.into_iter().for_each(|process| process.merge_into(&mut report.unreached));
                }
                // The other scenarios have the same processes and store, and would only say the same.
                Err(error) => return report.stopped_by(&error),
            }
        }
        report
    }

    fn run(&self, file: &ScenarioFile, scenario: &Scenario) -> Result<(ScenarioReport, Vec<Unreached>), Error> {
        let mut open = (self.new_store)();
        let clock = Clock::new();
        let builder = builders(file, scenario, clock.clone());
        let engine = open(builder())?;
        engine.set_directory(&file.roster)?;
        engine.deploy(file.deploy())?;
        // Nothing has run yet, so every node is among the missed.
        let nodes = engine.coverage()?.into_iter().flat_map(|process| process.missed_nodes).collect();
        let mut session = Session { engine, clock, nodes, instances: Vec::new(), held_jobs: Vec::new() };

        let mut failure = None;
        for (number, step) in (1..).zip(&scenario.steps) {
            let mismatches = session.run(step).unwrap_or_else(|stop: Stop| vec![stop.into()]);
            if !mismatches.is_empty() {
                let notes = session.situation(step.instance.as_deref()).unwrap_or_default();
                failure = Some(Failure::new(&file.source, step.span, number, mismatches, notes));
                break;
            }
            if self.reopen {
                drop(session.engine);
                // Each instance takes the next seed, and a new engine must go on where the old one stopped.
                session.engine = open(builder().seed(scenario.seed.wrapping_add(session.instances.len() as u64)))?;
            }
        }
        let coverage = session.engine.coverage()?;
        let unreached = coverage.into_iter().map(|it| Unreached::new(file.home_of(&it.process), it)).collect();
        // What made a step fail may have lost the histories too, and the step says more.
        let histories =
            if failure.is_some() { session.histories().unwrap_or_default() } else { session.histories()? };
        Ok((ScenarioReport { name: scenario.name.clone(), failure, histories }, unreached))
    }
}

/// Gives builders that share the scenario's clock and its list of random values.
fn builders(file: &ScenarioFile, scenario: &Scenario, clock: Clock) -> impl Fn() -> Builder {
    let random = scenario.random.clone().map(|values| Arc::new(Mutex::new(VecDeque::from(values))));
    move || {
        let builder =
            file.functions.iter().fold(Engine::builder(), |builder, function| function.add_to(builder, &clock));
        let clock = clock.clone();
        let builder = builder.clock(move || clock.now()).seed(scenario.seed);
        match random.clone() {
            Some(values) => {
                builder.random(move |_, _| values.lock().unwrap_or_else(PoisonError::into_inner).pop_front())
            }
            None => builder,
        }
    }
}

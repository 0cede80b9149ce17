//! Runs a random process to its end in a random order, checking on the way what must always hold.

mod events;
mod repairs;

use std::collections::HashMap;
use std::sync::Arc;
use std::sync::atomic::{AtomicI64, Ordering};

use rand::seq::IndexedRandom;
use rand::{Rng, SeedableRng};
use rand_chacha::ChaCha8Rng;
use tokenway::*;

use tokenway_generator::{DECISION, processes};

/// After this many steps, boundary events and event subprocesses are not set off on purpose, so that the run ends.
const UNRULY_STEPS: usize = 100;

/// Gives the engine for the next command: the same one, or the same store opened again.
pub type Open<'a> = &'a mut dyn FnMut(Builder) -> Engine;

struct Driver<'a> {
    rng: ChaCha8Rng,
    open: Open<'a>,
    builder: Builder,
    /// The latest text of each process.
    files: Vec<String>,
    id: InstanceId,
    /// The clock, in microseconds.
    now: Arc<AtomicI64>,
    /// The jobs that were taken, and not yet finished or failed.
    leases: Vec<Job>,
    /// The nodes whose jobs were failed, and which may therefore have incidents.
    failed_jobs: Vec<String>,
}

/// The history of one run, with ids replaced by their order of appearance.
pub fn run(seed: u64, open: Open) -> Vec<String> {
    run_meddling(seed, open, &mut |_, _| {})
}

/// The same, with `meddle` called before each step.
fn run_meddling(seed: u64, open: Open, meddle: &mut dyn FnMut(&mut Driver, usize)) -> Vec<String> {
    let mut rng = ChaCha8Rng::seed_from_u64(seed);
    let directory = Roster::new().group("staff", ["anna", "boris"]);
    let now = Arc::new(AtomicI64::new(0));
    let clock = now.clone();
    let builder =
        Engine::builder().clock(move || Timestamp::from_unix_micros(clock.load(Ordering::SeqCst))).directory(directory);
    let files = processes(&mut rng, 4);
    open(builder.clone())
        .deploy(
            files.iter().fold(Deploy::new().text("decision", DECISION), |deploy, file| deploy.text("random", &**file)),
        )
        .unwrap();
    let id = open(builder.clone()).start(Start::new("main").seed(seed)).unwrap().id;

    let mut driver = Driver { rng, open, builder, files, id, now, leases: Vec::new(), failed_jobs: Vec::new() };
    for step in 0..5000 {
        meddle(&mut driver, step);
        if driver.engine().instance(id).unwrap().status != Status::Running {
            driver.check_nothing_is_left();
            return driver.history();
        }
        driver.check_waits();
        // That fires the timers that are overdue, which may end it.
        if driver.engine().instance(id).unwrap().status == Status::Running {
            driver.act(step < UNRULY_STEPS);
        }
    }
    panic!("seed {seed} did not end");
}

impl Driver<'_> {
    fn engine(&mut self) -> Engine {
        (self.open)(self.builder.clone())
    }

    fn act(&mut self, unruly: bool) {
        let engine = self.engine();
        let tokens = engine.tokens(self.id).unwrap();
        let listed = engine.tasks(TaskQuery::new()).unwrap();
        let mut held: Vec<TaskId> = tokens.iter().filter_map(|token| token.task).collect();
        held.sort();
        assert_eq!(listed.iter().map(|task| task.id).collect::<Vec<_>>(), held, "tasks and tokens disagree");

        if self.rng.random_ratio(1, 200) {
            engine.cancel(self.id).unwrap();
            return;
        }
        let waits_for_others = |token: &Token| matches!(token.waiting_for, WaitingFor::Join | WaitingFor::Compensation);
        let movable: Vec<&Token> = tokens.iter().filter(|token| !waits_for_others(token)).collect();
        let token = movable.choose(&mut self.rng).expect("a running instance hangs in silence");
        if unruly
            && self.rng.random_ratio(1, 4)
            && let Some(awaited) = token.awaits.choose(&mut self.rng)
        {
            self.bring_about(token, awaited);
        } else if let Some(incident) = token.incident {
            let planned = token.reason.contains("zero") || self.failed_jobs.contains(&token.node);
            assert!(planned, "an unplanned incident: {}", token.reason);
            self.refused(ErrorCode::InvalidInput, |engine| {
                engine.retry(Retry::new(incident).set("divisor", 1).set("nope", 1))
            });
            self.engine().retry(Retry::new(incident).set("divisor", 4)).unwrap();
        } else if let Some(task) = listed.iter().find(|task| Some(task.id) == token.task) {
            self.do_task(task);
        } else {
            self.bring_about(token, &token.awaits[0]);
        }
    }

    fn do_task(&mut self, task: &Task) {
        let user = task.assignee.as_deref().unwrap_or(if self.rng.random() { "anna" } else { "boris" });
        let good = Complete::new(task.id).set("number", self.rng.random_range(0..10));
        match self.rng.random_range(0..8) {
            0 => self.refused(ErrorCode::InvalidInput, |engine| {
                engine.as_user(user).complete(good.clone().set("number", 99))
            }),
            1 => self.refused(ErrorCode::Forbidden, |engine| engine.as_user("zoe").complete(good.clone())),
            2 => drop(self.engine().as_user(user).claim(task.id).unwrap()),
            _ => {
                self.engine().as_user(user).complete(good.clone()).unwrap();
                self.refused(ErrorCode::Conflict, |engine| engine.as_user(user).complete(good.clone()));
            }
        }
    }

    fn refused(&mut self, code: ErrorCode, command: impl Fn(&Engine) -> Result<Instance>) {
        let (engine, id) = (self.engine(), self.id);
        let state = || (engine.instance(id).unwrap(), engine.tokens(id).unwrap(), engine.history(id).unwrap().len());
        let before = state();
        assert_eq!(command(&engine).unwrap_err().code(), code);
        assert_eq!(state(), before, "a refused command changed something");
    }

    fn check_nothing_is_left(&mut self) {
        let engine = self.engine();
        assert_eq!(engine.tokens(self.id).unwrap(), []);
        assert_eq!(engine.tasks(TaskQuery::new()).unwrap(), []);
        assert_eq!(engine.instances(InstanceQuery::new().status(Status::Running)).unwrap(), []);
        // By then any lease or backoff that was left behind would have run out.
        self.now.fetch_add(24 * 3600 * 1_000_000, Ordering::SeqCst);
        self.check_waits();
    }

    fn history(&mut self) -> Vec<String> {
        let (engine, mut instances) = (self.engine(), HashMap::new());
        let describe = |event: Event| {
            let count = instances.len();
            let instance = *instances.entry(event.instance).or_insert(count);
            let Event { sequence, at, event, node, user, assignee, flow, message, values, .. } = event;
            format!("{sequence} {at} {instance} {event} {node:?} {user:?} {assignee:?} {flow:?} {message:?} {values:?}")
        };
        let mut history: Vec<String> = engine.history(self.id).unwrap().into_iter().map(describe).collect();
        history.push(format!("{:?}", engine.instance(self.id).unwrap().variables));
        history
    }
}

#[test]
fn the_runs_reach_every_kind_of_node_and_job_event() {
    let mut history = Vec::new();
    for seed in 0..60 {
        let mut engine = None;
        history.extend(run(seed, &mut |builder| engine.get_or_insert_with(|| builder.in_memory()).clone()));
    }
    let nodes = ["catch", "throw", "boundary", "handler", "event_gateway", "inclusive_gateway", "service_task"];
    let nodes = nodes.into_iter().chain(["undo", "cancelled", "decision_task"]);
    let completions: Vec<String> = nodes.map(|node| format!("node_completed Some(\"{node}")).collect();
    let events = ["job_taken", "job_failed", "node_compensated", "escalation_uncaught", "variables_set"];
    for wanted in completions.iter().map(String::as_str).chain(events) {
        assert!(history.iter().any(|event| event.contains(wanted)), "no run had {wanted}");
    }
}

//! The application on one machine. It does random work, repeats what got no answer, and restarts after a crash.

use std::sync::Arc;
use std::time::Duration;

use rand::Rng;
use rand::seq::IndexedRandom;
use tokenway_generator::{ERROR, JOBS, MESSAGES, SIGNALS};

use super::ledger::Order;
use super::machine::Machine;
use super::world::World;
use crate::{Engine, ErrorCode, FailJob, IncidentQuery, InstanceQuery, Job, Message, Result, Signal, Start, Status};
use crate::{Migrate, Move, TakeJobs, TaskQuery};

/// Actions in one run, of all clients together.
const ACTIONS: usize = 72;

pub struct Client<'a> {
    world: &'a Arc<World>,
    number: usize,
    machine: Arc<Machine>,
    engine: Engine,
    /// Kept after their leases have run out, so that some are answered too late.
    jobs: Vec<Job>,
}

impl<'a> Client<'a> {
    pub fn new(world: &'a Arc<World>, number: usize) -> Self {
        let (machine, engine) = Machine::boot(world, Some(number));
        Self { world, number, machine, engine, jobs: Vec::new() }
    }

    /// Gives the engine as the work has left it.
    pub fn run(mut self) -> Engine {
        for _ in 0..ACTIONS / self.world.engines {
            self.world.monitor.lock().command_begins(self.number);
            if let Err(error) = self.act().and_then(|()| self.read_feed()) {
                assert_eq!(error.code(), ErrorCode::Storage, "{error}");
            }
            self.engine.runtime.for_each_cached_root(|root| assert_eq!(root.drifted_index(), None));
            if self.machine.has_crashed() {
                (self.machine, self.engine) = Machine::boot(self.world, Some(self.number));
            }
        }
        self.engine
    }

    fn read_feed(&self) -> Result<()> {
        if self.roll(3) == 0 {
            super::feed::read_on(self.world, self.number, &self.engine, 1 + self.roll(40) as usize)?;
        }
        Ok(())
    }

    fn roll(&self, sides: u32) -> u32 {
        self.world.draw(|rng| rng.random_range(0..sides))
    }

    fn pick<T: Clone>(&self, items: &[T]) -> Option<T> {
        self.world.draw(|rng| items.choose(rng).cloned())
    }

    fn act(&mut self) -> Result<()> {
        // Any client may repeat an order, also one that another is still waiting for.
        let unanswered = self.world.ledger.lock().unanswered();
        if self.roll(3) == 0
            && let Some(place) = self.pick(&unanswered)
        {
            return send(self.world, &self.engine, place);
        }
        let order = match self.roll(22) {
            0..4 => Some(Order::Start(self.start())),
            4..8 => self.task_order()?,
            8..11 => Some(Order::Message(self.message())),
            11 => self.pick(&SIGNALS).map(|name| Order::Signal(Signal::new(name))),
            12..15 => self.job_order()?,
            15 => self.operator_order()?,
            16..18 => {
                self.world.pause(Duration::from_secs(self.pick(&[10, 40, 200]).unwrap()));
                None
            }
            18..20 => self.repair_order()?,
            _ => self.engine.tick().map(|_| None)?,
        };
        let Some(order) = order else { return Ok(()) };
        let place = self.world.ledger.lock().add(order);
        send(self.world, &self.engine, place)
    }

    fn lane(&self) -> &'static str {
        self.pick(&["a", "b", "b"]).unwrap()
    }

    fn start(&self) -> Start {
        match self.roll(6) {
            0 | 1 => Start::new("main"),
            2 => Start::new("main").key("only one"),
            3 => Start::new("collector").set("lane", self.lane()),
            _ => Start::new("burst").set("lane", self.lane()).set("ttl", self.pick(&["0s", "30s", "3m"]).unwrap()),
        }
    }

    fn message(&self) -> Message {
        let (name, key) = if self.roll(2) == 0 { ("item", Some(self.lane())) } else { self.pick(&MESSAGES).unwrap() };
        let ttl = Duration::from_secs(self.pick(&[0, 30, 3600]).unwrap());
        Message::new(name).key(key.unwrap_or_default()).ttl(ttl)
    }

    fn task_order(&self) -> Result<Option<Order>> {
        let user = self.pick(&["anna", "boris"]).unwrap().to_owned();
        let Some(task) = self.pick(&self.engine.as_user(&user).tasks(TaskQuery::new().limit(3))?) else {
            return Ok(None);
        };
        Ok(Some(if self.roll(4) == 0 {
            Order::Claim { task: task.id, user }
        } else {
            Order::Complete { task: task.id, user }
        }))
    }

    fn job_order(&mut self) -> Result<Option<Order>> {
        for kind in JOBS {
            self.jobs.extend(self.engine.take_jobs(TakeJobs::new(kind).lease(Duration::from_secs(30)))?);
        }
        let Some(job) = self.pick(&self.jobs) else { return Ok(None) };
        self.jobs.retain(|held| held.lease != job.lease);
        Ok(Some(match self.roll(6) {
            0 => Order::FailJob(FailJob::new(job.lease).error(ERROR)),
            1 => Order::FailJob(FailJob::new(job.lease)),
            _ => Order::FinishJob { job: job.id, lease: job.lease },
        }))
    }

    fn repair_order(&self) -> Result<Option<Order>> {
        match self.roll(6) {
            0 | 1 => return Ok(Some(Order::Migrate(Migrate::new("main").to(1 + self.roll(2))))),
            2 => return Ok(Some(Order::RetryAll)),
            _ => {}
        }
        let running = self.engine.instances(InstanceQuery::new().process("main").status(Status::Running).limit(3))?;
        let Some(instance) = self.pick(&running) else { return Ok(None) };
        if self.roll(3) == 0 {
            return Ok(Some(Order::Refresh(instance.id)));
        }
        let mut nodes = self.engine.graph("main")?.nodes;
        // Both versions have these.
        nodes.retain(|node| node.id.contains("_task") || node.id.contains("_gateway"));
        nodes.retain(|node| node.attached_to.is_none());
        Ok(self.pick(&nodes).map(|node| Order::Move(Move::new(instance.id).to(node.id))))
    }

    fn operator_order(&self) -> Result<Option<Order>> {
        if let Some(incident) = self.pick(&self.engine.incidents(IncidentQuery::new())?) {
            return Ok(Some(Order::Retry(incident.id)));
        }
        let running = self.engine.instances(InstanceQuery::new().status(Status::Running).limit(3))?;
        Ok(self.pick(&running).map(|instance| Order::Cancel(instance.id)))
    }
}

/// Sends an order of the ledger, and notes its outcome there, unless that stays unknown.
pub fn send(world: &World, engine: &Engine, place: usize) -> Result<()> {
    let (order, serial) = {
        let entry = &world.ledger.lock().entries[place];
        (entry.order.clone(), entry.serial)
    };
    let outcome = order.send(engine, serial);
    let entry = &mut world.ledger.lock().entries[place];
    match outcome {
        Ok(answer) => entry.answers.push(answer),
        Err(error) if matches!(error.code(), ErrorCode::Conflict | ErrorCode::Forbidden) => entry.is_refused = true,
        Err(error) => return Err(error),
    }
    Ok(())
}

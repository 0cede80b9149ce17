//! One life of one engine's machine: its clock, ids and entropy, and its unreliable link to the store.

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::Duration;

use parking_lot::Mutex;
use rand::Rng;
use uuid::Uuid;

use super::world::World;
use crate::environment::Environment;
use crate::runtime::{Runtime, Settings};
use crate::store::memory::Link;
use crate::{Engine, Error, ErrorCode, Result, Roster, Timestamp};

pub struct Machine {
    world: Arc<World>,
    /// `None` for one that only watches, and never fails or yields.
    number: Option<usize>,
    /// By how many microseconds its clock is ahead.
    offset: i64,
    last_id: Mutex<u128>,
    has_crashed: AtomicBool,
}

pub fn reliable_engine(world: &Arc<World>) -> Engine {
    Machine::boot(world, None).1
}

impl Machine {
    pub fn boot(world: &Arc<World>, number: Option<usize>) -> (Arc<Self>, Engine) {
        let offset = if number.is_some() { world.draw(|rng| rng.random_range(-world.skew..=world.skew)) } else { 0 };
        let machine =
            Arc::new(Self { world: world.clone(), number, offset, last_id: Mutex::new(0), has_crashed: false.into() });
        let directory = Roster::new().group("staff", ["anna", "boris"]);
        let settings = Settings { directory: Some(Arc::new(directory)), ..Settings::default() };
        let store = world.store.shared(machine.clone());
        let engine = Engine::new(Runtime::new(settings, Box::new(machine.clone()), Box::new(store)));
        (machine, engine)
    }

    /// After a crash nothing that the engine does reaches the store.
    pub fn has_crashed(&self) -> bool {
        self.has_crashed.load(Ordering::Relaxed)
    }

    fn maybe_fail(&self) -> Result<()> {
        if self.has_crashed() {
            return Err(Error::new(ErrorCode::Storage, "the engine has crashed"));
        }
        let world = &self.world;
        if self.number.is_none() || !world.is_running() || !world.draw(|rng| rng.random_bool(world.fault_rate)) {
            return Ok(());
        }
        self.has_crashed.store(world.draw(|rng| rng.random_ratio(1, 3)), Ordering::Relaxed);
        Err(Error::new(ErrorCode::Storage, "the link to the store has failed"))
    }
}

impl Link for Machine {
    fn before_access(&self) -> Result<()> {
        if let Some(number) = self.number {
            self.world.maybe_yield(number);
        }
        self.maybe_fail()
    }

    fn after_write(&self) -> Result<()> {
        self.world.monitor.lock().after_write(&self.world, self.number);
        self.maybe_fail()
    }
}

impl Environment for Arc<Machine> {
    fn now(&self) -> Timestamp {
        Timestamp::from_unix_micros(self.world.read_clocks().0 + self.offset)
    }

    fn uptime(&self) -> Duration {
        self.world.read_clocks().1
    }

    /// By this machine's clock, so that the ids of two machines are as far out of order as their clocks.
    fn new_id(&self) -> Uuid {
        let millis = self.now().unix_micros() as u64 / 1000;
        let random: [u8; 10] = self.world.draw(|rng| rng.random());
        let id = uuid::Builder::from_unix_timestamp_millis(millis, &random).into_uuid().as_u128();
        let mut last = self.last_id.lock();
        *last = id.max(*last + (1 << 32) + u128::from(random[0]));
        Uuid::from_u128(*last)
    }

    fn allows_threads(&self) -> bool {
        false
    }

    fn random_bytes(&self) -> [u8; 32] {
        self.world.draw(|rng| rng.random())
    }
}

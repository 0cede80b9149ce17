//! What the engines of one run share: the store, the true time, the dice, and whose turn it is.
//!
//! Each engine has a thread, but only one runs at a time, and the dice say which.

use std::time::Duration;

use parking_lot::{Condvar, Mutex};
use rand::seq::IndexedRandom;
use rand::{Rng, SeedableRng};
use rand_chacha::ChaCha8Rng;

use super::feed::Readers;
use super::ledger::Ledger;
use super::monitor::Monitor;
use crate::store::memory::Memory;

const MOST_ENGINES: usize = 4;

pub struct World {
    pub store: Memory,
    pub ledger: Mutex<Ledger>,
    pub monitor: Mutex<Monitor>,
    pub readers: Mutex<Readers>,
    pub engines: usize,
    /// The most by which an engine's clock is ahead of the true time or behind it, in microseconds.
    pub skew: i64,
    /// How likely an access to the store is to go wrong.
    pub fault_rate: f64,
    /// How likely another engine is to get the turn before an access.
    switch_rate: f64,
    state: Mutex<State>,
    turns: [Condvar; MOST_ENGINES],
}

struct State {
    rng: ChaCha8Rng,
    /// In microseconds since 1970.
    true_time: i64,
    /// The true time without the pauses between commands, so that no command runs into its time limit.
    uptime: Duration,
    turn: usize,
    running: Vec<usize>,
}

impl World {
    pub fn new(seed: u64) -> Self {
        let mut rng = ChaCha8Rng::seed_from_u64(seed);
        let engines = rng.random_range(2..=MOST_ENGINES);
        Self {
            store: Memory::default(),
            ledger: Mutex::default(),
            monitor: Mutex::default(),
            readers: Mutex::default(),
            engines,
            skew: *[0, 1_000, 3_000_000].choose(&mut rng).unwrap(),
            fault_rate: *[0.0, 0.01, 0.05].choose(&mut rng).unwrap(),
            switch_rate: *[0.05, 0.2, 0.5].choose(&mut rng).unwrap(),
            state: Mutex::new(State {
                rng,
                true_time: 60_000_000,
                uptime: Duration::ZERO,
                turn: 0,
                running: (0..engines).collect(),
            }),
            turns: Default::default(),
        }
    }

    pub fn draw<T>(&self, draw: impl FnOnce(&mut ChaCha8Rng) -> T) -> T {
        draw(&mut self.state.lock().rng)
    }

    pub fn true_time(&self) -> i64 {
        self.state.lock().true_time
    }

    /// No two readings are the same.
    pub fn read_clocks(&self) -> (i64, Duration) {
        let mut state = self.state.lock();
        let micros: u32 = state.rng.random_range(1..500);
        state.true_time += i64::from(micros);
        state.uptime += Duration::from_micros(micros.into());
        (state.true_time, state.uptime)
    }

    pub fn pause(&self, time: Duration) {
        self.state.lock().true_time += time.as_micros() as i64;
    }

    /// Runs `work` for each engine's number, taking turns, and gives the results.
    pub fn run<T: Send>(&self, work: impl Fn(usize) -> T + Sync) -> Vec<T> {
        let run_one = |number: usize| {
            self.wait_for_turn(number);
            let _exit = Exit { world: self, number };
            work(number)
        };
        std::thread::scope(|scope| {
            let threads: Vec<_> = (0..self.engines).map(|number| scope.spawn(move || run_one(number))).collect();
            threads.into_iter().map(|thread| thread.join().unwrap()).collect()
        })
    }

    /// Perhaps lets other engines run for a while.
    pub fn maybe_yield(&self, number: usize) {
        let mut state = self.state.lock();
        if state.running.contains(&number) && state.rng.random_bool(self.switch_rate) {
            self.pass_turn(&mut state);
            drop(state);
            self.wait_for_turn(number);
        }
    }

    /// Whether the engines are still at work, and so may meet faults.
    pub fn is_running(&self) -> bool {
        !self.state.lock().running.is_empty()
    }

    fn pass_turn(&self, state: &mut State) {
        if let Some(&next) = state.running.choose(&mut state.rng) {
            state.turn = next;
            self.turns[next].notify_one();
        }
    }

    fn wait_for_turn(&self, number: usize) {
        self.turns[number].wait_while(&mut self.state.lock(), |state| state.turn != number);
    }
}

/// Passes the turn on when an engine's work ends, also by a panic.
struct Exit<'a> {
    world: &'a World,
    number: usize,
}

impl Drop for Exit<'_> {
    fn drop(&mut self) {
        let mut state = self.world.state.lock();
        state.running.retain(|&number| number != self.number);
        self.world.pass_turn(&mut state);
    }
}

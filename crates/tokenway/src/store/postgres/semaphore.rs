//! A number of permits, given in the order in which they were asked for.

use std::collections::VecDeque;
use std::thread::{self, Thread};
use std::time::Instant;

use parking_lot::Mutex;

pub(super) struct Semaphore(Mutex<State>);

/// While any thread waits, no permit is free.
struct State {
    free: usize,
    waiting: VecDeque<Thread>,
}

pub(super) struct Permit<'a>(&'a Semaphore);

impl Semaphore {
    pub fn new(permits: usize) -> Self {
        Self(Mutex::new(State { free: permits, waiting: VecDeque::new() }))
    }

    pub fn acquire(&self, deadline: Instant) -> Option<Permit<'_>> {
        let mut state = self.0.lock();
        if state.free > 0 {
            state.free -= 1;
            return Some(Permit(self));
        }
        let me = thread::current();
        state.waiting.push_back(me.clone());
        drop(state);
        loop {
            thread::park_timeout(deadline.saturating_duration_since(Instant::now()));
            let mut state = self.0.lock();
            // A thread is handed a permit by being taken off the queue.
            let Some(place) = state.waiting.iter().position(|waiter| waiter.id() == me.id()) else {
                return Some(Permit(self));
            };
            if Instant::now() >= deadline {
                state.waiting.remove(place);
                return None;
            }
        }
    }
}

impl Drop for Permit<'_> {
    fn drop(&mut self) {
        let mut state = self.0.0.lock();
        match state.waiting.pop_front() {
            Some(next) => next.unpark(),
            None => state.free += 1,
        }
    }
}

#[test]
fn permits_go_to_those_who_asked_first() {
    let later = Instant::now() + std::time::Duration::from_secs(60);
    let (semaphore, served) = (&Semaphore::new(1), &Mutex::new(Vec::new()));
    let take_turn = move |number: usize| {
        let _permit = semaphore.acquire(later).unwrap();
        served.lock().push(number);
    };
    let first = semaphore.acquire(later);
    assert!(semaphore.acquire(Instant::now()).is_none());
    thread::scope(|scope| {
        for number in 0..5 {
            scope.spawn(move || take_turn(number));
            while semaphore.0.lock().waiting.len() <= number {
                thread::yield_now();
            }
        }
        drop(first);
        take_turn(5);
    });
    assert_eq!(*served.lock(), [0, 1, 2, 3, 4, 5]);
}

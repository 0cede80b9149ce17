//! Signing in, such that wrong guesses are slow and yet keep nobody out.
//!
//! Tries at one name queue here, where they hold no thread, and the library says how long each must wait. A browser
//! that has signed in before has a queue and a count of failures that strangers cannot reach.

use std::sync::Arc;
use std::time::Duration;

use tokenway::{Error, Result, SignIn};
use tokio::sync::{Mutex, Semaphore};

use crate::App;
use crate::shares::PerKey;

/// Half of the library's hashers.
const CHECKS_FOR_STRANGERS: usize = 2;
const PATIENCE: Duration = Duration::from_secs(75);

pub struct Guesses {
    /// By name, and whether the browser is known.
    queues: PerKey<(String, bool), Mutex<()>>,
    strangers: Arc<Semaphore>,
}

impl Guesses {
    pub fn new() -> Self {
        Self { queues: PerKey::new(), strangers: Arc::new(Semaphore::new(CHECKS_FOR_STRANGERS)) }
    }
}

/// Gives the token of a new session.
pub async fn sign_in(app: &App, name: &str, password: &str, is_known_browser: bool) -> Result<String> {
    let busy = || Error::temporary_limit("too many sign-ins are waiting; try again shortly");
    tokio::select! {
        session = wait_and_try(app, name, password, is_known_browser) => session,
        _ = app.pause(PATIENCE) => Err(busy()),
    }
}

async fn wait_and_try(app: &App, name: &str, password: &str, is_known_browser: bool) -> Result<String> {
    let guesses = &app.shared.guesses;
    let queue = guesses.queues.get_or((name.to_owned(), is_known_browser), Mutex::default);
    let turn = Arc::new(queue.lock_owned().await);
    loop {
        let hasher = if is_known_browser { None } else { Some(Arc::clone(&guesses.strangers).acquire_owned().await) };
        // The call keeps these, so that hanging up does not let the next guess in early.
        let kept = (Arc::clone(&turn), hasher);
        let (engine, name, password) = (app.engine.clone(), name.to_owned(), password.to_owned());
        let attempt = app.run(move || {
            let _kept = kept;
            engine.sign_in_paced(&name, &password, is_known_browser)
        });
        match attempt.await? {
            SignIn::Session(token) => return Ok(token),
            SignIn::Wait(pause) => tokio::time::sleep(pause).await,
        }
    }
}

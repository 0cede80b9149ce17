//! Counting wrong passwords, and what follows from too many.

use std::time::Duration;

use tokenway_core::Error;
use tokenway_script::Timestamp;

use super::{Accounts, Snapshot};
use crate::errors::Result;
use crate::store::digest;

const FAILURES: &str = "failures";
const WINDOW: Duration = Duration::from_secs(15 * 60);
/// With this many failures in the window, a guess must wait so long after the last.
const SOME_FAILURES: usize = 10;
const SHORT_PAUSE: Duration = Duration::from_secs(1);
const MANY_FAILURES: usize = 100;
const LONG_PAUSE: Duration = Duration::from_secs(5);

/// Whose failures a guess counts among.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Guesser {
    Anyone,
    /// Has a session, a key or the device token, so a stranger's failures are not held against them.
    Known,
}

/// The failures of one kind of guesser at one name, within the window.
pub(super) struct Failures {
    id: String,
    times: Vec<Timestamp>,
}

impl Failures {
    pub fn are_too_many(&self) -> bool {
        self.times.len() >= SOME_FAILURES
    }

    pub fn refuse_if_too_many(&self) -> Result<()> {
        if self.are_too_many() {
            return Err(Error::temporary_limit("too many failed sign-ins; try again in 15 minutes"));
        }
        Ok(())
    }

    /// How long the next guess has still to wait.
    pub fn pause(&self, now: Timestamp) -> Duration {
        let pause = match self.times.len() {
            ..SOME_FAILURES => return Duration::ZERO,
            SOME_FAILURES..MANY_FAILURES => SHORT_PAUSE,
            _ => LONG_PAUSE,
        };
        // A failure from the future, by a clock that was wrong, must not stop everyone until then.
        let last = self.times.iter().filter(|&&time| time.duration_since(now) <= pause).max();
        last.map_or(Duration::ZERO, |&last| pause.saturating_sub(now.duration_since(last)))
    }
}

fn record_id(name: &str, guesser: Guesser) -> String {
    match guesser {
        Guesser::Anyone => digest(name),
        Guesser::Known => format!("known {}", digest(name)),
    }
}

impl Accounts<'_> {
    /// What a browser keeps to show that it has known the account's present password.
    pub fn device_token(&self, name: &str) -> Result<Option<String>> {
        let Some(Snapshot { account, .. }) = self.snapshot(name)? else { return Ok(None) };
        // The hash has a random salt, so this can neither be made from the password nor help to guess it.
        Ok(account.password.map(|hash| digest(&format!("device {} {hash}", account.id))))
    }

    pub(super) fn failures(&self, name: &str, exists: bool, guesser: Guesser) -> Result<Failures> {
        // Unknown names are counted too, so as not to stand out; they share records, so as not to fill the store.
        let id = if exists { record_id(name, guesser) } else { digest(name)[..4].to_owned() };
        let mut times: Vec<Timestamp> = self.read(FAILURES, &id)?.unwrap_or_default();
        let now = self.environment.now();
        times.retain(|&failure| now.duration_since(failure) < WINDOW);
        Ok(Failures { id, times })
    }

    pub(super) fn add_failure(&self, mut failures: Failures) -> Result<()> {
        failures.times.push(self.environment.now());
        let oldest_kept = failures.times.len().saturating_sub(MANY_FAILURES);
        self.put(FAILURES, &failures.id, "", &&failures.times[oldest_kept..], None)
    }

    pub(super) fn forget_failures(&self, name: &str) -> Result<()> {
        self.delete(FAILURES, &record_id(name, Guesser::Anyone))?;
        self.delete(FAILURES, &record_id(name, Guesser::Known))
    }
}

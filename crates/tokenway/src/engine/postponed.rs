//! Work that a subscriber has put aside so that later events need not wait for it, such as a mail to a full mailbox.

use std::sync::atomic::{AtomicBool, Ordering};
use std::time::Duration;

use serde::{Deserialize, Serialize};

use super::{Background, Engine};
use crate::Timestamp;
use crate::errors::Result;
use crate::store::{Expected, RecordChange, Written, to_json};

const KIND: &str = "postponed";
const INTERVAL: Duration = Duration::from_secs(2);
const LONGEST_PAUSE: Duration = Duration::from_secs(30 * 60);
/// How long other engines leave an attempt alone, before they take it for that of an engine that died.
const LEASE: Duration = Duration::from_secs(10 * 60);

type Failure = Box<dyn std::error::Error + Send + Sync>;

/// Stored.
#[derive(Serialize, Deserialize)]
struct Postponed {
    text: String,
    since: Timestamp,
    next_attempt: Timestamp,
}

impl Engine {
    /// For Tokenway's own mail: stores a text for [`retry_postponed`](Self::retry_postponed), once for each id.
    #[doc(hidden)]
    pub fn postpone(&self, id: &str, text: String) -> Result<()> {
        self.require_operator("postpone mail")?;
        let now = self.runtime.now();
        let value = to_json(&Postponed { text, since: now, next_attempt: now })?;
        self.replace_postponed(id, Expected::Nothing, Some(value))?;
        Ok(())
    }

    /// For Tokenway's own mail: runs `attempt` with each postponed text and its age, in one engine of several, until it
    /// succeeds. The pauses double.
    #[doc(hidden)]
    pub fn retry_postponed(
        &self,
        attempt: impl Fn(&str, Duration) -> Result<(), Failure> + Send + 'static,
    ) -> Result<Background> {
        self.require_operator("send postponed mail")?;
        Ok(self.in_background(move |engine, stop| {
            while !stop.load(Ordering::Relaxed) {
                if let Err(error) = engine.retry_those_due(&attempt, stop) {
                    tracing::warn!(%error, "postponed mail cannot be read");
                }
                // Dropping the `Background` wakes it, but the store may have used up that wake-up.
                if !stop.load(Ordering::Relaxed) {
                    std::thread::park_timeout(INTERVAL);
                }
            }
        }))
    }

    fn retry_those_due(
        &self,
        attempt: &impl Fn(&str, Duration) -> Result<(), Failure>,
        stop: &AtomicBool,
    ) -> Result<(), Failure> {
        for (id, stored) in self.runtime.store.records(KIND, KIND)? {
            let mut postponed: Postponed = serde_json::from_str(&stored)?;
            let now = self.runtime.now();
            if postponed.next_attempt > now || stop.load(Ordering::Relaxed) {
                continue;
            }
            postponed.next_attempt = now.saturating_add(LEASE);
            let leased = to_json(&postponed)?;
            if self.replace_postponed(&id, Expected::Value(&stored), Some(leased.clone()))? != Written::Done {
                continue;
            }
            let age = now.duration_since(postponed.since);
            let mut left = None;
            if let Err(error) = attempt(&postponed.text, age) {
                tracing::warn!(%error, "a postponed mail will be tried again");
                postponed.next_attempt = now.saturating_add(age.min(LONGEST_PAUSE));
                left = Some(to_json(&postponed)?);
            }
            self.replace_postponed(&id, Expected::Value(&leased), left)?;
        }
        Ok(())
    }

    fn replace_postponed(&self, id: &str, expected: Expected, value: Option<String>) -> Result<Written> {
        self.runtime.store.change_records(vec![RecordChange { kind: KIND, id, owner: KIND, expected, value }], None)
    }
}

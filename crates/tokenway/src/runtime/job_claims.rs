//! Keeps workers from all reaching for the same job. The root's revision decides who gets one; this only saves the
//! losers their work.

use std::collections::{HashSet, VecDeque};
use std::time::Duration;

use parking_lot::Mutex;
use uuid::Uuid;

/// How many claims are remembered. A job is listed under a new id once it is taken, so a claim never comes again.
const REMEMBERED: usize = 1024;
/// For how long after a lost race another engine is taken to have workers too.
const RIVALRY: Duration = Duration::from_secs(1);

#[derive(Default)]
pub(crate) struct JobClaims(Mutex<Claims>);

#[derive(Default)]
struct Claims {
    ids: HashSet<Uuid>,
    oldest_first: VecDeque<Uuid>,
    /// The uptime at the last lost race.
    last_lost: Option<Duration>,
}

impl JobClaims {
    /// False if another thread of this engine is taking this job, or has taken it.
    pub fn claim(&self, listed_as: Uuid) -> bool {
        let mut claims = self.0.lock();
        if !claims.ids.insert(listed_as) {
            return false;
        }
        claims.oldest_first.push_back(listed_as);
        if claims.oldest_first.len() > REMEMBERED
            && let Some(oldest) = claims.oldest_first.pop_front()
        {
            claims.ids.remove(&oldest);
        }
        true
    }

    /// For a job that was not taken after all.
    pub fn release(&self, listed_as: Uuid) {
        self.0.lock().ids.remove(&listed_as);
    }

    pub fn note_lost_race(&self, uptime: Duration) {
        self.0.lock().last_lost = Some(uptime);
    }

    pub fn has_rivals(&self, uptime: Duration) -> bool {
        self.0.lock().last_lost.is_some_and(|lost| uptime.saturating_sub(lost) < RIVALRY)
    }
}

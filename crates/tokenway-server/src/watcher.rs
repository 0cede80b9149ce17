//! The one watcher of the database, for all event streams and long polls. While nothing changes, only it works.

use std::sync::Arc;
use std::time::{Duration, Instant};

use tokenway::Result;
use tokio::sync::{Mutex, watch};

use crate::App;
use crate::shares::PerKey;

pub const INTERVAL: Duration = Duration::from_millis(200);

pub struct Watcher {
    /// Counts the times that the database was found changed.
    round: watch::Sender<u64>,
    /// By session and subject.
    latest_looks: PerKey<(String, String), Mutex<Option<Look>>>,
}

/// What a subject was like, no earlier than in this round.
struct Look {
    round: u64,
    began: Instant,
    stamp: Result<String>,
}

/// Something that a session's tabs look at, such as its inbox.
pub struct Subject {
    changes: watch::Receiver<u64>,
    latest: Arc<Mutex<Option<Look>>>,
    /// The least time between two looks, however busy the database is.
    interval: Duration,
}

impl Watcher {
    pub fn new() -> Self {
        Self { round: watch::Sender::new(0), latest_looks: PerKey::new() }
    }

    /// Subscribe before the first look, so that no change after it is missed.
    pub fn changes(&self) -> watch::Receiver<u64> {
        self.round.subscribe()
    }

    pub fn subject(&self, session: &str, name: String, interval: Duration) -> Subject {
        let latest = self.latest_looks.get_or((session.to_owned(), name), Mutex::default);
        Subject { changes: self.changes(), latest, interval }
    }
}

impl Subject {
    /// Waits until the database changes, and gives the subject's stamp. `look` gets the stamp before, and is not
    /// called if another tab has looked since the change.
    pub async fn next_stamp<F: Future<Output = Result<String>>>(
        &mut self,
        look: impl FnOnce(Option<String>) -> F,
    ) -> Result<String> {
        self.changes.changed().await.expect("the watcher outlives its streams");
        let changed_in = *self.changes.borrow_and_update();
        let mut latest = self.latest.lock().await;
        let mut before = None;
        if let Some(latest) = &*latest {
            if latest.round >= changed_in {
                return latest.stamp.clone();
            }
            before = latest.stamp.clone().ok();
            tokio::time::sleep(self.interval.saturating_sub(latest.began.elapsed())).await;
        }
        let (round, began) = (*self.changes.borrow_and_update(), Instant::now());
        let stamp = look(before).await;
        *latest = Some(Look { round, began, stamp: stamp.clone() });
        stamp
    }
}

/// Runs until the server stops.
pub async fn watch(app: App) {
    let round = &app.shared.watcher.round;
    let mut seen = None;
    while app.pause(INTERVAL).await {
        if round.receiver_count() == 0 {
            continue;
        }
        let engine = app.engine.clone();
        // A failure counts as a change, so that those who wait find out about it.
        let mark = app.run(move || engine.change_mark()).await.unwrap_or(None);
        if mark.is_none() || mark != seen {
            round.send_modify(|round| *round += 1);
        }
        seen = mark;
    }
}

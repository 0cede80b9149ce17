//! `/healthz`. It has a thread of its own, so that it answers whatever else is blocked.

use std::sync::mpsc::{self, SyncSender};
use std::time::Duration;

use axum::extract::State;
use axum::http::StatusCode;
use tokenway::Engine;
use tokio::sync::oneshot;

use crate::App;

const PATIENCE: Duration = Duration::from_secs(2);
/// Between probes. Anyone may ask for one, and must not be able to keep the database busy so.
const REST: Duration = Duration::from_millis(100);
const WAITING_REQUESTS: usize = 4096;

/// Probes one at a time. All who were waiting when a probe began get its result.
pub struct Prober(SyncSender<(Engine, oneshot::Sender<bool>)>);

impl Prober {
    pub fn start() -> Self {
        let (sender, requests) = mpsc::sync_channel::<(Engine, oneshot::Sender<bool>)>(WAITING_REQUESTS);
        std::thread::spawn(move || {
            while let Ok((engine, first)) = requests.recv() {
                let mut waiting = vec![first];
                waiting.extend(requests.try_iter().map(|(_, answer)| answer));
                let is_healthy = probe(engine);
                for answer in waiting {
                    let _ = answer.send(is_healthy);
                }
                std::thread::sleep(REST);
            }
        });
        Self(sender)
    }
}

fn probe(engine: Engine) -> bool {
    engine.health().inspect_err(|error| tracing::error!(%error, "the health check failed")).is_ok()
}

pub async fn report(State(app): State<App>) -> (StatusCode, &'static str) {
    let (sender, answer) = oneshot::channel();
    // If there is no room the sender is dropped, which is an answer too.
    let _ = app.shared.prober.0.try_send((app.engine.clone(), sender));
    match tokio::time::timeout(PATIENCE, answer).await {
        Ok(Ok(true)) => (StatusCode::OK, "ok\n"),
        _ => (StatusCode::SERVICE_UNAVAILABLE, "unavailable\n"),
    }
}

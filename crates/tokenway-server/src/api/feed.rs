//! The feed of all instances' events.

use std::time::{Duration, Instant};

use schemars::JsonSchema;
use serde::Deserialize;
use tokenway::{EventQuery, FeedEvent, Period, Result};

use super::input::Bounded;
use super::paging::{Count, Page, PageSize};
use super::route::{Caller, Route};
use super::workers::bounded_wait;

pub(super) fn routes() -> Vec<Route> {
    let summary = "List all instances' events after a cursor, waiting for one if asked (admin)";
    vec![Route::waiting("GET /events", "list_events", list_events, summary)]
}

#[derive(Deserialize, JsonSchema)]
struct FeedBounds {
    /// The most to give. 100 by default.
    limit: Option<Count>,
    /// If there is none, how long to wait for one. At most 60 seconds.
    wait: Option<Period>,
}

async fn list_events(
    caller: Caller,
    Bounded(query, bounds): Bounded<EventQuery, FeedBounds>,
) -> Result<Page<FeedEvent>> {
    let wait = bounded_wait(bounds.wait)?;
    let deadline = Instant::now() + wait;
    // Waiting in the engine would hold one of its threads.
    let query = query.limit(PageSize::from(bounds.limit).get()).wait(Duration::ZERO);
    let app = &caller.app;
    let mut changes = app.shared.watcher.changes();
    let (engine, first) = (caller.engine.clone(), query.clone());
    let mut events = app.run(move || engine.events(first)).await?;
    if events.is_empty() && !wait.is_zero() {
        let _share = app.hold_open()?;
        while events.is_empty() {
            let has_changed = tokio::select! {
                _ = app.pause(deadline.saturating_duration_since(Instant::now())) => false,
                _ = changes.changed() => true,
            };
            if !has_changed {
                break;
            }
            let (operator, key, query) = (app.engine.clone(), caller.key.clone(), query.clone());
            // A key that is revoked during the wait must get no event.
            events = app.run_uncounted(move || operator.authenticate(&key)?.1.events(query)).await?;
            if Instant::now() >= deadline {
                break;
            }
        }
    }
    Ok(Page::endless(events, |event| event.cursor))
}

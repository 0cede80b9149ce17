//! Event streams that tell a page to fetch itself again.
//!
//! They say only "changed", so they cannot leak. They watch the store, so a change through any server is seen.

use std::convert::Infallible;
use std::time::Duration;

use axum::extract::Path;
use axum::response::IntoResponse;
use axum::response::sse::{Event, KeepAlive, Sse};
use futures_util::{StreamExt, stream};
use tokenway::{HistoryQuery, InstanceId};

use super::inbox::Inbox;
use super::parts::{parsed_query, path_id, query};
use super::{PageResult, Visitor};

const INBOX_INTERVAL: Duration = Duration::from_secs(1);
const INSTANCE_INTERVAL: Duration = Duration::from_millis(400);
const RECONNECT_AFTER: Duration = Duration::from_secs(2);

pub(super) async fn inbox(visitor: Visitor) -> PageResult {
    let seen = query(&visitor.address, "seen").unwrap_or_default();
    watch(visitor, INBOX_INTERVAL, seen, |visitor, _| Ok(Inbox::read(visitor)?.stamp())).await
}

pub(super) async fn instance(visitor: Visitor, Path(id): Path<String>) -> PageResult {
    let id: InstanceId = path_id(&id)?;
    let seen = parsed_query::<u32>(&visitor.address, "seen")?.map_or(0, u64::from);
    let latest = move |visitor: &Visitor, seen: u64| {
        Ok(visitor.engine.history(HistoryQuery::new(id).after(seen))?.last().map_or(seen, |event| event.sequence))
    };
    watch(visitor, INSTANCE_INTERVAL, seen, latest).await
}

/// Sends an event whenever `look` gives a new stamp. Ends when it is refused, or the session or the server ends.
async fn watch<S, F>(visitor: Visitor, interval: Duration, seen: S, look: F) -> PageResult
where
    S: Clone + PartialEq + Send + Sync + 'static,
    F: Fn(&Visitor, S) -> tokenway::Result<S> + Copy + Send + Sync + 'static,
{
    let permit = visitor.app.hold_open()?;
    let check = move |seen: S| {
        move |visitor: &Visitor| {
            let (account, engine) = visitor.app.engine.resume_session(&visitor.session)?;
            look(&Visitor { account, engine, ..visitor.clone() }, seen)
        }
    };
    // Someone who may not look gets a refusal, not an empty stream.
    visitor.ask(check(seen.clone())).await?;
    let changes = stream::unfold((visitor, seen, permit), move |(visitor, seen, permit)| async move {
        while visitor.app.pause(interval).await {
            let stamp = visitor.ask(check(seen.clone())).await.ok()?;
            if stamp != seen {
                return Some((Event::default().data("changed"), (visitor, stamp, permit)));
            }
        }
        None
    });
    let events = stream::iter([Event::default().retry(RECONNECT_AFTER)]).chain(changes).map(Ok::<_, Infallible>);
    Ok(([("x-accel-buffering", "no")], Sse::new(events).keep_alive(KeepAlive::default())).into_response())
}

//! Event streams that tell a page to fetch itself again.
//!
//! They say only "changed", so they cannot leak. They follow the watcher, so a change through any server is seen.

use std::convert::Infallible;
use std::time::Duration;

use axum::extract::Path;
use axum::response::IntoResponse;
use axum::response::sse::{Event, KeepAlive, Sse};
use futures_util::{StreamExt, stream};
use tokenway::{HistoryQuery, InstanceId};

use super::inbox::Inbox;
use super::parts::{parsed_query, path_id, query, without_query};
use super::{PageResult, Visitor};

const INBOX_INTERVAL: Duration = Duration::from_millis(800);
const INSTANCE_INTERVAL: Duration = Duration::from_millis(400);
const RECONNECT_AFTER: Duration = Duration::from_secs(2);
/// A browser then connects again. A client that does not read, or whose session has run out, is gone.
const LIFETIME: Duration = Duration::from_secs(10 * 60);

pub(super) async fn inbox(visitor: Visitor) -> PageResult {
    let seen = query(&visitor.address, "seen").unwrap_or_default();
    let name = format!("inbox {}", without_query(&visitor.address, "seen"));
    watch(visitor, name, INBOX_INTERVAL, seen, |visitor, _| Ok(Inbox::read(visitor)?.stamp())).await
}

pub(super) async fn instance(visitor: Visitor, Path(id): Path<String>) -> PageResult {
    let id: InstanceId = path_id(&id)?;
    let seen = parsed_query::<u64>(&visitor.address, "seen")?.unwrap_or(0);
    let latest = move |visitor: &Visitor, before: Option<String>| {
        let before = before.and_then(|stamp| stamp.parse().ok()).unwrap_or(0);
        let events = visitor.engine.history(HistoryQuery::new(id).after(before).newest_first().limit(1))?;
        Ok(events.first().map_or(before, |event| event.sequence).to_string())
    };
    watch(visitor, format!("instance {id}"), INSTANCE_INTERVAL, seen.to_string(), latest).await
}

/// Sends an event whenever `look` gives a new stamp. Ends when it is refused, or the session or the server ends.
async fn watch<F>(visitor: Visitor, name: String, interval: Duration, seen: String, look: F) -> PageResult
where
    F: Fn(&Visitor, Option<String>) -> tokenway::Result<String> + Copy + Send + Sync + 'static,
{
    let share = visitor.app.hold_open()?;
    let subject = visitor.app.shared.watcher.subject(&visitor.session, name, interval);
    // Someone who may not look gets a refusal, not an empty stream.
    let stamp = look_as(visitor.clone(), look, None).await?;
    let mut opening = vec![Event::default().retry(RECONNECT_AFTER)];
    if stamp != seen {
        opening.push(changed());
    }
    let app = visitor.app.clone();
    let changes =
        stream::unfold((visitor, subject, stamp, share), move |(visitor, mut subject, seen, share)| async move {
            loop {
                let stamp = subject.next_stamp(|before| look_as(visitor.clone(), look, before)).await.ok()?;
                if stamp != seen {
                    return Some((changed(), (visitor, subject, stamp, share)));
                }
            }
        });
    let changes = changes.take_until(async move { app.pause(LIFETIME).await });
    let events = stream::iter(opening).chain(changes).map(Ok::<_, Infallible>);
    Ok(([("x-accel-buffering", "no")], Sse::new(events).keep_alive(KeepAlive::default())).into_response())
}

fn changed() -> Event {
    Event::default().data("changed")
}

/// Looks with the rights that the visitor's session has now.
async fn look_as<F>(visitor: Visitor, look: F, before: Option<String>) -> tokenway::Result<String>
where
    F: Fn(&Visitor, Option<String>) -> tokenway::Result<String> + Send + 'static,
{
    let app = visitor.app.clone();
    app.run_uncounted(move || {
        let (account, engine) = visitor.app.engine.resume_session(&visitor.session)?;
        look(&Visitor { account, engine, ..visitor }, before)
    })
    .await
}

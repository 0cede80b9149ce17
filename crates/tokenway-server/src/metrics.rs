//! Counts of requests, in Prometheus's text format. They name routes, and nothing of any process.

use std::collections::BTreeMap;
use std::time::Duration;

use axum::extract::State;
use axum::http::{Method, StatusCode, header};
use axum::response::IntoResponse;
use parking_lot::Mutex;

use crate::App;

/// Upper bounds, in seconds.
const BUCKETS: [f64; 9] = [0.001, 0.005, 0.01, 0.05, 0.1, 0.5, 1.0, 5.0, f64::INFINITY];

#[derive(Default)]
pub struct Metrics(Mutex<BTreeMap<(String, &'static str), Route>>);

#[derive(Default)]
struct Route {
    statuses: BTreeMap<u16, u64>,
    at_most: [u64; BUCKETS.len()],
    seconds: f64,
}

impl Metrics {
    pub fn count(&self, method: &Method, route: String, status: StatusCode, elapsed: Duration) {
        // A caller can invent methods, and each would be a series.
        let method =
            ["GET", "POST", "PUT", "DELETE"].into_iter().find(|known| *known == method.as_str()).unwrap_or("other");
        let (mut routes, seconds) = (self.0.lock(), elapsed.as_secs_f64());
        let route = routes.entry((route, method)).or_default();
        *route.statuses.entry(status.as_u16()).or_default() += 1;
        route.at_most.iter_mut().zip(BUCKETS).for_each(|(count, bound)| *count += u64::from(seconds <= bound));
        route.seconds += seconds;
    }
}

pub async fn report(State(app): State<App>) -> impl IntoResponse {
    const REQUESTS: &str = "tokenway_http_requests_total";
    const DURATION: &str = "tokenway_http_request_duration_seconds";
    const UNREADABLE: &str = "tokenway_unreadable_instances";
    const QUEUED: &str = "tokenway_queued_calls";
    let mut counts = vec![format!("# HELP {REQUESTS} Requests answered.\n# TYPE {REQUESTS} counter")];
    let mut times = vec![format!("# HELP {DURATION} Time to answer.\n# TYPE {DURATION} histogram")];
    for ((route, method), found) in app.metrics.0.lock().iter() {
        let labels = format!(r#"method="{method}",route="{route}""#);
        counts.extend(
            found.statuses.iter().map(|(status, count)| format!(r#"{REQUESTS}{{{labels},status="{status}"}} {count}"#)),
        );
        for (count, bound) in found.at_most.iter().zip(BUCKETS) {
            times.push(format!(
                r#"{DURATION}_bucket{{{labels},le="{}"}} {count}"#,
                bound.to_string().replace("inf", "+Inf")
            ));
        }
        times.push(format!("{DURATION}_sum{{{labels}}} {}", found.seconds));
        times.push(format!("{DURATION}_count{{{labels}}} {}", found.statuses.values().sum::<u64>()));
    }
    let queued = format!(
        "# HELP {QUEUED} Calls waiting for one of the engine's threads.\n# TYPE {QUEUED} gauge\n{QUEUED} {}\n",
        app.queued_calls()
    );
    let unreadable = format!(
        "# HELP {UNREADABLE} Instances that this server has found it cannot read.\n# TYPE {UNREADABLE} gauge\n{UNREADABLE} {}",
        app.engine.unreadable_instances().map_or(0, |instances| instances.len())
    );
    (
        [(header::CONTENT_TYPE, "text/plain; version=0.0.4")],
        [counts, times, vec![unreadable, queued]].concat().join("\n"),
    )
}

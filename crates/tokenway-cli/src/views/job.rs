//! The jobs that a worker has taken.

use tokenway::Job;

use super::{hint, listing, moment, short, short_styled};
use crate::Context;
use crate::output::inline;

/// A table, and how to go on. `None` without jobs.
pub fn list(context: &Context, jobs: &[Job]) -> Option<String> {
    let finish = context.suggest(&format!("jobs finish {}", short(jobs.first()?.lease)), context.user.as_deref());
    let row = |it: &Job| {
        let values: Vec<_> = it.values.iter().map(|(name, value)| format!("{name}={}", value.to_json())).collect();
        let (attempt, values) = (it.attempt.to_string(), inline(values.join(", ")));
        [short_styled(it.lease), moment(it.lease_until), inline(&it.node), short(it.instance), attempt, values]
    };
    let table = listing(["Lease", "Until (UTC)", "Node", "Instance", "Attempt", "Values"], jobs.iter().map(row));
    Some(format!("{table}\n\n{}", hint("To finish, with --set for each result", &finish)))
}

//! What waits for the outside world: timers, jobs, subscriptions, incidents, and the timers of starts.

use tokenway_core::{InstanceId, Timer, Topic};
use uuid::Uuid;

use crate::errors::Result;

/// The open waits of one topic, in order of `due`, then id. Tasks have an index of their own.
#[derive(Clone, Copy)]
pub(crate) struct WaitQuery<'a> {
    pub topic: &'a Topic,
    pub after: Option<(i64, Uuid)>,
    pub due_by: i64,
    pub limit: usize,
}

impl<'a> WaitQuery<'a> {
    pub fn on(topic: &'a Topic, limit: usize) -> Self {
        Self { topic, after: None, due_by: i64::MAX, limit }
    }
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) struct OpenWait {
    /// In microseconds: when a timer or job is due, or since when a message has been waited for.
    pub due: i64,
    pub id: Uuid,
    pub root: InstanceId,
}

/// How far a timer start has got.
#[derive(Clone)]
pub(crate) struct Schedule {
    pub fired: i64,
    /// `None` once it is spent.
    pub timer: Option<Timer>,
}

pub(crate) trait WaitStore {
    /// The root of a wait of any kind, open or closed.
    fn root_of(&self, wait: Uuid) -> Result<Option<InstanceId>>;

    fn waits(&self, query: &WaitQuery) -> Result<Vec<OpenWait>>;

    fn first_wait(&self, topic: &Topic) -> Result<Option<OpenWait>> {
        Ok(self.waits(&WaitQuery::on(topic, 1))?.pop())
    }

    /// `None` until it has first fired. A damaged one is logged and given as spent, so that it holds up no other.
    fn schedule(&self, id: &str) -> Result<Option<Schedule>>;
}

//! Looking after the outbox: delivering what a crash has left there, and dropping what has expired.

use std::collections::HashSet;

use tokenway_core::{Topic, WaitKind};

use super::Runtime;
use super::delivery::{Dispatcher, lock_name};
use super::outbox::FollowUp;
use super::side_by_side::group_by;
use crate::errors::Result;
use crate::store::Expired;

/// How many expired messages are listed at a time.
const BATCH: usize = 1024;

impl Runtime {
    pub(super) fn sweep_outbox(&self) -> Result<()> {
        let mut dispatcher = Dispatcher::new(self);
        let mut topics = self.store.deliverable_topics()?;
        topics.retain(|topic| !self.is_being_delivered(topic));
        let mut signals: HashSet<Topic> = topics.iter().cloned().collect();
        dispatcher.follow(FollowUp { topics, sent: Vec::new() });
        dispatcher.run();

        let now = self.now();
        let mut after = None;
        loop {
            let expired = self.store.expired(now, after.as_ref(), BATCH)?;
            let Some(last) = expired.last() else { break };
            after = Some(last.clone());
            let mut messages = Vec::new();
            for found in expired.into_iter().filter(|found| !self.is_being_delivered(&found.topic)) {
                if found.topic.kind() != WaitKind::Signal {
                    messages.push(found);
                } else if signals.insert(found.topic.clone()) {
                    dispatcher.follow(FollowUp { topics: vec![found.topic], sent: Vec::new() });
                }
            }
            if self.would_share(messages.len()) {
                dispatcher.share(group_by(messages, |found| found.topic.clone()), deliver_each);
            } else {
                deliver_each(&mut dispatcher, messages);
            }
            dispatcher.run();
        }
        self.store.drop_unused_values()
    }

    /// Another thread of this engine is at it, and waiting for that would hold up the rest.
    fn is_being_delivered(&self, topic: &Topic) -> bool {
        self.locks.is_held(&lock_name(topic))
    }
}

fn deliver_each(dispatcher: &mut Dispatcher, messages: Vec<Expired>) {
    for message in messages {
        dispatcher.deliver_by_id(&message.topic, message.id);
    }
}

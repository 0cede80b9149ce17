//! Sending messages and signals from outside.

use std::time::Duration;

use tokenway_core::{self as core, TIME_TO_LIVE, Topic};
use tokenway_script::Values;

use super::Engine;
use crate::errors::Result;
use crate::request::{Message, Signal};
use crate::view::Delivery;

impl Engine {
    /// Sends a message to the receiver with its name and key that has waited longest, or else to a message start.
    /// With neither, it waits for a receiver until its time to live is over. For the operator and workers.
    #[tracing::instrument(level = "debug", skip_all, fields(name = ?request.name))]
    pub fn message(&self, request: Message) -> Result<Delivery> {
        let topic = Topic::Message(request.name.into(), request.key.into());
        self.send(topic, request.values.checked()?, request.ttl.unwrap_or(TIME_TO_LIVE))
    }

    /// Sends a signal to all that wait for it now, and to every signal start. For the operator and workers.
    #[tracing::instrument(level = "debug", skip_all, fields(name = ?request.name))]
    pub fn signal(&self, request: Signal) -> Result<Delivery> {
        self.send(Topic::Signal(request.name.into()), request.values.checked()?, TIME_TO_LIVE)
    }

    fn send(&self, topic: Topic, values: &Values, ttl: Duration) -> Result<Delivery> {
        self.require_worker("send messages and signals")?;
        core::check_submission(values, &self.runtime.settings.limits)?;
        self.idempotent(&(&topic, values, ttl), |request| {
            let (values, _) = self.vouch_for_files(values)?;
            let outbox = self.runtime.address_sent(topic.clone(), core::variables(&values), ttl)?;
            self.runtime.post(outbox, request)
        })
    }
}

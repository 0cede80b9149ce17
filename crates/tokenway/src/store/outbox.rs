//! The outbox: messages and signals that have been sent, and not yet delivered.

use std::sync::Arc;

use serde::{Deserialize, Serialize};
use tokenway_core::{InstanceId, Topic, Variables};
use tokenway_script::{Name, Timestamp};
use uuid::Uuid;

use super::{Receipt, Written};
use crate::errors::Result;

/// A message, or one recipient's copy of a signal.
#[derive(Clone)]
pub(crate) struct OutboxMessage {
    pub id: Uuid,
    pub topic: Topic,
    pub to: Recipient,
    pub sent: Timestamp,
    pub expires: Timestamp,
    /// A subscription or a start was ready for it when it was sent. It is then on its way however short its time to
    /// live, and whatever the clocks of the sender and the receiver say.
    pub was_awaited: bool,
    /// The copies of a signal share them.
    pub values: Arc<Variables>,
}

/// Stored as JSON, so it is a released format.
#[derive(Clone, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub(crate) enum Recipient {
    /// Whoever has waited longest for the message.
    Anyone,
    /// These subscriptions to the signal.
    Root { root: InstanceId, triggers: Vec<Uuid> },
    /// A start with the signal.
    Start { process: Name, version: u32, node: Name },
}

#[derive(Clone)]
pub(crate) struct Expired {
    pub id: Uuid,
    pub topic: Topic,
    pub expires: Timestamp,
}

pub(crate) trait OutboxStore {
    /// Stores what is sent from outside.
    fn post(&self, messages: Vec<OutboxMessage>, receipt: Option<Receipt>) -> Result<Written>;

    /// The messages of a topic, oldest first.
    fn messages(&self, topic: &Topic, after: Option<Uuid>, limit: usize) -> Result<Vec<OutboxMessage>>;

    /// The messages of any topic whose time to live is over, without their values, the first to expire first.
    fn expired(&self, now: Timestamp, after: Option<&Expired>, limit: usize) -> Result<Vec<Expired>>;

    /// The topics that have both a message and a subscription. It costs what the fewer of those two do.
    fn deliverable_topics(&self) -> Result<Vec<Topic>>;

    fn message(&self, id: Uuid) -> Result<Option<OutboxMessage>>;

    /// Deletes the values of signals whose copies are all gone.
    fn drop_unused_values(&self) -> Result<()>;

    fn is_in_outbox(&self, message: Uuid) -> Result<bool>;

    /// Whether it was still there.
    fn discard(&self, message: Uuid) -> Result<bool>;
}

//! The store that keeps everything in memory.
//!
//! An engine that has one to itself keeps the running roots in its cache, and they are not copied here. A shared one
//! stores them as a database does, so that several engines can work on it and outlive each other's crashes.

mod deployments;
mod feed;
mod files;
mod history;
mod instances;
mod maintenance;
mod outbox;
mod receipts;
mod records;
mod roots;
mod tasks;
mod waits;

use std::sync::Arc;

use parking_lot::Mutex;

use super::Store;
use crate::errors::Result;

#[derive(Default)]
pub(crate) struct Memory {
    data: Arc<Mutex<Data>>,
    /// Only a shared store has one.
    link: Option<Arc<dyn Link>>,
}

/// The way from one engine to a shared store, on which an access can be held up or fail.
pub(crate) trait Link: Send + Sync {
    /// An error here means that the store was not reached.
    fn before_access(&self) -> Result<()>;

    /// An error here means that the write was made, but its answer was lost.
    fn after_write(&self) -> Result<()>;
}

#[derive(Default)]
struct Data {
    deployments: deployments::Deployments,
    roots: roots::Roots,
    instances: instances::Instances,
    feed: feed::Feed,
    waits: waits::Waits,
    tasks: tasks::Tasks,
    outbox: outbox::Outbox,
    receipts: receipts::Receipts,
    records: records::Records,
    files: files::Files,
    writes: u64,
}

impl Memory {
    /// The same data as a durable store, for one more engine.
    #[cfg(test)]
    pub fn shared(&self, link: Arc<dyn Link>) -> Self {
        Self { data: Arc::clone(&self.data), link: Some(link) }
    }

    fn read<T>(&self, look: impl FnOnce(&Data) -> T) -> Result<T> {
        if let Some(link) = &self.link {
            link.before_access()?;
        }
        Ok(look(&self.data.lock()))
    }

    /// `change` is one transaction: it checks all that could refuse it before it changes anything.
    fn write<T>(&self, change: impl FnOnce(&mut Data) -> T) -> Result<T> {
        let change = |data: &mut Data| {
            data.writes += 1;
            change(data)
        };
        let Some(link) = &self.link else { return Ok(change(&mut self.data.lock())) };
        link.before_access()?;
        let outcome = change(&mut self.data.lock());
        link.after_write()?;
        Ok(outcome)
    }
}

impl Store for Memory {}

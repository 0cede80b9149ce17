//! A reader of the feed on each machine. It keeps its last cursor through crashes.

use std::collections::BTreeMap;

use super::world::World;
use crate::{Engine, Event, EventQuery, FeedEvent, InstanceId, InstanceQuery, Result};

/// What each machine's reader has been given.
pub type Readers = BTreeMap<usize, Vec<FeedEvent>>;

/// Gives how many events were new.
pub fn read_on(world: &World, reader: usize, engine: &Engine, limit: usize) -> Result<usize> {
    let cursor = world.readers.lock().entry(reader).or_default().last().map(|event| event.cursor);
    let events = engine.events(EventQuery::new().after(cursor).limit(limit))?;
    let count = events.len();
    world.readers.lock().entry(reader).or_default().extend(events);
    Ok(count)
}

/// Every reader has got each root's history, whole, once and in order, and all have got the same feed.
pub fn audit(world: &World, observer: &Engine) {
    let feed = observer.events(EventQuery::new()).unwrap();
    for reader in 0..world.engines {
        while read_on(world, reader, observer, 1000).unwrap() > 0 {}
        assert!(world.readers.lock()[&reader] == feed, "reader {reader} has got another feed");
    }
    let mut by_root: BTreeMap<InstanceId, Vec<Event>> = BTreeMap::new();
    for event in feed {
        by_root.entry(event.root).or_default().push(event.inner);
    }
    for instance in observer.instances(InstanceQuery::new()).unwrap() {
        if instance.parent.is_none() {
            assert_eq!(by_root.remove(&instance.id), Some(observer.history(instance.id).unwrap()));
        }
    }
    assert!(by_root.is_empty(), "the feed has events that are in no history");
}

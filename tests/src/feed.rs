//! What a reader of the feed must have got.

use std::collections::BTreeMap;

use tokenway::{Engine, Event, FeedEvent, InstanceId, InstanceQuery};

/// These events are each root's history: whole, once and in order.
#[track_caller]
pub fn assert_is_all_history(engine: &Engine, feed: &[FeedEvent]) {
    let mut by_root: BTreeMap<InstanceId, Vec<Event>> = BTreeMap::new();
    for event in feed {
        by_root.entry(event.root).or_default().push(Event::clone(event));
    }
    for instance in engine.instances(InstanceQuery::new()).unwrap() {
        assert!(feed.iter().all(|event| event.instance != instance.id || event.process == instance.process));
        if instance.parent.is_none() {
            assert_eq!(by_root.remove(&instance.id), Some(engine.history(instance.id).unwrap()));
        }
    }
    assert!(by_root.is_empty(), "the feed has events that are in no history");
}

//! In memory: one root's history, which is most of what a memory store grows by.
//!
//! A [`Detail`] has room for a dozen facts, and most events have one or two. So only those are kept, all in one list.

use tokenway_core::{Detail, Entry, EventKind, InstanceId, Matched, TaskId};
use tokenway_script::{Name, Timestamp, Value};

/// The room that a list gets at its second command, so that a short one is not moved again.
const SHORT_LIST: usize = 16;

#[derive(Default)]
pub(super) struct History {
    events: Vec<Event>,
    facts: Vec<Fact>,
}

/// An [`Entry`] without its detail.
struct Event {
    at: Timestamp,
    instance: InstanceId,
    version: u32,
    token: u32,
    kind: EventKind,
    node: Option<Name>,
    has_detail: bool,
    /// Its facts end where those of the next event begin. No history in memory outgrows 32 bits.
    first_fact: u32,
}

/// One field of a [`Detail`].
#[derive(Clone)]
enum Fact {
    User(Name),
    Task(TaskId),
    Assignee(Name),
    Delegate(Name),
    OnBehalfOf(Name),
    Flow(Name),
    Message(Box<str>),
    Note(Box<str>),
    Reason(Box<str>),
    Decision(Box<Matched>),
    Values(Box<[(Name, Value)]>),
}

impl History {
    pub fn len(&self) -> usize {
        self.events.len()
    }

    pub fn append(&mut self, entries: Vec<Entry>) {
        make_room(&mut self.events, entries.len());
        make_room(&mut self.facts, entries.iter().filter(|entry| entry.detail.is_some()).count());
        for Entry { at, instance, version, token, event: kind, node, detail } in entries {
            let (has_detail, first_fact) = (detail.is_some(), self.facts.len() as u32);
            self.events.push(Event { at, instance, version, token, kind, node, has_detail, first_fact });
            if let Some(detail) = detail {
                self.add_facts(*detail);
            }
        }
    }

    #[inline]
    fn add_facts(&mut self, detail: Detail) {
        let Detail { user, task, assignee, delegate, on_behalf_of, flow, message, note, reason, decision, values } =
            detail;
        self.add(user, Fact::User);
        self.add(task, Fact::Task);
        self.add(assignee, Fact::Assignee);
        self.add(delegate, Fact::Delegate);
        self.add(on_behalf_of, Fact::OnBehalfOf);
        self.add(flow, Fact::Flow);
        self.add(message, Fact::Message);
        self.add(note, Fact::Note);
        self.add(reason, Fact::Reason);
        self.add(decision.map(Box::new), Fact::Decision);
        if !values.is_empty() {
            self.facts.push(Fact::Values(values.into()));
        }
    }

    fn add<T>(&mut self, field: Option<T>, fact: impl FnOnce(T) -> Fact) {
        if let Some(field) = field {
            self.facts.push(fact(field));
        }
    }

    pub fn entries(&self, skip: usize, limit: usize) -> Vec<Entry> {
        (skip..self.len()).take(limit).map(|place| self.entry(place)).collect()
    }

    fn entry(&self, place: usize) -> Entry {
        let Event { at, instance, version, token, kind, ref node, has_detail, first_fact } = self.events[place];
        let end = self.events.get(place + 1).map_or(self.facts.len(), |next| next.first_fact as usize);
        let detail = if has_detail { Some(detail_of(&self.facts[first_fact as usize..end])) } else { None };
        Entry { at, instance, version, token, event: kind, node: node.clone(), detail }
    }
}

/// No spare room until the second command: most instances that wait are at their first.
fn make_room<T>(list: &mut Vec<T>, added: usize) {
    if list.is_empty() {
        list.reserve_exact(added);
    } else {
        list.reserve(added.max(SHORT_LIST.saturating_sub(list.len())));
    }
}

fn detail_of(facts: &[Fact]) -> Box<Detail> {
    let mut detail = Box::<Detail>::default();
    for fact in facts {
        match fact.clone() {
            Fact::User(user) => detail.user = Some(user),
            Fact::Task(task) => detail.task = Some(task),
            Fact::Assignee(user) => detail.assignee = Some(user),
            Fact::Delegate(user) => detail.delegate = Some(user),
            Fact::OnBehalfOf(user) => detail.on_behalf_of = Some(user),
            Fact::Flow(flow) => detail.flow = Some(flow),
            Fact::Message(text) => detail.message = Some(text),
            Fact::Note(text) => detail.note = Some(text),
            Fact::Reason(text) => detail.reason = Some(text),
            Fact::Decision(matched) => detail.decision = Some(*matched),
            Fact::Values(values) => detail.values = values.into(),
        }
    }
    detail
}

#[test]
fn every_event_comes_back_as_it_was_given() {
    let id = uuid::Uuid::from_u128(7);
    let full = Detail {
        user: Some("user".into()),
        task: Some(id.into()),
        assignee: Some("assignee".into()),
        delegate: Some("delegate".into()),
        on_behalf_of: Some("holder".into()),
        flow: Some("flow".into()),
        message: Some("message".into()),
        note: Some("note".into()),
        reason: Some("reason".into()),
        decision: Some(Matched { decision: "decision".into(), version: 2, rules: vec![3] }),
        values: vec![("amount".into(), 700.into())],
    };
    let entries = [Some(full.clone()), None, Some(Detail::default()), Some(full)].map(|detail| Entry {
        at: Timestamp::from_unix_micros(1),
        instance: id.into(),
        version: 4,
        token: 5,
        event: EventKind::NodeCompleted,
        node: Some("node".into()),
        detail: detail.map(Box::new),
    });
    let mut history = History::default();
    history.append(entries[..2].to_vec());
    history.append(entries[2..].to_vec());
    assert_eq!(format!("{:?}", history.entries(0, usize::MAX)), format!("{entries:?}"));
    assert_eq!(format!("{:?}", history.entries(1, 2)), format!("{:?}", &entries[1..3]));
    assert!(history.entries(9, 1).is_empty());
}

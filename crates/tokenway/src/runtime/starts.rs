//! The starts that have triggers: which ones a message or signal sets off, and from when a timer start counts.

use std::sync::OnceLock;

use tokenway_core::{Catalog, DefIx, Timer, Topic, find};
use tokenway_model::{NodeIx, Template, Trigger};
use tokenway_script::{Fault, Setting, Timestamp};

/// A start node at the top level of a process.
#[derive(Clone, Copy)]
pub(super) struct StartNode {
    pub definition: DefIx,
    pub node: NodeIx,
}

/// A start with a timer, in the latest version of its process.
pub(super) struct TimerStart {
    pub start: StartNode,
    /// The schedules that it may go by, each with its first timer, the latest version's first. Its own is the first of
    /// these that has ever fired, or else the last.
    pub schedules: Vec<(String, Timer)>,
    /// Which of them that is, once the store has been asked.
    pub own_schedule: OnceLock<usize>,
}

impl TimerStart {
    fn new(start: StartNode, schedules: Vec<(String, Timer)>) -> Self {
        Self { start, schedules, own_schedule: OnceLock::new() }
    }
}

/// Those of the latest versions.
fn triggered_starts(catalog: &Catalog) -> Vec<(StartNode, &Trigger)> {
    let mut starts = Vec::new();
    for key in catalog.keys() {
        let Ok(definition) = catalog.latest(key) else { continue };
        let process = &catalog[definition];
        if !process.startable {
            continue;
        }
        for &node in &process.top.triggered_starts {
            starts.extend(process[node].event().map(|event| (StartNode { definition, node }, &event.trigger)));
        }
    }
    starts
}

pub(super) fn starts_for(catalog: &Catalog, topic: &Topic) -> Vec<StartNode> {
    let starts = triggered_starts(catalog).into_iter();
    starts.filter(|(_, trigger)| takes(trigger, topic)).map(|(start, _)| start).collect()
}

fn takes(trigger: &Trigger, topic: &Topic) -> bool {
    match trigger {
        Trigger::Signal(name) => matches!(topic, Topic::Signal(sent) if sent == name),
        Trigger::Message { name, key } => {
            let Topic::Message(sent_name, sent_key) = topic else { return false };
            // Before an instance exists, only a literal key can mean anything.
            let literal_key = key.as_ref().and_then(Template::literal);
            sent_name == name && literal_key.is_none_or(|key| key.to_string() == **sent_key)
        }
        Trigger::After(_) | Trigger::At(_) | Trigger::Every(_) | Trigger::Action { .. } => false,
        Trigger::Error(_) | Trigger::Escalation(_) | Trigger::Condition(_) => false,
        Trigger::Cancel | Trigger::Compensation | Trigger::Placeholder => false,
    }
}

pub(super) fn timer_starts(catalog: &Catalog, setting: &Setting) -> Vec<TimerStart> {
    let mut found = Vec::new();
    for (start, trigger) in triggered_starts(catalog) {
        let process = &catalog[start.definition];
        match first_timer(catalog, setting, start, catalog.deployed(start.definition).at) {
            // A fixed time must not come round again with each new version.
            Ok(Some(timer)) if matches!(trigger, Trigger::At(_)) => {
                let id = format!("{} {} {}", process.key, process[start.node].id, timer.due);
                found.push(TimerStart::new(start, vec![(id, timer)]));
            }
            Ok(Some(timer)) => found.extend(counting_timers(catalog, setting, start, timer)),
            Ok(None) => {}
            Err(fault) => {
                tracing::warn!(process = ?process.key, fault = ?fault.to_string(), "a timer start cannot be set")
            }
        }
    }
    found
}

/// A start's timer in one version.
struct VersionTimer {
    version: u32,
    deployed_at: Timestamp,
    first: Timer,
}

/// A timer that a new version leaves as it is goes on counting. One that was over by then starts again.
fn counting_timers(catalog: &Catalog, setting: &Setting, start: StartNode, timer: Timer) -> Vec<TimerStart> {
    let calendar = setting.calendar();
    // Each run is the versions that share one count, oldest first.
    let mut runs: Vec<Vec<VersionTimer>> = Vec::new();
    for next in versions_with_same_timer(catalog, setting, start, timer) {
        match runs.last_mut() {
            Some(run) if run[0].first.last_due(&calendar).is_none_or(|last| last > next.deployed_at) => {
                run.push(next);
            }
            _ => runs.push(vec![next]),
        }
    }
    let process = &catalog[start.definition];
    let timer_start = |run: Vec<VersionTimer>| {
        let named = |timer: VersionTimer| {
            (format!("{} {} {}", process.key, process[start.node].id, timer.version), timer.first)
        };
        TimerStart::new(start, run.into_iter().rev().map(named).collect())
    };
    let current = runs.pop();
    // A timer that fires once may have been due at the deployment, with no tick in between. That firing is not lost.
    let previous = runs.pop().filter(|run| run[0].first.last_due(&calendar) == Some(run[0].first.due));
    previous.into_iter().chain(current).map(timer_start).collect()
}

/// The latest version, and those before it in which the start had the same id and timer. Oldest first.
fn versions_with_same_timer(
    catalog: &Catalog,
    setting: &Setting,
    latest: StartNode,
    timer: Timer,
) -> Vec<VersionTimer> {
    let deployed = catalog.deployed(latest.definition);
    let node_id = &catalog[latest.definition][latest.node].id;
    let mut versions = vec![VersionTimer { version: deployed.version, deployed_at: deployed.at, first: timer.clone() }];
    for version in (1..deployed.version).rev() {
        let Ok(definition) = catalog.version(&deployed.key, version) else { break };
        let process = &catalog[definition];
        let Some(node) = process.find(node_id) else { break };
        let start = StartNode { definition, node };
        let is_same = process.startable
            && process.top.triggered_starts.contains(&node)
            && first_timer(catalog, setting, start, deployed.at).is_ok_and(|found| found.as_ref() == Some(&timer));
        let deployed_at = catalog.deployed(definition).at;
        match first_timer(catalog, setting, start, deployed_at) {
            Ok(Some(first)) if is_same => versions.push(VersionTimer { version, deployed_at, first }),
            _ => break,
        }
    }
    versions.reverse();
    versions
}

fn first_timer(
    catalog: &Catalog,
    setting: &Setting,
    start: StartNode,
    set_at: Timestamp,
) -> Result<Option<Timer>, Fault> {
    let process = &catalog[start.definition];
    let Some(event) = process[start.node].event() else { return Ok(None) };
    let setting = Setting { now: set_at, ..setting.clone() };
    let fill_in =
        |template: &Template| template.evaluate(&setting, &|name| find(&process.top.variables, name).cloned());
    Timer::set(&event.trigger, set_at, &setting.calendar(), &fill_in)
}

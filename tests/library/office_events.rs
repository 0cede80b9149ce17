//! What scenarios cannot state of calendars, actions and leases.

use std::sync::{Arc, Mutex};
use std::time::Duration;

use tokenway::*;
use tokenway_tests::code;

#[derive(Clone)]
struct Clock(Arc<Mutex<Timestamp>>);

impl Clock {
    fn set(&self, time: &str) {
        *self.0.lock().unwrap() = time.parse().unwrap();
    }
}

fn engine_at(time: &str) -> (Engine, Clock) {
    let clock = Clock(Arc::new(Mutex::new(time.parse().unwrap())));
    let read = clock.clone();
    (Engine::builder().clock(move || *read.0.lock().unwrap()).in_memory(), clock)
}

fn move_to(engine: &Engine, zone: &str) {
    engine.set_directory(&Roster::new().with_calendar(Calendar::new().zone(zone).unwrap())).unwrap();
}

#[test]
fn a_cron_start_keeps_its_rhythm_and_follows_the_zone() {
    let (engine, clock) = engine_at("2026-01-06T12:00Z");
    let version = |name: &str| {
        format!(
            "{{process: p, name: {name}, nodes: {{a: {{type: start, cron: 0 9 * * mon, next: b}}, b: {{type: end}}}}}}"
        )
    };
    let tick = || engine.tick().map(|tick| (tick.fired, tick.next_due.unwrap().to_string())).unwrap();
    engine.load_str(&version("one")).unwrap();
    assert_eq!(tick(), (0, "2026-01-12T09:00:00Z".into()));
    clock.set("2026-01-12T09:30Z");
    engine.load_str(&version("two")).unwrap();
    assert_eq!(tick(), (1, "2026-01-19T09:00:00Z".into()));
    engine.load_str(&version("three")).unwrap();
    move_to(&engine, "Asia/Tokyo");
    assert_eq!(tick(), (0, "2026-01-19T00:00:00Z".into()));
}

#[test]
fn an_absence_begins_at_midnight_in_the_calendars_zone() {
    let (engine, clock) = engine_at("2026-01-05T14:59Z");
    move_to(&engine, "Asia/Tokyo");
    engine.load_str("{process: p, roles: {r: {}}, nodes: {a: {type: start, role: r, next: b}, b: {type: user_task, role: r, next: c}, c: {type: end}}}").unwrap();
    engine.as_user("anna").start(Start::new("p")).unwrap();
    engine.add_absence(NewAbsence::new("anna", "2026-01-06", "2026-01-06", "boris")).unwrap();
    let open = || engine.as_user("boris").tasks(TaskQuery::new()).unwrap().len();
    assert_eq!(open(), 0);
    clock.set("2026-01-05T15:00Z");
    assert_eq!(open(), 1);
}

#[test]
fn a_calendar_survives_json_and_its_slips_are_named() {
    let roster = Roster::load_str(
        "calendar: { zone: Asia/Tokyo, days: [sun, Monday], hours: 8:30-24:00, holidays: [2026-01-05] }",
    );
    let roster = roster.unwrap();
    assert_eq!(serde_json::from_str::<Roster>(&serde_json::to_string(&roster).unwrap()).unwrap(), roster);
    for (slip, words) in [
        ("zone: Europe/Berln", "not a time zone"),
        ("days: []", "at least one working day"),
        ("days: [mo]", "not one of mon"),
        ("hours: 09:00-09:00", "must end after"),
        ("hours: 9-18", "such as 09:00-18:00"),
        ("holidays: [2026-02-30]", "not a date"),
        ("holidays: [2026-01-10], workdays: [2026-01-10]", "both a holiday and a workday"),
        ("holiday: [2026-01-10]", "did you mean `holidays`"),
    ] {
        let error = Roster::load_str(&format!("calendar: {{ {slip} }}")).unwrap_err();
        assert!(error.to_string().contains(words), "{slip}: {error}");
    }
}

#[test]
fn an_action_is_listed_for_its_role_is_fired_once_and_is_in_the_history() {
    let engine = Engine::in_memory();
    engine.set_directory(&Roster::new().group("hr", ["inna"])).unwrap();
    engine.load_str("
process: p
roles: { officer: { group: hr } }
nodes:
  start: { type: start, next: wait }
  wait: { type: catch, after: 1d, next: done }
  on_remark:
    type: subprocess
    nodes:
      remark: { type: start, action: Remark, role: officer, interrupt: false, form: { fields: { words: { type: text } } }, next: kept }
      kept: { type: end }
  done: { type: end }
").unwrap();
    let (anna, inna) = (engine.as_user("anna"), engine.as_user("inna"));
    let id = anna.start(Start::new("p")).unwrap().id;
    assert_eq!(anna.actions(id).unwrap(), []);
    assert_eq!(code(engine.as_user("gleb").actions(id)), ErrorCode::NotFound);
    let listed = inna.actions(id).unwrap();
    assert_eq!((&*listed[0].node, &*listed[0].name, &*listed[0].form.fields[0].name), ("remark", "Remark", "words"));
    assert_eq!(inna.tasks(TaskQuery::new()).unwrap(), []);
    assert!(engine.tokens(id).unwrap()[0].awaits.iter().any(|event| event.kind == AwaitedKind::Action));
    assert_eq!(inna.preview_action(Act::new(id, "remark")).unwrap().problems[0].field, "words");
    for _ in 0..2 {
        inna.with_request_id("once").act(Act::new(id, "remark").set("words", "fine")).unwrap();
    }
    let mut by_inna = engine.history(id).unwrap();
    by_inna.retain(|event| event.user.as_deref() == Some("inna"));
    let by_inna: Vec<_> = by_inna.iter().map(|event| (event.event, event.node.as_deref())).collect();
    assert_eq!(by_inna, [(EventKind::NodeCompleted, Some("remark"))]);
}

#[test]
fn a_renewed_lease_keeps_other_workers_away_until_it_ends() {
    let (engine, clock) = engine_at("2026-01-05T09:00Z");
    engine.load_str("{process: p, nodes: {a: {type: start, next: b}, b: {type: service_task, job: j, retries: 2, next: c}, c: {type: end}}}").unwrap();
    engine.start(Start::new("p")).unwrap();
    let take = || engine.take_jobs(TakeJobs::new("j")).unwrap().pop();
    let first = take().unwrap();
    let renewed = engine.extend_job(ExtendJob::new(first.lease).lease(Duration::from_secs(3600))).unwrap();
    assert_eq!((renewed.lease, renewed.lease_until.to_string()), (first.lease, "2026-01-05T10:00:00Z".into()));
    clock.set("2026-01-05T09:59Z");
    assert_eq!(take(), None);
    clock.set("2026-01-05T10:00Z");
    let second = take().unwrap();
    assert_eq!(code(engine.extend_job(ExtendJob::new(first.lease))), ErrorCode::Conflict);
    engine.fail_job(FailJob::new(second.lease)).unwrap();
    clock.set("2026-01-05T10:01Z");
    assert_eq!([first.retries_left, second.retries_left, take().unwrap().retries_left], [2, 2, 1]);
}

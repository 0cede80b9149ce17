//! Reasons, refreshing what waits, and retrying incidents together, on every store.

use tokenway::*;
use tokenway_tests::code;
use tokenway_tests::stores::{Kind, Store};

const CLAIM: &str = r#"
process: claim
strict: false
roles: { manager: {} }
variables: { item: desk, amount: 10, days: 1, parts: 1 }
nodes:
  start: { type: start, next: fork }
  fork: { type: parallel_gateway, next: [review, pay] }
  review:
    type: user_task
    role: manager
    name: Buy a ${item} for ${share}
    input: { share: amount / parts }
    due: ${days}d
    priority: ${amount}
    form: { fields: { granted: { type: integer, max: "${amount}" } } }
    next: done
  pay: { type: service_task, job: pay, input: { sum: amount }, next: done }
  done: { type: end }
"#;

#[test]
fn the_index_follows_a_refresh_and_a_refused_one_changes_nothing() {
    for kind in Kind::all() {
        let store = Store::new(kind);
        let engine = store.engine();
        engine.load_str(CLAIM).unwrap();
        let start =
            |amount: i64| engine.start(Start::new("claim").set("manager", "boris").set("amount", amount)).unwrap();
        let (other, claim) = (start(20).id, start(10).id);
        let set = || SetVariables::new(claim).refresh(true);
        let state = || {
            let tasks = engine.tasks(TaskQuery::new().instance(claim)).unwrap();
            (engine.instance(claim).unwrap(), tasks, engine.history(claim).unwrap())
        };
        let before = state();
        let refusal = engine.set(set().set("amount", 500).set("new", 1).set("manager", "vera")).unwrap_err();
        assert!(refusal.message().contains("`review` cannot be refreshed: `priority`"), "{refusal}");
        assert_eq!(state(), before);

        engine.set(set().set("item", "Lamp").set("amount", 90).set("parts", 2).set("days", 3)).unwrap();
        let found = engine.tasks(TaskQuery::new().search("lamp")).unwrap();
        assert_eq!((found.len(), found[0].id, &*found[0].name), (1, before.1[0].id, "Buy a Lamp for 45"));
        assert_eq!(found[0].due.unwrap().duration_since(before.1[0].due.unwrap()).as_secs(), 2 * 86400);
        assert_eq!(found[0].form.fields[0].max, Some(90.into()));
        let urgent = engine.tasks(TaskQuery::new().sort(TaskOrder::Priority)).unwrap();
        assert_eq!([urgent[0].instance, urgent[1].instance], [claim, other]);

        let job = engine.take_jobs(TakeJobs::new("pay").instance(claim)).unwrap().remove(0);
        assert_eq!(job.values["sum"], 90.into());
        engine.set(set().set("manager", "vera")).unwrap();
        let inbox = |user: &str| engine.as_user(user).tasks(TaskQuery::new()).unwrap().len();
        assert_eq!((inbox("boris"), inbox("vera")), (1, 1));
        engine.finish_job(FinishJob::new(job.lease)).unwrap();
    }
}

const SHARE: &str = "
process: share
variables: { parts: 0 }
nodes:
  start: { type: start, next: divide }
  divide: { type: script_task, each: { in: '[10]', as: sum }, script: 'parts = sum / parts;', next: done }
  done: { type: end }
";

#[test]
fn incidents_are_retried_once_each_and_reasons_are_kept() {
    for kind in Kind::all() {
        let store = Store::new(kind);
        let engine = store.engine();
        engine.load_str(SHARE).unwrap();
        engine.load_str(&SHARE.replace("share", "other")).unwrap();
        let [other, mended, broken] = ["other", "share", "share"].map(|key| engine.start(Start::new(key)).unwrap());
        let listed = |query: IncidentQuery| engine.incidents(query).unwrap();
        assert_eq!(listed(IncidentQuery::new().process("share").node("divide").limit(1)), mended.incidents);
        assert_eq!(listed(IncidentQuery::new().node("done")), []);
        assert_eq!(engine.incident_variables(broken.incidents[0].id).unwrap()["sum"], 10.into());
        assert_eq!(code(engine.retry_all(RetryAll::new().process("shar"))), ErrorCode::NotFound);
        assert_eq!(code(engine.retry_all(RetryAll::new().node("divid"))), ErrorCode::InvalidInput);
        assert!(engine.retry_all(RetryAll::new().process("share").node("done")).unwrap().retried.is_empty());

        let set = |reason: &str| {
            engine.with_request_id("set").set(SetVariables::new(mended.id).set("parts", 2).reason(reason))
        };
        assert_eq!(code(set(&"x".repeat(1001))), ErrorCode::InvalidInput);
        assert_eq!(set("A typo").unwrap(), set("A typo").unwrap());
        assert_eq!(code(set("Another")), ErrorCode::Conflict);

        let retry =
            || engine.with_request_id("all").retry_all(RetryAll::new().process("share").reason("Mended")).unwrap();
        let outcome = retry();
        assert_eq!(outcome.retried, [mended.incidents[0].id, broken.incidents[0].id]);
        assert_eq!(retry(), outcome);
        let open: Vec<_> = listed(IncidentQuery::new()).iter().map(|incident| incident.id).collect();
        assert_eq!(open, [&[other.incidents[0].id], &outcome.raised[..]].concat());

        engine.cancel_with(Cancel::new(broken.id).reason("Given up")).unwrap();
        let reasons = |id: InstanceId| -> Vec<String> {
            let events = engine.history(id).unwrap().into_iter();
            events.filter_map(|event| Some(format!("{}: {}", event.event, event.reason?))).collect()
        };
        assert_eq!(reasons(mended.id), ["variables_set: A typo", "incident_retried: Mended"]);
        assert_eq!(reasons(broken.id), ["incident_retried: Mended", "instance_cancelled: Given up"]);
    }
}

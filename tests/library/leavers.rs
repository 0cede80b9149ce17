//! A task whose holder has left the role's group is the group's again.

use tokenway::*;
use tokenway_tests::code;
use tokenway_tests::stores::{Kind, Store};

const TWICE: &str = "
process: twice
roles: { clerk: { group: clerks } }
nodes:
  start: { type: start, next: first }
  first: { type: user_task, role: clerk, next: second }
  second: { type: user_task, role: clerk, next: done }
  done: { type: end }
";

/// `take` makes the open task anna's. Then she leaves.
fn assert_returns_to_the_group(take: fn(&Engine, TaskId)) {
    for kind in Kind::all() {
        let store = Store::new(kind);
        let engine = store.engine();
        engine.set_directory(&Roster::new().group("clerks", ["anna", "boris"])).unwrap();
        engine.load_str(TWICE).unwrap();
        let instance = engine.start(Start::new("twice")).unwrap().id;
        let tasks = |engine: &Engine| engine.tasks(TaskQuery::new().instance(instance)).unwrap();
        let (anna, boris) = (engine.as_user("anna"), engine.as_user("boris"));
        take(&engine, tasks(&engine)[0].id);
        let task = tasks(&anna).remove(0);
        assert_eq!(task.assignee.as_deref(), Some("anna"));
        assert!(tasks(&boris).is_empty());

        engine.set_directory(&Roster::new().group("clerks", ["boris"])).unwrap();
        assert!(tasks(&anna).is_empty());
        assert_eq!(code(anna.task(task.id)), ErrorCode::Forbidden);
        assert_eq!(code(anna.preview_task(Complete::new(task.id))), ErrorCode::Forbidden);
        assert_eq!(code(anna.complete(Complete::new(task.id))), ErrorCode::Forbidden);
        assert_eq!(code(anna.claim(task.id)), ErrorCode::Forbidden);
        assert_eq!(code(anna.release(task.id)), ErrorCode::Forbidden);
        assert_eq!(tasks(&boris)[0].assignee, None);
        assert_eq!(engine.tokens(instance).unwrap()[0].reason, "waits for someone in the group clerks");

        assert_eq!(boris.claim(task.id).unwrap().assignee.as_deref(), Some("boris"));
        boris.complete(Complete::new(task.id)).unwrap();
        assert_eq!(engine.instance(instance).unwrap().variables["clerk"], "boris".into());
    }
}

#[test]
fn after_a_claim() {
    assert_returns_to_the_group(|engine, task| drop(engine.as_user("anna").claim(task).unwrap()));
}

#[test]
fn after_an_assignment() {
    assert_returns_to_the_group(|engine, task| drop(engine.assign(task, "anna").unwrap()));
}

#[test]
fn in_a_sticky_role() {
    assert_returns_to_the_group(|engine, task| drop(engine.as_user("anna").complete(Complete::new(task)).unwrap()));
}

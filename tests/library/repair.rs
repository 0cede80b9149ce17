//! What scenarios cannot say of `migrate` and `move`: batches, request ids, history, indexes and diagrams.

use tokenway::*;
use tokenway_tests::stores::{Kind, Store};

const FIRST: &str = "
process: leave
nodes:
  start: { type: start, next: ask }
  ask: { type: user_task, name: Ask, form: { fields: { pin: { type: text, secret: true } } }, next: review }
  review: { type: user_task, name: Review, next: done }
  done: { type: end }
";

const SECOND: &str = "
process: leave
title: Holiday
nodes:
  start: { type: start, next: apply }
  apply: { type: task, next: audit }
  audit: { type: task, next: review }
  review: { type: user_task, name: Countersign, priority: 90, next: done }
  done: { type: end }
";

fn at_review(engine: &Engine) -> InstanceId {
    let id = engine.start(Start::new("leave")).unwrap().id;
    let task = engine.tasks(TaskQuery::new().instance(id)).unwrap()[0].id;
    engine.complete(Complete::new(task).set("pin", "1234")).unwrap();
    id
}

#[test]
fn a_migration_reaches_the_lists_and_the_history_and_can_be_repeated() {
    for kind in Kind::all() {
        let store = Store::new(kind);
        let engine = store.engine();
        engine.load_str(FIRST).unwrap();
        let (fits, behind) = (at_review(&engine), engine.start(Start::new("leave")).unwrap().id);
        let task = engine.tasks(TaskQuery::new().instance(fits)).unwrap()[0].id;
        engine.load_str(SECOND).unwrap();

        let request = Migrate::new("leave").reason("an audit is due");
        let outcome = engine.with_request_id("one").migrate(request.clone()).unwrap();
        assert_eq!((&outcome.migrated, outcome.refused[0].instance), (&vec![fits], behind));
        assert!(outcome.refused[0].reason.contains("`ask`"), "{outcome:?}");
        assert_eq!(engine.with_request_id("one").migrate(request.clone()).unwrap(), outcome);
        assert_eq!(engine.migrate(request).unwrap().migrated, []);

        for query in [TaskQuery::new().search("countersign"), TaskQuery::new().search("holiday")] {
            assert_eq!(Vec::from_iter(engine.tasks(query).unwrap().iter().map(|found| found.id)), [task]);
        }
        let by_priority = engine.tasks(TaskQuery::new().sort(TaskOrder::Priority)).unwrap();
        assert_eq!(Vec::from_iter(by_priority.iter().map(|found| found.priority)), [90, 50]);
        let history = engine.history(fits).unwrap();
        let (last, earlier) = history.split_last().unwrap();
        assert_eq!((last.event, last.version), (EventKind::InstanceMigrated, 2));
        assert_eq!(last.reason.as_deref(), Some("an audit is due"));
        assert!(earlier.iter().all(|event| event.version == 1));
        assert_eq!(earlier.last().unwrap().name.as_deref(), Some("Review"));
        assert!(engine.may_hold_secrets(fits).unwrap());

        engine.complete(Complete::new(task)).unwrap();
        assert_eq!(engine.tasks(TaskQuery::new().sort(TaskOrder::Priority)).unwrap().len(), 1);
        assert_eq!(engine.instance(fits).unwrap().version, 2);
    }
}

#[test]
fn the_trail_follows_a_renamed_node_and_leaves_out_a_new_one() {
    let engine = Engine::in_memory();
    engine.load_str(FIRST).unwrap();
    let id = at_review(&engine);
    engine.load_str(SECOND).unwrap();
    engine.migrate(Migrate::new("leave").map("ask", "apply")).unwrap();
    let svg = engine.draw(id).unwrap().remove(0).svg;
    let is_taken = |node: &str| {
        let group = svg.split("data-node=").find(|group| group.starts_with(&format!("\"{node}\""))).unwrap();
        group.contains("#eef5fc")
    };
    assert_eq!(["start", "apply", "audit"].map(is_taken), [true, true, false]);
    assert_eq!(engine.places_to_send_back(id).unwrap(), ["apply"]);
}

#[test]
fn a_long_batch_shows_progress_and_passes_an_unreadable_instance() {
    let store = Store::new(Kind::Sqlite);
    let engine = store.engine();
    engine.load_str(FIRST).unwrap();
    let damaged = at_review(&engine);
    store.execute("UPDATE tokenway_roots SET state = 'nonsense'");
    for _ in 0..260 {
        engine.start(Start::new("leave")).unwrap();
    }
    engine.load_str(&FIRST.replace("Review", "Look")).unwrap();

    let mut calls = 0;
    let outcome = store.engine().migrate_with_progress(Migrate::new("leave"), |_| calls += 1).unwrap();
    assert_eq!((calls, outcome.migrated.len(), outcome.refused[0].instance), (261, 260, damaged));
    assert!(outcome.refused[0].reason.contains("damaged"));
}

#[test]
fn a_move_is_done_once_and_only_safe_places_are_offered() {
    let engine = Engine::in_memory();
    let order = "
process: order
nodes:
  start: { type: start, next: check }
  check: { type: task, next: fork }
  fork: { type: parallel_gateway, next: [pay, pack] }
  pay: { type: task, next: join }
  pack: { type: task, next: join }
  join: { type: parallel_gateway, next: ship }
  ship: { type: user_task, next: done }
  done: { type: end }
";
    engine.load_str(order).unwrap();
    let id = engine.start(Start::new("order")).unwrap().id;
    assert_eq!(engine.places_to_send_back(id).unwrap(), ["check"]);
    let refusal = engine.move_tokens(Move::new(id).to("pay")).unwrap_err();
    assert!(refusal.message().ends_with("pay → join"), "{refusal}");

    for _ in 0..2 {
        engine.with_request_id("one").move_tokens(Move::new(id).to("check").reason("wrong address")).unwrap();
    }
    let mut moves = engine.history(id).unwrap();
    moves.retain(|event| event.event == EventKind::TokenMoved);
    assert_eq!(moves.len(), 1);
    assert_eq!((moves[0].node.as_deref(), moves[0].reason.as_deref()), (Some("check"), Some("wrong address")));
}

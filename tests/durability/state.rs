//! A running instance is the same after its store is opened again.

use tokenway::*;

use crate::{ERRAND, complete_first, on_each_store, open_tasks, times_run};

const SURVEY: &str = "
process: survey
variables: { answers: [] }
nodes:
  start: { type: start, next: ask }
  ask:
    type: user_task
    each: { in: 0..2000, collect: { into: answers, value: answer } }
    form: { fields: { answer: { type: integer } } }
    next: done
  done: { type: end }
";

#[test]
fn two_thousand_parallel_items_survive_reopening() {
    on_each_store(|store| {
        let mut engine = store.engine();
        engine.load_str(SURVEY).unwrap();
        let id = engine.start(Start::new("survey")).unwrap().id;
        let tasks = open_tasks(&engine, id);
        assert_eq!(tasks.len(), 2000);
        let answer = |item: usize| item as i64 * 3 + 1;
        // Seven and 2000 have no common factor, so this is every item, out of order.
        for (done, item) in (0..2000).map(|place| place * 7 % 2000).enumerate() {
            if [1, 700, 1999].contains(&done) {
                let before = engine.tokens(id).unwrap();
                drop(engine);
                engine = store.engine();
                assert!(engine.tokens(id).unwrap() == before && before.len() == 2000 - done);
            }
            engine.complete(Complete::new(tasks[item]).set("answer", answer(item))).unwrap();
        }
        let ended = store.engine().instance(id).unwrap();
        assert_eq!((ended.status, times_run(&engine, id, "ask")), (Status::Completed, 2000));
        assert!(ended.variables["answers"] == Value::from((0..2000).map(answer).collect::<Vec<_>>()));
    });
}

#[test]
fn values_come_back_exactly() {
    let decimals = ["2.0", "0.10", "79228162514264337593543950335", "0.0000000000000000000000000001"];
    let mut values: Vec<Value> = decimals.iter().map(|text| text.parse::<Decimal>().unwrap().into()).collect();
    values.extend([Decimal::from(2).into(), i64::MIN.into(), "nul \0 'quote' \\ $1 \u{1F3B2}".into()]);
    values.push((0..60).fold(Value::from(1), |inner, _| vec![inner].into()));
    on_each_store(|store| {
        let engine = store.engine();
        engine.load_str(ERRAND).unwrap();
        for value in &values {
            let started = engine.start(Start::new("errand").set("note", value.clone())).unwrap();
            let reopened = store.engine();
            // Equality alone would not tell a whole decimal from an integer.
            let shown = |instance: Instance| instance.variables["note"].to_json();
            assert_eq!(shown(reopened.instance(started.id).unwrap()), shown(started.clone()));
            complete_first(&reopened, started.id);
            assert_eq!(shown(engine.instance(started.id).unwrap()), shown(started));
        }
    });
}

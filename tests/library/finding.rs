//! Filters on instances, and statistics, on every store.

use std::sync::Arc;
use std::sync::atomic::{AtomicI64, Ordering};

use serde_json::json;
use tokenway::*;
use tokenway_tests::code;
use tokenway_tests::stores::{Kind, Store};

const ORDER: &str = r#"
process: order
title: For ${customer}
variables: { customer: null, amount: null, address: null }
nodes:
  start: { type: start, next: review }
  review: { type: user_task, next: fork }
  fork: { type: parallel_gateway, next: [join, parts] }
  parts: { type: call, process: part, each: { in: '[1, 2]', as: number }, next: join }
  join: { type: parallel_gateway, next: done }
  done: { type: end }
"#;

const PART: &str = "
process: part
nodes:
  start: { type: start, next: cool }
  cool: { type: catch, after: 30s, next: done }
  done: { type: end }
";

const BEGINNING: i64 = 1_800_000_000;

fn at(seconds: i64) -> Timestamp {
    Timestamp::from_unix_micros((BEGINNING + seconds) * 1_000_000)
}

/// With the seconds on its clock.
fn engine_on(store: &Store) -> (Engine, Arc<AtomicI64>) {
    let seconds = Arc::new(AtomicI64::new(0));
    let clock = seconds.clone();
    let engine = store.open(Engine::builder().clock(move || at(clock.load(Ordering::Relaxed)))).unwrap();
    engine.load_str(PART).unwrap();
    engine.load_str(ORDER).unwrap();
    (engine, seconds)
}

#[test]
fn filters_are_paged_without_loss_and_mistakes_are_refused() {
    for kind in Kind::all() {
        let store = Store::new(kind);
        let (engine, clock) = engine_on(&store);
        let start = |customer: &str, amount: i64| {
            engine.start(Start::new("order").set("customer", customer).set("amount", amount)).unwrap().id
        };
        let annas = engine.as_user("anna").start(Start::new("order").key("K-7")).unwrap().id;
        let [small, ended] = [start("Вера", 5), start("ВЕРА Straße", 700)];
        engine.cancel(ended).unwrap();
        engine.start(Start::new("part")).unwrap();
        clock.store(60, Ordering::Relaxed);
        engine.load_str(&ORDER.replace("For $", "To $")).unwrap();
        let late = start("Gleb", 900);

        let one_by_one = |query: InstanceQuery| {
            let mut ids = Vec::new();
            let next = |ids: &[InstanceId]| ids.last().copied().into_iter().fold(query.clone(), InstanceQuery::after);
            while let [found] = &engine.instances(next(&ids).limit(1)).unwrap()[..] {
                ids.push(found.id);
            }
            ids
        };
        let all = InstanceQuery::new;
        assert_eq!(one_by_one(all().version(2)), [late]);
        assert_eq!(one_by_one(all().since(at(60))), [late]);
        assert_eq!(one_by_one(all().started_by("anna")), [annas]);
        assert_eq!(one_by_one(all().search("вера")), [small, ended]);
        assert_eq!(one_by_one(all().search("strasse вер")), [ended]);
        assert_eq!(one_by_one(all().condition("amount > 100").newest_first()), [late, ended]);
        assert_eq!(one_by_one(all().condition("amount * 2 > 100 && customer.contains(\"G\")")), [late]);
        assert_eq!(one_by_one(all().condition("amount == ()")), [annas]);
        assert_eq!(one_by_one(all().condition("address.city == \"Riga\"")), []);
        assert_eq!(one_by_one(all().condition("amount > 800 || customer == ()")), [annas, late]);
        let nested = r#"(address.city == "a || b" || amount > 100) && customer != "Gleb""#;
        assert_eq!(one_by_one(all().condition(nested)), [ended]);

        let anna = engine.as_user("anna");
        assert_eq!(
            [anna.instances(all().search("k-7")), anna.instances(all().search("вера"))].map(|it| it.unwrap().len()),
            [1, 0]
        );
        assert_eq!(code(anna.instances(all().condition("amount > 1"))), ErrorCode::Forbidden);
        for mistake in ["", "amount >", "amont > 1", "amount = 1", "amount", "amount > \"x\"", "nothing(amount)"] {
            assert_eq!(code(engine.instances(all().condition(mistake))), ErrorCode::InvalidInput, "{mistake}");
        }
    }
}

#[test]
fn stats_count_and_time_instances_and_nodes() {
    for kind in Kind::all() {
        let store = Store::new(kind);
        let (engine, clock) = engine_on(&store);
        let orders = [(); 5].map(|()| engine.start(Start::new("order")).unwrap().id);
        for (order, seconds) in orders.into_iter().zip([100, 200, 600]) {
            clock.store(seconds, Ordering::Relaxed);
            let task = engine.tasks(TaskQuery::new().instance(order)).unwrap()[0].id;
            engine.complete(Complete::new(task)).unwrap();
            if seconds < 600 {
                clock.store(seconds + 30, Ordering::Relaxed);
                engine.tick().unwrap();
            }
        }
        engine.cancel(orders[3]).unwrap();

        let stats = |query: StatsQuery| serde_json::to_value(engine.stats(query).unwrap()).unwrap();
        let node = |id: &str, [completed, waiting, median, p90]: [u32; 4]| json!({"node": id, "completed": completed, "waiting": waiting, "median": median, "p90": p90});
        let expected = json!({
            "running": 2, "completed": 2, "cancelled": 1, "outcomes": {"done": 2}, "duration": {"median": 180, "p90": 230},
            "nodes": [
                node("start", [5, 0, 0, 0]), node("review", [3, 1, 200, 600]), node("fork", [3, 0, 0, 0]),
                node("parts", [4, 2, 30, 30]), node("join", [2, 1, 0, 0]), node("done", [2, 0, 0, 0]),
            ],
        });
        assert_eq!(stats(StatsQuery::new("order")), expected);
        assert_eq!(stats(StatsQuery::new("part"))["nodes"][1], node("cool", [4, 2, 30, 30]));
        assert_eq!(stats(StatsQuery::new("part").since(at(200)))["nodes"][1], node("cool", [2, 2, 30, 30]));
        assert_eq!(stats(StatsQuery::new("order").since(at(1)))["duration"], json!({"median": null, "p90": null}));

        let heat = engine.draw_heat(&engine.stats(StatsQuery::new("order")).unwrap()).unwrap().remove(0).svg;
        assert!(heat.contains(r##"data-node="review" stroke="#22303c" fill="#ff8f66""##), "{heat}");
        assert!(heat.contains(r#"data-median="3m 20s""#));
    }
}

//! Internal to Tokenway: the workloads of the benchmarks. Each checks its result.
//!
//! `benches/run` also builds this against the first release, so it uses only what that release had.

use tokenway::{Complete, Deploy, Engine, Instance, Start, Status, TaskQuery, Value};

pub fn loaded(engine: Engine) -> Engine {
    let files = [
        include_str!("../../workloads/seq10.yaml"),
        include_str!("../../workloads/fork8.yaml"),
        include_str!("../../workloads/approval.yaml"),
        include_str!("../../workloads/loop.yaml"),
    ];
    engine.deploy(files.into_iter().fold(Deploy::new(), |deploy, file| deploy.text("workload", file))).unwrap();
    engine
}

fn check(instance: &Instance, expected: &[(&str, Value)]) {
    assert_eq!((instance.status, instance.variables.len()), (Status::Completed, expected.len()));
    assert!(expected.iter().all(|(name, value)| instance.variables[*name] == *value), "{instance:?}");
}

pub fn seq10(engine: &Engine) {
    check(&engine.start(Start::new("seq10").set("x", 0)).unwrap(), &[("x", 10.into())]);
}

pub fn fork8(engine: &Engine) {
    let mut values = 0..;
    let expected = ["v0", "v1", "v2", "v3", "v4", "v5", "v6", "v7"].map(|name| (name, Value::from(values.next())));
    check(&engine.start(Start::new("fork8")).unwrap(), &expected);
}

pub fn count_to(engine: &Engine, n: i64) {
    check(&engine.start(Start::new("loop").set("n", n)).unwrap(), &[("i", n.into()), ("n", n.into())]);
}

pub fn waiting_approval(engine: &Engine) -> Instance {
    engine.start(Start::new("approval").set("amount", 700)).unwrap()
}

pub fn approval(engine: &Engine) {
    let id = waiting_approval(engine).id;
    let tasks = || engine.tasks(TaskQuery::new().instance(id)).unwrap();
    engine.complete(Complete::new(tasks()[0].id).set("approved", true)).unwrap();
    let parallel = tasks();
    engine.complete(Complete::new(parallel[0].id)).unwrap();
    check(
        &engine.complete(Complete::new(parallel[1].id)).unwrap(),
        &[("amount", 700.into()), ("approved", true.into())],
    );
}

/// Plays a whole game of three, and gives the number of moves. A player throws again once in each turn.
pub fn greed(engine: &Engine, seed: u64) -> usize {
    let mut game = engine.start(Start::new("greed").set("players", ["anna", "boris", "vera"]).seed(seed)).unwrap();
    let (mut moves, mut threw_again) = (0, false);
    while game.status == Status::Running {
        let task = engine.tasks(TaskQuery::new().instance(game.id)).unwrap().swap_remove(0);
        let mut request = Complete::new(task.id);
        threw_again = task.node == "decide" && !threw_again;
        if task.node == "decide" {
            request = request.set("again", threw_again);
        }
        game = engine.as_user(task.assignee.unwrap()).complete(request).unwrap();
        moves += 1;
    }
    // Only the operator sees the variables.
    let game = engine.instance(game.id).unwrap();
    let totals = game.variables["totals"].as_list().unwrap();
    assert!(game.variables["winner"].as_str().is_some() && totals.iter().any(|total| total.as_i64() >= Some(3000)));
    moves
}

/// A long leave, which the manager and then HR approve.
pub fn leave(engine: &Engine) {
    let request = Start::new("leave").set("first_day", "2090-07-03").set("last_day", "2090-07-21");
    let mut leave = engine.as_user("anna").start(request).unwrap();
    for approver in ["boris", "inna"] {
        let approver = engine.as_user(approver);
        let task = approver.tasks(TaskQuery::new()).unwrap()[0].id;
        leave = approver.complete(Complete::new(task).set("decision", "approve")).unwrap();
    }
    let leave = engine.instance(leave.id).unwrap();
    assert_eq!((leave.status, &leave.variables["hr"]), (Status::Completed, &"inna".into()));
}

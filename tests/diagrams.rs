//! The diagrams in the manual are what the code draws today. `TOKENWAY_REDRAW=1 cargo test --test diagrams` renews them.

use std::fs;

use tokenway::*;
use tokenway_tests::repository;

fn assert_current(name: &str, svg: &str) {
    let path = repository(&format!("docs/diagrams/{name}.svg"));
    if std::env::var_os("TOKENWAY_REDRAW").is_some() {
        fs::write(&path, svg).unwrap();
    }
    assert!(fs::read_to_string(path).unwrap().replace("\r\n", "\n") == svg, "docs/diagrams/{name}.svg is out of date");
}

#[test]
fn the_bundled_processes() {
    for process in ["blotto", "greed", "purchase", "onboarding", "equipment"] {
        for diagram in draw(repository(&format!("processes/{process}.yaml"))).unwrap() {
            let name = diagram.subprocess.map_or(process.to_owned(), |subprocess| format!("{process}.{subprocess}"));
            assert_current(&name, &diagram.svg);
        }
    }
}

#[test]
fn blotto_with_one_move_made() {
    let engine = Engine::builder().directory(Roster::new().group("Группа МП-15-1", ["boris", "vera"])).in_memory();
    engine.load(repository("processes/blotto.yaml")).unwrap();
    let start = Start::new("blotto").set("rounds", 1).set("player1", "boris").set("player2", "vera");
    let game = engine.as_user("anna").start(start).unwrap().id;
    for (user, values) in
        [("anna", vec![("soldiers", 98_765)]), ("boris", vec![("field1", 98_763), ("field2", 1), ("field3", 1)])]
    {
        let user = engine.as_user(user);
        user.complete(Complete::new(user.tasks(TaskQuery::new()).unwrap()[0].id).values(values)).unwrap();
    }

    let diagrams = engine.as_user("vera").draw(game).unwrap();
    assert!(diagrams[0].svg.contains(r#"data-tokens="2""#), "the subprocess counts the tokens inside it");
    assert!(diagrams.iter().all(|diagram| !["9876", "boris"].iter().any(|value| diagram.svg.contains(value))));
    assert_eq!(engine.as_user("zoe").draw(game).unwrap_err().code(), ErrorCode::NotFound);
    assert_current("blotto-running", &diagrams[1].svg);
}

#[test]
fn flows_that_leave_together_have_their_marks_apart() {
    let engine = Engine::in_memory();
    let exits = "[{ to: b, when: x > 1 }, { to: c, when: x > 2 }, { to: d, default: true }]";
    let nodes = format!(
        "s: {{ type: start, next: a }}, a: {{ type: task, next: {exits} }}, b: &e {{ type: end }}, c: *e, d: *e"
    );
    engine.load_str(&format!("{{ process: p, variables: {{ x: 0 }}, nodes: {{ {nodes} }} }}")).unwrap();
    let svg = engine.draw_process("p").unwrap().remove(0).svg;
    let mark = regex::Regex::new(r#"(\d+)\)" d="M(5 5L|0 0L7)"#).unwrap();
    let heights: std::collections::HashSet<_> = mark.captures_iter(&svg).map(|found| found[1].to_owned()).collect();
    assert_eq!(heights.len(), 3, "{svg}");
}

/// An instance of a process with these nodes, whose tasks are for anyone.
struct Walk {
    engine: Engine,
    instance: InstanceId,
}

impl Walk {
    fn start(nodes: &str) -> Self {
        let engine = Engine::in_memory();
        engine.load_str(&format!("process: p\nvariables: {{ n: 0 }}\nnodes:{nodes}")).unwrap();
        let instance = engine.start(Start::new("p")).unwrap().id;
        Self { engine, instance }
    }

    /// Completes a task at each of these nodes.
    fn complete(&self, nodes: &str) -> &Self {
        for node in nodes.split(' ') {
            let task = self.engine.tasks(TaskQuery::new()).unwrap().into_iter().find(|task| task.node == node);
            self.engine.as_user("anna").complete(Complete::new(task.unwrap().id)).unwrap();
        }
        self
    }

    /// The nodes or flows that are drawn as done, on all levels, in alphabetical order.
    fn done(&self, kind: &str) -> String {
        let mut done = Vec::new();
        for diagram in self.engine.draw(self.instance).unwrap() {
            let svg = roxmltree::Document::parse(&diagram.svg).unwrap();
            let blue = svg.descendants().filter(|group| group.attribute("stroke") == Some("#1a6fc4"));
            done.extend(blue.filter_map(|group| group.attribute(&*format!("data-{kind}"))).map(str::to_owned));
        }
        done.sort();
        done.join(" ")
    }
}

#[test]
fn a_loop_erases_the_steps_that_are_to_come_again() {
    let walk = Walk::start(
        "
  start: { type: start, next: a }
  a: { type: user_task, next: which }
  which: { type: exclusive_gateway, next: [{ to: b, when: n == 0 }, c] }
  b: { type: user_task, output: { n: 1 }, next: a }
  c: { type: user_task, next: end }
  end: { type: end }",
    );
    assert_eq!(walk.complete("a").done("node"), "a start which");
    assert_eq!(walk.complete("b").done("node"), "start");
    assert_eq!(walk.done("flow"), "start->a");
    assert_eq!(walk.complete("a c").done("node"), "a c end start which");
}

#[test]
fn a_loop_in_one_branch_leaves_the_other_and_a_loop_around_both_erases_both() {
    let walk = Walk::start(
        "
  start: { type: start, next: split }
  split: { type: parallel_gateway, next: [a, b] }
  a: { type: user_task, output: { n: n + 1 }, next: again }
  again: { type: exclusive_gateway, next: [{ to: a, when: n == 1 }, join] }
  b: { type: user_task, next: join }
  join: { type: parallel_gateway, next: c }
  c: { type: user_task, next: more }
  more: { type: exclusive_gateway, next: [{ to: first, when: n < 9 }, end] }
  first: { type: task, next: fork }
  fork: { type: parallel_gateway, next: [a, b] }
  end: { type: end }",
    );
    assert_eq!(walk.complete("b a").done("flow"), "b->join split->a split->b start->split");
    assert_eq!(walk.complete("a").done("node"), "a again b join split start");
    let done = walk.complete("c").done("node");
    assert!(["again", "join", "c", "more"].iter().all(|node| !done.split(' ').any(|found| found == *node)), "{done}");
}

#[test]
fn a_subprocess_that_begins_again_has_a_new_trail() {
    let inside = "nodes: { s: { type: start, next: a }, a: { type: user_task, next: b }, \
                  b: { type: user_task, next: e }, e: { type: end } }";
    for how in ["next: more", "repeat: { max: 2 }, next: more", "each: { in: '[1, 2]' }, next: more"] {
        let walk = Walk::start(&format!(
            "
  start: {{ type: start, next: sub }}
  sub: {{ type: subprocess, {how}, {inside} }}
  more: {{ type: exclusive_gateway, next: [{{ to: sub, when: n == 0 }}, end] }}
  end: {{ type: end }}"
        ));
        assert_eq!(walk.complete("a b").done("node"), "s start", "{how}");
        assert_eq!(walk.complete("a").done("node"), "a s start", "{how}");
    }
}

#[test]
fn a_history_too_long_to_read_whole_shows_no_earlier_pass() {
    // Each length cuts the history at another step of the loop.
    for padding in 0..4 {
        let steps = (0..padding).map(|place| format!("\n  t{place}: {{ type: task, next: t{} }}", place + 1));
        let walk = Walk::start(&format!(
            "
  start: {{ type: start, next: add }}
  add: {{ type: script_task, script: n += 1, next: enough }}
  enough: {{ type: exclusive_gateway, next: [{{ to: work, when: n < 1400 }}, t0] }}
  work: {{ type: task, next: add }}{}
  t{padding}: {{ type: end }}",
            steps.collect::<String>()
        ));
        let done = walk.done("node");
        assert!(done.starts_with("add enough t0") && !done.contains("work"), "{done}");
    }
}

#[test]
fn lanes_name_their_people_but_no_secret() {
    let engine = Engine::builder().directory(Roster::new().user("anna", "Anna Ivanova")).in_memory();
    let process = "
process: p
roles: { giver: { name: Giver }, taker: { name: Taker } }
nodes:
  start: { type: start, role: giver, form: { fields: { taker: { type: user, secret: true } } }, next: vote }
  vote: { type: user_task, each: { in: '[\"boris\", \"vera\"]', as: voter }, role: voter, lane: Voters, next: take }
  take: { type: user_task, role: taker, next: end }
  end: { type: end }";
    engine.load_str(process).unwrap();
    let instance = engine.as_user("anna").start(Start::new("p").set("taker", "gleb")).unwrap().id;
    let boris = engine.as_user("boris");
    boris.complete(Complete::new(boris.tasks(TaskQuery::new()).unwrap()[0].id)).unwrap();
    let lanes = boris.draw(instance).unwrap().remove(0).lanes;
    let lanes: Vec<_> = lanes.iter().map(|lane| format!("{}: {}", lane.name, lane.people.join(", "))).collect();
    assert_eq!(lanes, ["Giver: Anna Ivanova", "Voters: boris, vera", "Taker: "]);
}

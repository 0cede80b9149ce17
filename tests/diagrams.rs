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

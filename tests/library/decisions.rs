//! Decisions: versions, history, files and refusals. What they give is in `tests/cases/decisions`.

use tokenway::*;
use tokenway_tests::stores::{Kind, Store};
use tokenway_tests::{code, repository};

const LEVEL: &str = "decision: level\ninputs: [n]\noutputs: [who]\nrules:\n  - [< 5, anna]\n  - ['>= 5', boris]\n";
const PROCESS: &str = "
process: level
variables: { chosen: null }
nodes:
  start: { type: start, next: ask }
  ask: { type: decision_task, decision: level, input: { n: 7 }, output: { chosen: who }, next: done }
  done: { type: end }
";

#[test]
fn a_decision_has_versions_of_its_own_and_the_history_names_them() {
    for kind in Kind::all() {
        let store = Store::new(kind);
        let engine = store.engine();
        let texts = [LEVEL, LEVEL, &LEVEL.replace("boris", "vera")];
        assert_eq!(texts.map(|text| engine.load_str(text).unwrap().decisions[0].version), [1, 1, 2]);
        assert!(engine.processes().unwrap().is_empty());
        assert_eq!(code(engine.start(Start::new("decision:level"))), ErrorCode::NotFound);

        let loaded = engine.load_str(PROCESS).unwrap();
        assert_eq!((loaded.processes[0].version, loaded.warnings), (1, vec![]));
        let instance = engine.start(Start::new("level")).unwrap();
        assert_eq!(instance.variables["chosen"], "vera".into());
        let history = engine.history(HistoryQuery::new(instance.id)).unwrap();
        let event = history.into_iter().find(|event| event.decision.is_some()).unwrap();
        assert_eq!(
            (event.event, event.decision_version, event.rules),
            (EventKind::NodeCompleted, Some(2), Some(vec![2]))
        );
        assert_eq!(engine.decision("level", Some(1)).unwrap().rules[1].outputs, ["boris"]);
        assert_eq!(code(engine.decision("level", Some(3))), ErrorCode::NotFound);
    }
}

#[test]
fn a_file_is_run_without_deploying_it_and_only_by_the_operator() {
    let engine = Engine::in_memory();
    let request = Decide::file(repository("tests/cases/decisions/shipping.dmn")).set("weight", 9).set("country", "FR");
    assert_eq!(engine.decide(request.clone()).unwrap().result, ["Lorry to FR"].into());
    assert_eq!(engine.decide(request.clone().decision("Parcel size")).unwrap().rules, [2]);
    assert_eq!(code(engine.decide(request.clone().decision("Size"))), ErrorCode::NotFound);
    assert_eq!(code(engine.as_user("anna").decide(request)), ErrorCode::Forbidden);
    assert!(engine.decisions().unwrap().is_empty());
}

#[test]
fn a_task_that_would_fail_is_a_warning() {
    let engine = Engine::in_memory();
    let codes = |text: &str| engine.load_str(text).unwrap().warnings.into_iter().map(|it| it.code).collect::<Vec<_>>();
    assert_eq!(codes(PROCESS), ["unknown_decision"]);
    engine.load_str(LEVEL).unwrap();
    assert_eq!(codes(&PROCESS.replace("n: 7", "m: 7")), ["unknown_input", "missing_input"]);
    assert_eq!(codes(&PROCESS.replace("chosen: who", "chosen: hwo")), ["unknown_output"]);
    assert_eq!(codes(&LEVEL.replace("anna", "yes")), ["bare_text"]);
    assert!(codes(&PROCESS.replace("output: { chosen: who }, ", "")).contains(&"unused_result".to_owned()));
}

#[test]
fn what_cannot_run_is_refused_with_its_line() {
    let dmn = std::fs::read_to_string(repository("tests/cases/decisions/shipping.dmn")).unwrap();
    for (text, old, new, expected, line) in [
        (LEVEL, "< 5", "'< 5 5'", "feel_syntax", 5),
        (LEVEL, "< 5", "'> 1 and < 5'", "feel_syntax", 5),
        (LEVEL, "< 5", "'> 1,000'", "feel_syntax", 5),
        (LEVEL, "< 5", "'> 2,5'", "feel_syntax", 5),
        (LEVEL, "< 5", "10 - 20", "invalid_table", 5),
        (LEVEL, "< 5", "'>= 01/03/2026'", "invalid_table", 5),
        (LEVEL, "'>= 5'", "10-20", "invalid_table", 6),
        (LEVEL, "'>= 5'", "10 to 20", "invalid_table", 6),
        (LEVEL, "< 5", "gold or silver", "invalid_table", 5),
        (LEVEL, "< 5", "not travel", "invalid_table", 5),
        (LEVEL, "anna", "24/7", "invalid_table", 5),
        (LEVEL, "[n]", "[{ name: n, type: string }]", "invalid_table", 5),
        (LEVEL, "< 5", "-", "needs_quotes", 5),
        (LEVEL, "< 5", "< limit", "unknown_variable", 5),
        (LEVEL, "< 5", "[1..5]", "needs_quotes", 5),
        (LEVEL, "anna", "uuid()", "unknown_function", 5),
        (LEVEL, "anna", "abs()", "wrong_arguments", 5),
        (LEVEL, "anna", "anna, vera", "invalid_table", 5),
        (LEVEL, "[who]", "[{ name: who, values: [anna] }]", "invalid_table", 6),
        (LEVEL, "rules:", "hit: priority\nrules:", "invalid_table", 4),
        (LEVEL, "rules:", "hit: best\nrules:", "wrong_type", 4),
        (LEVEL, "rules:", "hits: first\nrules:", "unknown_key", 4),
        (LEVEL, ": level", ": ../level", "invalid_name", 1),
        (&dmn, "juel", "groovy", "unsupported", 15),
        (&dmn, "weight * 2", "weight *", "feel_syntax", 12),
        (&dmn, "weight * 2", "uuid()", "unknown_function", 3),
        (&dmn, "#parcel", "#carrier", "decision_cycle", 21),
        (&dmn, "#parcel", "#box", "unknown_decision", 22),
        (&dmn, "COLLECT", "BEST", "invalid_table", 23),
    ] {
        let error = Engine::in_memory().load_str(&text.replacen(old, new, 1)).unwrap_err();
        assert_eq!(error.code(), ErrorCode::InvalidDefinition);
        assert_eq!((&*error.diagnostics()[0].code, error.diagnostics()[0].line), (expected, line), "{new}");
    }
}

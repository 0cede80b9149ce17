//! Findings about values and about branches, each beside the near misses that must not get it.

use tokenway::Soundness;

use crate::{expect, graph, mark};

/// `between` is the node from the start form to the gateway.
fn gateway(form: &str, between: &str, conditions: [&str; 2], marks: [String; 2]) -> String {
    format!(
        "process: p
variables: {{ y: null }}
nodes:
  start: {{ type: start, form: {{ {form} }}, next: work }}
  work: {{ {between}, next: choose }}
  choose: {}
    type: exclusive_gateway
    next:
      - {{ to: one, when: '{}' }}
      - {{ to: two, when: '{}' }} {}
  one: {{ type: terminate }}
  two: {{ type: terminate }}",
        marks[0], conditions[0], conditions[1], marks[1]
    )
}

const TASK: &str = "type: task";
const DECIMAL: &str = "fields: { x: { type: decimal } }";
const INTEGER: &str = "fields: { x: { type: integer } }";
const OPTIONAL: &str = "fields: { x: { type: integer, required: false } }";
const SMALL: &str = "fields: { x: { type: decimal, max: 100 } }";

#[test]
fn gateways_without_a_flow_for_some_value() {
    let (around, apart) = (["x < 1000", "x > 1000"], ["x <= 1000", "x >= 1001"]);
    let cases = [
        (DECIMAL, TASK, around, true),
        (DECIMAL, TASK, apart, true),
        (INTEGER, TASK, apart, false),
        (SMALL, TASK, around, false),
        ("fields: { x: { type: decimal } }, rules: [{ check: x != 1000 }]", TASK, around, false),
        (DECIMAL, "type: script_task, script: 'if x == 1000 { x = 0 }'", around, false),
        (DECIMAL, "type: service_task, job: j", around, false),
        (DECIMAL, "type: service_task, job: j, output: { y: result }", around, true),
        (DECIMAL, "type: catch, message: m", around, false),
        ("fields: { x: { type: choice, options: [a, b, c] } }", TASK, ["x == \"a\"", "x == \"b\""], true),
        ("fields: { x: { type: choice, options: [a, b] } }", TASK, ["x == \"a\"", "x == \"b\""], false),
    ];
    for (form, between, conditions, is_found) in cases {
        expect("no_flow", &gateway(form, between, conditions, [mark("no_flow", is_found), String::new()]));
    }
    let report = expect("no_flow", &gateway(DECIMAL, TASK, around, [mark("no_flow", true), String::new()]));
    let message = &report.diagnostics.iter().find(|it| it.code == "no_flow").unwrap().message;
    assert!(message.contains("x = 1000.") && message.ends_with("start → work → choose"), "{message}");
}

#[test]
fn code_that_meets_null() {
    let cases = [
        (OPTIONAL, TASK, "x > 5", true),
        (OPTIONAL, TASK, "x != () && x > 5", false),
        (OPTIONAL, TASK, "(x ?? 0) > 5", false),
        (INTEGER, "type: script_task, script: 'if x > 5 { y = true }'", "y", true),
        (INTEGER, "type: script_task, script: 'if x > 5 { y = true }'", "x > 5 && y", false),
        (INTEGER, "type: service_task, job: j", "y", false),
    ];
    for (form, between, condition, is_found) in cases {
        let marks = [mark("maybe_unset", is_found), String::new()];
        expect("maybe_unset", &gateway(form, between, [condition, "true"], marks));
    }
    let skipped_by_a_timer = "
  first:
    type: user_task
    form: { fields: { approved: { type: boolean } } }
    boundary: { late: { after: 1d, next: choose } }
    next: choose
  choose: { type: exclusive_gateway, next: [{ to: pay, when: approved }, done] } # maybe_unset
  pay: { type: task, next: done }";
    expect("maybe_unset", &graph(skipped_by_a_timer));
    let set_on_another_branch = "
  first: { type: parallel_gateway, next: [ask, join] }
  ask: { type: user_task, form: { fields: { approved: { type: boolean } } }, next: join }
  join: { type: parallel_gateway, next: choose }
  choose: { type: exclusive_gateway, next: [{ to: pay, when: approved }, done] }
  pay: { type: task, next: done }";
    expect("maybe_unset", &graph(set_on_another_branch));
}

#[test]
fn flows_that_no_value_takes() {
    let cases = [
        (DECIMAL, TASK, ["x > 100", "x > 1000"], true),
        (DECIMAL, TASK, ["x > 1000", "x > 100"], false),
        (SMALL, TASK, ["x < 5", "x > 100"], true),
        (SMALL, "type: script_task, script: x *= 2", ["x < 5", "x > 100"], false),
        (SMALL, "type: service_task, job: j", ["x < 5", "x > 100"], false),
        (INTEGER, TASK, ["x < 5", "x > 5 && x < 6"], true),
        (DECIMAL, TASK, ["x < 5", "x > 5 && x < 6"], false),
        (INTEGER, TASK, ["x < 5", "x % 97 == 50"], false),
        (INTEGER, TASK, ["x < 5", "y == 1"], false),
    ];
    for (form, between, conditions, is_found) in cases {
        expect("dead_flow", &gateway(form, between, conditions, [String::new(), mark("dead_flow", is_found)]));
    }
}

#[test]
fn a_terminate_beside_a_branch_with_work() {
    for (one, is_found) in [
        ("type: user_task, next: stop", true),
        ("type: catch, after: 1d, next: stop", false),
        ("type: exclusive_gateway, next: [{ to: stop, when: 'true' }, over]", false),
    ] {
        let nodes = format!(
            "
  first: {{ type: parallel_gateway, next: [one, two] }}
  one: {{ {one} }}
  two: {{ type: user_task, next: over }}
  over: {{ type: end }}
  stop: {{ type: terminate }} {}",
            mark("cut_short", is_found)
        );
        expect("cut_short", &format!("process: p\nnodes:\n  start: {{ type: start, next: first }}{nodes}"));
    }
}

#[test]
fn a_loop_that_a_side_path_ends() {
    for (ending, soundness) in [("terminate", Soundness::Sound), ("end", Soundness::Unsound)] {
        let process = format!(
            "process: p
nodes:
  start: {{ type: start, next: work }}
  work: {{ type: user_task, boundary: {{ late: {{ after: 1d, interrupt: false, next: over }} }}, next: again }}
  again: {{ type: task, next: work }}
  over: {{ type: {ending} }}"
        );
        assert_eq!(tokenway::check_str(&process).soundness, soundness, "{ending}");
    }
}

#[test]
fn a_handler_that_no_error_reaches() {
    for (work, is_found) in [("type: user_task", true), ("type: service_task, job: j", false)] {
        let nodes = format!(
            "
  first:
    type: subprocess
    next: done
    boundary:
      declined: {{ error: DECLINED, next: done }}
      lost: {{ error: LOST, next: done }} {}
    nodes:
      begin: {{ type: start, next: work }}
      work: {{ {work}, next: choose }}
      choose: {{ type: exclusive_gateway, next: [{{ to: refused, when: 'true' }}, paid] }}
      refused: {{ type: end, error: DECLINED }}
      paid: {{ type: end }}",
            mark("dead_node", is_found)
        );
        expect("dead_node", &graph(&nodes));
    }
}

#[test]
fn a_wide_inclusive_block_with_boundary_events_is_decided() {
    for (interrupt, handler) in
        [(true, "type: task, next: j"), (true, "type: end"), (true, "type: terminate"), (false, "type: task, next: j")]
    {
        let flows: Vec<String> = (0..30).map(|n| format!("{{ to: t{n}, when: 'true' }}")).collect();
        let mut nodes = format!("\n  first: {{ type: inclusive_gateway, next: [{}] }}", flows.join(", "));
        nodes += "\n  j: { type: inclusive_gateway, next: done }";
        for n in 0..30 {
            let boundary = format!("{{ b{n}: {{ after: 1h, interrupt: {interrupt}, next: k{n} }} }}");
            nodes +=
                &format!("\n  t{n}: {{ type: user_task, boundary: {boundary}, next: j }}\n  k{n}: {{ {handler} }}");
        }
        assert_eq!(tokenway::check_str(&graph(&nodes)).soundness, Soundness::Sound, "{interrupt}, {handler}");
    }
}

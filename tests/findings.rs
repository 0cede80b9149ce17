//! The warnings and style notes of `check`, and the near misses that must not get them.
//!
//! A case marks each line that is to get a finding with `# CODE`. No other line may get one of the codes under test.

#[path = "findings/generated.rs"]
mod generated;
#[path = "findings/values.rs"]
mod values;

use std::fs;

use tokenway::{Report, Soundness};
use tokenway_tests::repository;

const SOUNDNESS: [&str; 4] = ["deadlock", "two_tokens", "no_end", "dead_node"];

#[track_caller]
fn expect(code: &str, process: &str) -> Report {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("case.yaml");
    fs::write(&path, process).unwrap();
    let report = tokenway::check(&path);
    let shown: String = report.diagnostics.iter().map(|it| format!("{it}\n")).collect();
    let mut errors = report.diagnostics.iter().filter(|it| it.severity == tokenway::Severity::Error);
    assert!(errors.all(|it| SOUNDNESS.contains(&&*it.code)), "the case does not load:\n{process}\n{shown}");
    let found: Vec<usize> = report.diagnostics.iter().filter(|it| it.code == code).map(|it| it.line).collect();
    let marked = (1..).zip(process.lines()).filter(|(_, line)| line.ends_with(&format!("# {code}")));
    assert_eq!(found, marked.map(|(number, _)| number).collect::<Vec<usize>>(), "{process}\n{shown}");
    report
}

fn mark(code: &str, is_found: bool) -> String {
    if is_found { format!("# {code}") } else { String::new() }
}

const SETS_X: &str = "type: script_task, script: 'x = 1;'";
const ASKS_X: &str = "type: user_task, form: { fields: { x: { type: integer } } }";

fn subprocess(keys: &str, inner: &str) -> String {
    format!(
        "type: subprocess, {keys} nodes: {{ s: {{ type: start, next: w }}, w: {{ {inner}, next: e }}, e: {{ type: end }} }}"
    )
}

fn branches(gateway: &str, other: &str, is_found: bool) -> String {
    let to_one = if gateway == "parallel" { "one" } else { "{ to: one, when: y > 0 }" };
    format!(
        "process: p
variables: {{ x: 0, y: 0 }}
nodes:
  start: {{ type: start, next: split }}
  split: {{ type: {gateway}_gateway, next: [{to_one}, other] }}
  one: {{ {SETS_X}, next: join }}
  other: {{ {other}, next: join }} {}
  join: {{ type: {gateway}_gateway, next: after }}
  after: {{ {SETS_X}, next: done }}
  done: {{ type: terminate }}",
        mark("parallel_write", is_found)
    )
}

#[test]
fn parallel_branches_that_write_one_variable() {
    let cases = [
        (SETS_X.to_owned(), true),
        (ASKS_X.to_owned(), true),
        ("type: script_task, script: 'x.push(1); x = 2;'".to_owned(), true),
        ("type: service_task, job: j, output: { x: result }".to_owned(), true),
        ("type: service_task, job: j, input: { x: '1' }, output: { x: result }".to_owned(), true),
        ("type: catch, message: m, output: { x: result }".to_owned(), true),
        ("type: task, each: { in: '[1]', as: i, collect: { into: x, value: i } }".to_owned(), true),
        (subprocess("", SETS_X), true),
        ("type: script_task, script: 'y = x;'".to_owned(), false),
        ("type: script_task, script: 'let x = 1; x += 1;'".to_owned(), false),
        (format!("{SETS_X}, input: {{ x: '1' }}"), false),
        (format!("{ASKS_X}, output: {{ y: x }}"), false),
        (subprocess("variables: { x: 0 },", SETS_X), false),
        (subprocess("each: { in: '[1]', as: x },", ASKS_X), false),
    ];
    for (other, is_found) in cases {
        expect("parallel_write", &branches("parallel", &other, is_found));
    }
    expect("parallel_write", &branches("exclusive", SETS_X, false));
    let report = expect("parallel_write", &branches("inclusive", SETS_X, true));
    let message = &report.diagnostics.iter().find(|it| it.code == "parallel_write").unwrap().message;
    assert!(["`one`", "`other`", "`x`"].iter().all(|name| message.contains(name)), "{message}");
}

fn single(node: &str, code: &str, is_found: bool) -> String {
    format!(
        "process: p
variables: {{ x: 0 }}
functions: 'fn is_late() {{ today() > \"2500-01-01\" }}'
nodes:
  start: {{ type: start, next: work }}
  work: {{ {node}, next: done }} {}
  done: {{ type: terminate }}",
        mark(code, is_found)
    )
}

#[test]
fn parallel_items_that_write_one_variable() {
    let each = "each: { in: '[1, 2]', as: i }";
    let cases = [
        (format!("{ASKS_X}, {each}"), true),
        (format!("type: service_task, job: j, {each}, output: {{ x: result }}"), true),
        (subprocess(&format!("{each},"), ASKS_X), true),
        (format!("{ASKS_X}, each: {{ in: '[1, 2]', sequential: true }}"), false),
        (format!("{ASKS_X}, each: {{ in: '[1, 2]', until: x > 3 }}"), false),
        (format!("type: service_task, job: j, {each}, output: {{ x: x + result }}"), false),
        (format!("type: script_task, script: 'x += i;', {each}"), false),
        (format!("type: user_task, form: {{ fields: {{ own: {{ type: text }} }} }}, {each}"), false),
        ("type: task, each: { in: '[1, 2]', as: i, collect: { into: x, value: i } }".to_owned(), false),
    ];
    for (node, is_found) in cases {
        expect("parallel_write", &single(&node, "parallel_write", is_found));
    }
}

#[test]
fn fields_that_accept_nothing() {
    let cases = [
        ("type: integer, min: '${2 + 3}', max: 4", true),
        ("type: integer, min: '${2 + 2}', max: 4", false),
        ("type: integer, min: '${x + 5}', max: 4", false),
        ("type: integer, min: '${2 + 3}', max: 4, required: false", false),
        ("type: integer, min: '${2 + 3}', max: 4, when: x > 0", false),
        ("type: integer, min: '${0.2}', max: '${0.8}'", true),
        ("type: decimal, min: '${0.2}', max: '${0.8}'", false),
        ("type: date, min: '${today()}', max: 1960-01-01", false),
        ("type: text, min_length: '${3}', max_length: 2", true),
        ("type: text, max_length: 0", true),
        ("type: list, of: { type: text }, max_length: 0", false),
        ("type: choice, options: '${[]}'", true),
        ("type: list, of: { type: choice, options: '${[]}' }, min_length: 1", true),
        ("type: list, of: { type: choice, options: '${[]}' }", false),
        ("type: list, of: { type: choice, options: [a, b] }, unique: true, min_length: 3", true),
        ("type: list, of: { type: choice, options: [a, b] }, unique: true, min_length: 2", false),
        ("type: list, of: { type: boolean }, min_length: 3", false),
        ("type: list, of: { type: integer, min: 1, max: 6 }, unique: true, min_length: 7", true),
    ];
    for (field, is_found) in cases {
        let node = format!("type: user_task, form: {{ fields: {{ a: {{ {field} }} }} }}");
        expect("impossible_form", &single(&node, "impossible_form", is_found));
    }
}

#[test]
fn rules_that_nothing_satisfies() {
    let fields = "a: { type: integer, min: 1, max: 6 }, b: { type: integer, min: 1, max: 6 }, \
        yes_no: { type: boolean }, size: { type: choice, options: [{ value: s, label: Small }, m] }, \
        any: { type: integer }, maybe: { type: boolean, required: false }";
    let cases: [(&[&str], bool); 13] = [
        (&["false"], true),
        (&["a + b == 13"], true),
        (&["a + b == 12"], false),
        (&["a < b", "b < a"], true),
        (&["a < b", "b < 3"], false),
        (&["yes_no", "a == 1", "!yes_no || a > 1"], true),
        (&["size == \"l\""], true),
        (&["size == \"s\""], false),
        (&["a + any == 13"], false),
        (&["a + x == 13"], false),
        (&["maybe != true && maybe != false"], false),
        (&["today() > \"2500-01-01\""], false),
        (&["is_late()"], false),
    ];
    for (rules, is_found) in cases {
        let rules: Vec<_> = rules.iter().map(|rule| format!("{{ check: '{rule}' }}")).collect();
        let node = format!("type: user_task, form: {{ fields: {{ {fields} }}, rules: [{}] }}", rules.join(", "));
        expect("impossible_form", &single(&node, "impossible_form", is_found));
    }
}

fn graph(nodes: &str) -> String {
    format!("process: p\nnodes:\n  start: {{ type: start, next: first }}{nodes}\n  done: {{ type: terminate }}")
}

#[test]
fn splits_without_a_join_of_their_own() {
    let cases = [
        "
  first: { type: parallel_gateway, next: [a, b] } # unmatched_split
  a: { type: task, next: done }
  b: { type: task, next: stop }
  stop: { type: end }",
        "
  first: { type: parallel_gateway, next: [a, join] } # unmatched_split
  a: { type: task, next: join }
  join: { type: inclusive_gateway, next: done }",
        "
  first: { type: parallel_gateway, next: [inner, join] }
  inner: { type: parallel_gateway, next: [a, join] } # unmatched_split
  a: { type: task, next: join }
  join: { type: parallel_gateway, next: done }",
        "
  first:
    type: subprocess
    next: done
    nodes:
      begin: { type: start, next: split }
      split: { type: inclusive_gateway, next: [{ to: a, when: 'true' }, b] } # unmatched_split
      a: { type: end }
      b: { type: end }",
        "
  first: { type: parallel_gateway, next: [inner, join] }
  inner: { type: parallel_gateway, next: [a, inner_join] }
  a: { type: task, next: inner_join }
  inner_join: { type: parallel_gateway, next: join }
  join: { type: parallel_gateway, next: again }
  again: { type: exclusive_gateway, next: [{ to: merge, when: 'false' }, done] }
  merge: { type: task, next: done }",
        "
  first: { type: parallel_gateway, next: [a, b] }
  a: { type: user_task, boundary: { late: { after: 1d, next: done } }, next: join }
  b: { type: exclusive_gateway, next: [{ to: fail, when: 'false' }, join] }
  fail: { type: end, error: FAILED }
  join: { type: parallel_gateway, next: done }",
    ];
    for nodes in cases {
        expect("unmatched_split", &graph(nodes));
    }
}

#[test]
fn plain_ends_of_the_main_flow() {
    let nodes = "
  first:
    type: subprocess
    nodes: { begin: { type: start, next: inner_end }, inner_end: { type: end } }
    boundary:
      nudge: { after: 1d, interrupt: false, next: nudged }
      late: { after: 2d, next: given_up }
    next: choose
  nudged: { type: end }
  given_up: { type: end } # plain_end
  choose: { type: exclusive_gateway, next: [{ to: plain, when: 'true' }, { to: told, when: 'true' }, done] }
  plain: { type: end } # plain_end
  told: { type: end, signal: over }";
    expect("plain_end", &graph(nodes));
}

#[test]
fn levels_that_do_not_fit_a_screen() {
    let chain = |tasks: usize| {
        let steps: String = (0..tasks).map(|n| format!("t{n}: {{ type: task, next: t{} }}, ", n + 1)).collect();
        format!("{{ begin: {{ type: start, next: t0 }}, {steps}t{tasks}: {{ type: terminate }} }}")
    };
    for (tasks, is_found) in [(3, false), (300, true)] {
        let (nodes, mark) = (chain(tasks), mark("too_large", is_found));
        expect("too_large", &format!("process: p {mark}\nnodes: {nodes}"));
        expect("too_large", &graph(&format!("\n  first: {{ type: subprocess, next: done, nodes: {nodes} }} {mark}")));
    }
}

#[test]
fn every_bundled_process_is_sound_with_no_finding() {
    let paths = fs::read_dir(repository("processes")).unwrap().map(|entry| entry.unwrap().path());
    let names = paths.map(|path| path.display().to_string());
    let files: Vec<_> = names.filter(|name| name.ends_with(".yaml") && !name.ends_with(".test.yaml")).collect();
    assert!(!files.is_empty());
    for report in files.iter().map(tokenway::check) {
        let shown: String = report.diagnostics.iter().map(|it| format!("{it}\n")).collect();
        assert!(report.soundness == Soundness::Sound && shown.is_empty(), "{}:\n{shown}", report.file);
    }
}

#[test]
fn thirty_branches_with_deadlines_or_reminders_are_decided() {
    let cases = [
        ("parallel_gateway", "", "terminate", "true", tokenway::Soundness::Sound),
        ("parallel_gateway", "", "end", "true", tokenway::Soundness::Unsound),
        ("inclusive_gateway", ", when: x > 0", "end", "false", tokenway::Soundness::Sound),
    ];
    let folder = tempfile::tempdir().unwrap();
    for (gateway, when, ending, interrupt, expected) in cases {
        let flows: Vec<String> = (0..30).map(|n| format!("{{to: t{n}{when}}}")).collect();
        let mut text =
            "process: p\nvariables: {x: 0}\nnodes:\n  s: {type: start, next: a}\n  e: {type: terminate}\n".to_owned();
        text += &format!("  a: {{type: {gateway}, next: [{}]}}\n  j: {{type: {gateway}, next: e}}\n", flows.join(", "));
        for n in 0..30 {
            let boundary = format!("{{b{n}: {{after: 1h, interrupt: {interrupt}, next: k{n}}}}}");
            text +=
                &format!("  t{n}: {{type: user_task, boundary: {boundary}, next: j}}\n  k{n}: {{type: {ending}}}\n");
        }
        std::fs::write(folder.path().join("p.yaml"), text).unwrap();
        assert_eq!(tokenway::check(folder.path().join("p.yaml")).soundness, expected, "{gateway} to {ending}");
    }
}

#[test]
fn an_error_code_that_no_handler_around_it_takes() {
    for (caught, is_found) in
        [("error: DECLIEND", true), ("error: DECLINED", false), ("error: '*'", false), ("after: 1h", false)]
    {
        let process = format!(
            "process: p
nodes:
  start: {{ type: start, next: pay }}
  pay:
    type: subprocess
    boundary: {{ failed: {{ {caught}, next: done }} }}
    nodes:
      begin: {{ type: start, next: refused }}
      refused: {{ type: end, error: DECLINED }} {}
    next: done
  done: {{ type: terminate }}",
            mark("unmatched_error", is_found)
        );
        expect("unmatched_error", &process);
    }
}

#[test]
fn a_finding_in_an_imported_model_gives_the_names_on_its_diagram() {
    let process = "process: p
strict: false
nodes:
  n1: { type: start, next: n2 }
  n2: { type: exclusive_gateway, name: In stock?, next: [{ to: n3, when: stock }, n4] }
  n3: { type: task, name: Pick, next: n4 }
  n4: { type: parallel_gateway, name: Ready, next: n5 } # deadlock
  n5: { type: terminate }";
    let report = expect("deadlock", process);
    let message = &report.diagnostics.iter().find(|it| it.code == "deadlock").unwrap().message;
    assert!(message.starts_with("`n4` (Ready) can wait") && message.contains("n1 → In stock? → "), "{message}");
}

#[test]
fn terminate_is_not_advised_where_it_would_cancel_another_token() {
    let beside_a_branch = "
  first: { type: parallel_gateway, next: [early, work] }
  early: { type: end }
  work: { type: user_task, next: late }
  late: { type: end }";
    let shared_by_branches = "
  first: { type: parallel_gateway, next: [one, two] }
  one: { type: user_task, next: both }
  two: { type: user_task, next: both }
  both: { type: end }";
    let after_the_join = "
  first: { type: parallel_gateway, next: [one, two] }
  one: { type: user_task, boundary: { late: { after: 1d, next: given_up } }, next: join }
  two: { type: user_task, next: join }
  given_up: { type: end }
  join: { type: parallel_gateway, next: over }
  over: { type: end } # plain_end";
    let after_an_inclusive_join = "
  first: { type: inclusive_gateway, next: [{ to: one, when: 'true' }, { to: two, when: 'true' }] }
  one: { type: user_task, next: join }
  two: { type: user_task, next: join }
  join: { type: inclusive_gateway, next: over }
  over: { type: end } # plain_end";
    let past_an_inclusive_join = "
  first: { type: exclusive_gateway, next: [{ to: fork, when: 'true' }, join] }
  fork: { type: parallel_gateway, next: [work, join] }
  work: { type: user_task, next: worked }
  worked: { type: end }
  join: { type: inclusive_gateway, next: over }
  over: { type: end }";
    let beside_a_reminder = "
  first: { type: exclusive_gateway, next: [{ to: work, when: 'true' }, skipped] }
  skipped: { type: end } # plain_end
  work: { type: user_task, boundary: { nudge: { after: 1d, interrupt: false, next: remind } }, next: over }
  remind: { type: user_task, next: reminded }
  reminded: { type: end }
  over: { type: end }";
    let beside_an_event_subprocess = "
  first: { type: user_task, next: over }
  over: { type: end }
  aside:
    type: subprocess
    nodes:
      asked: { type: start, message: ask, interrupt: false, next: answer }
      answer: { type: user_task, next: answered }
      answered: { type: end }";
    for nodes in [
        beside_a_branch,
        shared_by_branches,
        after_the_join,
        after_an_inclusive_join,
        past_an_inclusive_join,
        beside_a_reminder,
        beside_an_event_subprocess,
    ] {
        let process = format!("process: p\nnodes:\n  start: {{ type: start, next: first }}{nodes}");
        expect("plain_end", &process);
    }
}

#[test]
fn events_that_can_have_no_effect() {
    let process = "process: p
variables: { x: 0 }
nodes:
  start: { type: start, next: work }
  work:
    type: subprocess
    boundary: { late: { escalation: LATE, interrupt: false, next: seen } }
    next: book
    nodes:
      begin: { type: start, next: right }
      right: { type: throw, escalation: LATE, next: wrong }
      wrong: { type: throw, escalation: LAET, next: empty } # unmatched_escalation
      empty: { type: end, compensate: '*' } # nothing_to_undo
  seen: { type: end }
  book: { type: task, compensation: unbook, next: undo }
  unbook: { type: task }
  undo: { type: throw, compensate: '*', next: idle }
  idle: { type: throw, compensate: work, next: fixed } # nothing_to_undo
  fixed: { type: catch, condition: 1 > 2, next: live } # fixed_condition
  live: { type: catch, condition: x > 2, next: done }
  done: { type: end }
";
    for code in ["unmatched_escalation", "nothing_to_undo", "fixed_condition"] {
        assert_eq!(expect(code, process).soundness, Soundness::Sound);
    }
}

#[test]
fn an_end_that_cancels_or_interrupts_leaves_no_join_waiting() {
    for (event, soundness) in [
        ("cancel: true", Soundness::Sound),
        ("escalation: STOP", Soundness::Sound),
        ("escalation: NOTE", Soundness::Unsound),
    ] {
        let process = format!(
            "process: p
variables: {{ x: 0 }}
nodes:
  start: {{ type: start, next: work }}
  work:
    type: subprocess
    transaction: true
    boundary:
      cancelled: {{ cancel: true, next: done }}
      stopped: {{ escalation: STOP, next: done }}
      noted: {{ escalation: NOTE, interrupt: false, next: seen }}
    next: done
    nodes:
      begin: {{ type: start, next: [join, choice] }}
      choice: {{ type: exclusive_gateway, next: [{{ to: out, when: x > 0 }}, join] }}
      out: {{ type: end, {event} }}
      join: {{ type: parallel_gateway, next: over }}
      over: {{ type: end }}
  seen: {{ type: end }}
  done: {{ type: end }}
"
        );
        assert_eq!(expect("two_tokens", &process).soundness, soundness, "{event}");
    }
}

//! Findings about values, against what the engine does with every input of small random processes and tables.

use std::collections::{BTreeMap, BTreeSet};

use rand::Rng;
use rand::seq::IndexedRandom;
use tokenway::{Complete, Decide, Engine, HistoryQuery, IncidentKind, Start, TaskQuery, Value};
use tokenway_tests::graphs::{Random, seeded};

/// A code and a line.
type Faults = BTreeSet<(&'static str, usize)>;

const STEPS: usize = 4;
const HIGHEST: i64 = 13;

/// For each code, how many faults were found, and how many there are.
#[derive(Default, Debug)]
struct Tally(BTreeMap<&'static str, (usize, usize)>);

impl Tally {
    fn compare(&mut self, text: &str, codes: &[&'static str], real: &Faults) {
        let report = tokenway::check_str(text);
        for &code in codes {
            let (found, all) = self.0.entry(code).or_default();
            for warning in report.diagnostics.iter().filter(|it| it.code == code) {
                assert!(real.contains(&(code, warning.line)), "a false alarm:\n{warning}\n{text}");
                *found += 1;
            }
            *all += real.iter().filter(|fault| fault.0 == code).count();
        }
    }

    fn assert_a_quarter_are_found(&self) {
        println!("faults found, of all: {:?}", self.0);
        assert!(self.0.values().all(|&(found, all)| all >= 5 && found * 4 >= all), "{self:?}");
    }
}

fn condition(random: &mut Random) -> String {
    let operator = ["<", "<=", ">", ">=", "==", "!="].choose(random).unwrap();
    let (large, small) = (random.random_range(0..=HIGHEST), random.random_range(1..=2));
    match random.random_range(0..12) {
        0..4 => format!("a {operator} {large}"),
        4 => format!("a != () && a {operator} {large}.5"),
        5 => format!("(a ?? 0) {operator} {large}"),
        6 => "b".to_owned(),
        7 => format!("!b || a {operator} {large}"),
        8 => format!("c {operator} {small}"),
        9 => format!("c != () && c {operator} {small}"),
        10 => format!("y {operator} {large}"),
        _ => format!("a + 1 {operator} {large}"),
    }
}

/// Each node and each flow of a gateway has a line of its own, and a flow's ends in its id.
fn process(random: &mut Random) -> String {
    let required = random.random_bool(0.8);
    let rule = ["true", "true", "a != 7", "b || a == () || a > 6"].choose(random).unwrap();
    let mut text = format!(
        "process: p\nvariables: {{ y: null }}\nnodes:\n  start: {{ type: start, next: n0, form: {{ rules: [{{ check: '{rule}' }}], \
         fields: {{ a: {{ type: integer, min: 0, max: {HIGHEST}, required: {required} }}, b: {{ type: boolean }} }} }} }}\n"
    );
    let asks = random.random_range(0..STEPS);
    for step in 0..STEPS {
        let next = step + 1;
        if step == asks {
            let form = "{ fields: { c: { type: integer, min: 1, max: 2 } } }";
            text += &format!("  n{step}: {{ type: user_task, form: {form}, next: n{next} }}\n");
        } else if random.random_bool(0.3) {
            let script = ["y = a * 2", "y = 5", "if b { y = a }", "y = c + 1"].choose(random).unwrap();
            text += &format!("  n{step}: {{ type: script_task, script: '{script}', next: n{next} }}\n");
        } else {
            text += &format!("  n{step}:\n    type: exclusive_gateway\n    next:\n");
            let far = random.random_range(next + 1..=STEPS + 1);
            text += &format!("      - {{ to: n{far}, when: '{}' }} # n{step}->n{far}\n", condition(random));
            let when = if random.random() { format!(", when: '{}'", condition(random)) } else { String::new() };
            text += &format!("      - {{ to: n{next}{when} }} # n{step}->n{next}\n");
        }
    }
    text + &format!("  n{STEPS}: {{ type: task, next: n{} }}\n  n{0}: {{ type: terminate }}\n", STEPS + 1)
}

fn faults_of_process(text: &str) -> Faults {
    let engine = Engine::in_memory();
    engine.load_str(text).unwrap_or_else(|error| panic!("{error}\n{text}"));
    let line_of = |node: &str| 1 + text.lines().position(|line| line.starts_with(&format!("  {node}:"))).unwrap();
    let (mut faults, mut taken) = (Faults::new(), BTreeSet::new());
    for a in (0..=HIGHEST).map(Value::Integer).chain([Value::Null]) {
        for (b, c) in [(true, 1), (true, 2), (false, 1), (false, 2)] {
            let Ok(mut instance) = engine.start(Start::new("p").set("a", a.clone()).set("b", b)) else { continue };
            if let Some(task) = engine.tasks(TaskQuery::new().instance(instance.id)).unwrap().pop() {
                instance = engine.complete(Complete::new(task.id).set("c", c)).unwrap();
            }
            for incident in &instance.incidents {
                let code = if incident.kind == IncidentKind::NoFlow { "no_flow" } else { "maybe_unset" };
                faults.insert((code, line_of(&incident.node)));
            }
            taken.extend(engine.history(HistoryQuery::new(instance.id)).unwrap().into_iter().filter_map(|it| it.flow));
        }
    }
    for (number, line) in (1..).zip(text.lines()) {
        if let Some((_, flow)) = line.split_once("# ")
            && !taken.contains(flow)
        {
            // Where no run gets past the gateway, a warning is true, but none is owed.
            let is_owed = taken.iter().any(|other| other[..2] == flow[..2]);
            faults.insert((if is_owed { "dead_flow" } else { "unreached" }, number));
        }
    }
    faults
}

#[test]
fn warnings_about_processes_are_real() {
    let mut tally = Tally::default();
    for seed in 0..80 {
        let text = process(&mut seeded(seed));
        let mut real = faults_of_process(&text);
        let warnings = tokenway::check_str(&text).diagnostics;
        for warning in warnings.iter().filter(|it| it.code == "dead_flow") {
            if real.contains(&("unreached", warning.line)) {
                real.insert(("dead_flow", warning.line));
            }
        }
        tally.compare(&text, &["maybe_unset", "no_flow", "dead_flow"], &real);
    }
    tally.assert_a_quarter_are_found();
}

#[test]
fn warnings_about_tables_are_real() {
    let mut tally = Tally::default();
    for seed in 0..100 {
        let random = &mut seeded(seed);
        let (hit, is_whole) = (["unique", "first", "any"].choose(random).unwrap(), random.random_bool(0.5));
        let kind = if is_whole { "integer" } else { "number" };
        let mut text = format!(
            "decision: d\nhit: {hit}\ninputs: [{{ name: n, type: {kind} }}, {{ name: t, values: [p, q, r] }}]\noutputs: [o]\nrules:\n"
        );
        for _ in 0..random.random_range(2..6) {
            let low = random.random_range(1..4);
            let numbers =
                [format!("< {low}"), format!(">= {low}"), format!("> {low}"), format!("[{low}..4)"), "-".to_owned()];
            let (number, word) =
                (numbers.choose(random).unwrap(), ["p", "not(p)", "q, r", "-"].choose(random).unwrap());
            text += &format!("  - ['{number}', '{word}', {}]\n", random.random_range(1..3));
        }
        let engine = Engine::in_memory();
        engine.load_str(&text).unwrap();
        let mut real = Faults::new();
        for halves in (0..=10).filter(|halves| !is_whole || halves % 2 == 0) {
            for word in ["p", "q", "r"] {
                match engine.decide(Decide::new("d").set("n", f64::from(halves) / 2.0).set("t", word)) {
                    Ok(decided) => real.extend(decided.rules.is_empty().then_some(("rule_gap", 1))),
                    Err(error) => {
                        assert!(error.to_string().contains("both match"), "{error}");
                        real.insert(("rule_overlap", 0));
                    }
                }
            }
        }
        // `decide` stops at the first clash, so overlaps are compared for the table as a whole.
        let overlaps = tokenway::check_str(&text).diagnostics.iter().any(|it| it.code == "rule_overlap");
        assert_eq!(overlaps, real.contains(&("rule_overlap", 0)), "{text}");
        let (found, all) = tally.0.entry("rule_overlap").or_default();
        (*found, *all) = (*found + usize::from(overlaps), *all + real.iter().filter(|it| it.1 == 0).count());
        tally.compare(&text, &["rule_gap"], &real);
    }
    tally.assert_a_quarter_are_found();
}

//! Random code gives the same values, writes, dice and errors with its tree as in Rhai alone.

use rand::seq::IndexedRandom;
use rand::{Rng, SeedableRng};
use rand_chacha::ChaCha8Rng;

use super::Evaluator;
use crate::{Code, Dice, Functions, ScriptLimits, Setting, Timestamp, Value};

/// `<x>` stands for one of the forms of `x`, whose first is free of any. A few slips of kind are meant.
const GRAMMAR: &[(char, &[&str])] = &[
    ('i', &["n", "0", "1", "2", "-1", "7", "big", "row.count", "row[\"count\"]", "rows[<k>].count", "list[<k>]"]),
    (
        'i',
        &[
            "(<i> + <i>)",
            "<i> - <i>",
            "<i> * <i>",
            "<i> / <i>",
            "<i> % 3",
            "-(<i>)",
            "sum(<l>)",
            "<l>.len()",
            "list.len",
        ],
    ),
    (
        'i',
        &["len(<t>)", "twice(<i>)", "less(<i>, { let n = <i>; n })", "first_big(<l>)", "random(1, 6)", "(<a> ?? <i>)"],
    ),
    ('i', &["(if <b> { <i> } else { <i> })", "(switch <i> { 0 | 1 => <i>, 7 => { <i> } _ => <i> })", "roll(3)[<k>]"]),
    ('i', &["(switch <t> { \"a\" => 1, \"b\" => 2 } ?? 0)", "depth(3)", "row.inner.list[<k>]", "{ n += 1; n }", "<a>"]),
    ('i', &["(switch <i> { 1 if flag => 5, -1 => 6, 2..5 => 7, _ => 8 })", "[<i>, <i>][<k>]", "row.len()"]),
    ('k', &["0", "1", "-1", "list[0]", "n % 2", "random(0, 1)", "<i>"]),
    ('b', &["flag", "true", "false", "!(<b>)", "(<b> && <b>)", "(<b> || <b>)", "(<i> <c> <i>)", "(<t> <c> <t>)"]),
    (
        'b',
        &[
            "(<d> <c> <i>)",
            "(<a> == <a>)",
            "(<a> != ())",
            "(<i> in <l>)",
            "(<i> !in <l>)",
            "(<t> in row)",
            "(<t> in <t>)",
        ],
    ),
    ('b', &["<l>.contains(<a>)", "<l>.is_empty()", "<t>.is_empty()", "<l>.some(is_big)", "<l>.all(|x| x <c> 2)"]),
    ('b', &["<l>.some(|x| x > n)", "list.some(|x| x > list[0])", "<l>.some(twice)", "<l>.all(both)", "row.is_empty()"]),
    ('c', &["==", "!=", "<", "<=", ">", ">="]),
    ('d', &["price", "2.0", "1.50", "-0.5", "whole", "price * 2"]),
    ('t', &["word", "\"a\"", "\"\"", "\"count\"", "\"né\"", "day", "moment", "\"2h\"", "(<t> + <t>)", "(<t> + <i>)"]),
    ('t', &["(<i> + <t>)", "`x${<a>}y${<a>}`", "(<t> + <a>)", "`${<i>}`", "(<t> - <t>)"]),
    ('l', &["list", "[]", "[<i>, <i>]", "roll(2)", "row.inner.list", "<l>.filter(is_big)", "<l>.map(|x| x * 2)"]),
    ('l', &["rows.map(|r| r.count)", "<l>.map(twice)", "[<a>]"]),
    ('a', &["nothing", "()", "<i>", "<b>", "<t>", "<l>", "<d>", "row", "rows", "#{ b: <a>, a: <i> }", "absent"]),
    (
        'a',
        &["nothing?.a", "row?.count", "row.nope", "nothing?.a.b", "row.gap?.a", "row.gap.a", "nothing?[0]", "word[0]"],
    ),
    (
        'p',
        &[
            "n",
            "row.count",
            "list[<k>]",
            "rows[<k>].count",
            "row.inner.list[0]",
            "row[\"count\"]",
            "row.fresh",
            "absent",
        ],
    ),
    (
        's',
        &["n = 3;", "<p> = <i>;", "<p> += <i>;", "<p> -= <i>;", "<p> *= 2;", "nothing = <a>;", "word += <a>;", "<a>;"],
    ),
    ('s', &["list.push(<i>);", "row.inner.list.push(<a>);", "let n = <i>;", "let list = <l>;", "<s> <s>", "{ <s> }"]),
    ('s', &["if <b> { <s> }", "if <b> { <s> } else if <b> { <s> } else { <s> }", "for n in <l> { <s> <e> <s> }"]),
    ('s', &["for (x, n) in <i>..4 { big = x; <e> <s> }", "for x in 1..=<k> { <s> n += x; }", "list.len = 1;", ";"]),
    (
        's',
        &["{ let k = 0; while k < 3 { k += 1; <e> <s> } }", "switch <i> { 1 => n += 1, 2 => { <s> } _ => flag = <b> }"],
    ),
    ('s', &["if <b> { return; }", "{ let copy = row; copy.count = <i>; nothing = [copy, row]; }", "const n = 2;"]),
    (
        's',
        &[
            "if <b> { throw \"no\"; }",
            "rows[0] = row; row.count += 1;",
            "<l>.push(1);",
            "word.len = 2;",
            "word[0] = <t>;",
        ],
    ),
    ('e', &["", "if <b> { break; }", "if <b> { let z = 1; continue; }"]),
];

const FUNCTIONS: &str = "
    fn twice(x) { x *= 2; x }
    fn less(a, b) { let gap = a - b; gap }
    fn is_big(x) { x > 2 }
    fn both(x) { true }
    fn both(x, index) { false }
    fn first_big(items) { for item in items { let it = item; if is_big(it) { return it; } } 0 }
    fn roll(dice) { let faces = []; for die in 0..dice { faces.push(random(1, 6)); } faces }
    fn depth(n) { if n == 0 { 0 } else { 1 + depth(n - 1) } }";

const VARIABLES: &str = r#"{ "n": 2, "big": 9223372036854775807, "flag": true, "word": "b", "nothing": null,
    "price": 2.50, "whole": 2.0, "day": "2026-01-05", "moment": "2026-01-05T00:00:00Z", "list": [1, 3, 2],
    "row": { "count": 1, "gap": null, "inner": { "list": [4, 0] } }, "rows": [{ "count": 5 }, { "count": 0 }] }"#;

fn expand(form: &str, depth: u32, rng: &mut ChaCha8Rng) -> String {
    let Some(at) = form.as_bytes().windows(3).position(|it| it[0] == b'<' && it[2] == b'>') else { return form.into() };
    let symbol = char::from(form.as_bytes()[at + 1]);
    let forms: Vec<&str> = GRAMMAR.iter().filter(|rule| rule.0 == symbol).flat_map(|rule| rule.1).copied().collect();
    let is_leaf = symbol != 'c' && (depth == 0 || rng.random_ratio(1, 5));
    let chosen = if is_leaf { forms[0] } else { forms.choose(rng).unwrap() };
    let inner = expand(chosen, depth.saturating_sub(1), rng);
    format!("{}{inner}{}", &form[..at], expand(&form[at + 3..], depth, rng))
}

#[test]
fn the_tree_agrees_with_rhai() {
    let seeds = std::env::var("TOKENWAY_SEEDS").map_or(6_000, |it| it.rsplit("..").next().unwrap().parse().unwrap());
    let setting = Setting::new(Timestamp::from_unix_micros(0), ScriptLimits::default());
    let (functions, problems) = Functions::compile(FUNCTIONS);
    assert!(problems.is_empty(), "{problems:?}");
    let variables = Value::from_json(VARIABLES).unwrap();
    let read = |name: &str| variables.get(name).cloned();
    let (mut direct, mut errors) = (0, 0);
    for seed in 0..seeds {
        let rng = &mut ChaCha8Rng::seed_from_u64(seed);
        let is_script = seed % 2 == 0;
        let form = if is_script { "<s> <s>" } else { ["<a>", "<i>", "<b>", "<t>", "{ <s> <a> }"].choose(rng).unwrap() };
        let source = expand(form, rng.random_range(1..5), rng);
        let compile = if is_script { Code::script } else { Code::expression };
        let code = compile(&source, &functions).0;
        // Debug tells `2` from `2.0`, as `==` does not.
        let outcome = |code: &Code| {
            let mut dice = Dice::from_seed(seed);
            if is_script {
                let writes = code.run(&setting, &read, &mut dice, None);
                return format!("{writes:?} {dice:?}");
            }
            format!("{:?}", code.evaluate(&setting, &read))
        };
        let found = outcome(&code);
        let answers = |tree| Evaluator::new(&setting, &read, Some(Dice::from_seed(seed))).run(tree).is_some();
        direct += u64::from(code.tree().is_some_and(answers));
        errors += u64::from(found.starts_with("Err"));
        assert_eq!(found, outcome(&code.without_tree()), "seed {seed}: {source}");
    }
    assert!(direct > seeds / 3 && errors > seeds / 10, "{direct} were evaluated directly, and {errors} failed");
}

#[test]
fn long_work_and_growing_values_are_left_to_rhai_and_its_limits() {
    let setting = Setting::new(Timestamp::from_unix_micros(0), ScriptLimits::default());
    for source in [
        "while true {}",
        "let text = \"ab\"; for n in 0..40 { text += text; }",
        "let list = [1]; for n in 0..40 { list = [list, list]; }",
        "let list = [1]; for n in 0..100 { list[0] = list; }",
    ] {
        let code = Code::script(source, &Functions::default()).0;
        assert_eq!(Evaluator::new(&setting, &|_| None, None).run(code.tree().unwrap()), None, "{source}");
    }
}

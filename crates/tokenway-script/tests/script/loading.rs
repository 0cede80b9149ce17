//! What is known of code before it runs.

use rand::seq::IndexedRandom;
use rand::{Rng, SeedableRng};
use tokenway_script::{Problem, is_variable_name};

use super::*;

fn listed(problems: Vec<Problem>) -> String {
    let line = |Problem { offset, code, message }| format!("{offset} {code}: {message}");
    problems.into_iter().map(line).collect::<Vec<_>>().join(" | ")
}

#[test]
fn problems_name_their_cause_and_place() {
    let table = r#"
        x + ⇒ 3 script_syntax: the code stops before it is complete
        цена +⏎* 2 ⇒ 11 script_syntax: unexpected '*'
        x == 'anna' ⇒ 5 script_syntax: text is written in double quotes
        yes and x > 1 ⇒ 4 script_syntax: expecting ';' to terminate this statement; `and` is written `&&`
        ⇒ 0 script_syntax: expected an expression, found nothing
        x == null ⇒ 5 reserved_word: `null` is a reserved word in scripts; null is written `()`
        order.default ⇒ 6 reserved_word: `default` is a reserved word in scripts; choose another name, or write a map's property as ["default"]
        #{new: 1} ⇒ 2 reserved_word: `new`
        package + 1 ⇒ 0 reserved_word: `package`
        let case = 1 ⇒ 4 reserved_word: `case`
        0.12345678901234567890123456789012 ⇒ 0 inexact_number
        doubel(x) + list.lenn() ⇒ 0 unknown_function: there is no function `doubel`; did you mean `double`? If it is the application's, add `uses: [doubel]` | 17 unknown_function: there is no function `lenn`; did you mean `len`?
        double(1, 2) ⇒ 0 unknown_function: `double` takes 1 argument, not 2
        eval("x = 1") ⇒ 0 unknown_function: `eval` is not available
        sleep(100) ⇒ 0 unknown_function: `sleep` is not available
        Fn("double").curry(list) ⇒ 13 unknown_function: `curry` is not available
        Fn("ran" + "dom") ⇒ 0 unknown_function: `Fn` takes the name
        Fn("push") ⇒ 3 unknown_function: `push` is built in
        double!(1) ⇒ 0 unknown_function: a function sees only its arguments
        x = 5 ⇒ 0 not_an_expression: only a script can assign to `x`; to compare, write `==`
        list.map(|n| order.lines[0].count += n) ⇒ 13 not_an_expression: only a script can assign to `order`
        order.lines.pop() ⇒ 0 not_an_expression: `pop` changes `order` in place
        `${random(1, 6)}` ⇒ 3 not_an_expression: only a script can call `random`
        x.random(6) ⇒ 2 not_an_expression: only a script can call `random`
        list.map(|n| raise("X")) ⇒ 13 not_an_expression: only a script can call `raise`
        two_dice() ⇒ 0 not_an_expression: only a script can call `random`, and `two_dice` calls it
        list.map(die) ⇒ 9 not_an_expression: only a script can call `random`, and `die` calls it
        Fn("die").call() ⇒ 3 not_an_expression: only a script can call `random`
    "#;
    check(table, |source| listed(Code::expression(source, &functions()).1), starts_so);
}

#[test]
fn functions_see_only_their_arguments() {
    let table = "
        fn f(a) { a + total } ⇒ 14 unknown_variable: the function `f` sees only its arguments, and `total` is not one of them
        fn f(a) { a.map(|n| n + total) } ⇒ 24 unknown_variable
        fn f() { g() } ⇒ 9 unknown_function
        fn f() { 1 } let a = 1; ⇒ 13 script_syntax: `functions` can hold only definitions
    ";
    check(table, |source| listed(Functions::compile(source).1), starts_so);
}

#[test]
fn a_problem_is_reported_once_and_its_code_cannot_run() {
    let (broken, problems) = Functions::compile("fn f( {");
    assert_eq!(problems.len(), 1);
    let (caller, problems) = Code::expression("f()", &broken);
    assert_eq!(problems, []);
    assert!(caller.evaluate(&setting(), &read).is_err());
    assert!(Code::expression("x = 1", &broken).0.evaluate(&setting(), &read).is_err());
}

#[test]
fn every_outer_variable_is_found_with_its_offset() {
    let table = r#"
        a = b + b ⇒ a=0 b@4 b@8
        цена = да ⇒ цена=0 да@11
        let a = a; { let b = a; } b ⇒ a@8 b@26
        for (n, i) in a { b[i] = n } n ⇒ a@14 b=18 n@29
        a.b[c].d(e)[f[g]][h].i ⇒ a@0 c@4 e@9 f@12 g@14 h@18
        a[b[c]] = a[d.e].f ⇒ a=0 b@2 c@4 a@10 d@12
        a[b].c.push(d); e.keys().pop() ⇒ a=0 b@2 d@12 e@16
        a.map(|n| b.map(|m| n + m + c)) ⇒ a@0 b@10 c@28
        `${a}⏎${b.len()}` ⇒ a@3 b@8
        switch a { 1 if b => c, _ => d } ⇒ a@7 b@16 c@21 d@29
        loop { break a } try { throw b } catch (e) { c = e } ⇒ a@13 b@29 c=45
        do { a } while b ?? c; #{k: d} ⇒ a@5 b@15 c@20 d@28
        a.map(double); double + 1 ⇒ a@0 double@15
        a.split(","); push(b, c); double(d) ⇒ a@0 b=19 c@22 d@33
    "#;
    let uses = |source: &str| {
        let (code, _) = Code::script(source, &functions());
        let uses = code.uses().iter().map(|u| format!("{}{}{}", u.name, if u.assigned { '=' } else { '@' }, u.offset));
        uses.collect::<Vec<_>>().join(" ")
    };
    check(table, uses, exactly);
}

#[test]
fn variable_names() {
    for name in ["total", "цена", "价格", "_a1", "round", "sum", "end"] {
        assert_eq!(is_variable_name(name), Ok(()));
    }
    for name in ["", "1a", "a-b", "a b", "_", "default", "new", "in", "true", "this", "print", "Fn", "null"] {
        assert!(is_variable_name(name).is_err(), "{name}");
    }
}

#[test]
fn oversized_and_overnested_code_is_a_problem() {
    let nested =
        ["(\n", "[\n", "#{a:\n", "||\n", "!\n", "{\n", "`${\n", "x.\n", "x[\n", "x+\n", "if yes {} else\n", "f(\n"];
    for source in
        nested.iter().map(|part| part.repeat(30_000) + "x").chain(["x".repeat(70_000), "x;\n".repeat(400_000)])
    {
        assert_eq!(Code::script(&source, &Functions::default()).1.len(), 1, "{}", &source[..20]);
    }
}

/// Whatever parses must still parse once it has its guards, and must run without a panic.
#[test]
fn random_code_survives_its_guards() {
    fn expression(random: &mut impl Rng, depth: u32) -> String {
        const LEAVES: &[&str] = &["x", "list", "цена", "-1", "2.5", "\"é\"", "()", "yes", "order"];
        const SHAPES: &[&str] = &[
            "[@, @]",
            "#{k: @}",
            "(@)",
            "-(@)",
            "(@) + (@)",
            "(@) == (@)",
            "list[@]",
            "`é⏎${@}`",
            "[x].map(|n| @)",
            "[1].filter(|| @)",
            "[2].some(|a,b|@)",
            "map([3], |n| [n, @])",
            "if yes { @ } else { @ }",
            "/*ü*/ @",
            "{ list[0] = @; list }",
            "{ x=@; x }",
            "{ list+=@; }",
            "switch (@) { 1 => (@), _ => (@) }",
            "(|| @).call()",
            "[@][0]",
            "⏎@",
            "list?.map(double)",
        ];
        if depth == 0 {
            return (*LEAVES.choose(random).unwrap()).into();
        }
        let mut parts = SHAPES.choose(random).unwrap().split('@');
        let first = parts.next().unwrap().to_owned();
        parts.fold(first, |code, part| code + expression(random, depth - 1).as_str() + part)
    }
    let mut random = rand_chacha::ChaCha8Rng::seed_from_u64(7);
    let (functions, mut ran) = (functions(), 0);
    for _ in 0..2_000 {
        let source = format!("let r = {};", expression(&mut random, 3)).replace('⏎', "\n");
        let (code, problems) = Code::script(&source, &functions);
        // Only a failure to parse the guarded copy is reported at the very start.
        assert!(problems.iter().all(|problem| problem.offset > 0), "{source}: {problems:?}");
        let outcome = shown(code.evaluate(&setting(), &read));
        assert!(!outcome.contains("tokenway__") && !outcome.contains("built-in function"), "{source}: {outcome}");
        ran += usize::from(!outcome.starts_with("failed"));
    }
    assert!(ran > 300, "only {ran} ran");
}

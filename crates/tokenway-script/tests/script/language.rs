//! What expressions and scripts do when they run.

use super::*;

#[test]
fn expressions_give_exact_values() {
    let table = r#"
        0.1 + 0.2 == 0.3 ⇒ true
        price * 3 ⇒ 59.97
        12345678901234567.89 + 0.01 ⇒ 12345678901234567.90
        [7 / 2, -7 / 2, 7 / whole == 3.5, whole] ⇒ [3,-3,true,2.0]
        [x == 1.0, whole > x, 1 < 2 == true, x + 1 <= 2, x>-1, x >= 2, x != 1] ⇒ [true,true,true,true,true,false,false]
        [nothing == (), x == (), list != (), () == text, order == nothing] ⇒ [true,false,true,false,false]
        [list == [3, 1.0, 2], list == [3], [nothing] == [1], #{a: x} == #{a: 1.0}] ⇒ [true,false,false,true]
        [text[0] == "5", "a" < "b", '5' == text[0]] ⇒ [true,true,true]
        [2.0 in list, 4 !in list, nothing in list, "lines" in order, x in 1..3] ⇒ [true,true,false,true,true]
        [names.index_of("boris"), names.index_of("anna", 1), list.index_of(2, -1), list.index_of(|n| n < 3)] ⇒ [1,-1,2,1]
        [order.lines[0].count, order["default"], order.get("none") ?? 5, nothing?.count] ⇒ [2,1,5,null]
        [sum(list), sum([]), sum([1, 0.5]), list.sum()] ⇒ [6,0,1.5,6]
        [x.round(2), x.round_half_up(2), x.floor, price.round(1), sqrt(9) == 3] ⇒ [1,1,1,20.0,true]
        [now(), today()] ⇒ ["2026-01-05T09:00:00Z","2026-01-05"]
        [1..4, 1..=2, 3..1, range(0, 5, 2), range(3, 0, -2)] ⇒ [[1,2,3],[1,2],[],[0,2,4],[3,1]]
        if x > 0 { "some" } else { "none" } ⇒ "some"
        list.filter(|n| n > x).map(|n| [n, цена]) ⇒ [[3,7],[2,7]]
        list.filter(|n| { let m = n * 2; m > 2 }).some(|| this == 2) ⇒ true
        list.filter(|n| if n > 2 { return true } else { false }) ⇒ [3]
        list.reduce(|total, n| total + n, 0) ⇒ 6
        list.map(double) + [list].map(|inner| inner.map(double)) + list.map(Fn("double")) ⇒ [6,2,4,[6,2,4],6,2,4]
        [double(x), count_down(100), halve_all(list, 2)] ⇒ [2,100,[1,0,1]]
        [list.order(), list.order_desc(), [2, 1.5].order(), list.order(|a, b| b * 0.1 - a * 0.1)] ⇒ [[1,2,3],[3,2,1],[1.5,2],[3,2,1]]
        `${names}|${nothing}|${whole}|${price}|${[x, [цена]]}|${x == 1}|${#{a: x}}` ⇒ "anna, boris||2|19.99|1, 7|true|a: 1"
        `é⏎${ `ü${[x]}` } ${list.map(|n| n + x)}` + [x] ⇒ "é\nü1 4, 2, 31"
        "n: " + list + nothing ⇒ "n: 3, 1, 2"
        #{a: price, b: "\""}.to_json() ⇒ "{\"a\":19.99,\"b\":\"\\\"\"}"
        ["a b".split(), text.split("0", 2), "a,b".split(',')] ⇒ [["a","b"],["5","00"],["a","b"]]
        [text.sub_string(1), text.sub_string(0..2), text.index_of('0', 2), text.split(1)] ⇒ ["000","50",2,["5","000"]]
        let seen = []; for c in "да".chars { seen.push(c) } const T = "a b"; seen + T.split(" ") ⇒ ["д","а","a","b"]
        const L = [2, 1]; [1 in L, L.index_of(1), L.order(), sum(L), L == [2, 1]] ⇒ [true,1,[1,2],3,true]
        switch whole { 1 => "one", 2 => "two", _ => "many" } ⇒ "two"
        switch price { 0..10 => "low", 10..=100 => "high" } ⇒ "high"
        switch text[0] { "4" | "5" => x, _ => 0 } ⇒ 1
        switch nothing { 1 => "one", _ => "other" } ⇒ "other"
        switch x == 1 { true => [x], false => [] } ⇒ [1]
        switch list { [3, 1, 2] => 1, _ => 0 } ⇒ 1
        if yes { 1 } else { absent } ⇒ 1
        let tools = #{twice: |n| n * 2}; tools.twice(x) ⇒ 2
    "#;
    check(table, |source| shown(evaluate(source)), exactly);
}

#[test]
fn mistakes_are_errors_and_never_false() {
    let table = r#"
        text > 1000 ⇒ failed: cannot compare text with an integer; `parse_int`
        "5" == 5 ⇒ failed: cannot compare text with an integer
        x != "1" ⇒ failed: cannot compare an integer with text
        yes == 1 ⇒ failed: cannot compare a boolean with an integer
        nothing < 1 ⇒ failed: cannot compare null with an integer; test for null first
        list > list ⇒ failed: cannot compare a list with a list in this way
        list == order ⇒ failed: cannot compare a list with a map
        [1] == ["1"] ⇒ failed: cannot compare an integer with text
        #{a: 1} != #{a: "1"} ⇒ failed: cannot compare an integer with text
        "1" in list ⇒ failed: cannot compare text with an integer
        names.contains(1) ⇒ failed: cannot compare an integer with text
        list.index_of("1") ⇒ failed: cannot compare text with an integer
        list.filter(|n| n == "1") ⇒ failed: cannot compare an integer with text
        [1, "a"].order() ⇒ failed: cannot compare an integer with text
        list.order(|a, b| a > "1") ⇒ failed: cannot compare an integer with text
        let l = [1, "1"]; l.dedup() ⇒ failed: cannot compare an integer with text
        max(text, 1) ⇒ failed: `max` cannot be used with text and an integer
        switch text { 5000 => 1, _ => 0 } ⇒ failed: cannot compare text with the cases of this switch
        switch x { "1" if x == 1 => 1, _ => 0 } ⇒ failed: cannot compare an integer with the cases
        if x { 1 } ⇒ failed: a condition must be true or false, found an integer
        yes && nothing ⇒ failed: a condition must be true or false, found null
        list.filter(|n| n) ⇒ failed: a condition must be true or false, found an integer
        list.all(|n| n % 2) ⇒ failed: a condition must be true or false, found an integer
        list.filter("len") ⇒ failed: expected a closure
        !x ⇒ failed: `!` cannot be used with an integer
        nothing + 1 ⇒ failed: `+` cannot be used with null and an integer
        order.total ⇒ failed: the map has no property `total`
        order["total"] == () ⇒ failed: the map has no property `total`
        nothing.total ⇒ failed: null has no property `total`
        list[3] ⇒ failed: the index 3 is outside a list of length 3
        absent + 1 ⇒ failed: there is no variable `absent`
        9223372036854775807 + x ⇒ failed: addition overflow
        79228162514264337593543950335.0 * 2 ⇒ failed: multiplication overflow
        sum([9223372036854775807, 1]) ⇒ failed: overflow in `sum`
        sum([1, nothing]) ⇒ failed: `sum` adds numbers, but found null at index 1
        x / 0 ⇒ failed: division by zero
        price / 0 ⇒ failed: division by zero
        parse_decimal("0.12345678901234567890123456789012") ⇒ failed: the number 0.12345678901234567890123456789012 cannot be held
        || 1 ⇒ failed: the result holds a function
        list.filter(|n| n == list[1]) ⇒ failed: a closure uses a variable while a method of that same variable is running
        let s = ""; s.pad(10, "") ⇒ failed: `pad` cannot fill anything with empty text
        let a = 1;⏎list.map(|n|⏎n / 0) ⇒ failed: line 3: division by zero
        let a = 1;⏎halve_all(list, 0) ⇒ failed: line 2: in the function `halve_all`: division by zero
        throw "a\x1b[2Jb" ⇒ failed: a\u{1b}[2Jb
    "#;
    check(table, |source| shown(evaluate(source)), starts_so);
}

#[test]
fn a_condition_must_be_boolean() {
    let test = |source| Code::expression(source, &Functions::default()).0.test(&setting(), &read);
    assert_eq!(test("x == 1"), Ok(true));
    assert_eq!(test("nothing"), Err(Fault::Failed("a condition must be true or false, found null".into())));
}

#[test]
fn scripts_give_back_what_they_assign() {
    let table = r#"
        x = x + 1 ⇒ {"x":2}
        x += price; let price = 0; price = 1 ⇒ {"x":20.99}
        x = 5; let x = 6; x = 7 ⇒ {"x":5}
        x = 2; return; x = 3 ⇒ {"x":2}
        list.push(x); push(names, "vera") ⇒ {"list":[3,1,2,1],"names":["anna","boris","vera"]}
        order.lines[0].count += x; order.lines.push(#{}); order["default"]=-x ⇒ {"order":{"default":-1,"lines":[{"count":3},{}]}}
        list.sort(); list.insert(0, x); list.dedup(); list.set(1, [x]); list.append([x]); list.splice(0..1, [9]) ⇒ {"list":[9,[1],3,1]}
        list.grow() ⇒ {"list":[3,1,2,0]}
        list.for_each(|| this *= 2) ⇒ {"list":[6,2,4]}
        list.map(|| this *= 2) ⇒ {"list":[6,2,4]}
        list.for_each(|| x += this) ⇒ {"list":[3,1,2],"x":7}
        let add = |n| x += n; add.call(2); add.call(3) ⇒ {"x":6}
        let from = 1; x = list.split(from) ⇒ {"list":[3],"x":[1,2]}
        x = list.map(|n| n).pop() ⇒ {"x":2}
        text.replace("0", "ab"); text.pad(10, "xy"); text.pad(11, '.') ⇒ {"text":"5abababxyx."}
        list.pad(4, [x]); x = 0..2 ⇒ {"list":[3,1,2,[1]],"x":[0,1]}
        list[0] = if yes { list[1] } else { 0 }; list += [x]; list += x ⇒ {"list":[1,1,2,1,1]}
        switch x { 1 => list[0] = x, _ => () } ⇒ {"list":[1,1,2]}
        for (n, i) in list { x += n * i } ⇒ {"x":6}
        try { x = text > 1 } catch (error) { x = 0 } ⇒ {"x":0}
        fn local(n) { double(n) + 1 } x = local(x) ⇒ {"x":3}
        print(list); debug(order) ⇒ {}
        x = 1; raise("NO_STOCK") ⇒ raised: NO_STOCK
        try { raise("NO_STOCK") } catch { x = 2 } ⇒ raised: NO_STOCK
        try { list.sort(|a, b| raise(404)) } catch { } ⇒ raised: 404
        raise("") ⇒ failed: `raise` needs an error code, such as raise("OUT_OF_STOCK")
        x = random(2, 1) ⇒ failed: random(2, 1) has no number to give: the lower end comes first
        x = [|| 1] ⇒ failed: `x` holds a function, which cannot be kept as a value
    "#;
    check(table, |source| shown(run(source)), exactly);
}

#[test]
fn a_script_compiled_as_one_cannot_draw_or_raise_when_evaluated() {
    for (source, name) in [("die()", "random"), ("raise(\"X\")", "raise")] {
        let outcome = Code::script(source, &functions()).0.evaluate(&setting(), &read);
        assert_eq!(outcome, Err(Fault::Failed(format!("only a script can call `{name}`"))));
    }
}

#[test]
fn only_the_variables_named_are_looked_up() {
    let asked = std::cell::RefCell::new(std::collections::BTreeSet::new());
    let (code, _) = Code::expression("let y = x; x + y + order.lines.len()", &Functions::default());
    let value = code.evaluate(&setting(), &|name| {
        asked.borrow_mut().insert(name.to_owned());
        read(name)
    });
    assert_eq!(value, Ok(3.into()));
    assert_eq!(Vec::from_iter(asked.into_inner()), ["order", "x"]);
}

#[test]
fn arithmetic_at_the_ends_of_the_ranges_always_ends() {
    let numbers =
        ["0.0", "-1.5", "0.0000000000000000000000000001", "79228162514264337593543950335.0", "9223372036854775807"];
    for a in numbers.into_iter().chain(["(-9223372036854775807 - 1)"]) {
        let unary =
            ["sqrt", "exp", "ln", "log", "sin", "cos", "tan", "abs", "to_int", "-"].map(|f| format!("{f}({a})"));
        let binary =
            numbers.iter().flat_map(|b| ["**", "%", "/", "<<"].map(|operator| format!("({a}) {operator} ({b})")));
        for source in unary.into_iter().chain(binary) {
            match evaluate(&source) {
                Ok(value) => assert!(value.as_decimal().is_some(), "{source}"),
                Err(fault) => assert!(matches!(fault, Fault::Failed(_)), "{source}: {fault}"),
            }
        }
    }
}

#[test]
fn scripts_give_back_whatever_they_changed() {
    let table = r#"
        list.map(inc) ⇒ {"list":[4,2,3]}
        list.map(Fn("inc")); x = list[0] ⇒ {"list":[4,2,3],"x":4}
        let f = || { this += 1; true }; list.all(f) ⇒ {"list":[4,2,3]}
        let f = || { this += 1; false }; filter(list, f) ⇒ {"list":[4,2,3]}
        let f = || { this.count = 0; true }; order.lines.some(f) ⇒ {"order":{"default":1,"lines":[{"count":0}]}}
        let f = || { this.make_upper(); () }; names.find_map(f) ⇒ {"names":["ANNA","BORIS"]}
        let f = || { this *= 1.00; 0 }; list.map(f) ⇒ {"list":[3.00,1.00,2.00]}
        let g = || list.map(inc); g.call() ⇒ {"list":[4,2,3]}
        list.map(double); print([order, price, whole, text, nothing, yes]) ⇒ {}
        let g = || [order, price, whole, text, nothing, yes, x]; g.call(); let x = 2 ⇒ {}
    "#;
    check(table, |source| shown(run(source)), exactly);
}

#[test]
fn an_expression_never_sees_a_variable_that_it_changed() {
    let table = r#"
        list.map(inc) ⇒ [4,2,3]
        list.map(double) + list ⇒ [6,2,4,3,1,2]
        list.map(inc) == list ⇒ failed: this changes `list` in place, which only a script can do
        x.inc() + x ⇒ failed: this changes `x` in place
    "#;
    check(table, |source| shown(evaluate(source)), starts_so);
}

#[test]
fn dates_have_no_arithmetic() {
    let table = r#"
        x = day - today() ⇒ failed: cannot subtract a date or time
        x = now()-now() ⇒ failed: cannot subtract a date or time
        x = `${day - "2026-01-01"}` ⇒ failed: cannot subtract a date or time
        x = [day].map(|d| d - day) ⇒ failed: cannot subtract a date or time
        fn span(a, b) { b - a } x = span(day, day) ⇒ failed: in the function `span`: cannot subtract a date
        day -= today() ⇒ failed: cannot subtract a date or time
        list[0] = day; list[0] -= nothing ?? day ⇒ failed: cannot subtract a date or time
        x = now() - "1d" ⇒ failed: cannot subtract from a date or time
        x = day - "a week" ⇒ failed: cannot subtract from a date or time
        x = day - 1 ⇒ failed: cannot subtract a number from a date or time
        day -= 0.5 ⇒ failed: cannot subtract a number from a date or time
        x = day + 1 ⇒ failed: cannot add a number to a date or time
        x = price + now() ⇒ failed: cannot add a number to a date or time
        x = "2026-03-30T09:00[Europe/Berlin]" + 1 ⇒ failed: cannot add a number to a date or time
        day += x ⇒ failed: cannot add a number to a date or time
        x += day ⇒ failed: cannot add a number to a date or time
        x = now() + "2h" ⇒ failed: cannot add a period to a date or time
        x = day + ("P1D") ⇒ failed: cannot add a period to a date or time
        x = ["in " + "2h" + "!", x + "5m", day + " 2h"] ⇒ {"x":["in 2h!","15m","2026-01-09 2h"]}
        x = [nothing + "2h", list + "2h", 'a' + "2h", price + "1d", yes + "1d"] ⇒ {"x":["2h","3, 1, 22h","a2h","19.991d","true1d"]}
        list += "2h"; text += "1d" ⇒ {"list":[3,1,2,"2h"],"text":"50001d"}
        x = text - "3" ⇒ failed: cannot subtract text that holds digits
        x = "17:00" - "09:00" ⇒ failed: cannot subtract text that holds digits
        x = text - '0' ⇒ failed: cannot subtract text that holds digits
        x = x - text ⇒ failed: `-` cannot be used with an integer and text
        x = text - x ⇒ failed: `-` cannot be used with text and an integer
        x = ["Due " + day, day + "T09:00", day + " " + x, day + "-" + 7] ⇒ {"x":["Due 2026-01-09","2026-01-09T09:00","2026-01-09 1","2026-01-09-7"]}
        text += whole; text += 1; x = price + text + x ⇒ {"text":"500021","x":"19.995000211"}
        x = [day - "-", "a b" - ' '] ⇒ {"x":["20260109","ab"]}
        x = [price - x - x, x - -x, x - list[0] + x, x-(x - whole), list[x - x], x - x == 0] ⇒ {"x":[17.99,2,-1,2.0,3,true]}
        x -= -x + list[0] - x; list[0] -= x + x; price-=whole ⇒ {"list":[3,1,2],"price":17.99,"x":0}
    "#;
    check(table, |source| shown(run(source)), starts_so);
}

#[test]
fn times_compare_as_instants() {
    let table = r#"
        let t = "2026-01-05T09:00:00.5Z"; [t > now(), t >= now(), t < now(), t <= now(), t == now(), t != now()] ⇒ [true,true,false,false,false,true]
        ["2026-01-05T12:00:00+03:00" == now(), "2026-01-05T09:00:00.000Z" != now(), "2026-01-05 09:00" == now()] ⇒ [true,false,true]
        ["2026-01-05T10:00:00+02:00" < now(), "2026-01-05T09:00:00.000000001Z" > now()] ⇒ [true,true]
        [now() > today(), now() < day, today() < day] ⇒ [true,true,true]
        [max(now(), "2026-01-05T09:00:00.5Z"), min(now(), "2026-01-05T09:00:00.5Z")] ⇒ ["2026-01-05T09:00:00.5Z","2026-01-05T09:00:00Z"]
        ["2026-01-05T09:00:00.5Z", now(), "2026-01-05T11:00+03:00"].order() ⇒ ["2026-01-05T11:00+03:00","2026-01-05T09:00:00Z","2026-01-05T09:00:00.5Z"]
        [now() in ["2026-01-05T10:00+01:00"], [now()] == ["2026-01-05T09:00:00.0Z"]] ⇒ [true,true]
        ["20260105" == today(), "2026-01-05 " == today(), max("a", "b")] ⇒ [false,false,"b"]
    "#;
    check(table, |source| shown(evaluate(source)), exactly);
}

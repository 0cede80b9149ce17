//! Translated code is run, and must give what its own language would.

use std::rc::Rc;

use tokenway_feel::FUNCTION;
use tokenway_script::{Calendar, Code, Functions, Host, ScriptLimits, Setting, Value};

use super::Language::{self, Feel, Juel};
use super::{condition, expression, helpers, literal};

const VARIABLES: &str = r#"{"n": 7, "half": 0.5, "yes": true, "no": false, "name": "Anna", "digits": "12", "none": [],
    "list": [1, 2, 3], "order": {"total": 30, "to": {"city": "Omsk"}}, "lines": [{"price": 2}, {"price": 3}]}"#;
const FAILS: &str = "an incident";

fn setting() -> Setting {
    Setting::new("2026-01-05T09:00:00Z".parse().unwrap(), ScriptLimits::default())
}

struct FeelHost;

impl Host for FeelHost {
    fn make_room(&self, _: usize) {}

    fn call(&self, _: &str, arguments: &[Value]) -> Result<Value, String> {
        tokenway_feel::run(&arguments[0].to_string(), &arguments[1], &setting()).map_err(|fault| fault.to_string())
    }

    fn calendar(&self) -> Calendar {
        Calendar::new()
    }

    fn user(&self, _: &str) -> Value {
        Value::Null
    }

    fn members(&self, _: &str) -> Value {
        Value::Null
    }
}

fn run(code: &str) -> String {
    let (functions, problems) = Functions::compile_using(&helpers(code, ""), &[FUNCTION.into()]);
    let (compiled, more) = Code::expression(code, &functions);
    assert!(problems.is_empty() && more.is_empty(), "{code}: {problems:?} {more:?}");
    let variables = Value::from_json(VARIABLES).unwrap();
    let setting = Setting { host: Some(Rc::new(FeelHost)), ..setting() };
    let read = |name: &str| match name {
        "all_variables" => Some(variables.clone()),
        _ => Some(variables.get(name).cloned().unwrap_or(Value::Null)),
    };
    compiled.evaluate(&setting, &read).map_or(FAILS.to_owned(), |value| value.to_json())
}

fn whole(language: Language, text: &str) -> String {
    if language == Juel { format!("${{{text}}}") } else { text.to_owned() }
}

/// Each row is a result, and the expressions that give it, parted by `;`.
fn assert_gives(language: Language, rows: &[(&str, &str)]) {
    let mut wrong = Vec::new();
    for (expected, text) in rows.iter().flat_map(|(value, texts)| texts.split(';').map(move |text| (*value, text))) {
        let source = whole(language, text);
        // What is written as plain Rhai must give what the evaluator would.
        if language == Feel && expected != FAILS {
            let value = tokenway_feel::run(text, &Value::from_json(VARIABLES).unwrap(), &setting());
            assert_eq!(value.unwrap().to_json(), expected, "{text}");
        }
        let mut cases = vec![(expression(language, &source, &|_| None), expected)];
        if ["true", "false", "null"].contains(&expected) {
            cases.push((condition(language, &source, &|_| None), if expected == "true" { "true" } else { "false" }));
        }
        for (code, expected) in cases {
            let found = code.as_deref().map(run);
            if found.as_deref() != Ok(expected) {
                wrong.push(format!("{text}: {code:?} gives {found:?}, not {expected}"));
            }
        }
    }
    assert!(wrong.is_empty(), "{}", wrong.join("\n"));
}

#[test]
fn juel_keeps_its_meaning() {
    assert_gives(
        Juel,
        &[
            ("true", "n > 5; n ge 7 and n le 7; n ne 8; name eq 'Anna'; name == \"Anna\"; no or yes; not no; !gone"),
            ("true", "gone == null; gone <= lost; !(gone > 1); n >= half; n / 2 == 3.5; n div 2 > 3; half / 2 == .25"),
            ("true", "empty gone; empty none; empty ''; not empty name; yes || no && no; 1 < 2 == true; 1e2 == 100"),
            ("true", "list.contains(2); name.contains('nn'); none.isEmpty(); name.equals('Anna'); 'Anna'.equals(name)"),
            ("true", "name.startsWith('A'); name.endsWith('a'); execution.hasVariable('n'); order.total > 10"),
            ("false", "gone > 1; gone <= 1; gone >= n; order.gone < 1; gone && yes; empty n; !yes; !gone.a == no"),
            ("false", "execution.hasVariable('gone'); 'a'.equals(gone); gone.size() > 0; (yes || no) && no"),
            ("null", "gone; order.gone; gone.a.b; list[3]; list[-1]; gone[0]; gone.contains(1); gone.equals(1)"),
            ("1", "n mod 2; n % 3; gone + 1; list[0]; 10 - (n + 2); - -1; gone ? 2 : 1; no ? 3 : yes ? 1 : 2"),
            ("7", "execution.getVariable('n'); 1 + 2 * 3; list.size() + name.length(); (yes ? 6 : 0) + 1; 007"),
            ("1.5", "3 / 2; 0.750 div half"),
            ("true", "name.toLowerCase() == 'anna'; name.equalsIgnoreCase('ANNA'); ' a '.trim() == 'a'; yes == 'true'"),
            ("true", "S(order).hasProp('to'); vars:exists(n); vars:isEmpty(gone); variables:gt(n, 6); vars:eq('n', 7)"),
            ("false", "no == 'true'; gone == 'false'; vars:exists(gone); vars:lt(gone, 1); vars:notEmpty(none)"),
            ("30", "order.prop('total').numberValue(); order.get('total'); vars:getOrDefault(gone, 30)"),
            ("\"2026-01-07T07:00:00Z\"", "dateTime().plusDays(2).minusHours(2).toDate(); now().plusMinutes(2760)"),
            (FAILS, "order.prop('gone'); S(name); name.prop('a'); order.prop('to').stringValue()"),
            ("\"Omsk\"", "order.to.city; order['to'][\"city\"]"),
            ("\"it's }\"", r"'it\'s }'"),
            (FAILS, "digits + 1; digits + digits; digits - '2'; digits == 12; digits > 1; name && yes; n / 0; name[0]"),
        ],
    );
}

#[test]
fn feel_keeps_its_meaning() {
    assert_gives(
        Feel,
        &[
            ("true", "n = 7; n != 8; gone = null; gone != 1; n between 7 and 8 and yes; gone > 1 or yes; not(no)"),
            ("true", "n in [1..7]; n in (6..8); n in ]6..8[; n in [6, 7]; n in (1, 7); n in (< 2, > 6); 2 in list"),
            ("true", "n in ([1..2], [6..n]); n in > 6; n in 7; n / 2 = 3.5; not(gone and no); `n` = 7; -n < -1"),
            ("true", "contains(name, \"nn\"); starts with(name, name); ends with(name, 'a'); list contains(list, 2)"),
            ("true", "is defined(order.total); is empty(none); some x in list satisfies x > n - 5; not(n > 8)"),
            ("true", "every x in list satisfies x <= count(list); every x in none satisfies no; {a: 1} = {\"a\": 1}"),
            ("true", "some l in lines satisfies every x in list satisfies x <= l.price"),
            ("false", "n in [1..7); n in (7..9]; n in [1..7[ and yes; gone in [1]; gone and no; is defined(order.x)"),
            ("false", "some x in none satisfies yes; every x in list satisfies x > 1; contains(name, \"x\")"),
            ("null", "gone; gone > 1; not(gone > 1); not(gone); gone and yes; gone or no; gone between 1 and 2"),
            ("null", "gone + 1; \"a\" + gone; -gone; n / 0; order.gone.more; list[0]; list[4]; list[-4]; gone[1]"),
            (
                "null",
                "n in gone; count(gone); sum(none); contains(gone, \"a\"); contains(name, gone); not(name); gone * 2 > 1",
            ),
            ("null", "some x in gone satisfies yes; every x in gone satisfies yes; some x in list satisfies x > gone"),
            ("1", "list[1]; list[-3]; if gone > 1 then 2 else 1; if name then 2 else 1; {a: {b: 1}}.a.b; n - 2 * 3"),
            ("1.5", "3 / 2; 0.750 / half"),
            ("5", "sum(lines.price); sum(2, 3); count(list) + 2; string length(name) + 1; 1 + (if yes then 4 else 0)"),
            ("\"Anna!\\n\"", r#"name + "\u0021" + "\n""#),
            ("null", "name + 1; contains(list, \"a\"); name - name"),
            ("8", "2 ** 3; {a: n, b: a + 1}.b; count(list[item > 1]) * 4; date(\"2026-01-08\").day"),
            (FAILS, "digits > 1; digits = 12"),
        ],
    );
}

#[test]
fn juel_with_text_around_it_is_text() {
    for (source, expected) in
        [("Dear ${name}, #{n + 1}${gone}", "\"Dear Anna, 8\""), ("${n}${n}", "\"77\""), (r"\${n}", "\"${n}\"")]
    {
        assert_eq!(run(&expression(Juel, source, &|_| None).unwrap()), expected);
    }
}

#[test]
fn plain_conditions_stay_plain() {
    for (language, source, expected) in [
        (Juel, "${kind == 'a' && n > 5}", "kind == \"a\" && n != () && n > 5"),
        (Juel, "${approved}", "approved ?? false"),
        (Feel, "n <= 5 or kind in [\"a\"]", "n != () && n <= 5 || kind in [\"a\"]"),
    ] {
        assert_eq!(condition(language, source, &|_| None).unwrap(), expected);
        assert_eq!(helpers(expected, ""), "");
    }
}

#[test]
fn renaming_passes_over_bound_names() {
    let rename = |name: &str| (name == "x").then(|| "1 + 1".to_owned());
    assert_eq!(run(&condition(Feel, "x * 2 = 4 and (some x in list satisfies x = 3)", &rename).unwrap()), "true");
}

#[test]
fn literals_hold_any_text() {
    let text = "a\"\\\n\r\t\0\u{7f}${b}`é😀";
    assert_eq!(run(&literal(text)), Value::from(text).to_json());
}

#[test]
fn the_rest_is_refused_with_a_reason() {
    for (language, text, why) in [
        (Juel, "mailer.send(n)", "method `send`"),
        (Juel, "currentUser()", "function `currentUser`"),
        (Juel, "execution.id", "`execution`"),
        (Juel, "execution.getVariable(name)", "worked out"),
        (Juel, "new", "reserved"),
        (Juel, "a = 1", "at `= 1"),
        (Juel, "'a", "closing quote"),
        (Juel, &"!".repeat(5000), "too deeply"),
        (Juel, &format!("{}a{}", "(".repeat(20), " <= b).c".repeat(20)), "too long"),
        (Feel, "uuid()", "no function `uuid`"),
        (Feel, "count(1, 2)", "count(list)"),
        (Feel, "", "too soon"),
        (Feel, &"(".repeat(5000), "too deeply"),
        (Feel, &format!("a in {}", "(".repeat(5000)), "too deeply"),
        (Feel, &format!("a{}", "+a".repeat(2000)), "too deeply"),
        (Feel, &"1+".repeat(5000), "longer than"),
    ] {
        let refusal = expression(language, &whole(language, text), &|_| None).unwrap_err();
        assert!(refusal.contains(why), "{text}: {refusal}");
    }
}

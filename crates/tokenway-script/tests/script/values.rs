//! Values: numbers, JSON, size and text.

use tokenway_script::{Decimal, check_size, nearest, parse_number, printable};

use super::*;

#[test]
fn json_keeps_every_digit_or_refuses() {
    let table = r#"
        [12345678901234567.89, 1.50, 2.0, -0.1, 0, -9223372036854775808] ⇒ [12345678901234567.89,1.50,2.0,-0.1,0,-9223372036854775808]
        [1e3, 1.5E-2, 0e99, 9223372036854775808] ⇒ [1000.0,0.015,0.0,9223372036854775808.0]
        79228162514264337593543950335.0 ⇒ 79228162514264337593543950335.0
        1.000000000000000000000000000000000000 ⇒ 1.0000000000000000000000000000
        { "b" : [ true , null ] , "a" : "\u00e9,]\"" , "c":{} } ⇒ {"a":"é,]\"","b":[true,null],"c":{}}
        0.12345678901234567890123456789012 ⇒ the number 0.12345678901234567890123456789012 cannot be held exactly
        79228162514264337593543950336 ⇒ the number
        1e999999999999 ⇒ the number
        1e-29 ⇒ the number
        {"a": 1, "a": 2} ⇒ the key `a` is given twice
        "\ud800" ⇒ a \u escape is no character
        [1,] ⇒ expected value at line 1 column 4
        1 2 ⇒ trailing characters
    "#;
    check(
        table,
        |json| Value::from_json(json).map_or_else(|error| error.to_string(), |value| value.to_json()),
        starts_so,
    );
}

#[test]
fn json_nesting_is_limited() {
    let nested = |depth| Value::from_json(&("[".repeat(depth) + "]".repeat(depth).as_str()));
    assert!(nested(256).is_ok());
    assert!(nested(257).is_err());
    assert!(nested(200_000).is_err());
}

#[test]
fn serde_keeps_every_digit_inside_other_types() {
    let json = r#"{"a":[12345678901234567.89,2.0],"b":null}"#;
    let values: Values = serde_json::from_reader(json.as_bytes()).unwrap();
    assert_eq!(serde_json::to_string(&values).unwrap(), json);
}

#[test]
fn a_whole_decimal_behaves_the_same_after_storage() {
    let fresh = Value::from(Decimal::from(1200));
    let stored = Value::from_json(&fresh.to_json()).unwrap();
    assert_eq!(stored.kind(), "a decimal");
    let (code, _) = Code::expression("`${n} ${n * 1.25}`", &Functions::default());
    for value in [fresh, stored] {
        assert_eq!(value.to_string(), "1200");
        assert_eq!(code.evaluate(&setting(), &|_| Some(value.clone())), Ok("1200 1500.00".into()));
    }
}

#[test]
fn only_json_numbers_are_numbers() {
    for text in ["", "-", "+1", "01", "1.", ".5", "1e", "1_000", " 1", "0x10", "１"] {
        assert_eq!(parse_number(text), None, "{text}");
    }
}

#[test]
fn values_are_read_inside_a_tagged_enum() {
    #[derive(Debug, serde::Deserialize)]
    #[serde(tag = "op")]
    enum Request {
        Set { values: Value },
    }
    let read = |values: &str| serde_json::from_str::<Request>(&format!(r#"{{"op": "Set", "values": {values}}}"#));
    let json = r#"{"a":[1,19.99,2.0,null,true,"x"]}"#;
    let Request::Set { values } = read(json).unwrap();
    assert_eq!(values.to_json(), json);
    assert!(read("12345678901234567.89").unwrap_err().to_string().contains("lost digits"));
}

#[test]
fn equality_and_text() {
    assert_eq!(Value::from([2]), Value::from([Decimal::new(200, 2)]));
    assert_ne!(Value::from(2), Value::from("2"));
    assert_ne!(Value::from(Decimal::ZERO), Value::Null);
    assert_eq!(Value::from_json(r#"[1.50, "a", null, {"k": [true]}]"#).unwrap().to_string(), "1.50, a, , k: true");
}

#[test]
fn size_is_close_to_that_of_the_json() {
    let value = Value::from_json(VARIABLES).unwrap();
    let bytes = value.to_json().len();
    assert_eq!(check_size(&value, bytes + 2, 4), Ok(()));
    assert!(check_size(&value, bytes - 2, 4).unwrap_err().to_string().contains("larger"));
    assert!(check_size(&value, bytes + 2, 3).unwrap_err().to_string().contains("deeper"));
    // Shared lists stand for 2^60 items.
    let bomb = (0..60).fold(Value::Null, |inner, _| [inner.clone(), inner].into());
    assert!(check_size(&bomb, 1 << 20, 64).is_err());
}

#[test]
fn suggestions_are_near_or_absent() {
    let suggest = |name| nearest(name, ["total", "totals", "next", "a", "сумма"]);
    let found = ["totla", "TOTAL", "nxt", "сума", "b", "price"].map(suggest);
    assert_eq!(found, [Some("total"), Some("total"), Some("next"), Some("сумма"), None, None]);
}

#[test]
fn printable_text_cannot_drive_a_terminal() {
    assert_eq!(printable("é\n\t\r\u{1b}[2J\u{9b}\u{202e}"), "é\n\t\\r\\u{1b}[2J\\u{9b}\\u{202e}");
}

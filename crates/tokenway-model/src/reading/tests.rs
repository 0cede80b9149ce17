//! Tables of what people type and what it is read as.

use super::*;
use FieldType::*;

fn json(text: &str) -> Value {
    Value::from_json(text).unwrap()
}

/// Each row is a value and its outcome: the JSON that it is read as, or the code of the refusal.
#[track_caller]
fn assert_values(kind: FieldType, rows: impl IntoIterator<Item = (Value, &'static str)>) {
    for (given, expected) in rows {
        let found = read_as(kind, &given).map_or_else(|refusal| refusal.code.to_owned(), |value| value.to_json());
        assert_eq!(found, expected, "{given:?} as {kind:?}");
    }
}

#[track_caller]
fn assert_typed(kind: FieldType, rows: &[(&'static str, &[&str])]) {
    assert_values(kind, rows.iter().flat_map(|(outcome, typed)| typed.iter().map(|text| ((*text).into(), *outcome))));
}

#[test]
fn decimals() {
    assert_typed(
        Decimal,
        &[
            ("1234.50", &["1234.50", "1234,50", "1 234,50", "1,234.50", "1.234,50", "1'234.50", "+1 234.50"]),
            ("1234.50", &["1\u{a0}234,50", "1\u{202f}234,50", "1\u{2009}234,50", "１，２３４．５０", "١٬٢٣٤٫٥٠"]),
            ("-0.5", &["-0.5", "−0,5", "－.5", "- 0.5", "\u{200e}-0.5 "]),
            ("1234567.0", &["1,234,567", "1.234.567", "1 234 567", "12,34,567", "01234567"]),
            ("1.234", &["1.234"]),
            ("0.125", &["0,125"]),
            ("1234.567", &["1234,567", "1 234,567", "1.234,567"]),
            ("12345678901234567.89", &["12345678901234567.89"]),
            ("ambiguous", &["1,234", "-12,000", "１，２３４"]),
            ("type", &["", "-", ".", "abc", "NaN", "12 34", "1,2,3", "1.2.3", "1,23.4", "1 234,567.8", "--1", "1_000"]),
            ("type", &["12 kg", "1,5 2", "0.00000000000000000000000000000001", "99999999999999999999999999999999"]),
        ],
    );
}

#[test]
fn integers() {
    assert_typed(
        Integer,
        &[
            ("1234", &["1234", " 1 234 ", "1,234", "１２３４", "1234.0", "1 234,00", "۱۲۳۴"]),
            ("-7", &["-7", "−7", "-007"]),
            ("0", &["0", "-0"]),
            ("-9223372036854775808", &["-9223372036854775808"]),
            ("ambiguous", &["1.000", "1.234"]),
            ("type", &["1.5", "1,5", "0,125", "seven", "1 2", "9223372036854775808"]),
        ],
    );
}

#[test]
fn booleans() {
    assert_typed(
        Boolean,
        &[
            ("true", &["yes", " YES ", "y", "True", "ｙｅｓ", "да", "Да", "是"]),
            ("false", &["нет", "НЕТ", " 否 "]),
            ("false", &["no", " NO", "N", "false"]),
            ("type", &["maybe", "1", "yess"]),
        ],
    );
}

#[test]
fn dates() {
    assert_typed(
        Date,
        &[
            (r#""2026-12-25""#, &["2026-12-25", "25.12.2026", "25/12/2026", "12/25/2026", "25-12-2026", "2026/12/25"]),
            (r#""2026-12-25""#, &["２０２６－１２－２５", "2026年12月25日", "25 Dec 2026", "december 25, 2026"]),
            (r#""2026-04-03""#, &["03.04.2026", "3. 4. 2026", "2026-4-3"]),
            (r#""2026-03-03""#, &["03/03/2026"]),
            (r#""2028-02-29""#, &["29.02.2028"]),
            ("ambiguous", &["03/04/2026", "3-4-2026", "25.12.26"]),
            (
                "type",
                &["2026-02-30", "29.02.2026", "12.25.2026", "13/13/2026", "0/1/2026", "0000-01-01", "-2026-01-01"],
            ),
            ("type", &["tomorrow", "2026-12", "2026-12-25T09:00:00Z", "25 Ma 2026", "25 мая 2026"]),
        ],
    );
}

#[test]
fn datetimes() {
    assert_typed(
        Datetime,
        &[
            (r#""2026-12-25T09:00:00Z""#, &["2026-12-25T09:00:00Z", "2026-12-25 9:00", "25.12.2026, 09:00 UTC"]),
            (
                r#""2026-12-25T09:00:00Z""#,
                &["2026-12-25T12:00+03:00", "25/12/2026 03:30 -0530", "Dec 25, 2026 9:00 AM"],
            ),
            (r#""2026-12-25T00:00:00Z""#, &["2026-12-25", "2026-12-25 12:00 am", "2026-12-24 23:00-01"]),
            (r#""2026-12-25T09:00:00.25Z""#, &["2026-12-25T09:00:00.250Z"]),
            ("ambiguous", &["03/04/2026 09:00"]),
            ("type", &["09:00", "2026-12-25 24:00", "2026-12-25 13:00 pm", "2026-02-30 09:00", "2026-12-25 09:00 EST"]),
        ],
    );
}

#[test]
fn lists_and_texts() {
    assert_typed(
        List,
        &[
            (r#"["anna","boris"]"#, &["anna,boris", " anna , boris, ", "anna，boris", "anna、boris"]),
            (r#"["a, b",2]"#, &[r#"["a, b", 2]"#]),
            (r#"["[urgent] a","b"]"#, &["[urgent] a, b"]),
        ],
    );
    for kind in [Text, User, Choice] {
        assert_typed(kind, &[(r#""Ａ  b""#, &["\u{feff} Ａ  b\u{a0}\n"])]);
    }
}

#[test]
fn values_that_are_not_text() {
    for (kind, given, outcome) in [
        (Integer, "2.0", "2"),
        (Integer, "2.5", "type"),
        (Integer, "true", "type"),
        (Decimal, "2", "2.0"),
        (Text, "2", "type"),
        (User, "[]", "type"),
        (Boolean, "1", "type"),
        (Date, "20261225", "type"),
        (List, "[1]", "[1]"),
        (List, "1", "type"),
        (Choice, "1", "1"),
    ] {
        assert_values(kind, [(json(given), outcome)]);
    }
}

#[test]
fn a_refusal_says_why_and_does_not_quote_the_value() {
    for (kind, typed, why) in [
        (Decimal, "7,777", "thousands or a fraction"),
        (Integer, "7.777", "thousands or a fraction"),
        (Date, "07/04/1977", "the day or the month"),
        (Date, "31.02.1977", "calendar"),
    ] {
        let message = read_as(kind, &typed.into()).unwrap_err().message;
        assert!(message.contains(why) && !message.contains('7'), "{typed}: {message}");
    }
}

#[test]
fn choices() {
    let values = json(r#"["mb", "MB", "big box", 2, "7", true, "straße"]"#);
    let labels = ["Millibit", "Megabyte", "Большой", "Two", "Seven", "Agree", "Street"];
    for (given, expected) in [
        (r#""MB""#, Some(r#""MB""#)),
        (r#"" mb ""#, Some(r#""mb""#)),
        (r#""Mb""#, None),
        (r#""BIG  Box""#, Some(r#""big box""#)),
        (r#""большой""#, Some(r#""big box""#)),
        (r#""STRASSE""#, Some(r#""straße""#)),
        (r#""２""#, Some("2")),
        ("2.0", Some("2")),
        ("7", Some(r#""7""#)),
        (r#""Yes""#, Some("true")),
        (r#""big""#, None),
        (r#"["mb"]"#, None),
    ] {
        let found = read_choice(&json(given), values.as_list().unwrap().iter().zip(labels));
        assert_eq!(found.map(|value| value.to_json()).as_deref(), expected, "{given}");
    }
}

#[test]
fn blanks_and_order() {
    assert!(is_blank(&Value::Null) && is_blank(&" \u{a0}\u{200b}\t".into()));
    assert!(!is_blank(&json("[]")) && !is_blank(&json("0")) && !is_blank(&json("false")));
    for (kind, less, more) in [
        (Decimal, "9", "10.5"),
        (Date, r#""2026-01-31""#, r#""2026-02-01""#),
        (Datetime, r#""2026-01-05T09:00:00Z""#, r#""2026-01-05T09:00:00.5Z""#),
    ] {
        assert_eq!(compare(kind, &json(less), &json(more)), Some(Ordering::Less), "{less} and {more}");
    }
    assert_eq!(compare(Text, &"a".into(), &"b".into()), None);
}

#[test]
fn formats() {
    let emails = ["anna@example.org", "o'neil+tag@mail.example.org", "иван@пример.рф"];
    let not_emails = ["anna", "anna@example", "a b@example.org", "a@@example.org", "a..b@example.org", "a@-x.org"];
    let urls = ["https://example.org", "HTTP://localhost:8080/a?b=c#d", "https://пример.рф/путь", "http://[::1]/"];
    let not_urls = ["example.org", "https://", "javascript:alert(1)", "https://a b.org", "https://example.org/\n"];
    for (format, texts, expected) in [
        (TextFormat::Email, &emails[..], true),
        (TextFormat::Email, &not_emails[..], false),
        (TextFormat::Url, &urls[..], true),
        (TextFormat::Url, &not_urls[..], false),
    ] {
        for text in texts {
            assert_eq!(has_format(format, text), expected, "{text}");
        }
    }
}

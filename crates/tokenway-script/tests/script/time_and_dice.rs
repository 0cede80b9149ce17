//! Times, periods and random numbers.

use std::sync::Arc;
use std::time::{Duration, SystemTime};

use tokenway_script::{Period, RandomSource, Timestamp};

use super::*;

#[test]
fn times_are_read_as_utc() {
    let table = "
        2026-01-05T12:00:00+03:00 ⇒ 2026-01-05T09:00:00Z
        2026-01-05 09:00 ⇒ 2026-01-05T09:00:00Z
        2026-01-05 ⇒ 2026-01-05T00:00:00Z
        2026-01-05T09:00:00.1234567Z ⇒ 2026-01-05T09:00:00.123456Z
        9999-12-31T23:59:59-05:00 ⇒ 9999-12-31T23:59:59.999999Z
        0001-01-01 ⇒ 0001-01-01T00:00:00Z
        2026-02-30 ⇒ refused
        2026-01-05T09:00[Europe/Paris] ⇒ 2026-01-05T08:00:00Z
        tomorrow ⇒ refused
    ";
    check(table, |text| text.parse::<Timestamp>().map_or("refused".into(), |time| time.to_string()), exactly);
}

#[test]
fn times_convert_and_saturate() {
    let now = setting().now;
    let later = now.saturating_add(Duration::from_millis(1500));
    assert_eq!((later.duration_since(now).as_millis(), now.duration_since(later).as_millis()), (1500, 0));
    assert_eq!(now.saturating_add(Duration::MAX), Timestamp::from_unix_micros(i64::MAX));
    assert_eq!(Timestamp::from(SystemTime::from(later)), later);
    assert_eq!(serde_json::to_string(&later).unwrap(), "\"2026-01-05T09:00:01.5Z\"");
    assert_eq!(serde_json::from_str::<Timestamp>("\"2026-01-05T09:00:01.5Z\"").unwrap(), later);
}

#[test]
fn periods_follow_the_calendar() {
    let table = "
        1h 30m ⇒ 2026-01-31T01:30:00Z
        500ms ⇒ 2026-01-31T00:00:00.5Z
        1w ⇒ 2026-02-07T00:00:00Z
        PT2H ⇒ 2026-01-31T02:00:00Z
        P1M ⇒ 2026-02-28T00:00:00Z
        P19000Y ⇒ 9999-12-31T23:59:59.999999Z
        -1d ⇒ refused
        5 ⇒ refused
    ";
    let start = "2026-01-31".parse().unwrap();
    check(
        table,
        |text| text.parse::<Period>().map_or("refused".into(), |period| period.after(start).to_string()),
        exactly,
    );
    assert_eq!(["0s", "1ns", "1ms"].map(|text| text.parse::<Period>().unwrap().is_zero()), [true, true, false]);
}

fn draw(source: &str, dice: &mut Dice, numbers: Option<&RandomSource>) -> String {
    let (code, _) = Code::script(source, &functions());
    shown(code.run(&setting(), &read, dice, numbers).map(|writes| writes[0].1.clone()))
}

/// Stored instances depend on these very numbers.
#[test]
fn the_dice_never_change() {
    let mut dice = Dice::from_seed(42);
    assert_eq!(draw("x = []; for i in 0..12 { x.push(die()) }", &mut dice, None), "[6,3,5,3,4,2,1,5,6,1,1,2]");
    let stored = serde_json::to_string(&dice).unwrap();
    assert_eq!(stored, format!("\"2a{}:12\"", "0".repeat(62)));
    let mut restored: Dice = serde_json::from_str(&stored).unwrap();
    let extremes = "let top = 9223372036854775807; x = [random(-top - 1, top), random(-1, top), random(top, top)]";
    assert_eq!(draw(extremes, &mut restored, None), "[-2694161611372505073,277702801950852336,9223372036854775807]");
    assert!(serde_json::from_str::<Dice>("\"2a:12\"").is_err());
}

#[test]
fn each_face_comes_up_about_as_often() {
    let counts = draw("x = [0, 0, 0, 0, 0, 0]; for i in 0..6000 { x[die() - 1] += 1 }", &mut Dice::from_seed(3), None);
    let counts: Vec<i64> = serde_json::from_str(&counts).unwrap();
    assert!(counts.iter().all(|count| (900..1100).contains(count)), "{counts:?}");
}

#[test]
fn the_dice_move_on_when_a_script_raises() {
    let mut dice = Dice::from_seed(1);
    assert_eq!(draw("x = die(); raise(\"AGAIN\")", &mut dice, None), "raised: AGAIN");
    assert_ne!(dice, Dice::from_seed(1));
}

#[test]
fn a_source_replaces_the_dice() {
    let with = |number: Option<i64>| {
        let source: RandomSource = Arc::new(move |_, _| number);
        draw("try { x = two_dice() } catch { }", &mut Dice::from_seed(1), Some(&source))
    };
    assert_eq!(with(Some(6)), "12");
    assert_eq!(with(Some(7)), "failed: the source of random numbers gave 7 at random(1, 6)");
    assert_eq!(with(None), "failed: the source of random numbers has run out at random(1, 6)");
}

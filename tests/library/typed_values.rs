//! Values in and out as an application's own types.

use std::collections::BTreeMap;
use std::fmt::Debug;

use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};
use serde_json::json;
use tokenway::*;
use tokenway_tests::code;

const LONG: &str = "1234567890.123456789012345678";

const PROCESS: &str = "
process: p
variables: { x: null, total: 0 }
nodes:
  s: { type: start, next: ask }
  ask: { type: user_task, form: { fields: { total: { type: decimal } } }, next: book }
  book: { type: service_task, job: book, input: { x: total / 2 }, next: e }
  e: { type: end }
";

#[derive(Debug, PartialEq, Serialize, Deserialize)]
struct Just<T> {
    x: T,
}

fn decimal(text: &str) -> Decimal {
    text.parse().unwrap()
}

fn engine() -> Engine {
    let engine = Engine::in_memory();
    engine.load_str(PROCESS).unwrap();
    engine
}

/// Checks what the process holds, and that it is read back unchanged.
#[track_caller]
fn goes_as<T: Debug + PartialEq + Serialize + DeserializeOwned>(x: T, json: &str) {
    let data = Just { x };
    let instance = engine().start(Start::new("p").data(&data).unwrap()).unwrap();
    assert_eq!(instance.variables["x"].to_json(), json.replace("LONG", LONG));
    assert_eq!(instance.read::<Just<T>>().unwrap(), data);
}

fn read<T: DeserializeOwned>(json: &str) -> Result<T> {
    let instance = engine().start(Start::new("p").set("x", Value::from_json(json).unwrap())).unwrap();
    instance.read::<Just<T>>().map(|just| just.x)
}

#[track_caller]
fn refused<T: Debug>(result: Result<T>, words: &[&str]) {
    let error = result.unwrap_err();
    assert_eq!(error.code(), ErrorCode::InvalidInput);
    assert!(words.iter().all(|word| error.message().contains(word)), "{error}");
}

#[derive(Debug, PartialEq, Serialize, Deserialize)]
struct Money(Decimal);

#[derive(Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
enum Payment {
    Waived,
    Cash(Decimal),
    Split(Decimal, u8),
    Card { fee: Decimal },
}

#[derive(Debug, PartialEq, Serialize, Deserialize)]
#[serde(tag = "kind")]
enum Tagged {
    Card { fee: Decimal },
}

#[derive(Debug, PartialEq, Serialize, Deserialize)]
struct Line {
    amount: Decimal,
    #[serde(rename = "qty")]
    quantity: u8,
}

#[derive(Debug, PartialEq, Serialize, Deserialize)]
struct Flat {
    code: String,
    #[serde(flatten)]
    line: Line,
}

#[test]
fn a_decimal_is_an_exact_number_wherever_it_lies() {
    let long = decimal(LONG);
    goes_as(long, "LONG");
    goes_as(decimal("5"), "5.0");
    goes_as(decimal("-0.10"), "-0.10");
    goes_as(Decimal::MAX, "79228162514264337593543950335.0");
    goes_as(Some(Box::new(long)), "LONG");
    goes_as(Money(long), "LONG");
    goes_as(vec![Some(long), None], "[LONG,null]");
    goes_as((long, "12.5".to_owned()), r#"[LONG,"12.5"]"#);
    goes_as(BTreeMap::from([(7_u32, long)]), r#"{"7":LONG}"#);
    goes_as(Value::from(vec![long]), "[LONG]");
    goes_as(Payment::Waived, r#""waived""#);
    goes_as(Payment::Cash(long), r#"{"cash":LONG}"#);
    goes_as(Payment::Split(long, 2), r#"{"split":[LONG,2]}"#);
    goes_as(Payment::Card { fee: long }, r#"{"card":{"fee":LONG}}"#);
    goes_as(Tagged::Card { fee: long }, r#"{"fee":LONG,"kind":"Card"}"#);
    for amount in [LONG, "19.99", "2.0"] {
        let flat = Flat { code: "007".into(), line: Line { amount: decimal(amount), quantity: 2 } };
        goes_as(flat, &format!(r#"{{"amount":{amount},"code":"007","qty":2}}"#));
    }
}

#[test]
fn other_types_keep_their_values() {
    goes_as("19.99".to_owned(), r#""19.99""#);
    goes_as(0.1_f32, "0.1");
    goes_as(0.1 + 0.2, "0.30000000000000004");
    goes_as(i64::MIN, "-9223372036854775808");
    goes_as(u64::MAX, "18446744073709551615.0");
    goes_as(-(1_i128 << 90), "-1237940039285380274899124224.0");
    goes_as(1_u128 << 90, "1237940039285380274899124224.0");
    goes_as(('я', true, ()), r#"["я",true,null]"#);
    goes_as(BTreeMap::from([("1".to_owned(), 1)]), r#"{"1":1}"#);
    goes_as(json!({"a": [1, 2.5, "3"]}), r#"{"a":[1,2.5,"3"]}"#);
    assert_eq!(read::<u8>("2.00").unwrap(), 2);
    assert_eq!(read::<Decimal>("2").unwrap(), decimal("2"));
    assert_eq!(read::<f64>(LONG).unwrap().to_string(), "1234567890.1234567");
}

#[test]
fn a_mismatch_names_its_variable_and_path() {
    refused(read::<i64>("2.5"), &["x: expected i64, found a fraction"]);
    refused(read::<u8>("300"), &["x: expected u8", "300"]);
    refused(read::<u64>("-1"), &["x: expected u64"]);
    refused(read::<i64>("1e25"), &["x: expected i64"]);
    refused(read::<u8>(r#""3""#), &["x: expected u8, found text"]);
    refused(read::<String>("2.5"), &["x: expected a string, found a decimal"]);
    refused(read::<Decimal>(r#""0.123456789012345678901234567890123""#), &["x: ", "exactly"]);
    refused(read::<(u8, u8)>("[1, 2, 3]"), &["x: expected a list of 2"]);
    refused(read::<Line>("[1, 2]"), &["x: ", "found a list"]);
    refused(read::<Payment>(r#""cheque""#), &["x: ", "cheque"]);
    refused(read::<Vec<Line>>(r#"[{"amount": 1, "qty": 1}, {"amount": true, "qty": 1}]"#), &["x[1].amount"]);
    refused(read::<Vec<Line>>(r#"[{"amount": 1}]"#), &["is missing", "x[0].qty"]);
    refused(read::<Flat>(r#"{"code": "a", "amount": 1, "qty": "many"}"#), &["x.qty"]);
    assert_eq!(read::<Vec<u8>>("[null]").unwrap_err().fields()[0].field, "x");
}

#[test]
fn what_no_value_can_hold_is_refused() {
    #[derive(Serialize)]
    struct Chain(Option<Box<Chain>>);
    #[derive(Serialize)]
    struct Twice {
        x: u8,
        #[serde(flatten)]
        again: Just<u8>,
    }

    assert_eq!(values(&()).unwrap(), Values::new());
    refused(values(&5), &["a struct or a map", "an integer"]);
    refused(values(&[1, 2]), &["a struct or a map", "a list"]);
    refused(values(&Just { x: u128::MAX }), &["x: ", "exactly"]);
    refused(values(&Just { x: [Just { x: 1.0 }, Just { x: f64::NAN }] }), &["x[1].x", "NaN"]);
    refused(values(&Just { x: BTreeMap::from([((1, 2), 3)]) }), &["x: a map's key"]);
    refused(values(&Twice { x: 1, again: Just { x: 2 } }), &["x: is given twice"]);
    let chain = (0..1000).fold(Chain(None), |inner, _| Chain(Some(Box::new(inner))));
    refused(values(&Just { x: chain }), &["x: is nested deeper"]);
}

#[test]
fn set_takes_floats_and_json() {
    let engine = engine();
    let held = |start: Start| engine.start(start).map(|instance| instance.variables["x"].to_json());
    assert_eq!(held(Start::new("p").set("x", 5)).unwrap(), "5");
    assert_eq!(held(Start::new("p").set("x", 19.99)).unwrap(), "19.99");
    assert_eq!(held(Start::new("p").set("x", json!([0.1, {"a": null}]))).unwrap(), r#"[0.1,{"a":null}]"#);
    assert_eq!(held(Start::new("p").set("x", f64::NAN).set("x", 1e-7)).unwrap(), "0.0000001");
    for unfit in [f64::NAN, f64::INFINITY, 1e300, 1e-40] {
        refused(held(Start::new("p").set("x", 1).set("x", unfit)), &["x: "]);
    }
    refused(held(Start::new("p").set("x", json!([1e300]))), &["x[0]"]);

    let id = engine.start(Start::new("p")).unwrap().id;
    let task = engine.tasks(TaskQuery::new().instance(id)).unwrap()[0].id;
    refused(engine.preview_start(Start::new("p").set("x", f64::NAN)), &["x: "]);
    refused(engine.set(SetVariables::new(id).set("x", f64::NAN)), &["x: "]);
    refused(engine.complete(Complete::new(task).set("total", f64::NAN)), &["total: ", "NaN"]);
    refused(engine.message(Message::new("m").set("x", f64::NAN)), &["x: "]);
    refused(engine.signal(Signal::new("s").set("x", f64::NAN)), &["x: "]);
    assert!(serde_json::to_string(&Signal::new("s").set("x", f64::NAN)).is_err());
}

#[test]
fn jobs_and_events_are_read_too_but_not_by_users() {
    type Anything = BTreeMap<String, Value>;
    let engine = engine();
    let anna = engine.as_user("anna");
    // The second answer comes from the receipt.
    let [first, again] = [(); 2].map(|()| anna.with_request_id("r").start(Start::new("p")).unwrap());
    assert_eq!([code(first.read::<Anything>()), code(again.read::<Anything>())], [ErrorCode::Forbidden; 2]);

    let task = anna.tasks(TaskQuery::new()).unwrap()[0].id;
    anna.complete(Complete::new(task).data(&BTreeMap::from([("total", decimal("5"))])).unwrap()).unwrap();
    let job = engine.take_jobs(TakeJobs::new("book")).unwrap().remove(0);
    assert_eq!(job.read::<Just<Decimal>>().unwrap().x, decimal("2.5"));
    let done = engine.finish_job(FinishJob::new(job.lease).data(&Just { x: decimal(LONG) }).unwrap()).unwrap();
    assert_eq!(done.read::<Just<Decimal>>().unwrap().x, decimal(LONG));

    let history = engine.history(first.id).unwrap();
    let submitted = history.iter().find(|event| event.values.contains_key("total")).unwrap();
    assert_eq!(submitted.read::<BTreeMap<String, u8>>().unwrap()["total"], 5);
    assert_eq!(code(anna.history(first.id).unwrap()[0].read::<Anything>()), ErrorCode::Forbidden);
}

//! The operator's `set`, which reaches a retried job and keeps to a field's type.

use tokenway::*;
use tokenway_tests::stores::{Kind, Store};

const PAY: &str = "
process: pay
variables: { receipt: null }
nodes:
  start:
    type: start
    form: { fields: { iban: { type: text }, amount: { type: decimal }, day: { type: date, required: false } } }
    next: pay
  pay: { type: service_task, job: transfer, retries: 0, input: { to: iban, total: amount }, next: done }
  done: { type: end }
";

fn start(engine: &Engine) -> InstanceId {
    engine.load_str(PAY).unwrap();
    engine.start(Start::new("pay").set("iban", "DE1").set("amount", 700)).unwrap().id
}

fn take(engine: &Engine) -> Job {
    engine.take_jobs(TakeJobs::new("transfer")).unwrap().remove(0)
}

fn fail(engine: &Engine, job: Job) -> Retry {
    Retry::new(engine.fail_job(FailJob::new(job.lease)).unwrap().incidents[0].id)
}

#[test]
fn a_retried_job_gets_what_was_set_before_or_after_it_failed() {
    for kind in Kind::all() {
        let store = Store::new(kind);
        let instance = start(&store.engine());
        let job = take(&store.engine());
        store.engine().set(SetVariables::new(instance).set("iban", "DE2")).unwrap();
        let retry = fail(&store.engine(), job);
        store.engine().set(SetVariables::new(instance).set("amount", 70)).unwrap();
        store.engine().retry(retry).unwrap();
        let job = take(&store.engine());
        assert_eq!((&job.values["to"], &job.values["total"]), (&"DE2".into(), &70.into()));

        // An input that was given directly stays, and the other goes on following its variable.
        store.engine().retry(fail(&store.engine(), job).set("total", 5)).unwrap();
        let retry = fail(&store.engine(), take(&store.engine()));
        store.engine().set(SetVariables::new(instance).set("amount", 7).set("iban", "DE3")).unwrap();
        store.engine().retry(retry).unwrap();
        let job = take(&store.engine());
        assert_eq!((&job.values["to"], &job.values["total"]), (&"DE3".into(), &5.into()));
    }
}

#[test]
fn set_reads_a_fields_variable_as_its_form_would() {
    let engine = Engine::in_memory();
    let instance = start(&engine);
    let error = engine.set(SetVariables::new(instance).set("day", "banana").set("iban", "DE2")).unwrap_err();
    assert_eq!(error.code(), ErrorCode::InvalidInput);
    assert_eq!(error.message(), "day: must be a date, such as 2026-12-25");
    assert_eq!(engine.instance(instance).unwrap().variables["iban"], "DE1".into());

    let set = SetVariables::new(instance).set("day", "25.12.2026").set("amount", "1 234,50").set("iban", Value::Null);
    let variables = Value::from(engine.set(set).unwrap().variables);
    assert_eq!(
        variables,
        Value::from_json(r#"{"amount": 1234.50, "day": "2026-12-25", "iban": null, "receipt": null}"#).unwrap()
    );
}

#[test]
fn values_where_there_is_no_form_are_refused_for_that_reason() {
    let engine = Engine::in_memory();
    let nodes = "{ a: { type: start, next: b }, b: { type: user_task, next: c }, c: { type: end } }";
    engine.load_str(&format!("process: plain\nvariables: {{ amount: 0 }}\nnodes: {nodes}")).unwrap();
    let anna = engine.as_user("anna");
    let error = anna.start(Start::new("plain").set("amount", 1)).unwrap_err();
    assert_eq!((error.code(), error.fields()[0].field.as_str()), (ErrorCode::InvalidInput, "amount"));
    assert!(error.message().contains("`plain` has no start form"), "{error}");

    anna.start(Start::new("plain")).unwrap();
    let task = anna.tasks(TaskQuery::new()).unwrap().remove(0);
    let error = anna.complete(Complete::new(task.id).set("amount", 1)).unwrap_err();
    assert!(error.message().contains("this task has no form"), "{error}");
}

//! Compensation, cancel, escalation, conditional and multiple events.

use tokenway::*;

use crate::{around, engine_with, file, flows, waiting};

const SIGNALS: &str = r#"<signal id="a" name="a"/><signal id="b" name="b"/>"#;
const BOTH: &str = r#"<signalEventDefinition signalRef="a"/><signalEventDefinition signalRef="b"/>"#;

fn refusal(xml: &str) -> String {
    Engine::in_memory().load_str(xml).unwrap_err().message().to_owned()
}

fn conditional(attributes: &str) -> String {
    format!(
        r#"<conditionalEventDefinition {attributes}><condition>${{n > 1}}</condition></conditionalEventDefinition>"#
    )
}

#[test]
fn a_cancelled_transaction_runs_its_handler_and_leaves_by_its_boundary() {
    let nodes = format!(
        r#"<transaction id="n"><startEvent id="in"/><task id="book"/><endEvent id="out"><cancelEventDefinition/></endEvent>{}
        <boundaryEvent id="mark" attachedToRef="book"><compensateEventDefinition/></boundaryEvent>
        <userTask id="undo" isForCompensation="true"/><association sourceRef="mark" targetRef="undo"/></transaction>
        <boundaryEvent id="cancelled" attachedToRef="n"><cancelEventDefinition/></boundaryEvent><userTask id="after"/>{}"#,
        flows("in book out"),
        flows("cancelled after"),
    );
    let engine = engine_with(&around("", &nodes));
    let instance = engine.start(Start::new("p")).unwrap();
    assert_eq!(waiting(&engine, &instance), ["undo", "out"]);
    engine.complete(Complete::new(engine.tasks(TaskQuery::new()).unwrap()[0].id)).unwrap();
    assert_eq!(waiting(&engine, &instance), ["after"]);
}

#[test]
fn a_multiple_catch_takes_either_event_and_a_parallel_one_needs_both() {
    for (is_parallel, status) in [(false, Status::Completed), (true, Status::Running)] {
        let node = format!(
            r#"<intermediateCatchEvent id="n" parallelMultiple="{is_parallel}">{BOTH}</intermediateCatchEvent>"#
        );
        let engine = engine_with(&around(SIGNALS, &node));
        let id = engine.start(Start::new("p")).unwrap().id;
        engine.signal(Signal::new("b")).unwrap();
        assert_eq!(engine.instance(id).unwrap().status, status);
        engine.signal(Signal::new("a")).unwrap();
        assert_eq!(engine.instance(id).unwrap().status, Status::Completed);
    }
}

#[test]
fn a_multiple_catch_hears_a_signal_from_the_next_branch() {
    let nodes = format!(
        r#"<startEvent id="s"/><parallelGateway id="fork"/><userTask id="after"/>
        <intermediateCatchEvent id="n" parallelMultiple="true">{BOTH}</intermediateCatchEvent>
        <endEvent id="tell">{BOTH}</endEvent>{}{}"#,
        flows("s fork n after"),
        flows("fork tell"),
    );
    let engine = engine_with(&file(SIGNALS, &nodes));
    assert_eq!(waiting(&engine, &engine.start(Start::new("p")).unwrap()), ["after"]);
}

#[test]
fn a_multiple_boundary_event_fires_on_each_of_its_events() {
    let nodes = format!(
        r#"<userTask id="n"/><boundaryEvent id="on" attachedToRef="n">{BOTH}</boundaryEvent><userTask id="after"/>{}"#,
        flows("on after")
    );
    for signal in ["a", "b"] {
        let engine = engine_with(&around(SIGNALS, &nodes));
        let instance = engine.start(Start::new("p")).unwrap();
        engine.signal(Signal::new(signal)).unwrap();
        assert_eq!(waiting(&engine, &instance), ["after"]);
    }
}

#[test]
fn a_filter_that_passes_every_write_is_no_placeholder() {
    let event = conditional(r#"c:variableName="n" c:variableEvents="create, update""#);
    let engine =
        engine_with(&around("", &format!(r#"<intermediateCatchEvent id="n">{event}</intermediateCatchEvent>"#)));
    let id = engine.start(Start::new("p").set("n", 0)).unwrap().id;
    assert_eq!(engine.set(SetVariables::new(id).set("n", 1)).unwrap().status, Status::Running);
    assert_eq!(engine.set(SetVariables::new(id).set("n", 2)).unwrap().status, Status::Completed);
}

#[test]
fn what_would_run_differently_is_a_placeholder() {
    let catch = |event: String| format!(r#"<intermediateCatchEvent id="n">{event}</intermediateCatchEvent>"#);
    let throw = |event: &str| format!(r#"<intermediateThrowEvent id="n">{event}</intermediateThrowEvent>"#);
    let cases = [
        ("filter", catch(conditional(r#"c:variableName="other""#))),
        ("filter", catch(conditional(r#"c:variableEvents="update""#))),
        ("before an instance exists", format!(r#"<task id="n"/><startEvent id="if">{}</startEvent>"#, conditional(""))),
        ("always waits", throw(r#"<compensateEventDefinition waitForCompletion="false"/>"#)),
        ("activityRef", throw(r#"<compensateEventDefinition activityRef="nothing"/>"#)),
        ("no compensation boundary event", r#"<task id="n" isForCompensation="true"/>"#.to_owned()),
        ("inside a transaction", r#"<task id="n"/><endEvent id="x"><cancelEventDefinition/></endEvent>"#.to_owned()),
    ];
    for (why, nodes) in cases {
        let refusal = refusal(&around("", &nodes));
        assert!(refusal.contains("placeholder") && refusal.contains(why), "{refusal}");
    }
}

#[test]
fn a_boundary_event_that_reads_a_loops_names_or_an_input_is_a_placeholder() {
    let each = r#"<multiInstanceLoopCharacteristics c:collection="xs" c:elementVariable="x"/>"#;
    let input = r#"<extensionElements><c:inputOutput><c:inputParameter name="d">PT1H</c:inputParameter></c:inputOutput></extensionElements>"#;
    let reading = |name: &str| conditional("").replace("{n ", &format!("{{{name} "));
    let timer = "<timerEventDefinition><timeDuration>${d}</timeDuration></timerEventDefinition>".to_owned();
    for (inside, event, why) in [
        (each, reading("nrOfCompletedInstances"), "its condition reads `nrOfCompletedInstances`"),
        (each, reading("x"), "its condition reads `x`"),
        (input, timer, "its timer reads `d`"),
    ] {
        let nodes = format!(
            r#"<userTask id="n">{inside}</userTask><boundaryEvent id="b" attachedToRef="n">{event}</boundaryEvent>
            <userTask id="after"/>{}"#,
            flows("b after")
        );
        let refusal = refusal(&around("", &nodes));
        assert!(refusal.contains(why), "{refusal}");
    }
}
